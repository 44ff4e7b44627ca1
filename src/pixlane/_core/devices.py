"""The choice of device, and the door to the OpenCL back end, which stays shut until a job needs it."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Union

from .. import _native
from . import cpu
from .arguments import refusal
from .hardware import Device, DeviceError, automatic_gpu, best, is_large
from .plans import Plan
from .tensor import TensorInfo

if TYPE_CHECKING:
    from pyopencl import CommandQueue

DeviceLike: TypeAlias = Union[Literal["auto", "cpu", "opencl"], str, Device, "CommandQueue"]

_ALLOWED = "'auto', 'cpu', 'opencl', 'opencl:<index>', an entry of devices() or a pyopencl.CommandQueue"
_INSTALL_DRIVER = (
    "install your GPU's OpenCL driver or, to run on the CPU, PoCL (on Debian and Ubuntu, pocl-opencl-icd)"
)

_inherited_opencl = False


def _after_fork() -> None:
    global _inherited_opencl
    _inherited_opencl = "pyopencl" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _checked(name: str, device: Any) -> DeviceLike:
    if isinstance(device, str):
        if not re.fullmatch("auto|cpu|opencl(:[0-9]{1,9})?", device):
            raise ValueError(refusal(name, _ALLOWED, device))
        return str(device)
    if isinstance(device, Device | getattr(sys.modules.get("pyopencl"), "CommandQueue", Device)):
        return device
    raise TypeError(refusal(name, _ALLOWED, device))


_default = _checked("PIXLANE_DEVICE", os.environ.get("PIXLANE_DEVICE") or "auto")


def resolve(device: DeviceLike | None) -> DeviceLike:
    return _default if device is None else _checked("device", device)


def set_default(device: DeviceLike) -> None:
    global _default
    _default = _checked("device", device)


@functools.cache
def _imported() -> Any:
    """The back end or, since a failed import is slow to repeat, its error."""
    try:
        return importlib.import_module("pixlane.opencl.runner")
    except (ImportError, OSError) as error:
        return error


def opencl() -> Any:
    """The module opencl/runner.py. Every use of OpenCL starts here."""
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


def _opencl_devices() -> list[Device]:
    try:
        return list(opencl().drivers.found())
    except DeviceError:
        return []


def devices() -> list[Literal["cpu"] | Device]:
    """List the devices that can run operators here. This loads the OpenCL drivers, if there are any.

    Returns
    -------
    list
        ``"cpu"``, then a `Device` for each OpenCL device. Each can be passed as ``device``.
    """
    return ["cpu", *_opencl_devices()]


def place_of(device: DeviceLike) -> Device | CommandQueue:
    """The device or the queue that a request for OpenCL means."""
    found: list[Device] = list(opencl().drivers.found())
    if not isinstance(device, str | Device):
        return device
    if not found:
        raise DeviceError(f"no working OpenCL device was found: {_INSTALL_DRIVER}")
    if device == "opencl":
        return best(found)
    for candidate in found:
        if device in (candidate, f"opencl:{candidate.index}"):
            return candidate
    raise DeviceError(f"device must be one of {', '.join(map(str, found))}, got {device}")


def kernels(family: str) -> list[str]:
    return cpu.kernels(family) + (opencl().kernels(family) if _opencl_devices() else [])


class OnOpenCL:
    """Runs a plan on host arrays through OpenCL. When "auto" chose that, the CPU is the fallback."""

    def __init__(self, task: Any, fallback: Any = None) -> None:
        self.task, self.fallback = task, fallback

    @property
    def kernel(self) -> str:
        return str(self.task.kernel)

    @property
    def nbytes(self) -> int:
        return int(self.task.nbytes)

    def __call__(self, arrays: tuple[Any, ...], out: Any) -> Any:
        if self.fallback is None:
            return opencl().run_from_host(self.task, arrays, out)
        # Only the CPU keeps a result in the memory order of its input.
        if all(array.flags.c_contiguous for array in arrays):
            with contextlib.suppress(DeviceError):
                return opencl().run_from_host(self.task, arrays, out)
        return self.fallback(arrays, out)


def host_runner(plan: Plan, device: DeviceLike) -> Any:
    """What runs the plan on host arrays."""
    if device not in ("auto", "cpu"):
        return OnOpenCL(opencl().task_at(plan, place_of(device)))
    on_cpu = cpu.RUNNERS[type(plan)](plan)
    if device == "auto" and is_large(plan) and (gpu := automatic_gpu(plan, _opencl_devices())):
        with contextlib.suppress(DeviceError):
            return OnOpenCL(opencl().task_at(plan, gpu), on_cpu)
    return on_cpu


def batch_runner(hosts: Sequence[Any], output: TensorInfo) -> Any:
    """What runs the host runners of several images, into one batch."""
    on_cpu = [host.fallback if isinstance(host, OnOpenCL) else host for host in hosts]
    fallback = None if None in on_cpu else functools.partial(_together_on_cpu, on_cpu, output)
    if not all(isinstance(host, OnOpenCL) for host in hosts):
        return fallback
    return OnOpenCL(opencl().Together([host.task for host in hosts], output), fallback)


def _together_on_cpu(runners: list[Any], output: TensorInfo, arrays: tuple[Any, ...], out: Any) -> Any:
    return _native.resample_together(runners, arrays, output, out)
