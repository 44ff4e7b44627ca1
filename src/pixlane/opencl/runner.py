"""The back end's entry points, which prepare a call's arrays for a task and run it.

The arrays may be on the host or on other queues, have any strides, and overlap the results.
"""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array
from pyopencl.tools import PooledBuffer

from .._core.arrays import storage_of
from .._core.hardware import Device, DeviceError
from .._core.plans import ComposePlan, Data, Infos
from .._native import Runner, StoredImage, check_frame_as_out, check_outs, overlaps_itself
from . import copies, drivers, transfers, views
from .compose import Composing
from .stream import Stream, live_streams, own_queue, stream_of
from .strides import Shape, dense_strides
from .tasks import TASKS, Task
from .views import View

Place = Device | cl.CommandQueue

_KERNELS = {
    "upsample": "gather",
    "resample": "gather two_tap slide filter batch",
    "warp": "warp",
    "argmax": "argmax",
    "threshold": "threshold",
    "overlay": "overlay",
    "blend": "compose",
    "pool": "pool",
    "unpool": "unpool",
    "multiply": "product",
    "complex": "product",
}


def devices() -> list[Device]:
    return list(drivers.found())


def kernels(family: str) -> list[str]:
    return [f"{kernel}_opencl" for kernel in _KERNELS[family].split()]


def _failure(stream: Stream, error: cl.Error) -> DeviceError:
    cause = "is out of memory" if isinstance(error, cl.MemoryError) else "failed"
    return DeviceError(f"{stream.device.name} {cause}: {error}")


@contextlib.contextmanager
def _using(stream: Stream) -> Iterator[None]:
    """Holds the stream's lock, and turns pyopencl's errors into DeviceError."""
    try:
        with stream.lock:
            yield
    except cl.Error as error:
        raise _failure(stream, error) from error


def stream_at(place: Place) -> Stream:
    try:
        return stream_of(own_queue(place) if isinstance(place, Device) else place)
    except cl.Error as error:
        raise DeviceError(f"the driver of {place} cannot start: {error}") from error


def task_on(cpu: Runner, stream: Stream) -> Task:
    return (Composing if type(cpu.plan) is ComposePlan else TASKS[type(cpu.plan)])(stream, cpu)


def build(task: Task) -> None:
    with _using(task.stream):
        task.build()


def release_memory() -> None:
    for stream in live_streams():
        with _using(stream):
            stream.pool.free_held()


def stream_for(arrays: Sequence[Any], place: Place | None) -> Stream:
    """Returns the stream for device arrays: that of `place` if it is a queue, else of their first queue."""
    if isinstance(place, cl.CommandQueue):
        return stream_of(place)
    for array in chain.from_iterable(map(storage_of, arrays)):
        if isinstance(array, Array) and array.queue is not None:
            stream = stream_of(array.queue)
            if place is not None and drivers.found()[place] != stream.handle:
                raise DeviceError(f"device is {place}, but the arrays are on {stream.device.name}")
            return stream
    raise DeviceError("a device array needs a queue: use its with_queue, or pass the queue as device")


def _admit(stream: Stream, arrays: Sequence[Array]) -> list[cl.CommandQueue]:
    """Checks device arrays, and makes the stream wait for their events and for the queues that they are on.

    It returns those queues, except the stream's own.
    """
    others, events = [], []
    for array in arrays:
        if array.queue is not stream.queue:
            if array.context != stream.context:
                raise DeviceError("device arrays must belong to the context of the queue that runs the job")
            if array.queue is not None and array.queue != stream.queue:
                stream.wait_for_queue(array.queue)
                others.append(array.queue)
        if isinstance(array.base_data, cl.SVMPointer):
            raise DeviceError("a device array must be backed by a buffer, got shared virtual memory")
        if not array.dtype.isnative:
            raise TypeError(f"a device array must be in this machine's byte order, got {array.dtype}")
        events += array.events
    stream.wait_for(events)
    return others


def _check_access(rule: str, arrays: Sequence[Any], forbidden: str) -> None:
    flag = getattr(cl.mem_flags, forbidden)
    if any(
        buffer.flags & flag for buffer in {id(x.base_data): x.base_data for x in arrays if x.size}.values()
    ):
        raise ValueError(f"{rule}, got an array whose buffer is {forbidden}")


def _check_outs(outs: Sequence[Array]) -> None:
    _check_access("out must be writable", outs, "READ_ONLY")
    for out in outs:
        if overlaps_itself(out.shape, out.strides, out.dtype.itemsize):
            raise ValueError(f"out must not overlap itself, got shape {out.shape} with strides {out.strides}")


def _check_apart(outs: Sequence[Array]) -> None:
    if len(outs) == 2 and outs[0].size and views.may_overlap(*outs):
        raise ValueError("out must be a pair of separate arrays, got two whose memory may be shared")


def _can_write_straight(task: Task, out: Array, sources: Sequence[View]) -> bool:
    """Whether the kernel can write to `out` itself, with no temporary array."""
    if not views.is_packed(out):
        return False
    for source in sources:
        if source.size and views.may_overlap(out, source):
            is_same = views.location(out) == views.location(source) and out.size == source.size
            if not (task.works_in_place and is_same and out.dtype.itemsize == source.dtype.itemsize):
                return False
    return True


