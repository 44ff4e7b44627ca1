/* The plan fixes the arithmetic and the order of the passes from types, options and geometry alone. No
 * instruction set, layout or device enters here, which is why they all give the same bytes. */
#include <math.h>
#include <stdlib.h>

#include "taps.h"

/* What fixed point may add to the half level of the final rounding, out of the 0.65 that is promised. */
#define FIXED_ERROR_BUDGET 0.14
/* The most fraction bits with which the sums of the two passes fit int32. */
enum { FIRST_PASS_BITS = 22, SECOND_PASS_BITS = 16 };

typedef struct {
    px_axis *axis;
    px_exact_taps exact;
} pass;

static bool allocate_weights(px_axis *axis, int32_t taps, size_t width, bool bordered) {
    const size_t count = (size_t)axis->outputs * (size_t)taps;
    px_free(axis->weights);
    axis->weights = px_allocate(count + (size_t)axis->outputs, width);
    if (!axis->weights) return false;
    memset(axis->weights, 0, count * width);
    axis->taps = taps;
    axis->bias = bordered ? (char *)axis->weights + count * width : NULL;
    return true;
}

static bool store_reals(const pass *p, size_t width, double border_value) {
    px_axis *axis = p->axis;
    if (!allocate_weights(axis, p->exact.taps, width, p->exact.bordered)) return false;
    for (size_t o = 0; o < (size_t)axis->outputs; o++) {
        const double *from = p->exact.weights + o, outside = p->exact.outside[o];
        const size_t at = o * (size_t)axis->taps;
        for (int32_t t = 0; t < axis->count[o]; t++)
            if (width == 4)
                ((float *)axis->weights)[at + t] = (float)from[t * p->exact.outputs];
            else
                ((double *)axis->weights)[at + t] = from[t * p->exact.outputs];
        const double bias = outside ? outside * border_value : -0.0;
        if (axis->bias && width == 4)
            ((float *)axis->bias)[o] = (float)bias;
        else if (axis->bias)
            ((double *)axis->bias)[o] = bias;
    }
    return true;
}

static int32_t bits_that_fit(double largest, int32_t most) {
    while (largest * (double)(1 << most) > INT16_MAX - 1) most--;
    return most;
}

/* Over all outputs: the worst error in levels, and the largest sum of the sizes of the weights. */
typedef struct {
    double error, gain;
} accuracy;

/* One tap of every output. Rounding the running sum, rather than each weight, makes them add up to one, so
 * that a flat image stays flat. */
static void round_tap(size_t outputs, double one, const double *restrict weights, double *restrict sums,
                      double *restrict errors, double *restrict gains, int32_t *restrict to, size_t stride) {
    for (size_t o = 0; o < outputs; o++) {
        const double exact = weights[o] * one, weight = px_rint(sums[o] + exact) - px_rint(sums[o]);
        sums[o] += exact, errors[o] += fabs(weight - exact), gains[o] += fabs(weight);
        to[o * stride] = (int32_t)weight;
    }
}

static bool store_fixed(const pass *p, int32_t bits, int32_t border_value, accuracy *worst) {
    px_axis *axis = p->axis;
    const double one = 1 << bits;
    const size_t n = p->exact.outputs, taps = (size_t)p->exact.taps;
    double *const sums = p->exact.spare, *const errors = sums + n, *const gains = errors + n;
    if (!allocate_weights(axis, p->exact.taps, 4, p->exact.bordered)) return false;
    memset(sums, 0, 3 * n * sizeof *sums);
    for (size_t o = 0; axis->bias && o < n; o++) {
        const double sum = sums[o] = p->exact.outside[o] * one, rounded = px_rint(sum);
        errors[o] = fabs(rounded - sum), gains[o] = fabs(sum);
        ((int32_t *)axis->bias)[o] = (int32_t)rounded * border_value;
    }
    for (size_t t = 0; t < taps; t++)
        round_tap(n, one, p->exact.weights + t * n, sums, errors, gains, (int32_t *)axis->weights + t, taps);
    /* The errors add up to zero, so pixels can exploit only half of them. */
    *worst = (accuracy){255 * px_largest(errors, n) / 2 / one, px_largest(gains, n) / one};
    return true;
}

/* store_fixed for two positive taps inside the image, whose error is always within the budget. */
static bool store_lerps(const pass *p) {
    if (!allocate_weights(p->axis, 2, 4, false)) return false;
    int32_t *weights = p->axis->weights;
    for (size_t o = 0, outputs = (size_t)p->axis->outputs; o < outputs; o++) {
        weights[2 * o] = (int32_t)px_rint(p->exact.weights[o] * (1 << PX_TWO_TAP_BITS));
        weights[2 * o + 1] = (1 << PX_TWO_TAP_BITS) - weights[2 * o];
    }
    return true;
}

