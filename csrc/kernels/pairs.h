/* The arithmetic of the two-tap kernels: a few vectors of a source row filtered horizontally, and an output
 * row blended from two of those. It gives the bytes of the general filters. */
#ifndef PX_PAIRS_H
#define PX_PAIRS_H

#include "filter.h"
#include "platform.h"

/* What a kernel is compiled for. With no windows, pixels are wide enough to fill vectors as they lie. */
typedef struct {
    px_arithmetic arithmetic;
    px_type source, target;
    px_pairing pairing;
    int windows; /* whose tables are held in registers */
    enum { APART, JOINED, AND_MORE } reach;
    bool row_major; /* see px_pairs */
} variant;

/* The horizontal pass for up to four vectors. Each takes two gathers for float32, and otherwise one. */
typedef struct {
    vec shuffles[8][4], weights[4][2];
    int32_t offsets[8][4][GATHER_GROUPS];
    ptrdiff_t starts[4]; /* of joined windows */
    const px_gather *gather;
    size_t first_gather;
    ptrdiff_t left, right; /* of wide pixels; the same when there is one tap */
} column;

/* Whether a filtered row is settled as it is made. On AVX-512 that costs a tenth in moves between registers,
 * so there it is settled where it is used. */
enum { HIDES_ROWS_EARLY = V_BYTES < 64 };

PX_INLINE int gathers_per_vector(variant b) { return b.source == PX_F32 ? 2 : 1; }
PX_INLINE size_t vector_lanes(variant b) { return b.arithmetic == PX_FLOAT ? FLOATS : SHORTS; }

PX_INLINE vec blend_pairs(variant b, vec pairs, vec weight) {
    if (b.pairing == PX_COARSE_PAIRS) return v_pair_dot(pairs, weight);
    const vec first = v_pair_first(b.source, pairs), drop = v_pair_drop(b.source, pairs);
    if (b.arithmetic == PX_FIXED) return v_add(2, first, v_mul_q15(drop, weight));
    /* 128 a + floor((a - b) * weight / 16), with the weight split so that each product fits. */
    const vec difference = v_sar(2, drop, PX_MIDDLE_BITS);
    const vec coarse = v_mul_low16(difference, v_sar(2, weight, 4));
    const vec fine = v_sar(2, v_mul_low16(difference, v_and(weight, v_splat16(15))), 4);
    return v_add(2, v_add(2, first, first), v_add(2, coarse, fine));
}

#ifdef V_JOINS_WINDOWS
#if PX_ARM64
#include "neon/pairs.h"
#else
#include "x86/pairs.h"
#endif
#define JOIN_WINDOWS join_windows
#else
#define V_JOINS_WINDOWS 0
#define JOIN_WINDOWS NULL
#define joined_lookups(pairing, windows) 0
#define blend_joined(b, c, k, row) v_zero()
#endif

PX_INLINE void hold_tables(variant b, column *c, const px_gather *g, size_t vector, int vectors) {
    const int weights = b.arithmetic == PX_FLOAT ? 2 : 1;
    const int shuffles = b.reach == JOINED ? joined_lookups(b.pairing, b.windows) : b.windows;
    const size_t windows = b.reach == JOINED ? 1 : (size_t)(b.reach == AND_MORE ? g->windows : b.windows);
    c->gather = g, c->first_gather = vector * gathers_per_vector(b);
    EACH(i, vectors * gathers_per_vector(b)) {
        const size_t gather = c->first_gather + i;
        EACH(s, shuffles)
            c->shuffles[i][s] = v_load(
                g->shuffles + (gather * (b.reach == JOINED ? (size_t)shuffles : windows) + s) * V_BYTES);
        if (b.reach == JOINED) c->starts[i] = g->offsets[gather];
        if (b.reach == JOINED) V_OPAQUE("+r"(c->starts[i]));
        EACH(window, b.reach == JOINED ? 0 : b.windows)
            EACH(group, GATHER_GROUPS)
                c->offsets[i][window][group] =
                    g->offsets[(gather * windows + window) * GATHER_GROUPS + group];
    }
    EACH(k, vectors)
        EACH(t, weights)
            c->weights[k][t] = v_load((const char *)g->weights + ((vector + k) * weights + t) * V_BYTES);
}

