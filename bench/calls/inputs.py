"""The inputs that the cases share, and how a case is named."""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from PIL import Image

import pixlane as px
from bench import outputs, sources
from bench.arrays import Array, Pair, noise
from bench.cases import Case
from bench.jobs import Beside, Neighbour

SMALL, LARGE = SIZES = (118, 158), (874, 1430)
# Each gives the same values, stored in another way. They take HW and HWC.
STORED: dict[str, Callable[[Array], Array]] = {
    "dense": lambda x: x,
    "cropped": lambda x: np.concatenate([x, x[:, :7]], 1)[:, : x.shape[1]],
    "strided": lambda x: x.repeat(2, 1)[:, ::2],
    "mirrored": lambda x: x[:, ::-1].copy()[:, ::-1],
    "transposed": lambda x: x.swapaxes(0, 1).copy().swapaxes(0, 1),
    "reversed": lambda x: x[..., ::-1].copy()[..., ::-1],
    "planar": lambda x: np.moveaxis(np.moveaxis(x, -1, 0).copy(), 0, -1),
}
VIEWS = list(STORED)[1:]
FRAMES = ["nv12", "i420", "yuyv", "p010", "bgra"]


def case(group: str, make: Callable[..., Beside], *sizes: Pair, **changes: Any) -> Case:
    words = [group, " → ".join("{}x{}".format(*size) for size in sizes)]
    return " ".join(words + [f"{key}={value}" for key, value in changes.items()]), lambda _: make(
        *sizes, **changes
    )


def each(**choices: Any) -> list[dict[str, Any]]:
    """One change at a time."""
    return [{key: value} for key, values in choices.items() for value in values]


def every(**choices: Any) -> list[dict[str, Any]]:
    """All combinations."""
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


@cache
def image_of(size: Pair, channels: int = 3, dtype: str = "uint8", seed: int = 0) -> Array:
    return noise(np.random.default_rng(seed), (*size, channels), "uint8").astype(dtype)


def smooth(planes: int, size: Pair) -> Array:
    return outputs.smooth(np.random.default_rng(0), planes, *size)


def boxes_in(size: Pair, count: int) -> Array:
    rng, whole = np.random.default_rng(0), np.array(size[::-1])
    sides = rng.uniform(0.04, 0.3, (count, 2)) * whole
    corners = rng.random((count, 2)) * (whole - sides)
    return np.hstack([corners, corners + sides])


def source_of(size: Pair, source: str, channels: int = 3) -> Any:
    """An array that is stored so, a frame of that format, or a Pillow image."""
    if source in FRAMES:
        return sources.frame_of(sources.camera_buffer(source, size), source)
    image = image_of(size, channels)
    return Image.fromarray(image.squeeze()) if source == "pillow" else STORED[source](image)


def after_copies(call: Callable[..., Any], *arrays: Any, allowance: float = 1.5) -> Neighbour:
    """The call on dense arrays, with the time that NumPy, or the frame itself, takes to make them."""
    return Neighbour("dense copies first", lambda: call(*map(np.ascontiguousarray, arrays)), allowance)


@cache
def labels_of(size: Pair, classes: int) -> Array:
    return px.resize_argmax(smooth(classes, (size[0] // 8, size[1] // 8)), size, layout="CHW")
