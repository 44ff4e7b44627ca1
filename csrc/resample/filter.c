/* Prepares a px_filter: chooses its route, cuts its strips, builds its tables and lays out its scratch
 * memory. */
#include "filter.h"

#include <stdlib.h>

#include "integer_weights.h"

/* A band has at least two rows, and more while they fit these bytes between the passes. */
enum { BAND_BYTES = 8192 };
/* A band of the two-tap kernel reads about this many source rows, which is what prefetching can keep up
 * with. Where the result is too large for the caches, it writes at most that many. */
enum { BAND_SOURCE_ROWS = 20, MEMORY_BOUND_BAND = 12 };
/* A source that must be copied is asked for about this many rows at once, at most. */
enum { STAGED_SOURCE_ROWS = 96 };

static bool prepare_axis(px_filter *f, px_axis_filter *filter, const px_axis *axis) {
    const px_resample_slots *slots = &f->kernels->resample;
    const px_arithmetic arithmetic = f->plan.arithmetic;
    filter->taps = (px_taps){.first = axis->first,
                             .count = axis->count,
                             .weights = axis->weights,
                             .bias = axis->bias,
                             .stride = (size_t)axis->taps,
                             .shift = axis->shift,
                             .rounder = axis->rounder};
    filter->kernel = f->route.by_lane ? slots->filter_by_lane[filter->types.source][filter->types.target]
                                      : PX_SLOT(slots->filter, arithmetic, filter->types);
    const bool permutes = axis == &f->plan.x && f->route.horizontal == PX_PERMUTED;
    if ((arithmetic != PX_FIXED && arithmetic != PX_OPENCV) || permutes) return true;
    filter->packed = px_pack_weights(&filter->taps, axis, filter->types.source == filter->types.target,
                                     slots->filter_with_low_bytes);
    if (filter->taps.low_bytes) filter->kernel = slots->filter_with_low_bytes;
    return filter->packed;
}

