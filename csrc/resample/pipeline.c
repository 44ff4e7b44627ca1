#include "pipeline.h"

#include "samples.h"

/* A float32 result with more elements than this does not fit in the caches. */
enum { MANY_FLOATS = 1 << 20 };
/* A tile of a turned result is at most this large. Its height is a run along the source's memory, so tall
 * tiles are read faster. But a tile is filtered at its whole height, so a pipeline that makes bands has low
 * ones. */
enum { TURNED_BAND_ROWS = 128, TURNED_FRAME_ROWS = 384, TURNED_ARRAY_ROWS = 1024, TURNED_TILE_COLUMNS = 256 };
/* Tiles are made no lower than this for the sake of threads. */
enum { FEWEST_TURNED_ROWS = 64 };
/* A transposed source is staged in tall blocks, which stay in cache if their rows have at most these bytes.
 */
enum { TRANSPOSED_STRIP_BYTES = 2048 };
/* A frame that is converted before it is filtered is converted about this many rows at a time. */
enum { CONVERTED_ROWS = 32 };

static px_job_layout layout_of(const px_resample_job *job, const px_geometry *g) {
    const px_colours *colours = &job->resampling->colours;
    const px_view *source = &job->source.planes[0], *target = &job->target.planes[0];
    px_job_layout layout = {.height = job->height,
                            .width = job->width,
                            .channel_stride = colours->conversion ? px_chroma_distance(&job->source, colours)
                                              : job->resampling->channels > 1 ? source->channel_stride
                                                                              : 0,
                            .planar_target = px_is_planar_target(&job->resampling->sink, &job->target),
                            .contiguous = source->row_stride == job->width * source->pixel_stride &&
                                          target->row_stride == g->size[1] * target->pixel_stride};
    for (size_t i = 0; i < (colours->conversion ? 3 : 1); i++) {
        const px_view plane = px_stored_plane(&job->source, i, colours);
        layout.pixel_strides[i] = plane.pixel_stride;
        if (px_runs_down(&plane)) layout.row_strides[i] = plane.row_stride;
    }
    layout.threads = g->turned || layout.row_strides[0] ? px_get_threads() : 0;
    return layout;
}

static bool converters_suit(const px_pipeline *p, const px_resample_job *job) {
    if (!p->converters || !job->conversion) return false;
    const px_resample_job first = px_conversion_job(job, p->converters);
    return !memcmp(&first.resampling->colours, &job->conversion->colours, sizeof(px_colours)) &&
           px_pipeline_suits(first.pipeline, &first) &&
           px_is_planar_target(&job->resampling->sink, &job->target) == p->layout.planar_target;
}

bool px_pipeline_suits(const px_pipeline *p, const px_resample_job *job) {
    if (p->converters || (job->conversion && p->geometry.y.kept)) return converters_suit(p, job);
    const px_job_layout given = layout_of(job, &p->geometry), *own = &p->layout;
    /* The distance between planes does not matter where each is filtered by itself. */
    const bool by_planes = p->sink.format.layout == PX_PLANAR || p->sink.format.layout == PX_ONE_PLANE;
    return given.height == own->height && given.width == own->width &&
           !memcmp(given.pixel_strides, own->pixel_strides, sizeof own->pixel_strides) &&
           !memcmp(given.row_strides, own->row_strides, sizeof own->row_strides) &&
           (given.channel_stride == own->channel_stride || by_planes) &&
           given.planar_target == own->planar_target && given.threads == own->threads &&
           (given.contiguous || p->filter.route.walker != PX_PICK_PLANES);
}

/* Estimates a filter's work as the bytes that it reads, plus a quarter for each product. */
static double work_of(const px_filter *f, const px_geometry *g) {
    const px_plan *plan = &f->plan;
    const double height = plan->y.outputs, width = plan->x.outputs;
    const double span = width * (double)g->x.step / (double)g->x.unit;
    const double rows_read = height * PX_MIN((double)g->y.step / (double)g->y.unit, plan->y.taps);
    const double products = plan->vertical_first ? height * (span * plan->y.taps + width * plan->x.taps)
                                                 : width * (rows_read * plan->x.taps + height * plan->y.taps);
    return (double)(f->channels * px_width(plan->source)) * (rows_read * span + products / 4);
}

