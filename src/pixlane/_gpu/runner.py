"""Prepares a call's arrays for a task, and runs it.

The arrays may be on the host, have any strides, and overlap the results.
"""

from collections.abc import Callable, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import plans
from .._core.arrays import storage_of
from .._core.plans import Data, Infos
from .._native import (
    Runner,
    StoredImage,
    check_frame_as_out,
    check_outs,
    device_planes,
    overlaps_itself,
    run_into_new,
    stored_arrays,
    task_sources,
)
from . import copies, views
from .compose import Composing
from .labelling import Labelling, Painting, Thresholding
from .resampling import resampling_task
from .stream import Stream
from .tasks import Pooling, Product, Task, Unpooling
from .views import View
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


def _write(task: Task, sources: Sequence[View], data: Data, outs: Sequence[Any]) -> None:
    stream = task.stream
    if isinstance(outs[0], StoredImage):
        task.run(sources, data, device_planes(outs[0], as_stored=True))
        return
    targets = [x if _can_write_straight(task, x, sources) else stream.empty(x.shape, x.dtype) for x in outs]
    task.run(sources, data, targets)
    for out, target in zip(outs, targets, strict=True):
        if target is not out:
            copies.copy(stream, out, target)


def run_into(task: Task, arrays: Sequence[Any], data: Data, outputs: Infos, outs: Sequence[Any]) -> None:
    """Runs the task on device arrays and 0-d host arrays, into the caller's arrays or frame."""
    stream, written = task.stream, stored_arrays(outs)
    with stream:
        stream.admit(stored_arrays(arrays), written)
        _check_outs(stream, outs, written)
        if 0 not in outputs[0].shape:
            _write(task, task_sources(task, arrays), data, outs)
        stream.deliver(written)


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
        task.run(task_sources(task, _uploaded(task, arrays)), data, planes)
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
        results = run_into_new(task, _uploaded(task, arrays), data, outputs)
        for host in hosts:
            stream.download(results.pop(0), host)
    return hosts if len(hosts) > 1 else hosts[0]


def to_host(stream: Stream, array: View) -> NDArray[Any]:
    with stream:
        stream.admit([array], ())
        return stream.download(copies.dense(stream, array), np.empty(array.shape, array.dtype))
