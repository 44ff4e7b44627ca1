#include "cells.h"

static bool skips_pixels(const px_axis *x) {
    bool skips = false;
    for (int32_t o = 1; o < x->outputs; o++) skips |= (uint32_t)(x->first[o] - x->first[o - 1]) > 1;
    return skips;
}

static bool fill_columns(px_cells *c, const px_kernels *kernels) {
    const px_axis *axis = &c->plan.x;
    const size_t outputs = c->columns, padded = outputs + PX_CELL_SLACK, group = kernels->gather_bytes / 4;
    const bool picks = skips_pixels(axis);
    uint32_t *tables = px_allocate(padded, 5 * sizeof *tables);
    if (!tables) return false;
    const px_columns x = c->x = (px_columns){(int32_t *)tables,
                                             {tables + padded, tables + 2 * padded},
                                             {(float *)(tables + 3 * padded), (float *)(tables + 4 * padded)},
                                             picks ? outputs : 1};
    c->origin = axis->first[0];
    c->span = (size_t)(axis->first[outputs - 1] + axis->count[outputs - 1] - c->origin);
    c->picks = picks ? axis->first : NULL;
    const float *weights = axis->weights;
    for (size_t at = 0; at < padded; at++) {
        const size_t o = PX_MIN(at, outputs - 1);
        const bool two = axis->count[o] == 2;
        x.cells[at] = picks ? (int32_t)o : axis->first[o] - c->origin;
        x.shuffles[0][at] = 0x03020100 + 0x04040404u * (uint32_t)(x.cells[at] - x.cells[at & (0 - group)]);
        x.shuffles[1][at] = two ? x.shuffles[0][at] : 0x80808080;
        x.weights[0][at] = two ? weights[2 * o] : 1, x.weights[1][at] = two ? weights[2 * o + 1] : 0;
    }
    return true;
}

static bool plan_cells(px_cells *c, const px_group *group, const double *box) {
    const px_scores *scores = group->scores;
    const px_geometry g = px_geometry_of(scores->resampling, scores->height, scores->width, box);
    if (!g.y.kept || !g.x.kept) return true;
    c->top = (size_t)g.y.corner, c->left = (size_t)g.x.corner;
    c->rows = (size_t)g.y.kept, c->columns = (size_t)g.x.kept;
    if (!px_plan_init(&c->plan, &g)) return false;
    PX_REQUIRE(!c->plan.vertical_first && c->plan.y.taps <= 2 && c->plan.x.taps <= 2 && !c->plan.x.bias);
    return fill_columns(c, group->kernels);
}

static bool prepare_group(px_group *g) {
    const px_scores *scores = g->scores;
    const size_t width = px_width(scores->type);
    size_t span = 0, unpicked = 0, staged = 0;
    for (size_t i = 0; i < (scores->box_each ? g->count : 1); i++) {
        px_cells *c = &g->plans[i];
        if (!plan_cells(c, g, scores->boxes ? scores->boxes + 4 * (g->first + i) : NULL)) return false;
        span = PX_MAX(span, c->span), unpicked = PX_MAX(unpicked, c->picks ? c->span : 0);
        staged = PX_MAX(staged, c->picks ? 2 * c->columns : c->span);
        g->most_cells = PX_MAX(g->most_cells, c->picks ? c->columns : c->span);
    }
    for (int i = 0; i < 2; i++)
        g->staged[i] = px_reserve_rows(&g->scratch_bytes, g->classes, 4 * (staged + PX_CELL_SLACK));
    if (unpicked)
        g->unpicked = px_reserve_rows(&g->scratch_bytes, g->classes, 4 * (unpicked + PX_CELL_SLACK));
    if (scores->source.pixel_stride == (ptrdiff_t)width) return true;
    g->planes = px_reserve_rows(&g->scratch_bytes, g->classes, span * width);
    const px_pattern one_class = {width, 1, scores->source.pixel_stride, 0, false};
    return px_reader_init(&g->reader, g->kernels, one_class, span);
}

px_status px_each_group(const px_scores *scores, px_status (*run)(const px_group *group, void *context),
                        void *context) {
    const px_resampling *spec = scores->resampling;
    px_status status;
    size_t first = 0;
    do {
        px_group g = {.kernels = px_active_kernels(),
                      .scores = scores,
                      .classes = (size_t)spec->channels,
                      .height = (size_t)spec->fit.size[0],
                      .width = (size_t)spec->fit.size[1],
                      .first = first,
                      .count = PX_MIN(scores->items - first, scores->box_each ? PX_MOST_PLANS : SIZE_MAX)};
        status = prepare_group(&g) ? run(&g, context) : PX_NO_MEMORY;
        for (px_cells *c = g.plans; c < g.plans + PX_MOST_PLANS; c++)
            if (c->rows) px_plan_free(&c->plan), px_free(c->x.cells);
        px_reader_free(&g.reader);
        first += g.count;
    } while (status == PX_OK && first < scores->items);
    return status;
}

