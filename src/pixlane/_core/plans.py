"""What an operator means for given tensors, in the terms that every back end executes.

The headers in include/ give the arithmetic that the fields stand for.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._native import Resampling, Warping
from .dtypes import UINT8, UINT16, DType
from .tensor import TensorInfo

Pair: TypeAlias = tuple[int, int]
Infos: TypeAlias = tuple[TensorInfo, ...]
# What a call brings besides its arrays and options, such as boxes or a palette. No plan holds any of it.
Data: TypeAlias = tuple[Any, ...]
# The number of axes of each datum, or None for one that is left out. A plan may depend on these.
Ranks: TypeAlias = tuple[int | None, ...]


class Filter(NamedTuple):
    """The filter, and how it samples. In C this is a px_filter_spec."""

    interpolation: str
    sampling: str = "top_left"  # It may also be "center" or "corners".
    border: str = "replicate"
    like: str | None = None
    antialias: bool = False
    border_value: float = 0
    cubic_a: float = 0


class Fitting(NamedTuple):
    """How an image is fitted to the result's size. In C this is a px_fit."""

    name: str
    size: Pair
    cover: Pair
    anchor: str = "center"
    corner: Pair = (0, 0)
    multiple: int = 0
    grows: bool = True


class Ratio(NamedTuple):
    """The distance between samples that a scale factor gives an axis. In C this is a px_ratio."""

    step: int = 0
    unit: int = 0
    factor: float = 0


class Colours(NamedTuple):
    """How a frame's planes relate, and how they become colours. In C this is a px_colours."""

    conversion: Literal["luma", "yuv", "grey", "yuv_grey"]
    gain: int = 0
    bias: int = 0
    own: Pair = (0, 0)
    green: Pair = (0, 0)
    halved: tuple[bool, bool] = (False, False)
    sited: Pair = (0, 0)
    repeated: Pair = (0, 0)
    turned: bool = False
    deep: bool = False
    spare_bits: int = 0
    transfer: str = "sdr"
    blue_first: bool = False

    @property
    def dtype(self) -> DType:
        """The dtype of the frame's planes."""
        return UINT16 if self.deep else UINT8


class Patching(NamedTuple):
    """How a result is cut into patches, which it is not if `side` is 0. In C this is a px_patching."""

    side: int = 0
    merge: int = 1
    repeat: int = 1


class Subsampling(NamedTuple):
    """Where a frame's chroma samples lie, as `Colours` has it. In C this is a px_subsampling."""

    halved: tuple[bool, bool]
    sited: Pair
    repeated: Pair


class ChromaPlanes(NamedTuple):
    """Makes a resampling one between two frames' chroma planes. In C this is a px_chroma_planes."""

    luma_size: Pair
    source: Subsampling
    target: Subsampling


class Sink(NamedTuple):
    """What happens to sampled pixels on their way to the result. In C this is a px_sink_spec."""

    dtype: DType
    padding: NDArray[Any] | None = None
    gain: NDArray[Any] | None = None
    offset: NDArray[Any] | None = None
    snap: float = 0
    scale: float = 1
    zero_point: int = 0
    swap_rb: bool = False
    patching: Patching = Patching()


class ResamplePlan(NamedTuple):
    """The results of the inputs are consecutive items of the output.

    With a list of boxes the output is planned with one item, and each call's boxes decide how many it has.
    """

    inputs: Infos
    outputs: tuple[TensorInfo]
    resamplings: tuple[Resampling, ...]  # There is one for each input.
    follows_source: bool = True  # Channels-last memory stays so, whatever the layout calls its axes.
    takes_boxes: bool = False


class WarpPlan(NamedTuple):
    """Like a ResamplePlan, but each call brings transforms in the place of boxes."""

    inputs: Infos
    outputs: tuple[TensorInfo]
    warpings: tuple[Warping, ...]
    follows_source: bool = True


class ArgmaxPlan(NamedTuple):
    inputs: tuple[TensorInfo]
    outputs: tuple[TensorInfo]
    resampling: Resampling
    border: int  # The bits of the label for pixels outside the image.


class ThresholdPlan(NamedTuple):
    inputs: tuple[TensorInfo]
    outputs: tuple[TensorInfo]
    resampling: Resampling
    threshold: float
    merge: bool


class OverlayPlan(NamedTuple):
    inputs: tuple[TensorInfo, TensorInfo]
    outputs: tuple[TensorInfo]
    resampling: Resampling  # This makes a dense image of a frame or of a strided view.


class Canvas(NamedTuple):
    """The form of a composition's target. In C this is a px_canvas."""

    size: Pair
    planes: int
    channels: int
    has_alpha: bool = False
    turned: bool = False
    flipped: tuple[bool, bool] = (False, False)
    halved: tuple[bool, bool] = (False, False)
    cosited: tuple[bool, bool] = (False, False)


class Encoding(NamedTuple):
    """The weights that make Y, U and V of a pixel. In C this is a px_encoding."""

    luma: tuple[int, ...]
    black: int
    chroma: tuple[Pair, Pair]


class Recolouring(NamedTuple):
    """How a source's pixels become the target's colours. In C this is a px_recolouring."""

    channels: int
    swaps: bool = False
    encoding: Encoding | None = None


class Step(NamedTuple):
    """Brings whole pixels, or one plane of a frame, to the target's size."""

    source: TensorInfo
    resampling: Resampling
    plane: int | None  # This is the plane's place among those that the frame's conversion reads.
    is_unchanged: bool  # The resampling would only copy, so the source can be read in its place.


class Layer(NamedTuple):
    """It has one step that makes pixels, or three that make the target's planes. A colour has none."""

    steps: tuple[Step, ...]
    recolouring: Recolouring
    works_in_place: bool  # The source may be the target itself.


class ComposePlan(NamedTuple):
    """Each layer with steps reads an input in turn. The labels or the matte are the last input."""

    inputs: Infos
    outputs: tuple[TensorInfo]  # For a frame this is the upright image.
    canvas: Canvas
    layers: tuple[Layer, ...]
    operation: Literal["put", "paint", "blend"]
    takes_box: bool = False
    matte: Step | None = None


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
    outputs: tuple[TensorInfo, ...]  # The values, and then perhaps the indices.
    y: Window
    x: Window
    numbering: Numbering


class UnpoolPlan(NamedTuple):
    inputs: tuple[TensorInfo, TensorInfo]
    outputs: tuple[TensorInfo]
    y: Window
    x: Window
    numbering: Numbering
    gap: int  # The bits of the value that stands for zero.
    check: bool
    index_error: Callable[[NDArray[Any]], IndexError]  # This names the first stray index of a host array.


class Curve(NamedTuple):
    """An activation, as a clamp that is followed by a function with two parameters."""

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
    ResamplePlan
    | WarpPlan
    | PoolPlan
    | UnpoolPlan
    | ProductPlan
    | ArgmaxPlan
    | ThresholdPlan
    | OverlayPlan
    | ComposePlan
)
