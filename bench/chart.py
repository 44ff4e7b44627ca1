"""Draw the results of `python -m bench.race --json FILE` as a chart."""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from matplotlib.figure import Figure

INK, MUTED, GRID, WIN, LOSS = "#1f2933", "#6b7785", "#e4e7eb", "#2474b5", "#d1603d"
TICKS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128)


def draw(results: dict[str, Any]) -> Figure:
    rows = [row for row in results["rows"] if row["group"] != "preset" and row["peer"]]
    if not rows:
        raise SystemExit("nothing to draw: no row was raced against a peer")
    families = {row["family"]: [other for other in rows if other["family"] == row["family"]] for row in rows}
    height = 0.215 * (len(rows) + 1.4 * len(families)) + 1.3
    figure = Figure(figsize=(10, height))
    axes = figure.add_axes((0.385, 0.45 / height, 0.595, 1 - 1.3 / height))
    margin = {"transform": axes.get_yaxis_transform(), "va": "center", "color": INK}

    y = 0.0
    for family, members in families.items():
        mean = geometric_mean(row["speedup"] for row in members)
        axes.text(-0.62, y, f"{family.capitalize()}: {mean:.1f}x", weight="bold", size=10, **margin)
        for row in members:
            y += 1
            speedup = row["speedup"]
            axes.text(-0.605, y, row["name"], size=9, **margin)
            axes.barh(y, speedup - 1, 0.7, left=1, color=WIN if speedup >= 1 else LOSS, zorder=2)
            value = f"{speedup:.{1 if speedup >= 1.05 else 2}f}x"
            label = {"textcoords": "offset points", "va": "center", "size": 8.5}
            axes.annotate(value, (max(speedup, 1), y), (4, 0), weight="bold", color=INK, **label)
            axes.annotate(row["peer"], (max(speedup, 1), y), (35, 0), color=MUTED, **label)
        y += 1.4

    speedups = [row["speedup"] for row in rows]
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}x" for tick in TICKS])
    axes.set(xlim=(min(*speedups, 1) / 1.1, max(*speedups, 1) * 2.6), ylim=(y - 0.6, -0.6), yticks=[])
    axes.minorticks_off()
    axes.tick_params(length=0, colors=MUTED, labelsize=9)
    axes.grid(axis="x", color=GRID)
    axes.axvline(1, color=INK, linewidth=1)
    axes.spines[:].set_visible(False)
    title = f"pixlane runs at {geometric_mean(speedups):.1f}x the speed of the fastest other library"
    method = f"Geometric mean of {len(rows)} jobs, each against the library that is fastest at it. "
    figure.text(0.016, 1 - 0.35 / height, title, size=14, weight="bold", color=INK)
    figure.text(0.016, 1 - 0.6 / height, f"{method}{results['machine']}.", size=8.5, color=MUTED)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    draw(json.loads(options.results.read_text())).savefig(options.picture, dpi=130)


if __name__ == "__main__":
    main()
