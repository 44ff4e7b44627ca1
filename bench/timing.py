"""The stopwatch: contestants that take turns, and the memory floor."""

import gc
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np

Call = Callable[[], Any]

SETTLE = 0.03  # seconds for which a thread pool keeps spinning after its turn
LONG_CALL = 0.025  # seconds, beyond which warming up makes no difference
HOPELESS = 2.5  # a rival this many times slower than the best one gets no more turns


@dataclass(frozen=True)
class Pace:
    rounds: int = 9
    turn: float = 0.003  # seconds
    pause: float = 0


def age_the_heap() -> None:
    """Free one large block, after which glibc keeps freed memory, as it does in any long-running process.

    Otherwise the page faults that a contestant pays for would depend on what ran before it.
    """
    np.empty(31 << 20, np.uint8)


def take_turn(call: Call, seconds: float) -> float:
    """Warm the caches with one call, then give the median of those that fit in `seconds`, in µs."""
    clock = time.perf_counter
    start = clock()
    call()
    marks = [clock()]
    if marks[0] - start > LONG_CALL:
        return (marks[0] - start) * 1e6
    while marks[-1] - marks[0] < seconds:
        call()
        marks.append(clock())
    return float(np.median(np.diff(marks))) * 1e6


def take_turns(calls: Mapping[str, Call], pace: Pace, rivals: Collection[str] = ()) -> dict[str, float]:
    """The median time of each call, in µs. Of `rivals`, only the fastest matters."""
    times: dict[str, list[float]] = defaultdict(list)
    running = list(calls)
    gc.disable()
    for done in range(1, pace.rounds + 1):
        for name in running:
            if pace.pause:
                time.sleep(pace.pause)
            times[name].append(take_turn(calls[name], pace.turn))
        if rivals:
            best = min(min(times[name]) for name in rivals)
            limit = best * HOPELESS * (2 if done == 1 else 1)  # one turn alone may be an unlucky one
            running = [name for name in running if name not in rivals or min(times[name]) < limit]
    gc.enable()
    return {name: median(turns) for name, turns in times.items()}


def floor(read: int, written: int) -> Call:
    """One thread moving that many bytes: memcpy, then memchr or memset over the rest."""
    source, target = bytearray(b"\1") * read, np.ones(written, np.uint8)
    both = min(read, written)
    head, target_head, target_rest = (memoryview(source)[:both], memoryview(target)[:both], target[both:])

    def move() -> None:
        target_head[:] = head
        if read > written:
            source.find(0, both)
        else:
            target_rest.fill(1)

    return move
