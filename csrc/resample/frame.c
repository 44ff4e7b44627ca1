#include <stdlib.h>

#include "pipeline.h"

/* Few, so that the sink's writes to memory overlap the arithmetic. */
enum { CONVERTED_ROWS = 2 };
/* A tile of a turned frame's result, and the columns of it that are transposed at a time. */
enum { TILE_ROWS = 128, TILE_COLUMNS = 512, TURNED_AT_ONCE = 64, TRANSPOSED_SIDE = 16 };

px_chroma_lie px_chroma_lie_of(const px_resample_job *job) {
    if (!job->resampling->colours.conversion) return (px_chroma_lie){{0, 0}, 0};
    const bool turned = job->resampling->colours.turned;
    const px_view first = px_as_stored(job->chroma[0], turned), second = px_as_stored(job->chroma[1], turned);
    const ptrdiff_t distance = (ptrdiff_t)((uintptr_t)second.data - (uintptr_t)first.data);
    const bool interleaved = distance >= -2 && distance <= 2 && first.row_stride == second.row_stride &&
                             first.pixel_stride == second.pixel_stride;
    return (px_chroma_lie){{first.pixel_stride, second.pixel_stride}, interleaved ? distance : 0};
}

static px_geometry stored_geometry(px_geometry g) {
    const px_extent y = g.y;
    if (g.turned) g.y = g.x, g.x = y;
    return g;
}

