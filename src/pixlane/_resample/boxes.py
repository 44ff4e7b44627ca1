"""Boxes, which are a call's data and never its options."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import refusal
from .._core.arrays import as_array, is_on_device
from .._core.plans import Data, Ranks
from .._native import check_box_range

Boxes: TypeAlias = NDArray[np.float64]


def as_boxes(name: str, box: Any) -> Boxes:
    """Checks boxes, and returns a C-contiguous float64 copy of shape (4,) or (N, 4)."""
    given = as_array(name, box)
    if is_on_device(given) or given.dtype.kind not in "iuf":
        raise TypeError(refusal(name, "real numbers on the host", box))
    boxes = np.empty((0, 4)) if given.shape == (0,) else given.astype(np.float64, order="C")
    if boxes.shape[-1:] != (4,) or boxes.ndim > 2:
        raise ValueError(f"{name} must be (x0, y0, x1, y1), or N of those, got shape {boxes.shape}")
    check_box_range(name, boxes)
    return boxes


def box_data(box: Any) -> Data:
    """The data of a call whose only datum is `box`."""
    return () if box is None else (as_boxes("box", box),)


def has_box_list(ranks: Ranks) -> bool:
    """Whether calls bring a box for each item of their result, as opposed to one for all, or none."""
    return ranks[:1] == (2,)
