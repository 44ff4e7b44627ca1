"""resize and Resize."""

from typing import Any

import numpy as np

from ._arrays import Array, ArrayLike
from ._devices import DeviceLike
from ._extents import Factor, extent
from ._filter import Border, Interpolation, Like, Sampling, checked_request
from ._job import cache
from ._operator import Operator
from ._options import Reals, Size, pair, size_pair
from ._plans import ResamplePlan, Store
from ._presets import is_pillow
from ._resampling import COPY, ResamplingOptions, new_tables, scaled_extent
from ._tensor import Images, Layout, Quant, TensorInfo, as_quant, check_quant

# Adding and removing these rounds a float32 to 2^-8 of a level for bytes, and 2^-3 for int16.
_SNAPS = {1: 1.5 * 2**15, 2: 1.5 * 2**20}
# Any larger gain saturates just the same, and this one keeps the zero point's offset finite.
_LARGEST_GAIN = 2.0**40


class ResizeOptions(ResamplingOptions):
    def __init__(
        self,
        size: Any,
        factor: Any,
        interpolation: Any,
        sampling: Any,
        align_corners: Any,
        border: Any,
        border_value: Any,
        antialias: Any,
        cubic_a: Any,
        like: Any,
        out_quant: Any,
    ) -> None:
        if (size is None) == (factor is None):
            raise ValueError(f"give one of size and factor, got {'neither' if size is None else 'both'}")
        self.size = None if size is None else size_pair("size", size)
        self.factors = () if factor is None else pair("factor", factor, Factor)
        self.out_quant = as_quant("out_quant", out_quant)
        super().__init__(
            checked_request(
                interpolation, sampling, align_corners, border, border_value, antialias, cubic_a, like
            )
        )
        if self.factors and is_pillow(self.filter.like):
            raise ValueError(f"like={like!r} needs size, since Pillow has no factor, got factor={factor!r}")
        if self.out_quant and like:
            raise ValueError(
                f"out_quant must be None with like={like!r}, which cannot requantize, got {out_quant}"
            )

    def plan(self, *infos: TensorInfo) -> ResamplePlan:
        images = Images("x", infos[0], photograph=True)
        info, size = images.info, images.size
        self.check_dtype(info.dtype)
        store = None if self.out_quant is None else _requantizing(images, self.out_quant)
        new_size = self.size or self.scaled(size)
        result = images.resized(new_size, info.dtype, self.out_quant or info.quant)
        # torch lets a factor move the samples even where it leaves the size alone.
        copies = new_size == size and store is None and not (self.factors and self.filter.like == "torch")
        chosen = COPY if copies else self.filter_for(size, new_size)
        if self.size or chosen is COPY:
            y, x = extent(chosen, size[0], new_size[0]), extent(chosen, size[1], new_size[1])
        else:
            y, x = (
                scaled_extent(chosen, info.dtype, n, factor)
                for n, factor in zip(size, self.factors, strict=True)
            )
        return ResamplePlan(
            (info,), (result,), new_tables(info.dtype, chosen, y, x, store is not None), store
        )

    def scaled(self, size: tuple[int, int]) -> tuple[int, int]:
        height, width = (f.length(n, self.filter.like)[0] for n, f in zip(size, self.factors, strict=True))
        return height, width


def _requantizing(images: Images, out_quant: Quant) -> Store | None:
    quant, dtype = images.info.quant, images.info.dtype
    if quant is None:
        raise ValueError(f"out_quant needs the input's quant too, got only out_quant={out_quant}")
    check_quant("out_quant", out_quant, dtype)
    if out_quant == quant:
        return None
    gain = np.full(images.channels, min(quant.scale / out_quant.scale, _LARGEST_GAIN), np.float32)
    return Store(None, gain, gain * -quant.zero_point, _SNAPS[dtype.itemsize], 1, out_quant.zero_point)


def resize(
    x: ArrayLike,
    size: Size | None = None,
    *,
    factor: Reals | None = None,
    interpolation: Interpolation = "bilinear",
    layout: Layout | None = None,
    sampling: Sampling | None = None,
    align_corners: bool = False,
    border: Border | None = None,
    border_value: float = 0,
    antialias: bool | None = None,
    cubic_a: float | None = None,
    like: Like | None = None,
    quant: Quant | None = None,
    out_quant: Quant | None = None,
    out: ArrayLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Resize an image or a batch of images."""
    arguments = (
        ResizeOptions, layout, quant, device, size, factor, interpolation, sampling, align_corners, border,
        border_value, antialias, cubic_a, like, out_quant,
    )  # fmt: skip
    return cache.call(arguments, (x,), out)


class Resize(Operator):
    """`resize`, configured for the tensor that `x` describes."""

    _family = "resample"

    def __init__(
        self,
        x: TensorInfo,
        size: Size | None = None,
        *,
        factor: Reals | None = None,
        interpolation: Interpolation = "bilinear",
        sampling: Sampling | None = None,
        align_corners: bool = False,
        border: Border | None = None,
        border_value: float = 0,
        antialias: bool | None = None,
        cubic_a: float | None = None,
        like: Like | None = None,
        out_quant: Quant | None = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._configure(
            ResizeOptions, (x,), device, size=size, factor=factor, interpolation=interpolation,
            sampling=sampling, align_corners=align_corners, border=border, border_value=border_value,
            antialias=antialias, cubic_a=cubic_a, like=like, out_quant=out_quant,
        )  # fmt: skip
