/* Makes labels from the scores of several classes. */
#include <math.h>

#include "groups.h"
#include "image/copy.h"

/* Pruning a cell costs about as much as blending one output. */
enum { FEWEST_OUTPUTS_TO_PRUNE = 2 };

typedef struct {
    px_labels target;
    uint64_t border;
    const px_group *group;
    px_buffer candidates;
    size_t winners, list, vectors, leaders; /* These are offsets into scratch memory. */
} labelling;

static void fill_border(const labelling *job, px_rectangle inside, px_images image, size_t top,
                        size_t bottom) {
    const size_t width = job->target.width, columns = job->group->width;
    for (size_t y = top; y < bottom; y++) {
        const bool crosses = inside.top <= y && y < inside.bottom;
        const size_t parts[2][2] = {{0, crosses ? inside.left : columns},
                                    {inside.right, crosses ? columns - inside.right : 0}};
        for (int i = 0; i < 2; i++)
            if (parts[i][1])
                job->group->kernels->image.spread[px_width_slot(width)](
                    image.data + (ptrdiff_t)y * image.row_stride + parts[i][0] * width,
                    (const char *)&job->border, 0, 1, parts[i][1]);
    }
}

/* In these two functions, `area` and `target` count from the first output inside the image. */

static void label_cells(const labelling *job, size_t item, px_rectangle area, px_labels target,
                        char *scratch) {
    const px_group *g = job->group;
    const px_cells *c = &px_plan_of(g, item)->cells;
    px_argmax_state state = {.classes = g->classes,
                             .candidates = (uint32_t *)(void *)(scratch + job->candidates.offset),
                             .candidate_stride = (size_t)job->candidates.stride / 4,
                             .winners = (uint32_t *)(void *)(scratch + job->winners),
                             .list = (uint32_t *)(void *)(scratch + job->list),
                             .vectors = scratch + job->vectors};
    px_band_cursor cursor = px_start_bands(&g->staging, c, item, area, target, area.right, scratch);
    while (px_next_band(&cursor)) {
        const uint64_t outputs = (uint64_t)cursor.band.rows * area.right;
        state.bounded = cursor.bounded;
        state.prunes =
            cursor.bounded && outputs >= FEWEST_OUTPUTS_TO_PRUNE * (uint64_t)c->x.cells[area.right - 1];
        g->kernels->masks.argmax(&cursor.band, &state);
    }
}

static void label_resized(const labelling *job, size_t item, px_rectangle area, px_labels target,
                          char *scratch) {
    const px_group *g = job->group;
    const px_resizer *r = &px_plan_of(g, item)->resizer;
    const px_view source = px_item_of(g->scores->source, item);
    px_score_rows rows = {
        .columns = area.right, .target_stride = target.images.row_stride, .width = target.width};
    for (size_t y = area.top; y < area.bottom; y += rows.rows) {
        rows.rows = PX_MIN(r->rows, area.bottom - y);
        rows.target = target.images.data + (ptrdiff_t)y * rows.target_stride;
        for (size_t first = 0, end; first < g->classes; first = end) {
            end = PX_MIN(first + r->classes, g->classes);
            rows.scores = px_resized_rows(r, px_view_at(source, first, 0, 0), end - first, y, y + rows.rows,
                                          scratch + g->resizer);
            g->kernels->masks.argmax_rows[r->type](&rows, first, end, g->classes, scratch + job->leaders);
        }
    }
}

static void label_rows(const labelling *job, size_t item, size_t top, size_t bottom, char *scratch) {
    const px_box_plan *plan = px_plan_of(job->group, item);
    px_labels target = job->target;
    target.images.data += (ptrdiff_t)item * target.images.item_stride;
    fill_border(job, plan->inside, target.images, top, bottom);
    px_rectangle area = {0, top, job->group->width, bottom};
    if (px_enter_image(plan, &area, &target))
        (plan->has_cells ? label_cells : label_resized)(job, item, area, target, scratch);
}

static void label_share(void *context, size_t task, size_t tasks, char *scratch) {
    const labelling *job = context;
    const px_group *g = job->group;
    const size_t begin = px_share(g->count * g->height, task, tasks),
                 end = px_share(g->count * g->height, task + 1, tasks);
    PX_FOR_IMAGES(image, top, bottom, begin, end, g->height,
                  label_rows(job, g->first + image, top, bottom, scratch))
}

static px_status label_group(const px_group *g, void *context) {
    labelling *job = context;
    size_t scratch_bytes = g->scratch_bytes;
    job->group = g;
    job->candidates =
        px_reserve_rows(&scratch_bytes, px_divide_up(g->classes, 32), 4 * (g->staging.span + PX_CELL_SLACK));
    job->winners = px_reserve(&scratch_bytes, (size_t)job->candidates.stride);
    job->list = px_reserve(&scratch_bytes, g->classes * 4);
    job->vectors = px_reserve(&scratch_bytes, g->classes * PX_CLASS_BYTES);
    job->leaders = px_reserve(&scratch_bytes, px_saturated_product(g->most_resized, 8));
    const double rows_read = PX_MIN(2.0 * (double)g->height, g->scores->height);
    double work = (double)g->count * (double)g->height * (double)g->width * (double)(4 + job->target.width);
    for (size_t item = g->first; item < g->first + g->count; item++) {
        const px_box_plan *plan = px_plan_of(g, item);
        work += 8 * rows_read * (double)plan->cells.span * (double)g->classes + plan->resizer.work;
    }
    return px_parallel(label_share, job, work, scratch_bytes);
}

px_status px_resize_argmax(const px_scores *scores, px_labels target, uint64_t border) {
    /* With fewer outputs in a cell than this, resizing every class was measured to be quicker. The more
     * classes there are, the more pruning saves. */
    const double fewest_outputs = PX_MAX(9 / sqrt((double)scores->resampling->channels), 1.1);
    return px_each_group(scores, fewest_outputs, label_group,
                         &(labelling){.target = target, .border = border});
}
