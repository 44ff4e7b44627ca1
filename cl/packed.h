/* Resamples one pixel of an image whose plan px_pack has packed. It runs the first pass anew for each tap of
 * the second, so that images with different plans can share one build and one launch. */
#include "colours.h"
#include "passes.h"

/* This is what all the images of a launch have in common. */
typedef struct {
    Colours colours;
    Type source, result; /* These are the types before and after filtering. */
    int filters;         /* If this is 0, every image only has its values moved. */
} Sampling;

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

/* These are the first members of px_arithmetic. All later ones compute in floats. */
enum { COPY, FIXED_POINT, OPENCV };

/* The taps of one output along one axis. */
typedef struct {
    Pass pass;
    int first, count;
    long stride;
    global const uchar *weights, *bias;
} Taps;

/* `at` is the output's row or column in the target, and a weight has `width` bytes. */
INLINE void read_taps(Taps *taps, global const uint *words, global const PackedAxis *axis, int at,
                      long stride, int width) {
    const int output = at - axis->corner;
    COPY_PASS(taps->pass, axis->pass);
    taps->first = words[axis->firsts + output], taps->count = words[axis->counts + output];
    taps->stride = stride;
    taps->weights = (global const uchar *)(words + axis->weights) + (size_t)output * axis->taps * width;
    taps->bias = (global const uchar *)(words + axis->biases) + output * width;
}

INLINE void copy_taps(Taps *to, const Taps *from) {
    COPY_PASS(to->pass, from->pass);
    to->first = from->first, to->count = from->count, to->stride = from->stride;
    to->weights = from->weights, to->bias = from->bias;
}

/* The source samples and taps that make `lanes` channels of one output pixel. `corner` is the first sample of
 * the first channel. `first` and `second` are the passes, in the order in which they run. */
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

INLINE int fixed_bias(const Taps *taps) { return taps->pass.biased ? NUMBER(int, taps->bias, 0) : 0; }

INLINE void filter_in_fixed_point(ulong bits[], const Patch *p, bool opencv) {
    /* OpenCV's arithmetic needs its two products apart, so `previous` keeps the sum before the last tap. */
    int sums[LANES], previous[LANES];
    EACH(k, LANES) sums[k] = previous[k] = fixed_bias(&p->second);
    ROLLED for (int i = 0; i < (opencv ? 2 : p->second.count); i++) {
        global const uchar *pixel = p->corner + min(i, p->second.count - 1) * p->second.stride;
        int line[LANES];
        EACH(k, LANES) line[k] = fixed_bias(&p->first);
        _Pragma("unroll 2") for (int t = 0; t < p->first.count; t++, pixel += p->first.stride) EACH_LANE(k, p)
            line[k] += fixed_sample(&p->type, sample(p, pixel, k)) * NUMBER(int, p->first.weights, t);
        EACH(k, LANES) {
            previous[k] = sums[k];
            sums[k] += fixed_result(&p->first.pass, line[k]) * NUMBER(int, p->second.weights, i);
        }
    }
    EACH(k, LANES) {
        const int result = opencv ? opencv_result(&p->second.pass, previous[k], sums[k] - previous[k])
                                  : fixed_result(&p->second.pass, sums[k]);
        bits[k] = fixed_bits(&p->type, result);
    }
}

INLINE real real_total(const Taps *taps, const RealSum *sum) {
    const real bias = taps->pass.biased ? NUMBER(real, taps->bias, 0) : -0.0f;
    return real_result(&taps->pass, finite_mean(&taps->pass, sum->total + bias, peak_with(sum->peak, bias)));
}

