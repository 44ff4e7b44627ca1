/* This declares how OpenCV, Pillow and torch depart from exact arithmetic. presets.c is the only C file that
 * tells the presets apart. */
#ifndef PX_PRESETS_H
#define PX_PRESETS_H

#include "runtime/runtime.h"

/* What a preset changes in a whole plan. Without a preset, every field is zero. */
typedef struct {
    int extra_lobes;     /* Lanczos has this many lobes more than three. */
    bool area_is_linear; /* Area enlarges with two taps, as bilinear does. */
    bool drops_slivers;  /* See px_preset_drops_sliver. */
    bool opencv_taps;    /* The plan uses PX_OPENCV and px_preset_fill_opencv_axis. */
    bool nudges_ties;    /* See px_preset_nudge_ties. */
    /* If `sets_order`, then `vertical_first` fixes the order of the passes. */
    bool sets_order, vertical_first;
    /* Samples are rounded to the image's own type between the passes, and each weight is rounded by
     * itself. */
    bool narrow_middle;
    bool short_weights; /* Weights get as many fraction bits as keep them within int16. */
} px_quirks;
px_quirks px_quirks_of(const px_geometry *geometry);

/* Whether the preset runs its filter even though the size does not change. */
bool px_preset_filters_same_size(const px_resampling *resampling, const double box[4]);
/* Changes the geometry's sample positions to the preset's, where they differ for a whole axis. */
void px_preset_move_positions(px_geometry *geometry, const double box[4]);

/* A sample position, as a pixel and a fraction from 0 to 1. */
typedef struct {
    int64_t pixel;
    double fraction;
} px_position;

/* In the functions below, `o` is an output's number along the whole axis. If px_preset_position or
 * px_preset_footprint returns false, the preset agrees with exact arithmetic there, and what it wrote must be
 * ignored. */
void px_preset_fill_nearest(int32_t *picks, const px_geometry *g, const px_extent *e);
void px_preset_fill_opencv_axis(px_axis *axis, const px_geometry *g, const px_extent *e);
bool px_preset_position(px_position *position, const px_geometry *g, const px_extent *e, int32_t o);
/* In Pillow and torch, area is the unweighted mean of whole pixels. This finds them. */
bool px_preset_footprint(int64_t *first, int64_t *count, const px_geometry *g, const px_extent *e, int32_t o);
/* OpenCV's area ignores a first or last pixel that it barely overlaps, and does not renormalise. */
bool px_preset_drops_sliver(const px_extent *e, int32_t o, bool last);

/* When OpenCV halves uint8, it rounds ties up, except in the blocks that an odd side cuts short, where it
 * rounds them to even. A float plan rounds all ties to even, so each pass adds this bias: 1/16 where it has
 * two taps, and -1/16 where it has one. A whole block then gains 1/8. Its mean is a multiple of 1/4, so that
 * rounds ties up and changes nothing else. In a block that is cut on one axis, the two biases cancel. */
PX_INLINE double px_preset_nudge_ties(int32_t count) { return count == 2 ? 0.0625 : -0.0625; }

#endif
