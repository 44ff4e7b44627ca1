#include <stdio.h>
#include <stdlib.h>

#include "image/small_planes.h"
#include "image/source.h"
#include "permute.h"

/* The most bytes in a row between the passes. With nothing there, strips only bound the rows that wait for
 * the sink. */
enum { STRIP_BYTES = 16384, TWO_TAP_STRIP_BYTES = 1 << 17 };
/* A filter whose taps would take more than this as columns is not transposed. */
enum { COLUMN_LIMIT = 4 << 20 };
/* In bytes between the passes. Shorter rows spend more on starting a sweep than it saves. */
enum { SHORTEST_ROW_MAJOR = 256 };
/* In source bytes. Shorter rows are doubled faster by the tables of whole planes. */
enum { SHORTEST_REPEAT = 48 };
enum { SMALL_ROW_BYTES = 128, SMALL_PLANE_BYTES = 16384, FEWEST_WHOLE_PLANES = 16 };

static bool weights_add_up(const px_axis *x, int32_t one) {
    const int32_t *weights = x->weights;
    int32_t misses = 0;
    for (int32_t o = 0; o < x->outputs; o++) misses |= (weights[2 * o] + weights[2 * o + 1]) ^ one;
    return !misses;
}

static bool has_two_taps(const px_plan *plan) {
    if (plan->vertical_first || plan->y.taps > 2 || plan->x.taps > 2 || plan->y.bias || plan->x.bias)
        return false;
    if (plan->arithmetic == PX_OPENCV) return weights_add_up(&plan->x, 2048);
    return plan->blends ||
           (plan->arithmetic == PX_FLOAT && plan->middle == PX_F32 && px_width(plan->result) > 1);
}

/* Strips are equal, and whole cache lines of the target where they are wide enough. */
size_t px_strip_width(const px_plan *plan, size_t channels) {
    const size_t outputs = (size_t)plan->x.outputs, pixel_bytes = channels * px_width(plan->middle);
    const size_t span = (size_t)(abs(plan->x.first[outputs - 1] - plan->x.first[0]) + plan->x.taps);
    const size_t strips = px_divide_up((plan->vertical_first ? span : outputs) * pixel_bytes, STRIP_BYTES);
    const size_t width =
        has_two_taps(plan) ? px_divide_up(TWO_TAP_STRIP_BYTES, pixel_bytes) : px_divide_up(outputs, strips);
    return PX_MIN(width > PX_CACHE_LINE ? px_round_up(width, PX_CACHE_LINE) : width, outputs);
}

/* Whether each output has the same taps as the one before, `step` pixels on. */
static bool strides_by(const px_axis *axis, int32_t step) {
    bool does = axis->taps == step && !axis->bias;
    for (int32_t o = 0; does && o < axis->outputs; o++)
        does = axis->first[o] == axis->first[0] + o * step && axis->count[o] == step;
    return does;
}

/* Whether each output is the mean of the next `side` pixels, as nearly as integer weights allow. */
static bool averages(const px_axis *axis, int32_t side) {
    const int32_t *weights = axis->weights;
    int32_t least = INT32_MAX, most = 0;
    if (!strides_by(axis, side)) return false;
    for (int32_t i = 0; i < axis->outputs * side; i++)
        least = PX_MIN(least, weights[i]), most = PX_MAX(most, weights[i]);
    return most - least <= side % 2;
}

/* Sixteenths round nowhere but at the end. Ninths do, but by less than they lie from any tie. */
static bool has_means(const px_plan *plan) {
    const int32_t side = plan->x.taps;
    return plan->arithmetic == PX_FIXED && plan->source == PX_U8 && plan->middle == PX_I16 &&
           plan->vertical_first && side >= 3 && side <= PX_LARGEST_MEAN && averages(&plan->x, side) &&
           averages(&plan->y, side);
}

/* As bilinear does when it shrinks by 3. */
static bool only_picks(const px_plan *plan) {
    return plan->blends && plan->x.taps == 1 && plan->y.taps == 1 && !plan->x.bias && !plan->y.bias;
}

