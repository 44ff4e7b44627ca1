/* Makes masks from maps of scores. The result is cleared, and each map then marks what is still clear. */
#include <math.h>

#include "groups.h"
#include "image/copy.h"

/* With fewer outputs in a cell than this, resizing whole rows is quicker. */
#define FEWEST_OUTPUTS 5.0
/* Rows are cleared a few at a time, so that they are still in cache when they are marked. */
enum { CLEARED_BYTES = 1 << 18 };

typedef struct {
    px_labels target;
    float threshold;
    const int32_t *within;
    bool merge;
    const px_group *group;
} marking;

static px_rectangle area_of(const marking *job, size_t item, size_t top, size_t bottom) {
    if (!job->within) return (px_rectangle){0, top, job->group->width, bottom};
    const int32_t *box = job->within + 4 * item;
    return (px_rectangle){(size_t)box[0], PX_MAX((size_t)box[1], top), (size_t)box[2],
                          PX_MIN((size_t)box[3], bottom)};
}

/* An item has one map for each of its classes. These two functions give a map's label, and its mask. */
static uint32_t label_of(const marking *job, size_t item, size_t c) {
    return job->merge ? (uint32_t)(item + c) + 1 : 1;
}

static ptrdiff_t offset_of_mask(const marking *job, size_t c) {
    return job->merge ? 0 : (ptrdiff_t)c * job->target.images.item_stride;
}

/* In these two functions, `area` and `target` count from the first output inside the image. */

static void mark_cells(const marking *job, size_t item, px_rectangle area, px_labels target, char *scratch) {
    const px_group *g = job->group;
    const px_box_plan *plan = px_plan_of(g, item);
    const bool may_prune = fabsf(job->threshold) < PX_SCORE_BOUND;
    px_band_cursor cursor =
        px_start_bands(&g->staging, &plan->cells, item, area, target, g->width - plan->inside.left, scratch);
    while (px_next_band(&cursor)) {
        px_band band = cursor.band;
        for (size_t c = 0; c < g->classes; c++) {
            g->kernels->masks.threshold(&band, job->threshold, label_of(job, item, c),
                                        may_prune && cursor.bounded && band.rows > 1);
            band.upper += band.class_stride, band.lower += band.class_stride,
                band.target += offset_of_mask(job, 1);
        }
    }
}

static void mark_resized(const marking *job, size_t item, px_rectangle area, px_labels target,
                         char *scratch) {
    const px_group *g = job->group;
    const px_resizer *r = &px_plan_of(g, item)->resizer;
    const px_view source = px_item_of(g->scores->source, item);
    px_score_rows rows = {
        .columns = area.right - area.left, .target_stride = target.images.row_stride, .width = target.width};
    PX_REQUIRE(r->classes == g->classes);
    for (size_t y = area.top; y < area.bottom; y += rows.rows) {
        rows.rows = PX_MIN(r->rows, area.bottom - y);
        const px_view planes = px_resized_rows(r, source, g->classes, y, y + rows.rows, scratch + g->resizer);
        char *corner = target.images.data + (ptrdiff_t)y * rows.target_stride + area.left * target.width;
        for (size_t c = 0; c < g->classes; c++) {
            rows.scores = px_view_at(planes, c, 0, area.left), rows.target = corner + offset_of_mask(job, c);
            g->kernels->masks.threshold_rows[r->type](&rows, job->threshold, label_of(job, item, c),
                                                      job->merge);
        }
    }
}

static void mark_item(const marking *job, size_t item, px_rectangle area, px_labels target, char *scratch) {
    const px_box_plan *plan = px_plan_of(job->group, item);
    if (px_enter_image(plan, &area, &target))
        (plan->has_cells ? mark_cells : mark_resized)(job, item, area, target, scratch);
}

/* Says whether marking an item writes every pixel of its mask, which then needs no clearing. */
static bool is_overwritten(const marking *job, size_t item) {
    if (job->merge || job->within) return false;
    const px_box_plan *plan = px_plan_of(job->group, item);
    const px_rectangle whole = {0, 0, job->group->width, job->group->height};
    return !plan->has_cells && !memcmp(&plan->inside, &whole, sizeof whole);
}

static void mark_rows(const marking *job, size_t image, size_t top, size_t bottom, char *scratch) {
    const px_group *g = job->group;
    const size_t first = g->first + image, end = first + (job->merge ? g->count : 1);
    px_labels target = job->target;
    target.images.data += offset_of_mask(job, first);
    if (is_overwritten(job, first)) {
        mark_item(job, first, area_of(job, first, top, bottom), target, scratch);
        return;
    }
    /* A merged result is cleared by its first group alone. */
    const size_t cleared = job->merge ? !first : g->classes;
    const size_t row_bytes = g->width * target.width, step = px_divide_up(CLEARED_BYTES, row_bytes);
    const bool contiguous = target.images.row_stride == (ptrdiff_t)row_bytes;
    for (size_t rows; top < bottom; top += rows) {
        rows = PX_MIN(step, bottom - top);
        for (size_t c = 0; c < cleared; c++)
            for (size_t y = top; y < top + rows; y += contiguous ? rows : 1)
                memset(target.images.data + offset_of_mask(job, c) + (ptrdiff_t)y * target.images.row_stride,
                       0, (contiguous ? rows : 1) * row_bytes);
        for (size_t item = first; item < end; item++)
            mark_item(job, item, area_of(job, item, top, top + rows), target, scratch);
    }
}

