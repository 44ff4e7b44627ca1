/* Labels where a resized score passes a threshold. A tile is a vector of labels, walked down the rows of a
 * band. It needs no blending if all of its cells' corners lie clearly on one side of the threshold. */
#include "kernels/cells.h"

typedef struct {
    vec threshold, clearly_below, clearly_above;
} levels;
typedef enum { NONE_PASS, SOME_PASS, ALL_PASS } tile_outcome;

PX_INLINE tile_outcome classify_tile(const px_band *band, const levels *level, size_t begin, size_t end) {
    const size_t last = 4 * (size_t)band->x.cells[end - 1] + 4;
    vec may_pass = v_zero(), may_fail = v_zero();
    size_t at = 4 * (size_t)band->x.cells[begin];
    do {
        const vec a = v_load(band->upper + at), b = v_load(band->lower + at),
                  own = leading_bytes(last + 4 - at);
        may_pass = v_or(may_pass, v_select(vf_less(level->clearly_below, vf_max(a, b)), own, v_zero()));
        may_fail = v_or(may_fail, v_select(vf_less(vf_min(a, b), level->clearly_above), own, v_zero()));
    } while ((at += V_BYTES) <= last);
    return !v_any(may_pass) ? NONE_PASS : v_any(may_fail) ? SOME_PASS : ALL_PASS;
}

/* Writes `marks` where the target is still zero, so that an earlier map keeps its label. */
PX_INLINE void mark(char *to, size_t width, size_t bytes, size_t part, vec marks) {
    const vec before = load(to, bytes, part);
    store(to, v_where_zero(width, before, marks, before), bytes, part);
}

/* Narrows the masks of 4 / width vectors of scores to one vector, with a label's width for each. */
PX_INLINE vec narrowed(const vmask passed[4], size_t width) {
    vec lanes[4];
#ifdef V_JOINS_MASKS
    if (width == 1) return v_bytes_of_masks(passed);
#endif
    EACH(k, 4 / width) lanes[k] = v_of_mask(passed[k]);
    return width == 2 ? v_order2(v_pack(PX_I16, lanes[0], lanes[1])) : low_bytes(PX_I8, lanes);
}

/* Blends one tile, and labels its outputs that pass. `marks` holds the label in the columns that belong to
 * the band, and zero in the others. `part` counts bytes. */
PX_INLINE void mark_tile(const px_band band, size_t width, size_t left, size_t part, vec threshold,
                         vec marks) {
    const int vectors = 4 / (int)width;
    vec upper[4], lower[4];
    vmask passed[4];
    EACH(k, vectors) {
        const column_taps taps = taps_at(&band.x, left + k * FLOATS);
        upper[k] = blend_across(&taps, band.upper);
        lower[k] = blend_across(&taps, band.lower);
    }
    char *to = band.target + left * width;
    FOR_BAND_ROWS(one_row, weights, band, to, {
        EACH(k, vectors)
            passed[k] = vf_less(threshold, one_row ? upper[k] : blend(upper[k], lower[k], weights));
        mark(to, width, V_BYTES, part, v_and(narrowed(passed, width), marks));
    });
}

PX_INLINE void mark_band(const px_band band, size_t width, const levels level, vec label, bool prunes) {
    const size_t tile = V_BYTES / width;
    /* The tables are read from multiples of FLOATS, so the first tile may start before the band. It must
     * leave those columns unchanged. */
    for (size_t left = band.begin / FLOATS * FLOATS, begin = band.begin; begin < band.end;
         begin = left += tile) {
        const size_t end = PX_MIN(left + tile, band.end);
        const tile_outcome found = prunes ? classify_tile(&band, &level, begin, end) : SOME_PASS;
        if (found == NONE_PASS) continue;
        const vec marks =
            v_and(label, v_xor(leading_bytes((begin - left) * width), leading_bytes((end - left) * width)));
        if (left + tile > band.limit) {
            mark_tile(band, width, left, (end - left) * width, level.threshold, marks);
        } else if (found == SOME_PASS) {
            mark_tile(band, width, left, 0, level.threshold, marks);
        } else {
            char *to = band.target + left * width;
            for (size_t y = 0; y < band.rows; y++, to += band.target_stride)
                mark(to, width, V_BYTES, 0, marks);
        }
    }
}

static void threshold(const px_band *band, float score, uint32_t label, bool prunes) {
    const vec middle = vf_splat(score);
    const levels level = {middle, vf_sub(middle, margin_of(middle)), vf_add(middle, margin_of(middle))};
    PX_REQUIRE(band->width <= 2 && (!prunes || fabsf(score) < PX_SCORE_BOUND));
    if (band->width == 1)
        mark_band(*band, 1, level, v_splat(1, label), prunes);
    else
        mark_band(*band, 2, level, v_splat(2, label), prunes);
}

/* ---- Scores that have the result's size ---- */

PX_INLINE void mark_scores(px_type type, const px_score_rows job, size_t width, vec threshold, vec label,
                           bool merges) {
    vec v[4];
    vmask passed[4];
    for (ptrdiff_t y = 0; y < (ptrdiff_t)job.rows; y++) {
        const char *from = job.scores.data + y * job.scores.row_stride;
        char *to = job.target + y * job.target_stride;
        FOR_SCORES(at, vectors, part, job.columns, 4 / (int)width, {
            load_floats(type, v, vectors, from + at * px_width(type), part, 0);
            EACH(k, 4) passed[k] = vf_less(threshold, v[k % vectors]);
            const size_t bytes = (size_t)vectors * FLOATS * width;
            const vec marks = v_and(narrowed(passed, width), label);
            if (merges)
                mark(to + at * width, width, bytes, part * width, marks);
            else
                store(to + at * width, marks, bytes, part * width);
        });
    }
}

#define THRESHOLD_ROWS(suffix, type)                                                                         \
    static void threshold_rows_##suffix(const px_score_rows *rows, float score, uint32_t label,              \
                                        bool merges) {                                                       \
        if (rows->width == 1)                                                                                \
            mark_scores(type, *rows, 1, vf_splat(score), v_splat(1, label), merges);                         \
        else                                                                                                 \
            mark_scores(type, *rows, 2, vf_splat(score), v_splat(2, label), true);                           \
    }
FOR_LANE_TYPES(THRESHOLD_ROWS)

#define INSTALL(suffix, type) table->masks.threshold_rows[type] = threshold_rows_##suffix;
INSTALLER(threshold) {
    FOR_LANE_TYPES(INSTALL)
    table->masks.threshold = threshold;
}
