"""Plans the work of cl/filter.cl, which runs filters of any length.

Each work-group makes one tile of the result. The first pass writes its results to local memory, and the
second pass reads them there, so a tile can be only as large as those results allow.
"""

import math

import numpy as np

from .._native import SUM_BLOCK
from .passes import ImagePlan, Passes
from .programs import GROUP_SIZE
from .work import PACK_BYTES, Constant, Depth, Work, divide_up, divisor, power_of_two

# A work-item makes at most this many outputs at once in the second pass, since each needs a sum of its own.
SECOND_LANES = 4
# This much local memory holds the results of the first pass. It is half of what OpenCL 1.2 promises.
MIDDLE_BYTES = 16 << 10
# Where the vertical pass comes first, one row of a tile aims to fill this share of that memory.
TILE_SHARE = 1 / 4
# Where the horizontal pass comes first, a tile aims to span this many source rows.
TILE_ROWS = 32
# A step is the number of taps that are loaded at once, and each pair gives that of the first pass and of the
# second. Longer steps would cost too many registers. They do not depend on the number of taps, or each size
# of source would need a build. Where sums are made in blocks, the steps must divide SUM_BLOCK. The first pass
# takes RAGGED_STEP where rows of narrow elements are not aligned, since a pack then takes several loads.
STEPS, STEPS_IN_BLOCKS, RAGGED_STEP = (5, 3), (4, 4), 2


def _evened(total: int, most: int) -> int:
    """Splits `total` into the fewest parts of at most `most`, evenly, and returns the largest part."""
    return divide_up(total, divide_up(total, max(most, 1)))


def filter_work(plan: ImagePlan, passes: Passes, specialised: bool) -> Work:
    y, x = passes.y, passes.x
    depth, vertical = Depth.of(plan.inputs[0]), plan.tables.vertical_first
    itemsize, row_elements = plan.inputs[0].dtype.itemsize, depth.width * depth.channels
    lanes = PACK_BYTES // itemsize if specialised and vertical else 1
    # Local memory holds this many results of the first pass, which are int16, float64 or float32.
    capacity = MIDDLE_BYTES // (2 if passes.macros["FIXED"] else 8 if passes.macros["FP64"] else 4)

    # A tile has `first_outputs` outputs along the first pass's axis, and `second_outputs` along the second's.
    # The latter is chosen first, from the number of source samples that a tile should span on that axis.
    first, second = (y, x) if vertical else (x, y)
    wanted = max(4 * second.taps, int(capacity * TILE_SHARE) // depth.channels if vertical else TILE_ROWS)
    samples = min(wanted, (capacity - 2 * lanes) // depth.channels) - second.taps - 2
    second_outputs = _evened(len(second.first), int(samples / second.step))
    starts = np.arange(0, len(second.first), second_outputs)
    # Along the second pass's axis, each tile reads the samples from its `low` up to its `high`.
    low, high = (
        np.minimum.reduceat(second.first, starts),
        np.maximum.reduceat(second.first + second.count, starts),
    )
    # A line is what local memory must hold for one output along the first pass's axis. Packs start at
    # multiples of their size, so a line may need one more of them.
    line_length = divide_up(int((high - low).max()) * depth.channels + lanes - 1, lanes) * lanes
    # If not even one line fits, the kernel repeats the first pass for each tap of the second.
    is_staged = line_length <= capacity
    is_ragged = is_staged and row_elements % lanes > 0
    # The outputs that a work-item makes at once in the second pass share their weights. They are several rows
    # if possible, so that neighbouring work-items take neighbouring channels, in different banks of local
    # memory.
    second_lanes = min(lanes, SECOND_LANES) if is_staged else 1
    rows_at_once = power_of_two(min(second_lanes, max(capacity // line_length, 1)))
    channels_at_once = math.gcd(second_lanes // rows_at_once, depth.channels)
    first_outputs, cells = (
        capacity // line_length // rows_at_once,
        second_outputs * depth.channels // channels_at_once,
    )
    # The work-items take the tile's cells in rounds. Trimming the tile avoids a last round that is mostly
    # idle.
    if first_outputs * cells > GROUP_SIZE:
        first_outputs = first_outputs * cells // GROUP_SIZE * GROUP_SIZE // cells
    first_outputs = rows_at_once * _evened(divide_up(len(first.first), rows_at_once), first_outputs)

    rows, pixels = (first_outputs, second_outputs) if vertical else (second_outputs, first_outputs)
    grid = depth.grid(divide_up(len(y.first), rows), divide_up(len(x.first), pixels))
    job = {
        "resampling": passes.resampling | {"grid": grid},
        "ragged": Constant(is_ragged),
        "source_elements": math.prod(depth),
        "tile_rows": rows,
        "tile_pixels": pixels,
        "middle_packs": divisor(line_length // lanes if vertical else pixels * depth.channels),
        "tile_cells": divisor(pixels * depth.channels // channels_at_once),
    }
    is_unrolled = specialised and is_staged
    in_blocks = not passes.macros["FIXED"] and (max(y.taps, x.taps) > SUM_BLOCK or not is_unrolled)
    first_step, second_step = (STEPS_IN_BLOCKS if in_blocks else STEPS) if is_unrolled else (1, 1)
    macros = passes.macros | {
        "STAGED": int(is_staged),
        "LANES": lanes if is_staged else 1,
        "ROWS": rows_at_once,
        "TOGETHER": channels_at_once,
        "MIDDLE": capacity,
        "BLOCKS": int(in_blocks),
        "FIRST_STEP": RAGGED_STEP if is_ragged and itemsize < 4 else first_step,
        "SECOND_STEP": second_step,
    }
    return Work(
        "filter", macros, job, (*passes.tables, np.stack([low, high], 1)), grid["count"], in_groups=True
    )
