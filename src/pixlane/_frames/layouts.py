"""Where a frame's upright planes lie in the arrays that hold it."""

from collections.abc import Iterable
from typing import Any, TypeAlias, cast

import numpy as np

from .._core.arguments import Size, size_pair
from .._core.arrays import is_on_device
from .._core.backend import backend_of
from .._native import Memo, PlaneLayout
from . import formats
from .conversion import same_size_resampling
from .formats import FORMATS, FormatName, Plane
from .info import FrameInfo, flips, letters

# The index of the array that holds a view, and the view's offset in bytes, its shape and its strides.
Place: TypeAlias = tuple[int, int, tuple[int, ...], tuple[int, ...]]

# A camera loop describes each of its buffers in the same words, so it works out their layout only once.
_known: "Memo[PlaneLayout]" = Memo(256)


def laid_out(
    arrays: tuple[Any, ...], format: FormatName, size: Size | None, stored: Size | None, *words: Any
) -> tuple[tuple[Any, ...], PlaneLayout]:
    """Returns the arrays that hold a frame, and its layout. `words` are FrameInfo's other arguments."""
    key = (format, size, stored, *words)
    for array in arrays:
        key += array.shape, array.strides
    if layout := _known.find(key):
        return arrays, layout
    hosts = tuple(map(_stand_in_for, arrays)) if is_on_device(arrays[0] if arrays else None) else arrays
    rows_and_stride = None if stored is None else size_pair("stored", stored)
    planes, size = formats.split(
        format, hosts, None if size is None else size_pair("size", size), rows_and_stride
    )
    info = FrameInfo(format, size, *words)
    # If `split` had to copy the chroma, the frame is held by its separate planes instead.
    if not np.may_share_memory(planes[-1], hosts[-1]):
        if hosts is not arrays:
            raise ValueError(
                "data is on a device, and its chroma rows lie at uneven steps: pass a tuple of its planes"
            )
        # No view could hold those chroma planes. A write to their copies would be lost.
        return laid_out(read_only(planes), format, size, None, *words)
    to_read = tuple(_place_of(*view, hosts) for view in _upright(info, planes))
    to_write = tuple(_place_of(*view, hosts) for view in as_stored(info, planes))
    conversion = same_size_resampling(info) if info._colours else None
    return arrays, _known.add(key, PlaneLayout(info, rows_and_stride, to_read, to_write, conversion))


def read_only(arrays: Iterable[Plane]) -> tuple[Plane, ...]:
    """Marks arrays that no caller holds."""
    arrays = tuple(arrays)
    for array in arrays:
        array.setflags(write=False)
    return arrays


def _place_of(plane: int, view: Plane, hosts: tuple[Plane, ...]) -> Place:
    at = plane if len(hosts) > 1 else 0
    return at, view.ctypes.data - hosts[at].ctypes.data, view.shape, view.strides


def planes_in(arrays: tuple[Any, ...], layout: PlaneLayout) -> list[Any]:
    """The format's planes, with a last axis only where a pixel has several samples."""
    info = cast(FrameInfo, layout.info)
    hosts = tuple(map(_stand_in_for, arrays)) if is_on_device(arrays[0]) else arrays
    planes, _ = formats.split(info.format, hosts, info.size, layout.stored)
    planes = [plane[..., 0] if plane.shape[2] == 1 else plane for plane in planes]
    if hosts is arrays:
        return planes
    places = [_place_of(at, plane, hosts) for at, plane in enumerate(planes)]
    return [backend_of(arrays[0]).part_of(arrays[place[0]], *place[1:]) for place in places]


def as_stored(info: FrameInfo, planes: list[Plane]) -> list[tuple[int, Plane]]:
    """Y, U and V, or else the one plane. Each has three axes, and comes with its plane's index."""
    form = FORMATS[info.format]
    if not form.is_yuv:
        return [(0, planes[0])]
    channels = formats.channels_of(form, planes, info.size[1])
    return [(form.plane_of(letter), channels[letter][..., None]) for letter in "YUV"]


def _stand_in_for(array: Any) -> Plane:
    """Returns a host array with a device array's shape and strides, which is sliced but never read."""
    reaches = [max(length - 1, 0) * stride for length, stride in zip(array.shape, array.strides, strict=True)]
    memory = np.empty(array.dtype.itemsize + sum(map(abs, reaches)), np.uint8)
    return np.ndarray(
        array.shape, array.dtype, memory, -sum(min(reach, 0) for reach in reaches), array.strides
    )


def _upright(info: FrameInfo, planes: list[Plane]) -> list[tuple[int, Plane]]:
    """Three views for a conversion to read, or else one that is the image, each with its plane's index."""
    form = FORMATS[info.format]
    channels = formats.channels_of(form, planes, info.size[1])
    if info._colours:
        views = [(form.plane_of(letter), channels[letter]) for letter in letters(info)]
    elif "Y" in form.order:
        grey = channels["Y"][..., None]
        views = [(0, grey if info.to == "gray" else np.broadcast_to(grey, (*grey.shape[:2], 3)))]
    else:
        views = [(0, planes[0][..., :3] if info.format.startswith(info.to) else planes[0][..., 2::-1])]
    rows, columns = (slice(None, None, -1 if flipped else 1) for flipped in flips(info))
    return [(at, (view.swapaxes(0, 1) if info.rotate % 180 else view)[rows, columns]) for at, view in views]
