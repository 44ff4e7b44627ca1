"""Plans the work of cl/slide.cl, which runs short filters over large tensors.

A work-item slides a window of taps down one column of the result, and keeps its samples in registers. Its
lanes share their weights, so they are either channels of one pixel, or the same pixel of several images.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .passes import Axis, Passes
from .work import PACK_BYTES, Constant, Work, divide_up, lanes_dividing, power_of_two

# The kernel takes at most this many taps on an axis: where the horizontal pass is first, and where the
# vertical pass is.
LONGEST_WINDOW, LONGEST_VERTICAL_WINDOW = 6, 4
# A pack of channels has at most PACKED_LANES lanes. The samples that a work-item holds for all its lanes may
# take HELD_BYTES. Where the lanes lie in different images, lanes times taps aims to be SPREAD_TAPS.
PACKED_LANES, HELD_BYTES, SPREAD_TAPS = 8, 256, 8
# With two taps and elements of more bytes than this, cl/two_tap.cl is quicker than lanes across images.
SPREAD_WIDTH = 2
# A work-item makes this many rows: when shrinking, and for each vertical tap when enlarging packs and when
# enlarging without them. More rows repeat less of the first pass, but scatter the writes under way more
# widely.
SHRINKING_ROWS, PACKED_ROWS_PER_TAP, SPREAD_ROWS_PER_TAP = 2, 2, 4


def _windows(axis: Axis) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """Pads every output's taps to a window of one length, and returns the spans and weights of those windows.

    No window starts before the previous one, or ends past the last sample that the axis reads. A span is the
    window's start, and a mask with a bit for each tap that is not padding.
    """
    given = axis.weights
    starts, ends = np.minimum.accumulate(axis.first[::-1])[::-1], axis.first + axis.count
    length = int((ends - starts).max())
    starts, places = np.minimum(starts, ends.max() - length), np.arange(length)[:, None]
    taps = places - (axis.first - starts)
    is_used = (taps >= 0) & (taps < axis.count)
    weights = np.where(is_used, np.take_along_axis(given[1:], taps * is_used, 0), 0)
    return np.stack([starts, (is_used << places).sum(0)], 1).astype(np.int32), np.vstack([given[:1], weights])


def slide_work(passes: Passes) -> Work | None:
    """Returns the work, or None if another kernel suits the job better."""
    if passes.arithmetic in ("copy", "opencv"):
        return None
    y, x, vertical = passes.axis("y"), passes.axis("x"), passes.plan["vertical_first"]
    longest = LONGEST_VERTICAL_WINDOW if vertical else LONGEST_WINDOW
    taps = max(y.taps, x.taps)
    if taps > longest:
        return None
    (y_spans, y_weights), (x_spans, x_weights) = _windows(y), _windows(x)
    y_taps, x_taps = len(y_weights) - 1, len(x_weights) - 1
    if max(y_taps, x_taps) > longest:
        return None

    depth, target, sink = passes.source, passes.key.item, passes.key.sink
    images = depth.items * depth.planes
    itemsize = max(passes.key.dtype.itemsize, sink.dtype.itemsize)
    samples_per_lane = y_taps * x_taps if vertical else y_taps + x_taps
    most_lanes = power_of_two(HELD_BYTES // y_weights.itemsize // samples_per_lane)
    lanes = lanes_dividing(min(most_lanes, PACKED_LANES, PACK_BYTES // itemsize), [depth.channels])
    # Where channels cannot be loaded as packs, the lanes are the three of an RGB pixel, or lie across images.
    is_packed, across_images = lanes > 1, lanes == 1 and depth.channels != 3
    # With loads of single elements, memory would be idle while so many taps are summed. The kernel therefore
    # loads the next source row in the meantime.
    reads_ahead = across_images and taps > 2 and y.step < 1 and not vertical
    if not is_packed:
        wanted_lanes = divide_up(SPREAD_TAPS * (1 + reads_ahead), max(taps, 2))
        lanes = power_of_two(min(most_lanes, images, wanted_lanes)) if across_images else 3
    if taps <= 2 and not is_packed and (lanes < SPREAD_TAPS // 2 or itemsize > SPREAD_WIDTH):
        return None

    rows_per_tap = PACKED_ROWS_PER_TAP if is_packed else SPREAD_ROWS_PER_TAP
    rows = SHRINKING_ROWS if y.step >= 1 else rows_per_tap * y_taps
    bands = divide_up(target.height, rows)
    columns = target.width * depth.channels // (1 if across_images else lanes)
    count = (divide_up(images, lanes) if across_images else images) * bands * columns
    passes = passes.with_tables(y_spans, y_weights, x_spans, x_weights)
    job = {
        "resampling": passes.fields(depth.grid(bands, columns) | {"count": count}),
        "across_images": Constant(across_images),
        "packed_source": Constant(is_packed),
        "packed_target": Constant(is_packed and depth.channels == target.channels and not sink.swap_rb),
        "reads_ahead": Constant(reads_ahead),
        "images": images,
        "image_stride": depth.height * depth.width * depth.channels * passes.key.dtype.itemsize,
    }
    macros = {"LANES": lanes, "ROWS": rows, "Y_TAPS": y_taps, "X_TAPS": x_taps, "VERTICAL": int(vertical)}
    return Work("slide", passes.macros | macros, job, passes.tables, count)
