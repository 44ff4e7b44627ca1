/* The inner loops of planning, in plain C for the compiler to vectorise. Their speed matters because a
 * data loader plans anew for each image. */
#include "kernels/lanes.h"

enum { LANCZOS_BLOCK = 128 };

/* Each round doubles the number of known positions, by adding one offset to all of them. So the inner loop
 * has no dependency between its iterations, and vectorises. The remainders are whole numbers, so no error
 * builds up. */
static void step_along(int32_t *pixels, double *remainders, size_t count, int64_t step, int64_t unit) {
    const double whole = (double)unit;
    int64_t further = step / unit, rest = step % unit;
    for (size_t known = 1; known < count; known *= 2) {
        int32_t *restrict next_pixels = pixels + known;
        double *restrict next_remainders = remainders + known;
        for (size_t o = 0, n = PX_MIN(known, count - known); o < n; o++) {
            const double sum = remainders[o] + (double)rest, carry = sum >= whole ? 1 : 0;
            next_remainders[o] = sum - carry * whole,
            next_pixels[o] = pixels[o] + (int32_t)further + (int32_t)carry;
        }
        further += further + (2 * rest >= unit), rest += 2 * rest >= unit ? rest - unit : rest;
    }
}

static void weigh_two_taps(const px_exact_taps *taps, double unit) {
    double *restrict left = taps->weights, *restrict right = left + taps->outputs;
    for (size_t o = 0, n = taps->outputs; o < n; o++) {
        right[o] = taps->fractions[o] / unit, left[o] = 1 - right[o];
        taps->count[o] = right[o] ? 2 : 1;
    }
}

/* Turns distances into Lanczos weights, up to a constant factor. The sines come from a Taylor series, since C
 * libraries differ in the last bit. The series advances a few terms at a time over the whole block, so that
 * the processor can overlap the work on different distances. */
static void lanczos(double *restrict x, size_t count, double radius) {
    static const double inverse_steps[] = {1 / 420.0, 1 / 342.0, 1 / 272.0, 1 / 210.0, 1 / 156.0,
                                           1 / 110.0, 1 / 72.0,  1 / 42.0,  1 / 20.0,  1 / 6.0};
    double angles[2 * LANCZOS_BLOCK], sums[2 * LANCZOS_BLOCK];
    for (size_t i = 0; i < count; i++) angles[i] = x[i], angles[count + i] = x[i] / radius;
    for (size_t i = 0; i < 2 * count; i++) {
        const double turns = px_rint(angles[i]), angle = 3.141592653589793 * (angles[i] - turns);
        angles[i] = px_rint(turns / 2) * 2 != turns ? -angle : angle, sums[i] = 1;
    }
    for (const double *steps = inverse_steps; steps < inverse_steps + 10; steps += 5)
        for (size_t i = 0; i < 2 * count; i++)
            for (int k = 0; k < 5; k++) sums[i] = 1 - sums[i] * (angles[i] * angles[i] * steps[k]);
    for (size_t i = 0; i < count; i++) {
        const double sines = angles[i] * sums[i] * (angles[count + i] * sums[count + i]);
        x[i] = x[i] ? sines * radius / (x[i] * x[i]) : 9.869604401089358;
    }
}

/* The cubic is written as a product, which makes its zeros exact. */
PX_INLINE double cubic(double x, double a) {
    return x < 1 ? (x - 1) * (((a + 2) * x - 1) * x - 1) : a * (x - 1) * (x - 2) * (x - 2);
}

/* Computes tap t of all n outputs. For area, a footprint runs from `fractions` to `offsets`. For other
 * filters, the sample lies at `fractions`, and tap 0 at `offsets`. */
PX_INLINE void weigh_tap(px_interpolation filter, px_profile p, size_t n, double t, double *restrict weights,
                         const double *restrict offsets, const double *restrict fractions,
                         double *restrict totals, double *restrict counts) {
    const double narrowing = 1 / p.widening;
    for (size_t o = 0; filter == PX_LANCZOS && o < n; o++)
        weights[o] = PX_MIN(fabs(offsets[o] + t - fractions[o]) * narrowing, p.radius);
    for (size_t o = 0; filter == PX_LANCZOS && o < n; o += LANCZOS_BLOCK)
        lanczos(weights + o, PX_MIN(n - o, LANCZOS_BLOCK), p.radius);
    for (size_t o = 0; o < n; o++) {
        const double x = PX_MIN(fabs(offsets[o] + t - fractions[o]) * narrowing, p.radius);
        const double overlap = PX_MIN(offsets[o], (t + 1) * p.unit) - PX_MAX(fractions[o], t * p.unit);
        const double weight = weights[o] = filter == PX_AREA       ? PX_MAX(overlap, 0)
                                           : filter == PX_BILINEAR ? 1 - x
                                           : filter == PX_BICUBIC  ? cubic(x, p.cubic_a)
                                                                   : weights[o];
        totals[o] += weight, counts[o] = PX_MAX(counts[o], weight != 0 ? t + 1 : 0);
    }
}

/* The sum of the weights of all the pixels from `distance` on, at a cost that does not depend on their
 * number. They are cut into blocks that straddle no knot of the filter, and each block is summed by Gauss's
 * three-point rule for sums. That is exact for bilinear and bicubic, and within 1e-14 for Lanczos. */
