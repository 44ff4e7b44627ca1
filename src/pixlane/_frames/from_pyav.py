"""Reads a PyAV frame as it is to be shown. PyAV itself is never imported."""

import contextlib
import importlib
import sys
from fractions import Fraction
from itertools import repeat
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from .._core.dtypes import UINT8, UINT16
from .formats import FORMATS, FormatName, plane_shapes
from .info import SHARES
from .stored import UPRIGHT, Orientation, Stored

# FFmpeg's formats that are read where they lie.
_FORMATS: dict[str, FormatName] = {
    "yuv420p": "i420", "yuv422p": "i422", "yuv444p": "i444",
    "yuvj420p": "i420", "yuvj422p": "i422", "yuvj444p": "i444",
    "yuva420p": "i420", "yuva422p": "i422", "yuva444p": "i444",
    "yuv420p10le": "i010", "yuv422p10le": "i210", "yuv444p10le": "i410",
    "yuva420p10le": "i010", "yuva422p10le": "i210", "yuva444p10le": "i410",
    "p010le": "p010", "p012le": "p010", "p016le": "p010",
    "nv12": "nv12", "nv21": "nv21", "nv16": "nv16", "yuyv422": "yuyv", "uyvy422": "uyvy",
    "rgb24": "rgb", "bgr24": "bgr", "gray": "gray",
    "rgba": "rgba", "rgb0": "rgba", "bgra": "bgra", "bgr0": "bgra",
}  # fmt: skip
# libswscale cannot convert these, and older PyAV crashes when it is asked to.
_UNCONVERTIBLE = {"bgr4", "rgb4", "v30xbe", "x2bgr10be", "x2rgb10be", "xv30be", "y210be", "y212be", "y216be"}
_UNCONVERTIBLE_BEFORE_FFMPEG_8 = {"ayuv64be", "nv20be", "nv20le", "uyyvyy411", "xv36be"}
# libswscale's BILINEAR, FULL_CHR_H_INT, FULL_CHR_H_INP, ACCURATE_RND and BITEXACT. Older PyAV names only one.
_EXACT_CONVERSION = 0x2 | 0x2000 | 0x4000 | 0x40000 | 0x80000

# By AVColorSpace. FFmpeg takes an untagged frame for BT.601.
_MATRICES = {0: "bt601", 1: "bt709", 2: "bt601", 3: "bt601", 5: "bt601", 6: "bt601", 9: "bt2020"}
_COLORSPACES = {"bt601": 6, "bt709": 1, "bt2020": 9}
_JPEG_COLORSPACE, _UNTAGGED = 5, (0, 2, 3)
# By AVColorTransferCharacteristic and AVColorPrimaries.
_HDR_TRANSFERS, _BT2020_PRIMARIES = {16: "pq", 18: "hlg"}, 9
# By AVColorRange and AVChromaLocation.
_LIMITED_RANGE, _FULL_RANGE = 1, 2
_SITINGS = {1: "left", 2: "center", 3: "top_left"}


def orientation(frame: Any, name: str, overrides: dict[str, Any]) -> Orientation:
    """Reads the display matrix, which mirrors if its determinant is negative.

    PyAV's `rotation` is anticlockwise, whereas a Frame's is clockwise.
    """
    if not hasattr(frame, "rotation"):
        raise TypeError(f"{name} is a frame of PyAV {sys.modules['av'].__version__}: 14.1 or later is needed")
    a, b, _, c, d = _display_matrix(frame)
    if a * d == b * c:
        return UPRIGHT
    rotate, mirror = -frame.rotation % 360, a * d < b * c
    if rotate % 90 and "rotate" not in overrides:
        raise ValueError(
            f"{name} is turned by {rotate} degrees, which is no right angle: name rotate in Frame.of"
        )
    return (180 - rotate) % 360 if mirror and rotate % 180 == 0 else rotate, mirror


def _display_matrix(frame: Any) -> list[int]:
    """Returns the first five numbers of the frame's 3x3 display matrix, or of the identity if it has none."""
    # Before PyAV 18.1.1, `frame.side_data` makes a cycle that keeps the frame's pixels until a collection.
    kind = sys.modules["av.sidedata.sidedata"].SideDataContainer
    container = kind.__new__(kind)
    # Some also raise at side data that they cannot name, such as EXIF, but keep what came before it.
    with contextlib.suppress(ValueError):
        container.__init__(frame)
    matrix = container.get("DISPLAYMATRIX")
    numbers: list[int] = [1, 0, 0, 0, 1] if matrix is None else np.frombuffer(matrix, np.int32)[:5].tolist()
    return numbers


def is_grey(frame: Any) -> bool:
    """Whether it has neither colour nor transparency, and its samples can be shown as they are."""
    return (
        frame.format.name.startswith(("gray", "mono"))
        and getattr(frame, "color_trc", 0) not in _HDR_TRANSFERS
    )


def is_deep_grey(frame: Any) -> bool:
    return bool(frame.format.name.startswith(("gray", "ya")) and frame.format.components[0].bits > 8)


def grey_samples(frame: Any) -> NDArray[Any]:
    return _words(frame if frame.format.name.startswith("gray") else _converted(frame, "gray"))[0]


