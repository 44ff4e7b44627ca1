/* Runs a pipeline. Its filters make the tiles, strip by strip and band by band, and its sink takes them. */
#include "image/transpose.h"
#include "pipeline.h"

/* The cursor keeps a pointer to `view`, which this fills in. */
PX_INLINE void start_stage(px_filter_cursor *cursor, const px_resample_job *job, const px_stage *stage,
                           const px_region *image, px_view *view, size_t strip, size_t top, size_t bottom,
                           char *scratch) {
    const px_view plane = px_plane_to_filter(job->pipeline, job, stage->plane);
    *view = px_view_at(px_item_of(plane, image->item), image->channel + stage->channel, 0, 0);
    px_start_strip(cursor, stage->filter, strip, view, top, bottom, scratch + stage->scratch);
}

/* This supplies one strip's source with rows of a frame's image. */
typedef struct {
    px_supplier supplier;
    px_resample_job job;
    char *scratch;
} frame_supplier;

static int32_t convert_rows(px_supplier *self, int32_t begin, int32_t end, char *target,
                            ptrdiff_t row_stride) {
    frame_supplier *s = (frame_supplier *)self;
    const int32_t top = -s->job.resampling->fit.corner[0];
    /* The converter makes its rows in bands. Stopping at the end of one saves making that band again in the
     * next call. */
    const int32_t whole = end - (end - top) % (int32_t)s->job.pipeline->workload.row_multiple;
    if (whole > begin) end = whole;
    px_view *rows = s->job.target.planes;
    rows->data = (char *)((uintptr_t)target - (uintptr_t)((begin - top) * row_stride));
    rows->row_stride = row_stride;
    px_resample_rows(&s->job, 0, (size_t)(begin - top), (size_t)(end - top), s->scratch);
    return end;
}

/* Rows that a stage would only stage and then copy are staged in the tile itself. */
PX_INLINE void make_rows(px_filter_cursor *cursor, const px_stage *stage, size_t y, size_t count,
                         char *target, ptrdiff_t target_stride) {
    const px_filter *f = stage->filter;
    if (stage->copies && px_stages_well(&f->source, count))
        px_stage_rows_in(&cursor->source, (size_t)f->plan.y.first[y], count, target, target_stride);
    else
        px_filter_rows(cursor, y, count, target, target_stride);
}

static void run_upright(const px_resample_job *job, const px_region *image, size_t top, size_t bottom,
                        char *scratch) {
    const px_pipeline *p = job->pipeline;
    const size_t band = p->sink.direct ? SIZE_MAX : p->sink.format.rows;
    px_filter_cursor cursors[PX_MOST_INTERLEAVED];
    px_view views[PX_MOST_INTERLEAVED];
    frame_supplier frame;
    px_tile tile;
    px_region *region = &tile.region;
    region->item = image->item, region->channel = image->channel;
    for (size_t s = 0; s < p->filter.strip_count; s++) {
        const px_strip *strip = &p->filter.strips[s];
        region->x = image->x + strip->begin, region->pixels = strip->end - strip->begin;
        for (size_t i = 0; i < p->stage_count; i++)
            start_stage(&cursors[i], job, &p->stages[i], image, &views[i], s, top, bottom, scratch);
        if (p->converters) {
            const px_converter *converter = &p->converters[s];
            frame = (frame_supplier){
                {convert_rows}, px_conversion_job(job, converter), scratch + converter->scratch};
            cursors->source.supplier = &frame.supplier;
        }
        for (size_t y = top; y < bottom; y += region->rows) {
            region->y = image->y + y, region->rows = PX_MIN(band, bottom - y);
            px_open_tile(&p->sink, &job->target, &tile, scratch);
            if (p->luma_in_place)
                tile.planes[0] =
                    px_view_at(views[0], 0, (size_t)p->filter.plan.y.first[y], (size_t)strip->origin);
            for (size_t i = p->luma_in_place; i < p->stage_count; i++) {
                const px_view *plane = &tile.planes[p->stages[i].plane];
                make_rows(&cursors[i], &p->stages[i], y, region->rows,
                          px_view_at(*plane, p->stages[i].channel, 0, 0).data, plane->row_stride);
            }
            px_write_tile(&p->sink, &job->target, &tile, scratch);
        }
    }
}

