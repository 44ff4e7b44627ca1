/* Joins the warp's sampler to the driver, which shares the rows of a call's images among threads. */
#include <stdio.h>
#include <stdlib.h>

#include "walk.h"

/* A call may have many jobs, so each plan is allocated only shortly before its job runs. */
typedef struct {
    const px_warp_job *job;
    px_warp_plan *plan;
} planned_job;

static bool needs_plan(void *jobs, size_t job, bool first_of_group) {
    (void)jobs, (void)job, (void)first_of_group;
    return true;
}

static bool plan(void *jobs, size_t job) {
    planned_job *planned = (planned_job *)jobs + job;
    if (!(planned->plan = malloc(sizeof *planned->plan))) return false;
    px_plan_parts(planned->plan, planned->job);
    return px_plan_warp(planned->plan, sizeof(px_walk));
}

/* The driver counts work in bytes moved. Locating an output costs about as much as moving eight. */
static px_status measure(void *jobs, size_t job, px_workload *workload) {
    const px_warp_plan *planned = ((planned_job *)jobs)[job].plan;
    const px_warping *w = planned->job->warping;
    const double taps = w->interpolation == PX_NEAREST ? 1 : w->interpolation == PX_BILINEAR ? 4 : 16;
    const double bytes =
        8 + (double)w->channels * (taps * (double)px_width(w->type) + (double)px_width(w->sink.type));
    *workload = (px_workload){.images = (size_t)planned->job->items,
                              .rows = (size_t)w->size[0],
                              .row_multiple = PX_BAND_ROWS / 2,
                              .work = (double)planned->job->items * w->size[0] * w->size[1] * bytes *
                                      (planned->is_fast ? 1 : 8),
                              .scratch_bytes = planned->scratch_bytes};
    return PX_OK;
}

static void run(const void *jobs, size_t job, size_t image, size_t top, size_t bottom, char *scratch) {
    px_warp_rows(((const planned_job *)jobs)[job].plan, image, top, bottom, scratch);
}

static void release(void *jobs, size_t job) {
    px_warp_plan *planned = ((planned_job *)jobs)[job].plan;
    if (planned) px_warp_plan_free(planned), free(planned);
}

px_status px_warp(const px_warp_job *jobs, size_t count) {
    static const px_sampler sampler = {
        .needs_plan = needs_plan, .plan = plan, .measure = measure, .run = run, .release = release};
    if (!count) return PX_OK;
    planned_job *planned = calloc(count, sizeof *planned);
    if (!planned) return PX_NO_MEMORY;
    for (size_t i = 0; i < count; i++) planned[i].job = &jobs[i];
    const px_status status = px_run_jobs(&sampler, planned, count);
    free(planned);
    return status;
}

void px_warp_name(char name[PX_NAME_BYTES], const px_warp_job *job) {
    const px_interpolation filter = job->warping->interpolation;
    px_warp_plan chosen;
    px_plan_parts(&chosen, job);
    const char *kernel = chosen.is_fast ? chosen.parts->kernel_name : "general";
    snprintf(name, PX_NAME_BYTES, "%s_%s_%s",
             filter == PX_NEAREST    ? "nearest"
             : filter == PX_BILINEAR ? "bilinear"
                                     : "bicubic",
             kernel, strcmp(kernel, "scalar") ? chosen.kernels->isa : "portable");
}

const char *px_warp_kernel_name(int isa, int i) {
    static const char *const names[] = {
        "nearest_copy",    "nearest_general",  "bilinear_pairs", "bilinear_channels", "bilinear_blocks",
        "bilinear_lanes",  "bilinear_general", "bicubic_pairs",  "bicubic_blocks",    "bicubic_lanes",
        "bicubic_general", "bilinear_scalar",  "bicubic_scalar", "bicubic_channels",  "bicubic_pixels"};
    const int count = (int)(sizeof names / sizeof *names) - !px_kernels_of(isa, 0)->warp.bicubic_pixels;
    return i < count ? names[i] : NULL;
}
