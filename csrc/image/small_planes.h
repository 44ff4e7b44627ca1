/* The last layers of a network have many planes whose rows are too short to fill a vector. An operator runs
 * faster on channels-last copies of them, where a vector holds the same pixel of several planes. */
#ifndef PX_SMALL_PLANES_H
#define PX_SMALL_PLANES_H

#include "scalar.h"

typedef struct {
    int32_t height, width;
} px_plane_size;

/* Says whether the copies pay, for an operator between planes of these two sizes. */
bool px_are_small_planes(px_depth depth, px_plane_size one, px_plane_size other);

/* Returns the depth of the copies, for which the operator is to be prepared. */
PX_INLINE px_depth px_channels_last(px_depth planar) { return (px_depth){planar.items, 1, planar.planes}; }

typedef struct {
    px_images images;
    px_plane_size size;
    size_t element_bytes;
} px_planar_tensor;

enum { PX_MOST_TENSORS = 3 };
/* An operator processes `items` batch items, starting where `tensors` point. The first of them is item
 * `first` of the whole batch. */
typedef px_status px_image_operator(const void *context, const px_images tensors[], int64_t first,
                                    int64_t items);

/* Runs the operator on channels-last copies of `count` tensors, a few batch items at a time. The first
 * `inputs` are copied before it runs, and the others are copied back after. `depth` is that of the copies.
 * Only a lack of memory stops it early. */
px_status px_run_across_planes(px_image_operator *run, const void *context, px_depth depth,
                               const px_planar_tensor tensors[], int inputs, int count);

#endif
