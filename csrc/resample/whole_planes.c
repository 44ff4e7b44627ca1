/* Nearest on many small planes. Their rows are too short for vectors, so one table covers a whole plane. */
#include "resampler.h"

enum { LONGEST_ROW_BYTES = 128, LARGEST_PLANE_BYTES = 16384, FEWEST_PLANES = 16 };

bool px_prepare_whole_planes(px_resampler *r) {
    const px_resample_plan *plan = r->plan;
    const size_t pixel = (size_t)r->depth.channels * px_width(plan->source);
    const size_t height = (size_t)plan->y.outputs, width = (size_t)plan->x.outputs;
    const size_t source_bytes = (size_t)plan->height * (size_t)plan->width * pixel;
    if (r->across_kind != PX_ACROSS_GATHER || plan->arithmetic != PX_COPY || r->store.active ||
        r->store.order || r->depth.planes < FEWEST_PLANES || width * pixel > LONGEST_ROW_BYTES ||
        PX_MAX(height * width * pixel, source_bytes) > LARGEST_PLANE_BYTES)
        return true;
    const px_steps rows = {height, plan->width * (ptrdiff_t)pixel, plan->y.first};
    const px_steps columns = {width, (ptrdiff_t)pixel, plan->x.first};
    return px_gather_grid(&r->whole_plane, r->kernels, 0, rows, columns, pixel, source_bytes);
}

static bool rows_run_on(ptrdiff_t stride, size_t bytes, int32_t rows) {
    return rows == 1 || stride == (ptrdiff_t)bytes / rows;
}

bool px_copy_whole_planes(const px_resample_job *job, size_t begin, size_t end) {
    const px_resampler *r = job->resampler;
    const px_gather *table = &r->whole_plane;
    if (!table->length || !rows_run_on(job->source.row_stride, table->source_bytes, r->plan->height) ||
        !rows_run_on(job->target.row_stride, table->length, r->plan->y.outputs))
        return false;
    /* A plane goes to the share that holds its first row. */
    const size_t height = (size_t)r->plan->y.outputs, planes = (size_t)r->depth.planes,
                 last = px_divide_up(end, height);
    for (size_t image = px_divide_up(begin, height), count; image < last; image += count) {
        count = PX_MIN(last - image, planes - image % planes);
        r->kernels->image.gather(table, &(px_rows){px_image_at(&job->target, &r->depth, image),
                                                   job->target.plane_stride,
                                                   px_image_at(&job->source, &r->depth, image),
                                                   job->source.plane_stride, NULL, count, 0});
    }
    return true;
}
