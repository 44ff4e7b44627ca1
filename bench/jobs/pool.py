"""Pooling and unpooling jobs."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

import pixlane as px
from bench import reference
from bench.arrays import Array, Pair, as_nchw
from bench.jobs.base import Job
from bench.timing import Call


@dataclass
class Pool(Job):
    kind = "pool"
    x: Array
    layout: str = field()
    window: int | Pair = 2
    stride: int | Pair = 2
    padding: int | Pair = 0
    indices: bool = True

    @property
    def inputs(self) -> list[Array]:
        return [self.x]

    @property
    def nchw(self) -> Array:
        return as_nchw(self.x, self.layout)

    @property
    def options(self) -> dict[str, Any]:
        return {"window": self.window, "stride": self.stride, "padding": self.padding, "layout": self.layout}

    @property
    def pairs(self) -> list[Pair]:
        """The window, the stride and the padding, each down and across."""
        return [n if isinstance(n, tuple) else (n, n) for n in (self.window, self.stride, self.padding)]

    @cached_property
    def maxima(self) -> tuple[Array, Array]:
        return reference.max_pool(self.nchw, *self.pairs)

    def offsets(self, channels_last: bool) -> Array:
        return reference.item_offsets(self.maxima[1], self.nchw.shape[2:], channels_last)

    def ours(self) -> Call:
        return partial(px.max_pool, self.x, return_indices=self.indices, **self.options)

    def exact(self) -> Array:
        return self.maxima[0]

    def check(self, result: Any) -> None:
        super().check(result[0] if self.indices else result)
        if self.indices and not np.array_equal(self.arrange(result[1]), self.offsets(self.layout == "NHWC")):
            raise AssertionError("wrong indices")

    def traffic(self) -> Pair:
        read, written = super().traffic()
        return read, written + self.indices * 4 * self.expected.size


class Unpool(Job):
    kind = "unpool"

    def __init__(self, pool: Pool) -> None:
        self.pool, self.layout = pool, pool.layout
        self.size = pool.nchw.shape[2:]
        self.values = self.in_layout(pool.expected)
        self.indices = self.in_layout(pool.offsets(self.layout == "NHWC").astype(np.uint32))

    def in_layout(self, nchw: Array) -> Array:
        return np.ascontiguousarray(nchw.transpose(["NCHW".index(axis) for axis in self.layout]))

    @property
    def inputs(self) -> list[Array]:
        return [self.values, self.indices]

    def ours(self) -> Call:
        return partial(px.max_unpool, self.values, self.indices, size=self.size, **self.pool.options)

    def exact(self) -> Array:
        return reference.max_unpool(*self.pool.maxima, self.size)
