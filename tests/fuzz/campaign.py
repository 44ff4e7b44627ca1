"""Shares numbered calls among processes, and names the call that fails, crashes or hangs."""

import argparse
import ctypes
import faulthandler
import multiprocessing
import sys
import time
import traceback
from collections import Counter

from .dice import Dice

BATCH = 40
HANG_SECONDS = 300
MOST_SHOWN = 10


def parser(description, count):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--count", type=int, default=count, help="how many calls")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--first", type=int, default=0, help="the number of the first call, to repeat one")
    options.add_argument("--processes", type=int, default=1)
    return options


class Worker:
    """One process's share of the calls. An exception inside `with worker.at(number)` fails that call."""

    def __init__(self, options, current):
        self.options, self.current, self.tally = options, current, Counter()

    def dice(self, number):
        return Dice(self.options.seed << 40 | number)

    def at(self, number):
        self.current.value = number
        return self

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        if not isinstance(error, Exception):
            return False
        self.tally["failures"] += 1
        if self.tally["failures"] <= MOST_SHOWN:
            shown = traceback.format_exception(error, limit=0 if kind is AssertionError else -2)
            print(f"FAILED {self.repeat()}\n{''.join(shown)}", flush=True)
        return True

    def repeat(self):
        return f"--seed {self.options.seed} --first {self.current.value} --count 1"

    def work(self, run_batch, rank, tallies):
        faulthandler.enable()
        end = self.options.first + self.options.count
        for start in range(self.options.first + rank * BATCH, end, self.options.processes * BATCH):
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            run_batch(self, range(start, min(start + BATCH, end)))
        tallies.put(self.tally)
        faulthandler.cancel_dump_traceback_later()
        # multiprocessing would skip the C library's exit, where gcov and sanitizers report.
        ctypes.CDLL(None).exit(0)


def run(run_batch, options):
    """Calls `run_batch(worker, numbers)` for all the numbers, prints the workers' tallies, and exits."""
    context, started = multiprocessing.get_context("fork"), time.monotonic()
    tallies, total = context.SimpleQueue(), Counter(failures=0)
    workers = [Worker(options, context.RawValue("q")) for _ in range(options.processes)]
    processes = [
        context.Process(target=worker.work, args=(run_batch, rank, tallies), daemon=True)
        for rank, worker in enumerate(workers)
    ]
    for process in processes:
        process.start()
    for worker, process in zip(workers, processes, strict=True):
        process.join()
        if process.exitcode:
            print(f"CRASHED with status {process.exitcode}: {worker.repeat()}")
            total["failures"] += 1
        else:
            total.update(tallies.get())
    counts = ", ".join(f"{name}: {count}" for name, count in sorted(total.items()))
    print(f"{counts} (seed {options.seed}, {time.monotonic() - started:.0f} s)")
    sys.exit(total["failures"] > 0)
