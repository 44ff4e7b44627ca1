"""Chooses the kernel that resamples, and plans the work of cl/two_tap.cl."""

import dataclasses
import math
from typing import NamedTuple

from .filter import filter_work
from .passes import POSITIONS, TILES, Passes
from .sampling import CHANNELS_TOGETHER
from .slide import slide_work
from .work import PACK_BYTES, Constant, Depth, Work, divide_up, lanes_dividing

# A work-item makes this many rows. It makes more when enlarging, where they share source rows, and more still
# if each of its lanes must also load taps of its own.
SHRINKING_ROWS, ENLARGING_ROWS, GATHERING_ROWS = 2, 4, 8
# It makes this many if it only moves packs or whole words, which are better written close together.
MOVING_ROWS = 2
# It makes this many where it must first read an item's records.
ITEM_ROWS = 4
# At most this many lanes load their elements one by one. More would cost too many registers.
GATHERED_LANES = 4


def resample_work(passes: Passes) -> Work:
    """Returns the work for a whole dense array, or else for one item, which a launch multiplies."""
    if passes.kind["form"] != TILES and passes.arithmetic == "copy":
        passes = passes._replace(key=dataclasses.replace(passes.key, only_moves=True))
    if passes.is_whole and passes.specialised and (work := slide_work(passes)):
        return work
    return filter_work(passes) if passes.kind["form"] == TILES else _two_tap(passes)


class _Cells(NamedTuple):
    """How the work-items share out the result. The flags are those of the Job in cl/two_tap.cl."""

    depth: Depth  # This gives the planes and the channels of the grid.
    lanes: int
    rows: int
    shares_pixel: bool = True
    packed_source: bool = False
    packed_target: bool = False
    repeats: bool = False


def _array_cells(passes: Passes) -> _Cells:
    depth, target, sink, x = passes.source, passes.key.item, passes.key.sink, passes.plan["x"]
    if not passes.specialised or not x["outputs"]:
        return _Cells(depth, 1, 1)
    repeats, most = (
        passes.axis("y").step < 1,
        PACK_BYTES // max(passes.key.dtype.itemsize, sink.dtype.itemsize),
    )
    keeps_channel_order = depth.channels == target.channels and not sink.swap_rb
    if keeps_channel_order:
        # A pack must not straddle the end of a row, or an edge of the padding.
        pixels = math.gcd(x["outputs"], x["corner"], target.width)
        within_pixel = lanes_dividing(most, [depth.channels])
        lanes = max(within_pixel, lanes_dividing(min(most, GATHERED_LANES), [pixels * depth.channels]))
        shares_pixel = is_packed = lanes == within_pixel
    else:  # The lanes are a whole pixel, so that neighbouring work-items store side by side in each plane.
        lanes, shares_pixel, is_packed = depth.channels if depth.channels <= 4 else 1, True, False
    gathers_taps = not is_packed and not passes.key.only_moves
    rows = SHRINKING_ROWS if not repeats else GATHERING_ROWS if gathers_taps else ENLARGING_ROWS
    if passes.key.only_moves and (is_packed or sink.dtype.itemsize >= 4):
        rows = MOVING_ROWS
    return _Cells(depth, lanes, rows, shares_pixel, is_packed, keeps_channel_order, repeats)


def _item_cells(passes: Passes) -> _Cells:
    """Shares out one item. The lanes are a few channels of a pixel, and cells are in the target's order."""
    item, channels = passes.key.item, passes.key.item.planes * passes.key.item.channels
    lanes = CHANNELS_TOGETHER
    if passes.specialised:
        lanes = max(min(channels, lanes), passes.key.planes)
    planes, groups = divide_up(item.planes, lanes), divide_up(item.channels, lanes)
    return _Cells(Depth(1, planes, groups * lanes, 0, 0), lanes, ITEM_ROWS if passes.specialised else 1)


def _two_tap(passes: Passes) -> Work:
    cells, item = _array_cells(passes) if passes.is_whole else _item_cells(passes), passes.key.item
    grid = cells.depth.grid(
        divide_up(item.height, cells.rows), item.width * cells.depth.channels // cells.lanes
    )
    job = {
        "resampling": passes.fields(grid),
        "has_positions": Constant(passes.kind["form"] == POSITIONS),
        "shares_pixel": Constant(cells.shares_pixel),
        "packed_source": Constant(cells.packed_source),
        "packed_target": Constant(cells.packed_target),
        "repeats": Constant(cells.repeats),
    }
    macros = passes.macros | {"LANES": cells.lanes, "ROWS": cells.rows}
    return Work("two_tap", macros, job, passes.tables, grid["count"])
