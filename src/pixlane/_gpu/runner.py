"""Prepares a call's arrays for a task, and runs it.

The arrays may be on the host, have any strides, and overlap the results.
"""

import functools
from collections.abc import Callable, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import plans
from .._core.arrays import storage_of
from .._core.plans import Data, Infos
from .._native import Runner, StoredImage, check_frame_as_out, check_outs, overlaps_itself
from . import copies, views
from .compose import Composing
from .labelling import Labelling, Painting, Thresholding
from .resampling import resampling_task
from .stream import Stream
from .tasks import Pooling, Product, Task, Unpooling
from .views import DeviceView, View
from .warping import Warps

_TASKS: dict[type[plans.Plan], Callable[[Stream, Runner], Task]] = {
    plans.ResamplePlan: resampling_task,
    plans.WarpPlan: Warps,
    plans.ArgmaxPlan: Labelling,
    plans.ThresholdPlan: Thresholding,
    plans.OverlayPlan: Painting,
    plans.ComposePlan: Composing,
    plans.PoolPlan: Pooling,
    plans.UnpoolPlan: Unpooling,
    plans.ProductPlan: Product,
}
# The kernels of each family of operators.
_KERNELS = {
    "upsample": "two_tap",
    "resample": "two_tap slide filter",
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


def kernels(family: str, backend: str) -> list[str]:
    return [f"{kernel}_{backend}" for kernel in _KERNELS[family].split()]


def task_on(cpu: Runner, stream: Stream) -> Task:
    return _TASKS[type(cpu.plan)](stream, cpu)


def build(task: Task) -> None:
    with task.stream:
        task.build()


def _check_outs(stream: Stream, outs: Sequence[Any], written: Sequence[View]) -> None:
    """Refuses outs that overlap. `written` holds their arrays, of which a frame may have several."""
    for out in written:
        if overlaps_itself(out.shape, out.strides, out.dtype.itemsize):
            raise ValueError(f"out must not overlap itself, got shape {out.shape} with strides {out.strides}")
    if len(outs) == 2 and outs[0].size and views.may_overlap(stream, *outs):
        raise ValueError("out must be a pair of separate arrays, got two whose memory may be shared")


def _can_write_straight(task: Task, out: View, sources: Sequence[View]) -> bool:
    """Whether the kernel can write to `out` itself, with no temporary array."""
    stream = task.stream
    if not views.is_packed(stream, out):
        return False
    for source in sources:
        if source.size and views.may_overlap(stream, out, source):
            is_same = stream.location(out) == stream.location(source) and out.size == source.size
            if not (task.works_in_place and is_same and out.dtype.itemsize == source.dtype.itemsize):
                return False
    return True


@functools.lru_cache(64)
def _scalar(stream: Stream, dtype: np.dtype[Any], value: bytes) -> DeviceView:
    """Returns a 0-d view of those bytes on the device."""
    return DeviceView(stream.constant(np.frombuffer(value, dtype)), 0, (), (), dtype)


def _sources(task: Task, arrays: Sequence[Any]) -> list[View]:
    """The views that the task reads: one for each input, or three for a frame with colours to convert."""
    sources: list[View] = []
    for x in arrays:
        if type(x) is np.ndarray:
            x = _scalar(task.stream, x[()].dtype, x[()].tobytes())
        planes: Sequence[View] = views.planes_of(x) if isinstance(x, StoredImage) else (x,)
        sources += planes if len(planes) > 1 else [task.readable(planes[0])]
    return sources


def _run_into(task: Task, sources: Sequence[View], data: Data, outs: Sequence[Any]) -> None:
    stream = task.stream
    if isinstance(outs[0], StoredImage):
        task.run(sources, data, views.planes_of(outs[0], as_stored=True))
        return
    targets = [x if _can_write_straight(task, x, sources) else stream.empty(x.shape, x.dtype) for x in outs]
    task.run(sources, data, targets)
    for out, target in zip(outs, targets, strict=True):
        if target is not out:
            copies.copy(stream, out, target)


def _run(task: Task, arrays: Sequence[Any], data: Data, outputs: Infos) -> list[View]:
    """Runs the task into new arrays."""
    results = [task.stream.empty(info.shape, info.dtype) for info in outputs]
    if 0 not in outputs[0].shape:
        task.run(_sources(task, arrays), data, results)
    return results


def run_on_device(
    task: Task, arrays: Sequence[Any], data: Data, outputs: Infos, outs: Sequence[Any]
) -> Sequence[Any]:
    """Runs the task on device arrays and 0-d host arrays. The host waits only to read a fault flag."""
    stream = task.stream
    stored: list[Any] = []
    for x in arrays:
        stored += () if type(x) is np.ndarray else storage_of(x)
    written = outs and [part for out in outs for part in storage_of(out)]
    with stream:
        stream.admit(stored, written)
        if not outs:
            return stream.deliver(_run(task, arrays, data, outputs))
        _check_outs(stream, outs, written)
        if 0 not in outputs[0].shape:
            _run_into(task, _sources(task, arrays), data, outs)
        return stream.deliver(written)


def _uploaded(task: Task, hosts: Sequence[Any]) -> list[Any]:
    """Copies host arrays and frames to the task's device."""
    arrays = iter(task.uploaded(list(chain.from_iterable(map(storage_of, hosts)))))
    return [
        x._over(islice(arrays, len(x._arrays))) if isinstance(x, StoredImage) else next(arrays) for x in hosts
    ]


def _run_into_host_frame(task: Task, arrays: tuple[Any, ...], data: Data, frame: Any) -> None:
    check_frame_as_out(frame, arrays)
    stream, hosts = task.stream, frame._stored_planes()
    with stream:
        planes = [stream.empty(host.shape, host.dtype) for host in hosts]
        task.run(_sources(task, _uploaded(task, arrays)), data, planes)
        for host in hosts:
            stream.download(planes.pop(0), host)


def run_from_host(task: Task, arrays: tuple[Any, ...], data: Data, out: Any) -> Any:
    """Uploads host arrays, runs the task and downloads its results, as a stand-in for `Runner.run`."""
    stream, outputs = task.stream, task.cpu.outputs(arrays, data)
    if isinstance(out, StoredImage):
        _run_into_host_frame(task, arrays, data, out)
        return out
    outs = () if out is None else out if isinstance(out, tuple) else (out,)
    check_outs(outs)
    hosts = outs or tuple(np.empty(info.shape, info.dtype) for info in outputs)
    with stream:
        results = _run(task, _uploaded(task, arrays), data, outputs)
        for host in hosts:
            stream.download(results.pop(0), host)
    return hosts if len(hosts) > 1 else hosts[0]


def to_host(stream: Stream, array: View) -> NDArray[Any]:
    with stream:
        stream.admit([array], ())
        return stream.download(copies.dense(stream, array), np.empty(array.shape, array.dtype))