def read(frame: Any, name: str, overrides: dict[str, Any], may_share: bool) -> Stored:
    rotate, mirror = orientation(frame, name, overrides)
    size, source = (frame.height, frame.width), frame.format.name
    keywords: dict[str, Any] = {"size": size, "rotate": rotate, "mirror": mirror}
    keywords["transfer"] = overrides["transfer"] if "transfer" in overrides else _transfer(frame, name)
    is_hdr = keywords["transfer"] != "sdr"
    if source not in _FORMATS and (
        is_deep_grey(frame) or {part.bits for part in frame.format.components} == {32}
    ):
        return _reduced(frame, keywords)
    in_place = source in _FORMATS and (not is_hdr or FORMATS[_FORMATS[source]].is_yuv)
    target = source if in_place else _nearest_format(frame, name, is_hdr)
    form = FORMATS[format := _FORMATS[target]]
    if is_hdr and not _is_yuv(frame):  # Only YUV is mapped to SDR, so `_converted` makes it that.
        keywords.update(matrix="bt601", color_range="full")
    elif form.is_yuv:
        if frame.colorspace not in _MATRICES and "matrix" not in overrides:
            raise ValueError(
                f"{name} has colorspace {frame.colorspace}, which a Frame lacks: name a matrix in Frame.of"
            )
        matrix = "bt2020" if is_hdr and frame.colorspace in _UNTAGGED else _MATRICES.get(frame.colorspace)
        keywords.update(matrix=matrix, siting=_siting(frame))
        keywords.update(color_range="full" if _is_full_range(frame) else "limited")
    if source.startswith("yuv") and "msb" in source:  # libswscale spoils the last columns of these.
        return Stored(tuple(((plane >> 5) + 1) >> 1 for plane in _words(frame)), format, keywords)
    planes = (frame if target == source else _converted(frame, target)).planes
    views = tuple(map(_view, planes, plane_shapes(form, size), repeat(form.dtype)))
    if target.startswith("yuva"):
        alpha = _view(planes[3], (*size, 1), form.dtype)[..., 0]
        return Stored(views, format, keywords, alpha if form.dtype == UINT8 else _levels(alpha / 1023))
    return Stored(views, format, keywords, views[0][..., 3] if target in ("rgba", "bgra") else None)


def check_not_copied(frame: Any, name: str, data: Any) -> None:
    """Refuses a frame as writable if `read` gave that data, and it is not the frame's own."""
    if data[0].__array_interface__["data"] != (frame.planes[0].buffer_ptr, False):
        raise ValueError(
            f"{name} cannot be writable, since its format {frame.format.name} is read through a converted "
            "copy: write to a new frame instead"
        )


def set_tags(frame: Any, named: dict[str, Any]) -> bool:
    """Tags the frame with any `matrix` and `color_range` that are named. Returns whether it has no matrix."""
    matrix, is_untagged = named.get("matrix"), frame.colorspace in _UNTAGGED
    if matrix and (is_untagged or _MATRICES.get(frame.colorspace) != matrix):
        frame.colorspace = _COLORSPACES[matrix]
    if named.get("color_range"):
        frame.color_range = _FULL_RANGE if named["color_range"] == "full" else _LIMITED_RANGE
    return is_untagged and not matrix


def sharing_buffers(frame: Any) -> Any:
    """Returns a second frame that holds the same buffers. Only a filter graph makes one in every PyAV."""
    graph = importlib.import_module("av.filter").Graph()
    # Until it is collected, a graph keeps a pool of threads, and a forked child hangs when it frees that.
    # PyAV before 17.1 has no such setting, but frees its graphs at once.
    if hasattr(graph, "threads"):
        graph.threads = 1
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    source.link_to(graph.add("buffersink"))
    graph.configure()
    graph.push(frame)
    return graph.pull()


def _transfer(frame: Any, name: str) -> str:
    if not hasattr(frame, "color_trc"):
        if _MATRICES.get(frame.colorspace) == "bt2020":
            raise ValueError(
                f"{name} is BT.2020, so it may be HDR, but PyAV {sys.modules['av'].__version__} does not "
                "tell: upgrade PyAV, or name a transfer in Frame.of"
            )
        return "sdr"
    transfer = _HDR_TRANSFERS.get(frame.color_trc, "sdr")
    if transfer != "sdr" and frame.color_primaries not in (_BT2020_PRIMARIES, *_UNTAGGED):
        raise ValueError(
            f"{name} is HDR with color_primaries {frame.color_primaries}, which a Frame lacks: to read it "
            f"with BT.2020's, name transfer={transfer!r} in Frame.of"
        )
    return transfer


def _is_yuv(frame: Any) -> bool:
    form = frame.format
    return not (form.is_rgb or len(form.components) < 3 or form.name.startswith("xyz"))


def _is_full_range(frame: Any) -> bool:
    return bool(frame.format.name.startswith("yuvj") or frame.color_range == _FULL_RANGE)


