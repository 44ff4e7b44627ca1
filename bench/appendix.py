"""Run a benchmark into its section of docs/timings.md. With no name, run all but the GPU's."""

import argparse
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/timings.md"
TITLES = {
    "video": "A whole frame",
    "sources": "From the camera",
    "warps": "Warps",
    "hdr": "Ten bits and HDR",
    "outputs": "To the screen",
    "encode": "To the encoder",
    "cold": "With cold caches",
    "race": "Single operators",
    "sweep": "Cliffs",
    "views": "Views and turned frames",
    "overhead": "The cost of a call",
    "scaling": "Threads and large jobs",
    "gpu": "On a GPU",
}


def record(name: str, options: list[str]) -> None:
    command = ["-m", f"bench.{name}", *options]
    printed = subprocess.run([sys.executable, *command], cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8")
    if printed.returncode:
        sys.exit(f"bench.{name} failed, so its section is unchanged")
    head, *parts = re.split(r"^## (.*)\n", PAGE.read_text("utf-8"), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    sections[TITLES[name]] = f"`python {shlex.join(command)}`\n\n{printed.stdout}"
    body = [f"## {title}\n\n{sections[title].strip()}\n" for title in TITLES.values() if title in sections]
    PAGE.write_text(head + "\n".join(body), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", choices=TITLES)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="the benchmark's own")
    chosen = parser.parse_args()
    for name in [chosen.name] if chosen.name else [name for name in TITLES if name != "gpu"]:
        record(name, chosen.options)


if __name__ == "__main__":
    main()
