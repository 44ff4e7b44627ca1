"""Cross-compiles the two static drivers."""

import os
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
WORK = ROOT / "build" / "neon-bench"

OPENCV_PACKAGES = ["libopencv-core-dev:arm64", "libopencv-imgproc-dev:arm64", "zlib1g-dev:arm64"]


def _run(*command: str | Path) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    subprocess.run(command, cwd=WORK, check=True)


def pixlane_driver() -> Path:
    _run("make", "-sC", ROOT, f"-j{os.cpu_count()}", (WORK / "driver").relative_to(ROOT))
    return WORK / "driver"


def opencv_driver() -> Path:
    if not (WORK / "usr").exists():
        _run("apt-get", "download", "-qq", *OPENCV_PACKAGES)
        for package in WORK.glob("*.deb"):
            _run("dpkg", "-x", package, ".")
    folders = [
        "-Iusr/include/opencv4",
        "-Iusr/include/aarch64-linux-gnu/opencv4",
        "-Lusr/lib/aarch64-linux-gnu",
    ]
    # These jobs never reach TBB, LAPACK or OpenGL, which have no static libraries.
    libraries = [
        "-lopencv_imgproc",
        "-lopencv_core",
        "-lz",
        "-Wl,--unresolved-symbols=ignore-all,--no-warnings",
    ]
    _run("aarch64-linux-gnu-g++", "-O2", "-static", HERE / "opencv.cpp", *folders, *libraries, "-o", "opencv")
    return WORK / "opencv"
