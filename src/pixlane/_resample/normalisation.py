"""The sink of `preprocess`: channel order, mean and std, the output's dtype, and padding."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import finite, flag, is_sequence, real, refusal
from .._core.dtypes import FLOAT32, UINT8, DType, as_dtype, family, require
from .._core.plans import Sink
from .._core.tensor import Quant, as_quant, check_quant

_UNQUANTIZED = family("float32 float16")


def _numbers(name: str, value: Any, check: Callable[[str, Any], float]) -> NDArray[np.float64]:
    return np.array([check(name, part) for part in (value if is_sequence(value) else [value])])


class Normalisation:
    def __init__(
        self, mean: Any, std: Any, scale: Any, pad_value: Any, swap_rb: Any, dtype: Any, out_quant: Any
    ) -> None:
        self.mean, self.std = _numbers("mean", mean, finite), _numbers("std", std, finite)
        self.pad_value = _numbers("pad_value", pad_value, real)
        self.scale = None if scale is None else finite("scale", scale)
        self.swap_rb, self.quant = flag("swap_rb", swap_rb), as_quant("out_quant", out_quant)
        if not self.std.all():
            raise ValueError(refusal("std", "other than zero", std))
        if scale is None and ((self.mean > 1).any() or (self.std > 1).any()):
            raise ValueError(
                "scale must be given when mean or std exceeds 1: use scale=1 if they are in 0..255 units, "
                f"got mean={mean!r} and std={std!r}"
            )
        if self.quant and dtype is None:
            raise ValueError("dtype must be named with out_quant, as uint8, int8 or int16, got None")
        self.dtype = FLOAT32 if dtype is None else as_dtype("dtype", dtype)
        if self.quant:
            check_quant("out_quant", self.quant, self.dtype)
        else:
            require("dtype", self.dtype, _UNQUANTIZED, " without out_quant")


@np.errstate(all="ignore")
def sink_for(options: Normalisation, channels: int, source: DType) -> Sink:
    if options.scale is None and source != UINT8:
        raise ValueError(f"scale must be given for {source} images: its default of 1/255 is for uint8")
    for name in ("mean", "std", "pad_value"):
        if (count := len(getattr(options, name))) not in (1, channels):
            raise ValueError(
                f"{name} must be one number, or one for each of {channels} channels, got {count}"
            )
    if options.swap_rb and channels < 3:
        raise ValueError(f"swap_rb needs at least 3 channels, got {channels}")
    gain, offset, pad_value = (
        np.broadcast_to(values, channels).astype(np.float32)
        for values in (
            (1 / 255 if options.scale is None else options.scale) / options.std,
            -options.mean / options.std,
            options.pad_value,
        )
    )
    padding, quant = pad_value * gain + offset, options.quant or Quant(1)
    if options.quant:
        limits, levels = (
            np.iinfo(options.dtype),
            np.nan_to_num(np.rint(padding * np.float32(1 / quant.scale))),
        )
        padding = np.clip(levels + quant.zero_point, limits.min, limits.max)
    pixel = padding.astype(options.dtype)
    return Sink(options.dtype, pixel, gain, offset, 0, 1 / quant.scale, quant.zero_point, options.swap_rb)