/* Threads should share a filter's rows in multiples of this, since a part of a band costs as much as all. */
static size_t row_multiple_of(const px_filter *f) {
    const px_horizontal horizontal = f->route.horizontal;
    const bool banded =
        f->route.walker == PX_VERTICAL_FIRST && (horizontal == PX_PERMUTED || horizontal == PX_TRANSPOSED);
    /* A source that gathers its rows stages whole blocks of them. */
    const size_t staged = f->source.gathers ? f->source.block_rows / (size_t)f->plan.y.taps : 0;
    return px_round_up(PX_MAX(staged, 1), banded ? f->band : 2);
}

static bool only_copies(const px_filter *f) {
    const px_axis *y = &f->plan.y;
    if (f->route.walker != PX_PICK || f->route.horizontal != PX_ROWS || f->source.samples.rows) return false;
    int32_t misses = 0;
    for (int32_t o = 0; o < y->outputs; o++) misses |= y->first[o] - y->first[0] - o;
    return !misses;
}

/* Adds a stage, and makes the tiles large enough for its bands. `g` is the geometry of its plane as stored.
 */
static void add_stage(px_pipeline *p, px_tile_format *format, px_stage stage, const px_geometry *g) {
    const px_filter *f = stage.filter;
    px_workload *w = &p->workload;
    stage.scratch = px_reserve(&w->scratch_bytes, f->scratch_bytes);
    stage.copies = only_copies(f);
    p->stages[p->stage_count++] = stage;
    w->work += (double)p->planes * work_of(f, g);
    w->row_multiple = PX_MAX(w->row_multiple, row_multiple_of(f));
    format->rows = PX_MAX(format->rows, f->band), format->pixels = f->strips->end;
}

static bool prepare_filter(px_filter *f, px_filter_job filtering, const px_view *view, bool memory_bound) {
    filtering.kernels = px_active_kernels(), filtering.plan = &f->plan;
    px_samples samples;
    const bool ready = px_list_samples(&samples, &f->plan, &filtering, view) &&
                       px_filter_prepare(f, filtering, memory_bound);
    f->source.samples = samples; /* The source frees the lists, even if something has failed. */
    size_t widest = 0;
    for (size_t i = 0; ready && i < f->strip_count; i++) widest = PX_MAX(widest, f->strips[i].span);
    return ready && px_prepare_staging(&f->source, f->kernels, view, widest, &f->scratch_bytes);
}

/* ---- Sources that are filtered as they are stored, and transposed afterwards ---- */

static px_geometry stored_geometry(const px_pipeline *p, px_geometry g) {
    const px_extent y = g.y;
    if (p->turned) g.y = g.x, g.x = y;
    return g;
}

/* Exchanges a plan's axes. The same axis is still filtered first, so every byte of the result stays. */
static void transpose_plan(px_plan *plan) {
    const px_axis y = plan->y;
    plan->y = plan->x, plan->x = y;
    plan->vertical_first = plan->arithmetic != PX_COPY && !plan->vertical_first;
}

/* Exchanges the axes of a plan whose passes commute. The passes keep their order in memory, and so the fast
 * routes that an upright image has. */
static void exchange_taps(px_plan *plan) {
    const px_axis y = plan->y, x = plan->x;
    plan->y = x, plan->y.shift = y.shift, plan->y.rounder = y.rounder;
    plan->x = y, plan->x.shift = x.shift, plan->x.rounder = x.rounder;
}

/* Threads share whole strips, so each is to get the same number of them. */
static size_t turned_tile_rows(const px_pipeline *p, size_t rows) {
    const size_t most = p->geometry.turned ? TURNED_FRAME_ROWS : TURNED_ARRAY_ROWS;
    const size_t strips = px_round_up(px_divide_up(rows, most), (size_t)p->layout.threads);
    return PX_MAX(px_round_up(px_divide_up(rows, strips), PX_TURNED_SIDE), FEWEST_TURNED_ROWS);
}

static size_t strip_width(const px_pipeline *p, const px_plan *plan, size_t channels) {
    const size_t widest = px_strip_width(plan, channels), outputs = (size_t)plan->x.outputs;
    if (p->turned) return PX_MIN(widest, p->whole ? turned_tile_rows(p, outputs) : TURNED_BAND_ROWS);
    if (!p->layout.row_strides[0]) return widest;
    const double step = (double)p->geometry.x.step / (double)p->geometry.x.unit;
    const double bytes = (double)(outputs * channels * px_width(plan->source)) * PX_MIN(step, plan->x.taps);
    return PX_MIN(widest, px_divide_up(outputs, (size_t)(bytes / TRANSPOSED_STRIP_BYTES) + 1));
}

