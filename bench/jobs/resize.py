"""Jobs for the resampler: resize, upsample, batches of new crops, and preprocess."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

import pixlane as px
from bench import reference
from bench.arrays import Array, Pair, as_nchw, shape_of
from bench.jobs.base import FLOAT_ERROR, Job
from bench.timing import Call

Box = tuple[int, int, int, int]  # left, top, right, bottom
T = TypeVar("T")

CACHE_LINE = 64


@dataclass
class Resize(Job):
    kind = "resize"
    x: Array
    layout: str = field()
    size: Pair
    interpolation: str = "bilinear"
    antialias: bool = False
    align_corners: bool = False
    like: str | None = None

    @property
    def inputs(self) -> list[Array]:
        return [self.x]

    @property
    def nchw(self) -> Array:
        return as_nchw(self.x, self.layout)

    @property
    def output_shape(self) -> tuple[int, ...]:
        batch, channels = self.nchw.shape[:2]
        return shape_of(self.layout, *self.size, channels, batch)

    @property
    def sides(self) -> list[Pair]:
        """Input and output length of each axis."""
        return list(zip(self.nchw.shape[2:], self.size, strict=True))

    @property
    def shrinks(self) -> bool:
        return any(n > m for n, m in self.sides)

    @property
    def whole_shrink(self) -> Pair | None:
        (h, new_h), (w, new_w) = self.sides
        return None if h % new_h or w % new_w else (h // new_h, w // new_w)

    @property
    def whole_growth(self) -> Pair | None:
        (h, new_h), (w, new_w) = self.sides
        return None if new_h % h or new_w % w else (new_h // h, new_w // w)

    @property
    def options(self) -> dict[str, Any]:
        names = ["layout", "interpolation", "antialias", "align_corners", "like"]
        return {name: getattr(self, name) for name in names if getattr(self, name)}

    def ours(self) -> Call:
        return partial(px.resize, self.x, self.size, **self.options)

    def taps(self) -> list[reference.Taps]:
        if self.interpolation == "nearest":
            return [reference.nearest_taps(n, m, self.like == "opencv") for n, m in self.sides]
        if self.interpolation == "area":
            return [reference.area_taps(n, m) for n, m in self.sides]
        filter_ = (self.interpolation, self.antialias, self.align_corners)
        return [reference.filter_taps(n, m, *filter_) for n, m in self.sides]

    def exact(self) -> Array:
        rows, columns = self.taps()
        passes = [(rows, self.layout.index("H")), (columns, self.layout.index("W"))]
        resample = reference.resample
        if self.like in ("pillow12", "pillow13"):
            resample = reference.resample_like_pillow
            lost_rows, lost_columns = (n - m for n, m in self.sides)
            if self.like == "pillow12" or lost_rows <= max(0, 2 * lost_columns):
                passes.reverse()
        result = resample(resample(self.x, *passes[0]), *passes[1])
        return as_nchw(reference.clamp(result, self.dtype), self.layout)

    def tolerance(self) -> float:
        if self.interpolation == "nearest" or self.like in ("pillow12", "pillow13"):
            return 0
        if self.dtype.kind == "f":
            return FLOAT_ERROR[self.dtype.name]
        if self.like == "opencv" or self.dtype.itemsize == 4:
            return 1
        two_taps = self.interpolation == "bilinear" and not self.antialias
        return 0.55 if two_taps and self.dtype.itemsize == 1 else 0.65

    def accepts(self, got: Array) -> bool:
        if self.interpolation != "nearest" or got.shape != self.expected.shape:
            return super().accepts(got)
        # Either sampling rule will do, and libraries break ties in their own ways.
        rules = (replace(self, like=like).expected for like in (None, "opencv"))
        return any((got == expected).mean() > 0.5 for expected in rules)

    def traffic(self) -> Pair:
        """Rows that no tap touches need not be read; nor need pixels, if they fill cache lines."""
        batch, channels, _, width = self.nchw.shape
        rows, columns = (np.unique(source[weights != 0]).size for source, weights in self.taps())
        pixel = self.dtype.itemsize * (channels if self.layout.endswith("C") else 1)
        columns = min(width, columns * max(1, CACHE_LINE // pixel))
        depth = batch * channels * self.dtype.itemsize
        return rows * columns * depth, self.size[0] * self.size[1] * depth


class Upsample(Resize):
    def __init__(self, x: Array, layout: str, factor: int = 2) -> None:
        height, width = as_nchw(x, layout).shape[2:]
        super().__init__(x, layout, (height * factor, width * factor), "nearest")
        self.factor = factor

    def ours(self) -> Call:
        return partial(px.upsample, self.x, self.factor, layout=self.layout)

    def accepts(self, got: Array) -> bool:
        return np.array_equal(got, self.expected)


@dataclass
class Crops(Job):
    """Each call resizes the next batch of views into one HWC image. The first batch is the one checked."""

    kind = "crops"
    whole: Resize
    batches: list[list[Box]]

    @property
    def inputs(self) -> list[Array]:
        return [self.whole.x]

    def view(self, box: Box) -> Array:
        left, top, right, bottom = box
        return self.whole.x[top:bottom, left:right]

    def cycle(self, prepare: Callable[[Box], T], resize: Callable[[T], Any]) -> Call:
        """A call that takes the batches in turn; only `resize` is timed."""
        batches = itertools.cycle([[prepare(box) for box in batch] for batch in self.batches])
        return lambda: [resize(crop) for crop in next(batches)]

    def ours(self) -> Call:
        return self.cycle(self.view, partial(px.resize, size=self.whole.size, **self.whole.options))

    def first_batch(self) -> list[Resize]:
        return [replace(self.whole, x=self.view(box)) for box in self.batches[0]]

    def exact(self) -> Array:
        return np.concatenate([crop.expected for crop in self.first_batch()])

    def tolerance(self) -> float:
        return self.whole.tolerance()

    def traffic(self) -> Pair:
        read, written = np.sum([crop.traffic() for crop in self.first_batch()], 0)
        return int(read), int(written)

    def arrange(self, result: Any) -> Array:
        return as_nchw(np.stack(result), "NHWC")


@dataclass
class Preprocess(Job):
    """Resize an RGB image, and normalise it into a float32 NCHW batch."""

    kind = "preprocess"
    resize: Resize
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)
    given_as: Callable[[tuple[float, ...]], Any] = tuple

    @property
    def inputs(self) -> list[Array]:
        return [self.resize.x]

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float32)

    @property
    def gain(self) -> Array:
        return (1 / (255 * np.array(self.std))).astype(np.float32).reshape(1, -1, 1, 1)

    @property
    def offset(self) -> Array:
        return (-np.array(self.mean) / self.std).astype(np.float32).reshape(1, -1, 1, 1)

    def ours(self) -> Call:
        mean, std = map(self.given_as, (self.mean, self.std))
        return partial(px.preprocess, self.resize.x, self.resize.size, mean=mean, std=std)

    def exact(self) -> Array:
        return self.resize.expected * self.gain + self.offset

    def tolerance(self) -> float:
        return self.resize.tolerance() * float(self.gain.max()) + 2e-6

    def traffic(self) -> Pair:
        return self.resize.traffic()[0], super().traffic()[1]
