/* One pass of a plan, in fixed point and in floats: how it sums, and how it rounds. */
#include "common.h"

typedef struct {
    Type type; /* of its results */
    int biased, outputs, shift, rounder;
} Pass;

/* ---- Fixed point, in which int8 travels as uint8 ---- */

INLINE int lift(Type type) { return type.kind == 'i' && type.width == 1 ? 128 : 0; }
INLINE int fixed_sample(Type type, ulong bits) { return (int)bits ^ lift(type); }
INLINE ulong fixed_bits(Type type, int value) { return (value ^ lift(type)) & 0xff; }

INLINE int saturated(Type type, int value) {
    return clamp(value, lowest(type) + lift(type), highest(type) + lift(type));
}
INLINE int fixed_result(Pass pass, int sum) {
    return saturated(pass.type, (sum + pass.rounder) >> pass.shift);
}

/* OpenCV's vertical pass, from its two products. */
INLINE int opencv_result(Pass pass, int near, int far) {
    return saturated(pass.type, ((near >> 16) + (far >> 16) + 2) >> 2);
}

/* ---- Floats ---- */

INLINE ulong real_bits(Type type, real value) {
    return type.kind == 'f' ? float_bits(type, value) : (uint)(int)value;
}
INLINE real real_result(Pass pass, real sum) {
    return pass.type.kind == 'f' ? sum : quantized(pass.type, sum, NEAREST_EVEN, 0);
}

/* A long sum runs in blocks of SUM_BLOCK taps, which Kahan's method joins. */
typedef struct {
    real total, block, lost;
} RealSum;

/* Adding -0 changes no value, not even a zero's sign. */
#define NO_REAL_SUM {-0.0f, -0.0f, 0}

INLINE void close_blocks(RealSum sums[], int lanes) {
    EACH(k, LANES) if (k < lanes) {
        const real addend = sums[k].block - sums[k].lost, total = sums[k].total + addend;
        const real error = (total - sums[k].total) - addend;
        sums[k] = (RealSum){total, -0.0f, error - error == 0 ? error : 0};
    }
}

/* The body runs for each block, and must take `t` up to `end`. */
#define EACH_BLOCK(t, end, count, sums, lanes)                                                               \
    for (int t = 0, end; end = min(t + SUM_BLOCK, count), t < end; close_blocks(sums, lanes))
