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
    bool fetches; /* asks early for the target's lines */
    const uint32_t *origins;
    uint32_t pixel_step, row_step, column_step, base;
    uint64_t gap;
} px_unpool_row;

/* Lane i of the target becomes the maximum of lane i of `seed`, if there is one, and of the taps. NaN beats
 * numbers, and of equal values any may win. The target may be the seed. It may be the source if it is whole
 * vectors long, and any taps past the seventh lie beyond it.
 *
 * A ranking kernel reads taps that are source rows, and folds their ranks. A rank is a signed integer. Its
 * high half orders the values, and its low half is ~(row << column_bits | column), so the first maximum has
 * the highest. */
typedef struct {
    char *target;
    const char *seed, *source;
    ptrdiff_t tap_stride;
    size_t taps, bytes; /* of the target */
    size_t runs; /* how often to do all this, moving by these strides; the seed moves with the source */
    ptrdiff_t target_stride, source_stride;
    /* Only for ranking: */
    px_type type;
    uint64_t row;            /* of the first tap */
    const uint32_t *columns; /* of each lane */
    int column_bits;
} px_fold;
typedef void px_fold_kernel(const px_fold *fold);

typedef enum {
    PX_ZERO_OR_NAN,
    PX_NEGATIVE_ZERO,
    PX_OTHER_NAN /* whose bits are not `known`; the result is the OR of their bits */
} px_sought;

PX_INLINE uint64_t px_infinity_bits(px_type type) {
    return type == PX_F16 ? 0x7c00 : type == PX_F32 ? 0x7f800000 : 0x7ff0000000000000;
}

typedef struct {
    void (*max[PX_LANE_TYPES])(const px_pool_row *row); /* none for float16 */
    void (*indexed)(const px_pool_row *row);            /* float32 */
    px_fold_kernel *fold[PX_I64 + 1], *fold_wide;       /* the second for ranks of 128 bits */
    px_fold_kernel *rank[PX_F64 + 1];                   /* to ranks of 64 bits, or 128 from float64 */
    /* For the float types. Zero if the row holds nothing that is sought. */
    uint64_t (*seek[PX_F64 + 1])(px_sought sought, const char *row, size_t count, uint64_t known);
    /* By px_width_slot. False if an index is outside its window. */
    bool (*unpool[3])(const px_unpool_row *row);
    bool unpool_fetches; /* for large targets, where that gains a third on Intel and costs AMD a tenth */
    /* For windows of any kind, as one run: where each value goes, in bytes from the row's first window row.
     * `origins` is followed by as many offsets of the windows, then of their last columns within them. */
    bool (*locate)(const px_unpool_row *row, int32_t *offsets);
} px_pool_slots;

/* Scalar, from any type to ranks of 128 bits. */
px_fold_kernel px_rank_any;

#endif
