"""Copies on the device, between views of any strides, by cl/copy.cl."""

import functools
import math

from .launch import Launch
from .stream import Stream
from .strides import Shape, extent, merged, walks
from .views import View, is_packed
from .work import PACK_BYTES, Constant, Work, deserves_a_build, divide_up, lanes_dividing, needs_long_indices

COPIES_PER_ITEM = 4


@functools.lru_cache(256)
def _copying(
    stream: Stream, shape: Shape, strides: tuple[Shape, Shape], itemsize: int, aligned: int
) -> Launch:
    """Plans a copy. `strides` are the source's and the target's, and `aligned` divides both addresses."""
    both_axes = [merged((*shape, itemsize), (*each, 1)) for each in strides]
    # The bytes of an element count as an axis, so each innermost axis is a run of neighbouring bytes. Only
    # with elements of one byte can it have another stride, and its runs are then single bytes.
    runs = [length if stride == 1 else 1 for length, stride in (axes[0] for axes in both_axes)]
    # The kernel moves the widest unit that keeps every access aligned, and the axes are recounted in units.
    unit = lanes_dividing(aligned, runs + [stride for axes in both_axes for _, stride in axes[1:]])
    both_axes = [[(axes[0][0] // unit, axes[0][1] * unit), *axes[1:]] for axes in both_axes]
    both_axes = [[axis for axis in axes if axis[0] > 1] or [(1, 0)] for axes in both_axes]
    nbytes = math.prod(shape) * itemsize
    reach = max(nbytes, *(high - low for low, high in (extent(shape, each, itemsize) for each in strides)))
    (source, target), table = walks(both_axes, reach)
    job = {
        "source": Constant(source),
        "target": Constant(target),
        "unit": Constant(unit),
        "units": nbytes // unit,
    }
    work = Work(
        "copy", {"ROUNDS": COPIES_PER_ITEM}, job, (table,), divide_up(nbytes // unit, COPIES_PER_ITEM)
    )
    return Launch(stream, work, deserves_a_build(nbytes), needs_long_indices(reach))


def copy(stream: Stream, target: View, source: View) -> None:
    """Enqueues a copy between two views that have one shape, are not empty and do not overlap."""
    aligned = lanes_dividing(PACK_BYTES, (stream.address(source), stream.address(target)))
    strides = source.strides, target.strides
    _copying(stream, target.shape, strides, target.dtype.itemsize, aligned)((source, target))


def dense(stream: Stream, array: View) -> View:
    """Returns the array if it is C-contiguous and aligned to PACK_BYTES, and else a copy that is."""
    if not array.size or is_packed(stream, array):
        return array
    result = stream.empty(array.shape, array.dtype)
    copy(stream, result, array)
    return result
