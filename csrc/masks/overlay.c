/* Paints labels over an image. A frame or a strided view is first made in the target, a few rows at a time.
 */
#include "masks.h"
#include "resample/pipeline.h"

/* So many are still in cache when they are painted. */
enum { MADE_BYTES = 1 << 17 };

typedef struct {
    const px_overlay_job *job;
    const px_kernels *kernels;
    px_paints paints;
    px_resample_job source;
    px_atomic failed;
} painting;

static bool rows_run_on(const px_overlay_job *job) {
    const ptrdiff_t row_bytes = (ptrdiff_t)(job->width * job->channels);
    return job->image.row_stride == row_bytes && job->target.row_stride == row_bytes &&
           job->labels.images.row_stride == (ptrdiff_t)(job->width * job->labels.width);
}

static void paint_rows(const painting *p, ptrdiff_t top, ptrdiff_t bottom, char *scratch) {
    const px_overlay_job *job = p->job;
    const px_images labels = job->labels.images;
    const ptrdiff_t rows = rows_run_on(job) ? bottom - top : 1;
    for (ptrdiff_t y = top; y < bottom; y += rows)
        p->kernels->masks.overlay[px_width_slot(job->labels.width)](
            job->target.data + y * job->target.row_stride, job->image.data + y * job->image.row_stride,
            labels.data + y * labels.row_stride, (size_t)rows * job->width, &p->paints, scratch);
}

static size_t rows_made_at_once(const painting *p) {
    const px_pipeline *pipeline = p->source.pipeline;
    const size_t cached = px_divide_up(MADE_BYTES, p->job->width * p->job->channels);
    return px_round_up(PX_MAX(cached, pipeline->filter.source.capacity), pipeline->row_multiple);
}

static void paint_share(void *context, size_t task, size_t tasks, char *scratch) {
    painting *p = context;
    const size_t end = px_share(p->job->height, task + 1, tasks);
    for (size_t top = px_share(p->job->height, task, tasks), bottom; top < end; top = bottom) {
        const size_t at_once = p->source.pipeline ? rows_made_at_once(p) : p->job->height;
        bottom = PX_MIN(top - top % at_once + at_once, end);
        if (p->source.pipeline && !px_run_rows(&p->source, top, bottom, scratch))
            px_atomic_swap(&p->failed, 1);
        paint_rows(p, (ptrdiff_t)top, (ptrdiff_t)bottom, scratch);
    }
}

static px_status paint(painting *p) {
    const px_overlay_job *job = p->job;
    double work = (double)job->height * (double)job->width * (double)(2 * job->channels + job->labels.width);
    size_t scratch_bytes = (p->kernels->vector_bytes + 1) * px_paint_bytes(job->channels);
    if (job->source) {
        p->source = *job->source;
        const px_pipeline *made = p->source.pipeline = px_pipeline_new(job->source);
        if (!made) return PX_NO_MEMORY;
        PX_REQUIRE(made->planes == 1 && made->filter.route.walker != PX_PICK_PLANES);
        work += made->work, scratch_bytes = PX_MAX(scratch_bytes, made->scratch_bytes);
    }
    const px_status status = px_parallel(paint_share, p, work, scratch_bytes);
    px_pipeline_free(p->source.pipeline);
    return px_atomic_load(&p->failed) ? PX_NO_MEMORY : status;
}

px_status px_overlay(const px_overlay_job *job) {
    const px_kernels *kernels = px_active_kernels();
    const size_t channels = job->channels, entry = px_paint_bytes(channels);
    const size_t entries =
        PX_MAX(job->colours + 1, job->labels.width == 1 ? 256 : 0) + kernels->vector_bytes / 8;
    uint8_t *table = px_allocate(entries, entry);
    if (!table) return PX_NO_MEMORY;
    memset(table, 0, entries * entry);
    for (size_t label = 0; label < job->colours; label++)
        for (size_t c = 0; c < channels; c++) {
            uint8_t *pair = table + label * entry + 2 * c;
            pair[0] = job->palette[label * channels + c], pair[1] = job->alphas[label];
        }
    const px_status status = paint(
        &(painting){.job = job, .kernels = kernels, .paints = {(const char *)table, job->colours, channels}});
    px_free(table);
    return status;
}
