/* Bilinear and bicubic warps of uint8. A vector holds one channel of neighbouring outputs, in 16-bit lanes.
 *
 * Each output loads eight bytes from a line, which hold a pair of taps with all their channels. One shuffle
 * sorts the loads of two outputs by channel, whatever the strides are, and two rounds of zips join eight:
 *
 *     loaded     r g b r g b - -   r g b r g b - -     outputs 0 and 1
 *     shuffled   rr rr   gg gg   bb bb   -- --
 *     zipped     rr rr rr rr rr rr rr rr               outputs 0 to 7, and so for g and b
 */
#include "kernels/warp.h"

typedef struct {
    const char *lines[2];
    uintptr_t ahead[2];
    ptrdiff_t steps[2]; /* These are the strides in bytes, across and down. */
    vec shuffles[2];
} loader;

PX_INLINE loader loader_of(const px_sampling_job *job) {
    loader made;
    EACH(line, 2) {
        made.lines[line] =
            (const char *)((uintptr_t)job->plane->view.data + (uintptr_t)job->loads->starts[line]);
        made.ahead[line] = (uintptr_t)made.lines[line] + (uintptr_t)job->ahead;
        made.shuffles[line] = v_load_blocks((const char *)job->loads->shuffles[line], 0);
    }
    made.steps[0] = job->plane->view.pixel_stride, made.steps[1] = job->plane->view.row_stride;
    return made;
}

/* Sorts four shuffled loads into a vector for each channel. */
PX_INLINE void sort_by_channel(vec sorted[MOST_CHANNELS], const vec loaded[4], int channels) {
    const size_t width = V_PAIR_RUN == 1 ? 4 : 2;
    EACH(c, channels) {
        vec halves[2];
        EACH(k, 2)
            halves[k] = c < 2 ? v_zip_lo(width, loaded[2 * k], loaded[2 * k + 1])
                              : v_zip_hi(width, loaded[2 * k], loaded[2 * k + 1]);
        sorted[c] =
            c % 2 ? v_zip_hi(2 * width, halves[0], halves[1]) : v_zip_lo(2 * width, halves[0], halves[1]);
    }
}

/* Loads the pairs of two lines, `moved` bytes past those that the offsets give. */
PX_INLINE void load_pairs(vec pairs[2][MOST_CHANNELS], const loader *l, ptrdiff_t moved,
                          const int32_t *offsets, int channels) {
    vec loaded[2][4];
    UNROLLED(k, 4)
    EACH(line, 2)
        loaded[line][k] = v_load_shuffled((const char *)((uintptr_t)l->lines[line] + (uintptr_t)moved),
                                          offsets + 2 * k, l->shuffles[line]);
    EACH(line, 2) sort_by_channel(pairs[line], loaded[line], channels);
}

PX_INLINE void bilinear(vec values[MOST_CHANNELS], const loader *l, const px_warp_taps *taps, size_t start,
                        int half, int channels, bool turned) {
    const size_t at = start + (size_t)half * SHORTS;
    const int fetches = SHORTS / (channels > 2 ? 4 : 8);
    EACH(i, fetches)
        fetch_taps(l->ahead[(half * fetches + i) % 2], taps->offsets[at + (size_t)(i * SHORTS / fetches)]);
    const vec f = v_load((const int16_t *)taps->fractions[0] + at),
              g = v_load((const int16_t *)taps->fractions[1] + at);
    vec pairs[2][MOST_CHANNELS], rows[2];
    load_pairs(pairs, l, 0, taps->offsets + at, channels);
    UNROLLED(c, channels) {
        if (turned) {
            vec columns[2][2];
            EACH(k, 2) {
                columns[k][0] = v_pair_first(PX_U8, pairs[k][c]);
                columns[k][1] = v_sub(2, columns[k][0], v_pair_difference(PX_U8, pairs[k][c]));
            }
            EACH(k, 2) rows[k] = blend_across(columns[0][k], v_sub(2, columns[0][k], columns[1][k]), f);
        } else {
            EACH(k, 2) rows[k] = blend_pair(pairs[k][c], f);
        }
        values[c] = blend_down(rows[0], rows[1], g);
    }
}

PX_INLINE void load_cubic_weights(vec weights[4], const int32_t *offsets) {
    static const uint8_t by_tap[16] = {0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15};
    vec loaded[4];
    EACH(k, 4)
        loaded[k] = v_load_shuffled((const char *)px_cubic_weights, offsets + 2 * k,
                                    v_load_blocks((const char *)by_tap, 0));
    EACH(k, 2) {
        const vec first = k ? v_zip_hi(4, loaded[0], loaded[1]) : v_zip_lo(4, loaded[0], loaded[1]),
                  second = k ? v_zip_hi(4, loaded[2], loaded[3]) : v_zip_lo(4, loaded[2], loaded[3]);
        weights[2 * k] = v_zip_lo(8, first, second), weights[2 * k + 1] = v_zip_hi(8, first, second);
    }
}

