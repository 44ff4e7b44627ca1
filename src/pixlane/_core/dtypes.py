"""The families of dtypes that operators take."""

import math
from typing import Any, TypeAlias

import numpy as np

from .arguments import refusal

DType: TypeAlias = np.dtype[Any]
Family: TypeAlias = dict[DType, None]  # This is a set that keeps its order, for messages.


def family(names: str) -> Family:
    return dict.fromkeys(map(np.dtype, names.split()))


UINT8, UINT16, INT32, FLOAT32, FLOAT64 = family("uint8 uint16 int32 float32 float64")
NEED_FLOAT64 = (FLOAT64, INT32)  # float32 cannot hold all their values.
QUANTIZED = family("uint8 int8 int16")
ARITHMETIC = family("uint8 int8 uint16 int16 int32 float16 float32 float64")
INTEGER = family("uint8 int8 uint16 int16 uint32 int32 uint64 int64")
MOVABLE = family("bool") | INTEGER | family("float16 float32 float64 complex64")
COMPLEX = family("complex64 complex128")
# NumPy has no bfloat16. This stands for it in a torch tensor, and ml_dtypes has a dtype of that name.
BFLOAT16_BITS = np.dtype([("bfloat16", np.uint16)])
LARGEST_FLOAT32 = float(np.finfo(FLOAT32).max)


def is_bfloat16(dtype: DType) -> bool:
    return dtype.kind == "V" and (dtype.name == "bfloat16" or dtype == BFLOAT16_BITS)


def as_dtype(name: str, value: Any) -> DType:
    """The dtype in this machine's byte order."""
    try:
        # NumPy would read None as float64, and anything that has a dtype as that.
        dtype: DType = np.dtype(value if isinstance(value, str | type | np.dtype) else "")
    except (TypeError, ValueError, SyntaxError):
        raise TypeError(refusal(name, "a NumPy dtype or its name", value)) from None
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def require(name: str, dtype: DType, allowed: Family, purpose: str = "") -> DType:
    if dtype not in allowed:
        message = f"{name} must be one of {', '.join(map(str, allowed))}{purpose}, got {dtype}"
        if dtype.kind == "b" and name.startswith("the dtype of"):  # It is an array's, and not an option.
            message += f": convert a mask with astype('{next(iter(allowed))}')"
            if UINT8 in allowed:
                message += ", or a 1-bit image with convert('L')"
                message += "; resize takes either as it is with interpolation='nearest'"
        raise TypeError(message)
    return dtype


def as_stored(name: str, value: float, dtype: DType) -> float:
    if dtype.kind in "fc":
        if math.isfinite(value) and abs(value) > float(np.finfo(dtype).max):
            raise ValueError(refusal(name, f"within the range of {dtype}", value))
        return value
    lowest, highest = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not (lowest <= value <= highest and value == int(value)):
        raise ValueError(refusal(name, f"a whole number within the range of {dtype}", value))
    return int(value)
