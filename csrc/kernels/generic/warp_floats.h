/* These are the bilinear and bicubic warps of the types that are computed in float32. In the `lanes` kernels,
 * each lane holds one output of a single channel. In the `blocks` kernels, each 16-byte block holds four
 * channels of one output. Only their loads and stores differ. */
#include "kernels/warp.h"

enum { MOST_TAPS = 4 };

typedef struct {
    vec weights[MOST_TAPS];
    vmask one_tap;
} axis_weights;

PX_INLINE axis_weights weigh(int taps, vec fraction) {
    const vec t = vf_mul(vf_from_int(fraction), vf_splat(1.0f / PX_PIXEL)), s = vf_sub(vf_splat(1), t);
    axis_weights made = {{s, t, s, t}, v_equal32(fraction, v_zero())};
    if (taps == 2) return made;
    EACH(k, 2) {
        const vec own = k ? s : t, other = k ? t : s;
        const vec slope = vf_sub(vf_mul(vf_splat(1.25f), own), vf_splat(2.25f));
        made.weights[3 * k] = vf_mul(vf_mul(vf_mul(vf_splat(-0.75f), own), other), other);
        made.weights[1 + k] = vf_add(vf_mul(vf_mul(slope, own), own), vf_splat(1));
    }
    return made;
}

/* A weight of zero would turn infinity into NaN, so where the fraction is zero, the one tap that counts is
 * taken as it is. */
PX_INLINE vec weighted_sum(px_type type, int taps, const vec values[MOST_TAPS], const axis_weights *w) {
    vec sum = vf_mul(values[0], w->weights[0]);
    EACH(k, taps - 1) sum = vf_add(sum, vf_mul(values[k + 1], w->weights[k + 1]));
    return px_is_float(type) ? v_select(w->one_tap, values[taps / 2 - 1], sum) : sum;
}

/* Filters the results of the vertical pass horizontally, and gives the result in the source's type. */
PX_INLINE vec finish(px_type type, int taps, const vec columns[MOST_TAPS], const axis_weights *w,
                     int spare_bits) {
    vec sum = weighted_sum(type, taps, columns, w);
    if (type == PX_U16) sum = vf_mul(sum, vf_splat((float)(1 << spare_bits)));
    if (px_is_float(type)) return type == PX_F16 ? vf_to_half(sum) : sum;
    const vec shorts = v_pack(type == PX_U16 ? PX_U16 : PX_I16, vf_round(sum), vf_round(sum));
    return type == PX_I8 ? v_order4(v_pack(PX_I8, shorts, shorts)) : v_order2(shorts);
}

/* Returns the address to which an output's offset is added to give its tap (x, y). */
PX_INLINE const char *tap_base(int taps, const px_view *source, const char *data, int x, int y) {
    const ptrdiff_t moved =
        (x + 1 - taps / 2) * source->pixel_stride + (y + 1 - taps / 2) * source->row_stride;
    return (const char *)((uintptr_t)data + (uintptr_t)moved);
}

/* Filters `count` outputs, which fill a vector between them. */
PX_INLINE vec filter(px_type type, int taps, size_t count, const px_view *source, const char *data,
                     const int32_t *offsets, const axis_weights weights[2], int spare_bits) {
    vec columns[MOST_TAPS], values[MOST_TAPS];
    UNROLLED(x, taps) {
        UNROLLED(y, taps) {
            const vec v = v_load_each(FLOATS / count * px_width(type), count,
                                      tap_base(taps, source, data, x, y), offsets);
            values[y] = type == PX_F32   ? v
                        : type == PX_F16 ? vf_from_half(v)
                                         : vf_from_int(v_widen32(type, v));
        }
        columns[x] = weighted_sum(type, taps, values, &weights[1]);
    }
    return finish(type, taps, columns, &weights[0], spare_bits);
}

/* Converts the low (0) or the high (1) 16 bits of each lane to float32. */
PX_INLINE vec half_of_lanes(px_type type, vec v, int high) {
    if (type == PX_F16) return vf_from_half(v_order2(high ? v_odd(2, v, v) : v_even(2, v, v)));
    if (type == PX_U16) return vf_from_int(high ? v_shr(4, v, 16) : v_and(v, v_splat32(0xffff)));
    return vf_from_int(v_sar(4, high ? v : v_shl(4, v, 16), 16));
}

/* Loads two neighbouring pixels for each output, as float32 by channel and then by pixel. A pixel has 2 or 4
 * bytes. */
PX_INLINE void load_neighbours(px_type type, int channels, vec made[2][2], const char *from,
                               const int32_t *offsets) {
    if (channels == 1 && px_width(type) == 2) {
        const vec both = v_load_each(4, FLOATS, from, offsets);
        UNROLLED(x, 2) made[0][x] = half_of_lanes(type, both, x);
        return;
    }
    const vec a = v_load_each(8, FLOATS / 2, from, offsets),
              b = v_load_each(8, FLOATS / 2, from, offsets + FLOATS / 2);
    UNROLLED(x, 2) {
        const vec pixels = v_order2(x ? v_odd(4, a, b) : v_even(4, a, b));
        UNROLLED(c, channels) made[c][x] = channels == 1 ? pixels : half_of_lanes(type, pixels, c);
    }
}

