"""Strided views of device memory: where they lie, and copies between them."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array
from pyopencl.tools import PooledBuffer

from .._dtypes import UINT8, DType
from . import work as limits
from .stream import Launch, Stream
from .work import PACK_BYTES, Fields, Fixed, Work, divide_up, divisor, lanes_dividing

COPIES_PER_ITEM = 4

Shape: TypeAlias = tuple[int, ...]
Axes: TypeAlias = list[tuple[int, int]]  # lengths and strides, the innermost first


class Part(NamedTuple):
    """What kernels need of an Array, at a fraction of the cost of slicing one."""

    base_data: Any
    offset: int
    shape: Shape
    strides: Shape
    dtype: DType


View: TypeAlias = Array | Part


def dense_strides(shape: Shape, itemsize: int) -> Shape:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def merged(shape: Shape, strides: Shape) -> Axes:
    """The fewest axes that visit the same places in the same order."""
    axes: Axes = []
    for length, stride in zip(shape[::-1], strides[::-1], strict=True):
        if axes and stride == axes[-1][0] * axes[-1][1]:
            axes[-1] = axes[-1][0] * length, axes[-1][1]
        elif length > 1:
            axes.append((length, stride))
    return axes or [(1, 0)]


def walks(both: Sequence[Axes], reach: int) -> tuple[list[Fields], NDArray[Any]]:
    """The Walk of cl/walk.h for each of two arrays, and their table of axes."""
    index = "i8" if reach >= limits.LONG_INDICES_FROM else "i4"
    rows = [(*divisor(length), stride) for axes in both for length, stride in axes]
    table = np.array(rows, [("value", index), ("magic", "u4"), ("shift", "u4"), ("stride", index)])
    return [{"first": 0, "count": len(both[0])}, {"first": len(both[0]), "count": len(both[1])}], table


@functools.lru_cache(1024)
def extent(shape: Shape, strides: Shape, itemsize: int) -> tuple[int, int]:
    """The first byte and the end, counted from the first element."""
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    return sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches) + itemsize


@functools.lru_cache(1024)
def is_dense(shape: Shape, strides: Shape, itemsize: int) -> bool:
    return merged(shape, strides) == merged(shape, dense_strides(shape, itemsize))


def may_overlap_itself(shape: Shape, strides: Shape, itemsize: int) -> bool:
    """False when each axis steps over all that the axes of shorter stride cover, as in any slice."""
    covered = itemsize
    for stride, length in sorted(zip(map(abs, strides), shape, strict=True)):
        if length > 1 and stride < covered:
            return 0 not in shape
        covered += (length - 1) * stride
    return False


def location(view: View) -> tuple[int, int]:
    """The buffer that owns the view's memory, and the view's offset in it."""
    data: Any = view.base_data
    if type(data) is PooledBuffer or (parent := data.associated_memobject) is None:
        return data.int_ptr, view.offset
    return parent.int_ptr, data.offset + view.offset


def address(view: View) -> int:
    """A number with the alignment of the first element. A driver's own buffers suit any pack."""
    data: Any = view.base_data
    if type(data) is PooledBuffer or not data.flags & cl.mem_flags.USE_HOST_PTR:
        return view.offset
    return int(data.get_host_array((1,), UINT8).ctypes.data) + view.offset


def may_overlap(a: View, b: View) -> bool:
    (a_owner, a_start), (b_owner, b_start) = location(a), location(b)
    if a_owner != b_owner:
        return False
    (a_low, a_high), (b_low, b_high) = (extent(x.shape, x.strides, x.dtype.itemsize) for x in (a, b))
    return a_start + a_low < b_start + b_high and b_start + b_low < a_start + a_high


@functools.lru_cache(256)
def _copying(
    stream: Stream, shape: Shape, strides: tuple[Shape, Shape], itemsize: int, aligned: int
) -> Launch:
    both = [merged((*shape, itemsize), (*each, 1)) for each in strides]
    # The innermost axis of each is a run of bytes, unless an element is one byte.
    runs = [length if stride == 1 else 1 for length, stride in (axes[0] for axes in both)]
    unit = lanes_dividing(aligned, runs + [stride for axes in both for _, stride in axes[1:]])
    both = [[(axes[0][0] // unit, axes[0][1] * unit), *axes[1:]] for axes in both]
    both = [[axis for axis in axes if axis[0] > 1] or [(1, 0)] for axes in both]
    nbytes = math.prod(shape) * itemsize
    reach = max(nbytes, *(high - low for low, high in (extent(shape, each, itemsize) for each in strides)))
    (source, target), table = walks(both, reach)
    job = {"source": Fixed(source), "target": Fixed(target), "unit": Fixed(unit), "units": nbytes // unit}
    work = Work(
        "copy", {"ROUNDS": COPIES_PER_ITEM}, job, (table,), divide_up(nbytes // unit, COPIES_PER_ITEM)
    )
    return Launch(stream, work, nbytes >= limits.SPECIALISED_FROM, reach)


def copy(stream: Stream, target: View, source: View) -> cl.Event:
    """The two have one shape, are not empty and do not overlap."""
    aligned = lanes_dividing(PACK_BYTES, (address(source), address(target)))
    strides = source.strides, target.strides
    return _copying(stream, target.shape, strides, target.dtype.itemsize, aligned)((source, target))


def dense(stream: Stream, array: Array) -> Array:
    """The array, or a copy of it where it is not C-contiguous and aligned for packs."""
    if not array.size or is_packed(array):
        return array
    result = stream.empty(array.shape, array.dtype)
    copy(stream, result, array)
    return result


def is_packed(array: Array) -> bool:
    return not address(array) % PACK_BYTES and is_dense(array.shape, array.strides, array.dtype.itemsize)
