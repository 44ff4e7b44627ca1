"""What PyAV and Pillow say of their images. Neither is imported."""

import sys
from typing import Any, TypeAlias

import numpy as np

from .._core.arguments import refusal
from .._core.arrays import pillow_mode
from .formats import FORMATS, FormatName, Plane, plane_shapes

Description: TypeAlias = tuple[Any, FormatName, dict[str, Any]]

_FFMPEG_FORMATS: dict[str, FormatName] = {
    "yuv420p": "i420", "yuv422p": "i422", "yuv444p": "i444",
    "yuvj420p": "i420", "yuvj422p": "i422", "yuvj444p": "i444",
    "nv12": "nv12", "nv21": "nv21", "nv16": "nv16", "yuyv422": "yuyv", "uyvy422": "uyvy",
    "rgb24": "rgb", "bgr24": "bgr", "gray": "gray",
    "rgba": "rgba", "rgb0": "rgba", "bgra": "bgra", "bgr0": "bgra",
}  # fmt: skip
# By AVColorSpace. FFmpeg takes an untagged frame for BT.601.
_FFMPEG_MATRICES = {0: "bt601", 1: "bt709", 2: "bt601", 5: "bt601", 6: "bt601", 9: "bt2020"}
_FFMPEG_FULL_RANGE = 2

_PILLOW_FORMATS: dict[str, FormatName] = {"L": "gray", "RGB": "rgb", "RGBA": "rgba", "RGBX": "rgba"}
# A palette goes to RGBA, since Pillow warns when RGB would lose its transparency.
_PILLOW_CONVERSIONS = {
    "1": "L", "LA": "L", "La": "LA", "P": "RGBA", "PA": "RGBA", "RGBa": "RGBA", "CMYK": "RGB", "YCbCr": "RGB",
    "LAB": "RGB", "HSV": "RGB",
}  # fmt: skip
_EXIF_ORIENTATION = 0x0112
_TURNS = {
    2: (0, True),
    3: (180, False),
    4: (180, True),
    5: (90, True),
    6: (90, False),
    7: (270, True),
    8: (270, False),
}


def orientation_of(image: Any) -> tuple[int, bool]:
    """The turn and the mirroring that make a Pillow image upright."""
    image.load()  # which turns a TIFF, and drops its tag
    return _TURNS.get(image.getexif().get(_EXIF_ORIENTATION), (0, False))


def describe(source: Any, overrides: dict[str, Any]) -> Description:
    if pillow_mode(source):
        return _of_pillow(source)
    if isinstance(source, getattr(sys.modules.get("av"), "VideoFrame", ())):
        return _of_pyav(source, overrides)
    raise TypeError(
        refusal("source", "a PyAV VideoFrame or a Pillow image (for an array, call Frame itself)", source)
    )


def _of_pillow(image: Any) -> Description:
    rotate, mirror = orientation_of(image)
    while image.mode in _PILLOW_CONVERSIONS:
        image = image.convert(_PILLOW_CONVERSIONS[image.mode])
    if image.mode not in _PILLOW_FORMATS:
        raise ValueError(
            f"source must have 8 bits or 1 bit a sample, got a Pillow image of mode {image.mode}"
        )
    return np.asarray(image), _PILLOW_FORMATS[image.mode], {"rotate": rotate, "mirror": mirror}


def _of_pyav(frame: Any, overrides: dict[str, Any]) -> Description:
    if (name := frame.format.name) not in _FFMPEG_FORMATS:
        raise ValueError(
            f"source has the format {name}, which a Frame lacks: pass frame.reformat(format='yuv420p')"
        )
    format, size = _FFMPEG_FORMATS[name], (frame.height, frame.width)
    rotate, mirror = _orientation_of_video(frame)
    if rotate % 90 and "rotate" not in overrides:
        raise ValueError(f"source is turned by {rotate} degrees, which is no right angle: name rotate")
    keywords: dict[str, Any] = {"size": size, "rotate": rotate, "mirror": mirror}
    if FORMATS[format].is_yuv:
        if frame.colorspace not in _FFMPEG_MATRICES and "matrix" not in overrides:
            raise ValueError(f"source has colorspace {frame.colorspace}, which a Frame lacks: name a matrix")
        is_jpeg = name.startswith("yuvj")
        keywords["matrix"] = _FFMPEG_MATRICES.get(frame.colorspace)
        keywords["color_range"] = "full" if is_jpeg or frame.color_range == _FFMPEG_FULL_RANGE else "limited"
        keywords["siting"] = "center" if is_jpeg else "left"
    return tuple(map(_view_of_plane, frame.planes, plane_shapes(FORMATS[format], size))), format, keywords


def _view_of_plane(plane: Any, shape: tuple[int, int, int]) -> Plane:
    stride = plane.line_size
    return np.ndarray(shape, np.uint8, plane, max(-stride, 0) * (shape[0] - 1), (stride, shape[2], 1))


def _orientation_of_video(frame: Any) -> tuple[int, bool]:
    """PyAV's `rotation` is anticlockwise. A display matrix with a negative determinant mirrors."""
    rotate, matrix = -frame.rotation % 360, frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(matrix, np.int32)[:5].tolist()
    return ((180 - rotate) % 360 if rotate % 180 == 0 else rotate, True) if a * d < b * c else (rotate, False)
