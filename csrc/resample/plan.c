/* The plan fixes the arithmetic and the order of the passes from types, options and geometry alone. No
 * instruction set, layout or device has a say, which is why they all give the same bytes.
 *
 * Tables hold only the outputs that are kept. The arithmetic is still chosen for the whole axis, so that a
 * crop has exactly the pixels of the whole result. */
#include <math.h>

#include "taps.h"

/* The manual promises 0.65 of a level. The final rounding takes 0.5 of that, and fixed point may add this
 * much. */
#define FIXED_ERROR_BUDGET 0.14
/* A filter's gain G is the sum of the magnitudes of its weights, so its positive weights add up to (1 + G)
 * / 2. While G < 3.01, 8-bit samples with PX_MIDDLE_BITS of fraction stay within int16 between the passes,
 * and within int32 in the second. The limit is a little lower, to leave room for the rounding constants. */
#define LARGEST_FIXED_GAIN 2.9
/* The most fraction bits with which the sums of the two passes fit int32. */
enum { FIRST_PASS_BITS = 22, SECOND_PASS_BITS = 16 };
enum { SURVEYED_AT_ONCE = 1024 };

/* One axis while it is being planned. */
typedef struct {
    const px_geometry *geometry;
    const px_extent *extent;
    px_axis *axis;
    px_exact_taps kept;
    /* These describe the whole axis, not only the outputs that are kept: the most taps of an output, the
     * fraction bits of its weights, the largest weight, the largest gain, and the most error in levels
     * that rounding the weights can cause. The last two start as upper bounds, and measure_rounding measures
     * them. */
    int32_t taps, bits;
    double largest, gain, error;
} pass;

static void record_extremes(pass *p, const px_exact_taps *taps) {
    p->taps = PX_MAX(p->taps, taps->taps), p->largest = PX_MAX(p->largest, taps->largest);
    p->gain = PX_MAX(p->gain, taps->gain);
}

static void measure_rounding(pass *p, const px_exact_taps *taps) {
    const double one = 1 << p->bits;
    for (size_t o = 0; o < taps->outputs; o++) {
        double sum = taps->outside[o] * one, error = fabs(px_rint(sum) - sum), gain = fabs(sum);
        for (size_t t = 0; t < (size_t)taps->taps; t++) {
            const double exact = taps->weights[t * taps->outputs + o] * one,
                         weight = px_next_weight(&sum, exact);
            error += fabs(weight - exact), gain += fabs(weight);
        }
        /* The weights' errors add up to zero, so the worst image, of 0 and 255, collects only the positive
         * half of them. */
        p->error = PX_MAX(p->error, 255 * error / 2 / one), p->gain = PX_MAX(p->gain, gain / one);
    }
}

/* Calls `visit` with the taps of outputs begin..end, a block at a time. Away from the edges the exact
 * positions repeat with a period, so only one period of those outputs is visited. */
static bool survey(pass *p, int64_t begin, int64_t end, void (*visit)(pass *, const px_exact_taps *)) {
    const px_extent *e = p->extent;
    int64_t skipped_from = end, skipped_to = end;
    if (end - begin > SURVEYED_AT_ONCE && e->step && !p->geometry->filter.like) {
        int64_t divisor = e->step;
        for (int64_t rest = e->unit, next; rest; divisor = rest, rest = next) next = divisor % rest;
        const int64_t edge = (px_profile_of(p->geometry, e).span + 1) * (e->unit / e->step + 1);
        skipped_from = begin + edge + e->unit / divisor, skipped_to = end - edge;
    }
    for (int64_t o = begin; o < end; o = o < skipped_from ? o : PX_MAX(o, skipped_to)) {
        px_exact_taps taps;
        const int32_t count = (int32_t)PX_MIN(end - o, SURVEYED_AT_ONCE);
        if (!px_fill_taps(&taps, p->geometry, e, (int32_t)o, count)) return false;
        visit(p, &taps), px_free_taps(&taps), o += count;
    }
    return true;
}

