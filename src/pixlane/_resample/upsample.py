"""upsample and Upsample."""

from __future__ import annotations

from typing import Any

from .._core.arguments import LONGEST_SIDE, Wholes, pair, refusal, whole
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import MOVABLE, require
from .._core.operator import Operator
from .._core.options import Options
from .._core.plans import Filter, Fitting, Infos, Ranks, ResamplePlan, Sink
from .._core.signatures import Array, HostArray
from .._core.tensor import Images, Layout, TensorInfo
from .._native import Resampling


class UpsampleOptions(Options):
    only_moves = True

    def __init__(self, factor: Any) -> None:
        self.factors = pair("factor", factor, whole)

    def plan(self, infos: Infos, ranks: Ranks) -> ResamplePlan:
        images = Images("x", infos[0])
        info, (height, width) = images.info, images.size
        require("the dtype of x", info.dtype, MOVABLE)
        size = height * self.factors[0], width * self.factors[1]
        if max(size) > LONGEST_SIDE:
            raise ValueError(
                refusal("factor", f"such that no side of {images.size} passes {LONGEST_SIDE}", self.factors)
            )
        result = images.resized(size, info.dtype, info.quant)
        stretch, sink = Fitting("stretch", size, size), Sink(info.dtype)
        resampling = Resampling(info.dtype, images.channels, Filter("nearest"), stretch, (), sink)
        return ResamplePlan((info,), (result,), (resampling,))


def upsample(
    x: Array | HostArray,
    factor: Wholes = 2,
    *,
    layout: Layout | None = None,
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Repeat each pixel a whole number of times along the height and the width.

    Parameters
    ----------
    x : array
        Of any numeric type of up to 8 bytes, or bool.
    factor : int or (int, int)
        The repeats down and across.
    layout : {"HW", "HWC", "CHW", "NHWC", "NCHW"}, optional
        The meaning of the axes. It may be left out for HW only.
    out : array, optional
        Receives the result, and is returned. It must have the result's shape and dtype, and may be strided.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed. By default `set_device` says, else ``PIXLANE_DEVICE``, else "auto".

    Returns
    -------
    array
        With the dtype and layout of `x`.
    """
    return cache.call((UpsampleOptions, layout, None, device, factor), (x,), out)


class Upsample(Operator):
    """`upsample`, configured once and run many times.

    Parameters
    ----------
    x : TensorInfo
        Describes the array that each call takes.

    Notes
    -----
    The other parameters are those of `upsample`, less layout and out.
    """

    _family = "upsample"

    def __init__(self, x: TensorInfo, factor: Wholes = 2, *, device: DeviceLike | None = None) -> None:
        self._configure(UpsampleOptions, (x,), device, factor=factor)
