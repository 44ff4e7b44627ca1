/* These kernels filter in PX_FIXED arithmetic. They take any number of taps, two at a time. */
#include "kernels/filter.h"

typedef struct {
    const int16_t *weights;
    ptrdiff_t stride;
    int32_t count, start, shift;
} fixed_output;

PX_INLINE fixed_output fixed_output_at(const px_taps *taps, const px_pass *pass, size_t o) {
    PX_REQUIRE(taps->stride % 2 == 0 && taps->shift < 32);
    return (fixed_output){(const int16_t *)taps->weights + o * taps->stride, pass->source_stride,
                          taps->most ? taps->most : taps->count[o],
                          taps->rounder + (taps->bias ? ((const int32_t *)taps->bias)[o] : 0), taps->shift};
}

PX_INLINE vec weight_pair(const int16_t *weights) { return v_splat(4, px_read_bits(4, weights)); }

/* A loop over an output's taps, two at a time. The first three arguments name the variables that it declares
 * for the body: the number of the pair's first tap, and the pair's two source lines. An odd last tap is
 * paired with itself, at a weight of zero. */
#define FOR_TAP_PAIRS(t, a, b, output, from, ...)                                                            \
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

/* Returns a prefetch distance. Where the lines may come from memory, it reaches the next output's. It is 0
 * for lines as short as transposed columns, which are not worth prefetching. */
PX_INLINE size_t lines_ahead(const px_taps *taps, const px_pass *pass, size_t o) {
    const int32_t rise = taps->first[o] - taps->first[o - (o > 0)];
    if (pass->lanes <= 4 * V_BYTES) return 0;
    return pass->wrap == UINT32_MAX && rise > 0 ? (size_t)(rise * pass->source_stride) : TAP_AHEAD;
}

/* This walks through a pass's upcoming bytes, of which each output prefetches an equal share. */
typedef struct {
    uintptr_t next;
    size_t share;
} upcoming_bytes;

PX_INLINE upcoming_bytes upcoming_of(const px_taps *taps, const px_pass *pass) {
    if (!pass->upcoming) return (upcoming_bytes){0, 0};
    const size_t lines = (size_t)(taps->first[pass->end - 1] + taps->count[pass->end - 1] - pass->origin);
    return (upcoming_bytes){
        (uintptr_t)pass->source + pass->upcoming,
        px_round_up(lines * (size_t)pass->source_stride / (pass->end - pass->begin), 128)};
}

PX_INLINE void fetch_upcoming(upcoming_bytes *u) {
    for (const uintptr_t end = u->next + u->share; u->next < end; u->next += 128)
        EACH(i, 2) v_prefetch_far((const void *)(u->next + 64u * (size_t)i));
}

/* Filters vectors of bytes into int16, or with `narrows` into bytes again. With `split`, as in Pillow's
 * arithmetic, each weight is too wide for int16 and has a `low` part too. */
PX_INLINE void filter_bytes(px_type type, bool narrows, bool split, char *to, const char *from,
                            fixed_output output, const int16_t *low, size_t ahead, int vectors, size_t part) {
    vec sums[3][4], rest[3][4], words[2];
    EACH(v, vectors) {
        EACH(k, 4) rest[v][k] = v_splat32(output.start), sums[v][k] = split ? v_zero() : rest[v][k];
    }
    FOR_TAP_PAIRS(t, a, b, output, from, {
        const vec weights = weight_pair(output.weights + t),
                  low_weights = split ? weight_pair(low + t) : weights;
        if (ahead)
            fetch_ahead(a, (size_t)vectors * V_BYTES, ahead),
                fetch_ahead(b, (size_t)vectors * V_BYTES, ahead);
        EACH(v, vectors) {
            const vec x = flip_sign(type, load(a + v * V_BYTES, V_BYTES, part)),
                      y = flip_sign(type, load(b + v * V_BYTES, V_BYTES, part));
            v_dot_u8(sums[v], x, y, weights);
            if (split) v_dot_u8(rest[v], x, y, low_weights);
        }
    });
    const int shift = narrows ? PX_MIN(output.shift, 16) : output.shift;
    EACH(v, vectors) {
        if (split)
            EACH(k, 4) sums[v][k] = v_add(4, rest[v][k], v_shl(4, sums[v][k], PX_LOW_BITS));
        EACH(half, 2) words[half] = v_sar(2, v_narrow_dots(sums[v] + 2 * half, shift), output.shift - shift);
        if (narrows)
            store(to + v * V_BYTES, v_pack(PX_U8, words[0], words[1]), V_BYTES, part);
        else
            store_zipped(to + 2 * v * V_BYTES, words[0], words[1], 2 * part);
    }
}

