"""Launches of kernels."""

from collections.abc import Sequence
from typing import Any

from .._core.hardware import DeviceError
from . import programs
from .stream import Stream
from .views import View
from .work import Work, divide_up


class Launch:
    """A `Work` that is ready to run: its kernel is built, and its tables are on the device."""

    def __init__(self, stream: Stream, work: Work, specialised: bool, has_long_indices: bool) -> None:
        self.checks_loops = stream.limits_loops and programs.has_long_loops(work.kernel)
        if self.checks_loops:
            work = work._replace(macros=work.macros | {"LIMITS_LOOPS": 1})
        variant, self.job = programs.prepare(work, specialised, has_long_indices)
        self.stream, self.work, self.kernel = stream, work, stream.kernel(variant)
        self.tables = [None if table is None else stream.constant(table) for table in work.tables]
        self.items_in_group = 1 if work.in_groups else self.kernel.group_size

    def __call__(self, views: Sequence[View], others: Sequence[Any] = (), size: int = 0) -> None:
        """Enqueues the kernel.

        Its arguments are each view's buffer and offset, the tables, `others`, and then the job. If `size` is
        given, it replaces the work's own.
        """
        arguments: list[Any] = []
        for view in views:
            arguments += view.base_data, view.offset
        arguments += self.tables
        arguments += others
        arguments.append(self.job)
        if self.checks_loops:
            arguments.append(self.stream.take_flag())
        self.kernel(divide_up(size or self.work.size, self.items_in_group), arguments)
        if self.checks_loops and self.stream.is_set(arguments[-1]):
            raise DeviceError(
                f"{self.stream.device.name} stops loops after 65,535 turns, and this job needs more: "
                "use Mesa 25 or later, or device='cpu'"
            )
