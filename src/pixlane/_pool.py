"""max_pool, max_unpool and their classes."""

import functools
from typing import Any

import numpy as np

from ._arrays import Array, ArrayLike
from ._devices import DeviceLike
from ._dtypes import ARITHMETIC, INTEGER, MOVABLE, DType, require
from ._job import Options, cache
from ._operator import Operator
from ._options import Size, Wholes, choice, flag, size_pair
from ._plans import Numbering, PoolPlan, UnpoolPlan
from ._tensor import Images, Layout, Quant, TensorInfo, trusted_info
from ._windows import INDEXINGS, Indexing, Padding, numbering, slides, stray_index

_INDEX_DTYPES: dict[str, DType] = {"acl": np.dtype("u4"), "torch": np.dtype("i8"), "onnx": np.dtype("i8")}


class PoolOptions(Options):
    def __init__(
        self, window: Any, stride: Any, padding: Any, ceil_mode: Any, return_indices: Any, indexing: Any
    ) -> None:
        self.y, self.x = slides(window, stride, padding)
        self.ceil_mode, self.indexed = flag("ceil_mode", ceil_mode), flag("return_indices", return_indices)
        self.indexing = choice("indexing", indexing, INDEXINGS)

    def plan(self, *infos: TensorInfo) -> PoolPlan:
        images = Images("x", infos[0])
        info, (height, width) = images.info, images.size
        require("the dtype of x", info.dtype, ARITHMETIC)
        y, x = self.y.pooling(height, self.ceil_mode), self.x.pooling(width, self.ceil_mode)
        values = images.resized((y.pooled, x.pooled), info.dtype, info.quant)
        if not self.indexed:
            return PoolPlan((info,), (values,), y, x, Numbering(0, 0, width, 1))
        indices = images.resized((y.pooled, x.pooled), _INDEX_DTYPES[self.indexing], None)
        return PoolPlan((info,), (values, indices), y, x, numbering(self.indexing, images, height, width))


class UnpoolOptions(Options):
    names = ("values", "indices")
    only_moves = True

    def __init__(self, window: Any, stride: Any, padding: Any, size: Any, indexing: Any, check: Any) -> None:
        self.y, self.x = slides(window, stride, padding)
        self.size = (None, None) if size is None else size_pair("size", size)
        self.indexing, self.check = choice("indexing", indexing, INDEXINGS), flag("check", check)

    def plan(self, *infos: TensorInfo) -> UnpoolPlan:
        images, indices = Images("values", infos[0]), infos[1]
        values, layout = images.info, images.layout
        require("the dtype of values", values.dtype, MOVABLE)
        require("the dtype of indices", indices.dtype, INTEGER)
        if indices.shape != values.shape or indices.layout not in (None, layout):
            raise ValueError(
                f"indices must have the shape and layout of values, {values.shape} in {layout}, "
                f"got {indices.shape} in {indices.layout or layout}"
            )
        y, x = self.y.unpooling(images.size[0], self.size[0]), self.x.unpooling(images.size[1], self.size[1])
        numbers = numbering(self.indexing, images, y.full, x.full)
        return UnpoolPlan(
            (values, trusted_info(indices.shape, indices.dtype, layout, None)),
            (images.resized((y.full, x.full), values.dtype, values.quant),),
            y,
            x,
            numbers,
            values.quant.zero_point % 256**values.dtype.itemsize if values.quant else 0,
            self.check,
            functools.partial(stray_index, layout, y, x, numbers),
        )


def max_pool(
    x: ArrayLike,
    window: Wholes,
    *,
    stride: Wholes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    layout: Layout | None = None,
    return_indices: bool = False,
    indexing: Indexing = "acl",
    out: ArrayLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Take the largest value of each window, and perhaps its index."""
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


def max_unpool(
    values: ArrayLike,
    indices: ArrayLike,
    window: Wholes,
    *,
    stride: Wholes | None = None,
    padding: Padding = 0,
    size: Size | None = None,
    layout: Layout | None = None,
    indexing: Indexing = "acl",
    quant: Quant | None = None,
    check: bool = True,
    out: ArrayLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Put each value back where its index says, and zero everywhere else."""
    arguments = (UnpoolOptions, layout, quant, device, window, stride, padding, size, indexing, check)
    return cache.call(arguments, (values, indices), out)


class MaxUnpool(Operator):
    """`max_unpool`, configured for the tensors that `values` and `indices` describe."""

    _family = "unpool"

    def __init__(
        self,
        values: TensorInfo,
        indices: TensorInfo,
        window: Wholes,
        *,
        stride: Wholes | None = None,
        padding: Padding = 0,
        size: Size | None = None,
        indexing: Indexing = "acl",
        check: bool = True,
        device: DeviceLike | None = None,
    ) -> None:
        self._configure(
            UnpoolOptions, (values, indices), device, window=window, stride=stride, padding=padding,
            size=size, indexing=indexing, check=check,
        )  # fmt: skip


class MaxPool(Operator):
    """`max_pool`, configured for the tensor that `x` describes."""

    _family = "pool"

    def __init__(
        self,
        x: TensorInfo,
        window: Wholes,
        *,
        stride: Wholes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        return_indices: bool = False,
        indexing: Indexing = "acl",
        device: DeviceLike | None = None,
    ) -> None:
        self._configure(
            PoolOptions, (x,), device, window=window, stride=stride, padding=padding, ceil_mode=ceil_mode,
            return_indices=return_indices, indexing=indexing,
        )  # fmt: skip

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
