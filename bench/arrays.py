"""Random test data, and views that put every layout in NCHW order."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Pair = tuple[int, int]


def noise(rng: np.random.Generator, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Uniform noise over an integer type's whole range, or from -1 to 1."""
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return (noise(rng, shape, "float32") + 1j * noise(rng, shape, "float32")).astype(dtype)
    if dtype.kind == "f":
        return (rng.random(shape, np.float32) * 2 - 1).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def shape_of(layout: str, height: int, width: int, channels: int = 1, batch: int = 1) -> tuple[int, ...]:
    lengths = {"N": batch, "C": channels, "H": height, "W": width}
    return tuple(lengths[axis] for axis in layout)


def as_nchw(x: Array, layout: str) -> Array:
    missing = "".join(axis for axis in "NC" if axis not in layout)
    return x[(None,) * len(missing)].transpose([(missing + layout).index(axis) for axis in "NCHW"])


def as_nhwc(x: Array, layout: str) -> Array:
    return as_nchw(x, layout).transpose(0, 2, 3, 1)