static size_t narrowest_strip(const px_terrain *t) { return ((size_t)t->plan->x.outputs - 1) % t->strip + 1; }

static bool halves(const px_terrain *t) {
    const px_plan *plan = t->plan;
    return t->kernels->resample.halve && plan->result == PX_U8 && t->pixels.channels <= 4 &&
           t->pixels.pixel_stride == (ptrdiff_t)t->pixels.channels && narrowest_strip(t) >= 8 &&
           averages(&plan->x, 2) && averages(&plan->y, 2);
}

static bool has_coarse_weights(const px_plan *plan) {
    const int32_t *weights = plan->x.weights;
    int32_t bits = 0;
    if (plan->arithmetic != PX_FIXED || plan->source != PX_U8) return false;
    for (int32_t i = 0; i < plan->x.outputs * plan->x.taps; i++) bits |= weights[i];
    return bits % (1 << (PX_TWO_TAP_BITS - PX_MIDDLE_BITS)) == 0;
}

/* A sweep reads whole windows, so the source must have one. */
static bool suits_row_major(const px_terrain *t) {
    const px_plan *plan = t->plan;
    const size_t outputs = (size_t)plan->x.outputs;
    const px_pattern seen = px_source_of(t->pixels, true).seen;
    bool does = t->kernels->resample.row_major[plan->arithmetic][plan->source][plan->result] &&
                narrowest_strip(t) * seen.channels * px_width(plan->middle) >= SHORTEST_ROW_MAJOR;
    for (size_t begin = 0; does && begin < outputs; begin += t->strip) {
        const int32_t span = plan->x.first[PX_MIN(begin + t->strip, outputs) - 1] - plan->x.first[begin] + 1;
        does = px_reach_of(&seen, (size_t)PX_MAX(span, 1)).bytes >= t->kernels->gather_bytes;
    }
    return does;
}

static px_route gathered_pairs(const px_terrain *t) {
    const px_plan *plan = t->plan;
    px_route route = {plan->arithmetic, suits_row_major(t) ? PX_ROW_MAJOR : PX_TWO_TAP, PX_GATHER, false,
                      false};
    if (halves(t)) {
        route.horizontal = PX_HALVE;
    } else if (has_coarse_weights(plan)) {
        const bool may_repeat = route.walker == PX_ROW_MAJOR && t->strip == (size_t)plan->x.outputs;
        route.horizontal =
            may_repeat && px_find_period(&(px_period){0}, &plan->x, &t->pixels) ? PX_PERIODIC : PX_COARSE;
    }
    return route;
}

static bool permutes(const px_terrain *t) {
    const px_plan *plan = t->plan;
    const size_t outputs = (size_t)plan->x.outputs;
    bool does = PX_SLOT(t->kernels->resample.permute, plan->arithmetic, px_types_of(plan, false)) &&
                (plan->arithmetic == PX_FIXED || plan->x.taps <= PX_SUM_BLOCK);
    for (size_t begin = 0; does && begin < outputs; begin += t->strip)
        does = px_can_permute(plan, t->pixels.channels, t->kernels->vector_bytes / 4, begin,
                              PX_MIN(begin + t->strip, outputs));
    return does;
}

static bool doubles(const px_terrain *t, px_types types) {
    return t->pixels.channels == 1 && t->plan->arithmetic == PX_FLOAT && types.source == PX_F32 &&
           types.target == PX_F32 && px_find_doubling(&t->plan->x).end;
}

/* Whether every strip writes each of its pixels twice, and one zip can do that. */
static bool repeats_pixels(const px_terrain *t) {
    const px_axis *x = &t->plan->x;
    const size_t bytes = t->pixels.channels * t->pixels.width;
    bool does = px_is_dense(&t->pixels) && 8 % bytes == 0 && x->outputs % 2 == 0 && t->strip % 2 == 0 &&
                t->strip / 2 * bytes >= PX_MAX(t->kernels->vector_bytes, SHORTEST_REPEAT);
    for (int32_t o = 0; does && o < x->outputs; o++) does = x->first[o] == x->first[0] + o / 2;
    return does;
}

