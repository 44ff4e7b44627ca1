"""Cycles kept in tab-separated files: a line for each job and contestant, and a column for each core."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bench.neon.model import CORES

BEST_PEERS = Path(__file__).with_name("best_peers.tsv")
WHEELS = Path(__file__).with_name("wheels.tsv")


@dataclass(frozen=True)
class Record:
    job: str
    peer: str
    cycles: dict[str, int]  # by core


def read(path: Path) -> list[Record]:
    with path.open(encoding="utf-8") as file:
        return [
            Record(line["job"], line["peer"], {core: int(line[core]) for core in CORES})
            for line in csv.DictReader(file, delimiter="\t")
        ]


def update(path: Path, records: Iterable[Record]) -> None:
    """Add the records, each in place of any that the file has for its job and contestant."""
    merged = {(r.job, r.peer): r.cycles for r in [*(read(path) if path.exists() else []), *records]}
    lines = [["job", "peer", *CORES], *([*key, *map(str, cycles.values())] for key, cycles in merged.items())]
    path.write_text("".join("\t".join(line) + "\n" for line in lines), "utf-8")
