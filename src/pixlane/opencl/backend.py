"""The entry points of the OpenCL back end, which find the queue that a call runs on."""

from collections.abc import Sequence
from typing import Any, cast

import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array
from pyopencl.tools import PooledBuffer

from .._core.hardware import Device, DeviceError
from .._core.plans import Data, Infos
from .._gpu.strides import Shape, dense_strides
from .._gpu.tasks import Task
from .._gpu.views import View
from .._native import StoredImage, device_planes
from . import drivers, transfers
from .stream import Queue, live_streams, own_queue, stream_of

Place = Device | cl.CommandQueue


def devices() -> list[Device]:
    return list(drivers.found())


def stream_at(place: Place) -> Queue:
    try:
        return stream_of(own_queue(place) if isinstance(place, Device) else place)
    except cl.Error as error:
        raise DeviceError(f"the driver of {place} cannot start: {error}") from error


def release_memory() -> None:
    for stream in live_streams():
        with stream:
            stream.pool.free_held()


def stream_for(arrays: Sequence[Any], place: Place | None) -> Queue:
    """Returns the stream for device arrays: that of `place` if it is a queue, else of their first queue."""
    if isinstance(place, cl.CommandQueue):
        return stream_of(place)
    for array in arrays:
        if array.queue is not None:
            stream = stream_of(array.queue)
            if place is not None and drivers.found()[place] != stream.handle:
                raise DeviceError(f"device is {place}, but the arrays are on {stream.device.name}")
            return stream
    raise DeviceError("a device array needs a queue: use its with_queue, or pass the queue as device")


_ONE_WAY = cl.mem_flags.READ_ONLY | cl.mem_flags.WRITE_ONLY


def _is_dense(x: Array) -> bool:
    return not x.offset and x.strides == dense_strides(x.shape, x.dtype.itemsize)


def run_if_plain(task: Task, arrays: Sequence[Any], data: Data, outputs: Infos, out: Any) -> Any:
    """A fast path for dense arrays from a stream's pool that are on the task's queue, and need few checks.

    For any other arrays it does nothing and returns None, and the caller then takes the general one.
    """
    stream = cast(Queue, task.stream)
    outs = () if out is None else (out,) if len(outputs) == 1 else out
    if type(outs) is not tuple or 0 in outputs[0].shape or (out is not None and len(outs) != len(outputs)):
        return None
    stored: list[Array] = []
    sources: list[View] = []
    for x in arrays:
        if type(x) is Array and _is_dense(x):
            stored.append(x)
            sources.append(x)
        elif isinstance(x, StoredImage) and len(x._layout.planes) > 1:
            stored += x._arrays
            sources += device_planes(x)
        else:
            return None
    for x, info in zip(outs, outputs):  # noqa: B905 (a keyword doubles its cost)
        if type(x) is not Array or (x.shape, x.dtype) != (info.shape, info.dtype) or not _is_dense(x):
            return None
        for other in stored:
            if other.base_data is x.base_data:  # They may overlap.
                return None
        stored.append(x)
    events = []
    for x in stored:
        if x.queue is not stream.queue or type(x.base_data) is not PooledBuffer:
            return None
        if x.base_data.flags & _ONE_WAY or not x.dtype.isnative:
            return None
        events += x.events
    with stream:
        stream.wait_for(events)
        results = outs or tuple([stream.empty(info.shape, info.dtype) for info in outputs])
        task.run(sources, data, results)
        stream.deliver(results)
    return results if len(results) > 1 else results[0]


def part_of(array: Array, offset: int, shape: Shape, strides: Shape) -> Array:
    """A view that starts `offset` bytes from the array's first element."""
    place: dict[str, Any] = {"strides": strides, "data": array.base_data, "offset": array.offset + offset}
    return Array(array.queue, shape, array.dtype, events=array.events, **place)


def lies_at(array: Array, place: Place) -> bool:
    if isinstance(place, Device):
        return array.queue is not None and array.queue.device == drivers.found()[place]
    return array.queue == place


def to_device(host: NDArray[Any], place: Place) -> Array:
    stream = stream_at(place)
    with stream:
        return transfers.upload(stream, host)
