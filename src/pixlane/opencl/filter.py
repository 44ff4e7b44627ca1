"""Filters of any length, cut into tiles, as work for cl/filter.cl."""

import math

import numpy as np

from .._native import SUM_BLOCK
from .passes import ImagePlan, Passes
from .programs import GROUP_SIZE
from .work import PACK_BYTES, Depth, Fixed, Work, divide_up, divisor, power_of_two

# Lanes that each keep a long sum, in the first pass and in the second.
SUMMED_LANES, SECOND_LANES = 16, 4
# What a work-item loads of a row that is not aligned.
RAGGED_BYTES = 16
# Half of the local memory that OpenCL 1.2 promises.
MIDDLE_BYTES = 16 << 10
# What a tile aims to hold along the second pass's axis: a row in that share of the memory, or those rows.
TILE_SHARE, TILE_ROWS = 1 / 4, 32
# Taps that are loaded at once: a short filter's all; else a step of the first pass, of the first where bytes
# are not aligned, and of the second. More would cost too many registers.
SHORT_FILTER, FIRST_STEP, RAGGED_STEP, SECOND_STEP = 6, 5, 2, 3


def _evened(total: int, most: int) -> int:
    """The size of the fewest equal parts of at most `most`."""
    return divide_up(total, divide_up(total, max(most, 1)))


def _step(taps: int, most: int, in_blocks: bool) -> int:
    if in_blocks:
        return power_of_two(most + 1)
    return taps if taps <= SHORT_FILTER else _evened(taps, most)


def filter_work(plan: ImagePlan, passes: Passes, specialised: bool) -> Work:
    y, x = passes.y, passes.x
    depth, vertical = Depth.of(plan.inputs[0]), plan.tables.vertical_first
    itemsize, row = plan.inputs[0].dtype.itemsize, depth.width * depth.channels
    lanes = min(PACK_BYTES // itemsize, SUMMED_LANES) if specialised and vertical else 1
    if row % lanes:  # words are loaded one by one, and neighbours' should lie close
        lanes = min(lanes, RAGGED_BYTES // itemsize)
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
        "staged": Fixed(is_staged),
        "ragged": Fixed(is_staged and row % lanes > 0),
        "source_elements": math.prod(depth),
        "tile_rows": rows,
        "tile_pixels": pixels,
        "middle_packs": divisor(line // lanes if vertical else pixels * depth.channels),
        "tile_cells": divisor(pixels * depth.channels // together),
    }
    is_unrolled = specialised and is_staged
    in_blocks = not passes.macros["FIXED"] and (max(y.taps, x.taps) > SUM_BLOCK or not is_unrolled)
    most = RAGGED_STEP if row % lanes and itemsize < 4 else FIRST_STEP
    macros = passes.macros | {
        "LANES": lanes if is_staged else 1,
        "ROWS": stacked,
        "TOGETHER": together,
        "MIDDLE": capacity,
        "BLOCKS": int(in_blocks),
        "FIRST_STEP": _step(first.taps, most, in_blocks) if is_unrolled else 1,
        "SECOND_STEP": _step(second.taps, SECOND_STEP, in_blocks) if is_unrolled else 1,
    }
    return Work(
        "filter", macros, job, (*passes.tables, np.stack([low, high], 1)), grid["count"], in_groups=True
    )
