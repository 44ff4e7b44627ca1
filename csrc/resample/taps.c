/* Where each output samples its axis, and with what weights. */
#include <math.h>

#include "taps.h"

/* Steps through the positions of outputs in integers, so that nothing drifts. */
typedef struct {
    int64_t pixel, remainder, pixel_step, remainder_step, unit;
} walk;

static walk walk_from(const px_extent *e, int32_t o, int64_t offset) {
    const int64_t start = e->origin + o * e->step + offset, pixel = start / e->unit - (start % e->unit < 0);
    return (walk){pixel, start - pixel * e->unit, e->step / e->unit, e->step % e->unit, e->unit};
}

/* Filters count from the centre of pixel 0. */
static walk walk_samples(const px_extent *e, int32_t o) { return walk_from(e, o, -e->unit / 2); }

PX_INLINE void advance(walk *w) {
    w->remainder += w->remainder_step;
    bool carry = w->remainder >= w->unit;
    w->pixel += w->pixel_step + carry;
    w->remainder -= carry ? w->unit : 0;
}

void px_fill_nearest(int32_t *picks, const px_geometry *g, const px_extent *e) {
    if (g->filter.like) {
        px_preset_fill_nearest(picks, g, e);
        return;
    }
    walk w = walk_from(e, e->start, 0);
    for (int32_t o = 0; o < e->kept; o++, advance(&w)) picks[o] = (int32_t)PX_MIN(w.pixel, e->input - 1);
}

/* Weight t of output `o` in `taps`. */
#define WEIGHT(t) taps->weights[(size_t)(t) * taps->outputs + (size_t)o]

/* Takes output o's raw weights for the pixels from `first` on, which may lie outside, and makes them final.
 * `lost` counts toward their total, though no pixel gets it. */
static void settle(px_exact_taps *taps, px_border border, int32_t length, int32_t o, int64_t first,
                   int64_t count, double lost) {
    double outside = 0, total = lost;
    int64_t begin = 0, end = count;
    if (first < 0 || first + count > length) {
        double before = 0, after = 0;
        begin = PX_MAX(-first, 0), end = PX_MIN(count, length - first);
        for (int64_t t = 0; t < PX_MIN(begin, count); t++) before += WEIGHT(t);
        for (int64_t t = PX_MAX(end, 0); t < count; t++) after += WEIGHT(t);
        /* A preset's rounded length can put every tap past the edge. */
        if (end <= begin)
            first = length - 1, begin = 0, end = 1, WEIGHT(0) = 1;
        else if (border == PX_REPLICATE)
            WEIGHT(begin) += before, WEIGHT(end - 1) += after;
        else if (border == PX_CONSTANT)
            total += outside = before + after;
    }
    while (end - begin > 1 && WEIGHT(end - 1) == 0) end--;
    while (end - begin > 1 && WEIGHT(begin) == 0) begin++;
    for (int64_t t = begin; t < end; t++) total += WEIGHT(t);
    double largest = taps->largest;
    for (int64_t t = begin; t < end; t++) {
        double weight = WEIGHT(t - begin) = WEIGHT(t) / total;
        largest = PX_MAX(largest, fabs(weight));
    }
    for (int64_t t = end - begin; t < count; t++) WEIGHT(t) = 0;
    taps->first[o] = (int32_t)(first + begin), taps->count[o] = (int32_t)(end - begin);
    taps->outside[o] = outside ? outside / total : 0;
    taps->taps = PX_MAX(taps->taps, taps->count[o]), taps->largest = largest, taps->bordered |= outside != 0;
}

/* Plain bilinear, whose two weights need no normalising. */
static void fill_two_taps(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t start) {
    int32_t most = 0;
    walk w = walk_samples(e, start);
    for (int32_t o = 0, outputs = (int32_t)taps->outputs, last = e->input - 1; o < outputs;
         o++, advance(&w)) {
        const double fraction = (double)w.remainder / (double)w.unit;
        const int32_t count = 1 + (w.remainder != 0);
        WEIGHT(0) = 1 - fraction;
        if (w.pixel < 0 || w.pixel >= last) {
            WEIGHT(1) = 1 - WEIGHT(0);
            settle(taps, g->filter.border, e->input, o, w.pixel, 2, 0);
            continue;
        }
        WEIGHT(1) = fraction, taps->first[o] = (int32_t)w.pixel, taps->count[o] = count;
        most = PX_MAX(most, count);
    }
    taps->taps = PX_MAX(taps->taps, most), taps->largest = 1;
}

/* The filter as it is laid over an axis. */
typedef struct {
    px_interpolation filter;
    double radius, widening;
    int32_t span;
    bool spans_image; /* its taps start at pixel 0, since those outside would count for nothing */
} profile;

static profile profile_of(const px_geometry *g, const px_extent *e) {
    const px_quirks quirks = px_quirks_of(g);
    const px_interpolation filter = quirks.area_is_linear ? PX_BILINEAR : g->filter.interpolation;
    const double ratio = e->box_ratio ? e->box_ratio : (double)e->step / (double)e->unit;
    const double widening = (g->filter.antialias || filter == PX_AREA) && ratio > 1 ? ratio : 1;
    const double radius = filter == PX_AREA       ? 0.5
                          : filter == PX_BILINEAR ? 1
                          : filter == PX_BICUBIC  ? 2
                                                  : 3 + quirks.extra_lobes;
    const int32_t span = (int32_t)(2 * radius * widening) + (filter == PX_AREA ? 2 : widening > 1);
    /* A box can be far larger than the image. */
    const bool cut_short =
        span > e->input + 1 && !g->filter.like && (filter == PX_AREA || g->filter.border == PX_EXCLUDE);
    return (profile){filter, radius, widening, cut_short ? e->input + 1 : span, cut_short};
}

