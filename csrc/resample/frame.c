#include <stdlib.h>

#include "pipeline.h"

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
    frame->row.swapped ^= true;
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
    frame->colours = spec->colours;
    frame->row = (px_frame_row){.packed = job->target.pixel_stride != (ptrdiff_t)px_width(spec->sink.type),
                                .paired = p->lie.chroma.distance,
                                .swapped = spec->sink.swap_rb};
    if (frame->filters->source.reversed) swap_chroma(frame);

    const size_t together = frame->row.packed ? channels : 1;
    p->sink.source = PX_U8, p->sink.pixels = (px_pattern){1, together, (ptrdiff_t)together, 1, false};
    frame->converted = px_reserve_rows(&p->scratch_bytes, channels / together, strip * together + slack);
    return px_sink_prepare(&p->sink, strip, &p->scratch_bytes);
}

void px_frame_free(px_frame *frame) {
    if (frame) px_filter_free(&frame->filters[0]), px_filter_free(&frame->filters[1]), free(frame);
}

/* Converts row `nth` of the landed band: straight into the target, unless the sink has work to do. */
static void write_row(const px_pipeline *p, px_view target, size_t nth, size_t pixels, char *scratch) {
    const px_frame *frame = p->frame;
    const size_t planes = frame->colours.conversion == PX_YUV && !frame->row.packed ? 3 : 1;
    px_frame_row row = frame->row;
    const char **const sources[] = {&row.luma, &row.chroma[0], &row.chroma[1]};
    for (size_t i = 0; i < frame->stage_count; i++)
        *sources[i] = px_row_in(scratch, frame->stages[i].landing, nth);
    for (size_t c = 0; c < planes; c++)
        row.targets[c] =
            p->sink.active ? px_row_in(scratch, frame->converted, c) : px_view_at(target, c, 0, 0).data;
    row.pixels = pixels;
    p->sink.kernels->image.convert_colours(&frame->colours, &row);
    for (size_t c = 0; p->sink.active && c < planes; c++)
        px_write_rows(&p->sink, target, c, (px_rows){.source = row.targets[c], .count = 1}, pixels, scratch);
}

bool px_run_frame(const px_resample_job *job, px_view target, size_t top, size_t bottom, char *scratch) {
    const px_pipeline *p = job->pipeline;
    const px_frame_stage *stages = p->frame->stages;
    const px_view planes[] = {job->source, job->chroma[0], job->chroma[1]};
    const size_t stage_count = p->frame->stage_count;
    px_filter_cursor cursors[3];
    for (size_t s = 0; s < p->filter.strip_count; s++) {
        const px_strip *strip = &p->filter.strips[s];
        for (size_t i = 0; i < stage_count; i++)
            cursors[i] =
                px_start_strip(stages[i].filter, s, planes[i], top, bottom, scratch + stages[i].scratch);
        for (size_t y = top, count; y < bottom; y += count) {
            count = PX_MIN(p->frame->band, bottom - y);
            for (size_t i = 0; i < stage_count; i++) {
                px_filter_rows(&cursors[i], y,
                               (px_rows){.target = px_row_in(scratch, stages[i].landing, 0),
                                         .target_stride = stages[i].landing.stride,
                                         .count = count});
                if (cursors[i].source.failed) return false;
            }
            for (size_t nth = 0; nth < count; nth++)
                write_row(p, px_view_at(target, 0, y + nth, strip->begin), nth, strip->end - strip->begin,
                          scratch);
        }
    }
    return true;
}
