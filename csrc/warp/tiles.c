/* Walks the result of a warp. Each band of a cell is cut into runs that lie alike: inside the source, outside
 * it, or across its edge. A run is then made in blocks, each of which is one tile of the sink.
 *
 * The kernels never test a tap. Across an edge they are given positions that are clamped to where they may
 * read, and the few outputs that this moved are then made again one by one, or padded. */
#include "plan.h"

enum { ROOM = PX_BLOCK_OUTPUTS + PX_WARP_SLACK };
/* The source is prefetched for the outputs this many rows below. */
enum { ROWS_AHEAD = 4 };

typedef enum {
    INSIDE,
    OUTSIDE,
    ACROSS_EDGE,
    CLAMPED, /* across a replicated border that clamping alone gives */
    GENERAL  /* every output is made by itself, in 64 bits */
} lie;

/* A thread's scratch memory. */
typedef struct {
    int32_t offsets[ROOM], fractions[2][ROOM], positions[2][ROOM], confined[2][ROOM];
    uint8_t places[ROOM];
    px_point points[PX_BLOCK_OUTPUTS];
    size_t point_count;
    px_mapping mapping;
    const px_warp_plan *plan;
    size_t item;
    char *scratch;
} walk;

size_t px_warp_workspace_bytes(void) { return sizeof(walk); }

static px_region region_of(const walk *w, const px_area *area) {
    return (px_region){.item = w->item,
                       .y = (size_t)area->begin[1],
                       .x = (size_t)area->begin[0],
                       .rows = px_side_of(area, 1),
                       .pixels = px_side_of(area, 0)};
}

static void pad(const walk *w, px_area area) {
    if (area.begin[0] >= area.end[0] || area.begin[1] >= area.end[1]) return;
    const px_region region = region_of(w, &area);
    px_pad(&w->plan->sink, &w->plan->job->target, &region);
}

static lie lie_of(const walk *w, const px_area *area) {
    const px_warp_plan *plan = w->plan;
    const px_position_range range = px_range_of(&w->mapping, area);
    bool inside = !range.has_gaps;
    for (int axis = 0; axis < 2; axis++) {
        const bool is_far =
            range.high[axis] < (double)plan->near[axis][0] || range.low[axis] > (double)plan->near[axis][1];
        if (plan->is_constant ? is_far : range.low[axis] > range.high[axis]) return OUTSIDE;
        inside &= range.low[axis] >= plan->inside.low[axis] && range.high[axis] <= plan->inside.high[axis];
    }
    /* Gaps are clamped to outside the source, where only a constant border pads. */
    if (!plan->is_fast || range.wraps || (range.has_gaps && !plan->is_constant)) return GENERAL;
    return inside ? INSIDE : !plan->is_constant && plan->clamping_replicates ? CLAMPED : ACROSS_EDGE;
}

/* ---- Sampling ---- */

static px_plane plane_of(const walk *w, size_t part) {
    px_plane plane = w->plan->parts[part].plane;
    plane.view = px_item_of(plane.view, w->item);
    return plane;
}

/* The two channels of a part of chroma go to two planes of the tile. */
static px_view samples_of(const walk *w, const px_tile *tile, size_t part) {
    px_view samples = tile->planes[part];
    if (part == 1 && w->plan->part_count == 2) samples.channel_stride = tile->planes[2].data - samples.data;
    return samples;
}

static int32_t position_at(const px_positions *p, int axis, size_t column, size_t row) {
    return (int32_t)((uint32_t)p->columns[axis][row * p->stride + column] + (uint32_t)p->rows[axis][row]);
}

static ptrdiff_t distance_ahead(const px_positions *p, const px_plane *plane) {
    const ptrdiff_t strides[2] = {plane->view.pixel_stride, plane->view.row_stride};
    const double scale = p->height > 1 ? ROWS_AHEAD / ((double)(p->height - 1) * PX_PIXEL) : 0;
    uint64_t distance = 0;
    for (int axis = 0; axis < 2; axis++) {
        const double moved = (double)position_at(p, axis, 0, p->height - 1) - position_at(p, axis, 0, 0);
        const int64_t pixels = (int64_t)px_rint(moved * scale) >> plane->grid.shift[axis];
        distance += (uint64_t)pixels * (uint64_t)strides[axis];
    }
    return (ptrdiff_t)distance;
}

