"""Boxes, which are a call's data and never its options."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import LONGEST_SIDE, refusal
from .._core.arrays import as_array, is_on_device

Boxes: TypeAlias = NDArray[np.float64]


def as_boxes(name: str, box: Any) -> Boxes:
    """A dense copy, of shape (4,) or (N, 4)."""
    given = as_array(name, box)
    if is_on_device(given) or given.dtype.kind not in "iuf":
        raise TypeError(refusal(name, "real numbers on the host", box))
    boxes = np.array(given, np.float64, order="C").reshape((0, 4) if given.shape == (0,) else given.shape)
    if boxes.shape[-1:] != (4,) or boxes.ndim > 2:
        raise ValueError(f"{name} must be (x0, y0, x1, y1), or N of those, got shape {boxes.shape}")
    if np.count_nonzero(is_sound := np.abs(boxes) <= LONGEST_SIDE) < boxes.size:  # quicker than `all`
        refuse_first(name, boxes, is_sound.all(-1), f"finite, and within {LONGEST_SIDE} of zero")
    return boxes


def items_for(boxes: Boxes, images: int) -> int:
    """How many items the result has."""
    if boxes.ndim == 2 and len(boxes) and images not in (1, len(boxes)):
        raise ValueError(f"box must be one box, or one for each of {images} images, got {len(boxes)}")
    return len(boxes) if boxes.ndim == 2 else images


def refuse_first(name: str, boxes: Boxes, is_sound: Any, allowed: str) -> None:
    at = int(np.argmin(is_sound))
    name, box = (name, boxes) if boxes.ndim == 1 else (f"{name}[{at}]", boxes[at])
    raise ValueError(refusal(name, allowed, box.tolist()))