static bool plan_reals(px_resample_plan *plan, const pass passes[2], const px_resample_spec *spec) {
    const bool precise = !px_has_lanes(spec->type);
    const bool pillow = spec->like == PX_LIKE_PILLOW12 || spec->like == PX_LIKE_PILLOW13;
    plan->arithmetic = precise ? PX_DOUBLE : PX_FLOAT;
    plan->middle = pillow && !px_is_float(spec->type) ? spec->type : precise ? PX_F64 : PX_F32;
    plan->result = spec->unrounded ? PX_F32 : spec->type;
    return store_reals(&passes[0], precise ? 8 : 4, spec->border_value) &&
           store_reals(&passes[1], precise ? 8 : 4, spec->border_value);
}

/* 8-bit samples, with int16 between the passes; float32 where that would miss the promised accuracy. */
static bool plan_fixed(px_resample_plan *plan, const pass passes[2], const px_resample_spec *spec,
                       bool two_taps) {
    const int32_t border_value = (int32_t)spec->border_value + (spec->type == PX_I8 ? 128 : 0);
    accuracy worst[2] = {{0, 1}, {0, 1}};
    for (int i = 0; i < 2; i++) {
        int32_t bits = two_taps
                           ? PX_TWO_TAP_BITS
                           : bits_that_fit(passes[i].exact.largest, i ? SECOND_PASS_BITS : FIRST_PASS_BITS);
        px_axis *axis = passes[i].axis;
        const bool lerps = two_taps && passes[i].exact.taps == 2 && !passes[i].exact.bordered;
        if (!(lerps ? store_lerps(&passes[i])
                    : store_fixed(&passes[i], bits, border_value << (i * PX_MIDDLE_BITS), &worst[i])))
            return false;
        axis->shift = bits + (i ? PX_MIDDLE_BITS : -PX_MIDDLE_BITS);
        /* The two-tap kernels round twice in the second pass, which comes to a slightly larger rounder. */
        axis->rounder = (1 << (axis->shift - 1)) + (i && two_taps ? 1 << (bits - 1) : 0);
    }
    plan->arithmetic = PX_FIXED, plan->middle = PX_I16, plan->lerps = two_taps;
    double error =
        (worst[0].error + 0.5 / (1 << PX_MIDDLE_BITS)) * worst[1].gain + worst[1].error * worst[0].gain;
    /* Overshoot must leave the first pass within int16, since kernels do not all saturate it. */
    bool sums_fit = worst[0].gain * worst[1].gain < 2.9;
    return (error <= FIXED_ERROR_BUDGET && sums_fit) || plan_reals(plan, passes, spec);
}

/* Pillow and torch round each weight by itself, and clip to uint8 between the passes. */
static bool plan_bytes(px_resample_plan *plan, const pass passes[2], const px_resample_spec *spec) {
    plan->arithmetic = PX_FIXED;
    for (const pass *p = passes; p < passes + 2; p++) {
        px_axis *axis = p->axis;
        int32_t bits = FIRST_PASS_BITS;
        while (spec->like == PX_LIKE_TORCH && p->exact.largest * (1 << bits) + 0.5 >= 1 << 15) bits--;
        if (!allocate_weights(axis, p->exact.taps, 4, false)) return false;
        axis->shift = bits, axis->rounder = 1 << (bits - 1);
        for (size_t o = 0; o < (size_t)axis->outputs; o++)
            for (int32_t t = 0; t < axis->count[o]; t++) {
                double weight = p->exact.weights[(size_t)t * p->exact.outputs + o] * (1 << bits);
                ((int32_t *)axis->weights)[o * (size_t)axis->taps + t] =
                    (int32_t)(weight + copysign(0.5, weight));
            }
    }
    return true;
}

