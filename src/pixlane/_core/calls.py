"""The arrays of one call: their checks, their byte order, and where they lie."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _native
from .arguments import refusal
from .arrays import AnyArray, are_device_arrays, as_out, is_on_device, planes_of
from .devices import DeviceLike
from .hardware import DeviceError
from .tensor import TensorInfo


def check_array(name: str, array: AnyArray, info: TensorInfo) -> AnyArray:
    if array.dtype != info.dtype and (array.dtype.isnative or array.dtype.newbyteorder() != info.dtype):
        raise TypeError(f"{name} must have dtype {info.dtype}, got {array.dtype}")
    if array.shape != info.shape:
        raise ValueError(f"{name} must have shape {info.shape}, got {array.shape}")
    return array


def in_native_order(array: AnyArray) -> AnyArray:
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def out_views(out: Any, infos: tuple[TensorInfo, ...]) -> tuple[AnyArray, ...]:
    if len(infos) == 1:
        return (check_array("out", as_out(out), infos[0]),)
    if not isinstance(out, tuple | list) or len(out) != len(infos):
        raise TypeError(refusal("out", "a pair of arrays, for the values and the indices", out))
    return tuple(check_array("out", as_out(part), info) for part, info in zip(out, infos, strict=True))


def run_on_host(runner: Any, arrays: tuple[AnyArray, ...], out: Any, views: tuple[AnyArray, ...]) -> Any:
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


def are_on_device(arrays: tuple[AnyArray, ...], outs: tuple[AnyArray, ...], device: DeviceLike) -> bool:
    """Whether a call is on device arrays, among which a host scalar may stand as an operand."""
    asked = arrays[:1] if are_device_arrays(arrays) else arrays
    where = {is_on_device(planes_of(x)[0]) for x in asked if x.shape or is_on_device(x)} or {False}
    where.update(map(is_on_device, outs))
    if len(where) > 1:
        raise DeviceError("host and device arrays cannot be mixed in one call: use to_device or to_host")
    if True in where and device == "cpu":
        raise DeviceError("device is 'cpu', but the arrays are on an OpenCL device: use to_host first")
    return True in where
