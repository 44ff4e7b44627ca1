/* Bilinear halving of bytes. With every weight a half, PX_FIXED and PX_OPENCV both come to the rounded mean
 * of four, and NEON's loads take the channels apart. */
#include "platform.h"

#if PX_ARM64
#include "simd/neon.h"

#include "kernels/lanes.h"

PX_INLINE void load_channels(int channels, vec v[4], const char *from) {
    const uint8_t *bytes = (const uint8_t *)from;
    if (channels == 4) {
        const uint8x16x4_t loaded = vld4q_u8(bytes);
        EACH(c, 4) v[c] = loaded.val[c];
    } else if (channels == 3) {
        const uint8x16x3_t loaded = vld3q_u8(bytes);
        EACH(c, 3) v[c] = loaded.val[c];
    } else {
        v[0] = v_load(from);
    }
}

PX_INLINE void store_channels(int channels, char *to, const uint8x8_t v[4]) {
    if (channels == 4) {
        const uint8x8x4_t all = {{v[0], v[1], v[2], v[3]}};
        vst4_u8((uint8_t *)to, all);
    } else if (channels == 3) {
        const uint8x8x3_t all = {{v[0], v[1], v[2]}};
        vst3_u8((uint8_t *)to, all);
    } else {
        vst1_u8((uint8_t *)to, v[0]);
    }
}

PX_INLINE void halve(int channels, const px_two_tap job) {
    const char *source = job.source + (ptrdiff_t)(job.x->first[job.left] - job.origin) * channels;
    for (size_t o = job.top; o < job.bottom; o++) {
        const char *upper = source + job.steps[o].first * job.source_stride,
                   *lower = upper + job.source_stride;
        char *to = job.target + (ptrdiff_t)(o - job.top) * job.target_stride;
        PX_REQUIRE(job.right - job.left >= 8);
        SWEEP(job.right - job.left, 8, 1, true, {
            vec a[4], b[4];
            uint8x8_t means[4];
            if (part) break;
            load_channels(channels, a, upper + 2 * at * channels);
            load_channels(channels, b, lower + 2 * at * channels);
            EACH(c, channels) means[c] = vrshrn_n_u16(vpadalq_u8(vpaddlq_u8(a[c]), b[c]), 2);
            store_channels(channels, to + at * channels, means);
        });
    }
}

static void halve_bytes(const px_two_tap *job) {
    PX_REQUIRE(job->channels != 2 && job->channels <= 4);
    if (job->channels == 1)
        halve(1, *job);
    else if (job->channels == 3)
        halve(3, *job);
    else
        halve(4, *job);
}

void px_install_neon_halve(px_kernels *table) { table->resample.halve = halve_bytes; }
#endif
