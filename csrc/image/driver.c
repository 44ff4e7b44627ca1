/* The driver plans the jobs of a call, and shares their rows among threads, for any sampler. */
#include "image.h"
#include "runtime/runtime.h"

/* Only a few jobs are planned and run at a time, so that their tables are still in cache when they run. */
enum { PLANNED_PER_THREAD = 8, LARGEST_GROUP = 128 };
/* Planning one job takes about as long as moving this many bytes. */
#define PLANNING_WORK 131072.0
/* With this many jobs to plan for each thread, the threads share whole jobs instead of rows. A job's tables
 * then stay in one core's cache, and no thread waits for another between groups. */
enum { MANY_PER_THREAD = 16 };
/* Such a thread has this much scratch memory, and allocates its own for a job that needs more. */
enum { OWN_SCRATCH_BYTES = 1 << 18 };

/* A group is the consecutive jobs that are planned and run together. */
typedef struct {
    const px_sampler *sampler;
    void *jobs;
    char *own_scratch; /* Unless this is NULL, one thread plans and runs the group alone. */
    size_t first, count;
    size_t unplanned[LARGEST_GROUP], unplanned_count;
    px_atomic out_of_memory;
    px_workload workloads[LARGEST_GROUP];
    double work;
} group;

static void choose_jobs(group *g, size_t remaining) {
    const size_t threads = g->own_scratch ? 1 : (size_t)px_get_threads(),
                 most_planned = threads > 1 ? PLANNED_PER_THREAD * threads : 1;
    g->unplanned_count = 0;
    for (g->count = 0; g->count < PX_MIN(remaining, LARGEST_GROUP); g->count++) {
        const size_t job = g->first + g->count;
        if (!g->sampler->needs_plan || !g->sampler->needs_plan(g->jobs, job, job == g->first)) continue;
        if (g->unplanned_count == most_planned) break;
        g->unplanned[g->unplanned_count++] = job;
    }
}

static void plan_share(void *context, size_t task, size_t tasks, char *scratch) {
    group *g = context;
    const size_t end = px_share(g->unplanned_count, task + 1, tasks);
    (void)scratch;
    for (size_t i = px_share(g->unplanned_count, task, tasks); i < end; i++)
        if (!g->sampler->plan(g->jobs, g->unplanned[i])) px_atomic_swap(&g->out_of_memory, 1);
}

static px_status run_tasks(group *g, px_task *task, double work, size_t scratch_bytes) {
    if (!g->own_scratch || scratch_bytes > OWN_SCRATCH_BYTES)
        return px_parallel(task, g, work, scratch_bytes);
    task(g, 0, 1, g->own_scratch);
    return PX_OK;
}

static px_status plan_jobs(group *g) {
    g->out_of_memory.value = 0;
    if (!g->unplanned_count) return PX_OK;
    if (run_tasks(g, plan_share, (double)g->unplanned_count * PLANNING_WORK, 0) != PX_OK) {
        g->unplanned_count = 0; /* No task ran, so there is nothing to release. */
        return PX_NO_MEMORY;
    }
    return px_atomic_load(&g->out_of_memory) ? PX_NO_MEMORY : PX_OK;
}

/* Finds the row, counted through all of a job's images, at which that fraction of the job is done. */
static size_t row_at(const px_workload *w, double fraction) {
    if (fraction <= 0 || fraction >= 1) return fraction <= 0 ? 0 : w->images * w->rows;
    const size_t row = (size_t)(fraction * (double)(w->images * w->rows));
    const size_t within = row % w->rows,
                 nearest = (within + w->row_multiple / 2) / w->row_multiple * w->row_multiple;
    return row - within + PX_MIN(nearest, w->rows);
}

/* The work of all the jobs is laid end to end, and each task takes an equal stretch of it. */
static void run_share(void *context, size_t task, size_t tasks, char *scratch) {
    const group *g = context;
    const double from = g->work * (double)task / (double)tasks;
    /* The last task reaches well past the end, so that rounding cannot leave a row out. */
    const double to = task + 1 == tasks ? 2 * g->work : g->work * (double)(task + 1) / (double)tasks;
    double before = 0;
    for (size_t i = 0; i < g->count && before <= to; before += g->workloads[i++].work) {
        const px_workload *w = &g->workloads[i];
        if (!w->work) continue;
        const size_t begin = row_at(w, (from - before) / w->work), end = row_at(w, (to - before) / w->work);
        PX_FOR_IMAGES(image, top, bottom, begin, end, w->rows,
                      g->sampler->run(g->jobs, g->first + i, image, top, bottom, scratch))
    }
}

static px_status run_planned_jobs(group *g) {
    size_t scratch_bytes = 0;
    g->work = 0;
    for (size_t i = 0; i < g->count; i++) {
        px_workload *w = &g->workloads[i];
        const px_status status = g->sampler->measure(g->jobs, g->first + i, w);
        if (status != PX_OK) return status;
        g->work += w->work;
        scratch_bytes = PX_MAX(scratch_bytes, w->scratch_bytes);
    }
    return g->work ? run_tasks(g, run_share, g->work, scratch_bytes) : PX_OK;
}

static px_status run_groups(const px_sampler *sampler, void *jobs, size_t begin, size_t end,
                            char *own_scratch) {
    px_status status = PX_OK;
    group g; /* It has no initialiser, because clearing its arrays would slow small calls down. */
    g.sampler = sampler, g.jobs = jobs, g.own_scratch = own_scratch;
    for (g.first = begin; g.first < end && status == PX_OK; g.first += g.count) {
        choose_jobs(&g, end - g.first);
        status = plan_jobs(&g);
        if (status == PX_OK) status = run_planned_jobs(&g);
        for (size_t i = 0; i < g.unplanned_count; i++) sampler->release(jobs, g.unplanned[i]);
    }
    return status;
}

/* ---- Many jobs, each of which one thread plans and runs ---- */

typedef struct {
    const px_sampler *sampler;
    void *jobs;
    size_t count;
    px_atomic status;
} batch;

static void run_whole_jobs(void *context, size_t task, size_t tasks, char *scratch) {
    batch *b = context;
    const px_status status = run_groups(b->sampler, b->jobs, px_share(b->count, task, tasks),
                                        px_share(b->count, task + 1, tasks), scratch);
    if (status != PX_OK) px_atomic_swap(&b->status, status);
}

static bool has_many_to_plan(const px_sampler *sampler, void *jobs, size_t count) {
    if (count < 2 * MANY_PER_THREAD || !sampler->needs_plan) return false;
    const size_t threads = (size_t)px_get_threads();
    size_t unplanned = 0;
    for (size_t job = 0; threads > 1 && job < count; job++) unplanned += sampler->needs_plan(jobs, job, !job);
    return unplanned >= MANY_PER_THREAD * threads;
}

px_status px_run_jobs(const px_sampler *sampler, void *jobs, size_t count) {
    if (!has_many_to_plan(sampler, jobs, count)) return run_groups(sampler, jobs, 0, count, NULL);
    batch b = {sampler, jobs, count, {PX_OK}};
    const px_status status =
        px_parallel(run_whole_jobs, &b, (double)count * PLANNING_WORK, OWN_SCRATCH_BYTES);
    return status != PX_OK ? status : (px_status)px_atomic_load(&b.status);
}
