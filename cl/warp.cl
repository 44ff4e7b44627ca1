/* Warps an array or a frame. A work-item makes up to LANES channels of one pixel, or pads it. include/warp.h
 * gives the arithmetic. */
#include "colours.h"
#include "grid.h"
#include "sink.h"
#include "warp_positions.h"

/* How a frame's chroma lies along one axis, as px_colours says. */
typedef struct {
    int halved, sited, repeated;
} Subsampling;

typedef struct {
    Sink sink;
    Colours colours;
    Subsampling across, down;
    Type source;
    int taps; /* On each axis: 1 for nearest, 2 for bilinear and 4 for bicubic. */
    int replicates, bias, channels;
    Grid grid; /* Its planes and channels count groups of LANES channels. */
} Job;

enum { MOST_TAPS = 4, WHOLE_WEIGHT = 16384 };

/* The build that small jobs share holds every filter for every type, and would take seconds to compile if its
 * loops were unrolled. */
#if UNROLLS
#define UP_TO(k, count, most) EACH(k, most) if (k < (count))
#else
#define UP_TO(k, count, most) ROLLED for (int k = 0; k < (count); k++)
#endif
#define EACH_TAP(t, job) UP_TO(t, (job)->taps, MOST_TAPS)

/* The taps of one output along one axis. uint8 is sampled with `weights`, and other types with
 * `real_weights`. A frame's border is always blended by `weights`. */
typedef struct {
    int first, length;
    int is_exact; /* The position is a pixel's centre, so that pixel is the only tap. */
    int weights[MOST_TAPS];
    real real_weights[MOST_TAPS];
} Taps;

INLINE bool is_uint8(const Job *job) { return job->source.kind == 'u' && job->source.width == 1; }

/* Returns the number of the tap that has all the weight when the position is a pixel's centre. */
INLINE int central_tap(const Job *job) { return job->taps == MOST_TAPS; }

INLINE int shifted_to_even(long value) { return (value + (1 << 23) - 1 + (value >> 24 & 1)) >> 24; }

/* These give the bicubic weight in 16384ths, rounded to even. The inner tap lies `t` 4096ths of a pixel away,
 * and the outer one a pixel farther. */
INLINE int inner_weight(int t) { return WHOLE_WEIGHT + shifted_to_even((long)(t * t) * (5 * t - 9 * 4096)); }
INLINE int outer_weight(int t) { return shifted_to_even((long)((4096 - t) * (4096 - t)) * (-3 * t)); }

INLINE void find_taps(Taps *taps, const Job *job, long position, int length) {
    const int fraction = position & 65535, f = fraction >> (job->taps == MOST_TAPS ? 4 : 2);
    const real t = fraction * (real)0x1p-16f, s = 1 - t;
    int *w = taps->weights;
    real *k = taps->real_weights;
    taps->first = (int)((position + (job->taps == 1 ? PIXEL / 2 : 0)) >> 16) - central_tap(job);
    taps->length = length, taps->is_exact = (is_uint8(job) ? f : fraction) == 0 || job->taps == 1;
    w[0] = WHOLE_WEIGHT - (job->taps == 1 ? 0 : f), w[1] = f, k[0] = s, k[1] = t;
    if (job->taps < MOST_TAPS) return;
    k[0] = (-0.75f * t) * s * s, k[1] = (1.25f * t - 2.25f) * t * t + 1;
    k[3] = (-0.75f * s) * t * t, k[2] = (1.25f * s - 2.25f) * s * s + 1;
    if (!is_uint8(job) && !job->colours.conversion) return;
    w[0] = outer_weight(f), w[1] = inner_weight(f);
    w[2] = inner_weight(4096 - f), w[3] = outer_weight(4096 - f);
    const int lacking = WHOLE_WEIGHT - (w[0] + w[1] + w[2] + w[3]);
    w[1] += f < 2048 ? lacking : 0, w[2] += f < 2048 ? 0 : lacking;
}

INLINE bool is_inside(const Taps *taps, int t) { return (uint)(taps->first + t) < (uint)taps->length; }
INLINE int replicated(const Taps *taps, int t) { return clamp(taps->first + t, 0, taps->length - 1); }

