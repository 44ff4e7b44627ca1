"""Real, quantized and complex products."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import pixlane as px
from bench import reference
from bench.arrays import Array
from bench.jobs.base import FLOAT_ERROR, Job
from bench.timing import Call


@dataclass
class Multiply(Job):
    """`b` is broadcast to the shape of `a`."""

    kind = "multiply"
    a: Array
    b: Array
    scale: float = 1
    relu: bool = False
    quantized: bool = False
    out: Array | None = None
    b_first: bool = False  # in pixlane's call

    @property
    def inputs(self) -> list[Array]:
        return [self.a, self.b]

    @property
    def quants(self) -> list[tuple[float, int]]:
        """Scale and zero point of `a`, `b` and the result. A plain product can be put this way too."""
        if not self.quantized:
            return [(1.0, 0), (self.scale, 0), (1.0, 0)]
        lowest = int(np.iinfo(self.dtype).min) if self.dtype.itemsize == 1 else -128
        levels = 256**self.dtype.itemsize
        return [(0.047, lowest + 121), (1 / levels, lowest), (0.039, lowest + 130)]

    @property
    def is_transposed(self) -> bool:
        steps = [abs(step) for step, length in zip(self.a.strides, self.a.shape, strict=True) if length > 1]
        return steps != sorted(steps, reverse=True)

    def ours(self) -> Call:
        options: dict[str, Any] = {} if self.out is None else {"out": self.out}
        order = slice(None, None, -1 if self.b_first else 1)
        if self.dtype.kind == "c":
            return partial(px.complex_multiply, *self.inputs[order], **options)
        if self.relu:
            options["activation"] = "relu"
        if self.scale != 1:
            options["scale"] = self.scale
        if self.quantized:
            *operands, result = (px.Quant(*quant) for quant in self.quants)
            options.update(quant=tuple(operands[order]), out_quant=result)
        return partial(px.multiply, *self.inputs[order], **options)

    def exact(self) -> Array:
        wide = np.result_type(self.dtype, np.float64)
        (a_scale, a_zero), (b_scale, b_zero), (scale, zero) = self.quants
        real = (self.a.astype(wide) - a_zero) * (self.b.astype(wide) - b_zero) * (a_scale * b_scale)
        return reference.clamp((real.clip(0) if self.relu else real) / scale + zero, self.dtype)

    def tolerance(self) -> float:
        return FLOAT_ERROR.get(self.dtype.name, 0.52 if self.quantized else 0.5)

    def arrange(self, result: Any) -> Array:
        return result
