/* Bicubic warps of uint8 pixels of three or four bytes. NEON multiplies by one lane of a vector, so it is
 * cheaper to take one output at a time, with a row of its taps in each vector, than to sort taps by channel.
 */
#include "platform.h"

#if PX_ARM64
#include "simd/neon.h"

#include "kernels/warp.h"

PX_INLINE int16x8_t widened(vec bytes, int half) {
    return vreinterpretq_s16_u16(half ? vshll_high_n_u8(bytes, 7) : vshll_n_u8(vget_low_u8(bytes), 7));
}

PX_INLINE int16x4_t weights_at(int32_t offset) {
    return vld1_s16((const int16_t *)(const void *)((const char *)px_cubic_weights + (uint32_t)offset));
}

/* Returns 2^20 times each channel of one output. The outer two weights of each axis are negative, so their
 * products are subtracted. */
PX_INLINE vec filter(const char *const lines[4], const px_warp_taps *taps, size_t at, int step) {
    const int16x4_t across = weights_at(taps->fractions[0][at]), down = weights_at(taps->fractions[1][at]);
    vec rows[4];
    EACH(y, 4) rows[y] = v_load(lines[y] + taps->offsets[at]);
#define COLUMNS(scale, q) vsub##q##_s16(vadd##q##_s16(scale(1), scale(2)), vadd##q##_s16(scale(0), scale(3)))
#define FIRST_EIGHT(y) vqdmulhq_lane_s16(widened(rows[y], 0), down, y)
#define SECOND_EIGHT(y) vqdmulhq_lane_s16(widened(rows[y], 1), down, y)
#define NEXT_FOUR(y) vqdmulh_lane_s16(vget_low_s16(widened(rows[y], 1)), down, y)
    const int16x8_t first = COLUMNS(FIRST_EIGHT, q);
    int32x4_t sum;
    if (step == 4) {
        const int16x8_t second = COLUMNS(SECOND_EIGHT, q);
        sum = vmlal_lane_s16(vmull_high_lane_s16(first, across, 1), vget_low_s16(second), across, 2);
        sum = vmlsl_high_lane_s16(sum, second, across, 3);
    } else {
        const int16x4_t rest = COLUMNS(NEXT_FOUR, );
        const int16x8_t from_second = vextq_s16(first, vcombine_s16(rest, vdup_n_s16(0)), 3);
        sum = vmull_lane_s16(vget_low_s16(from_second), across, 1);
        sum = vmlal_lane_s16(sum, vget_low_s16(vextq_s16(from_second, from_second, 3)), across, 2);
        sum = vmlsl_lane_s16(sum, vext_s16(rest, rest, 1), across, 3);
    }
    return BITS(s32, vmlsl_lane_s16(sum, vget_low_s16(first), across, 0));
}

PX_INLINE void sample_pixels(const px_sampling_job job, int step) {
    const px_view *source = &job.plane->view;
    const size_t channels = job.plane->channels;
    const ptrdiff_t lowest = PX_MIN((ptrdiff_t)(channels - 1) * source->channel_stride, 0);
    uint8_t order[16] = {0};
    const char *lines[4];
    for (size_t i = 0, pixel = 0, c = 0; i < 16 && pixel < 4; i++) {
        order[i] = (uint8_t)((ptrdiff_t)(4 * pixel) + (ptrdiff_t)c * source->channel_stride - lowest);
        if (++c == channels) c = 0, pixel++;
    }
    EACH(y, 4)
        lines[y] = (const char *)((uintptr_t)source->data +
                                  (uintptr_t)((y - 1) * source->row_stride + lowest - step));
    const vec shuffle = v_load(order);
    const uintptr_t ahead = (uintptr_t)lines[3] + (uintptr_t)job.ahead;
    for (size_t y = 0; y < job.height; y++) {
        char *row = job.samples.data + (ptrdiff_t)y * job.samples.row_stride;
        for (size_t x = 0; x < job.width; x += 4) {
            const size_t at = y * job.width + x, left = (job.width - x) * channels;
            vec halves[2];
            fetch_taps(ahead, job.taps.offsets[at]);
            UNROLLED(k, 2)
            halves[k] = v_odd(2, filter(lines, &job.taps, at + 2 * k, step),
                              filter(lines, &job.taps, at + 2 * k + 1, step));
            const vec pixels =
                vqrshrun_high_n_s16(vqrshrun_n_s16(AS(s16, halves[0]), 4), AS(s16, halves[1]), 4);
            store(row + x * channels, v_shuffle_blocks(pixels, shuffle), V_BYTES,
                  left < V_BYTES ? PX_MIN(left, 4 * channels) : 0);
        }
    }
}

static void bicubic_pixels(const px_sampling_job *job) {
    if (job->plane->view.pixel_stride == 3)
        sample_pixels(*job, 3);
    else
        sample_pixels(*job, 4);
}

void px_install_neon_warp_bicubic(px_kernels *table) { table->warp.bicubic_pixels = bicubic_pixels; }
#endif
