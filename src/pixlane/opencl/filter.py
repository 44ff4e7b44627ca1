"""Filters of any length, cut into tiles, as work for cl/filter.cl."""

import math

import numpy as np

from .._native import SUM_BLOCK
from .passes import ImagePlan, Passes
from .programs import GROUP_SIZE
from .work import PACK_BYTES, Depth, Fixed, Work, divide_up, divisor, power_of_two

# The lanes of the second pass, each of which keeps a long sum.
SECOND_LANES = 4
# Half of the local memory that OpenCL 1.2 promises.
MIDDLE_BYTES = 16 << 10
# Where the vertical pass comes first, a row of a tile aims to fill this share of those bytes.
TILE_SHARE = 1 / 4
# Otherwise a tile aims to hold this many source rows.
TILE_ROWS = 32
# Taps that are loaded at once, in the first pass and in the second; more would cost too many registers. They
# do not follow the tap counts, or each size of source would need a build. Sums in blocks take a step that
# divides SUM_BLOCK, and narrow elements that are not aligned take several loads each.
STEPS, STEPS_IN_BLOCKS, RAGGED_STEP = (5, 3), (4, 4), 2


def _evened(total: int, most: int) -> int:
    """The size of the fewest equal parts of at most `most`."""
    return divide_up(total, divide_up(total, max(most, 1)))


def filter_work(plan: ImagePlan, passes: Passes, specialised: bool) -> Work:
    y, x = passes.y, passes.x
    depth, vertical = Depth.of(plan.inputs[0]), plan.tables.vertical_first
    itemsize, row = plan.inputs[0].dtype.itemsize, depth.width * depth.channels
    lanes = PACK_BYTES // itemsize if specialised and vertical else 1
    capacity = MIDDLE_BYTES // (2 if passes.macros["FIXED"] else 8 if passes.macros["FP64"] else 4)

    # A tile takes `along` outputs of the second pass and `abreast` of the first, whose results it must hold.
    first, second = (y, x) if vertical else (x, y)
    wanted = max(4 * second.taps, int(capacity * TILE_SHARE) // depth.channels if vertical else TILE_ROWS)
    samples = min(wanted, (capacity - 2 * lanes) // depth.channels) - second.taps - 2
    along = _evened(len(second.first), int(samples / second.step))
    starts = np.arange(0, len(second.first), along)
    low, high = (
        np.minimum.reduceat(second.first, starts),
        np.maximum.reduceat(second.first + second.count, starts),
    )
    # Packs start at multiples of their size, so a row may need one more.
    line = divide_up(int((high - low).max()) * depth.channels + lanes - 1, lanes) * lanes
    is_staged = line <= capacity
    is_ragged = is_staged and row % lanes > 0
    # The lanes of the second pass share its weights. Rows come first, since channels spread the local banks.
    shared = min(lanes, SECOND_LANES) if is_staged else 1
    stacked = power_of_two(min(shared, max(capacity // line, 1)))
    together = math.gcd(shared // stacked, depth.channels)
    abreast, cells = capacity // line // stacked, along * depth.channels // together
    if abreast * cells > GROUP_SIZE:  # or a last round of the second pass would leave most of the group idle
        abreast = abreast * cells // GROUP_SIZE * GROUP_SIZE // cells
    abreast = stacked * _evened(divide_up(len(first.first), stacked), abreast)

    rows, pixels = (abreast, along) if vertical else (along, abreast)
    grid = depth.grid(divide_up(len(y.first), rows), divide_up(len(x.first), pixels))
    job = {
        "resampling": passes.resampling | {"grid": grid},
        "ragged": Fixed(is_ragged),
        "source_elements": math.prod(depth),
        "tile_rows": rows,
        "tile_pixels": pixels,
        "middle_packs": divisor(line // lanes if vertical else pixels * depth.channels),
        "tile_cells": divisor(pixels * depth.channels // together),
    }
    is_unrolled = specialised and is_staged
    in_blocks = not passes.macros["FIXED"] and (max(y.taps, x.taps) > SUM_BLOCK or not is_unrolled)
    first_step, second_step = (STEPS_IN_BLOCKS if in_blocks else STEPS) if is_unrolled else (1, 1)
    macros = passes.macros | {
        "STAGED": int(is_staged),
        "LANES": lanes if is_staged else 1,
        "ROWS": stacked,
        "TOGETHER": together,
        "MIDDLE": capacity,
        "BLOCKS": int(in_blocks),
        "FIRST_STEP": RAGGED_STEP if is_ragged and itemsize < 4 else first_step,
        "SECOND_STEP": second_step,
    }
    return Work(
        "filter", macros, job, (*passes.tables, np.stack([low, high], 1)), grid["count"], in_groups=True
    )
