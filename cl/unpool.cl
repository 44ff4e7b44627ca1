/* Max unpooling that writes each output once. A work-item owns the outputs from the start of its window to
 * the start of the next, and asks every window over each of them whether it points there. */
#include "loop_limit.h"
#include "windows.h"

typedef struct {
    Pooling pooling;
    int checks; /* An index outside its window sets the flag `strayed`. */
    ulong gap;  /* These are the bits of an output that no index points at. */
} Job;

/* How many earlier windows reach the output that is `step` past the start of this one; -1 if not even this
 * one does. */
INLINE int overlaps(const Window *w, int step) {
    return w->window == w->stride ? 0 : (w->window - 1 - step + w->stride) / w->stride - 1;
}

/* Whether the pooled tensor has that row or column. */
INLINE bool is_pooled(const Window *w, int output) {
    return !(w->clipped || w->window != w->stride) || (output >= 0 && output < w->pooled);
}

INLINE void load_indices(Pack *pack, const Pooling *p, global const uchar *indices, index at) {
    load(pack, indices + at * p->index_type.width, LANES * p->index_type.width);
}

/* Whether lane k's index points at that lane's element, where `number` is that of lane 0's. An index that is
 * too wide for the type `index` points nowhere. */
INLINE bool points_at(const Pooling *p, const Place *place, const Pack *indices, int k, index number) {
    const ulong given = integer_of(&p->index_type, lane(indices, p->index_type.width, k));
    return (given == (index)given ? (index)given : (index)-1) - k * place->lane_step == number;
}

/* Whether one of the work-item's own indices points outside its window. */
INLINE bool has_stray(const Pooling *p, const Place *place, global const uchar *indices) {
    if (!is_pooled(&p->y, place->y) || !is_pooled(&p->x, place->x)) return false;
    Pack given = {{0}};
    load_indices(&given, p, indices, pooled_offset(p, place, place->y, place->x));
    const int top = start_of(&p->y, place->y), left = start_of(&p->x, place->x);
    const int2 rows = inside(&p->y, top, p->y.window), columns = inside(&p->x, left, p->x.window);
    bool found[LANES] = {false}, all_found = true;
    EACH_STEP(i, rows)
        EACH_STEP(j, columns)
            EACH(k, LANES) found[k] |= points_at(p, place, &given, k, number_at(p, place, top + i, left + j));
    EACH(k, LANES) all_found &= found[k];
    return !all_found;
}

kernel void unpool(global const uchar *restrict values, long values_start,
                   global const uchar *restrict indices, long indices_start, global uchar *restrict target,
                   long target_start, global int *restrict strayed, Job job LOOP_FLAG) {
    SPECIALISE;
    const Pooling *p = &job.pooling;
    if (get_global_id(0) >= p->grid.count) return;
    values += values_start, indices += indices_start, target += target_start;
    Place place;
    find_place(&place, p, get_global_id(0));
    const int width = p->type.width, top = start_of(&p->y, place.y), left = start_of(&p->x, place.x);
    const int2 rows = inside(&p->y, top, p->y.stride), columns = inside(&p->x, left, p->x.stride);

    EACH_STEP(i, rows) {
        Pack pairs = {{0}};
        EACH_STEP(j, columns) {
            const index number = number_at(p, &place, top + i, left + j);
            ulong bits[LANES];
            EACH(k, LANES) bits[k] = job.gap;
            /* The windows are asked in row-major order, so that the last of repeated indices wins. */
            for (int up = overlaps(&p->y, i); up >= 0; up--)
                for (int back = overlaps(&p->x, j); back >= 0; back--) {
                    if (!is_pooled(&p->y, place.y - up) || !is_pooled(&p->x, place.x - back)) continue;
                    const index at = pooled_offset(p, &place, place.y - up, place.x - back);
                    Pack given = {{0}}, pack = {{0}};
                    load_indices(&given, p, indices, at);
                    load(&pack, values + at * width, LANES * width);
                    EACH(k, LANES)
                        if (points_at(p, &place, &given, k, number)) bits[k] = lane(&pack, width, k);
                }
            Pack pixel = {{0}};
            EACH(k, LANES) {
                if (!PAIRED) set_lane(&pixel, width, k, bits[k]);
                if (PAIRED && j == 0) set_lane(&pairs, width, 2 * k, bits[k]);
                if (PAIRED && j == 1) set_lane(&pairs, width, 2 * k + 1, bits[k]);
            }
            if (!PAIRED)
                store(target + full_offset(p, &place, top + i, left + j) * width, &pixel, LANES * width);
        }
        if (PAIRED) store(target + full_offset(p, &place, top + i, left) * width, &pairs, 2 * LANES * width);
    }
    if (job.checks && has_stray(p, &place, indices)) SET_FLAG(strayed);
    CHECK_LOOPS;
}
