"""Calls that are large enough to get specialised OpenCL builds.

A build is slow, so there are few samples, and each takes a path through the kernels that no other does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import Quant, complex_multiply, max_pool, max_unpool, multiply, preprocess, resize, to_device, to_host
from .._frames.frame import Frame
from .._masks.argmax import resize_argmax
from .._masks.blend import blend
from .._masks.overlay import overlay
from .._masks.threshold import resize_threshold
from .._warp.transform import Transform
from .._warp.warp import warp
from .samples import Results, noise

_FRAME, _PLANES, _PIXELS = (540, 960, 3), (16, 192, 256), (192, 256, 16)
_LAYOUTS: dict[tuple[int, ...], Any] = {_FRAME: "HWC", _PLANES: "CHW", _PIXELS: "HWC"}
_BOXES = (10.25, 20.5, 700.75, 400), (-30, 500, 90.5, 560), (300, 200, 310.125, 215)
_QUANT = Quant(0.05, 7)

Sample = Callable[[Any], Results]


def _resize(shape: tuple[int, ...], dtype: str, size: tuple[int, int], **options: Any) -> Sample:
    def calls(device: Any) -> Results:
        yield resize(noise(shape, dtype), size, layout=_LAYOUTS.get(shape), device=device, **options)

    return calls


def _preprocess(**options: Any) -> Sample:
    def calls(device: Any) -> Results:
        yield preprocess(noise(_FRAME, "uint8"), (320, 320), mean=0.45, std=0.225, device=device, **options)

    return calls


def _pool_and_unpool(shape: tuple[int, ...], dtype: str, window: int, **options: Any) -> Sample:
    def calls(device: Any) -> Results:
        x, keywords = noise(shape, dtype, specials=True), options | {"layout": _LAYOUTS[shape]}
        values, indices = max_pool(x, window, return_indices=True, device=device, **keywords)
        yield from (values, indices)
        size = shape[keywords["layout"].index("H") :][:2]
        yield max_unpool(values, indices, window, size=size, device=device, **keywords)

    return calls


def _multiply(shape: tuple[int, ...], by: tuple[int, ...], dtype: str, **options: Any) -> Sample:
    def calls(device: Any) -> Results:
        yield multiply(noise(shape, dtype), noise(by, dtype)[::-1], device=device, **options)

    return calls


def _complex_multiply(device: Any) -> Results:
    z = noise(_PLANES, "float32").view(np.complex64)
    yield complex_multiply(z, z[::-1], conjugate=True, device=device)


def _labels_and_masks(device: Any) -> Results:
    x = noise((5, 34, 60), "float32", specials=True)
    labels = resize_argmax(x, _FRAME[:2], layout="CHW", dtype="uint16", device=device)
    yield from (labels, resize_threshold(x, (1080, 1000), 1, merge=True, device=device))
    yield overlay(noise(_FRAME, "uint8"), labels, noise((4, 3), "uint8"), device=device)


def _scores_near_underflow(device: Any) -> Results:
    """These scores are normal numbers, but their blends are not, and many GPUs flush those to zero."""
    x = np.sign(noise((5, 34, 60), "float32")) * np.finfo(np.float32).smallest_normal
    yield resize_argmax(x, (1080, 1000), layout="CHW", device=device)
    yield resize_threshold(x, _FRAME[:2], device=device)


def _frame(device: Any) -> Results:
    frame = Frame(noise((810, 960), "uint8"), "nv12", matrix="bt709", color_range="limited", rotate=90)
    yield resize(frame, (320, 320), fit="letterbox", device=device)


def _antialiased_frame(device: Any) -> Results:
    frame = Frame(noise((1620, 960), "uint8"), "nv12", matrix="bt709", color_range="limited")
    yield resize(frame, (64, 48), box=_BOXES, antialias=True, device=device)


def _warps(device: Any) -> Results:
    page = Transform.from_quads([(90, 40), (900, -20), (940, 560), (30, 470)], (320, 320))
    yield warp(noise(_FRAME, "uint8"), (320, 320), page, interpolation="bicubic", device=device)
    frame = Frame(noise((810, 960), "uint8"), "nv12", matrix="bt709", color_range="limited")
    crop = Transform.from_rotated((480, 270, 900, 500, 12), (320, 320))
    yield warp(frame, (320, 320), crop, device=device)


def _blend_into_a_frame(device: Any) -> Results:
    buffer = noise((810, 960), "uint8").copy()
    frame: Any = Frame(buffer, "nv12", matrix="bt709", color_range="limited")
    blend(frame, noise((34, 60, 3), "uint8"), noise((540, 960), "float32"), out=frame, device=device)
    yield buffer


def _copy_of_a_view(device: Any) -> Results:
    frame = Frame(noise(_FRAME, "uint8"), "rgb", size=(540, 951))  # Its plane has gaps between the rows.
    yield to_host((frame if device == "cpu" else to_device(frame, device)).planes[0])


# These must give the CPU's bytes.
EXACT: dict[str, Sample] = {
    "nearest frame": _resize(_FRAME, "uint8", (320, 320), interpolation="nearest"),
    "nearest planes": _resize(_PLANES, "float32", (384, 512), interpolation="nearest"),
    "nearest pixels": _resize(_PIXELS, "int8", (384, 512), interpolation="nearest"),
    "shrunk frame": _resize(_FRAME, "uint8", (320, 320)),
    "enlarged frame": _resize(_FRAME, "uint8", (720, 1280)),
    "enlarged pixels": _resize(_PIXELS, "int8", (288, 384)),
    "16-bit planes": _resize(_PLANES, "uint16", (100, 150)),
    "antialiased frame": _resize(_FRAME, "uint8", (224, 224), antialias=True),
    "bicubic planes": _resize(_PLANES, "uint8", (288, 384), interpolation="bicubic"),
    "unaligned rows": _resize((541, 961, 3), "uint8", (224, 224), antialias=True),
    "like opencv": _resize(_FRAME, "uint8", (320, 320), like="opencv"),
    "like pillow13": _resize(_FRAME, "uint8", (224, 224), like="pillow13", interpolation="bicubic"),
    "quantized preprocess": _preprocess(dtype="int8", out_quant=_QUANT, out_layout="NHWC"),
    "boxes": _resize(_FRAME, "uint8", (64, 48), box=_BOXES, antialias=True, fit="letterbox"),
    "16-bit boxes": _resize(_PLANES, "uint16", (64, 48), box=_BOXES),
    "nv12": _frame,
    "antialiased nv12": _antialiased_frame,
    "warps": _warps,
    "pooled planes": _pool_and_unpool(_PLANES, "float32", 2),
    "pooled pixels": _pool_and_unpool(_PIXELS, "float16", 2, indexing="torch"),
    "overlapping windows": _pool_and_unpool(_FRAME, "uint8", 3, stride=2, padding=1),
    "blended frames": _multiply(_FRAME, _FRAME, "uint8", scale=1 / 255),
    "product by plane": _multiply(_PLANES, (16, 1, 1), "int16", scale=2**-15),
    "quantized product": _multiply(_PIXELS, (16,), "int8", quant=(_QUANT, _QUANT), out_quant=Quant(0.3)),
    "labels and masks": _labels_and_masks,
    "blend into a frame": _blend_into_a_frame,
    "scores near underflow": _scores_near_underflow,
    "copy of a view": _copy_of_a_view,
}
# These must agree with the CPU to within the promised accuracy.
FLOATS: dict[str, Sample] = {
    "enlarged planes": _resize(_PLANES, "float32", (288, 384)),
    "shrunk pixels": _resize(_PIXELS, "float16", (100, 150)),
    "antialiased planes": _resize(_PLANES, "float32", (48, 64), antialias=True),
    "letterbox": _preprocess(fit="letterbox", swap_rb=True, antialias=False),
    "antialiased crop": _preprocess(fit="crop", antialias=True, dtype="float16"),
    "product with relu": _multiply(_PLANES, (16, 1, 1), "float32", activation="relu"),
    "product with swish": _multiply(_PIXELS, _PIXELS, "float16", activation="swish"),
    "complex product": _complex_multiply,
}
