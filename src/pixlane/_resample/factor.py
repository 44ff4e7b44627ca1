"""One axis of a resize: the output's length, and how far apart its samples lie."""

import math
from typing import Any, TypeAlias

import numpy as np

from .._core.arguments import LONGEST_SIDE, finite, refusal, unboxed
from .filter import Filter

# The fields of px_extent: input, output, step, unit, factor, start, kept.
Extent: TypeAlias = tuple[int, int, int, int, float, int, int]

# Keeps the products of a position within int64.
_LARGEST_UNIT = 2**36


class Factor:
    """A scale factor, and the precision of the type that it came in."""

    def __init__(self, name: str, given: Any) -> None:
        self.value = finite(name, given)
        if self.value <= 0:
            raise ValueError(refusal(name, "positive", given))
        given = unboxed(given)
        narrow = isinstance(given, np.float16 | np.float32)
        self.epsilon = float(np.finfo(type(given) if narrow else np.float64).eps)

    def length(self, n: int, like: str | None) -> tuple[int, bool]:
        """The output's length, and whether `n * factor` counts as that very number."""
        product = min(n * self.value, 2.0 * LONGEST_SIDE)
        ulp = math.ldexp(self.epsilon, math.frexp(product)[1] - 1)
        is_whole = like is None and abs(product - round(product)) <= 4 * ulp
        m = round(product) if is_whole or like == "opencv" else math.floor(product)
        if not 1 <= m <= LONGEST_SIDE:
            raise ValueError(
                refusal("factor", f"such that {n} pixels become 1 to {LONGEST_SIDE}", self.value)
            )
        return m, is_whole or product == m

    def inverse(self) -> tuple[int, int]:
        from fractions import Fraction  # slow to import, and seldom needed

        return (1 / Fraction(self.value)).limit_denominator(_LARGEST_UNIT).as_integer_ratio()


def extent(chosen: Filter, n: int, m: int, inexact: Factor | None = None, factor: float = 0) -> Extent:
    """`inexact` is a factor that sets the ratio, where the two lengths otherwise would."""
    step, unit = n, m
    if chosen.sampling == "corners":
        if chosen.interpolation != "area" and m > 1:
            step, unit = n - 1, m - 1
        elif chosen.like == "torch":
            step = 0
    elif inexact is not None:
        step, unit = inexact.inverse()
    return n, m, step, unit, factor, 0, m
