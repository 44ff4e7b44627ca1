/* The kernels of products, and their arguments. */
#ifndef PX_PRODUCT_SLOTS_H
#define PX_PRODUCT_SLOTS_H

#include "product.h"
#include "scalar.h"

/* The dense operand `a` is `count` runs of `length` elements. Each run is multiplied by one element of `b`,
 * and those lie `b_stride` bytes apart. */
typedef struct {
    size_t count, length;
    ptrdiff_t b_stride;
} px_runs;

typedef void px_product_kernel(char *out, const char *a, const char *b, size_t count,
                               const px_product_spec *spec);
typedef void px_runs_kernel(char *out, const char *a, const char *b, const px_runs *runs,
                            const px_product_spec *spec);

/* The simple products: common ones whose operands and result have one type, and which take only a few
 * instructions. */
typedef enum {
    PX_NOT_SIMPLE,
    PX_BYTES_SATURATED, /* uint8: min(a * b, 255) */
    PX_BYTES_OVER_255,  /* uint8: a * b / 255, to nearest */
    PX_Q15_TIES_UP,     /* int16: a * b / 2^15, to nearest and saturated */
    PX_Q15_TIES_EVEN,
    PX_FLOATS_PLAIN,    /* float32: a * b */
    PX_FLOATS_AT_LEAST, /* float32: max(a * b, low), as for ReLU */
    PX_HALVES_PLAIN,    /* float16: a * b */
    PX_SIMPLE_PRODUCTS
} px_simple_product;

typedef struct {
    px_product_kernel *dense;
    px_runs_kernel *by_runs;
} px_simple_kernels;

/* A simple product is fast even on runs as short as a colour pixel, if their factors lie side by side.
 * That is an image times a mask. */
enum { PX_MOST_MASKED = 4 };
PX_INLINE bool px_is_mask(size_t run_length, ptrdiff_t b_stride, size_t width) {
    return (run_length == 3 || run_length == PX_MOST_MASKED) && b_stride == (ptrdiff_t)width;
}

enum { PX_REPEATS = 4 };

/* Except for `simple`, the arrays are indexed by px_type. */
typedef struct {
    px_product_kernel *exact[4]; /* Both operands have the slot's type. */
    /* The operands and the result have the slot's type. It rounds to nearest even, and the scaled product
     * must fit int32. */
    px_product_kernel *quantized[2];
    px_product_kernel *same_type[PX_LANE_TYPES]; /* The operands and the result have the slot's type. */
    px_product_kernel *by_float[PX_LANE_TYPES];  /* The same, but b is float32. */
    px_product_kernel *complex64;
    /* The operands and the result have the named type, and there is no shift, clamp or activation. */
    px_product_kernel *int32, *float64, *complex128;
    /* These take floats, with one type for the operands and the result. */
    px_runs_kernel *by_runs[PX_LANE_TYPES], *complex_by_runs;
    void (*activate)(char *values, size_t count, const px_product_spec *spec);
    /* `a` and `out` are PX_REPEATS times as long as `b`, which repeats. */
    px_product_kernel *quantized_repeated[2];
    px_simple_kernels simple[PX_SIMPLE_PRODUCTS]; /* float16's are NULL unless a feature installs them. */
} px_product_slots;

/* Scalar kernels, for the other products of int32 and float64, and for what vector lanes cannot hold. */
px_product_kernel px_exact_product, px_float64_product, px_complex128_product;
void px_activate_doubles(double *values, size_t count, const px_product_spec *spec);

#endif
