"""What resize_argmax and resize_threshold share."""

from typing import Any

from .._core.arguments import flag, size_pair
from .._core.dtypes import FLOAT32, DType, family, require
from .._core.options import Options
from .._core.plans import Fitting, Scores, Sink
from .._core.tensor import TensorInfo, result_info
from .._native import Resampling
from .._resample.boxes import as_boxes, items_for
from .._resample.filter import Filter

# float32 holds each of their values exactly.
_DTYPES = family("float32 float16 uint8 int8 uint16 int16")


class ScoreOptions(Options):
    def __init__(self, size: Any, align_corners: Any) -> None:
        self.size, self.align_corners = size_pair("size", size), flag("align_corners", align_corners)

    def scores(self, dtype: DType, items: int, classes: int) -> Scores:
        require("the dtype of x", dtype, _DTYPES)
        bilinear = Filter("bilinear", "corners" if self.align_corners else "center")
        stretch = Fitting("stretch", self.size, self.size)
        return Scores(Resampling(FLOAT32, classes, bilinear, stretch, (), Sink(FLOAT32)), items)

    def in_boxes(self, scores: Scores, box: Any) -> Scores:
        if box is None:
            return scores
        if self.align_corners:
            raise ValueError(
                "box cannot be used with align_corners: pass align_corners to Placement.box_in instead"
            )
        boxes = as_boxes("box", box)
        return Scores(scores.resampling, items_for(boxes, scores.items), boxes)

    def result(self, items: int | None, dtype: DType) -> TensorInfo:
        """One image, or a stack of so many."""
        if items is None:
            return result_info(self.size, dtype, "HW", None)
        return result_info((items, *self.size), dtype, "CHW", None)
