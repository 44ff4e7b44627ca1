"""upsample and Upsample."""

from typing import Any

from ._arrays import Array, ArrayLike
from ._devices import DeviceLike
from ._dtypes import MOVABLE, require
from ._extents import extent
from ._job import Options, cache
from ._operator import Operator
from ._options import LONGEST_SIDE, Wholes, pair, refusal, whole
from ._plans import ResamplePlan
from ._resampling import COPY, new_tables
from ._tensor import Images, Layout, TensorInfo


class UpsampleOptions(Options):
    only_moves = True

    def __init__(self, factor: Any) -> None:
        self.factors = pair("factor", factor, whole)

    def plan(self, *infos: TensorInfo) -> ResamplePlan:
        images = Images("x", infos[0])
        info, (height, width) = images.info, images.size
        require("the dtype of x", info.dtype, MOVABLE)
        size = height * self.factors[0], width * self.factors[1]
        if max(size) > LONGEST_SIDE:
            raise ValueError(
                refusal("factor", f"such that no side of {images.size} passes {LONGEST_SIDE}", self.factors)
            )
        result = images.resized(size, info.dtype, info.quant)
        tables = new_tables(info.dtype, COPY, extent(COPY, height, size[0]), extent(COPY, width, size[1]))
        return ResamplePlan((info,), (result,), tables)


def upsample(
    x: ArrayLike,
    factor: Wholes = 2,
    *,
    layout: Layout | None = None,
    out: ArrayLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Repeat each pixel a whole number of times along the height and the width."""
    return cache.call((UpsampleOptions, layout, None, device, factor), (x,), out)


class Upsample(Operator):
    """`upsample`, configured for the tensor that `x` describes."""

    _family = "upsample"

    def __init__(self, x: TensorInfo, factor: Wholes = 2, *, device: DeviceLike | None = None) -> None:
        self._configure(UpsampleOptions, (x,), device, factor=factor)
