/* Bilinear blending of float32 scores, by the same operations in the same order as the resampler's
 * PX_FLOAT. */
#ifndef PX_KERNEL_CELLS_H
#define PX_KERNEL_CELLS_H

#include "lanes.h"

/* The horizontal pass for one vector of outputs, which starts at a multiple of FLOATS. */
typedef struct {
    vec shuffles[2], weights[2];
    int32_t offsets[GATHER_GROUPS];
} column_taps;

PX_INLINE column_taps taps_at(const px_columns *x, size_t o) {
    column_taps taps;
    EACH(t, 2) taps.shuffles[t] = v_load(x->shuffles[t] + o), taps.weights[t] = v_load(x->weights[t] + o);
    EACH(group, GATHER_GROUPS) taps.offsets[group] = 4 * x->cells[o + group * (V_GATHER_BYTES / 4)];
    return taps;
}

PX_INLINE vec blend(vec a, vec b, const vec weights[2]) {
    return vf_add(vf_mul(a, weights[0]), vf_mul(b, weights[1]));
}

PX_INLINE vec blend_across(const column_taps *taps, const char *row) {
    return blend(v_gather(true, v_zero(), row, taps->offsets, taps->shuffles[0]),
                 v_gather(true, v_zero(), row + 4, taps->offsets, taps->shuffles[1]), taps->weights);
}

/* Bounds how far rounding can move a blend of four corners that all equal `score`. The bound is larger than
 * six relative errors of 2^-24 each, and also larger than the absolute errors among subnormals. */
PX_INLINE vec margin_of(vec score) {
    const vec size = vf_max(score, vf_sub(v_zero(), score));
    return vf_mul(vf_max(size, vf_splat(0x1p-100f)), vf_splat(0x1p-19f));
}

/* Returns a mask of the first `bytes` bytes of a vector, or of all of it if it has no more. */
PX_INLINE vec leading_bytes(size_t bytes) {
    static const int64_t ramp[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return v_load((const char *)(ramp + 8) - PX_MIN(bytes, V_BYTES));
}

/* Narrows four vectors of masks, or of labels below 256, to one vector of bytes in memory order. */
PX_INLINE vec low_bytes(px_type type, const vec v[4]) {
    if (V_BYTES == 16) return v_even(1, v_even(2, v[0], v[1]), v_even(2, v[2], v[3]));
    return v_order4(v_pack(type, v_pack(PX_I16, v[0], v[1]), v_pack(PX_I16, v[2], v[3])));
}

/* A loop over the rows of a band, which moves `to` down them. The first two arguments name the variables that
 * it declares for the body: a constant that says whether the row reads only the upper source row, and
 * otherwise the two vectors of its vertical weights. */
#define FOR_BAND_ROWS(one_row, weights, band, to, ...)                                                       \
    do {                                                                                                     \
        vec weights[2] = {v_zero(), v_zero()};                                                               \
        for (size_t y = 0; y < (band).singles; y++, to += (band).target_stride) {                            \
            const bool one_row = true;                                                                       \
            __VA_ARGS__;                                                                                     \
        }                                                                                                    \
        for (size_t y = 0; y < (band).rows - (band).singles; y++, to += (band).target_stride) {              \
            const bool one_row = false;                                                                      \
            EACH(t, 2) weights[t] = vf_splat((band).weights[2 * y + t]);                                     \
            __VA_ARGS__;                                                                                     \
        }                                                                                                    \
    } while (0)

/* This is FOR_VECTORS over float32 lanes, except that the last step is a whole one, which overlaps the step
 * before. Only a row that is shorter than a step goes a vector at a time. */
#define FOR_SCORES(at, vectors, part, count, unroll, ...)                                                    \
    do {                                                                                                     \
        const size_t scores_step = (size_t)(unroll) * FLOATS;                                                \
        if ((count) < scores_step)                                                                           \
            FOR_VECTORS(at, vectors, part, count, FLOATS, 1, PARTIAL_TAIL, __VA_ARGS__);                     \
        else                                                                                                 \
            for (size_t at = 0; at < (count); at += scores_step) {                                           \
                at = PX_MIN(at, (count) - scores_step);                                                      \
                VECTOR_STEP(vectors, unroll, part, 0, __VA_ARGS__)                                           \
            }                                                                                                \
    } while (0)

#endif
