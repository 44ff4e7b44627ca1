/* The arithmetic of the simple products. */
#include "kernels/simple_products.h"

PX_INLINE vec product_of(px_simple_product kind, vec a, vec b, vec least) {
    if (kind == PX_FLOATS_PLAIN) return vf_mul(a, b);
    if (kind == PX_FLOATS_AT_LEAST) return vf_at_least(vf_mul(a, b), least);
    if (kind == PX_Q15_TIES_UP) return v_mul_q15_saturated(a, b);
    /* Rounding a tie up gives an odd result just when the product's low 16 bits are 2^14. */
    if (kind == PX_Q15_TIES_EVEN)
        return v_add(2, v_mul_q15_saturated(a, b), v_equal16(v_mul_low16(a, b), v_splat16(1 << 14)));
    const vec low = v_mul_wide(PX_U8, a, b, 0), high = v_mul_wide(PX_U8, a, b, 1);
    return kind == PX_BYTES_SATURATED ? v_pack_unsigned(PX_U8, low, high) : v_pack_over_255(low, high);
}

#define EACH_SIMPLE(apply)                                                                                   \
    apply(BYTES_SATURATED, 1) apply(BYTES_OVER_255, 1) apply(Q15_TIES_UP, 2) apply(Q15_TIES_EVEN, 2)         \
        apply(FLOATS_PLAIN, 4) apply(FLOATS_AT_LEAST, 4)
EACH_SIMPLE(DEFINE_SIMPLE)

INSTALLER(multiply_simple) { EACH_SIMPLE(INSTALL_SIMPLE) }
