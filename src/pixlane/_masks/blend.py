"""blend and Blend."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core.arguments import refusal, whole
from .._core.arrays import AnyArray, as_array, is_on_device
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import UINT8
from .._core.operator import Operator
from .._core.plans import Data, Infos
from .._core.signatures import Array, HostArray, Picture
from .._core.tensor import TensorInfo
from .._frames.conversion import BlendingOptions
from .._frames.frame import Frame
from .._frames.pictures import shown, shown_as
from .._frames.readers import reader_of
from .._resample.boxes import as_boxes

_SEQUENCES = (tuple, list)


class BlendOptions(BlendingOptions):
    def admit_all(self, arrays: tuple[Any, ...], infos: Infos) -> tuple[AnyArray, ...]:
        *images, matte = arrays
        for at, (name, x) in enumerate(zip(self.names_of(len(arrays)), images, strict=False)):
            images[at] = self.admit(name, shown_as(name, x, infos[at]) if infos else shown(name, x))
        return *images, as_array("matte", self.admit("matte", matte))


def _colour(background: Any) -> NDArray[np.uint8] | None:
    """None if it is an image. The runner checks the number of levels, since that knows the channels."""
    if getattr(background, "ndim", 0) in (2, 3) or isinstance(background, Frame) or reader_of(background):
        return None
    if type(background) in _SEQUENCES and all(
        type(level) is int and 0 <= level < 256 for level in background
    ):
        return np.frombuffer(bytes(background), UINT8)
    given = as_array("background", background)
    if given.ndim > 1:
        return None
    if is_on_device(given):
        raise TypeError("a colour as background must be on the host, got a device array: use to_host")
    if given.dtype.kind not in "iu":
        raise TypeError(refusal("background", "an image, or a colour of whole numbers", background))
    return np.array([whole("background", level, 0, 255) for level in given.ravel().tolist()], UINT8)


def _arguments(foreground: Any, background: Any, matte: Any, box: Any) -> tuple[tuple[Any, ...], Data]:
    """A call's arrays, and its data."""
    colour, corners = _colour(background), None if box is None else as_boxes("box", box)
    if corners is not None and corners.ndim != 1:
        raise ValueError(f"box must be one (x0, y0, x1, y1) of the matte, got shape {corners.shape}")
    return (foreground, background, matte) if colour is None else (foreground, matte), (corners, colour)


def blend(
    foreground: Array | HostArray | Picture,
    background: Array | HostArray | Picture,
    matte: Array | HostArray,
    *,
    box: ArrayLike | None = None,
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Lay an image over a background, with the weights of a matte.

    With ``a = resize(matte, size, box=box)`` and ``b = resize(background, size)``, a pixel becomes
    ``(foreground * a + b * (255 - a) + 127) // 255``. Both are resized a few rows at a time.

    Parameters
    ----------
    foreground : array, picture or Frame
        uint8, in HWC. It gives the result's size. A picture is read as `Frame.of` reads it.
    background : colour, array, picture or Frame
        Of any size, with the foreground's channels or one. A colour or an array is in the foreground's
        channel order. A frame is put into that order if the foreground is a frame too.
    matte : array
        HW, of any size: uint8, bool, or floats from 0 to 1. Floats are clipped and rounded to 255ths first,
        and NaN is 0.
    box : (x0, y0, x1, y1), optional
        The part of the matte that covers the image, as in `resize`. Outside the matte lies background.
    out : array or Frame, optional
        Receives the result, and is returned. It may be strided, and may be the foreground. A frame is blended
        plane by plane, as in `overlay`.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed, as in `resize`.

    Returns
    -------
    array
        uint8, of the foreground's shape.
    """
    arrays, data = _arguments(foreground, background, matte, box)
    return cache.call((BlendOptions, None, None, device), arrays, out, data)


class Blend(Operator):
    """`blend`, configured once and run many times.

    Parameters
    ----------
    foreground, background, matte : TensorInfo
        Describe the arrays that each call takes, as for `Overlay`. If each call brings a colour, `background`
        is None, or any such colour.
    device : optional
        As in `blend`.
    """

    _family = "blend"

    def __init__(
        self,
        foreground: TensorInfo,
        background: TensorInfo | ArrayLike | None,
        matte: TensorInfo,
        *,
        device: DeviceLike | None = None,
    ) -> None:
        if isinstance(background, TensorInfo):
            takes_colours = len(background.shape) < 2
        else:
            takes_colours = background is None or _colour(background) is not None
        infos = (foreground, matte) if takes_colours else (foreground, background, matte)
        self._configure(BlendOptions, infos, device)
        vars(self)["_infos"] = foreground, None if takes_colours else background, matte

    def __call__(  # type: ignore[override]
        self,
        foreground: Array | HostArray | Picture,
        background: Array | HostArray | Picture,
        matte: Array | HostArray,
        *,
        box: ArrayLike | None = None,
        out: Array | HostArray | None = None,
    ) -> Array:
        """Run on arrays of the configured shapes and dtypes, with this call's box and colour."""
        arrays, data = _arguments(foreground, background, matte, box)
        if (len(arrays) == 2) != (self._infos[1] is None):
            wanted = "a colour" if self._infos[1] is None else f"an image of shape {self._infos[1].shape}"
            raise TypeError(refusal("background", f"{wanted}, as the operator was configured", background))
        return self._runners.call(self._recipe, arrays, out, data)
