"""preprocess and Preprocess."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeGuard, get_args

from numpy.typing import ArrayLike, DTypeLike

from .._core.arguments import Reals, Size, choice, refusal
from .._core.arrays import AnyArray, float_dtype_of, pillow_modes
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import ARITHMETIC, FLOAT32, UINT8, require
from .._core.operator import Operator
from .._core.plans import Infos, Ranks, ResamplePlan, WarpPlan
from .._core.signatures import Array, HostArray, Picture
from .._core.tensor import Images, Layout, Quant, TensorInfo, result_info
from .._frames import pictures
from .._frames.readers import holds_pictures
from .._native import Resampling, Warping
from .._warp.options import WarpBorder, has_transform, has_transform_list, preprocess_data, warp_filter
from . import presets
from .boxes import box_data
from .filter import LIKES, Interpolation, Like, checked_request
from .fit import Fit, FitName, as_fit, fitting, longest_free_side, warn_if_unused
from .normalisation import Normalisation, advice_for, border_pixel, sink_for
from .options import ResamplingOptions
from .patches import Patches

if TYPE_CHECKING:
    from .._warp.transform import Transform

BatchLayout: TypeAlias = Literal["NCHW", "NHWC"]
BATCH_LAYOUTS: tuple[BatchLayout, ...] = get_args(BatchLayout)
_LIKES = (*LIKES, "torch_float")
_SEQUENCES = list, tuple
_NO_CROP = 1  # This is compared by identity, since comparing an array with it would raise.


class PreprocessOptions(ResamplingOptions):
    names = ("images",)

    def __init__(
        self,
        size: Any,
        mean: Any,
        std: Any,
        scale: Any,
        fit: Any,
        crop_fraction: Any,
        pad_value: Any,
        swap_rb: Any,
        interpolation: Any,
        antialias: Any,
        like: Any,
        dtype: Any,
        out_layout: Any,
        out_quant: Any,
        border: Any,
    ) -> None:
        self.fit, self.border = as_fit(fit), border
        self.fitting = fitting(size, self.fit, crop_fraction)
        self.longest_free_side = longest_free_side(self.fitting)
        # Images of one kind share a resampling, so that a device can run them in one launch.
        self.resamplings: dict[Hashable, Resampling] = {}
        self.normalisation = Normalisation(mean, std, scale, pad_value, swap_rb, dtype, out_quant)
        self.out_layout = (
            out_layout if isinstance(out_layout, Patches) else choice("out_layout", out_layout, BATCH_LAYOUTS)
        )
        self.request = request = checked_request(interpolation, antialias=antialias, like=like, likes=_LIKES)
        if request.like == "torch_float" and self.normalisation.dtype == UINT8 and not out_quant:
            raise ValueError("dtype uint8 without out_quant cannot hold the floats of like='torch_float'")
        if antialias is None and self.fitting.name == "crop" and presets.can_antialias(request):
            request = request._replace(antialias=True)
        super().__init__(request)

    def resampling_for(self, name: str, images: Images) -> Resampling:
        colours = self.colours_of(name, images.info)
        dtype, channels, _ = kind = images.info.dtype, images.channels, colours
        if images.info.quant:
            raise ValueError(
                f"{name} must be unquantized, with any scale given as scale, got {images.info.quant}"
            )
        if kind not in self.resamplings:
            self.check_dtype(name, require(f"the dtype of {name}", dtype, ARITHMETIC))
            sink = sink_for(self.normalisation, name, channels, dtype)
            if isinstance(self.out_layout, Patches):
                sink = sink._replace(patching=self.out_layout._patching)
            self.resamplings[kind] = Resampling(dtype, channels, self.filter, self.fitting, (), sink, colours)
        return self.resamplings[kind]

    def warpings_for(self, resamplings: Sequence[Resampling], each: Sequence[Images]) -> tuple[Warping, ...]:
        """Makes a warping for each input, with the sink and the colours of that input's resampling."""
        request = self.request
        if self.fit != Fit("stretch"):
            raise ValueError("transform takes no fit: give that to from_quads, from_rotated or from_maps")
        if request.antialias or request.like:
            option = "antialias=True" if request.antialias else f"like={request.like!r}"
            raise ValueError(f"transform has filters of its own, so it cannot be given with {option}")
        chosen = warp_filter(request.interpolation, "constant" if self.border is None else self.border)
        warpings = {}
        for one, images in dict(zip(resamplings, each, strict=True)).items():
            pixel = border_pixel(self.normalisation, images.channels, images.info.dtype)
            warpings[one] = Warping(pixel, chosen, self.fitting.size, one.sink, one.colours)
        return tuple(warpings[one] for one in resamplings)

    def admit_all(self, arrays: tuple[Any, ...], infos: Infos) -> tuple[AnyArray, ...]:
        return super().admit_all(
            self.read_pictures(arrays, infos) if holds_pictures(arrays) else arrays, infos
        )

    def admit(self, name: str, x: Any) -> AnyArray:
        if isinstance(x, Sequence) and pillow_modes(x):  # NumPy would stack their stored numbers.
            raise TypeError(f"{name} holds pictures that cannot be read there: pass one flat list of them")
        return super().admit(name, x)

    def read_pictures(self, images: tuple[Any, ...], infos: Infos) -> tuple[Any, ...]:
        """Puts an array or a Frame in each picture's place."""
        names, has_scale = self.names_of(len(images)), self.normalisation.scale is not None
        if infos:
            each = zip(names, images, infos, strict=True)
            return tuple(pictures.shown_as(name, x, info, True, has_scale) for name, x, info in each)
        keeps_grey = self.normalisation.takes_grey and pictures.are_all_grey(images)
        return tuple(
            pictures.shown(name, x, keeps_grey, has_scale) for name, x in zip(names, images, strict=True)
        )

    def plan(self, infos: Infos, ranks: Ranks) -> ResamplePlan | WarpPlan:
        names, output = self.names_of(len(infos)), self.normalisation
        each = [Images(name, info, photograph=True) for name, info in zip(names, infos, strict=True)]
        resamplings, channels = tuple(map(self.resampling_for, names, each)), each[0].channels
        for name, images in zip(names, each, strict=True):
            if images.channels != channels:
                raise ValueError(
                    f"images must all have the same number of channels, got {channels} for {names[0]} and "
                    f"{images.channels} for {name}{advice_for(images.channels) or advice_for(channels)}"
                )
        warps = has_transform(ranks) or self.border is not None
        warpings = self.warpings_for(resamplings, each) if warps else ()
        items, size = self.result_size(self.fitting, each, () if warps else ranks)
        items = 1 if has_transform_list(ranks) else items
        if isinstance(self.out_layout, Patches):
            if ranks and self.fitting.multiple:
                raise ValueError(
                    "Patches cannot go with both box and a fit's multiple, which let the size vary"
                )
            result = self.out_layout._result(items, channels, size, output.dtype, output.quant)
        else:
            shape = (items, channels, *size) if self.out_layout == "NCHW" else (items, *size, channels)
            result = result_info(shape, output.dtype, self.out_layout, output.quant)
        inputs = tuple(images.info for images in each)
        if warps:
            return WarpPlan(inputs, (result,), warpings, follows_source=False)
        return ResamplePlan(inputs, (result,), resamplings, follows_source=False, takes_boxes=bool(ranks))


