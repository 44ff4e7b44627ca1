"""resize_argmax and ResizeArgmax."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._core.arguments import Size, refusal, unboxed, whole
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import INTEGER, DType, as_dtype, require
from .._core.operator import Operator
from .._core.plans import ArgmaxPlan, Infos, Ranks
from .._core.signatures import Array, HostArray
from .._core.tensor import LAYOUTS, Images, Layout, TensorInfo
from .._resample.boxes import box_data, has_box_list
from .scores import ScoreOptions

# The CPU counts classes in 32 bits.
_MOST_CLASSES = 2**31 - 1


class ArgmaxOptions(ScoreOptions):
    def __init__(self, size: Any, align_corners: Any, border_value: Any, dtype: Any) -> None:
        super().__init__(size, align_corners)
        if isinstance(number := unboxed(border_value), float | np.floating):
            if not float(number).is_integer():
                raise ValueError(refusal("border_value", "a whole number", border_value))
            border_value = int(number)
        self.border_value = whole("border_value", border_value, -(2**63), 2**64 - 1)
        self.dtype = None if dtype is None else require("dtype", as_dtype("dtype", dtype), INTEGER)

    def label_dtype(self, classes: int) -> DType:
        low, high = min(self.border_value, 0), max(self.border_value, classes - 1)
        for dtype in INTEGER if self.dtype is None else [self.dtype]:
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return dtype
        raise ValueError(
            f"dtype must hold the labels up to {classes - 1} and border_value={self.border_value}, "
            f"got {self.dtype}"
        )

    def plan(self, infos: Infos, ranks: Ranks) -> ArgmaxPlan:
        if infos[0].layout in (None, "HW"):
            allowed = f"one with channels ({', '.join(map(repr, LAYOUTS[1:]))})"
            raise ValueError(refusal("layout", allowed, infos[0].layout))
        images = Images("x", infos[0])
        if not 0 < images.channels <= _MOST_CLASSES:
            raise ValueError(f"x must have from 1 to {_MOST_CLASSES} channels, got shape {infos[0].shape}")
        resampling = self.resampling(images.info.dtype, images.channels, ranks)
        dtype = self.label_dtype(images.channels)
        items = 1 if has_box_list(ranks) else images.items if "N" in images.layout else None
        border_bits = self.border_value % 256**dtype.itemsize
        return ArgmaxPlan((images.info,), (self.result(items, dtype),), resampling, border_bits)


def resize_argmax(
    x: Array | HostArray,
    size: Size,
    *,
    layout: Layout,
    box: ArrayLike | None = None,
    align_corners: bool = False,
    border_value: int = 0,
    dtype: DTypeLike | None = None,
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Resize scores and give each pixel's best class, without storing the resized scores.

    It equals the CPU's bilinear `resize` of ``x.astype("float32")`` followed by NumPy's ``argmax`` over the
    channels, exactly: the first maximum wins, and NaN beats numbers.

    Parameters
    ----------
    x : array
        float32, float16, uint8, int8, uint16 or int16, with a channel for each class.
    size : (int, int)
        The height and width of the result.
    layout : {"HWC", "CHW", "NHWC", "NCHW"}
        The meaning of the axes.
    box : array_like, optional
        The part of `x` to resize, as in `resize`. N boxes give N results: all from one image, or one from
        each of N.
    align_corners : bool
        Make the first and last pixels of both images coincide. It cannot be used with `box`.
    border_value : int
        The label of pixels that `box` places outside `x`.
    dtype : dtype, optional
        An integer type that holds the labels and `border_value`. The default is the smallest, unsigned if it
        can be.
    out : array, optional
        Receives the result, and is returned. It must have the result's shape and dtype, and may be strided.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed, as in `resize`.

    Returns
    -------
    array
        Of shape `size`, or ``(N, *size)`` for a batch or N boxes.
    """
    arguments = ArgmaxOptions, layout, None, device, size, align_corners, border_value, dtype
    return cache.call(arguments, (x,), out, box_data(box))


class ResizeArgmax(Operator):
    """`resize_argmax`, configured once and run many times.

    Parameters
    ----------
    x : TensorInfo
        Describes the scores that each call takes, with their layout.

    Notes
    -----
    The other parameters are those of `resize_argmax`, less layout, box and out.
    """

    _family = "argmax"

    def __init__(
        self,
        x: TensorInfo,
        size: Size,
        *,
        align_corners: bool = False,
        border_value: int = 0,
        dtype: DTypeLike | None = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._configure(
            ArgmaxOptions, (x,), device, size=size, align_corners=align_corners, border_value=border_value,
            dtype=dtype,
        )  # fmt: skip

    def __call__(  # type: ignore[override]
        self, x: Array | HostArray, *, box: ArrayLike | None = None, out: Array | HostArray | None = None
    ) -> Array:
        """Run on scores of the configured shape and dtype, with any number of boxes."""
        return self._runners.call(self._recipe, (x,), out, box_data(box))
