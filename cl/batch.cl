/* Resampling of images that each have a size, strides and a plan of their own: boxes, lists and frames. A
 * work-item makes up to LANES channels of one pixel, or pads it. It runs the first pass anew for each tap of
 * the second, so that nothing about a plan needs a build, a tile or a launch to itself. */
#include "colours.h"
#include "grid.h"
#include "passes.h"
#include "sink.h"

typedef struct {
    Grid grid; /* which counts groups of LANES channels */
    Sink sink;
    Colours colours;
    Type source, result; /* before and after filtering */
    int filters, channels;
} Job;

/* The px_packed_axis and px_packed_image of include/packing.h. */
typedef struct {
    Pass pass;
    int corner, taps;
    uint firsts, counts, weights, biases;
} PackedAxis;

typedef struct {
    long buffer, start, channel_stride, row_stride, pixel_stride;
    int arithmetic, vertical_first;
    PackedAxis y, x;
} Image;

enum { COPY, FIXED_POINT, OPENCV };

/* The taps of one output along one axis. */
typedef struct {
    Pass pass;
    int first, count;
    long stride;
    global const uchar *weights, *bias;
} Taps;

/* `width` is that of a weight. */
INLINE Taps taps_of(global const uint *words, global const PackedAxis *axis, int at, long stride, int width) {
    const int output = at - axis->corner;
    const Taps taps = {axis->pass,
                       words[axis->firsts + output],
                       words[axis->counts + output],
                       stride,
                       (global const uchar *)(words + axis->weights) + (size_t)output * axis->taps * width,
                       (global const uchar *)(words + axis->biases) + output * width};
    return taps;
}

/* All that some channels of one output pixel are made of. `corner` is the first sample of the first. */
typedef struct {
    global const uchar *corner;
    long channel_stride;
    int lanes;
    Type type;
    Taps first, second;
} Patch;

#define EACH_LANE(k, patch) EACH(k, LANES) if (k < (patch)->lanes)
#define NUMBER(type, table, at) ((global const type *)(table))[at]

INLINE ulong sample(const Patch *p, global const uchar *pixel, int k) {
    return load_one(pixel + k * p->channel_stride, p->type.width);
}

INLINE int fixed_bias(Taps taps) { return taps.pass.biased ? NUMBER(int, taps.bias, 0) : 0; }

INLINE void filter_in_fixed_point(ulong bits[], const Patch *p, bool opencv) {
    int sums[LANES], nearest[LANES];
    EACH(k, LANES) sums[k] = nearest[k] = fixed_bias(p->second);
    ROLLED for (int i = 0; i < (opencv ? 2 : p->second.count); i++) {
        global const uchar *pixel = p->corner + min(i, p->second.count - 1) * p->second.stride;
        int line[LANES];
        EACH(k, LANES) line[k] = fixed_bias(p->first);
        _Pragma("unroll 2") for (int t = 0; t < p->first.count; t++, pixel += p->first.stride) EACH_LANE(k, p)
            line[k] += fixed_sample(p->type, sample(p, pixel, k)) * NUMBER(int, p->first.weights, t);
        EACH(k, LANES) {
            nearest[k] = sums[k];
            sums[k] += fixed_result(p->first.pass, line[k]) * NUMBER(int, p->second.weights, i);
        }
    }
    EACH(k, LANES) {
        bits[k] = fixed_bits(p->type, opencv ? opencv_result(p->second.pass, nearest[k], sums[k] - nearest[k])
                                             : fixed_result(p->second.pass, sums[k]));
    }
}

INLINE real real_total(Taps taps, RealSum sum) {
    return real_result(taps.pass, taps.pass.biased ? sum.total + NUMBER(real, taps.bias, 0) : sum.total);
}

INLINE void filter_in_floats(ulong bits[], const Patch *p) {
    RealSum sums[LANES], line[LANES];
    EACH(k, LANES) sums[k] = (RealSum)NO_REAL_SUM;
    EACH_BLOCK(i, last_line, p->second.count, sums, LANES) ROLLED for (; i < last_line; i++) {
        global const uchar *pixel = p->corner + i * p->second.stride;
        EACH(k, LANES) line[k] = (RealSum)NO_REAL_SUM;
        EACH_BLOCK(t, last, p->first.count, line, LANES)
        ROLLED for (; t < last; t++, pixel += p->first.stride) EACH_LANE(k, p) line[k].block +=
            real_of(p->type, sample(p, pixel, k)) * NUMBER(real, p->first.weights, t);
        EACH(k, LANES) sums[k].block += real_total(p->first, line[k]) * NUMBER(real, p->second.weights, i);
    }
    EACH(k, LANES) bits[k] = real_bits(p->second.pass.type, real_total(p->second, sums[k]));
}