static px_warp_taps locate(walk *w, const px_positions *positions, const px_plane *plane, bool replicates) {
    const px_warp_slots *kernels = &w->plan->kernels->warp;
    const px_interpolation filter = w->plan->job->warping->interpolation;
    const px_warp_taps taps = {w->offsets, {w->fractions[0], w->fractions[1]}};
    const size_t count = positions->width * positions->height;
    const bool cubic_bytes = filter == PX_BICUBIC && plane->type == PX_U8;
    if (filter == PX_BILINEAR && plane->type == PX_U8)
        kernels->locate_pairs(taps, positions, plane, replicates);
    else if (cubic_bytes)
        kernels->locate(taps, positions, plane, 1, (PX_CUBIC_FRACTIONS - 1) * sizeof *px_cubic_weights);
    else
        kernels->locate(taps, positions, plane, 0, filter == PX_NEAREST ? 0 : PX_PIXEL - 1);
    /* The last vector of the last row reads on past the block. */
    const int32_t valid = w->offsets[0];
    for (size_t i = 0; i < PX_WARP_SLACK / 2; i++) w->offsets[count + i] = valid;
    return taps;
}

static void run_kernels(walk *w, const px_tile *tile, const px_positions *positions, bool replicates,
                        bool roomy) {
    for (size_t i = 0; i < w->plan->part_count; i++) {
        const px_part *part = &w->plan->parts[i];
        px_plane plane = plane_of(w, i);
        px_sampling_job job = {.plane = &plane,
                               .loads = &part->loads,
                               .taps = locate(w, positions, &plane, replicates),
                               .samples = samples_of(w, tile, i),
                               .width = positions->width,
                               .height = positions->height,
                               .roomy = roomy,
                               .ahead = distance_ahead(positions, &plane)};
        const size_t passes = part->together ? 1 : plane.channels;
        plane.channels /= passes;
        part->kernel(&job);
        for (size_t c = 1; c < passes; c++) {
            plane.view.data += plane.view.channel_stride, job.samples.data += job.samples.channel_stride;
            part->kernel(&job);
        }
    }
}

static void sample_points(const walk *w, const px_tile *tile) {
    const px_warping *warping = w->plan->job->warping;
    const bool has_border = w->plan->is_constant && !warping->colours.conversion;
    for (size_t i = 0; w->point_count && i < w->plan->part_count; i++) {
        const px_plane plane = plane_of(w, i);
        w->plan->kernels->warp.points(&(px_points_job){&plane, warping->interpolation,
                                                       has_border ? warping->border_pixel : NULL, w->points,
                                                       w->point_count, samples_of(w, tile, i)});
    }
}

/* ---- Edges ---- */

static bool has_tap_inside(const px_warp_plan *plan, const int64_t position[2]) {
    const px_warping *warping = plan->job->warping;
    for (int axis = 0; axis < 2; axis++) {
        const int64_t pixel = position[axis] >> 16;
        if (position[axis] < plan->near[axis][0] || position[axis] > plan->near[axis][1]) return false;
        const bool has_one_tap = warping->interpolation != PX_NEAREST &&
                                 !px_fraction_of(position[axis], warping->type, warping->interpolation);
        if (has_one_tap && (pixel < 0 || pixel >= px_source_side(plan->job, axis))) return false;
    }
    return true;
}

/* Lists the next point, whose position is set, unless it is padding. */
static px_place_of_taps list_point(walk *w, size_t column, size_t row) {
    px_point *point = &w->points[w->point_count];
    if (w->plan->is_constant && !has_tap_inside(w->plan, point->position)) return PX_OUTSIDE;
    point->column = (uint16_t)column, point->row = (uint16_t)row, w->point_count++;
    return PX_ON_EDGE;
}

static void list_every_output(walk *w, const px_area *area) {
    for (size_t row = 0, at = 0; row < px_side_of(area, 1); row++)
        for (size_t column = 0; column < px_side_of(area, 0); column++, at++) {
            const bool exists =
                px_position_of(&w->mapping, area->begin[0] + (int32_t)column, area->begin[1] + (int32_t)row,
                               w->points[w->point_count].position);
            w->places[at] = (uint8_t)(exists ? list_point(w, column, row) : PX_OUTSIDE);
        }
}

/* The first of places at..end that is this one, or else `end`. */
static size_t find_place(const walk *w, size_t at, size_t end, px_place_of_taps place) {
    const uint8_t *found = memchr(w->places + at, (int)place, end - at);
    return found ? (size_t)(found - w->places) : end;
}

