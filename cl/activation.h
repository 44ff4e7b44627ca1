/* Activations. Those without a library call round exactly as the CPU's do. */
#include "common.h"

/* The host defines this macro as the members of px_activation, less their prefix. */
enum { ACTIVATIONS };

/* Unlike clamp, this passes NaN on. */
INLINE real bounded(real x, real low, real high) { return x < low ? low : x > high ? high : x; }

/* x * gate, but zero rather than NaN when the gate is zero and x is infinite. */
INLINE real gated(real x, real gate) { return gate == 0 ? 0 : x * gate; }

INLINE real logistic(real x) {
    real small = exp(-fabs(x));
    return (x < 0 ? small : 1) / (1 + small);
}

/* OpenCL does not promise to round a float32 division correctly, so that type multiplies, as on the CPU. */
#if FP64
#define SIXTH_OF(x) ((x) / 6)
#define ROOT_HALF M_SQRT1_2
#else
#define SIXTH_OF(x) ((x) * 0x1.555556p-3f)
#define ROOT_HALF M_SQRT1_2_F
#endif

INLINE real activated(int function, real x, real alpha, real beta) {
    switch (function) {
    case LEAKY_RELU: return x < 0 ? x * alpha : x;
    case LINEAR: return x * alpha + beta;
    case ABS: return fabs(x);
    case SQUARE: return x * x;
    case SQRT: return sqrt(x);
    case HARD_SWISH: return gated(x, SIXTH_OF(bounded(x + 3, 0, 6)));
    case LOGISTIC: return logistic(x);
    case TANH: return tanh(x * beta) * alpha;
    case SOFT_RELU: return (x < 0 ? 0 : x) + log1p(exp(-fabs(x)));
    case ELU: return x < 0 ? expm1(x) * alpha : x;
    case GELU: return gated(x, erfc(-x * ROOT_HALF) * 0.5f);
    case SWISH: return gated(x, logistic(x * alpha));
    default: return x;
    }
}
