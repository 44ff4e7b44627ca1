/* PX_FLOAT from float32 to float32, for at most PX_SUM_BLOCK taps and no bias. In the transposed pass a
 * line is only one vector for each channel, so what matters most is the cost of starting an output. */
#include "platform.h"

#if PX_ARM64
#include "simd/neon.h"

#include "kernels/filter.h"

PX_INLINE void neon_float_line(char *to, const char *from, ptrdiff_t stride, const float *weights,
                               int32_t count, size_t lanes, int unroll) {
    const float32x4_t four = count == 4 ? vld1q_f32(weights) : vdupq_n_f32(0);
    const vec held[4] = {BITS(f32, vdupq_laneq_f32(four, 0)), BITS(f32, vdupq_laneq_f32(four, 1)),
                         BITS(f32, vdupq_laneq_f32(four, 2)), BITS(f32, vdupq_laneq_f32(four, 3))};
    FOR_VECTORS(at, vectors, part, lanes, FLOATS, unroll, OVERLAPPING_TAIL, {
        vec sums[4];
        if (count == 4)
            EACH(t, 4) add_tap(PX_F32, sums, !t, from + t * stride + 4 * at, held[t], vectors, part);
        else
            sum_block(PX_F32, sums, from + 4 * at, stride, weights, count, vectors, part);
        store_floats(PX_F32, to + 4 * at, sums, vectors, part);
    });
}

/* The caller passes `lanes` as a constant for the commonest lengths of a line. */
PX_INLINE void neon_float_lines(const px_taps *all_taps, const px_pass *whole_pass, size_t lanes,
                                int unroll) {
    const px_taps taps = *all_taps;
    const px_pass pass = *whole_pass;
    FOR_OUTPUTS(o, to, from, count, taps, pass, {
        const float *weights = (const float *)taps.weights + o * taps.stride;
        if (count == 4)
            neon_float_line(to, from, pass.source_stride, weights, 4, lanes, unroll);
        else
            neon_float_line(to, from, pass.source_stride, weights, count, lanes, unroll);
    })
}

static void neon_float_in_f32(const px_taps *taps, const px_pass *pass) {
    PX_REQUIRE(!taps->bias && taps->stride <= PX_SUM_BLOCK);
    if (pass->lanes == FLOATS)
        neon_float_lines(taps, pass, FLOATS, 1);
    else if (pass->lanes == 3 * FLOATS)
        neon_float_lines(taps, pass, 3 * FLOATS, 3);
    else
        neon_float_lines(taps, pass, pass->lanes, 4);
}

void px_install_neon_float_by_lane(px_kernels *table) {
    table->resample.filter_by_lane[PX_FLOAT][PX_F32][PX_F32] = neon_float_in_f32;
}
#endif
