#include "plan.h"

/* The kernels hold positions in int32, with sixteen bits of fraction. */
enum { LONGEST_FAST_SIDE = 32000 };
enum { PAIR_LOAD_BYTES = 8, SMALLEST_PAGE = 4096 };
/* If a pixel has more bytes than this, a block has a single row, which bounds the sink's buffers. */
enum { LARGE_PIXEL_BYTES = 256 };

static ptrdiff_t magnitude(ptrdiff_t stride) { return stride < 0 ? -stride : stride; }
static ptrdiff_t stride_of(const px_plane *p, int axis) {
    return axis ? p->view.row_stride : p->view.pixel_stride;
}

static bool has_dense_channels(const px_plane *p) {
    return p->channels == 1 || p->view.channel_stride == (ptrdiff_t)px_width(p->type);
}

static bool fits_int32(const px_plane *p) {
    double span = 0;
    for (int axis = 0; axis < 2; axis++) span += (double)magnitude(stride_of(p, axis)) * p->size[axis];
    return span < INT32_MAX && PX_MAX(p->size[0], p->size[1]) <= LONGEST_FAST_SIDE;
}

/* Plans the loads of pairs of taps that are neighbours along `axis`, or returns false if one load cannot hold
 * such a pair.
 *
 * A load reads a few bytes more than its pair. The line that comes first in memory reads them after its pair,
 * and the other line before, so that they lie between the two pairs, inside the image. If the lines are too
 * close for that, or an unmapped page could lie between them, both read the bytes that follow, and `margins`
 * keeps the kernel away from the end of the line. */
static bool plan_pair_loads(px_part *part, size_t pair_run, int axis, size_t channels) {
    const px_plane *p = &part->plane;
    const ptrdiff_t step = stride_of(p, axis), line_stride = stride_of(p, !axis);
    const ptrdiff_t spread = (ptrdiff_t)(channels - 1) * p->view.channel_stride;
    const ptrdiff_t spare = PAIR_LOAD_BYTES - (magnitude(step) + magnitude(spread) + 1);
    if (spare < 0 || !step) return false;
    const bool reads_between = magnitude(line_stride) >= PAIR_LOAD_BYTES &&
                               magnitude(line_stride) - magnitude(step) * (p->size[axis] - 1) < SMALLEST_PAGE;
    if (!reads_between)
        part->margins[axis][step > 0] = (int32_t)px_divide_up((size_t)spare, (size_t)magnitude(step));
    part->loads.turned = axis;
    for (int line = 0; line < 2; line++) {
        const bool is_later = line == (line_stride > 0);
        const ptrdiff_t start = PX_MIN(step, 0) + PX_MIN(spread, 0) - (reads_between && is_later ? spare : 0);
        part->loads.starts[line] = line * line_stride + start;
        for (size_t i = 0; i < 16; i++) {
            const size_t c = PX_MIN(i / 4, channels - 1), tap = pair_run == 1 ? i % 2 : i / 2 % 2,
                         output = pair_run == 1 ? i / 2 % 2 : i % 2;
            part->loads.shuffles[line][i] =
                (uint8_t)((ptrdiff_t)(PAIR_LOAD_BYTES * output) + (ptrdiff_t)tap * step +
                          (ptrdiff_t)c * p->view.channel_stride - start);
        }
    }
    return true;
}

static void choose(px_part *part, px_sampling_kernel *kernel, const char *name, bool together) {
    part->kernel = kernel, part->kernel_name = name, part->together = together;
}

static void choose_byte_kernel(px_part *part, const px_kernels *kernels, bool cubic, bool may_interleave) {
    const px_plane *p = &part->plane;
    const ptrdiff_t step = p->view.pixel_stride;
    if (cubic && kernels->warp.bicubic_pixels && may_interleave && p->channels > 2 && p->channels <= 4 &&
        (step == 3 || step == 4) && (ptrdiff_t)(p->channels - 1) * magnitude(p->view.channel_stride) < step) {
        choose(part, kernels->warp.bicubic_pixels, "pixels", true);
        part->margins[0][1] = step == 3 ? 2 : 1;
        return;
    }
    const size_t counts[] = {p->channels <= 4 ? p->channels : 1, 1};
    for (int i = 0; i < 2; i++)
        for (int axis = 0; axis < 2; axis++)
            if (plan_pair_loads(part, kernels->pair_run, axis, counts[i])) {
                choose(part, kernels->warp.pairs[cubic], "pairs", counts[i] == p->channels);
                part->may_use_windows =
                    !cubic && !axis && counts[i] <= 2 && magnitude(p->view.pixel_stride) <= 4;
                return;
            }
    if (may_interleave && has_dense_channels(p))
        choose(part, kernels->warp.deep_bytes[cubic], "channels", true);
}

