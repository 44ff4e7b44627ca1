"""The two passes of a plan for dense images of one size, as cl/resample.h takes them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.dtypes import NEED_FLOAT64, DType
from .._core.plans import Sink
from .._core.tensor import TensorInfo
from .._native import SUM_BLOCK, Tables
from .sink import affines, sink_fields
from .work import Depth, Fields, Fixed, element_type


class ImagePlan(NamedTuple):
    """A ResamplePlan whose images all have the same tables."""

    inputs: tuple[TensorInfo]
    outputs: tuple[TensorInfo]
    tables: Tables
    sink: Sink

    @property
    def only_moves(self) -> bool:
        return self.tables.arithmetic == "copy" and self.sink.gain is None

    @property
    def has_kernel(self) -> bool:
        """Whether one of these kernels runs it. The gather neither pads nor moves channels."""
        source, target = Depth.of(self.inputs[0]), Depth.of(self.outputs[0])
        is_plain = self.tables.kept == (target.height, target.width) and source.channels == target.channels
        return all(self.tables.kept) and (not self.only_moves or (is_plain and not self.sink.swap_rb))


class Axis(NamedTuple):
    """A px_axis."""

    taps: int
    first: NDArray[np.int32]
    count: NDArray[np.int32]  # type: ignore[assignment]
    weights: NDArray[Any] | None
    bias: NDArray[Any] | None
    shift: int
    rounder: int

    def tables(self, number: DType) -> tuple[NDArray[np.int32], NDArray[Any]]:
        """The Taps of cl/resample.h. A row for each tap lets neighbouring outputs load theirs together."""
        weights = np.zeros((1 + max(self.taps, 2), len(self.first)), number)
        weights[0] = 0 if self.bias is None else self.bias
        weights[1 : 1 + self.taps] = 1 if self.weights is None else self.weights.reshape(-1, self.taps).T
        return np.stack([self.first, self.count], 1), weights

    def fields(self, dtype: DType, saturates: bool) -> Fields:
        return {
            "type": Fixed(element_type(dtype)),
            "biased": Fixed(self.bias is not None),
            "saturates": Fixed(saturates),
            "outputs": len(self.first),
            "shift": self.shift,
            "rounder": self.rounder,
        }

    @property
    def step(self) -> float:
        """The mean distance between the samples of neighbouring outputs."""
        return max(int(self.first[-1]) - int(self.first[0]), 1) / max(len(self.first) - 1, 1)


class Passes(NamedTuple):
    y: Axis
    x: Axis
    macros: dict[str, int | str]
    resampling: Fields
    tables: tuple[Any, ...]  # the spans and weights of y and of x, then the sink's affines

    @classmethod
    def of(cls, plan: ImagePlan, y: Axis, x: Axis) -> "Passes":
        is_fixed = plan.tables.arithmetic in ("fixed", "opencv")
        is_precise = plan.inputs[0].dtype in NEED_FLOAT64
        number = np.dtype("i4" if is_fixed else "f8" if is_precise else "f4")
        macros: dict[str, int | str] = {
            "FIXED": int(is_fixed),
            "FP64": int(is_precise),
            "SUM_BLOCK": SUM_BLOCK,
        }
        return cls(
            y, x, macros, _resampling(plan, y, x), (*y.tables(number), *x.tables(number), affines(plan.sink))
        )


def _resampling(plan: ImagePlan, y: Axis, x: Axis) -> Fields:
    """The Resampling of cl/resample.h, but for its grid."""
    source, target = Depth.of(plan.inputs[0]), Depth.of(plan.outputs[0])
    before, middle, result = plan.tables.types
    vertical_first = plan.tables.vertical_first
    source_row, target_row = source.width * source.channels, target.width * target.channels
    return {
        "y": y.fields(middle if vertical_first else result, plan.tables.saturates),
        "x": x.fields(result if vertical_first else middle, plan.tables.saturates),
        "source": Fixed(element_type(before)),
        "sink": sink_fields(plan.sink, target),
        "vertical_first": Fixed(vertical_first),
        "opencv": Fixed(plan.tables.arithmetic == "opencv"),
        "source_row": source_row,
        "source_image": source.height * source_row,
        "corner": plan.tables.corner[0] * target_row + plan.tables.corner[1] * target.channels,
    }
