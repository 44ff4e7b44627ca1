/* The arithmetic of the two-tap kernels: filtering a few vectors of a source row horizontally, and
 * blending an output row from two such rows. It gives the bytes of the general filters. A pair is the two
 * horizontal taps of an output, and a window is a part of the source row that one shuffle can reach (see
 * px_gather). */
#ifndef PX_PAIRS_H
#define PX_PAIRS_H

#include "filter.h"
#include "platform.h"

/* A column has at most this many vectors. NEON's are narrow, and it has the registers for more of them. */
enum { WIDEST_COLUMN = V_BYTES == 16 && V_UNROLLS ? 8 : 4 };

/* These are the constants for which a kernel is compiled. `windows` is 0 if the pixels are wide enough to
 * fill vectors without a gather. */
typedef struct {
    px_arithmetic arithmetic;
    px_type source, target;
    px_pairing pairing;
    int windows; /* The tables of this many windows stay in registers. */
    /* APART: each window has its own offset. JOINED: the windows lie end to end, and one lookup reaches
     * into them all. AND_MORE: as APART, but further windows follow, whose tables are read from memory. */
    enum { APART, JOINED, AND_MORE } reach;
    bool row_major; /* The tables are in the order that px_pairs describes for x86/row_major.c. */
} variant;

/* The horizontal tables of a column of up to four vectors. A vector takes two gathers for float32, and
 * otherwise one. */
typedef struct {
    vec shuffles[8][4], weights[4][2];
    int32_t offsets[8][4][GATHER_GROUPS];
    ptrdiff_t starts[4]; /* Each vector's joined windows start at this byte. */
    const px_gather *gather;
    size_t first_gather;
    /* A wide pixel's two taps start at these bytes of the row. They are equal if it has only one tap. */
    ptrdiff_t left, right;
} column;

/* Whether a filtered row passes through V_OPAQUE as soon as it is made. On AVX-512 that costs a tenth, in
 * moves between registers, so there it happens where the row is used. */
enum { HIDES_ROWS_EARLY = V_BYTES < 64 };

PX_INLINE int gathers_per_vector(variant kind) { return kind.source == PX_F32 ? 2 : 1; }
PX_INLINE size_t vector_lanes(variant kind) { return kind.arithmetic == PX_FLOAT ? FLOATS : SHORTS; }

/* Returns the weight of an output that has one tap. If GCC could see that an output with two taps makes the
 * same products, on Arm it would make those of both taps before it tests which are needed. */
PX_INLINE vec lone_weight(vec weight) {
    if (V_BYTES == 16) V_OPAQUE(V_REGISTER(weight));
    return weight;
}

