/* One pass of a separable filter, in fixed point and in floats: how it sums, and how it rounds. */
#include "common.h"

typedef struct {
    Type type;  /* This is the type of the pass's results. */
    int biased; /* A constant border adds a bias to each sum. */
    int saturates; /* A sum of finite samples that overflows becomes the largest finite number. */
    int outputs, shift, rounder;
} Pass;

/* This is a macro, because the two passes may lie in different address spaces. */
#define COPY_PASS(to, from)                                                                                  \
    ((to).type.kind = (from).type.kind, (to).type.width = (from).type.width, (to).biased = (from).biased,    \
     (to).saturates = (from).saturates, (to).outputs = (from).outputs, (to).shift = (from).shift,            \
     (to).rounder = (from).rounder)

/* A word holds a weight or a sample in either arithmetic: an int, or the bits of a real. */
#if FP64
typedef ulong word;
#define word_of_real as_ulong
#define real_of_word as_double
#else
typedef uint word;
#define word_of_real as_uint
#define real_of_word as_float
#endif

/* ---- Fixed point ---- */

/* int8 is filtered as uint8: flipping its sign bit adds 128. */
INLINE int sign_flip(const Type *type) { return type->kind == 'i' && type->width == 1 ? 128 : 0; }
INLINE int fixed_sample(const Type *type, ulong bits) { return (int)bits ^ sign_flip(type); }
INLINE ulong fixed_bits(const Type *type, int value) { return (value ^ sign_flip(type)) & 0xff; }

INLINE int saturated(const Type *type, int value) {
    return clamp(value, lowest(type) + sign_flip(type), highest(type) + sign_flip(type));
}
INLINE int fixed_result(const Pass *pass, int sum) {
    return saturated(&pass->type, (sum + pass->rounder) >> pass->shift);
}

/* OpenCV's vertical pass truncates each of its two products before it adds them. */
INLINE int opencv_result(const Pass *pass, int near, int far) {
    return saturated(&pass->type, ((near >> 16) + (far >> 16) + 2) >> 2);
}

/* ---- Floats ---- */

INLINE ulong real_bits(const Type *type, real value) {
    return type->kind == 'f' ? float_bits(type, value) : (uint)(int)value;
}
INLINE real real_result(const Pass *pass, real sum) {
    return pass->type.kind == 'f' ? sum : quantized(&pass->type, sum, NEAREST_EVEN, 0);
}

/* A sum's `peak` is the largest magnitude among its samples and its bias. It tells a mean that overflowed
 * from the mean of an infinity. */
INLINE real peak_with(real peak, real sample) { return fmax(peak, fabs(sample)); }
INLINE real finite_mean(const Pass *pass, real sum, real peak) {
    return pass->saturates && isinf(sum) && !isinf(peak) ? copysign(REAL_MAX, sum) : sum;
}
