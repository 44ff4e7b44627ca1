"""A plan bound to a device."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .. import _native
from . import devices
from .arrays import AnyArray, ArrayLike, is_on_device, planes_of
from .backend import opencl
from .calls import are_on_device, out_views, run_on_host
from .devices import DeviceLike
from .options import Options
from .plans import Plan
from .tensor import TensorInfo

if TYPE_CHECKING:
    from ..opencl.stream import Stream
    from ..opencl.tasks import Task

STREAMS_PER_JOB = 8


class Latest:
    """The job that was made for the last call's data, which a video often repeats."""

    __slots__ = ("known",)

    def __init__(self) -> None:
        self.known: tuple[Any, Job] | None = None

    def job_for(self, data: Any, make: Callable[[Job | None], Job]) -> Job:
        """`make` is given the last job, from which it may borrow."""
        known = self.known
        if known is None or known[0] != data:
            self.known = known = data, make(known[1] if known else None)
        return known[1]


class Job(_native.FastPath):
    """Runs one plan on any arrays of its shapes and dtypes."""

    __slots__ = ("device", "infos", "latest", "options", "plan", "tasks")

    def __init__(
        self, options: Options, infos: tuple[TensorInfo, ...], device: DeviceLike, plan: Plan | None = None
    ) -> None:
        """`plan` is for one call, whose data the options do not hold."""
        self.options, self.infos, self.device = options, infos, device
        self.tasks: dict[Stream, Task] = {}
        self.latest = Latest()
        self.plan = plan = plan or options.plan(*infos)
        _native.FastPath.__init__(self, plan.inputs, plan.outputs, devices.host_runner(plan, device))

    @property
    def kernel(self) -> str:
        return str(self.host.kernel)

    @property
    def outputs(self) -> tuple[TensorInfo, ...]:
        return self.plan.outputs

    def checked(self, arrays: tuple[ArrayLike, ...]) -> tuple[AnyArray, ...]:
        names = self.options.names_of(len(self.plan.inputs))
        if len(arrays) != len(names):
            raise TypeError(f"the operator takes {' and '.join(names)}, got {len(arrays)} arrays")
        return tuple(
            self.options.confirm(name, self.options.admit(name, x), info)
            for name, x, info in zip(names, arrays, self.plan.inputs, strict=True)
        )

    def run_slowly(self, arrays: tuple[ArrayLike, ...], out: Any) -> Any:
        for task in self.tasks.values() if arrays and is_on_device(planes_of(arrays[0])[0]) else ():
            if (results := opencl().run_if_plain(task, arrays, out)) is not None:
                return results
        arrays = self.checked(arrays)
        outs = () if out is None else out_views(out, self.plan.outputs)
        if are_on_device(arrays, outs, self.device):
            place = None if self.device in devices.ANY_DEVICE else devices.place_of(self.device)
            results = opencl().run_on_device(self.task_on(opencl().stream_for(arrays, place)), arrays, outs)
            return out if out is not None else tuple(results) if len(results) > 1 else results[0]
        return run_on_host(self.host, arrays, out, outs)

    def task_on(self, stream: Stream) -> Task:
        task = self.tasks.get(stream)
        if task is None:
            task = opencl().task_on(self.plan, stream)
            # A new dict, since other threads may be reading this one.
            self.tasks = dict([(stream, task), *self.tasks.items()][:STREAMS_PER_JOB])
        return task


class DeviceListJob(Job):
    """For lists of device arrays of any sizes, which its caller has admitted and compared with its own."""

    __slots__ = ()

    def checked(self, arrays: tuple[ArrayLike, ...]) -> tuple[AnyArray, ...]:
        return arrays
