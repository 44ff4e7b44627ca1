/* Bilinear halving of bytes. With every weight a half, PX_FIXED and PX_OPENCV both come to the rounded mean
 * of four, and NEON adds neighbouring bytes as it widens them. */
#include "platform.h"

#if PX_ARM64
#include "simd/neon.h"

#include "kernels/lanes.h"

PX_INLINE uint16x8_t sum_fours(vec upper, vec lower) { return vpadalq_u8(vpaddlq_u8(upper), lower); }

PX_INLINE void halve_rgb(char *to, const char *upper, const char *lower, size_t pixels) {
    FOR_VECTORS(at, vectors, part, pixels, 8, 1, OVERLAPPING_TAIL, {
        if (part) break;
        const uint8x16x3_t a = vld3q_u8((const uint8_t *)upper + 6 * at),
                           b = vld3q_u8((const uint8_t *)lower + 6 * at);
        uint8x8x3_t means;
        EACH(c, 3) means.val[c] = vrshrn_n_u16(sum_fours(a.val[c], b.val[c]), 2);
        vst3_u8((uint8_t *)to + 3 * at, means);
    });
}

/* Sums 2x2 boxes of pixels with 1, 2 or 4 channels. The lookup in `order` puts each sample beside the same
 * channel of the next pixel. Grey samples lie that way already. */
PX_INLINE uint16x8_t sum_boxes(vec upper, vec lower, bool grey, vec order) {
    return grey ? sum_fours(upper, lower) : sum_fours(vqtbl1q_u8(upper, order), vqtbl1q_u8(lower, order));
}

PX_INLINE void halve_row(char *to, const char *upper, const char *lower, size_t bytes, bool grey, vec order) {
    FOR_VECTORS(at, vectors, part, bytes, 8, 12, OVERLAPPING_TAIL, {
        uint16x8_t sums[12];
        if (part) break;
        if (vectors == 1) sums[0] = sum_boxes(v_load(upper + 2 * at), v_load(lower + 2 * at), grey, order);
        EACH(i, vectors / 4) {
            const uint8x16x4_t a = vld1q_u8_x4((const uint8_t *)upper + 2 * at + 64 * i),
                               b = vld1q_u8_x4((const uint8_t *)lower + 2 * at + 64 * i);
            EACH(k, 4) sums[4 * i + k] = sum_boxes(a.val[k], b.val[k], grey, order);
        }
        if (vectors == 1) vst1_u8((uint8_t *)to + at, vrshrn_n_u16(sums[0], 2));
        EACH(k, vectors / 2)
            v_store(to + at + k * V_BYTES,
                    vrshrn_high_n_u16(vrshrn_n_u16(sums[2 * k], 2), sums[2 * k + 1], 2));
    });
}

static void halve(const px_two_tap *whole_job) {
    static const uint8_t orders[2][V_BYTES] = {{0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15},
                                               {0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15}};
    const px_two_tap job = *whole_job;
    const size_t pixels = job.right - job.left;
    const vec order = v_load(orders[job.channels == 4]);
    PX_REQUIRE(job.channels <= 4 && pixels >= 8);
    for (size_t o = job.top; o < job.bottom; o++) {
        const char *upper = job.source + job.steps[o].first * job.source_stride,
                   *lower = upper + job.source_stride;
        char *to = job.target + (ptrdiff_t)(o - job.top) * job.target_stride;
        if (job.channels == 3)
            halve_rgb(to, upper, lower, pixels);
        else if (job.channels == 1)
            halve_row(to, upper, lower, pixels, true, order);
        else
            halve_row(to, upper, lower, pixels * job.channels, false, order);
    }
}

void px_install_neon_halve(px_kernels *table) { table->resample.halve = halve; }
#endif