/* Fills a plane of a turned tile. The filter's rows left..right give its columns, and the outputs of a strip
 * give its rows, from `top` on. */
static void fill_turned(const px_resample_job *job, const px_stage *stage, const px_region *image,
                        const px_tile *tile, char *scratch) {
    const px_pipeline *p = job->pipeline;
    const px_filter *f = stage->filter;
    const px_view *plane = &tile->planes[stage->plane];
    const size_t top = tile->region.y - image->y, left = tile->region.x - image->x,
                 right = left + tile->region.pixels;
    /* A strip is filtered whole, even if only some of its outputs are wanted. */
    const size_t strip = top / p->workload.row_multiple, skipped = top - f->strips[strip].begin;
    px_view view;
    px_filter_cursor cursor;
    start_stage(&cursor, job, stage, image, &view, strip, left, right, scratch);
    /* A dense plane that needs no filter is transposed straight from the source, even if it is mirrored. */
    const size_t width = f->source.stored.width;
    if (stage->copies && f->channels == 1 && px_magnitude(view.pixel_stride) == width) {
        const px_view from = px_view_at(view, 0, (size_t)f->plan.y.first[left], (size_t)f->plan.x.first[top]);
        px_copy_block(&f->source.reader, &(px_block){*plane, px_transposed(from), width, 1, tile->region.rows,
                                                     right - left, false});
        return;
    }
    const size_t result_width = px_width(f->plan.result), pixel_bytes = f->channels * result_width;
    const px_pattern dense = {result_width, f->channels, (ptrdiff_t)pixel_bytes, (ptrdiff_t)result_width,
                              false};
    const size_t multiple = p->sink.direct ? 1 : PX_TURNED_SIDE;
    char *filtered = px_row_in(scratch, stage->turned, 0);
    for (size_t x = left; x < right; x += PX_TURNED_COLUMNS) {
        const size_t count = PX_MIN(PX_TURNED_COLUMNS, right - x);
        const px_rows rows = {.target = px_view_at(*plane, 0, 0, x - left).data,
                              .target_stride = plane->row_stride,
                              .source = filtered + skipped * pixel_bytes,
                              .source_stride = stage->turned.stride,
                              .count = px_round_up(count, multiple)};
        px_filter_rows(&cursor, x, count, filtered, stage->turned.stride);
        px_transpose(f->kernels, &rows, px_round_up(tile->region.rows, multiple), &dense);
    }
}

static void run_turned(const px_resample_job *job, const px_region *image, size_t top, size_t bottom,
                       char *scratch) {
    const px_pipeline *p = job->pipeline;
    const size_t strip_width = p->workload.row_multiple;
    px_tile tile = {.region = *image};
    px_region *region = &tile.region;
    for (size_t y = top; y < bottom; y += region->rows) {
        region->y = image->y + y, region->rows = PX_MIN(strip_width - y % strip_width, bottom - y);
        for (size_t x = 0; x < image->pixels; x += region->pixels) {
            region->x = image->x + x, region->pixels = PX_MIN(p->sink.format.pixels, image->pixels - x);
            px_open_tile(&p->sink, &job->target, &tile, scratch);
            for (const px_stage *stage = p->stages; stage < p->stages + p->stage_count; stage++)
                fill_turned(job, stage, image, &tile, scratch);
            px_write_tile(&p->sink, &job->target, &tile, scratch);
        }
    }
}

/* One table moves each whole plane, from `begin` to `end`. The sink is direct, and says where the first goes.
 */
