#include "filter.h"

#include <stdlib.h>

/* The most bytes in a band of rows that could be shorter. */
enum { BAND_BYTES = 8192 };
/* The two-tap kernel descends few rows rather than read more at once than a prefetcher follows, or write many
 * where memory is the limit. */
enum { DESCENT_SOURCE_ROWS = 20, MEMORY_BOUND_DESCENT = 12 };
enum { STAGED_SOURCE_ROWS = 96 };

static bool pack_weights(px_axis_filter *filter, const px_axis *axis) {
    const bool split = filter->types.source == filter->types.target;
    const size_t taps = (size_t)axis->taps, stride = px_round_up(taps, 2),
                 total = (size_t)axis->outputs * stride;
    int16_t *high = filter->packed = px_allocate(total, split ? 4 : 2);
    if (!high) return false;
    memset(high, 0, total * (split ? 4 : 2));
    /* Rows that need no padding are copied as one. */
    const size_t rows = taps == stride ? 1 : (size_t)axis->outputs, length = taps == stride ? total : taps;
    for (size_t row = 0; row < rows; row++) {
        const int32_t *from = (const int32_t *)axis->weights + row * taps;
        int16_t *to = high + row * stride;
        for (size_t t = 0; t < length; t++) to[t] = (int16_t)(from[t] >> (split ? PX_LOW_BITS : 0));
        for (size_t t = 0; split && t < length; t++)
            to[total + t] = (int16_t)(from[t] & ((1 << PX_LOW_BITS) - 1));
    }
    filter->taps.weights = high, filter->taps.low_weights = high + total, filter->taps.stride = stride;
    return true;
}

static bool prepare_axis(px_filter *f, px_axis_filter *filter, const px_axis *axis) {
    const px_resample_slots *slots = &f->kernels->resample;
    const px_arithmetic arithmetic = f->plan.arithmetic;
    filter->taps = (px_taps){axis->first,        axis->count, axis->weights, axis->bias, NULL,
                             (size_t)axis->taps, axis->shift, axis->rounder, 0};
    filter->kernel =
        PX_SLOT(f->route.by_lane ? slots->filter_by_lane : slots->filter, arithmetic, filter->types);
    const bool permutes = axis == &f->plan.x && f->route.horizontal == PX_PERMUTED;
    return (arithmetic != PX_FIXED && arithmetic != PX_OPENCV) || permutes || pack_weights(filter, axis);
}

static bool cut_strips(px_filter *f, size_t width, size_t *widest_span) {
    const size_t outputs = (size_t)f->plan.x.outputs;
    if (!(f->strips = calloc(px_divide_up(outputs, width), sizeof(px_strip)))) return false;
    for (size_t begin = 0; begin < outputs; begin += width) {
        px_strip *strip = &f->strips[f->strip_count++];
        int32_t high;
        strip->begin = begin, strip->end = PX_MIN(begin + width, outputs);
        px_samples_read(&f->plan.x, strip->begin, strip->end, &strip->origin, &high);
        strip->span = (size_t)(high - strip->origin);
        *widest_span = PX_MAX(*widest_span, strip->span);
    }
    return true;
}

static bool prepare_steps(px_filter *f, bool memory_bound) {
    const px_axis y = f->plan.y;
    const px_arithmetic arithmetic = f->plan.arithmetic;
    const size_t outputs = (size_t)y.outputs;
    px_row_step *steps = f->steps = px_allocate(outputs + 1, sizeof *steps);
    if (!steps) return false;
    size_t sampled = 0;
    int32_t upper = -1, lower = -1;
    for (size_t o = 0; o < outputs; o++) {
        const int32_t first = y.first[o];
        const bool two = y.count[o] == 2, new_upper = (first != upper) & (first != lower),
                   new_lower = two & (first + 1 != lower);
        steps[o] =
            (px_row_step){first,
                          new_upper * PX_SAMPLE_UPPER + (first == lower) * PX_LOWER_MOVES_UP +
                              new_lower * PX_SAMPLE_LOWER + !two * PX_NO_LOWER,
                          {px_two_tap_weight(arithmetic, &y, o, 0), px_two_tap_weight(arithmetic, &y, o, 1)}};
        upper = first, lower = two ? first + 1 : -1, sampled += new_upper + new_lower;
    }
    steps[outputs] = steps[0];
    f->band = PX_MIN(DESCENT_SOURCE_ROWS * outputs / sampled,
                     memory_bound ? MEMORY_BOUND_DESCENT : PX_LONGEST_DESCENT);
    f->table_bytes += outputs * sizeof *steps;
    return true;
}

