"""to_device and to_host."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from ._core import devices
from ._core.arrays import as_array, in_native_order, is_on_device, is_on_opencl
from ._core.backend import backend_at, backend_of, gpu, opencl
from ._core.devices import DeviceLike
from ._core.dtypes import COMPLEX, MOVABLE, require
from ._core.foreign import CudaArray, for_caller
from ._core.hardware import DeviceError
from ._core.signatures import HostArray
from ._native import StoredImage

if TYPE_CHECKING:
    from pyopencl.array import Array as DeviceArray

    from ._frames.frame import Frame
    from .opencl.backend import Place


@overload
def to_device(x: Frame, device: DeviceLike = "opencl") -> Frame: ...
@overload
def to_device(x: HostArray | DeviceArray, device: Literal["prefer_gpu"]) -> Any: ...
@overload
def to_device(x: HostArray | DeviceArray, device: DeviceLike = "opencl") -> DeviceArray: ...
def to_device(x: HostArray | DeviceArray, device: DeviceLike = "opencl") -> Any:
    """Copy an array to an OpenCL device, where operators can take it and leave their results.

    Parameters
    ----------
    x : array_like or Frame
        With any strides. It may be changed as soon as this returns. A device array is returned as it is,
        unless `device` names a place where it does not lie. It is then copied there through the host.
    device : str, Device or pyopencl.CommandQueue
        ``"opencl"`` is the best device: a GPU, else an accelerator, else a driver for the CPU.
        ``"prefer_gpu"`` is the best GPU, or the host if there is none or it has no room for the array.

    Returns
    -------
    pyopencl.array.Array
        C-contiguous, unless it is `x` itself. A copy on the host is a NumPy array. A `Frame` gives a `Frame`.

    Raises
    ------
    DeviceError
        If there is no such device, or the array is too large for it. ``"prefer_gpu"`` raises neither.
    """
    arrays, device = _stored(x), devices.resolve(device)
    if device == "cpu":
        raise DeviceError("device must be an OpenCL device, got 'cpu': to_host brings an array to the CPU")
    dtype = arrays[0].dtype.newbyteorder("=")
    require("the dtype of x", dtype, MOVABLE | COMPLEX)
    if isinstance(arrays[0], CudaArray) and device in ("auto", "prefer_gpu"):
        return x
    if device != "prefer_gpu":
        is_any = device in devices.ANY_DEVICE
        place = devices.place_of("opencl" if is_any else device)
        return _rebuilt(x, [_moved(array, place, is_any) for array in arrays])
    if best := devices.best_gpu():
        with contextlib.suppress(DeviceError):
            return _rebuilt(x, [_moved(array, best, True) for array in arrays])
    return _rebuilt(x, [np.array(to_host(array), dtype, order="C") for array in arrays])


def _stored(x: Any) -> tuple[Any, ...]:
    """The arrays that hold a Frame, or else the one that `x` is."""
    return x._arrays if isinstance(x, StoredImage) else (as_array("x", x),)


def _rebuilt(x: Any, arrays: list[Any]) -> Any:
    """The frame or the array `x`, with these arrays in place of those that hold it."""
    return x._over(arrays) if isinstance(x, StoredImage) else for_caller(arrays[0])


def _moved(array: Any, place: Place, may_lie_anywhere: bool) -> Any:
    if is_on_opencl(array) and (may_lie_anywhere or opencl().lies_at(array, place)):
        return array
    return backend_at(place).to_device(in_native_order(to_host(array)), place)


@overload
def to_host(x: Frame) -> Frame: ...
@overload
def to_host(x: HostArray | DeviceArray) -> NDArray[Any]: ...
def to_host(x: HostArray | DeviceArray) -> Any:
    """Copy a device array to the host, once all that writes it has finished.

    Parameters
    ----------
    x : device array, array_like or Frame
        With any strides. An array that is on the host already is not copied.

    Returns
    -------
    numpy.ndarray
        A `Frame` gives a `Frame`.
    """
    return _rebuilt(x, [_downloaded(array) if is_on_device(array) else array for array in _stored(x)])


def _downloaded(array: Any) -> NDArray[Any]:
    return gpu().to_host(backend_of(array).stream_for([array], None), array)
