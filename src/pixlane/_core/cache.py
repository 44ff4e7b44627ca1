"""The cache of jobs behind the functions."""

from __future__ import annotations

from typing import Any

from .. import _native
from .arguments import LONGEST_SIDE
from .arrays import AnyArray, ArrayLike
from .devices import means_cpu, resolve
from .job import Job
from .options import Options
from .tensor import Quant, TensorInfo, as_layout, checked_info

CACHED_JOBS = 256
CACHED_BYTES = 32 << 20


class Recipe:
    """A function's checked arguments, which make a job for arrays of any shape."""

    def __init__(self, kind: type[Options], layout: Any, quant: Any, device: Any, *options: Any) -> None:
        self.options = kind(*options)
        self.layout, self.quants = as_layout(layout), self.options.quants(quant)
        self.device = resolve(device)
        self.stretcher: _native.Stretcher | None = None

    def admit(self, arrays: tuple[ArrayLike, ...]) -> tuple[AnyArray, ...]:
        return tuple(map(self.options.admit, self.options.names, arrays))

    def job(self, arrays: tuple[AnyArray, ...]) -> Job:
        infos = tuple(map(self.describe, self.options.names, arrays, self.quants))
        job = Job(self.options, infos, self.device)
        if self.options.stretches and isinstance(job.host, _native.Resampler) and means_cpu(self.device):
            # An image of more bytes may have too long a side.
            self.stretcher = _native.Stretcher(job.host, LONGEST_SIDE)
        return job

    def describe(self, name: str, array: AnyArray, quant: Quant | None) -> TensorInfo:
        return checked_info(array.shape, array.dtype, self.layout, quant, name)


cache = _native.Cache(Recipe, CACHED_JOBS, CACHED_BYTES)
