/* The taps of each output along one axis: which source pixels it reads, and their exact weights. */
#include "taps.h"

/* Listing this many weights for an output takes under a millisecond. */
enum { CHEAP_TAPS = 4096 };

/* Finds the pixel that each of `count` outputs lies in, from output `start` on, and how far into that
 * pixel it lies. The remainders and `offset`, which moves every position, count in the extent's units. */
static void locate(int32_t *pixels, double *remainders, size_t count, const px_extent *e, int32_t start,
                   int64_t offset) {
    const int64_t first = e->origin + start * e->step + offset,
                  pixel = first / e->unit - (first % e->unit < 0);
    *pixels = (int32_t)pixel, *remainders = (double)(first - pixel * e->unit);
    px_active_kernels()->resample.step_along(pixels, remainders, count, e->step, e->unit);
}

/* Filters measure distances from the centres of pixels, so the positions move back by half a pixel. */
static void locate_samples(px_exact_taps *taps, const px_extent *e, int32_t start) {
    locate(taps->first, taps->fractions, taps->outputs, e, start, -e->unit / 2);
}

void px_fill_nearest(int32_t *picks, const px_geometry *g, const px_extent *e) {
    enum { AT_ONCE = 512 };
    double unused[AT_ONCE];
    if (g->filter.like) {
        px_preset_fill_nearest(picks, g, e);
        return;
    }
    for (int32_t o = 0; o < e->kept; o += AT_ONCE)
        locate(picks + o, unused, (size_t)PX_MIN(e->kept - o, AT_ONCE), e, e->start + o, 0);
    for (int32_t o = e->kept; o-- && picks[o] >= e->input;) picks[o] = e->input - 1;
    for (int32_t o = 0; o < e->kept && picks[o] < 0; o++) picks[o] = 0;
}

/* This is weight t of output `o` in `taps`. Variables of those two names must be in scope. */
#define WEIGHT(t) taps->weights[(size_t)(t) * taps->outputs + (size_t)o]

/* Makes output o's raw weights final: applies the border to those outside the image, trims zeros at both
 * ends, and divides by the total. The raw weights are for `count` pixels from `first` on. `lost` is weight
 * that counts toward the total though no pixel gets it. */
static void finalise(px_exact_taps *taps, px_border border, int32_t length, int32_t o, int64_t first,
                     int64_t count, double lost) {
    double outside = 0, total = lost;
    int64_t begin = 0, end = count;
    if (first < 0 || first + count > length) {
        double before = 0, after = 0;
        begin = PX_MAX(-first, 0), end = PX_MIN(count, length - first);
        for (int64_t t = 0; t < PX_MIN(begin, count); t++) before += WEIGHT(t);
        for (int64_t t = PX_MAX(end, 0); t < count; t++) after += WEIGHT(t);
        /* A preset's rounded length can put every tap past the edge, and so can a chroma sample in padding.
         */
        if (end <= begin)
            first = first < 0 ? 0 : length - 1, begin = 0, end = 1, WEIGHT(0) = 1;
        else if (border == PX_REPLICATE)
            WEIGHT(begin) += before, WEIGHT(end - 1) += after;
        else if (border == PX_CONSTANT)
            total += outside = before + after;
    }
    while (end - begin > 1 && WEIGHT(end - 1) == 0) end--;
    while (end - begin > 1 && WEIGHT(begin) == 0) begin++;
    for (int64_t t = begin; t < end; t++) total += WEIGHT(t);
    for (int64_t t = begin; t < end; t++) WEIGHT(t - begin) = WEIGHT(t) / total;
    for (int64_t t = end - begin; t < count; t++) WEIGHT(t) = 0;
    taps->first[o] = (int32_t)(first + begin), taps->count[o] = (int32_t)(end - begin);
    taps->outside[o] = outside ? outside / total : 0, taps->totals[o] = 1;
    taps->taps = PX_MAX(taps->taps, taps->count[o]), taps->bordered |= outside != 0;
}

static void finalise_two_taps(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t o) {
    WEIGHT(1) = 1 - WEIGHT(0); /* This makes the total exactly 1. */
    finalise(taps, g->filter.border, e->input, o, taps->first[o], 2, 0);
}

/* Bilinear without antialiasing is quicker to plan, since its two weights need normalising only at the
 * edges. */
static void fill_two_taps(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t start) {
    int32_t begin = 0, end = (int32_t)taps->outputs;
    locate_samples(taps, e, start);
    px_active_kernels()->resample.weigh_two_taps(taps, (double)e->unit);
    /* Positions ascend, so only outputs at the two ends can reach outside the image. Between them, the
     * search for the largest count can stop at the first 2. */
    while (begin < end && taps->first[begin] < 0) finalise_two_taps(taps, g, e, begin++);
    while (begin < end && taps->first[end - 1] >= e->input - 1) finalise_two_taps(taps, g, e, --end);
    while (begin < end && taps->taps < 2) taps->taps = taps->count[begin++];
    taps->largest = 1;
}

