"""What an operator must know of a frame, and the conversion that follows from it."""

from __future__ import annotations

import inspect
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from .._core.arguments import Size, choice, flag, refusal, size_pair, whole
from .._core.dtypes import UINT8, DType
from .._core.plans import Colours, Pair, Subsampling
from .._core.tensor import Layout, Quant, TensorInfo
from .formats import FORMATS, FormatName

Matrix: TypeAlias = Literal["bt601", "bt709", "bt2020"]
ColorRange: TypeAlias = Literal["limited", "full"]
Siting: TypeAlias = Literal["left", "center", "top_left"]
Transfer: TypeAlias = Literal["sdr", "pq", "hlg"]
Target: TypeAlias = Literal["rgb", "bgr", "gray"]

# The shares of red and of blue in luma.
SHARES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
# Pillow's conversion to grey weighs red and blue by these 65536ths.
_PILLOW_GREY = Colours("grey", own=(19595, 7471))
# Each siting puts a chroma sample this many half pixels before the middle of its pixels, as (y, x).
_SHIFTS = {"left": (0, 1), "center": (0, 0), "top_left": (1, 1)}


@dataclass(frozen=True, init=False, repr=False)
class FrameInfo(TensorInfo):
    """The `TensorInfo` of a `Frame`, as ``frame.info`` gives it.

    Its parameters are those of `Frame`, so `size` is the size before turning. An operator that is configured
    with it takes every frame of that shape whose colours convert alike, wherever their planes lie.
    """

    # `dataclasses.replace` passes the constructor every field but those with init=False.
    shape: tuple[int, ...] = field(init=False)
    dtype: DType = field(init=False)
    layout: Layout | None = field(init=False)
    quant: Quant | None = field(init=False)
    format: FormatName
    size: Pair = field(compare=False)
    matrix: Matrix | None
    color_range: ColorRange | None
    siting: Siting
    rotate: int
    mirror: bool
    to: Target
    transfer: Transfer
    _converted: Colours | None = field(init=False, compare=False)

    def __init__(
        self,
        format: FormatName,
        size: Size,
        matrix: Matrix | None = None,
        color_range: ColorRange | None = None,
        siting: Siting = "left",
        rotate: int = 0,
        mirror: bool = False,
        to: Target = "rgb",
        transfer: Transfer = "sdr",
    ) -> None:
        format, size = choice("format", format, get_args(FormatName)), size_pair("size", size)
        transfer = choice("transfer", transfer, get_args(Transfer))
        if FORMATS[format].is_yuv:
            if matrix is None or color_range is None:
                raise ValueError(
                    f"matrix and color_range must be named for {format}, since a guess can be 37 levels off. "
                    "HD video is usually 'bt709' and 'limited', webcams and smaller video 'bt601' and "
                    "'limited', HDR video 'bt2020' and 'limited', and JPEG, phones and a Raspberry Pi's "
                    "stills and previews 'bt601' and 'full'"
                )
            matrix = choice("matrix", matrix, get_args(Matrix))
            color_range = choice("color_range", color_range, get_args(ColorRange))
        elif matrix is not None or color_range is not None:
            name, value = ("color_range", color_range) if matrix is None else ("matrix", matrix)
            raise ValueError(refusal(name, f"None for {format}, which is not YUV", value))
        elif transfer != "sdr":
            raise ValueError(refusal("transfer", f"'sdr' for {format}, which is not YUV", transfer))
        if (degrees := whole("rotate", rotate, -(2**24))) not in (0, 90, 180, 270):
            raise ValueError(refusal("rotate", "0, 90, 180 or 270 degrees clockwise", rotate))
        siting, to = choice("siting", siting, get_args(Siting)), choice("to", to, get_args(Target))
        shape = (*(size[::-1] if degrees % 180 else size), 1 if to == "gray" else 3)
        vars(self).update(shape=shape, dtype=UINT8, layout="HWC", quant=None)
        vars(self).update(format=format, size=size, matrix=matrix, color_range=color_range, siting=siting)
        vars(self).update(rotate=degrees, mirror=flag("mirror", mirror), to=to, transfer=transfer)
        colours = _colours_of(self)
        vars(self)["_converted"] = colours and colours._replace(turned=degrees % 180 != 0)

    @property
    def _colours(self) -> Colours | None:
        return self._converted

    def _arguments(self) -> dict[str, Any]:
        """Returns the constructor's arguments by name, in its order."""
        return {name: getattr(self, name) for name in _PARAMETERS}

    def __reduce__(self) -> tuple[Any, ...]:
        return FrameInfo, tuple(self._arguments().values())

    def __repr__(self) -> str:
        return f"FrameInfo{tuple(self._arguments().values())}"


