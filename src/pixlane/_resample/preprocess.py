"""preprocess and Preprocess."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypeGuard, get_args

from numpy.typing import DTypeLike

from .._core.arguments import Reals, Size, choice
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import ARITHMETIC, require
from .._core.job import Job
from .._core.operator import Operator, Runnable, as_info
from .._core.options import Options
from .._core.plans import Rectangle, ResamplePlan
from .._core.signatures import Array, HostArray
from .._core.tensor import Images, Layout, Quant, TensorInfo, result_info
from .batch import Batch
from .factor import extent
from .filter import Interpolation, Like, checked_request
from .normalisation import Normalisation, store_stage
from .options import COPY, ResamplingOptions, new_tables
from .placement import Fit, Frame

BatchLayout: TypeAlias = Literal["NCHW", "NHWC"]
BATCH_LAYOUTS: tuple[BatchLayout, ...] = get_args(BatchLayout)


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
    ) -> None:
        self.frame = Frame(size, fit, crop_fraction)
        self.normalisation = Normalisation(mean, std, scale, pad_value, swap_rb, dtype, out_quant)
        self.out_layout = choice("out_layout", out_layout, BATCH_LAYOUTS)
        request = checked_request(interpolation, antialias=antialias, like=like)
        can_antialias = request.like != "opencv" and request.interpolation not in ("nearest", "area")
        if antialias is None and self.frame.fit == "crop" and can_antialias:
            request = request._replace(antialias=True)
        super().__init__(request, self.frame.fit == "stretch")

    def plan(self, *infos: TensorInfo) -> ResamplePlan:
        images = Images("images", infos[0], photograph=True)
        info, size = images.info, self.frame.size
        self.check_dtype(require("the dtype of images", info.dtype, ARITHMETIC))
        if info.quant:
            raise ValueError(f"images must be unquantized, with any scale given as scale, got {info.quant}")
        item = (images.channels, *size) if self.out_layout == "NCHW" else (*size, images.channels)
        result = result_info(
            (images.items, *item), self.normalisation.dtype, self.out_layout, self.normalisation.quant
        )
        store, padding = store_stage(self.normalisation, images.channels, info.dtype)
        resized, corner = self.frame.place(images.size)
        chosen = COPY if resized == images.size else self.filter_for(images.size, resized)
        y, x = (
            (*extent(chosen, n, m)[:5], max(-start, 0), min(m, room))
            for n, m, start, room in zip(images.size, resized, corner, size, strict=True)
        )
        top, left = max(corner[0], 0), max(corner[1], 0)
        margins = _margins(size, top, top + y[-1], left, left + x[-1])
        tables = new_tables(info.dtype, chosen, y, x)
        return ResamplePlan((info,), (result,), tables, store, (top, left), padding, margins)


def _margins(size: tuple[int, int], top: int, bottom: int, left: int, right: int) -> tuple[Rectangle, ...]:
    height, width = size
    around = (
        (0, top, 0, width),
        (bottom, height, 0, width),
        (top, bottom, 0, left),
        (top, bottom, right, width),
    )
    return tuple([(y0, y1, x0, x1) for y0, y1, x0, x1 in around if y0 < y1 and x0 < x1])


def _is_list_of_images(images: object) -> TypeGuard[Sequence[Any]]:
    """As opposed to one array, which may be written as nested lists."""
    return isinstance(images, list | tuple) and not (images and isinstance(images[0], list | tuple))


def _run_list(arguments: tuple[Any, ...], images: Sequence[Any], out: Array | HostArray | None) -> Array:
    recipe = cache.recipe(arguments)
    arrays = tuple(recipe.options.admit(f"images[{at}]", image) for at, image in enumerate(images))
    batch: Array = Batch([cache.job(recipe, (array,)) for array in arrays]).run_checked(arrays, out)
    return batch


def preprocess(
    images: Array | HostArray | Sequence[Array | HostArray],
    size: Size,
    *,
    mean: Reals = 0,
    std: Reals = 1,
    scale: float | None = None,
    fit: Fit = "stretch",
    crop_fraction: float = 1,
    pad_value: Reals = 0,
    swap_rb: bool = False,
    interpolation: Interpolation = "bilinear",
    antialias: bool | None = None,
    like: Like | None = None,
    layout: Layout | None = None,
    dtype: DTypeLike | None = None,
    out_layout: BatchLayout = "NCHW",
    out_quant: Quant | None = None,
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Turn images into a model's input in one pass: ``(resized * scale - mean) / std``.

    Parameters
    ----------
    images : array or list of arrays
        One image, a batch, or a list of images whose sizes may differ.
    size : (int, int)
        The result's height and width.
    mean, std : float or sequence of float
        One number, or one for each channel in the result's order.
    scale : float, optional
        The default is 1/255 for uint8. It must be given for other dtypes, and if `mean` or `std` exceeds 1.
    fit : {"stretch", "letterbox", "crop"}
        Stretch ignores the aspect ratio. Letterbox fits the whole image in, centred, and pads the rest.
        Crop covers the result and cuts out the middle, as torchvision and timm do.
    crop_fraction : float
        With crop, the image is resized to cover ``floor(size / crop_fraction)``.
    pad_value : float or sequence of float
        The colour of a letterbox's padding, in the input's units and the result's channel order.
    swap_rb : bool
        Exchange the first and the third channel.
    interpolation, antialias, like, layout
        As for `resize`, but crop antialiases by default if the filter and the preset can.
    dtype : dtype, optional
        float32, the default, or float16. With `out_quant` it must be named: uint8, int8 or int16.
    out_layout : {"NCHW", "NHWC"}
        The result's layout.
    out_quant : Quant, optional
        The quantization of the result.
    out : array, optional
        Receives the result, and is returned. It must have the result's shape and dtype, and may be strided.
    device : {"auto", "cpu", "opencl"}, device or command queue, optional
        Where host arrays are computed. By default `set_device` says, else ``PIXLANE_DEVICE``, else "auto".

    Returns
    -------
    array
        Always of four axes.

    See Also
    --------
    placement : Maps boxes in the result back to the image.
    """
    arguments = (
        PreprocessOptions, layout, None, device, size, mean, std, scale, fit, crop_fraction, pad_value,
        swap_rb, interpolation, antialias, like, dtype, out_layout, out_quant,
    )  # fmt: skip
    if _is_list_of_images(images):
        return _run_list(arguments, images, out)
    return cache.call(arguments, (images,), out)


