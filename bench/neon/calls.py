"""Jobs outside the race. Their reference is the same call on the host, which must give the same bytes."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import pixlane as px
from bench.arrays import Array, noise
from bench.jobs import Call, Job, Maker


@dataclass
class Calls(Job):
    kind = "calls"
    call: Call
    opencv: Sequence[Call] = ()  # its forms

    def ours(self) -> Call:
        return self.call

    @property
    def inputs(self) -> list[Array]:
        return []

    @property
    def dtype(self) -> np.dtype:
        return self.expected.dtype

    def exact(self) -> Array:
        return self.arrange(self.call())

    def arrange(self, result: Any) -> Array:
        return np.asarray(result[0] if isinstance(result, tuple) else result)


def from_code(code: str, maker: Maker) -> Calls:
    """The last statement is the call, and the others prepare it."""
    *setup, last = ast.parse(code).body
    names = {"np": np, "px": px, "noise": partial(noise, maker.rng)}
    exec(ast.unparse(ast.Module(setup, [])), names)
    return Calls(eval(f"lambda: {ast.unparse(last)}", names))
