/* These functions make the outputs of a warp whose taps are not all inside the source. */
#include "walk.h"

static bool has_tap_inside(const px_warp_plan *plan, const int64_t position[2]) {
    const px_warping *warping = plan->job->warping;
    for (int axis = 0; axis < 2; axis++) {
        const int64_t pixel = position[axis] >> 16;
        if (position[axis] < plan->reach[axis][0] || position[axis] > plan->reach[axis][1]) return false;
        const bool has_one_tap = warping->interpolation != PX_NEAREST &&
                                 !px_fraction_of(position[axis], warping->type, warping->interpolation);
        if (has_one_tap && (pixel < 0 || pixel >= px_source_side(plan->job, axis))) return false;
    }
    return true;
}

void px_list_every_output(px_walk *w, const px_area *area) {
    for (size_t row = 0, at = 0; row < px_side_of(area, 1); row++)
        for (size_t column = 0; column < px_side_of(area, 0); column++, at++) {
            px_point *point = &w->points[w->point_count];
            const bool is_listed = px_position_of(&w->mapping, area->begin[0] + (int32_t)column,
                                                  area->begin[1] + (int32_t)row, point->position) &&
                                   (!w->plan->is_constant || has_tap_inside(w->plan, point->position));
            point->column = (uint16_t)column, point->row = (uint16_t)row, w->point_count += is_listed;
            w->places[at] = is_listed ? PX_ON_EDGE : PX_OUTSIDE;
        }
}

/* Returns the first index in at..end that holds `place`, or `end` if none does. */
static size_t find_place(const px_walk *w, size_t at, size_t end, px_place_of_taps place) {
    const uint8_t *found = memchr(w->places + at, (int)place, end - at);
    return found ? (size_t)(found - w->places) : end;
}

void px_list_edge_outputs(px_walk *w, const px_positions *p) {
    const px_positions given = *p;
    const size_t count = given.width * given.height;
    const bool is_constant = w->plan->is_constant;
    int32_t highs[2];
    for (int axis = 0; axis < 2; axis++)
        highs[axis] = (px_source_side(w->plan->job, axis) - 1 + PX_CLAMPED_OUTSIDE) * PX_PIXEL;
    px_point *point = w->points;
    for (size_t at = 0, row = 0; (at = find_place(w, at, count, PX_ON_EDGE)) < count;) {
        while (at >= (row + 1) * given.width) row++;
        for (size_t column = at - row * given.width; column < given.width && w->places[at] == PX_ON_EDGE;
             column++, at++) {
            for (int axis = 0; axis < 2; axis++) {
                const int32_t position = px_position_at(&given, axis, column, row);
                point->position[axis] = PX_MIN(PX_MAX(position, -PX_CLAMPED_OUTSIDE * PX_PIXEL), highs[axis]);
            }
            point->column = (uint16_t)column, point->row = (uint16_t)row;
            if (!is_constant || has_tap_inside(w->plan, point->position))
                point++;
            else
                w->places[at] = PX_OUTSIDE;
        }
    }
    w->point_count = (size_t)(point - w->points);
}

px_positions px_clamp_positions(px_walk *w, const px_positions *positions) {
    static const int32_t zeros[PX_BAND_ROWS] = {0};
    const px_warp_plan *plan = w->plan;
    px_position_box reach;
    for (int axis = 0; axis < 2; axis++) {
        reach.low[axis] = plan->is_constant ? (int32_t)plan->reach[axis][0] : INT32_MIN;
        reach.high[axis] = plan->is_constant ? (int32_t)plan->reach[axis][1] : INT32_MAX;
    }
    plan->kernels->warp.confine((px_dense_positions){{w->confined[0], w->confined[1]}}, w->places, positions,
                                &plan->inside, &reach);
    return (px_positions){{w->confined[0], w->confined[1]},
                          {zeros, zeros},
                          positions->width,
                          positions->width,
                          positions->height};
}

void px_pad_outside_outputs(const px_walk *w, const px_area *area) {
    const size_t width = px_side_of(area, 0), count = width * px_side_of(area, 1);
    for (size_t at = 0, row = 0; (at = find_place(w, at, count, PX_OUTSIDE)) < count;) {
        while (at >= (row + 1) * width) row++;
        const size_t first = at;
        const size_t end = (row + 1) * width;
        while (at + 8 <= end && px_read_bits(8, w->places + at) == PX_OUTSIDE * UINT64_C(0x0101010101010101))
            at += 8;
        while (at < end && w->places[at] == PX_OUTSIDE) at++;
        const int32_t x = area->begin[0] + (int32_t)(first - row * width), y = area->begin[1] + (int32_t)row;
        px_pad_area(w, (px_area){{x, y}, {x + (int32_t)(at - first), y + 1}});
    }
}

/* Returns the total weight of a point's taps that are inside the source, in 16384ths. */
static int32_t coverage_of(const px_warp_job *job, const px_point *point) {
    const px_interpolation filter = job->warping->interpolation;
    int32_t sums[2] = {0, 0};
    for (int axis = 0; axis < 2; axis++) {
        const int32_t fraction = px_fraction_of(point->position[axis], PX_U8, filter);
        for (int tap = 0; tap < (filter == PX_BICUBIC ? 4 : 2); tap++) {
            const int64_t pixel = (point->position[axis] >> 16) + tap - (filter == PX_BICUBIC);
            if (pixel >= 0 && pixel < px_source_side(job, axis))
                sums[axis] += px_byte_weight(filter, fraction, tap);
        }
    }
    return (sums[0] * sums[1] + 8192) >> 14;
}

void px_write_with_border(const px_walk *w, px_tile *tile) {
    const px_warp_plan *plan = w->plan;
    const px_warping *warping = plan->job->warping;
    px_tile converted;
    converted.region = tile->region;
    px_open_tile(&plan->finisher, &plan->job->target, &converted, w->scratch);
    tile->region.item = tile->region.y = tile->region.x = 0;
    px_write_tile(&plan->converter, &(px_image){.planes = {converted.planes[0]}}, tile, w->scratch);
    for (const px_point *point = w->points; point < w->points + w->point_count; point++) {
        const int32_t coverage = coverage_of(plan->job, point);
        for (size_t c = 0; c < (size_t)warping->channels; c++) {
            uint8_t *v = (uint8_t *)px_view_at(converted.planes[0], c, point->row, point->column).data;
            const int32_t border = (uint8_t)warping->border_pixel[warping->sink.swap_rb ? 2 - c : c];
            *v = (uint8_t)px_saturate(PX_U8, (coverage * *v + (16384 - coverage) * border + 8192) >> 14);
        }
    }
    px_write_tile(&plan->finisher, &plan->job->target, &converted, w->scratch);
}
