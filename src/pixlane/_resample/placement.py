"""Where `preprocess` puts an image in its output."""

import math
import warnings
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._core.arguments import LONGEST_SIDE, Size, choice, real, refusal, size_pair
from .._core.arrays import as_array
from .._core.plans import Fitting, Pair

Fit: TypeAlias = Literal["stretch", "letterbox", "crop"]
FITS: tuple[Fit, ...] = get_args(Fit)


def fitting(size: Any, fit: Any, crop_fraction: Any) -> Fitting:
    size, name, fraction = (
        size_pair("size", size),
        choice("fit", fit, FITS),
        real("crop_fraction", crop_fraction),
    )
    if not max(size) / LONGEST_SIDE <= fraction <= 1:
        raise ValueError(
            refusal("crop_fraction", f"at most 1, and at least size / {LONGEST_SIDE}", crop_fraction)
        )
    return Fitting(
        name,
        size,
        (math.floor(size[0] / fraction), math.floor(size[1] / fraction)) if name == "crop" else size,
    )


def warn_if_unused(fit: object, crop_fraction: object) -> None:
    if (
        isinstance(fit, str)
        and fit in FITS
        and fit != "crop"
        and 0 < real("crop_fraction", crop_fraction) < 1
    ):
        warnings.warn(f"crop_fraction is ignored with fit={fit!r}: pass fit='crop' to use it", stacklevel=3)


def placed(how: Fitting, name: str, size: Pair) -> tuple[Pair, Pair]:
    """The size that an image is resized to, and the (y, x) of its corner, negative where it is cut."""
    if (place := _native.place(how, *size)) is None:
        raise ValueError(f"fit='crop' would resize {name}, of size {size}, past a side of {LONGEST_SIDE}")
    return place


@dataclass(frozen=True)
class Placement:
    """How input coordinates map to the output of `preprocess`: ``output = input * scale + offset``.

    Attributes
    ----------
    scale_x, scale_y : float
        As realised, after the resized image's sides were rounded.
    offset_x, offset_y : float
        In output pixels, and negative where the image was cut.
    input_size : (int, int) or None
        The height and width that `to_input` clips to.
    """

    scale_x: float
    scale_y: float
    offset_x: float
    offset_y: float
    input_size: Pair | None = field(default=None, compare=False, repr=False)

    def to_input(self, boxes: ArrayLike) -> NDArray[np.floating[Any]]:
        """Map ``(x0, y0, x1, y1)`` boxes in the output back to the input, clipped to the image."""
        corners = as_array("boxes", boxes)
        if corners.shape == (0,):
            corners = corners.reshape(0, 4)
        if corners.shape[-1:] != (4,):
            raise ValueError(f"boxes must have (x0, y0, x1, y1) on the last axis, got shape {corners.shape}")
        height, width = self.input_size or (np.inf, np.inf)
        mapped = (corners - np.array([self.offset_x, self.offset_y] * 2, float)) / (
            [self.scale_x, self.scale_y] * 2
        )
        clipped: NDArray[Any] = np.clip(mapped, 0, [width, height] * 2)
        return clipped.astype(np.float32) if corners.dtype == np.float32 else clipped

    def __reduce__(self) -> tuple[Any, ...]:
        return Placement, (self.scale_x, self.scale_y, self.offset_x, self.offset_y, self.input_size)


def placement(input_size: Size, size: Size, fit: Fit, crop_fraction: float = 1) -> Placement:
    """Say where `preprocess` puts an image.

    Parameters
    ----------
    input_size : (int, int)
        The image's height and width.
    size, fit, crop_fraction
        Those that `preprocess` was given.

    Returns
    -------
    Placement
    """
    height, width = size_pair("input_size", input_size)
    resized, (top, left) = placed(fitting(size, fit, crop_fraction), "the image", (height, width))
    warn_if_unused(fit, crop_fraction)
    return Placement(resized[1] / width, resized[0] / height, left, top, (height, width))
