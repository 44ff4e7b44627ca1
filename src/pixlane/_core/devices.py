"""The choice of device."""

from __future__ import annotations

import os
import re
import sys
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Union

from .. import _native
from . import backend
from .arguments import refusal
from .backend import opencl
from .hardware import CudaDevice, Device, DeviceError, best

if TYPE_CHECKING:
    from pyopencl import CommandQueue

DeviceLike: TypeAlias = Union[Literal["auto", "cpu", "prefer_gpu", "opencl"], str, Device, "CommandQueue"]

# With these names as `device`, a device array may be on any device.
ANY_DEVICE = ("auto", "prefer_gpu", "opencl")

_ALLOWED = (
    "'auto', 'cpu', 'prefer_gpu', 'opencl', 'opencl:<index>', an entry of devices() "
    "or a pyopencl.CommandQueue"
)
_INSTALL_DRIVER = (
    "install your GPU's OpenCL driver or, to run on the CPU, PoCL (on Debian and Ubuntu, pocl-opencl-icd)"
)


def _checked(name: str, device: Any) -> DeviceLike:
    if isinstance(device, str):
        if not re.fullmatch("auto|cpu|prefer_gpu|opencl(:[0-9]{1,9})?", device):
            advice = ": CUDA arrays run where they lie, so leave it out" * device.startswith("cuda")
            raise ValueError(refusal(name, _ALLOWED, device) + advice)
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


def _opencl_devices() -> list[Device]:
    try:
        return opencl().devices()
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


def release_memory() -> None:
    """Give the idle blocks of pixlane's pools of device memory back to the drivers. This loads no driver."""
    for loaded in backend.in_use():
        loaded.release_memory()


def best_gpu() -> Device | None:
    return next((device for device in _opencl_devices() if device.kind == "gpu"), None)


def means_cpu(device: DeviceLike) -> bool:
    """Whether every job on host arrays runs on the CPU."""
    return device in ("auto", "cpu") or (device == "prefer_gpu" and best_gpu() is None)


def place_of(device: DeviceLike) -> Device | CommandQueue:
    """The device or the queue that a request for OpenCL means."""
    if isinstance(device, CudaDevice):
        return device
    found = opencl().devices()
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
    backends = ["opencl"] * bool(_opencl_devices()) + ["cuda"] * backend.has_met_cuda()
    return _native.kernels(family) + [name for one in backends for name in backend.gpu().kernels(family, one)]
