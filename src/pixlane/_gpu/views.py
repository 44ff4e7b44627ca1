"""Strided views of device memory: where they lie, and whether they overlap."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from .._core.dtypes import DType
from .strides import Shape, extent, is_dense
from .work import PACK_BYTES

if TYPE_CHECKING:
    from .stream import Stream

Buffer: TypeAlias = Any  # Device memory, in the form in which its stream passes it to a kernel.


class View(Protocol):
    """What kernels need to know of an array on a device. The names are those of pyopencl's Array."""

    @property
    def base_data(self) -> Buffer: ...
    @property
    def offset(self) -> int: ...
    @property
    def shape(self) -> Shape: ...
    @property
    def strides(self) -> Shape: ...
    @property
    def dtype(self) -> DType: ...
    @property
    def size(self) -> int: ...


def may_overlap(stream: Stream, a: View, b: View) -> bool:
    (a_owner, a_start), (b_owner, b_start) = stream.location(a), stream.location(b)
    if a_owner != b_owner:
        return False
    (a_low, a_high), (b_low, b_high) = (extent(x.shape, x.strides, x.dtype.itemsize) for x in (a, b))
    return a_start + a_low < b_start + b_high and b_start + b_low < a_start + a_high


def is_packed(stream: Stream, array: View) -> bool:
    """Whether the array is C-contiguous and aligned to PACK_BYTES."""
    is_aligned = not stream.address(array) % PACK_BYTES
    return is_aligned and is_dense(array.shape, array.strides, array.dtype.itemsize)


def is_aligned(stream: Stream, array: View) -> bool:
    """Whether each element lies at a multiple of its size."""
    width = array.dtype.itemsize
    return width == 1 or math.gcd(width, stream.address(array), *array.strides) == width
