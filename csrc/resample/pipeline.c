#include "pipeline.h"

#include <stdlib.h>

enum { MANY_FLOATS = 1 << 20 };

static px_lie lie_of(const px_resample_job *job, const px_geometry *g) {
    const px_view *source = &job->source, *target = &job->target;
    return (px_lie){source->channel_stride, px_as_stored(*source, g->turned).pixel_stride,
                    target->pixel_stride,
                    source->row_stride == job->width * source->pixel_stride &&
                        target->row_stride == g->size[1] * target->pixel_stride,
                    px_chroma_lie_of(job)};
}

bool px_pipeline_suits(const px_pipeline *p, const px_resample_job *job) {
    if (job->height != p->height || job->width != p->width) return false;
    const px_lie lie = lie_of(job, &p->geometry);
    const bool moves_planes = p->filter.route.walker == PX_PICK_PLANES;
    const bool alike = p->planes > 1 || lie.channel_stride == p->lie.channel_stride;
    return alike && !memcmp(&lie.chroma, &p->lie.chroma, sizeof lie.chroma) &&
           lie.pixel_stride == p->lie.pixel_stride && lie.target_pixel_stride == p->lie.target_pixel_stride &&
           (lie.rows_run_on || !moves_planes);
}

double px_filter_work(const px_filter *f, const px_geometry *g) {
    const px_plan *plan = &f->plan;
    const double height = plan->y.outputs, width = plan->x.outputs;
    const double span = width * (double)g->x.step / (double)g->x.unit;
    const double rows_read = height * PX_MIN((double)g->y.step / (double)g->y.unit, plan->y.taps);
    const double products = plan->vertical_first ? height * (span * plan->y.taps + width * plan->x.taps)
                                                 : width * (rows_read * plan->x.taps + height * plan->y.taps);
    return (double)(f->channels * px_width(plan->source)) * (rows_read * span + products / 4);
}

size_t px_filter_row_multiple(const px_filter *f) {
    const px_horizontal horizontal = f->route.horizontal;
    const bool banded =
        f->route.walker == PX_VERTICAL_FIRST && (horizontal == PX_PERMUTED || horizontal == PX_TRANSPOSED);
    return banded ? f->band : 2;
}

static bool is_padded(const px_geometry *g) { return g->y.kept < g->size[0] || g->x.kept < g->size[1]; }

static bool prepare_array(px_pipeline *p, const px_resample_job *job) {
    const px_resampling *spec = job->resampling;
    const px_plan *plan = &p->filter.plan;
    const size_t channels = (size_t)spec->channels, in = px_width(plan->source), out = px_width(plan->result);
    const bool planar_target = job->target.pixel_stride == (ptrdiff_t)px_width(spec->sink.type);
    const bool planar_source = job->source.pixel_stride == (ptrdiff_t)in;
    const bool by_planes =
        channels > 1 && (planar_source ? planar_target || spec->sink.gain
                                       : planar_target && llabs(job->source.channel_stride) >
                                                              llabs(job->source.pixel_stride));
    p->planes = by_planes ? channels : 1;
    const bool plain_planes = planar_source && planar_target &&
                              (plan->arithmetic != PX_COPY || !spec->sink.gain) && !spec->sink.swap_rb &&
                              !is_padded(&p->geometry);
    const px_terrain terrain = {.kernels = px_active_kernels(),
                                .plan = plan,
                                .pixels = {in, channels / p->planes, job->source.pixel_stride,
                                           by_planes ? 0 : job->source.channel_stride,
                                           spec->sink.swap_rb && !by_planes},
                                .strip = px_strip_width(plan, channels / p->planes),
                                .planes = plain_planes ? p->planes : 1,
                                .rows_run_on = p->lie.rows_run_on,
                                .height = (size_t)job->height,
                                .width = (size_t)job->width};
    const double results = (double)job->items * (double)channels * plan->y.outputs * plan->x.outputs;
    if (!px_filter_prepare(&p->filter, terrain, plan->result == PX_F32 && results > MANY_FLOATS))
        return false;
    if (p->filter.route.across_planes) p->planes = 1;
    p->row_multiple = px_filter_row_multiple(&p->filter);
    p->work += (double)p->planes * px_filter_work(&p->filter, &p->geometry);

    const px_source *source = &p->filter.source;
    const size_t together = p->filter.channels, strip = p->filter.strips->end;
    const px_pattern filtered = {out, together, (ptrdiff_t)(together * out),
                                 source->reversed ? -(ptrdiff_t)out : (ptrdiff_t)out,
                                 source->stored.swapped && !source->seen.swapped};
    p->sink.source = plan->result, p->sink.pixels = filtered;
    p->sink.splits = !by_planes && channels > 1 && planar_target;
    p->sink.spaces = by_planes && !planar_target;
    p->scratch_bytes = p->filter.scratch_bytes;
    if (!px_sink_prepare(&p->sink, strip, &p->scratch_bytes)) return false;
    if (p->sink.active)
        p->landing = px_reserve_rows(&p->scratch_bytes, p->filter.band,
                                     strip * together * out + terrain.kernels->vector_bytes);
    return true;
}

