"""Boxes and points, which are a call's data and never its options."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import refusal
from .._core.arrays import as_host_array
from .._core.plans import Data, Ranks
from .._native import check_box_range

Boxes: TypeAlias = NDArray[np.float64]
Coordinates: TypeAlias = NDArray[np.floating[Any]]


def as_reals(name: str, values: Any) -> NDArray[Any]:
    given = values if type(values) is np.ndarray else as_host_array(name, values)
    if given.dtype.kind not in "iuf":
        raise TypeError(refusal(name, "real numbers", values))
    return given


def as_coordinates(name: str, values: Any, items: int | None, owners: str) -> Coordinates:
    """Checks boxes or points, as `name` says, and returns a dense copy that can be mapped in place.

    Unless `items` is None, the first axis must have that length. `owners` is what the error calls those
    items.
    """
    given: Any = as_host_array(name, values)
    width = 4 if name == "boxes" else 2
    if given.dtype.kind not in "biuf":
        raise TypeError(refusal(name, "real numbers", values))
    dtype = np.float32 if given.dtype.char == "f" else np.float64
    result = np.empty((0, width), dtype) if given.shape == (0,) else given.astype(dtype, order="C")
    if not result.ndim or result.shape[-1] < width:
        columns = "(x0, y0, x1, y1)" if width == 4 else "(x, y)"
        raise ValueError(f"{name} must have {columns} first on the last axis, got shape {given.shape}")
    if items is not None and (result.ndim < 2 or len(result) != items):
        raise ValueError(f"{name} must have an item for each of {items} {owners}, got shape {given.shape}")
    return result


def as_boxes(name: str, box: Any) -> Boxes:
    """Checks boxes, and returns a C-contiguous float64 copy of shape (4,) or (N, 4)."""
    given = as_reals(name, box)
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