@functools.lru_cache(64)
def _scalar(stream: Stream, dtype: np.dtype[Any], value: bytes) -> Array:
    """Returns a 0-d device array that holds those bytes."""
    return Array(stream.queue, (), dtype, data=stream.constant(np.frombuffer(value, dtype)))


def _sources(task: Task, arrays: Sequence[Any]) -> list[View]:
    """The views that the task reads: one for each input, or three for a frame with colours to convert."""
    sources: list[View] = []
    for x in arrays:
        planes: Sequence[View] = views.planes_of(x) if isinstance(x, StoredImage) else (x,)
        sources += planes if len(planes) > 1 else [task.readable(planes[0])]
    return sources


def _run_into_arrays(
    task: Task, sources: Sequence[View], data: Data, outs: Sequence[Array], results: Sequence[Array]
) -> cl.Event:
    stream = task.stream
    targets = [x if _can_write_straight(task, x, sources) else stream.empty(x.shape, x.dtype) for x in outs]
    event = task.run(sources, data, targets or results)
    for out, target in zip(outs, targets, strict=True):
        if target is not out:
            event = copies.copy(stream, out, target)
    return event


def run_on_device(
    task: Task, arrays: Sequence[Any], data: Data, outputs: Infos, outs: Sequence[Any]
) -> Sequence[Any]:
    """Any host arrays among `arrays` are 0-d. Nothing waits, unless the task checks indices."""
    stream = task.stream
    with _using(stream):
        arrays = [
            _scalar(stream, x[()].dtype, x[()].tobytes()) if type(x) is np.ndarray else x for x in arrays
        ]
        stored = list(chain.from_iterable(map(storage_of, arrays)))
        written = list(chain.from_iterable(map(storage_of, outs)))
        others = _admit(stream, (*stored, *written))
        _check_access("an input must be readable", stored, "WRITE_ONLY")
        _check_outs(written)
        _check_apart(outs)
        results = outs or [stream.empty(info.shape, info.dtype) for info in outputs]
        if not results[0].size:
            return results
        sources = _sources(task, arrays)
        if isinstance(results[0], StoredImage):
            event = task.run(sources, data, views.planes_of(results[0], as_stored=True))
        else:
            event = _run_into_arrays(task, sources, data, outs, results)
        stream.deliver(written or results, event)
        for queue in others:
            stream.make_queue_wait(queue)
    return results


_ONE_WAY = cl.mem_flags.READ_ONLY | cl.mem_flags.WRITE_ONLY
_dense_strides = functools.lru_cache(256)(dense_strides)


def _is_dense(x: Array) -> bool:
    return not x.offset and x.strides == _dense_strides(x.shape, x.dtype.itemsize)


def run_if_plain(task: Task, arrays: Sequence[Any], data: Data, outputs: Infos, out: Any) -> Any:
    """A fast path for dense arrays from a stream's pool that are on the task's queue, and need few checks.

    For any other arrays it does nothing and returns None, and the caller then uses `run_on_device`.
    """
    stream, outs = task.stream, () if out is None else (out,) if len(outputs) == 1 else out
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
            sources += views.planes_of(x)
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
    try:
        with stream.lock:
            stream.wait_for(events)
            results = outs or tuple([stream.empty(info.shape, info.dtype) for info in outputs])
            stream.deliver(results, task.run(sources, data, results))
    except cl.Error as error:
        raise _failure(stream, error) from error
    return results if len(results) > 1 else results[0]


def _uploaded(task: Task, hosts: Sequence[Any]) -> list[Any]:
    """Copies host arrays and frames to the task's device."""
    arrays = iter(task.uploaded(list(chain.from_iterable(map(storage_of, hosts)))))
    return [
        x._over(islice(arrays, len(x._arrays))) if isinstance(x, StoredImage) else next(arrays) for x in hosts
    ]


def _run_into_host_frame(task: Task, arrays: tuple[Any, ...], data: Data, frame: Any) -> None:
    check_frame_as_out(frame, arrays)
    stream, hosts = task.stream, frame._stored_planes()
    with _using(stream):
        planes = [stream.empty(host.shape, host.dtype) for host in hosts]
        stream.deliver(planes, task.run(_sources(task, _uploaded(task, arrays)), data, planes))
        for host in hosts:
            transfers.download(stream, planes.pop(0), host)
        stream.trim()


def run_from_host(task: Task, arrays: tuple[Any, ...], data: Data, out: Any) -> Any:
    """Uploads host arrays, runs the task and downloads its results, as a stand-in for `Runner.run`."""
    stream, outputs = task.stream, task.cpu.outputs(arrays, data)
    if isinstance(out, StoredImage):
        _run_into_host_frame(task, arrays, data, out)
        return out
    outs = () if out is None else out if isinstance(out, tuple) else (out,)
    check_outs(outs)
    with _using(stream):
        results = run_on_device(task, _uploaded(task, arrays), data, outputs, ())
        hosts = outs or tuple(np.empty(info.shape, info.dtype) for info in outputs)
        for result, host in zip(results, hosts, strict=True):
            transfers.download(stream, result, host)
        del results, result
        stream.trim()
    return hosts if len(hosts) > 1 else hosts[0]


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
    with _using(stream):
        return transfers.upload(stream, host)


def to_host(array: Array) -> NDArray[Any]:
    stream = stream_for([array], None)
    with _using(stream):
        _admit(stream, [array])
        return transfers.download(stream, copies.dense(stream, array), np.empty(array.shape, array.dtype))
