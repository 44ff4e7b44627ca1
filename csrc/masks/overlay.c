/* Paints labels over an image. */
#include "masks.h"
#include "runtime/runtime.h"

typedef struct {
    const px_overlay_job *job;
    const px_kernels *kernels;
    px_paints paints;
} painting;

static bool rows_run_on(const px_overlay_job *job) {
    const ptrdiff_t row_bytes = (ptrdiff_t)(job->width * job->channels);
    return job->image.row_stride == row_bytes && job->target.row_stride == row_bytes &&
           job->labels.images.row_stride == (ptrdiff_t)(job->width * job->labels.width);
}

static void paint_share(void *context, size_t task, size_t tasks, char *scratch) {
    const painting *p = context;
    const px_overlay_job *job = p->job;
    const px_images labels = job->labels.images;
    const ptrdiff_t top = (ptrdiff_t)px_share(job->height, task, tasks),
                    bottom = (ptrdiff_t)px_share(job->height, task + 1, tasks),
                    rows = rows_run_on(job) ? bottom - top : 1;
    for (ptrdiff_t y = top; y < bottom; y += rows)
        p->kernels->masks.overlay[px_width_slot(job->labels.width)](
            job->target.data + y * job->target.row_stride, job->image.data + y * job->image.row_stride,
            labels.data + y * labels.row_stride, (size_t)rows * job->width, &p->paints, scratch);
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
    painting p = {job, kernels, {(const char *)table, job->colours, channels}};
    const double work = (double)job->height * (double)job->width * (double)(2 * channels + job->labels.width);
    const px_status status = px_parallel(paint_share, &p, work, (kernels->vector_bytes + 1) * entry);
    px_free(table);
    return status;
}
