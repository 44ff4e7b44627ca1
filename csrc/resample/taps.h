/* The weights of one axis in float64, before the plan picks an arithmetic for them. */
#ifndef PX_TAPS_H
#define PX_TAPS_H

#include "runtime/runtime.h"

/* Output o is the sum of weights[t * outputs + o] * sample[first[o] + t] over t < count[o], plus outside[o]
 * times the border value. Every sample is inside the image, and the weights at either end are not zero. Those
 * past them, up to `taps`, are. Tap by tap, loops over the outputs vectorise: loaders plan for each image. */
typedef struct {
    int32_t *first, *count;
    double *weights, *outside;
    double *spare; /* PX_SPARE_ROWS rows of a number for each output */
    size_t outputs;
    int32_t taps;   /* the largest count */
    double largest; /* the largest size of a weight */
    bool bordered;  /* some outside weight is not zero */
} px_exact_taps;
enum { PX_SPARE_ROWS = 4 };

/* `first` and `count` are the caller's. Allocates `outside`, which the rest share; false without memory. */
bool px_fill_taps(px_exact_taps *taps, const px_resample_spec *spec, const px_extent *extent);
void px_fill_nearest(int32_t *picks, const px_resample_spec *spec, const px_extent *extent);

PX_INLINE double px_largest(const double *sizes, size_t count) {
    double even = 0, odd = sizes[count - 1]; /* two chains run in half the time */
    for (size_t i = 0; i + 1 < count; i += 2) even = PX_MAX(sizes[i], even), odd = PX_MAX(sizes[i + 1], odd);
    return PX_MAX(even, odd);
}

/* A sample position, as a pixel and a fraction from 0 to 1. */
typedef struct {
    int64_t pixel;
    double fraction;
} px_position;

/* How the presets depart from exact arithmetic. Those that return false leave the exact answer standing. */
void px_preset_nearest(int32_t *picks, const px_resample_spec *spec, const px_extent *extent);
bool px_preset_position(px_position *position, const px_resample_spec *spec, const px_extent *extent,
                        int32_t o);
/* The pixels whose plain mean a preset's area is. */
bool px_preset_box(int64_t *first, int64_t *count, const px_resample_spec *spec, const px_extent *extent,
                   int32_t o);
/* OpenCV's area ignores a first or last pixel that it barely overlaps, and does not renormalise. */
bool px_preset_drops_sliver(const px_resample_spec *spec, const px_extent *extent, int32_t o, bool last);
/* OpenCV halves bytes with ties rounded up, but to even in blocks that the image's edge cuts short. A float
 * plan does the same, with `outside` set by px_preset_nudge_ties and PX_TIE_NUDGE as the border value. */
#define PX_TIE_NUDGE 0.0625
bool px_preset_halves_unevenly(const px_resample_spec *spec);
void px_preset_nudge_ties(px_exact_taps *taps, const px_extent *extent);
bool px_preset_area_is_linear(const px_resample_spec *spec);
bool px_preset_vertical_first(const px_resample_spec *spec);
/* Fills an axis of two taps with OpenCV's 11-bit weights. */
void px_preset_opencv_axis(px_axis *axis, const px_resample_spec *spec, const px_extent *extent);

#endif
