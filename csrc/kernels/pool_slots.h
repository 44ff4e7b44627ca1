/* The kernels of pooling and unpooling, and their arguments. */
#ifndef PX_POOL_SLOTS_H
#define PX_POOL_SLOTS_H

#include "scalar.h"

/* One call makes `pixels` runs of `lanes` elements. A run is one pixel of a pooled row, or else a whole
 * pooled row. A lane's tap (i, j) lies at rows[i] + columns[j], and with `halving` the lanes are two
 * elements apart there. The tap's index is base + origins[lane] + pixel * pixel_step + i * row_step + j *
 * column_step. */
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

/* The inverse of px_pool_row, for windows that tile the target. Tap (i, j) lies at target + i * row_stride
 * + j * column_stride. With `doubling`, a window has two columns, and the lanes are two elements apart in
 * the target. */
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
    size_t taps, bytes; /* `bytes` is the length of the target. */
    /* The fold is repeated `runs` times, moving by the strides below. The seed moves with the source. */
    size_t runs;
    ptrdiff_t target_stride, source_stride;
    /* The remaining fields are only for ranking. */
    px_type type;
    uint64_t row;            /* This is the image row of the first tap. */
    const uint32_t *columns; /* This is the image column of each lane. */
    int column_bits;
} px_fold;
typedef void px_fold_kernel(const px_fold *fold);

typedef enum {
    PX_ZERO_OR_NAN,
    PX_NEGATIVE_ZERO,
    /* This seeks NaNs whose bits differ from `known`. The search returns the OR of their bits. */
    PX_OTHER_NAN
} px_sought;

PX_INLINE uint64_t px_infinity_bits(px_type type) {
    return type == PX_F16 ? 0x7c00 : type == PX_F32 ? 0x7f800000 : 0x7ff0000000000000;
}

typedef struct {
    void (*max[PX_LANE_TYPES])(const px_pool_row *row); /* float16 has none. */
    void (*indexed)(const px_pool_row *row);            /* It takes float32. */
    px_fold_kernel *fold[PX_I64 + 1], *fold_wide;       /* `fold_wide` takes ranks of 128 bits. */
    px_fold_kernel *rank[PX_F64 + 1];                   /* Ranks have 64 bits, or 128 for float64. */
    /* These search a row of floats, and return zero if it holds nothing that is sought. */
    uint64_t (*seek[PX_F64 + 1])(px_sought sought, const char *row, size_t count, uint64_t known);
    /* These are indexed by px_width_slot. They return false if an index is outside its window. */
    bool (*unpool[3])(const px_unpool_row *row);
    /* Finds where each value of one pooled row goes, in bytes from the start of the first target row under
     * it. The windows need not tile the target. Here `origins` holds three tables of `lanes` entries: each
     * window's first index, its offset in bytes, and the offset of its last column within it. It returns
     * false if an index is outside its window. */
    bool (*locate)(const px_unpool_row *row, int32_t *offsets);
} px_pool_slots;

/* Makes ranks of 128 bits from any type, in plain C. */
px_fold_kernel px_rank_any;

#endif
