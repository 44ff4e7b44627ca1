/* A feed supplies one image, band by band, as dense rows. The image is a plane of a layer, a matte, or a
 * label map. The feed reads it in place if it can, and otherwise resamples it, copies it into the target's
 * orientation, or both. */
#ifndef PX_FEED_H
#define PX_FEED_H

#include "band.h"

typedef struct {
    /* The caller sets these first members, and leaves the rest zero. */
    const px_canvas *canvas;
    size_t plane; /* The image has the size of this plane of the canvas. */
    size_t channels, width;
    px_resample_job job;
    const px_matte *matte; /* This is set only if the matte's samples must be converted to bytes. */

    bool owns_pipeline;
    size_t resampler; /* This is the offset of the resampler's scratch memory. */
    px_scratch_rows resampled, copied, matte_bytes, matte_samples;
    px_reader reader, matte_reader;
} px_feed;

/* Builds the job's resampling pipeline if it needs one. This and px_feed_prepare return false if memory runs
 * out, and px_feed_free is safe either way. */
bool px_feed_plan(px_feed *feed);
/* Prepares for bands up to this long, and adds the feed's needs to the workload. */
bool px_feed_prepare(px_feed *feed, size_t longest, px_workload *workload);
void px_feed_free(px_feed *feed);

/* Returns a band. Unless `wanted` is NULL, the band is written there, so `wanted` must have dense rows. */
px_view px_feed_band(const px_feed *feed, px_span span, const px_view *wanted, char *scratch);

#endif
