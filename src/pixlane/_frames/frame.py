"""Frame."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._core.arguments import Size, choice, refusal
from .._core.arrays import is_on_device
from .._core.backend import opencl
from .._core.dtypes import UINT8, DType
from .._core.plans import Pair
from .._native import StoredImage
from .conversion import computed
from .formats import FormatName, as_arrays
from .info import ColorRange, FrameInfo, Matrix, Siting, Target, Transfer
from .layouts import laid_out
from .readers import reader_of
from .stored import as_background, laid_over

_NAMES = get_args(FormatName)
WHITE = (255, 255, 255)


class Frame(StoredImage):
    """An upright uint8 image, left as a camera or a decoder stored it. Nothing is computed or copied.

    `resize`, `preprocess` and `overlay` read its planes, and ``np.asarray(frame)`` computes the image.

    Parameters
    ----------
    data : tuple of planes, array or buffer
        The format's planes in its order, with any strides, and interleaved chroma as ``(h, w, 2)``. Or one
        array: ``(rows * 3 / 2, stride)`` for 4:2:0 and likewise for other planar formats,
        ``(rows, width, 2)`` for yuyv and uyvy, and HWC or HW for the rest. Or a flat buffer.
        Arrays may be on a device. If the rows of one array lie apart, as in ``buffer[:, :width]``, halved
        chroma planes are copied at once: pass the whole buffer and `size` instead.
    format : str
        "nv12", "nv21", "nv16", "i420", "yv12", "i422", "i444", "yuyv", "uyvy", "rgb", "bgr", "rgba", "bgra"
        or "gray", by the order in memory. A fourth channel is dropped. The deep formats hold uint16: "p010"
        is as nv12, with ten bits at the top, and "i010", "i210" and "i410" are as i420, i422 and i444, with
        ten bits at the bottom. Their flat buffers may also be bytes.
    size : (int, int), optional
        The visible height and width before turning. Flat or padded data needs it.
    stored : (int, int), optional
        The rows, and the stride in bytes, of a flat buffer that is padded. Chroma starts after all those
        rows, and a halved plane has half the stride.
    matrix : {"bt601", "bt709", "bt2020"}, optional
        YUV must name it, and other formats must not.
    color_range : {"limited", "full"}, optional
        Likewise.
    siting : {"left", "center", "top_left"}
        Where a chroma sample lies among its pixels, as stored.
    rotate : {0, 90, 180, 270}
        The clockwise turn that makes the image upright.
    mirror : bool
        Flip left and right, after that turn.
    to : {"rgb", "bgr", "gray"}
        The image's colours.
    transfer : {"sdr", "pq", "hlg"}
        The last two are HDR, in YUV of any depth and with BT.2020's primaries. The planes are filtered as
        they are, and then the result's pixels are mapped to SDR.
    """

    __slots__ = ()

    def __init__(
        self,
        data: Any,
        format: FormatName,
        *,
        size: Size | None = None,
        stored: Size | None = None,
        matrix: Matrix | None = None,
        color_range: ColorRange | None = None,
        siting: Siting = "left",
        rotate: int = 0,
        mirror: bool = False,
        to: Target = "rgb",
        transfer: Transfer = "sdr",
    ) -> None:
        arrays = as_arrays(data, format := choice("format", format, _NAMES))
        arrays, layout = laid_out(
            arrays, format, size, stored, matrix, color_range, siting, rotate, mirror, to, transfer
        )
        StoredImage.__init__(self, arrays, layout)

    @classmethod
    def of(cls, source: Any, background: Sequence[int] | None = WHITE, **overrides: Any) -> Frame:
        """Describe a PyAV ``VideoFrame`` or a Pillow image, upright and in the colours that it declares.

        Transparency is laid over the RGB colour `background`, or dropped if that is None. A format that a
        `Frame` lacks is converted. `overrides` are keywords of `Frame`.
        """
        return frame_of(
            "source", source, background if background is WHITE else as_background(background), overrides, cls
        )

    @property
    def info(self) -> FrameInfo:
        """What an operator is configured with."""
        return self._layout.info  # type: ignore[return-value]

    @property
    def shape(self) -> tuple[int, ...]:
        """The upright image's, as HWC."""
        return self.info.shape

    @property
    def size(self) -> Pair:
        """The upright image's height and width."""
        return self._layout.size

    @property
    def dtype(self) -> DType:
        """Always uint8, whatever the planes hold."""
        return UINT8

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a Frame's image must be computed, so it cannot be had with copy=False")
        image = computed(self)
        return np.asarray(opencl().to_host(image) if is_on_device(image) else image, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        keywords: dict[str, Any] = dict(self.info._arguments(), stored=self._layout.stored)
        format = keywords.pop("format")
        return functools.partial(Frame, **keywords), (self._arrays, format)

    def _over(self, arrays: Iterable[Any]) -> Frame:
        """The same frame, held by other arrays of the same shapes."""
        make, (_, format) = self.__reduce__()
        arrays = tuple(arrays)
        return self if all(map(operator.is_, arrays, self._arrays)) else make(arrays, format)

    def __repr__(self) -> str:
        return f"<Frame of {self.info}>"


def frame_of(
    name: str,
    picture: Any,
    background: tuple[int, ...] | None,
    overrides: dict[str, Any],
    cls: type[Frame] = Frame,
    may_share: bool = False,
) -> Frame:
    if (reader := reader_of(picture)) is None:
        raise TypeError(
            refusal(name, "a PyAV VideoFrame or a Pillow image (for an array, call Frame itself)", picture)
        )
    data, format, keywords, alpha = reader.read(picture, name, overrides, may_share)
    frame = cls(data, format, **(keywords := keywords | overrides))
    # YUV is converted even where it is opaque, so that all the frames of a video have the same `info`.
    if alpha is None or background is None or (not frame.info.matrix and alpha.min() == 255):
        return frame
    keywords.update(rotate=0, mirror=False, to="rgb")
    colours = np.asarray(Frame(data, format, **keywords))
    image = laid_over(colours, alpha[: len(colours), : colours.shape[1]], background)
    return cls(image, "rgb", rotate=frame.info.rotate, mirror=frame.info.mirror, to=frame.info.to)
