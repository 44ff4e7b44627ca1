"""The geometry that pooling and unpooling share: windows, and the numbering of elements."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import LONGEST_SIDE, Wholes, is_sequence, pair, refusal, whole
from .._core.plans import Numbering, Window
from .._core.tensor import Images

Indexing: TypeAlias = Literal["acl", "torch", "onnx"]
Padding: TypeAlias = Wholes | Sequence[Wholes]
INDEXINGS: tuple[Indexing, ...] = get_args(Indexing)

_SEARCHED_AT_ONCE = 1 << 16


class WindowOptions(NamedTuple):
    """A window's length, stride and padding along one axis, whatever that axis's length."""

    window: int
    stride: int
    before: int
    after: int

    def pooling(self, full: int, ceil_mode: bool) -> Window:
        room = full + self.before + self.after - self.window
        steps, leftover = divmod(room, self.stride)
        keeps_partial = ceil_mode and leftover > 0 and (steps + 1) * self.stride < full + self.before
        pooled = steps + 1 + keeps_partial
        if pooled < 1:
            padded = room + self.window
            limit = f"at most the padded length, {padded}"
            if ceil_mode:
                limit = f"less than the padded length plus the stride, {padded + self.stride}"
            raise ValueError(refusal("window", limit, self.window))
        if pooled > LONGEST_SIDE:
            raise ValueError(f"padding must leave a side of at most {LONGEST_SIDE}, got one of {pooled}")
        return Window(full, pooled, self.window, self.stride, self.before)

    def unpooling(self, pooled: int, full: int | None) -> Window:
        if full is None:
            full = (pooled - 1) * self.stride + self.window - self.before - self.after
            whole("the size that follows from window, stride and padding", full)
        return Window(full, pooled, self.window, self.stride, self.before)


def window_options(window: Any, stride: Any, padding: Any) -> tuple[WindowOptions, WindowOptions]:
    windows = pair("window", window, whole)
    strides = windows if stride is None else pair("stride", stride, whole)
    y, x = (WindowOptions(w, s, *pads) for w, s, pads in zip(windows, strides, _pads(padding), strict=True))
    if any(max(axis.before, axis.after) >= axis.window for axis in (y, x)):
        raise ValueError(refusal("padding", f"smaller than the window, {windows}", padding))
    return y, x


def _pads(padding: Any) -> tuple[tuple[int, int], tuple[int, int]]:
    def sides(value: Any) -> tuple[Any, Any]:
        if is_sequence(value) and len(value) != 2:
            forms = "a number, (vertical, horizontal) or ((top, bottom), (left, right))"
            raise ValueError(refusal("padding", forms, padding))
        return (value[0], value[1]) if is_sequence(value) else (value, value)

    y, x = ((whole("padding", a, 0), whole("padding", b, 0)) for a, b in map(sides, sides(padding)))
    return y, x


def numbering(indexing: str, images: Images, height: int, width: int) -> Numbering:
    channels, plane = images.channels, height * width
    if indexing == "torch":
        return Numbering(0, 0, width, 1)
    if indexing == "onnx":
        return Numbering(channels * plane, plane, width, 1)
    if channels * plane > 2**32:
        raise ValueError(
            f"indexing 'acl' numbers at most 2**32 elements of a batch item, got {channels * plane}: "
            "use 'torch' or 'onnx'"
        )
    if images.layout.endswith("C") and channels:
        return Numbering(0, 1, width * channels, channels)
    return Numbering(0, plane, width, 1)


def stray_index(layout: str, y: Window, x: Window, numbers: Numbering, indices: NDArray[Any]) -> IndexError:
    """The error for the first index that lies outside its own window."""
    where = "an index"
    for start in range(0, indices.size, _SEARCHED_AT_ONCE):
        given = indices.flat[start : start + _SEARCHED_AT_ONCE]
        places = np.unravel_index(np.arange(start, start + given.size), indices.shape)
        along = dict(zip(layout, places, strict=True))
        offsets = (
            given.astype(np.int64) - along.get("N", 0) * numbers.item - along.get("C", 0) * numbers.channel
        )
        rows, within_row = np.divmod(offsets, numbers.row)
        columns, remainder = np.divmod(within_row, numbers.column)
        fits = _in_window(rows, along["H"], y) & _in_window(columns, along["W"], x) & (remainder == 0)
        if not fits.all():
            at = fits.argmin()
            where = f"indices[{', '.join(str(place[at]) for place in places)}] = {given[at]}"
            break
    return IndexError(
        f"{where} lies outside its own window in an output of size {y.full, x.full}. "
        "Is size that of the tensor that was pooled, and indexing the one that pooled it?"
    )


def _in_window(position: NDArray[Any], output: NDArray[Any], axis: Window) -> NDArray[Any]:
    start = output * axis.stride - axis.before
    inside: NDArray[Any] = (position >= np.maximum(start, 0)) & (
        position < np.minimum(start + axis.window, axis.full)
    )
    return inside
