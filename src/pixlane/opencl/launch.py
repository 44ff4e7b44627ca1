"""Work that is built, with its tables on the device."""

from collections.abc import Sequence
from typing import Any

import pyopencl as cl

from . import programs
from .stream import Stream
from .views import View
from .work import Work, divide_up


class Launch:
    def __init__(self, stream: Stream, work: Work, specialised: bool, has_long_indices: bool) -> None:
        variant, self.job = programs.prepare(work, specialised, has_long_indices)
        self.stream, self.program = stream, programs.built(stream.context, stream.handle, variant)
        self.tables = [None if table is None else stream.constant(table) for table in work.tables]
        self.work, self.sizes = (
            work,
            self.sizes_for(work.size * (self.program.group_size if work.in_groups else 1)),
        )

    def sizes_for(self, work_items: int) -> tuple[tuple[int], tuple[int]]:
        size = self.program.group_size
        return (size * divide_up(work_items, size),), (size,)

    def __call__(self, views: Sequence[View], *others: Any, work_items: int = 0) -> cl.Event:
        """`others` follow the tables. `work_items` replaces the work's own size."""
        arguments: list[Any] = [part for view in views for part in (view.base_data, view.offset)]
        kernel, sizes = self.program.kernel, self.sizes_for(work_items) if work_items else self.sizes
        with self.program.lock:
            return kernel(self.stream.in_order(), *sizes, *arguments, *self.tables, *others, self.job)