static bool multiplies_by_lane(const px_terrain *t, bool vertical) {
    const px_axis *axis = vertical ? &t->plan->y : &t->plan->x;
    const px_types types = px_types_of(t->plan, vertical);
    if (!PX_SLOT(t->kernels->resample.filter_by_lane, t->plan->arithmetic, types) || axis->bias) return false;
    if (t->plan->arithmetic == PX_FLOAT) return axis->taps <= PX_SUM_BLOCK;
    return axis->rounder == 1 << (axis->shift - 1) && (types.target == PX_I16 || axis->shift > 16);
}

static bool has_whole_planes(const px_terrain *t) {
    const size_t width = t->pixels.width, row_bytes = (size_t)t->plan->x.outputs * width;
    return t->planes >= FEWEST_WHOLE_PLANES && t->rows_run_on && row_bytes <= SMALL_ROW_BYTES &&
           PX_MAX((size_t)t->plan->y.outputs * row_bytes, t->height * t->width * width) <= SMALL_PLANE_BYTES;
}

static bool has_small_planes(const px_terrain *t) {
    const px_plan *plan = t->plan;
    return (size_t)plan->x.outputs * px_width(plan->source) <= PX_CACHE_LINE &&
           px_are_small_planes((px_depth){1, (int64_t)t->planes, 1},
                               (px_plane_size){(int32_t)t->height, (int32_t)t->width},
                               (px_plane_size){plan->y.outputs, plan->x.outputs});
}

px_route px_choose_route(const px_terrain *t) {
    const px_plan *plan = t->plan;
    const px_arithmetic arithmetic = only_picks(plan) && !has_small_planes(t) ? PX_COPY : plan->arithmetic;
    const size_t vector = t->kernels->vector_bytes;
    const size_t lanes = arithmetic == PX_COPY    ? vector / t->pixels.width
                         : arithmetic == PX_FLOAT ? vector / 4
                                                  : vector;
    const bool across_planes =
        arithmetic != PX_COPY && t->planes >= lanes / (has_two_taps(plan) ? 1 : 2) && has_small_planes(t);
    const size_t channels = across_planes ? t->planes : t->pixels.channels;
    const bool gathers = channels < lanes && t->width * channels * t->pixels.width < PX_GATHER_LIMIT;

    if (arithmetic == PX_COPY) {
        if (strides_by(&plan->x, 1)) return (px_route){PX_COPY, PX_PICK, PX_ROWS, false, false};
        if (repeats_pixels(t)) return (px_route){PX_COPY, PX_PICK, PX_DOUBLING, false, false};
        return (px_route){PX_COPY,
                          plan->arithmetic == PX_COPY && has_whole_planes(t) ? PX_PICK_PLANES : PX_PICK,
                          gathers ? PX_GATHER : PX_PIXELS, false, false};
    }
    if (has_two_taps(plan) && gathers) return gathered_pairs(t);
    if (has_two_taps(plan) && channels >= lanes)
        return (px_route){arithmetic, PX_TWO_TAP, PX_PIXELS, false, across_planes};
    if (gathers && !across_planes && has_means(plan))
        return (px_route){PX_FIXED, PX_MEANS, PX_GATHER, false, false};

    const px_types types = px_types_of(plan, false);
    const bool wide =
        arithmetic == PX_DOUBLE || channels >= (arithmetic == PX_FLOAT ? PX_MIN(lanes, 8) : lanes / 2);
    const double column_bytes = (double)plan->x.taps * (double)(channels * px_width(types.source) *
                                                                px_transposed_band(t->kernels, types));
    const px_horizontal horizontal = !across_planes && strides_by(&plan->x, 1) ? PX_ROWS
                                     : wide || column_bytes > COLUMN_LIMIT     ? PX_PIXELS
                                     : !across_planes && doubles(t, types)     ? PX_DOUBLING
                                     : permutes(t)                             ? PX_PERMUTED
                                                                               : PX_TRANSPOSED;
    return (px_route){arithmetic, plan->vertical_first ? PX_VERTICAL_FIRST : PX_HORIZONTAL_FIRST, horizontal,
                      multiplies_by_lane(t, true) && multiplies_by_lane(t, false), across_planes};
}

