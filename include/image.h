/* This is the C interface that all image jobs share. An image job is a source, a sampler and a sink:
 *
 *     source --rows--> sampler --tiles--> sink --> target
 *
 * The source and the target are each a px_image. The sampler computes pixels, as the separable filter of
 * resample.h and the warp of warp.h do. The sink converts their colours, normalises them, pads them and
 * stores them. The driver cuts a call's images into tasks for threads. All but the sampler are in
 * csrc/image/. */
#ifndef PX_IMAGE_H
#define PX_IMAGE_H

#include "pixlane.h"

/* ---- Sources and targets ---- */

/* Element (n, c, y, x) lies at data + n * item_stride + c * channel_stride + y * row_stride +
 * x * pixel_stride. */
typedef struct {
    char *data;
    ptrdiff_t item_stride, channel_stride, row_stride, pixel_stride;
} px_view;

/* An array uses only the first view, for all its channels. A frame has a view for each of its three planes,
 * in the order that px_conversion takes them. Every view is upright: a turn or a mirror is in its strides.
 *
 * A source may have any strides. A target is an array whose rows are dense, either planar or interleaved. */
typedef struct {
    px_view planes[3];
    /* These two are read only of a target of patches, whose first view is that of its first patch. */
    ptrdiff_t patch_stride, blocks_across;
} px_image;

/* A frame has three planes: one of luma, and two of chroma. A sampler brings each to the result's grid in its
 * own type, giving y, c[0] and c[1], and the sink converts those. Below, mul(a, b) is (a * b + 2^14) >> 15,
 * and luma is mul(128 * y, gain) + bias.
 *
 * The planes of a deep frame are uint16. A sample is moved to the top of its 16 bits and held to at most
 * PX_LARGEST_DEEP, and then stands for 256 * y or 256 * c. Half of it is rounded down. A sampler that filters
 * does the moving before it rounds, so that the spare bits hold the fraction. */
enum { PX_LARGEST_DEEP = 1023 << 6 };
typedef enum {
    /* The source is an array, and nothing is converted. */
    PX_NO_CONVERSION,
    /* The result has one channel, which is (luma >> 6), saturated. Chroma is not read. */
    PX_LUMA,
    /* The result has three channels, each ((luma + chroma) >> 6), saturated. With d[i] = 256 * (c[i] - 128),
     * their chroma is mul(d[0], own[0]); mul(d[0], green[0]) + mul(d[1], green[1]); and mul(d[1], own[1]). */
    PX_YUV,
    /* The planes are green, red and blue. The result has one channel, which is
     * y + ((own[0] * (c[0] - y) + own[1] * (c[1] - y) + 2^15) >> 16). */
    PX_GREY,
    /* The result has one channel, which is the grey of an HDR frame's mapped colours. */
    PX_YUV_GREY
} px_conversion;

/* With PX_PQ and PX_HLG, the three sums of PX_YUV are mapped to SDR as cl/tone_curves.h describes. */
typedef enum { PX_SDR, PX_PQ, PX_HLG } px_transfer;

/* This describes a frame: how its planes relate, and how they become colours. */
typedef struct {
    px_conversion conversion;
    int16_t gain, bias, own[2], green[2];
    /* These pairs are (y, x). On a halved axis, luma's coordinate p is chroma's (p + shift / 2) / 2. The
     * shift is `sited`, or `repeated` for filters that spread a chroma sample evenly over its pixels. */
    bool halved[2];
    int32_t sited[2], repeated[2];
    bool turned; /* The frame is turned by a quarter, so the image's columns are the rows in memory. */
    bool deep;
    int32_t spare_bits; /* This many bits at the top of a deep sample are unused. */
    px_transfer transfer;
    bool blue_first; /* Of the three sums, the first is blue's. Only the mapping to SDR needs to know. */
} px_colours;

static inline size_t px_sample_width(const px_colours *colours) { return colours->deep ? 2 : 1; }

/* ---- The sink ---- */

/* Unless `side` is 0, a result is cut into square patches. They go row by row within blocks of `merge` by
 * `merge`, and so do the blocks. In a planar patch, each channel is stored `repeat` times in succession. */
typedef struct {
    int32_t side, merge, repeat;
} px_patching;

/* This says what happens to sampled pixels on their way to the target. Unless `gain` is NULL, output channel
 * c holds value * gain[c] + offset[c] in float32, converted to `type`. An unrounded value first has `snap`
 * added and subtracted. That rounds away its lowest bits, so that in a flat region the filter's rounding
 * errors cannot make ties round different ways. For int32 and float64 images, `gain` and `offset` hold
 * float64, and only the sum is rounded to float32. */
typedef struct {
    px_type type;
    bool swap_rb;
    const void *gain, *offset;
    float snap;
    px_quantizer quantizer;
    const char *padding; /* This pixel, whose elements are of `type`, surrounds the image. */
    px_patching patching;
} px_sink_spec;

/* ---- The driver ---- */

/* This says how a job can be cut into tasks. A sampler may count a plane, or anything else, as an image. */
typedef struct {
    size_t images, rows; /* Each of the images has this many rows. */
    size_t row_multiple; /* An image is cut only at multiples of this. */
    double work;         /* The whole job moves about this many bytes. With 0 it is not run. */
    size_t scratch_bytes;
} px_workload;

/* The driver calls these functions of a sampler. Each takes the `jobs` of px_run_jobs, and a job's number. */
typedef struct {
    /* Says whether a job lacks its tables. Jobs are planned and run in groups, and a job that is not the
     * first of its group may count on the tables of the job before it. If this is NULL, no job is planned,
     * and `plan` and `release` may be NULL too. */
    bool (*needs_plan)(void *jobs, size_t job, bool first_of_group);
    /* Builds those tables, on any thread. It returns false without memory. */
    bool (*plan)(void *jobs, size_t job);
    /* Describes a job. This is called in order, on one thread, once the job's whole group is planned. */
    px_status (*measure)(void *jobs, size_t job, px_workload *workload);
    /* Makes rows top..bottom of one image, on any thread. `scratch` is that thread's own. */
    void (*run)(const void *jobs, size_t job, size_t image, size_t top, size_t bottom, char *scratch);
    /* Frees the tables of a job for which `plan` was called, whether or not that succeeded. */
    void (*release)(void *jobs, size_t job);
} px_sampler;

/* Plans the jobs, and shares their rows among threads so that each gets about the same work. */
px_status px_run_jobs(const px_sampler *sampler, void *jobs, size_t count);

#endif
