"""What a call costs besides its pixels: an 8x8 job, a 16x16 frame, and planning for a new shape."""

import itertools
import timeit
from collections import defaultdict
from statistics import median
from typing import Any

import cv2
import numpy as np

import pixlane as px
from bench.arrays import Array, noise
from bench.jobs import Maker, Multiply, Resize
from bench.report import machine, print_table

TINY_CALLS = {
    "resize": {
        "operator with out=": "resize(a, out=small)",
        "function": "px.resize(a, (4, 4))",
        "OpenCV": "cv2.resize(a, (4, 4))",
    },
    "multiply": {
        "operator with out=": "multiply(a, b, out=product)",
        "function": "px.multiply(a, b)",
        "OpenCV": "cv2.multiply(a, b)",
    },
}
# The README's calls, on a picture so small that its pixels cost next to nothing. Each frame has new boxes.
FRAME_CALLS = {
    "Frame": 'frame = px.Frame(buffer, "nv12", matrix="bt709", color_range="limited")',
    "preprocess, letterbox": 'px.preprocess(frame, (16, 16), fit="letterbox", pad_value=114)',
    "placement": 'where = px.placement(frame.size, (16, 16), "letterbox")',
    "to_input": "boxes = where.to_input([(1.5 + next(jitter), 2, 12, 13)])",
    "preprocess, a box": "px.preprocess(frame, (8, 8), box=boxes)",
    "box_in": "box = where.box_in((4, 4))",
    "resize_argmax": 'labels = px.resize_argmax(logits, frame.size, layout="CHW", box=box)',
    "overlay": "px.overlay(frame, labels, palette)",
}
FITS = ("stretch", "letterbox", "crop")
FILTERS = {
    "nearest": {"interpolation": "nearest"},
    "area": {"interpolation": "area"},
} | {
    f"{'antialiased ' * antialias}{name}": {"interpolation": name, "antialias": antialias}
    for name in ("bilinear", "bicubic", "lanczos")
    for antialias in (False, True)
}


def tiny_calls() -> None:
    a, b = noise(np.random.default_rng(0), (2, 8, 8), "uint8")
    info = px.TensorInfo.of(a)
    names = {"px": px, "cv2": cv2, "a": a, "b": b, "small": np.empty((4, 4), a.dtype), "product": a.copy()}
    names |= {"resize": px.Resize(info, (4, 4)), "multiply": px.Multiply(info, info)}
    lines = []
    for name, job in {"resize": Resize(a, "HW", (4, 4)), "multiply": Multiply(a, b)}.items():
        statements = TINY_CALLS[name]
        for statement in list(statements.values())[:2]:
            job.check(eval(statement, names))
        # timeit inlines the statement: at a microsecond, a wrapping function would show.
        timers = [timeit.Timer(statement, globals=names) for statement in statements.values()]
        turns = [[timer.timeit(1000) * 1000 for timer in timers] for _ in range(51)]
        lines.append([name, *np.median(turns, 0)])
    print_table(["8x8 uint8, µs", *TINY_CALLS["resize"]], lines)


def frame_calls() -> None:
    rng = np.random.default_rng(0)
    names = {"px": px, "a": noise(rng, (8, 8), "uint8"), "jitter": itertools.cycle(rng.random(4999).tolist())}
    names |= {"buffer": noise(rng, (24, 16), "uint8"), "palette": noise(rng, (19, 3), "uint8")}
    names["logits"] = rng.standard_normal((19, 4, 4), np.float32)
    statements = FRAME_CALLS | {
        "the whole frame": "\n".join(FRAME_CALLS.values()),
        "a plain call": TINY_CALLS["resize"]["function"],
    }
    exec(statements["the whole frame"], names)
    timers = [timeit.Timer(statement, globals=names) for statement in statements.values()]
    times = np.median([[timer.timeit(200) / 200 * 1e6 for timer in timers] for _ in range(101)], 0)
    lines = [[name, time, time / times[-1]] for name, time in zip(statements, times, strict=True)]
    print_table(["a 16x16 NV12 frame", "µs", "plain calls"], lines)


def new_shapes(antialias: bool) -> list[float]:
    """Median µs of a crop's first call, of one that finds its plan, and of their difference."""
    job = Maker(int(antialias)).crops(antialias=antialias)
    job.check(job.ours()())
    times = defaultdict(list)
    for box in itertools.chain(*job.batches[1:]):
        crop = job.view(box)
        crop.max()  # every call finds the pixels in the cache
        for call in ("new", "kept", "cached"):
            start = timeit.default_timer()
            px.resize(crop, job.whole.size, antialias=antialias)
            times[call].append((timeit.default_timer() - start) * 1e6)
    return [median(times["new"]), median(times["cached"]), median(np.subtract(times["new"], times["cached"]))]


def new_lists(fit: str, options: dict[str, Any], batches: list[list[Array]]) -> float:
    """The median of the µs an image by which a list's first call exceeds one that finds its plans."""
    out = np.empty((len(batches[0]), 3, 224, 224), np.float32)

    def timed(images: list[Array]) -> float:
        start = timeit.default_timer()
        px.preprocess(images, (224, 224), fit=fit, out=out, **options)
        return (timeit.default_timer() - start) * 1e6 / len(images)

    turns = [[timed(images) for _ in ("new", "kept", "cached")] for images in batches]
    return median(new - cached for new, _, cached in turns)


def main() -> None:
    px.set_num_threads(1)
    cv2.setNumThreads(1)
    print(machine())
    tiny_calls()
    frame_calls()
    lines = [["bilinear", *new_shapes(False)], ["antialiased bilinear", *new_shapes(True)]]
    print_table(["u8 RGB crop → 224x224, µs", "new shape", "cached shape", "extra"], lines)
    crops = Maker(2).crops()
    batches = [[crops.view(box) for box in batch] for batch in crops.batches[:41]]
    lines = [[name, *(new_lists(fit, options, batches) for fit in FITS)] for name, options in FILTERS.items()]
    print_table(["list of 16 new sizes → 224x224, extra µs an image", *FITS], lines)


if __name__ == "__main__":
    main()
