/* A filter that shrinks without antialiasing skips most of its source. That costs nothing where rows are read
 * in place, but a staged source would copy all of them. So the plan is rewritten for a smaller image that has
 * only the sampled rows and columns. Its taps and weights stay, and so does every byte of the result. */
#ifndef PX_SAMPLES_H
#define PX_SAMPLES_H

#include "image/source.h"
#include "route.h"

/* Lists the samples and rewrites the plan, if the source will be staged and the plan skips enough of it. This
 * returns false without memory. The caller owns the lists either way. */
bool px_list_samples(px_samples *samples, px_plan *plan, const px_filter_job *job, const px_view *view);

#endif
