"""Draw the pictures of docs/sampling.md: python docs/draw_sampling.py. Needs matplotlib."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import pixlane as px

INK, ACCENT, FAINT = "#1f2933", "#d9480f", "#dfe5ec"
plt.rcParams.update({"font.size": 9, "axes.titlesize": 9, "text.color": INK})


def save(figure: Any, name: str) -> None:
    figure.savefig(Path(__file__).with_name(name), dpi=110, bbox_inches="tight")


def title(options: dict[str, Any]) -> str:
    return "\n".join(f"{name}={value!r}".replace("'", '"') for name, value in options.items())


def draw_positions() -> None:
    """Bilinear resizing of the ramp 0, 1, 2... gives each output's position."""
    figure, rows = plt.subplots(3, figsize=(7, 2.6), layout="constrained")
    ramp = np.arange(8, dtype=np.float32)[None]
    for axes, options in zip(
        rows, [{"sampling": "center"}, {"sampling": "top_left"}, {"align_corners": True}], strict=True
    ):
        axes.bar(ramp[0], 1, 0.96, color=FAINT)
        axes.plot(ramp[0], [0.5] * 8, "+", color=INK)
        axes.plot(px.resize(ramp, (1, 3), **options)[0], [0.5] * 3, "o", color=ACCENT, ms=9, alpha=0.85)
        axes.set_title(title(options), loc="left")
        axes.set(xlim=(-0.5, 7.5))
        axes.axis("off")
    save(figure, "sampling-positions.png")


def draw_row(name: str, image: np.ndarray, size: tuple[int, int], variants: list[dict[str, Any]]) -> None:
    panels = [("input", image)] + [
        (title(options), px.resize(image, size, **options)) for options in variants
    ]
    figure, row = plt.subplots(1, len(panels), figsize=(1.9 * len(panels), 2.3), layout="constrained")
    for axes, (label, picture) in zip(row, panels, strict=True):
        smoothing = "antialiased" if len(picture) > size[0] else "nearest"
        axes.imshow(picture, cmap="gray", vmin=0, vmax=255, interpolation=smoothing)
        axes.set(title=label, xticks=[], yticks=[])
    save(figure, name)


draw_positions()

tiles = np.random.default_rng(3).integers(70, 256, (4, 4), np.uint8)
filters = [{"interpolation": name} for name in ("bilinear", "bicubic", "lanczos")]
draw_row("sampling-filters.png", tiles, (160, 160), filters)
borders = [{"interpolation": "bicubic", "border": name} for name in ("replicate", "exclude", "constant")]
draw_row("sampling-borders.png", tiles, (160, 160), borders)

y, x = np.indices((640, 640)) - 319.5
rings = (127.5 + 127 * np.cos((x * x + y * y) / 900)).astype(np.uint8)
shrinking = [
    {},
    {"interpolation": "area"},
    {"antialias": True},
    {"interpolation": "lanczos", "antialias": True},
]
draw_row("sampling-antialias.png", rings, (80, 80), [{"interpolation": "bilinear"} | o for o in shrinking])
