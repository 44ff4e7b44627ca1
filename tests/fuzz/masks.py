"""Random valid calls of resize_argmax, resize_threshold and overlay, with scores that make pruning hard."""

import numpy as np

from arrays import in_layout, noise
from jobs import Job

SCORE_DTYPES = ["float32", "float32", "float32", "float16", "uint8", "int8", "uint16", "int16"]
LABEL_DTYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]


def smooth(rng, shape):
    """Waves, so that most cells have one winner."""
    rows, columns = np.ogrid[: shape[-2], : shape[-1]]
    down, across, phase = rng.uniform(-1, 1, (3, *shape[:-2], 1, 1))
    return np.sin(0.4 * down * rows + 0.4 * across * columns + 4 * phase)


def near_ties(dice, rng, shape, dtype):
    """Classes a few ulps apart, so that rounding picks the winner, about any size of float."""
    level = dice.pick(1, -1) * dice.pick(1, 0.7, 2 - 2**-22, 10 ** dice.uniform(-4, 4))
    if dtype == "float32":
        level *= dice.pick(1, 1, 1, 2.0**-100, 2.0**-126, 2.0**-140, 2.0**110)
    shared = level * dice.pick(1, 1, 1 + smooth(rng, shape[-2:]) / 4)
    bits = np.broadcast_to(shared, shape).astype(dtype).view(f"u{np.dtype(dtype).itemsize}")
    steps = rng.integers(0, dice.pick(2, 2, 4, 40), dice.pick(shape, (*shape[:-2], 1, 1)), bits.dtype)
    return (bits + steps).view(dtype)


def scores(dice, shape):
    dtype, rng = dice.choice(SCORE_DTYPES), np.random.default_rng(dice.getrandbits(32))
    is_float, kind = dtype.startswith("float"), dice.random()
    if kind < 0.15:
        return dice.pick(x := dice.values(shape, dtype), x, dice.bit_patterns(x))
    if not is_float:
        limits = np.iinfo(dtype)
        reach = dice.pick(1, 3, 100, limits.max)
        waves = dice.stored_value(dtype) + reach * smooth(rng, shape)
        return waves.round().clip(limits.min, limits.max).astype(dtype)
    x = near_ties(dice, rng, shape, dtype) if kind < 0.6 else (5 * smooth(rng, shape)).astype(dtype)
    largest = np.finfo(dtype).max
    for _ in range(dice.pick(0, 0, 1, 4) if x.size else 0):
        place = [dice.randrange(n) if dice.chance(0.6) else slice(dice.randrange(n), None) for n in shape]
        x[tuple(place)] = dice.pick(np.nan, np.inf, -np.inf, -np.inf, largest, -largest, 0.0, -0.0)
    return x


def box_in(dice, size):
    """Mostly inside, and at times on whole pixels, past the edges or reversed."""
    grid = dice.pick(1, 2, 10**6)
    reach = dice.pick(0, 0, 0.3, 1.5)
    down, across = (
        sorted(round(n * grid * dice.uniform(-reach, 1 + reach)) / grid for _ in "ab") for n in size
    )
    box = [across[0], down[0], across[1], down[1]]
    return box[::-1] if dice.chance(0.03) else box


def geometry(dice, items):
    """The size of the scores, the options that place them, and how many results they give."""
    size = dice.size()
    ratios = [dice.pick(1, 2, 3, 4, 8, 0.5, dice.uniform(1, 12), dice.uniform(0.1, 1.5)) for _ in size]
    ratios = ratios[:1] * 2 if dice.chance(0.5) else ratios
    source = [min(max(round(n / ratio), 1), 2 * n + 20) for n, ratio in zip(size, ratios, strict=True)]
    kind = dice.random()
    if kind < 0.6:
        return source, {"size": size, "align_corners": kind < 0.15}, items
    if kind < 0.8:
        return source, {"size": size, "box": box_in(dice, source)}, items
    count = dice.pick(1, 2, 3, 18) if items == 1 else items
    return source, {"size": size, "box": [box_in(dice, source) for _ in range(count)]}, count


def resize_argmax(dice):
    layout = dice.pick("HWC", "CHW", "NHWC", "NCHW")
    items = dice.pick(1, 1, 2, 3) if "N" in layout else 1
    source, options, count = geometry(dice, items)
    room = max(400_000 // (count * int(np.prod(np.maximum(source, options["size"])))), 2)
    classes = min(dice.pick(1, 2, 2, 3, 4, 5, 16, 19, 19, 32, 33, 65, 150, 257, 300), room)
    options["border_value"] = border = dice.pick(0, 0, 1, 255, -1, 70_000)
    roomy = [
        name
        for name in LABEL_DTYPES
        if np.iinfo(name).min <= border and classes <= np.iinfo(name).max >= border
    ]
    options["dtype"] = dice.pick(None, dice.choice(roomy))
    x = in_layout(scores(dice, (items, classes, *source)), layout)
    return Job("resize_argmax", x, layout=layout, **options)


def resize_threshold(dice):
    maps = dice.pick(1, 1, 2, 3, 5, 20)
    source, options, count = geometry(dice, maps)
    if maps == count == 20 and np.prod(options["size"]) < 500 and "box" not in options:
        maps = count = dice.pick(255, 256, 300)
    x = scores(dice, (maps, *source))
    if dice.chance(0.25):
        x = np.moveaxis(np.moveaxis(x, 0, -1).copy(), -1, 0)
    options["threshold"] = dice.pick(0, 0.5, *[float(x.flat[dice.randrange(x.size)])] * 4)
    if dice.chance(0.6):
        boxes = [box_in(dice, options["size"]) for _ in range(count)]
        options["within"] = dice.pick(boxes, boxes, boxes[0])
    return Job(
        "resize_threshold", x[0] if maps == 1 and dice.chance(0.5) else x, merge=dice.chance(0.5), **options
    )


def overlay(dice):
    size, channels, seed = dice.size(), dice.pick(3, 3, 3, 4, 1, 2, 5, 9), dice.getrandbits(32)
    colours, dtype = (
        dice.pick(0, 1, 2, 19, 150, 256, 300),
        dice.pick("uint8", "bool", dice.choice(LABEL_DTYPES)),
    )
    rng, pixels = np.random.default_rng(seed), size[0] * size[1]
    choices = rng.integers(-1, colours + 2, pixels).astype(dtype)
    if dice.chance(0.3):
        choices = np.where(rng.random(pixels) < 0.3, noise((pixels,), dtype, seed), choices)
    labels = choices[np.cumsum(rng.random(pixels) < dice.pick(1, 0.05, 0.005)) % pixels].reshape(size)
    alpha = dice.pick(0.5, 0, 1, dice.random(), rng.integers(0, 510, colours, endpoint=True) / 510)
    palette = noise((colours, channels), "uint8", seed + 1)
    return Job("overlay", noise((*size, channels), "uint8", seed), labels, palette=palette, alpha=alpha)
