"""Reads a Pillow image as it is to be shown. Pillow itself is never imported."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .formats import Plane
from .pillow_samples import samples_of
from .stored import UPRIGHT, Orientation, Stored

_SIXTEEN_BITS = ("I;16", "I;16B", "I;16L", "I;16N")
# These have no level that means white, so they cannot be shown.
_UNBOUNDED = ("I", "F")
# A palette goes to RGBA, since its entries may be transparent.
_CONVERSIONS = {
    "1": "L", "La": "LA", "P": "RGBA", "PA": "RGBA", "RGBa": "RGBA", "CMYK": "RGB", "YCbCr": "RGB",
    "LAB": "RGB", "HSV": "RGB",
}  # fmt: skip
_EXIF_ORIENTATION = 0x0112
_ORIENTATIONS = {
    2: (0, True),
    3: (180, False),
    4: (180, True),
    5: (90, True),
    6: (90, False),
    7: (270, True),
    8: (270, False),
}


def orientation(image: Any, name: str, overrides: dict[str, Any]) -> Orientation:
    _load(image)  # Loading turns a TIFF and drops its tag, so the tag is read afterwards.
    try:
        return _ORIENTATIONS.get(image.getexif().get(_EXIF_ORIENTATION), UPRIGHT)
    except Exception:  # Damaged EXIF raises SyntaxError, struct.error, ValueError and more.
        return UPRIGHT


def _load(image: Any) -> None:
    if image.format != "TIFF" or not image.tile:
        image.load()
        return
    # Given its file's name, Pillow maps an uncompressed TIFF, and scrambles one that needs a quarter turn.
    filename, image.filename = image.filename, ""
    try:
        image.load()
    finally:
        image.filename = filename


def is_grey(image: Any) -> bool:
    """Whether it has neither colour nor transparency."""
    return image.mode in _UNBOUNDED or (
        image.mode in ("1", "L", *_SIXTEEN_BITS) and image.info.get("transparency") is None
    )


def is_deep_grey(image: Any) -> bool:
    return image.mode in _SIXTEEN_BITS


def grey_samples(image: Any) -> NDArray[Any]:
    return samples_of(image.convert("L") if image.mode == "1" else image, may_share=True)


def read(image: Any, name: str, overrides: dict[str, Any], may_share: bool) -> Stored:
    if image.mode in _UNBOUNDED:
        raise ValueError(
            f"{name} is a Pillow image of mode {image.mode}, which does not say what level is white, so it "
            "cannot be made RGB: scale it to uint8 yourself, or preprocess it with one mean and a scale"
        )
    rotate, mirror = orientation(image, name, overrides)
    keywords = {"rotate": rotate, "mirror": mirror}
    converted = image.convert(_CONVERSIONS[image.mode]) if image.mode in _CONVERSIONS else image
    samples = samples_of(converted, may_share or converted is not image)
    if converted.mode == "LA":
        return Stored(samples[..., 0], "gray", keywords, samples[..., 1])
    if converted.mode in ("RGBA", "RGBX"):
        # Alpha is the top byte of a whole pixel, and NumPy scans those far faster than every fourth byte.
        is_opaque = converted.mode == "RGBX" or samples.view("<u4").min(initial=2**32 - 1) >> 24 == 255
        return Stored(samples, "rgba", keywords, None if is_opaque else samples[..., 3])
    alpha = _alpha_of_key(image, samples)
    if is_deep_grey(image):
        samples = ((samples.astype(np.uint32) + 128) // 257).astype(np.uint8)
    return Stored(samples, "rgb" if samples.ndim == 3 else "gray", keywords, alpha)


def _alpha_of_key(image: Any, samples: NDArray[Any]) -> Plane | None:
    """The transparency of an image that names one grey or colour as clear, as PNG's tRNS chunk does.

    Pillow scales a PNG's samples to 8 bits but not this key, so its own conversion to RGBA misses it.
    """
    if (named := image.info.get("transparency")) is None:
        return None
    key, pixels = np.ravel(named), np.atleast_3d(samples)
    if key.dtype.kind not in "iu" or len(key) != pixels.shape[2]:
        return None
    if image.mode == "1":
        key = 255 * (key != 0)
    elif image.mode == "RGB" and key.max() > 255:
        key = key >> 8
    elif image.mode == "L" and image.format == "PNG":
        key = key * _step_of_grey(samples, key[0])
    is_shown = np.any([pixels[..., channel] != level for channel, level in enumerate(key.tolist())], 0)
    return np.where(is_shown, np.uint8(255), np.uint8(0))


def _step_of_grey(samples: Plane, key: int) -> int:
    """What Pillow multiplied samples of 2 or 4 bits by. It forgets their depth once it has loaded them."""
    return next((step for step in (85, 17) if 0 < key * step <= 255 and not (samples % step).any()), 1)
