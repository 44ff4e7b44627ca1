/* PX_FIXED on NEON, whose widening multiply-add takes one tap at a time, where the generic kernel takes
 * pairs. A step is up to 48 lanes, which share each weight's load. NEON's rounding shift replaces adding
 * the plan's rounder. */
#include "platform.h"

#if PX_ARM64
#include "simd/neon.h"

#include "kernels/filter.h"

/* These name what a pass reads and writes, where a word is an int16. In the last kind the weights are too
 * wide for int16, so each is split into a high and a low part. */
typedef enum { BYTES_TO_WORDS, WORDS_TO_BYTES, BYTES_TO_BYTES, SPLIT_BYTES_TO_BYTES } neon_pass;
enum { WIDEST_STEP = 3 }; /* Three groups of 16 lanes are one transposed RGB pixel. */

PX_INLINE void neon_weigh(int32x4_t sums[2], bool first, int16x8_t samples, int16x4_t weight) {
    const int16x4_t low = vget_low_s16(samples);
    sums[0] = first ? vmull_lane_s16(low, weight, 0) : vmlal_lane_s16(sums[0], low, weight, 0);
    sums[1] =
        first ? vmull_high_lane_s16(samples, weight, 0) : vmlal_high_lane_s16(sums[1], samples, weight, 0);
}

PX_INLINE void neon_tap(neon_pass kind, px_type type, int32x4_t sums[], int32x4_t lows[], bool first,
                        const char *from, const int16_t *weight, const int16_t *low_weight, int groups,
                        size_t part) {
    const int16x4_t high = vld1_dup_s16(weight),
                    low = kind == SPLIT_BYTES_TO_BYTES ? vld1_dup_s16(low_weight) : high;
    EACH(k, 2 * groups) {
        const vec samples = kind == WORDS_TO_BYTES
                                ? load_nth(from, k, 2 * part)
                                : v_widen(PX_U8, flip_sign(type, load_nth(from, k / 2, part)), k % 2);
        neon_weigh(sums + 2 * k, first, AS(s16, samples), high);
        if (kind == SPLIT_BYTES_TO_BYTES) neon_weigh(lows + 2 * k, first, AS(s16, samples), low);
    }
}

PX_INLINE void neon_fixed_step(neon_pass kind, px_type type, char *to, const char *from, ptrdiff_t stride,
                               const int16_t *weights, const int16_t *low_weights, int32_t count, int shift,
                               int groups, size_t part) {
    int32x4_t sums[4 * WIDEST_STEP], lows[4 * WIDEST_STEP];
    vec words[2 * WIDEST_STEP];
    neon_tap(kind, type, sums, lows, true, from, weights, low_weights, groups, part);
    for (ptrdiff_t t = 1; t < count; t++)
        neon_tap(kind, type, sums, lows, false, from += stride, weights + t, low_weights + t, groups, part);
    if (kind == SPLIT_BYTES_TO_BYTES)
        EACH(k, 4 * groups) sums[k] = vaddq_s32(vshlq_n_s32(sums[k], PX_LOW_BITS), lows[k]);
    if (kind == BYTES_TO_WORDS) {
        EACH(k, 4 * groups) sums[k] = vrshlq_s32(sums[k], vdupq_n_s32(-shift));
        /* The plan keeps the first pass's results within int16, so taking the low half of each sum loses
         * nothing. */
        EACH(k, 2 * groups) {
            store_nth(to, v_even(2, BITS(s32, sums[2 * k]), BITS(s32, sums[2 * k + 1])), k, 2 * part);
        }
        return;
    }
    /* The shift is over 16, so the low halves of the sums cannot affect the rounding. */
    EACH(k, 2 * groups) {
        const vec halves = v_odd(2, BITS(s32, sums[2 * k]), BITS(s32, sums[2 * k + 1]));
        words[k] = BITS(s16, vrshlq_s16(AS(s16, halves), vdupq_n_s16((int16_t)(16 - shift))));
    }
    EACH(k, groups) store_bytes(type, to + k * V_BYTES, words + 2 * k, 2, part);
}

/* The caller passes `lanes` as a constant for the commonest length of a line. */
PX_INLINE void neon_fixed_lines(neon_pass kind, px_type type, const px_taps *all_taps,
                                const px_pass *whole_pass, size_t lanes) {
    const size_t in = kind == WORDS_TO_BYTES ? 2 : 1, out = kind == BYTES_TO_WORDS ? 2 : 1;
    const px_taps taps = *all_taps;
    const px_pass pass = *whole_pass;
    FOR_OUTPUTS(o, to, from, count, taps, pass, {
        const int16_t *weights = (const int16_t *)taps.weights + o * taps.stride;
        const int16_t *lows = kind == SPLIT_BYTES_TO_BYTES ? taps.low_weights + o * taps.stride : weights;
        FOR_VECTORS(at, vectors, part, lanes, 16, WIDEST_STEP, OVERLAPPING_TAIL,
                    neon_fixed_step(kind, type, to + at * out, from + at * in, pass.source_stride, weights,
                                    lows, count, taps.shift, vectors, part));
    })
}

#define BY_LANE(name, kind, type)                                                                            \
    static void name(const px_taps *taps, const px_pass *pass) {                                             \
        PX_REQUIRE(!taps->bias && taps->rounder == 1 << (taps->shift - 1));                                  \
        PX_REQUIRE(kind == BYTES_TO_WORDS || taps->shift > 16);                                              \
        if (pass->lanes == 16 * WIDEST_STEP)                                                                 \
            neon_fixed_lines(kind, type, taps, pass, 16 * WIDEST_STEP);                                      \
        else                                                                                                 \
            neon_fixed_lines(kind, type, taps, pass, pass->lanes);                                           \
    }
BY_LANE(in_u8, BYTES_TO_WORDS, PX_U8)
BY_LANE(in_i8, BYTES_TO_WORDS, PX_I8)
BY_LANE(out_u8, WORDS_TO_BYTES, PX_U8)
BY_LANE(out_i8, WORDS_TO_BYTES, PX_I8)
BY_LANE(whole_weights, BYTES_TO_BYTES, PX_U8)
BY_LANE(split_weights, SPLIT_BYTES_TO_BYTES, PX_U8)

static void bytes(const px_taps *taps, const px_pass *pass) {
    (taps->low_weights ? split_weights : whole_weights)(taps, pass);
}

void px_install_neon_fixed_by_lane(px_kernels *table) {
    px_filter_kernel *(*slots)[PX_FILTERED_TYPES] = table->resample.filter_by_lane;
    slots[PX_U8][PX_I16] = in_u8, slots[PX_I16][PX_U8] = out_u8, slots[PX_U8][PX_U8] = bytes;
    slots[PX_I8][PX_I16] = in_i8, slots[PX_I16][PX_I8] = out_i8;
}
#endif
