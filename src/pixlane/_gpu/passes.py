"""The two passes of a plan for dense images of one size, as cl/resample.h takes them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.dtypes import NEED_FLOAT64, DType
from .._core.plans import Sink
from .._core.tensor import TensorInfo
from .._native import SUM_BLOCK, Tables
from .sink import affines, sink_fields
from .work import Constant, Depth, Fields, element_type


class ImagePlan(NamedTuple):
    """A ResamplePlan for dense images of one size, with the tables that they all share."""

    inputs: tuple[TensorInfo]
    outputs: tuple[TensorInfo]
    tables: Tables
    sink: Sink

    @property
    def only_moves(self) -> bool:
        """Whether values are copied unchanged, with no filter and no normalisation."""
        return self.tables.arithmetic == "copy" and self.sink.gain is None

    @property
    def has_kernel(self) -> bool:
        """Whether a kernel for dense images can run the plan. If not, cl/batch.cl must.

        All of them need some output that is not padding, and cl/gather.cl neither pads nor reorders channels.
        """
        source, target = Depth.of(self.inputs[0]), Depth.of(self.outputs[0])
        is_plain = self.tables.kept == (target.height, target.width) and source.channels == target.channels
        return all(self.tables.kept) and (not self.only_moves or (is_plain and not self.sink.swap_rb))


class Axis(NamedTuple):
    """The taps of one axis, as px_axis in include/resample.h describes them."""

    taps: int
    first: NDArray[np.int32]
    count: NDArray[np.int32]  # type: ignore[assignment]
    weights: NDArray[Any] | None
    bias: NDArray[Any] | None
    shift: int
    rounder: int

    def tables(self, number: DType) -> tuple[NDArray[np.int32], NDArray[Any]]:
        """Returns the spans and the weights of the struct Taps in cl/resample.h.

        The weights have a row of biases and then a row for each tap, so that neighbouring outputs load theirs
        from neighbouring addresses.
        """
        weights = np.zeros((1 + max(self.taps, 2), len(self.first)), number)
        weights[0] = 0 if self.bias is None else self.bias
        weights[1 : 1 + self.taps] = 1 if self.weights is None else self.weights.reshape(-1, self.taps).T
        return np.stack([self.first, self.count], 1), weights

    def fields(self, dtype: DType, saturates: bool) -> Fields:
        """Returns the fields of the struct Pass in cl/passes.h, for a pass whose results have that dtype."""
        return {
            "type": Constant(element_type(dtype)),
            "biased": Constant(self.bias is not None),
            "saturates": Constant(saturates),
            "outputs": len(self.first),
            "shift": self.shift,
            "rounder": self.rounder,
        }

    @property
    def step(self) -> float:
        """The mean distance between the samples of neighbouring outputs."""
        return max(int(self.first[-1]) - int(self.first[0]), 1) / max(len(self.first) - 1, 1)


class Passes(NamedTuple):
    """The macros, fields and tables that all the filtering kernels for dense images take."""

    y: Axis
    x: Axis
    macros: dict[str, int | str]
    resampling: Fields
    tables: tuple[Any, ...]  # These are the spans and weights of y and of x, and then the sink's affines.

    @classmethod
    def of(cls, plan: ImagePlan, y: Axis, x: Axis) -> "Passes":
        is_fixed = plan.tables.arithmetic in ("fixed", "opencv")
        needs_float64 = plan.inputs[0].dtype in NEED_FLOAT64
        number = np.dtype("i4" if is_fixed else "f8" if needs_float64 else "f4")
        macros: dict[str, int | str] = {
            "FIXED": int(is_fixed),
            "FP64": int(needs_float64),
            "SUM_BLOCK": SUM_BLOCK,
        }
        return cls(
            y, x, macros, _resampling(plan, y, x), (*y.tables(number), *x.tables(number), affines(plan.sink))
        )


def _resampling(plan: ImagePlan, y: Axis, x: Axis) -> Fields:
    """Returns the fields of the struct Resampling in cl/resample.h. The caller adds the grid."""
    source, target = Depth.of(plan.inputs[0]), Depth.of(plan.outputs[0])
    before, middle, result = plan.tables.types
    vertical_first = plan.tables.vertical_first
    source_row, target_row = source.width * source.channels, target.width * target.channels
    return {
        "y": y.fields(middle if vertical_first else result, plan.tables.saturates),
        "x": x.fields(result if vertical_first else middle, plan.tables.saturates),
        "source": Constant(element_type(before)),
        "sink": sink_fields(plan.sink, target),
        "vertical_first": Constant(vertical_first),
        "opencv": Constant(plan.tables.arithmetic == "opencv"),
        "source_row": source_row,
        "source_image": source.height * source_row,
        "corner": plan.tables.corner[0] * target_row + plan.tables.corner[1] * target.channels,
    }
