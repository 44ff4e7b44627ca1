"""A plan bound to a device."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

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
    from .cache import Recipe

STREAMS_PER_JOB = 8


def _starts_on_device(arrays: tuple[ArrayLike, ...]) -> bool:
    return bool(arrays) and is_on_device(planes_of(arrays[0])[0])


class Latest:
    """For calls that bring data, such as boxes or a palette: the last job, which videos often repeat."""

    __slots__ = ("known",)

    def __init__(self) -> None:
        self.known: tuple[Any, Job] | None = None

    def run(
        self,
        model: Job | Recipe,
        infos: tuple[TensorInfo, ...],
        data: tuple[NDArray[Any] | None, ...],
        plan_after: Callable[[Job | None], Plan],
        arrays: tuple[ArrayLike, ...],
        out: Any,
    ) -> Any:
        """Runs where `model` would. For new data, `plan_after` is given the last job, to borrow from."""
        key = infos, [None if x is None else (x.shape, x.tobytes()) for x in data]
        last_key, last = self.known or (None, None)
        if last and last_key == key:
            return last.run(arrays, out)
        job = Job(model.options, infos, model.device, plan_after(last))
        if last and _starts_on_device(arrays) and last.infos == infos:
            for newest in islice(last.tasks, 1):  # with a task ready, the arrays take the short way
                job.task_on(newest)
        self.known = key, job
        return job.run(arrays, out)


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
        for task in self.tasks.values() if _starts_on_device(arrays) else ():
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