INLINE bool has_tap_inside(const Taps *taps, const Job *job) {
    return taps->is_exact ? is_inside(taps, central_tap(job))
                          : taps->first + job->taps > 0 && taps->first < taps->length;
}

/* One channel of the source. If it `has_border`, a tap outside is `border`, and else the nearest pixel. */
typedef struct {
    global const uchar *corner;
    long row_stride, pixel_stride, has_border;
    ulong border;
} Plane;

INLINE ulong tap(const Job *job, const Plane *plane, const Taps *x, int i, const Taps *y, int j) {
    global const uchar *row = plane->corner + replicated(y, j) * plane->row_stride;
    const ulong bits = load_one(row + replicated(x, i) * plane->pixel_stride, job->source.width);
    return !plane->has_border || (is_inside(x, i) && is_inside(y, j)) ? bits : plane->border;
}

INLINE int bilinear_level(const Job *job, const Plane *plane, const Taps *x, const Taps *y) {
    int sum = 1 << 19;
    EACH(j, 2) {
        int row = 128;
        EACH(i, 2) row += x->weights[i] * (int)tap(job, plane, x, i, y, j);
        sum += y->weights[j] * (row >> 8);
    }
    return sum >> 20;
}

INLINE int bicubic_level(const Job *job, const Plane *plane, const Taps *x, const Taps *y) {
    int sum = 1 << 19;
    EACH_TAP(i, job) {
        int column = 0;
        EACH_TAP(j, job) {
            const int sign = j == 1 || j == 2 ? 1 : -1;
            column += sign * ((int)tap(job, plane, x, i, y, j) * (int)abs(y->weights[j]) >> 8);
        }
        sum += x->weights[i] * column;
    }
    return clamp(sum >> 20, 0, 255);
}

/* Adds tap t to a sum, or lets the only tap stand for the whole sum. */
INLINE real with_tap(real sum, real value, const Job *job, const Taps *taps, int t) {
    if (taps->is_exact) return t == central_tap(job) ? value : sum;
    return t ? sum + value * taps->real_weights[t] : value * taps->real_weights[t];
}

INLINE ulong real_sample(const Job *job, const Plane *plane, const Taps *x, const Taps *y) {
    const Type *type = &job->source;
    real sum = 0;
    EACH_TAP(i, job) {
        real column = 0;
        EACH_TAP(j, job) column = with_tap(column, real_of(type, tap(job, plane, x, i, y, j)), job, y, j);
        sum = with_tap(sum, column, job, x, i);
    }
    if (type->kind == 'f') return float_bits(type, sum);
    return (uint)quantized(type, sum * (1 << job->colours.spare_bits), NEAREST_EVEN, 0);
}

INLINE ulong sample(const Job *job, const Plane *plane, const Taps *x, const Taps *y) {
    if (job->taps == 1) return tap(job, plane, x, 0, y, 0);
    if (!is_uint8(job)) return real_sample(job, plane, x, y);
    return job->taps == 2 ? bilinear_level(job, plane, x, y) : bicubic_level(job, plane, x, y);
}

/* Finds an output's taps in a chroma plane. `position` and `luma` are its position and taps in the luma
 * plane. */
INLINE void find_chroma_taps(Taps *taps, const Job *job, const Subsampling *axis, const Taps *luma,
                             long position) {
    if (axis->halved && job->taps == 1)
        position = (long)((replicated(luma, 0) + axis->repeated / 2) >> 1) * PIXEL;
    if (axis->halved && job->taps > 1)
        position = (position >> 1) + job->bias / 2 + PIXEL / 4 * (axis->sited - 1);
    find_taps(taps, job, position, axis->halved ? (luma->length + 1) / 2 : luma->length);
}

INLINE int weight_inside(const Job *job, const Taps *taps) {
    int sum = 0;
    EACH_TAP(t, job) sum += is_inside(taps, t) ? taps->weights[t] : 0;
    return sum;
}

/* A frame's planes have no border of their own, so its colours are blended with one after their
 * conversion. */
