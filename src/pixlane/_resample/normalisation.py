"""The sink of `preprocess`: channel order, mean and std, the output's dtype, and padding."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import brief, finite, flag, is_sequence, real, refusal
from .._core.dtypes import (
    FLOAT32,
    NEED_FLOAT64,
    UINT8,
    DType,
    as_dtype,
    as_stored,
    family,
    is_bfloat16,
    require,
)
from .._core.plans import Sink
from .._core.tensor import Quant, as_quant, check_quant

_UNQUANTIZED = family("float32 float16 uint8")
_FORMATS = {1: "gray", 4: "rgba"}


def _numbers(name: str, value: Any, check: Callable[[str, Any], float]) -> NDArray[np.float64]:
    return np.array([check(name, part) for part in (value if is_sequence(value) else [value])])


class Normalisation:
    def __init__(
        self, mean: Any, std: Any, scale: Any, pad_value: Any, swap_rb: Any, dtype: Any, out_quant: Any
    ) -> None:
        self.mean, self.std = _numbers("mean", mean, finite), _numbers("std", std, finite)
        self.pads_with_mean = isinstance(pad_value, str) and pad_value == "mean"
        self.pad_value = _numbers("pad_value", 0 if self.pads_with_mean else pad_value, real)
        self.scale = None if scale is None else finite("scale", scale)
        self.swap_rb, self.quant = flag("swap_rb", swap_rb), as_quant("out_quant", out_quant)
        if not self.std.all():
            raise ValueError(refusal("std", "other than zero", std))
        if scale is None and ((self.mean > 1).any() or (self.std > 1).any()):
            raise ValueError(
                "scale must be given when mean or std exceeds 1: use scale=1 if they are in 0..255 units, "
                f"got mean={brief(mean)} and std={brief(std)}"
            )
        if self.quant and dtype is None:
            raise ValueError("dtype must be named with out_quant, as uint8, int8 or int16, got None")
        self.dtype = FLOAT32 if dtype is None else as_dtype("dtype", dtype)
        if self.quant:
            check_quant("out_quant", self.quant, self.dtype)
        elif not is_bfloat16(self.dtype):
            require("dtype", self.dtype, _UNQUANTIZED, " or bfloat16 without out_quant")

    @property
    def takes_grey(self) -> bool:
        """Whether no option speaks of several channels."""
        return len(self.mean) == len(self.std) == len(self.pad_value) == 1 and not self.swap_rb


def advice_for(channels: int) -> str:
    """The end of a message about a grey or RGBA array, which says how to make it RGB."""
    if channels not in _FORMATS:
        return ""
    return f": for RGB, pass the picture itself, or px.Frame(array, {_FORMATS[channels]!r})"


def quantized(sink: Sink, values: NDArray[np.float32]) -> NDArray[Any]:
    limits, levels = np.iinfo(sink.dtype), np.nan_to_num(np.rint(values * np.float32(sink.scale)))
    stored: NDArray[Any] = np.clip(levels + sink.zero_point, limits.min, limits.max).astype(sink.dtype)
    return stored


def _rounded(values: NDArray[np.float32], dtype: DType) -> NDArray[Any]:
    if not is_bfloat16(dtype):
        return values.astype(dtype)
    bits = values.view(np.uint32)
    nearest = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return np.where(np.isnan(values), 0x7FC0, nearest).astype(np.uint16).view(dtype)


def _check(options: Normalisation, name: str, channels: int, source: DType) -> None:
    if options.dtype == UINT8 and not options.quant:
        if source != UINT8:
            raise TypeError(f"dtype uint8 without out_quant needs uint8 images, got {name} of {source}")
        if options.scale is not None or options.mean.any() or (options.std != 1).any():
            raise ValueError(
                "dtype uint8 without out_quant gives the pixels as they are, so mean, std and scale must be "
                f"left alone, got {brief(options.mean.tolist())}, {brief(options.std.tolist())} "
                f"and {options.scale}"
            )
    if options.scale is None and source != UINT8:
        advice = ", and 1/65535 would take 16-bit white to 1" * (source == np.uint16)
        raise ValueError(
            f"scale must be given for {name}, of {source}: its default of 1/255 is for uint8{advice}"
        )
    has = f"{name} has {channels} channel{'s' * (channels != 1)}"
    for option in ("mean", "std", "pad_value"):
        if (count := len(getattr(options, option))) not in (1, channels):
            advice = advice_for(channels) if count == 3 else ""
            raise ValueError(f"{has}, but {option} has {count} numbers, not one or one for each{advice}")
    if options.swap_rb and channels < 3:
        raise ValueError(f"{has}, but swap_rb needs at least 3{advice_for(channels)}")


@np.errstate(all="ignore")
def sink_for(options: Normalisation, name: str, channels: int, source: DType) -> Sink:
    _check(options, name, channels, source)
    if options.dtype == UINT8 and not options.quant:
        colour = np.array(
            [as_stored("pad_value", value, UINT8) for value in options.pad_value.tolist()], UINT8
        )
        return Sink(UINT8, np.broadcast_to(colour, channels).copy(), swap_rb=options.swap_rb)
    scale, quant = 1 / 255 if options.scale is None else options.scale, options.quant or Quant(1)
    precision: type[np.floating[Any]] = np.float64 if source in NEED_FLOAT64 else np.float32
    gain, offset, pad_value = (
        np.broadcast_to(values, channels).astype(precision)
        for values in (scale / options.std, -options.mean / options.std, options.pad_value)
    )
    sink = Sink(options.dtype, None, gain, offset, 0, 1 / quant.scale, quant.zero_point, options.swap_rb)
    padding = np.asarray(
        np.zeros_like(gain) if options.pads_with_mean else pad_value * gain + offset, FLOAT32
    )
    return sink._replace(padding=quantized(sink, padding) if options.quant else _rounded(padding, sink.dtype))


@np.errstate(all="ignore")
def border_pixel(options: Normalisation, channels: int, source: DType) -> NDArray[Any]:
    """The source's pixel that comes closest to the padding, for taps outside the image."""
    scale = 1 / 255 if options.scale is None else options.scale
    values = np.nan_to_num(options.mean / scale) if options.pads_with_mean else options.pad_value
    if source.kind != "f":
        values = np.rint(np.nan_to_num(values)).clip(np.iinfo(source).min, np.iinfo(source).max)
    else:
        values = np.where(np.isinf(values), values, values.clip(np.finfo(source).min, np.finfo(source).max))
    pixel: NDArray[Any] = np.broadcast_to(values, channels).astype(source)
    if options.swap_rb:
        pixel[[0, 2]] = pixel[[2, 0]]
    return pixel
