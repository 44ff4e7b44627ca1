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

import cloudpickle

from bench.jobs import Job
from bench.neon.model import Trace, llvm

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PYTHON = ROOT / "build/arm-python"
WHEELS = {
    "opencv": ["opencv-python-headless==5.1.*", f"cloudpickle=={cloudpickle.__version__}"],
    "litert": ["ai-edge-litert==2.4.*", "flatbuffers"],
}


@dataclass(frozen=True)
class Run:
    job: str
    traces: list[Trace]  # one for each form that gave the right result
    maps: str  # the process's /proc/self/maps

    def functions(self, addresses: set[int]) -> dict[int, str]:
        """pixlane's function at each address that is in its module."""
        spans = re.findall(r"(?m)^(\w+)-(\w+) .* (/.*/_native.abi3.so)", self.maps)
        start, end, path = int(spans[0][0], 16), int(spans[-1][1], 16), spans[0][2]
        inside = [address for address in addresses if start <= address < end]
        offsets = (hex(address - start) for address in inside)
        return dict(zip(inside, llvm("addr2line", "-fe", path, lines=offsets).splitlines()[::2], strict=True))


def _installed(peer: str) -> Path:
    folder = PYTHON / peer
    if not folder.exists():
        platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", "_2_27", "_2_28")]
        options = ["-q", "--no-deps", "--only-binary=:all:", "--python-version=3.11", f"--target={folder}"]
        subprocess.run(
            [sys.executable, "-m", "pip", "install", *options, *platforms, *WHEELS[peer]], check=True
        )
    return folder


def _emulate(work: Path, contestant: str, folders: list[Path]) -> None:
    subprocess.run(
        ["gcc", "-O2", "-shared", "-fPIC", HERE / "plugin.c", "-o", work / "plugin.so"], check=True
    )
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
            (work / f"{number}.job").write_bytes(cloudpickle.dumps(job))
        # Jobs from bench.sources and bench.outputs import OpenCV, whoever runs them.
        _emulate(work, contestant, [build, *map(_installed, {"opencv", contestant} & WHEELS.keys())])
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
