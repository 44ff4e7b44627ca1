"""Checks of one call's arrays: their shapes and dtypes, and where they lie."""

from __future__ import annotations

from typing import Any

from .arguments import refusal
from .arrays import AnyArray, as_out, is_on_device, storage_of
from .devices import DeviceLike
from .dtypes import is_bfloat16
from .hardware import DeviceError
from .plans import Infos
from .tensor import TensorInfo

_MIXED = "host and device arrays cannot be mixed in one call: use to_device or to_host"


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


def out_views(out: Any, infos: Infos, on_device: bool) -> tuple[AnyArray, ...]:
    """An array for each result, through which writes reach `out`. There are none if that is None."""
    if out is None:
        return ()
    if len(infos) > 1 and (not isinstance(out, tuple | list) or len(out) != len(infos)):
        raise TypeError(refusal("out", "a pair of arrays, for the values and the indices", out))
    parts = zip(out if len(infos) > 1 else [out], infos, strict=True)
    views = tuple([check_array("out", _respelled(as_out(part), info), info) for part, info in parts])
    if any(is_on_device(view) != on_device for view in views):
        raise DeviceError(_MIXED)
    return views


def are_on_device(arrays: tuple[AnyArray, ...], device: DeviceLike) -> bool:
    """Whether a call's inputs are device arrays, among which a host scalar may stand as an operand."""
    where = {is_on_device(storage_of(x)[0]) for x in arrays if x.shape or is_on_device(x)}
    if len(where) > 1:
        raise DeviceError(_MIXED)
    if True in where and device == "cpu":
        raise DeviceError("device is 'cpu', but the arrays are on an OpenCL device: use to_host first")
    return True in where
