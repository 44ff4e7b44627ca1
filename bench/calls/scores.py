"""resize_argmax and resize_threshold."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import cv2
import numpy as np

import pixlane as px
from bench import outputs
from bench.arrays import Array, Pair, noise
from bench.calls.inputs import (
    LARGE,
    SMALL,
    STORED,
    VIEWS,
    boxes_in,
    case,
    each,
    every,
    smooth,
)
from bench.cases import Case
from bench.jobs import Beside, Neighbour

SCORES: dict[str, Callable[[Array], Array]] = {
    "logits": lambda x: x,
    "noise": lambda x: noise(np.random.default_rng(0), x.shape, "float32"),
    "softmax": lambda x: (powers := np.exp(4 * (x - x.max(0)))) / powers.sum(0),
    "one-hot": lambda x: (x == x.max(0)).astype(np.float32),
    "relu": lambda x: np.maximum(x - np.median(x.max(0)), 0),
    "saturated": lambda x: np.clip(x, -2, 2),
}


def argmax(
    source: Pair, size: Pair, classes: int = 19, scores: str = "logits", dtype: str = "float32",
    layout: str = "CHW", labels: str | None = None,
) -> Beside:  # fmt: skip
    logits = smooth(classes, source)
    planes = SCORES[scores](logits)
    planes = outputs.quantized(planes) if dtype == "int8" else planes.astype(dtype)
    x, floats = planes if layout == "CHW" else np.moveaxis(planes, 0, -1).copy(), planes.astype(np.float32)
    axis, call = layout.index("C"), partial(px.resize_argmax, size=size, dtype=labels)

    def in_steps(x: Array = x) -> Array:
        return px.resize(x, size, layout=layout).argmax(axis)

    def by_rows() -> Array:
        rows = [px.resize(plane, size) for plane in floats]
        return np.array(
            [np.argmax([plane[y] for plane in rows], 0) for y in range(size[0])], labels or "uint8"
        )

    neighbour = None
    if size[0] <= source[0]:
        neighbour = Neighbour("resize, then argmax", in_steps, 1)
    elif scores not in ("logits", "noise"):
        neighbour = Neighbour("logits", partial(call, logits, layout="CHW"), 4)
    peer = [partial(outputs.running_maximum, floats, size)]
    return Beside(partial(call, x, layout=layout), x.nbytes, peer, neighbour, by_rows)


def _argmaxes() -> Iterator[Case]:
    common = [
        {},
        *each(classes=[2, 3], dtype=["float16", "int8"], layout=["HWC"], scores=["noise"], labels=["int64"]),
    ]
    common += every(layout=["HWC"], classes=[2, 3], dtype=["float32", "int8"])
    enlarged = [((33, 41), SMALL), ((110, 180), LARGE), ((260, 340), (520, 680))]
    for sizes, changes in product(
        [*enlarged, *(((390, 510), size) for size in [(390, 510), (260, 340), (130, 170), (50, 64)])], common
    ):
        yield case("argmax", argmax, *sizes, **changes)
    for changes in every(classes=[19, 150], scores=SCORES):
        yield case("argmax", argmax, (60, 80), (470, 630), **changes)


def threshold(
    source: Pair, size: Pair, maps: int = 1, dtype: str = "float32", stored: str = "dense"
) -> Beside:
    planes = smooth(maps, source)
    planes = outputs.quantized(planes) if dtype == "int8" else planes.astype(dtype)
    x = np.moveaxis(np.moveaxis(planes, 0, -1).copy(), -1, 0) if stored == "interleaved" else planes
    if stored in VIEWS:
        x = STORED[stored](planes[0])[None]
    floats = planes.astype(np.float32)
    return Beside(
        partial(px.resize_threshold, x, size),
        x.nbytes,
        [lambda: [cv2.resize(plane, size[::-1]) > 0 for plane in floats]] * (stored == "dense"),
        Neighbour("resize(x) > 0", lambda: px.resize(x, size, layout="CHW") > 0, 1),
        lambda: px.resize(floats, size, layout="CHW") > 0,
    )


def objects(source: Pair, size: Pair, maps: int, pasted: bool, merge: bool) -> Beside:
    """Masks within their boxes, as YOLO's, or pasted into them, as Mask R-CNN's."""
    x, boxes = smooth(maps, source), boxes_in(size, maps).round()
    where = (
        {"box": px.placement(size, source, "stretch", box=boxes).box_in(source)}
        if pasted
        else {"within": boxes}
    )

    def peer() -> Array:
        result = np.zeros(size, np.uint8) if merge else np.zeros((maps, *size), bool)
        for at, (x0, y0, x1, y1) in reversed(list(enumerate(boxes.astype(int).tolist()))):
            if pasted:
                mask = cv2.resize(x[at], (x1 - x0, y1 - y0)) > 0
            else:
                mask = cv2.resize(x[at], size[::-1])[y0:y1, x0:x1] > 0
            np.copyto(
                (result if merge else result[at])[y0:y1, x0:x1],
                np.uint8(at + 1) if merge else True,
                where=mask,
            )
        return result

    return Beside(
        partial(px.resize_threshold, x, size, merge=merge, **where), x.nbytes, [peer], mean_error=0.01
    )


def _thresholds() -> Iterator[Case]:
    changes = [
        {},
        *each(dtype=["float16", "int8"], stored=["strided", "transposed"]),
        {"maps": 3, "stored": "interleaved"},
    ]
    sizes = [((33, 41), SMALL), (SMALL, SMALL), ((250, 250), LARGE)]
    sizes += [(LARGE, size) for size in [(1100, 1800), LARGE, (580, 950), (437, 715), (110, 180)]]
    for pair, change in product(sizes, changes):
        yield case("threshold", threshold, *pair, **change)
    for size, maps, pasted, merge in product([SMALL, (470, 630)], [3, 100], [False, True], [False, True]):
        yield case(
            "threshold",
            objects,
            (28, 28) if pasted else (96, 96),
            size,
            maps=maps,
            pasted=pasted,
            merge=merge,
        )


CASES = dict([*_argmaxes(), *_thresholds()])
