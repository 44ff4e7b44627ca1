"""Shapes and strides as plain numbers, and as cl/walk.h takes them."""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.foreign import Shape as Shape
from .._core.foreign import dense_strides as dense_strides
from .work import Fields, divisor, needs_long_indices

Axes: TypeAlias = list[tuple[int, int]]  # Each is a length and a stride, and the innermost is first.


def merged(shape: Shape, strides: Shape) -> Axes:
    """Merges neighbouring axes where it can, without changing the offsets or the order of the elements."""
    axes: Axes = []
    for length, stride in zip(shape[::-1], strides[::-1], strict=True):
        if axes and stride == axes[-1][0] * axes[-1][1]:
            axes[-1] = axes[-1][0] * length, axes[-1][1]
        elif length > 1:
            axes.append((length, stride))
    return axes or [(1, 0)]


def walks(both: Sequence[Axes], reach: int) -> tuple[list[Fields], NDArray[Any]]:
    """Returns the Walk of cl/walk.h for each of two arrays, and the table of axes that both point into."""
    index = "i8" if needs_long_indices(reach) else "i4"
    rows = [(*divisor(length), stride) for axes in both for length, stride in axes]
    table = np.array(rows, [("value", index), ("magic", "u4"), ("shift", "u4"), ("stride", index)])
    return [{"first": 0, "count": len(both[0])}, {"first": len(both[0]), "count": len(both[1])}], table


@functools.lru_cache(1024)
def extent(shape: Shape, strides: Shape, itemsize: int) -> tuple[int, int]:
    """Returns the offsets of the lowest byte and of the one past the highest, from the first element."""
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    return sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches) + itemsize


@functools.lru_cache(1024)
def is_dense(shape: Shape, strides: Shape, itemsize: int) -> bool:
    return merged(shape, strides) == merged(shape, dense_strides(shape, itemsize))