/* The sixteen taps are four squares of two by two. */
PX_INLINE void bicubic(vec values[MOST_CHANNELS], const loader *l, const px_warp_taps *taps, size_t at,
                       int channels, bool turned) {
    vec across[4], down[4], sums[MOST_CHANNELS][2];
    EACH(i, SHORTS / 4) fetch_taps(l->ahead[i % 2], taps->offsets[at + 4 * (size_t)i]);
    load_cubic_weights(across, taps->fractions[0] + at), load_cubic_weights(down, taps->fractions[1] + at);
    EACH(k, 2) across[3 * k] = v_sub(2, v_zero(), across[3 * k]);
    EACH(c, channels) sums[c][0] = sums[c][1] = v_zero();
    UNROLLED(right, 2) {
        vec columns[MOST_CHANNELS][2], pairs[2][MOST_CHANNELS];
        UNROLLED(below, 2) {
            load_pairs(pairs, l, (2 * right - 1) * l->steps[0] + (2 * below - 1) * l->steps[1],
                       taps->offsets + at, channels);
            UNROLLED(c, channels)
            UNROLLED(x, 2) {
                vec scaled[2];
                EACH(y, 2)
                    scaled[y] = v_pair_scale(pairs[turned ? x : y][c], turned ? y : x, down[2 * below + y]);
                const vec inner_less_outer = v_sub(2, scaled[!below], scaled[below]);
                columns[c][x] = below ? v_add(2, columns[c][x], inner_less_outer) : inner_less_outer;
            }
        }
        EACH(c, channels)
            v_dot_lanes16(sums[c], columns[c][0], across[2 * right], columns[c][1], across[2 * right + 1]);
    }
    EACH(c, channels) values[c] = v_pack(PX_I16, v_sar(4, sums[c][0], 14), v_sar(4, sums[c][1], 14));
}

PX_INLINE void sample_pairs(const px_sampling_job *job, bool cubic, int channels, bool turned) {
    const loader l = loader_of(job);
    const px_view samples = job->samples;
    const px_next_maps next_maps = job->next_maps;
    const px_warp_taps taps = job->taps;
    const size_t width = job->width, whole = job->has_slack ? width : width - width % V_BYTES;
    for (size_t y = 0; y < job->height; y++) {
        char *row = samples.data + (ptrdiff_t)y * samples.row_stride;
        for (size_t x = 0; x < width; x += V_BYTES) {
            const size_t at = y * width + x;
            const bool has_second_half = x + SHORTS < width;
            vec halves[2][MOST_CHANNELS], v[MOST_CHANNELS];
            fetch_maps(&next_maps, y, x, V_BYTES);
            if (cubic) {
                /* This loop is not unrolled, because its body is long. */
                EACH(half, 1 + has_second_half)
                    bicubic(halves[half], &l, &taps, at + (size_t)half * SHORTS, channels, turned);
            } else {
                bilinear(halves[0], &l, &taps, at, 0, channels, turned);
                if (has_second_half) bilinear(halves[1], &l, &taps, at, 1, channels, turned);
            }
            if (!has_second_half)
                EACH(c, channels) halves[1][c] = halves[0][c];
            EACH(c, channels) v[c] = v_order2(v_pack_rounded(PX_U8, halves[0][c], halves[1][c], 6));
            store_channels(row, x, &samples, v, channels, x < whole ? 0 : width - x);
        }
    }
}

#define PAIR_KERNELS(channels)                                                                               \
    PX_NOINLINE void bilinear_##channels(const px_sampling_job *job) {                                       \
        sample_pairs(job, false, channels, false);                                                           \
    }                                                                                                        \
    PX_NOINLINE void bicubic_##channels(const px_sampling_job *job) {                                        \
        sample_pairs(job, true, channels, false);                                                            \
    }                                                                                                        \
    PX_NOINLINE void turned_bilinear_##channels(const px_sampling_job *job) {                                \
        sample_pairs(job, false, channels, true);                                                            \
    }                                                                                                        \
    PX_NOINLINE void turned_bicubic_##channels(const px_sampling_job *job) {                                 \
        sample_pairs(job, true, channels, true);                                                             \
    }
PAIR_KERNELS(1)
PAIR_KERNELS(2)
PAIR_KERNELS(3)
PAIR_KERNELS(4)

