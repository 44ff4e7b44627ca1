/* Chooses the route for a plan, and names it. */
#include <stdio.h>
#include <stdlib.h>

#include "image/small_planes.h"
#include "image/source.h"
#include "permute.h"
#include "route.h"

/* A strip's row has at most this many bytes between the passes. The two-tap kernels store nothing there,
 * so their wider limit only bounds the rows that wait for the sink. */
enum { STRIP_BYTES = 16384, TWO_TAP_STRIP_BYTES = 1 << 17 };
/* A filter is not transposed if the transposed samples of one output would take more bytes than this. */
enum { COLUMN_LIMIT = 4 << 20 };
/* Rows with fewer bytes than this between the passes cost the row-major walker more to start than it
 * saves. */
enum { SHORTEST_ROW_MAJOR = 256 };
/* Source rows of fewer bytes than this are doubled faster by one gather for the whole plane. */
enum { SHORTEST_REPEAT = 48 };
/* One gather moves a whole plane if the plane and its rows are at most this large, and if there are enough
 * planes to repay building its table. */
enum { SMALL_ROW_BYTES = 128, SMALL_PLANE_BYTES = 16384, FEWEST_WHOLE_PLANES = 16 };

static bool weights_add_up(const px_axis *x, int32_t one) {
    const int32_t *weights = x->weights;
    int32_t misses = 0;
    for (int32_t o = 0; o < x->outputs; o++) misses |= (weights[2 * o] + weights[2 * o + 1]) ^ one;
    return !misses;
}

/* Whether one of the two-tap kernels can run the plan. For PX_OPENCV they derive an output's first
 * horizontal weight from its second, so the two must add up to one, which is 2048. */
static bool has_two_taps(const px_plan *plan) {
    if (plan->vertical_first || plan->y.taps > 2 || plan->x.taps > 2 || plan->y.bias || plan->x.bias)
        return false;
    if (plan->arithmetic == PX_OPENCV) return weights_add_up(&plan->x, 2048);
    return plan->blends ||
           (plan->arithmetic == PX_FLOAT && plan->middle == PX_F32 && px_width(plan->result) > 1);
}

/* Whether PX_PAIRS can run the plan. It rounds nothing between the passes that it fuses. */
static bool has_double_pairs(const px_plan *plan) {
    if (plan->arithmetic != PX_DOUBLE || plan->x.taps > 2 || plan->x.bias) return false;
    return !plan->vertical_first || (plan->y.taps <= 2 && !plan->y.bias && plan->middle == PX_F64);
}

/* Strips have equal widths. Wide ones are rounded up to whole cache lines of the target. */
size_t px_strip_width(const px_plan *plan, size_t channels) {
    const size_t outputs = (size_t)plan->x.outputs, pixel_bytes = channels * px_width(plan->middle);
    const size_t span = (size_t)(abs(plan->x.first[outputs - 1] - plan->x.first[0]) + plan->x.taps);
    const size_t strips = px_divide_up((plan->vertical_first ? span : outputs) * pixel_bytes, STRIP_BYTES);
    const size_t width = has_two_taps(plan) || (plan->vertical_first && has_double_pairs(plan))
                             ? px_divide_up(TWO_TAP_STRIP_BYTES, pixel_bytes)
                             : px_divide_up(outputs, strips);
    return PX_MIN(width > PX_CACHE_LINE ? px_round_up(width, PX_CACHE_LINE) : width, outputs);
}

/* Whether each output has `step` taps, which start `step` pixels after those of the output before. */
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

/* Says whether the filter is the mean of 3x3 or 4x4 bytes, for which the means kernel gives the same bytes as
 * the general filter. With weights of a quarter, the general filter rounds only at the end. With weights of a
 * third it has a small error, but a multiple of a ninth is never that close to a tie. */
static bool has_means(const px_plan *plan) {
    const int32_t side = plan->x.taps;
    return plan->arithmetic == PX_FIXED && plan->source == PX_U8 && plan->middle == PX_I16 &&
           plan->vertical_first && side >= 3 && side <= PX_LARGEST_MEAN && averages(&plan->x, side) &&
           averages(&plan->y, side);
}

static bool has_coarse_weights(const px_axis *axis) {
    const int32_t *weights = axis->weights;
    int32_t bits = 0;
    for (int32_t i = 0; i < axis->outputs * axis->taps; i++) bits |= weights[i];
    return bits % (1 << (PX_TWO_TAP_BITS - PX_MIDDLE_BITS)) == 0;
}