static void list_edge_outputs(walk *w, const px_positions *p) {
    const size_t count = p->width * p->height;
    for (size_t at = 0, row = 0; (at = find_place(w, at, count, PX_ON_EDGE)) < count; at++) {
        while (at >= (row + 1) * p->width) row++;
        for (int axis = 0; axis < 2; axis++) {
            const int32_t position = position_at(p, axis, at - row * p->width, row);
            const int32_t high = (px_source_side(w->plan->job, axis) - 1 + PX_CLAMPED_OUTSIDE) * PX_PIXEL;
            w->points[w->point_count].position[axis] =
                PX_MIN(PX_MAX(position, -PX_CLAMPED_OUTSIDE * PX_PIXEL), high);
        }
        w->places[at] = (uint8_t)list_point(w, at - row * p->width, row);
    }
}

static px_positions confine(walk *w, const px_positions *positions) {
    static const int32_t zeros[PX_BAND_ROWS] = {0};
    const px_warp_plan *plan = w->plan;
    px_position_box near;
    for (int axis = 0; axis < 2; axis++) {
        near.low[axis] = plan->is_constant ? (int32_t)plan->near[axis][0] : INT32_MIN;
        near.high[axis] = plan->is_constant ? (int32_t)plan->near[axis][1] : INT32_MAX;
    }
    plan->kernels->warp.confine((px_dense_positions){{w->confined[0], w->confined[1]}}, w->places, positions,
                                &plan->inside, &near);
    return (px_positions){{w->confined[0], w->confined[1]},
                          {zeros, zeros},
                          positions->width,
                          positions->width,
                          positions->height};
}

static void pad_outside_outputs(const walk *w, const px_area *area) {
    const size_t width = px_side_of(area, 0), count = width * px_side_of(area, 1);
    for (size_t at = 0, row = 0; (at = find_place(w, at, count, PX_OUTSIDE)) < count;) {
        while (at >= (row + 1) * width) row++;
        const size_t first = at;
        while (at < (row + 1) * width && w->places[at] == PX_OUTSIDE) at++;
        const int32_t x = area->begin[0] + (int32_t)(first - row * width), y = area->begin[1] + (int32_t)row;
        pad(w, (px_area){{x, y}, {x + (int32_t)(at - first), y + 1}});
    }
}

/* The weight of the taps that are inside the source, in 16384ths. */
static int32_t coverage_of(const px_warp_job *job, const px_point *point) {
    const px_interpolation filter = job->warping->interpolation;
    int32_t sums[2] = {0, 0};
    for (int axis = 0; axis < 2; axis++) {
        const int32_t fraction = px_fraction_of(point->position[axis], PX_U8, filter);
        for (int tap = 0; tap < (filter == PX_BICUBIC ? 4 : 2); tap++) {
            const int64_t pixel = (point->position[axis] >> 16) + tap - (filter == PX_BICUBIC);
            if (pixel >= 0 && pixel < px_source_side(job, axis))
                sums[axis] += px_byte_weight(filter, fraction, tap);
        }
    }
    return (sums[0] * sums[1] + 8192) >> 14;
}

/* Converts a frame's tile, blends its edge with the constant border, and writes it. */
static void write_faded(const walk *w, px_tile *tile) {
    const px_warp_plan *plan = w->plan;
    const px_warping *warping = plan->job->warping;
    px_tile converted;
    converted.region = tile->region;
    px_open_tile(&plan->finisher, &plan->job->target, &converted, w->scratch);
    tile->region.item = tile->region.y = tile->region.x = 0;
    px_write_tile(&plan->converter, &(px_image){{converted.planes[0]}}, tile, w->scratch);
    for (const px_point *point = w->points; point < w->points + w->point_count; point++) {
        const int32_t coverage = coverage_of(plan->job, point);
        for (size_t c = 0; c < (size_t)warping->channels; c++) {
            uint8_t *v = (uint8_t *)px_view_at(converted.planes[0], c, point->row, point->column).data;
            const int32_t border = (uint8_t)warping->border_pixel[warping->sink.swap_rb ? 2 - c : c];
            *v = (uint8_t)px_saturate(PX_U8, (coverage * *v + (16384 - coverage) * border + 8192) >> 14);
        }
    }
    px_write_tile(&plan->finisher, &plan->job->target, &converted, w->scratch);
}

/* ---- The walk ---- */

