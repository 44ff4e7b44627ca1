"""Where `preprocess` puts an image in its output."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core.arguments import LONGEST_SIDE, Size, choice, real, refusal, size_pair
from .._core.arrays import as_array

Fit: TypeAlias = Literal["stretch", "letterbox", "crop"]
FITS: tuple[Fit, ...] = get_args(Fit)
Pair: TypeAlias = tuple[int, int]


class Frame:
    """An output size, and the way that images are fitted to it."""

    def __init__(self, size: Any, fit: Any, crop_fraction: Any) -> None:
        self.size, self.fit = size_pair("size", size), choice("fit", fit, FITS)
        fraction = real("crop_fraction", crop_fraction)
        if not max(self.size) / LONGEST_SIDE <= fraction <= 1:
            allowed = f"at most 1, and at least size / {LONGEST_SIDE}"
            raise ValueError(refusal("crop_fraction", allowed, crop_fraction))
        self.cover = math.floor(self.size[0] / fraction), math.floor(self.size[1] / fraction)

    def place(self, input_size: Pair) -> tuple[Pair, Pair]:
        """The size that an image is resized to, and the (y, x) of its corner, negative where it is cut."""
        (height, width), (rows, columns) = input_size, self.size
        if self.fit == "stretch":
            return self.size, (0, 0)
        if self.fit == "letterbox":
            new, old = (rows, height) if rows * width <= columns * height else (columns, width)
            height, width = (max(_rounded_quotient(n * new, old), 1) for n in input_size)
            return (height, width), ((rows - height) // 2, (columns - width) // 2)
        new, old = (
            (self.cover[0], height)
            if self.cover[0] * width >= self.cover[1] * height
            else (self.cover[1], width)
        )
        height, width = height * new // old, width * new // old
        if max(height, width) > LONGEST_SIDE:
            raise ValueError(
                f"fit='crop' would resize {input_size} to {height, width}, past a side of {LONGEST_SIDE}"
            )
        return (height, width), (-round((height - rows) / 2), -round((width - columns) / 2))


def _rounded_quotient(dividend: int, divisor: int) -> int:
    """To the nearest, with ties to even."""
    quotient, remainder = divmod(dividend, divisor)
    return quotient + (2 * remainder + quotient % 2 > divisor)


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
    resized, (top, left) = Frame(size, fit, crop_fraction).place((height, width))
    return Placement(resized[1] / width, resized[0] / height, left, top, (height, width))
