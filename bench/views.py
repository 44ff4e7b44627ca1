"""What a strided view, a strided `out` or a turned frame costs, beside the same call on plain memory.

A view should cost at most twice the dense call plus a few plain copies of the array, and a turned or mirrored
frame at most 2.5 times the upright one. Each time is the least of many turns, in one thread's CPU time.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, get_args

import numpy as np

import pixlane as px
from bench.arrays import Array, noise
from bench.report import machine, print_table
from bench.timing import Call, age_the_heap
from pixlane._frames.formats import FORMATS, FormatName, plane_shapes

SIZE = (1080, 1920)
PHOTOGRAPH = (3000, 4000)
RNG = np.random.default_rng(0)
PALETTE = noise(RNG, (19, 3), "uint8")


def stored_as(order: Sequence[int], x: Array) -> Array:
    return np.ascontiguousarray(x.transpose(order)).transpose(np.argsort(order))


def with_alpha(x: Array) -> Array:
    return np.concatenate([x, x[..., :1]], -1)[..., :-1]


def mirrored(x: Array) -> Array:
    return x[:, ::-1].copy()[:, ::-1]


# Each function takes a dense HWC array, and gives the same values in other memory.
VIEWS: dict[str, Callable[[Array], Array]] = {
    "planar": partial(stored_as, (2, 0, 1)),
    "bgr[..., ::-1]": lambda x: x[..., ::-1].copy()[..., ::-1],
    "rgba[..., :3]": with_alpha,
    "bgra[..., 2::-1]": lambda x: with_alpha(x[..., ::-1])[..., ::-1],
    "mirrored": mirrored,
    "every other column": lambda x: x.repeat(2, 1)[:, ::2],
    "transposed": partial(stored_as, (1, 0, 2)),
    "np.rot90": lambda x: np.rot90(np.rot90(x, -1).copy()),
    "Fortran": partial(stored_as, (2, 1, 0)),
    "planar, mirrored": lambda x: stored_as((2, 0, 1), x[:, ::-1])[:, ::-1],
}
ONE_CHANNEL_VIEWS = ("rgba[..., :3]", "mirrored", "transposed", "np.rot90")
TURNS: dict[str, dict[str, Any]] = {
    "mirror": {"mirror": True},
    "90": {"rotate": 90},
    "180": {"rotate": 180},
    "270": {"rotate": 270},
    "90, mirror": {"rotate": 90, "mirror": True},
}
# The stored size, the result's size before it is turned, and the options.
FRAME_JOBS: dict[str, tuple[tuple[int, int], tuple[int, int], dict[str, Any]]] = {
    "12 MP → 224": (PHOTOGRAPH, (224, 224), {}),
    "12 MP → 224, antialias": (PHOTOGRAPH, (224, 224), {"antialias": True}),
    "1080p → 224": (SIZE, (224, 224), {}),
    "1080p → 224, antialias": (SIZE, (224, 224), {"antialias": True}),
    "1080p → 224, bicubic": (SIZE, (224, 224), {"interpolation": "bicubic"}),
    "1080p → 360p": (SIZE, (360, 640), {}),
    "1080p → 360p, area": (SIZE, (360, 640), {"interpolation": "area"}),
    "1080p → 540p": (SIZE, (540, 960), {}),
    "1080p → 416, nearest": (SIZE, (416, 416), {"interpolation": "nearest"}),
    "1080p → 416": (SIZE, (416, 416), {}),
    "1080p → 720p": (SIZE, (720, 1280), {}),
    "1080p, same size": (SIZE, SIZE, {}),
    "360p → 1080p": ((360, 640), SIZE, {}),
}
# These rows are the commonest in use, so they are always shown.
COMMON = {
    *(f"{name}, uint8x3, input planar" for name in ("resize to 720p", "overlay", "max_pool", "multiply")),
    "max_pool, uint8x1, input mirrored",
    "overlay, uint8x3, out rgba[..., :3]",
    "overlay, uint8x3, out bgr[..., ::-1]",
    "yuyv frame, 1080p → 224, antialias",
    "rgb frame, 12 MP → 224",
    "gray frame, 12 MP → 224",
}


def least_times(calls: Sequence[Call], rounds: int) -> list[float]:
    """The calls take turns, and each is warmed up at the start of its turn. Times are in ms."""

    def timed(call: Call) -> float:
        call()
        start = time.thread_time()
        call()
        return (time.thread_time() - start) * 1e3

    return [min(turns) for turns in zip(*[list(map(timed, calls)) for _ in range(rounds)], strict=True)]


def operators(dtype: str, channels: int) -> Iterator[tuple[str, Callable[..., Any], Array]]:
    """Each operator's name, a function of one HWC array and `out`, and that array."""
    x = noise(RNG, (*SIZE, channels), dtype)
    yield "resize to 224", partial(px.resize, size=(224, 224)), x
    yield "resize to 224, antialias", partial(px.resize, size=(224, 224), antialias=True), x
    yield "resize to 720p", partial(px.resize, size=(720, 1280)), x
    yield "resize from 360p", partial(px.resize, size=SIZE), x[:360, :640].copy()
    yield "preprocess to 640", partial(px.preprocess, size=(640, 640), fit="letterbox", scale=0.5), x
    yield "max_pool", lambda x, out: px.max_pool(x, 2, layout="HWC", out=out), x
    values, indices = px.max_pool(x, 2, layout="HWC", return_indices=True)
    yield "max_unpool", lambda x, out: px.max_unpool(x, indices, 2, layout="HWC", out=out), values
    yield "multiply", partial(px.multiply, b=x.copy()), x
    if dtype == "uint8" and channels == 3:
        labels = RNG.integers(0, len(PALETTE), SIZE, np.uint8)
        yield "overlay", lambda x, out: px.overlay(x, labels, PALETTE, out=out), x
        yield "overlay's labels", lambda y, out: px.overlay(x, y[..., 0], PALETTE, out=out), labels[..., None]
    if dtype == "float32" and channels == 3:
        scores = px.resize(noise(RNG, (8, 8, 19), dtype), (128, 128), layout="HWC")
        yield "resize_argmax", partial(px.resize_argmax, size=SIZE, layout="HWC"), scores
        yield "resize_argmax from 1080p", partial(px.resize_argmax, size=SIZE, layout="HWC"), x
    if dtype == "float32" and channels == 1:
        yield "resize_threshold", lambda x, out: px.resize_threshold(x[..., 0], SIZE, out=out), x


