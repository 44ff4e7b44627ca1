/* Where an image goes in the result, and which points of it the outputs sample. */
#include "presets.h"

/* To the nearest, with ties to even. */
static int64_t rounded_quotient(int64_t dividend, int64_t divisor) {
    const int64_t quotient = dividend / divisor;
    return quotient + (2 * (dividend % divisor) + quotient % 2 > divisor);
}

bool px_place(px_placement *placement, const px_fit *fit, const int64_t sides[2]) {
    const int64_t by_height = fit->cover[0] * sides[1], by_width = fit->cover[1] * sides[0];
    const int leading = fit->name == PX_LETTERBOX ? by_height > by_width : by_height < by_width;
    for (int axis = 0; axis < 2; axis++) {
        const int64_t scaled = sides[axis] * fit->cover[leading];
        const int64_t resized = fit->name == PX_STRETCH ? fit->cover[axis]
                                : fit->name == PX_CROP  ? scaled / sides[leading]
                                                        : PX_MAX(rounded_quotient(scaled, sides[leading]), 1);
        if (resized > PX_LONGEST_SIDE) return false;
        const int64_t room = fit->size[axis] - resized;
        placement->resized[axis] = (int32_t)resized;
        placement->corner[axis] = (int32_t)(room < 0 ? -rounded_quotient(-room, 2) : room / 2);
    }
    return true;
}

/* The unit is kept even, so that half a pixel is whole. */
static void set_positions(px_extent *e, const px_filter_spec *filter, px_ratio ratio) {
    if (!ratio.unit) ratio.step = e->input, ratio.unit = e->output;
    if (filter->sampling == PX_CORNERS && filter->interpolation != PX_AREA && e->output > 1)
        ratio.step = e->input - 1, ratio.unit = e->output - 1;
    e->step = 2 * ratio.step, e->unit = 2 * ratio.unit, e->factor = ratio.factor;
    const bool truncates = filter->interpolation == PX_NEAREST && filter->sampling == PX_TOP_LEFT;
    e->origin = truncates || filter->interpolation == PX_AREA ? 0
                : filter->sampling == PX_CENTER               ? e->step / 2
                                                              : e->unit / 2;
}

static px_extent kept_outputs(int32_t input, int32_t output, int32_t corner, int32_t size) {
    const int32_t start = PX_MAX(-corner, 0);
    return (px_extent){.input = input,
                       .output = output,
                       .shrinks = output < input,
                       .start = start,
                       .kept = PX_MIN(output, size - corner) - start,
                       .corner = corner + start};
}

px_geometry px_geometry_of(const px_resampling *resampling, int32_t height, int32_t width) {
    const int32_t *size = resampling->fit.size;
    px_placement place;
    px_place(&place, &resampling->fit, (int64_t[]){height, width});
    px_geometry g = {resampling->filter,
                     kept_outputs(height, place.resized[0], place.corner[0], size[0]),
                     kept_outputs(width, place.resized[1], place.corner[1], size[1]),
                     {size[0], size[1]}};

    /* The same size means a copy. */
    const bool copies = g.y.output == height && g.x.output == width && !g.filter.unrounded &&
                        !px_preset_filters_same_size(resampling);
    if (copies) g.filter = (px_filter_spec){.type = g.filter.type, .interpolation = PX_NEAREST};
    if (g.filter.interpolation == PX_AREA && !g.filter.like && !g.y.shrinks && !g.x.shrinks)
        g.filter.interpolation = PX_NEAREST;
    set_positions(&g.y, &g.filter, copies ? (px_ratio){0} : resampling->ratios[0]);
    set_positions(&g.x, &g.filter, copies ? (px_ratio){0} : resampling->ratios[1]);
    px_preset_move_positions(&g);
    return g;
}
