"""Scale factors: the length that one gives an axis, and how far apart the samples then lie."""

import math
from typing import Any

import numpy as np

from .._core.arguments import LONGEST_SIDE, finite, refusal, unboxed
from .._core.dtypes import DType
from .._core.plans import Filter, Ratio
from .._exports import importing
from . import presets

# A ratio's denominator is kept below this, so that positions fit int64 and their remainders float64.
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
        """Returns the output's length, and whether `n * factor` counts as exactly that whole number."""
        product = min(n * self.value, 2.0 * LONGEST_SIDE)
        ulp = math.ldexp(self.epsilon, math.frexp(product)[1] - 1)
        is_whole = like is None and abs(product - round(product)) <= 4 * ulp
        m = round(product) if is_whole or presets.rounds_lengths(like) else math.floor(product)
        if not 1 <= m <= LONGEST_SIDE:
            raise ValueError(
                refusal("factor", f"such that {n} pixels become 1 to {LONGEST_SIDE}", self.value)
            )
        return m, is_whole or product == m

    def ratio(self, chosen: Filter, dtype: DType, n: int) -> Ratio:
        m, is_whole = self.length(n, chosen.like)
        if chosen.sampling == "corners" or not presets.heeds_factor(chosen, dtype, n, m):
            return Ratio()
        factor = self.value if chosen.like else 0
        if is_whole:
            return Ratio(factor=factor)
        with importing:
            from fractions import Fraction  # This is slow to import, and seldom needed.
        step, unit = (1 / Fraction(self.value)).limit_denominator(_LARGEST_UNIT).as_integer_ratio()
        return Ratio(step, unit, factor)
