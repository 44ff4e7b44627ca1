"""A model's input: preprocess, processors and cameras. And each operator's class, beside its function."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import pixlane as px
from bench import sources
from bench.arrays import Array, Pair
from bench.calls.inputs import (
    FRAMES,
    LARGE,
    SIZES,
    SMALL,
    VIEWS,
    boxes_in,
    case,
    each,
    every,
    image_of,
    labels_of,
    smooth,
    source_of,
)
from bench.cases import Case
from bench.jobs import Beside, Neighbour


def preprocess(
    source: Pair, size: Pair, image: str = "dense", channels: int = 3, count: int = 0, **options: Any
) -> Beside:
    """Its neighbour makes the same tensor in steps: dense pixels, a resize, and a plain preprocess."""
    x = source_of(source, image, channels)
    if options.pop("boxes", False):
        options["box"] = boxes_in(source, count)
    elif count:
        x = [x] * count
    if options.get("dtype") == "int8":
        options["out_quant"] = px.Quant(1 / options.pop("levels", 128), -128)
    if side := options.pop("patches", None):
        options["out_layout"] = px.Patches(side)
    if dtype := options.pop("source_dtype", None):
        x, options["scale"] = x.astype(dtype), 1 / 255
    names = {"interpolation", "antialias", "like", "box", "fit"}
    resizing, rest = (
        {key: options[key] for key in keys} for keys in (options.keys() & names, options.keys() - names)
    )

    def in_steps() -> Array:
        dense = [
            np.ascontiguousarray(one).reshape(*source, -1) for one in (x if isinstance(x, list) else [x])
        ]
        small = [px.resize(one, size, layout="HWC", **resizing) for one in dense]
        return px.preprocess(small[0] if "box" in options else np.array(small), size, layout="NHWC", **rest)

    layout = {"layout": "HWC"} if channels > 4 else {}
    read = source[0] * source[1] * channels
    neighbour = Neighbour("its steps", in_steps, 1)
    error = 1 if options.get("dtype") in ("uint8", "int8") else 0.01
    return Beside(partial(px.preprocess, x, size, **layout, **options), read, [], neighbour, mean_error=error)


def _preprocesses() -> Iterator[Case]:
    changes = each(
        image=[*VIEWS, *FRAMES, "pillow"],
        channels=[1, 2, 4, 6],
        dtype=["float16", "uint8", "int8"],
        out_layout=["NHWC"],
        source_dtype=["uint16", "float16", "float32", "float64"],
        swap_rb=[True],
        fit=["letterbox"],
        count=[8],
        interpolation=["nearest", "area", "bicubic"],
        like=["opencv", "pillow", "torch"],
        patches=[14, 16],
    )
    changes += every(image=["dense", "nv12"], dtype=["int8"], levels=[255], out_layout=["NCHW", "NHWC"])
    changes += every(image=["reversed", "planar", "nv12", "yuyv", "pillow"], antialias=[True])
    changes += every(image=["dense", "nv12", "pillow"], boxes=[True], count=[12])
    changes += every(image=["nv12"], like=["opencv", "pillow"]) + every(image=["pillow"], channels=[1])
    for sizes, change in product(
        [(SMALL, (112, 112)), (LARGE, (336, 336)), ((448, 560), (448, 560))], changes
    ):
        yield case("preprocess", preprocess, *sizes, **change)


def processor(size: Pair, model: str, image: str) -> Beside:
    """Its neighbour makes as many pixels with Pillow's filter, in one call."""
    run, x = px.processor_for({"image_processor_type": f"{model}ImageProcessor"}), source_of(size, image)
    expected = run(np.array(x))["pixel_values"]
    side = round((expected.size / 3) ** 0.5)
    plain = partial(px.preprocess, x, (side, side), interpolation="bicubic", like="pillow")
    return Beside(
        lambda: run(x)["pixel_values"],
        3 * size[0] * size[1],
        [],
        Neighbour("preprocess", plain),
        lambda: expected,
    )


def _processors() -> Iterator[Case]:
    models = ["CLIP", "Qwen2VL", "Pixtral", "SmolVLM", "Siglip2", "Detr"]
    for size, change in product(SIZES, every(model=models, image=["dense", "pillow", "nv12"])):
        yield case("processor", processor, size, **change)


def operator(size: Pair, name: str) -> Beside:
    rgb, plane, half = (image_of(size), "HWC"), (labels_of(size, 19), "HW"), (size[0] // 2, size[1] // 2)
    scores, turn = (smooth(4, (16, 20)), "CHW"), px.Transform.from_rotated((50, 50, 60, 60, 17), size)
    # Each has its function, its arrays with their layouts, its options, and its data.
    function, arrays, options, data = {
        "Resize": (px.resize, [rgb], [half], []),
        "Upsample": (partial(px.upsample, layout="HWC"), [rgb], [], []),
        "MaxPool": (partial(px.max_pool, layout="HWC"), [rgb], [2], []),
        "Multiply": (px.multiply, [rgb, rgb], [], []),
        "Preprocess": (px.preprocess, [rgb], [half], []),
        "Warp": (px.warp, [rgb], [size], [turn]),
        "ResizeArgmax": (partial(px.resize_argmax, layout="CHW"), [scores], [size], []),
        "ResizeThreshold": (px.resize_threshold, [scores], [size], []),
        "Overlay": (px.overlay, [rgb, plane], [], [image_of((19, 1))[:, 0]]),
        "Blend": (px.blend, [rgb, rgb, plane], [], []),
    }[name]
    configured = getattr(px, name)(*(px.TensorInfo.of(*array) for array in arrays), *options)
    inputs = [x for x, _ in arrays]
    neighbour = Neighbour("the function", partial(function, *inputs, *options, *data), 1)
    return Beside(partial(configured, *inputs, *data), inputs[0].nbytes, [], neighbour)


def camera(source: Pair, size: Pair, format: str, job: str) -> Beside:
    row = {
        "letterbox": partial(sources.letterbox, format, source, size[0]),
        "turned": partial(sources.letterbox, format, source, size[0], 90),
        "stretch": partial(sources.stretch, format, source, size[0]),
    }[job]()
    return Beside(row.ours, source[0] * source[1], [row.rival], mean_error=2 / row.levels_per_unit)


def _others() -> Iterator[Case]:
    names = "Resize Upsample MaxPool Multiply Preprocess Warp ResizeArgmax ResizeThreshold Overlay Blend"
    for size, name in product(SIZES, names.split()):
        yield case("class", operator, size, name=name)
    for sizes, change in product(
        [(SMALL, (96, 96)), (LARGE, (416, 416))],
        every(format=FRAMES[:4], job=["letterbox", "turned", "stretch"]),
    ):
        yield case("camera", camera, *sizes, **change)


CASES = dict([*_preprocesses(), *_processors(), *_others()])
