"""Cross-compiles the two static drivers."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
WORK = ROOT / "build" / "neon"

# As in setup.py.
FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fvisibility=hidden", "-fPIC"]
FLAGS += ["-fno-math-errno", "-fno-trapping-math"]
OPENCV_PACKAGES = ["libopencv-core-dev:arm64", "libopencv-imgproc-dev:arm64", "zlib1g-dev:arm64"]


def _run(*command: str | Path) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    subprocess.run(command, cwd=WORK, check=True)


def _compile(source: Path) -> Path:
    target = WORK / f"{source.parent.name}_{source.stem}.o"
    scalar = ["-fno-tree-vectorize"] if source.stem == "portable" else []
    _run("ccache", "aarch64-linux-gnu-gcc", *FLAGS, *scalar, f"-I{ROOT}/include", "-c", source, "-o", target)
    return target


def pixlane_driver() -> Path:
    with ThreadPoolExecutor(2) as pool:
        objects = list(pool.map(_compile, [HERE / "driver.c", *sorted(ROOT.glob("csrc/*/*.c"))]))
    _run("aarch64-linux-gnu-gcc", "-static", *objects, "-lm", "-o", "driver")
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
