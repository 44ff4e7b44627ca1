"""Chooses the kernel for dense images of one size, and plans the work of cl/gather.cl and cl/two_tap.cl."""

import numpy as np

from .filter import filter_work
from .passes import Axis, ImagePlan, Passes
from .slide import slide_work
from .work import PACK_BYTES, Constant, Depth, Work, divide_up, lanes_dividing

# A work-item makes this many rows. It makes more when enlarging, where they share source rows, and more still
# if each of its lanes must also load taps of its own.
SHRINKING_ROWS, ENLARGING_ROWS, GATHERING_ROWS = 2, 4, 8
# At most this many lanes load their elements one by one. More would cost too many registers.
GATHERED_LANES = 4


def resample_work(plan: ImagePlan, specialised: bool) -> Work:
    y, x = (Axis(**plan.tables.axis(name)) for name in "yx")
    if plan.only_moves:
        return _gather(plan, y, x, specialised)
    passes = Passes.of(plan, y, x)
    if specialised and (work := slide_work(plan, passes)):
        return work
    return (_two_tap if max(y.taps, x.taps) <= 2 else filter_work)(plan, passes, specialised)


def _lanes(depth: Depth, pixels: int, itemsize: int) -> tuple[int, bool]:
    """Returns how many lanes can be stored at once in rows of that width, and whether they share a pixel."""
    most = PACK_BYTES // itemsize
    within_pixel = lanes_dividing(most, [depth.channels])
    across_pixels = lanes_dividing(min(most, GATHERED_LANES), [pixels * depth.channels])
    return max(within_pixel, across_pixels), within_pixel >= across_pixels


def _rows(y: Axis, specialised: bool, gathers_taps: bool = False) -> int:
    """Returns the number of rows that each work-item makes."""
    if specialised and y.step < 1:
        return GATHERING_ROWS if gathers_taps else ENLARGING_ROWS
    return SHRINKING_ROWS if specialised else 1


def _gather(plan: ImagePlan, y: Axis, x: Axis, specialised: bool) -> Work:
    depth, target, width = Depth.of(plan.inputs[0]), Depth.of(plan.outputs[0]), plan.inputs[0].dtype.itemsize
    lanes, is_packed = _lanes(depth, target.width, width) if specialised else (1, True)
    rows = _rows(y, specialised)
    grid = depth.grid(divide_up(target.height, rows), target.width * depth.channels // lanes)
    job = {
        "grid": grid,
        "width": Constant(width),
        "packed_source": Constant(is_packed),
        "repeats": Constant(y.step < 1),
        "source_height": depth.height,
        "target_height": target.height,
        "source_row": depth.width * depth.channels * width,
        "target_row": target.width * depth.channels * width,
    }
    return Work("gather", {"LANES": lanes, "ROWS": rows}, job, (y.first, x.first), grid["count"])


def _two_tap(plan: ImagePlan, passes: Passes, specialised: bool) -> Work:
    y, x = passes.y, passes.x
    depth, target = Depth.of(plan.inputs[0]), Depth.of(plan.outputs[0])
    pixels, itemsize = len(x.first), max(info.dtype.itemsize for info in plan.inputs + plan.outputs)
    keeps_channel_order = depth.channels == target.channels and not plan.sink.swap_rb
    if not specialised:
        lanes, is_packed = 1, True
    elif keeps_channel_order:
        lanes, is_packed = _lanes(
            depth, int(np.gcd.reduce([pixels, target.width, plan.tables.corner[1]])), itemsize
        )
    else:  # The lanes are a whole pixel, so that neighbouring work-items store side by side in each plane.
        lanes, is_packed = depth.channels if depth.channels <= 4 else 1, False
    rows = _rows(y, specialised, not is_packed)
    grid = depth.grid(divide_up(len(y.first), rows), pixels * depth.channels // lanes)
    job = {
        "resampling": passes.resampling | {"grid": grid},
        "packed_source": Constant(is_packed),
        "packed_target": Constant(keeps_channel_order),
        "repeats": Constant(y.step < 1),
    }
    macros = {"LANES": lanes, "ROWS": rows, "VERTICAL": int(plan.tables.vertical_first)}
    return Work("two_tap", passes.macros | macros, job, passes.tables, grid["count"])