INLINE void blend_border(ulong bits[], const Job *job, const Taps *x, const Taps *y,
                         global const uchar *border) {
    const int share = (weight_inside(job, x) * weight_inside(job, y) + WHOLE_WEIGHT / 2) >> 14;
    EACH(k, 3) if (k < job->channels) {
        const int sum = share * (int)bits[k] + (WHOLE_WEIGHT - share) * border[k];
        bits[k] = clamp((sum + WHOLE_WEIGHT / 2) >> 14, 0, 255);
    }
}

typedef global const uchar *restrict Bytes;

/* `source` is an array, or a frame's luma. `first` and `last` are a frame's other planes. This launch has
 * `cells` cells, of the items from `first_item` on, and `transform_step` is 1 if each of those has its own
 * transform. */
kernel void warp(Bytes packed, long packed_start, global uchar *restrict target, long target_start,
                 Bytes source, long source_start, Bytes first, long first_start, Bytes last, long last_start,
                 global const real2 *restrict affines, Bytes padding, Bytes border, long first_item,
                 long cells, long transform_step, long height, long width, long item_stride,
                 long channel_stride, long row_stride, long pixel_stride, long first_row_stride,
                 long first_pixel_stride, long last_row_stride, long last_pixel_stride, Job job) {
    SPECIALISE;
    if (get_global_id(0) >= cells) return;
    Cell cell;
    find_cell(&cell, &job.grid, get_global_id(0));
    const Sink *sink = &job.sink;
    index column = cell.column;
    const int group = cell.plane + split(&column, &job.grid.channels), conversion = job.colours.conversion;
    const int channel = job.channels > LANES ? group * LANES : 0, lanes = min(job.channels - channel, LANES);

    long position[2] = {0, 0};
    bool is_sampled = find_position(position, packed + packed_start, transform_step ? cell.item : 0, column,
                                    cell.row, job.grid.rows.value, job.bias);
    EACH(axis, 2)
        position[axis] = clamp(position[axis], (long)(-4 * PIXEL), ((axis ? height : width) + 3) * PIXEL);
    Taps x, y;
    find_taps(&x, &job, position[0], width), find_taps(&y, &job, position[1], height);
    is_sampled = is_sampled && (job.replicates || (has_tap_inside(&x, &job) && has_tap_inside(&y, &job)));

    ulong bits[LANES] = {0};
    Plane plane;
    plane.row_stride = row_stride, plane.pixel_stride = pixel_stride;
    plane.has_border = !job.replicates && !conversion;
    if (is_sampled) UP_TO(k, conversion ? 1 : lanes, LANES) {
        plane.corner = source + source_start + cell.item * item_stride + (channel + k) * channel_stride;
        plane.border =
            conversion ? 0 : load_one(border + (long)(channel + k) * job.source.width, job.source.width);
        bits[k] = sample(&job, &plane, &x, &y);
    }
    if (is_sampled && conversion > LUMA) {
        Taps chroma_x, chroma_y;
        find_chroma_taps(&chroma_x, &job, &job.across, &x, position[0]);
        find_chroma_taps(&chroma_y, &job, &job.down, &y, position[1]);
        UP_TO(k, 2, 2) {
            plane.corner = k ? last + last_start : first + first_start;
            plane.row_stride = k ? last_row_stride : first_row_stride;
            plane.pixel_stride = k ? last_pixel_stride : first_pixel_stride;
            bits[1 + k] = sample(&job, &plane, &chroma_x, &chroma_y);
        }
    }
    int samples[3];
    EACH(k, 3) samples[k] = at_top(&job.colours, job.source.width, bits[k], job.taps > 1);
    convert(bits, &job.colours, samples[0], samples[1], samples[2]);
    const Type type = {job.source.kind, conversion ? 1 : job.source.width};
    if (conversion && !job.replicates) blend_border(bits, &job, &x, &y, border);
    const index pixel = pixel_offset(sink, first_item + cell.item, cell.row, column);
    store_pixel(target + target_start + pixel * sink->type.width, sink, affines, padding, !is_sampled,
                &type, bits, channel, lanes);
}
