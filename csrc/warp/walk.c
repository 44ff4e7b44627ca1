#include "walk.h"

static bool is_within(const px_position_range *range, const px_position_box *box) {
    return range->low[0] >= box->low[0] && range->high[0] <= box->high[0] && range->low[1] >= box->low[1] &&
           range->high[1] <= box->high[1];
}

static px_run_kind kind_of(const px_walk *w, const px_position_range *range) {
    const px_warp_plan *plan = w->plan;
    if (plan->is_fast && !range->has_gaps && is_within(range, &plan->inside))
        return is_within(range, &w->windows.inside) ? PX_RUN_IN_WINDOWS : PX_RUN_INSIDE;
    for (int axis = 0; axis < 2; axis++) {
        const bool is_far = range->high[axis] < (double)plan->reach[axis][0] ||
                            range->low[axis] > (double)plan->reach[axis][1];
        if (plan->is_constant ? is_far : range->low[axis] > range->high[axis]) return PX_RUN_OUTSIDE;
    }
    /* The kernels clamp a position that is not finite to outside the source. That gives padding only with a
     * constant border, so other borders take the general path. */
    if (!plan->is_fast || range->wraps || (range->has_gaps && !plan->is_constant)) return PX_RUN_GENERAL;
    return !plan->is_constant && plan->clamping_replicates ? PX_RUN_CLAMPED : PX_RUN_ACROSS_EDGE;
}

static void make_run(px_walk *w, px_area run, px_run_kind kind) {
    if (kind == PX_RUN_OUTSIDE) {
        px_pad_area(w, run);
        return;
    }
    const bool is_large =
        w->mapping.kind == PX_AFFINE && (kind == PX_RUN_INSIDE || kind == PX_RUN_IN_WINDOWS);
    int32_t rows = (int32_t)w->plan->block_rows;
    while ((size_t)rows * px_side_of(&run, 0) > (is_large ? PX_LARGE_BLOCK_OUTPUTS : PX_BLOCK_OUTPUTS))
        rows /= 2;
    for (px_area block = run; block.begin[1] < run.end[1]; block.begin[1] = block.end[1]) {
        block.end[1] = PX_MIN(block.begin[1] + rows, run.end[1]);
        px_make_block(w, &block, kind);
    }
}

static void make_band(px_walk *w, const px_area *band) {
    px_area run = *band, strip = *band;
    px_position_range range = px_range_of(&w->mapping, band);
    if (w->plan->may_use_windows && w->plan->is_fast) px_fit_windows(&w->windows, w->plan, &range.steps);
    px_run_kind kind = kind_of(w, &range);
    const px_run_kind best =
        w->windows.inside.low[0] <= w->windows.inside.high[0] ? PX_RUN_IN_WINDOWS : PX_RUN_INSIDE;
    if (kind != best && kind != PX_RUN_OUTSIDE)
        for (; strip.begin[0] < band->end[0]; strip.begin[0] = strip.end[0]) {
            strip.end[0] = px_next_cut(strip.begin[0], PX_STRIP_COLUMNS, band->end[0]);
            range = px_range_of(&w->mapping, &strip);
            const px_run_kind next = kind_of(w, &range);
            if (next != kind && strip.begin[0] > run.begin[0]) {
                run.end[0] = strip.begin[0];
                make_run(w, run, kind);
                run.begin[0] = run.end[0], run.end[0] = band->end[0];
            }
            kind = next;
        }
    make_run(w, run, kind);
}

static void make_cell(px_walk *w, const px_area *cell) {
    px_enter_cell(&w->mapping, cell);
    for (px_area band = *cell; band.begin[1] < cell->end[1]; band.begin[1] = band.end[1]) {
        band.end[1] = px_next_cut(band.begin[1], PX_BAND_ROWS, cell->end[1]);
        make_band(w, &band);
    }
}

void px_warp_rows(const px_warp_plan *plan, size_t item, size_t top, size_t bottom, char *scratch) {
    px_walk *w = (px_walk *)(void *)(scratch + plan->workspace);
    w->plan = plan, w->item = item, w->scratch = scratch;
    px_clear_windows(&w->windows);
    px_start_mapping(&w->mapping, plan->job, plan->kernels, item);
    const int32_t width = plan->job->warping->size[1], side = w->mapping.side;
    px_area kept = w->mapping.kept, cell;
    kept.begin[1] = PX_MIN(PX_MAX(kept.begin[1], (int32_t)top), (int32_t)bottom);
    kept.end[1] = PX_MAX(PX_MIN(kept.end[1], (int32_t)bottom), kept.begin[1]);
    px_pad_area(w, (px_area){{0, (int32_t)top}, {width, kept.begin[1]}});
    for (cell.begin[1] = kept.begin[1]; cell.begin[1] < kept.end[1]; cell.begin[1] = cell.end[1]) {
        cell.end[1] = px_next_cut(cell.begin[1], side, kept.end[1]);
        px_pad_area(w, (px_area){{0, cell.begin[1]}, {kept.begin[0], cell.end[1]}});
        for (cell.begin[0] = kept.begin[0]; cell.begin[0] < kept.end[0]; cell.begin[0] = cell.end[0]) {
            cell.end[0] = px_next_cut(cell.begin[0], side, kept.end[0]);
            make_cell(w, &cell);
        }
        px_pad_area(w, (px_area){{kept.end[0], cell.begin[1]}, {width, cell.end[1]}});
    }
    px_pad_area(w, (px_area){{0, kept.end[1]}, {width, (int32_t)bottom}});
}
