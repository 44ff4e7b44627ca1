"""The operands of a product: scalars, and broadcasting."""

import itertools
from typing import Any

import numpy as np

from .._core.arguments import real, refusal
from .._core.arrays import AnyArray
from .._core.dtypes import (
    ARITHMETIC,
    FLOAT32,
    FLOAT64,
    LARGEST_FLOAT32,
    NEED_FLOAT64,
    UINT8,
    DType,
    family,
    require,
)
from .._core.tensor import Quant, TensorInfo, result_info

# The integer types are listed one by one, since np.integer would include timedelta64.
SCALARS = (int, float, complex, np.inexact, np.bool_, *(np.dtype(code).type for code in "bBhHiIlLqQ"))
OPERANDS = family("bool") | ARITHMETIC

_INTEGER_RANGES = {d: range(np.iinfo(d).min, np.iinfo(d).max + 1) for d in ARITHMETIC if d.kind != "f"}


def arithmetic_dtype(name: str, dtype: DType) -> DType:
    if dtype not in ARITHMETIC:
        dtype = require(f"the dtype of {name}", dtype.newbyteorder("="), OPERANDS)
    return UINT8 if dtype.kind == "b" else dtype


def partner_name(names: str, x: Any) -> str:
    """What messages call the operand `x` beside a scalar. If both are numbers, `x` serves as the array."""
    return f"{names[0]}, a number like {names[1]}," if isinstance(x, SCALARS) else names[0]


def real_scalar(name: str, value: Any, partner: DType, result: Any) -> AnyArray:
    """A 0-d array that holds the value well enough for the product, in a dtype that has a fast kernel."""
    if isinstance(value, complex | np.complexfloating):
        raise TypeError(refusal(name, "real (complex_multiply takes complex numbers)", value))
    if not isinstance(value, float | np.floating):
        value = int(value)
        if partner.kind != "f":
            for dtype in (partner, *_INTEGER_RANGES):
                if value in _INTEGER_RANGES[dtype]:
                    return np.array(value, dtype)
    number = value if type(value) is float else real(name, value)
    is_wide = partner in NEED_FLOAT64 or result in NEED_FLOAT64 or LARGEST_FLOAT32 < abs(number) < np.inf
    return np.array(number, FLOAT64 if is_wide else FLOAT32)


def broadcast_info(a: TensorInfo, b: TensorInfo, dtype: DType, quant: Quant | None) -> TensorInfo:
    shape = a.shape
    if b.shape != shape:
        lengths = list(itertools.zip_longest(a.shape[::-1], b.shape[::-1], fillvalue=1))
        if any(1 != m != n != 1 for m, n in lengths):
            raise ValueError(f"a and b must broadcast to one shape, got {a.shape} and {b.shape}")
        shape = tuple(n if m == 1 else m for m, n in reversed(lengths))
    layouts = {x.layout for x in (a, b) if x.layout and len(x.layout) == len(shape)}
    if len(layouts) > 1:
        raise ValueError(f"a and b must have the same layout, got {a.layout} and {b.layout}")
    return result_info(shape, dtype, layouts.pop() if layouts else None, quant)
