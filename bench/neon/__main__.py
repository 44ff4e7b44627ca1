"""Count the instructions that the race's rows take on aarch64, under qemu, and model their busiest loops.

With no arguments it rewrites the tables of docs/neon.md, which gives the method.
"""

import argparse
import io
import math
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np

from bench.arrays import Array, Pair
from bench.jobs import Job, Maker, Resize
from bench.neon import build, commands
from bench.neon.trace import Loop, Trace, follow
from bench.report import print_table, times
from bench.rows import ROWS, Row

PAGE = build.ROOT / "docs" / "neon.md"
TABLES_BEGIN = "<!-- python -m bench.neon writes the rest of this page. -->\n"
CPUS = ["cortex-a55", "neoverse-n1"]
# The crop rows measure planning, and the two Pillow presets share their kernels.
COUNTED = [row for row in ROWS if "crops" not in row.name and row.family != "like pillow12"]


class Tenth(Maker):
    """Jobs with a tenth of the outermost long axis, for code that takes too long to follow in full."""

    def tensor(self, dtype: str, shape: tuple[int, ...]) -> Array:
        axis = next(axis for axis, n in enumerate(shape) if n > 4)
        return super().tensor(dtype, (*shape[:axis], 2 * math.ceil(shape[axis] / 20), *shape[axis + 1 :]))

    def resize(self, dtype: str, layout: str, shape: tuple[int, ...], size: Pair, **options: Any) -> Resize:
        x, axis = self.tensor(dtype, shape), layout.index("H")
        return Resize(x, layout, (round(size[0] * x.shape[axis] / shape[axis]), size[1]), **options)


class Count(NamedTuple):
    """Instructions for each element of the result."""

    row: Row
    neon: float
    scalar: float
    opencv: float | None


def results(job: Job) -> list[Array]:
    result = job.ours()()
    return list(result) if isinstance(result, tuple) else [result]


def follow_pixlane(driver: Path, isa: str, job: Job) -> tuple[Trace, int]:
    """The trace, and the elements of the result, which must hold this machine's bytes."""
    trace, expected = follow(driver, [isa, *commands.for_pixlane(job)], job.inputs), results(job)
    if trace.output != b"".join(x.tobytes() for x in expected):
        raise AssertionError(f"{isa} gave other bytes than this machine for {commands.for_pixlane(job)}")
    return trace, expected[0].size


def count_opencv(driver: Path, job: Job) -> float | None:
    counts = []
    for command in commands.for_opencv(job):
        trace, (like,) = follow(driver, command, job.inputs), results(job)
        if not job.accepts(job.arrange(np.frombuffer(trace.output, like.dtype).reshape(like.shape))):
            raise AssertionError(f"OpenCV did another job for {command}")
        counts.append(trace.count() / like.size)
    return min(counts, default=None)


def share(loop: Loop, trace: Trace) -> float:
    return loop.turns * len(loop.instructions) / trace.count()


def print_families(counts: list[Count]) -> None:
    table = []
    for family in dict.fromkeys(count.row.family for count in counts):
        own = [count for count in counts if count.row.family == family]
        cells = [family, geometric_mean(count.neon for count in own)]
        for ratios in [c.scalar / c.neon for c in own], [c.opencv / c.neon for c in own if c.opencv]:
            cells += [times(geometric_mean(ratios)), times(min(ratios))] if ratios else ["", ""]
        table.append(cells)
    print_table(["family", "NEON", "scalar / NEON", "worst row", "OpenCV / NEON", "worst row"], table)


def measure(driver: Path, opencv: Path, index: int) -> tuple[float, float, float | None, int, list[Loop]]:
    """Takes the row's index, since a row cannot be sent to another process."""
    job = COUNTED[index].make(Maker(0))
    neon, elements = follow_pixlane(driver, "neon", job)
    scalar, few_elements = follow_pixlane(driver, "portable", COUNTED[index].make(Tenth(0)))
    theirs = count_opencv(opencv, job)
    return neon.count() / elements, scalar.count() / few_elements, theirs, elements, neon.loops(0.25)


def print_tables(driver: Path, rows: list[Row]) -> None:
    with ProcessPoolExecutor() as pool:
        measured = list(pool.map(partial(measure, driver, build.opencv_driver()), map(COUNTED.index, rows)))
    counts = []
    loops: dict[str, tuple[Row, Loop, float]] = {}
    for row, (neon, scalar, opencv, elements, busiest) in zip(rows, measured, strict=True):
        counts.append(Count(row, neon, scalar, opencv))
        for loop in busiest:
            loops.setdefault(loop.function, (row, loop, elements / loop.turns))
    print("\n## Instructions for each element of the result\n\nGeometric means, then each row.")
    print_families(counts)
    print_table(
        ["row", "NEON", "scalar", "OpenCV"], ([c.row.name, c.neon, c.scalar, c.opencv or ""] for c in counts)
    )
    print("\n## Modelled cycles for one turn of a loop")
    print_table(
        ["kernel", "in the row", "elements", "instructions", *CPUS],
        (
            [f"`{name}`", row.name, each, str(len(loop.instructions)), *map(loop.cycles, CPUS)]
            for name, (row, loop, each) in loops.items()
        ),
    )


def print_loops(driver: Path, row: Row, assembly: bool) -> None:
    trace, elements = follow_pixlane(driver, "neon", row.make(Tenth(0)))
    print(f"{row.name}: {trace.count() / elements:.2f} instructions an element")
    for loop in trace.loops(0.1):
        cycles = ", ".join(f"{loop.cycles(cpu):.1f} on {cpu}" for cpu in CPUS)
        print(f"  {loop.function}, {share(loop, trace):.0%}: {len(loop.instructions)} instructions, {cycles}")
        if assembly:
            print(*(f"    {line}" for line in loop.instructions), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.neon", description=__doc__)
    parser.add_argument("words", nargs="*", help="only print the rows whose name holds one of these")
    parser.add_argument("--loops", action="store_true", help="quickly: only NEON's loops, on smaller jobs")
    parser.add_argument("--assembly", action="store_true", help="the same, with their instructions")
    options = parser.parse_args()
    rows = [row for row in COUNTED if any(word in row.name for word in options.words or [""])]
    driver = build.pixlane_driver()
    if options.loops or options.assembly:
        for row in rows:
            print_loops(driver, row, options.assembly)
    elif options.words:
        print_tables(driver, rows)
    else:
        with redirect_stdout(io.StringIO()) as tables:
            print_tables(driver, rows)
        PAGE.write_text(PAGE.read_text().partition(TABLES_BEGIN)[0] + TABLES_BEGIN + tables.getvalue())


if __name__ == "__main__":
    main()
