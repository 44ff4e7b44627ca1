/* Two taps on both axes, in one pass. A column of vectors is walked down a few rows with its tables, and the
 * two source rows that it last blended, in registers. This gives the bytes of the general filters. */
#include "kernels/filter.h"

enum { HELD_WINDOWS = V_UNROLLS ? 3 : 1, NEARBY_BYTES = 8192 };

/* What a kernel is compiled for. With no windows, pixels are wide enough to fill vectors as they lie. */
typedef struct {
    px_arithmetic arithmetic;
    px_type source;
    int windows;
    bool paired;
} variant;

/* A few output rows. */
typedef struct {
    const px_row_step *steps, *end;
    const char *source;
    ptrdiff_t source_stride, target_stride;
    size_t target_ahead;
    bool float_target;
} descent;

/* The horizontal pass for up to four vectors. Each takes two gathers for float32, and otherwise one. */
typedef struct {
    vec shuffles[8][HELD_WINDOWS], weights[4][2];
    int32_t offsets[8][HELD_WINDOWS][GATHER_GROUPS];
    const px_gather *gather;
    size_t first_gather;
    ptrdiff_t left, right; /* of wide pixels; the same when there is one tap */
} column;

PX_INLINE int gathers_per_vector(variant b) { return b.source == PX_F32 ? 2 : 1; }
PX_INLINE size_t vector_lanes(variant b) { return b.arithmetic == PX_FLOAT ? FLOATS : SHORTS; }

PX_INLINE void hold_tables(variant b, column *c, const px_gather *g, size_t vector, int vectors) {
    const int weights = b.arithmetic == PX_FLOAT ? 2 : 1;
    c->gather = g, c->first_gather = vector * gathers_per_vector(b);
    EACH(i, vectors * gathers_per_vector(b)) EACH(window, b.windows) {
        const size_t slot = (c->first_gather + i) * g->windows + window;
        c->shuffles[i][window] = v_load(g->shuffles + slot * V_BYTES);
        EACH(group, GATHER_GROUPS) c->offsets[i][window][group] = g->offsets[slot * GATHER_GROUPS + group];
    }
    EACH(k, vectors) {
        const char *own = (const char *)g->weights + (vector + k) * weights * V_BYTES;
        EACH(t, weights) c->weights[k][t] = v_load(own + t * V_BYTES);
    }
    /* Signed samples come 2^16 times too large, which saves extending their signs. */
    if (b.arithmetic == PX_FLOAT && (b.source == PX_I8 || b.source == PX_I16))
        EACH(k, vectors) EACH(t, 2) c->weights[k][t] = vf_mul(c->weights[k][t], vf_splat(0x1p-16f));
}

PX_INLINE vec gathered(variant b, const column *c, int i, const char *row) {
    vec v = v_zero();
    EACH(window, b.windows) {
        v = v_gather(!window, v, row, c->offsets[i][window], c->shuffles[i][window]);
        /* Right taps lie in the lines of the left ones. */
        if (b.paired || i % gathers_per_vector(b) == 0)
            fetch_ahead(row + c->offsets[i][window][0], V_BYTES, TAP_AHEAD);
    }
    for (int window = HELD_WINDOWS; b.windows == HELD_WINDOWS && window < c->gather->windows; window++) {
        const size_t slot = (c->first_gather + i) * c->gather->windows + window;
        v = v_gather(false, v, row, c->gather->offsets + slot * GATHER_GROUPS,
                     v_load(c->gather->shuffles + slot * V_BYTES));
        fetch_ahead(row + c->gather->offsets[slot * GATHER_GROUPS], V_BYTES, TAP_AHEAD);
    }
    return v;
}

PX_INLINE vec blend_pairs(variant b, vec pairs, vec weight) {
    pairs = flip_sign(b.source, pairs);
    vec first = v_pair_first(pairs), drop = v_pair_drop(pairs);
    if (b.arithmetic == PX_FIXED) return v_add(2, first, v_mul_q15(drop, weight));
    /* 128 a + floor((a - b) * weight / 16), with the weight split so that each product fits. */
    vec difference = v_sar(2, drop, PX_MIDDLE_BITS);
    vec coarse = v_mul_low16(difference, v_sar(2, weight, 4));
    vec fine = v_sar(2, v_mul_low16(difference, v_and(weight, v_splat16(15))), 4);
    return v_add(2, v_add(2, first, first), v_add(2, coarse, fine));
}