static bool prepare(px_pipeline *p, const px_resample_job *job) {
    const px_resampling *spec = job->resampling;
    const px_geometry *g = &p->geometry;
    p->sink = (px_sink){.kernels = p->filter.kernels = px_active_kernels(), .spec = &spec->sink};
    p->planes = p->row_multiple = 1, p->rows = (size_t)PX_MAX(g->y.kept, 1);
    p->work = (double)g->size[0] * g->size[1] * (double)spec->channels * (double)px_width(spec->sink.type);
    if (!g->y.kept) return true;
    if (!px_plan_init(&p->filter.plan, g)) return false;
    return spec->colours.conversion ? px_prepare_frame(p, job) : prepare_array(p, job);
}

px_pipeline *px_pipeline_new(const px_resample_job *job) {
    px_pipeline *p = calloc(1, sizeof *p);
    if (!p) return NULL;
    p->geometry = px_geometry_of(job->resampling, job->height, job->width, job->box);
    p->lie = lie_of(job, &p->geometry), p->height = job->height, p->width = job->width;
    if (prepare(p, job)) return p;
    px_pipeline_free(p);
    return NULL;
}

void px_pipeline_free(px_pipeline *p) {
    if (p) px_filter_free(&p->filter), px_frame_free(p->frame), px_sink_free(&p->sink), free(p);
}

void px_pipeline_name(char name[PX_NAME_BYTES], const px_pipeline *p) {
    px_name_route(name, p->filter.kernels, p->filter.route);
}

static size_t filter_bytes(const px_filter *f) {
    /* Packed weights come to no more than the plan's own tables. */
    size_t bytes = 2 * f->plan.bytes + f->table_bytes;
    for (size_t i = 0; i < f->strip_count; i++) bytes += px_gather_bytes(&f->strips[i].gather, f->kernels);
    return bytes;
}

size_t px_pipeline_bytes(const px_pipeline *p) {
    const size_t chroma =
        p->frame ? filter_bytes(&p->frame->filters[0]) + filter_bytes(&p->frame->filters[1]) : 0;
    return filter_bytes(&p->filter) + chroma + 2 * p->sink.gains * sizeof(float);
}

