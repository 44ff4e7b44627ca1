/* Keeping a mean of finite floats finite.
 *
 * Rounded weights can add up to a little more than one, so a mean of values near the largest float can
 * overflow. The kernels do not look for that. The processor's overflow flag says when it may have happened,
 * and then each output that is not finite is computed again here, in a way that cannot overflow. No other
 * output changes, so the bytes do not depend on how rows are shared among threads. */
#include <fenv.h>
#include <float.h>
#include <math.h>

#include "filter.h"

/* Kahan's compensated sum. */
typedef struct {
    double total, lost;
} sum;

static void add(sum *s, double term) {
    const double addend = term - s->lost, total = s->total + addend, error = (total - s->total) - addend;
    *s = (sum){total, isfinite(error) ? error : 0};
}

/* The weights and biases of these plans have the type of the image. */
static double entry(px_type type, const void *table, size_t at) {
    return px_read_real(type, (const char *)table + at * px_width(type));
}

static sum half_of_bias(px_type type, const px_axis *axis, size_t output) {
    return (sum){axis->bias ? entry(type, axis->bias, output) / 2 : 0, 0};
}

/* Computes half the value of output (y, x), whose first sample is at `corner`. Halving keeps the sums from
 * overflowing float64. */
static double half_of_mean(const px_filter *f, size_t y, size_t x, const char *corner, ptrdiff_t row_stride) {
    const px_plan *plan = &f->plan;
    const px_type type = plan->source;
    sum mean = half_of_bias(type, &plan->y, y);
    for (int32_t i = 0; i < plan->y.count[y]; i++) {
        sum row = half_of_bias(type, &plan->x, x);
        for (int32_t t = 0; t < plan->x.count[x]; t++)
            add(&row, px_read_real(type, corner + i * row_stride + t * f->source.seen.pixel_stride) / 2 *
                          entry(type, plan->x.weights, x * (size_t)plan->x.taps + (size_t)t));
        add(&mean, row.total * entry(type, plan->y.weights, y * (size_t)plan->y.taps + (size_t)i));
    }
    return mean.total;
}

/* Stores twice `half`, clamped to the finite range. An infinite half comes from an infinite sample, and stays
 * infinite. If it is NaN, the target holds NaN already. */
static void store_doubled(px_type type, char *target, double half) {
    const double largest = type == PX_F32 ? FLT_MAX : DBL_MAX;
    const double mean = isinf(half) ? half : copysign(PX_MIN(2 * fabs(half), largest), half);
    if (isnan(half)) return;
    if (type == PX_F32)
        px_write_bits(4, target, px_float_bits((float)mean));
    else
        memcpy(target, &mean, sizeof mean);
}

static void recompute_row(px_filter_cursor *c, size_t y, char *target) {
    const px_filter *f = c->filter;
    const px_pattern *pixels = &f->source.seen;
    const px_type type = f->plan.source;
    const int32_t top = f->plan.y.first[y];
    const px_rows rows = px_source_rows(&c->source, top, top + f->plan.y.count[y]);
    const char *row = rows.source + top * rows.source_stride - px_reach_of(pixels, c->strip->span).lowest;
    for (size_t x = c->strip->begin; x < c->strip->end; x++)
        for (size_t channel = 0; channel < f->channels; channel++, target += px_width(type)) {
            if (isfinite(px_read_real(type, target))) continue;
            const char *corner = row + (f->plan.x.first[x] - c->strip->origin) * pixels->pixel_stride +
                                 px_channel_offset(pixels, channel);
            store_doubled(type, target, half_of_mean(f, y, x, corner, rows.source_stride));
        }
}

void px_recompute_overflows(px_filter_cursor *c, size_t y, size_t count, char *target,
                            ptrdiff_t target_stride) {
    /* The cursor remembers, since a row that overflowed in the first pass can serve later outputs too. */
    if (fetestexcept(FE_OVERFLOW)) c->overflowed = true, feclearexcept(FE_OVERFLOW);
    for (size_t i = 0; c->overflowed && i < count; i++)
        recompute_row(c, y + i, target + (ptrdiff_t)i * target_stride);
}
