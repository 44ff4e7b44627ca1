"""The way back to an encoder, on one thread, beside OpenCV at work on the planes: python -m bench.encode

Making each Frame is timed too. Both sides write frames to memory that is already there. Each result is
checked against the other's before it is timed.
"""

import argparse
from collections.abc import Callable
from statistics import geometric_mean
from typing import NamedTuple

import cv2
import numpy as np

import pixlane as px
from bench.arrays import Array, Pair
from bench.outputs import smooth
from bench.report import machine, print_table, times
from bench.sources import camera_buffer, frame_of, letterbox
from bench.timing import Call, Pace, age_the_heap, floor, take_turns

FULL_HD, MATTE = (1080, 1920), (144, 256)
NEIGHBOURS = [(1072, 1912), (720, 1280), (1200, 1600)]
CLASSES = 19


class Row(NamedTuple):
    name: str
    ours: Call  # Both calls return the array that they have written.
    peer: Call
    read: int
    tolerance: float  # The results differ by at most this many levels on average.


def planes_of(data: Array) -> list[Array]:
    """Y, U and V of an I420 buffer."""
    height, width = len(data) * 2 // 3, data.shape[1]
    return [data[:height], *data[height:].reshape(2, height // 2, width // 2)]


def empty_i420(size: Pair) -> Array:
    return np.zeros((size[0] * 3 // 2, size[1]), np.uint8)


def into_i420(size: Pair, write: Callable[["px.Frame"], object]) -> Call:
    result = empty_i420(size)

    def call() -> Array:
        write(frame_of(result, "i420"))
        return result

    return call


def scaled(size: Pair, ratio: float) -> Pair:
    """The sides stay even."""
    return 2 * round(size[0] * ratio / 2), 2 * round(size[1] * ratio / 2)


def soft_matte() -> Array:
    return (128 + 300 * smooth(np.random.default_rng(0), 1, *MATTE)[0]).clip(0, 255).astype(np.uint8)


def from_rgb(size: Pair) -> Row:
    rgb, result = cv2.cvtColor(camera_buffer("i420", size), cv2.COLOR_YUV2RGB_I420), empty_i420(size)
    ours = into_i420(size, lambda out: px.resize(rgb, size, out=out))
    return Row(
        "RGB to I420", ours, lambda: cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420, result), rgb.nbytes, 0.5
    )


def shrunk(size: Pair) -> Row:
    data, smaller = camera_buffer("i420", size), scaled(size, 2 / 3)
    result = empty_i420(smaller)

    def peer() -> Array:
        for plane, target in zip(planes_of(data), planes_of(result), strict=True):
            cv2.resize(plane, target.shape[::-1], target)
        return result

    ours = into_i420(smaller, lambda out: px.resize(frame_of(data, "i420"), smaller, out=out))
    return Row("I420 to I420 at two thirds", ours, peer, data.nbytes, 0.5)


def painted(size: Pair) -> Row:
    rng, data, result = np.random.default_rng(0), camera_buffer("i420", size), empty_i420(size)
    labels = px.resize_argmax(smooth(rng, CLASSES, 128, 256), size, layout="CHW")
    palette = rng.integers(0, 256, (256, 3), np.uint8)
    swatches = cv2.cvtColor(palette[None].repeat(2, 0).repeat(2, 1), cv2.COLOR_RGB2YUV_I420)
    tables = [swatches[0, ::2].copy(), *swatches[2].reshape(2, 256)]

    def peer() -> Array:
        halved = cv2.resize(labels, None, None, 0.5, 0.5, cv2.INTER_NEAREST)
        for plane, own, table, target in zip(
            planes_of(data), (labels, halved, halved), tables, planes_of(result), strict=True
        ):
            cv2.addWeighted(plane, 0.5, cv2.LUT(own, table, target), 0.5, 0, target)
        return result

    ours = into_i420(size, lambda out: px.overlay(frame_of(data, "i420"), labels, palette[:CLASSES], out=out))
    return Row("a palette over I420", ours, peer, data.nbytes + labels.nbytes, 1.5)


class Mixer:
    """OpenCV's blend of images of one shape, with all its working memory made beforehand."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.matte, self.weights, self.under = (np.zeros(one, np.uint8) for one in (shape[:2], shape, shape))

    def __call__(self, over: Array, under: Array, target: Array, weights: Array) -> Array:
        if under.shape != over.shape:
            under = cv2.resize(under, over.shape[1::-1], self.under)
        if over.ndim == 3:
            weights = cv2.cvtColor(weights, cv2.COLOR_GRAY2RGB, self.weights)
        cv2.multiply(over, weights, target, 1 / 255)
        rest = cv2.bitwise_not(weights, self.weights)
        return cv2.add(target, cv2.multiply(under, rest, rest, 1 / 255), target)

    def resized(self, matte: Array) -> Array:
        return cv2.resize(matte, self.matte.shape[::-1], self.matte)


def blended_rgb(size: Pair) -> Row:
    over, under = np.random.default_rng(0).integers(0, 256, (2, *size, 3), np.uint8)
    matte, our_result, result = soft_matte(), np.empty_like(over), np.empty_like(over)
    mix = Mixer(over.shape)

    def peer() -> Array:
        return mix(over, under, result, mix.resized(matte))

    return Row(
        "two RGB images by a matte",
        lambda: px.blend(over, under, matte, out=our_result),
        peer,
        2 * over.nbytes,
        0.5,
    )


def blended_i420(size: Pair) -> Row:
    data, small = camera_buffer("i420", size), camera_buffer("i420", scaled(size, 1 / 8))
    matte, result = soft_matte(), empty_i420(size)
    luma, chroma = (Mixer(plane.shape) for plane in planes_of(data)[:2])

    def peer() -> Array:
        y, u, v = zip(planes_of(data), planes_of(small), planes_of(result), strict=True)
        luma(*y, luma.resized(matte))
        chroma(*u, halved := chroma.resized(matte))
        chroma(*v, halved)
        return result

    ours = into_i420(
        size, lambda out: px.blend(frame_of(data, "i420"), frame_of(small, "i420"), matte, out=out)
    )
    return Row("I420 over an eighth of I420", ours, peer, data.nbytes, 0.7)


def from_p010(size: Pair) -> Row:
    row = letterbox("p010", size, 640)
    return Row(
        "P010 to a 640 letterbox", row.ours, row.rival, 3 * size[0] * size[1], 1.5 / row.levels_per_unit
    )


ROWS = [from_rgb, shrunk, painted, blended_rgb, blended_i420, from_p010]


def race(row: Row, pace: Pace) -> tuple[list[str | float], float]:
    result = row.ours()
    if (difference := np.abs(result.astype(np.float32) - row.peer()).mean()) > row.tolerance:
        raise AssertionError(f"{row.name}: the result is {difference:.2f} levels from OpenCV's")
    took = take_turns({"ours": row.ours, "peer": row.peer, "floor": floor(row.read, result.nbytes)}, pace)
    speed_up = took["peer"] / took["ours"]
    return [row.name, took["ours"], took["peer"], times(speed_up), took["floor"]], speed_up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    pace = Pace(parser.parse_args().rounds, turn=0.02)
    px.set_num_threads(1)
    cv2.setNumThreads(1)
    age_the_heap()
    print(f"{machine()}; OpenCV {cv2.__version__}; times in µs")
    for size in FULL_HD, *NEIGHBOURS:
        lines, speed_ups = zip(*(race(make(size), pace) for make in ROWS), strict=True)
        print_table(("{}x{}".format(*size), "pixlane", "OpenCV", "speed-up", "floor"), lines)
        print(f"\nGeometric mean {times(geometric_mean(speed_ups))}, least {times(min(speed_ups))}.")


if __name__ == "__main__":
    main()
