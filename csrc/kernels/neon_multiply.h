/* The commonest products, each of which NEON has a few instructions for. */

typedef enum {
    BYTES_SATURATED,
    BYTES_OVER_255,
    Q15_TIES_UP,
    Q15_TIES_EVEN,
    FLOATS_PLAIN,
    FLOATS_AT_LEAST
} neon_product;

PX_INLINE vec neon_multiply(neon_product kind, vec a, vec b, vec least) {
    if (kind == FLOATS_PLAIN) return vf_mul(a, b);
    if (kind == FLOATS_AT_LEAST) return vf_at_least(vf_mul(a, b), least);
    if (kind == Q15_TIES_UP) return v_mul_q15(a, b);
    /* A tie went up to an odd number when the product's low 16 bits are 2^14. True is -1. */
    if (kind == Q15_TIES_EVEN)
        return v_add(2, v_mul_q15(a, b),
                     BITS(u16, vceqq_u16(AS(u16, v_mul_low16(a, b)), vdupq_n_u16(1 << 14))));
    const uint16x8_t low = vmull_u8(vget_low_u8(a), vget_low_u8(b)), high = vmull_high_u8(a, b);
    if (kind == BYTES_SATURATED) return vqmovn_high_u16(vqmovn_u16(low), high);
    return vraddhn_high_u16(vraddhn_u16(low, vrshrq_n_u16(low, 8)), high, vrshrq_n_u16(high, 8));
}

PX_INLINE void neon_products(neon_product kind, char *out, const char *a, const char *b, size_t bytes,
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

static void neon_exact_u8(char *out, const char *a, const char *b, size_t count,
                          const px_product_spec *spec) {
    if (spec->out == PX_U8 && spec->by_255 && spec->quantizer.rounding != PX_TO_ZERO)
        neon_products(BYTES_OVER_255, out, a, b, count, spec);
    else if (spec->out == PX_U8 && !spec->by_255 && !spec->shift && !spec->wrap)
        neon_products(BYTES_SATURATED, out, a, b, count, spec);
    else
        exact_u8(out, a, b, count, spec);
}

static void neon_exact_i16(char *out, const char *a, const char *b, size_t count,
                           const px_product_spec *spec) {
    if (spec->out != PX_I16 || spec->shift != 15 || spec->wrap || spec->quantizer.rounding == PX_TO_ZERO)
        exact_i16(out, a, b, count, spec);
    else if (spec->quantizer.rounding == PX_NEAREST_UP)
        neon_products(Q15_TIES_UP, out, a, b, 2 * count, spec);
    else
        neon_products(Q15_TIES_EVEN, out, a, b, 2 * count, spec);
}

static void neon_single_f32(char *out, const char *a, const char *b, size_t count,
                            const px_product_spec *spec) {
    if (spec->scale != 1 || spec->high < INFINITY)
        single_f32(out, a, b, count, spec);
    else if (spec->low > -INFINITY)
        neon_products(FLOATS_AT_LEAST, out, a, b, 4 * count, spec);
    else
        neon_products(FLOATS_PLAIN, out, a, b, 4 * count, spec);
}
