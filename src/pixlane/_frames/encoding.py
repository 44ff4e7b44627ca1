"""How an image is written to a frame: the form of its planes, and the numbers that make YUV of RGB."""

from .._core.plans import Canvas, Encoding, Recolouring, Subsampling
from .._core.tensor import TensorInfo
from .formats import FORMATS
from .info import SHARES, FrameInfo, flips, subsampling_of

_LUMA_UNIT, _CHROMA_UNIT = 2**13, 2**14


def canvas_of(target: TensorInfo) -> Canvas:
    """`target` describes a frame, or else an HWC array."""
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
    """Where chroma lies in the upright image. An axis that is not halved has no siting."""
    halved, *shifts = subsampling_of(info)
    sited, repeated = ((y * halved[0], x * halved[1]) for y, x in shifts)
    return Subsampling(halved, sited, repeated)


def encoding_for(target: FrameInfo, blue_first: bool) -> Encoding:
    """A grey frame takes BT.601's luma, in the full range."""
    red, blue = SHARES[target.matrix or "bt601"]
    is_limited = target.color_range == "limited"
    luma_gain, chroma_gain = (219 / 255, 224 / 255) if is_limited else (1, 1)
    # Green takes what the others leave, so that the weights' errors cancel for greys.
    first, last = (round(share * luma_gain * _LUMA_UNIT) for share in (red, blue))
    luma = first, round(luma_gain * _LUMA_UNIT) - first - last, last
    half = chroma_gain * _CHROMA_UNIT / 2
    u, v = (round(-half * red / (1 - blue)), round(half)), (round(half), round(-half * blue / (1 - red)))
    if blue_first:
        return Encoding(luma[::-1], 16 * is_limited, (u[::-1], v[::-1]))
    return Encoding(luma, 16 * is_limited, (u, v))


def recolouring_for(target: TensorInfo, order: str, channels: int) -> Recolouring:
    """For pixels whose order is "rgb" or "bgr". An array as the target takes them as they are."""
    if not isinstance(target, FrameInfo):
        return Recolouring(channels)
    if target.matrix or (target.format == "gray" and channels > 1):
        return Recolouring(channels, encoding=encoding_for(target, order == "bgr"))
    return Recolouring(channels, swaps=channels > 1 and not target.format.startswith(order))
