"""Random valid blends, and random calls that write to a frame against guard pages."""

from dataclasses import replace

import numpy as np

from arrays import noise, with_specials
from frames import ALL_FORMATS, FORMATS, TURNS, YUV, Shot, shot
from fuzz import masks
from fuzz.memory import Arena
from jobs import Job
from reference.frames import SUBSAMPLING
from writing import Writing, target_for

SOURCES, TARGETS = [Arena() for _ in range(7)], [Arena() for _ in range(3)]


def matte_for(dice, size):
    """A matte, and the options that place it."""
    shape, seed = dice.pick(size, dice.size(), dice.size()), dice.getrandbits(32)
    dtype = dice.pick("uint8", "uint8", "bool", "float16", "float32", "float64")
    matte = (
        with_specials((noise(shape, dtype, seed) / 8 + 0.5).astype(dtype))
        if "f" in dtype
        else noise(shape, dtype, seed)
    )
    return matte, {"box": masks.box_in(dice, shape)} if dice.chance(0.3) else {}


def background_for(dice, size, channels):
    shape, seed = dice.pick(size, dice.size(), dice.size()), dice.getrandbits(32)
    if dice.chance(0.3):
        return dice.pick(tuple(noise((channels,), "uint8", seed).tolist()), seed % 256)
    return noise(dice.pick(*[(*shape, channels)] * 4, (*shape, 1), shape), "uint8", seed)


def blend(dice):
    size, channels = dice.size(), dice.pick(3, 3, 3, 4, 1, 2, 5, 9)
    matte, options = matte_for(dice, size)
    foreground = noise((*size, channels), "uint8", dice.getrandbits(32))
    return Job("blend", foreground, background_for(dice, size, channels), matte, **options)


def description(dice, format):
    """Most frames have the same colours, so that many pairs are resampled plane by plane."""
    keywords = dice.pick({}, dice.choice(TURNS)) | {
        "to": dice.pick("rgb", "rgb", "rgb", "bgr", "bgr", "gray")
    }
    if format in SUBSAMPLING:
        keywords["siting"] = dice.pick("left", "center", "top_left")
        keywords["matrix"] = dice.pick(*["bt709"] * 6, "bt601", "bt2020")
        keywords["color_range"] = dice.pick(*["limited"] * 4, "full")
    return keywords


def source_of(dice, size, **fixed):
    seed = dice.getrandbits(16)
    if dice.chance(0.3):
        return noise((*size, dice.pick(3, 3, 3, 1) if not fixed else 3), "uint8", seed)
    keywords = description(dice, format := dice.choice(ALL_FORMATS + YUV)) | fixed
    return shot(format, size[:: -1 if keywords.get("rotate", 0) % 180 else 1], seed, **keywords)


def resize(dice, target):
    size = target.shape[:2]
    source, options = source_of(dice, dice.pick(size, dice.size(), dice.size())), {"size": size}
    if dice.chance(0.3):
        options |= {"box": masks.box_in(dice, source.shape[:2]), "border_value": dice.randrange(256)}
    if dice.chance(0.2):
        options["fit"] = dice.pick("letterbox", "crop")
    if dice.chance(0.3):
        options["interpolation"] = kind = dice.pick("nearest", "area", "bilinear", "bicubic", "lanczos")
        options["antialias"] = kind not in ("nearest", "area") and dice.chance(0.5)
    return Writing("resize", target, source, **options)


def overlay(dice, target):
    size, like = target.shape[:2], masks.overlay(dice)
    image, palette = source_of(dice, size), like.options["palette"]
    palette = noise((len(palette), image.shape[2]), "uint8", dice.getrandbits(32))
    labels = np.resize(like.arrays[1], size)
    return Writing("overlay", target, image, labels, palette=palette, alpha=like.options["alpha"])


def blend_into(dice, target):
    size = target.shape[:2]
    foreground, (matte, options) = source_of(dice, size), matte_for(dice, size)
    background = background_for(dice, size, foreground.shape[2])
    if foreground.shape[2] == 3 and dice.chance(0.5):
        background = source_of(dice, dice.pick(size, dice.size()), to=dice.pick("rgb", "bgr", "gray"))
    return Writing("blend", target, foreground, background, matte, **options)


def any_writing(dice):
    format = dice.choice(FORMATS + YUV)
    # A tall target has several bands.
    size = dice.pick(dice.size(), dice.size(), (dice.randint(33, 270), dice.randint(1, 40)))
    return dice.pick(resize, overlay, blend_into)(dice, target_for(size, format, **description(dice, format)))


def assert_repeats(dice, job, expected):
    """Runs the call again with every array at random strides against a guard page."""
    inputs = []

    def placed(x):
        if isinstance(x, Shot):
            return replace(x, data=tuple(map(placed, x.data)))
        if not isinstance(x, np.ndarray):
            return x
        inputs.append(SOURCES[len(inputs)])
        return inputs[-1].copy(dice, x)

    planes = [arena.copy(dice, plane) for arena, plane in zip(TARGETS, job.target.data, strict=False)]
    with job.named_on_failure():
        job.assert_gives(tuple(job.on(*map(placed, job.arrays)).write(planes)), tuple(expected))
        for arena in inputs:
            arena.assert_unchanged()
        for arena in TARGETS[: len(planes)]:
            arena.assert_gaps_untouched()
