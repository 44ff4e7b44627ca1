"""From a camera's buffer to a model's input, against hand-tuned OpenCV; and frames that are views."""

import argparse
import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean, median

import cv2
import numpy as np

import pixlane as px
from bench import timing
from bench.arrays import Array, Pair
from bench.report import machine, print_table, times
from bench.timing import Call

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
GAINS, OFFSETS = (1 / 255 / STD).tolist(), (-MEAN / STD).tolist()
NORMALISED = {"mean": tuple(MEAN.tolist()), "std": tuple(STD.tolist())}
GREY = 114
TO_RGB = {
    "nv12": cv2.COLOR_YUV2RGB_NV12,
    "p010": cv2.COLOR_YUV2RGB_NV12,
    "i420": cv2.COLOR_YUV2RGB_I420,
    "yuyv": cv2.COLOR_YUV2RGB_YUY2,
}
# In levels. Ours is within 3 of the exact picture, and OpenCV, which repeats chroma, within 2.5.
TOLERANCE = 5.5


@dataclass(frozen=True)
class Sizes:
    frame: Pair = (1080, 1920)
    small_frame: Pair = (720, 1280)
    first_side: int = 640
    side: int = 608
    small_side: int = 320
    crop_side: int = 224


NEIGHBOURS = [
    Sizes((1024, 1820), (768, 1366), 672, 576, 300, 240),
    Sizes((1200, 1600), (600, 1024), 598, 650, 352, 201),
]


@dataclass(frozen=True)
class Row:
    """Two calls that give the same picture."""

    name: str
    ours: Call
    rival: Call
    levels_per_unit: float = 1

    def distance(self) -> float:
        return np.abs(self.ours().astype(np.float32) - self.rival()).max() * self.levels_per_unit


def camera_buffer(format: str, size: Pair) -> Array:
    """Noise in luma, under waves of chroma. No colour is clipped, so converting and resizing commute."""
    rng, (height, width) = np.random.default_rng(0), size
    if format == "p010":
        return camera_buffer("nv12", size).astype(np.uint16) << 8
    if format not in TO_RGB:
        return rng.integers(0, 256, (*size, len(format)), np.uint8)
    luma = rng.integers(70, 180, size, np.uint8)
    y, x = np.ogrid[0 : height : 1 if format == "yuyv" else 2, 0:width:2]
    u, v = ((128 + 25 * np.sin(phase / 90)).astype(np.uint8) for phase in (x + y, x - y))
    if format == "yuyv":
        return np.dstack([luma, np.dstack([u, v]).reshape(size)])
    chroma = np.dstack([u, v]) if format == "nv12" else np.stack([u, v])
    return np.concatenate([luma, chroma.reshape(-1, width)])


def frame_of(data: Array, format: str, rotate: int = 0) -> "px.Frame":
    if format in TO_RGB:
        return px.Frame(data, format, matrix="bt601", color_range="limited", rotate=rotate)
    return px.Frame(data, format)


def converted(data: Array, format: str) -> Array:
    """OpenCV resizes packed pixels as they are, and picks their channels afterwards."""
    if format == "p010":
        data = cv2.convertScaleAbs(data, alpha=1 / 256)
    return cv2.cvtColor(data, TO_RGB[format]) if format in TO_RGB else data


def normalise(image: Array, format: str, planes: Array) -> None:
    channels = cv2.split(image)[2::-1] if format == "bgra" else cv2.split(image)
    for channel, gain, offset, plane in zip(channels, GAINS, OFFSETS, planes, strict=True):
        cv2.addWeighted(channel, gain, channel, 0, offset, plane, cv2.CV_32F)


def letterbox(format: str, size: Pair, side: int, rotate: int = 0) -> Row:
    data = camera_buffer(format, size)
    height, width = (round(n * side / max(size)) for n in size)
    rows, columns = (width, height) if rotate else (height, width)
    top, left = (side - rows) // 2, (side - columns) // 2
    padding = np.float32([GREY * gain + offset for gain, offset in zip(GAINS, OFFSETS, strict=True)])

    def ours() -> Array:
        frame = frame_of(data, format, rotate)
        return px.preprocess(frame, (side, side), fit="letterbox", pad_value=GREY, **NORMALISED)

    def opencv() -> Array:
        image = cv2.resize(converted(data, format), (width, height))
        result = np.empty((1, 3, side, side), np.float32)
        if rotate:  # the small image is the cheaper one to turn
            image = cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE)
            result[0, :, :, :left] = result[0, :, :, left + columns :] = padding[:, None, None]
        else:
            result[0, :, :top] = result[0, :, top + rows :] = padding[:, None, None]
        normalise(image, format, result[0, :, top : top + rows, left : left + columns])
        return result

    name = f"{format.upper()} {size[0]}x{size[1]}{', turned' * bool(rotate)} → {side} letterbox, f32 NCHW"
    return Row(name, ours, opencv, 1 / min(GAINS))


def stretch(format: str, size: Pair, side: int) -> Row:
    data = camera_buffer(format, size)
    return Row(
        f"{format.upper()} {size[0]}x{size[1]} → {side}x{side}, u8 NHWC",
        lambda: px.preprocess(frame_of(data, format), (side, side), dtype="uint8", out_layout="NHWC"),
        lambda: cv2.resize(converted(data, format), (side, side))[None],
    )