static void choose_float_kernel(px_part *part, const px_kernels *kernels, bool cubic, bool may_interleave) {
    const px_plane *p = &part->plane;
    const ptrdiff_t step = p->view.pixel_stride, width = (ptrdiff_t)px_width(p->type);
    /* The kernel loads four channels, so with fewer it reads into the next pixel in memory. */
    const bool has_neighbour =
        magnitude(step) >= (ptrdiff_t)p->channels * width && magnitude(step) <= 4 * width;
    if (may_interleave && p->channels > 1 && has_dense_channels(p) && (p->channels >= 4 || has_neighbour)) {
        choose(part, kernels->warp.blocks[p->type][cubic], "blocks", true);
        part->margins[0][step > 0] = p->channels < 4;
    } else {
        choose(part, kernels->warp.lanes[p->type][cubic], "lanes",
               !may_interleave && px_is_deep_chroma_pair(p));
    }
}

static void add_part(px_warp_plan *plan, px_view view, size_t channels, bool is_chroma) {
    const px_warping *w = plan->job->warping;
    const bool nearest = w->interpolation == PX_NEAREST, cubic = w->interpolation == PX_BICUBIC;
    px_part *part = &plan->parts[plan->part_count++];
    px_plane *p = &part->plane;
    *part = (px_part){
        .plane = {.view = view, .type = w->type, .channels = channels, .spare_bits = w->colours.spare_bits}};
    for (int axis = 0; axis < 2; axis++) {
        const bool halved = is_chroma && w->colours.halved[1 - axis];
        const int32_t moved = nearest ? w->colours.repeated[1 - axis] * (PX_PIXEL / 2)
                                      : (w->colours.sited[1 - axis] - 1) * (PX_PIXEL / 2) +
                                            px_warp_bias(w->type, w->interpolation);
        p->size[axis] = (int32_t)(((int64_t)px_source_side(plan->job, axis) + halved) >> halved);
        p->grid.shift[axis] = halved, p->grid.add[axis] = nearest * (PX_PIXEL / 2) + halved * moved;
    }
    if (!fits_int32(p)) return;
    if (nearest)
        choose(part, plan->kernels->warp.nearest, "copy", !is_chroma && has_dense_channels(p));
    else if (p->type == PX_U8)
        choose_byte_kernel(part, plan->kernels, cubic, !w->colours.conversion);
    else if (px_has_lanes(p->type))
        choose_float_kernel(part, plan->kernels, cubic, !w->colours.conversion);
    if (!part->kernel)
        choose(part, plan->kernels->warp.scalar[p->type][cubic], "scalar",
               !is_chroma && has_dense_channels(p));
}

/* Chroma planes with equal strides become two channels of one part, however far apart they are. */
static void add_chroma(px_warp_plan *plan) {
    px_view first = plan->job->source.planes[1];
    const px_view second = plan->job->source.planes[2];
    const bool alike = first.item_stride == second.item_stride && first.row_stride == second.row_stride &&
                       first.pixel_stride == second.pixel_stride;
    first.channel_stride = (ptrdiff_t)((uintptr_t)second.data - (uintptr_t)first.data);
    add_part(plan, first, alike ? 2 : 1, true);
    if (!alike) add_part(plan, second, 1, true);
}

static void narrow_inside(px_warp_plan *plan, const px_part *part, int taps) {
    for (int axis = 0; axis < 2; axis++) {
        const int32_t *margins = part->margins[axis];
        px_narrow_box(&plan->inside, &part->plane, axis, (taps == 4) + margins[0], taps / 2 + margins[1]);
        plan->is_fast &= plan->inside.low[axis] <= plan->inside.high[axis];
        if (margins[0] || margins[1]) plan->clamping_replicates = false;
    }
    plan->may_use_windows |= part->may_use_windows;
}

