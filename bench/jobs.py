"""What is timed. A job holds its data, pixlane's call, the exact result and the bytes that it must move."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, ClassVar, TypeVar

import numpy as np

import pixlane as px
from bench import reference
from bench.arrays import Array, Pair, as_nchw, noise, shape_of

Call = Callable[[], Any]
Box = tuple[int, int, int, int]  # left, top, right, bottom
T = TypeVar("T")

CACHE_LINE = 64
FLOAT_ERROR = {"float16": 2**-11 + 2e-6, "float32": 2e-6, "complex64": 2e-6, "float64": 1e-13}


class Job(ABC):
    kind: ClassVar[str]  # the method of a peer that takes this job
    layout: str = "NCHW"

    @abstractmethod
    def ours(self) -> Call:
        """pixlane's plain function, ready to be called."""

    @property
    @abstractmethod
    def inputs(self) -> list[Array]: ...

    @abstractmethod
    def exact(self) -> Array:
        """The result before rounding, in the shape that `arrange` gives."""

    @cached_property
    def expected(self) -> Array:
        return self.exact()

    @property
    def dtype(self) -> np.dtype:
        return self.inputs[0].dtype

    def tolerance(self) -> float:
        """pixlane's documented accuracy, for data from `noise`."""
        return 0

    def traffic(self) -> Pair:
        """The bytes that must be read, and written."""
        return sum(x.nbytes for x in self.inputs), self.expected.size * self.dtype.itemsize

    def arrange(self, result: Any) -> Array:
        return as_nchw(result, self.layout)

    def check(self, result: Any) -> None:
        """Raise unless pixlane's result is right."""
        got = self.arrange(result)
        if (got.shape, got.dtype) != (self.expected.shape, self.dtype):
            raise AssertionError(f"got {got.dtype} {got.shape}, expected {self.dtype} {self.expected.shape}")
        error = self._errors(got).max()
        if not error <= self.tolerance() * (1 + 1e-9):
            raise AssertionError(f"off by {error:.3g}, where {self.tolerance():.3g} is allowed")

    def accepts(self, got: Array) -> bool:
        """Whether a peer did this job. It may round more coarsely than pixlane: a mean error of 1 in 127."""
        if (got.shape, got.dtype) != (self.expected.shape, self.dtype):
            return False
        return bool(self._errors(got).mean() <= float(abs(self.expected).max()) / 127)

    def _errors(self, got: Array) -> Array:
        return abs(np.subtract(got, self.expected, dtype=np.result_type(got, np.float64)))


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
        return partial(px.preprocess, self.resize.x, self.resize.size, mean=self.mean, std=self.std)

    def exact(self) -> Array:
        return self.resize.expected * self.gain + self.offset

    def tolerance(self) -> float:
        return self.resize.tolerance() * float(self.gain.max()) + 2e-6

    def traffic(self) -> Pair:
        return self.resize.traffic()[0], super().traffic()[1]


@dataclass
class Pool(Job):
    kind = "pool"
    x: Array
    layout: str = field()
    window: int = 2
    stride: int = 2
    padding: int = 0
    indices: bool = True

    @property
    def inputs(self) -> list[Array]:
        return [self.x]

    @property
    def nchw(self) -> Array:
        return as_nchw(self.x, self.layout)

    @property
    def options(self) -> dict[str, Any]:
        return {"window": self.window, "stride": self.stride, "padding": self.padding, "layout": self.layout}

    @cached_property
    def maxima(self) -> tuple[Array, Array]:
        return reference.max_pool(self.nchw, self.window, self.stride, self.padding)

    def offsets(self, channels_last: bool) -> Array:
        return reference.item_offsets(self.maxima[1], self.nchw.shape[2:], channels_last)

    def ours(self) -> Call:
        return partial(px.max_pool, self.x, return_indices=self.indices, **self.options)

    def exact(self) -> Array:
        return self.maxima[0]

    def check(self, result: Any) -> None:
        super().check(result[0] if self.indices else result)
        if self.indices and not np.array_equal(self.arrange(result[1]), self.offsets(self.layout == "NHWC")):
            raise AssertionError("wrong indices")

    def traffic(self) -> Pair:
        read, written = super().traffic()
        return read, written + self.indices * 4 * self.expected.size