bool px_passes_commute(const px_plan *plan) {
    if (plan->arithmetic == PX_COPY) return true;
    if (has_means(plan)) return plan->x.shift == plan->y.shift + 2 * PX_MIDDLE_BITS;
    return plan->blends && has_two_taps(plan) && has_coarse_weights(&plan->x) && has_coarse_weights(&plan->y);
}

/* Whether every output lands exactly on a source pixel, as when bilinear shrinks by 3. */
static bool only_picks(const px_plan *plan) {
    const bool moves_integers = plan->blends || (plan->source == PX_U16 && plan->result == PX_U16);
    return moves_integers && plan->x.taps == 1 && plan->y.taps == 1 && !plan->x.bias && !plan->y.bias;
}

static size_t narrowest_strip(const px_filter_job *job) {
    return ((size_t)job->plan->x.outputs - 1) % job->strip + 1;
}

static bool suits_boxes(const px_filter_job *job) {
    return job->kernels->resample.average_boxes && job->pixels.channels <= 4 &&
           narrowest_strip(job) >= PX_FEWEST_BOXES;
}

static bool halves(const px_filter_job *job) {
    const px_plan *plan = job->plan;
    return suits_boxes(job) && plan->result == PX_U8 &&
           job->pixels.pixel_stride == (ptrdiff_t)job->pixels.channels && averages(&plan->x, 2) &&
           averages(&plan->y, 2);
}

/* The row-major walker reads whole windows, so each strip's source must be at least one window long. */
static bool suits_row_major(const px_filter_job *job) {
    const px_plan *plan = job->plan;
    const size_t outputs = (size_t)plan->x.outputs;
    const px_pattern seen = px_source_of(job->pixels, true).seen;
    bool does = job->kernels->resample.row_major[plan->arithmetic][plan->source][plan->result] &&
                narrowest_strip(job) * seen.channels * px_width(plan->middle) >= SHORTEST_ROW_MAJOR;
    for (size_t begin = 0; does && begin < outputs; begin += job->strip) {
        const int32_t span =
            plan->x.first[PX_MIN(begin + job->strip, outputs) - 1] - plan->x.first[begin] + 1;
        does = px_reach_of(&seen, (size_t)PX_MAX(span, 1)).bytes >= job->kernels->gather_bytes;
    }
    return does;
}

static px_route gathered_pairs(const px_filter_job *job) {
    const px_plan *plan = job->plan;
    px_route route = {plan->arithmetic, suits_row_major(job) ? PX_ROW_MAJOR : PX_TWO_TAP, PX_GATHER, false,
                      false};
    if (halves(job)) {
        route.horizontal = PX_HALVE;
    } else if (plan->arithmetic == PX_FIXED && plan->source == PX_U8 && has_coarse_weights(&plan->x)) {
        const bool may_repeat = route.walker == PX_ROW_MAJOR && job->strip == (size_t)plan->x.outputs;
        route.horizontal =
            may_repeat && px_find_period(&(px_period){0}, &plan->x, &job->pixels) ? PX_PERIODIC : PX_COARSE;
    }
    return route;
}

static bool permutes(const px_filter_job *job) {
    const px_plan *plan = job->plan;
    const size_t outputs = (size_t)plan->x.outputs;
    bool does = PX_SLOT(job->kernels->resample.permute, plan->arithmetic, px_types_of(plan, false)) &&
                (plan->arithmetic == PX_FIXED || plan->x.taps <= PX_SUM_BLOCK);
    for (size_t begin = 0; does && begin < outputs; begin += job->strip)
        does = px_can_permute(plan, job->pixels.channels, job->kernels->vector_bytes / 4, begin,
                              PX_MIN(begin + job->strip, outputs));
    return does;
}

static bool doubles(const px_filter_job *job, px_types types) {
    return job->pixels.channels == 1 && job->plan->arithmetic == PX_FLOAT && types.source == PX_F32 &&
           types.target == PX_F32 && px_find_doubling(&job->plan->x).end;
}

/* Whether every strip writes each of its pixels twice, and one zip can do that. */
static bool repeats_pixels(const px_filter_job *job) {
    const px_axis *x = &job->plan->x;
    const size_t bytes = job->pixels.channels * job->pixels.width;
    bool does = px_is_dense(&job->pixels) && 8 % bytes == 0 && x->outputs % 2 == 0 && job->strip % 2 == 0 &&
                job->strip / 2 * bytes >= PX_MAX(job->kernels->vector_bytes, SHORTEST_REPEAT);
    for (int32_t o = 0; does && o < x->outputs; o++) does = x->first[o] == x->first[0] + o / 2;
    return does;
}

