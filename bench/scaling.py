"""How time changes with the thread count, and time and memory with the size of the job."""

import ctypes
import multiprocessing
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import pixlane as px
from bench import timing
from bench.jobs import Call, Job, Maker, Pool, Preprocess, Upsample
from bench.report import figure, machine, print_table, times

IDLE_GAP = 0.005  # seconds: long enough for the workers to fall asleep


def _frame(maker: Maker, n: int, size: tuple[int, int], **options: object) -> Job:
    return maker.resize("uint8", "HWC", (1080 * n, 1920, 3), (size[0] * n, size[1]), **options)


# Each job at n times its usual size. Images grow taller, so that a full-size temporary would show.
JOBS: dict[str, Callable[[Maker, int], Job]] = {
    "bilinear u8 RGB 1080p → 640x640": partial(_frame, size=(640, 640)),
    "antialiased lanczos u8 RGB 1080p → 480x854": partial(
        _frame, size=(480, 854), interpolation="lanczos", antialias=True
    ),
    "preprocess u8 RGB 1080p → 640x640": lambda maker, n: Preprocess(_frame(maker, n, (640, 640))),
    "bilinear u8 RGB, 64 of 96x96 → 64x64": lambda maker, n: maker.resize(
        "uint8", "NHWC", (64 * n, 96, 96, 3), (64, 64)
    ),
    "upsample 2x f32 NCHW 256x40x40": lambda maker, n: Upsample(
        maker.tensor("float32", (n, 256, 40, 40)), "NCHW"
    ),
    "max pool with indices f32 NHWC 180x240x64": lambda maker, n: Pool(
        maker.tensor("float32", (1, 180 * n, 240, 64)), "NHWC"
    ),
    "multiply u8 RGB 720p, scale 1/255": lambda maker, n: maker.multiply(
        "uint8", (720 * n, 1280, 3), scale=1 / 255
    ),
}
LARGE = 4  # times the usual size


def time_on(threads: int, call: Call, seconds: float = 0.01) -> float:
    px.set_num_threads(threads)
    return timing.take_turn(call, seconds)


def copy_bandwidth(threads: int) -> float:
    """GB/s, read plus written, of 256 MB split among threads. NumPy's copy releases the GIL."""
    source, target = np.ones((2, threads, (256 << 20) // threads), np.uint8)
    with ThreadPoolExecutor(threads) as pool:
        turns = [timing.take_turn(lambda: list(pool.map(np.copyto, target, source)), 0.01) for _ in range(3)]
    return 2 * source.nbytes / median(turns) / 1000


def thread_counts(cores: int) -> None:
    counts = sorted({*(2**k for k in range(cores.bit_length())), cores})
    lines = []
    for name, make in JOBS.items():
        usual = make(Maker(0), 1)
        px.set_num_threads(cores)
        usual.check(usual.ours()())
        call, moved = make(Maker(0), LARGE).ours(), LARGE * sum(usual.traffic())
        took = np.median([[time_on(count, call) for count in counts] for _ in range(5)], 0)
        lines.append([name, took[0], *(moved / took / 1000), times(took[0] / took[-1])])
    rates = [copy_bandwidth(count) for count in counts]
    lines.append(["a copy of 256 MB", "", *rates, times(rates[-1] / rates[0])])
    header = [f"{LARGE} times the size of", "µs on 1", *(f"GB/s on {count}" for count in counts), "gain"]
    print_table(header, lines)


def after_a_gap(threads: int, call: Call) -> float:
    px.set_num_threads(threads)
    call()
    time.sleep(IDLE_GAP)
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1e6


def default_against_one(default: int) -> None:
    maker, lines = Maker(0), []
    sides = (16, 64, 128, 256, 512, 1024, 2048)
    jobs = {
        f"bilinear u8 RGB {n}x{n}, to 3/4": maker.resize("uint8", "HWC", (n, n, 3), (n * 3 // 4,) * 2)
        for n in sides
    }
    jobs |= {f"multiply f32 {n}x{n}": maker.multiply("float32", (n, n)) for n in sides}
    for name, job in jobs.items():
        line = [name]
        for measure, rounds in ((partial(time_on, seconds=0.002), 9), (after_a_gap, 41)):
            one, many = np.median([[measure(n, job.ours()) for n in (1, default)] for _ in range(rounds)], 0)
            line += [one, times(many / one)]
        lines.append(line)
    ratio = f"time on {default} over that"
    print_table(
        ["job", "back to back: µs on 1", ratio, f"after {IDLE_GAP * 1000:g} ms idle: µs on 1", ratio], lines
    )


def _memory(field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def peak_memory(name: str, n: int) -> float:
    """MB by which one call raises the resident peak, its result included. Needs a fresh process, on Linux."""
    call = JOBS[name](Maker(0), n).ours()
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse, unseen, what making its data left behind
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _memory("VmRSS")
    result = call()  # noqa: F841 (still held when the peak is read)
    return _memory("VmHWM") - before


def system_share(call: Call) -> float:
    """How much of a call's CPU time is the operating system's, which clears each fresh page."""
    before = os.times()
    timing.take_turns({"": call}, timing.Pace(rounds=20, turn=0.02))
    user, system = np.subtract(os.times(), before)[:2]
    return float(system / (user + system))


def ten_times_the_size() -> None:
    sizes = [(name, n) for name in JOBS for n in (1, 10)]
    with multiprocessing.get_context("spawn").Pool(maxtasksperchild=1) as pool:
        peaks = dict(zip(sizes, pool.starmap(peak_memory, sizes, 1), strict=True))
    lines = []
    for name, make in JOBS.items():
        read, written = make(Maker(0), 1).traffic()
        calls = [make(Maker(0), n).ours() for n in (1, 10)]
        calls += [timing.floor(n * read, n * written) for n in (1, 10)]
        usual, ten, floor, floor_at_ten = np.median(
            [[time_on(1, call) for call in calls] for _ in range(5)], 0
        )
        growth = [times(ten / usual), times(floor_at_ten / floor), f"{system_share(calls[1]):.0%}"]
        memory = [f"{figure(peaks[name, n])} ({figure(n * written / 1e6)})" for n in (1, 10)]
        lines.append([name, usual, *growth, *memory])
    header = ["one thread", "µs", "time at 10x", "floor at 10x", "in the system"]
    print_table([*header, "peak MB (result)", "peak MB at 10x (result)"], lines)


def main() -> None:
    timing.age_the_heap()
    print(machine())
    default = px.get_num_threads()
    thread_counts(default)
    default_against_one(default)
    ten_times_the_size()


if __name__ == "__main__":
    main()
