"""Copies on the device, between views of any strides, by cl/copy.cl."""

import functools
import math
from typing import TypeVar

import pyopencl as cl
from pyopencl.array import Array

from .launch import Launch
from .stream import Stream
from .strides import Shape, extent, merged, walks
from .views import View, address, is_packed
from .work import PACK_BYTES, Fixed, Work, deserves_a_build, divide_up, lanes_dividing, needs_long_indices

V = TypeVar("V", bound=View)

COPIES_PER_ITEM = 4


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
    return Launch(stream, work, deserves_a_build(nbytes), needs_long_indices(reach))


def copy(stream: Stream, target: View, source: View) -> cl.Event:
    """The two have one shape, are not empty and do not overlap."""
    aligned = lanes_dividing(PACK_BYTES, (address(source), address(target)))
    strides = source.strides, target.strides
    return _copying(stream, target.shape, strides, target.dtype.itemsize, aligned)((source, target))


def dense(stream: Stream, array: V) -> V | Array:
    """The array, or a copy of it where it is not C-contiguous and aligned for packs."""
    if not array.size or is_packed(array):
        return array
    result = stream.empty(array.shape, array.dtype)
    copy(stream, result, array)
    return result
