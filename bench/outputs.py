"""From a model's output to the screen, on one thread, beside tuned OpenCV and NumPy: python -m bench.outputs

Scores are raced in both layouts, as float32 and as int8. The peer always gets what suits it best: planes of
float32. Each result is checked before it is timed.
"""

import argparse
import itertools
import math
from collections.abc import Iterator
from statistics import geometric_mean
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

import pixlane as px

from .report import machine, print_table, times
from .timing import Call, Pace, age_the_heap, floor, take_turns

SIZE = HEIGHT, WIDTH = 1080, 1920
# The peer's own roundings move a few pixels on the edges between labels.
MOST_DIFFERING = 0.002
BOX_SETS = 1000


class Row(NamedTuple):
    name: str
    peer: Call
    ours: dict[str, Call]  # by form
    read: int  # bytes that the first form must read
    written: int


def smooth(rng: np.random.Generator, planes: int, height: int, width: int) -> NDArray[np.float32]:
    """Noise with features about 16 pixels across."""
    coarse = rng.standard_normal((planes, max(height // 16, 2), max(width // 16, 2)), np.float32)
    return 4 * np.stack(
        [cv2.resize(plane, (width, height), interpolation=cv2.INTER_CUBIC) for plane in coarse]
    )


def quantized(scores: NDArray[np.float32]) -> NDArray[np.int8]:
    return np.rint(scores * (127 / np.abs(scores).max())).astype(np.int8)


def require_close(result: NDArray[Any], expected: NDArray[Any]) -> None:
    if result.shape != expected.shape or np.mean(result != expected) > MOST_DIFFERING:
        raise AssertionError(f"{np.mean(result != expected):.2%} of the result differs from the peer's")


def running_maximum(planes: NDArray[np.float32], size: tuple[int, int] = SIZE) -> NDArray[Any]:
    best, labels = cv2.resize(planes[0], size[::-1]), np.zeros(size, np.uint8)
    plane, wins = np.empty_like(best), np.empty_like(labels)
    for label in range(1, len(planes)):
        cv2.resize(planes[label], size[::-1], plane)
        cv2.compare(plane, best, cv2.CMP_GT, wins)
        cv2.max(best, plane, best)
        np.maximum(labels, np.bitwise_and(wins, label, out=wins), out=labels)
    return labels


def argmax_row(name: str, planes: NDArray[np.float32]) -> Row:
    ours: dict[str, Call] = {}
    for scores in planes, quantized(planes):
        expected = running_maximum(scores.astype(np.float32))
        for layout, x in ("NCHW", scores[None]), ("NHWC", scores.transpose(1, 2, 0)[None].copy()):

            def call(x: Any = x, layout: Any = layout) -> Any:
                return px.resize_argmax(x, SIZE, layout=layout)

            require_close(call()[0], expected)
            ours[f"{layout} {x.dtype}"] = call
    return Row(name, lambda: running_maximum(planes), ours, planes.nbytes, HEIGHT * WIDTH)


def warped_masks(maps: NDArray[np.float32], boxes: NDArray[Any]) -> NDArray[Any]:
    labels, (down, across) = np.zeros(SIZE, np.uint8), np.divide(maps.shape[1:], SIZE)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for index, (x0, y0, x1, y1) in reversed(list(enumerate(np.ceil(boxes).astype(int).tolist()))):
        matrix = np.array([[across, 0, (x0 + 0.5) * across - 0.5], [0, down, (y0 + 0.5) * down - 0.5]])
        scores = cv2.warpAffine(maps[index], matrix, (x1 - x0, y1 - y0), None, flags, cv2.BORDER_REPLICATE)
        np.copyto(labels[y0:y1, x0:x1], index + 1, where=scores > 0)
    return labels


def threshold_row(rng: np.random.Generator) -> Row:
    maps = smooth(rng, 20, 160, 160)
    sides = rng.uniform(64, 400, (BOX_SETS, len(maps), 2))
    corners = rng.random(sides.shape) * ((WIDTH, HEIGHT) - sides)
    box_sets = np.concatenate([corners, corners + sides], -1)
    turns, ours = itertools.cycle(box_sets), dict[str, Call]()
    for x in maps, quantized(maps):

        def call(x: Any = x, boxes: Any = None) -> Any:
            return px.resize_threshold(x, SIZE, within=next(turns) if boxes is None else boxes, merge=True)

        require_close(call(x, box_sets[0]), warped_masks(x.astype(np.float32), box_sets[0]))
        ours[f"NCHW {x.dtype}"] = call
    read = maps.nbytes * math.prod(sides.mean((0, 1))) // (HEIGHT * WIDTH)
    name = "20 maps of 160x160, each within its box"
    return Row(name, lambda: warped_masks(maps, next(turns)), ours, int(read), HEIGHT * WIDTH)


def colour_mapped(image: NDArray[np.uint8], labels: NDArray[Any], table: NDArray[np.uint8]) -> NDArray[Any]:
    colours = cv2.applyColorMap(labels.astype(np.uint8, copy=False), table)
    return cv2.addWeighted(image, 0.5, colours, 0.5, 0, colours)


def overlay_row(name: str, rng: np.random.Generator, labels: NDArray[np.uint8]) -> Row:
    image, table = rng.integers(0, 256, (*SIZE, 3), np.uint8), rng.integers(0, 256, (256, 1, 3), np.uint8)
    palette = table[: labels.max() + 1, 0]

    def peer() -> Any:
        return colour_mapped(image, labels, table)

    # pixlane's half is 128 / 255.
    if cv2.absdiff(px.overlay(image, labels, palette), peer()).max() > 1:
        raise AssertionError("the overlay differs from the peer's by more than a level")
    ours = {"uint8": lambda: px.overlay(image, labels, palette)}
    return Row(name, peer, ours, image.nbytes + labels.nbytes, image.nbytes)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    yield argmax_row("smooth 19x128x256 to labels", street := smooth(rng, 19, 128, 256))
    yield argmax_row("smooth 150x128x128 to labels", smooth(rng, 150, 128, 128))
    yield argmax_row("white noise 19x128x128 to labels", rng.standard_normal((19, 128, 128), np.float32))
    yield threshold_row(rng)
    yield overlay_row("the first row's labels over RGB", rng, px.resize_argmax(street, SIZE, layout="CHW"))


def race(row: Row, pace: Pace) -> tuple[list[list[str | float]], float]:
    """A line for each form, and the speed-up of the slowest."""
    took = take_turns({**row.ours, "peer": row.peer, "floor": floor(row.read, row.written)}, pace)
    lines: list[list[str | float]] = [
        [row.name, form, took[form], took["peer"], times(took["peer"] / took[form]), took["floor"]]
        for form in row.ours
    ]
    return lines, took["peer"] / max(took[form] for form in row.ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=Pace.rounds)
    pace, rng = Pace(parser.parse_args().rounds), np.random.default_rng(0)
    px.set_num_threads(1)
    cv2.setNumThreads(1)
    age_the_heap()
    print(f"{machine()}; results of {HEIGHT}x{WIDTH}, times in µs")
    header = "job", "form", "pixlane", "peer", "speed-up", "floor"
    lines, speed_ups = zip(*(race(row, pace) for row in rows(rng)), strict=True)
    print_table(header, itertools.chain(*lines))
    print(f"\nOf each job's slowest form: geometric mean {times(geometric_mean(speed_ups))}, ", end="")
    print(f"least {times(min(speed_ups))}. The worst case for overlay is not among them:")
    scattered = overlay_row("white noise labels over RGB", rng, rng.integers(0, 19, SIZE, np.uint8))
    print_table(header, race(scattered, pace)[0])


if __name__ == "__main__":
    main()