/* Sizes the tiles. The columns of a filter's strip become the rows of a tile. */
static void turn_tiles(px_pipeline *p, px_tile_format *format) {
    p->workload.row_multiple = format->pixels;
    format->rows = px_round_up(format->pixels, PX_TURNED_SIDE);
    format->pixels = PX_MIN(px_round_up((size_t)p->geometry.x.kept, PX_TURNED_SIDE), TURNED_TILE_COLUMNS);
    /* A tile may start anywhere in a strip, and its rounded height may then pass the strip's end. */
    const size_t longest = format->rows + PX_TURNED_SIDE;
    for (px_stage *stage = p->stages; stage < p->stages + p->stage_count; stage++)
        stage->turned =
            px_reserve_rows(&p->workload.scratch_bytes, PX_TURNED_COLUMNS,
                            longest * stage->filter->channels * px_width(stage->filter->plan.result));
}

/* ---- Arrays ---- */

/* An array must give the bytes of its dense copy, which fixes the order of its passes. Where that order makes
 * no difference, the smaller of the source and the result is the one that is transposed. */
static bool turns_result(const px_pipeline *p, const px_resample_job *job) {
    const px_geometry *g = &p->geometry;
    const px_view *source = &job->source.planes[0];
    const px_pattern pixels = {px_width(p->filter.plan.source), (size_t)job->resampling->channels,
                               source->pixel_stride, source->channel_stride, false};
    const double shrinking = (double)g->y.step / (double)g->y.unit * (double)g->x.step / (double)g->x.unit;
    return px_is_transposed(&pixels, source) && shrinking > 1 && px_passes_commute(&p->filter.plan);
}

/* The planes of a planar source are filtered as they are, and the sink interleaves them if it must. If they
 * are enlarged, it is cheaper to interleave the source. Any other source is filtered as whole pixels too. */
static px_tile_layout array_tile_layout(const px_pipeline *p, const px_resample_job *job) {
    const px_view *source = &job->source.planes[0];
    const size_t channels = (size_t)job->resampling->channels;
    const bool planar = source->pixel_stride == (ptrdiff_t)px_width(p->filter.plan.source) ||
                        px_magnitude(source->channel_stride) > px_magnitude(source->pixel_stride);
    if (channels == 1 || !planar) return PX_INTERLEAVED;
    if (p->layout.planar_target) return PX_ONE_PLANE;
    const bool shrinks = p->geometry.y.shrinks || p->geometry.x.shrinks;
    return shrinks && channels <= PX_MOST_INTERLEAVED ? PX_PLANAR : PX_INTERLEAVED;
}

static bool prepare_array(px_pipeline *p, const px_resample_job *job, px_tile_format *format) {
    const px_resampling *spec = job->resampling;
    const px_plan *plan = &p->filter.plan;
    if ((p->turned = turns_result(p, job))) exchange_taps(&p->filter.plan);
    const px_view stored = px_plane_to_filter(p, job, 0), *source = &stored;
    const px_geometry g = stored_geometry(p, p->geometry);
    const size_t channels = (size_t)spec->channels, width = px_width(plan->source);
    format->layout = p->turned ? PX_INTERLEAVED : array_tile_layout(p, job);
    const bool by_planes = format->layout != PX_INTERLEAVED;
    const size_t together = by_planes ? 1 : channels;
    /* Routes for many small planes take them all at once, and so need the sink to treat them all alike. */
    const bool plain_planes = format->layout == PX_ONE_PLANE && source->pixel_stride == (ptrdiff_t)width &&
                              (plan->arithmetic != PX_COPY || !spec->sink.gain) && !spec->sink.swap_rb &&
                              !spec->sink.patching.side && !px_is_padded(&p->geometry);
    const px_filter_job filtering = {.pixels = {width, together, source->pixel_stride,
                                                by_planes ? 0 : source->channel_stride,
                                                spec->sink.swap_rb && !by_planes},
                                     .strip = strip_width(p, plan, together),
                                     .planes = plain_planes ? channels : 1,
                                     .contiguous = p->layout.contiguous,
                                     .height = (size_t)g.y.input,
                                     .width = (size_t)g.x.input,
                                     .supplied = !job->conversion                  ? 0
                                                 : job->conversion->colours.turned ? TURNED_BAND_ROWS
                                                                                   : CONVERTED_ROWS};
    const double results = (double)job->items * (double)channels * plan->y.outputs * plan->x.outputs;
    if (!prepare_filter(&p->filter, filtering, source, plan->result == PX_F32 && results > MANY_FLOATS))
        return false;
    if (p->filter.route.across_planes) format->layout = PX_INTERLEAVED;
    if (format->layout == PX_ONE_PLANE) p->planes = channels;
    format->type = plan->result;
    format->reversed = p->filter.source.reversed, format->swapped = p->filter.source.seen.swapped;
    for (size_t c = 0; c < (format->layout == PX_PLANAR ? channels : 1); c++)
        add_stage(p, format, (px_stage){.filter = &p->filter, .channel = c}, &g);
    if (p->turned) turn_tiles(p, format);
    return true;
}

