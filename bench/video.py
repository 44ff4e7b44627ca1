"""All the pixel work of one frame of examples/video.py, against hand-tuned OpenCV: python -m bench.video

A 1080p I420 frame is letterboxed for two models. The detector's boxes are mapped back and cropped, and the
segmenter's scores become labels at full resolution, over the frame and in I420 for the encoder. OpenCV
converts the frame to RGB once, and back once.
"""

import argparse
import itertools
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

import pixlane as px
from bench import timing
from bench.arrays import Array, Pair
from bench.outputs import SIZE, require_close, running_maximum, smooth
from bench.report import machine, print_table, times
from bench.sources import (
    GAINS,
    NORMALISED,
    TOLERANCE,
    camera_buffer,
    converted,
    frame_of,
    normalise,
    warped_crops,
)
from bench.timing import Call

PATCH, CROP, ALPHA = 14, 224, 0.4
DETECTOR_INPUT = {"size": (800, 800), "fit": px.Fit("letterbox", multiple=32)}
SEGMENTER_INPUT = {"size": (672, 672), "fit": px.Fit("letterbox", multiple=PATCH)}
DETECTOR_IMAGE, SEGMENTER_IMAGE = (450, 800), (378, 672)
TOP = (480 - 450) // 2
# Classes and boxes: the example's on its own clip, then with more boxes, a street's, and the fewest classes.
SCENES = [(4, 1), (4, 8), (19, 32), (2, 1)]


class Results(NamedTuple):
    for_detector: Array
    for_segmenter: Array
    crops: Array
    labels: Array
    shown: Array


def with_pixlane(data: Array, found: Array, scores: Array, palette: Array, models: Call) -> Results:
    frame = frame_of(data, "i420")
    for_detector = px.preprocess(frame, **DETECTOR_INPUT, **NORMALISED, pad_value="mean")
    for_segmenter = px.preprocess(frame, **SEGMENTER_INPUT, **NORMALISED, pad_value="mean")
    models()
    boxes = px.placement(frame.size, **DETECTOR_INPUT).to_input(found)
    crops = px.preprocess(frame, (CROP, CROP), box=boxes, **NORMALISED, pad_value="mean")
    unpadded = px.placement(frame.size, **SEGMENTER_INPUT).box_in(scores.shape[:2])
    labels = px.resize_argmax(scores, frame.size, layout="HWC", box=unpadded)
    shown = np.empty_like(data)
    px.overlay(frame, labels, palette, ALPHA, out=frame_of(shown, "i420"))
    return Results(for_detector, for_segmenter, crops, labels, shown)


def letterboxed(image: Array, resized: Pair, top: int) -> Array:
    result = np.empty((1, 3, resized[0] + 2 * top, resized[1]), np.float32)
    result[0, :, :top] = result[0, :, top + resized[0] :] = 0
    normalise(cv2.resize(image, resized[::-1]), "rgb", result[0, :, top : top + resized[0]])
    return result


def with_opencv(data: Array, found: Array, planes: Array, table: Array, models: Call) -> Results:
    image = converted(data, "i420")
    for_detector = letterboxed(image, DETECTOR_IMAGE, TOP)
    for_segmenter = letterboxed(image, SEGMENTER_IMAGE, 0)
    models()
    boxes = (found - (0, TOP, 0, TOP)) * (SIZE[1] / DETECTOR_IMAGE[1])
    crops = warped_crops(image, "rgb", boxes, CROP)
    labels = running_maximum(planes)
    shown = cv2.addWeighted(image, 1 - ALPHA, cv2.applyColorMap(labels, table), ALPHA, 0, image)
    return Results(for_detector, for_segmenter, crops, labels, cv2.cvtColor(shown, cv2.COLOR_RGB2YUV_I420))


def check(ours: Results, theirs: Results) -> None:
    require_close(ours.labels, theirs.labels)
    gains = np.reshape(GAINS, (3, 1, 1))
    levels = [np.rint(np.abs(a - b) / gains).max() for a, b in zip(ours[:3], theirs[:3], strict=True)]
    # OpenCV takes each chroma sample from one pixel, so on the labels' edges only luma can agree.
    luma, chroma = np.split(cv2.absdiff(ours.shown, theirs.shown), [SIZE[0]])
    levels += [luma[ours.labels == theirs.labels].max(), np.percentile(chroma, 90)]
    if not np.max(levels) <= TOLERANCE:
        raise AssertionError(f"the results are {levels} levels from OpenCV's")


def contestants(classes: int, count: int, models: Call = lambda: None) -> dict[str, Call]:
    """Our call and OpenCV's, checked against each other. Each calls `models` where those would run."""
    rng, data = np.random.default_rng(0), camera_buffer("i420", SIZE)
    rows, columns = (side // PATCH for side in SEGMENTER_IMAGE)
    planes = smooth(rng, classes, 64, 128)[:, ::2, ::2][:, :rows, :columns].copy()  # regions of 8 patches
    table = rng.integers(0, 256, (256, 1, 3), np.uint8)
    scores, palette = planes.transpose(1, 2, 0).copy(), table[:classes, 0]
    sides = rng.uniform(27, 167, (1000, count, 2))  # 64 to 400 pixels of the frame, and new on each call
    corners = (1, TOP + 1) + rng.random(sides.shape) * (DETECTOR_IMAGE[::-1] - sides - 2)
    our_boxes, their_boxes = (itertools.cycle(np.concatenate([corners, corners + sides], -1)) for _ in "ab")
    calls: dict[str, Call] = {
        "ours": lambda: with_pixlane(data, next(our_boxes), scores, palette, models),
        "OpenCV": lambda: with_opencv(data, next(their_boxes), planes, table, models),
    }
    check(calls["ours"](), calls["OpenCV"]())
    return calls


def race(classes: int, count: int, runs: int) -> list[str | float]:
    calls = contestants(classes, count)
    results = [timing.take_turns(calls, timing.Pace(rounds=7, turn=0.02)) for _ in range(runs)]
    milliseconds = [median(result[name] for result in results) / 1000 for name in calls]
    speedup = median(result["OpenCV"] / result["ours"] for result in results)
    return [str(classes), str(count), *milliseconds, times(speedup)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    px.set_num_threads(1)
    cv2.setNumThreads(1)
    timing.age_the_heap()
    print(f"{machine()}; OpenCV {cv2.__version__}")
    header = ["classes", "boxes", "pixlane ms", "OpenCV ms", "speed-up"]
    print_table(header, [race(*scene, runs) for scene in SCENES])


if __name__ == "__main__":
    main()
