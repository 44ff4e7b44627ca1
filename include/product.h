/* The C interface of products and strided copies. */
#ifndef PX_PRODUCT_H
#define PX_PRODUCT_H

#include "pixlane.h"

/* An activation is a function of the product x, after x has been clamped. ReLU and its bounded variants need
 * only the clamp, so they are PX_IDENTITY. */
typedef enum {
    PX_IDENTITY,
    PX_LEAKY_RELU, /* x < 0 ? alpha * x : x */
    PX_LINEAR,     /* alpha * x + beta */
    PX_ABS,
    PX_SQUARE,
    PX_SQRT,
    PX_HARD_SWISH, /* x * clamp(x + 3, 0, 6) / 6 */
    PX_LOGISTIC,   /* 1 / (1 + e^-x) */
    PX_TANH,       /* alpha * tanh(beta * x) */
    PX_SOFT_RELU,  /* ln(1 + e^x) */
    PX_ELU,        /* x < 0 ? alpha * (e^x - 1) : x */
    PX_GELU,       /* x * (1 + erf(x / sqrt(2))) / 2 */
    PX_SWISH,      /* x * logistic(alpha * x) */
    PX_ACTIVATIONS
} px_activation;

/* Python and OpenCL learn the numbers from these names. */
const char *px_activation_name(px_activation activation);

typedef enum {
    /* The full integer product is divided by 2^shift or by 255, rounded, and then saturated or wrapped. */
    PX_EXACT,
    /* ((a - a_zero) * (b - b_zero)) * scale is computed in float32, clamped to [low, high], activated and
     * quantized. */
    PX_FLOAT32,
    /* This is PX_FLOAT32, but in float64. */
    PX_FLOAT64
} px_precision;

typedef struct {
    px_precision precision;
    px_type a, b, out;
    bool is_complex, conjugate; /* If complex, the types are those of the parts. */
    int32_t shift;
    bool by_255, wrap;
    int32_t a_zero, b_zero;
    double scale, low, high;
    px_activation activation;
    double alpha, beta;
    px_quantizer quantizer;
} px_product_spec;

enum { PX_MAX_AXES = 64 };

/* These are up to three arrays of one shape, of which the first is the target. A broadcast axis has a stride
 * of 0. */
typedef struct {
    int axes;
    int64_t shape[PX_MAX_AXES];
    char *data[3];
    ptrdiff_t strides[3][PX_MAX_AXES];
} px_operands;

/* These return the name of kernel i of an instruction set, or NULL just past the last. */
const char *px_multiply_kernel_name(int isa, int i);
const char *px_complex_kernel_name(int isa, int i);

/* These functions may reorder and join the axes of `operands`. */
typedef struct px_multiplier px_multiplier;
px_multiplier *px_multiplier_new(const px_product_spec *spec);
void px_multiplier_free(px_multiplier *multiplier);
const char *px_multiplier_kernel(const px_multiplier *multiplier, px_operands *operands);
px_status px_multiply(const px_multiplier *multiplier, px_operands *operands);

/* Copies operand 1 into operand 0. */
px_status px_copy(px_operands *operands, size_t item_bytes);

#endif
