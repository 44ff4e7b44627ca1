"""What an operator means for given tensors, in the terms that every back end executes.

include/pixlane.h gives the arithmetic that the fields stand for.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._native import Resampling
from .dtypes import DType
from .tensor import TensorInfo

Pair: TypeAlias = tuple[int, int]


class Fitting(NamedTuple):
    """A px_fit."""

    name: str
    size: Pair
    cover: Pair
    anchor: str = "center"
    corner: Pair = (0, 0)
    multiple: int = 0
    grows: bool = True


class Ratio(NamedTuple):
    """A px_ratio."""

    step: int = 0
    unit: int = 0
    factor: float = 0


class Colours(NamedTuple):
    """A px_colours."""

    conversion: Literal["luma", "yuv", "grey"]
    gain: int = 0
    bias: int = 0
    own: Pair = (0, 0)
    green: Pair = (0, 0)
    halved: tuple[bool, bool] = (False, False)
    sited: Pair = (0, 0)
    repeated: Pair = (0, 0)
    turned: bool = False


class Sink(NamedTuple):
    """A px_sink_spec."""

    dtype: DType
    padding: NDArray[Any] | None = None
    gain: NDArray[Any] | None = None
    offset: NDArray[Any] | None = None
    snap: float = 0
    scale: float = 1
    zero_point: int = 0
    swap_rb: bool = False


class ResamplePlan(NamedTuple):
    """The results of the inputs are consecutive items of the output."""

    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo]
    resamplings: tuple[Resampling, ...]  # one for each input
    follows_source: bool = True  # channels-last memory stays so, whatever the layout calls its axes
    boxes: NDArray[np.float64] | None = None  # of shape (4,) for all items of the output, or a row for each
    one_for_all: bool = False  # the inputs hold one item, which every row of `boxes` is cut from


class Scores(NamedTuple):
    """A px_scores, less the array."""

    resampling: Resampling
    items: int  # that are made; one item of the array serves them all
    boxes: NDArray[np.float64] | None = None  # (4,) or (items, 4)


class ArgmaxPlan(NamedTuple):
    inputs: tuple[TensorInfo]
    outputs: tuple[TensorInfo]
    scores: Scores
    border: int  # the bits of the label


class ThresholdPlan(NamedTuple):
    inputs: tuple[TensorInfo]
    outputs: tuple[TensorInfo]
    scores: Scores
    threshold: float
    merge: bool
    within: NDArray[np.int32] | None


class OverlayPlan(NamedTuple):
    inputs: tuple[TensorInfo, TensorInfo]
    outputs: tuple[TensorInfo]
    resampling: Resampling  # that makes a dense image of a frame or a view
    palette: NDArray[np.uint8]
    alphas: NDArray[np.uint8]


class Window(NamedTuple):
    """One axis of a pooling, from `full` elements to `pooled`."""

    full: int
    pooled: int
    window: int
    stride: int
    before: int


class Numbering(NamedTuple):
    """Element (n, c, y, x) of the full tensor has the index n * item + c * channel + y * row + x * column."""

    item: int
    channel: int
    row: int
    column: int


class PoolPlan(NamedTuple):
    inputs: tuple[TensorInfo]
    outputs: tuple[TensorInfo, ...]  # the values, then perhaps the indices
    y: Window
    x: Window
    numbering: Numbering


class UnpoolPlan(NamedTuple):
    inputs: tuple[TensorInfo, TensorInfo]
    outputs: tuple[TensorInfo]
    y: Window
    x: Window
    numbering: Numbering
    gap: int  # the bits of real zero
    check: bool
    index_error: Callable[[NDArray[Any]], IndexError]  # names the first stray index of a host array


class Curve(NamedTuple):
    """A clamp, then a function with two parameters."""

    low: float = -np.inf
    high: float = np.inf
    function: str = "identity"
    alpha: float = 0
    beta: float = 0


class ProductPlan(NamedTuple):
    inputs: tuple[TensorInfo, TensorInfo]
    outputs: tuple[TensorInfo]
    precision: Literal["exact", "float32", "float64"]
    rounding: str = "nearest_even"
    conjugate: bool = False
    shift: int = 0
    by_255: bool = False
    wrap: bool = False
    a_zero: int = 0
    b_zero: int = 0
    scale: float = 1
    curve: Curve = Curve()
    out_scale: float = 1
    out_zero: int = 0


Plan: TypeAlias = (
    ResamplePlan | PoolPlan | UnpoolPlan | ProductPlan | ArgmaxPlan | ThresholdPlan | OverlayPlan
)
