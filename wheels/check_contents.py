"""Check that each wheel named on the command line is small, is tagged as promised, and lacks no file."""

import sys
from fnmatch import filter as matching
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parents[1]
MOST_BYTES = 2_500_000


def expected_files() -> list[str]:
    files = ["pixlane/_native.abi3.so", "pixlane/py.typed", "pixlane-*.dist-info/licenses/LICENSE"]
    files += [path.relative_to(ROOT / "src").as_posix() for path in (ROOT / "src").rglob("*.py")]
    files += [path.relative_to(ROOT / "src").as_posix() for path in (ROOT / "src").rglob("*.pyi")]
    return files + [f"pixlane/cl/{path.name}" for path in (ROOT / "cl").iterdir() if path.is_file()]


for wheel in map(Path, sys.argv[1:]):
    names, size = ZipFile(wheel).namelist(), wheel.stat().st_size
    print(f"{wheel.name}: {size:,} bytes")
    if missing := [pattern for pattern in expected_files() if not matching(names, pattern)]:
        sys.exit(f"it lacks {missing}")
    if size >= MOST_BYTES:
        sys.exit(f"it must be under {MOST_BYTES:,} bytes")
    if "-cp311-abi3-" not in wheel.name or "manylinux_2_17" not in wheel.name:
        sys.exit("it must be tagged cp311-abi3 and manylinux_2_17")