px_band_cursor px_start_bands(const px_group *group, size_t item, const size_t area[4], px_labels target,
                              char *scratch) {
    const px_cells *c = px_cells_of(group, item);
    const size_t left = PX_MAX(area[0], c->left), right = PX_MIN(area[2], c->left + c->columns);
    const size_t top = PX_MAX(area[1], c->top), bottom = PX_MIN(area[3], c->top + c->rows);
    if (left >= right || top >= bottom) return (px_band_cursor){0};
    const px_view *source = &group->scores->source;
    const ptrdiff_t stride = target.images.row_stride;
    const px_band band = {.x = c->x,
                          .class_stride = group->staged->stride,
                          .begin = left - c->left,
                          .end = right - c->left,
                          .limit = group->width - c->left,
                          .target = target.images.data + (ptrdiff_t)top * stride + c->left * target.width,
                          .target_stride = stride,
                          .width = target.width};
    return (px_band_cursor){.band = band,
                            .group = group,
                            .cells = c,
                            .source = source->data + (ptrdiff_t)item * source->item_stride,
                            .scratch = scratch,
                            .row = top - c->top,
                            .bottom = bottom - c->top,
                            .held = {-1, -1}};
}

/* Gives each class a dense row of `count` elements. */
static px_rows planes_of(const px_group *g, const char *pixels, size_t count, char *scratch) {
    const px_view *source = &g->scores->source;
    const size_t width = px_width(g->scores->type);
    if (source->pixel_stride == (ptrdiff_t)width)
        return (px_rows){.source = pixels, .source_stride = source->channel_stride, .count = g->classes};
    char *planes = scratch + g->planes.offset;
    if (source->channel_stride == (ptrdiff_t)width && PX_MIN(g->classes, count) * width >= 16)
        g->kernels->image.transpose[px_width_slot(width)](
            &(px_rows){planes, g->planes.stride, pixels, source->pixel_stride, NULL, count, 0}, g->classes);
    else
        for (ptrdiff_t c = 0; c < (ptrdiff_t)g->classes; c++)
            px_read(&g->reader, planes + c * g->planes.stride, pixels + c * source->channel_stride, count);
    return (px_rows){.source = planes, .source_stride = g->planes.stride, .count = g->classes};
}

/* Whole pairs are moved first, so that a compiler can separate the left taps from the right ones with
 * vectors. */
static void pick_taps(uint32_t *restrict lefts, uint32_t *restrict rights, const char *row,
                      const int32_t *picks, int32_t origin, size_t count) {
    enum { RUN = 64 };
    uint32_t pairs[RUN][2];
    for (size_t done = 0; done < count; done += RUN) {
        const size_t run = PX_MIN(count - done, RUN);
        for (size_t o = 0; o < run; o++) memcpy(pairs[o], row + 4 * (ptrdiff_t)(picks[done + o] - origin), 8);
        for (size_t o = 0; o < run; o++) lefts[done + o] = pairs[o][0], rights[done + o] = pairs[o][1];
    }
}

/* Even and odd source rows each have their buffer. Only the columns of the band are staged. */
static const char *staged_row(px_band_cursor *cursor, int32_t y) {
    const px_group *g = cursor->group;
    const px_cells *c = cursor->cells;
    const px_buffer own = g->staged[y % 2];
    char *staged = cursor->scratch + own.offset;
    if (cursor->held[y % 2] == y) return staged;

    const size_t begin = cursor->band.begin, end = cursor->band.end;
    const int32_t low = c->plan.x.first[begin], high = c->plan.x.first[end - 1] + c->plan.x.count[end - 1];
    const px_view *source = &g->scores->source;
    px_rows rows = planes_of(g, cursor->source + y * source->row_stride + low * source->pixel_stride,
                             (size_t)(high - low), cursor->scratch);
    rows.target = c->picks ? cursor->scratch + g->unpicked.offset : staged + 4 * (low - c->origin);
    rows.target_stride = c->picks ? g->unpicked.stride : own.stride;
    cursor->held[y % 2] = y;
    cursor->held_bounded[y % 2] = g->kernels->masks.stage[g->scores->type](&rows, (size_t)(high - low));
    for (size_t i = 0; c->picks && i < g->classes; i++) {
        uint32_t *lefts = (uint32_t *)(void *)(staged + (ptrdiff_t)i * own.stride) + begin;
        pick_taps(lefts, lefts + c->columns, rows.target + (ptrdiff_t)i * rows.target_stride,
                  c->picks + begin, low, end - begin);
    }
    return staged;
}

bool px_next_band(px_band_cursor *cursor) {
    if (cursor->row == cursor->bottom) return false;
    const px_axis *y = &cursor->cells->plan.y;
    const size_t top = cursor->row;
    const int32_t first = y->first[top];
    size_t ends[2], row = top;
    for (int32_t taps = 1; taps <= 2; ends[taps++ - 1] = row)
        while (row < cursor->bottom && y->first[row] == first && y->count[row] == taps) row++;
    const bool blends = ends[1] > ends[0];

    px_band *band = &cursor->band;
    band->target += (ptrdiff_t)band->rows * band->target_stride;
    band->singles = ends[0] - top, band->rows = row - top, cursor->row = row;
    band->weights = blends ? (const float *)y->weights + 2 * ends[0] : NULL;
    band->upper = staged_row(cursor, first), band->lower = staged_row(cursor, first + blends);
    cursor->bounded = cursor->held_bounded[first % 2] && cursor->held_bounded[(first + blends) % 2];
    return true;
}
