"""Runners on devices. Each holds the CPU's runner of its plan, which checks a call's data."""

from __future__ import annotations

import contextlib
import math
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from .. import _native
from .arrays import AnyArray
from .backend import backend_at, cuda, gpu, opencl
from .calls import out_views
from .devices import ANY_DEVICE, DeviceLike, best_gpu, place_of
from .hardware import Device, DeviceError
from .plans import Data, Infos
from .tensor import nbytes

if TYPE_CHECKING:
    from pyopencl import CommandQueue

    from .._gpu.stream import Stream
    from .._gpu.tasks import Task

KEPT_STREAMS = 8


class ThroughDevice:
    """Takes host arrays to a device, and brings the results back."""

    def __init__(self, cpu: _native.Runner, place: Device | CommandQueue) -> None:
        self.cpu, self.plan = cpu, cpu.plan
        self.task = gpu().task_on(cpu, backend_at(place).stream_at(place))

    @property
    def kernel(self) -> str:
        return self.task.kernel

    @property
    def nbytes(self) -> int:
        return self.task.nbytes

    def prepare(self) -> None:
        """The kernel is built by the first call, which keeps `validate` quick."""

    def run(self, arrays: tuple[AnyArray, ...], data: Data, out: Any) -> Any:
        return gpu().run_from_host(self.task, arrays, data, out)


class PreferringGPU(ThroughDevice):
    """Runs on the GPU until that fails. From then on the CPU makes every result that is at least as large."""

    failed_bytes = math.inf

    @property
    def kernel(self) -> str:
        if self.failed_bytes == math.inf:
            try:
                gpu().build(self.task)  # Only a build tells whether the GPU takes the job.
                return self.task.kernel
            except DeviceError:
                self.failed_bytes = 0
        return self.cpu.kernel

    def prepare(self) -> None:
        self.cpu.prepare()

    def run(self, arrays: tuple[AnyArray, ...], data: Data, out: Any) -> Any:
        if (size := nbytes(self.cpu.outputs(arrays, data)[0])) < self.failed_bytes:
            try:
                return super().run(arrays, data, out)
            except DeviceError:
                self.failed_bytes = size
        return self.cpu.run(arrays, data, out)


class OnDevice(_native.DeviceRunner):
    """Runs device arrays where they lie, with a task for each stream that it has met lately."""

    place: ClassVar[str]

    def __init__(self, cpu: _native.Runner, device: DeviceLike) -> None:
        super().__init__(cpu)
        self.plan, self.device = cpu.plan, device

    def stream_for(self, stored: list[AnyArray]) -> Stream:
        """Returns the stream for a call whose inputs those device arrays hold."""
        raise NotImplementedError

    def new_task(self, stream: Stream) -> Task:
        task = gpu().task_on(self.cpu, stream)
        self.tasks = dict([(stream, task), *self.tasks.items()][:KEPT_STREAMS])
        return task

    def outs_of(self, out: Any, outputs: Infos) -> tuple[Any, ...]:
        return (out,) if isinstance(out, _native.StoredImage) else out_views(out, outputs, self.place)

    def run_into(
        self, task: Task, arrays: tuple[AnyArray, ...], data: Data, outputs: Infos, outs: tuple[Any, ...]
    ) -> None:
        gpu().run_into(task, arrays, data, outputs, outs)


class OnOpenCL(OnDevice):
    place = "OpenCL"

    def run(self, arrays: tuple[AnyArray, ...], data: Data, out: Any) -> Any:
        backend, outputs = opencl(), self.cpu.outputs(arrays, data)
        for task in () if isinstance(out, _native.StoredImage) else self.tasks.values():
            if (results := backend.run_if_plain(task, arrays, data, outputs, out)) is not None:
                return results
        return self.run_sized(arrays, data, outputs, out)

    def stream_for(self, stored: list[AnyArray]) -> Stream:
        return opencl().stream_for(stored, None if self.device in ANY_DEVICE else place_of(self.device))


class OnCuda(OnDevice):
    place = "CUDA"

    def stream_for(self, stored: list[AnyArray]) -> Stream:
        return cuda().stream_for(stored, None)


HostRunner: TypeAlias = _native.Runner | ThroughDevice
AnyRunner: TypeAlias = HostRunner | OnDevice


def host_runner(cpu: _native.Runner, device: DeviceLike) -> HostRunner:
    """What runs the CPU runner's plan for host arrays, on the device that was asked for."""
    if device not in ("auto", "cpu", "prefer_gpu"):
        return ThroughDevice(cpu, place_of(device))
    if device == "prefer_gpu" and (best := best_gpu()):
        with contextlib.suppress(DeviceError):
            return PreferringGPU(cpu, best)
    return cpu
