/* A source, a filter and a sink, joined for one geometry. */
#ifndef PX_PIPELINE_H
#define PX_PIPELINE_H

#include "frame.h"

/* What a pipeline depends on, of how a job's arrays lie. */
typedef struct {
    ptrdiff_t channel_stride, pixel_stride, target_pixel_stride;
    bool rows_run_on; /* in the source and in the target */
    px_chroma_lie chroma;
} px_lie;

struct px_pipeline {
    px_geometry geometry;
    int32_t height, width;
    px_lie lie;
    size_t planes;             /* that are filtered one by one; 1 where the filter takes whole pixels */
    size_t rows, row_multiple; /* to share among threads for each plane, and where to cut them */
    px_filter filter;
    px_frame *frame; /* NULL for an array */
    px_sink sink;
    px_buffer landing; /* for rows on their way to the sink */
    size_t scratch_bytes;
    double work; /* for each item */
};

/* About the bytes that a filter moves, and a quarter for each product. */
double px_filter_work(const px_filter *filter, const px_geometry *geometry);
/* Threads should share its rows in multiples of this. */
size_t px_filter_row_multiple(const px_filter *filter);

/* Makes rows begin..end, counted through all of the job's planes and items. False without memory. */
bool px_run_rows(const px_resample_job *job, size_t begin, size_t end, char *scratch);

#endif
