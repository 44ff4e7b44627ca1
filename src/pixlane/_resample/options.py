"""What resize, upsample and preprocess share."""

import math

import numpy as np

from .._core.arguments import refusal
from .._core.arrays import AnyArray, ArrayLike
from .._core.dtypes import MOVABLE, DType, require
from .._core.options import Options
from . import presets
from .filter import Request


class ResamplingOptions(Options):
    def __init__(self, request: Request) -> None:
        self.filter = chosen = presets.choose_filter(request)
        self.only_moves = chosen.interpolation == "nearest"
        self.dtypes = MOVABLE if self.only_moves else presets.filtered_dtypes(chosen)
        self.purpose = f" for {chosen.interpolation}" + (f" with like={chosen.like!r}" if chosen.like else "")

    def admit(self, name: str, x: ArrayLike) -> AnyArray:
        if type(x) is np.ndarray:
            return x
        presets.check_modes(self.filter, name, x)
        return super().admit(name, x)

    def check_dtype(self, name: str, dtype: DType) -> None:
        require(f"the dtype of {name}", dtype, self.dtypes, self.purpose)
        if self.filter.border == "constant" and not self.only_moves:
            _check_border_value(self.filter.border_value, dtype)


def _check_border_value(value: float, dtype: DType) -> None:
    if dtype.kind == "f":
        if math.isfinite(value) and abs(value) > float(np.finfo(dtype).max):
            raise ValueError(refusal("border_value", f"within the range of {dtype}", value))
    elif not (value.is_integer() and (limits := np.iinfo(dtype)).min <= value <= limits.max):
        raise ValueError(refusal("border_value", f"a whole number within the range of {dtype}", value))
