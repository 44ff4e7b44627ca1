"""overlay and Overlay."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core.arguments import Reals, refusal
from .._core.arrays import AnyArray, as_array, is_on_device, refuse_palette
from .._core.devices import DeviceLike
from .._core.dtypes import INTEGER, UINT8, DType, family, require
from .._core.job import Job
from .._core.operator import Operator
from .._core.options import Options
from .._core.plans import OverlayPlan
from .._core.signatures import Array, HostArray
from .._core.tensor import Images, TensorInfo, trusted_info
from .data import cached_job, run_plan

_LABELS = INTEGER | family("bool")
# Kernels read labels as unsigned, which puts the negative ones past these many colours.
_MOST_COLOURS = {dtype: int(np.iinfo(dtype).max) + 1 for dtype in INTEGER}


class OverlayOptions(Options):
    names = ("image", "labels")

    def admit(self, name: str, x: Any) -> AnyArray:
        if name == "image":  # labels may well be a palette image's indices
            refuse_palette(name, x)
        return as_array(name, x)

    def plan(self, *infos: TensorInfo) -> OverlayPlan:
        image, labels = infos
        if len(image.shape) != 3 or image.layout == "CHW":
            raise ValueError(
                f"image must be HWC (give a grey one a last axis of 1), got shape {image.shape}"
                + (f" in {image.layout}" if image.layout else "")
            )
        require("the dtype of image", image.dtype, {UINT8: None})
        require("the dtype of labels", labels.dtype, _LABELS)
        if labels.shape != image.shape[:2]:
            raise ValueError(
                f"labels must have the image's height and width, {image.shape[:2]}, got shape {labels.shape}"
            )
        image = Images("image", trusted_info(image.shape, UINT8, "HWC", image.quant)).info
        no_colours = np.empty((0, image.shape[2]), UINT8), np.empty(0, UINT8)
        return OverlayPlan((image, Images("labels", labels).info), (image,), *no_colours)


def _on_host(name: str, value: Any) -> NDArray[Any]:
    if is_on_device(value):
        raise TypeError(f"{name} must be on the host, got a device array: use to_host")
    return cast(NDArray[Any], as_array(name, value))


def _palette(palette: Any, channels: int) -> NDArray[np.uint8]:
    colours = _on_host("palette", palette)
    if colours.ndim != 2 or colours.shape[1] != channels:
        raise ValueError(f"palette must have shape (colours, {channels}), got {colours.shape}")
    if isinstance(palette, list | tuple) and colours.dtype.kind in "iu":
        if not ((colours >= 0) & (colours <= 255)).all():
            raise ValueError(refusal("palette", "of whole numbers from 0 to 255", palette))
    else:
        require("the dtype of palette", colours.dtype, {UINT8: None})
    return np.ascontiguousarray(colours, UINT8)


def _alphas(alpha: Any, colours: int) -> NDArray[np.uint8]:
    shares = _on_host("alpha", alpha)
    if shares.dtype.kind not in "iuf":
        raise TypeError(refusal("alpha", "a number, or one for each colour", alpha))
    if shares.shape not in ((), (colours,)):
        raise ValueError(
            f"alpha must be a number, or one for each of the {colours} colours, got shape {shares.shape}"
        )
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError(refusal("alpha", "from 0 to 1", alpha))
    return np.full(colours, np.rint(255 * shares.astype(np.float64)), UINT8)


def _reached(colours: int, labels: DType) -> Any:
    """The palette's row for each unsigned label that has one."""
    if labels.kind == "b" and colours > 1:
        return np.arange(256).clip(0, 1)  # any byte but 0 is true
    return slice(_MOST_COLOURS.get(labels))


def _run(job: Job, arrays: tuple[Any, ...], palette: Any, alpha: Any, out: Any) -> Any:
    inputs = job.plan.inputs
    colours = _palette(palette, inputs[0].shape[2])
    alphas, rows = _alphas(alpha, len(colours)), _reached(len(colours), inputs[-1].dtype)
    plan = cast(OverlayPlan, job.plan)._replace(palette=colours[rows], alphas=alphas[rows])
    return run_plan(job, plan, arrays, out)


def overlay(
    image: Array | HostArray,
    labels: Array | HostArray,
    palette: ArrayLike,
    alpha: Reals = 0.5,
    *,
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Blend each pixel of an image with the colour of its label.

    With ``a = round(255 * alpha)``, a pixel becomes ``(colour * a + pixel * (255 - a) + 127) // 255``.

    Parameters
    ----------
    image : array
        uint8, in HWC.
    labels : array
        Of the image's height and width, and any integer type or bool. A label that is negative or past the
        palette leaves its pixel alone.
    palette : array_like
        uint8, of shape ``(colours, channels)``, on the host.
    alpha : float or sequence of float
        From 0 to 1: one number, or one for each colour. 0 suits a background.
    out : array, optional
        Receives the result, and is returned. It must have the result's shape and dtype, may be strided, and
        may be the image.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed, as in `resize`.

    Returns
    -------
    array
        uint8, of the image's shape.
    """
    job, arrays = cached_job((OverlayOptions, None, None, device), (image, labels))
    return cast(Array, _run(job, arrays, palette, alpha, out))


class Overlay(Operator):
    """`overlay`, configured once and run many times.

    Parameters
    ----------
    image, labels : TensorInfo
        Describe the arrays that each call takes.
    device : optional
        As in `overlay`.
    """

    _family = "overlay"

    def __init__(self, image: TensorInfo, labels: TensorInfo, *, device: DeviceLike | None = None) -> None:
        self._configure(OverlayOptions, (image, labels), device)

    def __call__(  # type: ignore[override]
        self,
        image: Array | HostArray,
        labels: Array | HostArray,
        palette: ArrayLike,
        alpha: Reals = 0.5,
        *,
        out: Array | HostArray | None = None,
    ) -> Array:
        """Run on arrays of the configured shapes and dtypes, with this call's palette and alpha."""
        return cast(Array, _run(self._job, (image, labels), palette, alpha, out))
