#include "feed.h"

/* Turns a view of that many upright rows into the order of the target's memory. */
static px_view as_stored(const px_feed *f, px_view view, size_t rows) {
    const px_canvas *canvas = f->canvas;
    view = px_view_at(view, 0, canvas->flipped[0] ? rows - 1 : 0,
                      canvas->flipped[1] ? px_upright_width(canvas, f->plane) - 1 : 0);
    if (canvas->flipped[0]) view.row_stride = -view.row_stride;
    if (canvas->flipped[1]) view.pixel_stride = -view.pixel_stride;
    return canvas->turned ? px_transposed(view) : view;
}

static size_t height_of(const px_feed *f) {
    return px_span_in(f->canvas, f->plane, (px_span){0, (size_t)f->canvas->size[0]}).end;
}

/* Describes the copy of a band. A source with a row stride of 0, such as a solid colour, needs only one row
 * copied, unless `fills_target` asks for all of them. */
static px_block copy_of(const px_feed *f, px_view target, px_view source, px_span span, bool fills_target) {
    const px_sides sides = px_sides_of(f->canvas, f->plane, span);
    if (!fills_target && !source.row_stride) target.row_stride = 0;
    return (px_block){target,       source, f->width, f->channels, target.row_stride ? sides.rows : 1,
                      sides.pixels, false};
}

/* ---- Mattes that are not bytes ---- */

static size_t sample_width(const px_matte *matte) {
    return matte->type == PX_F64_MATTE   ? 8
           : matte->type == PX_F32_MATTE ? 4
           : matte->type == PX_F16_MATTE ? 2
                                         : 1;
}

static px_block samples_copy(const px_feed *f, char *scratch, size_t y) {
    return (px_block){px_view_in(scratch, &f->matte_samples),
                      px_view_at(f->matte->samples, 0, y, 0),
                      sample_width(f->matte),
                      1,
                      1,
                      (size_t)f->job.width,
                      false};
}

static bool prepare_matte(px_feed *f, size_t longest, px_workload *w) {
    const size_t height = height_of(f), width = (size_t)f->job.width;
    size_t most = 0;
    /* A band may start at any row, so this measures spans of twice the longest band. One of them always
     * contains it. */
    for (size_t top = 0, low, high; top < height; top += longest) {
        px_source_rows_for(&f->job, top, PX_MIN(top + 2 * longest, height), &low, &high);
        most = PX_MAX(most, high - low);
    }
    /* A filter may load the row after its last, and give it no weight. */
    f->matte_bytes = px_reserve_band(&w->scratch_bytes, (px_sides){most + 1, width}, 1, 1);
    const px_block copy = {
        px_reserve_band(&(size_t){0}, (px_sides){1, width}, 1, sample_width(f->matte)).view,
        f->matte->samples,
        sample_width(f->matte),
        1,
        1,
        width,
        false};
    f->matte_samples = px_reserve_band(&w->scratch_bytes, (px_sides){1, width}, 1, copy.width);
    w->work += (double)f->job.height * (double)width * (double)copy.width;
    return px_prepare_copy(&f->matte_reader, px_active_kernels(), &copy);
}

/* Converts to bytes the matte rows that result rows top..bottom need. The returned view is indexed as the
 * whole matte is, but only those rows are valid. */
static px_view matte_bytes(const px_feed *f, size_t top, size_t bottom, char *scratch) {
    px_view bytes = px_view_in(scratch, &f->matte_bytes);
    size_t low, high;
    px_source_rows_for(&f->job, top, bottom, &low, &high);
    for (size_t y = low; y < high; y++) {
        const px_block copy = samples_copy(f, scratch, y);
        const bool is_dense = px_has_dense_rows(&copy.source, 1, copy.width);
        if (!is_dense) px_copy_block(&f->matte_reader, &copy);
        f->matte_reader.kernels->compose.matte_bytes(px_row_of(&bytes, y - low),
                                                     (is_dense ? copy.source : copy.target).data, copy.pixels,
                                                     f->matte->type);
    }
    bytes.data = (char *)((uintptr_t)bytes.data - low * (size_t)bytes.row_stride);
    return bytes;
}

/* ---- All feeds ---- */

bool px_feed_plan(px_feed *f) {
    if (!f->job.resampling || f->job.pipeline) return true;
    f->owns_pipeline = true;
    return (f->job.pipeline = px_pipeline_new(&f->job)) != NULL;
}

bool px_feed_prepare(px_feed *f, size_t longest, px_workload *w) {
    const px_span span = {0, longest};
    px_view upright = f->job.source.planes[0];
    if (f->job.resampling) {
        const px_workload own = px_resample_workload(&f->job);
        const px_sides sides = {longest, px_upright_width(f->canvas, f->plane)};
        const size_t channels = (size_t)f->job.resampling->channels;
        PX_REQUIRE(own.images == 1);
        f->resampler = px_reserve(&w->scratch_bytes, own.scratch_bytes), w->work += own.work;
        f->resampled = px_reserve_band(&w->scratch_bytes, sides, channels, 1);
        if (channels < f->channels) f->resampled.view.channel_stride = 0;
        upright = f->resampled.view;
    }
    if (f->matte && !prepare_matte(f, longest, w)) return false;
    w->work +=
        (double)height_of(f) * (double)(px_upright_width(f->canvas, f->plane) * f->channels * f->width);
    upright.data = (char *)f; /* Preparing a copy reads only its strides, but C needs a real address. */
    const px_view stored = as_stored(f, upright, 1);
    const px_sides sides = px_sides_of(f->canvas, f->plane, span);
    const bool is_dense = px_has_dense_rows(&stored, f->channels, f->width);
    f->copied = px_reserve_band(is_dense ? &(size_t){0} : &w->scratch_bytes, sides, f->channels, f->width);
    const px_block copy = copy_of(f, f->copied.view, stored, span, true);
    return px_prepare_copy(&f->reader, px_active_kernels(), &copy);
}

void px_feed_free(px_feed *f) {
    if (f->owns_pipeline) px_pipeline_free(f->job.pipeline);
    px_reader_free(&f->reader), px_reader_free(&f->matte_reader);
}

static void resample(const px_feed *f, px_view rows, size_t top, size_t bottom, char *scratch) {
    px_resample_job job = f->job;
    rows.data = (char *)((uintptr_t)rows.data - top * (size_t)rows.row_stride);
    job.target.planes[0] = rows;
    if (f->matte) job.source.planes[0] = matte_bytes(f, top, bottom, scratch);
    px_resample_band(&job, top, bottom, scratch + f->resampler);
}

px_view px_feed_band(const px_feed *f, px_span span, const px_view *wanted, char *scratch) {
    const px_canvas *canvas = f->canvas;
    const size_t rows = span.end - span.begin,
                 top = canvas->flipped[0] ? height_of(f) - span.end : span.begin;
    px_view upright;
    if (!f->job.resampling) {
        upright = px_view_at(f->job.source.planes[0], 0, top, 0);
    } else {
        upright = px_view_in(scratch, &f->resampled);
        if (wanted && !canvas->turned && !canvas->flipped[1] && upright.channel_stride)
            upright = as_stored(f, *wanted, rows); /* Flipping rows is its own inverse. */
        resample(f, upright, top, top + rows, scratch);
    }
    const px_view stored = as_stored(f, upright, rows);
    if (wanted ? wanted->data == stored.data : px_has_dense_rows(&stored, f->channels, f->width))
        return stored;
    const px_block copy =
        copy_of(f, wanted ? *wanted : px_view_in(scratch, &f->copied), stored, span, wanted);
    px_copy_block(&f->reader, &copy);
    return copy.target;
}
