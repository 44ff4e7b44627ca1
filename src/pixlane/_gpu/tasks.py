"""Tasks, which each run one plan on one stream.

The caller has entered the stream. It passes sources that `Task.readable` has prepared, and targets that are
dense and aligned. A target overlaps no source, unless the task `works_in_place` and it is that very source.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.hardware import DeviceError, check_size
from .._core.plans import (
    Data,
)
from .._core.tensor import nbytes
from .._native import DeviceView, Runner
from . import copies
from .launch import Launch
from .pool import pool_work, unpool_work
from .product import product_work
from .stream import Stream
from .views import View, is_aligned
from .work import Depth, Work, deserves_a_build, needs_long_indices

_NO_INDICES = DeviceView(None, 0, (), (), np.dtype(np.uint32))


@functools.lru_cache(64)
def _scalar(stream: Stream, dtype: np.dtype[Any], value: bytes) -> DeviceView:
    return DeviceView(stream.constant(np.frombuffer(value, dtype)), 0, (), (), dtype)


class Task:
    """A task that launches one kernel, whose tables follow from the plan alone."""

    describe: Callable[..., Work]  # This is the planner, which turns the plan into the kernel's work.
    plainest_kernel: str  # This is what a job with an empty result reports, though it runs no kernel.
    works_in_place = False  # Whether the output may be an input.

    def __init__(self, stream: Stream, cpu: Runner, plan: Any = None) -> None:
        self.stream, self.cpu, self.plan = stream, cpu, plan or cpu.plan
        self.configure(())

    def configure(self, data: Data) -> None:
        """Plans the work for a call with that data, and refuses a job that the device cannot run."""
        outputs = self.cpu.outputs((), data) if data else self.plan.outputs
        sizes = [nbytes(info) for info in self.plan.inputs + outputs]
        self.reach, self.specialised = max(sizes), deserves_a_build(sum(sizes))
        check_size(self.stream.device, self.reach)
        self.work = self.work_for(data) if sizes[-1] else None
        self.launch: Launch | None = None
        tables = self.work.tables if self.work else ()
        # The host and the device each hold the tables.
        self.nbytes = 2 * sum(table.nbytes for table in tables if table is not None)
        if self.work:
            self.check_precision(self.work)

    def work_for(self, data: Data) -> Work | None:
        return self.describe(self.plan, self.specialised)

    def check_precision(self, work: Work) -> None:
        if work.macros.get("FP64") and not self.stream.device.has_fp64:
            dtypes = ", ".join(str(info.dtype) for info in self.plan.inputs + self.plan.outputs)
            raise DeviceError(
                f"{self.stream.device.name} has no float64 arithmetic, which this job on {dtypes} needs: "
                "use float32, or device='cpu'"
            )

    def readable(self, array: View) -> View:
        """Returns the array, or a copy of it if the kernel cannot read it where it lies."""
        return copies.dense(self.stream, array)

    def scalar(self, host: NDArray[Any]) -> View:
        """Returns a view of a 0-d host array's value on the device."""
        return _scalar(self.stream, host[()].dtype, host[()].tobytes())

    def uploaded(self, hosts: Sequence[NDArray[Any]]) -> Sequence[View]:
        return [self.stream.upload([host])[0] for host in hosts]

    @property
    def kernel(self) -> str:
        return f"{self.work.kernel if self.work else self.plainest_kernel}_{self.stream.backend}"

    def build(self) -> None:
        """Builds the kernel now, which the first run would do otherwise."""
        if self.work:
            self.built()

    def built(self) -> Launch:
        if self.launch is None:
            assert self.work is not None
            self.launch = Launch(self.stream, self.work, self.specialised, needs_long_indices(self.reach))
        return self.launch

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> None:
        """Enqueues the work. The targets must not be empty."""
        self.built()((*sources, *targets))


class TaskWithData(Task):
    """A task whose tables follow from each call's data. It keeps the last ones, since videos repeat them."""

    known_data: list[Any] | None = None

    def work_for(self, data: Data) -> Work:
        return self.describe(self.cpu, data, self.specialised)

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> None:
        values = [None if x is None else (x.shape, x.tobytes()) for x in data]
        if values and values != self.known_data:
            self.known_data = None  # If configuring fails, the tables suit no data.
            self.configure(data)
            self.known_data = values
        super().run(sources, data, targets)


class Product(Task):
    describe = staticmethod(product_work)
    plainest_kernel = "product"
    works_in_place = True


class Pooling(Task):
    describe = staticmethod(pool_work)
    plainest_kernel = "pool"

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> None:
        self.built()((sources[0], targets[0], targets[1] if len(targets) == 2 else _NO_INDICES))


class Unpooling(Task):
    describe = staticmethod(unpool_work)
    plainest_kernel = "unpool"

    def run(self, sources: Sequence[View], data: Data, targets: Sequence[View]) -> None:
        if not self.plan.check:
            self.built()((*sources, *targets), [None])
            return
        stream = self.stream
        strayed = stream.take_flag()
        self.built()((*sources, *targets), [strayed])
        if stream.is_set(strayed):
            indices = sources[1]
            raise self.plan.index_error(stream.download(indices, np.empty(indices.shape, indices.dtype)))


class ItemsTask(Task):
    """A task whose kernel reads sources of any strides, and makes as many items as a call's data asks for."""

    def __init__(self, stream: Stream, cpu: Runner) -> None:
        super().__init__(stream, cpu)
        (output,), plan = self.plan.outputs, self.plan
        # Only one item of the result counts, so that the number of items does not decide the build.
        item_bytes = nbytes(output) // max(Depth.of(output).items, 1)
        self.specialised = deserves_a_build(sum(map(nbytes, plan.inputs)) + item_bytes)

    def work_for(self, data: Data) -> None:
        """There is no single work, since each subclass has a launch for each kind of input."""

    def readable(self, array: View) -> View:
        return array if is_aligned(self.stream, array) else super().readable(array)

    def uploaded(self, hosts: Sequence[NDArray[Any]]) -> Sequence[View]:
        return self.stream.upload(hosts)
