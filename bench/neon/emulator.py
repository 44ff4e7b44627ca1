"""Runs jobs in Debian's aarch64 Python under qemu, and checks their results on the host."""

import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from bench.jobs import Job
from bench.neon.model import Trace

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PYTHON = ROOT / "build/arm-python"
WHEELS = {"opencv": "opencv-python-headless==5.1.*", "litert": "ai-edge-litert==2.4.*"}


@dataclass(frozen=True)
class Run:
    job: str
    traces: list[Trace]  # one for each form that gave the right result
    maps: str  # the process's /proc/self/maps

    def function_at(self, address: int) -> str:
        for start, path in reversed(re.findall(r"(?m)^(\w+)-\w+ \S+ 0+ .* (/.*)", self.maps)):
            if int(start, 16) <= address:
                command = ["llvm-addr2line-22", "-fe", path, hex(address - int(start, 16))]
                return f"{subprocess.check_output(command, text=True).split()[0]} in {Path(path).name}"
        return "?"


def install_wheel(peer: str) -> Path:
    folder = ROOT / "build/arm-peers" / peer
    if not folder.exists():
        platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", "_2_27", "_2_28")]
        options = ["-q", "--no-deps", "--only-binary=:all:", "--python-version=3.11", f"--target={folder}"]
        packages = [WHEELS[peer], "flatbuffers"]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, *platforms, *packages], check=True)
    return folder


def _emulate(work: Path, contestant: str, folders: list[Path]) -> None:
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", HERE / "plugin.c", "-o", work / "plugin.so"], check=True)
    # XNNPACK crashes unless /proc/cpuinfo describes an Arm processor.
    (work / "root/proc").mkdir(parents=True)
    shutil.copy(HERE / "cpuinfo", work / "root/proc")
    for name in ("lib", "usr"):
        (work / "root" / name).symlink_to(PYTHON / "root" / name)
    environment = {
        "PYTHONPATH": ":".join(str(path.resolve()) for path in [*folders, PYTHON / "site", ROOT]),
        "PYTHONHASHSEED": "0",
        "OPENBLAS_NUM_THREADS": "1",
        "PIXLANE_NUM_THREADS": "1",
    }
    qemu = ["qemu-aarch64", "-cpu", "neoverse-n1", "-plugin", work / "plugin.so", "-L", work / "root"]
    python = [PYTHON / "root/usr/bin/python3.11", "-m", "bench.neon.guest", contestant]
    subprocess.run([*qemu, *python], cwd=work, env=environment, check=True)


def run(jobs: Mapping[str, Job], build: Path, contestant: str = "pixlane") -> Iterator[Run]:
    """A wrong result of pixlane's raises; a peer's form that gives one is left out."""
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for number, job in enumerate(jobs.values()):
            (work / f"{number}.job").write_bytes(pickle.dumps(job))
        _emulate(work, contestant, [build] if contestant == "pixlane" else [build, install_wheel(contestant)])
        block_lines = (work / "blocks").read_text().splitlines()
        for number, (name, job) in enumerate(jobs.items()):
            traces = []
            for path in work.glob(f"{number}.*.trace"):
                result = pickle.loads(path.with_suffix(".result").read_bytes())
                if contestant == "pixlane":
                    _check(name, job, result)
                elif not job.accepts(result):
                    continue
                traces.append(Trace(path, block_lines))
            yield Run(name, traces, (work / "maps").read_text())


def _check(name: str, job: Job, result: object) -> None:
    try:
        job.check(result)
    except AssertionError as error:
        raise SystemExit(f"WRONG RESULT: {name}: {error}") from None
