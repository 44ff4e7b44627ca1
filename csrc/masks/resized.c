#include "resized.h"

#include "image/copy.h"

/* About this many scores of one class are made at a time, and of all classes if those are interleaved. */
enum { PLANAR_SCORES = 1 << 14, INTERLEAVED_SCORES = 1 << 15 };
/* This many planes are compared at a time, so that the best scores are seldom loaded and stored. */
enum { PLANES_AT_ONCE = 8 };
/* The two-tap kernels go down columns, and load a column's tables once for this many rows. */
enum { FEWEST_ROWS = 8 };

static size_t source_pixel_of(const px_extent *e) {
    return (size_t)((e->origin + e->start * e->step) / e->unit);
}

static void reserve_planes(px_resizer *r, size_t columns, const px_geometry *g) {
    r->rows = PX_MIN(r->rows, (size_t)g->y.kept);
    r->planes = px_reserve_rows(&r->scratch_bytes, px_saturated_product(r->classes, r->rows),
                                columns * px_width(r->type));
}

static px_view planes_at(const px_resizer *r, char *data) {
    return (px_view){data, 0, (ptrdiff_t)r->rows * r->planes.stride, r->planes.stride,
                     (ptrdiff_t)px_width(r->type)};
}

static px_block copy_of(const px_resizer *r, px_view source, size_t classes, size_t rows, char *planes) {
    return (px_block){planes_at(r, planes), source, px_width(r->type), classes, rows, r->columns, false};
}

bool px_resizer_init(px_resizer *r, const px_scores *scores, const px_geometry *g, const double *box) {
    const px_view *source = &scores->source;
    const size_t classes = (size_t)scores->resampling->channels, columns = (size_t)g->x.kept;
    const bool copies = g->filter.interpolation == PX_NEAREST;
    const bool is_dense = source->pixel_stride == (ptrdiff_t)px_width(scores->type);
    const bool interleaved =
        classes > 1 && !is_dense && px_magnitude(source->channel_stride) < px_magnitude(source->pixel_stride);
    r->type = copies ? scores->type : PX_F32;
    r->classes = interleaved ? classes : PX_MIN(classes, PLANES_AT_ONCE);
    r->rows = interleaved ? px_divide_up(INTERLEAVED_SCORES / classes + 1, columns)
                          : PX_MAX(PLANAR_SCORES / columns, FEWEST_ROWS);
    r->work = (double)classes * g->y.kept * (double)columns * (double)px_width(r->type);
    if (copies) {
        r->top = source_pixel_of(&g->y), r->left = source_pixel_of(&g->x), r->columns = columns;
        if (is_dense) return true;
        reserve_planes(r, columns, g);
        const px_block copy = copy_of(r, *source, r->classes, r->rows, (char *)r);
        return px_prepare_copy(&r->reader, px_active_kernels(), &copy);
    }

    px_resampling *spec = &r->resampling;
    *spec = *scores->resampling;
    spec->channels = interleaved ? (int64_t)classes : 1, spec->sink.type = PX_F32;
    spec->filter.type = scores->type, spec->filter.unrounded = r->type != scores->type;
    spec->fit = (px_fit){.name = PX_STRETCH,
                         .anchor = PX_AT_CORNER,
                         .size = {g->y.kept, g->x.kept},
                         .cover = {g->y.output, g->x.output},
                         .corner = {-g->y.start, -g->x.start}};
    r->job = (px_resample_job){.resampling = spec,
                               .items = 1,
                               .height = scores->height,
                               .width = scores->width,
                               .box = box,
                               .source.planes = {*source},
                               .target.planes = {{.pixel_stride = (ptrdiff_t)px_width(r->type)}}};
    if (!(r->job.pipeline = px_pipeline_new(&r->job))) return false;
    const px_workload own = px_resample_workload(&r->job);
    r->rows = px_round_up(r->rows, own.row_multiple);
    r->work += own.work * (interleaved ? 1 : (double)classes);
    px_reserve(&r->scratch_bytes, own.scratch_bytes);
    reserve_planes(r, columns, g);
    return true;
}

void px_resizer_free(px_resizer *r) { px_pipeline_free(r->job.pipeline), px_reader_free(&r->reader); }

px_view px_resized_rows(const px_resizer *r, px_view source, size_t classes, size_t top, size_t bottom,
                        char *scratch) {
    if (!r->job.pipeline) {
        const px_view rows = px_view_at(source, 0, r->top + top, r->left);
        if (!r->reader.kernels) return rows;
        const px_block copy = copy_of(r, rows, classes, bottom - top, scratch + r->planes.offset);
        px_copy_block(&r->reader, &copy);
        return copy.target;
    }
    const px_view planes = planes_at(r, scratch + r->planes.offset);
    px_resample_job job = r->job;
    for (size_t c = 0; c < classes; c += (size_t)r->resampling.channels) {
        px_view *target = job.target.planes;
        job.source.planes[0] = px_view_at(source, c, 0, 0), *target = px_view_at(planes, c, 0, 0);
        /* The resampler counts rows from the result's first, which would lie before the buffer. */
        target->data = (char *)((uintptr_t)target->data - top * (size_t)planes.row_stride);
        px_resample_band(&job, top, bottom, scratch);
    }
    return planes;
}
