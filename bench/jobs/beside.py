"""A call that brings its own rivals: a peer's way to the same result, or a neighbouring call of pixlane's."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bench.arrays import Array, Pair
from bench.jobs.base import Job, Neighbour
from bench.timing import Call


@dataclass
class Beside(Job):
    kind = "beside"
    call: Call
    read: int  # bytes
    peer: list[Call] = field(default_factory=list)  # The fastest of these forms counts.
    neighbour: Neighbour | None = None
    reference: Call | None = None  # It gives the right result. By default the first rival does.
    mean_error: float = 0  # by which the result may differ from the reference

    @property
    def inputs(self) -> list[Array]:
        return []

    def ours(self) -> Call:
        return self.call

    def own_forms(self) -> dict[str, Call]:
        return {f"OpenCV: form {at}": form for at, form in enumerate(self.peer)}

    def exact(self) -> Array:
        return np.array((self.reference or next(iter(self.peer), None) or self.neighbour.call)())

    def traffic(self) -> Pair:
        return self.read, self.expected.nbytes

    def check(self, result: Any) -> None:
        got = np.array(result)  # The reference may write to the same memory.
        if got.squeeze().shape != self.expected.squeeze().shape:
            raise AssertionError(f"got shape {got.shape}, expected {self.expected.shape}")
        if np.array_equal(got.squeeze(), self.expected.squeeze()):
            return
        error = np.abs(np.subtract(got.squeeze(), self.expected.squeeze(), dtype=np.float32)).mean()
        if not error <= self.mean_error:
            raise AssertionError(f"off by {error:.3g} on average, where {self.mean_error:.3g} is allowed")
