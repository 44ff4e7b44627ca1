/* From a model's output to the screen: labels, masks and overlays. */
#ifndef PX_MASKS_H
#define PX_MASKS_H

#include "resample.h"

/* Maps of scores, which are read as float32 and resized by the plan of `resampling`: bilinear, for float32,
 * with a replicated border. Its channels are the classes. */
typedef struct {
    const px_resampling *resampling;
    px_type type;   /* one that has lanes */
    px_view source; /* with any strides */
    int32_t height, width;
    size_t items;
    const double *boxes; /* NULL, or x0, y0, x1, y1 */
    bool box_each;       /* for each item, rather than one for all */
} px_scores;

/* Images of integers, each `width` bytes. */
typedef struct {
    px_images images;
    size_t width;
} px_labels;

/* The first class with the highest score, where NaN beats numbers. Outside the image, the bits `border`. */
px_status px_resize_argmax(const px_scores *scores, px_labels target, uint64_t border);

/* Scores of one class give 1 above the threshold, and else 0. With `merge` there is one image, which holds 1
 * more than the first such item. `within` is NULL, or each item's x0, y0, x1, y1 inside the result. */
px_status px_resize_threshold(const px_scores *scores, px_labels target, float threshold,
                              const int32_t *within, bool merge);

/* Label i, read as unsigned, has row i of the palette and alphas[i]. Labels from `colours` on have neither.
 * The target may be the image. */
typedef struct {
    const px_resample_job
        *source; /* NULL, or what makes the image at its own size, which is then the target */
    px_images image, target;
    px_labels labels;
    size_t height, width, channels, colours;
    const uint8_t *palette, *alphas;
} px_overlay_job;
px_status px_overlay(const px_overlay_job *job);

#endif
