"""Patches, the `out_layout` of `preprocess` for models that take a sequence of patches or tiles."""

import functools
from dataclasses import dataclass
from typing import Any, Literal

from .._core.arguments import choice, refusal, whole
from .._core.dtypes import DType
from .._core.plans import Pair, Patching
from .._core.tensor import Quant, TensorInfo, patched_info, result_info


@dataclass(frozen=True, init=False)
class Patches:
    """An `out_layout` of `preprocess` that cuts each image into square patches: ``(N, patches, length)``.

    Patches go row by row, in blocks of `merge` by `merge`. The tiles of a tiling model are large patches.

    Parameters
    ----------
    side : int
        A patch's height and width. ``side * merge`` must divide those of the result.
    order : {"CHW", "HWC"}
        The order within a patch.
    merge : int
        The patches along each side of a block, which go row by row before the next block's.
    repeat : int
        With CHW each channel stands this many times, where a video model would have its frames.
    """

    side: int
    order: Literal["CHW", "HWC"]
    merge: int
    repeat: int

    def __init__(
        self, side: int, *, order: Literal["CHW", "HWC"] = "CHW", merge: int = 1, repeat: int = 1
    ) -> None:
        vars(self).update(
            side=whole("side", side),
            order=choice("order", order, ("CHW", "HWC")),
            merge=whole("merge", merge),
            repeat=whole("repeat", repeat),
        )
        if self.order == "HWC" and self.repeat != 1:
            raise ValueError(refusal("repeat", "1 with order='HWC'", repeat))

    def __reduce__(self) -> tuple[Any, ...]:
        keywords: dict[str, Any] = {"order": self.order, "merge": self.merge, "repeat": self.repeat}
        return functools.partial(type(self), **keywords), (self.side,)

    @property
    def _patching(self) -> Patching:
        return Patching(self.side, self.merge, self.repeat)

    def _patch_shape(self, channels: int) -> tuple[int, ...]:
        return (channels * self.repeat * self.side**2,)

    def _result(self, items: int, channels: int, size: Pair, dtype: DType, quant: Quant | None) -> TensorInfo:
        if size[0] % (unit := self.side * self.merge) or size[1] % unit:
            raise ValueError(refusal("size", f"a multiple of side * merge, {unit}, for {self}", size))
        shape = (items, channels, *size) if self.order == "CHW" else (items, *size, channels)
        image = result_info(shape, dtype, f"N{self.order}", quant)
        count = size[0] * size[1] // self.side**2
        return patched_info((items, count, *self._patch_shape(channels)), image, self._patching)


class FramePatches(Patches):
    """CHW patches as ``(N, patches, channels, pixels)``, so that `out` can leave room for other frames."""

    def _patch_shape(self, channels: int) -> tuple[int, ...]:
        return channels, self.side**2
