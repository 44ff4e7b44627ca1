/* The filter of PX_FLOAT and PX_DOUBLE arithmetic, with any number of taps. The type that a pass reads
 * decides which of the two it is: int32 and float64 are summed in float64, and all other types in float32. */
#ifndef PX_FILTER_REAL_H
#define PX_FILTER_REAL_H

#include "filter.h"

enum { DOUBLES = V_BYTES / 8 };
/* On x86, long lines that may come from memory are prefetched this many bytes ahead, since the hardware
 * prefetcher does not follow so many lines at once. */
enum { REAL_TAP_AHEAD = 640 };

PX_INLINE size_t real_width(px_type type) { return px_has_lanes(type) ? 4 : 8; }
PX_INLINE size_t real_lanes(px_type type) { return V_BYTES / real_width(type); }
PX_INLINE vec real_add(px_type type, vec a, vec b) {
    return px_has_lanes(type) ? vf_add(a, b) : vd_add(a, b);
}
PX_INLINE vec real_sub(px_type type, vec a, vec b) {
    return px_has_lanes(type) ? vf_sub(a, b) : vd_sub(a, b);
}
PX_INLINE vec real_mul(px_type type, vec a, vec b) {
    return px_has_lanes(type) ? vf_mul(a, b) : vd_mul(a, b);
}

/* Broadcasts entry i of a table of weights or biases. */
PX_INLINE vec splat_real(px_type type, const void *table, size_t i) {
    if (px_has_lanes(type)) return vf_splat(((const float *)table)[i]);
    return v_splat(8, px_read_bits(8, (const double *)table + i));
}

PX_INLINE vec finite_or_zero(px_type type, vec v) {
    const vec difference = real_sub(type, v, v);
    return px_has_lanes(type) ? v_select(vf_equal(difference, v_zero()), v, v_zero())
                              : v_where_zero(8, difference, v, v_zero());
}

PX_INLINE void load_reals(px_type type, vec v[], int vectors, const char *from, size_t part) {
    const size_t width = px_width(type), bytes = DOUBLES * width;
    if (px_has_lanes(type)) load_floats(type, v, vectors, from, part, 0);
    EACH(k, px_has_lanes(type) ? 0 : vectors) {
        v[k] = load(from + k * bytes, bytes, part * width);
        if (type == PX_I32) v[k] = vd_from_int(v[k]);
    }
}

PX_INLINE void store_reals(px_type type, char *to, vec v[], int vectors, size_t part) {
    const size_t width = px_width(type), bytes = DOUBLES * width;
    if (px_has_lanes(type)) store_floats(type, to, v, vectors, part);
    EACH(k, px_has_lanes(type) ? 0 : vectors)
        store(to + k * bytes, type == PX_I32 ? vd_round_saturated(v[k]) : v[k], bytes, part * width);
}

PX_INLINE void add_tap(px_type type, vec sums[], bool first, const char *from, vec weight, int vectors,
                       size_t part) {
    vec v[4];
    load_reals(type, v, vectors, from, part);
    EACH(k, vectors)
        sums[k] =
            first ? real_mul(type, v[k], weight) : real_add(type, sums[k], real_mul(type, v[k], weight));
}

PX_INLINE void sum_block(px_type type, vec sums[], const char *from, ptrdiff_t stride, const char *weights,
                         int32_t count, bool prefetches, int vectors, size_t part) {
    const size_t fetched = prefetches ? (size_t)vectors * real_lanes(type) * px_width(type) : 0;
    fetch_ahead(from, fetched, REAL_TAP_AHEAD);
    add_tap(type, sums, true, from, splat_real(type, weights, 0), vectors, part);
    for (ptrdiff_t t = 1; t < count; t++) {
        fetch_ahead(from + t * stride, fetched, REAL_TAP_AHEAD);
        add_tap(type, sums, false, from + t * stride, splat_real(type, weights, (size_t)t), vectors, part);
    }
}

/* Sums blocks of PX_SUM_BLOCK taps, and joins them by Kahan's compensated summation. A compensation that
 * is not finite is dropped, or it would turn infinity into NaN. */
PX_INLINE void sum_taps(px_type type, vec sums[], const char *from, ptrdiff_t stride, const char *weights,
                        int32_t count, bool prefetches, int vectors, size_t part) {
    vec lost[4], block[4];
    sum_block(type, sums, from, stride, weights, PX_MIN(count, PX_SUM_BLOCK), prefetches, vectors, part);
    EACH(k, vectors) lost[k] = v_zero();
    for (int32_t t = PX_SUM_BLOCK; t < count; t += PX_SUM_BLOCK) {
        sum_block(type, block, from + t * stride, stride, weights + (size_t)t * real_width(type),
                  PX_MIN(count - t, PX_SUM_BLOCK), prefetches, vectors, part);
        EACH(k, vectors) {
            const vec addend = real_sub(type, block[k], lost[k]), total = real_add(type, sums[k], addend);
            lost[k] = finite_or_zero(type, real_sub(type, real_sub(type, total, sums[k]), addend));
            sums[k] = total;
        }
    }
}

PX_INLINE void filter_reals(px_type source, px_type target, const px_taps *all_taps,
                            const px_pass *whole_pass, int unroll) {
    const size_t in = px_width(source), out = px_width(target), lanes = real_lanes(source);
    const px_taps taps = *all_taps;
    const px_pass pass = *whole_pass;
    const bool streams = V_BYTES > 16 && pass.wrap == UINT32_MAX && pass.lanes * in > 4 * REAL_TAP_AHEAD;
    FOR_OUTPUTS(o, to, from, count, taps, pass, {
        const char *weights = (const char *)taps.weights + o * taps.stride * real_width(source);
        vec sums[4];
        if (V_UNROLLS && count == 4 && !taps.bias) { /* Bicubic's weights fit in registers. */
            vec held[4];
            EACH(t, 4) held[t] = splat_real(source, weights, (size_t)t);
            FOR_VECTORS(at, vectors, part, pass.lanes, lanes, unroll, OVERLAPPING_TAIL, {
                EACH(t, streams ? 4 : 0)
                    fetch_ahead(from + t * pass.source_stride + at * in, (size_t)vectors * lanes * in,
                                REAL_TAP_AHEAD);
                EACH(t, 4) {
                    add_tap(source, sums, !t, from + t * pass.source_stride + at * in, held[t], vectors,
                            part);
                }
                store_reals(target, to + at * out, sums, vectors, part);
                if (pass.lanes > 4 * lanes)
                    fetch_ahead(to + at * out, (size_t)vectors * lanes * out, STREAM_AHEAD);
            });
        } else {
            FOR_VECTORS(at, vectors, part, pass.lanes, lanes, unroll, OVERLAPPING_TAIL, {
                if (vectors > 1 && streams)
                    sum_taps(source, sums, from + at * in, pass.source_stride, weights, count, true, vectors,
                             part);
                else
                    sum_taps(source, sums, from + at * in, pass.source_stride, weights, count, false, vectors,
                             part);
                if (taps.bias)
                    EACH(k, vectors) sums[k] = real_add(source, sums[k], splat_real(source, taps.bias, o));
                store_reals(target, to + at * out, sums, vectors, part);
                if (pass.lanes > 4 * lanes)
                    fetch_ahead(to + at * out, (size_t)vectors * lanes * out, STREAM_AHEAD);
            });
        }
    })
}

#define REAL_FILTER(name, source, target)                                                                    \
    static void name(const px_taps *taps, const px_pass *pass) {                                             \
        filter_reals(source, target, taps, pass, 4);                                                         \
    }

#endif
