#include <stdlib.h>

#include "pipeline.h"

/* Few, so that the sink's writes to memory overlap the arithmetic. */
enum { CONVERTED_ROWS = 2 };

px_chroma_lie px_chroma_lie_of(const px_resample_job *job) {
    const px_view *first = &job->chroma[0], *second = &job->chroma[1];
    if (!job->resampling->colours.conversion) return (px_chroma_lie){{0, 0}, 0};
    const ptrdiff_t distance = (ptrdiff_t)((uintptr_t)second->data - (uintptr_t)first->data);
    const bool interleaved = distance >= -2 && distance <= 2 && first->row_stride == second->row_stride &&
                             first->pixel_stride == second->pixel_stride;
    return (px_chroma_lie){{first->pixel_stride, second->pixel_stride}, interleaved ? distance : 0};
}

static bool prepare_filter(px_filter *f, const px_geometry *g, px_pattern pixels, size_t strip) {
    const px_terrain terrain = {.kernels = px_active_kernels(),
                                .plan = &f->plan,
                                .pixels = pixels,
                                .strip = strip,
                                .planes = 1,
                                .height = (size_t)g->y.input,
                                .width = (size_t)g->x.input};
    return px_filter_prepare(f, terrain, false);
}

/* All planes are cut into the same strips. */
static bool prepare_filters(px_pipeline *p, const px_resampling *spec) {
    px_frame *frame = p->frame;
    const px_chroma_lie lie = p->lie.chroma;
    const px_geometry chroma = px_chroma_geometry(spec, &p->geometry);
    const size_t channels = lie.distance ? 2 : 1,
                 planes = spec->colours.conversion == PX_LUMA ? 0 : 2 / channels;
    const size_t filters = lie.pixel_strides[0] == lie.pixel_strides[1] ? PX_MIN(planes, 1) : planes;
    size_t strip = px_strip_width(&p->filter.plan, 1);
    for (px_filter *f = frame->filters; f < frame->filters + filters; f++) {
        if (!px_plan_init(&f->plan, &chroma)) return false;
        strip = PX_MIN(strip, px_strip_width(&f->plan, channels));
    }
    for (size_t i = 0; i < filters; i++) {
        const px_pattern pixels = {1, channels, lie.pixel_strides[i], lie.distance, false};
        if (!prepare_filter(&frame->filters[i], &chroma, pixels, strip)) return false;
    }
    frame->stage_count = 1 + planes, frame->stages[0].filter = &p->filter;
    for (size_t i = 0; i < planes; i++) {
        frame->stages[1 + i].filter = &frame->filters[i % filters];
        p->work += px_filter_work(frame->stages[1 + i].filter, &chroma);
    }
    return prepare_filter(&p->filter, &p->geometry, (px_pattern){1, 1, p->lie.pixel_stride, 0, false}, strip);
}

static void swap_chroma(px_frame *frame) {
    const px_colours given = frame->colours;
    for (int i = 0; i < 2; i++)
        frame->colours.own[i] = given.own[1 - i], frame->colours.green[i] = given.green[1 - i];
    frame->rows.swapped ^= true;
}

static bool copies_rows(const px_filter *f) {
    const px_axis *y = &f->plan.y;
    return f->route.walker == PX_PICK && f->route.horizontal == PX_ROWS && !f->source.capacity &&
           y->first[y->outputs - 1] - y->first[0] == y->outputs - 1;
}

bool px_prepare_frame(px_pipeline *p, const px_resample_job *job) {
    const px_resampling *spec = job->resampling;
    px_frame *frame = p->frame = calloc(1, sizeof *frame);
    if (!frame || !prepare_filters(p, spec)) return false;
    const size_t strip = p->filter.strips->end, channels = (size_t)spec->channels,
                 slack = 2 * p->filter.kernels->vector_bytes;
    px_frame_stage *const end = frame->stages + frame->stage_count;
    for (px_frame_stage *stage = frame->stages; stage < end; stage++) {
        frame->band = PX_MAX(frame->band, stage->filter->band);
        p->row_multiple = PX_MAX(p->row_multiple, px_filter_row_multiple(stage->filter));
    }
    for (px_frame_stage *stage = frame->stages; stage < end; stage++) {
        stage->scratch = px_reserve(&p->scratch_bytes, stage->filter->scratch_bytes);
        stage->landing =
            px_reserve_rows(&p->scratch_bytes, frame->band, strip * stage->filter->channels + slack);
    }
    frame->luma_in_place = copies_rows(&p->filter), frame->colours = spec->colours;
    frame->rows = (px_frame_rows){.packed = job->target.pixel_stride != (ptrdiff_t)px_width(spec->sink.type),
                                  .paired = p->lie.chroma.distance,
                                  .swapped = spec->sink.swap_rb};
    if (frame->filters->source.reversed) swap_chroma(frame);

    const size_t together = frame->rows.packed ? channels : 1;
    p->sink.source = PX_U8, p->sink.pixels = (px_pattern){1, together, (ptrdiff_t)together, 1, false};
    frame->converted =
        px_reserve_rows(&p->scratch_bytes, CONVERTED_ROWS * channels / together, strip * together + slack);
    return px_sink_prepare(&p->sink, strip, &p->scratch_bytes);
}

