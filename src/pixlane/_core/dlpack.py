"""Reads and makes the capsules of DLPack, by which libraries share arrays that lie on a GPU."""

import ctypes
import functools
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from .._native import Pointer
from .dtypes import BFLOAT16_BITS, COMPLEX, MOVABLE, DType, is_bfloat16

CUDA, CUDA_MANAGED = 2, 13  # These are members of DLPack's DLDeviceType.
DEFAULT_STREAM = 1
_READ_ONLY, _IS_COPIED = 1, 2  # These are flags of a DLManagedTensorVersioned.
_CODES = {"i": 0, "u": 1, "f": 2, "V": 4, "c": 5, "b": 6}  # The keys are NumPy's kinds, and "V" is bfloat16.
DTYPES = MOVABLE | COMPLEX | {BFLOAT16_BITS: None}
_BY_CODE = {(_CODES[dtype.kind], 8 * dtype.itemsize, 1): dtype for dtype in DTYPES}


class _Tensor(ctypes.Structure):
    """DLTensor, with which a capsule from before DLPack 1.0 begins."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


@functools.cache
def _python_api(name: str, result: Any, *others: Any) -> Any:
    """Returns a function of Python's C API whose first argument is an object."""
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, *others)((name, ctypes.pythonapi))


def _opened(capsule: Any) -> tuple[bytes, int]:
    """Returns the capsule's name, and the address of what it holds."""
    name = _python_api("PyCapsule_GetName", c_char_p)(capsule)
    return name, _python_api("PyCapsule_GetPointer", c_void_p, c_char_p)(capsule, name)


class Shared(NamedTuple):
    """An array that another library has exported. Its memory lives for as long as the capsule does."""

    capsule: Any
    address: int
    ordinal: int
    shape: tuple[int, ...]
    steps: tuple[int, ...] | None  # These are strides in elements, which a dense array may leave out.
    dtype: DType | None  # This is None for a type that NumPy lacks.
    is_writable: bool  # Whether a write is allowed, and would reach the library's own array.


def shared_by(x: Any) -> Shared:
    """Asks `x` for its memory, which its library makes ready for the default stream."""
    try:
        capsule = x.__dlpack__(stream=DEFAULT_STREAM, max_version=(1, 0))
    except TypeError:  # A producer from before DLPack 1.0 does not take max_version.
        capsule = x.__dlpack__(stream=DEFAULT_STREAM)
    name, address = _opened(capsule)
    if name == b"dltensor_versioned":
        versioned = _VersionedTensor.from_address(address)
        if versioned.version[0] != 1:  # Another major version may lay out all later fields differently.
            raise BufferError(
                f"it offers version {versioned.version[0]} of DLPack, and pixlane reads version 1"
            )
        tensor, flags = versioned.tensor, versioned.flags
    else:
        tensor, flags = _Tensor.from_address(address), 0
    if tensor.device_type not in (CUDA, CUDA_MANAGED):
        raise BufferError(f"it offers memory on a device of DLPack's type {tensor.device_type} instead")
    return Shared(
        capsule,
        (tensor.data or 0) + tensor.byte_offset,
        tensor.device_id,
        tuple(tensor.shape[: tensor.ndim]),
        tuple(tensor.strides[: tensor.ndim]) if tensor.strides else None,
        _BY_CODE.get((tensor.code, tensor.bits, tensor.lanes)),
        not flags & (_READ_ONLY | _IS_COPIED),
    )


def capsule_for(
    start: Pointer, ordinal: int, shape: tuple[int, ...], strides: tuple[int, ...], dtype: DType
) -> Any:
    """Exports memory on a GPU. The capsule holds `start`, which keeps that memory alive.

    NumPy makes the capsule and its deleter as if for a host array, which it never reads. The device and the
    type are then overwritten.
    """
    typestr = "<u2" if is_bfloat16(dtype) else dtype.str
    interface = {
        "data": (start.address, False),
        "shape": shape,
        "strides": strides,
        "typestr": typestr,
        "version": 3,
    }
    capsule = np.asarray(SimpleNamespace(__array_interface__=interface, start=start)).__dlpack__()
    tensor = _Tensor.from_address(_opened(capsule)[1])
    tensor.device_type, tensor.device_id, tensor.code = CUDA, ordinal, _CODES[dtype.kind]
    return capsule
