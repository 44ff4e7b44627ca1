/* A feed gives bands of one image with dense rows: a plane of a layer, a matte, or labels. It reads them in
 * place if it can. Otherwise it resamples them, or copies them into the target's orientation, or both. */
#ifndef PX_FEED_H
#define PX_FEED_H

#include "band.h"

typedef struct {
    /* The caller sets these first members, and leaves the rest zero. */
    const px_canvas *canvas;
    size_t plane; /* The image has the size of this plane of the canvas. */
    size_t channels, width;
    px_resample_job job;
    const px_matte *matte; /* This is NULL unless the job's source has to be made of a matte's samples. */

    bool owns_pipeline;
    size_t resampler; /* This is the offset of the resampler's scratch memory. */
    px_scratch_rows resampled, copied, matte_bytes, matte_samples;
    px_reader reader, matte_reader;
} px_feed;

/* Plans the job if it has no pipeline. These two return false without memory, and px_feed_free is safe
 * either way. */
bool px_feed_plan(px_feed *feed);
/* Prepares for bands up to this long, and adds the feed's needs to the workload. */
bool px_feed_prepare(px_feed *feed, size_t longest, px_workload *workload);
void px_feed_free(px_feed *feed);

/* Returns a band. It lies in `wanted`, which has dense rows, unless that is NULL. */
px_view px_feed_band(const px_feed *feed, px_span span, const px_view *wanted, char *scratch);

#endif