PX_INLINE void fixed_from_bytes(px_type type, bool narrows, bool split, const px_taps *all_taps,
                                const px_pass *whole_pass, int most_vectors) {
    /* A vector has four sums, or eight when split, and they must stay in registers. */
    const int registers_for_sums = V_BYTES == 64 ? 24 : 8,
              unroll = PX_MIN(registers_for_sums / (split ? 8 : 4), PX_MIN(most_vectors, 3));
    const px_taps taps = *all_taps;
    const px_pass pass = *whole_pass;
    upcoming_bytes upcoming = upcoming_of(&taps, &pass);
    FOR_OUTPUTS(o, to, from, count, taps, pass, {
        fetch_upcoming(&upcoming);
        const fixed_output output = fixed_output_at(&taps, &pass, o);
        const int16_t *low = split ? taps.low_weights + o * taps.stride : NULL;
        const size_t ahead = lines_ahead(&taps, &pass, o);
        (void)count;
        FOR_VECTORS(at, vectors, part, pass.lanes, V_BYTES, unroll, OVERLAPPING_TAIL,
                    filter_bytes(type, narrows, split, to + (narrows ? at : 2 * at), from + at, output, low,
                                 ahead, vectors, part));
    });
}

PX_INLINE void filter_words(px_type type, char *to, const char *from, fixed_output output, int vectors,
                            size_t part) {
    vec sums[8], words[4];
    EACH(k, 2 * vectors) sums[k] = v_splat32(output.start);
    FOR_TAP_PAIRS(t, a, b, output, from, {
        vec weights = weight_pair(output.weights + t);
        EACH(k, vectors) {
            v_dot_i16(sums + 2 * k, load(a + k * V_BYTES, V_BYTES, 2 * part),
                      load(b + k * V_BYTES, V_BYTES, 2 * part), weights);
        }
    });
    EACH(k, 2 * vectors) sums[k] = v_sar(4, sums[k], output.shift);
    EACH(k, vectors) words[k] = v_pack(PX_I16, sums[2 * k], sums[2 * k + 1]);
    for (int k = 0; k < vectors; k += 2)
        store_bytes(type, to + k * SHORTS, words + k, PX_MIN(vectors - k, 2), part);
}

PX_INLINE void fixed_from_words(px_type type, const px_taps *all_taps, const px_pass *whole_pass,
                                int unroll) {
    const px_taps taps = *all_taps;
    const px_pass pass = *whole_pass;
    FOR_OUTPUTS(o, to, from, count, taps, pass, {
        const fixed_output output = fixed_output_at(&taps, &pass, o);
        (void)count;
        FOR_VECTORS(at, vectors, part, pass.lanes, SHORTS, unroll, OVERLAPPING_TAIL,
                    filter_words(type, to + at, from + 2 * at, output, vectors, part));
    });
}

#define FIXED(suffix, type)                                                                                  \
    static void fixed_in_##suffix(const px_taps *taps, const px_pass *pass) {                                \
        WITH_CONSTANT_COLUMNS(pass, V_BYTES, 1, 2, fixed_from_bytes, type, false, false, taps);              \
    }                                                                                                        \
    static void fixed_out_##suffix(const px_taps *taps, const px_pass *pass) {                               \
        WITH_CONSTANT_COLUMNS(pass, SHORTS, 2, 1, fixed_from_words, type, taps);                             \
    }
FOR_BYTE_TYPES(FIXED)

static void fixed_bytes(const px_taps *taps, const px_pass *pass) {
    if (taps->low_weights)
        WITH_CONSTANT_COLUMNS(pass, V_BYTES, 1, 1, fixed_from_bytes, PX_U8, true, true, taps);
    else
        WITH_CONSTANT_COLUMNS(pass, V_BYTES, 1, 1, fixed_from_bytes, PX_U8, true, false, taps);
}

#ifdef V_DOTS_SIGNED_BYTES
#include "kernels/x86/low_bytes.h"
#else
#define fixed_with_low_bytes NULL
#endif

#define INSTALL(suffix, type)                                                                                \
    table->resample.filter[PX_FIXED][type][PX_I16] = fixed_in_##suffix,                                      \
    table->resample.filter[PX_FIXED][PX_I16][type] = fixed_out_##suffix;
INSTALLER(filter_fixed) {
    FOR_BYTE_TYPES(INSTALL)
    table->resample.filter[PX_FIXED][PX_U8][PX_U8] = fixed_bytes;
    table->resample.filter_with_low_bytes = fixed_with_low_bytes;
    table->resample.filter[PX_OPENCV][PX_U8][PX_I16] = fixed_in_u8;
}