/* Filters pairs of bytes horizontally, into 16-bit lanes. */
PX_INLINE vec blend_pairs(variant kind, vec pairs, vec weight) {
    if (kind.pairing == PX_COARSE_PAIRS) return v_pair_dot(pairs, weight);
    const vec first = v_pair_first(kind.source, pairs), drop = v_pair_difference(kind.source, pairs);
    if (kind.arithmetic == PX_FIXED) return v_add(2, first, v_mul_q15(drop, weight));
    /* OpenCV's result for taps a and b is 128 a + floor((a - b) * weight / 16). The weight is split so
     * that each product fits int16. */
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
#define sample_joined(kind, v, c, vectors, row) (void)0
#endif

#ifndef JOINS_LONE_TAPS
#define JOINS_LONE_TAPS false
#define halve_difference(upper, lower) v_zero()
#define blend_lone_taps(step, upper, second) v_zero()
#endif

PX_INLINE void load_tables(variant kind, column *c, const px_gather *g, size_t vector, int vectors) {
    const int weights = kind.pairing == PX_LONE_TAPS ? 0 : kind.arithmetic == PX_FLOAT ? 2 : 1;
    const int shuffles = kind.reach == JOINED ? joined_lookups(kind.pairing, kind.windows) : kind.windows;
    const size_t windows =
        kind.reach == JOINED ? 1 : (size_t)(kind.reach == AND_MORE ? g->windows : kind.windows);
    c->gather = g, c->first_gather = vector * gathers_per_vector(kind);
    ARM_UNROLLED(i, vectors * gathers_per_vector(kind)) {
        const size_t gather = c->first_gather + i;
        EACH(s, shuffles)
            c->shuffles[i][s] = v_load(
                g->shuffles + (gather * (kind.reach == JOINED ? (size_t)shuffles : windows) + s) * V_BYTES);
        if (kind.reach == JOINED) c->starts[i] = g->offsets[gather];
        if (kind.reach == JOINED) V_OPAQUE("+r"(c->starts[i]));
        EACH(window, kind.reach == JOINED ? 0 : kind.windows)
            EACH(group, GATHER_GROUPS)
                c->offsets[i][window][group] =
                    g->offsets[(gather * windows + window) * GATHER_GROUPS + group];
    }
    ARM_UNROLLED(k, vectors)
        EACH(t, weights)
            c->weights[k][t] = v_load((const char *)g->weights + ((vector + k) * weights + t) * V_BYTES);
}

PX_INLINE void gather_row(variant kind, vec v[], const column *c, int count, const char *row) {
    ARM_UNROLLED(i, count)
        EACH(window, kind.windows)
            v[i] = v_gather(!window, window ? v[i] : v_zero(), row, c->offsets[i][window],
                            c->shuffles[i][window]);
    if (kind.reach != AND_MORE) return;
    const px_gather *g = c->gather;
    for (size_t window = (size_t)kind.windows, windows = (size_t)g->windows; window < windows; window++)
        ARM_UNROLLED(i, count) {
            const size_t slot = (c->first_gather + i) * windows + window;
            const int32_t *offsets = g->offsets + slot * GATHER_GROUPS;
            v[i] = v_gather(false, v[i], row, offsets, v_load(g->shuffles + slot * V_BYTES));
            if (!kind.row_major) fetch_ahead(row + *offsets, V_BYTES, TAP_AHEAD);
        }
}

/* Extracts the left or right taps of a type narrower than float32, as float32. Each sample was gathered as
 * 16 bits, a byte being repeated to fill them. Left taps come before right ones: within each 16-byte block
 * for integers, and within each group that shares a window for float16. Signed samples come out 2^16 times
 * too large, which saves extending their signs, and their weights are that much smaller. */
PX_INLINE vec narrow_tap(px_type source, vec v, int right) {
    if (source == PX_F16 && GATHER_GROUPS > 1) v = v_order2(v);
    if (source == PX_F16) return vf_from_half(right ? v_second_half(v) : v);
    if (px_width(source) == 1) v = source == PX_U8 ? v_shr(2, v, 8) : v_sar(2, v, 8);
    if (px_is_unsigned(source)) return vf_from_int(v_widen(PX_U16, v, right));
    return vf_from_int(right ? v_zip_hi(2, v_zero(), v) : v_zip_lo(2, v_zero(), v));
}

PX_INLINE vec sample_floats(variant kind, const column *c, const vec gathers[], int k, const char *row) {
    vec taps[2];
    EACH(t, 2) {
        if (!kind.windows)
            load_floats(kind.source, taps + t, 1,
                        row + (t ? c->right : c->left) + k * FLOATS * px_width(kind.source), 0, 0);
        else
            taps[t] = gathers[kind.source == PX_F32 ? 2 * k + t : k];
    }
    EACH(t, 2) {
        if (kind.windows && kind.source != PX_F32) taps[t] = narrow_tap(kind.source, taps[t], t);
        taps[t] = vf_mul(taps[t], c->weights[kind.windows ? k : 0][t]);
    }
    if (kind.pairing != PX_NEIGHBOURS) return vf_add(taps[0], taps[1]);
    return vf_add(v_even(4, taps[0], taps[1]), v_odd(4, taps[0], taps[1]));
}

PX_INLINE void sample_wide_bytes(variant kind, vec v[2], const char *left, const char *right, vec weight) {
    const vec a = v_load(left), z = v_load(right);
    EACH(half, 2)
        v[half] = blend_pairs(kind, half ? v_zip_hi(V_PAIR_RUN, a, z) : v_zip_lo(V_PAIR_RUN, a, z), weight);
}

/* Prefetches the next column's part of a source row, since no hardware prefetcher follows as many rows as
 * a band has. */
PX_INLINE void fetch_source(variant kind, const column *c, int vectors, const char *row) {
    const int gathers = vectors * gathers_per_vector(kind);
    /* A gather of right taps reads the same cache lines as that of the left ones. */
    const int step = kind.pairing == PX_NEIGHBOURS ? 1 : gathers_per_vector(kind);
    const size_t reach = (size_t)kind.windows * V_BYTES, ahead = PX_MAX(gathers / step * reach, TAP_AHEAD);
    /* If every window were prefetched from the same `row`, GCC would share those addresses with the loads,
     * and spill them. */
    if (V_BYTES == 64) V_OPAQUE("+r"(row));
    if (!kind.windows)
        fetch_ahead(row + c->right, (size_t)vectors * vector_lanes(kind) * px_width(kind.source), ahead);
    for (int k = 0; kind.reach == JOINED && k < vectors;
         k += PX_MAX(PX_CACHE_LINE / V_BYTES / kind.windows, 1))
        fetch_ahead(row + c->starts[k], PX_MAX(reach, PX_CACHE_LINE), ahead);
    /* This is one flat loop so that GCC unrolls it before deciding whether the column's tables can live in
     * registers. */
    EACH(line, kind.reach == JOINED ? 0 : px_divide_up((size_t)(gathers / step) * reach, PX_CACHE_LINE)) {
        const int window = line * (PX_CACHE_LINE / V_BYTES);
        fetch_ahead(row + c->offsets[window / kind.windows * step][window % kind.windows][0], PX_CACHE_LINE,
                    ahead);
    }
}

/* Filters a column's part of one source row horizontally, into `vectors` vectors. */
PX_INLINE void sample_row(variant kind, vec v[], const column *c, int vectors, const char *row) {
    const size_t bytes = FLOATS * px_width(kind.source);
    vec gathers[8];
    fetch_source(kind, c, vectors, row);
    if (kind.windows && kind.reach != JOINED)
        gather_row(kind, gathers, c, vectors * gathers_per_vector(kind), row);
    if (!kind.windows && kind.arithmetic == PX_FLOAT && c->left == c->right) {
        ARM_UNROLLED(k, vectors) load_floats(kind.source, v + k, 1, row + c->left + k * bytes, 0, 0);
        ARM_UNROLLED(k, vectors) v[k] = vf_mul(v[k], lone_weight(c->weights[0][0]));
    } else if (kind.arithmetic == PX_FLOAT) {
        ARM_UNROLLED(k, vectors) v[k] = sample_floats(kind, c, gathers, k, row);
    } else if (!kind.windows) {
        ARM_UNROLLED(k, vectors / 2)
            sample_wide_bytes(kind, v + 2 * k, row + c->left + k * V_BYTES, row + c->right + k * V_BYTES,
                              c->weights[0][0]);
    } else if (kind.reach == JOINED) {
        sample_joined(kind, v, c, vectors, row);
    } else {
        ARM_UNROLLED(k, vectors) v[k] = blend_pairs(kind, gathers[k], c->weights[k][0]);
    }
    ARM_UNROLLED(k, HIDES_ROWS_EARLY ? vectors : 0) V_OPAQUE(V_REGISTER(v[k]));
}

/* OpenCV's vertical pass, whose result still has two fraction bits. */
PX_INLINE vec blend_opencv(vec upper, vec lower, vec w0, vec w1) {
    return v_add(2, v_mul_high16(upper, w0), v_mul_high16(lower, w1));
}

PX_INLINE void store_blended(variant kind, char *to, vec v[], int vectors, size_t part) {
    if (kind.pairing == PX_NEIGHBOURS && !kind.row_major)
        ARM_UNROLLED(k, vectors) v[k] = v_order2(v[k]); /* This undoes v_even's lane order. */
    if (kind.row_major && kind.arithmetic == PX_FLOAT && !px_is_float(kind.target))
        v_store(to, v_pack(kind.target, vf_round(v[0]), vf_round(v[1])));
    else if (kind.arithmetic == PX_FLOAT)
        store_floats(kind.target, to, v, vectors, part);
    for (int k = 0; kind.arithmetic != PX_FLOAT && k < vectors; k += 2) {
        const vec next = v[PX_MIN(k + 1, vectors - 1)];
        const vec bytes =
            v_pack_rounded(kind.target, v[k], next, kind.arithmetic == PX_FIXED ? PX_MIDDLE_BITS : 2);
        store(to + k * SHORTS, kind.windows && !kind.row_major ? v_order2(bytes) : bytes,
              PX_MIN(vectors, 2) * SHORTS, part);
    }
}

/* Sets `second` to what the vertical blend needs beside the upper row. In fixed point that is the upper
 * row less the lower, which then serves a whole group of outputs. Otherwise it is the lower row. */
PX_INLINE void prepare_blend(variant kind, vec upper[], vec second[], const vec lower[], int vectors) {
    ARM_UNROLLED(k, vectors) {
        second[k] = kind.pairing == PX_LONE_TAPS  ? halve_difference(upper[k], lower[k])
                    : kind.arithmetic == PX_FIXED ? v_sub(2, upper[k], lower[k])
                                                  : lower[k];
        if (HIDES_ROWS_EARLY && kind.arithmetic == PX_FIXED)
            V_OPAQUE(V_REGISTER(upper[k]), V_REGISTER(second[k]));
    }
}

/* The vertical blend. `second` comes from prepare_blend, or is NULL where the output is known to have one
 * tap. */
PX_INLINE void blend(variant kind, vec v[], const px_row_step *step, const vec upper[], const vec second[],
                     int vectors) {
    /* NEON multiplies by a lane as wide as the products, and x86 broadcasts 32 bits as it loads them. */
    const size_t width = kind.arithmetic != PX_FLOAT && V_BYTES == 16 ? 2 : 4;
    const vec w0 = v_splat(width, step->weights[0]), w1 = v_splat(width, step->weights[1]);
    if (kind.pairing == PX_LONE_TAPS) {
        ARM_UNROLLED(k, vectors) v[k] = blend_lone_taps(step, upper[k], second ? second + k : NULL);
    } else if (kind.arithmetic == PX_FIXED) {
        ARM_UNROLLED(k, vectors) v[k] = second ? v_add(2, upper[k], v_mul_q15(second[k], w1)) : upper[k];
    } else if (!second || step->flags & PX_ONE_TAP) {
        ARM_UNROLLED(k, vectors)
            v[k] = kind.arithmetic == PX_FLOAT ? vf_mul(upper[k], lone_weight(w0))
                                               : blend_opencv(upper[k], upper[k], w0, w1);
    } else {
        ARM_UNROLLED(k, vectors)
            v[k] = kind.arithmetic == PX_FLOAT ? vf_add(vf_mul(upper[k], w0), vf_mul(second[k], w1))
                                               : blend_opencv(upper[k], second[k], w0, w1);
    }
}

PX_INLINE void blend_rows(variant kind, char *to, const px_row_step *step, const vec upper[],
                          const vec second[], int vectors, size_t part) {
    vec v[WIDEST_COLUMN];
    blend(kind, v, step, upper, second, vectors);
    store_blended(kind, to, v, vectors, part);
}

#endif
