/* The C interface of max pooling and unpooling. */
#ifndef PX_POOL_H
#define PX_POOL_H

#include "pixlane.h"

/* This describes the windows along one axis. Output o takes `window` inputs, starting at o * stride - before,
 * and leaves out any that lie outside the image. */
typedef struct {
    int32_t full, pooled; /* These are the lengths before and after pooling. */
    int32_t window, stride;
    int32_t before; /* This is the padding at the start. The padding at the end follows from `pooled`. */
} px_window;

/* Element (n, c, y, x) of the full tensor has the index n * item + c * channel + y * row + x * column. */
typedef struct {
    int64_t item, channel, row, column;
} px_numbering;

typedef struct {
    px_type type;
    px_window y, x;
    px_numbering numbering;
    uint64_t gap; /* Unpooling fills the rest of the target with these bits. */
} px_pool_spec;

/* These return the name of kernel i of an instruction set, or NULL just past the last. */
const char *px_pool_kernel_name(int isa, int i);
const char *px_unpool_kernel_name(int isa, int i);

/* Of equal values the first in row-major order wins, and the first NaN beats every number. */
typedef struct px_pooler px_pooler;
px_pooler *px_pooler_new(const px_pool_spec *spec, px_depth depth, bool indexed);
void px_pooler_free(px_pooler *pooler);
const char *px_pooler_kernel(const px_pooler *pooler);
/* `index_type` is PX_U32 or PX_I64. */
px_status px_pool(const px_pooler *pooler, px_images source, px_images values, px_images indices,
                  px_type index_type);

typedef struct px_unpooler px_unpooler;
px_unpooler *px_unpooler_new(const px_pool_spec *spec, px_depth depth);
void px_unpooler_free(px_unpooler *unpooler);
const char *px_unpooler_kernel(const px_unpooler *unpooler);
/* Indices are PX_U32, PX_I32 or PX_I64. Any outside its window is dropped, and gives PX_BAD_INDEX. */
px_status px_unpool(const px_unpooler *unpooler, px_images values, px_images indices, px_type index_type,
                    px_images target);

#endif
