"""The cases of the sweep: every operator over types, layouts, channels, ratios, views and broadcasts."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from bench.arrays import Array, Pair, shape_of
from bench.jobs import Job, Maker, Multiply, Pool, Preprocess, Resize, Unpool, Upsample

Case = tuple[str, Callable[[Maker], Job]]

DTYPES = {"u8": "uint8", "i8": "int8", "u16": "uint16", "i16": "int16", "f16": "float16", "f32": "float32"}
WIDE_DTYPES = {"i32": "int32", "f64": "float64"}
MAIN_DTYPES = ("u8", "f32")
CHANNELS = (1, 2, 3, 4, 5, 8, 21, 64)
RATIOS = (1 / 8, 1 / 4, 1 / 3, 1 / 2, 0.9, 2, 3, 8)  # output over input; the cases on channels add odd ones
FILTERS = {
    "nearest": {"interpolation": "nearest"},
    "bilinear": {},
    "area": {"interpolation": "area"},
    "bicubic": {"interpolation": "bicubic"},
    "antialiased-bilinear": {"antialias": True},
    "antialiased-lanczos": {"interpolation": "lanczos", "antialias": True},
}
VIEWS: dict[str, Callable[[Array], Array]] = {
    "cropped": lambda x: x[3:-4, 5:-6],
    "BGR": lambda x: x[..., ::-1],
}
BROADCASTS = {"whole": "CHW", "scalar": "", "per-channel": "C", "per-pixel": "HW", "per-row": "H"}
ELEMENTS = 300_000  # in the larger of input and output


def _shape(layout: str, channels: int, growth: float = 1) -> tuple[int, ...]:
    """Odd sides, as a rule, except that a whole shrink divides them."""
    step = round(1 / growth) if growth <= 1 / 2 else 1
    height = math.sqrt(ELEMENTS / channels * 0.75) / max(growth, 1)
    return shape_of(layout, *((int(side / step) | 1) * step for side in (height, height / 0.75)), channels)


def _layouts(channels: tuple[int, ...], layouts: tuple[str, str] = ("CHW", "HWC")) -> list[tuple[str, int]]:
    """Planes are alike however many there are, so the channel count varies only where it is innermost."""
    return [(layouts[0], 8), *((layouts[1], count) for count in channels)]


def _name(operator: str, dtype: str, layout: str, shape: tuple[int, ...], *details: str) -> str:
    return " ".join([operator, dtype, layout, "x".join(map(str, shape)), *details])


def _resize(
    filter_: str, dtype: str, layout: str, shape: tuple[int, ...], ratio: float, view: str = ""
) -> Case:
    size = tuple(round(shape[layout.index(axis)] * ratio) for axis in "HW")

    def make(maker: Maker) -> Job:
        x = maker.tensor(DTYPES[dtype], shape)
        return Resize(VIEWS[view](x) if view else x, layout, size, **FILTERS[filter_])

    return _name(filter_, dtype, layout, shape, f"→ {size[0]}x{size[1]}", view).strip(), make


def _resizes() -> Iterator[Case]:
    grids = [
        (MAIN_DTYPES, _layouts(CHANNELS), (0.37, 1.7)),
        (["u8"], [("HWC", 1), ("HWC", 3)], RATIOS),
        (["f32"], [("CHW", 3)], RATIOS),
        (["i8", "u16", "i16", "f16"], _layouts((3,)), (0.37, 1.7)),
    ]
    for filter_ in FILTERS:
        for dtypes, layouts, ratios in grids:
            for dtype, (layout, channels), ratio in product(dtypes, layouts, ratios):
                # Area and antialiased bilinear enlarge as nearest and plain bilinear do.
                if ratio < 1 or filter_ not in ("area", "antialiased-bilinear"):
                    yield _resize(filter_, dtype, layout, _shape(layout, channels, ratio), ratio)
        for dtype, view in product(MAIN_DTYPES, VIEWS):
            yield _resize(filter_, dtype, "HWC", _shape("HWC", 3), 0.6, view)
        # Rows that lie a power of two apart compete for the same sets of a cache.
        for (dtype, channels), (width, ratio) in product([("u8", 4), ("f32", 1)], [(1024, 1 / 4), (256, 4)]):
            yield _resize(filter_, dtype, "HWC", (width // 8, width, channels), ratio)
    for filter_, dtype, layout, side in product(
        ["nearest", "bilinear"], MAIN_DTYPES, ["CHW", "HWC"], [7, 13]
    ):
        for ratio in (2, 2.7):
            yield _resize(filter_, dtype, layout, shape_of(layout, side, side, 256), ratio, "")


def _upsamples() -> Iterator[Case]:
    def make(dtype: str, layout: str, shape: tuple[int, ...], factor: int, maker: Maker) -> Job:
        return Upsample(maker.tensor(DTYPES[dtype], shape), layout, factor)

    for dtype in ("u8", "f16", "f32"):
        tensors = [(layout, _shape(layout, channels, 2), 2) for layout, channels in _layouts(CHANNELS)]
        tensors += [
            (layout, _shape(layout, c, f), f) for (layout, c), f in product(_layouts((3,)), (3, 4, 8))
        ]
        tensors += [("CHW", (256, side, side), 2) for side in (7, 13)]
        for layout, shape, factor in tensors:
            yield (
                _name("upsample", dtype, layout, shape, f"by {factor}"),
                partial(make, dtype, layout, shape, factor),
            )


def _pools() -> Iterator[Case]:
    def make(
        operator: str, dtype: str, layout: str, shape: tuple[int, ...], window: tuple[int, ...], maker: Maker
    ) -> Job:
        pool = Pool(maker.tensor(DTYPES[dtype], shape), layout, *window, indices=operator != "pool")
        return Unpool(pool) if operator == "unpool" else pool

    both = ("NCHW", "NHWC")
    grids = [
        (MAIN_DTYPES, _layouts(CHANNELS, both), [(2, 2, 0)]),
        (MAIN_DTYPES, _layouts((64,), both), [(3, 2, 1), (3, 1, 1), (4, 4, 0)]),
        (["i8", "i16", "f16"], _layouts((64,), both), [(2, 2, 0)]),
    ]
    tensors = [
        (dtype, layout, _shape(layout, channels), window)
        for grid in grids
        for dtype, (layout, channels), window in product(*grid)
    ]
    tensors += [("f32", layout, shape_of(layout, 13, 13, 256), (2, 2, 0)) for layout in both]
    for operator, (dtype, layout, shape, window) in product(["pool", "pool-indices", "unpool"], tensors):
        name = _name(operator, dtype, layout, shape, "window {} stride {} padding {}".format(*window))
        yield name, partial(make, operator, dtype, layout, shape, window)


def _large_windows() -> Iterator[Case]:
    def case(
        indices: bool, dtype: str, layout: str, shape: tuple[int, ...], window: Pair, stride: Pair
    ) -> Case:
        padding = tuple(n // 2 if step < n else 0 for n, step in zip(window, stride, strict=True))
        size = tuple(shape[layout.index(axis)] for axis in "HW")
        geometry = "global" if window == size else "window {}x{} stride {}x{}".format(*window, *stride)

        def make(maker: Maker) -> Job:
            return Pool(
                maker.tensor((DTYPES | WIDE_DTYPES)[dtype], shape), layout, window, stride, padding, indices
            )

        return _name("wide-pool-indices" if indices else "wide-pool", dtype, layout, shape, geometry), make

    images = [("NCHW", (1, 1, 360, 640)), ("NHWC", (1, 240, 320, 3)), ("NHWC", (1, 40, 80, 64))]
    sliding = [(3, 3), (5, 5), (9, 9), (31, 31), (101, 101), (1, 31), (31, 1)]
    geometries = [(window, (1, 1)) for window in sliding]
    geometries += [
        ((7, 7), (2, 2)),
        ((31, 31), (8, 8)),
        *((w, w) for w in [(4, 4), (8, 8), (40, 40), (1, 80)]),
    ]
    for (layout, shape), (window, stride) in product(images, geometries):
        others = ["i16", "f16", *WIDE_DTYPES] if window in [(3, 3), (9, 9), (8, 8)] else []
        for dtype, indices in product([*MAIN_DTYPES, *others], [False, True]):
            if not indices or window != (101, 101):  # where torch would take seconds
                yield case(indices, dtype, layout, shape, window, stride)
    wholes = [(7, 7, 2048), (14, 14, 512), (56, 56, 64), (224, 224, 16), (720, 1280, 3)]
    for dtype, layout, (*size, channels) in product(
        [*MAIN_DTYPES, "f16", *WIDE_DTYPES], ["NCHW", "NHWC"], wholes
    ):
        for indices in (False, True):
            yield case(indices, dtype, layout, shape_of(layout, *size, channels), tuple(size), tuple(size))


def _multiply(dtype: str, layout: str, shape: tuple[int, ...], broadcast: str, variant: str = "") -> Case:
    other = tuple(n if axis in BROADCASTS[broadcast] else 1 for axis, n in zip(layout, shape, strict=True))
    options = {
        "scaled": {"scale": 1 / 255 if dtype == "u8" else 2**-7},
        "quantized": {"quantized": True},
        "relu": {"relu": True},
    }.get(variant, {})

    def make(maker: Maker) -> Job:
        job = maker.multiply(DTYPES.get(dtype, dtype), shape, other, **options)
        if variant in VIEWS:
            return Multiply(*map(VIEWS[variant], job.inputs))
        return replace(job, b_first=variant == "first")

    return _name("multiply", dtype, layout, shape, broadcast, variant).strip(), make


def _multiplies() -> Iterator[Case]:
    for dtype, broadcast in product([*DTYPES, "complex64"], BROADCASTS):
        yield _multiply(dtype, "CHW", _shape("CHW", 8), broadcast)
    for dtype, broadcast in product(MAIN_DTYPES, ["per-channel", "per-pixel"]):
        for channels in CHANNELS[1:]:
            yield _multiply(dtype, "HWC", _shape("HWC", channels), broadcast)
        for layout, side in product(["CHW", "HWC"], [7, 13]):
            yield _multiply(dtype, layout, shape_of(layout, side, side, 256), broadcast)
    variants = {"scaled": DTYPES, "quantized": ["u8", "i8", "i16"], "relu": ["f16", "f32"]}
    for variant, dtypes in variants.items():
        for dtype, broadcast in product(dtypes, ["whole", "per-channel"]):
            yield _multiply(dtype, "HWC", _shape("HWC", 21), broadcast, variant)
    for dtype, layout, broadcast in product(
        MAIN_DTYPES, ["CHW", "HWC"], ["scalar", "per-channel", "per-pixel"]
    ):
        yield _multiply(dtype, layout, _shape(layout, 3), broadcast, "first")
    for dtype, view in product(MAIN_DTYPES, VIEWS):
        yield _multiply(dtype, "HWC", _shape("HWC", 3), "whole", view)


def _transposed_multiplies() -> Iterator[Case]:
    def make(dtype: str, shape: tuple[int, ...], order: tuple[int, ...], variant: str, maker: Maker) -> Job:
        def stored(x: Array) -> Array:
            return x.transpose(order).copy().transpose(np.argsort(order))

        a, b = maker.multiply((DTYPES | WIDE_DTYPES).get(dtype, dtype), shape).inputs
        if a.dtype.kind in "iu":  # small enough for NumPy's product not to wrap
            a, b = a % 16, b % 16
        return Multiply(
            stored(a), b if variant == "mixed" else stored(b), out=stored(a) if variant == "out" else None
        )

    # The axes in memory, outermost first.
    orders = [((100, 130), (1, 0)), ((512, 1024), (1, 0)), ((1080, 1920), (1, 0))]
    orders += [((360, 640, 3), order) for order in [(2, 1, 0), (1, 0, 2), (2, 0, 1)]] + [
        ((50, 60, 70), (2, 1, 0))
    ]
    dtypes = ["u8", "i16", "f32", *WIDE_DTYPES, "complex64", "complex128"]
    for dtype, (shape, order), variant in product(dtypes, orders, ["both", "mixed", "out"]):
        name = _name("transposed-multiply", dtype, "order " + "".join(map(str, order)), shape, variant)
        yield name, partial(make, dtype, shape, order, variant)


def _with_tensors(maker: Maker) -> Job:
    """Small, so that planning it again would show."""
    import torch

    return Preprocess(Resize(maker.tensor("uint8", (96, 128, 3)), "HWC", (64, 64)), given_as=torch.tensor)


def _preprocesses() -> Iterator[Case]:
    for ratio, view in [*product(RATIOS, [""]), *product([0.6], VIEWS)]:
        name, resize = _resize("bilinear", "u8", "HWC", _shape("HWC", 3, ratio), ratio, view)
        yield name.replace("bilinear", "preprocess"), lambda maker, resize=resize: Preprocess(resize(maker))
    yield "preprocess u8 HWC 96x128x3 → 64x64 torch tensors as mean and std", _with_tensors


CASES = dict(
    [
        *_resizes(),
        *_upsamples(),
        *_pools(),
        *_large_windows(),
        *_multiplies(),
        *_transposed_multiplies(),
        *_preprocesses(),
    ]
)
