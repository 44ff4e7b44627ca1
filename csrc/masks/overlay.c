/* Paints labels over an image. If the image is a frame or a strided view, it is first resampled into the
 * target, a few rows at a time, and is painted there. */
#include "masks.h"
#include "runtime/runtime.h"

/* This many resampled bytes are still in cache when they are painted. */
enum { BAND_BYTES = 1 << 17 };
/* A source that is staged or transposed needs this many rows at a time to use whole cache lines. */
enum { FEWEST_BAND_ROWS = 64 };

typedef struct {
    const px_overlay_job *job;
    const px_kernels *kernels;
    px_paints paints;
    px_resample_job source; /* Its pipeline is NULL if the image is read in place. */
    size_t band;            /* This many rows are resampled and then painted. */
} painting;

/* Says whether the rows of all three arrays have no gaps between them, so that they can be painted as one. */
static bool is_contiguous(const px_overlay_job *job) {
    const ptrdiff_t row_bytes = (ptrdiff_t)(job->width * job->channels);
    return job->image.row_stride == row_bytes && job->target.row_stride == row_bytes &&
           job->labels.images.row_stride == (ptrdiff_t)(job->width * job->labels.width);
}

static void paint_rows(const painting *p, ptrdiff_t top, ptrdiff_t bottom, char *scratch) {
    const px_overlay_job *job = p->job;
    const px_images labels = job->labels.images;
    const ptrdiff_t rows = is_contiguous(job) ? bottom - top : 1;
    for (ptrdiff_t y = top; y < bottom; y += rows)
        p->kernels->masks.overlay[px_width_slot(job->labels.width)](
            job->target.data + y * job->target.row_stride, job->image.data + y * job->image.row_stride,
            labels.data + y * labels.row_stride, (size_t)rows * job->width, &p->paints, scratch);
}

static void run(const void *context, size_t job, size_t image, size_t top, size_t end, char *scratch) {
    const painting *p = context;
    (void)job;
    for (size_t bottom; top < end; top = bottom) {
        bottom = PX_MIN(top + p->band, end);
        if (p->source.pipeline) px_resample_rows(&p->source, image, top, bottom, scratch);
        paint_rows(p, (ptrdiff_t)top, (ptrdiff_t)bottom, scratch);
    }
}

static px_status measure(void *context, size_t number, px_workload *w) {
    painting *p = context;
    const px_overlay_job *job = p->job;
    (void)number;
    *w = (px_workload){.images = 1, .rows = p->band = job->height, .row_multiple = 1};
    if (p->source.pipeline) {
        *w = px_resample_workload(&p->source);
        PX_REQUIRE(w->images == 1 && w->rows == job->height);
        const size_t cached = px_divide_up(BAND_BYTES, job->width * job->channels);
        p->band = px_round_up(PX_MAX(cached, FEWEST_BAND_ROWS), w->row_multiple);
    }
    w->work += (double)job->height * (double)job->width * (double)(2 * job->channels + job->labels.width);
    w->scratch_bytes =
        PX_MAX(w->scratch_bytes, (p->kernels->vector_bytes + 1) * px_paint_bytes(job->channels));
    return PX_OK;
}

static px_status paint(painting *p) {
    static const px_sampler sampler = {.measure = measure, .run = run};
    if (p->job->source) {
        p->source = *p->job->source;
        if (!(p->source.pipeline = px_pipeline_new(&p->source))) return PX_NO_MEMORY;
    }
    const px_status status = px_run_jobs(&sampler, p, 1);
    px_pipeline_free(p->source.pipeline);
    return status;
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
