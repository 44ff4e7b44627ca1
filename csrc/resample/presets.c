/* The coordinates of OpenCV, Pillow and torch, in the floating-point steps that those libraries take. */
#include <math.h>

#include "taps.h"

static double opencv_zoom(const px_extent *e) { return e->factor ? e->factor : (double)e->output / e->input; }

static double torch_precise_ratio(const px_extent *e) {
    return e->factor ? 1 / e->factor : (double)e->step / (double)e->unit;
}

static float torch_ratio(const px_extent *e) { return (float)torch_precise_ratio(e); }

/* torch's build fuses this multiply and add. The product is exact in float64. */
static float torch_centre(float ratio, int32_t o) { return (float)((double)ratio * ((float)o + 0.5f) - 0.5); }

static int64_t torch_nearest(const px_resample_spec *spec, const px_extent *e, int32_t o) {
    const float ratio = torch_ratio(e);
    const bool centred = spec->sampling == PX_CENTER;
    if (spec->y.output + spec->x.output <= 128) { /* small outputs take another kernel */
        if (centred) return px_floor((float)((o + 0.5) * ratio));
        return e->output == e->input ? o : e->output == 2 * e->input ? o / 2 : px_floor((float)o * ratio);
    }
    if (spec->type == PX_F64) return px_floor((float)((o + 0.5 * centred) * torch_precise_ratio(e)));
    return px_floor(centred ? (float)(PX_MAX(torch_centre(ratio, o), 0) + 0.5) : (float)o * ratio);
}

void px_preset_nearest(int32_t *picks, const px_resample_spec *spec, const px_extent *e) {
    const double ratio = (double)e->input / e->output;
    /* Pillow's 16-bit images miss the loop that keeps a running sum. */
    const bool multiplies = spec->like != PX_LIKE_OPENCV && spec->type == PX_U16;
    double running = ratio / 2;
    for (int32_t o = 0; o < e->output; o++, running += ratio) {
        int64_t pick = spec->like == PX_LIKE_TORCH   ? torch_nearest(spec, e, o)
                       : spec->sampling == PX_CENTER ? px_floor(multiplies ? (o + 0.5) * ratio : running)
                                                     : px_floor(o * (1 / opencv_zoom(e)));
        picks[o] = (int32_t)PX_MIN(pick, e->input - 1);
    }
}

bool px_preset_area_is_linear(const px_resample_spec *spec) {
    return spec->like == PX_LIKE_OPENCV && spec->interpolation == PX_AREA &&
           (opencv_zoom(&spec->y) > 1 || opencv_zoom(&spec->x) > 1);
}

static px_position split(double coordinate) {
    int64_t pixel = px_floor(coordinate);
    return (px_position){pixel, coordinate - (double)pixel};
}

static px_position opencv_position(const px_resample_spec *spec, const px_extent *e, int32_t o) {
    const double zoom = opencv_zoom(e), ratio = 1 / zoom;
    if (spec->interpolation != PX_AREA) {
        const px_position p = split((float)((o + 0.5) * ratio - 0.5));
        return (px_position){p.pixel, (float)p.fraction};
    }
    int64_t pixel = px_floor(o * ratio);
    float overhang = (float)((o + 1) - (double)(pixel + 1) * zoom);
    return (px_position){pixel, overhang <= 0 ? 0 : split(overhang).fraction};
}

/* On x86-64 OpenCV hands these jobs to Intel's IPP, whose positions are exact. */
static bool opencv_delegates(const px_resample_spec *spec) {
    const int32_t shorter = PX_MIN(spec->y.input, spec->x.input);
    if (spec->interpolation == PX_BILINEAR) return shorter >= 2;
    return spec->interpolation == PX_BICUBIC && spec->type != PX_F64 && shorter >= (spec->x.factor ? 2 : 4);
}

