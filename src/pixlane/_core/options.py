"""What each operator tells the shared machinery about itself."""

from __future__ import annotations

from typing import Any, ClassVar

from .arrays import AnyArray, ArrayLike, as_array, refuse_palette
from .plans import Plan
from .tensor import Quant, TensorInfo, as_quant


class Options:
    """An operator's checked arguments, apart from its arrays."""

    names: ClassVar[tuple[str, ...]] = ("x",)  # of the arrays
    only_moves = False
    stretches = False  # whether the size of an image changes only the lengths and steps in its plan

    def plan(self, *infos: TensorInfo) -> Plan:
        raise NotImplementedError

    def admit(self, name: str, x: ArrayLike) -> AnyArray:
        if not self.only_moves:
            refuse_palette(name, x)
        return as_array(name, x)

    def quants(self, quant: Any) -> tuple[Quant | None, ...]:
        """The function's `quant` argument, as one for each array."""
        return (as_quant("quant", quant), None)[: len(self.names)]