int32_t px_span_of(const px_geometry *g, const px_extent *e) { return profile_of(g, e).span; }

static void fill_filter(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t start,
                        profile shape) {
    const size_t n = taps->outputs;
    const double reach = shape.radius * shape.widening;
    double *const starts = taps->spare, *const fractions = starts + n, *const totals = fractions + n,
                  *const counts = totals + n;
    int32_t *const first = taps->first, *const count = taps->count, most = 0;
    walk w = walk_samples(e, start);
    for (int32_t o = 0; o < (int32_t)n; o++, advance(&w)) {
        px_position p = {w.pixel, (double)w.remainder / (double)w.unit}, preset;
        if (g->filter.like && px_preset_position(&preset, g, e, start + o)) p = preset;
        const int64_t offset = shape.spans_image     ? -p.pixel
                               : shape.widening == 1 ? 1 - (int64_t)shape.radius
                                                     : px_floor(p.fraction - reach) + 1;
        first[o] = (int32_t)(p.pixel + offset), starts[o] = (double)offset, fractions[o] = p.fraction;
        totals[o] = counts[o] = 0;
    }
    const px_resample_slots *kernels = &px_active_kernels()->resample;
    const px_weighing weighing = {
        shape.filter, shape.radius, 1 / shape.widening, g->filter.cubic_a, n, starts, fractions,
        totals,       counts};
    for (int32_t t = 0; t < shape.span; t++) kernels->weigh(taps->weights + (size_t)t * n, t, &weighing);
    double *const largest = fractions, *const gains = starts; /* which are spent */
    /* Outputs that reach past the edge, or start with a zero, are settled one by one. */
    for (int32_t o = 0, length = e->input; o < (int32_t)n; o++) {
        count[o] = (int32_t)counts[o], largest[o] = 0;
        if (first[o] < 0 || first[o] + count[o] > length || WEIGHT(0) == 0)
            settle(taps, g->filter.border, length, o, first[o], shape.span, 0), totals[o] = 1;
        most = PX_MAX(most, count[o]), gains[o] = fabs(taps->outside[o]);
    }
    for (int32_t t = 0; t < most; t++)
        kernels->divide_weights(taps->weights + (size_t)t * n, totals, largest, gains, n);
    taps->taps = most, taps->largest = px_largest(largest, n), taps->gain = px_largest(gains, n);
}

/* Weights are overlaps with the part of the output's footprint that is in the image, in 1 / unit of a pixel.
 */
static void fill_area(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t start) {
    walk w = walk_from(e, start, 0);
    for (int32_t o = 0; o < (int32_t)taps->outputs; o++) {
        const int64_t edge = e->origin + (start + o) * e->step;
        const walk from = edge < e->low ? walk_from(e, 0, e->low - e->origin) : w;
        advance(&w);
        const walk to =
            edge + e->step > e->high && !g->filter.like ? walk_from(e, 0, e->high - e->origin) : w;
        int64_t first = from.pixel, count;
        bool plain_mean = g->filter.like && px_preset_footprint(&first, &count, g, e, start + o);
        if (!plain_mean) count = to.pixel - first + 1;
        for (int64_t t = 0; t < count; t++) WEIGHT(t) = (double)e->unit;
        if (!plain_mean) WEIGHT(count - 1) = (double)to.remainder, WEIGHT(0) -= (double)from.remainder;
        double lost = 0;
        for (int last = 0; g->filter.like && last < 2; last++) {
            double *end = &WEIGHT(last * (count - 1));
            if (2 * *end < (double)e->unit && px_preset_drops_sliver(g, e, start + o, last))
                lost += *end, *end = 0;
        }
        settle(taps, PX_EXCLUDE, e->input, o, first, count, lost);
    }
}

bool px_fill_taps(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t start,
                  int32_t outputs) {
    const profile shape = profile_of(g, e);
    const size_t n = (size_t)outputs, rows = 1 + (size_t)shape.span;
    *taps = (px_exact_taps){.outputs = n, .gain = 1};
    if (!(taps->outside = px_allocate(rows + PX_SPARE_ROWS + 1, n * sizeof(double)))) return false;
    taps->weights = taps->outside + n, taps->spare = taps->outside + rows * n;
    taps->first = (int32_t *)(void *)(taps->spare + PX_SPARE_ROWS * n), taps->count = taps->first + n;
    memset(taps->outside, 0, (shape.filter == PX_AREA ? rows : 1) * n * sizeof(double));
    if (shape.filter == PX_AREA)
        fill_area(taps, g, e, start);
    else if (shape.filter == PX_BILINEAR && shape.widening == 1 && !g->filter.like)
        fill_two_taps(taps, g, e, start);
    else
        fill_filter(taps, g, e, start, shape);
    return true;
}
