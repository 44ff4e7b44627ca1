"""overlay and Overlay."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core.arguments import Reals, refusal
from .._core.arrays import AnyArray, as_array, as_host_array
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import INTEGER, UINT8, family, require
from .._core.operator import Operator
from .._core.options import Options
from .._core.plans import ComposePlan, Data, Infos, OverlayPlan, Ranks
from .._core.signatures import Array, HostArray, Picture
from .._core.tensor import Images, TensorInfo, trusted_info
from .._frames.composing import Resizing, as_image, first_layer, order_of, outputs_for
from .._frames.conversion import same_size_resampling
from .._frames.encoding import canvas_of
from .._frames.pictures import shown, shown_as

_LABELS = INTEGER | family("bool")


class OverlayOptions(Options):
    names = ("image", "labels")
    takes_frames = True

    def admit_all(self, arrays: tuple[Any, ...], infos: Infos) -> tuple[AnyArray, ...]:
        image, labels = arrays
        image = shown_as("image", image, infos[0]) if infos else shown("image", image)
        return self.admit("image", image), as_array("labels", labels)  # Labels may be a palette image.

    def plan(self, infos: Infos, ranks: Ranks) -> OverlayPlan:
        image, labels = infos
        image = as_image("image", image)
        require("the dtype of labels", labels.dtype, _LABELS)
        if labels.shape != image.shape[:2]:
            raise ValueError(
                f"labels must have the image's height and width, {image.shape[:2]}, got shape {labels.shape}"
            )
        result = trusted_info(image.shape, UINT8, "HWC", image.quant)
        return OverlayPlan((image, Images("labels", labels).info), (result,), same_size_resampling(image))

    def plan_into(self, infos: Infos, ranks: Ranks, frame: TensorInfo) -> ComposePlan:
        image, _ = inputs = self.plan(infos, ranks).inputs
        layer = first_layer("image", image, frame, Resizing.to(Images("image", image).size), order_of(image))
        return ComposePlan(inputs, outputs_for(frame), canvas_of(frame), (layer,), "paint")


def _palette(palette: Any) -> NDArray[np.uint8]:
    """Checks a palette's values. The runner checks its shape, since it knows the image's channels."""
    colours = as_host_array("palette", palette)
    if colours.ndim != 2 or (colours.dtype == UINT8 and colours.flags.c_contiguous):
        return colours
    if isinstance(palette, list | tuple) and colours.dtype.kind in "iu":
        if not ((colours >= 0) & (colours <= 255)).all():
            raise ValueError(refusal("palette", "of whole numbers from 0 to 255", palette))
    else:
        require("the dtype of palette", colours.dtype, {UINT8: None}, ", as astype('uint8') gives")
    return np.ascontiguousarray(colours, UINT8)


def _alphas(alpha: Any, colours: int) -> NDArray[np.uint8]:
    if type(alpha) is float and 0 <= alpha <= 1:
        return np.frombuffer(bytes([round(255 * alpha)]) * colours, UINT8)  # This is quicker than np.full.
    is_listed = type(alpha) in (list, tuple) and len(alpha) == colours
    if is_listed and all(type(share) in (int, float) and 0 <= share <= 1 for share in alpha):
        return np.frombuffer(bytes([round(255 * share) for share in alpha]), UINT8)
    shares = as_host_array("alpha", alpha)
    if shares.dtype.kind not in "iuf":
        raise TypeError(refusal("alpha", "a number, or one for each colour", alpha))
    if shares.shape not in ((), (colours,)):
        raise ValueError(
            f"alpha must be a number, or one for each of the {colours} colours, got shape {shares.shape}"
        )
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError(refusal("alpha", "from 0 to 1", alpha))
    return np.full(colours, np.rint(255 * shares.astype(np.float64)), UINT8)


def _data(palette: Any, alpha: Any) -> Data:
    colours = _palette(palette)
    return colours, _alphas(alpha, len(colours)) if colours.ndim == 2 else None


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
        uint8, of shape ``(colours, channels)``, on the host and in the image's channel order.
    alpha : float or sequence of float
        From 0 to 1: one number, or one for each colour. 0 suits a background.
    out : array or Frame, optional
        Receives the result, and is returned. It must have the result's size, may be strided, and may be the
        image. A frame first gets the image, as from `resize`, and then each of its planes is painted.
        A chroma sample takes the mean of its pixels' alphas and of their weighted colours.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed, as in `resize`.

    Returns
    -------
    array
        uint8, of the image's shape.
    """
    return cache.call((OverlayOptions, None, None, device), (image, labels), out, _data(palette, alpha))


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
        return self._runners.call(self._recipe, (image, labels), out, _data(palette, alpha))
