"""Model the cycles of whole calls on three Arm cores, beside those recorded for the peers.

A ratio is the peer's cycles over pixlane's. They are not times: docs/neon.md says what the model cannot see.
"""

import argparse
import contextlib
import io
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from bench import peers
from bench.jobs import Maker
from bench.neon import calls, emulator, model, records
from bench.neon.jobs import GROUPS, JOBS, select
from bench.neon.records import Record
from bench.report import print_table, times
from bench.rows import Recipe

PAGE = emulator.ROOT / "docs/neon.md"
TABLE_BEGINS = "<!-- python -m bench.neon --write-docs writes the rest of this page. -->\n"
HOPELESS = 2  # a peer's form with this many times the instructions of another is not modelled
ELSEWHERE = "Python, NumPy or the C library"
CALL_HELP = """model the last statement, as in 'x = noise((90, 160, 3), "uint8"); px.resize(x, (64, 64))'"""
WHEEL_NAMES = [peers.CLASSES[peer] for peer in emulator.WHEELS]


def print_profile(run: emulator.Run, count: int, cores: list[str]) -> None:
    (trace,) = run.traces
    print(f"\n== {run.job}: {trace.instructions:,} instructions")
    functions = run.functions({block.address for block in trace.blocks.values()})
    shares: Counter[str] = Counter()
    for block in trace.blocks.values():
        shares[functions.get(block.address, ELSEWHERE)] += block.executed
    for name, executed in shares.most_common(6):
        print(f"{executed / trace.instructions:6.1%}  {name}")
    for block in sorted(sorted(trace.blocks.values(), key=lambda block: -block.executed)[:count]):
        alone = ", ".join(f"{core} {model.cycles(block.assembly, core, turns=100):.1f}" for core in cores)
        function = functions.get(block.address, ELSEWHERE)
        print(f"\n{block.executed / trace.instructions:.0%} in {function}:", end=" ")
        print(f"{block.runs:,} runs of {len(block.assembly)} instructions; cycles if it loops: {alone}")
        print(*(f"    {line}" for line in block.assembly), sep="\n")


def fewest(cycles: Iterable[dict[str, int]]) -> dict[str, int]:
    """For each core, since the best form or peer on one need not be the best on another."""
    listed = list(cycles)
    return {core: min(each[core] for each in listed) for core in listed[0]}


def measure(jobs: dict[str, Recipe], contestant: str, options: argparse.Namespace) -> list[Record]:
    measured = []
    for run in emulator.run({name: make(Maker(0)) for name, make in jobs.items()}, options.build, contestant):
        if run.traces:
            limit = HOPELESS * min(trace.instructions for trace in run.traces)
            cycles = fewest(trace.cycles(options.cores) for trace in run.traces if trace.instructions < limit)
            measured.append(Record(run.job, peers.CLASSES.get(contestant, contestant), cycles))
        if options.hot is not None and contestant == "pixlane":
            print_profile(run, options.hot, options.cores)
    return measured


def print_standings(ours: list[Record], rivals: list[Record], wheels: list[Record]) -> None:
    cores = list(ours[0].cycles)
    main_core = "N1" if "N1" in cores else cores[0]
    by_wheel = {(record.peer, record.job): record.cycles[main_core] for record in wheels}
    wheel_names = WHEEL_NAMES if wheels else []
    lines = []
    for group, members in [*GROUPS.items(), ("calls", [r.job for r in ours if r.job not in JOBS])]:
        ratios = []
        for record in (record for record in ours if record.job in members):
            racing = [rival for rival in rivals if rival.job == record.job]
            cycles = record.cycles[main_core]
            if not racing:
                lines.append(
                    [record.job, f"{cycles / 1000:,.0f}", *[""] * (1 + len(cores) + len(wheel_names))]
                )
                continue
            best = fewest(rival.cycles for rival in racing)
            leader = min(racing, key=lambda rival: rival.cycles[main_core]).peer
            ratios.append([best[core] / record.cycles[core] for core in cores])
            beside = [by_wheel.get((name, record.job)) for name in wheel_names]
            cells = [*ratios[-1], *(theirs and theirs / cycles for theirs in beside)]
            lines.append([record.job, f"{cycles / 1000:,.0f}", leader, *map(times, cells)])
        if len(ratios) > 1:
            means = [times(geometric_mean(column)) for column in zip(*ratios, strict=True)]
            lines.append([f"**{group}: mean of {len(ratios)}**", "", "", *means, *[""] * len(wheel_names)])
    beside = [f"{name}'s wheel, {main_core}" for name in wheel_names]
    print_table(["job", f"{main_core} kilocycles", "best peer", *cores, *beside], lines)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.neon", description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", help=f"groups ({', '.join(GROUPS)}), names, or parts of names; by default all")
    add("--call", action="append", default=[], metavar="CODE", help=CALL_HELP)
    add("--build", type=Path, default=emulator.ROOT / "build/neon", help="a folder with an aarch64 pixlane")
    add("--cores", nargs="+", choices=model.CORES, default=list(model.CORES))
    add("--hot", type=int, metavar="N", help="print each job's busiest functions, and its N busiest blocks")
    add("--save", type=Path, metavar="FILE", help="add pixlane's cycles to this file")
    add("--against", type=Path, metavar="FILE", help="compare with saved cycles in place of the peers'")
    add("--record", nargs="+", choices=emulator.WHEELS, default=[], help="first emulate these wheels again")
    add("--write-docs", action="store_true", help="rewrite the table of docs/neon.md")
    options = parser.parse_args()
    if (options.save or options.record or options.write_docs) and options.cores != list(model.CORES):
        parser.error("--save, --record and --write-docs need every core")
    if options.write_docs and (options.jobs or options.call or options.against):
        parser.error("--write-docs runs every job against the peers")
    if not (emulator.PYTHON / "python").exists():
        parser.error("there is no Python for Arm: run `wheels/arm-python build/arm-python`")
    if not (options.build / "pixlane").exists():
        parser.error(f"there is no pixlane in {options.build}: run `make neon`")
    return options


def main() -> None:
    options = parse_options()
    jobs = {name: JOBS[name] for name in select(options.jobs or [*GROUPS] * (not options.call))}
    jobs |= {code: partial(calls.from_code, code) for code in options.call}
    for wheel in options.record:
        records.update(records.WHEELS, measure(jobs, wheel, options))
    wheels = [] if options.against else records.read(records.WHEELS)
    rivals = records.read(options.against or records.BEST_PEERS) + wheels
    ours = measure(jobs, "pixlane", options)
    if options.save:
        records.update(options.save, ours)
    with contextlib.redirect_stdout(io.StringIO()) as table:
        print_standings(ours, rivals, wheels)
    print(table.getvalue(), end="")
    if options.write_docs:
        method, _ = PAGE.read_text("utf-8").split(TABLE_BEGINS)
        PAGE.write_text(method + TABLE_BEGINS + table.getvalue(), "utf-8")


if __name__ == "__main__":
    main()
