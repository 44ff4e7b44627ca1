/* What pool.c, which chooses the route, needs of separable.c. */
#ifndef PX_POOL_SEPARABLE_H
#define PX_POOL_SEPARABLE_H

#include "windows.h"

typedef struct {
    px_images source, values, indices;
    size_t index_width;
    int64_t first_item, items; /* The images hold this part of the batch. */
} px_pool_job;

/* Whether a pixel's row and column need more than the 32 bits that the vector kernels have for them. */
bool px_ranks_in_scalar(const px_pool_spec *spec);
/* Whether one window covers the whole image. */
bool px_is_global(const px_pool_spec *spec);

typedef struct px_separable px_separable;
px_separable *px_separable_new(const px_kernels *kernels, const px_pool_spec *spec, px_depth depth,
                               bool indexed);
void px_separable_free(px_separable *separable);
px_status px_pool_separably(const px_separable *separable, const px_pool_job *job);

#endif
