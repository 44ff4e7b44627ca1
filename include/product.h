/* The C interface of products and strided copies. */
#ifndef PX_PRODUCT_H
#define PX_PRODUCT_H

#include "pixlane.h"

typedef enum {
    PX_IDENTITY,
    PX_LEAKY_RELU,
    PX_LINEAR,
    PX_ABS,
    PX_SQUARE,
    PX_SQRT,
    PX_HARD_SWISH,
    PX_LOGISTIC,
    PX_TANH,
    PX_SOFT_RELU,
    PX_ELU,
    PX_GELU,
    PX_SWISH
} px_activation;

/* PX_EXACT:   the full integer product, over 2^shift (or over 255), rounded, then saturated or wrapped.
 * PX_FLOAT32:  ((a - a_zero) * (b - b_zero)) * scale in float32, clamped to [low, high], activated,
 * quantized. PX_FLOAT64: the same in float64. */
typedef enum { PX_EXACT, PX_FLOAT32, PX_FLOAT64 } px_precision;

typedef struct {
    px_precision precision;
    px_type a, b, out;
    bool is_complex, conjugate; /* the types are then those of the parts */
    int32_t shift;
    bool by_255, wrap;
    int32_t a_zero, b_zero;
    double scale, low, high;
    px_activation activation;
    double alpha, beta;
    px_quantizer quantizer;
} px_product_spec;

enum { PX_MAX_AXES = 64 };

/* Arrays of one shape, the target first. A broadcast axis has stride 0. */
typedef struct {
    int axes;
    int64_t shape[PX_MAX_AXES];
    char *data[3];
    ptrdiff_t strides[3][PX_MAX_AXES];
} px_operands;

typedef struct px_multiplier px_multiplier;
px_multiplier *px_multiplier_new(const px_product_spec *spec);
void px_multiplier_free(px_multiplier *multiplier);
const char *px_multiplier_kernel(const px_multiplier *multiplier);
px_status px_multiply(const px_multiplier *multiplier, px_operands *operands);

/* Copies operand 1 into operand 0. */
px_status px_copy(px_operands *operands, size_t item_bytes);

#endif
