"""What resize and preprocess share: from a filter and two lengths per axis to tables."""

import math
from typing import Any

import numpy as np

from .._core.arguments import refusal
from .._core.arrays import AnyArray, ArrayLike, pillow_mode
from .._core.dtypes import MOVABLE, DType, require
from .._core.options import Options
from .._native import Tables
from .factor import Extent, Factor, extent
from .filter import Filter, Request
from .presets import choose_filter, filtered_dtypes, heeds_factor, is_pillow

COPY = Filter("nearest")


class ResamplingOptions(Options):
    def __init__(self, request: Request, to_one_size: bool) -> None:
        self.filter = chosen = choose_filter(request)
        # `filter_for` and `extent` have rules of their own for these two.
        self.stretches = to_one_size and chosen.interpolation != "area" and chosen.sampling != "corners"
        self.only_moves = chosen.interpolation == "nearest"
        self.dtypes = MOVABLE if self.only_moves else filtered_dtypes(chosen)
        self.purpose = f" for {chosen.interpolation}" + (f" with like={chosen.like!r}" if chosen.like else "")

    def admit(self, name: str, x: ArrayLike) -> AnyArray:
        if is_pillow(self.filter.like) and not self.only_moves and pillow_mode(x) in ("RGBA", "LA"):
            raise ValueError(
                f"{name} has mode {x.mode}, whose colours Pillow multiplies by alpha before it resizes: "
                f"convert it to {x.mode[:-1]} or {x.mode[:-1]}a first"
            )
        return super().admit(name, x)

    def check_dtype(self, dtype: DType) -> None:
        if dtype not in self.dtypes:
            require(f"the dtype of {self.names[0]}", dtype, self.dtypes, self.purpose)
        if self.filter.border == "constant" and not self.only_moves:
            _check_border_value(self.filter.border_value, dtype)

    def filter_for(self, size: tuple[int, int], new_size: tuple[int, int]) -> Filter:
        chosen = self.filter
        if (
            chosen.interpolation == "area"
            and not chosen.like
            and new_size[0] >= size[0]
            and new_size[1] >= size[1]
        ):
            return chosen._replace(interpolation="nearest")
        return chosen


def _check_border_value(value: float, dtype: DType) -> None:
    if dtype.kind == "f":
        if math.isfinite(value) and abs(value) > float(np.finfo(dtype).max):
            raise ValueError(refusal("border_value", f"within the range of {dtype}", value))
    elif not (value.is_integer() and (limits := np.iinfo(dtype)).min <= value <= limits.max):
        raise ValueError(refusal("border_value", f"a whole number within the range of {dtype}", value))


def scaled_extent(chosen: Filter, dtype: DType, n: int, factor: Factor) -> Extent:
    m, is_whole = factor.length(n, chosen.like)
    if not heeds_factor(chosen, dtype, n, m):
        return extent(chosen, n, m)
    return extent(chosen, n, m, None if is_whole else factor, factor.value if chosen.like else 0)


def new_tables(dtype: Any, chosen: Filter, y: Extent, x: Extent, unrounded: bool = False) -> Tables:
    if chosen.like == "torch" and chosen.antialias:
        # torch takes the ratio from the corners, yet still samples the centres.
        chosen = chosen._replace(sampling="center")
    return Tables(dtype, chosen, unrounded, y, x)
