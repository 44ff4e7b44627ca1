/* Makes one block of a warp's result: finds its positions, runs the kernels on each part, and writes the
 * tile. */
#include "walk.h"

/* The source is prefetched for the outputs this many rows below. */
enum { ROWS_AHEAD = 4 };

static px_plane plane_of(const px_walk *w, size_t part) {
    px_plane plane = w->plan->parts[part].plane;
    plane.view = px_item_of(plane.view, w->item);
    return plane;
}

/* Returns where a part's samples go. If one part holds both chroma planes, its two channels go to two planes
 * of the tile. */
static px_view samples_of(const px_walk *w, const px_tile *tile, size_t part) {
    px_view samples = tile->planes[part];
    if (part == 1 && w->plan->part_count == 2) samples.channel_stride = tile->planes[2].data - samples.data;
    return samples;
}

static ptrdiff_t distance_ahead(const px_positions *p, const px_plane *plane) {
    const ptrdiff_t strides[2] = {plane->view.pixel_stride, plane->view.row_stride};
    const double scale = p->height > 1 ? ROWS_AHEAD / ((double)(p->height - 1) * PX_PIXEL) : 0;
    uint64_t distance = 0;
    for (int axis = 0; axis < 2; axis++) {
        const double moved =
            (double)px_position_at(p, axis, 0, p->height - 1) - px_position_at(p, axis, 0, 0);
        const int64_t pixels = (int64_t)px_rint(moved * scale) >> plane->grid.shift[axis];
        distance += (uint64_t)pixels * (uint64_t)strides[axis];
    }
    return (ptrdiff_t)distance;
}

static void locate(px_walk *w, px_warp_taps taps, const px_positions *positions, const px_plane *plane,
                   bool replicates) {
    const px_warp_slots *kernels = &w->plan->kernels->warp;
    const px_interpolation filter = w->plan->job->warping->interpolation;
    const size_t count = positions->width * positions->height;
    const bool cubic_bytes = filter == PX_BICUBIC && plane->type == PX_U8;
    if (filter == PX_BILINEAR && plane->type == PX_U8)
        kernels->locate_pairs(taps, positions, plane, replicates);
    else if (cubic_bytes)
        kernels->locate(taps, positions, plane, 1, (PX_CUBIC_FRACTIONS - 1) * sizeof *px_cubic_weights);
    else
        kernels->locate(taps, positions, plane, 0, filter == PX_NEAREST ? 0 : PX_PIXEL - 1);
    /* The kernel's last vector reads taps past the end of the block, so valid ones are put there. */
    const int32_t valid = w->offsets[0];
    for (size_t i = 0; i < PX_WARP_SLACK / 2; i++) w->offsets[count + i] = valid;
    for (int axis = 0; cubic_bytes && axis < 2; axis++)
        memset(w->fractions[axis] + count, 0, PX_WARP_SLACK / 2 * sizeof(int32_t));
}

/* Prefetches all the maps of the block below, for kernels that do not prefetch them as they run. */
static void fetch_all_maps(const px_sampling_job *job) {
    const px_next_maps *maps = &job->next_maps;
    for (size_t y = 0; maps->row_bytes && y < job->height; y++)
        for (size_t at = 0; at < job->width * sizeof(float); at += PX_CACHE_LINE)
            for (int axis = 0; axis < 2; axis++) PX_PREFETCH(maps->of[axis] + y * maps->row_bytes + at);
}

static void run_kernels(px_walk *w, const px_area *area, const px_tile *tile, const px_positions *positions,
                        px_run_kind kind, bool has_slack) {
    for (size_t i = 0; i < w->plan->part_count; i++) {
        const px_part *part = &w->plan->parts[i];
        const bool in_windows = kind == PX_RUN_IN_WINDOWS && w->windows.of[i].rows;
        px_sampling_kernel *const kernel = in_windows ? w->plan->kernels->warp.windows : part->kernel;
        px_plane plane = plane_of(w, i);
        px_sampling_job job = {.plane = &plane,
                               .loads = &part->loads,
                               .taps = {w->offsets, {w->fractions[0], w->fractions[1]}},
                               .window = &w->windows.of[i],
                               .positions = positions,
                               .samples = samples_of(w, tile, i),
                               .width = positions->width,
                               .height = positions->height,
                               .has_slack = has_slack,
                               .ahead = distance_ahead(positions, &plane)};
        if (!i) job.next_maps = px_maps_below(&w->mapping, area);
        if (!px_loads_pairs(w->plan, part)) fetch_all_maps(&job);
        if (!in_windows) locate(w, job.taps, positions, &plane, kind == PX_RUN_CLAMPED);
        const size_t passes = part->together ? 1 : plane.channels;
        if (!part->together) plane.channels = 1;
        kernel(&job);
        job.next_maps.row_bytes = 0;
        for (size_t c = 1; c < passes; c++) {
            plane.view.data += plane.view.channel_stride, job.samples.data += job.samples.channel_stride;
            kernel(&job);
        }
    }
}

static void sample_points(const px_walk *w, const px_tile *tile) {
    const px_warping *warping = w->plan->job->warping;
    const bool has_border = w->plan->is_constant && !warping->colours.conversion;
    for (size_t i = 0; w->point_count && i < w->plan->part_count; i++) {
        const px_plane plane = plane_of(w, i);
        w->plan->kernels->warp.points(&(px_points_job){&plane, warping->interpolation,
                                                       has_border ? warping->border_pixel : NULL, w->points,
                                                       w->point_count, samples_of(w, tile, i)});
    }
}

void px_make_block(px_walk *w, const px_area *area, px_run_kind kind) {
    const px_warp_plan *plan = w->plan;
    const bool has_edges = kind == PX_RUN_ACROSS_EDGE || kind == PX_RUN_GENERAL,
               blends_border = has_edges && plan->blends_border;
    const px_sink *sink = blends_border ? &plan->converter : &plan->sink;
    px_tile tile;
    tile.region = px_region_of(w, area), w->point_count = 0;
    px_open_tile(sink, &plan->job->target, &tile, w->scratch);
    if (kind == PX_RUN_GENERAL) {
        px_list_every_output(w, area);
    } else {
        const px_dense_positions room = {{w->positions[0], w->positions[1]}};
        const bool inside = kind == PX_RUN_INSIDE || kind == PX_RUN_IN_WINDOWS;
        const px_positions found = px_positions_in(&w->mapping, area, inside, room);
        const bool replicates = kind == PX_RUN_CLAMPED && plan->job->warping->interpolation == PX_BILINEAR;
        const px_positions safe = inside || replicates ? found : px_clamp_positions(w, &found);
        if (!has_edges || memchr(w->places, PX_INSIDE, found.width * found.height))
            run_kernels(w, area, &tile, &safe, kind, !sink->direct);
        if (has_edges) px_list_edge_outputs(w, &found);
    }
    sample_points(w, &tile);
    if (blends_border)
        px_write_with_border(w, &tile);
    else
        px_write_tile(sink, &plan->job->target, &tile, w->scratch);
    if (has_edges) px_pad_outside_outputs(w, area);
}
