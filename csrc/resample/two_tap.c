/* Choosing the one-pass kernels for two taps, and building their tables. */
#include "resampler.h"

static bool weights_add_up(const px_axis *x, int32_t one) {
    const int32_t *weights = x->weights;
    int32_t misses = 0;
    for (int32_t o = 0; o < x->outputs; o++) misses |= (weights[2 * o] + weights[2 * o + 1]) ^ one;
    return !misses;
}

static bool pixels_fill_vectors(const px_resampler *r) {
    return (size_t)r->depth.channels * (r->plan->arithmetic == PX_FLOAT ? 4 : 1) >= r->kernels->vector_bytes;
}

px_two_tap_kernel *px_choose_bilinear(const px_resampler *r) {
    const px_resample_plan *plan = r->plan;
    const size_t row_bytes = (size_t)plan->width * (size_t)r->depth.channels * px_width(plan->source);
    if (plan->vertical_first || plan->y.taps > 2 || plan->x.taps > 2 || plan->y.bias || plan->x.bias)
        return NULL;
    if (row_bytes >= PX_GATHER_LIMIT && !pixels_fill_vectors(r)) return NULL;
    switch (plan->arithmetic) {
    case PX_FIXED: return plan->lerps ? r->kernels->resample.two_tap[PX_FIXED][plan->source] : NULL;
    case PX_OPENCV:
        return weights_add_up(&plan->x, 2048) ? r->kernels->resample.two_tap[PX_OPENCV][PX_U8] : NULL;
    case PX_FLOAT:
        return plan->middle == PX_F32 && px_width(plan->result) > 1
                   ? r->kernels->resample.two_tap[PX_FLOAT][plan->source]
                   : NULL;
    default: return NULL;
    }
}

/* A descent stays short rather than read more rows at once than a prefetcher follows, or write many where
 * memory is the limit, as it is for a large float32 result. */
enum { DESCENT_SOURCE_ROWS = 20, MEMORY_BOUND_DESCENT = 12, MANY_FLOATS = 1 << 20 };

static bool is_memory_bound(const px_resampler *r) {
    const double depth = (double)(r->depth.items * r->depth.planes * r->depth.channels);
    return r->plan->result == PX_F32 && depth * r->plan->y.outputs * r->plan->x.outputs > MANY_FLOATS;
}

static bool plan_steps(px_resampler *r) {
    const px_axis y = r->plan->y;
    const px_arithmetic arithmetic = r->plan->arithmetic;
    const size_t outputs = (size_t)y.outputs;
    px_row_step *steps = r->steps = px_allocate(outputs + 1, sizeof *steps);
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
    r->band = PX_MIN(DESCENT_SOURCE_ROWS * outputs / sampled,
                     is_memory_bound(r) ? MEMORY_BOUND_DESCENT : PX_LONGEST_DESCENT);
    r->table_bytes += outputs * sizeof *steps;
    return true;
}

bool px_prepare_bilinear(px_resampler *r) {
    const size_t channels = (size_t)r->depth.channels, width = px_width(r->plan->source);
    r->across_kind = pixels_fill_vectors(r) ? PX_ACROSS_PIXELS : PX_ACROSS_GATHER;
    if (!plan_steps(r)) return false;
    for (size_t i = 0; r->across_kind == PX_ACROSS_GATHER && i < r->strip_count; i++) {
        px_strip *strip = &r->strips[i];
        const px_pairs pairs = {&r->plan->x, r->plan->arithmetic, strip->begin, strip->end,
                                channels,    strip->origin,       width};
        if (!px_gather_pairs(&strip->gather, r->kernels, &pairs, strip->span * channels * width))
            return false;
    }
    return true;
}
