"""to_device and to_host."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from . import devices
from .arrays import as_array, is_on_device
from .backend import opencl
from .calls import in_native_order
from .devices import DeviceLike
from .dtypes import COMPLEX, MOVABLE, require
from .hardware import DeviceError
from .signatures import HostArray

if TYPE_CHECKING:
    from pyopencl.array import Array as DeviceArray

    from ..opencl.runner import Place


@overload
def to_device(x: HostArray | DeviceArray, device: Literal["prefer_gpu"]) -> Any: ...
@overload
def to_device(x: HostArray | DeviceArray, device: DeviceLike = "opencl") -> DeviceArray: ...
def to_device(x: HostArray | DeviceArray, device: DeviceLike = "opencl") -> Any:
    """Copy an array to an OpenCL device, where operators can take it and leave their results.

    Parameters
    ----------
    x : array_like
        With any strides. It may be changed as soon as this returns. A device array is returned as it is,
        unless `device` names a place where it does not lie. It is then copied there through the host.
    device : str, Device or pyopencl.CommandQueue
        ``"opencl"`` is the best device: a GPU, else an accelerator, else a driver for the CPU.
        ``"prefer_gpu"`` is the best GPU, or the host if there is none or it has no room for the array.

    Returns
    -------
    pyopencl.array.Array
        C-contiguous, unless it is `x` itself. A copy on the host is a NumPy array.

    Raises
    ------
    DeviceError
        If there is no such device, or the array is too large for it. ``"prefer_gpu"`` raises neither.
    """
    array, device = as_array("x", x), devices.resolve(device)
    if device == "cpu":
        raise DeviceError("device must be an OpenCL device, got 'cpu': to_host brings an array to the CPU")
    dtype = array.dtype.newbyteorder("=")
    require("the dtype of x", dtype, MOVABLE | COMPLEX)
    if device != "prefer_gpu":
        is_any = device in devices.ANY_DEVICE
        return _moved(array, devices.place_of("opencl" if is_any else device), is_any)
    if gpu := devices.best_gpu():
        with contextlib.suppress(DeviceError):
            return _moved(array, gpu, True)
    return np.array(to_host(array), dtype, order="C")


def _moved(array: Any, place: Place, may_lie_anywhere: bool) -> Any:
    if is_on_device(array) and (may_lie_anywhere or opencl().lies_at(array, place)):
        return array
    return opencl().to_device(in_native_order(to_host(array)), place)


def to_host(x: HostArray | DeviceArray) -> NDArray[Any]:
    """Copy a device array to the host, once all that writes it has finished.

    Parameters
    ----------
    x : pyopencl.array.Array or array_like
        With any strides. An array that is on the host already is not copied.

    Returns
    -------
    numpy.ndarray
    """
    array = as_array("x", x)
    return opencl().to_host(array) if is_on_device(array) else array
