/* Many plans in one block of memory, for cl/batch.cl. */
#ifndef PX_PACKING_H
#define PX_PACKING_H

#include "resample.h"

/* Element (c, y, x) lies at byte start + c * channel_stride, and so on, of the buffer with that number. */
typedef struct {
    int64_t buffer, start, channel_stride, row_stride, pixel_stride;
} px_packed_source;

/* A px_axis, whose tables start at those 32-bit words of the block. */
typedef struct {
    int32_t kind, width; /* of its results: NumPy's letter, and bytes */
    int32_t biased, saturates, outputs, shift, rounder, corner, taps;
    uint32_t firsts, counts, weights, biases;
} px_packed_axis;

typedef struct {
    px_packed_source source;
    int32_t arithmetic, vertical_first;
    px_packed_axis y, x;
} px_packed_image;

typedef struct {
    const px_resampling *resampling;
    int32_t height, width;
    const double *box;
    int64_t is_chroma; /* of a frame, whose luma has that height and width */
    px_packed_source source;
} px_packing_job;

/* A px_packed_image for each of at least one job, and then their tables. NULL without memory. */
void *px_pack(const px_packing_job *jobs, size_t count, size_t *bytes);
void px_packed_free(void *block);

#endif