PX_INLINE void gather_row(variant b, vec v[], const column *c, int count, const char *row) {
    EACH(i, count)
        EACH(window, b.windows)
            v[i] = v_gather(!window, window ? v[i] : v_zero(), row, c->offsets[i][window],
                            c->shuffles[i][window]);
    if (b.reach != AND_MORE) return;
    const px_gather *g = c->gather;
    for (size_t window = (size_t)b.windows, windows = (size_t)g->windows; window < windows; window++)
        EACH(i, count) {
            const size_t slot = (c->first_gather + i) * windows + window;
            const int32_t *offsets = g->offsets + slot * GATHER_GROUPS;
            v[i] = v_gather(false, v[i], row, offsets, v_load(g->shuffles + slot * V_BYTES));
            if (!b.row_major) fetch_ahead(row + *offsets, V_BYTES, TAP_AHEAD);
        }
}

/* Narrow samples are gathered as 16 bits, bytes twice over, the left ones before the right: in each block for
 * integers, and for float16 in each group that shares a window. Signed ones come 2^16 times too large, which
 * saves extending their signs, and their weights make up for it. */
PX_INLINE vec narrow_tap(px_type source, vec v, int right) {
    if (source == PX_F16 && GATHER_GROUPS > 1) v = v_order2(v);
    if (source == PX_F16) return vf_from_half(right ? v_second_half(v) : v);
    if (px_width(source) == 1) v = source == PX_U8 ? v_shr(2, v, 8) : v_sar(2, v, 8);
    if (px_is_unsigned(source)) return vf_from_int(v_widen(PX_U16, v, right));
    return vf_from_int(right ? v_zip_hi(2, v_zero(), v) : v_zip_lo(2, v_zero(), v));
}

PX_INLINE vec sample_floats(variant b, const column *c, const vec gathers[], int k, const char *row) {
    vec taps[2];
    EACH(t, 2) {
        if (!b.windows)
            load_floats(b.source, taps + t, 1,
                        row + (t ? c->right : c->left) + k * FLOATS * px_width(b.source), 0, 0);
        else
            taps[t] = gathers[b.source == PX_F32 ? 2 * k + t : k];
    }
    EACH(t, 2) {
        if (b.windows && b.source != PX_F32) taps[t] = narrow_tap(b.source, taps[t], t);
        taps[t] = vf_mul(taps[t], c->weights[k][t]);
    }
    if (b.pairing != PX_NEIGHBOURS) return vf_add(taps[0], taps[1]);
    return vf_add(v_even(4, taps[0], taps[1]), v_odd(4, taps[0], taps[1]));
}

PX_INLINE void sample_wide_bytes(variant b, vec v[2], const char *left, const char *right, vec weight) {
    const vec a = v_load(left), z = v_load(right);
    EACH(half, 2)
        v[half] = blend_pairs(b, half ? v_zip_hi(V_PAIR_RUN, a, z) : v_zip_lo(V_PAIR_RUN, a, z), weight);
}

/* No processor's own prefetcher follows so many rows. The lines asked for are the next column's at least. */
PX_INLINE void fetch_source(variant b, const column *c, int vectors, const char *row) {
    const int gathers = vectors * gathers_per_vector(b);
    /* Right taps lie in the lines of the left ones. */
    const int step = b.pairing == PX_NEIGHBOURS ? 1 : gathers_per_vector(b);
    const size_t reach = (size_t)b.windows * V_BYTES, ahead = PX_MAX(gathers / step * reach, TAP_AHEAD);
    /* With a request for every window, gcc would share their addresses with the loads, and spill them. */
    if (V_BYTES == 64) V_OPAQUE("+r"(row));
    if (!b.windows)
        fetch_ahead(row + c->right, (size_t)vectors * vector_lanes(b) * px_width(b.source), ahead);
    for (int k = 0; b.reach == JOINED && k < vectors; k += PX_MAX(PX_CACHE_LINE / V_BYTES / b.windows, 1))
        fetch_ahead(row + c->starts[k], PX_MAX(reach, PX_CACHE_LINE), ahead);
    /* One plain loop, which gcc unrolls before it decides whether the column can live in registers. */
    EACH(line, b.reach == JOINED ? 0 : px_divide_up((size_t)(gathers / step) * reach, PX_CACHE_LINE)) {
        const int window = line * (PX_CACHE_LINE / V_BYTES);
        fetch_ahead(row + c->offsets[window / b.windows * step][window % b.windows][0], PX_CACHE_LINE, ahead);
    }
}

