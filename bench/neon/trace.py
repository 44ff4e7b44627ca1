"""Follows a program through qemu's log, and models its loops with llvm-mca."""

import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from bench.arrays import Array


@dataclass(eq=False)
class Block:
    """Instructions that qemu translated together, and that run from first to last."""

    function: str
    instructions: list[str] = field(default_factory=list)


@dataclass
class Loop:
    function: str
    instructions: list[str]
    turns: int

    def cycles(self, cpu: str) -> float:
        """For each turn, with every load in the cache and every branch predicted."""
        # A jump's address is no operand that an assembler takes, and a call would be charged 100 cycles.
        lines = (re.sub(r"^((b|b\..*|[ct]bn?z|adrp?) .*)#0x\w+$", r"\1.", line) for line in self.instructions)
        source = "\n".join(re.sub(r"^(blr? .*|ret)", "b .", line) for line in lines)
        command = [
            "llvm-mca-22",
            "-mtriple=aarch64",
            f"-mcpu={cpu}",
            "-iterations=100",
            "--all-views=0",
            "--summary-view",
        ]
        report = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout
        return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / 100


@dataclass
class Trace:
    blocks: list[Block]
    output: bytes

    def count(self) -> int:
        return sum(len(block.instructions) * runs for block, runs in Counter(self.blocks).items())

    def loops(self, least_share: float) -> list[Loop]:
        """Inner loops with at least this share of the count, each by its commonest path."""
        least, loops = least_share * self.count(), []
        seen: set[Block] = set()
        for block, runs in sorted(Counter(self.blocks).items(), key=lambda b: -len(b[0].instructions) * b[1])[
            :8
        ]:
            if block not in seen and runs > 1:
                visits = [at for at, other in enumerate(self.blocks) if other is block]
                paths = Counter(tuple(self.blocks[start:end]) for start, end in pairwise(visits))
                path, turns = paths.most_common(1)[0]
                instructions = [line for step in path for line in step.instructions]
                if len(set(path)) == len(path) and len(instructions) * turns >= least:
                    seen.update(path)
                    loops.append(Loop(block.function, instructions, turns))
        return loops


def follow(program: Path, arguments: list[object], inputs: list[Array]) -> Trace:
    """What runs between the program's two calls of trace_mark."""
    command = [
        "qemu-aarch64",
        "-cpu",
        "cortex-a72",
        "-d",
        "in_asm,exec,nochain",
        program,
        *map(str, arguments),
    ]
    known: dict[bytes, Block] = {}
    blocks: list[Block] = []
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout:
        stdin.writelines(x.tobytes() for x in inputs)
        stdin.seek(0)
        with subprocess.Popen(
            command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, pipesize=2**20
        ) as qemu:
            for line in qemu.stderr or ():
                if block := known.get(line):
                    blocks.append(block)
                elif line.startswith(b"IN:"):
                    newest = Block(line[3:].strip().decode())
                elif line.startswith(b"0x"):
                    newest.instructions.append(" ".join(line.decode().split()[2:]))
                elif line.startswith(b"Trace"):  # a block is listed just before its first run
                    blocks.append(known.setdefault(line, newest))
        if qemu.returncode:
            raise subprocess.CalledProcessError(qemu.returncode, command)
        start, end = (at for at, block in enumerate(blocks) if "trace_mark" in block.function)
        stdout.seek(0)
        return Trace(blocks[start + 1 : end], stdout.read())