static double sum_of_tail(px_profile p, double distance) {
    enum { BLOCKS_PER_LOBE = 64 };
    double sum = 0, begin = 0;
    for (int block = 1; block <= p.radius * BLOCKS_PER_LOBE; block++) {
        const double end = (double)-px_floor(distance - block * p.widening / BLOCKS_PER_LOBE),
                     n = end - begin;
        if (n <= 0) continue;
        const double centre = distance + begin + (n - 1) / 2, squared_gap = fabs(3 * n * n - 7) / 20;
        const double outer_share = (n * n - 1) / (24 * squared_gap);
        double x[3];
        EACH(k, 3) x[k] = (centre + (k - 1) * sqrt(squared_gap)) / p.widening;
        if (p.filter == PX_LANCZOS)
            lanczos(x, 3, p.radius);
        else
            EACH(k, 3) x[k] = p.filter == PX_BILINEAR ? 1 - x[k] : cubic(x[k], p.cubic_a);
        sum += n * (x[1] + outer_share * (x[0] + x[2] - 2 * x[1])), begin = end;
    }
    return sum;
}

static void weigh(const px_exact_taps *taps, const px_profile *profile) {
    const px_profile p = *profile;
    const size_t n = taps->outputs;
    double *restrict fractions = taps->fractions, *restrict offsets = taps->ends, *counts = taps->spare;
    PX_REQUIRE(p.filter != PX_NEAREST);
    for (size_t o = 0; p.filter != PX_AREA && o < n; o++) {
        const double left = (fractions[o] /= p.unit) - p.radius * p.widening, nearest = px_rint(left);
        const double first_within = nearest > left ? nearest : nearest + 1, pixel = taps->first[o];
        offsets[o] = p.spans_image ? -1 - pixel : p.widening == 1 ? 1 - p.radius : first_within;
        taps->first[o] = (int32_t)(pixel + offsets[o]);
    }
    for (size_t o = 0; o < n; o++) taps->totals[o] = counts[o] = 0;
    for (int32_t t = 0; t < p.span; t++) {
        double *weights = taps->weights + (size_t)t * n;
#define WEIGH_AS(filter) weigh_tap(filter, p, n, t, weights, offsets, fractions, taps->totals, counts)
        switch (p.filter) {
        case PX_AREA: WEIGH_AS(PX_AREA); break;
        case PX_BILINEAR: WEIGH_AS(PX_BILINEAR); break;
        case PX_BICUBIC: WEIGH_AS(PX_BICUBIC); break;
        default: WEIGH_AS(PX_LANCZOS);
        }
    }
    for (size_t o = 0; o < n; o++) taps->count[o] = (int32_t)counts[o];
    for (size_t o = 0, last = (size_t)p.span - 1; p.sums_tails && o < n; o++) {
        taps->weights[o] = sum_of_tail(p, fractions[o] - offsets[o]);
        taps->weights[last * n + o] = sum_of_tail(p, offsets[o] + (double)last - fractions[o]);
    }
}

/* Doubles that are not negative sort as their bits do, and compilers vectorise only an integer maximum. */
PX_INLINE double largest_of(const double *sizes, size_t count) {
    int64_t largest = 0;
    for (size_t i = 0; i < count; i++) largest = PX_MAX(largest, px_read_integer(PX_I64, sizes + i));
    return px_read_real(PX_F64, &largest);
}

static void divide_weights(px_exact_taps *taps) {
    const size_t n = taps->outputs;
    /* These two tables are free by now. */
    double *restrict largest = taps->fractions, *restrict gains = taps->ends;
    int32_t most = 0;
    for (size_t o = 0; o < n; o++) most = PX_MAX(most, taps->count[o]);
    for (size_t o = 0; o < n; o++) largest[o] = 0, gains[o] = fabs(taps->outside[o]);
    for (double *weights = taps->weights; weights < taps->weights + (size_t)most * n; weights += n)
        for (size_t o = 0; o < n; o++) {
            const double size = fabs(weights[o] /= taps->totals[o]);
            largest[o] = PX_MAX(size, largest[o]), gains[o] += size;
        }
    taps->taps = most, taps->largest = largest_of(largest, n), taps->gain = largest_of(gains, n);
}

static void round_weights(int32_t *restrict target, const px_exact_taps *taps, double one) {
    const size_t n = taps->outputs, stride = (size_t)taps->taps;
    const double *restrict weights = taps->weights;
    double *restrict sums = taps->spare;
    for (size_t o = 0; o < n; o++) sums[o] = taps->outside[o] * one;
    /* Two taps have a loop of their own, which the compiler can vectorise. */
    for (size_t o = 0; stride == 2 && o < n; o++)
        EACH(t, 2) target[2 * o + t] = (int32_t)px_next_weight(&sums[o], weights[t * n + o] * one);
    for (size_t t = 0; stride != 2 && t < stride; t++)
        for (size_t o = 0; o < n; o++)
            target[o * stride + t] = (int32_t)px_next_weight(&sums[o], weights[t * n + o] * one);
}

INSTALLER(weights) {
    table->resample.step_along = step_along, table->resample.weigh_two_taps = weigh_two_taps;
    table->resample.weigh = weigh, table->resample.divide_weights = divide_weights,
    table->resample.round_weights = round_weights;
}
