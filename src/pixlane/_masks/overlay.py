"""overlay and Overlay."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core.arguments import Reals, refusal
from .._core.arrays import AnyArray, as_array, is_on_device
from .._core.devices import DeviceLike, means_cpu
from .._core.dtypes import INTEGER, UINT8, DType, family, require
from .._core.job import Job
from .._core.operator import Operator
from .._core.plans import Fitting, OverlayPlan, Sink
from .._core.signatures import Array, HostArray, Picture
from .._core.tensor import Images, TensorInfo, trusted_info
from .._frames.frame import Frame
from .._frames.info import FrameInfo
from .._frames.pictures import shown, shown_as
from .._native import Resampling
from .._resample.filter import checked_request
from .._resample.options import ResamplingOptions
from .._resample.resize import resize
from .data import cached_job

_LABELS = INTEGER | family("bool")
# Kernels read labels as unsigned, which puts the negative ones past these many colours.
_MOST_COLOURS = {dtype: int(np.iinfo(dtype).max) + 1 for dtype in INTEGER}


class OverlayOptions(ResamplingOptions):
    """The image is read as a bilinear `resize` to its own size would read it."""

    names = ("image", "labels")

    def __init__(self) -> None:
        super().__init__(checked_request("bilinear"))

    def admit(self, name: str, x: Any) -> AnyArray:
        # Labels may well be a palette image's indices.
        return super().admit(name, x) if name == "image" else as_array(name, x)

    def plan(self, *infos: TensorInfo) -> OverlayPlan:  # type: ignore[override]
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
        images = Images("image", trusted_info(image.shape, UINT8, "HWC", image.quant))
        inputs = image if isinstance(image, FrameInfo) else images.info, Images("labels", labels).info
        same_size = Fitting("stretch", images.size, images.size)
        resampling = Resampling(
            UINT8, images.channels, self.filter, same_size, (), Sink(UINT8), image._colours
        )
        no_colours = np.empty((0, images.channels), UINT8), np.empty(0, UINT8)
        return OverlayPlan(inputs, (images.info,), resampling, *no_colours)


def _on_host(name: str, value: Any) -> NDArray[Any]:
    if type(value) is np.ndarray:
        return value
    if is_on_device(value):
        raise TypeError(f"{name} must be on the host, got a device array: use to_host")
    return cast("NDArray[Any]", as_array(name, value))


def _palette(palette: Any, channels: int) -> NDArray[np.uint8]:
    colours = _on_host("palette", palette)
    if colours.ndim != 2 or colours.shape[1] != channels:
        raise ValueError(f"palette must have shape (colours, {channels}), got {colours.shape}")
    if isinstance(palette, list | tuple) and colours.dtype.kind in "iu":
        if not ((colours >= 0) & (colours <= 255)).all():
            raise ValueError(refusal("palette", "of whole numbers from 0 to 255", palette))
    else:
        require("the dtype of palette", colours.dtype, {UINT8: None}, ", as astype('uint8') gives")
    return np.ascontiguousarray(colours, UINT8)


def _alphas(alpha: Any, colours: int) -> NDArray[np.uint8]:
    if type(alpha) is float and 0 <= alpha <= 1:
        return np.full(colours, round(255 * alpha), UINT8)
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
    frame, plan = arrays[0], cast(OverlayPlan, job.plan)
    inputs = plan.inputs
    colours = _palette(palette, inputs[0].shape[2])
    alphas = _alphas(alpha, len(colours))
    if isinstance(frame, Frame) and (not means_cpu(job.device) or is_on_device(frame._arrays[0])):
        # For a device, the frame is converted where it lies, and that image is painted in place.
        labels = job.checked(arrays)[1]
        image = resize(frame, frame.size, device=job.device if is_on_device(frame._arrays[0]) else "cpu")
        inputs, arrays, out = (plan.outputs[0], inputs[1]), (image, labels), image if out is None else out

    def painting(_: Job | None) -> OverlayPlan:
        rows = _reached(len(colours), inputs[1].dtype)
        return plan._replace(inputs=inputs, palette=colours[rows].copy(), alphas=alphas[rows])

    return job.latest.run(job, inputs, (colours, alphas), painting, arrays, out)


def overlay(
    image: Array | HostArray | Picture,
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
    image : array, picture or Frame
        uint8, in HWC. A frame gives the result for ``np.asarray(frame)``, and a picture that for its
        `Frame.of`, which is upright and in RGB.
    labels : array
        Of the image's height and width, and any integer type or bool. A label that is negative or past the
        palette leaves its pixel alone.
    palette : array_like
        uint8, of shape ``(colours, channels)``, on the host.
    alpha : float or sequence of float
        From 0 to 1: one number, or one for each colour. 0 suits a background.
    out : array, optional
        Receives the result, and is returned. It must have the result's shape and dtype, may be strided, and
        may be the image, if that is an array.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed, as in `resize`.

    Returns
    -------
    array
        uint8, of the image's shape.
    """
    if type(image) is not np.ndarray:
        image = shown("image", image)
    job, arrays = cached_job((OverlayOptions, None, None, device), (image, labels))
    return cast(Array, _run(job, arrays, palette, alpha, out))


class Overlay(Operator):
    """`overlay`, configured once and run many times.

    Parameters
    ----------
    image, labels : TensorInfo
        Describe the arrays that each call takes. For a frame, pass its ``info``, and for a picture,
        ``Frame.of(picture).info``.
    device : optional
        As in `overlay`.
    """

    _family = "overlay"

    def __init__(self, image: TensorInfo, labels: TensorInfo, *, device: DeviceLike | None = None) -> None:
        self._configure(OverlayOptions, (image, labels), device)

    def __call__(  # type: ignore[override]
        self,
        image: Array | HostArray | Picture,
        labels: Array | HostArray,
        palette: ArrayLike,
        alpha: Reals = 0.5,
        *,
        out: Array | HostArray | None = None,
    ) -> Array:
        """Run on arrays of the configured shapes and dtypes, with this call's palette and alpha."""
        if type(image) is not np.ndarray:
            image = shown_as("image", image, self._infos[0])
        return cast(Array, _run(self._job, (image, labels), palette, alpha, out))
