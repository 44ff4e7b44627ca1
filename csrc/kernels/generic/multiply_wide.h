/* These vector kernels multiply int32, float64 and complex128 when there is no shift, clamp or activation.
 * scalar/multiply.c has the other cases. */
#include "kernels/lanes.h"

/* The low 32 bits of a product either equal it, or differ from it by a multiple of 2^32. A float32 product
 * is accurate enough to tell which. */
PX_INLINE vec saturated_product(vec a, vec b) {
    const vec low = v_mul_low32(a, b), rough = vf_mul(vf_from_int(a), vf_from_int(b)),
              most = v_splat32(INT32_MAX);
    const vec gap = v_and(vf_sub(rough, vf_from_int(low)), most);
    return v_select(vf_less(gap, vf_splat(0x1p31f)), low, v_xor(v_sar(4, rough, 31), most));
}

static void multiply_int32(char *out, const char *a, const char *b, size_t count,
                           const px_product_spec *spec) {
    PX_REQUIRE(!spec->shift && !spec->by_255);
    const bool wrap = spec->wrap;
    FOR_VECTORS(at, vectors, part, 4 * count, V_BYTES, 2, PARTIAL_TAIL, {
        fetch_product(out, at, (size_t)vectors * V_BYTES, 1);
        EACH(k, vectors) {
            const vec x = load(a + at + k * V_BYTES, V_BYTES, part),
                      y = load(b + at + k * V_BYTES, V_BYTES, part);
            store(out + at + k * V_BYTES, wrap ? v_mul_low32(x, y) : saturated_product(x, y), V_BYTES, part);
        }
    });
}

static void multiply_float64(char *out, const char *a, const char *b, size_t count,
                             const px_product_spec *spec) {
    const vec scale = v_splat(8, px_read_bits(8, &spec->scale));
    FOR_VECTORS(at, vectors, part, 8 * count, V_BYTES, 2, PARTIAL_TAIL, {
        fetch_product(out, at, (size_t)vectors * V_BYTES, 1);
        EACH(k, vectors) {
            const vec x = load(a + at + k * V_BYTES, V_BYTES, part),
                      y = load(b + at + k * V_BYTES, V_BYTES, part);
            store(out + at + k * V_BYTES, vd_mul(vd_mul(x, y), scale), V_BYTES, part);
        }
    });
}

/* Each 16 bytes hold one complex number, and (p, q) times (u, v) is (p, q) u + (-q, p) v. */
static void multiply_complex128(char *out, const char *a, const char *b, size_t count,
                                const px_product_spec *spec) {
    const vec sign = v_splat(8, (uint64_t)1 << 63);
    const vec negated = spec->conjugate ? v_zip_lo(8, v_zero(), sign) : v_zip_lo(8, sign, v_zero());
    FOR_VECTORS(at, vectors, part, 16 * count, V_BYTES, 2, PARTIAL_TAIL, {
        fetch_product(out, at, (size_t)vectors * V_BYTES, 1);
        EACH(k, vectors) {
            const vec x = load(a + at + k * V_BYTES, V_BYTES, part),
                      y = load(b + at + k * V_BYTES, V_BYTES, part);
            const vec swapped = v_zip_lo(8, v_zip_hi(8, x, x), x);
            const vec crossed = v_xor(vd_mul(swapped, v_zip_hi(8, y, y)), negated);
            store(out + at + k * V_BYTES, vd_add(vd_mul(x, v_zip_lo(8, y, y)), crossed), V_BYTES, part);
        }
    });
}

INSTALLER(multiply_wide) {
    table->product.int32 = multiply_int32, table->product.float64 = multiply_float64;
    table->product.complex128 = multiply_complex128;
}
