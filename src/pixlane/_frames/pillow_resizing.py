"""Resizes or warps the Pillow images whose stored samples cannot be filtered one channel at a time."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _exports
from .._core.arrays import as_array, pillow_modes
from .._native import StoredImage

Resizer: TypeAlias = Callable[..., Any]  # `resize` or `warp`, which is passed in because it calls this module


def special_mode(x: object, layout: str | None) -> str | None:
    """The mode of an image, or of a list of them, if it is one that `resize_image` is needed for."""
    modes = pillow_modes(x)
    if not (special := modes & {"LAB", "LA", "RGBA"}) or layout in ("CHW", "NCHW"):
        return None
    if len(modes) > 1:
        raise ValueError(
            f"x must not mix {min(special)} images with others, which are filtered differently, "
            f"got {sorted(modes)}"
        )
    return special.pop()


def resize_image(resize: Resizer, mode: str, x: Any, out: Any, **options: Any) -> Any:
    if isinstance(out, StoredImage):
        raise TypeError(f"x must be RGB or grey to be written to a Frame, got mode {mode}: pass Frame.of(x)")
    return (_resize_lab if mode == "LAB" else _resize_with_alpha)(resize, as_array("x", x), out, **options)


def _resize_lab(resize: Resizer, samples: NDArray[Any], out: Any, border_value: Any, **options: Any) -> Any:
    """Pillow gives a and b as signed bytes. Like Pillow, this filters them moved up by 128."""
    moved = samples ^ np.array([0, 128, 128], np.uint8)
    result = resize(moved, out=out, border_value=border_value, **options)
    # The border of a and b moves with them, and that of L does not.
    signed = resize(moved, border_value=(np.asarray(border_value, float) + 128) % 256, **options)
    np.asarray(result)[..., 1:] = np.asarray(signed)[..., 1:] ^ 128
    return result


def _resize_with_alpha(resize: Resizer, samples: NDArray[Any], out: Any, **options: Any) -> Any:
    """Weighs each colour by its alpha, so that the colours of clear pixels do not show."""
    # This checks every argument, and is already the answer wherever the weights change nothing.
    result = resize(samples, out=out, **options)
    only_moves = options["interpolation"] == "nearest" or np.array_equal(result, samples)
    is_opaque = samples[..., -1].min(initial=255) == 255 and options["border"] != "constant"
    if not (only_moves or is_opaque or options.get("quant")):
        weigh = _weighed_in_bytes if options.get("like") else _weighed_in_floats
        np.asarray(result)[...] = weigh(resize, samples, **options)
    return result


def _premultiplied(samples: NDArray[Any], **arithmetic: Any) -> NDArray[Any]:
    multiply: Any = _exports.load("multiply")
    products: NDArray[Any] = multiply(samples, samples[..., -1:], device="cpu", **arithmetic)
    products[..., -1] = samples[..., -1]
    return products


def _weighed_in_floats(resize: Resizer, samples: NDArray[Any], border_value: Any, **options: Any) -> Any:
    sums = resize(_premultiplied(samples, dtype=np.float32), **options)
    border = np.broadcast_to(np.asarray(border_value, np.float32), samples.shape[-1:])
    if border[-1]:  # The border's colour is weighed too, by its own alpha.
        outside = resize(np.zeros_like(samples[..., :1], np.float32), border_value=border[-1], **options)
        sums[..., :-1] += outside * border[:-1]
        sums[..., -1:] += outside
    weights = sums[..., -1:]
    sums[..., :-1] /= np.where(weights > 0.5, weights, np.inf)  # A pixel that ends up clear is black.
    return np.rint(sums).clip(0, 255)


def _weighed_in_bytes(resize: Resizer, samples: NDArray[Any], border_value: float, **options: Any) -> Any:
    """Pillow's own steps, with their rounding: to RGBa or La, the filter, and back."""
    result = resize(_premultiplied(samples, scale=1 / 255), **options)
    sums, weights = result[..., :-1], result[..., -1:]
    sums[...] = np.minimum(sums.astype(np.uint16) * 255 // np.where(weights == 0, 255, weights), 255)
    if border_value:  # Padding is added last, since it would not come back unchanged from that rounding.
        result += resize(np.zeros_like(samples[..., :1]), border_value=border_value, **options)
    return result
