"""What each operator tells the shared machinery about itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from .arrays import AnyArray, ArrayLike, as_array, refuse_palette
from .calls import check_array
from .plans import Plan
from .tensor import Layout, Quant, TensorInfo, as_quant, checked_info


class Options:
    """An operator's checked arguments, apart from its arrays."""

    names: ClassVar[tuple[str, ...]] = ("x",)  # of the arrays
    only_moves = False
    takes_any_size = False  # the sizes of its images change nothing that Python plans

    def plan(self, *infos: TensorInfo) -> Plan:
        raise NotImplementedError

    def names_of(self, count: int) -> Sequence[str]:
        return self.names

    def admit(self, name: str, x: ArrayLike) -> AnyArray:
        """Arrays of NumPy and of a device pass as they are, so callers may leave them out."""
        if not self.only_moves:
            refuse_palette(name, x)
        return as_array(name, x)

    def describe(self, name: str, x: AnyArray, layout: Layout | None, quant: Quant | None) -> TensorInfo:
        return checked_info(x.shape, x.dtype, layout, quant, name)

    def confirm(self, name: str, x: AnyArray, info: TensorInfo) -> AnyArray:
        """Refuses an admitted array that is not as it was described."""
        return check_array(name, x, info)

    def differ_only_in_size(self, arrays: tuple[AnyArray, ...], infos: tuple[TensorInfo, ...]) -> bool:
        """Whether device arrays differ from a plan's inputs only in sizes that need no refusal."""
        return False

    def quants(self, quant: Any) -> tuple[Quant | None, ...]:
        """The function's `quant` argument, for the first arrays."""
        return (as_quant("quant", quant),)