def out_like(view: Callable[[Array], Array], result: Array) -> Array:
    """Views take HWC, so an HW or NCHW result lends them its own last axes in that order."""
    if result.ndim == 4:
        return view(result[0].transpose(1, 2, 0).copy()).transpose(2, 0, 1)[None]
    return view(np.atleast_3d(result).copy()).reshape(result.shape)


def view_rows(words: list[str], rounds: int) -> Iterator[list[Any]]:
    for dtype, channels in [("uint8", 3), ("uint8", 1), ("float32", 3), ("float32", 1)]:
        for operator, function, x in operators(dtype, channels):
            result = function(x, out=None)
            for place, plain in {"input": x, "out": result}.items():
                is_grey = plain.ndim == 2 or plain.shape[1 if plain.ndim == 4 else -1] == 1
                for view in ONE_CHANNEL_VIEWS if is_grey else VIEWS:
                    name = f"{operator}, {dtype}x{channels}, {place} {view}"
                    if not all(word in name for word in words):
                        continue
                    source = VIEWS[view](x) if place == "input" else x
                    out = out_like(VIEWS[view], result) if place == "out" else result.copy()
                    strided = partial(function, source, out=out)
                    assert np.array_equal(strided(), result), name
                    dense = partial(function, x, out=result.copy())
                    ours, neighbour, copy = least_times(
                        [strided, dense, partial(np.copyto, plain.copy(), plain)], rounds
                    )
                    yield [name, ours, neighbour, copy, max(ours - 2 * neighbour, 0) / copy]


def frame_rows(words: list[str], rounds: int) -> Iterator[list[Any]]:
    for format in get_args(FormatName):
        colours = {"matrix": "bt709", "color_range": "limited"} if FORMATS[format].is_yuv else {}
        for job, (stored, size, options) in FRAME_JOBS.items():
            name = f"{format} frame, {job}"
            if not all(word in name for word in words):
                continue
            form = FORMATS[format]
            shapes = plane_shapes(form, stored)
            planes = tuple(noise(RNG, shape, form.dtype.name) >> form.spare_bits for shape in shapes)
            calls: list[Call] = []
            for turn in [{}, *TURNS.values()]:
                frame = px.Frame(planes, format, to="gray" if format == "gray" else "rgb", **colours, **turn)
                shown = size[::-1] if turn.get("rotate", 0) % 180 else size
                out = px.resize(frame, shown, **options)
                calls.append(partial(px.resize, frame, shown, out=out, **options))
            upright, *turned = least_times(calls, rounds)
            yield [name, upright, *(each / upright for each in turned)]


def print_worst(header: list[str], rows: list[list[Any]], scores: slice, top: int) -> None:
    """Prints the common rows, and then the `top` others with the highest of those columns."""
    if rows:
        others = sorted((row for row in rows if row[0] not in COMMON), key=lambda row: -max(row[scores]))
        print(f"\nOf {len(rows)} rows, these are the common ones and then the worst.")
        print_table(header, [row for row in rows if row[0] in COMMON] + others[:top])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose names hold all of these")
    parser.add_argument("--top", type=int, default=10, help="how many of the worst rows to show")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    px.set_num_threads(1)
    age_the_heap()
    print(machine())
    header = ["1080p, ms", "view", "dense", "plain copy", "copies over twice dense"]
    print_worst(header, list(view_rows(options.words, options.rounds)), slice(4, None), options.top)
    header = ["resize, in times the upright call", "upright, ms", *TURNS]
    print_worst(header, list(frame_rows(options.words, options.rounds)), slice(2, None), options.top)


if __name__ == "__main__":
    main()
