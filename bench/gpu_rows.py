"""The jobs of the GPU benchmark, each with torch's best form of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

import pixlane as px

FEATURES = (16, 64, 256, 256)
FRAMES = (64, 1080, 1920, 3)
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Row:
    family: str
    name: str
    arrays: tuple[NDArray[Any], ...]
    ours: Callable[..., Any]
    theirs: Callable[..., Any] | None
    channels_last: bool = False  # torch takes the arrays with their last axis second


def noise(shape: tuple[int, ...], dtype: str, seed: int = 0) -> NDArray[Any]:
    generator = torch.Generator("cuda").manual_seed(seed)
    if dtype == "uint8":
        return torch.randint(256, shape, dtype=torch.uint8, device="cuda", generator=generator).cpu().numpy()
    return torch.randn(shape, dtype=getattr(torch, dtype), device="cuda", generator=generator).cpu().numpy()


def feature_rows(dtype: str, layout: Any) -> Iterator[Row]:
    last = layout == "NHWC"
    x = noise((FEATURES[0], *FEATURES[2:], FEATURES[1]) if last else FEATURES, dtype)

    def row(family: str, name: str, ours: Any, theirs: Any, *arrays: NDArray[Any]) -> Row:
        return Row(
            family, f"{name} {dtype} {layout}", arrays or (x,), partial(ours, layout=layout), theirs, last
        )

    for factor in (2, 1.5, 0.6):
        theirs = partial(functional.interpolate, scale_factor=factor, mode="bilinear")
        yield row("spatial", f"bilinear {factor}x", partial(px.resize, factor=factor), theirs)
    yield row("spatial", "nearest 2x", px.upsample, partial(functional.interpolate, scale_factor=2))
    pool = partial(px.max_pool, window=2, return_indices=True, indexing="torch")
    theirs = partial(functional.max_pool2d, kernel_size=2, return_indices=True)
    yield row("spatial", "max pool 2x2 with indices", pool, theirs)
    unpool = partial(px.max_unpool, window=2, indexing="torch", check=True)
    theirs = partial(functional.max_unpool2d, kernel_size=2)
    yield row("spatial", "checked unpool", unpool, theirs, *pool(x, layout=layout, device="cpu"))
    if dtype == "float32":
        ours = partial(px.resize, size=(96, 96), antialias=True)
        theirs = partial(functional.interpolate, size=(96, 96), mode="bilinear", antialias=True)
        yield row("filter", "antialiased bilinear to 96x96", ours, theirs)


def torch_preprocess(size: tuple[int, int], antialias: bool) -> Callable[..., Any]:
    gain = torch.tensor([1 / 255 / std for std in STD], device="cuda").view(3, 1, 1)
    offset = torch.tensor([-mean / std for mean, std in zip(MEAN, STD, strict=True)], device="cuda").view(
        3, 1, 1
    )

    def steps(x: torch.Tensor) -> torch.Tensor:
        resized = functional.interpolate(x.float(), size, mode="bilinear", antialias=antialias)
        return torch.addcmul(offset, resized, gain).contiguous()

    return steps


def frame_rows() -> Iterator[Row]:
    """torch cannot resize uint8 on a GPU."""
    frames, resize = (noise(FRAMES, "uint8"),), partial(px.resize, layout="NHWC")
    yield Row(
        "spatial", "bilinear uint8 RGB 1080p to 640x640", frames, partial(resize, size=(640, 640)), None
    )
    for interpolation in ("bilinear", "bicubic"):
        ours = partial(resize, size=(224, 224), interpolation=interpolation, antialias=True)
        yield Row("filter", f"antialiased {interpolation} uint8 RGB 1080p to 224x224", frames, ours, None)
    for size, antialias in (((640, 640), False), ((224, 224), True)):
        name = f"{'antialiased ' * antialias}preprocess 1080p to {size[0]}x{size[1]}"
        ours = partial(px.preprocess, size=size, mean=MEAN, std=STD, antialias=antialias, layout="NHWC")
        yield Row("filter", name, frames, ours, torch_preprocess(size, antialias), True)


def product_rows() -> Iterator[Row]:
    def pair(dtype: str) -> tuple[NDArray[Any], ...]:
        shape = (2**29 // np.dtype(dtype).itemsize // 2**20, 2**20)
        return noise(shape, dtype), noise(shape, dtype, 1)

    for dtype in ("float32", "float16"):
        yield Row("multiply", f"multiply {dtype}", pair(dtype), px.multiply, torch.mul)
    octets, quant = pair("uint8"), px.Quant(0.02, 120)
    yield Row(
        "multiply",
        "multiply uint8, saturating",
        octets,
        px.multiply,
        lambda a, b: (a.int() * b).clamp_(max=255).byte(),
    )
    quantized = partial(px.multiply, quant=(quant, quant), out_quant=px.Quant(0.05, 128))
    yield Row("multiply", "multiply uint8, quantized", octets, quantized, None)
    gated = noise(FEATURES, "float32"), noise((*FEATURES[:2], 1, 1), "float32")
    relu = partial(px.multiply, activation="relu")
    yield Row("multiply", "multiply float32 by channel, relu", gated, relu, lambda a, b: (a * b).relu_())
    yield Row("multiply", "multiply complex64", pair("complex64"), px.complex_multiply, torch.mul)


def rows() -> Iterator[Row]:
    for dtype in ("float32", "float16"):
        for layout in ("NCHW", "NHWC"):
            yield from feature_rows(dtype, layout)
    yield from frame_rows()
    yield from product_rows()
