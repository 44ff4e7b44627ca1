"""Frame."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._core.arguments import Size, choice, flag, refusal
from .._core.dtypes import UINT8, DType
from .._core.foreign import for_caller
from .._core.plans import Pair
from .._native import StoredImage
from .._transfers import to_host
from . import from_pyav, loans
from .conversion import computed, laid_over
from .formats import FormatName, Plane, as_arrays
from .info import ColorRange, FrameInfo, Matrix, Siting, Target, Transfer
from .layouts import as_stored, laid_out, planes_in, read_only
from .readers import reader_of
from .stored import as_background

_NAMES = get_args(FormatName)
WHITE = (255, 255, 255)


class Frame(StoredImage):
    """An upright uint8 image, left as a camera or a decoder stored it. Nothing is computed or copied.

    Operators read its planes, and ``np.asarray(frame)`` computes the image. `resize`, `overlay` and `blend`
    also take a writable SDR frame of 8 bits as `out`.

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

    __slots__ = ("__weakref__", "_loan")
    _loan: loans.Loan  # Only a frame that views PyAV's buffers has this.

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
    def of(
        cls,
        source: Any,
        background: Sequence[int] | None = WHITE,
        *,
        writable: bool = False,
        **overrides: Any,
    ) -> Frame:
        """Describe a PyAV ``VideoFrame`` or a Pillow image, upright and in the colours that it declares.

        Transparency is laid over the RGB colour `background`, or dropped if that is None. A format that a
        `Frame` lacks is converted. `overrides` are keywords of `Frame`.

        The frame is read-only, since a decoder goes on reading what it has handed out. With `writable`, PyAV
        first gives `source` buffers of its own, and a `matrix` or `color_range` that is named is set on it. A
        source that would have to be copied or converted is then refused.
        """
        colour = background if background is WHITE else as_background(background)
        return frame_of("source", source, colour, overrides, cls, writable=flag("writable", writable))

    @property
    def planes(self) -> tuple[Any, ...]:
        """The views that the frame reads, as stored and in the order and form that `Frame` takes."""
        planes = planes_in(self._arrays, self._layout)
        return tuple(map(self._loan.lend, planes) if hasattr(self, "_loan") else planes)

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
        return np.asarray(to_host(computed(self)), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        keywords: dict[str, Any] = dict(self.info._arguments(), stored=self._layout.stored)
        format = keywords.pop("format")
        return functools.partial(Frame, **keywords), (tuple(map(for_caller, self._arrays)), format)

    def _over(self, arrays: Iterable[Any]) -> Frame:
        """The same frame, held by other arrays of the same shapes."""
        make, (_, format) = self.__reduce__()
        arrays = tuple(arrays)
        return self if all(map(operator.is_, arrays, self._arrays)) else make(arrays, format)

    def _copy(self) -> Frame:
        """The same image in memory of its own, for a frame on the host."""
        return Frame(
            [plane.copy() for plane in planes_in(self._arrays, self._layout)], **self.info._arguments()
        )

    def _become_copy_of(self, picture: Any) -> None:
        """For a frame whose buffers were given away. The picture has the same samples in its new ones."""
        keywords = self.info._arguments()
        del keywords["format"]
        copy = frame_of("source", picture, None, keywords)._copy()
        StoredImage.__init__(self, read_only(copy._arrays), copy._layout)

    def _stored_planes(self) -> list[Plane]:
        """Y, U and V, or else the one plane, for a frame on the host."""
        planes = [np.atleast_3d(plane) for plane in planes_in(self._arrays, self._layout)]
        return [view for _, view in as_stored(self.info, planes)]

    def _planes_overlap(self) -> bool:
        return any(np.shares_memory(*pair) for pair in combinations(planes_in(self._arrays, self._layout), 2))

    def __repr__(self) -> str:
        return f"<Frame of {self.info}>"


def frame_of(
    name: str,
    picture: Any,
    background: tuple[int, ...] | None,
    overrides: dict[str, Any],
    cls: type[Frame] = Frame,
    may_share: bool = False,
    writable: bool = False,
) -> Frame:
    if (reader := reader_of(picture)) is None:
        raise TypeError(
            refusal(name, "a PyAV VideoFrame or a Pillow image (for an array, call Frame itself)", picture)
        )
    if writable:
        _make_writable(name, picture, reader is from_pyav)
    data, format, keywords, alpha = reader.read(picture, name, overrides, may_share)
    frame = cls(data, format, **(keywords := keywords | overrides))
    # YUV is converted even where it is opaque, so that all the frames of a video have the same `info`.
    if alpha is not None and background is not None and (frame.info.matrix or alpha.min() < 255):
        if writable:
            raise ValueError(
                f"{name} cannot be writable, since its transparency would be laid over a background in a "
                "copy: pass background=None"
            )
        keywords.update(rotate=0, mirror=False, to="rgb")
        stored = Frame(data, format, **keywords)
        image = laid_over(stored, alpha[: stored.size[0], : stored.size[1]], background)
        frame = cls(image, "rgb", rotate=frame.info.rotate, mirror=frame.info.mirror, to=frame.info.to)
    elif reader is from_pyav:
        if writable:
            from_pyav.check_not_copied(picture, name, data)
            frame._is_untagged = from_pyav.set_tags(picture, overrides) and bool(frame.info.matrix)
        frame._loan = loans.loan_of(picture)
        frame._loan.add(frame, writable)
    if not writable:
        read_only(frame._arrays)
    return frame


def _make_writable(name: str, picture: Any, is_pyav: bool) -> None:
    if not is_pyav:
        raise ValueError(
            f"{name} cannot be writable, since Pillow gives only a copy of its pixels: write to an array, "
            "and make an image of that"
        )
    if picture.format.components:  # A frame on a device has none, and reading it says so.
        loans.make_writable(picture)
