"""Look for cliffs: list the jobs that are furthest from their floor, and those that miss their mark.

A job's mark is the time of its fastest peer, or a stated multiple of a neighbouring call of pixlane's.
"""

import argparse
import math
import sys
from collections import defaultdict
from dataclasses import replace
from statistics import geometric_mean

from bench import calls, cases
from bench.contest import Contest, Result, add_options
from bench.jobs import Maker
from bench.report import machine, print_table, times

CASES = cases.CASES | calls.CASES
LOSS = 1.1  # pixlane's time over its mark


def mark(result: Result) -> tuple[str, float]:
    """The name and the time of the fastest peer, or of a neighbour's allowance if that is less."""
    peer = result.forms and (result.fastest_peer, result.peer_time)
    return min(filter(None, [peer, result.neighbour]), key=lambda named: named[1], default=("", math.inf))


def loses(result: Result) -> bool:
    return result.ours > LOSS * mark(result)[1]


def print_cases(title: str, names: list[str], results: dict[str, Result]) -> None:
    lines = []
    for name in names:
        r = results[name]
        rival, time = mark(r)
        lines.append(
            [name, r.ours, r.floor, times(r.ours / r.floor), rival, times(time / r.ours if rival else None)]
        )
    print_table([title, "pixlane µs", "floor µs", "over floor", "mark", "speed-up"], lines)


def print_operators(results: dict[str, Result]) -> None:
    operators = defaultdict(list)
    for name, result in results.items():
        operators[name.split()[0]].append(result)
    lines = []
    for operator, members in {**operators, "all": list(results.values())}.items():
        speedups = [r.peer_time / r.ours for r in members if r.forms]
        counts = [str(n) for n in (len(members), len(speedups), sum(map(loses, members)))]
        over_floor = geometric_mean(r.ours / r.floor for r in members)
        lines.append(
            [operator, *counts, times(over_floor), times(geometric_mean(speedups) if speedups else None)]
        )
    print_table(["geometric mean", "cases", "with a peer", "lost", "over floor", "speed-up"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="only the cases whose names hold all of these, such as: area u8"
    )
    parser.add_argument(
        "--groups",
        type=lambda names: names.split(","),
        help=f"with commas between, from {','.join(dict.fromkeys(name.split()[0] for name in CASES))}",
    )
    parser.add_argument("--top", type=int, default=30, help="how many of those far from their floor to list")
    add_options(parser, ["opencv", "torch", "numpy"])
    options = parser.parse_args()
    names = [name for name in CASES if all(word in name for word in options.words)]
    names = [name for name in names if not options.groups or name.split()[0] in options.groups]
    if not names:
        parser.error(f"no case matches {options.words}")

    contest = Contest(options, rounds=3, turn=0.001)
    print(f"{machine()}; {len(names)} cases; peers: {', '.join(contest.peers) or 'none'}", flush=True)
    results = {name: result for name in names if (result := contest.run(name, CASES[name](Maker(0))))}
    # Among so many short timings, some are unlucky. A loss is timed again, at length, and that time stands.
    contest.pace = replace(contest.pace, rounds=7)
    for name in [name for name, result in results.items() if loses(result)]:
        results[name] = contest.run(name, CASES[name](Maker(0)))

    if results:
        far = sorted(results, key=lambda name: results[name].floor / results[name].ours)
        print_cases("furthest from the floor", far[: options.top], results)
        lost = [name for name in results if loses(results[name])]
        lost.sort(key=lambda name: mark(results[name])[1] / results[name].ours)
        if lost:
            print_cases(f"over {LOSS - 1:.0%} slower than the mark", lost, results)
        print_operators(results)
    if len(results) < len(names):
        sys.exit(f"{len(names) - len(results)} cases gave a wrong result and are missing from the tables.")


if __name__ == "__main__":
    main()
