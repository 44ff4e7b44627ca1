"""Markdown tables, and the machine that they were measured on."""

import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pixlane as px


def figure(value: float) -> str:
    """About three significant digits."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}x"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    body = [[cell if isinstance(cell, str) else figure(cell) for cell in row] for row in rows]
    columns = list(zip(header, *body, strict=True))
    widths = [max(3, *map(len, column)) for column in columns]
    numeric = [all(re.fullmatch(r"[\d.,]*x?", cell) for cell in column[1:]) for column in columns]
    rule = ["-" * (width - 1) + (":" if right else "-") for width, right in zip(widths, numeric, strict=True)]
    print()
    for line in [header, rule, *body]:
        cells = zip(line, widths, numeric, strict=True)
        print("|", " | ".join(text.rjust(n) if right else text.ljust(n) for text, n, right in cells), "|")


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"(?:model name|Model)\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    info = px.info()
    threads = f"{info['threads']} thread{'s' * (info['threads'] > 1)}"
    return (
        f"pixlane {info['version']} ({info['isa']}) on {model[1] if model else platform.machine()}, {threads}"
    )
