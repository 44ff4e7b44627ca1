"""Checks of one call's arrays: their shapes and dtypes, and where they lie."""

from __future__ import annotations

from typing import Any

from .._native import mark_written
from .arguments import refusal
from .arrays import AnyArray, as_out, is_on_opencl, storage_of
from .devices import DeviceLike
from .dtypes import is_bfloat16
from .foreign import CudaArray
from .hardware import CudaDevice, DeviceError
from .plans import Infos
from .tensor import TensorInfo


def _place_of(array: AnyArray) -> str:
    return "CUDA" if isinstance(array, CudaArray) else "OpenCL" if is_on_opencl(array) else "host"


def _mixed(places: set[str]) -> DeviceError:
    kinds = "host and device" if "host" in places else "CUDA and OpenCL"
    advice = "move them all to one place" if "CUDA" in places else "use to_device or to_host"
    return DeviceError(f"{kinds} arrays cannot be mixed in one call: {advice}")


def check_array(name: str, array: AnyArray, info: TensorInfo) -> AnyArray:
    if array.dtype != info.dtype and (array.dtype.isnative or array.dtype.newbyteorder() != info.dtype):
        given = "bfloat16" if is_bfloat16(array.dtype) else array.dtype
        raise TypeError(f"{name} must have dtype {info.dtype}, got {given}")
    if array.shape != info.shape:
        raise ValueError(f"{name} must have shape {info.shape}, got {array.shape}")
    return array


def _respelled(view: AnyArray, info: TensorInfo) -> AnyArray:
    """Views bfloat16 with the result's dtype, since two different dtypes can stand for it."""
    return view.view(info.dtype) if is_bfloat16(view.dtype) and is_bfloat16(info.dtype) else view


def out_views(out: Any, infos: Infos, place: str) -> tuple[AnyArray, ...]:
    """An array for each result, through which writes reach `out`. There are none if that is None."""
    if out is None:
        return ()
    if len(infos) > 1 and (not isinstance(out, tuple | list) or len(out) != len(infos)):
        raise TypeError(refusal("out", "a pair of arrays, for the values and the indices", out))
    given = out if len(infos) > 1 else [out]
    parts = zip(given, infos, strict=True)
    views = tuple([check_array("out", _respelled(as_out(part), info), info) for part, info in parts])
    for view in views:
        if _place_of(view) != place:
            raise _mixed({place, _place_of(view)})
    for part in given if place == "host" else ():  # A CUDA stream marks its own arrays.
        mark_written(part)
    return views


def common_place(arrays: tuple[AnyArray, ...], device: DeviceLike) -> str:
    """Where a call's inputs lie: "host", "OpenCL" or "CUDA". A host scalar may stand among device arrays."""
    places = {
        place for x in arrays for part in storage_of(x) if (place := _place_of(part)) != "host" or x.shape
    }
    if len(places) > 1:
        raise _mixed(places)
    place = places.pop() if places else "host"
    if place != "host" and device == "cpu":
        raise DeviceError(f"device is 'cpu', but the arrays are on a device of {place}: use to_host first")
    if place == "CUDA" and device not in ("auto", "prefer_gpu") and not isinstance(device, CudaDevice):
        raise DeviceError(f"device is {device}, but the arrays are on a CUDA device: pass device='auto'")
    return place
