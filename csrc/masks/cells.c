#include "cells.h"

#include "image/copy.h"

bool px_cells_init(px_cells *c, const px_geometry *g, const px_kernels *kernels) {
    /* Float weights do not depend on the outputs that are cut off, so the plan is spared looking at those. */
    px_geometry kept = *g;
    kept.y.begin = g->y.start, kept.y.end = g->y.start + g->y.kept;
    kept.x.begin = g->x.start, kept.x.end = g->x.start + g->x.kept;
    if (!px_plan_init(&c->plan, &kept)) return false;
    const px_axis *axis = &c->plan.x;
    PX_REQUIRE(!c->plan.vertical_first && c->plan.y.taps <= 2 && axis->taps <= 2 && !axis->bias);
    const size_t outputs = (size_t)axis->outputs, group = kernels->gather_bytes / 4;
    const size_t padded = px_round_up(outputs + PX_CELL_SLACK, group);
    uint32_t *tables = px_allocate(padded, 5 * sizeof *tables);
    if (!tables) return false;
    const px_columns x = c->x =
        (px_columns){(int32_t *)tables,
                     {tables + padded, tables + 2 * padded},
                     {(float *)(tables + 3 * padded), (float *)(tables + 4 * padded)}};
    c->origin = axis->first[0];
    c->span = (size_t)(axis->first[outputs - 1] + axis->count[outputs - 1] - c->origin);
    /* These loops are kept apart so that a compiler can vectorise them. The slack reads the last cell. */
    const int32_t *first = axis->first, *count = axis->count, origin = c->origin;
    const float *weights = axis->weights;
    for (size_t o = 0; o < outputs; o++) x.cells[o] = first[o] - origin;
    for (size_t o = outputs; o < padded; o++) x.cells[o] = first[outputs - 1] - origin;
    for (size_t start = 0; start < padded; start += group) {
        const int32_t window = x.cells[start];
        for (size_t o = start; o < start + group; o++)
            x.shuffles[0][o] = 0x03020100 + 0x04040404u * (uint32_t)(x.cells[o] - window);
    }
    for (size_t o = 0; o < outputs; o++)
        x.shuffles[1][o] = x.shuffles[0][o] | (count[o] == 2 ? 0 : 0x80808080);
    for (size_t o = outputs; o < padded; o++) x.shuffles[1][o] = 0x80808080;
    const size_t paired = axis->taps == 2 ? outputs : 0;
    for (size_t o = 0; o < paired; o++)
        x.weights[0][o] = weights[2 * o], x.weights[1][o] = weights[2 * o + 1];
    for (size_t o = paired; o < padded; o++) x.weights[0][o] = 1, x.weights[1][o] = 0;
    return true;
}

void px_cells_free(px_cells *c) { px_plan_free(&c->plan), px_free(c->x.cells); }

/* Describes the copy that gives each class a dense row of `count` elements. */
static px_block copy_to_planes(const px_staging *s, char *planes, char *pixels, size_t count) {
    const size_t width = px_width(s->scores->type), classes = (size_t)s->scores->resampling->channels;
    const px_view *source = &s->scores->source;
    return (px_block){{planes, 0, s->planes.stride, 0, (ptrdiff_t)width},
                      {pixels, 0, source->channel_stride, 0, source->pixel_stride},
                      width,
                      classes,
                      1,
                      count,
                      false};
}

bool px_staging_init(px_staging *s, const px_scores *scores, size_t span, size_t *scratch_bytes) {
    const size_t width = px_width(scores->type), classes = (size_t)scores->resampling->channels;
    s->kernels = px_active_kernels(), s->scores = scores, s->span = span;
    for (int i = 0; i < 2; i++)
        s->staged[i] = px_reserve_rows(scratch_bytes, classes, 4 * (span + PX_CELL_SLACK));
    if (scores->source.pixel_stride == (ptrdiff_t)width) return true;
    s->planes = px_reserve_rows(scratch_bytes, classes, span * width);
    const px_block copy = copy_to_planes(s, NULL, NULL, span);
    return px_prepare_copy(&s->reader, s->kernels, &copy);
}

px_band_cursor px_start_bands(const px_staging *staging, const px_cells *cells, size_t item,
                              px_rectangle area, px_labels target, size_t limit, char *scratch) {
    const px_view *source = &staging->scores->source;
    const px_band band = {.x = cells->x,
                          .class_stride = staging->staged->stride,
                          .begin = area.left,
                          .end = area.right,
                          .limit = limit,
                          .target = target.images.data + (ptrdiff_t)area.top * target.images.row_stride,
                          .target_stride = target.images.row_stride,
                          .width = target.width};
    return (px_band_cursor){.band = band,
                            .staging = staging,
                            .cells = cells,
                            .source = source->data + (ptrdiff_t)item * source->item_stride,
                            .scratch = scratch,
                            .row = area.top,
                            .bottom = area.bottom,
                            .held = {-1, -1}};
}

/* Gives each class a dense row of `count` elements. */
static px_rows planes_of(const px_staging *s, const char *pixels, size_t count, char *scratch) {
    const px_view *source = &s->scores->source;
    const size_t width = px_width(s->scores->type), classes = (size_t)s->scores->resampling->channels;
    if (source->pixel_stride == (ptrdiff_t)width)
        return (px_rows){.source = pixels, .source_stride = source->channel_stride, .count = classes};
    char *planes = scratch + s->planes.offset;
    const px_block copy = copy_to_planes(s, planes, (char *)pixels, count);
    px_copy_block(&s->reader, &copy);
    return (px_rows){.source = planes, .source_stride = s->planes.stride, .count = classes};
}

/* Even and odd source rows each have their buffer. Only the columns of the band are staged. */
static const char *staged_row(px_band_cursor *cursor, int32_t y) {
    const px_staging *s = cursor->staging;
    const px_cells *c = cursor->cells;
    const px_buffer own = s->staged[y % 2];
    char *staged = cursor->scratch + own.offset;
    if (cursor->held[y % 2] == y) return staged;

    const size_t begin = cursor->band.begin, end = cursor->band.end;
    const int32_t low = c->plan.x.first[begin], high = c->plan.x.first[end - 1] + c->plan.x.count[end - 1];
    const px_view *source = &s->scores->source;
    px_rows rows = planes_of(s, cursor->source + y * source->row_stride + low * source->pixel_stride,
                             (size_t)(high - low), cursor->scratch);
    rows.target = staged + 4 * (low - c->origin), rows.target_stride = own.stride;
    cursor->held[y % 2] = y;
    cursor->held_bounded[y % 2] = s->kernels->masks.stage[s->scores->type](&rows, (size_t)(high - low));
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
