/* This is the C interface of the operators that turn a model's scores into labels and masks, and paint them.
 */
#ifndef PX_MASKS_H
#define PX_MASKS_H

#include "resample.h"

/* Maps of scores are read as float32, and are resized by the plan of `resampling`. That must be bilinear, for
 * float32, with a replicated border. Its channels are the classes. */
typedef struct {
    const px_resampling *resampling;
    px_type type;   /* It is one of the first PX_LANE_TYPES. */
    px_view source; /* It may have any strides. */
    int32_t height, width;
    size_t items;
    const double *boxes; /* A box is x0, y0, x1, y1. NULL stands for the whole map. */
    bool box_each;       /* Each item has its own box. Otherwise one box serves all. */
} px_scores;

/* Labels are images of integers that have `width` bytes each. */
typedef struct {
    px_images images;
    size_t width;
} px_labels;

/* Labels each output with the first class that has the highest score, where NaN beats numbers. Outputs
 * outside the image get the low bytes of `border`. */
px_status px_resize_argmax(const px_scores *scores, px_labels target, uint64_t border);

/* Makes a mask of each item, which has one class. The mask is 1 where the score is above the threshold, and 0
 * elsewhere. With `merge` the result is one image, which holds i + 1 where item i is the first whose score is
 * above the threshold. Unless `within` is NULL, it has a rectangle x0, y0, x1, y1 of the result for each
 * item, and that item's mask is 0 outside it. */
px_status px_resize_threshold(const px_scores *scores, px_labels target, float threshold,
                              const int32_t *within, bool merge);

/* Label i, read as unsigned, is painted with row i of the palette and with alphas[i]. Labels from `colours`
 * on are not painted. The target may be the image. */
typedef struct {
    /* Unless this is NULL, it is a job that first writes the image into the target, at its own size. `image`
     * must then be the target. */
    const px_resample_job *source;
    px_images image, target;
    px_view labels; /* They may have any strides. */
    size_t label_width, height, width, channels, colours;
    const uint8_t *palette, *alphas;
} px_overlay_job;
px_status px_overlay(const px_overlay_job *job);

#endif
