/* These kernels compute PX_FLOAT32 products whose operands and result have one 8-bit type. Such operands
 * multiply exactly in float32, so multiplying them as 16-bit integers gives the same value, in lanes of half
 * the width. */
#include "kernels/lanes.h"

/* Quantizes one bound of the clamp. Rounding is monotonic, so clamping after quantizing gives the same bytes
 * as clamping before it. */
PX_INLINE vec quantized_bound(px_type type, double bound, int32_t zero_point) {
    double near = PX_MIN(PX_MAX((float)bound, -512.0f), 512.0f);
    return v_splat(1, (uint64_t)px_saturate(type, (int64_t)px_rint(near) + zero_point));
}

/* On most Arm cores a conversion takes two turns of the one pipe that also multiplies integers. Adding the
 * product to the bits of 1.5 * 2^23, and taking that number away again, is exact and can use any pipe. */
PX_INLINE vec product_as_float(vec product) {
    const vec shifter = vf_splat(0x1.8p23f);
    return V_BYTES == 16 ? vf_sub(v_add(4, product, shifter), shifter) : vf_from_int(product);
}

/* Multiplies `rows` runs of a, each of `length` elements, by one run of b, which is loaded and offset only
 * once. A `plain` product has no clamp, and a scale of at most a half. It then fits int16 even with its
 * zero point, since 255 * 255 / 2 + 255 does. */
PX_INLINE void quantized(px_type type, bool plain, int rows, char *out, const char *a, const char *b,
                         size_t length, const px_product_spec *spec) {
    const int32_t a_zero = spec->a_zero, b_zero = spec->b_zero, zero_point = spec->quantizer.zero_point;
    PX_REQUIRE(spec->quantizer.rounding == PX_NEAREST_EVEN && fabs(spec->scale) < 32768);
    const vec scale = vf_splat((float)spec->scale), out_zero = v_splat16(zero_point);
    const vec low = quantized_bound(type, spec->low, zero_point),
              high = quantized_bound(type, spec->high, zero_point);
    FOR_VECTORS(at, vectors, part, length, V_BYTES, 1, PARTIAL_TAIL, {
        const vec y = load(b + at, V_BYTES, part);
        /* Every load comes before the first store, so that the compiler may interleave the rows. */
        vec xs[PX_REPEATS];
        EACH(row, rows) xs[row] = load(a + row * length + at, V_BYTES, part);
        EACH(row, rows) {
            const size_t offset = row * length + at;
            const vec x = xs[row];
            vec words[2], real[2];
            if (V_BYTES > 16) fetch_product(out, offset, V_BYTES, 1);
            EACH(half, 2) {
                EACH(k, 2) real[k] = product_as_float(v_mul_offset(type, x, a_zero, y, b_zero, 2 * half + k));
                EACH(k, 2) real[k] = vf_mul(real[k], scale);
                if (plain)
                    words[half] = v_add(2, vf_round_and_pack(real[0], real[1]), out_zero);
                else
                    words[half] =
                        v_add_saturated16(v_pack(PX_I16, vf_round(real[0]), vf_round(real[1])), out_zero);
            }
            const vec bytes = v_pack(type, words[0], words[1]);
            store(out + offset, plain ? bytes : v_min(type, v_max(type, bytes, low), high), V_BYTES, part);
        }
    });
}

PX_INLINE void quantized_rows(px_type type, int rows, char *out, const char *a, const char *b, size_t length,
                              const px_product_spec *spec) {
    if (fabs(spec->scale) <= 0.5 && spec->low == -INFINITY && spec->high == INFINITY)
        quantized(type, true, rows, out, a, b, length, spec);
    else
        quantized(type, false, rows, out, a, b, length, spec);
}

#define QUANTIZED(suffix, type)                                                                              \
    static void dense_##suffix(char *out, const char *a, const char *b, size_t count,                        \
                               const px_product_spec *spec) {                                                \
        quantized_rows(type, 1, out, a, b, count, spec);                                                     \
    }                                                                                                        \
    static void repeated_##suffix(char *out, const char *a, const char *b, size_t count,                     \
                                  const px_product_spec *spec) {                                             \
        quantized_rows(type, PX_REPEATS, out, a, b, count, spec);                                            \
    }
FOR_BYTE_TYPES(QUANTIZED)

#define INSTALL(suffix, type)                                                                                \
    table->product.quantized[type] = dense_##suffix,                                                         \
    table->product.quantized_repeated[type] = repeated_##suffix;
INSTALLER(multiply_quantized) { FOR_BYTE_TYPES(INSTALL) }