static bool fill_pass(pass *p) {
    const px_extent *e = p->extent;
    if (!px_fill_taps(&p->kept, p->geometry, e, e->start, e->kept)) return false;
    /* The counts follow `first` in both tables. */
    memcpy(p->axis->first, p->kept.first, 2 * (size_t)e->kept * sizeof(int32_t));
    record_extremes(p, &p->kept);
    return survey(p, e->begin, e->start, record_extremes) &&
           survey(p, e->start + e->kept, e->end, record_extremes);
}

/* The biases of a constant border follow the weights in the same block. */
static bool allocate_weights(px_axis *axis, int32_t taps, size_t width, bool bordered) {
    axis->weights = px_allocate((size_t)taps + 1, (size_t)axis->outputs * width);
    axis->taps = taps;
    if (axis->weights && bordered)
        axis->bias = (char *)axis->weights + (size_t)axis->outputs * (size_t)taps * width;
    return axis->weights;
}

PX_INLINE void store_real(void *table, size_t width, size_t at, double value) {
    if (width == 4)
        ((float *)table)[at] = (float)value;
    else
        ((double *)table)[at] = value;
}

static bool store_reals(const pass *p, size_t width, bool nudges_ties) {
    px_axis *axis = p->axis;
    const size_t n = p->kept.outputs, taps = (size_t)p->kept.taps;
    const double gain = p->extent == &p->geometry->y ? 1 << p->geometry->spare_bits : 1;
    if (!allocate_weights(axis, p->kept.taps, width, p->kept.bordered || nudges_ties)) return false;
    for (size_t t = 0; t < taps; t++)
        for (size_t o = 0; o < n; o++)
            store_real(axis->weights, width, o * taps + t, gain * p->kept.weights[t * n + o]);
    for (size_t o = 0; axis->bias && o < n; o++) {
        const double outside = p->kept.outside[o],
                     bias = outside ? outside * p->geometry->filter.border_value : -0.0;
        store_real(axis->bias, width, o, nudges_ties ? px_preset_nudge_ties(axis->count[o]) : bias);
    }
    return true;
}

/* Says whether a mean of finite floats can overflow. Area and bilinear have no negative weights, so they take
 * means. Plain bilinear cannot overflow: the largest float times a weight rounds down by a whole unit in that
 * weight's last place, which is more than the rounding of two weights can add. float16 is summed in float32,
 * and rounds back to a finite number. */
static bool mean_can_overflow(const px_filter_spec *f) {
    const bool is_plain = !f->antialias && !f->like && f->border != PX_CONSTANT;
    return (f->type == PX_F32 || f->type == PX_F64) &&
           (f->interpolation == PX_AREA || (f->interpolation == PX_BILINEAR && !is_plain));
}

static void choose_reals(px_plan *plan, const px_filter_spec *filter, px_quirks quirks) {
    plan->arithmetic = px_has_lanes(plan->source) ? PX_FLOAT : PX_DOUBLE;
    plan->middle = quirks.narrow_middle ? plan->source : plan->arithmetic == PX_FLOAT ? PX_F32 : PX_F64;
    if (filter->unrounded) plan->result = PX_F32;
    plan->saturates = mean_can_overflow(filter);
}

static bool plan_reals(px_plan *plan, const pass passes[2], px_quirks quirks) {
    choose_reals(plan, &passes->geometry->filter, quirks);
    const size_t width = plan->arithmetic == PX_FLOAT ? 4 : 8;
    return store_reals(&passes[0], width, quirks.nudges_ties) &&
           store_reals(&passes[1], width, quirks.nudges_ties);
}

static bool store_fixed(const pass *p, int32_t border_value) {
    px_axis *axis = p->axis;
    const double one = 1 << p->bits;
    if (!allocate_weights(axis, p->kept.taps, 4, p->kept.bordered)) return false;
    for (int32_t o = 0; axis->bias && o < axis->outputs; o++)
        ((int32_t *)axis->bias)[o] = (int32_t)px_rint(p->kept.outside[o] * one) * border_value;
    px_active_kernels()->resample.round_weights(axis->weights, &p->kept, one);
    return true;
}

/* Says whether fixed point keeps the promised accuracy, and its sums within their types. The error counts
 * each pass's rounded weights and the rounding between the passes, each times the other pass's gain. */
