/* The commonest products, each of which NEON has a few instructions for. */
#include "platform.h"

#if PX_ARM64
#include "simd/neon.h"

#include "kernels/lanes.h"

PX_INLINE vec neon_multiply(px_shortcut kind, vec a, vec b, vec least) {
    if (kind == PX_FLOATS_PLAIN) return vf_mul(a, b);
    if (kind == PX_FLOATS_AT_LEAST) return vf_at_least(vf_mul(a, b), least);
    if (kind == PX_Q15_TIES_UP) return v_mul_q15(a, b);
    /* v_mul_q15 rounds ties up. That gives an odd result just when the product's low 16 bits are 2^14, and
     * there the comparison's -1 takes it back down. */
    if (kind == PX_Q15_TIES_EVEN)
        return v_add(2, v_mul_q15(a, b),
                     BITS(u16, vceqq_u16(AS(u16, v_mul_low16(a, b)), vdupq_n_u16(1 << 14))));
    const uint16x8_t low = vmull_u8(vget_low_u8(a), vget_low_u8(b)), high = vmull_high_u8(a, b);
    if (kind == PX_BYTES_SATURATED) return vqmovn_high_u16(vqmovn_u16(low), high);
    return vraddhn_high_u16(vraddhn_u16(low, vrshrq_n_u16(low, 8)), high, vrshrq_n_u16(high, 8));
}

PX_INLINE void neon_products(px_shortcut kind, char *out, const char *a, const char *b, size_t bytes,
                             const px_product_spec *spec) {
    const vec least = vf_splat((float)spec->low);
    SWEEP(bytes, V_BYTES, 4, false, {
        vec v[4];
        EACH(k, vectors) {
            v[k] = neon_multiply(kind, load(a + at + k * V_BYTES, V_BYTES, part),
                                 load(b + at + k * V_BYTES, V_BYTES, part), least);
        }
        EACH(k, vectors) store(out + at + k * V_BYTES, v[k], V_BYTES, part);
    });
}

#define EACH_SHORTCUT(apply)                                                                                 \
    apply(BYTES_SATURATED, 1) apply(BYTES_OVER_255, 1) apply(Q15_TIES_UP, 2) apply(Q15_TIES_EVEN, 2)         \
        apply(FLOATS_PLAIN, 4) apply(FLOATS_AT_LEAST, 4)
#define DEFINE(kind, width)                                                                                  \
    static void kind(char *out, const char *a, const char *b, size_t count, const px_product_spec *spec) {   \
        PX_REQUIRE(px_width(spec->a) == width && spec->b == spec->a && spec->out == spec->a);                \
        neon_products(PX_##kind, out, a, b, width * count, spec);                                            \
    }
EACH_SHORTCUT(DEFINE)

#define INSTALL(kind, width) table->product.shortcuts[PX_##kind] = kind;
void px_install_neon_shortcuts(px_kernels *table) { EACH_SHORTCUT(INSTALL) }
#endif