static void prepare_ring(px_filter *f) {
    const px_axis *y = &f->plan.y;
    int32_t highest = 0, reach = 0;
    for (int32_t o = 0; o < y->outputs; o++) {
        highest = PX_MAX(highest, y->first[o] + y->count[o]);
        reach = PX_MAX(reach, highest - y->first[o]);
    }
    for (f->ring = f->band; f->ring < f->band + (size_t)reach - 1;) f->ring *= 2;
    f->mirrored = (size_t)y->taps - 1;
}

static void prepare_staging(px_filter *f, size_t span) {
    const px_axis *y = &f->plan.y;
    const size_t outputs = (size_t)y->outputs,
                 all_rows = (size_t)(abs(y->first[outputs - 1] - y->first[0]) + 1);
    size_t rows = f->route.walker == PX_HORIZONTAL_FIRST ? f->band : 0;
    for (f->staged_band = f->band;
         f->staged_band > 1 && f->staged_band * all_rows / outputs > STAGED_SOURCE_ROWS;)
        f->staged_band /= 2;
    for (size_t o = 0; f->route.walker != PX_HORIZONTAL_FIRST && o < outputs; o++) {
        int32_t low, high;
        px_samples_read(y, o, PX_MIN(o + f->staged_band, outputs), &low, &high);
        rows = PX_MAX(rows, (size_t)(high - low));
    }
    px_reserve_staging(&f->source, &f->scratch_bytes, rows, span);
}

bool px_filter_prepare(px_filter *f, px_terrain terrain, bool memory_bound) {
    const px_plan *plan = &f->plan;
    const px_route route = f->route = px_choose_route(&terrain);
    if (route.across_planes) {
        const ptrdiff_t width = (ptrdiff_t)terrain.pixels.width;
        terrain.pixels =
            (px_pattern){(size_t)width, terrain.planes, (ptrdiff_t)terrain.planes * width, width, false};
        terrain.strip = px_strip_width(plan, terrain.planes);
    }
    f->kernels = terrain.kernels, f->channels = terrain.pixels.channels;
    f->source = px_source_of(terrain.pixels, route.horizontal == PX_GATHER);
    f->vertical.types = px_types_of(plan, true), f->horizontal.types = px_types_of(plan, false);
    size_t span = 0;
    if (!cut_strips(f, terrain.strip, &span)) return false;
    if (route.walker == PX_PICK_PLANES) {
        const ptrdiff_t width = (ptrdiff_t)terrain.pixels.width, row = (ptrdiff_t)terrain.width * width;
        return px_gather_grid(&f->strips->gather, f->kernels, 0,
                              (px_steps){(size_t)plan->y.outputs, row, plan->y.first},
                              (px_steps){(size_t)plan->x.outputs, width, plan->x.first}, (size_t)width,
                              terrain.height * (size_t)row);
    }

    const bool two_passes = route.walker == PX_VERTICAL_FIRST || route.walker == PX_HORIZONTAL_FIRST;
    const size_t middle_bytes =
        (plan->vertical_first ? span : terrain.strip) * f->channels * px_width(plan->middle);
    for (f->band = 2; 2 * f->band * PX_MAX(middle_bytes, PX_CACHE_LINE) <= BAND_BYTES;) f->band *= 2;
    if (route.walker == PX_TWO_TAP && !prepare_steps(f, memory_bound)) return false;
    if (two_passes && !(prepare_axis(f, &f->vertical, &plan->y) && prepare_axis(f, &f->horizontal, &plan->x)))
        return false;
    if (!px_prepare_horizontal(f, span, terrain.strip)) return false;
    if (route.walker == PX_HORIZONTAL_FIRST) prepare_ring(f);
    if (two_passes)
        f->middle = px_reserve_rows(&f->scratch_bytes, plan->vertical_first ? f->band : f->ring + f->mirrored,
                                    middle_bytes);
    f->staged_band = SIZE_MAX;
    if (f->source.capacity) prepare_staging(f, span);
    return true;
}

void px_filter_free(px_filter *f) {
    for (px_strip *strip = f->strips; f->strip_count--; strip++)
        px_gather_free(&strip->gather), px_free(strip->runs), px_free(strip->permutation.lanes);
    px_free(f->vertical.packed), px_free(f->horizontal.packed), px_free(f->steps);
    free(f->strips), px_plan_free(&f->plan);
}