static void move_planes(const px_resample_job *job, size_t item, size_t begin, size_t end, char *scratch) {
    const px_pipeline *p = job->pipeline;
    const px_view from = px_view_at(px_item_of(job->source.planes[0], item), begin, 0, 0);
    px_tile tile;
    tile.region = (px_region){.item = item, .channel = begin};
    PX_REQUIRE(p->sink.direct);
    px_open_tile(&p->sink, &job->target, &tile, scratch);
    const px_view *to = &tile.planes[0];
    p->filter.kernels->image.gather(
        &p->filter.strips->gather,
        &(px_rows){to->data, to->channel_stride, from.data, from.channel_stride, NULL, end - begin, 0});
}

px_workload px_resample_workload(const px_resample_job *job) {
    const px_pipeline *p = job->pipeline;
    px_workload workload = p->workload;
    /* Where whole planes are moved, the driver takes an item for an image, and its planes for the rows. */
    if (p->filter.route.walker == PX_PICK_PLANES)
        workload.images = workload.row_multiple = 1, workload.rows = p->planes;
    workload.images *= (size_t)job->items, workload.work *= (double)job->items;
    return workload;
}

/* Returns the part of a result's image that is not padding. */
PX_INLINE px_region image_region(const px_pipeline *p, size_t number) {
    const px_geometry *g = &p->geometry;
    return (px_region){number / p->planes,  number % p->planes, (size_t)g->y.corner,
                       (size_t)g->x.corner, (size_t)g->y.kept,  (size_t)g->x.kept};
}

void px_resample_rows(const px_resample_job *job, size_t number, size_t top, size_t bottom, char *scratch) {
    const px_pipeline *p = job->pipeline;
    const px_geometry *g = &p->geometry;
    if (p->filter.route.walker == PX_PICK_PLANES) {
        move_planes(job, number, top, bottom, scratch);
        return;
    }
    const px_region image = image_region(p, number);
    if (px_is_padded(g)) px_pad_around(&p->sink, &job->target, &image, g->size, top, bottom);
    (p->turned ? run_turned : run_upright)(job, &image, top, bottom, scratch);
}

/* Returns the row of the sampled image that is nearest to a row of the result. */
static size_t kept_row(const px_geometry *g, size_t row) {
    return PX_MIN(row - PX_MIN(row, (size_t)g->y.corner), (size_t)g->y.kept);
}

void px_resample_band(const px_resample_job *job, size_t top, size_t bottom, char *scratch) {
    const px_pipeline *p = job->pipeline;
    const px_geometry *g = &p->geometry;
    const px_region image = image_region(p, 0);
    const size_t first = kept_row(g, top), end = kept_row(g, bottom), width = (size_t)g->size[1];
    const size_t upper = first < end ? image.y + first : bottom, lower = upper + end - first;
    const px_region margins[] = {
        {0, 0, top, 0, upper - top, width},
        {0, 0, lower, 0, bottom - lower, width},
        {0, 0, upper, 0, lower - upper, image.x},
        {0, 0, upper, image.x + image.pixels, lower - upper, width - image.x - image.pixels}};
    for (size_t i = 0; px_is_padded(g) && i < 4; i++) px_pad(&p->sink, &job->target, &margins[i]);
    if (first < end) (p->turned ? run_turned : run_upright)(job, &image, first, end, scratch);
}

void px_source_rows_for(const px_resample_job *job, size_t top, size_t bottom, size_t *low, size_t *high) {
    const px_pipeline *p = job->pipeline;
    const size_t first = kept_row(&p->geometry, top), end = kept_row(&p->geometry, bottom);
    int32_t lowest = 0, highest = 0;
    PX_REQUIRE(!p->turned);
    if (first < end) px_samples_read(&p->filter.plan.y, first, end, &lowest, &highest);
    *low = (size_t)lowest, *high = (size_t)highest;
}
