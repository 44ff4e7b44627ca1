/* Makes labels from the scores of several classes. */
#include "cells.h"

/* Pruning a cell costs about as much as blending one output. */
enum { FEWEST_OUTPUTS_TO_PRUNE = 2 };

typedef struct {
    px_labels target;
    uint64_t border;
    const px_group *group;
    px_buffer candidates;
    size_t winners, list, vectors; /* These are offsets into scratch memory. */
} labelling;

static void fill_border(const labelling *job, const px_cells *c, px_images image, size_t top, size_t bottom) {
    const size_t width = job->target.width, columns = job->group->width, right = c->left + c->columns;
    for (size_t y = top; y < bottom; y++) {
        const bool inside = y - c->top < c->rows;
        const size_t parts[2][2] = {{0, inside ? c->left : columns}, {right, inside ? columns - right : 0}};
        for (int i = 0; i < 2; i++)
            if (parts[i][1])
                job->group->kernels->image.spread[px_width_slot(width)](
                    image.data + (ptrdiff_t)y * image.row_stride + parts[i][0] * width,
                    (const char *)&job->border, 0, 1, parts[i][1]);
    }
}

static void label_rows(const labelling *job, size_t item, size_t top, size_t bottom, char *scratch) {
    const px_group *g = job->group;
    const px_cells *c = px_cells_of(g, item);
    px_labels target = job->target;
    target.images.data += (ptrdiff_t)item * target.images.item_stride;
    fill_border(job, c, target.images, top, bottom);
    px_argmax_state state = {.classes = g->classes,
                             .candidates = (uint32_t *)(void *)(scratch + job->candidates.offset),
                             .candidate_stride = (size_t)job->candidates.stride / 4,
                             .winners = (uint32_t *)(void *)(scratch + job->winners),
                             .list = (uint32_t *)(void *)(scratch + job->list),
                             .vectors = scratch + job->vectors};
    px_band_cursor cursor = px_start_bands(g, item, (size_t[]){0, top, g->width, bottom}, target, scratch);
    while (px_next_band(&cursor)) {
        const uint64_t outputs = (uint64_t)cursor.band.rows * c->columns;
        state.bounded = cursor.bounded;
        state.prunes =
            cursor.bounded && outputs >= FEWEST_OUTPUTS_TO_PRUNE * (uint64_t)c->x.cells[c->columns - 1];
        g->kernels->masks.argmax(&cursor.band, &state);
    }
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
        px_reserve_rows(&scratch_bytes, px_divide_up(g->classes, 32), 4 * (g->most_cells + PX_CELL_SLACK));
    job->winners = px_reserve(&scratch_bytes, (size_t)job->candidates.stride);
    job->list = px_reserve(&scratch_bytes, g->classes * 4);
    job->vectors = px_reserve(&scratch_bytes, g->classes * PX_CLASS_BYTES);
    const double rows_read = PX_MIN(2.0 * (double)g->height, g->scores->height);
    const double work = 8 * rows_read * (double)g->most_cells * (double)g->classes +
                        (double)g->height * (double)g->width * (double)(4 + job->target.width);
    return px_parallel(label_share, job, (double)g->count * work, scratch_bytes);
}

px_status px_resize_argmax(const px_scores *scores, px_labels target, uint64_t border) {
    return px_each_group(scores, label_group, &(labelling){.target = target, .border = border});
}
