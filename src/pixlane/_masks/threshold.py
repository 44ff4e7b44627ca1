"""resize_threshold and ResizeThreshold."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.arguments import Size, flag, real
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.operator import Operator
from .._core.plans import Data, Infos, Ranks, ThresholdPlan
from .._core.signatures import Array, HostArray
from .._core.tensor import Images, TensorInfo, trusted_info
from .._native import check_merged_count
from .._resample.boxes import as_boxes, has_box_list
from .scores import ScoreOptions


class ThresholdOptions(ScoreOptions):
    def __init__(self, size: Any, threshold: Any, merge: Any, align_corners: Any) -> None:
        super().__init__(size, align_corners)
        with np.errstate(over="ignore", under="ignore"):
            self.threshold = float(np.float32(real("threshold", threshold)))
        self.merge = flag("merge", merge)

    def plan(self, infos: Infos, ranks: Ranks) -> ThresholdPlan:
        (info,) = infos
        if len(info.shape) not in (2, 3) or info.layout == "HWC":
            raise ValueError(
                f"x must be one map (height, width) or several (N, height, width), got shape {info.shape}"
                + (f" in {info.layout}" if info.layout else "")
            )
        layout = "HW" if len(info.shape) == 2 else "CHW"
        maps = Images("x", trusted_info(info.shape, info.dtype, layout, info.quant))
        resampling = self.resampling(info.dtype, 1, ranks)
        masks = 1 if has_box_list(ranks) else maps.channels
        if self.merge:
            check_merged_count(masks)
            result = self.result(None, np.min_scalar_type(masks))
        else:
            result = self.result(masks if layout == "CHW" or has_box_list(ranks) else None, np.dtype(bool))
        return ThresholdPlan((maps.info,), (result,), resampling, self.threshold, self.merge)


def _data(box: Any, within: Any) -> Data:
    if box is None and within is None:
        return ()
    return None if box is None else as_boxes("box", box), None if within is None else as_boxes(
        "within", within
    )


def resize_threshold(
    x: Array | HostArray,
    size: Size,
    threshold: float = 0,
    *,
    box: ArrayLike | None = None,
    within: ArrayLike | None = None,
    merge: bool = False,
    align_corners: bool = False,
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Resize maps of scores and say where each is above a threshold, without storing the resized maps.

    It equals the CPU's bilinear `resize` of ``x.astype("float32")``, followed by ``> threshold``, exactly.

    Parameters
    ----------
    x : array
        One map ``(height, width)``, or N maps ``(N, height, width)``: float32, float16, uint8, int8, uint16
        or int16.
    size : (int, int)
        The height and width of the result.
    threshold : float
        In stored units. It is rounded to float32.
    box : array_like, optional
        The part of the maps to resize, as in `resize`. N boxes give N masks: all from one map, or one from
        each of N. Pixels that it places outside the map are false.
    within : array_like, optional
        A box ``(x0, y0, x1, y1)`` in the result for each mask, or one for all. Only pixels with
        ``x0 <= column < x1`` and ``y0 <= row < y1`` are computed, and the rest are false.
    merge : bool
        Give one image of labels: 0, or one more than the index of the first mask that is true there.
    align_corners : bool
        Make the first and last pixels of both images coincide. It cannot be used with `box`.
    out : array, optional
        Receives the result, and is returned. It must have the result's shape and dtype, and may be strided.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed, as in `resize`.

    Returns
    -------
    array
        bool, of shape `size` or ``(N, *size)``. With `merge` it has shape `size`, and is uint8, or uint16
        past 255 masks.
    """
    arguments = ThresholdOptions, None, None, device, size, threshold, merge, align_corners
    return cache.call(arguments, (x,), out, _data(box, within))


class ResizeThreshold(Operator):
    """`resize_threshold`, configured once and run many times.

    Parameters
    ----------
    x : TensorInfo
        Describes the maps that each call takes.

    Notes
    -----
    The other parameters are those of `resize_threshold`, less box, within and out.
    """

    _family = "threshold"

    def __init__(
        self,
        x: TensorInfo,
        size: Size,
        threshold: float = 0,
        *,
        merge: bool = False,
        align_corners: bool = False,
        device: DeviceLike | None = None,
    ) -> None:
        self._configure(
            ThresholdOptions, (x,), device, size=size, threshold=threshold, merge=merge,
            align_corners=align_corners,
        )  # fmt: skip

    def __call__(  # type: ignore[override]
        self,
        x: Array | HostArray,
        *,
        box: ArrayLike | None = None,
        within: ArrayLike | None = None,
        out: Array | HostArray | None = None,
    ) -> Array:
        """Run on maps of the configured shape and dtype, with this call's boxes."""
        return self._runners.call(self._recipe, (x,), out, _data(box, within))
