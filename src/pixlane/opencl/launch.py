"""Work that is built, with its tables on the device."""

from collections.abc import Sequence
from typing import Any

import pyopencl as cl

from . import programs
from .stream import Stream
from .views import View
from .work import Work, divide_up, needs_long_indices


class Launch:
    def __init__(self, stream: Stream, work: Work, specialised: bool, reach: int) -> None:
        variant, self.job = programs.prepare(work, specialised, needs_long_indices(reach))
        self.stream, self.program = stream, programs.built(stream.context, stream.handle, variant)
        self.tables = [None if table is None else stream.constant(table) for table in work.tables]
        size = self.program.group_size
        self.sizes = (size * (work.size if work.in_groups else divide_up(work.size, size)),), (size,)

    def __call__(self, views: Sequence[View], *buffers: cl.Buffer | None) -> cl.Event:
        arguments: list[Any] = [part for view in views for part in (view.base_data, view.offset)]
        kernel = self.program.kernel
        with self.program.lock:
            return kernel(self.stream.in_order(), *self.sizes, *arguments, *self.tables, *buffers, self.job)