static bool plan_filter(px_resample_plan *plan, const px_resample_spec *spec) {
    pass y = {&plan->y, {.first = plan->y.first, .count = plan->y.count}};
    pass x = {&plan->x, {.first = plan->x.first, .count = plan->x.count}};
    bool planned = px_fill_taps(&y.exact, spec, &spec->y) && px_fill_taps(&x.exact, spec, &spec->x);
    if (planned && px_preset_halves_unevenly(spec)) {
        px_preset_nudge_ties(&y.exact, &spec->y), px_preset_nudge_ties(&x.exact, &spec->x);
        plan->vertical_first = true;
        planned = plan_reals(plan, (pass[]){y, x},
                             &(px_resample_spec){.type = PX_U8, .border_value = PX_TIE_NUDGE});
    } else if (planned) {
        const bool fixed = px_width(spec->type) == 1 && !spec->unrounded;
        const bool two_taps = y.exact.taps <= 2 && x.exact.taps <= 2 &&
                              (spec->interpolation == PX_BILINEAR || spec->interpolation == PX_AREA);
        const bool preset_order = spec->like > PX_LIKE_OPENCV && !px_is_float(spec->type);
        /* The horizontal pass costs more, so it goes where there are fewer rows. Two taps are the exception:
         * they run as one pass, which reads only the rows and pixels that count. */
        plan->vertical_first =
            preset_order ? px_preset_vertical_first(spec)
                         : !(two_taps && px_has_lanes(spec->type)) && spec->y.output < spec->y.input;
        const pass passes[2] = {plan->vertical_first ? y : x, plan->vertical_first ? x : y};
        planned = !fixed         ? plan_reals(plan, passes, spec)
                  : preset_order ? plan_bytes(plan, passes, spec)
                                 : plan_fixed(plan, passes, spec, two_taps);
    }
    px_free(y.exact.outside), px_free(x.exact.outside);
    return planned;
}

static bool plan_passes(px_resample_plan *plan, const px_resample_spec *spec) {
    if (spec->interpolation == PX_NEAREST) {
        px_fill_nearest(plan->y.first, spec, &spec->y), px_fill_nearest(plan->x.first, spec, &spec->x);
        for (int32_t o = 0; o < plan->y.outputs; o++) plan->y.count[o] = 1;
        for (int32_t o = 0; o < plan->x.outputs; o++) plan->x.count[o] = 1;
        return true;
    }
    if (spec->like == PX_LIKE_OPENCV && spec->type == PX_U8 && !px_preset_halves_unevenly(spec) &&
        (spec->interpolation == PX_BILINEAR || px_preset_area_is_linear(spec))) {
        plan->arithmetic = PX_OPENCV, plan->middle = PX_I16;
        if (!allocate_weights(&plan->y, 2, 4, false) || !allocate_weights(&plan->x, 2, 4, false))
            return false;
        px_preset_opencv_axis(&plan->y, spec, &spec->y), px_preset_opencv_axis(&plan->x, spec, &spec->x);
        return true;
    }
    return plan_filter(plan, spec);
}

static bool start_axis(px_axis *axis, const px_extent *extent) {
    *axis = (px_axis){.outputs = extent->output,
                      .taps = 1,
                      .first = px_allocate((size_t)extent->output, 2 * sizeof(int32_t))};
    if (axis->first) axis->count = axis->first + extent->output;
    return axis->first;
}

/* The arithmetic was chosen for the whole axis, so a crop holds exactly the pixels of the whole result.
 * Returns the bytes that the axis holds. */
static size_t keep_outputs(px_axis *axis, const px_extent *extent, size_t width) {
    const size_t start = (size_t)extent->start, kept = (size_t)extent->kept, row = (size_t)axis->taps * width;
    if (start) {
        memmove(axis->first, axis->first + start, kept * sizeof(int32_t));
        memmove(axis->count, axis->count + start, kept * sizeof(int32_t));
        if (axis->weights) memmove(axis->weights, (char *)axis->weights + start * row, kept * row);
        if (axis->bias) memmove(axis->bias, (char *)axis->bias + start * width, kept * width);
    }
    axis->outputs = extent->kept;
    return (size_t)extent->output * (row + width + 2 * sizeof(int32_t));
}

px_resample_plan *px_resample_plan_new(const px_resample_spec *spec) {
    px_resample_plan *plan = calloc(1, sizeof *plan);
    if (!plan) return NULL;
    plan->source = plan->middle = plan->result = spec->type;
    plan->height = spec->y.input, plan->width = spec->x.input;
    uint64_t mode = px_enter_ieee_mode();
    bool planned =
        start_axis(&plan->y, &spec->y) && start_axis(&plan->x, &spec->x) && plan_passes(plan, spec);
    px_leave_ieee_mode(mode);
    if (!planned) {
        px_resample_plan_free(plan);
        return NULL;
    }
    const size_t width = plan->arithmetic == PX_DOUBLE ? 8 : 4;
    plan->bytes = keep_outputs(&plan->y, &spec->y, width) + keep_outputs(&plan->x, &spec->x, width);
    return plan;
}

void px_resample_plan_free(px_resample_plan *plan) {
    if (!plan) return;
    px_free(plan->y.first), px_free(plan->y.weights), px_free(plan->x.first), px_free(plan->x.weights);
    free(plan);
}
