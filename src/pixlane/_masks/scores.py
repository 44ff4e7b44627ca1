"""What resize_argmax and resize_threshold share."""

from typing import Any

from .._core.arguments import flag, size_pair
from .._core.dtypes import FLOAT32, DType, family, require
from .._core.options import Options
from .._core.plans import Filter, Fitting, Ranks, Sink
from .._core.tensor import TensorInfo, result_info
from .._native import Resampling

# Scores are read as float32, which holds every value of these types exactly.
_DTYPES = family("float32 float16 uint8 int8 uint16 int16")


class ScoreOptions(Options):
    def __init__(self, size: Any, align_corners: Any) -> None:
        self.size, self.align_corners = size_pair("size", size), flag("align_corners", align_corners)

    def resampling(self, dtype: DType, classes: int, ranks: Ranks) -> Resampling:
        require("the dtype of x", dtype, _DTYPES)
        if self.align_corners and ranks and ranks[0] is not None:
            raise ValueError(
                "box cannot be used with align_corners: pass align_corners to Placement.box_in instead"
            )
        bilinear = Filter("bilinear", "corners" if self.align_corners else "center")
        stretch = Fitting("stretch", self.size, self.size)
        return Resampling(FLOAT32, classes, bilinear, stretch, (), Sink(FLOAT32))

    def result(self, items: int | None, dtype: DType) -> TensorInfo:
        """Describes a stack of so many images, or a single one if `items` is None."""
        if items is None:
            return result_info(self.size, dtype, "HW", None)
        return result_info((items, *self.size), dtype, "CHW", None)
