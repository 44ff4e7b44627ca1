"""Checks for single arguments. Each returns the value in its plain Python form."""

from __future__ import annotations

import math
import numbers
import operator
import reprlib
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

Size: TypeAlias = Sequence[SupportsIndex] | NDArray[np.integer[Any]]
Wholes: TypeAlias = SupportsIndex | Size
Reals: TypeAlias = float | np.number[Any] | Sequence[float] | NDArray[np.number[Any]]

LONGEST_SIDE = 2**24


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxother = 3, 80

    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to print an integer of thousands of digits.
        return repr(x) if x.bit_length() <= 128 else f"an integer of {x.bit_length()} bits"


_BRIEF, _LONGEST_BRIEF = _Brief(), 400


def brief(value: object) -> str:
    """A short repr. reprlib bounds each level of a nested value, but not their sum."""
    text = _BRIEF.repr(value)
    return text if len(text) <= _LONGEST_BRIEF else f"{text[:_LONGEST_BRIEF]}..."


def refusal(name: str, allowed: str, value: object) -> str:
    return f"{name} must be {allowed}, got {brief(value)}"


def warn(message: str) -> None:
    """Issues a warning that points at the user's line, however deep in pixlane it arises."""
    frame: Any = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("pixlane."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def choice(name: str, value: object, allowed: Sequence[T]) -> T:
    if isinstance(value, str) and value in allowed:
        return allowed[allowed.index(value)]
    error = ValueError if isinstance(value, str) else TypeError
    raise error(refusal(name, "one of " + ", ".join(map(repr, allowed)), value))


def flag(name: str, value: object) -> bool:
    if not isinstance(truth := unboxed(value), int | np.integer | np.bool_) or truth not in (0, 1):
        raise TypeError(refusal(name, "True or False", value))
    return bool(value)


def unboxed(value: Any) -> Any:
    """Returns the NumPy array or scalar that a tensor holds, or None if it holds no plain numbers."""
    if not hasattr(type(value), "__array__"):
        return value
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError):
        return None
    is_masked = "numpy.ma" in sys.modules and np.ma.is_masked(value)
    return array[()] if array.dtype.kind in "biuf" and not is_masked else None


def whole(name: str, value: Any, least: int = 1, most: int = LONGEST_SIDE) -> int:
    if type(value) is not int:
        number = unboxed(value)
        if isinstance(number, bool | np.bool_ | np.ndarray) or not hasattr(type(number), "__index__"):
            raise TypeError(refusal(name, "a whole number", value))
        value = operator.index(number)
    if not least <= value <= most:
        raise ValueError(refusal(name, f"from {least} to {most}", value))
    return int(value)


def real(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    number = unboxed(value)
    if isinstance(number, bool) or not isinstance(number, numbers.Real):
        raise TypeError(refusal(name, "a number", value))
    try:
        return float(number)
    except OverflowError:
        raise ValueError(refusal(name, "within the range of float64", value)) from None


def exact_number(name: str, value: Any) -> float:
    """Like `real`, but an integer stays one, since a float would round the largest labels."""
    number = real(name, value)
    return int(value) if isinstance(value, int | np.integer) else number


def finite(name: str, value: object) -> float:
    number = real(name, value)
    if not math.isfinite(number):
        raise ValueError(refusal(name, "finite", value))
    return number


def is_sequence(value: object) -> bool:
    return isinstance(value, tuple | list) or isinstance(unboxed(value), np.ndarray)


def pair(name: str, value: Any, check: Callable[[str, Any], T]) -> tuple[T, T]:
    """Checks a (height, width) pair, for which one number may stand."""
    if not is_sequence(value):
        return (check(name, value),) * 2
    if len(value) != 2:
        raise ValueError(refusal(name, "one number or a (height, width) pair", value))
    height, width = value
    return check(name, height), check(name, width)


def size_pair(name: str, value: Any) -> tuple[int, int]:
    if not is_sequence(value):
        raise TypeError(refusal(name, "a (height, width) pair", value))
    if len(value) != 2:
        raise ValueError(refusal(name, "a (height, width) pair", value))
    height, width = value
    return whole(name, height), whole(name, width)
