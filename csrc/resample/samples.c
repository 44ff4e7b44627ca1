#include "samples.h"

/* Picking out a sample costs more than copying it along with its neighbours, so it pays only if the filter
 * reads at most this share of the samples. */
#define LARGEST_SHARE 0.5

/* Estimates the share of the samples, between an axis's first tap and its last, that the axis reads. */
static double share_read(const px_axis *axis) {
    const double span = axis->first[axis->outputs - 1] - axis->first[0] + axis->taps;
    return PX_MIN((double)axis->outputs * axis->taps / PX_MAX(span, 1), 1);
}

/* Returns the samples that an axis reads, in order, and points its taps at their places in that list. */
static int32_t *list_samples(px_axis *axis, size_t *count) {
    int32_t low, high;
    px_samples_read(axis, 0, (size_t)axis->outputs, &low, &high);
    /* An output with no taps still has a first one, which may be `high` itself. */
    const size_t span = (size_t)(high - low) + 1;
    int32_t *places = px_allocate_zeros(span, sizeof *places);
    int32_t *listed =
        places ? px_allocate((size_t)axis->outputs, (size_t)PX_MAX(axis->taps, 1) * sizeof *listed) : NULL;
    if (listed) {
        /* Taps with no weight are listed too. Outputs that share no samples then take equally many, so that
         * threads, which share the outputs, do not stage the same block. */
        for (int32_t o = 0; o < axis->outputs; o++) {
            const int32_t first = axis->first[o], count = PX_MIN(axis->taps, high - first);
            for (int32_t t = 0; t < PX_MAX(count, 1); t++) places[first + t - low] = 1;
        }
        *count = 0;
        for (size_t i = 0; i < span; i++)
            if (places[i]) places[i] = (int32_t)*count, listed[(*count)++] = low + (int32_t)i;
        for (int32_t o = 0; o < axis->outputs; o++) axis->first[o] = places[axis->first[o] - low];
    }
    px_free(places);
    return listed;
}

bool px_list_samples(px_samples *samples, px_plan *plan, const px_filter_job *job, const px_view *view) {
    *samples = (px_samples){0};
    if (!px_source_of(job->pixels, false).capacity) return true;
    const bool transposed = px_is_transposed(&job->pixels, view);
    if (share_read(&plan->y) * (transposed ? share_read(&plan->x) : 1) > LARGEST_SHARE) return true;
    if (px_can_gather(&job->pixels) && px_reads_strided(px_choose_route(job), &job->pixels)) return true;
    size_t columns;
    return (samples->rows = list_samples(&plan->y, &samples->row_count)) &&
           (!transposed || (samples->columns = list_samples(&plan->x, &columns)));
}