_PARAMETERS = tuple(inspect.signature(FrameInfo).parameters)


def flips(info: FrameInfo) -> tuple[bool, bool]:
    """Says whether the upright image's rows run backwards in memory, and whether its columns do."""
    return info.rotate >= 180, (info.rotate in (90, 180)) != info.mirror


def letters(info: FrameInfo) -> str:
    """Names the three channels that a colour conversion reads, in the order that px_conversion takes them."""
    return "GRB" if not info.matrix else "YUV" if info.to == "bgr" else "YVU"


def _upright_shifts(info: FrameInfo, stored: Pair) -> Pair:
    """Converts chroma's shifts, in half pixels as (y, x), from the stored axes to the upright ones.

    Flipping an axis negates its shift. If the length is odd, it also adds a whole pixel, because the chroma
    sample that covers only one pixel then comes first.
    """
    axes = zip(stored[::-1] if info.rotate % 180 else stored, info.shape, flips(info), strict=False)
    y, x = (2 * (length % 2) - shift if flipped else shift for shift, length, flipped in axes)
    return y, x


def subsampling_of(info: FrameInfo) -> Subsampling:
    """Where chroma lies in the upright image."""
    down, across = FORMATS[info.format].halved
    halved = (across, down) if info.rotate % 180 else (down, across)
    return Subsampling(halved, _upright_shifts(info, _SHIFTS[info.siting]), _upright_shifts(info, (0, 0)))


def _colours_of(info: FrameInfo) -> Colours | None:
    """Returns the frame's colour conversion, or None if a view of its data is already the image.

    The numbers are in fixed point, as px_conversion in include/image.h describes.
    """
    if not info.matrix:
        return _PILLOW_GREY if info.to == "gray" and info.format != "gray" else None
    form, is_sdr, blue_first = FORMATS[info.format], info.transfer == "sdr", info.to == "bgr"
    # Deep samples are measured in 8-bit levels, where full-range white, 1023, is 255.75. It must become 255.
    full_range_gain = 1 if form.dtype == UINT8 else 255 / 255.75
    black, luma_gain, chroma_gain = (
        (16, 255 / 219, 255 / 224) if info.color_range == "limited" else (0, full_range_gain, full_range_gain)
    )
    # In SDR the bias includes half a level, so that the final shift rounds to nearest.
    gain, bias = round(luma_gain * 2**14), round((0.5 * is_sdr - black * luma_gain) * 2**6)
    luma = Colours("luma", gain, bias, deep=form.dtype != UINT8, spare_bits=form.spare_bits)
    if info.to == "gray" and is_sdr:
        return luma if black or luma.deep else None
    # `own` weighs each chroma plane in its own colour, red or blue, and `green` weighs both of them in green.
    first, last = SHARES[info.matrix][:: -1 if blue_first else 1]
    own = [2 * (1 - share) * chroma_gain * 2**13 for share in (first, last)]
    green = [-factor * share / (1 - first - last) for factor, share in zip(own, (first, last), strict=True)]
    return luma._replace(
        conversion="yuv_grey" if info.to == "gray" else "yuv",
        own=(round(own[0]), round(own[1])),
        green=(round(green[0]), round(green[1])),
        **subsampling_of(info)._asdict(),
        transfer=info.transfer,
        blue_first=blue_first,
    )
