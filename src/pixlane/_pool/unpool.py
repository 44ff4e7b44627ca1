"""max_unpool and MaxUnpool."""

from __future__ import annotations

import functools
from typing import Any

from .._core.arguments import Size, Wholes, choice, flag, size_pair
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import INTEGER, MOVABLE, require
from .._core.operator import Operator
from .._core.options import Options
from .._core.plans import Infos, Ranks, UnpoolPlan
from .._core.signatures import Array, HostArray
from .._core.tensor import Images, Layout, Quant, TensorInfo, trusted_info
from .windows import INDEXINGS, Indexing, Padding, numbering, stray_index, window_options


class UnpoolOptions(Options):
    names = ("values", "indices")
    only_moves = True

    def __init__(self, window: Any, stride: Any, padding: Any, size: Any, indexing: Any, check: Any) -> None:
        self.y, self.x = window_options(window, stride, padding)
        self.size = (None, None) if size is None else size_pair("size", size)
        self.indexing, self.check = choice("indexing", indexing, INDEXINGS), flag("check", check)

    def plan(self, infos: Infos, ranks: Ranks) -> UnpoolPlan:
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


def max_unpool(
    values: Array | HostArray,
    indices: Array | HostArray,
    window: Wholes,
    *,
    stride: Wholes | None = None,
    padding: Padding = 0,
    size: Size | None = None,
    layout: Layout | None = None,
    indexing: Indexing = "acl",
    quant: Quant | None = None,
    check: bool = True,
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Put each value back where its index says, and zero everywhere else.

    Of repeated indices the last wins.

    Parameters
    ----------
    values : array
        Of any numeric type of up to 8 bytes, or bool.
    indices : array
        Integers, with the shape of `values`.
    window, stride, padding
        Those that `max_pool` was given.
    size : (int, int), optional
        The height and width before pooling. The default, ``(n - 1) * stride + window`` less the padding,
        lacks any row or column that pooling dropped.
    layout : {"HW", "HWC", "CHW", "NHWC", "NCHW"}, optional
        The meaning of the axes. It may be left out for HW only.
    indexing : {"acl", "torch", "onnx"}
        The one that `max_pool` was given.
    quant : Quant, optional
        The gaps are filled with its zero point.
    check : bool
        If false, a value with a stray index is dropped, and a call on a GPU need not wait.
    out : array, optional
        Receives the result, and is returned. It must have the result's shape and dtype, and may be strided.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed. By default `set_device` says, else ``PIXLANE_DEVICE``, else "auto".

    Returns
    -------
    array
        With the dtype and layout of `values`.

    Raises
    ------
    IndexError
        If an index lies outside its own window, channel or batch item. `out` may then be partly written.
    """
    arguments = (UnpoolOptions, layout, quant, device, window, stride, padding, size, indexing, check)
    return cache.call(arguments, (values, indices), out)


class MaxUnpool(Operator):
    """`max_unpool`, configured once and run many times. `MaxPool.inverse` makes one.

    Parameters
    ----------
    values, indices : TensorInfo
        Describe the arrays that each call takes.

    Notes
    -----
    The other parameters are those of `max_unpool`, less layout, quant and out.
    """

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