class ListOptions(PreprocessOptions):
    """The options of a call with a list of images, each of which counts as an input of its own."""

    def names_of(self, count: int) -> Sequence[str]:
        if not count:
            raise ValueError(
                "images must hold at least one image, got an empty list: for an empty batch, pass an array "
                "such as np.empty((0, 1, 1, 3), np.uint8) with layout='NHWC', or an image with box=[]"
            )
        return [f"images[{at}]" for at in range(count)]


def _is_list_of_images(images: object) -> TypeGuard[Sequence[Any]]:
    """Tells a list of images from one array that is written as nested lists."""
    return isinstance(images, _SEQUENCES) and not (images and isinstance(images[0], _SEQUENCES))


def preprocess(
    images: Array | HostArray | Picture | Sequence[Array | HostArray | Picture],
    size: Size,
    *,
    mean: Reals = 0,
    std: Reals = 1,
    scale: float | None = None,
    fit: Fit | FitName = "stretch",
    crop_fraction: float = 1,
    pad_value: Reals | Literal["mean"] = 0,
    swap_rb: bool = False,
    interpolation: Interpolation = "bilinear",
    antialias: bool | None = None,
    like: Like | Literal["torch_float"] | None = None,
    layout: Layout | None = None,
    dtype: DTypeLike | None = None,
    out_layout: BatchLayout | Patches = "NCHW",
    out_quant: Quant | None = None,
    box: ArrayLike | None = None,
    transform: Transform | None = None,
    border: WarpBorder | None = None,
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Turn images into a model's input in one pass: ``(resized * scale - mean) / std``.

    Parameters
    ----------
    images : array, picture, Frame, or list of those
        One image, a batch, or a list of images whose sizes may differ. A picture is read as `Frame.of` reads
        it, upright and in RGB. Grey pictures keep one channel and their own dtype, unless another image of
        the call has colour or transparency, or an option speaks of three channels.
    size : (int, int)
        The result's height and width.
    mean, std : float or sequence of float
        One number, or one for each channel in the result's order.
    scale : float, optional
        The default is 1/255 for uint8. It must be given for other dtypes, and if `mean` or `std` exceeds 1.
        It is refused for a 16-bit grey picture that is reduced to RGB.
    fit : Fit or {"stretch", "letterbox", "crop"}
        How each image is fitted to `size`.
    crop_fraction : float
        With crop, the image is resized to cover ``floor(size / crop_fraction)``.
    pad_value : float, sequence of float or "mean"
        The colour of padding, in the input's units and the result's channel order. Mean gives exactly 0.
    swap_rb : bool
        Exchange the first and the third channel.
    interpolation, antialias, like, layout
        As for `resize`, but crop antialiases by default if the filter and the preset can. One more preset,
        "torch_float", makes floats of uint8 before it resizes as torch does, so that no pixel is rounded.
    dtype : dtype, optional
        float32, float16 or ``ml_dtypes.bfloat16``; or uint8, for the resized pixels of uint8 images as they
        are. By default it is that of an `out` of floats, which may be torch's bfloat16, and else float32.
        With `out_quant` it must be named: uint8, int8 or int16.
    out_layout : {"NCHW", "NHWC"} or Patches
        The result's layout.
    out_quant : Quant, optional
        The quantization of the result.
    box : (x0, y0, x1, y1) or N of those, optional
        The part of the source that takes the image's place, in pixels with fractions. What lies outside the
        image is padded. N boxes give a batch of N: all from one image, or one from each of N.
    transform : Transform, optional
        Samples the source as `warp` does, in the place of `box` and `fit`. N of them give a batch as N boxes
        do. It takes bilinear, nearest or bicubic, and no `antialias` or `like`.
    border : {"constant", "replicate"}, optional
        What a transform finds outside the image. The default is constant, whose colour is `pad_value`.
    out : array, optional
        Receives the result, and is returned. It must have the result's shape and dtype, and may be strided.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed. By default `set_device` says, else ``PIXLANE_DEVICE``, else "auto".

    Returns
    -------
    array
        Of four axes, or of three with `Patches`.

    See Also
    --------
    placement : Maps boxes in the result back to the image.
    """
    if crop_fraction is not _NO_CROP:
        warn_if_unused(fit, crop_fraction)
    if out is not None and dtype is None and getattr(out, "dtype", None) is not FLOAT32:
        dtype = float_dtype_of(out)
    kind, arrays = (
        (ListOptions, tuple(images)) if _is_list_of_images(images) else (PreprocessOptions, (images,))
    )
    arguments = (
        kind, layout, None, device, size, mean, std, scale, fit, crop_fraction, pad_value,
        swap_rb, interpolation, antialias, like, dtype, out_layout, out_quant, border,
    )  # fmt: skip
    if transform is None and border is None:
        return cache.call(arguments, arrays, out, () if box is None else box_data(box))
    return cache.call(arguments, arrays, out, preprocess_data(transform, box))


class Preprocess(Operator):
    """`preprocess`, configured once and run many times.

    Parameters
    ----------
    images : TensorInfo or list of TensorInfo
        Describe the arrays that each call takes. For a picture, pass ``Frame.of(picture).info``.

    Notes
    -----
    The other parameters are those of `preprocess`, less layout and out. `box` or `transform` is given with
    each call.
    """

    _family = "resample warp"
    _takes_list: bool
    _has_border: bool

    def __init__(
        self,
        images: TensorInfo | Sequence[TensorInfo],
        size: Size,
        *,
        mean: Reals = 0,
        std: Reals = 1,
        scale: float | None = None,
        fit: Fit | FitName = "stretch",
        crop_fraction: float = 1,
        pad_value: Reals | Literal["mean"] = 0,
        swap_rb: bool = False,
        interpolation: Interpolation = "bilinear",
        antialias: bool | None = None,
        like: Like | Literal["torch_float"] | None = None,
        dtype: DTypeLike | None = None,
        out_layout: BatchLayout | Patches = "NCHW",
        out_quant: Quant | None = None,
        border: WarpBorder | None = None,
        device: DeviceLike | None = None,
    ) -> None:
        warn_if_unused(fit, crop_fraction)
        kind, infos = (
            (ListOptions, tuple(images))
            if isinstance(images, list | tuple)
            else (PreprocessOptions, (images,))
        )
        vars(self).update(_takes_list=kind is ListOptions, _has_border=border is not None)
        self._configure(
            kind, infos, device, size=size,
            mean=mean, std=std, scale=scale, fit=fit, crop_fraction=crop_fraction, pad_value=pad_value,
            swap_rb=swap_rb, interpolation=interpolation, antialias=antialias, like=like, dtype=dtype,
            out_layout=out_layout, out_quant=out_quant, border=border,
        )  # fmt: skip

    def __call__(
        self,
        *arrays: Array | HostArray | Picture | Sequence[Array | HostArray | Picture],
        box: ArrayLike | None = None,
        transform: Transform | None = None,
        out: Array | HostArray | None = None,
    ) -> Array:
        """Run on the configured images, or on boxes or warps of them, into `out` if it is given."""
        if self._takes_list:
            if len(arrays) != 1 or not isinstance(images := arrays[0], list | tuple):
                raise TypeError(refusal("images", f"one list of {len(self._infos)} arrays", arrays))
            if len(arrays := tuple(images)) != len(self._infos):
                raise ValueError(f"images must be a list of {len(self._infos)} arrays, got {len(arrays)}")
        if transform is None and not self._has_border:
            return self._runners.call(self._recipe, arrays, out, () if box is None else box_data(box))
        return self._runners.call(self._recipe, arrays, out, preprocess_data(transform, box))

    def __reduce__(self) -> tuple[Any, ...]:
        make, infos = super().__reduce__()
        return make, (infos,) if self._takes_list else infos
