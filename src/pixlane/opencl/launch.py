"""Launches of kernels."""

from collections.abc import Sequence
from typing import Any

import pyopencl as cl

from .._core.hardware import DeviceError
from . import drivers, programs
from .stream import Stream
from .views import View
from .work import Work, divide_up


class Launch:
    """A `Work` that is ready to run: its kernel is built, and its tables are on the device."""

    def __init__(self, stream: Stream, work: Work, specialised: bool, has_long_indices: bool) -> None:
        self.checks_loops = drivers.limits_loops(stream.handle) and programs.has_long_loops(work.kernel)
        if self.checks_loops:
            work = work._replace(macros=work.macros | {"LIMITS_LOOPS": 1})
        variant, self.job = programs.prepare(work, specialised, has_long_indices)
        self.stream, self.program = stream, programs.built(stream.context, stream.handle, variant)
        self.tables = [None if table is None else stream.constant(table) for table in work.tables]
        self.work, self.sizes = (
            work,
            self.sizes_for(work.size * (self.program.group_size if work.in_groups else 1)),
        )

    def sizes_for(self, work_items: int) -> tuple[tuple[int], tuple[int]]:
        """Returns the global and the local size that cover this many work-items with whole work-groups."""
        size = self.program.group_size
        return (size * divide_up(work_items, size),), (size,)

    def __call__(self, views: Sequence[View], *others: Any, work_items: int = 0) -> cl.Event:
        """Enqueues the kernel.

        Its arguments are each view's buffer and offset, the tables, `others`, and then the job. If
        `work_items` is given, it replaces the work's own size.
        """
        arguments: list[Any] = [part for view in views for part in (view.base_data, view.offset)]
        kernel, sizes = self.program.kernel, self.sizes_for(work_items) if work_items else self.sizes
        flags = (self.stream.take_flag(),) if self.checks_loops else ()
        with self.program.lock:
            event = kernel(
                self.stream.in_order(), *sizes, *arguments, *self.tables, *others, self.job, *flags
            )
        if flags and self.stream.is_set(*flags):
            raise DeviceError(
                f"{self.stream.device.name} stops loops after 65,535 turns, and this job needs more: "
                "use Mesa 25 or later, or device='cpu'"
            )
        return event
