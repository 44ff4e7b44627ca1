/* PX_FIXED with any number of taps, two at a time. */

typedef struct {
    const int16_t *weights;
    ptrdiff_t stride;
    int32_t count, start, shift;
} fixed_output;

PX_INLINE fixed_output fixed_output_at(const px_taps *taps, const px_pass *pass, size_t o) {
    return (fixed_output){(const int16_t *)taps->weights + o * taps->stride,

                          pass->source_stride, taps->most ? taps->most : taps->count[o],
                          taps->rounder + (taps->bias ? ((const int32_t *)taps->bias)[o] : 0), taps->shift};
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

typedef enum {
    ONE_OUTPUT,   /* into int16 */
    TWO_OUTPUTS,  /* that overlap, and share the loading and widening */
    SPLIT_WEIGHTS /* into bytes again */
} byte_filter;

/* One vector of bytes. `other` is the second output, over the same samples as the first. */
PX_INLINE void filter_bytes(px_type type, byte_filter kind, char *to, ptrdiff_t to_other, const char *from,
                            fixed_output output, fixed_output other, size_t part) {
    vec sums[4], more[4];
    EACH(k, 4) sums[k] = v_splat32(output.start), more[k] = v_splat32(other.start);
    EACH_TAP_PAIR(output, from, {
        vec x = flip_sign(type, load(a, V_BYTES, part)), y = flip_sign(type, load(b, V_BYTES, part));
        fetch_ahead(a, V_BYTES, TAP_AHEAD), fetch_ahead(b, V_BYTES, TAP_AHEAD);
        v_dot_u8(sums, x, y, weight_pair(output.weights + t));
        if (kind != ONE_OUTPUT) v_dot_u8(more, x, y, weight_pair(other.weights + t));
    });
    if (kind == SPLIT_WEIGHTS) EACH(k, 4) sums[k] = v_add(4, sums[k], v_shl(4, more[k], PX_LOW_BITS));
    vec low = narrow_sums(sums, output.shift), high = narrow_sums(sums + 2, output.shift);
    if (kind == SPLIT_WEIGHTS)
        store(to, v_pack(PX_U8, low, high), V_BYTES, part);
    else
        store_zipped(to, low, high, 2 * part);
    if (kind == TWO_OUTPUTS)
        store_zipped(to + to_other, narrow_sums(more, output.shift), narrow_sums(more + 2, output.shift),
                     2 * part);
}

PX_INLINE void filter_words(px_type type, char *to, const char *from, fixed_output output, int vectors,
                            size_t part) {
    vec sums[6], words[3];
    EACH(k, 2 * vectors) sums[k] = v_splat32(output.start);
    EACH_TAP_PAIR(output, from, {
        vec weights = weight_pair(output.weights + t);
        EACH(k, vectors) {
            v_dot_i16(sums + 2 * k, load(a + k * V_BYTES, V_BYTES, 2 * part),
                      load(b + k * V_BYTES, V_BYTES, 2 * part), weights);
        }
    });
    EACH(k, vectors) words[k] = narrow_sums(sums + 2 * k, output.shift);
    for (int k = 0; k < vectors; k += 2)
        store_bytes(type, to + k * SHORTS, words + k, PX_MIN(vectors - k, 2), part);
}

PX_INLINE void fixed_from_bytes(px_type type, const px_taps *all_taps, const px_pass *whole_pass) {
    EACH_OUTPUT(all_taps, whole_pass, {
        fixed_output output = fixed_output_at(&taps, &pass, o);
        const int32_t step =
            V_UNROLLS && taps.lead && o + 1 < pass.end ? taps.first[o + 1] - taps.first[o] : -1;
        if (step < 0) {
            SWEEP(pass.lanes, V_BYTES, 1, true,
                  filter_bytes(type, ONE_OUTPUT, to + 2 * at, 0, from + at, output, output, part));
            continue;
        }
        fixed_output next = fixed_output_at(&taps, &pass, ++o);
        next.weights -= step;
        output.count = taps.most ? taps.most + taps.lead : PX_MAX(count, step + next.count);
        SWEEP(
            pass.lanes, V_BYTES, 1, true,
            filter_bytes(type, TWO_OUTPUTS, to + 2 * at, pass.target_stride, from + at, output, next, part));
    });
}

/* Three vectors a step: a transposed RGB pixel. */
PX_INLINE void fixed_from_words(px_type type, const px_taps *all_taps, const px_pass *whole_pass) {
    EACH_OUTPUT(all_taps, whole_pass, {
        const fixed_output output = fixed_output_at(&taps, &pass, o);
        (void)count;
        SWEEP(pass.lanes, SHORTS, 3, true, filter_words(type, to + at, from + 2 * at, output, vectors, part));
    });
}

#define FIXED(suffix, type)                                                                                  \
    static void fixed_in_##suffix(const px_taps *taps, const px_pass *pass) {                                \
        fixed_from_bytes(type, taps, pass);                                                                  \
    }                                                                                                        \
    static void fixed_out_##suffix(const px_taps *taps, const px_pass *pass) {                               \
        fixed_from_words(type, taps, pass);                                                                  \
    }
FOR_BYTE_TYPES(FIXED)

static void fixed_bytes(const px_taps *all_taps, const px_pass *whole_pass) {
    EACH_OUTPUT(all_taps, whole_pass, {
        fixed_output high = fixed_output_at(&taps, &pass, o), low = high;
        low.weights = taps.low_weights + o * taps.stride, high.start = 0;
        (void)count;
        SWEEP(pass.lanes, V_BYTES, 1, true,
              filter_bytes(PX_U8, SPLIT_WEIGHTS, to + at, 0, from + at, low, high, part));
    });
}
