"""What the images of one launch have in common, as the kernels that sample images take it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._core.dtypes import FLOAT32, NEED_FLOAT64, DType
from .._core.plans import Colours, Sink
from .._core.tensor import TensorInfo
from .._native import CONVERSIONS, TRANSFERS, Resampling
from .work import Constant, Depth, Fields, divide_up, element_type

CHANNELS_TOGETHER = 4  # A work-item makes up to this many channels.


@dataclass(frozen=True)
class LaunchKey:
    """All that a launch depends on, compared by value so that calls with new boxes or sizes find it again."""

    dtype: DType
    only_moves: bool
    is_unrounded: bool
    colours: Colours | None
    item: Depth  # This is the shape of one item of the result.
    sink_values: tuple[Any, ...]  # These stand for `sink` in comparisons, with its arrays as bytes.
    sink: Sink = field(compare=False)

    @classmethod
    def of(cls, source: TensorInfo, resampling: Resampling, item: Depth) -> "LaunchKey":
        values = tuple([x.tobytes() if type(x) is np.ndarray else x for x in resampling.sink])
        only_moves = resampling.filter.interpolation == "nearest"
        dtype = resampling.colours.dtype if resampling.colours else source.dtype
        return cls(
            dtype, only_moves, resampling.is_unrounded, resampling.colours, item, values, resampling.sink
        )

    @property
    def needs_float64(self) -> bool:
        return self.dtype in NEED_FLOAT64 and not (self.only_moves and self.sink.gain is None)

    @property
    def planes(self) -> int:
        """The number of planes that are read of each image: three for a frame whose chroma counts."""
        return 3 if self.colours and self.colours.conversion != "luma" else 1


def colour_fields(given: Colours | None) -> Fields:
    """Returns the fields of the struct Colours in cl/colours.h. `given` is None if nothing is converted."""
    colours = given or Colours("luma")
    return {
        "conversion": Constant(CONVERSIONS.index(given and given.conversion)),
        "transfer": Constant(TRANSFERS.index(colours.transfer)),
        "blue_first": colours.blue_first,
        "spare_bits": colours.spare_bits,
        "gain": colours.gain,
        "bias": colours.bias,
        "first_own": colours.own[0],
        "last_own": colours.own[1],
        "first_green": colours.green[0],
        "last_green": colours.green[1],
    }


def sampling_fields(key: LaunchKey) -> Fields:
    """Returns the fields of the struct Sampling in cl/sampling.h."""
    return {
        "colours": colour_fields(key.colours),
        "source": Constant(element_type(key.dtype)),
        "result": Constant(element_type(FLOAT32 if key.is_unrounded and not key.only_moves else key.dtype)),
        "filters": Constant(not key.only_moves),
    }


def pixel_grid(item: Depth) -> Fields:
    """Returns the fields of a Grid of cl/grid.h in which each cell is a few channels of one pixel."""
    planes, groups = (divide_up(count, CHANNELS_TOGETHER) for count in (item.planes, item.channels))
    return item._replace(planes=planes, channels=groups).grid(item.height, item.width * groups)