INLINE void filter_in_floats(ulong bits[], const Patch *p) {
    RealSum sums[LANES], line[LANES];
    EACH(k, LANES) clear_real_sum(&sums[k]);
    EACH_BLOCK(i, last_line, p->second.count, sums, LANES) ROLLED for (; i < last_line; i++) {
        global const uchar *pixel = p->corner + i * p->second.stride;
        EACH(k, LANES) clear_real_sum(&line[k]);
        EACH_BLOCK(t, last, p->first.count, line, LANES)
        ROLLED for (; t < last; t++, pixel += p->first.stride) EACH_LANE(k, p)
            add_product(&line[k], real_of(&p->type, sample(p, pixel, k)), NUMBER(real, p->first.weights, t));
        EACH(k, LANES)
            add_product(&sums[k], real_total(&p->first, &line[k]), NUMBER(real, p->second.weights, i));
    }
    EACH(k, LANES) bits[k] = real_bits(&p->second.pass.type, real_total(&p->second, &sums[k]));
}

/* Makes pixel (y, x) of the result, from `channel` on. Returns whether it was filtered, and so has the
 * `result` type. A pixel that is only copied keeps the `source` type. */
INLINE bool resample(ulong bits[], const Sampling *how, global const uint *words, global const Image *image,
                     global const uchar *buffer, int y, int x, int channel, int lanes) {
    const int arithmetic = how->filters ? image->arithmetic : COPY;
    const bool is_fixed = how->source.width == 1 && (arithmetic == FIXED_POINT || arithmetic == OPENCV);
    const int width = is_fixed ? sizeof(int) : sizeof(real);
    Taps rows, pixels;
    read_taps(&rows, words, &image->y, y, image->row_stride, width);
    read_taps(&pixels, words, &image->x, x, image->pixel_stride, width);
    const long start = image->start + channel * image->channel_stride + rows.first * rows.stride +
                       pixels.first * pixels.stride;
    Patch patch;
    copy_taps(&patch.first, &pixels), copy_taps(&patch.second, &rows);
    if (image->vertical_first) copy_taps(&patch.first, &rows), copy_taps(&patch.second, &pixels);
    patch.corner = buffer + start, patch.channel_stride = image->channel_stride, patch.lanes = lanes;
    patch.type.kind = how->source.kind, patch.type.width = how->source.width;
    /* The table holds the same type, but `how` is constant in a specialised build. */
    patch.second.pass.type.kind = how->result.kind, patch.second.pass.type.width = how->result.width;
    if (arithmetic == COPY) {
        EACH(k, LANES) bits[k] = k < lanes ? sample(&patch, patch.corner, k) : 0;
        return false;
    }
    if (is_fixed)
        filter_in_fixed_point(bits, &patch, arithmetic == OPENCV);
    else
        filter_in_floats(bits, &patch);
    return true;
}

/* Whether the row or column `at` of the target shows the image, rather than padding. */
INLINE bool covers(global const PackedAxis *axis, int at) {
    return (uint)(at - axis->corner) < axis->pass.outputs;
}

/* Makes `lanes` channels of pixel (y, x), from `channel` on, and sets `type` to theirs. A frame has an Image
 * for each of its planes, which lie in the three buffers, and its colours are converted. An array lies in
 * `luma`. It returns false if the pixel is padding. */
INLINE bool sample_pixel(ulong bits[], Type *type, const Sampling *how, global const uint *words,
                         global const Image *image, global const uchar *luma, global const uchar *first,
                         global const uchar *last, int y, int x, int channel, int lanes) {
    const int conversion = how->colours.conversion;
    const bool is_inside = covers(&image->y, y) && covers(&image->x, x);
    bool is_filtered = true;
    int y_level = 0, first_level = 0, last_level = 0;
    /* A frame's planes are taken backwards, so that shifting their levels along leaves luma in y_level. */
    ROLLED for (int plane = conversion > LUMA ? 2 : 0; is_inside && plane >= 0; plane--) {
        global const uchar *buffer = plane == 0 ? luma : plane == 1 ? first : last;
        is_filtered =
            resample(bits, how, words, image + plane, buffer, y, x, channel, conversion ? 1 : lanes);
        last_level = first_level, first_level = y_level;
        y_level = at_top(&how->colours, how->source.width, bits[0], is_filtered);
    }
    convert(bits, &how->colours, y_level, first_level, last_level);
    type->kind = is_filtered ? how->result.kind : how->source.kind;
    type->width = conversion ? 1 : is_filtered ? how->result.width : how->source.width;
    return is_inside;
}