/* ---- Frames ---- */

static bool prepare_plane(px_filter *f, const px_resample_job *job, size_t plane, const px_geometry *g,
                          ptrdiff_t pair_distance, size_t strip) {
    const px_view view = px_stored_plane(&job->source, plane, &job->resampling->colours);
    const px_filter_job filtering = {
        .pixels = {px_width(f->plan.source), pair_distance ? 2 : 1, view.pixel_stride, pair_distance, false},
        .strip = strip,
        .planes = 1,
        .height = (size_t)g->y.input,
        .width = (size_t)g->x.input};
    return prepare_filter(f, filtering, &view, false);
}

static bool prepare_frame(px_pipeline *p, const px_resample_job *job, px_tile_format *format) {
    const px_resampling *spec = job->resampling;
    const ptrdiff_t distance = p->layout.channel_stride, *strides = p->layout.pixel_strides,
                    *row_strides = p->layout.row_strides;
    const px_geometry upright_chroma = px_chroma_geometry(spec, &p->geometry);
    const px_geometry luma = stored_geometry(p, p->geometry), chroma = stored_geometry(p, upright_chroma);
    const size_t planes = spec->colours.conversion == PX_LUMA ? 0 : distance ? 1 : 2;
    const size_t filters =
        strides[1] == strides[2] && row_strides[1] == row_strides[2] ? PX_MIN(planes, 1) : planes;
    if (!(p->chroma_filters = px_allocate_zeros(filters, sizeof(px_filter)))) return false;
    p->chroma_filter_count = filters;

    /* All planes are cut into the same strips, which must be narrow enough for each. */
    if (p->turned) transpose_plan(&p->filter.plan);
    size_t strip = strip_width(p, &p->filter.plan, 1);
    for (px_filter *f = p->chroma_filters; f < p->chroma_filters + filters; f++) {
        if (!px_plan_init(&f->plan, &upright_chroma)) return false;
        if (p->turned) transpose_plan(&f->plan);
        strip = PX_MIN(strip, px_strip_width(&f->plan, distance ? 2 : 1));
    }
    if (!prepare_plane(&p->filter, job, 0, &luma, 0, strip)) return false;
    add_stage(p, format, (px_stage){.filter = &p->filter}, &luma);
    for (size_t i = 0; i < planes; i++) {
        px_filter *f = &p->chroma_filters[i % filters];
        if (i < filters && !prepare_plane(f, job, 1 + i, &chroma, distance, strip)) return false;
        add_stage(p, format, (px_stage){.filter = f, .plane = 1 + i}, &chroma);
    }
    format->layout = distance ? PX_PAIRED_FRAME : PX_FRAME, format->colours = &spec->colours;
    format->reversed = filters && p->chroma_filters->source.reversed;
    p->luma_in_place = !p->turned && p->stages->copies && !p->filter.source.capacity;
    format->raised[0] = p->filter.route.arithmetic != PX_COPY;
    format->raised[1] = filters && p->chroma_filters->route.arithmetic != PX_COPY;
    if (p->turned) turn_tiles(p, format);
    return true;
}

/* ---- Frames that are converted first ---- */