class Preprocess(Operator):
    """`preprocess`, configured once and run many times.

    Parameters
    ----------
    images : TensorInfo or list of TensorInfo
        Describe the arrays that each call takes.

    Notes
    -----
    The other parameters are those of `preprocess`, less layout and out.
    """

    _family = "resample"

    def __init__(
        self,
        images: TensorInfo | Sequence[TensorInfo],
        size: Size,
        *,
        mean: Reals = 0,
        std: Reals = 1,
        scale: float | None = None,
        fit: Fit = "stretch",
        crop_fraction: float = 1,
        pad_value: Reals = 0,
        swap_rb: bool = False,
        interpolation: Interpolation = "bilinear",
        antialias: bool | None = None,
        like: Like | None = None,
        dtype: DTypeLike | None = None,
        out_layout: BatchLayout = "NCHW",
        out_quant: Quant | None = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._configure(
            PreprocessOptions, (tuple(images) if isinstance(images, list) else images,), device, size=size,
            mean=mean, std=std, scale=scale, fit=fit, crop_fraction=crop_fraction, pad_value=pad_value,
            swap_rb=swap_rb, interpolation=interpolation, antialias=antialias, like=like, dtype=dtype,
            out_layout=out_layout, out_quant=out_quant,
        )  # fmt: skip

    def _new_job(self, options: Options, infos: tuple[Any, ...], device: DeviceLike) -> Runnable:
        if not isinstance(infos[0], tuple):
            return super()._new_job(options, infos, device)
        return Batch([Job(options, (as_info("each of images", info),), device) for info in infos[0]])