static bool multiplies_by_lane(const px_filter_job *job, bool vertical) {
    const px_axis *axis = vertical ? &job->plan->y : &job->plan->x;
    const px_types types = px_types_of(job->plan, vertical);
    if (job->plan->arithmetic != PX_FIXED || axis->bias ||
        !job->kernels->resample.filter_by_lane[types.source][types.target])
        return false;
    return axis->rounder == 1 << (axis->shift - 1) && (types.target == PX_I16 || axis->shift > 16);
}

static bool has_whole_planes(const px_filter_job *job) {
    const size_t width = job->pixels.width, row_bytes = (size_t)job->plan->x.outputs * width;
    return job->planes >= FEWEST_WHOLE_PLANES && job->contiguous && row_bytes <= SMALL_ROW_BYTES &&
           PX_MAX((size_t)job->plan->y.outputs * row_bytes, job->height * job->width * width) <=
               SMALL_PLANE_BYTES;
}

static bool has_small_planes(const px_filter_job *job) {
    const px_plan *plan = job->plan;
    return (size_t)plan->x.outputs * px_width(plan->source) <= PX_CACHE_LINE &&
           px_are_small_planes((px_depth){1, (int64_t)job->planes, 1},
                               (px_plane_size){(int32_t)job->height, (int32_t)job->width},
                               (px_plane_size){plan->y.outputs, plan->x.outputs});
}

px_route px_choose_route(const px_filter_job *job) {
    const px_plan *plan = job->plan;
    const px_arithmetic arithmetic = only_picks(plan) && !has_small_planes(job) ? PX_COPY : plan->arithmetic;
    const size_t vector = job->kernels->vector_bytes;
    const size_t lanes = arithmetic == PX_COPY     ? vector / job->pixels.width
                         : arithmetic == PX_FLOAT  ? vector / 4
                         : arithmetic == PX_DOUBLE ? vector / 8
                                                   : vector;
    const bool across_planes =
        arithmetic != PX_COPY && job->planes >= lanes / (has_two_taps(plan) ? 1 : 2) && has_small_planes(job);
    const size_t channels = across_planes ? job->planes : job->pixels.channels;
    const bool gathers = channels < lanes && job->width * channels * job->pixels.width < PX_GATHER_LIMIT;

    if (arithmetic == PX_COPY) {
        if (strides_by(&plan->x, 1)) return (px_route){PX_COPY, PX_PICK, PX_ROWS, false, false};
        if (repeats_pixels(job)) return (px_route){PX_COPY, PX_PICK, PX_DOUBLING, false, false};
        return (px_route){PX_COPY,
                          plan->arithmetic == PX_COPY && has_whole_planes(job) ? PX_PICK_PLANES : PX_PICK,
                          gathers ? PX_GATHER : PX_PIXELS, false, false};
    }
    if (has_two_taps(plan) && gathers) return gathered_pairs(job);
    if (has_two_taps(plan) && channels >= lanes)
        return (px_route){arithmetic, PX_TWO_TAP, PX_PIXELS, false, across_planes};
    if (gathers && !across_planes && has_means(plan))
        return (px_route){PX_FIXED, PX_MEANS, suits_boxes(job) ? PX_BOXES : PX_GATHER, false, false};

    const px_types types = px_types_of(plan, false);
    /* A pixel is wide if its channels fill enough of a vector that transposing would gain nothing. */
    const bool wide = channels >= (arithmetic >= PX_FLOAT ? PX_MIN(lanes, 8) : lanes / 2);
    const double column_bytes = (double)plan->x.taps * (double)(channels * px_width(types.source) *
                                                                px_transposed_band(job->kernels, types));
    const px_horizontal horizontal = !across_planes && strides_by(&plan->x, 1) ? PX_ROWS
                                     : has_double_pairs(plan)                  ? PX_PAIRS
                                     : wide || column_bytes > COLUMN_LIMIT     ? PX_PIXELS
                                     : !across_planes && doubles(job, types)   ? PX_DOUBLING
                                     : permutes(job)                           ? PX_PERMUTED
                                                                               : PX_TRANSPOSED;
    return (px_route){arithmetic, plan->vertical_first ? PX_VERTICAL_FIRST : PX_HORIZONTAL_FIRST, horizontal,
                      multiplies_by_lane(job, true) && multiplies_by_lane(job, false), across_planes};
}

