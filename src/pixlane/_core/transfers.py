"""to_device and to_host."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from . import devices
from .arrays import as_array, is_on_device
from .calls import in_native_order
from .devices import DeviceLike
from .dtypes import COMPLEX, MOVABLE, require
from .hardware import DeviceError
from .signatures import HostArray

if TYPE_CHECKING:
    from pyopencl.array import Array as DeviceArray


def to_device(x: HostArray | DeviceArray, device: DeviceLike = "opencl") -> DeviceArray:
    """Copy an array to an OpenCL device, where operators can take it and leave their results.

    Parameters
    ----------
    x : array_like
        With any strides. It may be changed as soon as this returns. A device array is returned as it is if
        `device` is ``"opencl"`` or is where it lies, and else is copied there through the host.
    device : str, Device or pyopencl.CommandQueue
        ``"opencl"`` is the best device: a GPU, else an accelerator, else a driver for the CPU.

    Returns
    -------
    pyopencl.array.Array
        C-contiguous, unless it is `x` itself.

    Raises
    ------
    DeviceError
        If there is no such device, or the array is too large for it.
    """
    array, device = as_array("x", x), devices.resolve(device)
    if device == "cpu":
        raise DeviceError("device must be an OpenCL device, got 'cpu': to_host brings an array to the CPU")
    opencl, is_any = devices.opencl(), device in ("auto", "opencl")
    place = devices.place_of("opencl" if is_any else device)
    require("the dtype of x", array.dtype.newbyteorder("="), MOVABLE | COMPLEX)
    stays = is_on_device(array) and (is_any or opencl.lies_at(array, place))
    result: DeviceArray = array if stays else opencl.to_device(in_native_order(to_host(array)), place)
    return result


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
    array: NDArray[Any] = devices.opencl().to_host(x) if is_on_device(x) else as_array("x", x)
    return array
