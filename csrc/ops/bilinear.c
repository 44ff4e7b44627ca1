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

px_bilinear_kernel *px_choose_bilinear(const px_resampler *r) {
    const px_resample_plan *plan = r->plan;
    const size_t row_bytes = (size_t)plan->width * (size_t)r->depth.channels * px_width(plan->source);
    if (plan->vertical_first || plan->y.taps > 2 || plan->x.taps > 2 || plan->y.bias || plan->x.bias)
        return NULL;
    if (row_bytes >= PX_GATHER_LIMIT && !pixels_fill_vectors(r)) return NULL;
    switch (plan->arithmetic) {
    case PX_FIXED: return plan->lerps ? r->kernels->bilinear_fixed[plan->source] : NULL;
    case PX_OPENCV: return weights_add_up(&plan->x, 2048) ? r->kernels->bilinear_opencv : NULL;
    case PX_FLOAT:
        return plan->middle == PX_F32 && px_width(plan->result) > 1 ? r->kernels->bilinear_float[plan->source]
                                                                    : NULL;
    default: return NULL;
    }
}

bool px_prepare_bilinear(px_resampler *r) {
    const size_t channels = (size_t)r->depth.channels, width = px_width(r->plan->source);
    r->across_kind = pixels_fill_vectors(r) ? PX_ACROSS_PIXELS : PX_ACROSS_GATHER;
    r->band = PX_BILINEAR_ROWS / 2;
    for (size_t i = 0; r->across_kind == PX_ACROSS_GATHER && i < r->strip_count; i++) {
        px_strip *strip = &r->strips[i];
        const px_pairs pairs = {&r->plan->x, r->plan->arithmetic, strip->begin, strip->end,
                                channels,    strip->origin,       width};
        if (!px_gather_pairs(&strip->gather, r->kernels, &pairs, strip->span * channels * width))
            return false;
    }
    return true;
}
