"""The calls whose results `python -m pixlane check` digests. A change here needs a new recording."""

import hashlib
import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, TypeAlias, cast, get_args

import numpy as np
from numpy.typing import NDArray

from .. import Quant, complex_multiply, max_pool, max_unpool, multiply, preprocess, resize, upsample
from .._core.dtypes import BFLOAT16_BITS
from .._elementwise.activation import NAMES as ACTIVATIONS
from .._elementwise.multiply import ROUNDINGS
from .._frames.formats import FORMATS, plane_shapes
from .._frames.frame import Frame
from .._masks.argmax import resize_argmax
from .._masks.blend import blend
from .._masks.overlay import overlay
from .._masks.threshold import resize_threshold
from .._pool.windows import INDEXINGS
from .._resample.filter import INTERPOLATIONS
from .._resample.fit import FITS, Fit
from .._resample.patches import Patches
from .._warp.options import WarpBorder, WarpInterpolation
from .._warp.transform import Transform
from .._warp.warp import warp

Results: TypeAlias = Iterator[NDArray[Any]]

_IMAGES: list[tuple[Any, tuple[int, ...]]] = [
    ("HWC", (18, 70, 3)),
    ("HWC", (18, 70, 4)),
    ("NCHW", (1, 2, 18, 70)),
    ("NHWC", (2, 6, 10, 35)),
]
_QUANTS = Quant(0.05, 7), Quant(0.08, 100)
_BOXES = [(2.3, 1.7, 60.1, 15.9), (-4.5, 9.25, 12, 30), (7, 3, 9.5, 4.1), (9, 3, 3, 9)]
_FILTERS: list[dict[str, Any]] = [*({"interpolation": name} for name in INTERPOLATIONS), {"antialias": True}]