/* Whether px_choose_route ever gives the route, with these kernels. */
static bool exists(const px_kernels *kernels, px_route r) {
    const px_resample_slots *slots = &kernels->resample;
    const px_type middle = r.arithmetic == PX_FIXED ? PX_I16 : PX_F32,
                  outer = r.arithmetic == PX_FIXED ? PX_U8 : PX_F32;
    const bool picks = r.walker == PX_PICK || r.walker == PX_PICK_PLANES,
               two_passes = r.walker == PX_VERTICAL_FIRST || r.walker == PX_HORIZONTAL_FIRST;
    if (picks != (r.arithmetic == PX_COPY) || (r.across_planes && (picks || r.horizontal != PX_PIXELS)))
        return false;
    if (r.by_lane && !(two_passes && slots->filter_by_lane[r.arithmetic][outer][middle])) return false;
    if (r.walker == PX_ROW_MAJOR)
        return slots->row_major[PX_FIXED][PX_U8][PX_U8] && r.arithmetic != PX_DOUBLE &&
               (r.horizontal == PX_GATHER ||
                ((r.horizontal == PX_COARSE || r.horizontal == PX_PERIODIC) && r.arithmetic == PX_FIXED));
    if (r.walker == PX_MEANS) return r.arithmetic == PX_FIXED && r.horizontal == PX_GATHER;
    if (r.arithmetic == PX_DOUBLE) return two_passes && r.horizontal <= PX_PIXELS;
    if (r.arithmetic == PX_OPENCV &&
        (r.walker == PX_VERTICAL_FIRST || r.horizontal == PX_ROWS || (two_passes && r.across_planes)))
        return false;
    switch (r.horizontal) {
    case PX_ROWS: return two_passes || r.walker == PX_PICK;
    case PX_PIXELS: return r.walker != PX_PICK_PLANES;
    case PX_GATHER: return !two_passes;
    case PX_COARSE: return r.walker == PX_TWO_TAP && r.arithmetic == PX_FIXED;
    case PX_PERIODIC: return false;
    case PX_HALVE: return r.walker == PX_TWO_TAP && r.arithmetic != PX_FLOAT && slots->halve;
    case PX_DOUBLING: return r.walker == PX_PICK || (two_passes && r.arithmetic == PX_FLOAT);
    case PX_PERMUTED: return two_passes && slots->permute[r.arithmetic][outer][middle];
    default: return two_passes;
    }
}

void px_name_route(char name[PX_NAME_BYTES], const px_kernels *kernels, px_route r) {
    static const char *const arithmetics[] = {"copy", "fixed", "opencv", "float", "double"};
    static const char *const walkers[] = {"",       "planes_",         "two_tap_",         "row_major_",
                                          "means_", "vertical_first_", "horizontal_first_"};
    static const char *const horizontals[] = {"rows",  "pixels",   "gather",   "coarse",    "periodic",
                                              "halve", "doubling", "permuted", "transposed"};
    PX_REQUIRE(exists(kernels, r));
    snprintf(name, PX_NAME_BYTES, "%s_%s%s%s%s_%s", arithmetics[r.arithmetic], walkers[r.walker],
             horizontals[r.horizontal], r.by_lane ? "_by_lane" : "", r.across_planes ? "_across_planes" : "",
             r.arithmetic == PX_DOUBLE ? "scalar_portable" : kernels->isa);
}

void px_nth_route_name(char name[PX_NAME_BYTES], int isa, int number) {
    _Static_assert(PX_ROUTES == 4 * PX_HORIZONTALS * PX_WALKERS * PX_ARITHMETICS,
                   "one number for each px_route");
    const px_route route = {(px_arithmetic)(number / 4 / PX_HORIZONTALS / PX_WALKERS),
                            (px_walker)(number / 4 / PX_HORIZONTALS % PX_WALKERS),
                            (px_horizontal)(number / 4 % PX_HORIZONTALS), number & 1, number & 2};
    name[0] = 0;
    if (exists(px_kernels_of(isa, 0), route)) px_name_route(name, px_kernels_of(isa, 0), route);
}
