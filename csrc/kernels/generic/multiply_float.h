/* These kernels compute PX_FLOAT32 products that may be clamped, but have no other activation. They convert
 * their operands and results as they go. */
#include "kernels/quantize.h"

/* With `by_runs`, b has one element for each run of a. Otherwise there is one run, and b is as long. */
PX_INLINE void in_float32(px_type type, px_type b_type, bool by_runs, char *out, const char *a, const char *b,
                          px_runs runs, const px_product_spec *spec) {
    const vec scale = vf_splat((float)spec->scale), low = vf_splat((float)spec->low),
              high = vf_splat((float)spec->high);
    bool scaled = spec->scale != 1, clamped = spec->low > -INFINITY || spec->high < INFINITY;
    V_OPAQUE("+r"(scaled), "+r"(clamped)); /* Otherwise GCC compares the floats again in every step. */
    const int32_t a_zero = spec->a_zero, b_zero = spec->b_zero;
    const px_quantizer quantizer = spec->quantizer;
    const size_t width = px_width(type), b_width = px_width(b_type), run_bytes = runs.length * width;
    for (; runs.count--; out += run_bytes, a += run_bytes, b += runs.b_stride) {
        vec x[4], y[4];
        if (by_runs) {
            const vec factor = v_splat(b_width, px_read_bits(b_width, b));
            EACH(k, 4) y[k] = b_type == PX_F16 ? vf_from_half(factor) : factor;
        }
        FOR_VECTORS(at, vectors, part, runs.length, FLOATS, 4, PARTIAL_TAIL, {
            fetch_product(out, at, (size_t)vectors * FLOATS, width);
            load_floats(type, x, vectors, a + at * width, part, a_zero);
            if (!by_runs) load_floats(b_type, y, vectors, b + at * b_width, part, b_zero);
            EACH(k, vectors) x[k] = vf_mul(x[k], y[k]);
            if (scaled)
                EACH(k, vectors) x[k] = vf_mul(x[k], scale);
            if (clamped)
                EACH(k, vectors) x[k] = vf_at_most(vf_at_least(x[k], low), high);
            store_quantized(type, out + at * width, x, vectors, part, quantizer.rounding,
                            quantizer.zero_point);
        });
    }
}

#define IN_FLOAT32(name, type, b_type)                                                                       \
    static void name(char *out, const char *a, const char *b, size_t count, const px_product_spec *spec) {   \
        in_float32(type, b_type, false, out, a, b, (px_runs){1, count, 0}, spec);                            \
    }
#define SAME_TYPE(suffix, type) IN_FLOAT32(same_type_##suffix, type, type)
#define BY_FLOAT(suffix, type) IN_FLOAT32(by_float_##suffix, type, PX_F32)
FOR_LANE_TYPES(SAME_TYPE)
FOR_INTEGER_TYPES(BY_FLOAT)
BY_FLOAT(f16, PX_F16)

#define BY_RUNS(suffix, type)                                                                                \
    static void by_runs_##suffix(char *out, const char *a, const char *b, const px_runs *runs,               \
                                 const px_product_spec *spec) {                                              \
        in_float32(type, type, true, out, a, b, *runs, spec);                                                \
    }
BY_RUNS(f16, PX_F16)
BY_RUNS(f32, PX_F32)

PX_INLINE void complex_products(bool by_runs, char *out, const char *a, const char *b, px_runs runs,
                                const px_product_spec *spec) {
    const vec conjugation = v_splat32(spec->conjugate ? INT32_MIN : 0);
    for (; runs.count--; out += 8 * runs.length, a += 8 * runs.length, b += runs.b_stride) {
        const vec factor = by_runs ? v_splat(8, px_read_bits(8, b)) : v_zero();
        FOR_VECTORS(at, vectors, part, runs.length, FLOATS, V_BYTES == 32 ? 2 : 1, PARTIAL_TAIL, {
            vec x[4], y[4];
            /* With AVX2 on AMD, the usual distance of a product's prefetch costs a tenth. */
            if (V_BYTES == 32)
                fetch_ahead(out + 8 * at, 2 * (size_t)vectors * V_BYTES, TAP_AHEAD);
            else
                fetch_product(out, at, FLOATS, 8);
            EACH(k, 2 * vectors) x[k] = load_nth(a + 8 * at, k, 8 * part);
            EACH(k, 2 * vectors) y[k] = by_runs ? factor : load_nth(b + 8 * at, k, 8 * part);
            /* Otherwise GCC loads a vector again for its second shuffle. */
            EACH(k, V_BYTES > 16 ? 2 * vectors : 0) V_OPAQUE(V_REGISTER(x[k]), V_REGISTER(y[k]));
            for (int k = 0; k < 2 * vectors; k += 2) {
                const vec p = v_even(4, x[k], x[k + 1]), q = v_odd(4, x[k], x[k + 1]);
                const vec u = v_even(4, y[k], y[k + 1]), v = v_xor(v_odd(4, y[k], y[k + 1]), conjugation);
                const vec real = vf_sub(vf_mul(p, u), vf_mul(q, v)),
                          imaginary = vf_add(vf_mul(p, v), vf_mul(q, u));
                x[k] = v_zip_lo(4, real, imaginary), x[k + 1] = v_zip_hi(4, real, imaginary);
            }
            EACH(k, 2 * vectors) store_nth(out + 8 * at, x[k], k, 8 * part);
        });
    }
}

static void complex64(char *out, const char *a, const char *b, size_t count, const px_product_spec *spec) {
    complex_products(false, out, a, b, (px_runs){1, count, 0}, spec);
}

static void complex_by_runs(char *out, const char *a, const char *b, const px_runs *runs,
                            const px_product_spec *spec) {
    complex_products(true, out, a, b, *runs, spec);
}

#define INSTALL(suffix, type)                                                                                \
    slots->same_type[type] = same_type_##suffix, slots->by_float[type] = by_float_##suffix;
INSTALLER(multiply_float) {
    px_product_slots *slots = &table->product;
    FOR_INTEGER_TYPES(INSTALL)
    INSTALL(f16, PX_F16);
    slots->same_type[PX_F32] = slots->by_float[PX_F32] = same_type_f32;
    slots->by_runs[PX_F16] = by_runs_f16, slots->by_runs[PX_F32] = by_runs_f32;
    slots->complex64 = complex64, slots->complex_by_runs = complex_by_runs;
}