static bool suits_fixed_point(const pass p[2]) {
    const double error = (p[0].error + 0.5 / (1 << PX_MIDDLE_BITS)) * p[1].gain + p[1].error * p[0].gain;
    return error <= FIXED_ERROR_BUDGET && p[0].gain * p[1].gain < LARGEST_FIXED_GAIN;
}

static void choose_fixed(px_plan *plan, int32_t first_bits, int32_t second_bits, bool two_taps) {
    px_axis *first = plan->vertical_first ? &plan->y : &plan->x;
    px_axis *second = plan->vertical_first ? &plan->x : &plan->y;
    plan->arithmetic = PX_FIXED, plan->middle = PX_I16, plan->blends = two_taps;
    first->shift = first_bits - PX_MIDDLE_BITS, first->rounder = 1 << (first->shift - 1);
    second->shift = second_bits + PX_MIDDLE_BITS, second->rounder = 1 << (second->shift - 1);
    /* The two-tap kernels round twice in the second pass, which comes to a slightly larger rounder. */
    if (two_taps) second->rounder += 1 << (PX_TWO_TAP_BITS - 1);
}

/* Plans 8-bit samples in fixed point, with int16 between the passes. It falls back to float32 where that
 * would miss the promised accuracy. */
static bool plan_fixed(px_plan *plan, pass passes[2], bool two_taps) {
    for (pass *p = passes; p < passes + 2; p++) {
        p->bits = two_taps ? PX_TWO_TAP_BITS : p == passes ? FIRST_PASS_BITS : SECOND_PASS_BITS;
        while (!two_taps && p->largest * (1 << p->bits) > INT16_MAX - 1) p->bits--;
        /* Each rounding of the running sum moves two weights by up to half a unit. */
        const double slack = (p->taps - (p->geometry->filter.border != PX_CONSTANT)) / (double)(1 << p->bits);
        p->error = 255 * slack / 2, p->gain += slack;
    }
    if (!suits_fixed_point(passes)) {
        for (pass *p = passes; p < passes + 2; p++) {
            p->error = p->gain = 0;
            if (!survey(p, p->extent->begin, p->extent->end, measure_rounding)) return false;
        }
        if (!suits_fixed_point(passes)) return plan_reals(plan, passes, (px_quirks){0});
    }
    choose_fixed(plan, passes[0].bits, passes[1].bits, two_taps);
    const int32_t border_value =
        (int32_t)passes->geometry->filter.border_value + (plan->source == PX_I8 ? 128 : 0);
    return store_fixed(&passes[0], border_value) &&
           store_fixed(&passes[1], border_value * (1 << PX_MIDDLE_BITS));
}

/* Plans 8-bit samples as Pillow and torch do, which round and clip them to 8 bits between the passes too. */
static bool plan_bytes(px_plan *plan, const pass passes[2], px_quirks quirks) {
    plan->arithmetic = PX_FIXED;
    for (const pass *p = passes; p < passes + 2; p++) {
        const size_t n = p->kept.outputs, taps = (size_t)p->kept.taps;
        int32_t bits = FIRST_PASS_BITS;
        while (quirks.short_weights && p->largest * (1 << bits) + 0.5 >= 1 << 15) bits--;
        if (!allocate_weights(p->axis, p->kept.taps, 4, false)) return false;
        p->axis->shift = bits, p->axis->rounder = 1 << (bits - 1);
        for (size_t t = 0; t < taps; t++)
            for (size_t o = 0; o < n; o++) {
                const double weight = p->kept.weights[t * n + o] * (1 << bits);
                ((int32_t *)p->axis->weights)[o * taps + t] = (int32_t)(weight + copysign(0.5, weight));
            }
    }
    return true;
}

static bool has_bytes(const px_filter_spec *filter) {
    return px_width(filter->type) == 1 && !filter->unrounded;
}

/* The horizontal pass costs more, so it goes where there are fewer rows. Two taps are the exception: they run
 * as one pass, which reads only the rows and pixels that count. */
