/* The C interface of the separable resampler, which serves resize, upsample and preprocess. */
#ifndef PX_RESAMPLE_H
#define PX_RESAMPLE_H

#include "image.h"

/* ---- Resampling: what is asked for, whatever the size of the images ---- */

typedef enum { PX_NEAREST, PX_BILINEAR, PX_AREA, PX_BICUBIC, PX_LANCZOS } px_interpolation;
typedef enum { PX_CENTER, PX_TOP_LEFT, PX_CORNERS } px_sampling;
typedef enum { PX_REPLICATE, PX_CONSTANT, PX_EXCLUDE } px_border;
typedef enum { PX_LIKE_NONE, PX_LIKE_OPENCV, PX_LIKE_PILLOW12, PX_LIKE_PILLOW13, PX_LIKE_TORCH } px_like;

typedef struct {
    px_type type;
    px_interpolation interpolation;
    px_sampling sampling;
    px_border border;
    px_like like;
    bool antialias;
    bool unrounded; /* leave the result in float32, for requantizing */
    double border_value, cubic_a;
} px_filter_spec;

/* Pairs are (y, x). The image is stretched to `cover`, or scaled to fit into it or to cover it. Then it is
 * cut or padded to `size`. */
typedef enum { PX_STRETCH, PX_LETTERBOX, PX_CROP } px_fit_name;
typedef enum {
    PX_CENTERED,       /* a cut rounds half of the excess to even, and padding floors it */
    PX_CENTERED_FLOOR, /* both floor it */
    PX_AT_CORNER
} px_anchor;
typedef struct {
    px_fit_name name;
    px_anchor anchor;
    int32_t size[2], cover[2], corner[2];
    int32_t multiple; /* unless 0, padding ends at the next multiple of this */
    bool grows;
} px_fit;

/* What a scale factor says of an axis. Zeros leave it to the lengths. */
typedef struct {
    int64_t step, unit; /* one output pixel spans step / unit input pixels */
    double factor;      /* as the caller gave it, for presets */
} px_ratio;

typedef struct {
    px_colours colours;
    px_filter_spec filter;
    px_fit fit;
    px_ratio ratios[2];
    px_sink_spec sink;
    int64_t channels;
} px_resampling;

/* ---- Geometry: where one image goes, and where it is sampled ---- */

typedef struct {
    int32_t resized[2], corner[2]; /* the corner is negative where the image is cut */
    int32_t size[2];
    double box[4]; /* what is resized: the given box, or the whole image */
} px_placement;

/* A box is (x0, y0, x1, y1) in pixels, and counts in PX_SUBPIXELS. NULL is the whole image. A box so thin
 * that a crop would resize it past PX_LONGEST_SIDE is first shortened to the part that the crop covers.
 * False, with only `size` and `box` set, if the box is empty, or if there is none and the image is that thin.
 */
enum { PX_LONGEST_SIDE = 1 << 24, PX_SUBPIXELS = 4096 };
bool px_place(px_placement *placement, const px_fit *fit, int32_t height, int32_t width, const double box[4]);

/* One axis. Input pixel i covers [i, i + 1), and output o lies at (origin + o * step) / unit: that is the
 * point which it samples or, for area, the start of its footprint. */
typedef struct {
    int32_t input, output; /* the lengths before and after resizing */
    int64_t origin, step, unit;
    int64_t low, high; /* the image's edges, in units */
    double factor;
    double box_start, box_ratio; /* a preset's own rounding of a box; the ratio is 0 without one */
    bool shrinks;
    int32_t begin, end;  /* the outputs whose centres are inside the image */
    int32_t start, kept; /* those of them that the result holds; on both axes, or on neither */
    int32_t corner;      /* where it holds the first */
} px_extent;

typedef struct {
    px_filter_spec filter; /* as it applies at these sizes */
    px_extent y, x;
    int32_t size[2]; /* of the result, padding included */
    bool turned;     /* a frame that is, whose passes take the order that suits its memory */
    /* These are a deep frame's. Unless the plan is PX_COPY, its weights move the result up by as many bits.
     */
    int32_t spare_bits;
} px_geometry;

