/* Running a resampler: sharing rows among threads, and walking a strip in bands. */
#include "resampler.h"

/* One strip of one image. */
typedef struct {
    const px_resampler *resampler;
    const px_resample_job *job;
    const px_strip *strip;
    const char *source; /* row 0, at the strip's origin */
    char *target;       /* row 0, at the strip's first output */
    size_t plane;
    char *scratch;
} tile;

/* Where the last pass should put rows from y on: the target itself, unless there is a store stage. */
static px_rows landing(const tile *t, size_t y, size_t count) {
    const px_resampler *r = t->resampler;
    if (r->store.active)
        return (px_rows){
            .target = t->scratch + r->finished.offset, .target_stride = r->finished.stride, .count = count};
    const ptrdiff_t stride = t->job->target.row_stride;
    return (px_rows){.target = t->target + (ptrdiff_t)y * stride, .target_stride = stride, .count = count};
}

static void finish(const tile *t, size_t y, const px_rows *landed) {
    const ptrdiff_t stride = t->job->target.row_stride;
    const px_rows rows = {t->target + (ptrdiff_t)y * stride,
                          stride,
                          landed->target,
                          landed->target_stride,
                          NULL,
                          landed->count,
                          0};
    if (t->resampler->store.active) px_store_rows(t->resampler, t->job, t->strip, t->plane, rows, t->scratch);
}

static void run_nearest(const tile *t, size_t top, size_t bottom) {
    const px_resampler *r = t->resampler;
    const size_t band = r->store.active ? r->band : bottom - top;
    for (size_t y = top; y < bottom; y += band) {
        px_rows rows = landing(t, y, PX_MIN(band, bottom - y));
        rows.source = t->source, rows.source_stride = t->job->source.row_stride,
        rows.picks = r->plan->y.first + y;
        rows.following = bottom - y - rows.count;
        px_across(r, t->strip, rows, t->scratch);
        finish(t, y, &rows);
    }
}

static void run_bilinear(const tile *t, size_t top, size_t bottom) {
    const px_resampler *r = t->resampler;
    const size_t band = r->store.active ? r->band : bottom - top;
    for (size_t y = top; y < bottom; y += band) {
        const px_rows rows = landing(t, y, PX_MIN(band, bottom - y));
        r->bilinear(&(px_two_tap){
            rows.target, rows.target_stride, t->source, t->job->source.row_stride, r->steps, &r->plan->x,
            r->across_kind == PX_ACROSS_GATHER ? &t->strip->gather : NULL, y, y + rows.count, t->strip->begin,
            t->strip->end, (size_t)r->depth.channels, PX_MIN(r->band, px_rows_cached(rows.target_stride)),
            t->strip->origin, r->plan->result == PX_F32});
        finish(t, y, &rows);
    }
}

static void run_vertical_first(const tile *t, size_t top, size_t bottom) {
    const px_resampler *r = t->resampler;
    px_pass pass = {t->scratch + r->middle.offset,
                    r->middle.stride,
                    t->source,
                    t->job->source.row_stride,
                    0,
                    UINT32_MAX,
                    0,
                    0,
                    t->strip->span * (size_t)r->depth.channels};
    for (pass.begin = top; pass.begin < bottom; pass.begin = pass.end) {
        pass.end = PX_MIN(pass.begin + r->band, bottom);
        px_run_filter(&r->down, &pass);
        px_rows rows = landing(t, pass.begin, pass.end - pass.begin);
        rows.source = pass.target, rows.source_stride = pass.target_stride;
        px_across(r, t->strip, rows, t->scratch);
        finish(t, pass.begin, &rows);
    }
}

/* Puts source rows from `row` on into the ring, from `slot` on. */
static void fill_ring(const tile *t, int32_t row, size_t slot, size_t count) {
    const px_resampler *r = t->resampler;
    const ptrdiff_t stride = t->job->source.row_stride;
    px_rows rows = {t->scratch + r->middle.offset + slot * (size_t)r->middle.stride,
                    r->middle.stride,
                    t->source + row * stride,
                    stride,
                    NULL,
                    count,
                    0};
    px_across(r, t->strip, rows, t->scratch);
    if (slot < r->mirrored)
        memcpy(rows.target + r->ring * (size_t)r->middle.stride, rows.target,
               PX_MIN(count, r->mirrored - slot) * (size_t)r->middle.stride);
}

