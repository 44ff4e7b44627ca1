"""Imports the OpenCL back end, but only once a program asks for OpenCL."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from .._exports import importing
from .hardware import Device, DeviceError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from pyopencl.array import Array

    from .._native import Runner
    from ..opencl.runner import Place
    from ..opencl.stream import Stream
    from ..opencl.tasks import Task
    from .plans import Data, Infos


class Backend(Protocol):
    """What the module opencl/runner.py offers."""

    def devices(self) -> list[Device]: ...
    def kernels(self, family: str) -> list[str]: ...
    def stream_at(self, place: Place) -> Stream: ...
    def stream_for(self, arrays: Sequence[Any], place: Place | None) -> Stream: ...
    def task_on(self, cpu: Runner, stream: Stream) -> Task: ...
    def build(self, task: Task) -> None: ...
    def run_on_device(
        self, task: Task, arrays: Sequence[Any], data: Data, outputs: Infos, outs: Sequence[Array]
    ) -> Sequence[Array]: ...
    def run_if_plain(
        self, task: Task, arrays: Sequence[Any], data: Data, outputs: Infos, out: Any
    ) -> Any: ...
    def run_from_host(self, task: Task, arrays: tuple[Any, ...], data: Data, out: Any) -> Any: ...
    def part_of(self, array: Any, offset: int, shape: Any, strides: Any) -> Any: ...
    def lies_at(self, array: Array, place: Place) -> bool: ...
    def to_device(self, host: NDArray[Any], place: Place) -> Array: ...
    def to_host(self, array: Array) -> NDArray[Any]: ...
    def release_memory(self) -> None: ...


_inherited_opencl = False


def _after_fork() -> None:
    global _inherited_opencl
    _inherited_opencl = sys.modules.get("pyopencl") is not None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@functools.cache
def _imported() -> Backend | Exception:
    """Returns the back end, or the error of its import, which would be slow to repeat."""
    try:
        with importing:
            from ..opencl import runner
    except (ImportError, OSError) as error:
        return error
    return runner


def opencl() -> Backend:
    """Every use of OpenCL starts here."""
    if _inherited_opencl:
        raise DeviceError(
            "OpenCL cannot be used in a child that was forked after its parent imported pyopencl: "
            "start the child with the 'spawn' method, or use device='cpu' in it"
        )
    if isinstance(module := _imported(), Exception):
        raise DeviceError(
            f"OpenCL needs pyopencl, which cannot be imported ({module}): pip install 'pixlane[opencl]'"
        )
    return module


def is_in_use() -> bool:
    return "pixlane.opencl.runner" in sys.modules and not _inherited_opencl