static bool cut_strips(px_filter *f, size_t width, size_t *widest_span) {
    const size_t outputs = (size_t)f->plan.x.outputs;
    if (!(f->strips = px_allocate_zeros(px_divide_up(outputs, width), sizeof(px_strip)))) return false;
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

/* Returns a weight in the form that px_row_step describes. Doubling turns 14 fraction bits into Q15's 15. */
PX_INLINE uint32_t step_weight(px_arithmetic arithmetic, const px_axis *axis, size_t at) {
    const uint32_t bits = (uint32_t)px_read_bits(4, (const int32_t *)axis->weights + at);
    if (arithmetic == PX_FLOAT) return bits;
    const uint32_t half = (uint16_t)(arithmetic == PX_FIXED ? 0 - 2 * bits : bits);
    return half << 16 | half;
}

/* Fills in a px_row_step for each output, and returns how many source rows a kernel will filter for them all.
 *
 * It goes backwards, because an output's PX_HAS_LOWER depends on the later outputs of its group.
 * PX_SAME_GROUP and PX_CARRIED depend on the output before, so each turn of the loop completes the flags of
 * output o + 1. The conditions are 0 or 1, and multiply the flags, since branches on them would be
 * mispredicted. */
PX_INLINE size_t fill_steps(px_row_step *steps, px_arithmetic arithmetic, const px_axis axis) {
    size_t rows = 0;
    /* This is neither an output's first row nor the row after one, so the last output gets no successor. */
    int32_t next_first = -2;
    uint32_t next_flags = 0;
    /* Kernels prefetch the next group's rows, so the extra step at the end repeats the last row. */
    steps[axis.outputs].first = axis.first[axis.outputs - 1];
    for (size_t o = (size_t)axis.outputs, taps = (size_t)axis.taps; o--; next_first = axis.first[o]) {
        const int32_t first = axis.first[o];
        const uint32_t has_two_taps = axis.count[o] == 2, group_goes_on = first == next_first;
        const uint32_t has_lower = has_two_taps | (group_goes_on & next_flags / PX_HAS_LOWER);
        const uint32_t next_is_carried = has_lower & (first + 1 == next_first);
        steps[o + 1].flags = next_flags | group_goes_on * PX_SAME_GROUP | next_is_carried * PX_CARRIED;
        next_flags = !has_two_taps * PX_ONE_TAP | has_lower * PX_HAS_LOWER;
        steps[o].first = first, steps[o].weights[0] = step_weight(arithmetic, &axis, o * taps);
        /* At an edge, OpenCV applies both weights to the one row. */
        steps[o].weights[1] =
            has_two_taps || arithmetic == PX_OPENCV ? step_weight(arithmetic, &axis, o * taps + 1) : 0;
        /* A group is counted at its last output, less the row that it shares with the next group. */
        rows += group_goes_on ? 0 : 1 + has_lower - next_is_carried;
    }
    steps->flags = next_flags;
    return rows;
}

static px_row_step *list_steps(px_filter *f, const px_axis *axis, size_t *sampled) {
    px_row_step *steps = px_allocate((size_t)axis->outputs + 1, sizeof *steps);
    if (!steps) return NULL;
    /* PX_FIXED has its own copy of the loop, because photographs of varying sizes are planned on every
     * call. */
    *sampled = f->plan.arithmetic == PX_FIXED ? fill_steps(steps, PX_FIXED, *axis)
                                              : fill_steps(steps, f->plan.arithmetic, *axis);
    return steps;
}

static bool prepare_two_taps(px_filter *f, bool memory_bound) {
    size_t sampled;
    if (f->route.horizontal == PX_PIXELS && !(f->x_steps = list_steps(f, &f->plan.x, &sampled))) return false;
    if (!(f->steps = list_steps(f, &f->plan.y, &sampled))) return false;
    f->band = PX_MIN(BAND_SOURCE_ROWS * (size_t)f->plan.y.outputs / sampled,
                     memory_bound ? MEMORY_BOUND_BAND : PX_TALLEST_BAND);
    return true;
}

/* The ring holds a band of new rows beside the older ones that an output may still need. Its size is a
 * power of two. */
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

/* Tells the source the most rows that the walker will ask for at once. */
static void prepare_staging(px_filter *f) {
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
    f->source.capacity = PX_MAX(rows, 1);
}

/* The rows between the passes have the source's pattern, but may have wider elements. */
static bool prepare_strided_rows(px_filter *f, size_t span) {
    const ptrdiff_t widening = (ptrdiff_t)(px_width(f->plan.middle) / f->source.seen.width);
    px_pattern p = f->source.seen;
    p.width *= (size_t)widening, p.pixel_stride *= widening, p.channel_stride *= widening;
    f->strided = px_reserve_rows(&f->scratch_bytes, PX_STRIDED_ROWS, px_reach_of(&p, span).bytes);
    return px_reader_init(&f->reader, f->kernels, p, span);
}

bool px_filter_prepare(px_filter *f, px_filter_job job, bool memory_bound) {
    const px_plan *plan = &f->plan;
    const px_route route = f->route = px_choose_route(&job);
    if (route.across_planes) {
        const ptrdiff_t width = (ptrdiff_t)job.pixels.width;
        job.pixels = (px_pattern){(size_t)width, job.planes, (ptrdiff_t)job.planes * width, width, false};
        job.strip = px_strip_width(plan, job.planes);
    }
    f->kernels = job.kernels, f->channels = job.pixels.channels;
    f->source = px_source_of(job.pixels, px_reads_strided(route, &job.pixels));
    if (job.supplied) f->source.capacity = f->source.supplied = job.supplied;
    f->vertical.types = px_types_of(plan, true), f->horizontal.types = px_types_of(plan, false);
    size_t span = 0;
    if (!cut_strips(f, job.strip, &span)) return false;
    if (route.walker == PX_PICK_PLANES) {
        const ptrdiff_t width = (ptrdiff_t)job.pixels.width, row = (ptrdiff_t)job.width * width;
        return px_gather_grid(&f->strips->gather, f->kernels, 0,
                              (px_steps){(size_t)plan->y.outputs, row, plan->y.first},
                              (px_steps){(size_t)plan->x.outputs, width, plan->x.first}, (size_t)width,
                              job.height * (size_t)row);
    }

    const bool two_passes = route.walker == PX_VERTICAL_FIRST || route.walker == PX_HORIZONTAL_FIRST;
    const size_t middle_bytes =
        (plan->vertical_first ? span : job.strip) * f->channels * px_width(plan->middle);
    for (f->band = 2; 2 * f->band * PX_MAX(middle_bytes, PX_CACHE_LINE) <= BAND_BYTES;) f->band *= 2;
    if (px_fuses_passes(route) && !prepare_two_taps(f, memory_bound)) return false;
    if (two_passes && !(prepare_axis(f, &f->vertical, &plan->y) && prepare_axis(f, &f->horizontal, &plan->x)))
        return false;
    if (!px_prepare_horizontal(f, span, job.strip)) return false;
    if (route.walker == PX_HORIZONTAL_FIRST) prepare_ring(f);
    if (two_passes || route.walker == PX_MEANS)
        f->middle = px_reserve_rows(&f->scratch_bytes, plan->vertical_first ? f->band : f->ring + f->mirrored,
                                    middle_bytes);
    /* The row-major walker keeps one row. In it, a short period takes as much room as the longest. */
    if (route.walker == PX_ROW_MAJOR)
        f->middle = px_reserve_rows(&f->scratch_bytes, 1,
                                    PX_LONGEST_PERIOD / PX_SHORTEST_PERIOD * middle_bytes +
                                        2 * f->kernels->vector_bytes);
    f->staged_band = SIZE_MAX;
    if (f->source.capacity) prepare_staging(f);
    return route.walker != PX_VERTICAL_FIRST || px_is_dense(&f->source.seen) || prepare_strided_rows(f, span);
}

void px_filter_free(px_filter *f) {
    for (px_strip *strip = f->strips; f->strip_count--; strip++)
        px_gather_free(&strip->gather), px_free(strip->runs), px_free(strip->permutation.lanes);
    px_free(f->vertical.packed), px_free(f->horizontal.packed), px_free(f->steps), px_free(f->x_steps);
    px_free(f->strips), px_plan_free(&f->plan), px_source_free(&f->source), px_reader_free(&f->reader);
}

size_t px_filter_bytes(const px_filter *f) {
    const void *tables[] = {f->vertical.packed, f->horizontal.packed, f->steps, f->x_steps, f->strips};
    size_t bytes = px_plan_bytes(&f->plan) + px_source_bytes(&f->source) + px_reader_bytes(&f->reader);
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) bytes += px_allocated_bytes(tables[i]);
    for (const px_strip *strip = f->strips; strip < f->strips + f->strip_count; strip++)
        bytes += px_gather_bytes(&strip->gather) + px_allocated_bytes(strip->runs) +
                 px_allocated_bytes(strip->permutation.lanes);
    return bytes;
}
