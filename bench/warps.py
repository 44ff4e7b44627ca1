"""Turned crops, perspective and lens maps, against OpenCV in its fastest form.

Every call has new transforms, and making them is timed on both sides. Only a lens's maps are made once.
"""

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
from bench.sources import (
    GAINS,
    GREY,
    NORMALISED,
    OFFSETS,
    TOLERANCE,
    camera_buffer,
    converted,
    frame_of,
    normalise,
)
from bench.timing import Call

BATCHES = 64  # of transforms, which each contestant takes in turn
FILTERS = {"bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}
# Where the eyes, the nose and the corners of the mouth lie in a face's crop, as shares of its side.
LANDMARKS = np.array([[0.34, 0.46], [0.66, 0.46], [0.5, 0.64], [0.37, 0.82], [0.63, 0.82]])
CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
# In levels. Both sides round to uint8 from within 0.65 of the exact value.
RGB_TOLERANCE = 1.01
# In levels, on average. OpenCV's faster forms keep positions to 1/32 of a pixel, or chroma at half the size.
COARSE_TOLERANCE = 2


@dataclass(frozen=True)
class Sizes:
    frame: Pair = (1080, 1920)
    degrees: float = 10  # by which a whole frame is turned
    face: int = 112
    pose: Pair = (256, 192)
    line: Pair = (48, 320)
    photograph: Pair = (4000, 3000)
    page: Pair = (1600, 1200)
    side: int = 640


NEIGHBOURS = [
    Sizes((1024, 1820), -4, 96, (384, 288), (32, 250), (3264, 2448), (1403, 992), 608),
    Sizes((720, 1280), 25, 150, (224, 170), (40, 410), (4624, 3472), (1754, 1240), 416),
]


@dataclass(frozen=True)
class Row:
    """Calls that give the same picture. The first of OpenCV's forms is its most accurate."""

    name: str
    ours: Call
    forms: list[Call]
    tolerance: float = RGB_TOLERANCE

    def check(self) -> None:
        ours = self.ours()
        levels = 1 if ours.dtype == np.uint8 else 1 / np.array(GAINS)[:, None, None]
        errors = [np.abs(ours.astype(np.float32) - form()) * levels for form in self.forms]
        worst, coarse = errors[0].max(), max(error.mean() for error in errors)
        if not (worst <= self.tolerance and coarse <= COARSE_TOLERANCE):
            sys.exit(f"WRONG RESULT, not timed: {self.name}: {worst:.2f} levels off, {coarse:.2f} on average")


def in_turn(call: Callable[[Array], Array], batches: Array) -> Call:
    following = itertools.cycle(batches)
    return lambda: call(next(following))


def source_of(data: Array, format: str) -> "Array | px.Frame":
    return frame_of(data, format) if format == "nv12" else data


def tolerance_for(format: str) -> float:
    return TOLERANCE if format == "nv12" else RGB_TOLERANCE


def as_complex(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def as_points(numbers: Array) -> Array:
    return np.stack([numbers.real, numbers.imag], -1)


def random_centres(rng: np.random.Generator, count: int, frame: Pair) -> Array:
    """Some regions reach past the frame's edge."""
    return rng.uniform(0.1, 0.9, (BATCHES, count, 2)) * frame[::-1]


def similarities(turn: Array, shift: Array) -> Array:
    """OpenCV's matrices for ``turn * point + shift`` in complex numbers, with centres at halves."""
    shift = shift + (turn - 1) * (0.5 + 0.5j)
    return np.stack([turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag], -1).reshape(
        -1, 2, 3
    )


def crops_for_a_model(warp: Callable[..., Array], matrices: "Array | list[Array]", size: Pair) -> Array:
    result = np.empty((len(matrices), 3, *size), np.float32)
    for matrix, planes in zip(matrices, result, strict=True):
        normalise(warp(matrix, size[::-1]), "rgb", planes)
    return result


def planes_of(nv12: Array) -> tuple[Array, Array]:
    luma, chroma = np.split(nv12, [len(nv12) * 2 // 3])
    return luma, chroma.reshape(len(chroma), -1, 2)


def warp_planes(luma: Array, chroma: Array, matrix: Array, size: Pair) -> Array:
    """Converts only the crop, whose chroma has half its size."""
    y = cv2.warpAffine(luma, matrix, size, borderValue=16)
    uv = cv2.warpAffine(chroma, matrix * (1, 1, 0.5), (size[0] // 2, size[1] // 2), borderValue=(128, 128))
    return cv2.cvtColorTwoPlane(y, uv, cv2.COLOR_YUV2RGB_NV12)


def faces(format: str, sizes: Sizes, count: int = 16) -> Row:
    data, rng, size = camera_buffer(format, sizes.frame), np.random.default_rng(1), (sizes.face, sizes.face)
    shape, template = (BATCHES, count, 1), LANDMARKS * sizes.face
    turns = rng.uniform(80, 300, shape) * np.exp(1j * np.radians(rng.uniform(-30, 30, shape)))
    batches = (
        as_points(turns * as_complex(LANDMARKS - 0.5)) + random_centres(rng, count, sizes.frame)[:, :, None]
    )
    batches += rng.normal(0, 2, batches.shape)
    middle = as_complex(template).mean()
    wanted = as_complex(template) - middle

    def ours(landmarks: Array) -> Array:
        transform = px.Transform.from_points(landmarks, template)
        return px.preprocess(source_of(data, format), size, transform=transform, **NORMALISED)

    def opencv(warp_of: Callable[[], Callable[..., Array]], landmarks: Array) -> Array:
        points = as_complex(landmarks)
        centres = points.mean(1)
        points -= centres[:, None]
        turn = points.conj() @ wanted / (points.conj() * points).real.sum(1)
        return crops_for_a_model(warp_of(), similarities(turn, middle - turn * centres), size)

    warps = [lambda: partial(cv2.warpAffine, converted(data, format))]
    if format == "nv12":
        warps.append(lambda: partial(warp_planes, *planes_of(data)))
    forms = [in_turn(partial(opencv, warp_of), batches) for warp_of in warps]
    name = f"{count} faces of {format.upper()} → {size[0]}x{size[1]}, f32 NCHW"
    return Row(name, in_turn(ours, batches), forms, tolerance_for(format))


def poses(sizes: Sizes, count: int = 8) -> Row:
    data, rng, size = camera_buffer("rgb", sizes.frame), np.random.default_rng(2), sizes.pose
    heights, degrees = rng.uniform(200, 700, (BATCHES, count)), rng.uniform(-30, 30, (BATCHES, count))
    batches = np.dstack(
        [random_centres(rng, count, sizes.frame), heights * size[1] / size[0], heights, degrees]
    )

    def ours(boxes: Array) -> Array:
        return px.preprocess(data, size, transform=px.Transform.from_rotated(boxes, size), **NORMALISED)

    def opencv(boxes: Array) -> Array:
        turn = size[0] / boxes[:, 3] * np.exp(-1j * np.radians(boxes[:, 4]))
        matrices = similarities(turn, complex(size[1], size[0]) / 2 - turn * as_complex(boxes))
        return crops_for_a_model(partial(cv2.warpAffine, data), matrices, size)

    name = f"{count} pose crops → {size[0]}x{size[1]}, f32 NCHW"
    return Row(name, in_turn(ours, batches), [in_turn(opencv, batches)])


def corners_for_opencv(size: Pair) -> Array:
    return (CORNERS * size[::-1] - 0.5).astype(np.float32)


def lines(interpolation: str, sizes: Sizes, count: int = 40) -> Row:
    data, rng, size = camera_buffer("rgb", sizes.frame), np.random.default_rng(3), sizes.line
    sides = rng.uniform((200, 24), (600, 60), (BATCHES, count, 1, 2))
    tilts = np.exp(1j * np.radians(rng.uniform(-6, 6, (BATCHES, count, 1))))
    centres = rng.uniform((0.25, 0.1), (0.75, 0.9), (BATCHES, count, 1, 2)) * sizes.frame[::-1]
    quads = as_points(as_complex((CORNERS - 0.5) * sides) * tilts) + centres
    batches = np.float32(np.round(quads + rng.normal(0, 2, quads.shape)))
    options = {"interpolation": interpolation, "border": "replicate", **NORMALISED}
    warp = partial(cv2.warpPerspective, data, flags=FILTERS[interpolation], borderMode=cv2.BORDER_REPLICATE)
    corners = corners_for_opencv(size)

    def ours(quads: Array) -> Array:
        return px.preprocess(data, size, transform=px.Transform.from_quads(quads, size), **options)

    def opencv(quads: Array) -> Array:
        return crops_for_a_model(
            warp, [cv2.getPerspectiveTransform(quad, corners) for quad in quads - 0.5], size
        )

    name = f"{count} lines, {interpolation} → {size[0]}x{size[1]}, f32 NCHW"
    return Row(name, in_turn(ours, batches), [in_turn(opencv, batches)])


def turned(channels: int, sizes: Sizes) -> Row:
    height, width = size = sizes.frame
    data = np.random.default_rng(4).integers(0, 256, (*size, channels), np.uint8).squeeze()
    batches = sizes.degrees + np.linspace(-0.1, 0.1, BATCHES)

    def ours(degrees: Array) -> Array:
        return px.warp(
            data, size, px.Transform.from_rotated((width / 2, height / 2, width, height, degrees), size)
        )

    def opencv(as_perspective: bool, degrees: Array) -> Array:
        matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), float(degrees), 1)
        if as_perspective:  # Arm's wheel has a faster kernel for that.
            return cv2.warpPerspective(data, np.vstack([matrix, (0, 0, 1)]), (width, height))
        return cv2.warpAffine(data, matrix, (width, height))

    name = f"{({1: 'grey', 3: 'RGB', 4: 'RGBA'})[channels]} {height}x{width}, turned {sizes.degrees} degrees"
    forms = [in_turn(partial(opencv, as_perspective), batches) for as_perspective in (False, True)]
    return Row(name, in_turn(ours, batches), forms)


def page(sizes: Sizes) -> Row:
    data, size, corners = camera_buffer("rgb", sizes.photograph), sizes.page, corners_for_opencv(sizes.page)
    quad = np.array([[0.1, 0.06], [0.92, 0.08], [0.95, 0.95], [0.05, 0.92]]) * sizes.photograph[::-1]
    batches = np.float32(np.round(quad + np.random.default_rng(5).normal(0, 10, (BATCHES, 4, 2))))

    def ours(quad: Array) -> Array:
        return px.warp(data, size, px.Transform.from_quads(quad, size))

    def opencv(quad: Array) -> Array:
        return cv2.warpPerspective(data, cv2.getPerspectiveTransform(quad - 0.5, corners), size[::-1])

    name = "page of {}x{} → {}x{}".format(*sizes.photograph, *size)
    return Row(name, in_turn(ours, batches), [in_turn(opencv, batches)])


def lens_maps(height: int, width: int) -> list[Array]:
    """The maps that undo the barrel distortion of a wide lens."""
    camera = np.array([[0.62 * width, 0, width / 2], [0, 0.62 * width, height / 2], [0, 0, 1]])
    distortion = np.array([-0.25, 0.05, 0, 0])
    return list(cv2.initUndistortRectifyMap(camera, distortion, None, camera, (width, height), cv2.CV_32FC1))


def remaps(data: Array, format: str, maps: list[Array]) -> list[Call]:
    """With float maps, and maps in 32nds of a pixel. NV12 is converted first, or goes plane by plane."""
    both, halved = ([m, cv2.convertMaps(*m, cv2.CV_16SC2)] for m in (maps, [m[::2, ::2] / 2 for m in maps]))
    # These maps stay inside the frame, so either border serves.
    remap = partial(cv2.remap, interpolation=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def whole(kind: int, border: int) -> Array:
        return remap(converted(data, format), *both[kind], borderMode=border)

    def in_planes(kind: int, split: bool) -> Array:
        luma, chroma = planes_of(data)
        if split:
            uv = cv2.merge([remap(plane, *halved[kind]) for plane in cv2.split(chroma)])
        else:
            uv = remap(chroma, *halved[kind])
        return cv2.cvtColorTwoPlane(remap(luma, *both[kind]), uv, cv2.COLOR_YUV2RGB_NV12)

    borders = (cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE)
    forms: list[Call] = [partial(whole, kind, border) for kind in (0, 1) for border in borders]
    if format == "nv12":
        forms += [partial(in_planes, kind, split) for kind in (0, 1) for split in (False, True)]
    return forms


def undistort(format: str, sizes: Sizes) -> Row:
    data, maps = camera_buffer(format, sizes.frame), lens_maps(*sizes.frame)
    lens = px.Transform.from_maps(*maps)
    name = "undistort {} {}x{}".format(format.upper(), *sizes.frame)
    return Row(
        name,
        lambda: px.warp(source_of(data, format), sizes.frame, lens),
        remaps(data, format, maps),
        tolerance_for(format),
    )


def undistort_for_a_model(format: str, sizes: Sizes) -> Row:
    data, maps, side = camera_buffer(format, sizes.frame), lens_maps(*sizes.frame), sizes.side
    rows = round(side * sizes.frame[0] / sizes.frame[1])
    top, lens = (side - rows) // 2, px.Transform.from_maps(*maps, (side, side), "letterbox")
    padding = np.float32([GREY * gain + offset for gain, offset in zip(GAINS, OFFSETS, strict=True)])

    def ours() -> Array:
        return px.preprocess(
            source_of(data, format), (side, side), transform=lens, pad_value=GREY, **NORMALISED
        )

    def opencv(remap: Call) -> Array:
        result = np.empty((1, 3, side, side), np.float32)
        result[0, :, :top] = result[0, :, top + rows :] = padding[:, None, None]
        normalise(remap(), "rgb", result[0, :, top : top + rows])
        return result

    forms = remaps(data, format, [cv2.resize(m, (side, rows)) for m in maps])
    name = f"undistort {format.upper()} → {side} letterbox, f32 NCHW"
    return Row(name, ours, [partial(opencv, form) for form in forms], tolerance_for(format))


JOBS: dict[str, Callable[[Sizes], Row]] = {
    "faces": partial(faces, "rgb"),
    "pose crops": poses,
    "lines, bilinear": partial(lines, "bilinear"),
    "lines, bicubic": partial(lines, "bicubic"),
    "rgb turned": partial(turned, 3),
    "grey turned": partial(turned, 1),
    "page": page,
    "undistort": partial(undistort, "rgb"),
    "undistort to 640": partial(undistort_for_a_model, "rgb"),
    "nv12 faces": partial(faces, "nv12"),
    "nv12 undistort": partial(undistort, "nv12"),
    "nv12 undistort to 640": partial(undistort_for_a_model, "nv12"),
}


def race(row: Row, runs: int, pause: float) -> tuple[float, float, float]:
    """Our µs, those of OpenCV's fastest form, and the speed-up, each as the median of the runs."""
    row.check()
    forms = {f"form {at}": form for at, form in enumerate(row.forms)}
    pace, pairs = timing.Pace(rounds=7, turn=0.01, pause=pause), []
    for _ in range(runs):
        result = timing.take_turns({"ours": row.ours, **forms}, pace, forms)
        pairs.append((result.pop("ours"), min(result.values())))
    return *map(median, zip(*pairs, strict=True)), median(theirs / ours for ours, theirs in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help=f"only the jobs whose names hold all of these: {'; '.join(JOBS)}"
    )
    parser.add_argument(
        "--neighbours", action="store_true", help="two sets of nearby sizes and angles as well"
    )
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1, help="for pixlane and OpenCV (default 1)")
    options = parser.parse_args()
    if not (jobs := [make for name, make in JOBS.items() if all(word in name for word in options.words)]):
        parser.error("no job has such a name")
    px.set_num_threads(options.threads)
    cv2.setNumThreads(options.threads)
    timing.age_the_heap()
    print(f"{machine()}; OpenCV {cv2.__version__}")
    pause = timing.SETTLE if options.threads > 1 else 0
    for sizes in [Sizes(), *NEIGHBOURS * options.neighbours]:
        results = {row.name: race(row, options.runs, pause) for row in (make(sizes) for make in jobs)}
        table = [[name, *result[:2], times(result[2])] for name, result in results.items()]
        print_table(["from {}x{}".format(*sizes.frame), "pixlane µs", "OpenCV µs", "speed-up"], table)
        speedups = [result[2] for result in results.values()]
        print(f"\ngeometric mean {times(geometric_mean(speedups))}, worst {times(min(speedups))}")


if __name__ == "__main__":
    main()
