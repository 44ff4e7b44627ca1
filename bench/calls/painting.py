"""overlay, blend, and frames as `out`."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import cv2
import numpy as np

import pixlane as px
from bench import encode, outputs, sources
from bench.arrays import Array, Pair
from bench.calls.inputs import (
    FRAMES,
    LARGE,
    SIZES,
    STORED,
    VIEWS,
    after_copies,
    case,
    each,
    every,
    image_of,
    labels_of,
    source_of,
)
from bench.cases import Case
from bench.jobs import Beside, Neighbour


def overlay(
    size: Pair, channels: int = 3, image: str = "dense", labels: str = "dense", dtype: str = "uint8",
    classes: int = 19, out: str | None = None, lists: bool = False, scattered: bool = False,
) -> Beside:  # fmt: skip
    x, plain = source_of(size, image, channels), labels_of(size, 2 if dtype == "bool" else classes)
    plain = image_of(size, 1)[..., 0] % classes if scattered else plain
    given, table = STORED[labels](plain.astype(dtype)), image_of((max(classes, 256), 1), channels)
    palette, pixels = table[:classes, 0], np.array(x).reshape(*size, channels)
    colours = (palette.tolist(), [0.5] * classes) if lists else (palette,)
    call = partial(px.overlay, x, given, *colours, out=STORED[out](pixels.copy()) if out else None)
    plain_call = partial(px.overlay, image_of(size), plain, image_of((classes, 1))[:, 0])
    neighbour = Neighbour("dense RGB", plain_call, 2 * max(1, (2 * channels + given.itemsize) / 7))
    if image != "dense" and dtype == "uint8":
        neighbour = (
            after_copies(lambda x: px.overlay(x, plain, palette), x)
            if image in ("pillow", *FRAMES)
            else neighbour
        )
    has_peer = channels == 3 and classes <= 256 and isinstance(x, np.ndarray)
    return Beside(
        call,
        pixels.nbytes + given.nbytes,
        [partial(outputs.colour_mapped, x, given, table)] * has_peer,
        neighbour,
        lambda: ((palette[plain] * np.uint16(128) + pixels * np.uint16(127) + 127) // 255).astype(np.uint8),
    )


def _overlays() -> Iterator[Case]:
    changes = each(
        channels=[1, 2, 4, 5, 8],
        image=[*VIEWS, *FRAMES, "pillow"],
        labels=VIEWS[:4],
        out=["cropped", "reversed", "planar"],
        dtype=["bool", "uint16", "int32", "int64"],
        lists=[True],
        scattered=[True],
    )
    changes += [{}, {"classes": 300, "dtype": "int32"}, {"dtype": "int64", "scattered": True}]
    for size, change in product(SIZES, changes):
        yield case("overlay", overlay, size, **change)


def blend(
    size: Pair, channels: int = 3, image: str = "dense", background: str = "dense", dtype: str = "uint8",
    matte: str = "small",
) -> Beside:  # fmt: skip
    over, weights = source_of(size, image, channels), encode.soft_matte()
    weights = weights if matte == "small" else px.resize(weights, size)
    weights = (
        weights > 127 if dtype == "bool" else weights if dtype == "uint8" else (weights / 255).astype(dtype)
    )
    weights = weights if matte == "small" else STORED[matte](weights)
    under = {"colour": (9,) * channels, "small": image_of((45, 80), channels), "grey": image_of(size, 1)}.get(
        background
    )
    under = source_of(size, background, channels) if under is None else under
    pixels = np.array(over).reshape(*size, channels)
    mix, behind = (
        encode.Mixer(pixels.shape),
        np.full_like(pixels, 9) if background == "colour" else np.array(under),
    )

    def in_bytes() -> Array:
        if dtype == "uint8":
            return weights
        return cv2.convertScaleAbs(weights.view(np.uint8) if dtype == "bool" else weights, alpha=255)

    def reference() -> Array:
        a = px.resize(in_bytes(), size)[..., None].astype(np.uint16)
        return ((pixels * a + px.resize(behind, size, layout="HWC") * (255 - a) + 127) // 255).astype(
            np.uint8
        )

    def peer() -> Array:
        return mix(pixels, behind, np.empty_like(pixels), mix.resized(in_bytes()))

    plain = partial(px.blend, image_of(size), image_of(size, seed=1), encode.soft_matte())
    neighbour = Neighbour(
        "dense RGB", plain, 2 * max(1, (3 * channels + weights.nbytes / pixels[..., 0].size) / 9)
    )
    if {image, background} & {"pillow", *FRAMES}:
        neighbour = after_copies(lambda over, under: px.blend(over, under, weights), over, under)
    has_peer = channels == 3 and image == "dense" and background in ("dense", "small", "colour")
    return Beside(
        partial(px.blend, over, under, weights),
        2 * pixels.nbytes,
        [peer] * has_peer,
        neighbour,
        reference,
        0.1,
    )


def _blends() -> Iterator[Case]:
    changes = each(
        channels=[1, 2, 4, 5],
        image=[*VIEWS, "nv12", "bgra", "pillow"],
        matte=["dense", "strided", "transposed"],
        background=["colour", "small", "grey", "reversed", "nv12", "pillow"],
    )
    changes += [{}, *every(dtype=["bool", "float16", "float32", "float64"], matte=["small", "dense"])]
    for size, change in product(SIZES, changes):
        yield case("blend", blend, size, **change)


def write(
    source: Pair, size: Pair, out: str, image: str = "dense", work: str = "resize", rotate: int = 0
) -> Beside:
    """Its neighbour does the work in RGB, and then encodes that as I420."""
    x, labels, palette, matte = (
        source_of(source, image),
        labels_of(size, 19),
        image_of((19, 1))[:, 0],
        encode.soft_matte(),
    )
    if image not in sources.TO_RGB:  # Noise in chroma would not survive its halving.
        x = np.array(source_of(source, "nv12"))
        x = px.Frame(cv2.cvtColor(x, cv2.COLOR_RGB2BGRA), image) if image == "bgra" else STORED[image](x)
    call = {
        "resize": partial(px.resize, x, size),
        "overlay": partial(px.overlay, x, labels, palette),
        "blend": partial(px.blend, x, (0, 177, 64), matte),
    }[work]
    frame = sources.frame_of(sources.camera_buffer(out, size[::-1] if rotate else size), out, rotate)
    plain = sources.frame_of(encode.empty_i420(size), "i420")
    neighbour = Neighbour("RGB, then I420", lambda: px.resize(call(), size, out=plain), 2 if rotate else 1.5)
    return Beside(partial(call, out=frame), 3 * source[0] * source[1], [], neighbour, call, 4)


def _writes() -> Iterator[Case]:
    pairs = every(out=["i420", "nv12", "yuyv", "bgra"], image=["dense", "nv12"])
    pairs += every(out=["nv12"], image=["reversed", "planar", "yuyv", "p010", "bgra"]) + every(
        out=["nv12"], rotate=[90]
    )
    for size, pair, work in product(SIZES, pairs, ["resize", "overlay", "blend"]):
        yield case("write", write, size, size, **pair, work=work)
    for pair in pairs:
        yield case("write", write, LARGE, (470, 630), **pair)


CASES = dict([*_overlays(), *_blends(), *_writes()])
