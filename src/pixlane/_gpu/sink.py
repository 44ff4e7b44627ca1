"""A plan's sink, as cl/sink.h takes it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.plans import Sink
from .work import Constant, Depth, Fields, element_type


def affines(sink: Sink) -> NDArray[Any] | None:
    """Returns a row of gain and offset for each channel, or None if the sink does not normalise."""
    return None if sink.gain is None or sink.offset is None else np.stack([sink.gain, sink.offset], 1)


def sink_fields(sink: Sink, target: Depth) -> Fields:
    """Returns the fields of the struct Sink in cl/sink.h, for a dense target."""
    side, merge, repeat = sink.patching
    # An image that is not cut into patches has the strides of a single one.
    height, width = (side, side) if side else (target.height, target.width)
    row = width * target.channels
    return {
        "type": Constant(element_type(sink.dtype)),
        "normalises": Constant(sink.gain is not None),
        "swaps": Constant(sink.swap_rb),
        "zero_point": sink.zero_point,
        "snap": sink.snap,
        "scale": sink.scale,
        "side": Constant(side),
        "merge": Constant(merge),
        "repeat": Constant(repeat),
        "blocks_across": target.width // (width * merge),
        "item": target.planes * repeat * target.height * target.width * target.channels,
        "patch": target.planes * repeat * height * row,
        "channel": repeat * height * row if target.planes > 1 else 1,
        "row": row,
        "pixel": target.channels,
    }
