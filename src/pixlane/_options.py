"""Checks for single arguments. Each returns the value in its plain Python form."""

import math
import numbers
import reprlib
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

Size: TypeAlias = Sequence[SupportsIndex] | NDArray[np.integer[Any]]
Wholes: TypeAlias = SupportsIndex | Size
Reals: TypeAlias = float | np.number[Any] | Sequence[float] | NDArray[np.number[Any]]

LONGEST_SIDE = 2**24


def refusal(name: str, allowed: str, value: object) -> str:
    return f"{name} must be {allowed}, got {reprlib.repr(value)}"


def choice(name: str, value: object, allowed: Sequence[T]) -> T:
    if isinstance(value, str) and value in allowed:
        return allowed[allowed.index(value)]
    error = ValueError if isinstance(value, str) else TypeError
    raise error(refusal(name, "one of " + ", ".join(map(repr, allowed)), value))


def flag(name: str, value: object) -> bool:
    if not isinstance(value, int | np.integer | np.bool_) or value not in (0, 1):
        raise TypeError(refusal(name, "True or False", value))
    return bool(value)


def unboxed(value: Any) -> Any:
    """A tensor or a 0-d array as the NumPy array or scalar that it holds."""
    return np.asarray(value)[()] if hasattr(value, "__array__") else value


def whole(name: str, value: Any, least: int = 1, most: int = LONGEST_SIDE) -> int:
    if type(value) is not int:
        value = unboxed(value)
        if isinstance(value, bool) or not isinstance(value, numbers.Integral):
            raise TypeError(refusal(name, "a whole number", value))
        value = int(value)
    if not least <= value <= most:
        raise ValueError(refusal(name, f"from {least} to {most}", value))
    return int(value)


def real(name: str, value: Any) -> float:
    value = unboxed(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(refusal(name, "a number", value))
    try:
        return float(value)
    except OverflowError:
        raise ValueError(refusal(name, "within the range of float64", value)) from None


def finite(name: str, value: object) -> float:
    number = real(name, value)
    if not math.isfinite(number):
        raise ValueError(refusal(name, "finite", value))
    return number


def is_sequence(value: object) -> bool:
    return isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0


def pair(name: str, value: Any, check: Callable[[str, Any], T]) -> tuple[T, T]:
    """(height, width), where one number stands for both."""
    if not is_sequence(value):
        return (check(name, value),) * 2
    if len(value) != 2:
        raise ValueError(refusal(name, "one number or a (height, width) pair", value))
    return check(name, value[0]), check(name, value[1])


def size_pair(name: str, value: Any) -> tuple[int, int]:
    if not is_sequence(value):
        raise TypeError(refusal(name, "a (height, width) pair", value))
    if len(value) != 2:
        raise ValueError(refusal(name, "a (height, width) pair", value))
    return whole(name, value[0]), whole(name, value[1])
