"""Describes how an image is written to a frame: its planes' layout, and the RGB to YUV coefficients."""

from .._core.plans import Canvas, Encoding, Recolouring, Subsampling
from .._core.tensor import TensorInfo
from .formats import FORMATS
from .info import SHARES, FrameInfo, flips, subsampling_of

_LUMA_UNIT, _CHROMA_UNIT = 2**13, 2**14


def canvas_of(target: TensorInfo) -> Canvas:
    """Returns the plane layout of `target`, which describes a frame or an HWC array."""
    height, width, channels = target.shape
    if not isinstance(target, FrameInfo):
        return Canvas((height, width), 1, channels)
    form = FORMATS[target.format]
    cosited = target.siting == "top_left", target.siting != "center"
    return Canvas(
        (height, width),
        planes=3 if form.is_yuv else 1,
        channels=1 if "Y" in form.order else 3,
        has_alpha="A" in form.order,
        turned=target.rotate % 180 != 0,
        flipped=flips(target),
        halved=form.halved,
        cosited=cosited,
    )


def chroma_of(info: FrameInfo) -> Subsampling:
    """Returns where chroma lies in the upright image. An axis that is not halved has no siting."""
    halved, *shifts = subsampling_of(info)
    sited, repeated = ((y * halved[0], x * halved[1]) for y, x in shifts)
    return Subsampling(halved, sited, repeated)


def encoding_for(target: FrameInfo, blue_first: bool) -> Encoding:
    """Returns the fixed-point RGB to YUV coefficients. A grey frame takes full-range BT.601 luma."""
    red, blue = SHARES[target.matrix or "bt601"]
    is_limited = target.color_range == "limited"
    luma_gain, chroma_gain = (219 / 255, 224 / 255) if is_limited else (1, 1)
    # Green's weight is the remainder, so that the three rounding errors cancel for greys.
    first, last = (round(share * luma_gain * _LUMA_UNIT) for share in (red, blue))
    luma = first, round(luma_gain * _LUMA_UNIT) - first - last, last
    half = chroma_gain * _CHROMA_UNIT / 2
    u, v = (round(-half * red / (1 - blue)), round(half)), (round(half), round(-half * blue / (1 - red)))
    if blue_first:
        return Encoding(luma[::-1], 16 * is_limited, (u[::-1], v[::-1]))
    return Encoding(luma, 16 * is_limited, (u, v))


def recolouring_for(target: TensorInfo, order: str, channels: int) -> Recolouring:
    """Says how pixels in "rgb" or "bgr" `order` become the target's. An array takes them unchanged."""
    if not isinstance(target, FrameInfo):
        return Recolouring(channels)
    if target.matrix or (target.format == "gray" and channels > 1):
        return Recolouring(channels, encoding=encoding_for(target, order == "bgr"))
    return Recolouring(channels, swaps=channels > 1 and not target.format.startswith(order))
