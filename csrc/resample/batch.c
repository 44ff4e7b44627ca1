/* Presents the resampler's jobs to the driver, as a sampler. */
#include "image/small_planes.h"
#include "pipeline.h"

static const px_resample_job *job_at(const void *jobs, size_t job) {
    return (const px_resample_job *)jobs + job;
}

static void run(const void *jobs, size_t job, size_t image, size_t top, size_t bottom, char *scratch) {
    px_resample_rows(job_at(jobs, job), image, top, bottom, scratch);
}

/* ---- Many small planes, which are filtered as the channels of one image ---- */

static px_status measure_copies(void *jobs, size_t job, px_workload *workload) {
    *workload = px_resample_workload(job_at(jobs, job));
    return PX_OK;
}

static px_status run_channels_last(const void *context, const px_images copies[], int64_t first,
                                   int64_t items) {
    static const px_sampler sampler = {.measure = measure_copies, .run = run};
    px_resample_job job = *(const px_resample_job *)context;
    px_view *views[] = {job.source.planes, job.target.planes};
    for (int k = 0; k < 2; k++) {
        const ptrdiff_t width = views[k]->pixel_stride;
        *views[k] = (px_view){copies[k].data, copies[k].item_stride, width, copies[k].row_stride,
                              width * (ptrdiff_t)job.resampling->channels};
    }
    job.items = items, (void)first;
    return px_run_jobs(&sampler, &job, 1);
}

static px_planar_tensor planes_of(const px_view *view, int32_t height, int32_t width) {
    return (px_planar_tensor){{view->data, view->item_stride, view->channel_stride, view->row_stride},
                              {height, width},
                              (size_t)view->pixel_stride};
}

static px_status run_across_planes(const px_resample_job *job) {
    const int32_t *size = job->pipeline->geometry.size;
    const px_planar_tensor tensors[] = {planes_of(job->source.planes, job->height, job->width),
                                        planes_of(job->target.planes, size[0], size[1])};
    return px_run_across_planes(run_channels_last, job, (px_depth){job->items, 1, job->resampling->channels},
                                tensors, 1, 2);
}

/* ---- All jobs ---- */

/* Says whether two jobs would get the same pipeline, and each would find that it suits. */
static bool are_alike(const px_resample_job *a, const px_resample_job *b) {
    const px_view *one = a->source.planes, *other = b->source.planes;
    return a->resampling == b->resampling && !a->resampling->colours.conversion && !a->conversion &&
           !b->conversion && a->box == b->box && a->height == b->height && a->width == b->width &&
           one->channel_stride == other->channel_stride && one->row_stride == other->row_stride &&
           one->pixel_stride == other->pixel_stride;
}

/* A job that is like the one before it shares that one's pipeline. */
static bool needs_plan(void *jobs, size_t number, bool first_of_group) {
    const px_resample_job *job = job_at(jobs, number);
    return !job->pipeline && (first_of_group || !are_alike(job - 1, job));
}

static bool plan(void *jobs, size_t number) {
    px_resample_job *job = (px_resample_job *)jobs + number;
    return (job->pipeline = px_pipeline_new(job)) != NULL;
}

/* A job across planes shares its own steps among threads, so it is run here and leaves the driver no work. */
static px_status measure(void *jobs, size_t number, px_workload *workload) {
    px_resample_job *job = (px_resample_job *)jobs + number;
    if (!job->pipeline) job->pipeline = job[-1].pipeline;
    const bool across_planes = job->pipeline->filter.route.across_planes;
    *workload = across_planes ? (px_workload){0} : px_resample_workload(job);
    return across_planes ? run_across_planes(job) : PX_OK;
}

static void release(void *jobs, size_t job) { px_pipeline_free(job_at(jobs, job)->pipeline); }

px_status px_resample(px_resample_job *jobs, size_t count) {
    static const px_sampler sampler = {needs_plan, plan, measure, run, release};
    return px_run_jobs(&sampler, jobs, count);
}