/* Narrow samples are gathered as 16 bits, bytes twice over. A block has four left ones, then the right. */
PX_INLINE vec narrow_tap(px_type source, vec v, int right) {
    if (source == PX_F16) return vf_from_half(v_order2(right ? v_zip_hi(8, v, v) : v));
    if (px_is_unsigned(source)) return vf_from_int(v_widen(PX_U16, v, right));
    return vf_from_int(right ? v_zip_hi(2, v_zero(), v) : v_zip_lo(2, v_zero(), v));
}

PX_INLINE void sample_floats(variant b, vec taps[2], const column *c, int k, const char *row) {
    const size_t vector_bytes = FLOATS * px_width(b.source);
    if (!b.windows) {
        load_floats(b.source, taps, 1, row + c->left + k * vector_bytes, 0, 0);
        taps[1] = v_zero();
        if (c->right != c->left) load_floats(b.source, taps + 1, 1, row + c->right + k * vector_bytes, 0, 0);
    } else if (b.source == PX_F32) {
        EACH(t, 2) taps[t] = gathered(b, c, 2 * k + t, row);
    } else {
        vec v = gathered(b, c, k, row);
        if (px_width(b.source) == 1) v = b.source == PX_U8 ? v_shr(2, v, 8) : v_sar(2, v, 8);
        EACH(t, 2) taps[t] = narrow_tap(b.source, v, t);
    }
}

PX_INLINE void sample_row(variant b, vec v[], const column *c, int vectors, const char *row) {
    EACH(k, vectors) {
        if (b.paired) {
            const vec x = vf_mul(gathered(b, c, 2 * k, row), c->weights[k][0]),
                      y = vf_mul(gathered(b, c, 2 * k + 1, row), c->weights[k][1]);
            v[k] = vf_add(v_even(4, x, y), v_odd(4, x, y));
        } else if (b.arithmetic == PX_FLOAT) {
            vec taps[2];
            sample_floats(b, taps, c, k, row);
            v[k] = vf_add(vf_mul(taps[0], c->weights[k][0]), vf_mul(taps[1], c->weights[k][1]));
        } else if (b.windows) {
            v[k] = blend_pairs(b, gathered(b, c, k, row), c->weights[k][0]);
        } else {
            vec left = v_load(row + c->left + k / 2 * V_BYTES),
                right = v_load(row + c->right + k / 2 * V_BYTES);
            vec pairs = k % 2 ? v_zip_hi(V_PAIR_RUN, left, right) : v_zip_lo(V_PAIR_RUN, left, right);
            v[k] = blend_pairs(b, pairs, c->weights[k][0]);
        }
    }
    if (!b.windows)
        fetch_ahead(row + c->right, (size_t)vectors * vector_lanes(b) * px_width(b.source), TAP_AHEAD);
}

PX_INLINE vec blend_rows(px_arithmetic arithmetic, vec upper, vec lower, vec w0, vec w1) {
    if (arithmetic == PX_FLOAT) return vf_add(vf_mul(upper, w0), vf_mul(lower, w1));
    if (arithmetic == PX_OPENCV)
        return v_mul_q15(v_add(2, v_mul_high16(upper, w0), v_mul_high16(lower, w1)), v_splat16(1 << 13));
    return v_mul_q15(v_add(2, upper, v_mul_q15(v_sub(2, upper, lower), w1)),
                     v_splat16(1 << (15 - PX_MIDDLE_BITS)));
}

/* Float arithmetic takes bytes only to requantize them, and may take int16 for that too. */
PX_INLINE bool stores_floats(variant b, const descent *d) {
    return b.arithmetic == PX_FLOAT && (px_width(b.source) == 1 || (b.source == PX_I16 && d->float_target));
}

PX_INLINE void store_blended(variant b, const descent *d, char *to, vec v[], int vectors, size_t part) {
    if (b.paired) EACH(k, vectors) v[k] = v_order2(v[k]); /* out of v_even's order */
    if (stores_floats(b, d))
        store_floats(PX_F32, to, v, vectors, part);
    else if (b.arithmetic == PX_FLOAT)
        store_floats(b.source, to, v, vectors, part);
    else if (b.windows)
        for (int k = 0; k < vectors; k += 2)
            store_bytes(b.source, to + k * SHORTS, v + k, PX_MIN(vectors, 2), part);
    else
        for (int k = 0; k < vectors; k += 2)
            v_store(to + k * SHORTS, flip_sign(b.source, v_pack(PX_U8, v[k], v[k + 1])));
}

