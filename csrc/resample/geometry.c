/* Where an image goes in the result, and which points of it the outputs sample. */
#include "presets.h"

/* Rounds to the nearest, with ties to even. */
static int64_t rounded_quotient(int64_t dividend, int64_t divisor) {
    const int64_t quotient = dividend / divisor;
    return quotient + (2 * (dividend % divisor) + quotient % 2 > divisor);
}

/* One side of a box, in PX_SUBPIXELS. */
typedef struct {
    int64_t start, length;
} side;

static side side_of(const double box[4], int axis, int32_t input) {
    if (!box) return (side){0, (int64_t)input * PX_SUBPIXELS};
    const uint64_t mode = px_enter_ieee_mode();
    const int64_t start = (int64_t)px_rint(box[1 - axis] * PX_SUBPIXELS),
                  end = (int64_t)px_rint(box[3 - axis] * PX_SUBPIXELS);
    px_leave_ieee_mode(mode);
    return (side){start, end - start};
}

/* Shortens one side of the box to `length` subpixels. The anchor says whether its start or its middle is
 * kept. */
static void shorten(double box[4], int axis, int64_t length, px_anchor anchor) {
    const side whole = side_of(box, axis, 0);
    const int64_t start = whole.start + (anchor == PX_AT_CORNER ? 0 : (whole.length - length) / 2);
    box[1 - axis] = (double)start / PX_SUBPIXELS, box[3 - axis] = (double)(start + length) / PX_SUBPIXELS;
}

bool px_place(px_placement *placement, const px_fit *fit, int32_t height, int32_t width,
              const double box[4]) {
    const int64_t sides[] = {side_of(box, 0, height).length, side_of(box, 1, width).length};
    *placement = (px_placement){.size = {fit->size[0], fit->size[1]}, .box = {0, 0, width, height}};
    if (box) memcpy(placement->box, box, sizeof placement->box);
    if (sides[0] <= 0 || sides[1] <= 0) return false;
    const int64_t by_height = fit->cover[0] * sides[1], by_width = fit->cover[1] * sides[0];
    /* The leading axis is the one that just fills `cover`. Both axes are scaled by after / before. */
    const int leading = fit->name == PX_LETTERBOX ? by_height > by_width : by_height < by_width;
    int64_t after = fit->cover[leading], before = sides[leading];
    if (!fit->grows && after * PX_SUBPIXELS > before) after = 1, before = PX_SUBPIXELS;
    for (int axis = 0; axis < 2; axis++) {
        int64_t resized = fit->name == PX_STRETCH ? fit->cover[axis]
                          : fit->name == PX_CROP  ? sides[axis] * after / before
                                                  : PX_MAX(rounded_quotient(sides[axis] * after, before), 1);
        if (resized > PX_LONGEST_SIDE) {
            if (!box) return false;
            resized = fit->cover[axis];
            shorten(placement->box, axis, PX_MAX(rounded_quotient(resized * before, after), 1), fit->anchor);
        }
        const int64_t room =
            fit->multiple ? (fit->size[axis] - resized) % fit->multiple : fit->size[axis] - resized;
        placement->resized[axis] = (int32_t)resized, placement->size[axis] = (int32_t)(resized + room);
        placement->corner[axis] =
            (int32_t)(fit->anchor == PX_AT_CORNER              ? fit->corner[axis]
                      : fit->anchor == PX_CENTERED && room < 0 ? -rounded_quotient(-room, 2)
                                                               : room / 2);
    }
    return true;
}

/* Sets the position of the first output and the step to the next, as fractions of a pixel. Their
 * denominator, `unit`, is kept even, so that half a pixel is a whole number of units. */
static void set_positions(px_extent *e, const px_filter_spec *filter, side box, px_ratio ratio) {
    if (!ratio.unit) ratio.step = box.length, ratio.unit = (int64_t)e->output * PX_SUBPIXELS;
    if (filter->sampling == PX_CORNERS && filter->interpolation != PX_AREA && e->output > 1)
        ratio.step = e->input - 1, ratio.unit = e->output - 1;
    e->step = 2 * ratio.step, e->unit = 2 * ratio.unit, e->factor = ratio.factor,
    e->high = e->input * e->unit;
    const bool truncates = filter->interpolation == PX_NEAREST && filter->sampling == PX_TOP_LEFT;
    e->origin = 2 * box.start * e->output + (truncates || filter->interpolation == PX_AREA ? 0
                                             : filter->sampling == PX_CENTER               ? e->step / 2
                                                                                           : e->unit / 2);
}

/* Counts the outputs whose centres lie before `edge`, which is in PX_SUBPIXELS. */
static int32_t outputs_before(int64_t edge, side box, int32_t outputs) {
    if (edge <= box.start || edge >= box.start + box.length) return edge <= box.start ? 0 : outputs;
    return (int32_t)((2 * (edge - box.start) * outputs + box.length - 1) / (2 * box.length));
}

/* Finds the outputs of one axis that lie both inside the image and inside the result. */
static px_extent kept_outputs(int32_t input, side box, const px_placement *place, int axis) {
    const int32_t output = place->resized[axis], corner = place->corner[axis];
    const int32_t begin = outputs_before(0, box, output),
                  end = outputs_before((int64_t)input * PX_SUBPIXELS, box, output);
    const int32_t start = PX_MAX(-corner, begin);
    return (px_extent){.input = input,
                       .output = output,
                       .shrinks = (int64_t)output * PX_SUBPIXELS < box.length,
                       .begin = begin,
                       .end = end,
                       .start = start,
                       .kept = PX_MIN(end, place->size[axis] - corner) - start,
                       .corner = corner + start};
}

