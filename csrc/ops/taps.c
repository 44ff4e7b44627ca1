/* Where each output samples its axis, and with what weights. */
#include <math.h>

#include "taps.h"

/* Steps through the positions (start + o * step) / unit in integers, so that nothing drifts. */
typedef struct {
    int64_t pixel, remainder, pixel_step, remainder_step, unit;
} walk;

static walk walk_from(int64_t start, int64_t step, int64_t unit) {
    int64_t pixel = start / unit - (start % unit < 0);
    return (walk){pixel, start - pixel * unit, step / unit, step % unit, unit};
}

PX_INLINE void advance(walk *w) {
    w->remainder += w->remainder_step;
    bool carry = w->remainder >= w->unit;
    w->pixel += w->pixel_step + carry;
    w->remainder -= carry ? w->unit : 0;
}

void px_fill_nearest(int32_t *picks, const px_resample_spec *spec, const px_extent *e) {
    if (spec->like) {
        px_preset_nearest(picks, spec, e);
        return;
    }
    int64_t start = spec->sampling == PX_CENTER ? e->step : spec->sampling == PX_CORNERS ? e->unit : 0;
    walk w = walk_from(start, 2 * e->step, 2 * e->unit);
    for (int32_t o = 0; o < e->output; o++, advance(&w)) picks[o] = (int32_t)PX_MIN(w.pixel, e->input - 1);
}

/* sin(pi x), by a series of our own: C libraries differ in the last bit, which can move a weight. */
static double sin_pi(double x) {
    static const double inverse_steps[] = {1 / 420.0, 1 / 342.0, 1 / 272.0, 1 / 210.0, 1 / 156.0,
                                           1 / 110.0, 1 / 72.0,  1 / 42.0,  1 / 20.0,  1 / 6.0};
    double turns = px_rint(x), angle = 3.141592653589793 * (x - turns), square = angle * angle, sum = 1;
    for (int k = 0; k < 10; k++) sum = 1 - sum * (square * inverse_steps[k]);
    return (int64_t)turns & 1 ? -angle * sum : angle * sum;
}

/* Up to a constant factor, for 0 <= x <= radius. The cubic is in factors, which makes its zeros exact. */
PX_INLINE double filter_at(px_interpolation filter, double x, double radius, double a) {
    if (filter == PX_BILINEAR) return 1 - x;
    if (filter == PX_BICUBIC)
        return x < 1 ? (x - 1) * (((a + 2) * x - 1) * x - 1) : a * (x - 1) * (x - 2) * (x - 2);
    return x ? sin_pi(x) * sin_pi(x / radius) * radius / (x * x) : 9.869604401089358;
}

/* Takes raw weights for the pixels from `first` on, which may lie outside, and stores them as output o.
 * `lost` counts toward their total, though no pixel gets it. */
PX_INLINE void settle(px_exact_taps *taps, px_border border, int32_t length, int32_t o, int64_t first,
                      int64_t count, double lost) {
    double *weights = taps->weights + (size_t)o * taps->stride, outside = 0, total = lost;
    int64_t begin = 0, end = count;
    if (first < 0 || first + count > length) {
        double before = 0, after = 0;
        begin = PX_MAX(-first, 0), end = PX_MIN(count, length - first);
        for (int64_t t = 0; t < begin; t++) before += weights[t];
        for (int64_t t = PX_MAX(end, 0); t < count; t++) after += weights[t];
        /* A preset's rounded length can put every tap past the edge. */
        if (end <= begin)
            first = length - 1, begin = 0, end = 1, weights[0] = 1;
        else if (border == PX_REPLICATE)
            weights[begin] += before, weights[end - 1] += after;
        else if (border == PX_CONSTANT)
            total += outside = before + after;
    }
    while (end - begin > 1 && weights[end - 1] == 0) end--;
    while (end - begin > 1 && weights[begin] == 0) begin++;
    for (int64_t t = begin; t < end; t++) total += weights[t];
    double largest = taps->largest;
    for (int64_t t = begin; t < end; t++) {
        double weight = weights[t - begin] = weights[t] / total;
        largest = PX_MAX(largest, fabs(weight));
    }
    for (size_t t = (size_t)(end - begin); t < taps->stride; t++) weights[t] = 0;
    taps->first[o] = (int32_t)(first + begin), taps->count[o] = (int32_t)(end - begin);
    taps->outside[o] = outside ? outside / total : 0;
    taps->taps = PX_MAX(taps->taps, taps->count[o]), taps->largest = largest, taps->bordered |= outside != 0;
}

PX_INLINE void record_inside(px_exact_taps *taps, int32_t o, int64_t first, int32_t count, double largest) {
    taps->first[o] = (int32_t)first, taps->count[o] = count, taps->outside[o] = 0;
    taps->taps = PX_MAX(taps->taps, count), taps->largest = PX_MAX(taps->largest, largest);
}

/* As `settle`, for taps inside the image with no zero at either end. Every output then takes the same
 * branches, which matters to loaders that plan for each image. */
