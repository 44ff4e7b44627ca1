/* The inner loops of planning, in plain C for the compiler to vectorise. Loaders plan for every image. */
#include "kernels/lanes.h"

/* sin(pi x), by a series of our own: C libraries differ in the last bit, which can move a weight. */
PX_INLINE double sin_pi(double x) {
    static const double inverse_steps[] = {1 / 420.0, 1 / 342.0, 1 / 272.0, 1 / 210.0, 1 / 156.0,
                                           1 / 110.0, 1 / 72.0,  1 / 42.0,  1 / 20.0,  1 / 6.0};
    double turns = px_rint(x), angle = 3.141592653589793 * (x - turns), square = angle * angle, sum = 1;
    for (int k = 0; k < 10; k++) sum = 1 - sum * (square * inverse_steps[k]);
    return px_rint(turns / 2) * 2 != turns ? -angle * sum : angle * sum;
}

/* Up to a constant factor, for 0 <= x <= radius. The cubic is in factors, which makes its zeros exact. */
PX_INLINE double filter_at(px_interpolation filter, double x, double radius, double a) {
    if (filter == PX_BILINEAR) return 1 - x;
    if (filter == PX_BICUBIC)
        return x < 1 ? (x - 1) * (((a + 2) * x - 1) * x - 1) : a * (x - 1) * (x - 2) * (x - 2);
    return x ? sin_pi(x) * sin_pi(x / radius) * radius / (x * x) : 9.869604401089358;
}

PX_INLINE void weigh_as(px_interpolation filter, double radius, px_weighing w, int32_t t,
                        double *restrict weights, double *restrict totals, double *restrict counts) {
    for (size_t o = 0; o < w.outputs; o++) {
        const double x = fabs(w.starts[o] + t - w.fractions[o]) * w.narrowing;
        const double weight = weights[o] = filter_at(filter, PX_MIN(x, radius), radius, w.cubic_a);
        totals[o] += weight, counts[o] = PX_MAX(counts[o], weight != 0 ? t + 1.0 : 0.0);
    }
}

static void weigh(double *weights, int32_t t, const px_weighing *w) {
    PX_REQUIRE(w->filter != PX_NEAREST && w->filter != PX_AREA);
    if (w->filter == PX_BILINEAR)
        weigh_as(PX_BILINEAR, 1, *w, t, weights, w->totals, w->counts);
    else if (w->filter == PX_BICUBIC)
        weigh_as(PX_BICUBIC, 2, *w, t, weights, w->totals, w->counts);
    else
        weigh_as(PX_LANCZOS, w->radius, *w, t, weights, w->totals, w->counts);
}

static void divide_weights(double *restrict weights, const double *restrict totals, double *restrict largest,
                           double *restrict gains, size_t outputs) {
    for (size_t o = 0; o < outputs; o++) {
        const double size = fabs(weights[o] /= totals[o]);
        largest[o] = PX_MAX(size, largest[o]), gains[o] += size;
    }
}

static void round_weights(int32_t *restrict target, size_t stride, const double *restrict weights,
                          double *restrict sums, double one, size_t outputs) {
    for (size_t o = 0; o < outputs; o++)
        target[o * stride] = (int32_t)px_next_weight(&sums[o], weights[o] * one);
}

INSTALLER(weights) {
    table->resample.weigh = weigh, table->resample.divide_weights = divide_weights,
    table->resample.round_weights = round_weights;
}