def warped_crops(image: Array, format: str, boxes: Array, side: int) -> Array:
    result = np.empty((len(boxes), 3, side, side), np.float32)
    for (x0, y0, x1, y1), planes in zip(boxes.tolist(), result, strict=True):
        across, down = (x1 - x0) / side, (y1 - y0) / side
        inverse = np.array([[across, 0, x0 + across / 2 - 0.5], [0, down, y0 + down / 2 - 0.5]])
        crop = cv2.warpAffine(image, inverse, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        normalise(crop, format, planes)
    return result


def crops(format: str, size: Pair, count: int, side: int) -> Row:
    data, rng = camera_buffer(format, size), np.random.default_rng(count)
    sides = rng.uniform(64, 400, (4096 // count, count, 2))
    corners = 1 + rng.random(sides.shape) * (np.array(size[::-1]) - sides - 2)
    batches = np.concatenate([corners, corners + sides], -1).astype(np.float32)
    our_boxes, their_boxes = itertools.cycle(batches), itertools.cycle(batches)

    def ours() -> Array:
        source = data if format == "rgb" else frame_of(data, format)
        return px.preprocess(source, (side, side), box=next(our_boxes), **NORMALISED)

    def opencv() -> Array:
        return warped_crops(converted(data, format), format, next(their_boxes), side)

    name = f"{count} new boxes of {format.upper()} {size[0]}x{size[1]} → {side}x{side}, f32 NCHW"
    return Row(name, ours, opencv, 1 / min(GAINS))


def source_rows(sizes: Sizes) -> list[Row]:
    return [
        letterbox("nv12", sizes.frame, sizes.first_side),
        letterbox("nv12", sizes.frame, sizes.side),
        letterbox("nv12", sizes.frame, sizes.side, 90),
        letterbox("yuyv", sizes.frame, sizes.side),
        letterbox("bgra", sizes.frame, sizes.side),
        stretch("i420", sizes.small_frame, sizes.small_side),
        crops("rgb", sizes.frame, 32, sizes.crop_side),
        crops("nv12", sizes.frame, 8, sizes.crop_side),
    ]


def whole_frame(size: Pair, interpolation: str) -> Row:
    data = camera_buffer("nv12", size)
    return Row(
        f"NV12 {size[0]}x{size[1]} → RGB, {interpolation} chroma; against cvtColor",
        lambda: px.resize(frame_of(data, "nv12"), size, interpolation=interpolation),
        lambda: converted(data, "nv12"),
    )


def for_a_model(side: int) -> Callable[[Array], Array]:
    return partial(px.preprocess, size=(side, side), fit="letterbox", pad_value=GREY, **NORMALISED)


def channel_view(size: Pair, side: int, channels: slice, text: str) -> Row:
    view, prepare = camera_buffer("bgra", size)[..., channels], for_a_model(side)
    name = f"bgra[..., {text}] → {side} letterbox; against packed RGB"
    return Row(name, partial(prepare, view), partial(prepare, view.copy()), 1 / min(GAINS))


def turned_view(size: Pair, side: int) -> Row:
    data, prepare = camera_buffer("rgb", size), for_a_model(side)
    return Row(
        f"np.rot90(rgb) → {side} letterbox; against cv2.rotate first",
        lambda: prepare(np.rot90(data)),
        lambda: prepare(cv2.rotate(data, cv2.ROTATE_90_COUNTERCLOCKWISE)),
        1 / min(GAINS),
    )


def other_rows(sizes: Sizes) -> list[Row]:
    return [
        whole_frame(sizes.frame, "nearest"),
        whole_frame(sizes.frame, "bilinear"),
        channel_view(sizes.frame, sizes.side, np.s_[:3], ":3"),
        channel_view(sizes.frame, sizes.side, np.s_[2::-1], "2::-1"),
        turned_view(sizes.frame, sizes.side),
    ]


def check(row: Row) -> None:
    if not (distance := row.distance()) <= TOLERANCE:
        sys.exit(f"WRONG RESULT, not timed: {row.name}: {distance:.1f} levels from its rival's")


def race(row: Row, runs: int) -> tuple[float, float, float]:
    """Our µs, the rival's, and the speed-up, each as the median of the runs."""
    check(row)
    calls = {"ours": row.ours, "rival": row.rival}
    results = [timing.take_turns(calls, timing.Pace(rounds=7, turn=0.005)) for _ in range(runs)]
    pairs = [(result["ours"], result["rival"]) for result in results]
    return *map(median, zip(*pairs, strict=True)), median(theirs / ours for ours, theirs in pairs)


def report(title: str, rows: list[Row], runs: int) -> list[float]:
    results = [race(row, runs) for row in rows]
    lines = [[row.name, *result[:2], times(result[2])] for row, result in zip(rows, results, strict=True)]
    if lines:
        print_table([title, "pixlane µs", "rival µs", "speed-up"], lines)
    return [result[2] for result in results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose names hold all of these")
    parser.add_argument("--neighbours", action="store_true", help="two sets of nearby sizes as well")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1, help="for pixlane and OpenCV (default 1)")
    options = parser.parse_args()
    px.set_num_threads(options.threads)
    cv2.setNumThreads(options.threads)
    timing.age_the_heap()
    print(f"{machine()}; OpenCV {cv2.__version__}")

    def chosen(rows: list[Row]) -> list[Row]:
        return [row for row in rows if all(word in row.name for word in options.words)]

    for sizes in [Sizes(), *NEIGHBOURS * options.neighbours]:
        if speedups := report("against OpenCV", chosen(source_rows(sizes)), options.runs):
            print(f"\ngeometric mean {times(geometric_mean(speedups))}, worst {times(min(speedups))}")
        report("whole frames and views", chosen(other_rows(sizes)), options.runs)


if __name__ == "__main__":
    main()
