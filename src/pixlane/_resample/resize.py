"""resize and Resize."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core.arguments import Reals, Size, brief, exact_number, pair
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import UINT8, as_stored, require
from .._core.operator import Operator
from .._core.plans import ComposePlan, Fitting, Infos, Ranks, Ratio, ResamplePlan, Sink
from .._core.signatures import Array, HostArray
from .._core.tensor import Images, Layout, Quant, TensorInfo, as_quant, check_quant, result_info
from .._frames.composing import Resizing, first_layer, order_of, outputs_for
from .._frames.encoding import canvas_of
from .._frames.pillow_resizing import resize_image, special_mode
from .._native import Resampling
from . import presets
from .boxes import box_data, has_box_list
from .factor import Factor
from .filter import Border, Interpolation, Like, Sampling, checked_request
from .fit import Fit, FitName, as_fit, fitting, longest_free_side, may_pad
from .normalisation import quantized
from .options import ResamplingOptions

# Adding one of these to a float32 and taking it away again rounds it: to 2^-8 of a level for 8-bit types,
# and to 2^-3 for int16.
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
        fit: Any,
    ) -> None:
        if (size is None) == (factor is None):
            raise ValueError(f"give one of size and factor, got {'neither' if size is None else 'both'}")
        self.factors = () if factor is None else pair("factor", factor, Factor)
        self.out_quant = as_quant("out_quant", out_quant)
        super().__init__(
            checked_request(
                interpolation, sampling, align_corners, border, border_value, antialias, cubic_a, like
            )
        )
        self.fit = as_fit(fit)
        self.fitting = None if size is None else fitting(size, self.fit)
        self.longest_free_side = longest_free_side(self.fitting) if self.fitting else 0
        self.border_value = exact_number("border_value", border_value)
        if self.factors and self.fit != Fit("stretch"):
            raise ValueError(f"fit needs size, got factor={brief(factor)}")
        if self.factors:
            presets.check_factor(self.filter, factor)
        if self.out_quant and like:
            raise ValueError(
                f"out_quant must be None with like={like!r}, which cannot requantize, got {out_quant}"
            )

    def plan(self, infos: Infos, ranks: Ranks) -> ResamplePlan:
        images = Images("x", infos[0], photograph=True)
        info, layout = images.info, str(images.layout)
        self.check_dtype("x", info.dtype)
        sink = Sink(info.dtype) if self.out_quant is None else _requantizing(images, self.out_quant)
        if ranks or may_pad(self.fit):
            sink = sink._replace(padding=self.padding(sink, images.channels))
        how, ratios = (self.fitting, []) if self.fitting else self.scaled(images, ranks)
        items, (height, width) = self.result_size(how, [images], ranks)
        if has_box_list(ranks):
            layout = "N" + layout.lstrip("N")
        lengths = {"N": items, "C": images.channels, "H": height, "W": width}
        result = result_info(
            tuple(map(lengths.__getitem__, layout)), info.dtype, layout, self.out_quant or info.quant
        )
        resampling = Resampling(
            info.dtype, images.channels, self.filter, how, ratios, sink, self.colours_of("x", info)
        )
        return ResamplePlan((info,), (result,), (resampling,), takes_boxes=bool(ranks))

    def plan_into(self, infos: Infos, ranks: Ranks, frame: TensorInfo) -> ComposePlan:
        (info,) = self.plan(infos, ranks).inputs
        require("the dtype of x", info.dtype, {UINT8: None}, " to be written to a Frame")
        if "N" in str(info.layout) or has_box_list(ranks):
            raise ValueError(
                "out is a Frame, which holds one image, so it takes no batch and no list of boxes"
            )
        if info.quant or (ranks and self.fit.multiple):
            raise ValueError("out is a Frame, which takes no quant, and no box with a fit that has multiple")
        fitted, ratios = (self.fitting, []) if self.fitting else self.scaled(Images("x", info), ranks)
        pad_level = int(self.padding(Sink(UINT8), 1)[0]) if ranks or may_pad(self.fit) else 0
        how, order = Resizing(fitted, self.filter, ratios, pad_level, bool(ranks)), order_of(info)
        if self.filter.like:  # A preset is given a frame's image, and not its planes.
            info = info._reshaped(info.shape, UINT8)
        layer = first_layer("x", info, frame, how, order)
        return ComposePlan((info,), outputs_for(frame), canvas_of(frame), (layer,), "put", bool(ranks))

    def scaled(self, images: Images, ranks: Ranks) -> tuple[Fitting, list[Ratio]]:
        if ranks:
            raise ValueError("box needs size, got factor")
        axes = list(zip(self.factors, images.size, strict=True))
        height, width = (factor.length(n, self.filter.like)[0] for factor, n in axes)
        ratios = [factor.ratio(self.filter, images.info.dtype, n) for factor, n in axes]
        return Fitting("stretch", (height, width), (height, width)), ratios

    def padding(self, sink: Sink, channels: int) -> NDArray[Any]:
        value = np.full(channels, as_stored("border_value", self.border_value, sink.dtype), sink.dtype)
        if sink.gain is None or sink.offset is None:
            return value
        return quantized(sink, value * sink.gain + sink.offset)


def _requantizing(images: Images, out_quant: Quant) -> Sink:
    quant, dtype = images.info.quant, images.info.dtype
    if quant is None:
        raise ValueError(f"out_quant needs the input's quant too, got only out_quant={out_quant}")
    check_quant("out_quant", out_quant, dtype)
    if out_quant == quant:
        return Sink(dtype)
    gain = np.full(images.channels, min(quant.scale / out_quant.scale, _LARGEST_GAIN), np.float32)
    return Sink(dtype, None, gain, gain * -quant.zero_point, _SNAPS[dtype.itemsize], 1, out_quant.zero_point)


def resize(
    x: Array | HostArray,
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
    box: ArrayLike | None = None,
    fit: Fit | FitName = "stretch",
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Resize an image or a batch of images.

    Parameters
    ----------
    x : array or Frame
        uint8, int8, uint16, int16, int32, float16, float32 or float64. Nearest takes every numeric type of
        up to 8 bytes, and bool. A Pillow image gives its stored samples, and RGBA or LA is weighed by alpha.
    size : (int, int), optional
        The new height and width. Give either this or `factor`.
    factor : float or (float, float), optional
        A side of ``n`` becomes ``floor(n * factor)``, sampled at steps of ``1 / factor``. A product that is
        whole but for float rounding counts as whole.
    interpolation : {"bilinear", "nearest", "area", "bicubic", "lanczos"}
        Area is the mean weighted by overlap, and acts as nearest if neither axis shrinks. Lanczos has
        three lobes.
    layout : {"HW", "HWC", "CHW", "NHWC", "NCHW"}, optional
        The meaning of the axes. It may be left out for HW, and for HWC of at most four channels.
    sampling : {"center", "top_left"}, optional
        Which point of a pixel has its value. The default is center.
    align_corners : bool
        Make the first and last pixels of both images coincide. It implies top_left.
    border : {"replicate", "constant", "exclude", "undefined"}, optional
        What lies outside the image. Exclude drops such taps and rescales the rest; undefined acts as
        replicate. The default is replicate, or exclude with `antialias`.
    border_value : float
        The value of a constant border and of padding, in the stored units of `x`.
    antialias : bool, optional
        When shrinking, widen a bilinear, bicubic or lanczos filter by the ratio. Off by default.
    cubic_a : float, optional
        The bicubic coefficient, from -1 to 0. The default is -0.75, or -0.5 with `antialias`.
    like : {"opencv", "pillow", "pillow13", "pillow12", "torch"}, optional
        Reproduce that library's coordinates, filter and rounding. Options that conflict with it are refused.
    quant, out_quant : Quant, optional
        The quantization of `x`, and of the result if that differs.
    box : (x0, y0, x1, y1) or N of those, optional
        The part of the source that takes the image's place, in pixels with fractions. What lies outside the
        image is padded. N boxes give a batch of N: all from one image, or one from each of N.
    fit : Fit or {"stretch", "letterbox", "crop"}
        How the image is fitted to `size`.
    out : array or Frame, optional
        Receives the result, and is returned. An array must have the result's shape and dtype, and may be
        strided. A frame must have its upright size, in any 8-bit format, and takes RGB or grey uint8.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed. By default `set_device` says, else ``PIXLANE_DEVICE``, else "auto".

    Returns
    -------
    array
        With the dtype and layout of `x`.
    """
    if type(x) is not np.ndarray and (mode := special_mode(x, layout)):
        return cast(Array, resize_image(resize, **locals()))
    arguments = (
        ResizeOptions, layout, quant, device, size, factor, interpolation, sampling, align_corners, border,
        border_value, antialias, cubic_a, like, out_quant, fit,
    )  # fmt: skip
    return cache.call(arguments, (x,), out, () if box is None else box_data(box))


