"""One job, checked and then timed: pixlane, the floor and every form of every peer."""

import argparse
import sys
from dataclasses import dataclass

import pixlane as px
from bench import peers, timing
from bench.jobs import Call, Job
from bench.peers import Peer


@dataclass(frozen=True)
class Result:
    """Times are in µs."""

    ours: float
    floor: float
    moved: int  # bytes read and written
    forms: dict[str, float]  # by "peer: form"
    neighbour: tuple[str, float] | None = None  # what a neighbouring call allows: its name, and the time

    @property
    def fastest_peer(self) -> str:
        return min(self.forms, key=self.forms.__getitem__).partition(":")[0]

    @property
    def peer_time(self) -> float:
        return min(self.forms.values())


def add_options(parser: argparse.ArgumentParser, default_peers: list[str]) -> None:
    parser.add_argument("--threads", type=int, default=1, help="for pixlane and each peer (default 1)")
    parser.add_argument(
        "--peers",
        type=lambda names: names.split(","),
        default=default_peers,
        help=f"with commas between, from {','.join(peers.CLASSES)} (default {','.join(default_peers)})",
    )
    parser.add_argument("--alone", action="store_true", help="only pixlane and the floor")
    parser.add_argument("--forms", action="store_true", help="show each peer form's time, or why it has none")


class Contest:
    def __init__(self, options: argparse.Namespace, rounds: int, turn: float) -> None:
        px.set_num_threads(options.threads)
        timing.age_the_heap()
        self.peers = peers.load_installed([] if options.alone else options.peers, options.threads)
        self.pace = timing.Pace(rounds, turn, timing.SETTLE if options.threads > 1 else 0)
        self.verbose = options.forms

    def run(self, name: str, job: Job, only_peer: str | None = None) -> Result | None:
        """Time the job. If pixlane's result is wrong, say so and give no time."""
        self._log(name)
        ours = job.ours()
        try:
            job.check(ours())
        except AssertionError as error:
            print(f"WRONG RESULT, not timed: {name}: {error}", file=sys.stderr)
            return None
        forms = job.own_forms() if self.peers else {}
        for key, peer in self.peers.items():
            if only_peer in (None, key):
                forms |= self._working_forms(peer, job)
        traffic = job.traffic()
        calls = {"ours": ours, "floor": timing.floor(*traffic), **forms}
        if other := job.neighbour:
            calls["neighbour"] = other.call
        times = timing.take_turns(calls, self.pace, forms)
        for label in sorted(times, key=times.__getitem__):
            self._log(f"  {times[label]:10.1f} µs  {label}")
        allowed = other and (
            f"{other.allowance:g} times {other.name}",
            other.allowance * times.pop("neighbour"),
        )
        return Result(times.pop("ours"), times.pop("floor"), sum(traffic), times, allowed)

    def _working_forms(self, peer: Peer, job: Job) -> dict[str, Call]:
        working = {}
        for form in peer.forms(job):
            label = f"{peer.name}: {form.label}"
            try:
                call, read = form.prepare()
                got = read(call())
            except peer.refusals as error:
                self._log(f"  {'refused':>13}  {label} ({' '.join(str(error).split())[-110:]})")
                continue
            if job.accepts(got):
                working[label] = call
            else:
                self._log(f"  {'other result':>13}  {label}")
        return working

    def _log(self, line: str) -> None:
        if self.verbose:
            print(line, file=sys.stderr)
