"""The cache of jobs behind the functions."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from .. import _native
from .arrays import AnyArray, ArrayLike, are_device_arrays
from .devices import means_cpu, resolve
from .job import DeviceListJob, Job, Latest
from .options import Options
from .tensor import TensorInfo, as_layout

CACHED_JOBS = 256
CACHED_BYTES = 32 << 20


class Recipe:
    """A function's checked arguments, which make a job for arrays of any shape."""

    def __init__(self, kind: type[Options], layout: Any, quant: Any, device: Any, *options: Any) -> None:
        self.options = kind(*options)
        self.layout, self.quants = as_layout(layout), self.options.quants(quant)
        self.device = resolve(device)
        # What the cache cannot find by shapes: host images of new sizes, lists of device images of new sizes,
        # and calls with boxes.
        self.for_any_size: _native.Resampler | None = None
        self.for_device_lists: Job | None = None
        self.latest = Latest()

    def admit(self, arrays: tuple[ArrayLike, ...]) -> tuple[AnyArray, ...]:
        if are_device_arrays(arrays):
            return arrays
        return tuple(map(self.options.admit, self.options.names_of(len(arrays)), arrays))

    def infos(self, arrays: tuple[AnyArray, ...]) -> tuple[TensorInfo, ...]:
        described = zip_longest(self.options.names_of(len(arrays)), arrays, self.quants)
        return tuple([self.options.describe(name, x, self.layout, quant) for name, x, quant in described])

    def job(self, arrays: tuple[AnyArray, ...]) -> Job:
        return Job(self.options, self.infos(arrays), self.device)

    def are_like_list(self, arrays: tuple[AnyArray, ...], job: Job) -> bool:
        """Whether these are device arrays that differ from the job's only in size."""
        return are_device_arrays(arrays) and self.options.differ_only_in_size(arrays, job.plan.inputs)

    def job_at_first_sight(self, arrays: tuple[AnyArray, ...]) -> Job:
        """One that the cache will not keep. It is noted here if it can serve other sizes."""
        if self.options.takes_any_size and len(arrays) > 1 and are_device_arrays(arrays):
            self.for_device_lists = listed = DeviceListJob(self.options, self.infos(arrays), self.device)
            return listed
        job = self.job(arrays)
        if self.options.takes_any_size and isinstance(job.host, _native.Resampler) and means_cpu(self.device):
            self.for_any_size = job.host
        return job


cache = _native.Cache(Recipe, CACHED_JOBS, CACHED_BYTES)
