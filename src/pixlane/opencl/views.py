"""Strided views of device memory: where they lie, and whether they overlap."""

import math
from typing import Any, NamedTuple, TypeAlias

import pyopencl as cl
from pyopencl.array import Array
from pyopencl.tools import PooledBuffer

from .._core.dtypes import UINT8, DType
from .._native import StoredImage
from .strides import Shape, extent, is_dense
from .work import PACK_BYTES


class DeviceView(NamedTuple):
    """A view of device memory, with the attributes of an Array that kernels need, but far cheaper to make."""

    base_data: Any
    offset: int
    shape: Shape
    strides: Shape
    dtype: DType

    @property
    def size(self) -> int:
        return math.prod(self.shape)


View: TypeAlias = Array | DeviceView


def planes_of(frame: StoredImage, as_stored: bool = False) -> list[DeviceView]:
    """The upright planes of a frame on a device: three that need converting, or one that is the image.

    With `as_stored` they are the planes that are written, when the frame is a target.
    """
    arrays = frame._arrays
    return [
        DeviceView(arrays[at].base_data, arrays[at].offset + offset, shape, strides, arrays[at].dtype)
        for at, offset, shape, strides in (frame._layout.stored_planes if as_stored else frame._layout.planes)
    ]


def location(view: View) -> tuple[int, int]:
    """Returns the handle of the buffer that owns the view's memory, and the view's offset in it."""
    data: Any = view.base_data
    if type(data) is PooledBuffer or (parent := data.associated_memobject) is None:
        return data.int_ptr, view.offset
    return parent.int_ptr, data.offset + view.offset


def address(view: View) -> int:
    """Returns a number that is aligned as the view's first element is.

    A buffer that the driver allocated is aligned for any pack, so its offset serves. A buffer over the
    caller's host memory may start anywhere.
    """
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


def is_packed(array: View) -> bool:
    """Whether the array is C-contiguous and aligned to PACK_BYTES."""
    return not address(array) % PACK_BYTES and is_dense(array.shape, array.strides, array.dtype.itemsize)


def is_aligned(array: View) -> bool:
    """Whether each element lies at a multiple of its size."""
    width = array.dtype.itemsize
    return width == 1 or math.gcd(width, address(array), *array.strides) == width
