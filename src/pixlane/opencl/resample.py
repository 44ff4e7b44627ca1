"""Resampling of dense images of one size, as work for the kernels gather, two_tap, slide and filter."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.dtypes import DType
from .._core.plans import Sink
from .._core.tensor import TensorInfo
from .._elementwise.operands import NEED_FLOAT64
from .._native import SUM_BLOCK, Tables
from .sink import affines, sink_fields
from .work import PACK_BYTES, Depth, Fields, Fixed, Work, divide_up, divisor, element_type, lanes_dividing

# Rows for each work-item. Enlarging reuses them, and lanes with taps of their own take longer to set up.
SHRINKING_ROWS, ENLARGING_ROWS, GATHERING_ROWS = 2, 8, 16
# Lanes that load one by one, and lanes that each keep a long sum. More would cost too many registers.
GATHERED_LANES, SUMMED_LANES = 4, 8
# What a work-item loads of a row that is not aligned.
RAGGED_BYTES = 8
# The sliding kernel: the rows and the most lanes of a work-item, and the samples that it may hold at once.
SLIDING_ROWS, SLIDING_LANES, HELD_SAMPLES = 32, 8, 64
# The most taps that it takes on an axis, when it filters each source row once and when it does not.
SLIDING_TAPS, VERTICAL_TAPS = 6, 4
# Half of the local memory that OpenCL 1.2 promises.
MIDDLE_BYTES = 16 << 10
# What a tile aims to hold along the second pass's axis.
TILE_ELEMENTS, TILE_ROWS = 2048, 32


class ImagePlan(NamedTuple):
    """A ResamplePlan whose images all have the same tables."""

    inputs: tuple[TensorInfo]
    outputs: tuple[TensorInfo]
    tables: Tables
    sink: Sink

    @property
    def only_moves(self) -> bool:
        return self.tables.arithmetic == "copy" and self.sink.gain is None

    @property
    def has_kernel(self) -> bool:
        """Whether one of these kernels runs it. The gather neither pads nor moves channels."""
        source, target = Depth.of(self.inputs[0]), Depth.of(self.outputs[0])
        is_plain = self.tables.kept == (target.height, target.width) and source.channels == target.channels
        return all(self.tables.kept) and (not self.only_moves or (is_plain and not self.sink.swap_rb))


class Axis(NamedTuple):
    """A px_axis."""

    taps: int
    first: NDArray[np.int32]
    count: NDArray[np.int32]  # type: ignore[assignment]
    weights: NDArray[Any] | None
    bias: NDArray[Any] | None
    shift: int
    rounder: int

    def tables(self, number: DType) -> tuple[NDArray[np.int32], NDArray[Any]]:
        """The Taps of cl/resample.h. A row for each tap lets neighbouring outputs load theirs together."""
        weights = np.zeros((1 + max(self.taps, 2), len(self.first)), number)
        weights[0] = 0 if self.bias is None else self.bias
        weights[1 : 1 + self.taps] = 1 if self.weights is None else self.weights.reshape(-1, self.taps).T
        return np.stack([self.first, self.count], 1), weights

    def windows(self, number: DType) -> tuple[NDArray[np.int32], NDArray[Any]]:
        """The same as the Windows of cl/slide.cl, which are all of one length and never go back."""
        starts, ends = np.minimum.accumulate(self.first[::-1])[::-1], self.first + self.count
        length = int((ends - starts).max())
        starts = np.minimum(starts, ends.max() - length)
        taps = np.arange(length)[:, None] - (self.first - starts)
        is_used, given = (taps >= 0) & (taps < self.count), self.tables(number)[1]
        weights = np.where(is_used, np.take_along_axis(given[1:], taps * is_used, 0), 0)
        used = (is_used << np.arange(length)[:, None]).sum(0)
        return np.stack([starts, used], 1).astype(np.int32), np.vstack([given[:1], weights])

    def fields(self, dtype: DType) -> Fields:
        return {
            "type": Fixed(element_type(dtype)),
            "biased": Fixed(self.bias is not None),
            "outputs": len(self.first),
            "shift": self.shift,
            "rounder": self.rounder,
        }

    @property
    def step(self) -> float:
        """The mean distance between the samples of neighbouring outputs."""
        return max(int(self.first[-1]) - int(self.first[0]), 1) / max(len(self.first) - 1, 1)


class Passes(NamedTuple):
    """What the work of both filtering kernels starts from."""

    macros: dict[str, int | str]
    resampling: Fields
    tables: tuple[NDArray[Any] | None, ...]


def resample_work(plan: ImagePlan, specialised: bool) -> Work:
    y, x = (Axis(**plan.tables.axis(name)) for name in "yx")
    if plan.only_moves:
        return _gather(plan, y, x, specialised)
    is_fixed = plan.tables.arithmetic in ("fixed", "opencv")
    is_precise = plan.inputs[0].dtype in NEED_FLOAT64
    number = np.dtype("i4" if is_fixed else "f8" if is_precise else "f4")
    tables = (*y.tables(number), *x.tables(number), affines(plan.sink))
    macros: dict[str, int | str] = {"FIXED": int(is_fixed), "FP64": int(is_precise), "SUM_BLOCK": SUM_BLOCK}
    passes = Passes(macros, _resampling(plan, y, x), tables)
    if specialised and (work := _slide(passes, plan, y, x, number)):
        return work
    return (_two_tap if max(y.taps, x.taps) <= 2 else _filter)(passes, plan, y, x, specialised)


def _lanes(depth: Depth, pixels: int, itemsize: int) -> tuple[int, bool]:
    """The lanes that a row of the target can be stored in, and whether they lie in one pixel."""
    most = PACK_BYTES // itemsize
    within_pixel = lanes_dividing(most, [depth.channels])
    across_pixels = lanes_dividing(min(most, GATHERED_LANES), [pixels * depth.channels])
    return max(within_pixel, across_pixels), within_pixel >= across_pixels


def _rows(y: Axis, specialised: bool, gathers_taps: bool = False) -> int:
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
        "width": Fixed(width),
        "packed_source": Fixed(is_packed),
        "repeats": Fixed(y.step < 1),
        "source_height": depth.height,
        "target_height": target.height,
        "source_row": depth.width * depth.channels * width,
        "target_row": target.width * depth.channels * width,
    }
    return Work("gather", {"LANES": lanes, "ROWS": rows}, job, (y.first, x.first), grid["count"])


def _resampling(plan: ImagePlan, y: Axis, x: Axis) -> Fields:
    """The Resampling of cl/resample.h, but for its grid."""
    source, target = Depth.of(plan.inputs[0]), Depth.of(plan.outputs[0])
    before, middle, result = plan.tables.types
    vertical_first = plan.tables.vertical_first
    source_row, target_row = source.width * source.channels, target.width * target.channels
    return {
        "y": y.fields(middle if vertical_first else result),
        "x": x.fields(result if vertical_first else middle),
        "source": Fixed(element_type(before)),
        "sink": sink_fields(plan.sink, target),
        "vertical_first": Fixed(vertical_first),
        "opencv": Fixed(plan.tables.arithmetic == "opencv"),
        "source_row": source_row,
        "source_image": source.height * source_row,
        "corner": plan.tables.corner[0] * target_row + plan.tables.corner[1] * target.channels,
    }


def _two_tap(passes: Passes, plan: ImagePlan, y: Axis, x: Axis, specialised: bool) -> Work:
    depth, target = Depth.of(plan.inputs[0]), Depth.of(plan.outputs[0])
    pixels, itemsize = len(x.first), max(info.dtype.itemsize for info in plan.inputs + plan.outputs)
    stays_together = depth.channels == target.channels and not plan.sink.swap_rb
    if not specialised:
        lanes, is_packed = 1, True
    elif stays_together:
        lanes, is_packed = _lanes(
            depth, int(np.gcd.reduce([pixels, target.width, plan.tables.corner[1]])), itemsize
        )
    else:  # whole pixels, so that each store of neighbouring work-items goes to one plane
        lanes, is_packed = depth.channels if depth.channels <= 4 else 1, False
    rows = _rows(y, specialised, not is_packed)
    grid = depth.grid(divide_up(len(y.first), rows), pixels * depth.channels // lanes)
    job = {
        "resampling": passes.resampling | {"grid": grid},
        "packed_source": Fixed(is_packed),
        "packed_target": Fixed(stays_together),
        "repeats": Fixed(y.step < 1),
    }
    return Work("two_tap", passes.macros | {"LANES": lanes, "ROWS": rows}, job, passes.tables, grid["count"])


def _evened(total: int, most: int) -> int:
    """The size of the fewest equal parts of at most `most`."""
    return divide_up(total, divide_up(total, max(most, 1)))


def _slide(passes: Passes, plan: ImagePlan, y: Axis, x: Axis, number: DType) -> Work | None:
    """None for a job that another kernel suits better."""
    vertical, taps = plan.tables.vertical_first, max(y.taps, x.taps)
    longest = VERTICAL_TAPS if vertical else SLIDING_TAPS
    if taps > longest or plan.tables.arithmetic == "opencv":
        return None
    tables = (*y.windows(number), *x.windows(number), passes.tables[-1])
    y_taps, x_taps = len(tables[1]) - 1, len(tables[3]) - 1
    depth, target = Depth.of(plan.inputs[0]), Depth.of(plan.outputs[0])
    held = y_taps * x_taps if vertical else y_taps + x_taps
    most = min(SLIDING_LANES, 1 << (HELD_SAMPLES * 4 // number.itemsize // held).bit_length() - 1)
    itemsize, images = (
        max(info.dtype.itemsize for info in plan.inputs + plan.outputs),
        depth.items * depth.planes,
    )
    lanes = lanes_dividing(min(most, PACK_BYTES // itemsize), [depth.channels])
    is_packed, across_images = lanes > 1, lanes == 1 and depth.channels != 3
    if not is_packed:
        lanes = min(most, 1 << images.bit_length() - 1) if across_images else depth.channels
    if max(y_taps, x_taps) > longest or (taps <= 2 and not is_packed and lanes < GATHERED_LANES):
        return None
    groups, columns = (divide_up(images, lanes), 1) if across_images else (images, lanes)
    rows = SLIDING_ROWS if y.step < 1 else SLIDING_ROWS // 4
    bands, columns = divide_up(len(y.first), rows), len(x.first) * depth.channels // columns
    grid = depth.grid(bands, columns) | {"count": groups * bands * columns}
    job = {
        "resampling": passes.resampling | {"grid": grid},
        "across_images": Fixed(across_images),
        "packed_source": Fixed(is_packed),
        "packed_target": Fixed(is_packed and depth.channels == target.channels and not plan.sink.swap_rb),
        "images": images,
    }
    macros = {"LANES": lanes, "ROWS": rows, "Y_TAPS": y_taps, "X_TAPS": x_taps, "VERTICAL": int(vertical)}
    return Work("slide", passes.macros | macros, job, tables, grid["count"])


def _filter(passes: Passes, plan: ImagePlan, y: Axis, x: Axis, specialised: bool) -> Work:
    depth, vertical = Depth.of(plan.inputs[0]), plan.tables.vertical_first
    itemsize, row = plan.inputs[0].dtype.itemsize, depth.width * depth.channels
    lanes = min(PACK_BYTES // itemsize, SUMMED_LANES) if specialised and vertical else 1
    if row % lanes:  # words are loaded one by one, and neighbours' should lie close
        lanes = min(lanes, RAGGED_BYTES // itemsize)
    capacity = MIDDLE_BYTES // (2 if passes.macros["FIXED"] else 8 if passes.macros["FP64"] else 4)

    # A tile takes `along` outputs of the second pass and `abreast` of the first, whose results it must hold.
    first, second = (y, x) if vertical else (x, y)
    wanted = max(4 * second.taps, TILE_ELEMENTS // depth.channels if vertical else TILE_ROWS)
    samples = min(wanted, (capacity - 2 * lanes) // depth.channels) - second.taps - 2
    along = _evened(len(second.first), int(samples / second.step))
    starts = np.arange(0, len(second.first), along)
    low, high = (
        np.minimum.reduceat(second.first, starts),
        np.maximum.reduceat(second.first + second.count, starts),
    )
    # Packs start at multiples of their size, so a row may need one more.
    line = divide_up(int((high - low).max()) * depth.channels + lanes - 1, lanes) * lanes
    abreast = _evened(len(first.first), capacity // line)

    rows, pixels = (abreast, along) if vertical else (along, abreast)
    grid = depth.grid(divide_up(len(y.first), rows), divide_up(len(x.first), pixels))
    is_staged = line <= capacity
    together = depth.channels if is_staged and depth.channels <= min(lanes, GATHERED_LANES) else 1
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
    macros = passes.macros | {"LANES": lanes if is_staged else 1, "TOGETHER": together, "MIDDLE": capacity}
    return Work(
        "filter", macros, job, (*passes.tables, np.stack([low, high], 1)), grid["count"], in_groups=True
    )