def noise(shape: tuple[int, ...], dtype: str, specials: bool = False) -> NDArray[Any]:
    """Values that are the same everywhere. They come from a hash, since NumPy's generators may change.

    Integers cover their dtype, and floats lie from -8 to 8. With `specials`, the first floats are NaN, both
    infinities, -0 and a subnormal.
    """
    kind = np.dtype(dtype)
    data = hashlib.shake_128(f"{shape}{dtype}".encode()).digest(math.prod(shape) * max(kind.itemsize, 2))
    if kind.kind != "f":
        return np.frombuffer(data, kind, math.prod(shape)).reshape(shape)
    values = (np.frombuffer(data, np.int16, math.prod(shape)) // 32 / 128).astype(kind)
    if specials:
        values[:5] = np.nan, np.inf, -np.inf, -0.0, np.finfo(kind).smallest_subnormal
    return values.reshape(shape)


def _resizes(interpolation: Any, dtype: str, device: Any) -> Results:
    variants: list[dict[str, Any]] = [
        {"size": (25, 101)},
        {"factor": 2},
        {"factor": 0.5},
        {"size": (7, 41), "align_corners": True},
        {"size": (5, 9), "antialias": True},
        {"size": (23, 47), "sampling": "top_left", "border": "constant", "border_value": 9},
    ]
    for layout, shape in _IMAGES:
        x = noise(shape, dtype)
        for options in variants:
            yield resize(x, interpolation=interpolation, layout=layout, device=device, **options)


def _presets(like: Any, dtype: str, device: Any) -> Results:
    for interpolation in ("nearest", "bilinear", "bicubic"):
        for size in [(25, 101), (7, 41)]:
            yield resize(
                noise((18, 70, 3), dtype), size, interpolation=interpolation, like=like, device=device
            )


def _upsampling_and_pooling(dtype: str, device: Any) -> Results:
    for layout, shape in _IMAGES:
        x = noise(shape, dtype, specials=True)
        yield upsample(x, (2, 3), layout=layout, device=device)
        for indexing, (window, stride, padding) in zip(
            INDEXINGS, [(2, 2, 0), (3, 2, 1), (3, 3, 0)], strict=True
        ):
            options = dict[str, Any](stride=stride, padding=padding, layout=layout, indexing=indexing)
            values, indices = max_pool(x, window, return_indices=True, device=device, **options)
            size = shape[layout.index("H") :][:2]
            yield from (values, indices, max_pool(x, window, device=device, **options))
            yield max_unpool(values, indices, window, size=size, device=device, **options)


def _products(dtype: str, device: Any) -> Results:
    a = noise((9, 37, 3), dtype, specials=True)
    for b in (a[::-1].copy(), a[1, 1], a[..., 1:2]):
        for rounding in ROUNDINGS:
            for scale in (1, 1 / 255, 2**-15, 0.003):
                yield multiply(a, b, scale=scale, rounding=rounding, device=device)
        yield multiply(a, b, scale=0.25, overflow="wrap", device=device)
    yield multiply(a, 1.37, device=device)


def _quantized(dtype: str, device: Any) -> Results:
    x, (quant, out_quant) = noise((18, 70, 3), dtype), _QUANTS
    yield resize(x, (25, 41), quant=quant, out_quant=out_quant, device=device)
    options = dict[str, Any](
        quant=_QUANTS, out_quant=out_quant, scale=0.9 / np.iinfo(dtype).max, device=device
    )
    for rounding in ROUNDINGS:
        yield multiply(x, x[::-1], rounding=rounding, **options)
    yield multiply(x, x[::-1], activation="relu", **options)
    yield preprocess(x, (32, 32), scale=0.01, fit="letterbox", dtype=dtype, out_quant=quant, device=device)


def _activations(dtype: str, device: Any) -> Results:
    x = noise((1001,), dtype, specials=True)
    for activation in ACTIVATIONS:
        yield multiply(x, x[::-1], activation=activation, device=device)


def _complex_products(dtype: str, device: Any) -> Results:
    z = noise((2002,), dtype, specials=True).view(np.result_type(dtype, np.complex64))
    yield complex_multiply(z, z[::-1], device=device)
    yield complex_multiply(z, z[::-1], conjugate=True, activation="tanh", device=device)


def _preprocessed_lists(dtype: str, device: Any) -> Results:
    images = [noise((18, 70, 3), "uint8"), noise((45, 31, 3), "uint8")]
    options = dict[str, Any](mean=(0.485, 0.456, 0.406), std=0.225, pad_value=114, dtype=dtype, device=device)
    for fit in FITS:
        yield preprocess(images, (24, 40), fit=fit, **options)
        yield preprocess(images, (24, 40), fit=fit, swap_rb=True, out_layout="NHWC", **options)


def _boxes(dtype: str, device: Any) -> Results:
    x = noise((18, 70, 3), dtype)
    for fit in "stretch", Fit("letterbox", anchor="top_left"), Fit("crop", anchor="center_floor", cover=40):
        for options in _FILTERS:
            yield resize(x, (11, 37), box=_BOXES, fit=fit, border_value=9, device=device, **options)


def frame_of_noise(format: Any, size: tuple[int, int], **keywords: Any) -> Frame:
    shapes = plane_shapes(FORMATS[format], size)
    if FORMATS[format].is_yuv:
        keywords = {"matrix": "bt709", "color_range": "limited"} | keywords
    samples = noise((sum(map(math.prod, shapes)),), FORMATS[format].dtype.name) >> FORMATS[format].spare_bits
    return Frame(samples, format, size=size, **keywords)


def _frames(dtype: str, device: Any) -> Results:
    frames = [frame_of_noise(format, (18, 70)) for format in FORMATS]
    frames += [
        frame_of_noise("nv12", (37, 71), rotate=90, matrix="bt601", color_range="full", siting="center"),
        frame_of_noise("i420", (19, 69), mirror=True, matrix="bt2020", siting="top_left", to="bgr"),
        frame_of_noise("yuyv", (18, 70), rotate=180, to="gray"),
        frame_of_noise("bgra", (37, 71), rotate=270, to="gray"),
        frame_of_noise("p010", (37, 71), rotate=90, matrix="bt2020", transfer="hlg"),
        frame_of_noise("i010", (19, 69), matrix="bt2020", transfer="pq", to="bgr"),
        frame_of_noise("nv21", (18, 70), matrix="bt2020", transfer="hlg", to="gray"),
    ]
    output = dict[str, Any](fit="letterbox", pad_value=114, dtype=dtype, device=device)
    for frame in frames:
        yield preprocess(frame, frame.size, **output)
        yield preprocess(frame, (11, 37), box=_BOXES, out_layout="NHWC", **output)
    for options in _FILTERS:
        yield preprocess(frames[0], (7, 41), **output, **options)


def _patches(dtype: str, device: Any) -> Results:
    images = [noise((45, 31, 3), "uint8"), frame_of_noise("nv12", (37, 71), rotate=90)]
    options = dict[str, Any](
        mean=(0.485, 0.456, 0.406), std=0.225, fit="letterbox", pad_value=114, device=device
    )
    options["dtype"] = BFLOAT16_BITS if dtype == "bfloat16" else dtype
    for layout in "NCHW", Patches(7, merge=2, repeat=2), Patches(14, order="HWC"), Patches(70):
        # bfloat16 is compared by its bits, so it is made only of pixels that are filtered in integers.
        for like in (None, "torch") if dtype == "bfloat16" else (None, "torch", "torch_float"):
            result = preprocess(images, (70, 140), out_layout=layout, like=like, antialias=True, **options)
            yield result.view(np.uint16) if dtype == "bfloat16" else result


def _masks(dtype: str, device: Any) -> Results:
    x = noise((35, 6, 10), dtype, specials=True)
    boxes = [(-1.5, 0.25, 7, 6.5), (2, 1, 9.75, 5)]
    for size in (25, 101), (4, 7):
        yield resize_argmax(x, size, layout="CHW", device=device)
        yield resize_argmax(x, size, layout="HWC", box=boxes, border_value=-1, dtype="int16", device=device)
        yield resize_threshold(x[:2], size, 1, align_corners=True, device=device)
        yield resize_threshold(x[:2], size, 1, box=boxes, within=(3.5, 1, 90, 20), merge=True, device=device)


def _overlays(dtype: str, device: Any) -> Results:
    labels = np.hstack([noise((4, 30), dtype) % 23, (noise((4, 2), dtype) % 23).repeat(140, 1)])
    for channels in 1, 3, 4:
        image, palette = noise((*labels.shape, channels), "uint8"), noise((19, channels), "uint8")
        yield overlay(image, labels, palette, np.arange(19) / 18, device=device)


def _blends(dtype: str, device: Any) -> Results:
    matte = noise((5, 9), "uint8") > 99 if dtype == "bool" else noise((5, 9), dtype, specials=True)
    for channels in 1, 3, 4:
        image, background = noise((9, 141, channels), "uint8"), noise((4, 30, channels), "uint8")
        yield blend(image, background, matte, device=device)
        yield blend(image, 77, matte, box=(0.5, -1, 8, 4.25), device=device)


def _written_frames(dtype: str, device: Any) -> Results:
    rgb, labels = noise((37, 141, 3), "uint8"), noise((37, 141), dtype) % 99
    palette, matte, small = noise((90, 3), "uint8"), noise((5, 9), "uint8"), frame_of_noise("nv21", (18, 70))
    frames = [frame_of_noise(format, (37, 141)) for format in ("i420", "yuyv", "i444", "bgra", "gray")]
    frames += [
        frame_of_noise("nv12", (141, 37), rotate=90, siting="top_left"),
        frame_of_noise("yv12", (37, 141), mirror=True, matrix="bt601", color_range="full", siting="center"),
    ]
    for frame in frames:
        for write, arguments in [
            (resize, (rgb, frame.size)),
            (overlay, (frame, labels, palette, np.arange(90) / 89)),
            (blend, (frame, small, matte)),
            (resize, (small, frame.size)),
        ]:
            cast(Any, write)(*arguments, out=frame, device=device)
            yield from (plane.copy() for plane in frame.planes)


def _transforms(size: tuple[int, int]) -> Iterator[Transform]:
    """Every way to make one, for a source of about 18 by 70 pixels, with taps inside it and outside."""
    quads: Any = [[(3, 1), (66, -2), (71.5, 19), (6, 14.25)], [(30, 3), (31, 15), (20, 13), (22, 5)]]
    yield Transform.from_quads(quads, size, "letterbox")
    yield Transform.from_rotated([(35, 9, 40, 8, 7.5), (66, 3, 30, 20, -118), (9, 9, 0, 5, 0)], size)
    yield Transform.from_points([(20, 5), (41, 7), (29, 14)], [(9, 4), (28, 3), (19, 9)]).inverse()
    # The horizon crosses the result of the first, and the second moves by whole and half pixels.
    matrices: Any = [[(30, 9, -200), (8, 3, -60), (1, 0.25, -7)], [(0.5, 0, -2), (0, 1, -1), (0, 0, 1)]]
    yield Transform.from_matrix(matrices, inverse=True)
    x, y = noise((2, 5, 9), "float32", specials=True)
    yield Transform.from_maps(5 * x + 35, 1.5 * y + 9, size, Fit("letterbox", anchor="top_left"))


def _warps(dtype: str, device: Any) -> Results:
    options: list[dict[str, Any]] = [{"border_value": 9}, {"border": "replicate"}]
    for interpolation, border in product(get_args(WarpInterpolation), options):
        for layout, shape in _IMAGES[:3]:
            x, how = noise(shape, dtype), border | {"interpolation": interpolation, "device": device}
            yield from (warp(x, (11, 37), one, layout=layout, **how) for one in _transforms((11, 37)))


def _warped_frames(dtype: str, device: Any) -> Results:
    output = dict[str, Any](pad_value=(114, 9, 200), swap_rb=True, dtype=dtype, device=device)
    frames = [
        frame_of_noise("nv12", (18, 70)),
        frame_of_noise("yuyv", (18, 70), mirror=True, siting="center"),
        frame_of_noise("i420", (69, 19), rotate=90, color_range="full", siting="top_left"),
        frame_of_noise("i010", (18, 70), matrix="bt2020", transfer="hlg"),
    ]
    for frame, interpolation, border in product(frames, get_args(WarpInterpolation), get_args(WarpBorder)):
        how = output | {"interpolation": interpolation, "border": border}
        yield from (preprocess(frame, (11, 37), transform=one, **how) for one in _transforms((11, 37)))


_ALL_DTYPES = "uint8 int8 uint16 int16 int32 float16 float32 float64"
# Each group has a function of a dtype and a device, and the dtypes to call it with.
_GROUPS: dict[str, tuple[Callable[[str, Any], Results], str]] = {
    **{name: (partial(_resizes, name), _ALL_DTYPES) for name in INTERPOLATIONS},
    **{like: (partial(_presets, like), "uint8 float32") for like in ("opencv", "pillow13", "torch")},
    "pooling": (_upsampling_and_pooling, _ALL_DTYPES),
    "multiply": (_products, _ALL_DTYPES),
    "quantized": (_quantized, "uint8 int8 int16"),
    "activations": (_activations, "float16 float32 float64"),
    "complex": (_complex_products, "float32 float64"),
    "preprocess": (_preprocessed_lists, "float16 float32"),
    "patches": (_patches, "bfloat16 float32"),
    "masks": (_masks, "uint8 int8 uint16 int16 float16 float32"),
    "overlay": (_overlays, "uint8 int64"),
    "blend": (_blends, "uint8 bool float32"),
    "written frames": (_written_frames, "uint8 int64"),
    "boxes": (_boxes, "uint8 int16 float32"),
    "frames": (_frames, "uint8 float16 float32"),
    "warps": (_warps, _ALL_DTYPES),
    "warped frames": (_warped_frames, "uint8 float32"),
}
# Each sample takes a device, and yields its results there.
SAMPLES: dict[str, Callable[[Any], Results]] = {
    f"{name} {dtype}": partial(calls, dtype)
    for name, (calls, dtypes) in _GROUPS.items()
    for dtype in dtypes.split()
}