bool px_preset_position(px_position *position, const px_resample_spec *spec, const px_extent *e, int32_t o) {
    if (spec->like == PX_LIKE_OPENCV && !opencv_delegates(spec)) {
        *position = opencv_position(spec, e, o);
        return true;
    }
    if (spec->like != PX_LIKE_TORCH) return false;
    if (spec->type != PX_F32 && spec->type != PX_F16) {
        /* The coordinate is a float64, but its floor is taken in float32, which may round it up first. */
        const double half = spec->sampling == PX_CORNERS ? 0 : 0.5,
                     exact = (o + half) * torch_precise_ratio(e) - half;
        *position = (px_position){px_floor((float)exact), 0};
        return !spec->antialias && (double)position->pixel > exact;
    }
    const float ratio = torch_ratio(e);
    *position = spec->antialias
                    ? split((float)((o + 0.5) * ratio) - 0.5)
                    : split(spec->sampling == PX_CORNERS ? ratio * (float)o : torch_centre(ratio, o));
    return true;
}

bool px_preset_drops_sliver(const px_resample_spec *spec, const px_extent *e, int32_t o, bool last) {
    /* Bytes keep their weights adding up to one: a sliver is worth less than a level to them. */
    if (spec->like != PX_LIKE_OPENCV || spec->type == PX_U8) return false;
    const double ratio = 1 / opencv_zoom(e), edge = last ? o * ratio + ratio : -(o * ratio);
    return edge < e->input && edge - (double)px_floor(edge) <= 1e-3;
}

bool px_preset_halves_unevenly(const px_resample_spec *spec) {
    return spec->like == PX_LIKE_OPENCV && spec->type == PX_U8 && spec->y.factor == 0.5 &&
           spec->x.factor == 0.5 && (spec->interpolation == PX_BILINEAR || spec->interpolation == PX_AREA) &&
           (2 * spec->y.output > spec->y.input || 2 * spec->x.output > spec->x.input);
}

/* The two axes' nudges add up in a whole block, and cancel in a block of two. */
void px_preset_nudge_ties(px_exact_taps *taps, const px_extent *e) {
    for (int32_t o = 0; o < e->output; o++) taps->outside[o] = taps->count[o] == 2 ? 1 : -1;
    taps->bordered = true;
}

bool px_preset_box(int64_t *first, int64_t *count, const px_resample_spec *spec, const px_extent *e,
                   int32_t o) {
    if (spec->like == PX_LIKE_OPENCV) return false;
    if (spec->like == PX_LIKE_TORCH) {
        *first = (int64_t)o * e->input / e->output;
        *count = (((int64_t)o + 1) * e->input + e->output - 1) / e->output - *first;
        return true;
    }
    const double ratio = (double)e->input / e->output, width = PX_MAX(ratio, 1), centre = (o + 0.5) * ratio;
    int64_t low = (int64_t)(centre - width / 2 + 0.5), high = (int64_t)(centre + width / 2 + 0.5);
    if (((double)low - centre + 0.5) * (1 / width) <= -0.5) low++;
    if (((double)(high - 1) - centre + 0.5) * (1 / width) > 0.5) high--;
    *first = low, *count = PX_MAX(high - low, 1);
    return true;
}

bool px_preset_vertical_first(const px_resample_spec *spec) {
    const int32_t rows_lost = spec->y.input - spec->y.output;
    return spec->like == PX_LIKE_PILLOW13 && rows_lost > 0 &&
           rows_lost > 2 * (spec->x.input - spec->x.output);
}

void px_preset_opencv_axis(px_axis *axis, const px_resample_spec *spec, const px_extent *e) {
    int32_t *weights = axis->weights;
    for (int32_t o = 0; o < e->output; o++) {
        px_position p = opencv_position(spec, e, o);
        const bool outside = p.pixel < 0 || p.pixel >= e->input - 1;
        /* Along y both weights stay, and meet the same row. */
        const float fraction = outside && e == &spec->x ? 0 : (float)p.fraction;
        axis->first[o] = (int32_t)PX_MIN(PX_MAX(p.pixel, 0), e->input - 1);
        axis->count[o] = outside ? 1 : 2;
        weights[2 * o] = (int32_t)px_rint((1 - fraction) * 2048);
        weights[2 * o + 1] = (int32_t)px_rint(fraction * 2048);
    }
    axis->shift = 4;
}
