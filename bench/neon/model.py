"""Turns a trace of plugin.c into cycles, with llvm-mca."""

import random
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.arrays import Array

CORES = {"A55": "cortex-a55", "N1": "neoverse-n1", "V2": "neoverse-v2"}
STRETCHES, STRETCH_LENGTH = 80, 500  # the sample of a trace that is modelled, in instructions

# llvm-mca charges 100 cycles for a call, lacks some system and atomic instructions, and takes no addresses.
REWRITES = [
    (re.compile(r"^(blr?|br|ret|svc|mrs|msr|dmb|dsb|isb)\b.*"), "b ."),
    (re.compile(r"^((?:b|b\.\w+|[ct]bn?z|adrp?) .*?)#-?\w+$"), r"\1."),
    (re.compile(r"^(hint|bti|paci|auti|ldadd|ldclr|ldset|cas|swp).*"), "nop"),
]


class Block(NamedTuple):
    """Instructions up to a branch."""

    address: int
    runs: int
    assembly: list[str]

    @property
    def executed(self) -> int:
        return self.runs * len(self.assembly)


def llvm(tool: str, *options: str, lines: Iterable[str]) -> str:
    command = [f"llvm-{tool}-22", *options]
    return subprocess.check_output(command, input="\n".join(lines), text=True)


def _disassemble(words: set[str]) -> dict[str, str]:
    source = (" ".join(map(hex, int(word, 16).to_bytes(4, "little"))) for word in words)
    listing = llvm("mc", "-triple=aarch64", "-mattr=+all", "--disassemble", lines=source)
    lines = [" ".join(line.partition("//")[0].split()) for line in listing.splitlines()]
    lines = [line for line in lines if line not in ("", ".text")]
    for pattern, replacement in REWRITES:
        lines = [pattern.sub(replacement, line) for line in lines]
    return dict(zip(words, lines, strict=True))


def cycles(assembly: list[str], core: str, turns: int = 1) -> float:
    """For one turn of straight-line code, in which every load hits the first cache."""
    options = [f"-mcpu={CORES[core]}", f"-iterations={turns}", "--all-views=0", "--summary-view"]
    report = llvm("mca", "-mtriple=aarch64", *options, lines=assembly)
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / turns


class Trace:
    """The blocks that one call ran, in order."""

    def __init__(self, path: Path, block_lines: list[str]) -> None:
        self._order = np.fromfile(path, np.uint32)
        runs = np.bincount(self._order)
        fields = {number: block_lines[number].split() for number in np.flatnonzero(runs).tolist()}
        known = _disassemble({word for _, *words in fields.values() for word in words})
        self.blocks = {
            number: Block(int(address, 16), int(runs[number]), [known[word] for word in words])
            for number, (address, *words) in fields.items()
        }
        self.instructions = sum(block.executed for block in self.blocks.values())

    def _sample(self) -> Array:
        """A stretch from each equal part of the trace, placed at random lest it keep step with a loop."""
        part = self.instructions // STRETCHES
        if part <= STRETCH_LENGTH:
            return self._order
        sizes = np.zeros(max(self.blocks) + 1, np.uint16)
        sizes[list(self.blocks)] = [len(block.assembly) for block in self.blocks.values()]
        ends, dice = np.cumsum(sizes[self._order], dtype=np.int64), random.Random(0)
        starts = np.array([k * part + dice.randrange(part - STRETCH_LENGTH) for k in range(STRETCHES)])
        bounds = zip(ends.searchsorted(starts), ends.searchsorted(starts + STRETCH_LENGTH), strict=True)
        return np.concatenate([self._order[first:last] for first, last in bounds])

    def cycles(self, cores: Iterable[str]) -> dict[str, int]:
        assembly = [line for number in self._sample().tolist() for line in self.blocks[number].assembly]
        return {core: round(cycles(assembly, core) / len(assembly) * self.instructions) for core in cores}