px_geometry px_geometry_of(const px_resampling *resampling, int32_t height, int32_t width,
                           const double box[4]);

/* The same outputs, in a frame's chroma planes. */
px_geometry px_chroma_geometry(const px_resampling *resampling, const px_geometry *luma);

/* ---- The plan: tables and arithmetic, which every back end follows to the bit ---- */

/* How one pass makes output o of samples p, which start at first[o]. Below, n is count[o], and w is
 * weights + o * taps. */
typedef enum {
    /* p[0]. */
    PX_COPY,
    /* (bias[o] + rounder + the sum of w[t] * p[t]) >> shift, saturated. Weights and bias are int32. int8 is
     * moved up by 128 on the way in, and down on the way out. */
    PX_FIXED,
    /* Horizontally as PX_FIXED. Vertically, ((p[0] * w[0] >> 16) + (p[n - 1] * w[1] >> 16) + 2) >> 2. */
    PX_OPENCV,
    /* float32 products, never fused, added left to right in blocks of PX_SUM_BLOCK. Kahan's compensated sum
     * joins the blocks, dropping a compensation that is not finite. Then bias[o] is added. Integer results
     * are rounded to nearest even, and saturated. */
    PX_FLOAT,
    /* As PX_FLOAT, in float64. */
    PX_DOUBLE
} px_arithmetic;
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
    bool blends; /* PX_FIXED with two positive taps on both axes, in bits that 16-bit lanes can hold */
    /* The filter takes means of float32 or float64, and a mean of finite samples must be finite even where
     * its rounded sum overflows. Such a result is within the usual error, but each back end has its own. */
    bool saturates;
    px_type source, middle, result; /* before, between and after the two passes */
    px_axis y, x;                   /* for the outputs that are kept */
} px_plan;

/* The geometry must keep some outputs. False without memory. px_plan_free is safe either way. */
bool px_plan_init(px_plan *plan, const px_geometry *geometry);
void px_plan_free(px_plan *plan);
size_t px_plan_bytes(const px_plan *plan);

/* ---- Resampling on the CPU ---- */

/* A pipeline holds the geometry, the plan, the route and the tables for images of one size, box and memory
 * layout. It is not changed by running, so threads may share it. */
typedef struct px_pipeline px_pipeline;

/* A job resamples `items` images of one size, with one box. */
typedef struct {
    const px_resampling *resampling;
    int64_t items;
    int32_t height, width; /* This is the size of a source image. */
    const double *box;     /* NULL stands for the whole image. */
    px_image source, target;
    px_pipeline *pipeline; /* It must suit the job. If it is NULL, one is made for this call alone. */
} px_resample_job;

/* Runs the jobs on the thread pool. Afterwards a job's `pipeline` may point to one that has been freed. */
px_status px_resample(px_resample_job *jobs, size_t count);

/* Returns NULL without memory. The job's `resampling` must outlive the pipeline. */
px_pipeline *px_pipeline_new(const px_resample_job *job);
void px_pipeline_free(px_pipeline *pipeline);
/* Says whether a pipeline can run a job, by comparing the source's size and the layouts of the source and the
 * target. The caller must see to it that the job has the pipeline's `resampling` and box. */
bool px_pipeline_suits(const px_pipeline *pipeline, const px_resample_job *job);
/* Counts all the heap memory that a pipeline holds. */
size_t px_pipeline_bytes(const px_pipeline *pipeline);

/* An operator that works on a resampled image a few rows at a time calls these two from its own sampler. They
 * are the `measure` and the `run` of px_sampler, for a job that has a pipeline. */
px_workload px_resample_workload(const px_resample_job *job);
void px_resample_rows(const px_resample_job *job, size_t image, size_t top, size_t bottom, char *scratch);

/* Returns the name of route i of an instruction set, without that set's own name, or NULL just past the last.
 */
const char *px_resample_kernel_name(int isa, int i);
enum { PX_NAME_BYTES = 80 };
void px_pipeline_name(char name[PX_NAME_BYTES], const px_pipeline *pipeline);

#endif
