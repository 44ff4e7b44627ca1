/* Makes masks from maps of scores. The result is cleared, and each map then marks what is still clear. */
#include <math.h>

#include "cells.h"

/* Rows are cleared a few at a time, so that they are still in cache when they are marked. */
enum { CLEARED_BYTES = 1 << 18 };

typedef struct {
    px_labels target;
    float threshold;
    const int32_t *within;
    bool merge;
    const px_group *group;
} marking;

static void area_of(size_t area[4], const marking *job, size_t item, size_t top, size_t bottom) {
    area[0] = 0, area[1] = top, area[2] = job->group->width, area[3] = bottom;
    if (!job->within) return;
    const int32_t *box = job->within + 4 * item;
    area[0] = (size_t)box[0], area[1] = PX_MAX((size_t)box[1], top);
    area[2] = (size_t)box[2], area[3] = PX_MIN((size_t)box[3], bottom);
}

static void mark_area(const marking *job, px_band_cursor c, size_t label) {
    const bool may_prune = c.band.x.gap == 1 && fabsf(job->threshold) < PX_SCORE_BOUND;
    while (px_next_band(&c))
        job->group->kernels->masks.threshold(&c.band, job->threshold, (uint32_t)label,
                                             may_prune && c.bounded && c.band.rows > 1);
}

static void mark_rows(const marking *job, size_t image, size_t top, size_t bottom, char *scratch) {
    const px_group *g = job->group;
    const size_t first = g->first + image, end = first + (job->merge ? g->count : 1);
    px_labels target = job->target;
    if (!job->merge) target.images.data += (ptrdiff_t)first * target.images.item_stride;
    const size_t row_bytes = g->width * target.width, step = px_divide_up(CLEARED_BYTES, row_bytes);
    const bool contiguous = target.images.row_stride == (ptrdiff_t)row_bytes;
    for (size_t rows; top < bottom; top += rows) {
        rows = PX_MIN(step, bottom - top);
        for (size_t y = top; !(job->merge && first) && y < top + rows; y += contiguous ? rows : 1)
            memset(target.images.data + (ptrdiff_t)y * target.images.row_stride, 0,
                   (contiguous ? rows : 1) * row_bytes);
        for (size_t item = first, area[4]; item < end; item++) {
            area_of(area, job, item, top, top + rows);
            if (area[1] >= area[3]) continue;
            mark_area(job, px_start_bands(g, item, area, target, scratch), job->merge ? item + 1 : 1);
        }
    }
}

static size_t images_of(const marking *job) { return job->merge ? 1 : job->group->count; }

static void mark_share(void *context, size_t task, size_t tasks, char *scratch) {
    const marking *job = context;
    const size_t height = job->group->height, rows = images_of(job) * height;
    const size_t begin = px_share(rows, task, tasks), end = px_share(rows, task + 1, tasks);
    /* The columns beside an area are blended too, though they were not staged. Scratch memory is cleared,
     * since leftover bytes there could be subnormal floats, which are slow. */
    memset(scratch, 0, job->group->scratch_bytes);
    PX_FOR_IMAGES(image, top, bottom, begin, end, height, mark_rows(job, image, top, bottom, scratch))
}

static px_status mark_group(const px_group *g, void *context) {
    marking *job = context;
    job->group = g;
    double work = (double)images_of(job) * (double)g->height * (double)g->width;
    for (size_t item = g->first, area[4]; item < g->first + g->count; item++) {
        const px_cells *c = px_cells_of(g, item);
        area_of(area, job, item, 0, g->height);
        if (area[0] < area[2] && area[1] < area[3])
            work += 3.0 * (double)PX_MIN(area[2] - area[0], c->columns) *
                    (double)PX_MIN(area[3] - area[1], c->rows);
    }
    return px_parallel(mark_share, job, work, g->scratch_bytes);
}

px_status px_resize_threshold(const px_scores *scores, px_labels target, float threshold,
                              const int32_t *within, bool merge) {
    return px_each_group(scores, mark_group, &(marking){target, threshold, within, merge, NULL});
}