static size_t images_of(const marking *job) { return job->merge ? 1 : job->group->count; }

static void mark_share(void *context, size_t task, size_t tasks, char *scratch) {
    const marking *job = context;
    const size_t height = job->group->height, rows = images_of(job) * height;
    const size_t begin = px_share(rows, task, tasks), end = px_share(rows, task + 1, tasks);
    const px_buffer *staged = job->group->staging.staged;
    /* The columns beside an area are blended too, though they were not staged. The staged rows are cleared,
     * since leftover bytes there could be subnormal floats, which are slow. */
    for (const px_buffer *row = staged; row < staged + 2; row++)
        memset(scratch + row->offset, 0, job->group->classes * (size_t)row->stride);
    PX_FOR_IMAGES(image, top, bottom, begin, end, height, mark_rows(job, image, top, bottom, scratch))
}

static px_status mark_group(const px_group *g, void *context) {
    marking *job = context;
    job->group = g;
    double work = (double)images_of(job) * (double)g->height * (double)g->width;
    for (size_t item = g->first; item < g->first + g->count; item++) {
        const px_box_plan *plan = px_plan_of(g, item);
        px_rectangle area = area_of(job, item, 0, g->height);
        if (!px_enter_image(plan, &area, (px_labels[]){job->target})) continue;
        const double rows = (double)(area.bottom - area.top);
        work += plan->has_cells
                    ? 3 * (double)g->classes * rows * (double)(area.right - area.left)
                    : plan->resizer.work * rows / (double)(plan->inside.bottom - plan->inside.top);
    }
    return px_parallel(mark_share, job, work, g->scratch_bytes);
}

/* ---- Many pasted masks in one image ----
 *
 * Planning such a mask costs as much as marking it, and its tables are slow to reach from another core. So
 * each thread takes one slab of rows for its whole result, and plans the masks that reach into it. */

enum { FEWEST_PASTED = 16 };

typedef struct {
    const px_scores *scores;
    marking whole;
    size_t slabs;
    px_atomic status;
} pasting;

static void paste_share(void *context, size_t task, size_t tasks, char *scratch) {
    pasting *p = context;
    px_resampling slab = *p->scores->resampling;
    const size_t height = (size_t)slab.fit.size[0];
    const size_t top = px_share(height, px_share(p->slabs, task, tasks), p->slabs),
                 bottom = px_share(height, px_share(p->slabs, task + 1, tasks), p->slabs);
    (void)scratch;
    if (top == bottom) return;
    slab.fit.anchor = PX_AT_CORNER, slab.fit.size[0] = (int32_t)(bottom - top);
    slab.fit.corner[0] = -(int32_t)top, slab.fit.corner[1] = 0;
    px_scores scores = *p->scores;
    marking job = p->whole;
    scores.resampling = &slab, job.target.images.data += (ptrdiff_t)top * job.target.images.row_stride;
    const px_status status = px_each_group(&scores, FEWEST_OUTPUTS, mark_group, &job);
    if (status != PX_OK) px_atomic_swap(&p->status, status);
}

/* ---- Interleaved maps ---- */

/* Says whether the maps share their cache lines and all their geometry. They are then read in one pass, as
 * the classes of one item. */
static bool are_interleaved(const px_scores *s, const int32_t *within) {
    const size_t step = px_magnitude(s->source.item_stride);
    return s->items > 1 && !s->box_each && !within && step == px_width(s->type) &&
           step < px_magnitude(s->source.pixel_stride);
}

px_status px_resize_threshold(const px_scores *scores, px_labels target, float threshold,
                              const int32_t *within, bool merge) {
    marking job = {target, threshold, within, merge, NULL};
    if (merge && !within && scores->box_each && scores->items >= FEWEST_PASTED) {
        pasting p = {scores, job, (size_t)px_get_threads(), {PX_OK}};
        const px_status status =
            px_parallel(paste_share, &p, (double)scores->items * PX_BOX_PLANNING_WORK, 0);
        return status != PX_OK ? status : (px_status)px_atomic_load(&p.status);
    }
    if (are_interleaved(scores, within)) {
        px_resampling together = *scores->resampling;
        px_scores one = *scores;
        together.channels = (int64_t)scores->items;
        one.resampling = &together, one.items = 1, one.source.channel_stride = one.source.item_stride;
        return px_each_group(&one, FEWEST_OUTPUTS, mark_group, &job);
    }
    /* Cells compute only the columns within a box, whereas the resampler makes whole rows. */
    return px_each_group(scores, within ? 0 : FEWEST_OUTPUTS, mark_group, &job);
}
