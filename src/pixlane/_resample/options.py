"""What resize and preprocess share."""

from collections.abc import Sequence

from .. import _native
from .._core.arrays import AnyArray, ArrayLike, as_array
from .._core.dtypes import MOVABLE, DType, as_stored, require
from .._core.options import Options
from .._core.plans import Colours, Fitting, Pair, Ranks
from .._core.tensor import Images, TensorInfo
from .._frames.conversion import computed
from .._frames.frame import Frame
from .._frames.info import FrameInfo
from . import presets
from .boxes import has_box_list
from .filter import Request
from .fit import check_fits


class SamplingOptions(Options):
    """The options of an operator that samples arrays and frames."""

    takes_frames = True

    def admit(self, name: str, x: ArrayLike) -> AnyArray:
        if isinstance(x, list | tuple) and x and isinstance(x[0], Frame):
            raise TypeError(f"{name} must be one Frame, got a list of them: preprocess takes such a list")
        return super().admit(name, x)


class ResamplingOptions(SamplingOptions):
    def __init__(self, request: Request) -> None:
        self.filter = chosen = presets.choose_filter(request)
        self.only_moves = chosen.interpolation == "nearest"
        self.dtypes = MOVABLE if self.only_moves else presets.filtered_dtypes(chosen)
        self.purpose = f" for {chosen.interpolation}" + (f" with like={chosen.like!r}" if chosen.like else "")

    def needs_converting(self, x: AnyArray) -> bool:
        """A preset must see the pixels that its library would, so a frame is converted before it."""
        return (
            bool(self.filter.like and x.info._colours)
            if isinstance(x, Frame)
            else super().needs_converting(x)
        )

    def converted(self, x: AnyArray) -> AnyArray:
        if isinstance(x, Frame) and self.needs_converting(x):
            return as_array("x", computed(x))
        return super().converted(x)

    def colours_of(self, name: str, info: TensorInfo) -> Colours | None:
        if self.filter.like or not isinstance(info, FrameInfo):
            return None
        if self.filter.border == "constant" and info.matrix and info._colours:
            raise ValueError(f"{name} is a YUV frame, which takes no constant border: use border='replicate'")
        return info._colours

    def check_dtype(self, name: str, dtype: DType) -> None:
        require(f"the dtype of {name}", dtype, self.dtypes, self.purpose)
        if self.filter.border == "constant" and not self.only_moves:
            as_stored("border_value", self.filter.border_value, dtype)

    def result_size(self, how: Fitting, each: Sequence[Images], ranks: Ranks) -> tuple[int, Pair]:
        """The number of items in the result, and their height and width. A call's boxes may change those."""
        items = sum(images.items for images in each)
        if how.multiple and len({images.size for images in each}) > 1:
            raise ValueError(
                "a fit with multiple gives each image a size of its own, so it cannot take images of "
                "differing sizes"
            )
        if not ranks:
            for name, images in zip(self.names_of(len(each)), each, strict=True):
                check_fits(how, name, images.size)
            return items, _native.place(how, *each[0].size)[2] if how.multiple else how.size
        if self.filter.like:
            presets.check_takes_boxes(self.filter)
        elif self.filter.sampling != "center":
            raise ValueError(
                "box samples the centres of pixels, so it takes no align_corners or sampling='top_left'"
            )
        return 1 if has_box_list(ranks) else items, (1, 1) if how.multiple else how.size
