"""What each operator tells the shared machinery about itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from .._native import StoredImage
from .arrays import AnyArray, ArrayLike, as_array, in_native_order, is_on_device, refuse_palette
from .calls import check_array
from .foreign import on_cuda
from .plans import Colours, Infos, Plan, Ranks
from .tensor import Layout, Quant, TensorInfo, as_quant, checked_info


class Options:
    """An operator's checked arguments, apart from its arrays and a call's data."""

    # What messages call the arrays.
    names: ClassVar[tuple[str, ...]] = ("x",)
    # Whether it reads a Frame's planes. If not, it is given the frame's image as an array.
    takes_frames: ClassVar[bool] = False
    # Whether its plan depends on all that a frame says of itself, such as the order of its channels.
    reads_frame_infos: ClassVar[bool] = False
    # Whether it moves values without computing with them, and so can take a palette image's indices.
    only_moves = False
    # One plan serves all images whose sides are at most this long. With 0, each size has a plan of its own.
    longest_free_side = 0

    def plan(self, infos: Infos, ranks: Ranks) -> Plan:
        """Checks that the options suit such arrays, and data of those ranks, and says what is to be done."""
        raise NotImplementedError

    def plan_into(self, infos: Infos, ranks: Ranks, frame: TensorInfo) -> Plan:
        """Like `plan`, for calls whose `out` is such a frame."""
        raise TypeError("out must be an array here: only resize, overlay and blend write to a Frame")

    def names_of(self, count: int) -> Sequence[str]:
        return self.names

    def admit_all(self, arrays: tuple[ArrayLike, ...], infos: Infos) -> tuple[AnyArray, ...]:
        """Admits each argument. `infos` are those that an operator was configured with, or else empty."""
        return tuple(map(self.admit, self.names_of(len(arrays)), arrays))

    def admit(self, name: str, x: ArrayLike) -> AnyArray:
        """Turns an argument into an array or a frame. It must let NumPy and device arrays pass unchanged."""
        if self.takes_frames and isinstance(x, StoredImage):
            return x
        if array := on_cuda(name, x):  # This comes first, since the search for palettes takes longer.
            return array
        if not self.only_moves:
            refuse_palette(name, x)
        return as_array(name, x)

    def describe(self, name: str, x: AnyArray, layout: Layout | None, quant: Quant | None) -> TensorInfo:
        if isinstance(x, StoredImage):
            return x._layout.info._checked(name, layout, quant)
        return checked_info(x.shape, x.dtype, layout, quant, name)

    def confirm(self, name: str, x: AnyArray, info: TensorInfo) -> AnyArray:
        """Refuses an admitted array or frame that is not the one that an operator was configured for."""
        given = self.describe(name, x, info.layout, info.quant) if isinstance(x, StoredImage) else None
        if (given and self.colours_of(name, given)) != self.colours_of(name, info):
            wanted = f"a Frame like {info}" if info._colours else "an array, or be described by frame.info"
            raise TypeError(f"{name} must be {wanted}, got {given or 'an array'}")
        return check_array(name, x, info)

    def needs_converting(self, x: AnyArray) -> bool:
        """Whether a runner cannot read this admitted input, or any other of its kind."""
        return not x.dtype.isnative and not is_on_device(x)

    def converted(self, x: AnyArray) -> AnyArray:
        """The input as a runner reads it. This may copy, so it comes only after all the checks."""
        return in_native_order(x) if self.needs_converting(x) else x

    def colours_of(self, name: str, info: TensorInfo) -> Colours | None:
        """The conversion that the plan applies to an input, if that is a frame that needs one."""
        return info._colours if self.takes_frames else None

    def quants(self, quant: Any) -> tuple[Quant | None, ...]:
        """Checks a function's `quant` argument, and returns what it says of the first few arrays."""
        return (as_quant("quant", quant),)
