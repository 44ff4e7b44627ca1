"""Launches of kernels."""

import functools
from typing import Any

from .._core.hardware import DeviceError
from .._native import Launcher
from . import programs
from .stream import Kernel, Stream
from .work import Work


class Launch(Launcher):
    """A `Work` that is ready to run: its kernel is built, and its tables are on the device."""

    def __init__(self, stream: Stream, work: Work, specialised: bool, has_long_indices: bool) -> None:
        checks_loops = stream.limits_loops and programs.has_long_loops(work.kernel)
        if checks_loops:
            work = work._replace(macros=work.macros | {"LIMITS_LOOPS": 1})
        variant, job = programs.prepare(work, specialised, has_long_indices)
        self.work, kernel = work, stream.kernel(variant)
        super().__init__(
            functools.partial(_run_checking_loops, stream, kernel) if checks_loops else kernel,
            [None if table is None else stream.constant(table) for table in work.tables],
            job,
            work.size,
            1 if work.in_groups else kernel.group_size,
        )


def _run_checking_loops(stream: Stream, kernel: Kernel, groups: int, arguments: list[Any]) -> None:
    """Runs a kernel that takes the LOOP_FLAG of cl/loop_limit.h, and waits for it."""
    kernel(groups, [*arguments, flag := stream.take_flag()])
    if stream.is_set(flag):
        raise DeviceError(
            f"{stream.device.name} stops loops after 65,535 turns, and this job needs more: "
            "use Mesa 25 or later, or device='cpu'"
        )