PX_INLINE uint32_t opening_actions(const px_row_step *step) {
    return PX_SAMPLE_UPPER | (step->actions & PX_NO_LOWER ? PX_NO_LOWER : PX_SAMPLE_LOWER);
}

PX_INLINE void descend(variant b, const descent d, const column *c, char *to, int vectors, size_t part) {
    vec upper[4], lower[4], v[4];
    EACH(k, vectors) upper[k] = lower[k] = v_zero();
    uint32_t actions = opening_actions(d.steps);
    for (const px_row_step *step = d.steps; step < d.end;
         actions = (++step)->actions, to += d.target_stride) {
        if (actions) {
            const char *row = d.source + step->first * d.source_stride;
            if (actions & PX_LOWER_MOVES_UP)
                EACH(k, vectors) upper[k] = lower[k];
            else if (actions & PX_SAMPLE_UPPER)
                sample_row(b, upper, c, vectors, row);
            if (actions & PX_SAMPLE_LOWER)
                sample_row(b, lower, c, vectors, row + d.source_stride);
            else if (actions & PX_NO_LOWER)
                EACH(k, vectors) lower[k] = b.arithmetic == PX_FLOAT ? v_zero() : upper[k];
        }
        const vec w0 = v_splat(4, step->weights[0]), w1 = v_splat(4, step->weights[1]);
        EACH(k, vectors) v[k] = blend_rows(b.arithmetic, upper[k], lower[k], w0, w1);
        store_blended(b, &d, to, v, vectors, part);
        fetch_ahead(to, (size_t)vectors * vector_lanes(b) * px_width(b.source), d.target_ahead);
    }
}

/* Rows shorter than a window are read from a copy. */
typedef struct {
    px_row_step steps[PX_LONGEST_DESCENT + 1];
    char rows[2 * PX_LONGEST_DESCENT][V_BYTES];
} padded_descent;

PX_NOINLINE descent pad_rows(padded_descent *padded, descent d, size_t bytes) {
    const size_t count = (size_t)(d.end - d.steps);
    memcpy(padded->steps, d.steps, (count + 1) * sizeof *d.steps);
    for (size_t i = 0; i < count; i++) {
        const uint32_t actions = i ? d.steps[i].actions : opening_actions(d.steps);
        EACH(t, 2) {
            if (actions & (t ? PX_SAMPLE_LOWER : PX_SAMPLE_UPPER))
                v_store(padded->rows[2 * i + t],
                        v_load_part(d.source + (d.steps[i].first + t) * d.source_stride, bytes));
        }
        padded->steps[i].first = 2 * (int32_t)i;
    }
    d.steps = padded->steps, d.end = d.steps + count, d.source = padded->rows[0], d.source_stride = V_BYTES;
    return d;
}

PX_INLINE void sweep_gathered(variant b, const descent d, const px_gather *g, char *target, size_t width) {
    column c;
    size_t vector = 0;
    /* Four vectors save a tenth to a fifth over two, but need 32 registers, which AVX2 lacks. */
    SWEEP(g->length, vector_lanes(b), V_BYTES != 32 && b.windows * gathers_per_vector(b) <= 2 ? 4 : 2, true, {
        hold_tables(b, &c, g, vector, vectors);
        descend(b, d, &c, target + at * width, vectors, part);
        vector += (size_t)vectors;
    });
}

PX_INLINE void sweep_windows(variant b, const descent d, const px_gather *g, char *target, size_t width) {
    if (V_UNROLLS && g->windows == 1)
        sweep_gathered((variant){b.arithmetic, b.source, 1, b.paired}, d, g, target, width);
    else if (V_UNROLLS && g->windows == 2)
        sweep_gathered((variant){b.arithmetic, b.source, 2, b.paired}, d, g, target, width);
    else
        sweep_gathered((variant){b.arithmetic, b.source, HELD_WINDOWS, b.paired}, d, g, target, width);
}

