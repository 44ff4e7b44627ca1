/* Weighted sums and comparisons of float32 that are exact to IEEE 754, even on a device that FLUSHES
 * subnormal operands and results to zero. Scores need not be subnormal for that to matter: a product or a sum
 * of small normal numbers can be. Where a subnormal could arise, these functions compute with integers. */
#include "common.h"

#if FLUSHES
#define SIGN_BIT 0x80000000u
/* These are the bits of 2^-126, the smallest normal number. */
#define SMALLEST_NORMAL 0x00800000u
/* These are the bits of 2^-99. No subnormal addend changes a number of that size, and no sum with such a
 * number is subnormal. */
#define FAR_FROM_UNDERFLOW (28u << 23)
/* Added to the bits of a normal number, this multiplies it by 2^149, which takes the least subnormal to 1. */
#define UNIT_SCALE (149u << 23)

INLINE uint magnitude(float x) { return as_uint(x) & ~SIGN_BIT; }
INLINE float with_sign_of(float x, uint bits) { return as_float((as_uint(x) & SIGN_BIT) | bits); }

/* The magnitude of a finite x is significand(x) * 2^(exponent(x) - 150). */
INLINE int exponent(float x) { return max((int)(magnitude(x) >> 23), 1); }
INLINE uint significand(float x) { return magnitude(x) - ((exponent(x) - 1) << 23); }

/* `weight` is from 0 to 1, and is not subnormal. */
INLINE float exact_product(float x, float weight) {
    if (magnitude(x * weight) > SMALLEST_NORMAL) return x * weight;
    /* The bits of so small a result count multiples of 2^-149. That count is rounded to nearest, ties to
     * even. */
    const ulong product = (ulong)significand(x) * significand(weight);
    const int shift = clamp(151 - exponent(x) - exponent(weight), 1, 63);
    return with_sign_of(x, (product + ((ulong)1 << (shift - 1)) - 1 + (product >> shift & 1)) >> shift);
}

INLINE float scaled_up(float x) {
    const uint bits = magnitude(x);
    return with_sign_of(x, bits < SMALLEST_NORMAL ? as_uint((float)bits) : bits + UNIT_SCALE);
}

INLINE float scaled_down(float x) {
    return with_sign_of(x, fabs(x) < SMALLEST_NORMAL ? (uint)fabs(x) : magnitude(x) - UNIT_SCALE);
}

INLINE float weighted_sum(float a, float a_weight, float b, float b_weight) {
    const float p = a * a_weight, q = b * b_weight;
    if (max(magnitude(p), magnitude(q)) >= FAR_FROM_UNDERFLOW || !(magnitude(a) | magnitude(b))) return p + q;
    /* Scaling changes no rounding, because a sum that is subnormal is always exact. */
    return scaled_down(scaled_up(exact_product(a, a_weight)) + scaled_up(exact_product(b, b_weight)));
}

/* An integer that sorts as x does, unless x is NaN. */
INLINE int sort_key(float x) { return as_int(x) < 0 ? -(int)magnitude(x) : as_int(x); }
INLINE bool is_greater(float a, float b) { return !isunordered(a, b) & (sort_key(a) > sort_key(b)); }
INLINE bool is_at_most(float a, float b) { return !isunordered(a, b) & (sort_key(a) <= sort_key(b)); }
#else
INLINE float weighted_sum(float a, float a_weight, float b, float b_weight) {
    return a * a_weight + b * b_weight;
}
INLINE bool is_greater(float a, float b) { return a > b; }
INLINE bool is_at_most(float a, float b) { return a <= b; }
#endif
