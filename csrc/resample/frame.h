/* What a frame adds to a pipeline, whose own filter takes its luma: filters for chroma, and the conversion.
 *
 *     luma   --> filter --.
 *                          convert --> sink
 *     chroma --> filter --'
 *
 * A turned frame is filtered as it is stored, and its planes are transposed only once they have the output's
 * size.
 */
#ifndef PX_FRAME_H
#define PX_FRAME_H

#include "filter.h"
#include "image/sink.h"

PX_INLINE px_view px_as_stored(px_view v, bool turned) {
    return turned ? (px_view){v.data, v.item_stride, v.channel_stride, v.pixel_stride, v.row_stride} : v;
}

typedef struct {
    ptrdiff_t pixel_strides[2];
    ptrdiff_t distance; /* from the first plane to the second where they are interleaved, or else 0 */
} px_chroma_lie;
px_chroma_lie px_chroma_lie_of(const px_resample_job *job);

/* A filter at work on one plane, or on an interleaved pair. */
typedef struct {
    const px_filter *filter;
    size_t scratch;
    px_buffer landing;
    px_buffer unturned; /* a band on its way there, if the frame is turned */
} px_frame_stage;

typedef struct {
    px_filter filters[2]; /* for chroma; the first serves both planes if they lie alike */
    px_frame_stage stages[3];
    size_t stage_count;
    size_t band, columns; /* the most rows and pixels that land at a time */
    px_colours colours;
    bool luma_in_place;  /* its rows need no filter, and are converted from where they lie */
    px_frame_rows rows;  /* their flags */
    px_buffer converted; /* a few rows for each channel, on their way to the sink */
} px_frame;

/* Takes a pipeline whose plan is made. False without memory; px_frame_free is safe either way. */
bool px_prepare_frame(px_pipeline *pipeline, const px_resample_job *job);
void px_frame_free(px_frame *frame);
/* Makes rows top..bottom of `target`, which starts at the image's corner. False without memory. */
bool px_run_frame(const px_resample_job *job, px_view target, size_t top, size_t bottom, char *scratch);

#endif
