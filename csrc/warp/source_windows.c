#include "source_windows.h"

#include <stdlib.h>

static const px_position_box NOWHERE = {{1, 1}, {0, 0}};

void px_clear_windows(px_windows *windows) {
    /* These bits are NaN, which no real steps equal, so the next px_fit_windows will not be skipped. */
    memset(&windows->steps, 0xff, sizeof windows->steps);
    windows->inside = NOWHERE;
}

/* Returns the most pixels by which an output of a window can lie past the window's first output, given those
 * steps across and down. The small allowance is for the rounding of positions, which never reverses a step's
 * direction. */
static int32_t pixels_reached(double across, double down, int shift) {
    const double reach = (PX_WINDOW_COLUMNS - 1) * PX_MAX(across, 0) + PX_MAX(down, 0);
    return reach <= 0 ? 0 : ((int32_t)(PX_MIN(reach, 2 * PX_WINDOW_BYTES) + 4.0 / PX_PIXEL) >> shift) + 1;
}

static bool fit_window(px_source_window *window, px_position_box *inside, const px_part *part,
                       const px_position_steps *steps, ptrdiff_t most_rows) {
    const px_plane *p = &part->plane;
    const int32_t channels = part->together ? (int32_t)p->channels : 1, step = (int32_t)p->view.pixel_stride;
    const int32_t spread = channels > 1 ? (int32_t)p->view.channel_stride : 0, pixel = abs(step);
    int32_t before[2], after[2];
    for (int axis = 0; axis < 2; axis++) {
        before[axis] = pixels_reached(-steps->low[0][axis], -steps->low[1][axis], p->grid.shift[axis]);
        after[axis] = pixels_reached(steps->high[0][axis], steps->high[1][axis], p->grid.shift[axis]) + 1;
    }
    const int32_t spare = PX_WINDOW_BYTES - ((before[0] + after[0]) * pixel + abs(spread) + 1);
    const int32_t rows = PX_MAX(before[1] + after[1] + 1, PX_FEWEST_WINDOW_ROWS);
    if (spare < 0 || rows > most_rows) return false;
    const int32_t lowest = PX_MIN(-before[0] * step, after[0] * step) + PX_MIN(spread, 0);
    const int32_t pair = PX_MIN(step, 0) + PX_MIN(spread, 0);
    *window = (px_source_window){lowest - before[1] * p->view.row_stride,
                                 rows,
                                 (uint8_t)(PX_WINDOW_BYTES * before[1] + pair - lowest),
                                 {{0}}};
    for (int c = 0; c < channels; c++)
        for (int tap = 0; tap < 2; tap++) window->taps[c][tap] = (uint8_t)(tap * step + c * spread - pair);
    (step > 0 ? after : before)[0] += (spare + pixel - 1) / pixel;
    px_narrow_box(inside, p, 0, before[0], after[0]),
        px_narrow_box(inside, p, 1, before[1], rows - 1 - before[1]);
    return true;
}

void px_fit_windows(px_windows *windows, const px_warp_plan *plan, const px_position_steps *steps) {
    bool any = false;
    if (!memcmp(steps, &windows->steps, sizeof *steps)) return;
    windows->steps = *steps;
    windows->inside = plan->inside;
    for (size_t i = 0; i < plan->part_count; i++) {
        windows->of[i].rows = 0;
        if (plan->parts[i].may_use_windows)
            any |= fit_window(&windows->of[i], &windows->inside, &plan->parts[i], steps,
                              plan->kernels->warp.most_window_rows);
    }
    if (!any) windows->inside = NOWHERE;
}
