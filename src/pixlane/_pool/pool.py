"""max_pool and MaxPool."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, TypedDict, Unpack, overload

import numpy as np

from .._core.arguments import Wholes, choice, flag
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import ARITHMETIC, DType, require
from .._core.operator import Operator
from .._core.options import Options
from .._core.plans import Infos, Numbering, PoolPlan, Ranks
from .._core.signatures import Array, HostArray, Indexed
from .._core.tensor import Images, Layout, TensorInfo, trusted_info
from .unpool import MaxUnpool
from .windows import INDEXINGS, Indexing, Padding, numbering, window_options

_INDEX_DTYPES: dict[str, DType] = {"acl": np.dtype("u4"), "torch": np.dtype("i8"), "onnx": np.dtype("i8")}


class PoolOptions(Options):
    def __init__(
        self, window: Any, stride: Any, padding: Any, ceil_mode: Any, return_indices: Any, indexing: Any
    ) -> None:
        self.y, self.x = window_options(window, stride, padding)
        self.ceil_mode, self.indexed = flag("ceil_mode", ceil_mode), flag("return_indices", return_indices)
        self.indexing = choice("indexing", indexing, INDEXINGS)

    def plan(self, infos: Infos, ranks: Ranks) -> PoolPlan:
        images = Images("x", infos[0])
        info, (height, width) = images.info, images.size
        require("the dtype of x", info.dtype, ARITHMETIC)
        y, x = self.y.pooling(height, self.ceil_mode), self.x.pooling(width, self.ceil_mode)
        values = images.resized((y.pooled, x.pooled), info.dtype, info.quant)
        if not self.indexed:
            return PoolPlan((info,), (values,), y, x, Numbering(0, 0, width, 1))
        indices = images.resized((y.pooled, x.pooled), _INDEX_DTYPES[self.indexing], None)
        return PoolPlan((info,), (values, indices), y, x, numbering(self.indexing, images, height, width))


class _PoolKeywords(TypedDict, total=False):
    stride: Wholes | None
    padding: Padding
    ceil_mode: bool
    layout: Layout | None
    indexing: Indexing
    device: DeviceLike | None


@overload
def max_pool(  # type: ignore[overload-overlap]
    x: Array | HostArray,
    window: Wholes,
    *,
    return_indices: Literal[False] = False,
    out: Array | HostArray | None = None,
    **options: Unpack[_PoolKeywords],
) -> Array: ...
@overload
def max_pool(  # type: ignore[overload-overlap]
    x: Array | HostArray,
    window: Wholes,
    *,
    return_indices: Literal[True],
    out: Sequence[Array | HostArray] | None = None,
    **options: Unpack[_PoolKeywords],
) -> tuple[Array, Array]: ...
@overload
def max_pool(
    x: Array | HostArray,
    window: Wholes,
    *,
    return_indices: bool,
    out: Array | HostArray | Sequence[Array | HostArray] | None = None,
    **options: Unpack[_PoolKeywords],
) -> Array | tuple[Array, Array]: ...
def max_pool(
    x: Array | HostArray,
    window: Wholes,
    *,
    stride: Wholes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    layout: Layout | None = None,
    return_indices: bool = False,
    indexing: Indexing = "acl",
    out: Any = None,
    device: DeviceLike | None = None,
) -> Any:
    """Take the largest value of each window, and perhaps its index.

    Of equal values the first wins, NaN beats numbers, and padding never wins.

    Parameters
    ----------
    x : array
        uint8, int8, uint16, int16, int32, float16, float32 or float64.
    window : int or (int, int)
        The window's height and width.
    stride : int or (int, int), optional
        The steps between windows. The default is `window`.
    padding : int, (vertical, horizontal) or ((top, bottom), (left, right))
        Each must be smaller than the window.
    ceil_mode : bool
        Keep a last, partial window if it starts inside the input.
    layout : {"HW", "HWC", "CHW", "NHWC", "NCHW"}, optional
        The meaning of the axes. It may be left out for HW only.
    return_indices : bool
        Also return where each value was found. `out` is then a pair.
    indexing : {"acl", "torch", "onnx"}
        An acl index is a uint32 offset within the batch item, in `layout`, as TensorFlow's is too. A torch
        index is an int64 offset within the plane, and an onnx index one within the whole tensor, as NCHW.
    out : array, optional
        Receives the result, and is returned. It must have the result's shape and dtype, and may be strided.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed. By default `set_device` says, else ``PIXLANE_DEVICE``, else "auto".

    Returns
    -------
    values : array
        With the dtype and layout of `x`.
    indices : array
        Only with `return_indices`. It has the shape of `values`.
    """
    arguments = (
        PoolOptions,
        layout,
        None,
        device,
        window,
        stride,
        padding,
        ceil_mode,
        return_indices,
        indexing,
    )
    return cache.call(arguments, (x,), out)


class MaxPool(Operator, Generic[Indexed]):
    """`max_pool`, configured once and run many times.

    Parameters
    ----------
    x : TensorInfo
        Describes the array that each call takes.

    Notes
    -----
    The other parameters are those of `max_pool`, less layout and out.
    """

    _family = "pool"

    def __init__(
        self,
        x: TensorInfo,
        window: Wholes,
        *,
        stride: Wholes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        return_indices: Indexed | Literal[False] = False,
        indexing: Indexing = "acl",
        device: DeviceLike | None = None,
    ) -> None:
        self._configure(
            PoolOptions, (x,), device, window=window, stride=stride, padding=padding, ceil_mode=ceil_mode,
            return_indices=return_indices, indexing=indexing,
        )  # fmt: skip

    if TYPE_CHECKING:

        @overload  # type: ignore[override]
        def __call__(  # type: ignore[overload-overlap]
            self: MaxPool[Literal[False]], x: Array | HostArray, /, *, out: Any = None
        ) -> Array: ...
        @overload
        def __call__(  # type: ignore[overload-overlap]
            self: MaxPool[Literal[True]], x: Array | HostArray, /, *, out: Any = None
        ) -> tuple[Array, Array]: ...
        @overload
        def __call__(self, x: Array | HostArray, /, *, out: Any = None) -> Array | tuple[Array, Array]: ...
        def __call__(self, x: Any, /, *, out: Any = None) -> Any: ...

    @property
    def indices_info(self) -> TensorInfo:
        """The description of the indices that `return_indices` gives."""
        values = self.output_info
        return trusted_info(values.shape, _INDEX_DTYPES[self._arguments["indexing"]], values.layout, None)

    def inverse(self) -> MaxUnpool:
        """Return the `MaxUnpool` that undoes this pooling, to the input's very size."""
        shared = {
            name: self._arguments[name] for name in ("window", "stride", "padding", "indexing", "device")
        }
        return MaxUnpool(self.output_info, self.indices_info, size=Images("x", self._infos[0]).size, **shared)
