/* The coordinates of OpenCV, Pillow and torch, in the floating-point steps that those libraries take. */
#include <math.h>

#include "presets.h"

static double opencv_zoom(const px_extent *e) { return e->factor ? e->factor : (double)e->output / e->input; }

static double pillow_ratio(const px_extent *e) {
    return e->box_ratio ? e->box_ratio : (double)e->input / e->output;
}

static double torch_precise_ratio(const px_extent *e) {
    return e->factor ? 1 / e->factor : (double)e->step / (double)e->unit;
}

static float torch_ratio(const px_extent *e) { return (float)torch_precise_ratio(e); }

/* torch's build fuses this multiply and add. The product is exact in float64. */
static float torch_centre(float ratio, int32_t o) { return (float)((double)ratio * ((float)o + 0.5f) - 0.5); }

static int64_t torch_nearest(const px_geometry *g, const px_extent *e, int32_t o) {
    const float ratio = torch_ratio(e);
    const bool centred = g->filter.sampling == PX_CENTER;
    if (g->y.output + g->x.output <= 128) { /* torch has another kernel for small outputs. */
        if (centred) return px_floor((float)((o + 0.5) * ratio));
        return e->output == e->input ? o : e->output == 2 * e->input ? o / 2 : px_floor((float)o * ratio);
    }
    if (g->filter.type == PX_F64) return px_floor((float)((o + 0.5 * centred) * torch_precise_ratio(e)));
    return px_floor(centred ? (float)(PX_MAX(torch_centre(ratio, o), 0) + 0.5) : (float)o * ratio);
}

void px_preset_fill_nearest(int32_t *picks, const px_geometry *g, const px_extent *e) {
    const double ratio = pillow_ratio(e);
    /* Pillow adds up a running position, except in 16-bit images, where it multiplies. */
    const bool multiplies = g->filter.like != PX_LIKE_OPENCV && g->filter.type == PX_U16;
    double running = e->box_start + ratio / 2;
    for (int32_t o = 0; o < e->start; o++) running += ratio;
    for (int32_t o = e->start; o < e->start + e->kept; o++, running += ratio) {
        int64_t pick = g->filter.like == PX_LIKE_TORCH ? torch_nearest(g, e, o)
                       : g->filter.sampling == PX_CENTER
                           ? px_floor(multiplies ? e->box_start + (o + 0.5) * ratio : running)
                           : px_floor(o * (1 / opencv_zoom(e)));
        *picks++ = (int32_t)PX_MIN(pick, e->input - 1);
    }
}

static px_position split(double coordinate) {
    int64_t pixel = px_floor(coordinate);
    return (px_position){pixel, coordinate - (double)pixel};
}

static px_position opencv_position(const px_geometry *g, const px_extent *e, int32_t o) {
    const double zoom = opencv_zoom(e), ratio = 1 / zoom;
    if (g->filter.interpolation != PX_AREA) {
        const px_position p = split((float)((o + 0.5) * ratio - 0.5));
        return (px_position){p.pixel, (float)p.fraction};
    }
    int64_t pixel = px_floor(o * ratio);
    float overhang = (float)((o + 1) - (double)(pixel + 1) * zoom);
    return (px_position){pixel, overhang <= 0 ? 0 : split(overhang).fraction};
}

/* On x86-64 OpenCV hands these jobs to Intel's IPP, whose positions are exact. */
static bool opencv_delegates(const px_geometry *g) {
    const int32_t shorter = PX_MIN(g->y.input, g->x.input);
    if (g->filter.interpolation == PX_BILINEAR) return shorter >= 2;
    return g->filter.interpolation == PX_BICUBIC && g->filter.type != PX_F64 &&
           shorter >= (g->x.factor ? 2 : 4);
}

bool px_preset_position(px_position *position, const px_geometry *g, const px_extent *e, int32_t o) {
    if (g->filter.like == PX_LIKE_OPENCV && !opencv_delegates(g)) {
        *position = opencv_position(g, e, o);
        return true;
    }
    if (e->box_ratio) *position = split(e->box_start + (o + 0.5) * e->box_ratio - 0.5);
    if (g->filter.like != PX_LIKE_TORCH) return e->box_ratio;
    if (g->filter.type != PX_F32 && g->filter.type != PX_F16 && !g->filter.unrounded) {
        /* The coordinate is a float64, but its floor is taken in float32, which may round it up first. */
        const double half = g->filter.sampling == PX_CORNERS ? 0 : 0.5,
                     exact = (o + half) * torch_precise_ratio(e) - half;
        *position = (px_position){px_floor((float)exact), 0};
        return !g->filter.antialias && (double)position->pixel > exact;
    }
    const float ratio = torch_ratio(e);
    *position = g->filter.antialias
                    ? split((float)((o + 0.5) * ratio) - 0.5)
                    : split(g->filter.sampling == PX_CORNERS ? ratio * (float)o : torch_centre(ratio, o));
    return true;
}

bool px_preset_drops_sliver(const px_extent *e, int32_t o, bool last) {
    const double ratio = 1 / opencv_zoom(e), edge = last ? o * ratio + ratio : -(o * ratio);
    return edge < e->input && edge - (double)px_floor(edge) <= 1e-3;
}

