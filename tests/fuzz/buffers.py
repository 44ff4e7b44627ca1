"""A frame's data against guard pages, under a description that may not be its own."""

import numpy as np

import pixlane as px
from frames import ALL_FORMATS, DEEP
from fuzz import hostile
from fuzz.memory import Arena
from reference import assert_same
from reference.frames import SUBSAMPLING, Picture
from reference.resize import check_resize

ARENAS = [Arena() for _ in range(4)]


def nudged(dice, lengths):
    return tuple(dice.pick(n, n, n, n - 1, n + 1, n + dice.randint(-4, 4), n // 2, 2 * n) for n in lengths)


def misdescribed(dice, picture):
    """One or two of the format, the size, the stored size and the data's shape, each a little off."""
    size, changes = picture.samples[0].shape, {}
    for name in dice.sample(["format", "size", "stored", "data"], dice.pick(1, 1, 2)):
        if name == "format":
            changes[name] = dice.choice(
                [one for one in ALL_FORMATS if (one in SUBSAMPLING) == bool(picture.matrix)]
            )
        elif name == "data":
            changes[name] = reshaped(dice, picture.data)
        else:
            changes[name] = nudged(dice, picture.geometry.get(name, size)) if dice.chance(0.9) else None
    return changes


def reshaped(dice, data):
    if isinstance(data, tuple):
        at = dice.randrange(len(data))
        return *data[:at], *dice.pick([], [data[at]] * 2, *[[reshaped(dice, data[at])]] * 4), *data[at + 1 :]
    if dice.chance(0.2):
        return hostile.odd_array(dice, data)
    return np.resize(data, np.maximum(nudged(dice, data.shape), 0))


def against_guards(dice, data):
    def placed(x, arena):
        return (
            arena.copy(dice, x)
            if type(x) is np.ndarray and x.size and x.dtype in (np.uint8, np.uint16)
            else x
        )

    if isinstance(data, tuple) and len(data) <= len(ARENAS):
        return tuple(map(placed, data, ARENAS))
    return placed(data, ARENAS[0])


def clean_copy(data):
    if isinstance(data, tuple):
        return tuple(map(clean_copy, data))
    return data.copy() if isinstance(data, np.ndarray) else data


def samples_of_flat(buffer, format, size, stored):
    """By each sample's address, so one that is past the end raises IndexError."""
    down, across = SUBSAMPLING.get(format, (1, 1))
    y, x = np.indices(size)
    row, column = np.indices((-(-size[0] // down), -(-size[1] // across)))
    if format in DEEP:
        buffer, stored = (
            buffer.view(np.uint16) if buffer.itemsize == 1 else buffer,
            stored and (stored[0], stored[1] // 2),
        )
    if format not in SUBSAMPLING:
        depth = 1 if format == "gray" else len(format)
        firsts = y * (stored[1] if stored else size[1] * depth) + x * depth
        return [buffer[firsts + at] for at in ([0] if format == "gray" else map(format.index, "rgb"))]
    if format in ("yuyv", "uyvy"):
        stride = stored[1] if stored else 4 * column.shape[1]
        chroma = [buffer[row * stride + 4 * column + format.index(name)] for name in "uv"]
        return [buffer[y * stride + 2 * x + format.index("y")], *chroma]
    rows, stride = stored or size
    if format.startswith(("nv", "p0")):
        firsts, apart = row * (stride if stored else 2 * column.shape[1]) + 2 * column, 1
    else:
        firsts, apart = row * -(-stride // across) + column, -(-rows // down) * -(-stride // across)
    chroma = [buffer[rows * stride + firsts + at] for at in (0, apart)]
    return [buffer[y * stride + x], *chroma[:: -1 if format in ("nv21", "yv12") else 1]]


def check_reading(dice, frame, arguments):
    """All of the frame is read, and is what a clean copy of its data gives, or a flat buffer's addresses."""
    image, data, info = np.asarray(frame), arguments["data"], frame.info
    assert_same(image, np.asarray(px.Frame(**arguments | {"data": clean_copy(data)})))
    px.resize(frame, dice.size(), interpolation=dice.pick("nearest", "bilinear", "area", "bicubic"))
    if isinstance(data, np.ndarray) and data.ndim == 1:
        size = frame.size[:: -1 if info.rotate % 180 else 1]
        samples = samples_of_flat(data, info.format, size, arguments.get("stored"))
        colours = info.matrix, info.color_range, info.siting, info.rotate, info.mirror, info.to, info.transfer
        check_resize(image, Picture(samples, info.format, *colours), frame.size)
