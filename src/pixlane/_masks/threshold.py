"""resize_threshold and ResizeThreshold."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core.arguments import Size, flag, real
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.job import Job
from .._core.operator import Operator
from .._core.plans import Scores, ThresholdPlan
from .._core.signatures import Array, HostArray
from .._core.tensor import Images, TensorInfo, trusted_info
from .._resample.boxes import as_boxes
from .data import cached_job, run_plan
from .scores import ScoreOptions

_MOST_MERGED = 2**16 - 1


class ThresholdOptions(ScoreOptions):
    def __init__(self, size: Any, threshold: Any, merge: Any, align_corners: Any) -> None:
        super().__init__(size, align_corners)
        with np.errstate(over="ignore", under="ignore"):
            self.threshold = float(np.float32(real("threshold", threshold)))
        self.merge = flag("merge", merge)

    def plan(self, *infos: TensorInfo) -> ThresholdPlan:
        (info,) = infos
        if len(info.shape) not in (2, 3) or info.layout == "HWC":
            raise ValueError(
                f"x must be one map (height, width) or several (N, height, width), got shape {info.shape}"
                + (f" in {info.layout}" if info.layout else "")
            )
        layout = "HW" if len(info.shape) == 2 else "CHW"
        maps = Images("x", trusted_info(info.shape, info.dtype, layout, info.quant))
        return self.plan_for(maps.info, self.scores(info.dtype, maps.channels, 1), None)

    def plan_for(self, info: TensorInfo, scores: Scores, within: Any) -> ThresholdPlan:
        if not self.merge:
            is_stack = len(info.shape) == 3 or (scores.boxes is not None and scores.boxes.ndim == 2)
            result = self.result(scores.items if is_stack else None, np.dtype(bool))
        elif scores.items <= _MOST_MERGED:
            result = self.result(None, np.min_scalar_type(scores.items))
        else:
            raise ValueError(f"merge takes at most {_MOST_MERGED} maps, got {scores.items}")
        areas = None if within is None else self.areas(as_boxes("within", within), scores.items)
        return ThresholdPlan((info,), (result,), scores, self.threshold, self.merge, areas)

    def areas(self, within: NDArray[np.float64], maps: int) -> NDArray[np.int32]:
        if within.ndim == 2 and len(within) != maps:
            raise ValueError(f"within must be one box, or one for each of the {maps} maps, got {len(within)}")
        areas = np.empty((maps, 4), np.int32)
        areas[:] = np.minimum(np.maximum(np.ceil(within), 0), self.size[::-1] * 2)
        return areas


def _run(job: Job, arrays: tuple[Any, ...], box: Any, within: Any, out: Any) -> Any:
    options, plan = cast(ThresholdOptions, job.options), cast(ThresholdPlan, job.plan)
    if box is not None or within is not None:
        plan = options.plan_for(plan.inputs[0], options.in_boxes(plan.scores, box), within)
    return run_plan(job, plan, (plan.scores.boxes, plan.within), arrays, out)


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
    if box is None and within is None:
        return cache.call(arguments, (x,), out)
    return cast(Array, _run(*cached_job(arguments, (x,)), box, within, out))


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
        return cast(Array, _run(self._job, (x,), box, within, out))