/* Each row of the image brings its share of the margins above and below, so that threads share those too. */
static void pad_around(const px_pipeline *p, px_view target, size_t plane, size_t channels, size_t top,
                       size_t bottom) {
    const px_geometry *g = &p->geometry;
    const size_t rows = (size_t)g->y.kept, above = (size_t)g->y.corner,
                 below = (size_t)g->size[0] - above - rows;
    const size_t width = (size_t)g->size[1], left = (size_t)g->x.corner, right = left + (size_t)g->x.kept;
    const size_t margins[2][2] = {{0, above}, {above + rows, below}};
    for (int i = 0; i < 2; i++) {
        const size_t begin = (size_t)((uint64_t)margins[i][1] * top / p->rows),
                     end = (size_t)((uint64_t)margins[i][1] * bottom / p->rows);
        px_pad(&p->sink, px_view_at(target, 0, margins[i][0] + begin, 0), plane, channels, end - begin,
               width);
    }
    if (!rows) return;
    px_pad(&p->sink, px_view_at(target, 0, above + top, 0), plane, channels, bottom - top, left);
    px_pad(&p->sink, px_view_at(target, 0, above + top, right), plane, channels, bottom - top, width - right);
}

static px_view item_of(px_view view, size_t item) {
    view.data += (ptrdiff_t)item * view.item_stride;
    return view;
}

static bool run_image(const px_resample_job *job, size_t image, size_t top, size_t bottom, char *scratch) {
    const px_pipeline *p = job->pipeline;
    const px_filter *f = &p->filter;
    const size_t item = image / p->planes, plane = image % p->planes;
    const bool swaps = job->resampling->sink.swap_rb && p->planes > 1 && plane < 3;
    const px_view source = px_view_at(item_of(job->source, item), swaps ? 2 - plane : plane, 0, 0);
    const px_view target = item_of(job->target, item);
    const px_view corner = px_view_at(target, 0, (size_t)p->geometry.y.corner, (size_t)p->geometry.x.corner);
    if (is_padded(&p->geometry))
        pad_around(p, target, plane, (size_t)job->resampling->channels / p->planes, top, bottom);
    if (p->frame) return px_run_frame(job, corner, top, bottom, scratch);
    for (size_t strip = 0; strip < f->strip_count; strip++) {
        px_filter_cursor cursor = px_start_strip(f, strip, &source, top, bottom, scratch);
        for (size_t y = top, count; y < bottom; y += count) {
            const px_view to = px_view_at(corner, 0, y, cursor.strip->begin);
            if (!p->sink.active) {
                px_filter_rows(&cursor, y, count = bottom - y, px_view_at(to, plane, 0, 0).data,
                               to.row_stride);
                continue;
            }
            char *landing = scratch + p->landing.offset;
            px_filter_rows(&cursor, y, count = PX_MIN(f->band, bottom - y), landing, p->landing.stride);
            const px_rows rows = {.source = landing, .source_stride = p->landing.stride, .count = count};
            px_write_rows(&p->sink, &to, plane, &rows, cursor.strip->end - cursor.strip->begin, scratch);
        }
        if (cursor.source.failed) return false;
    }
    return true;
}

/* A plane goes to the share that holds its first row. */
static void move_planes(const px_resample_job *job, size_t begin, size_t end) {
    const px_pipeline *p = job->pipeline;
    const size_t height = p->rows, last = px_divide_up(end, height);
    for (size_t image = px_divide_up(begin, height), count; image < last; image += count) {
        const size_t item = image / p->planes, plane = image % p->planes;
        const px_view from = px_view_at(item_of(job->source, item), plane, 0, 0),
                      to = px_view_at(item_of(job->target, item), plane, 0, 0);
        count = PX_MIN(last - image, p->planes - plane);
        p->filter.kernels->image.gather(
            &p->filter.strips->gather,
            &(px_rows){to.data, to.channel_stride, from.data, from.channel_stride, NULL, count, 0});
    }
}

bool px_run_rows(const px_resample_job *job, size_t begin, size_t end, char *scratch) {
    bool ran = true;
    if (begin >= end) return true;
    if (job->pipeline->filter.route.walker == PX_PICK_PLANES)
        move_planes(job, begin, end);
    else
        PX_EACH_IMAGE(begin, end, job->pipeline->rows, ran &= run_image(job, image, top, bottom, scratch))
    return ran;
}
