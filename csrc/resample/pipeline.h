/* A pipeline joins a source, the separable filter and a sink, for one geometry. pipeline.c builds it, and
 * tiles.c runs it.
 *
 * Planes that the sink needs together are filtered side by side, in the same strips and bands:
 *
 *     luma   --> filter --.                     red   --> filter --.
 *                          --> sink             green --> filter ----> sink
 *     chroma --> filter --'                     blue  --> filter --'
 *
 * A job with a `conversion` has a second pipeline for each strip, which supplies the filter's source:
 *
 *     frame --> converter --> staged rows --> filter --> sink
 *
 * A turned frame is filtered as it is stored, and its planes are transposed once they have the result's size.
 * So is a transposed array that shrinks, if that gives the same bytes.
 */
#ifndef PX_PIPELINE_H
#define PX_PIPELINE_H

#include "filter.h"
#include "image/sink.h"

/* Turned tiles in scratch memory have sides that are multiples of PX_TURNED_SIDE, which the transposing
 * kernels need. They are transposed PX_TURNED_COLUMNS at a time. */
enum { PX_TURNED_SIDE = 16, PX_TURNED_COLUMNS = 64 };

/* These are the sizes and strides of a job on which its pipeline depends. */
typedef struct {
    int32_t height, width;
    ptrdiff_t pixel_strides[3]; /* These are a frame's as it is stored. An array has only the first. */
    ptrdiff_t row_strides[3];   /* These are 0 unless the rows lie closer together than the pixels. */
    ptrdiff_t channel_stride;   /* For a frame this is px_chroma_distance. */
    int threads; /* A turned source's strips are cut for this many. It is 0 for an upright source. */
    bool planar_target;
    bool contiguous; /* The rows of each plane have no gaps between them, in the source and in the target. */
} px_job_layout;

/* A stage is a filter at work on one plane, or on interleaved channels. */
typedef struct {
    const px_filter *filter;
    size_t plane, channel; /* It reads from this place in the source, and writes to the same in a tile. */
    size_t scratch;        /* This is the offset of the filter's scratch memory. */
    bool copies;           /* The filter only copies a rectangle of the source. */
    px_buffer turned;      /* A turned pipeline's filtered rows wait here to be transposed. */
} px_stage;

/* A converter makes the part of a frame's image that one strip reads. */
typedef struct {
    px_resampling resampling; /* This is the job's `conversion`, with a fit that cuts that part out. */
    px_pipeline *pipeline;
    size_t scratch; /* This is the offset of that pipeline's scratch memory. */
} px_converter;

struct px_pipeline {
    px_geometry geometry;
    px_job_layout layout;
    px_filter filter;          /* This filters an array, or a frame's luma. */
    px_filter *chroma_filters; /* There is one for each chroma plane, or one for both if they lie alike. */
    size_t chroma_filter_count;
    px_converter *converters; /* There is one for each strip, or this is NULL. */
    px_stage stages[PX_MOST_INTERLEAVED];
    size_t stage_count;
    bool turned;        /* The filters run on the transposed source, and their results are transposed back. */
    bool whole;         /* It comes from px_whole_pipeline_new. */
    bool luma_in_place; /* Luma needs no filter, so the sink reads it from the source. */
    px_sink sink;
    size_t planes;        /* This many planes of an item are run one after another, as images of their own. */
    px_workload workload; /* This is for one item. */
};

PX_INLINE bool px_is_padded(const px_geometry *g) { return g->y.kept < g->size[0] || g->x.kept < g->size[1]; }

/* Returns a plane of the source as the pipeline's filters see it. */
PX_INLINE px_view px_plane_to_filter(const px_pipeline *p, const px_resample_job *job, size_t plane) {
    return p->turned ? px_transposed(job->source.planes[plane]) : job->source.planes[plane];
}

/* Returns the job that converts a job's frame into dense rows, whose address and stride are yet to be set. */
PX_INLINE px_resample_job px_conversion_job(const px_resample_job *job, const px_converter *converter) {
    return (px_resample_job){
        .resampling = &converter->resampling,
        .items = 1,
        .height = job->height,
        .width = job->width,
        .source = job->source,
        .target.planes = {{.channel_stride = 1, .pixel_stride = (ptrdiff_t)job->resampling->channels}},
        .pipeline = converter->pipeline};
}

#endif
