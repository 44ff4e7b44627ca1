"""Imports the GPU back ends, but only once a program needs them."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from .._exports import importing
from . import forks
from .foreign import CudaArray
from .hardware import CudaDevice, Device, DeviceError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from pyopencl.array import Array

    from .._gpu.stream import Stream
    from .._gpu.tasks import Task
    from .._native import Runner
    from ..opencl.backend import Place
    from .plans import Data, Infos


class Shared(Protocol):
    """What the module _gpu/runner.py offers."""

    def kernels(self, family: str, backend: str) -> list[str]: ...
    def task_on(self, cpu: Runner, stream: Stream) -> Task: ...
    def build(self, task: Task) -> None: ...
    def run_into(
        self, task: Task, arrays: Sequence[Any], data: Data, outputs: Infos, outs: Sequence[Any]
    ) -> None: ...
    def run_from_host(self, task: Task, arrays: tuple[Any, ...], data: Data, out: Any) -> Any: ...
    def to_host(self, stream: Stream, array: Any) -> NDArray[Any]: ...


class Backend(Protocol):
    """What the module backend.py of each back end offers."""

    def stream_at(self, place: Any) -> Stream: ...
    def stream_for(self, arrays: Sequence[Any], place: Any) -> Stream: ...
    def part_of(self, array: Any, offset: int, shape: Any, strides: Any) -> Any: ...
    def to_device(self, host: NDArray[Any], place: Any) -> Any: ...
    def release_memory(self) -> None: ...


class OpenCL(Backend, Protocol):
    def devices(self) -> list[Device]: ...
    def run_if_plain(
        self, task: Task, arrays: Sequence[Any], data: Data, outputs: Infos, out: Any
    ) -> Any: ...
    def lies_at(self, array: Array, place: Place) -> bool: ...


class Cuda(Backend, Protocol):
    def first_device(self) -> CudaDevice: ...


@functools.cache
def gpu() -> Shared:
    with importing:
        from .._gpu import runner
    return runner


@functools.cache
def _imported_opencl() -> OpenCL | Exception:
    """Returns the back end, or the error of its import, which would be slow to repeat."""
    try:
        with importing:
            from ..opencl import backend
    except (ImportError, OSError) as error:
        return error
    return backend


def opencl() -> OpenCL:
    """Every use of OpenCL starts here."""
    forks.refuse_inherited_opencl()
    if isinstance(module := _imported_opencl(), Exception):
        raise DeviceError(
            f"OpenCL needs pyopencl, which cannot be imported ({module}): pip install 'pixlane[opencl]'"
        )
    return module


@functools.cache
def cuda() -> Cuda:
    try:
        with importing:
            from ..cuda import backend
    except ImportError as error:
        raise DeviceError(
            f"CUDA arrays need cuda.bindings, which cannot be imported ({error}): pip install 'pixlane[cuda]'"
        ) from error
    return backend


def backend_at(place: Place) -> Backend:
    return cuda() if isinstance(place, CudaDevice) else opencl()


def backend_of(array: Any) -> Backend:
    """The array is on a device."""
    return cuda() if isinstance(array, CudaArray) else opencl()


def has_met_cuda() -> bool:
    return "pixlane.cuda.backend" in sys.modules


def in_use() -> list[Backend]:
    """The back ends that this process has loaded, and can use."""
    has_opencl = "pixlane.opencl.backend" in sys.modules and not forks.inherited_opencl
    backends: list[Backend] = [opencl()] if has_opencl else []
    return [*backends, cuda()] if has_met_cuda() else backends