static bool prepare_converted(px_pipeline *p, const px_resample_job *job, px_tile_format *format) {
    const px_filter *f = &p->filter;
    px_resample_job of_image = *job;
    of_image.source.planes[0] =
        (px_view){.channel_stride = 1, .pixel_stride = (ptrdiff_t)job->resampling->channels};
    if (!prepare_array(p, &of_image, format)) return false;
    if (!(p->converters = px_allocate_zeros(f->strip_count, sizeof(px_converter)))) return false;
    int32_t top, bottom;
    px_samples_read(&f->plan.y, 0, (size_t)f->plan.y.outputs, &top, &bottom);
    for (size_t s = 0; s < f->strip_count; s++) {
        px_converter *converter = &p->converters[s];
        memcpy(&converter->resampling, job->conversion,
               sizeof(px_resampling)); /* converters_suit compares bytes. */
        converter->resampling.fit = (px_fit){.name = PX_STRETCH,
                                             .anchor = PX_AT_CORNER,
                                             .size = {bottom - top, (int32_t)f->strips[s].span},
                                             .cover = {job->height, job->width},
                                             .corner = {-top, -f->strips[s].origin}};
        const px_resample_job part = px_conversion_job(job, converter);
        if (!(converter->pipeline = px_pipeline_new(&part))) return false;
        converter->scratch =
            px_reserve(&p->workload.scratch_bytes, converter->pipeline->workload.scratch_bytes);
        p->workload.work += converter->pipeline->workload.work;
    }
    return true;
}

/* ---- All sources ---- */

static bool prepare(px_pipeline *p, const px_resample_job *job) {
    const px_resampling *spec = job->resampling;
    const px_geometry *g = &p->geometry;
    px_tile_format format = {.type = PX_U8, .channels = (size_t)spec->channels};
    px_image target = job->target;
    p->filter.kernels = px_active_kernels(), p->planes = 1, p->turned = g->turned && g->y.kept;
    p->workload = (px_workload){.rows = (size_t)PX_MAX(g->y.kept, 1),
                                .row_multiple = 1,
                                .work = (double)g->size[0] * g->size[1] * (double)spec->channels *
                                        (double)px_width(spec->sink.type)};
    if (g->y.kept &&
        !(px_plan_init(&p->filter.plan, g) && (job->conversion            ? prepare_converted
                                               : spec->colours.conversion ? prepare_frame
                                                                          : prepare_array)(p, job, &format)))
        return false;
    p->workload.images = p->planes;
    if (!p->turned && format.rows)
        format.rows = px_tile_rows(&spec->sink, format.rows, p->workload.row_multiple);
    /* Such a job runs on channels-last copies of its source and its target. */
    if (p->filter.route.across_planes) target.planes[0].pixel_stride *= (ptrdiff_t)spec->channels;
    return px_sink_init(&p->sink, &spec->sink, &format, &target, &p->workload.scratch_bytes);
}

static px_pipeline *new_pipeline(const px_resample_job *job, bool whole) {
    px_pipeline *p = px_allocate_zeros(1, sizeof *p);
    if (!p) return NULL;
    p->geometry = px_geometry_of(job->resampling, job->height, job->width, job->box);
    p->layout = layout_of(job, &p->geometry), p->whole = whole;
    if (prepare(p, job)) return p;
    px_pipeline_free(p);
    return NULL;
}

px_pipeline *px_pipeline_new(const px_resample_job *job) { return new_pipeline(job, false); }
px_pipeline *px_whole_pipeline_new(const px_resample_job *job) { return new_pipeline(job, true); }

void px_pipeline_free(px_pipeline *p) {
    if (!p) return;
    for (size_t s = 0; p->converters && s < p->filter.strip_count; s++)
        px_pipeline_free(p->converters[s].pipeline);
    px_free(p->converters);
    for (size_t i = 0; i < p->chroma_filter_count; i++) px_filter_free(&p->chroma_filters[i]);
    px_filter_free(&p->filter), px_sink_free(&p->sink), px_free(p->chroma_filters), px_free(p);
}

size_t px_pipeline_bytes(const px_pipeline *p) {
    size_t bytes =
        px_allocated_bytes(p) + px_allocated_bytes(p->chroma_filters) + px_allocated_bytes(p->converters);
    for (size_t s = 0; p->converters && s < p->filter.strip_count; s++)
        bytes += px_pipeline_bytes(p->converters[s].pipeline);
    for (size_t i = 0; i < p->chroma_filter_count; i++) bytes += px_filter_bytes(&p->chroma_filters[i]);
    return bytes + px_filter_bytes(&p->filter) + px_sink_bytes(&p->sink);
}

void px_pipeline_name(char name[PX_NAME_BYTES], const px_pipeline *p) {
    px_name_route(name, p->filter.kernels, p->filter.route);
}
