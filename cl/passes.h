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

/* A long sum runs in blocks of SUM_BLOCK taps, which Kahan's compensated summation joins. */
typedef struct {
    real total, block, compensation, peak;
} RealSum;

/* Sums start from -0, because adding it changes no value, not even a zero's sign. */
INLINE void clear_real_sum(RealSum *sum) {
    sum->total = sum->block = -0.0f, sum->compensation = sum->peak = 0;
}

INLINE void add_product(RealSum *sum, real sample, real weight) {
    sum->block += sample * weight, sum->peak = peak_with(sum->peak, sample);
}

/* Adds each lane's block to its total. A rounding error that is not finite is dropped, because it would turn
 * an infinite sum into NaN. */
INLINE void close_blocks(RealSum sums[], int lanes) {
    EACH(k, LANES) if (k < lanes) {
        const real addend = sums[k].block - sums[k].compensation, total = sums[k].total + addend;
        const real error = (total - sums[k].total) - addend;
        sums[k].total = total, sums[k].block = -0.0f, sums[k].compensation = error - error == 0 ? error : 0;
    }
}

/* The body runs once for each block of the `count` taps, and must advance `t` to `end`. */
#define EACH_BLOCK(t, end, count, sums, lanes)                                                               \
    for (int t = 0, end; end = min(t + SUM_BLOCK, count), t < end; close_blocks(sums, lanes))
