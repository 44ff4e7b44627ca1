/* The kernels of pooling and unpooling, and their arguments. */
#ifndef PX_POOL_SLOTS_H
#define PX_POOL_SLOTS_H

#include "scalar.h"

/* `pixels` runs of `lanes`: the pixels of one pooled row, or whole rows. Tap (i, j) of a lane lies at rows[i]
 * + columns[j]; when `halving`, lanes are two elements apart. Its index is base + origins[lane] + pixel *
 * pixel_step + i * row_step + j * column_step. */
typedef struct {
    char *values, *indices;
    const char *const *rows;
    const ptrdiff_t *columns;
    size_t row_count, column_count, pixels, lanes;
    ptrdiff_t pixel_stride;
    bool halving, wide_indices;
    const uint32_t *origins;
    uint32_t pixel_step, row_step, column_step;
    int64_t base;
} px_pool_row;

/* The inverse, for windows that tile the target. Tap (i, j) lies at target + i * row_stride + j *
 * column_stride; when `doubling`, there are two columns and lanes are two elements apart. */
typedef struct {
    const char *values, *indices;
    char *target;
    ptrdiff_t row_stride, column_stride, pixel_stride;
    size_t row_count, column_count, pixels, lanes;
    bool doubling, wide_indices;
    const uint32_t *origins;
    uint32_t pixel_step, row_step, column_step, base;
    uint64_t gap;
} px_unpool_row;

typedef struct {
    void (*max[PX_LANE_TYPES])(const px_pool_row *row); /* none for float16 */
    void (*indexed)(const px_pool_row *row);            /* float32 */
    bool (*unpool[3])(
        const px_unpool_row *row); /* by px_width_slot; false if an index is outside its window */
    /* For windows of any kind, as one run: where each value goes, in bytes from the row's first window row.
     * `origins` is followed by as many offsets of the windows, then of their last columns within them. */
    bool (*locate)(const px_unpool_row *row, int32_t *offsets);
} px_pool_slots;

#endif