static void make_block(walk *w, const px_area *area, lie how) {
    const px_warp_plan *plan = w->plan;
    const bool has_edges = how == ACROSS_EDGE || how == GENERAL, fades = has_edges && plan->fades;
    const px_sink *sink = fades ? &plan->converter : &plan->sink;
    px_tile tile;
    tile.region = region_of(w, area), w->point_count = 0;
    px_open_tile(sink, &plan->job->target, &tile, w->scratch);
    if (how == GENERAL) {
        list_every_output(w, area);
    } else {
        const px_dense_positions room = {{w->positions[0], w->positions[1]}};
        const px_positions found = px_positions_in(&w->mapping, area, how == INSIDE, room);
        const bool replicates = how == CLAMPED && plan->job->warping->interpolation == PX_BILINEAR;
        const px_positions safe = how == INSIDE || replicates ? found : confine(w, &found);
        run_kernels(w, &tile, &safe, replicates, !sink->direct);
        if (has_edges) list_edge_outputs(w, &found);
    }
    sample_points(w, &tile);
    if (fades)
        write_faded(w, &tile);
    else
        px_write_tile(sink, &plan->job->target, &tile, w->scratch);
    if (has_edges) pad_outside_outputs(w, area);
}

static void make_run(walk *w, px_area run, lie how) {
    if (how == OUTSIDE) {
        pad(w, run);
        return;
    }
    /* The blocks of a run have about the same height. */
    const size_t height = px_side_of(&run, 1),
                 most = PX_MIN(PX_BLOCK_OUTPUTS / px_side_of(&run, 0), w->plan->block_rows);
    const int32_t rows = (int32_t)px_divide_up(height, px_divide_up(height, most));
    for (px_area block = run; block.begin[1] < run.end[1]; block.begin[1] = block.end[1]) {
        block.end[1] = PX_MIN(block.begin[1] + rows, run.end[1]);
        make_block(w, &block, how);
    }
}

static void make_band(walk *w, const px_area *band) {
    px_area run = *band, strip = *band;
    lie how = lie_of(w, band);
    if (how != INSIDE && how != OUTSIDE)
        for (; strip.begin[0] < band->end[0]; strip.begin[0] = strip.end[0]) {
            strip.end[0] = px_next_cut(strip.begin[0], PX_STRIP_COLUMNS, band->end[0]);
            const lie next = lie_of(w, &strip);
            if (next != how && strip.begin[0] > run.begin[0]) {
                run.end[0] = strip.begin[0];
                make_run(w, run, how);
                run.begin[0] = run.end[0], run.end[0] = band->end[0];
            }
            how = next;
        }
    make_run(w, run, how);
}

static void make_cell(walk *w, const px_area *cell) {
    px_enter_cell(&w->mapping, cell);
    for (px_area band = *cell; band.begin[1] < cell->end[1]; band.begin[1] = band.end[1]) {
        band.end[1] = px_next_cut(band.begin[1], PX_BAND_ROWS, cell->end[1]);
        make_band(w, &band);
    }
}

void px_warp_rows(const px_warp_plan *plan, size_t item, size_t top, size_t bottom, char *scratch) {
    walk *w = (walk *)(void *)(scratch + plan->workspace);
    w->plan = plan, w->item = item, w->scratch = scratch;
    px_start_mapping(&w->mapping, plan->job, plan->kernels, item);
    const int32_t width = plan->job->warping->size[1], side = w->mapping.side;
    px_area kept = w->mapping.kept, cell;
    kept.begin[1] = PX_MIN(PX_MAX(kept.begin[1], (int32_t)top), (int32_t)bottom);
    kept.end[1] = PX_MAX(PX_MIN(kept.end[1], (int32_t)bottom), kept.begin[1]);
    pad(w, (px_area){{0, (int32_t)top}, {width, kept.begin[1]}});
    for (cell.begin[1] = kept.begin[1]; cell.begin[1] < kept.end[1]; cell.begin[1] = cell.end[1]) {
        cell.end[1] = px_next_cut(cell.begin[1], side, kept.end[1]);
        pad(w, (px_area){{0, cell.begin[1]}, {kept.begin[0], cell.end[1]}});
        for (cell.begin[0] = kept.begin[0]; cell.begin[0] < kept.end[0]; cell.begin[0] = cell.end[0]) {
            cell.end[0] = px_next_cut(cell.begin[0], side, kept.end[0]);
            make_cell(w, &cell);
        }
        pad(w, (px_area){{kept.end[0], cell.begin[1]}, {width, cell.end[1]}});
    }
    pad(w, (px_area){{0, kept.end[1]}, {width, (int32_t)bottom}});
}
