/* PX_FIXED with any number of taps, two at a time. */

typedef struct {
    const int16_t *weights, *low_weights;
    ptrdiff_t stride;
    int32_t count, start, shift;
} fixed_output;

PX_INLINE fixed_output fixed_output_at(const px_taps *taps, const px_pass *pass, size_t o, bool split) {
    return (fixed_output){(const int16_t *)taps->weights + o * taps->stride,
                          split ? taps->low_weights + o * taps->stride : NULL,
                          pass->source_stride,
                          taps->count[o],
                          taps->rounder + (taps->bias ? ((const int32_t *)taps->bias)[o] : 0),
                          taps->shift};
}

PX_INLINE vec weight_pair(const int16_t *weights) { return v_splat(4, px_read_bits(4, weights)); }

/* Runs the body on lines `a` and `b` for each even tap `t`. An odd last tap pairs with itself, at weight
 * zero. */
#define EACH_TAP_PAIR(output, from, ...)                                                                     \
    do {                                                                                                     \
        const char *a = (from), *b;                                                                          \
        ptrdiff_t t = 0;                                                                                     \
        for (; t + 1 < (output).count; t += 2, a += 2 * (output).stride) {                                   \
            b = a + (output).stride;                                                                         \
            __VA_ARGS__;                                                                                     \
        }                                                                                                    \
        if (t < (output).count) {                                                                            \
            b = a;                                                                                           \
            __VA_ARGS__;                                                                                     \
        }                                                                                                    \
    } while (0)

PX_INLINE vec narrow_sums(const vec sums[2], int shift) {
    return v_pack(PX_I16, v_sar(4, sums[0], shift), v_sar(4, sums[1], shift));
}

/* One vector of bytes, into int16 or (with split weights) into bytes again. */
PX_INLINE void filter_bytes(px_type type, bool split, char *to, const char *from, fixed_output output,
                            size_t part) {
    vec sums[4], highs[4];
    EACH(k, 4) sums[k] = v_splat32(output.start), highs[k] = v_zero();
    EACH_TAP_PAIR(output, from, {
        vec x = flip_sign(type, load(a, V_BYTES, part)), y = flip_sign(type, load(b, V_BYTES, part));
        fetch_ahead(a, V_BYTES, TAP_AHEAD), fetch_ahead(b, V_BYTES, TAP_AHEAD);
        v_dot_u8(split ? highs : sums, x, y, weight_pair(output.weights + t));
        if (split) v_dot_u8(sums, x, y, weight_pair(output.low_weights + t));
    });
    if (split) EACH(k, 4) sums[k] = v_add(4, sums[k], v_shl(4, highs[k], PX_LOW_BITS));
    vec low = narrow_sums(sums, output.shift), high = narrow_sums(sums + 2, output.shift);
    if (split)
        store(to, v_pack(PX_U8, low, high), V_BYTES, part);
    else
        store_zipped(to, low, high, 2 * part);
}

PX_INLINE void filter_words(px_type type, char *to, const char *from, fixed_output output, int vectors,
                            size_t part) {
    vec sums[6], words[3];
    EACH(k, 2 * vectors) sums[k] = v_splat32(output.start);
    EACH_TAP_PAIR(output, from, {
        vec weights = weight_pair(output.weights + t);
        EACH(k, vectors)
        v_dot_i16(sums + 2 * k, load(a + k * V_BYTES, V_BYTES, 2 * part),
                  load(b + k * V_BYTES, V_BYTES, 2 * part), weights);
    });
    EACH(k, vectors) words[k] = narrow_sums(sums + 2 * k, output.shift);
    for (int k = 0; k < vectors; k += 2)
        store_bytes(type, to + k * SHORTS, words + k, PX_MIN(vectors - k, 2), part);
}

PX_INLINE void fixed_from_bytes(px_type type, bool split, const px_taps *all_taps,
                                const px_pass *whole_pass) {
    EACH_OUTPUT(all_taps, whole_pass, {
        const fixed_output output = fixed_output_at(&taps, &pass, o, split);
        (void)count;
        SWEEP(pass.lanes, V_BYTES, 1, true,
              filter_bytes(type, split, to + (split ? at : 2 * at), from + at, output, part));
    });
}

/* Three vectors a step: a transposed RGB pixel. */
PX_INLINE void fixed_from_words(px_type type, const px_taps *all_taps, const px_pass *whole_pass) {
    EACH_OUTPUT(all_taps, whole_pass, {
        const fixed_output output = fixed_output_at(&taps, &pass, o, false);
        (void)count;
        SWEEP(pass.lanes, SHORTS, 3, true, filter_words(type, to + at, from + 2 * at, output, vectors, part));
    });
}

#define FIXED(suffix, type)                                                                                  \
    static void fixed_in_##suffix(const px_taps *taps, const px_pass *pass) {                                \
        fixed_from_bytes(type, false, taps, pass);                                                           \
    }                                                                                                        \
    static void fixed_out_##suffix(const px_taps *taps, const px_pass *pass) {                               \
        fixed_from_words(type, taps, pass);                                                                  \
    }
FOR_BYTE_TYPES(FIXED)

static void fixed_bytes(const px_taps *taps, const px_pass *pass) {
    fixed_from_bytes(PX_U8, true, taps, pass);
}
