/* Sums of any number of taps. One build may need both arithmetics, so each function is told whether its words
 * are fixed point. That argument is a constant, and inlining drops the unused members of a Sum. */
#include "records.h"

/* With BLOCKS, a sum of reals runs in blocks of SUM_BLOCK taps, which Kahan's compensated summation joins.
 * `whole` is the sum in fixed point. It is unsigned, so that it may wrap round on the way. */
typedef struct {
    uint whole;
    real total, block, compensation, peak;
} Sum;

/* Sums of reals start from -0, because adding it changes no value, not even a zero's sign. */
INLINE void clear_sum(Sum *sum) {
    sum->whole = 0, sum->total = sum->block = -0.0f, sum->compensation = sum->peak = 0;
}

INLINE word sample_word(const Type *type, ulong bits, bool is_fixed) {
    return is_fixed ? (word)fixed_sample(type, bits) : word_of_real(real_of(type, bits));
}

/* The bits of an element of that type, for a result of the second pass. */
INLINE ulong result_bits(const Type *type, word result, bool is_fixed) {
    return is_fixed ? fixed_bits(type, (int)result) : real_bits(type, real_of_word(result));
}

/* The product of this weight and a sample of zero changes no sum. */
INLINE word no_weight(bool is_fixed) { return is_fixed ? 0 : word_of_real(-(real)0); }

INLINE void add_product(Sum *sum, word sample, word weight, bool is_fixed) {
    if (is_fixed) {
        sum->whole += (uint)sample * (uint)weight;
    } else {
        sum->block += real_of_word(sample) * real_of_word(weight);
        sum->peak = peak_with(sum->peak, real_of_word(sample));
    }
}

/* Adds each lane's block to its total. A rounding error that is not finite is dropped, because it would turn
 * an infinite sum into NaN. */
INLINE void close_blocks(Sum sums[], int lanes) {
    EACH(k, LANES) if (k < lanes) {
        const real addend = sums[k].block - sums[k].compensation, total = sums[k].total + addend;
        const real error = (total - sums[k].total) - addend;
        sums[k].total = total, sums[k].block = -0.0f, sums[k].compensation = error - error == 0 ? error : 0;
    }
}

/* Loops over `count` taps, `step` at a time, and closes each block of sums. A step must divide SUM_BLOCK. */
#if BLOCKS
#define EACH_STEP(t, count, step, sums, lanes, is_fixed)                                                     \
    for (int t = 0, last; last = (is_fixed) ? (count) : min(t + SUM_BLOCK, count), t < last;                 \
         close_blocks(sums, lanes))                                                                          \
        ROLLED for (; t < last; t += (step))
#else
#define EACH_STEP(t, count, step, sums, lanes, is_fixed) ROLLED for (int t = 0; t < (count); t += (step))
#endif

/* Adds the output's bias to its sum, and rounds it as the pass does. */
INLINE word result_of(const Taps *taps, int output, const Sum *sum, bool is_fixed) {
    const Pass *pass = &taps->pass;
    const word border = pass->biased ? bias(taps, output) : no_weight(is_fixed);
    if (is_fixed) return (word)fixed_result(pass, (int)(sum->whole + (uint)border));
    const real total = (BLOCKS ? sum->total : sum->block) + real_of_word(border);
    const real peak = pass->biased ? peak_with(sum->peak, real_of_word(border)) : sum->peak;
    return word_of_real(real_result(pass, finite_mean(pass, total, peak)));
}