class Resize(Operator):
    """`resize`, configured once and run many times.

    Parameters
    ----------
    x : TensorInfo
        Describes the array that each call takes.

    Notes
    -----
    The other parameters are those of `resize`, less layout, quant and out. `box` is given with each call.
    """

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
        fit: Fit | FitName = "stretch",
        device: DeviceLike | None = None,
    ) -> None:
        self._configure(
            ResizeOptions, (x,), device, size=size, factor=factor, interpolation=interpolation,
            sampling=sampling, align_corners=align_corners, border=border, border_value=border_value,
            antialias=antialias, cubic_a=cubic_a, like=like, out_quant=out_quant, fit=fit,
        )  # fmt: skip

    def __call__(
        self,
        *arrays: Array | HostArray | Sequence[Array | HostArray],
        box: ArrayLike | None = None,
        out: Array | HostArray | None = None,
    ) -> Array:
        """Run on an array of the configured shape and dtype, or on boxes of it, into `out` if it is given."""
        if (
            len(arrays) == 1
            and type(arrays[0]) is not np.ndarray
            and (mode := special_mode(arrays[0], self._infos[0].layout))
        ):
            (x,), (info,) = self._recipe.admit(arrays), self._infos
            options = {"layout": info.layout, "quant": info.quant, "box": box} | self._arguments
            return cast(Array, resize_image(resize, mode, x, out, **options))
        return self._runners.call(self._recipe, arrays, out, () if box is None else box_data(box))
