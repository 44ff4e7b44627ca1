"""What the readers of Pillow's images and PyAV's frames have in common."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import is_sequence, refusal, whole
from .formats import FormatName, Plane

# The clockwise turn in degrees that makes a picture upright, and whether it is then mirrored.
Orientation: TypeAlias = tuple[int, bool]
UPRIGHT: Orientation = (0, False)


class Stored(NamedTuple):
    """A picture's samples, before it is turned or laid over a background."""

    data: Any
    format: FormatName
    keywords: dict[str, Any]  # for Frame
    alpha: Plane | None = None


def as_background(value: Any) -> tuple[int, ...] | None:
    if value is None:
        return None
    if not is_sequence(value) or len(value) != 3:
        raise TypeError(refusal("background", "an RGB colour such as (255, 255, 255), or None", value))
    return tuple(whole("background", level, 0, 255) for level in value)


def upright(array: NDArray[Any], orientation: Orientation) -> NDArray[Any]:
    degrees, mirror = orientation
    turned = np.rot90(array, -degrees // 90) if degrees else array
    return turned[:, ::-1] if mirror else turned
