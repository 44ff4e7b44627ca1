/* This is the C interface of the separable resampler, which serves resize, upsample and preprocess. */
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
    bool unrounded; /* Integers are filtered as float32, and the result is left so. */
    double border_value, cubic_a;
} px_filter_spec;

/* Pairs are (y, x). The image is stretched to `cover`, or scaled to fit into it or to cover it. Then it is
 * cut or padded to `size`. */
typedef enum { PX_STRETCH, PX_LETTERBOX, PX_CROP } px_fit_name;
typedef enum {
    PX_CENTERED,       /* Half of the excess is rounded to even for a cut, and down for padding. */
    PX_CENTERED_FLOOR, /* Half of the excess is rounded down for both. */
    PX_AT_CORNER
} px_anchor;
typedef struct {
    px_fit_name name;
    px_anchor anchor;
    int32_t size[2], cover[2], corner[2];
    int32_t multiple; /* Unless this is 0, padding ends at the next multiple of it. */
    bool grows;
} px_fit;

/* This is the scale factor that the caller gave for an axis. If it is all zeros, the lengths decide the
 * scale. */
typedef struct {
    int64_t step, unit; /* One output pixel spans step / unit input pixels. */
    double factor;      /* Presets need the number itself, as the caller gave it. */
} px_ratio;

/* These say where a frame's chroma samples lie, as the members of px_colours with the same names do. */
typedef struct {
    bool halved[2];
    int32_t sited[2], repeated[2];
} px_subsampling;

/* This makes a resampling one between two chroma planes. Its fit and its boxes are still in luma's pixels. */
typedef struct {
    int32_t luma_size[2]; /* This is the source frame's. It is zero for any other resampling. */
    px_subsampling source, target;
} px_chroma_planes;

typedef struct {
    px_colours colours;
    px_chroma_planes chroma;
    px_filter_spec filter;
    px_fit fit;
    px_ratio ratios[2];
    px_sink_spec sink;
    int64_t channels;
} px_resampling;

/* ---- Geometry: where one image goes, and where it is sampled ---- */

typedef struct {
    int32_t resized[2], corner[2]; /* The corner is negative where the image is cut. */
    int32_t size[2];
    double box[4]; /* This part of the image is resized. */
} px_placement;

/* Works out where an image, or a box in it, goes in the result. A box is (x0, y0, x1, y1) in pixels, and its
 * edges are rounded to 1 / PX_SUBPIXELS of a pixel. NULL is the whole image. A box so thin that a crop would
 * resize it past PX_LONGEST_SIDE is first shortened to the part that the crop covers. This returns false,
 * with only `size` and `box` valid, if the box is empty, or if there is no box and the image is that thin. */
enum { PX_LONGEST_SIDE = 1 << 24, PX_SUBPIXELS = 4096 };
bool px_place(px_placement *placement, const px_fit *fit, int32_t height, int32_t width, const double box[4]);

/* This describes one axis. Input pixel i covers [i, i + 1), and output o lies at (origin + o * step) / unit:
 * that is the point which it samples or, for area, the start of its footprint. */
typedef struct {
    int32_t input, output; /* These are the lengths before and after resizing. */
    int64_t origin, step, unit;
    int64_t low, high; /* The image's edges lie at low / unit and high / unit. */
    double factor;
    double box_start, box_ratio; /* A preset rounds a box to these. Without one the ratio is 0. */
    bool shrinks;
    int32_t begin, end;  /* These outputs have their centres inside the image. */
    int32_t start, kept; /* The result holds `kept` of them. That is 0 on both axes, or on neither. */
    int32_t corner;      /* The first kept output lies here in the result. */
} px_extent;

typedef struct {
    px_filter_spec filter; /* This is the filter that applies at these sizes, which may be a copy. */
    px_extent y, x;
    int32_t size[2]; /* This is the result's size, with its padding. */
    bool turned;     /* The source is a frame that is turned by a quarter, which exchanges the passes. */
    /* A deep frame's samples may have this many unused bits at the top. Unless the plan is PX_COPY, its
     * weights shift the result left by as many bits. */
    int32_t spare_bits;
} px_geometry;

px_geometry px_geometry_of(const px_resampling *resampling, int32_t height, int32_t width,
                           const double box[4]);