void px_plan_parts(px_warp_plan *plan, const px_warp_job *job) {
    const px_warping *w = job->warping;
    const px_conversion conversion = w->colours.conversion;
    const int taps = w->interpolation == PX_NEAREST ? 1 : w->interpolation == PX_BILINEAR ? 2 : 4;
    *plan = (px_warp_plan){.job = job,
                           .kernels = px_active_kernels(),
                           .is_fast = true,
                           .is_constant = w->border == PX_CONSTANT,
                           .clamping_replicates = taps == 1 || (taps == 2 && w->type == PX_U8),
                           .inside = {{INT32_MIN, INT32_MIN}, {INT32_MAX, INT32_MAX}}};
    plan->blends_border = conversion && plan->is_constant && taps > 1;
    add_part(plan, job->source.planes[0], conversion ? 1 : (size_t)w->channels, false);
    if (conversion && conversion != PX_LUMA) add_chroma(plan);
    for (const px_part *part = plan->parts; part < plan->parts + plan->part_count && plan->is_fast; part++) {
        plan->is_fast = part->kernel;
        if (plan->is_fast) narrow_inside(plan, part, taps);
    }
    for (int axis = 0; axis < 2; axis++) {
        const int64_t radius = taps * (PX_PIXEL / 2);
        plan->reach[axis][0] = -radius;
        plan->reach[axis][1] = ((int64_t)px_source_side(job, axis) - 1) * PX_PIXEL + radius - 1;
    }
}

/* Chooses the layout of the tiles. A kernel that can make either layout makes the target's. */
static px_tile_layout layout_of(const px_warp_plan *plan) {
    const px_warping *w = plan->job->warping;
    const px_part *part = plan->parts;
    if (w->colours.conversion) return PX_FRAME;
    if (!plan->is_fast || (part->together ? px_loads_pairs(plan, part) : w->interpolation == PX_NEAREST))
        return px_is_planar_target(&w->sink, &plan->job->target) ? PX_PLANAR : PX_INTERLEAVED;
    return part->together ? PX_INTERLEAVED : PX_PLANAR;
}

static bool plan_border_blend(px_warp_plan *plan, px_tile_format format) {
    const px_warping *w = plan->job->warping;
    const bool planar = plan->sink.planar_target;
    const px_image converted = {.planes = {{.pixel_stride = planar ? 1 : (ptrdiff_t)format.channels}}};
    plan->converted_spec = (px_sink_spec){.type = PX_U8, .swap_rb = w->sink.swap_rb};
    if (!px_sink_init(&plan->converter, &plan->converted_spec, &format, &converted, &plan->scratch_bytes))
        return false;
    format.layout = planar ? PX_PLANAR : PX_INTERLEAVED, format.swapped = true;
    return px_sink_init(&plan->finisher, &w->sink, &format, &plan->job->target, &plan->scratch_bytes);
}

bool px_plan_warp(px_warp_plan *plan, size_t workspace_bytes) {
    const px_warping *w = plan->job->warping;
    plan->block_rows = (size_t)w->channels * px_width(w->type) > LARGE_PIXEL_BYTES ? 1 : PX_BAND_ROWS;
    plan->workspace = px_reserve(&plan->scratch_bytes, workspace_bytes);
    const px_tile_format format = {
        .layout = layout_of(plan),
        .type = w->colours.conversion ? PX_U8 : w->type,
        .channels = (size_t)w->channels,
        .colours = &w->colours,
        .raised = {w->interpolation != PX_NEAREST, w->interpolation != PX_NEAREST},
        .rows = plan->block_rows,
        .pixels = px_round_up((size_t)PX_MIN(w->size[1], PX_LARGEST_CELL), PX_WARP_SLACK)};
    return px_sink_init(&plan->sink, &w->sink, &format, &plan->job->target, &plan->scratch_bytes) &&
           (!plan->blends_border || plan_border_blend(plan, format));
}

void px_warp_plan_free(px_warp_plan *plan) {
    px_sink_free(&plan->sink), px_sink_free(&plan->converter), px_sink_free(&plan->finisher);
}
