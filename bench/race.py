"""Race pixlane against the fastest peer and the memory floor, on everyday workloads.

Each contestant's result is checked, then all take turns on the same random data. pixlane runs its plain
function and allocates its result. A peer runs in whichever of its forms is fastest, with its plan prepared
beforehand. Figures are medians over the runs, less those whose floor was over twice the best one: a shared
host can lose memory bandwidth for minutes.
"""

import argparse
import json
import secrets
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean, median, mode

from bench import peers
from bench.contest import Contest, Result, add_options
from bench.jobs import Maker
from bench.report import machine, print_table, times
from bench.rows import ROWS, Row

JITTER = 0.15


@dataclass(frozen=True)
class Standing:
    """A row over all its runs. Times are in µs; each ratio is taken within a run."""

    group: str
    family: str
    name: str
    runs_kept: int
    ours: float
    floor: float
    over_floor: float
    peer: str | None = None
    peer_time: float | None = None
    speedup: float | None = None
    room: float | None = None


def summarise(row: Row, runs: list[Result]) -> Standing:
    best = min(run.floor / run.moved for run in runs)  # per byte, since jitter changes the sizes
    runs = [run for run in runs if run.floor / run.moved <= 2 * best]
    figures = {
        "ours": median(run.ours for run in runs),
        "floor": median(run.floor for run in runs),
        "over_floor": median(run.ours / run.floor for run in runs),
    }
    if raced := [run for run in runs if run.forms]:
        figures |= {
            "peer": mode(run.fastest_peer for run in raced),
            "peer_time": median(run.peer_time for run in raced),
            "speedup": median(run.peer_time / run.ours for run in raced),
            "room": median(run.peer_time / run.floor for run in raced),
        }
    return Standing(row.group, row.family, row.name, len(runs), **figures)


def print_rows(standings: list[Standing], alone: bool) -> None:
    header = ["workload", "pixlane µs", "floor µs", "over floor", "fastest peer", "its µs", "speed-up"]
    lines = [
        [s.name, s.ours, s.floor, times(s.over_floor), s.peer or "", s.peer_time or "", times(s.speedup)]
        for s in standings
    ]
    shown = 4 if alone else len(header)
    print_table(header[:shown], [line[:shown] for line in lines])


def print_means(standings: list[Standing], alone: bool) -> None:
    sets = {
        "all": standings,
        **{group: [s for s in standings if s.group == group] for group in ("core", "filter")},
        **{s.family: [other for other in standings if other.family == s.family] for s in standings},
    }
    lines = []
    for name, members in sets.items():
        if not members:
            continue
        line = [name, str(len(members)), times(geometric_mean(s.over_floor for s in members)), "", "", ""]
        if raced := [s for s in members if s.peer]:
            worst = min(raced, key=lambda s: s.speedup)
            line[3:] = [
                times(geometric_mean(s.speedup for s in raced)),
                times(geometric_mean(s.room for s in raced)),
                f"{times(worst.speedup)} {worst.name}",
            ]
        lines.append(line)
    header = ["geometric mean", "rows", "over floor", "speed-up", "room (peer over floor)", "worst row"]
    shown = 3 if alone else len(header)
    print_table(header[:shown], [line[:shown] for line in lines])


def select(words: list[str]) -> list[Row]:
    """A word picks its group, else its family, else the rows that it names (presets last)."""
    chosen = set()
    for word in words:
        named = [row for row in ROWS if word in row.name]
        chosen.update(
            [row for row in ROWS if word in (row.group, row.family)]
            or [row for row in named if row.group != "preset"]
            or named
        )
    return [row for row in ROWS if row in chosen or not words]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="groups (core, filter, preset), families, or parts of names")
    parser.add_argument("--runs", type=int, help="default 3, or 1 with --alone")
    parser.add_argument("--jitter", action="store_true", help="move every size at random by up to 15%%")
    parser.add_argument("--seed", type=int, help="of the first run (default 0, or a new one with --jitter)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the results, for bench.chart")
    add_options(parser, list(peers.CLASSES))
    options = parser.parse_args()
    rows = select(options.rows)
    if not rows:
        parser.error(f"no row matches {options.rows}")
    seed = options.seed if options.seed is not None else secrets.randbelow(10**6) if options.jitter else 0
    seeds = list(range(seed, seed + (options.runs or (1 if options.alone else 3))))

    contest = Contest(options, rounds=5 if options.alone or options.threads > 1 else 9, turn=0.003)
    versions = {peer.name: peer.version for peer in contest.peers.values()}
    print(f"{machine()}; {'sizes jittered, ' * options.jitter}one run for each seed of {seeds}")
    print(", ".join(f"{name} {version}" for name, version in versions.items()) or "no peers", flush=True)
    results: dict[Row, list[Result | None]] = {row: [] for row in rows}
    for seed in seeds:
        for row in rows:
            job = row.make(Maker([seed, ROWS.index(row)], JITTER * options.jitter))
            results[row].append(contest.run(row.name, job, row.only_peer))

    standings = [summarise(row, runs) for row, runs in results.items() if all(runs)]
    print_rows(standings, options.alone)
    if counted := [s for s in standings if s.group != "preset"]:
        print_means(counted, options.alone)
    discarded = sum(len(seeds) - s.runs_kept for s in standings)
    print(f"\n{discarded} of {len(seeds) * len(standings)} timings were discarded for a slow floor.")
    if options.json:
        about = {"machine": machine(), "peers": versions, "seeds": seeds, "jitter": options.jitter}
        options.json.write_text(
            json.dumps({**about, "rows": [asdict(s) for s in standings]}, indent=1) + "\n"
        )
    if len(standings) < len(rows):
        sys.exit(f"{len(rows) - len(standings)} rows gave a wrong result and are missing from the tables.")


if __name__ == "__main__":
    main()
