"""Process-wide settings: the instruction set, the threads and the default device."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import Any, SupportsIndex

from .. import _native
from . import devices
from .arguments import choice, whole
from .cache import cache
from .cgroups import core_quotas
from .devices import DeviceLike

VERSION = "0.3.0"
MOST_THREADS = 1024

_threads_were_chosen = False


def set_num_threads(n: SupportsIndex) -> None:
    """Set how many threads a large job on the CPU may use, from 1 to 1024."""
    global _threads_were_chosen
    _native.set_threads(whole("the number of threads", n, 1, MOST_THREADS))
    _threads_were_chosen = True


def get_num_threads() -> int:
    """Return how many threads a large job on the CPU may use."""
    return _native.get_threads()


def set_device(name: DeviceLike) -> None:
    """Set the device that ``device=None`` stands for, in later calls and new operators."""
    devices.set_default(name)
    cache.clear()


def info() -> dict[str, Any]:
    """Return the `version`, the active `isa`, the `isas` usable here and the number of `threads`."""
    return {
        "version": VERSION,
        "isa": _native.active_isa(),
        "isas": _native.isas(),
        "threads": get_num_threads(),
    }


def use_isa(name: str, masked: Iterable[str] = ()) -> None:
    """Chooses the instruction set. Tests and benchmarks may also switch off some of its features.

    Operators that already exist may keep their kernels.
    """
    _native.use_isa(choice("PIXLANE_ISA", name, _native.isas()), set(masked))
    cache.clear()


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *core_quotas()])


def _is_worker_process() -> bool:
    process = sys.modules.get("multiprocessing.process")
    # A spawned child imports its modules before it learns its parent.
    return bool(process and (process.parent_process() or hasattr(process.current_process(), "_inheriting")))


def _after_fork() -> None:
    if not _threads_were_chosen:
        _native.set_threads(1)


use_isa(os.environ.get("PIXLANE_ISA") or _native.isas()[-1])
if _threads := os.environ.get("PIXLANE_NUM_THREADS", "").strip():
    set_num_threads(
        whole("PIXLANE_NUM_THREADS", int(_threads) if _threads.isdecimal() else _threads, 1, MOST_THREADS)
    )
else:
    _native.set_threads(1 if _is_worker_process() else min(_usable_cores(), MOST_THREADS))
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