PX_INLINE void sweep_pixels(variant b, const descent d, const px_two_tap *job, char *target, size_t width) {
    const size_t channels = job->channels, in = px_width(b.source);
    const bool floats = b.arithmetic == PX_FLOAT;
    column c;
    for (size_t o = job->left; o < job->right; o++, target += channels * width) {
        const size_t first = (size_t)(job->x->first[o] - job->origin) * channels;
        const size_t to_second = job->x->count[o] == 2 ? channels * in : 0;
        EACH(t, 2) {
            vec weight = v_splat(4, px_two_tap_weight(b.arithmetic, job->x, o, floats ? t : 1));
            EACH(k, 4) c.weights[k][t] = b.arithmetic == PX_OPENCV ? v_sub(2, v_zero(), weight) : weight;
        }
        SWEEP(channels, floats ? FLOATS : V_BYTES, floats ? 4 : 2, true, {
            c.left = (ptrdiff_t)((first + at) * in), c.right = c.left + (ptrdiff_t)to_second;
            if (!part) descend(b, d, &c, target + at * width, floats ? vectors : 2 * vectors, 0);
        });
    }
}

PX_INLINE void two_tap(px_arithmetic arithmetic, px_type source, const px_two_tap *job) {
    const variant direct = {arithmetic, source, 0, false};
    const int windows = job->gather ? job->gather->windows : 0;
    padded_descent padded;
    PX_REQUIRE(job->descent >= 1 && job->descent <= PX_LONGEST_DESCENT && job->x->taps <= 2 && !job->x->bias);
    for (size_t top = job->top; top < job->bottom; top += job->descent) {
        char *target = job->target + (ptrdiff_t)(top - job->top) * job->target_stride;
        /* Short rows are fetched a descent ahead; long ones would leave the cache before their turn. */
        const size_t stride = (size_t)job->target_stride,
                     ahead = stride <= NEARBY_BYTES ? job->descent * stride : TAP_AHEAD;
        descent d = {job->steps + top,   job->steps + PX_MIN(top + job->descent, job->bottom),
                     job->source,        job->source_stride,
                     job->target_stride, ahead,
                     job->float_target};
        const size_t width = stores_floats(direct, &d) ? 4 : px_width(source);
        if (windows && (ptrdiff_t)job->gather->source_bytes < V_WINDOW_READ)
            d = pad_rows(&padded, d, job->gather->source_bytes);
        if (!windows)
            sweep_pixels(direct, d, job, target, width);
        else if (source == PX_F32 && job->gather->paired)
            sweep_windows((variant){arithmetic, source, 0, true}, d, job->gather, target, width);
        else
            sweep_windows(direct, d, job->gather, target, width);
    }
}

#define TWO_TAP(name, arithmetic, source)                                                                    \
    static void name(const px_two_tap *job) { two_tap(arithmetic, source, job); }
#define TWO_TAP_FIXED(suffix, type) TWO_TAP(two_tap_fixed_##suffix, PX_FIXED, type)
#define TWO_TAP_FLOAT(suffix, type) TWO_TAP(two_tap_float_##suffix, PX_FLOAT, type)
FOR_BYTE_TYPES(TWO_TAP_FIXED)
FOR_LANE_TYPES(TWO_TAP_FLOAT)
TWO_TAP(two_tap_opencv, PX_OPENCV, PX_U8)

/* OpenCV's vertical pass alone, for the few widths at which its horizontal weights do not add up to one. */
static void opencv_rows(const px_taps *all_taps, const px_pass *whole_pass) {
    EACH_OUTPUT(all_taps, whole_pass, {
        const char *next = source_line(&pass, taps.first[o] + count - 1);
        const int16_t *weights = (const int16_t *)taps.weights + 2 * o;
        SWEEP(pass.lanes, SHORTS, 1, true, {
            vec v = blend_rows(PX_OPENCV, load(from + 2 * at, V_BYTES, 2 * part),
                               load(next + 2 * at, V_BYTES, 2 * part), v_splat16(weights[0]),
                               v_splat16(weights[1]));
            store_bytes(PX_U8, to + at, &v, 1, part);
        });
    });
}

#define INSTALL(suffix, type) table->resample.two_tap[PX_FLOAT][type] = two_tap_float_##suffix;
INSTALLER(two_tap) {
    FOR_LANE_TYPES(INSTALL)
    table->resample.two_tap[PX_FIXED][PX_U8] = two_tap_fixed_u8,
    table->resample.two_tap[PX_FIXED][PX_I8] = two_tap_fixed_i8;
    table->resample.two_tap[PX_OPENCV][PX_U8] = two_tap_opencv;
    table->resample.filter[PX_OPENCV][PX_I16][PX_U8] = opencv_rows;
}