bool px_preset_footprint(int64_t *first, int64_t *count, const px_geometry *g, const px_extent *e,
                         int32_t o) {
    if (g->filter.like == PX_LIKE_OPENCV) return false;
    if (g->filter.like == PX_LIKE_TORCH) {
        *first = (int64_t)o * e->input / e->output;
        *count = (((int64_t)o + 1) * e->input + e->output - 1) / e->output - *first;
        return true;
    }
    const double ratio = pillow_ratio(e), width = PX_MAX(ratio, 1), centre = e->box_start + (o + 0.5) * ratio;
    int64_t low = (int64_t)(centre - width / 2 + 0.5), high = (int64_t)(centre + width / 2 + 0.5);
    if (((double)low - centre + 0.5) * (1 / width) <= -0.5) low++;
    if (((double)(high - 1) - centre + 0.5) * (1 / width) > 0.5) high--;
    *first = low, *count = PX_MAX(high - low, 1);
    return true;
}

void px_preset_fill_opencv_axis(px_axis *axis, const px_geometry *g, const px_extent *e) {
    int32_t *weights = axis->weights;
    for (int32_t o = 0; o < e->kept; o++) {
        px_position p = opencv_position(g, e, e->start + o);
        const bool outside = p.pixel < 0 || p.pixel >= e->input - 1;
        /* At the edge, OpenCV zeroes the horizontal fraction. Vertically it keeps both weights, and
         * applies them to the same row. */
        const float fraction = outside && e == &g->x ? 0 : (float)p.fraction;
        axis->first[o] = (int32_t)PX_MIN(PX_MAX(p.pixel, 0), e->input - 1);
        axis->count[o] = outside ? 1 : 2;
        weights[2 * o] = (int32_t)px_rint((1 - fraction) * 2048);
        weights[2 * o + 1] = (int32_t)px_rint(fraction * 2048);
    }
    axis->shift = 4;
}

px_quirks px_quirks_of(const px_geometry *g) {
    const px_filter_spec *f = &g->filter;
    const px_extent *y = &g->y, *x = &g->x;
    if (f->like == PX_LIKE_OPENCV) {
        const bool is_area = f->interpolation == PX_AREA, is_bilinear = f->interpolation == PX_BILINEAR;
        const bool linear = is_area && (opencv_zoom(y) > 1 || opencv_zoom(x) > 1);
        const bool uneven_halves = f->type == PX_U8 && (is_area || is_bilinear) && y->factor == 0.5 &&
                                   x->factor == 0.5 && (2 * y->output > y->input || 2 * x->output > x->input);
        return (px_quirks){.extra_lobes = 1,
                           /* In uint8, a sliver changes a result by less than one level. */
                           .drops_slivers = f->type != PX_U8,
                           .area_is_linear = linear,
                           .opencv_taps = f->type == PX_U8 && (is_bilinear || linear) && !uneven_halves,
                           .nudges_ties = uneven_halves,
                           .sets_order = uneven_halves,
                           .vertical_first = true};
    }
    if (!f->like || px_is_float(f->type) || f->unrounded) return (px_quirks){0};
    const int32_t rows_lost = y->input - y->output, columns_lost = x->input - x->output;
    return (px_quirks){.sets_order = true,
                       .vertical_first =
                           f->like == PX_LIKE_PILLOW13 && rows_lost > PX_MAX(2 * columns_lost, 0),
                       .narrow_middle = true,
                       .short_weights = f->like == PX_LIKE_TORCH};
}

/* Even where the size stays the same, torch moves the samples if it is given a scale factor, and Pillow moves
 * them if an edge of the box is not a whole number. */
bool px_preset_filters_same_size(const px_resampling *r, const double box[4]) {
    for (int i = 0; box && r->filter.like && i < 4; i++)
        if ((float)box[i] != px_rint(box[i])) return true;
    return r->filter.like == PX_LIKE_TORCH && (r->ratios[0].factor || r->ratios[1].factor);
}

/* Pillow takes both edges, and their difference, in float32. */
static void round_as_pillow(px_extent *e, float start, float end) {
    const float length = end - start;
    if (start != 0 || end != (float)e->input)
        e->box_start = start, e->box_ratio = (double)PX_MAX(length, 0x1p-20f) / e->output;
}

/* A preset's box is rounded as Pillow rounds it. With aligned corners, torch uses a step of 0 on an axis that
 * has one output, and with antialiasing it samples the centres of the pixels all the same. */
void px_preset_move_positions(px_geometry *g, const double box[4]) {
    if (g->filter.like && box)
        round_as_pillow(&g->y, (float)box[1], (float)box[3]),
            round_as_pillow(&g->x, (float)box[0], (float)box[2]);
    if (g->filter.like != PX_LIKE_TORCH || g->filter.sampling != PX_CORNERS) return;
    if (g->y.output == 1) g->y.step = 0;
    if (g->x.output == 1) g->x.step = 0;
    if (g->filter.antialias)
        g->filter.sampling = PX_CENTER, g->y.origin = g->y.step / 2, g->x.origin = g->x.step / 2;
}