/* This is `filter` for dense rows, where one load fetches two taps, with all their channels. */
PX_INLINE void filter_dense(px_type type, int taps, int channels, vec made[2], const px_view *source,
                            const int32_t *offsets, const axis_weights weights[2], int spare_bits) {
    vec columns[2][MOST_TAPS], loaded[MOST_TAPS][2][2], values[MOST_TAPS];
    UNROLLED(pair, taps / 2) {
        UNROLLED(y, taps)
        load_neighbours(type, channels, loaded[y], tap_base(taps, source, source->data, 2 * pair, y),
                        offsets);
        UNROLLED(c, channels)
        UNROLLED(x, 2) {
            UNROLLED(y, taps) values[y] = loaded[y][c][x];
            columns[c][2 * pair + x] = weighted_sum(type, taps, values, &weights[1]);
        }
    }
    UNROLLED(c, channels) made[c] = finish(type, taps, columns[c], &weights[0], spare_bits);
}

/* Prefetches for the output at `at`. As `turn` counts up, it alternates between the upper and the lower row
 * of taps. */
PX_INLINE void fetch_line(const px_sampling_job *job, const px_view *source, size_t at, size_t turn) {
    fetch_taps((uintptr_t)source->data + (uintptr_t)job->ahead + turn % 2 * (uintptr_t)source->row_stride,
               job->taps.offsets[at]);
}

PX_INLINE void walk_lanes(px_type type, int taps, int channels, bool is_dense, const px_sampling_job job) {
    const px_view source = job.plane->view;
    const size_t width = px_width(type);
    const int spare_bits = job.plane->spare_bits;
    axis_weights weights[2];
    vec made[2];
    for (size_t y = 0; y < job.height; y++)
        for (size_t x = 0; x < job.width; x += FLOATS) {
            const size_t at = y * job.width + x;
            EACH(k, BLOCKS) fetch_line(&job, &source, at + 4 * k, x / 4 + k);
            EACH(axis, 2) weights[axis] = weigh(taps, v_load(job.taps.fractions[axis] + at));
            if (is_dense)
                filter_dense(type, taps, channels, made, &source, job.taps.offsets + at, weights, spare_bits);
            else
                made[0] = filter(type, taps, FLOATS, &source, source.data, job.taps.offsets + at, weights,
                                 spare_bits);
            char *to = job.samples.data + (ptrdiff_t)y * job.samples.row_stride + x * width;
            UNROLLED(c, channels)
            store(to + c * job.samples.channel_stride, made[c], FLOATS * width,
                  x + FLOATS > job.width ? (job.width - x) * width : 0);
        }
}

PX_INLINE void in_lanes(px_type type, int taps, const px_sampling_job job) {
    PX_REQUIRE(job.plane->channels == 1 || px_is_deep_chroma_pair(job.plane));
    if (type == PX_U16 && job.plane->channels == 2)
        walk_lanes(type, taps, 2, true, job);
    else if (V_UNROLLS && px_width(type) > 1 && job.plane->view.pixel_stride == (ptrdiff_t)px_width(type))
        walk_lanes(type, taps, 1, true, job);
    else
        walk_lanes(type, taps, 1, false, job);
}

/* Stores the outputs at the end of a row, where whole blocks would not fit. */
PX_NOINLINE void store_exactly(char *to, size_t stride, vec v, size_t piece, size_t bytes, size_t count) {
    char pieces[V_BYTES];
    v_store(pieces, v);
    for (size_t k = 0; k < count; k++) memcpy(to + k * stride, pieces + k * piece, bytes);
}

PX_INLINE void in_blocks(px_type type, int taps, const px_sampling_job job) {
    const px_view source = job.plane->view;
    const size_t piece = 4 * px_width(type), pixel = job.plane->channels * px_width(type);
    const size_t last = pixel > piece ? pixel - piece : 0;
    axis_weights weights[2];
    for (size_t y = 0; y < job.height; y++)
        for (size_t x = 0; x < job.width; x += BLOCKS) {
            const size_t at = y * job.width + x;
            char *to = job.samples.data + (ptrdiff_t)y * job.samples.row_stride + x * pixel;
            fetch_line(&job, &source, at, x / BLOCKS);
            EACH(axis, 2) weights[axis] = weigh(taps, v_splat_blocks(job.taps.fractions[axis] + at));
            for (size_t c = 0;; c = PX_MIN(c + piece, last)) {
                const vec v =
                    filter(type, taps, BLOCKS, &source, source.data + c, job.taps.offsets + at, weights, 0);
                if (x + BLOCKS < job.width)
                    v_store_each(piece, to + c, (ptrdiff_t)pixel, v);
                else
                    store_exactly(to + c, pixel, v, piece, PX_MIN(piece, pixel), job.width - x);
                if (c == last) break;
            }
        }
}

#define FOR_FLOAT_WARPS(define)                                                                              \
    define(i8, PX_I8) define(u16, PX_U16) define(i16, PX_I16) define(f16, PX_F16) define(f32, PX_F32)
#define KERNEL(name, walk, type, taps)                                                                       \
    static void name(const px_sampling_job *job) { walk(type, taps, *job); }
#define KERNELS(suffix, type)                                                                                \
    KERNEL(bilinear_lanes_##suffix, in_lanes, type, 2)                                                       \
    KERNEL(bicubic_lanes_##suffix, in_lanes, type, 4)                                                        \
    KERNEL(bilinear_blocks_##suffix, in_blocks, type, 2)                                                     \
    KERNEL(bicubic_blocks_##suffix, in_blocks, type, 4)
FOR_FLOAT_WARPS(KERNELS)

#define INSTALL(suffix, type)                                                                                \
    table->warp.lanes[type][0] = bilinear_lanes_##suffix,                                                    \
    table->warp.lanes[type][1] = bicubic_lanes_##suffix;                                                     \
    table->warp.blocks[type][0] = bilinear_blocks_##suffix,                                                  \
    table->warp.blocks[type][1] = bicubic_blocks_##suffix;
INSTALLER(warp_floats) { FOR_FLOAT_WARPS(INSTALL) }
