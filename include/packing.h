/* These functions pack many plans, or many transforms, into one block of memory for a GPU. */
#ifndef PX_PACKING_H
#define PX_PACKING_H

#include "warp.h"

/* ---- Plans, for cl/batch.cl ---- */

/* Element (c, y, x) lies at byte start + c * channel_stride, and so on, of the buffer with that number. */
typedef struct {
    int64_t buffer, start, channel_stride, row_stride, pixel_stride;
} px_packed_source;

/* This is a px_axis. In place of pointers, it has the 32-bit words of the block at which its tables start. */
typedef struct {
    int32_t kind, width; /* The pass's results have this NumPy kind, and this many bytes. */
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
    int64_t is_chroma; /* The source is a frame's chroma, and the height and width are its luma's. */
    px_packed_source source;
} px_packing_job;

/* Returns a block that holds a px_packed_image for each job, and then their tables. There must be at least
 * one job. It returns NULL without memory. */
void *px_pack(const px_packing_job *jobs, size_t count, size_t *bytes);
void px_packed_free(void *block);

/* ---- Transforms, for cl/warp.cl ---- */

typedef enum {
    /* The table holds pairs of int64: one for each row of the result, and then those of the columns. Output
     * (x, y) lies at the sum of its row's pair and of the pair y * stride + x after the rows'. */
    PX_PACKED_TERMS,
    /* The table holds a px_cell for each cell, and `stride` of them make a row. */
    PX_PACKED_CELLS,
    /* The table holds a pair of float32 for each kept output, and `stride` of them make a row. */
    PX_PACKED_MAPS
} px_packed_form;

typedef struct {
    int32_t kept[4];
    int32_t form, stride;
    int32_t cell_shift, unused; /* A cell's side is 1 << cell_shift. */
    int64_t start;              /* The table starts at this byte of the block. */
} px_packed_warp;

/* Writes a px_packed_warp for each of the job's transforms, and then their tables. It returns their bytes, a
 * multiple of 16, and only counts them if `block` is NULL. The job's source and target are not read. */
uint64_t px_pack_warp(char *block, const px_warp_job *job);

#endif