/* Pixel (y, x) of the result, from `channel` on. Returns the type of `bits`. */
INLINE Type resample(ulong bits[], const Job *job, global const uint *words, global const Image *image,
                     global const uchar *buffer, int y, int x, int channel, int lanes) {
    const int arithmetic = job->filters ? image->arithmetic : COPY;
    const bool is_fixed = job->source.width == 1 && (arithmetic == FIXED_POINT || arithmetic == OPENCV);
    const int width = is_fixed ? sizeof(int) : sizeof(real);
    const Taps rows = taps_of(words, &image->y, y, image->row_stride, width),
               pixels = taps_of(words, &image->x, x, image->pixel_stride, width);
    const long start = image->start + channel * image->channel_stride + rows.first * rows.stride +
                       pixels.first * pixels.stride;
    Patch patch = {buffer + start, image->channel_stride, lanes, job->source, pixels, rows};
    if (image->vertical_first) patch.first = rows, patch.second = pixels;
    patch.second.pass.type = job->result; /* which it is already, but a build may know this one */
    if (arithmetic == COPY) {
        EACH(k, LANES) bits[k] = k < lanes ? sample(&patch, patch.corner, k) : 0;
        return job->source;
    }
    if (is_fixed)
        filter_in_fixed_point(bits, &patch, arithmetic == OPENCV);
    else
        filter_in_floats(bits, &patch);
    return job->result;
}

INLINE bool holds(global const PackedAxis *axis, int at) {
    return (uint)(at - axis->corner) < axis->pass.outputs;
}

/* OpenCL 1.2 has no tables of pointers. */
#define EITHER(bit, low, high) (number & (bit) ? (high) : (low))
#define ONE_OF_FOUR(b) EITHER(2, EITHER(1, b##0, b##1), EITHER(1, b##2, b##3))
typedef global const uchar *restrict Bytes;

/* `packed` is what px_pack made. This launch has `cells` cells, of the items from `first` on. */
kernel void batch(global const uchar *restrict packed, long packed_start, global uchar *restrict target,
                  long target_start, global const float2 *restrict affines, Bytes padding, long first,
                  long first_image, long cells, Bytes a0, Bytes a1, Bytes a2, Bytes a3, Bytes b0, Bytes b1,
                  Bytes b2, Bytes b3, Bytes c0, Bytes c1, Bytes c2, Bytes c3, Bytes d0, Bytes d1, Bytes d2,
                  Bytes d3, Job job) {
    SPECIALISE;
    if (get_global_id(0) >= cells) return;
    const Cell cell = cell_of(job.grid, get_global_id(0));
    const Sink *sink = &job.sink;
    const index item = first + cell.item;
    index x = cell.column;
    const int y = cell.row, group = cell.plane + split(&x, job.grid.channels);
    const int channel = job.channels > LANES ? group * LANES : 0, lanes = min(job.channels - channel, LANES);
    global const uint *words = (global const uint *)(packed + packed_start);
    const int conversion = job.colours.conversion;
    global const Image *image = (global const Image *)words + first_image + cell.item * (conversion ? 3 : 1);

    const bool is_inside = holds(&image->y, y) && holds(&image->x, x);
    ulong bits[LANES] = {0};
    Type type = job.result;
    int y_level = 0, first_level = 0, last_level = 0;
    /* Backwards, so that luma is the last to be shifted in. */
    ROLLED for (int plane = conversion > LUMA ? 2 : 0; is_inside && plane >= 0; plane--) {
        const int number = image[plane].buffer;
        global const uchar *buffer =
            EITHER(8, EITHER(4, ONE_OF_FOUR(a), ONE_OF_FOUR(b)), EITHER(4, ONE_OF_FOUR(c), ONE_OF_FOUR(d)));
        type = resample(bits, &job, words, image + plane, buffer, y, x, channel, conversion ? 1 : lanes);
        last_level = first_level, first_level = y_level, y_level = bits[0] & 0xff;
    }
    convert(bits, job.colours, y_level, first_level, last_level);
    const int width = sink->type.width;
    target += target_start + (item * sink->item + y * sink->row + x * sink->pixel) * width;
    EACH(k, LANES) if (k < lanes) {
        const index c = destination(sink, channel + k);
        store_one(target + c * sink->channel * width, width,
                  is_inside ? stored(sink, affine_of(sink, affines, c), type, bits[k])
                            : load_one(padding + c * width, width));
    }
}