px_profile px_profile_of(const px_geometry *g, const px_extent *e) {
    const px_quirks quirks = px_quirks_of(g);
    const px_interpolation filter = quirks.area_is_linear ? PX_BILINEAR : g->filter.interpolation;
    const double ratio = e->box_ratio ? e->box_ratio : (double)e->step / (double)e->unit;
    const double widening = (g->filter.antialias || filter == PX_AREA) && ratio > 1 ? ratio : 1;
    const double radius = filter == PX_AREA       ? 0.5
                          : filter == PX_BILINEAR ? 1
                          : filter == PX_BICUBIC  ? 2
                                                  : 3 + quirks.extra_lobes;
    /* Area and widened filters are not aligned with the pixels, so they can touch extra ones. */
    const int32_t span = (int32_t)(2 * radius * widening) + (filter == PX_AREA ? 2 : widening > 1);
    /* A box can be far larger than the image, and the cost must not follow it. Where the pixels outside the
     * image count, their weights are listed one by one only while that is cheap. */
    const bool outside_counts = filter != PX_AREA && g->filter.border != PX_EXCLUDE;
    const bool spans_image =
        !g->filter.like && span > (outside_counts ? 8 * e->input + CHEAP_TAPS : e->input + 1);
    const double unit = g->filter.like && filter != PX_AREA ? 1 : (double)e->unit;
    return (px_profile){.filter = filter,
                        .radius = radius,
                        .widening = widening,
                        .cubic_a = g->filter.cubic_a,
                        .unit = unit,
                        .span = spans_image ? e->input + 2 : span,
                        .spans_image = spans_image,
                        .sums_tails = spans_image && outside_counts};
}

/* Sets each output's pixel and fraction, from a preset's own coordinates where it has them. */
static void place_samples(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t start) {
    const int32_t outputs = (int32_t)taps->outputs;
    locate_samples(taps, e, start);
    for (int32_t o = 0; g->filter.like && o < outputs; o++) {
        px_position p;
        if (px_preset_position(&p, g, e, start + o))
            taps->first[o] = (int32_t)p.pixel, taps->fractions[o] = p.fraction;
        else
            taps->fractions[o] /= (double)e->unit;
    }
}

/* For area, sets where each output's footprint begins and ends. Only the part that is inside the image
 * counts. */
static void place_footprints(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t start) {
    const int32_t outputs = (int32_t)taps->outputs;
    const int64_t high = g->filter.like ? INT64_MAX : e->high;
    locate(taps->first, taps->fractions, taps->outputs, e, start, 0);
    int64_t edge = e->origin + start * e->step;
    for (int32_t o = 0; o < outputs; o++, edge += e->step) {
        /* A footprint that starts before the image is cut at its edge. */
        if (edge < e->low) locate(taps->first + o, taps->fractions + o, 1, e, 0, e->low - e->origin);
        taps->ends[o] = (double)(PX_MIN(edge + e->step, high) - taps->first[o] * e->unit);
    }
    int64_t first, count;
    for (int32_t o = 0; g->filter.like && o < outputs; o++)
        if (px_preset_footprint(&first, &count, g, e, start + o))
            taps->first[o] = (int32_t)first, taps->fractions[o] = 0,
            taps->ends[o] = (double)(count * e->unit);
}

/* Zeroes the weight of a first or last pixel that OpenCV's area ignores, and returns the weight removed. */
static double drop_slivers(px_exact_taps *taps, const px_extent *e, int32_t start, int32_t o) {
    double lost = 0;
    for (int last = 0; last < 2; last++) {
        double *end = &WEIGHT(last ? (int64_t)taps->ends[o] / e->unit : 0);
        if (2 * *end < (double)e->unit && px_preset_drops_sliver(e, start + o, last)) lost += *end, *end = 0;
    }
    return lost;
}

static void fill_filter(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t start,
                        const px_profile *profile) {
    const px_resample_slots *kernels = &px_active_kernels()->resample;
    const bool is_area = profile->filter == PX_AREA, has_slivers = is_area && px_quirks_of(g).drops_slivers;
    (is_area ? place_footprints : place_samples)(taps, g, e, start);
    kernels->weigh(taps, profile);
    /* The kernel finishes most outputs. Those that reach past the edge, or start with a zero weight, are
     * finished here. */
    const int32_t *const first = taps->first, *const count = taps->count, length = e->input;
    const double *const leading = taps->weights;
    for (int32_t o = 0, outputs = (int32_t)taps->outputs; o < outputs; o++) {
        const double lost = has_slivers ? drop_slivers(taps, e, start, o) : 0;
        if (first[o] < 0 || first[o] + count[o] > length || leading[o] == 0 || lost)
            finalise(taps, is_area ? PX_EXCLUDE : g->filter.border, length, o, first[o], profile->span, lost);
    }
    kernels->divide_weights(taps);
}

bool px_fill_taps(px_exact_taps *taps, const px_geometry *g, const px_extent *e, int32_t start,
                  int32_t outputs) {
    const px_profile profile = px_profile_of(g, e);
    const size_t n = (size_t)outputs;
    double *rows = px_allocate(6 + (size_t)profile.span, n * sizeof(double));
    *taps = (px_exact_taps){.outside = rows, .outputs = n, .gain = 1};
    if (!rows) return false;
    taps->fractions = rows + n, taps->ends = rows + 2 * n, taps->totals = rows + 3 * n;
    taps->spare = rows + 4 * n, taps->weights = rows + 6 * n;
    taps->first = (int32_t *)(void *)(rows + 5 * n), taps->count = taps->first + n;
    memset(taps->outside, 0, n * sizeof(double));
    if (profile.filter == PX_BILINEAR && profile.widening == 1 && !g->filter.like)
        fill_two_taps(taps, g, e, start);
    else
        fill_filter(taps, g, e, start, &profile);
    return true;
}
