"""What resize and preprocess share."""

from collections.abc import Hashable, Sequence
from typing import Any, cast

import numpy as np

from .. import _native
from .._core.arguments import LONGEST_SIDE
from .._core.arrays import AnyArray, ArrayLike, is_on_device
from .._core.cache import Recipe, cache
from .._core.dtypes import MOVABLE, DType, as_stored, require
from .._core.job import Job
from .._core.options import Options
from .._core.plans import Colours, Fitting, Pair, ResamplePlan
from .._core.tensor import Images, Layout, Quant, TensorInfo
from .._frames.frame import Frame, computed
from .._frames.info import FrameInfo
from . import presets
from .boxes import Boxes, as_boxes, items_for
from .filter import Request
from .fit import check_fits


class ResamplingOptions(Options):
    def __init__(self, request: Request) -> None:
        self.filter = chosen = presets.choose_filter(request)
        self.resamplings: dict[Hashable, _native.Resampling] = {}  # by all else that they depend on
        self.only_moves = chosen.interpolation == "nearest"
        self.dtypes = MOVABLE if self.only_moves else presets.filtered_dtypes(chosen)
        self.purpose = f" for {chosen.interpolation}" + (f" with like={chosen.like!r}" if chosen.like else "")

    @property
    def takes_any_boxes(self) -> bool:
        """Whether only their number changes a plan. Presets refuse some, and a multiple sizes by them."""
        return self.takes_any_size and not self.filter.like

    def admit(self, name: str, x: ArrayLike) -> AnyArray:
        if type(x) is np.ndarray or is_on_device(x) or isinstance(x, Frame):
            return x
        if isinstance(x, list | tuple) and x and isinstance(x[0], Frame):
            raise TypeError(f"{name} must be one Frame, got a list of them: preprocess takes such a list")
        return super().admit(name, x)

    def describe(self, name: str, x: AnyArray, layout: Layout | None, quant: Quant | None) -> TensorInfo:
        if isinstance(x, Frame):
            return x.info._checked(name, layout, quant)
        return super().describe(name, x, layout, quant)

    def confirm(self, name: str, x: AnyArray, info: TensorInfo) -> AnyArray:
        if isinstance(x, Frame) and self.filter.like and x.info._colours:
            # A preset needs the whole image. It is computed only now, when the plan has accepted its sizes.
            return computed(super().confirm(name, x, info))
        given = x.info._checked(name, info.layout, info.quant)._colours if isinstance(x, Frame) else None
        if given != self.colours_of(name, info):
            wanted = f"a Frame like {info}" if info._colours else "an array, or be described by frame.info"
            raise TypeError(f"{name} must be {wanted}, got {x.info if isinstance(x, Frame) else 'an array'}")
        return super().confirm(name, x, info)

    def colours_of(self, name: str, info: TensorInfo) -> Colours | None:
        """A preset takes frames converted whole."""
        if self.filter.like or not isinstance(info, FrameInfo):
            return None
        if self.filter.border == "constant" and info.matrix:
            raise ValueError(f"{name} is a YUV frame, which takes no constant border: use border='replicate'")
        return info._colours

    def check_dtype(self, name: str, dtype: DType) -> None:
        require(f"the dtype of {name}", dtype, self.dtypes, self.purpose)
        if self.filter.border == "constant" and not self.only_moves:
            as_stored("border_value", self.filter.border_value, dtype)

    def plan(self, *infos: TensorInfo, boxes: Boxes | None = None) -> ResamplePlan:
        raise NotImplementedError

    def result_size(self, how: Fitting, each: Sequence[Images], boxes: Boxes | None) -> tuple[int, Pair]:
        """The number of items in the result, and their height and width."""
        items = sum(images.items for images in each)
        if boxes is None:
            for name, images in zip(self.names_of(len(each)), each, strict=True):
                check_fits(how, name, images.size)
        else:
            if self.filter.sampling != "center" and self.filter.like is None:
                raise ValueError(
                    "box samples the centres of pixels, so it takes no align_corners or sampling='top_left'"
                )
            items = items_for(boxes, items)
            if self.filter.like:
                sizes = [images.size for images in each for _ in range(images.items)]
                presets.check_boxes(
                    self.filter, boxes, sizes if boxes.size and sizes else [(LONGEST_SIDE, LONGEST_SIDE)]
                )
        check_one_size(how, [images.size for images in each], boxes)
        if not how.multiple or (boxes is not None and not boxes.size):
            return items, how.size
        return items, _native.place(how, *each[0].size, boxes)[2]


def check_one_size(how: Fitting, sizes: Sequence[Pair], boxes: Boxes | None) -> None:
    if how.multiple and (len(set(sizes)) > 1 or (boxes is not None and boxes.size > 4)):
        raise ValueError(
            "a fit with multiple gives each image a size of its own, so it takes neither several boxes "
            "nor images of differing sizes"
        )


def is_one_for_all(each: Sequence[Images], boxes: Boxes | None) -> bool:
    return boxes is not None and boxes.ndim == 2 and sum(images.items for images in each) == 1


def run_with_boxes(model: Job | Recipe, arrays: tuple[ArrayLike, ...], box: Any, out: Any) -> Any:
    """Runs a job that is planned for these boxes, with an operator's options or a function's."""
    options, boxes = model.options, as_boxes("box", box)
    assert isinstance(options, ResamplingOptions)
    infos = model.infos if isinstance(model, Job) else model.infos(arrays := model.admit(arrays))

    def plan_after(last: Job | None) -> ResamplePlan:
        if last and options.takes_any_boxes and last.infos == infos:
            plan = cast(ResamplePlan, last.plan)
            if plan.boxes is not None and plan.boxes.shape == boxes.shape:
                return plan._replace(boxes=boxes)
        return options.plan(*infos, boxes=boxes)

    return model.latest.run(model, infos, (boxes,), plan_after, arrays, out)


def run(arguments: tuple[Any, ...], arrays: tuple[ArrayLike, ...], box: Any, out: Any) -> Any:
    return (
        cache.call(arguments, arrays, out)
        if box is None
        else run_with_boxes(cache.recipe(arguments), arrays, box, out)
    )