class Unpool(Job):
    kind = "unpool"

    def __init__(self, pool: Pool) -> None:
        self.pool, self.layout = pool, pool.layout
        self.size = pool.nchw.shape[2:]
        self.values = self.in_layout(pool.expected)
        self.indices = self.in_layout(pool.offsets(self.layout == "NHWC").astype(np.uint32))

    def in_layout(self, nchw: Array) -> Array:
        return np.ascontiguousarray(nchw.transpose(["NCHW".index(axis) for axis in self.layout]))

    @property
    def inputs(self) -> list[Array]:
        return [self.values, self.indices]

    def ours(self) -> Call:
        return partial(px.max_unpool, self.values, self.indices, size=self.size, **self.pool.options)

    def exact(self) -> Array:
        return reference.max_unpool(*self.pool.maxima, self.size)


@dataclass
class Multiply(Job):
    """`b` is broadcast to the shape of `a`."""

    kind = "multiply"
    a: Array
    b: Array
    scale: float = 1
    relu: bool = False
    quantized: bool = False

    @property
    def inputs(self) -> list[Array]:
        return [self.a, self.b]

    @property
    def quants(self) -> list[tuple[float, int]]:
        """Scale and zero point of `a`, `b` and the result. A plain product can be put this way too."""
        if not self.quantized:
            return [(1.0, 0), (self.scale, 0), (1.0, 0)]
        lowest = int(np.iinfo(self.dtype).min) if self.dtype.itemsize == 1 else -128
        levels = 256**self.dtype.itemsize
        return [(0.047, lowest + 121), (1 / levels, lowest), (0.039, lowest + 130)]

    def ours(self) -> Call:
        if self.dtype.kind == "c":
            return partial(px.complex_multiply, self.a, self.b)
        options: dict[str, Any] = {"activation": "relu"} if self.relu else {}
        if self.scale != 1:
            options["scale"] = self.scale
        if self.quantized:
            *operands, result = (px.Quant(*quant) for quant in self.quants)
            options.update(quant=tuple(operands), out_quant=result)
        return partial(px.multiply, self.a, self.b, **options)

    def exact(self) -> Array:
        wide = np.result_type(self.dtype, np.float64)
        (a_scale, a_zero), (b_scale, b_zero), (scale, zero) = self.quants
        real = (self.a.astype(wide) - a_zero) * (self.b.astype(wide) - b_zero) * (a_scale * b_scale)
        return reference.clamp((real.clip(0) if self.relu else real) / scale + zero, self.dtype)

    def tolerance(self) -> float:
        return FLOAT_ERROR.get(self.dtype.name, 0.52 if self.quantized else 0.5)

    def arrange(self, result: Any) -> Array:
        return result


class Maker:
    """Makes jobs on fresh noise, with every size moved at random by up to `jitter`."""

    def __init__(self, seed: int | list[int], jitter: float = 0) -> None:
        self.rng = np.random.default_rng(seed)
        self.jitter = jitter

    def move(self, *lengths: int) -> tuple[int, ...]:
        """Up to four is a count of colours or a batch of one, and stays."""
        return tuple(n if n <= 4 else round(n * (1 + self.jitter * self.rng.uniform(-1, 1))) for n in lengths)

    def tensor(self, dtype: str, shape: tuple[int, ...]) -> Array:
        return noise(self.rng, self.move(*shape), dtype)

    def resize(self, dtype: str, layout: str, shape: tuple[int, ...], size: Pair, **options: Any) -> Resize:
        return Resize(self.tensor(dtype, shape), layout, self.move(*size), **options)

    def multiply(
        self, dtype: str, shape: tuple[int, ...], other: tuple[int, ...] | None = None, **options: Any
    ) -> Multiply:
        a = self.tensor(dtype, shape)
        other = tuple(1 if n == 1 else moved for n, moved in zip(other or shape, a.shape, strict=True))
        return Multiply(a, noise(self.rng, other, dtype), **options)

    def crops(self, **options: Any) -> Crops:
        """4,096 crops, no two of one shape. Each batch of 16 spans all the sizes, so batches cost alike."""
        whole = self.resize("uint8", "HWC", (375, 500, 3), (224, 224), **options)
        image = np.array(whole.x.shape[:2])
        smallest, largest = image * 150 // (375, 500), image - (5, 10)
        batches: list[list[Box]] = []
        seen: set[tuple[int, ...]] = set()
        while len(batches) < 256:
            strata = np.stack([self.rng.permutation(16), self.rng.permutation(16)], 1)
            shapes = (smallest + (strata + self.rng.random((16, 2))) / 16 * (largest - smallest)).astype(int)
            drawn = set(map(tuple, shapes.tolist()))
            if seen.isdisjoint(drawn):
                seen |= drawn
                corners = self.rng.integers(0, image - shapes)
                boxes = np.hstack([corners[:, ::-1], (corners + shapes)[:, ::-1]])
                batches.append([tuple(box) for box in boxes.tolist()])
        return Crops(whole, batches)