/* Returns where the same outputs lie in a frame's chroma planes. */
px_geometry px_chroma_geometry(const px_resampling *resampling, const px_geometry *luma);

/* ---- The plan: tables and arithmetic, which every back end follows to the bit ---- */

/* This says how one pass makes output o from samples p, which start at first[o]. Below, n is count[o], and w
 * is weights + o * taps. */
typedef enum {
    /* The output is p[0]. */
    PX_COPY,
    /* The output is (bias[o] + rounder + the sum of w[t] * p[t]) >> shift, saturated. Weights and bias are
     * int32. int8 is moved up by 128 on the way in, and down on the way out. */
    PX_FIXED,
    /* The horizontal pass is that of PX_FIXED. The vertical one gives
     * ((p[0] * w[0] >> 16) + (p[n - 1] * w[1] >> 16) + 2) >> 2. */
    PX_OPENCV,
    /* Products are float32, are never fused, and are added left to right in blocks of PX_SUM_BLOCK. Kahan's
     * compensated sum joins the blocks, dropping a compensation that is not finite. Then bias[o] is added.
     * Integer results are rounded to nearest even, and saturated. */
    PX_FLOAT,
    /* This is PX_FLOAT, but in float64. */
    PX_DOUBLE
} px_arithmetic;
enum { PX_SUM_BLOCK = 16 };

typedef struct {
    int32_t outputs, taps;
    int32_t *first, *count;
    void *weights;
    void *bias; /* A constant border adds this to each output. It is NULL if none touches the border. */
    int32_t shift, rounder;
} px_axis;

typedef struct {
    px_arithmetic arithmetic;
    bool vertical_first;
    bool blends; /* The plan is PX_FIXED, and both axes have two positive taps that fit 16-bit lanes. */
    /* The filter takes means of float32 or float64, and a mean of finite samples must be finite even where
     * its rounded sum overflows. Such a result is within the usual error, but each back end has its own. */
    bool saturates;
    px_type source, middle, result; /* These are the types before, between and after the two passes. */
    px_axis y, x;                   /* The tables cover only the outputs that are kept. */
} px_plan;

/* The geometry must keep some outputs. This returns false without memory, and px_plan_free is safe either
 * way. */
bool px_plan_init(px_plan *plan, const px_geometry *geometry);
void px_plan_free(px_plan *plan);
/* Fills in all but the tables, for nearest or for bilinear with no antialiasing, preset or constant border.
 * Such a plan has the same arithmetic at any size. */
void px_plan_outline(px_plan *plan, const px_geometry *geometry);
/* Counts the heap memory that a plan holds. */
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
    /* Unless this is NULL, the source is a frame, and `resampling` is for an array: the image that this makes
     * of the frame at its own size. Only the part that is read is converted, a few rows at a time. */
    const px_resampling *conversion;
    px_image source, target;
    px_pipeline *pipeline; /* It must suit the job. If it is NULL, one is made for this call alone. */
} px_resample_job;

/* Runs the jobs on the thread pool. Afterwards a job's `pipeline` may point to one that has been freed. */
px_status px_resample(px_resample_job *jobs, size_t count);

/* Returns NULL without memory. The job's `resampling` must outlive the pipeline. */
px_pipeline *px_pipeline_new(const px_resample_job *job);
/* This makes a pipeline for px_resample. It is faster than the other on a turned source, but slower where
 * only a band of rows is asked for. */
px_pipeline *px_whole_pipeline_new(const px_resample_job *job);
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
/* Those two count only the rows that are not padding. These two count all rows, of a job with one image of
 * whole pixels. The first makes exactly those rows, and the second finds the source rows that they read. */
void px_resample_band(const px_resample_job *job, size_t top, size_t bottom, char *scratch);
void px_source_rows_for(const px_resample_job *job, size_t top, size_t bottom, size_t *low, size_t *high);

/* Returns the name of route i of an instruction set, without that set's own name, or NULL just past the last.
 */
const char *px_resample_kernel_name(int isa, int i);
enum { PX_NAME_BYTES = 80 };
void px_pipeline_name(char name[PX_NAME_BYTES], const px_pipeline *pipeline);

#endif