static bool keeps_pixels(side box, int32_t output) {
    return box.length == (int64_t)output * PX_SUBPIXELS && box.start % PX_SUBPIXELS == 0;
}

static px_geometry image_geometry(const px_resampling *resampling, int32_t height, int32_t width,
                                  const double box[4]) {
    px_placement place;
    const bool placed = px_place(&place, &resampling->fit, height, width, box);
    const px_geometry padding_alone = {.filter = resampling->filter, .size = {place.size[0], place.size[1]}};
    if (!placed) return padding_alone;
    if (box) box = place.box;
    const side rows = side_of(box, 0, height), columns = side_of(box, 1, width);
    px_geometry g = padding_alone;
    g.turned = resampling->colours.turned, g.spare_bits = resampling->colours.spare_bits;
    g.y = kept_outputs(height, rows, &place, 0), g.x = kept_outputs(width, columns, &place, 1);
    if (g.y.kept <= 0 || g.x.kept <= 0) return padding_alone;

    /* A box on whole pixels that keeps its size is copied, whatever the filter. */
    const bool copies = keeps_pixels(rows, g.y.output) && keeps_pixels(columns, g.x.output) &&
                        !g.filter.unrounded && !px_preset_filters_same_size(resampling, box);
    if (copies) g.filter = (px_filter_spec){.type = g.filter.type, .interpolation = PX_NEAREST};
    if (g.filter.interpolation == PX_AREA && !g.filter.like && !g.y.shrinks && !g.x.shrinks)
        g.filter.interpolation = PX_NEAREST;
    set_positions(&g.y, &g.filter, rows, copies ? (px_ratio){0} : resampling->ratios[0]);
    set_positions(&g.x, &g.filter, columns, copies ? (px_ratio){0} : resampling->ratios[1]);
    px_preset_move_positions(&g, box);
    return g;
}

/* Moves an axis of luma onto a chroma plane of half the length, which is offset by `shift` half pixels. */
static void halve(px_extent *e, int32_t shift) {
    const int64_t moved = shift * (e->unit / 2);
    e->origin += moved, e->low += moved, e->high += moved;
    e->input = (e->input + 1) / 2, e->unit *= 2;
    e->shrinks = e->step > e->unit;
}

px_geometry px_chroma_geometry(const px_resampling *resampling, const px_geometry *luma) {
    const px_colours *colours = &resampling->colours;
    const px_interpolation asked = resampling->filter.interpolation;
    const bool repeats = asked == PX_NEAREST || asked == PX_AREA;
    const int32_t *shifts = repeats ? colours->repeated : colours->sited;
    px_geometry g = *luma;
    if (colours->halved[0]) halve(&g.y, shifts[0]);
    if (colours->halved[1]) halve(&g.x, shifts[1]);
    /* Where luma is copied, halved chroma still has to be enlarged. */
    if (g.filter.interpolation == PX_NEAREST && !repeats && (colours->halved[0] || colours->halved[1]))
        g.filter.interpolation = PX_BILINEAR;
    return g;
}

/* Replaces the outputs by the chroma samples that have any of those pixels. */
static void halve_outputs(px_extent *e, int32_t shift, int32_t repeated, bool is_area) {
    const int32_t early = repeated / 2, first = (e->corner + early) / 2;
    const int32_t count = (e->corner + e->kept - 1 + early) / 2 + 1 - first;
    e->origin += (2 * (2 * (int64_t)first - e->corner + e->start) + !is_area - shift) * (e->step / 2);
    e->step *= 2, e->shrinks = e->step > e->unit;
    e->corner = first, e->start = e->begin = 0, e->kept = e->end = e->output = count;
}

static bool lies_on_samples(const px_extent *e) {
    return e->step == e->unit && 2 * (e->origin % e->unit) == e->unit;
}

static bool samples_outside(const px_extent *e) {
    return e->origin + e->start * e->step < 0 ||
           e->origin + (e->start + e->kept - 1) * e->step > e->input * e->unit;
}

static px_geometry between_chroma_planes(const px_resampling *resampling, px_geometry g) {
    const px_subsampling *from = &resampling->chroma.source, *to = &resampling->chroma.target;
    const px_interpolation asked = resampling->filter.interpolation;
    const bool repeats = asked == PX_NEAREST || asked == PX_AREA;
    for (int axis = 0; axis < 2; axis++) {
        px_extent *e = axis ? &g.x : &g.y;
        if (to->halved[axis]) g.size[axis] = (g.size[axis] + 1) / 2;
        if (e->kept && from->halved[axis]) halve(e, (repeats ? from->repeated : from->sited)[axis]);
        if (e->kept && to->halved[axis])
            halve_outputs(e, (repeats ? to->repeated : to->sited)[axis], to->repeated[axis],
                          g.filter.interpolation == PX_AREA);
    }
    if (!g.y.kept) return g;
    /* Where luma is copied, chroma may still have to move or change its size. */
    if (g.filter.interpolation == PX_NEAREST && !repeats && !(lies_on_samples(&g.y) && lies_on_samples(&g.x)))
        g.filter.interpolation = PX_BILINEAR;
    /* A sample that lies half in the padding might have no weight left without the taps outside. */
    if (samples_outside(&g.y) || samples_outside(&g.x)) g.filter.border = PX_REPLICATE;
    return g;
}

px_geometry px_geometry_of(const px_resampling *resampling, int32_t height, int32_t width,
                           const double box[4]) {
    const int32_t *luma = resampling->chroma.luma_size;
    if (!luma[0]) return image_geometry(resampling, height, width, box);
    return between_chroma_planes(resampling, image_geometry(resampling, luma[0], luma[1], box));
}
