/* Bilinear halving of bytes. With every weight a half, PX_FIXED and PX_OPENCV both come to the rounded mean
 * of four, and NEON's loads take the channels apart. */

static bool halves(const px_bilinear *job) {
    const px_axis x = *job->x;
    const int32_t *weights = x.weights;
    bool does = x.taps == 2;
    for (const px_row_step *step = job->steps + job->top; does && step < job->steps + job->bottom; step++)
        does = !(step->actions & PX_NO_LOWER) && step->weights[0] == step->weights[1];
    for (size_t o = job->left; does && o < job->right; o++)
        does = x.count[o] == 2 && weights[2 * o] == weights[2 * o + 1] &&
               (o == job->left || x.first[o] == x.first[o - 1] + 2);
    return does;
}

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

PX_INLINE void halve(int channels, const px_bilinear job) {
    const char *source = job.source + (ptrdiff_t)(job.x->first[job.left] - job.origin) * channels;
    for (size_t o = job.top; o < job.bottom; o++) {
        const char *upper = source + job.steps[o].first * job.source_stride,
                   *lower = upper + job.source_stride;
        char *to = job.target + (ptrdiff_t)(o - job.top) * job.target_stride;
        SWEEP(
            job.right - job.left, 8, 1, true, if (!part) {
                vec a[4], b[4];
                uint8x8_t means[4];
                load_channels(channels, a, upper + 2 * at * channels),
                    load_channels(channels, b, lower + 2 * at * channels);
                EACH(c, channels) means[c] = vrshrn_n_u16(vpadalq_u8(vpaddlq_u8(a[c]), b[c]), 2);
                store_channels(channels, to + at * channels, means);
            });
    }
}

static void halve_or(px_bilinear_kernel *shared, const px_bilinear *job) {
    if (job->channels == 2 || job->channels > 4 || job->right - job->left < 8 || !halves(job))
        shared(job);
    else if (job->channels == 1)
        halve(1, *job);
    else if (job->channels == 3)
        halve(3, *job);
    else
        halve(4, *job);
}

static void neon_bilinear_u8(const px_bilinear *job) { halve_or(bilinear_fixed_u8, job); }
static void neon_bilinear_opencv(const px_bilinear *job) { halve_or(bilinear_opencv, job); }