#define BY_SHAPE(filter)                                                                                     \
    static void filter##_pairs(const px_sampling_job *job) {                                                 \
        static px_sampling_kernel *const kernels[2][MOST_CHANNELS] = {                                       \
            {filter##_1, filter##_2, filter##_3, filter##_4},                                                \
            {turned_##filter##_1, turned_##filter##_2, turned_##filter##_3, turned_##filter##_4}};           \
        kernels[job->loads->turned][job->plane->channels - 1](job);                                          \
    }
BY_SHAPE(bilinear)
BY_SHAPE(bicubic)

/* With many channels, a vector holds the channels of one output. */
static void deep_bytes(const px_sampling_job *job) {
    const px_view source = job->plane->view;
    const int16_t *across = (const int16_t *)job->taps.fractions[0],
                  *down = (const int16_t *)job->taps.fractions[1];
    const size_t channels = job->plane->channels;
    for (size_t y = 0, i = 0; y < job->height; y++)
        for (size_t x = 0; x < job->width; x++, i++) {
            const char *from = source.data + job->taps.offsets[i];
            char *to = job->samples.data + (ptrdiff_t)y * job->samples.row_stride + x * channels;
            const vec f = v_splat16(across[i]), g = v_splat16(down[i]);
            FOR_VECTORS(at, vectors, part, channels, V_BYTES, 1, OVERLAPPING_TAIL, {
                vec taps[2][2], rows[2], values[2];
                EACH(k, 4)
                    taps[k / 2][k % 2] = load(
                        from + k / 2 * source.row_stride + k % 2 * source.pixel_stride + at, V_BYTES, part);
                EACH(half, 2) {
                    EACH(k, 2) {
                        const size_t run = V_PAIR_RUN;
                        rows[k] = blend_pair(half ? v_zip_hi(run, taps[k][0], taps[k][1])
                                                  : v_zip_lo(run, taps[k][0], taps[k][1]),
                                             f);
                    }
                    values[half] = blend_down(rows[0], rows[1], g);
                }
                store(to + at, v_pack_rounded(PX_U8, values[0], values[1], 6), V_BYTES, part);
            });
        }
}

static void deep_bicubic_bytes(const px_sampling_job *job) {
    const px_view source = job->plane->view;
    const size_t channels = job->plane->channels;
    for (size_t y = 0, i = 0; y < job->height; y++)
        for (size_t x = 0; x < job->width; x++, i++) {
            const char *from = source.data + (job->taps.offsets[i] - source.row_stride - source.pixel_stride);
            char *to = job->samples.data + (ptrdiff_t)y * job->samples.row_stride + x * channels;
            const int32_t f = job->taps.fractions[0][i] / (int32_t)sizeof *px_cubic_weights,
                          g = job->taps.fractions[1][i] / (int32_t)sizeof *px_cubic_weights;
            vec across[4], down[4];
            EACH(k, 4)
                across[k] = v_splat16(px_byte_weight(PX_BICUBIC, f, k)),
                down[k] = v_splat16(px_cubic_weights[g][k]);
            FOR_VECTORS(at, vectors, part, channels, V_BYTES, 1, OVERLAPPING_TAIL, {
                vec taps[4], columns[4][2], values[2];
                UNROLLED(column, 4) {
                    EACH(k, 4)
                        taps[k] = load(from + k * source.row_stride + column * source.pixel_stride + at,
                                       V_BYTES, part);
                    EACH(half, 2) {
                        vec scaled[4];
                        EACH(k, 4) {
                            const vec upper = taps[k / 2 * 2], lower = taps[k / 2 * 2 + 1];
                            const vec pairs = half ? v_zip_hi(V_PAIR_RUN, upper, lower)
                                                   : v_zip_lo(V_PAIR_RUN, upper, lower);
                            scaled[k] = v_pair_scale(pairs, k % 2, down[k]);
                        }
                        columns[column][half] =
                            v_sub(2, v_add(2, scaled[1], scaled[2]), v_add(2, scaled[0], scaled[3]));
                    }
                }
                EACH(half, 2) {
                    vec sums[2] = {v_zero(), v_zero()};
                    EACH(k, 2)
                        v_dot_lanes16(sums, columns[2 * k][half], across[2 * k], columns[2 * k + 1][half],
                                      across[2 * k + 1]);
                    values[half] = v_pack(PX_I16, v_sar(4, sums[0], 14), v_sar(4, sums[1], 14));
                }
                store(to + at, v_pack_rounded(PX_U8, values[0], values[1], 6), V_BYTES, part);
            });
        }
}

INSTALLER(warp_bytes) {
    /* The portable set keeps the kernels of scalar/warp.c. */
    if (V_UNROLLS) table->warp.pairs[0] = bilinear_pairs, table->warp.pairs[1] = bicubic_pairs;
    table->warp.deep_bytes[0] = deep_bytes, table->warp.deep_bytes[1] = deep_bicubic_bytes;
}
