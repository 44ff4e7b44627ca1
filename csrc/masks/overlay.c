/* Paints labels over an image. If the image is a frame or a strided view, it is first resampled into the
 * target, a few rows at a time, and is painted there. Strided labels are made dense a few rows at a time. */
#include "image/copy.h"
#include "masks.h"
#include "runtime/runtime.h"

/* This many resampled bytes are still in cache when they are painted. */
enum { BAND_BYTES = 1 << 17 };
/* A source that is staged or transposed needs this many rows at a time to use whole cache lines. */
enum { FEWEST_BAND_ROWS = 64 };
/* This many bytes of strided labels are made dense at a time. Transposed ones need two cache lines of rows.
 */
enum { LABEL_BYTES = 1 << 14 };

typedef struct {
    const px_overlay_job *job;
    const px_kernels *kernels;
    px_paints paints;
    px_resample_job source; /* Its pipeline is NULL if the image is read in place. */
    size_t band;            /* This many rows are resampled and then painted. */
    size_t
        label_rows; /* This many rows of labels are made dense at a time, or 0 if they are read in place. */
    size_t dense_labels; /* This is their offset in scratch memory. */
    px_reader reader;
} painting;

/* `labels` has dense rows, and starts at row `top`. */
static void paint_rows(const painting *p, px_view labels, size_t top, size_t rows, char *scratch) {
    const px_overlay_job *job = p->job;
    const ptrdiff_t row_bytes = (ptrdiff_t)(job->width * job->channels);
    /* Rows that have no gaps between them, in all three arrays, are painted as one. */
    const bool is_contiguous = job->image.row_stride == row_bytes && job->target.row_stride == row_bytes &&
                               labels.row_stride == (ptrdiff_t)(job->width * job->label_width);
    const size_t step = is_contiguous ? rows : 1;
    for (size_t y = 0; y < rows; y += step)
        p->kernels->masks.overlay[px_width_slot(job->label_width)](
            job->target.data + (ptrdiff_t)(top + y) * job->target.row_stride,
            job->image.data + (ptrdiff_t)(top + y) * job->image.row_stride, px_view_at(labels, 0, y, 0).data,
            step * job->width, &p->paints, scratch);
}

static px_block copy_of_labels(const px_overlay_job *job, size_t top, size_t rows, char *to) {
    const ptrdiff_t width = (ptrdiff_t)job->label_width;
    const px_view dense = {to, 0, width, (ptrdiff_t)job->width * width, width};
    return (px_block){dense, px_view_at(job->labels, 0, top, 0), job->label_width, 1, rows, job->width,
                      false};
}

static void paint_band(const painting *p, size_t top, size_t bottom, char *scratch) {
    if (!p->label_rows) {
        paint_rows(p, px_view_at(p->job->labels, 0, top, 0), top, bottom - top, scratch);
        return;
    }
    for (; top < bottom; top += p->label_rows) {
        const px_block copy =
            copy_of_labels(p->job, top, PX_MIN(p->label_rows, bottom - top), scratch + p->dense_labels);
        px_copy_block(&p->reader, &copy);
        paint_rows(p, copy.target, top, copy.rows, scratch);
    }
}

static void run(const void *context, size_t job, size_t image, size_t top, size_t end, char *scratch) {
    const painting *p = context;
    (void)job;
    for (size_t bottom; top < end; top = bottom) {
        bottom = PX_MIN(top + p->band, end);
        if (p->source.pipeline) px_resample_rows(&p->source, image, top, bottom, scratch);
        paint_band(p, top, bottom, scratch);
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
    w->work += (double)job->height * (double)job->width * (double)(2 * job->channels + job->label_width);
    w->scratch_bytes =
        PX_MAX(w->scratch_bytes, (p->kernels->vector_bytes + 1) * px_paint_bytes(job->channels));
    if (job->labels.pixel_stride == (ptrdiff_t)job->label_width) return PX_OK;
    const size_t row_bytes = job->width * job->label_width;
    p->label_rows = px_runs_down(&job->labels) ? 2 * PX_CACHE_LINE / job->label_width
                                               : px_divide_up(LABEL_BYTES, row_bytes);
    p->label_rows = PX_MIN(p->label_rows, p->band);
    p->dense_labels = px_reserve(&w->scratch_bytes, px_saturated_product(p->label_rows, row_bytes));
    const px_block copy = copy_of_labels(job, 0, p->label_rows, NULL);
    return px_prepare_copy(&p->reader, p->kernels, &copy) ? PX_OK : PX_NO_MEMORY;
}

static px_status paint(painting *p) {
    static const px_sampler sampler = {.measure = measure, .run = run};
    if (p->job->source) {
        p->source = *p->job->source;
        if (!(p->source.pipeline = px_pipeline_new(&p->source))) return PX_NO_MEMORY;
    }
    const px_status status = px_run_jobs(&sampler, p, 1);
    px_pipeline_free(p->source.pipeline), px_reader_free(&p->reader);
    return status;
}

px_status px_overlay(const px_overlay_job *job) {
    const px_kernels *kernels = px_active_kernels();
    const size_t channels = job->channels, entry = px_paint_bytes(channels);
    const size_t entries =
        PX_MAX(job->colours + 1, job->label_width == 1 ? 256 : 0) + kernels->vector_bytes / 8;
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
