"""A plan bound to a device, and the cache of such jobs behind the functions."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from . import _devices, _native
from ._arrays import Array, ArrayLike, as_array, as_out, is_on_device, refuse_palette
from ._devices import DeviceLike
from ._hardware import AUTO_GPU_FROM, DeviceError
from ._options import LONGEST_SIDE, refusal
from ._plans import Plan
from ._tensor import Quant, TensorInfo, as_layout, as_quant, checked_info, nbytes

CACHED_JOBS = 256
CACHED_BYTES = 32 << 20
STREAMS_PER_JOB = 8


class Options:
    """An operator's checked arguments, apart from its arrays."""

    names: ClassVar[tuple[str, ...]] = ("x",)  # of the arrays
    only_moves = False
    stretches = False  # whether the size of an image changes only the lengths and steps in its plan

    def plan(self, *infos: TensorInfo) -> Plan:
        raise NotImplementedError

    def admit(self, name: str, x: ArrayLike) -> Array:
        if not self.only_moves:
            refuse_palette(name, x)
        return as_array(name, x)

    def quants(self, quant: Any) -> tuple[Quant | None, ...]:
        """The function's `quant` argument, as one for each array."""
        return (as_quant("quant", quant), None)[: len(self.names)]


def check_array(name: str, array: Array, info: TensorInfo) -> Array:
    if array.dtype != info.dtype and (array.dtype.isnative or array.dtype.newbyteorder() != info.dtype):
        raise TypeError(f"{name} must have dtype {info.dtype}, got {array.dtype}")
    if array.shape != info.shape:
        raise ValueError(f"{name} must have shape {info.shape}, got {array.shape}")
    return array


def in_native_order(array: Array) -> Array:
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def out_views(out: Any, infos: tuple[TensorInfo, ...]) -> tuple[Array, ...]:
    if len(infos) == 1:
        return (check_array("out", as_out(out), infos[0]),)
    if not isinstance(out, tuple | list) or len(out) != len(infos):
        raise TypeError(refusal("out", "a pair of arrays, for the values and the indices", out))
    return tuple(check_array("out", as_out(part), info) for part, info in zip(out, infos, strict=True))


def run_on_host(runner: Any, arrays: tuple[Array, ...], out: Any, views: tuple[Array, ...]) -> Any:
    """Uses stand-ins for arrays in the other byte order. `views` are those of `out`."""
    arrays = tuple(map(in_native_order, arrays))
    if out is None:
        return runner(arrays, None)
    _native.check_outs(views)
    targets = tuple(map(in_native_order, views))
    runner(arrays, targets if len(targets) > 1 else targets[0])
    for view, target in zip(views, targets, strict=True):
        if view is not target:
            np.copyto(view, target)
    return out


def are_on_device(arrays: tuple[Array, ...], outs: tuple[Array, ...], device: DeviceLike) -> bool:
    """Whether a call is on device arrays, among which a host scalar may stand as an operand."""
    where = {is_on_device(x) for x in arrays if x.shape or is_on_device(x)} or {False}
    where.update(map(is_on_device, outs))
    if len(where) > 1:
        raise DeviceError("host and device arrays cannot be mixed in one call: use to_device or to_host")
    if True in where and device == "cpu":
        raise DeviceError("device is 'cpu', but the arrays are on an OpenCL device: use to_host first")
    return True in where


def run_on_device(
    jobs: list[Job], batch: TensorInfo | None, arrays: tuple[Array, ...], outs: tuple[Array, ...]
) -> Any:
    """Runs one job or, into a batch, several."""
    opencl, device = _devices.opencl(), jobs[0].device
    stream = opencl.stream_for(arrays, None if device in ("auto", "opencl") else _devices.place_of(device))
    tasks = [job.task_on(stream) for job in jobs]
    results = opencl.run_on_device(opencl.Together(tasks, batch) if batch else tasks[0], arrays, outs)
    return tuple(results) if len(results) > 1 else results[0]


class Job(_native.FastPath):
    """Runs one plan on any arrays of its shapes and dtypes."""

    __slots__ = ("device", "options", "plan", "tasks")

    def __init__(self, options: Options, infos: tuple[TensorInfo, ...], device: DeviceLike) -> None:
        self.options, self.device = options, device
        self.tasks: dict[Any, Any] = {}  # by OpenCL stream
        self.plan = plan = options.plan(*infos)
        _native.FastPath.__init__(self, plan.inputs, plan.outputs, _devices.host_runner(plan, device))

    @property
    def kernel(self) -> str:
        return str(self.host.kernel)

    @property
    def outputs(self) -> tuple[TensorInfo, ...]:
        return self.plan.outputs

    def checked(self, arrays: tuple[ArrayLike, ...]) -> tuple[Array, ...]:
        names = self.options.names
        if len(arrays) != len(names):
            raise TypeError(f"the operator takes {' and '.join(names)}, got {len(arrays)} arrays")
        return tuple(
            check_array(name, self.options.admit(name, x), info)
            for name, x, info in zip(names, arrays, self.plan.inputs, strict=True)
        )

    def run_slowly(self, arrays: tuple[ArrayLike, ...], out: Any) -> Any:
        for task in self.tasks.values() if arrays and is_on_device(arrays[0]) else ():
            if (results := _devices.opencl().run_if_plain(task, arrays, out)) is not None:
                return results
        arrays = self.checked(arrays)
        outs = () if out is None else out_views(out, self.plan.outputs)
        if are_on_device(arrays, outs, self.device):
            results = run_on_device([self], None, arrays, outs)
            return results if out is None else out
        return run_on_host(self.host, arrays, out, outs)

    def task_on(self, stream: Any) -> Any:
        task = self.tasks.get(stream)
        if task is None:
            task = _devices.opencl().task_on(self.plan, stream)
            # A new dict, since other threads may be reading this one.
            self.tasks = dict([(stream, task), *self.tasks.items()][:STREAMS_PER_JOB])
        return task


class Recipe:
    """A function's checked arguments, which make a job for arrays of any shape."""

    def __init__(self, kind: type[Options], layout: Any, quant: Any, device: Any, *options: Any) -> None:
        self.options = kind(*options)
        self.layout, self.quants = as_layout(layout), self.options.quants(quant)
        self.device = _devices.resolve(device)
        self.stretcher: _native.Stretcher | None = None

    def admit(self, arrays: tuple[ArrayLike, ...]) -> tuple[Array, ...]:
        return tuple(map(self.options.admit, self.options.names, arrays))

    def job(self, arrays: tuple[Array, ...]) -> Job:
        infos = tuple(map(self.describe, self.options.names, arrays, self.quants))
        job = Job(self.options, infos, self.device)
        if self.options.stretches and isinstance(job.host, _native.Resampler):
            # Anything larger may be for a GPU, or have too long a side.
            room = min(AUTO_GPU_FROM - nbytes(job.outputs[0]), LONGEST_SIDE)
            self.stretcher = _native.Stretcher(job.host, room)
        return job

    def describe(self, name: str, array: Array, quant: Quant | None) -> TensorInfo:
        return checked_info(array.shape, array.dtype, self.layout, quant, name)


cache = _native.Cache(Recipe, CACHED_JOBS, CACHED_BYTES)