static void run_horizontal_first(const tile *t, size_t top, size_t bottom) {
    const px_resampler *r = t->resampler;
    const px_taps *taps = &r->down.taps;
    px_pass pass = {.source = t->scratch + r->middle.offset,
                    .source_stride = r->middle.stride,
                    .wrap = (uint32_t)r->ring - 1,
                    .lanes = (t->strip->end - t->strip->begin) * (size_t)r->depth.channels};
    int32_t last;
    px_samples_read(&r->plan->y, top, bottom, &pass.origin, &last);
    int32_t filled = pass.origin;
    for (pass.begin = top; pass.begin < bottom; pass.begin = pass.end) {
        while (filled < taps->first[pass.begin] + taps->count[pass.begin]) {
            size_t count = PX_MIN(r->band, (size_t)(last - filled));
            fill_ring(t, filled, (size_t)(filled - pass.origin) & pass.wrap, count);
            filled += (int32_t)count;
        }
        const size_t limit = r->store.active ? PX_MIN(pass.begin + r->band, bottom) : bottom;
        for (pass.end = pass.begin + 1;
             pass.end < limit && taps->first[pass.end] + taps->count[pass.end] <= filled;)
            pass.end++;
        px_rows rows = landing(t, pass.begin, pass.end - pass.begin);
        pass.target = rows.target, pass.target_stride = rows.target_stride;
        px_run_filter(&r->down, &pass);
        finish(t, pass.begin, &rows);
    }
}

static void run_image(const px_resample_job *job, size_t image, size_t top, size_t bottom, char *scratch) {
    const px_resampler *r = job->resampler;
    const size_t plane = image % (size_t)r->depth.planes,
                 source_pixel = (size_t)r->depth.channels * px_width(r->plan->source);
    const size_t source_image =
        r->store.order && r->depth.planes > 1 ? image - plane + (size_t)r->store.order[plane] : image;
    const char *source = px_image_at(&job->source, &r->depth, source_image);
    char *target = px_image_at(&job->target, &r->depth, image);
    for (const px_strip *strip = r->strips; strip < r->strips + r->strip_count; strip++) {
        const tile t = {r,
                        job,
                        strip,
                        source + (size_t)strip->origin * source_pixel,
                        target + (ptrdiff_t)strip->begin * job->target_pixel_stride,
                        plane,
                        scratch};
        if (r->plan->arithmetic == PX_COPY)
            run_nearest(&t, top, bottom);
        else if (r->bilinear)
            run_bilinear(&t, top, bottom);
        else if (r->plan->vertical_first)
            run_vertical_first(&t, top, bottom);
        else
            run_horizontal_first(&t, top, bottom);
    }
}

typedef struct {
    const px_resample_job *jobs;
    size_t count;
    double work;
} batch;

/* The row, over all of a job's images, at which `work` of it is done. Cuts fall between bands. */
static size_t row_after(const px_resampler *r, double work) {
    const size_t height = (size_t)r->plan->y.outputs,
                 rows = (size_t)(r->depth.items * r->depth.planes) * height;
    if (work <= 0 || work >= r->work) return work <= 0 ? 0 : rows;
    const bool banded = r->permute || r->across_kind == PX_ACROSS_TRANSPOSED;
    const size_t row = (size_t)(work / r->work * (double)rows);
    return row - row % height % (banded && r->plan->vertical_first ? r->band : 2);
}

static void run_share(void *context, size_t task, size_t tasks, char *scratch) {
    const batch *b = context;
    const double from = b->work * (double)task / (double)tasks;
    const double to = task + 1 == tasks ? 2 * b->work : b->work * (double)(task + 1) / (double)tasks;
    double before = 0;
    for (const px_resample_job *job = b->jobs; job < b->jobs + b->count; before += job++->resampler->work) {
        const size_t begin = row_after(job->resampler, from - before),
                     end = row_after(job->resampler, to - before);
        const size_t height = (size_t)job->resampler->plan->y.outputs;
        if (px_copy_whole_planes(job, begin, end)) continue;
        PX_EACH_IMAGE(begin, end, height, run_image(job, image, top, bottom, scratch))
    }
}

px_status px_resample(const px_resample_job *jobs, size_t count) {
    batch b = {jobs, count, 0};
    size_t scratch_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        b.work += jobs[i].resampler->work;
        scratch_bytes = PX_MAX(scratch_bytes, jobs[i].resampler->scratch_bytes);
    }
    return px_parallel(run_share, &b, b.work, scratch_bytes);
}