void px_frame_free(px_frame *frame) {
    if (frame) px_filter_free(&frame->filters[0]), px_filter_free(&frame->filters[1]), free(frame);
}

/* Straight into the target, unless the sink has work to do. */
static void write_band(const px_pipeline *p, px_view target, px_frame_rows band, char *scratch) {
    const px_frame *frame = p->frame;
    const size_t planes = frame->colours.conversion == PX_YUV && !band.packed ? 3 : 1;
    const bool direct = !p->sink.active;
    for (size_t c = 0; c < 3; c++)
        band.targets[c] = direct ? px_view_at(target, c % planes, 0, 0).data
                                 : px_row_in(scratch, frame->converted, c % planes * CONVERTED_ROWS);
    band.target_stride = direct ? target.row_stride : frame->converted.stride;
    for (size_t y = 0, rows = band.count; y < rows; y += band.count) {
        band.count = direct ? rows : PX_MIN(CONVERTED_ROWS, rows - y);
        p->sink.kernels->image.convert_colours(&frame->colours, &band);
        for (size_t c = 0; !direct && c < planes; c++)
            px_write_rows(&p->sink, px_view_at(target, 0, y, 0), c,
                          (px_rows){.source = band.targets[c],
                                    .source_stride = band.target_stride,
                                    .count = band.count},
                          band.pixels, scratch);
        band.luma += (ptrdiff_t)band.count * band.luma_stride;
        for (int i = 0; i < 2; i++) band.chroma[i] += (ptrdiff_t)band.count * band.chroma_stride;
    }
}

bool px_run_frame(const px_resample_job *job, px_view target, size_t top, size_t bottom, char *scratch) {
    const px_pipeline *p = job->pipeline;
    const px_frame *frame = p->frame;
    const px_view planes[] = {job->source, job->chroma[0], job->chroma[1]};
    px_filter_cursor cursors[3];
    px_rows landed[3];
    for (size_t i = 0; i < 3; i++) {
        const px_buffer landing = frame->stages[PX_MIN(i, frame->stage_count - 1)].landing;
        landed[i] = (px_rows){.target = px_row_in(scratch, landing, 0), .target_stride = landing.stride};
    }
    px_frame_rows band = frame->rows;
    band.luma = landed[0].target, band.chroma[0] = landed[1].target, band.chroma[1] = landed[2].target;
    band.luma_stride = frame->luma_in_place ? job->source.row_stride : landed[0].target_stride;
    band.chroma_stride = landed[1].target_stride;

    for (size_t s = 0; s < p->filter.strip_count; s++) {
        const px_strip *strip = &p->filter.strips[s];
        band.pixels = strip->end - strip->begin;
        for (size_t i = 0; i < frame->stage_count; i++)
            cursors[i] = px_start_strip(frame->stages[i].filter, s, planes[i], top, bottom,
                                        scratch + frame->stages[i].scratch);
        for (size_t y = top; y < bottom; y += band.count) {
            band.count = PX_MIN(frame->band, bottom - y);
            if (frame->luma_in_place)
                band.luma =
                    px_view_at(job->source, 0, (size_t)p->filter.plan.y.first[y], (size_t)strip->origin).data;
            for (size_t i = frame->luma_in_place; i < frame->stage_count; i++) {
                landed[i].count = band.count;
                px_filter_rows(&cursors[i], y, landed[i]);
                if (cursors[i].source.failed) return false;
            }
            write_band(p, px_view_at(target, 0, y, strip->begin), band, scratch);
        }
    }
    return true;
}
