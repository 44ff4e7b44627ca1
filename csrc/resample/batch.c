/* Planning the images of a call, and sharing their rows among threads. */
#include "image/small_planes.h"
#include "pipeline.h"

/* A few images are planned and run at a time, so that their tables are still in cache. */
enum { PLANNED_PER_THREAD = 8, MOST_PLANNED = 128 };
#define PLANNING_WORK 131072.0

typedef struct {
    const px_resample_job *jobs;
    size_t count;
    double work;
    px_atomic failed;
} batch;

/* A job across planes takes no part: it is run by itself. */
static double work_of(const px_resample_job *job, const batch *b) {
    return b->count > 1 && job->pipeline->filter.route.across_planes
               ? 0
               : job->pipeline->work * (double)job->items;
}

/* The row, over all of a job's images, at which a `share` of it is done. Cuts fall between bands. */
static size_t row_after(const px_resample_job *job, double share) {
    const px_pipeline *p = job->pipeline;
    const size_t height = p->rows, rows = (size_t)job->items * p->planes * height;
    const size_t row = (size_t)(PX_MIN(PX_MAX(share, 0), 1) * (double)rows);
    return row - row % height % p->row_multiple;
}

static void run_share(void *context, size_t task, size_t tasks, char *scratch) {
    batch *b = context;
    const double from = b->work * (double)task / (double)tasks;
    const double to = task + 1 == tasks ? 2 * b->work : b->work * (double)(task + 1) / (double)tasks;
    double before = 0;
    for (const px_resample_job *job = b->jobs; job < b->jobs + b->count && before <= to; job++) {
        const double work = work_of(job, b);
        if (work && !px_run_rows(job, row_after(job, (from - before) / work),
                                 row_after(job, (to - before) / work), scratch))
            px_atomic_swap(&b->failed, 1);
        before += work;
    }
}

static px_status run_planned(const px_resample_job *jobs, size_t count) {
    batch b = {jobs, count, 0, {0}};
    size_t scratch_bytes = 0;
    for (size_t i = 0; i < count; i++)
        b.work += work_of(&jobs[i], &b),
            scratch_bytes = PX_MAX(scratch_bytes, jobs[i].pipeline->scratch_bytes);
    const px_status status = px_parallel(run_share, &b, b.work, scratch_bytes);
    return px_atomic_load(&b.failed) ? PX_NO_MEMORY : status;
}

static px_status run_channels_last(const void *context, const px_images copies[], int64_t first,
                                   int64_t items) {
    px_resample_job job = *(const px_resample_job *)context;
    px_view *views[] = {&job.source, &job.target};
    for (int k = 0; k < 2; k++) {
        const ptrdiff_t width = views[k]->pixel_stride;
        *views[k] = (px_view){copies[k].data, copies[k].item_stride, width, copies[k].row_stride,
                              width * (ptrdiff_t)job.resampling->channels};
    }
    job.items = items, (void)first;
    return run_planned(&job, 1);
}

static px_planar_tensor planes_of(px_view view, int32_t height, int32_t width) {
    return (px_planar_tensor){{view.data, view.item_stride, view.channel_stride, view.row_stride},
                              {height, width},
                              (size_t)view.pixel_stride};
}

static px_status run_across_planes(const px_resample_job *job) {
    const int32_t *size = job->pipeline->geometry.size;
    const px_planar_tensor tensors[] = {planes_of(job->source, job->height, job->width),
                                        planes_of(job->target, size[0], size[1])};
    return px_run_across_planes(run_channels_last, job, (px_depth){job->items, 1, job->resampling->channels},
                                tensors, 1, 2);
}

typedef struct {
    px_resample_job *jobs[MOST_PLANNED];
    size_t count;
} unplanned;

static void plan_share(void *context, size_t task, size_t tasks, char *scratch) {
    const unplanned *u = context;
    (void)scratch;
    for (size_t i = px_share(u->count, task, tasks); i < px_share(u->count, task + 1, tasks); i++)
        u->jobs[i]->pipeline = px_pipeline_new(u->jobs[i]);
}

static bool are_alike(const px_resample_job *a, const px_resample_job *b) {
    return a->resampling == b->resampling && !a->resampling->colours.conversion && a->box == b->box &&
           a->height == b->height && a->width == b->width &&
           !memcmp(&a->source.channel_stride, &b->source.channel_stride, 3 * sizeof(ptrdiff_t));
}

/* Runs the next few jobs, and says how many. One that is like the one before shares its pipeline. */
static px_status run_some(px_resample_job *jobs, size_t count, size_t *done) {
    const size_t threads = (size_t)px_get_threads(),
                 most = threads > 1 ? PX_MIN(PLANNED_PER_THREAD * threads, MOST_PLANNED) : 1;
    unplanned u;
    size_t n = u.count = 0;
    for (; n < count; n++) {
        if (jobs[n].pipeline || (n && are_alike(&jobs[n - 1], &jobs[n]))) continue;
        if (u.count == most) break;
        u.jobs[u.count++] = &jobs[n];
    }
    px_status status = u.count ? px_parallel(plan_share, &u, (double)u.count * PLANNING_WORK, 0) : PX_OK;
    for (size_t i = 0; i < u.count; i++)
        if (!u.jobs[i]->pipeline) status = PX_NO_MEMORY;
    for (size_t i = 0; i < n && status == PX_OK; i++) {
        if (!jobs[i].pipeline) jobs[i].pipeline = jobs[i - 1].pipeline;
        if (jobs[i].pipeline->filter.route.across_planes) status = run_across_planes(&jobs[i]);
    }
    if (status == PX_OK && (n > 1 || !jobs->pipeline->filter.route.across_planes))
        status = run_planned(jobs, n);
    for (size_t i = 0; i < u.count; i++) px_pipeline_free(u.jobs[i]->pipeline);
    *done = n;
    return status;
}

px_status px_resample(px_resample_job *jobs, size_t count) {
    px_status status = PX_OK;
    for (size_t done; count && status == PX_OK; jobs += done, count -= done)
        status = run_some(jobs, count, &done);
    return status;
}
