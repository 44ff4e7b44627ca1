"""warp and Warp."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from .._core.arguments import LONGEST_SIDE, Reals, Size, exact_number, is_sequence, size_pair
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import ARITHMETIC, MOVABLE, as_stored, require
from .._core.operator import Operator
from .._core.plans import Infos, Ranks, Sink, WarpPlan
from .._core.signatures import Array, HostArray
from .._core.tensor import Images, Layout, TensorInfo, result_info
from .._frames.pillow_resizing import resize_image, special_mode
from .._native import Warping
from .._resample.options import SamplingOptions
from .options import WarpBorder, WarpInterpolation, has_transform_list, transform_data, warp_filter
from .transform import Transform


class WarpOptions(SamplingOptions):
    longest_free_side = LONGEST_SIDE

    def __init__(self, size: Any, interpolation: Any, border: Any, border_value: Any) -> None:
        self.size, self.filter = size_pair("size", size), warp_filter(interpolation, border)
        self.only_moves = self.filter.interpolation == "nearest"
        values = border_value if is_sequence(border_value) else [border_value]
        self.border_values = [exact_number("border_value", value) for value in values]

    def plan(self, infos: Infos, ranks: Ranks) -> WarpPlan:
        images = Images("x", infos[0], photograph=True)
        info, channels, count = images.info, images.channels, len(self.border_values)
        dtypes = MOVABLE if self.only_moves else ARITHMETIC
        dtype = require("the dtype of x", info.dtype, dtypes, f" for {self.filter.interpolation}")
        if count not in (1, channels):
            raise ValueError(
                f"border_value must be one number, or one for each of {channels} channels, got {count}"
            )
        values = np.array([as_stored("border_value", value, dtype) for value in self.border_values], dtype)
        pixel = np.broadcast_to(values, channels).copy()
        warping = Warping(pixel, self.filter, self.size, Sink(dtype, pixel), self.colours_of("x", info))
        result = images.resized(self.size, dtype, info.quant)
        if has_transform_list(ranks):
            item = images.layout.lstrip("N")
            result = result_info((1, *result.shape[-len(item) :]), dtype, "N" + item, info.quant)
        return WarpPlan((info,), (result,), (warping,))


def warp(
    x: Array | HostArray,
    size: Size,
    transform: Transform,
    *,
    interpolation: WarpInterpolation = "bilinear",
    border: WarpBorder = "constant",
    border_value: Reals = 0,
    layout: Layout | None = None,
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Sample an image through a transform: a turned crop, a perspective or a lens's maps.

    Parameters
    ----------
    x : array or Frame
        Of any dtype that `resize` takes. Nearest moves labels of any type. A Pillow image gives its stored
        samples, and RGBA or LA is weighed by alpha.
    size : (int, int)
        The result's height and width.
    transform : Transform
        N of them give a batch of N: all from one image, or one from each of N.
    interpolation : {"bilinear", "nearest", "bicubic"}
        Bicubic has a = -0.75. None of them antialiases.
    border : {"constant", "replicate"}
        What lies outside the image. A constant is blended in tap by tap, as OpenCV does.
    border_value : float or sequence of float
        The value of a constant border and of padding: one number, or one for each channel.
    layout, out, device
        As for `resize`.

    Returns
    -------
    array
        With the dtype and layout of `x`.

    See Also
    --------
    preprocess : Takes a transform too, and normalises in the same pass.
    """
    if type(x) is not np.ndarray and (mode := special_mode(x, layout)):
        return cast(Array, resize_image(warp, **locals()))
    arguments = WarpOptions, layout, None, device, size, interpolation, border, border_value
    return cache.call(arguments, (x,), out, transform_data(transform))


class Warp(Operator):
    """`warp`, configured once and run many times.

    Parameters
    ----------
    x : TensorInfo
        Describes the array that each call takes.

    Notes
    -----
    The other parameters are those of `warp`, less layout and out. `transform` is given with each call.
    """

    _family = "warp"

    def __init__(
        self,
        x: TensorInfo,
        size: Size,
        *,
        interpolation: WarpInterpolation = "bilinear",
        border: WarpBorder = "constant",
        border_value: Reals = 0,
        device: DeviceLike | None = None,
    ) -> None:
        self._configure(
            WarpOptions, (x,), device, size=size, interpolation=interpolation, border=border,
            border_value=border_value,
        )  # fmt: skip

    def __call__(  # type: ignore[override]
        self, x: Array | HostArray, transform: Transform, *, out: Array | HostArray | None = None
    ) -> Array:
        """Run on an array of the configured shape and dtype, into `out` if it is given."""
        if type(x) is not np.ndarray and (mode := special_mode(x, layout := self._infos[0].layout)):
            (x,) = self._recipe.admit((x,))
            options = {"layout": layout, "transform": transform} | self._arguments
            return cast(Array, resize_image(warp, mode, x, out, **options))
        return self._runners.call(self._recipe, (x,), out, transform_data(transform))