void px_name_route(char name[PX_NAME_BYTES], const px_kernels *kernels, px_route r) {
    static const char *const arithmetics[] = {"copy", "fixed", "opencv", "float", "double"};
    static const char *const walkers[] = {"",       "planes_",         "two_tap_",         "row_major_",
                                          "means_", "vertical_first_", "horizontal_first_"};
    static const char *const horizontals[] = {"rows",  "pixels",   "gather",   "coarse", "periodic",  "halve",
                                              "boxes", "doubling", "permuted", "pairs",  "transposed"};
    snprintf(name, PX_NAME_BYTES, "%s_%s%s%s%s_%s", arithmetics[r.arithmetic], walkers[r.walker],
             horizontals[r.horizontal], r.by_lane ? "_by_lane" : "", r.across_planes ? "_across_planes" : "",
             kernels->isa);
}

/* tests/test_routes_resample.py holds this list to the routes that px_choose_route really gives. */
const char *px_resample_kernel_name(int isa, int i) {
    const px_resample_slots *slots = &px_kernels_of(isa, 0)->resample;
    /* clang-format off */
    const struct {
        bool is_present;
        const char *const *names;
    } groups[] = {
        {true, (const char *const[]){
            "copy_rows", "copy_pixels", "copy_gather", "copy_doubling", "copy_planes_gather",
            "fixed_two_tap_gather", "fixed_two_tap_pixels", "fixed_two_tap_pixels_across_planes",
            "opencv_two_tap_gather", "opencv_two_tap_pixels", "opencv_two_tap_pixels_across_planes",
            "float_two_tap_gather", "float_two_tap_pixels", "float_two_tap_pixels_across_planes",
            "fixed_two_tap_coarse", "fixed_means_gather", "opencv_horizontal_first_pixels",
            "opencv_horizontal_first_transposed", "fixed_vertical_first_rows",
            "fixed_vertical_first_pixels", "fixed_vertical_first_pixels_across_planes",
            "fixed_vertical_first_transposed", "fixed_horizontal_first_rows",
            "fixed_horizontal_first_pixels", "fixed_horizontal_first_pixels_across_planes",
            "fixed_horizontal_first_transposed", "float_vertical_first_rows", "float_vertical_first_pixels",
            "float_vertical_first_pixels_across_planes", "float_vertical_first_transposed",
            "float_vertical_first_doubling", "float_horizontal_first_rows", "float_horizontal_first_pixels",
            "float_horizontal_first_pixels_across_planes", "float_horizontal_first_transposed",
            "float_horizontal_first_doubling",
            "double_vertical_first_rows", "double_vertical_first_pixels",
            "double_vertical_first_pixels_across_planes", "double_vertical_first_transposed",
            "double_vertical_first_pairs", "double_vertical_first_pairs_across_planes",
            "double_horizontal_first_rows", "double_horizontal_first_pixels",
            "double_horizontal_first_pixels_across_planes", "double_horizontal_first_transposed",
            "double_horizontal_first_pairs", "double_horizontal_first_pairs_across_planes",
            NULL}},
        {slots->row_major[PX_FIXED][PX_U8][PX_U8], (const char *const[]){
            "fixed_row_major_gather", "opencv_row_major_gather", "float_row_major_gather",
            "fixed_row_major_coarse", "fixed_row_major_periodic",
            NULL}},
        {slots->halve, (const char *const[]){
            "fixed_two_tap_halve", "opencv_two_tap_halve", "fixed_means_boxes",
            NULL}},
        {slots->permute[PX_FIXED][PX_U8][PX_I16], (const char *const[]){
            "fixed_vertical_first_permuted", "fixed_horizontal_first_permuted",
            NULL}},
        {slots->permute[PX_FLOAT][PX_F32][PX_F32], (const char *const[]){
            "float_vertical_first_permuted", "float_horizontal_first_permuted",
            NULL}},
        {slots->filter_by_lane[PX_U8][PX_I16], (const char *const[]){
            "fixed_vertical_first_rows_by_lane", "fixed_vertical_first_pixels_by_lane",
            "fixed_vertical_first_pixels_by_lane_across_planes", "fixed_vertical_first_transposed_by_lane",
            "fixed_horizontal_first_rows_by_lane", "fixed_horizontal_first_pixels_by_lane",
            "fixed_horizontal_first_pixels_by_lane_across_planes",
            "fixed_horizontal_first_transposed_by_lane",
            NULL}},
    };
    /* clang-format on */
    for (size_t g = 0; g < sizeof groups / sizeof *groups; g++)
        for (const char *const *name = groups[g].names; groups[g].is_present && *name; name++)
            if (!i--) return *name;
    return NULL;
}