/* Exchanges the axes, and so keeps every byte of the result. */
static void transpose_plan(px_plan *plan) {
    const px_axis y = plan->y;
    plan->y = plan->x, plan->x = y;
    plan->vertical_first = plan->arithmetic != PX_COPY && !plan->vertical_first;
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
    const px_geometry upright_chroma = px_chroma_geometry(spec, &p->geometry);
    const px_geometry luma = stored_geometry(p->geometry), chroma = stored_geometry(upright_chroma);
    const size_t channels = lie.distance ? 2 : 1;
    const size_t planes = spec->colours.conversion == PX_LUMA ? 0 : 2 / channels;
    const size_t filters = lie.pixel_strides[0] == lie.pixel_strides[1] ? PX_MIN(planes, 1) : planes;
    if (luma.turned) transpose_plan(&p->filter.plan);
    size_t strip = PX_MIN(px_strip_width(&p->filter.plan, 1), luma.turned ? (size_t)TILE_ROWS : SIZE_MAX);
    for (px_filter *f = frame->filters; f < frame->filters + filters; f++) {
        if (!px_plan_init(&f->plan, &upright_chroma)) return false;
        if (luma.turned) transpose_plan(&f->plan);
        strip = PX_MIN(strip, px_strip_width(&f->plan, channels));
    }
    for (size_t i = 0; i < filters; i++) {
        const px_pattern pixels = {1, channels, lie.pixel_strides[i], lie.distance, false};
        if (!prepare_filter(&frame->filters[i], &chroma, pixels, strip)) return false;
    }
    if (!prepare_filter(&p->filter, &luma, (px_pattern){1, 1, p->lie.pixel_stride, 0, false}, strip))
        return false;
    frame->stage_count = 1 + planes;
    for (size_t i = 0; i < frame->stage_count; i++) {
        frame->stages[i].filter = i ? &frame->filters[(i - 1) % filters] : &p->filter;
        p->work += px_filter_work(frame->stages[i].filter, i ? &chroma : &luma);
    }
    return true;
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

static void reserve_stages(px_pipeline *p, size_t slack) {
    px_frame *frame = p->frame;
    px_frame_stage *const end = frame->stages + frame->stage_count;
    const size_t strip = frame->columns = p->filter.strips->end;
    for (px_frame_stage *stage = frame->stages; stage < end; stage++) {
        frame->band = PX_MAX(frame->band, stage->filter->band);
        p->row_multiple = PX_MAX(p->row_multiple, px_filter_row_multiple(stage->filter));
    }
    if (p->geometry.turned) {
        frame->band = px_round_up(p->row_multiple = strip, TRANSPOSED_SIDE);
        frame->columns = PX_MIN(px_round_up((size_t)p->geometry.x.kept, TRANSPOSED_SIDE), TILE_COLUMNS);
    }
    for (px_frame_stage *stage = frame->stages; stage < end; stage++) {
        const size_t channels = stage->filter->channels;
        stage->scratch = px_reserve(&p->scratch_bytes, stage->filter->scratch_bytes);
        stage->landing = px_reserve_rows(&p->scratch_bytes, frame->band, frame->columns * channels + slack);
        if (p->geometry.turned)
            stage->unturned = px_reserve_rows(&p->scratch_bytes, TURNED_AT_ONCE, frame->band * channels);
    }
}

bool px_prepare_frame(px_pipeline *p, const px_resample_job *job) {
    const px_resampling *spec = job->resampling;
    px_frame *frame = p->frame = calloc(1, sizeof *frame);
    if (!frame || !prepare_filters(p, spec)) return false;
    const size_t channels = (size_t)spec->channels, slack = 2 * p->filter.kernels->vector_bytes;
    reserve_stages(p, slack);
    frame->luma_in_place = !p->geometry.turned && copies_rows(&p->filter);
    frame->colours = spec->colours;
    frame->rows = (px_frame_rows){.packed = job->target.pixel_stride != (ptrdiff_t)px_width(spec->sink.type),
                                  .paired = p->lie.chroma.distance,
                                  .swapped = spec->sink.swap_rb};
    if (frame->filters->source.reversed) swap_chroma(frame);

    const size_t together = frame->rows.packed ? channels : 1;
    p->sink.source = PX_U8, p->sink.pixels = (px_pattern){1, together, (ptrdiff_t)together, 1, false};
    frame->converted = px_reserve_rows(&p->scratch_bytes, CONVERTED_ROWS * channels / together,
                                       frame->columns * together + slack);
    return px_sink_prepare(&p->sink, frame->columns, &p->scratch_bytes);
}

void px_frame_free(px_frame *frame) {
    if (frame) px_filter_free(&frame->filters[0]), px_filter_free(&frame->filters[1]), free(frame);
}

static px_frame_rows rows_below(px_frame_rows rows, size_t skipped) {
    rows.luma += (ptrdiff_t)skipped * rows.luma_stride;
    for (int i = 0; i < 2; i++) rows.chroma[i] += (ptrdiff_t)skipped * rows.chroma_stride;
    return rows;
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
        const px_view to = px_view_at(target, 0, y, 0);
        for (size_t c = 0; !direct && c < planes; c++) {
            const px_rows converted = {
                .source = band.targets[c], .source_stride = band.target_stride, .count = band.count};
            px_write_rows(&p->sink, &to, c, &converted, band.pixels, scratch);
        }
        band = rows_below(band, band.count);
    }
}

static px_filter_cursor start_stage(const px_resample_job *job, size_t i, size_t strip, size_t top,
                                    size_t bottom, char *scratch) {
    const px_pipeline *p = job->pipeline;
    const px_frame_stage *stage = &p->frame->stages[i];
    const px_view plane = px_as_stored(i ? job->chroma[i - 1] : job->source, p->geometry.turned);
    return px_start_strip(stage->filter, strip, &plane, top, bottom, scratch + stage->scratch);
}

static void land_rows(px_filter_cursor *cursor, size_t y, size_t count, px_buffer buffer, char *scratch) {
    px_filter_rows(cursor, y, count, px_row_in(scratch, buffer, 0), buffer.stride);
}