def _siting(frame: Any) -> str:
    """Returns the siting that the frame declares. Without one, JPEG is centred and all else is left.

    Full-range H.264 has JPEG's formats too, so the colorspace that JPEG's decoder always sets is also tested.
    """
    is_jpeg = frame.format.name.startswith("yuvj") and frame.colorspace == _JPEG_COLORSPACE
    return _SITINGS.get(getattr(frame, "chroma_location", 0), "center" if is_jpeg else "left")


def _nearest_format(frame: Any, name: str, is_hdr: bool) -> str:
    """The one of `_FORMATS` that loses no chroma, colour or transparency. YUV keeps up to ten bits."""
    form, parts = frame.format, frame.format.components
    is_old = sys.modules["av"].library_versions["libswscale"][0] < 9
    if not parts or form.name in _UNCONVERTIBLE or (is_old and form.name in _UNCONVERTIBLE_BEFORE_FFMPEG_8):
        cause = "this FFmpeg cannot convert" if parts else "lies on a device: download the frame first"
        raise ValueError(f"{name} has the format {form.name}, which {cause}")
    has_alpha = form.has_palette or any(part.is_alpha for part in parts)
    if not is_hdr and not _is_yuv(frame):
        return "gray" if is_grey(frame) else "rgba" if has_alpha else "rgb24"
    chroma = {(2, 2): "420", (4, 2): "422"}.get((form.chroma_height(4), form.chroma_width(4)), "444")
    depth = "10le" if parts[0].bits > 8 or not _is_yuv(frame) else ""
    return f"yuv{'a' if has_alpha else 'j' if form.name.startswith('yuvj') else ''}{chroma}p{depth}"


def _converted(frame: Any, target: str) -> Any:
    """Converts to another of FFmpeg's formats. The matrix and range are kept, so only the storage changes."""
    is_limited = _is_yuv(frame) and not _is_full_range(frame)
    levels = _LIMITED_RANGE if is_limited else _FULL_RANGE
    # From PyAV 17 a conversion has threads, which before 18.1.1 can write over each other's rows.
    threads = {"threads": 1} if int(sys.modules["av"].__version__.split(".")[0]) >= 17 else {}
    return frame.reformat(
        format=target, interpolation=_EXACT_CONVERSION, src_colorspace="ITU601", dst_colorspace="ITU601",
        src_color_range=levels, dst_color_range=levels, **threads,
    )  # fmt: skip


def _reduced(frame: Any, keywords: dict[str, Any]) -> Stored:
    """Reads a frame without libswscale, which dithers deep grey, and mostly lacks or aborts on 32 bits."""
    words, white = np.dstack(_words(frame)), 2 ** frame.format.components[0].bits - 1
    shares = np.nan_to_num(words.astype(np.float32)) if words.dtype.kind == "f" else words / white
    alpha = _levels(shares[..., -1]) if shares.shape[2] % 2 == 0 else None
    colours = shares[..., : 1 if shares.shape[2] < 3 else 3]
    if keywords["transfer"] != "sdr":
        return Stored(
            _as_i410(colours), "i410", keywords | {"matrix": "bt2020", "color_range": "full"}, alpha
        )
    return Stored(_levels(colours), "gray" if colours.shape[2] == 1 else "rgb", keywords, alpha)


def _levels(shares: NDArray[Any]) -> NDArray[np.uint8]:
    return np.rint(255 * shares.clip(0, 1)).astype(np.uint8)  # type: ignore[no-any-return]


def _as_i410(colours: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Converts RGB or grey that runs from 0 to 1 into 10-bit planes of full-range BT.2020."""
    r, g, b = np.moveaxis(np.broadcast_to(1023 * colours.clip(0, 1), (*colours.shape[:2], 3)), 2, 0)
    red, blue = SHARES["bt2020"]
    luma = g + red * (r - g) + blue * (b - g)
    planes = luma, 512 + (b - luma) / (2 - 2 * blue), 512 + (r - luma) / (2 - 2 * red)
    return tuple(np.rint(plane).astype(UINT16) for plane in planes)


def _words(frame: Any) -> list[NDArray[Any]]:
    """A view of each component, for formats that give each a whole word and do not subsample."""
    form, planes = frame.format, frame.planes
    parts = form.components
    kind = "f" if form.name[:-2].endswith(("f16", "f32")) else "u"
    dtype = np.dtype(f"{'>' if form.is_big_endian else '<'}{kind}{(parts[0].bits + 7) // 8}")
    shape = frame.height, frame.width, 1 if form.is_planar else len(parts)
    return [
        _view(planes[part.plane], shape, dtype)[..., 0 if form.is_planar else at]
        for at, part in enumerate(parts)
    ]


def _view(plane: Any, shape: tuple[int, int, int], dtype: np.dtype[Any] = UINT8) -> NDArray[Any]:
    """Rows may run backwards, and PyAV's releases then differ in where a plane's buffer starts."""
    strides = plane.line_size, shape[2] * dtype.itemsize, dtype.itemsize
    if plane.line_size >= 0:
        return np.ndarray(shape, dtype, plane, 0, strides)
    top_row = plane.buffer_ptr - np.frombuffer(plane, np.uint8).ctypes.data
    return as_strided(np.ndarray(1, dtype, plane, top_row), shape, strides)
