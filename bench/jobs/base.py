"""What every job offers, and how a result is judged."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bench.arrays import Array, Pair, as_nchw
from bench.timing import Call

FLOAT_ERROR = {
    "float16": 2**-11 + 2e-6,
    "float32": 2e-6,
    "complex64": 2e-6,
    "float64": 1e-13,
    "complex128": 1e-13,
}


class Neighbour(NamedTuple):
    """Another call of pixlane's, which says how long a job may take."""

    name: str
    call: Call
    allowance: float = 2  # The job may take this many times as long.


class Job(ABC):
    kind: ClassVar[str]  # the method of a peer that takes this job
    layout: str = "NCHW"
    neighbour: Neighbour | None = None

    @abstractmethod
    def ours(self) -> Call:
        """pixlane's plain function, ready to be called."""

    @property
    @abstractmethod
    def inputs(self) -> list[Array]: ...

    @abstractmethod
    def exact(self) -> Array:
        """The result before rounding, in the shape that `arrange` gives."""

    @cached_property
    def expected(self) -> Array:
        return self.exact()

    @property
    def dtype(self) -> np.dtype:
        return self.inputs[0].dtype

    def own_forms(self) -> dict[str, Call]:
        """Peers' calls that the job brings with it, by "peer: form"."""
        return {}

    def tolerance(self) -> float:
        """pixlane's documented accuracy, for data from `noise`."""
        return 0

    def traffic(self) -> Pair:
        """The bytes that must be read, and written."""
        return sum(x.nbytes for x in self.inputs), self.expected.size * self.dtype.itemsize

    def arrange(self, result: Any) -> Array:
        return as_nchw(result, self.layout)

    def check(self, result: Any) -> None:
        """Raise unless pixlane's result is right."""
        got = self.arrange(result)
        if (got.shape, got.dtype) != (self.expected.shape, self.dtype):
            raise AssertionError(f"got {got.dtype} {got.shape}, expected {self.dtype} {self.expected.shape}")
        error = self._errors(got).max()
        if not error <= self.tolerance() * (1 + 1e-9):
            raise AssertionError(f"off by {error:.3g}, where {self.tolerance():.3g} is allowed")

    def accepts(self, got: Array) -> bool:
        """Whether a peer did this job. It may round more coarsely than pixlane: a mean error of 1 in 127."""
        if (got.shape, got.dtype) != (self.expected.shape, self.dtype):
            return False
        return bool(self._errors(got).mean() <= float(abs(self.expected).max()) / 127)

    def _errors(self, got: Array) -> Array:
        return abs(np.subtract(got, self.expected, dtype=np.result_type(got, np.float64)))