static bool run_upright(const px_resample_job *job, px_view target, size_t top, size_t bottom,
                        px_frame_rows band, char *scratch) {
    const px_pipeline *p = job->pipeline;
    const px_frame *frame = p->frame;
    px_filter_cursor cursors[3];
    if (frame->luma_in_place) band.luma_stride = job->source.row_stride;
    for (size_t s = 0; s < p->filter.strip_count; s++) {
        const px_strip *strip = &p->filter.strips[s];
        band.pixels = strip->end - strip->begin;
        for (size_t i = 0; i < frame->stage_count; i++)
            cursors[i] = start_stage(job, i, s, top, bottom, scratch);
        for (size_t y = top; y < bottom; y += band.count) {
            band.count = PX_MIN(frame->band, bottom - y);
            if (frame->luma_in_place)
                band.luma =
                    px_view_at(job->source, 0, (size_t)p->filter.plan.y.first[y], (size_t)strip->origin).data;
            for (size_t i = frame->luma_in_place; i < frame->stage_count; i++) {
                land_rows(&cursors[i], y, band.count, frame->stages[i].landing, scratch);
                if (cursors[i].source.failed) return false;
            }
            write_band(p, px_view_at(target, 0, y, strip->begin), band, scratch);
        }
    }
    return true;
}

/* The filter's strip is the tile's rows, and its rows left..right are the tile's columns. */
static bool land_turned(const px_resample_job *job, size_t i, size_t strip, size_t left, size_t right,
                        char *scratch) {
    const px_frame *frame = job->pipeline->frame;
    const px_frame_stage *stage = &frame->stages[i];
    const size_t width = stage->filter->channels;
    px_filter_cursor cursor = start_stage(job, i, strip, left, right, scratch);
    for (size_t x = left; x < right; x += TURNED_AT_ONCE) {
        const size_t count = PX_MIN(TURNED_AT_ONCE, right - x);
        const px_rows rows = {.target = px_row_in(scratch, stage->landing, 0) + (x - left) * width,
                              .target_stride = stage->landing.stride,
                              .source = px_row_in(scratch, stage->unturned, 0),
                              .source_stride = stage->unturned.stride,
                              .count = px_round_up(count, TRANSPOSED_SIDE)};
        land_rows(&cursor, x, count, stage->unturned, scratch);
        stage->filter->kernels->image.transpose[px_width_slot(width)](&rows, frame->band);
    }
    return !cursor.source.failed;
}

static bool run_turned(const px_resample_job *job, px_view target, size_t top, size_t bottom,
                       const px_frame_rows landed, char *scratch) {
    const px_pipeline *p = job->pipeline;
    px_frame_rows tile;
    const size_t width = (size_t)p->geometry.x.kept;
    for (size_t y = top; y < bottom; y += tile.count) {
        const size_t skipped = y % p->row_multiple;
        tile = rows_below(landed, skipped), tile.count = PX_MIN(p->row_multiple - skipped, bottom - y);
        for (size_t x = 0; x < width; x += tile.pixels) {
            tile.pixels = PX_MIN(p->frame->columns, width - x);
            for (size_t i = 0; i < p->frame->stage_count; i++)
                if (!land_turned(job, i, y / p->row_multiple, x, x + tile.pixels, scratch)) return false;
            write_band(p, px_view_at(target, 0, y, x), tile, scratch);
        }
    }
    return true;
}

bool px_run_frame(const px_resample_job *job, px_view target, size_t top, size_t bottom, char *scratch) {
    const px_frame *frame = job->pipeline->frame;
    const size_t last = frame->stage_count - 1;
    const px_buffer luma = frame->stages[0].landing,
                    chroma[2] = {frame->stages[PX_MIN(1, last)].landing, frame->stages[last].landing};
    px_frame_rows landed = frame->rows;
    landed.luma = px_row_in(scratch, luma, 0), landed.luma_stride = luma.stride;
    for (int i = 0; i < 2; i++) landed.chroma[i] = px_row_in(scratch, chroma[i], 0);
    landed.chroma_stride = chroma[0].stride;
    return (job->pipeline->geometry.turned ? run_turned : run_upright)(job, target, top, bottom, landed,
                                                                       scratch);
}
