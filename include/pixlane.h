/* pixlane's C interface: the types, the runtime and the resampler. pool.h and product.h have the rest.
 * Arguments arrive checked: only memory and unpooling indices can fail. */
#ifndef PIXLANE_H
#define PIXLANE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first PX_LANE_TYPES have vector kernels: float32 holds each of their values exactly. */
typedef enum { PX_U8, PX_I8, PX_U16, PX_I16, PX_F16, PX_F32, PX_I32, PX_F64, PX_U32, PX_I64 } px_type;
enum { PX_LANE_TYPES = PX_F32 + 1 };

typedef enum { PX_OK, PX_NO_MEMORY, PX_BAD_INDEX } px_status;
typedef enum { PX_NEAREST_EVEN, PX_NEAREST_UP, PX_TO_ZERO } px_rounding;

/* From a real number to a stored integer: saturate(round(value * scale) + zero_point). NaN rounds to 0. */
typedef struct {
    double scale;
    int32_t zero_point;
    px_rounding rounding;
} px_quantizer;

/* A batch of images. A row is dense; every other stride, in bytes, is free. */
typedef struct {
    char *data;
    ptrdiff_t item_stride, plane_stride, row_stride;
} px_images;

/* Planar images have `planes` of one channel each; interleaved ones have one plane of `channels`. */
typedef struct {
    int64_t items, planes, channels;
} px_depth;

/* ---- Runtime ---- */

/* Call once, before anything else. */
void px_start(void);
/* The instruction sets usable here, slowest first, and the features of one; NULL past the last. */
const char *px_isa_name(int isa);
const char *px_feature_name(int isa, int feature);
/* Operators made from now on use this instruction set, less each feature whose bit is set in `masked`. */
void px_use_isa(int isa, unsigned masked);
const char *px_active_isa(void);
void px_set_threads(int threads);
int px_get_threads(void);

/* ---- Resampling: the plan ---- */

typedef enum { PX_NEAREST, PX_BILINEAR, PX_AREA, PX_BICUBIC, PX_LANCZOS } px_interpolation;
typedef enum { PX_CENTER, PX_TOP_LEFT, PX_CORNERS } px_sampling;
typedef enum { PX_REPLICATE, PX_CONSTANT, PX_EXCLUDE } px_border;
typedef enum { PX_LIKE_NONE, PX_LIKE_OPENCV, PX_LIKE_PILLOW12, PX_LIKE_PILLOW13, PX_LIKE_TORCH } px_like;

typedef struct {
    int32_t input, output;
    int64_t step, unit;  /* one output pixel spans step / unit input pixels */
    double factor;       /* as the caller gave it, for presets; 0 when a size was given */
    int32_t start, kept; /* the outputs to compute */
} px_extent;

typedef struct {
    px_type type;
    px_interpolation interpolation;
    px_sampling sampling;
    px_border border;
    px_like like;
    bool antialias;
    bool unrounded; /* leave the result in float32, for requantizing */
    double border_value, cubic_a;
    px_extent y, x;
} px_resample_spec;

/* One pass turns source samples p into output o, with n = count[o], w = weights + o * taps, p from first[o]
 * on: PX_COPY    p[0]. PX_FIXED   (bias[o] + rounder + sum of w[t] * p[t]) >> shift, saturated. Weights and
 * bias are int32. int8 is moved up by 128 on the way in, and down on the way out. PX_OPENCV  as PX_FIXED
 * along x; along y, ((p[0] * w[0] >> 16) + (p[n - 1] * w[1] >> 16) + 2) >> 2. PX_FLOAT   float32 products,
 * never fused, added left to right in blocks of PX_SUM_BLOCK. Blocks are joined by Kahan's compensated sum,
 * the compensation being dropped when it is not finite; then bias[o] is added. Integer results are rounded to
 * nearest even and saturated. PX_DOUBLE  the same in float64. */
typedef enum { PX_COPY, PX_FIXED, PX_OPENCV, PX_FLOAT, PX_DOUBLE } px_arithmetic;
enum { PX_SUM_BLOCK = 16 };

typedef struct {
    int32_t outputs, taps;
    int32_t *first, *count;
    void *weights;
    void *bias; /* what a constant border adds; NULL when no output touches one */
    int32_t shift, rounder;
} px_axis;

typedef struct {
    px_arithmetic arithmetic;
    bool vertical_first;
    bool lerps; /* PX_FIXED with two positive taps on both axes, in the bits that 16-bit lanes can blend */
    px_type source, middle, result; /* before, between and after the two passes */
    px_axis y, x;
    int32_t height, width; /* of the source */
    size_t bytes;          /* held by the tables */
} px_resample_plan;

px_resample_plan *px_resample_plan_new(const px_resample_spec *spec);
void px_resample_plan_free(px_resample_plan *plan);

/* ---- Resampling on the CPU ---- */

/* What happens to a resampled row on its way out. Output channel c takes source channel order[c], and holds
 * value * gain[c] + offset[c] in float32, converted to `type`. NULL arrays leave channels or values alone.
 * An unrounded value first has `snap` added and taken away, so that float noise cannot tip a flat region's
 * ties. */
typedef struct {
    const int32_t *order;
    const float *gain, *offset;
    float snap;
    px_type type;
    px_quantizer quantizer;
    bool planar;
} px_store_spec;

typedef struct px_resampler px_resampler;

typedef struct {
    const px_resampler *resampler;
    px_images source, target;
    ptrdiff_t
        target_pixel_stride; /* wider than a pixel only when planar sources become interleaved targets */
} px_resample_job;

/* The plan must outlive the resampler. */
px_resampler *px_resampler_new(const px_resample_plan *plan, px_depth depth, const px_store_spec *store);
void px_resampler_free(px_resampler *resampler);
const char *px_resampler_kernel(const px_resampler *resampler);
size_t px_resampler_bytes(const px_resampler *resampler);
px_status px_resample(const px_resample_job *jobs, size_t count);

#endif