static bool vertical_goes_first(const px_geometry *g, bool two_taps) {
    const bool down_memory_first =
        (g->turned ? g->x : g->y).shrinks && !(two_taps && px_has_lanes(g->filter.type));
    return down_memory_first != g->turned;
}

static bool plan_filter(px_plan *plan, const px_geometry *g, px_quirks quirks) {
    pass y = {.geometry = g, .extent = &g->y, .axis = &plan->y},
         x = {.geometry = g, .extent = &g->x, .axis = &plan->x};
    bool planned = fill_pass(&y) && fill_pass(&x);
    if (planned) {
        const bool fixed = has_bytes(&g->filter) && !quirks.nudges_ties;
        const bool two_taps = y.taps <= 2 && x.taps <= 2 &&
                              (g->filter.interpolation == PX_BILINEAR || g->filter.interpolation == PX_AREA);
        plan->vertical_first = quirks.sets_order ? quirks.vertical_first : vertical_goes_first(g, two_taps);
        pass passes[2] = {plan->vertical_first ? y : x, plan->vertical_first ? x : y};
        planned = !fixed                 ? plan_reals(plan, passes, quirks)
                  : quirks.narrow_middle ? plan_bytes(plan, passes, quirks)
                                         : plan_fixed(plan, passes, two_taps);
    }
    px_free_taps(&y.kept), px_free_taps(&x.kept);
    return planned;
}

static bool plan_passes(px_plan *plan, const px_geometry *g) {
    const px_quirks quirks = px_quirks_of(g);
    if (g->filter.interpolation == PX_NEAREST) {
        px_fill_nearest(plan->y.first, g, &g->y), px_fill_nearest(plan->x.first, g, &g->x);
        for (int32_t o = 0; o < g->y.kept; o++) plan->y.count[o] = 1;
        for (int32_t o = 0; o < g->x.kept; o++) plan->x.count[o] = 1;
        return true;
    }
    if (!quirks.opencv_taps) return plan_filter(plan, g, quirks);
    plan->arithmetic = PX_OPENCV, plan->middle = PX_I16;
    if (!allocate_weights(&plan->y, 2, 4, false) || !allocate_weights(&plan->x, 2, 4, false)) return false;
    px_preset_fill_opencv_axis(&plan->y, g, &g->y), px_preset_fill_opencv_axis(&plan->x, g, &g->x);
    return true;
}

bool px_plan_init(px_plan *plan, const px_geometry *g) {
    const px_type type = g->filter.type;
    const size_t rows = (size_t)g->y.kept, columns = (size_t)g->x.kept;
    int32_t *spans = px_allocate(rows + columns, 2 * sizeof(int32_t));
    *plan = (px_plan){.source = type, .middle = type, .result = type};
    if (!spans) return false;
    plan->y = (px_axis){.outputs = g->y.kept, .taps = 1, .first = spans, .count = spans + rows};
    plan->x = (px_axis){
        .outputs = g->x.kept, .taps = 1, .first = spans + 2 * rows, .count = spans + 2 * rows + columns};
    const uint64_t mode = px_enter_ieee_mode();
    const bool planned = plan_passes(plan, g);
    px_leave_ieee_mode(mode);
    return planned;
}

void px_plan_outline(px_plan *plan, const px_geometry *g) {
    *plan = (px_plan){.source = g->filter.type, .middle = g->filter.type, .result = g->filter.type};
    if (g->filter.interpolation == PX_NEAREST) return;
    plan->vertical_first = vertical_goes_first(g, true);
    if (has_bytes(&g->filter))
        choose_fixed(plan, PX_TWO_TAP_BITS, PX_TWO_TAP_BITS, true);
    else
        choose_reals(plan, &g->filter, (px_quirks){0});
}

size_t px_plan_bytes(const px_plan *plan) {
    return px_allocated_bytes(PX_MIN(plan->y.first, plan->x.first)) + px_allocated_bytes(plan->y.weights) +
           px_allocated_bytes(plan->x.weights);
}

void px_plan_free(px_plan *plan) {
    /* Both axes share one block, and either may come first. */
    px_free(PX_MIN(plan->y.first, plan->x.first));
    px_free(plan->y.weights), px_free(plan->x.weights);
}