PX_INLINE void sample_row(variant b, vec v[], const column *c, int vectors, const char *row) {
    const size_t bytes = FLOATS * px_width(b.source);
    vec gathers[8];
    fetch_source(b, c, vectors, row);
    if (b.windows && b.reach != JOINED) gather_row(b, gathers, c, vectors * gathers_per_vector(b), row);
    if (!b.windows && b.arithmetic == PX_FLOAT && c->left == c->right) {
        EACH(k, vectors) load_floats(b.source, v + k, 1, row + c->left + k * bytes, 0, 0);
        EACH(k, vectors) v[k] = vf_mul(v[k], c->weights[k][0]);
    } else if (b.arithmetic == PX_FLOAT) {
        EACH(k, vectors) v[k] = sample_floats(b, c, gathers, k, row);
    } else if (!b.windows) {
        EACH(k, vectors / 2)
            sample_wide_bytes(b, v + 2 * k, row + c->left + k * V_BYTES, row + c->right + k * V_BYTES,
                              c->weights[0][0]);
    } else {
        EACH(k, vectors)
            v[k] =
                b.reach == JOINED ? blend_joined(b, c, k, row) : blend_pairs(b, gathers[k], c->weights[k][0]);
    }
    EACH(k, HIDES_ROWS_EARLY ? vectors : 0) V_OPAQUE(V_REGISTER(v[k]));
}

/* With two fraction bits. */
PX_INLINE vec blend_opencv(vec upper, vec lower, vec w0, vec w1) {
    return v_add(2, v_mul_high16(upper, w0), v_mul_high16(lower, w1));
}

PX_INLINE void store_blended(variant b, char *to, vec v[], int vectors, size_t part) {
    if (b.pairing == PX_NEIGHBOURS && !b.row_major)
        EACH(k, vectors) v[k] = v_order2(v[k]); /* out of v_even's order */
    if (b.row_major && b.arithmetic == PX_FLOAT && !px_is_float(b.target))
        v_store(to, v_pack(b.target, vf_round(v[0]), vf_round(v[1])));
    else if (b.arithmetic == PX_FLOAT)
        store_floats(b.target, to, v, vectors, part);
    for (int k = 0; b.arithmetic != PX_FLOAT && k < vectors; k += 2) {
        const vec next = v[PX_MIN(k + 1, vectors - 1)];
        const vec bytes = v_pack_rounded(b.target, v[k], next, b.arithmetic == PX_FIXED ? PX_MIDDLE_BITS : 2);
        store(to + k * SHORTS, b.windows && !b.row_major ? v_order2(bytes) : bytes,
              PX_MIN(vectors, 2) * SHORTS, part);
    }
}

/* Fixed point needs only how far the lower row lies below the upper, which serves a whole group. */
PX_INLINE void relate_rows(variant b, vec upper[], vec second[], const vec lower[], int vectors) {
    EACH(k, vectors) {
        second[k] = b.arithmetic == PX_FIXED ? v_sub(2, upper[k], lower[k]) : lower[k];
        if (HIDES_ROWS_EARLY && b.arithmetic == PX_FIXED)
            V_OPAQUE(V_REGISTER(upper[k]), V_REGISTER(second[k]));
    }
}

/* `second` is NULL where the step is known to have one tap. */
PX_INLINE void blend(variant b, vec v[], const px_row_step *step, const vec upper[], const vec second[],
                     int vectors) {
    /* NEON multiplies by a lane as wide as the products, and x86 broadcasts 32 bits as it loads them. */
    const size_t width = b.arithmetic != PX_FLOAT && V_BYTES == 16 ? 2 : 4;
    const vec w0 = v_splat(width, step->weights[0]), w1 = v_splat(width, step->weights[1]);
    if (b.arithmetic == PX_FIXED) {
        EACH(k, vectors) v[k] = second ? v_add(2, upper[k], v_mul_q15(second[k], w1)) : upper[k];
    } else if (!second || step->flags & PX_ONE_TAP) {
        EACH(k, vectors)
            v[k] = b.arithmetic == PX_FLOAT ? vf_mul(upper[k], w0) : blend_opencv(upper[k], upper[k], w0, w1);
    } else {
        EACH(k, vectors)
            v[k] = b.arithmetic == PX_FLOAT ? vf_add(vf_mul(upper[k], w0), vf_mul(second[k], w1))
                                            : blend_opencv(upper[k], second[k], w0, w1);
    }
}

PX_INLINE void blend_rows(variant b, char *to, const px_row_step *step, const vec upper[], const vec second[],
                          int vectors, size_t part) {
    vec v[4];
    blend(b, v, step, upper, second, vectors);
    store_blended(b, to, v, vectors, part);
}

#endif