PX_INLINE void settle_inside(px_exact_taps *taps, int32_t o, int64_t first, int32_t count, int32_t span) {
    double *weights = taps->weights + (size_t)o * taps->stride, total = 0, largest = 0;
    for (int32_t t = 0; t < span; t++) total += weights[t];
    for (int32_t t = 0; t < span; t++) weights[t] /= total, largest = PX_MAX(largest, fabs(weights[t]));
    record_inside(taps, o, first, count, largest);
}

/* `span` is the most pixels that the filter can reach. */
PX_INLINE void fill_filter(px_exact_taps *all_taps, const px_resample_spec *spec, const px_extent *e,
                           px_interpolation filter, double radius, double widening, int32_t span) {
    const double reach = radius * widening, narrowing = 1 / widening, a = spec->cubic_a;
    px_exact_taps taps = *all_taps;
    walk w = walk_from(spec->sampling == PX_CENTER ? e->step - e->unit : 0, 2 * e->step, 2 * e->unit);
    for (int32_t o = 0; o < e->output; o++, advance(&w)) {
        px_position p = {w.pixel, (double)w.remainder / (double)w.unit}, preset;
        if (spec->like && px_preset_position(&preset, spec, e, o)) p = preset;
        const int64_t low = widening == 1 ? 1 - (int64_t)radius : px_floor(p.fraction - reach) + 1;
        const int64_t first = p.pixel + low;
        double *weights = taps.weights + (size_t)o * taps.stride;
        if (filter == PX_BILINEAR && widening == 1 && first >= 0 && first + 2 <= e->input && !spec->like) {
            weights[0] = 1 - p.fraction, weights[1] = p.fraction;
            record_inside(&taps, o, first, 1 + (p.fraction != 0), PX_MAX(weights[0], weights[1]));
            continue;
        }
        int32_t count = 0;
        for (int32_t t = 0; t < span; t++) {
            const double x = fabs((double)(low + t) - p.fraction) * narrowing;
            weights[t] = filter_at(filter, PX_MIN(x, radius), radius, a);
            count = weights[t] != 0 ? t + 1 : count;
        }
        if (first >= 0 && first + count <= e->input && weights[0] != 0)
            settle_inside(&taps, o, first, count, span);
        else
            settle(&taps, spec->border, e->input, o, first, span, 0);
    }
    *all_taps = taps;
}

/* Weights are overlaps with the output's footprint, in 1 / unit of a pixel. */
static void fill_area(px_exact_taps *taps, const px_resample_spec *spec, const px_extent *e) {
    walk w = walk_from(0, e->step, e->unit);
    for (int32_t o = 0; o < e->output; o++) {
        double *weights = taps->weights + (size_t)o * taps->stride;
        int64_t first = w.pixel, cut = w.remainder, count;
        advance(&w);
        bool plain_mean = spec->like && px_preset_box(&first, &count, spec, e, o);
        if (!plain_mean) count = w.pixel - first + 1;
        for (int64_t t = 0; t < count; t++) weights[t] = (double)e->unit;
        if (!plain_mean) weights[count - 1] = (double)w.remainder, weights[0] -= (double)cut;
        double lost = 0;
        for (int last = 0; spec->like && last < 2; last++) {
            double *end = weights + last * (count - 1);
            if (2 * *end < (double)e->unit && px_preset_drops_sliver(spec, e, o, last))
                lost += *end, *end = 0;
        }
        settle(taps, PX_EXCLUDE, e->input, o, first, count, lost);
    }
}

bool px_fill_taps(px_exact_taps *taps, const px_resample_spec *spec, const px_extent *e) {
    const px_interpolation filter = px_preset_area_is_linear(spec) ? PX_BILINEAR : spec->interpolation;
    const double ratio = (double)e->step / (double)e->unit;
    const double widening = (spec->antialias || filter == PX_AREA) && ratio > 1 ? ratio : 1;
    const double lobes = spec->like == PX_LIKE_OPENCV ? 4 : 3;
    const double radius = filter == PX_AREA       ? 0.5
                          : filter == PX_BILINEAR ? 1
                          : filter == PX_BICUBIC  ? 2
                                                  : lobes;
    const int32_t span = (int32_t)(2 * radius * widening) + (widening > 1);
    px_exact_taps filled = {
        .first = taps->first, .count = taps->count, .stride = (size_t)(2 * radius * widening) + 2};
    filled.weights = px_allocate((size_t)e->output, (filled.stride + 1) * sizeof(double));
    if (!filled.weights) return false;
    filled.outside = filled.weights + (size_t)e->output * filled.stride;
    if (filter == PX_AREA)
        fill_area(&filled, spec, e);
    else if (filter == PX_BILINEAR && widening == 1)
        fill_filter(&filled, spec, e, PX_BILINEAR, 1, 1, 2);
    else if (filter == PX_BILINEAR)
        fill_filter(&filled, spec, e, PX_BILINEAR, 1, widening, span);
    else if (filter == PX_BICUBIC)
        fill_filter(&filled, spec, e, PX_BICUBIC, 2, widening, span);
    else
        fill_filter(&filled, spec, e, PX_LANCZOS, radius, widening, span);
    *taps = filled;
    return true;
}
