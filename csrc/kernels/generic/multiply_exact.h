/* These kernels compute PX_EXACT products of 8-bit and 16-bit operands, in lanes of twice their width. The
 * shift must be at least two less than the number of bits in such a lane. */
#include "kernels/lanes.h"

/* NEON has the registers for four vectors a step. Wider vectors need only two to spread the cost of the
 * branches. */
enum { EXACT_UNROLL = V_BYTES == 16 ? 4 : 2 };

typedef struct {
    vec bias, odd, fraction;
    int shift;
    bool by_255, wrap, to_zero;
} divisor;

/* A rounded quotient is (product + bias + (floored quotient & odd)) >> shift. Adding the floor's low bit
 * takes ties to even. Rounding a negative product toward zero uses `fraction` as the bias instead. */
PX_INLINE divisor make_divisor(size_t wide, const px_product_spec *spec) {
    PX_REQUIRE(spec->shift <= 8 * (int)wide - 2);
    const px_rounding rounding = spec->quantizer.rounding;
    const uint32_t fraction = (1u << spec->shift) - 1;
    const uint32_t half = spec->by_255 ? 127 : fraction / 2 + (rounding == PX_NEAREST_UP);
    return (divisor){v_splat(wide, rounding == PX_TO_ZERO ? 0 : half),
                     v_splat(wide, rounding == PX_NEAREST_EVEN),
                     v_splat(wide, fraction),
                     spec->shift,
                     spec->by_255,
                     spec->wrap,
                     rounding == PX_TO_ZERO};
}

PX_INLINE vec shifted(px_type type, bool to_zero, vec product, const divisor *d) {
    const size_t wide = 2 * px_width(type);
    vec whole = v_shr(wide, product, d->shift), bias = v_add(wide, d->bias, v_and(whole, d->odd));
    /* Adding the bias to an unsigned product could overflow, so it is added to the low bits alone. */
    if (px_is_unsigned(type))
        return v_add(wide, whole, v_shr(wide, v_add(wide, v_and(product, d->fraction), bias), d->shift));
    if (to_zero) bias = v_and(v_sar(wide, product, 8 * (int)wide - 1), d->fraction);
    return v_sar(wide, v_add(wide, product, bias), d->shift);
}

/* An integer divided by 255 never ends in exactly one half, so ties need no rule. */
PX_INLINE vec over_255(px_type type, vec product, const divisor *d) {
    const size_t wide = 2 * px_width(type);
    if (px_is_unsigned(type)) return v_div255(wide, v_add(wide, product, d->bias));
    vec sign = v_sar(wide, product, 8 * (int)wide - 1), size = v_sub(wide, v_xor(product, sign), sign);
    return v_sub(wide, v_xor(v_div255(wide, v_add(wide, size, d->bias)), sign), sign);
}

PX_INLINE void store_products(px_type type, px_type out, bool wrap, char *to, vec low, vec high,
                              size_t part) {
    const size_t width = px_width(type), out_width = px_width(out);
    if (out == type && !wrap && px_is_unsigned(type)) {
        store(to, v_pack_unsigned(type, low, high), V_BYTES, part * width);
        return;
    }
    if (!wrap && px_is_unsigned(type)) {
        vec highest = v_splat(2 * width, (uint64_t)px_highest(out));
        low = v_min(width == 1 ? PX_U16 : PX_U32, low, highest),
        high = v_min(width == 1 ? PX_U16 : PX_U32, high, highest);
    } else if (!wrap && width == 1 && out == PX_U16) {
        low = v_max(PX_I16, low, v_zero()), high = v_max(PX_I16, high, v_zero());
    }
    if (out_width > width) {
        store_zipped(to, low, high, part * out_width);
    } else if (out_width == width) {
        store(to, wrap ? v_even(width, low, high) : v_pack(out, low, high), V_BYTES, part * width);
    } else {
        vec words = wrap ? v_even(2, low, high) : v_pack(PX_I16, low, high);
        store(to, v_order2(wrap ? v_even(1, words, words) : v_pack(out, words, words)), V_BYTES / 2, part);
    }
}

PX_INLINE void exact(px_type type, px_type out_type, char *out, const char *a, const char *b, size_t count,
                     const px_product_spec *spec) {
    const size_t width = px_width(type), lanes = V_BYTES / width, out_width = px_width(out_type);
    const divisor d = make_divisor(2 * width, spec);
    FOR_VECTORS(at, vectors, part, count, lanes, EXACT_UNROLL, PARTIAL_TAIL, {
        vec p[2 * EXACT_UNROLL];
        fetch_product(out, at, (size_t)vectors * lanes, out_width);
        EACH(k, vectors) {
            size_t offset = at * width + k * V_BYTES;
            vec x = load(a + offset, V_BYTES, part * width), y = load(b + offset, V_BYTES, part * width);
            EACH(half, 2) p[2 * k + half] = v_mul_wide(type, x, y, half);
        }
        if (d.by_255)
            EACH(k, 2 * vectors) p[k] = over_255(type, p[k], &d);
        else if (d.shift && d.to_zero && !px_is_unsigned(type))
            EACH(k, 2 * vectors) p[k] = shifted(type, true, p[k], &d);
        else if (d.shift)
            EACH(k, 2 * vectors) p[k] = shifted(type, false, p[k], &d);
        char *to = out + at * out_width;
        if (d.wrap)
            EACH(k, vectors)
                store_products(type, out_type, true, to + k * lanes * out_width, p[2 * k], p[2 * k + 1],
                               part);
        else
            EACH(k, vectors)
                store_products(type, out_type, false, to + k * lanes * out_width, p[2 * k], p[2 * k + 1],
                               part);
    });
}

#define EXACT(suffix, type)                                                                                  \
    static void exact_##suffix(char *out, const char *a, const char *b, size_t count,                        \
                               const px_product_spec *spec) {                                                \
        if (spec->out == type)                                                                               \
            exact(type, type, out, a, b, count, spec);                                                       \
        else                                                                                                 \
            exact(type, spec->out, out, a, b, count, spec);                                                  \
    }
FOR_INTEGER_TYPES(EXACT)

#define INSTALL(suffix, type) table->product.exact[type] = exact_##suffix;
INSTALLER(multiply_exact) { FOR_INTEGER_TYPES(INSTALL) }
