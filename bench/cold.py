"""The camera's rows, the screen's rows and a whole frame, timed as a program runs them, beside OpenCV.

A model runs between a program's calls. It leaves their pixels, tables and code out of the caches, and their
worker threads asleep. Here a pass over a large array stands in for it. Each time is a median, in µs.
"""

import argparse
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import geometric_mean, median

import cv2
import numpy as np

import pixlane as px
from bench import outputs, sources, timing, video
from bench.report import machine, print_table, times
from bench.timing import Call


class Model:
    """Reads and writes an array on every core, since each core has caches of its own."""

    def __init__(self, megabytes: int) -> None:
        cores = os.cpu_count() or 1
        self.parts = np.array_split(np.ones(megabytes << 18, np.float32), cores)
        self.pool = ThreadPoolExecutor(cores)
        self.is_on = False
        self.seconds = 0.0

    def __call__(self) -> None:
        if self.is_on:
            start = time.perf_counter()
            list(self.pool.map(np.negative, self.parts, self.parts))
            self.seconds += time.perf_counter() - start

    def time_after(self, call: Call) -> float:
        """Runs the model and then times the call, less any runs of the model that the call itself makes."""
        self.is_on = True
        self()
        self.seconds, start = 0, time.perf_counter()
        call()
        took = time.perf_counter() - start - self.seconds
        self.is_on = False
        return took * 1e6


def rows(model: Model) -> Iterator[tuple[str, Call, Call]]:
    """Each row's name, our call and OpenCV's."""
    for camera in sources.source_rows(sources.Sizes()):
        sources.check(camera)
        yield camera.name, camera.ours, camera.rival
    for screen in outputs.rows(np.random.default_rng(0)):
        yield screen.name, next(iter(screen.ours.values())), screen.peer
    for classes, boxes in video.SCENES:
        calls = video.contestants(classes, boxes, model)
        yield f"a whole frame, {classes} classes and {boxes} box{'es' * (boxes > 1)}", *calls.values()


def race(ours: Call, opencv: Call, model: Model, seconds: float) -> tuple[float, float, float]:
    """Our time back to back, and then ours and OpenCV's after the model."""
    pairs: list[tuple[float, float]] = []
    warm, end = timing.take_turn(ours, 0.03), time.perf_counter() + seconds
    while len(pairs) < 5 or time.perf_counter() < end:
        pairs.append((model.time_after(ours), model.time_after(opencv)))
    return warm, median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose names hold all of these")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 4], help="for pixlane and OpenCV")
    parser.add_argument(
        "--megabytes", type=int, default=256, help="the model's, which must exceed the caches"
    )
    parser.add_argument("--seconds", type=float, default=0.7, help="for each row and number of threads")
    options = parser.parse_args()
    timing.age_the_heap()
    model = Model(options.megabytes)
    chosen = [row for row in rows(model) if all(word in row[0] for word in options.words)]
    for threads in options.threads:
        px.set_num_threads(threads)
        cv2.setNumThreads(threads)
        lines: list[list[str | float]] = []
        speedups = []
        for name, ours, opencv in chosen:
            warm, cold, theirs = race(ours, opencv, model, options.seconds)
            speedups.append(theirs / cold)
            lines.append([name, warm, cold, theirs, times(speedups[-1])])
        print(f"{machine()}; OpenCV {cv2.__version__}")
        print_table(["job, µs", "pixlane, warm", "pixlane, cold", "OpenCV, cold", "speed-up"], lines)
        print(f"\ngeometric mean {times(geometric_mean(speedups))}, worst {times(min(speedups))}\n")


if __name__ == "__main__":
    main()
