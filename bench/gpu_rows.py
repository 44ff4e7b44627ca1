"""The jobs of the GPU benchmark, each with torch's best form of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, cycle, product
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional
from torchvision.ops import roi_align

import pixlane as px

FEATURES, ODD_FEATURES = (16, 64, 256, 256), (12, 72, 251, 277)
FRAMES, ODD_FRAMES = (64, 1080, 1920, 3), (48, 1079, 1917, 3)
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BT709 = [[1.164, 0, 1.793], [1.164, -0.213, -0.533], [1.164, 2.112, 0]]
NV12 = partial(px.Frame, format="nv12", matrix="bt709", color_range="limited")


@dataclass(frozen=True)
class Row:
    family: str
    name: str
    arrays: tuple[NDArray[Any], ...]
    ours: Callable[..., Any]
    theirs: Callable[..., Any] | None
    channels_last: bool = False  # torch takes the arrays with their last axis second
    wrap: Callable[[Any], Any] = lambda x: x  # what pixlane takes for an array


def noise(shape: tuple[int, ...], dtype: str, seed: int = 0) -> NDArray[Any]:
    generator = torch.Generator("cuda").manual_seed(seed)
    if dtype == "uint8":
        return torch.randint(256, shape, dtype=torch.uint8, device="cuda", generator=generator).cpu().numpy()
    return torch.randn(shape, dtype=getattr(torch, dtype), device="cuda", generator=generator).cpu().numpy()


def feature_rows(shape: tuple[int, ...], dtype: str, layout: Any) -> Iterator[Row]:
    last, is_odd = layout == "NHWC", shape == ODD_FEATURES
    x = noise((shape[0], *shape[2:], shape[1]) if last else shape, dtype)

    def row(family: str, name: str, ours: Any, theirs: Any, *arrays: NDArray[Any]) -> Row:
        name = f"{name} {'odd ' * is_odd}{dtype} {layout}"
        return Row(family, name, arrays or (x,), partial(ours, layout=layout), theirs, last)

    resizes = [("bilinear", 2), ("bilinear", 0.62), ("bicubic", 1.4)] if is_odd else [("bilinear", 1.5)]
    for mode, factor in resizes:
        size = int(shape[2] * factor), int(shape[3] * factor)
        theirs = partial(functional.interpolate, size=size, mode=mode)
        yield row("resize", f"{mode} {factor}x", partial(px.resize, size=size, interpolation=mode), theirs)
    yield row("resize", "nearest 2x", px.upsample, partial(functional.interpolate, scale_factor=2))
    if dtype == "float32":
        ours = partial(px.resize, size=(96, 96), antialias=True)
        theirs = partial(functional.interpolate, size=(96, 96), mode="bilinear", antialias=True)
        yield row("resize", "antialiased bilinear to 96x96", ours, theirs)
    if is_odd:
        theirs = partial(functional.max_pool2d, kernel_size=3, stride=2, padding=1)
        yield row("pool", "max pool 3x3 by 2", partial(px.max_pool, window=3, stride=2, padding=1), theirs)
        theirs = partial(functional.max_pool2d, kernel_size=3, stride=2)
        yield row("pool", "unpadded max pool 3x3 by 2", partial(px.max_pool, window=3, stride=2), theirs)
        return
    pool = partial(px.max_pool, window=2, return_indices=True, indexing="torch")
    theirs = partial(functional.max_pool2d, kernel_size=2, return_indices=True)
    yield row("pool", "max pool 2x2 with indices", pool, theirs)
    unpool = partial(px.max_unpool, window=2, indexing="torch", check=True)
    theirs = partial(functional.max_unpool2d, kernel_size=2)
    yield row("pool", "checked unpool", unpool, theirs, *pool(x, layout=layout, device="cpu"))


def torch_normaliser() -> Callable[[torch.Tensor], torch.Tensor]:
    mean, std = (torch.tensor(values, device="cuda").view(3, 1, 1) for values in (MEAN, STD))
    gain, offset = 1 / 255 / std, -mean / std
    return lambda x: torch.addcmul(offset, x, gain).contiguous()


def torch_resize(size: tuple[int, int], mode: str, antialias: bool, finish: Any) -> Callable[..., Any]:
    """torch cannot resize uint8 on a GPU."""
    return lambda x: finish(functional.interpolate(x.float(), size, mode=mode, antialias=antialias))


def frame_rows(shape: tuple[int, ...]) -> Iterator[Row]:
    frames, source = (noise(shape, "uint8"),), f"{'odd ' * (shape == ODD_FRAMES)}1080p"
    for side, mode, antialias in ((640, "bilinear", False), (224, "bilinear", True), (224, "bicubic", True)):
        options: Any = {"size": (side, side), "interpolation": mode, "antialias": antialias, "layout": "NHWC"}
        name, resize = (
            f"{'antialiased ' * antialias}{mode} {source} to {side}x{side}",
            partial(torch_resize, (side, side), mode, antialias),
        )
        if shape == FRAMES:
            theirs = resize(lambda x: x.round().clamp(0, 255).byte())
            yield Row("resize", f"{name} uint8", frames, partial(px.resize, **options), theirs, True)
        if mode == "bilinear":
            ours = partial(px.preprocess, mean=MEAN, std=STD, **options)
            yield Row("preprocess", f"preprocess {name}", frames, ours, resize(torch_normaliser()), True)


def random_boxes(seed: int) -> NDArray[np.float64]:
    """32 in a 1080p frame."""
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, (1500, 660), (32, 2))
    return np.hstack([corners, corners + rng.uniform(40, 420, (32, 2))])


def torch_planes(nv12: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The luma and the chroma of a 1080p frame, less their zeros."""
    chroma = nv12[1080:].view(1, 540, 960, 2).permute(0, 3, 1, 2)
    return nv12[None, None, :1080].float() - 16, chroma.float() - 128


def torch_rgb(yuv: torch.Tensor, to_rgb: torch.Tensor) -> torch.Tensor:
    return (to_rgb[:, :, None, None] * yuv).sum(1).clamp(0, 255)[None]


def camera_rows() -> Iterator[Row]:
    """The steps around a model, for one frame."""
    normalised, boxes = torch_normaliser(), random_boxes(0)
    preprocess = partial(px.preprocess, mean=MEAN, std=STD)
    to_rgb = torch.tensor(BT709, device="cuda")

    def letterbox(x: torch.Tensor) -> torch.Tensor:
        planes = [functional.interpolate(plane, (360, 640), mode="bilinear") for plane in torch_planes(x)]
        return normalised(
            functional.pad(torch_rgb(torch.cat(planes, 1), to_rgb), (0, 0, 140, 140), value=114)
        )

    ours = partial(preprocess, size=(640, 640), fit="letterbox", pad_value=114)
    yield Row(
        "camera",
        "NV12 1080p to a 640x640 letterbox",
        (noise((1620, 1920), "uint8"),),
        ours,
        letterbox,
        wrap=NV12,
    )

    def crops(x: torch.Tensor) -> torch.Tensor:
        on_device = torch.from_numpy(boxes).to(x.device, torch.float32)
        return normalised(roi_align(x.permute(2, 0, 1)[None].float(), [on_device], 224, 1, 1, aligned=True))

    frame, ours = noise(FRAMES[1:], "uint8"), partial(preprocess, size=(224, 224))
    yield Row("camera", "the same 32 boxes of 1080p to 224x224", (frame,), partial(ours, box=boxes), crops)
    # The first three calls are compared. torch's time does not depend on whether its boxes are new.
    turns = chain([boxes] * 2, cycle([boxes, *map(random_boxes, range(1, 64))]))
    yield Row(
        "camera",
        "32 new boxes of 1080p to 224x224",
        (frame,),
        lambda x, **where: ours(x, box=next(turns), **where),
        crops,
    )

    def antialiased(x: torch.Tensor) -> torch.Tensor:
        return shrunk(x[40:1040, 300:1700].permute(2, 0, 1)[None])

    def each_antialiased(x: torch.Tensor) -> torch.Tensor:
        planes = x.permute(2, 0, 1)[None]
        return normalised(torch.cat([resized(planes[..., y0:y1, x0:x1]) for x0, y0, x1, y1 in whole_boxes]))

    # torch can antialias only a slice, so these boxes lie on whole pixels.
    shrunk, resized = (
        torch_resize((224, 224), "bilinear", True, end) for end in (normalised, torch.Tensor.float)
    )
    whole_boxes, smooth = boxes.round().astype(int).tolist(), partial(ours, antialias=True)
    large = partial(smooth, box=(300, 40, 1700, 1040))
    yield Row("camera", "an antialiased box of 1080p to 224x224", (frame,), large, antialiased)
    many = partial(smooth, box=boxes.round())
    yield Row("camera", "the same 32 antialiased boxes of 1080p", (frame,), many, each_antialiased)

    def argmax(x: torch.Tensor) -> torch.Tensor:
        return functional.interpolate(x, FRAMES[1:3], mode="bilinear").argmax(1).byte()

    labelled = partial(px.resize_argmax, size=FRAMES[1:3], layout="NCHW")
    yield Row(
        "camera", "argmax of 19x135x240 at 1080p", (noise((1, 19, 135, 240), "float32"),), labelled, argmax
    )
    palette, labels = noise((19, 3), "uint8"), noise(FRAMES[1:3], "uint8") % 19
    colours = torch.from_numpy(palette).cuda().int()

    def overlay(x: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return ((colours[labels.int()] * 128 + x.int() * 127 + 127) // 255).byte()

    yield Row("camera", "overlay on 1080p", (frame, labels), partial(px.overlay, palette=palette), overlay)


def torch_grid(transform: px.Transform, size: tuple[int, int], source: tuple[int, ...]) -> Callable[[], Any]:
    """Makes the grids of `grid_sample`, one below the other. Of new matrices, only their upload is timed."""

    def normalising(height: int, width: int) -> NDArray[np.float64]:
        return np.array([[2 / width, 0, 1 / width - 1], [0, 2 / height, 1 / height - 1], [0, 0, 1]])

    matrices = normalising(*source[:2]) @ transform.inverse().matrix @ np.linalg.inv(normalising(*size))
    thetas = torch.from_numpy(matrices.reshape(-1, 3, 3)).float()
    if not matrices[..., 2, :2].any():
        shape, affine = [len(thetas), 1, *size], thetas[:, :2].contiguous()
        return lambda: functional.affine_grid(affine.cuda(), shape, align_corners=False).view(
            1, -1, size[1], 2
        )
    plain = functional.affine_grid(torch.eye(3, device="cuda")[None, :2], [1, 1, *size], align_corners=False)

    def projected() -> torch.Tensor:
        m = thetas.cuda()[:, None, None]
        points = torch.addcmul(torch.addcmul(m[..., 2], m[..., 0], plain[..., :1]), m[..., 1], plain[..., 1:])
        return (points[..., :2] / points[..., 2:]).view(1, -1, size[1], 2)

    return projected


def warp_rows() -> Iterator[Row]:
    """pixlane makes its transforms anew in each call, but for maps."""
    rng, normalised = np.random.default_rng(0), torch_normaliser()
    rgb, nv12, photo = (
        noise(FRAMES[1:], "uint8"),
        noise((1620, 1920), "uint8"),
        noise((3000, 4000, 3), "uint8"),
    )

    def row(name: str, x: Any, size: Any, make: Any, grid: Any = None, mode: Any = "bilinear") -> Row:
        """Large results stay uint8, and the others are a model's input."""
        is_large, grid = size[0] > 640, grid or torch_grid(make(), size, (rgb if x is nv12 else x).shape)

        def ours(x: Any, **where: Any) -> Any:
            if is_large:
                return px.warp(x, size, make(), interpolation=mode, **where)
            return px.preprocess(x, size, transform=make(), interpolation=mode, mean=MEAN, std=STD, **where)

        def theirs(x: torch.Tensor) -> torch.Tensor:
            sample = partial(functional.grid_sample, grid=grid(), mode=mode, align_corners=False)
            if x.ndim == 3:
                y = sample(x.permute(2, 0, 1)[None].float())
            else:
                y = torch_rgb(torch.cat([sample(plane) for plane in torch_planes(x)], 1), to_rgb)
            if is_large:
                return y[0].permute(1, 2, 0).round().to(torch.uint8, memory_format=torch.contiguous_format)
            return normalised(y.view(3, -1, *size).transpose(0, 1))

        return Row("warp", f"warp {name}", (x,), ours, theirs, wrap=NV12 if x is nv12 else Row.wrap)

    def turned(count: int, sides: Any, aspect: float, degrees: float) -> NDArray[np.float64]:
        widths, centres = rng.uniform(*sides, count), rng.uniform((300, 250), (1620, 830), (count, 2))
        return np.c_[centres, widths, widths * aspect, rng.uniform(-degrees, degrees, count)]

    to_rgb, rotated, quads = (
        torch.tensor(BT709, device="cuda"),
        px.Transform.from_rotated,
        px.Transform.from_quads,
    )
    faces = partial(rotated, turned(16, (80, 300), 1, 30), (112, 112))
    yield row("16 faces to 112x112", rgb, (112, 112), faces)
    yield row("16 faces of NV12 to 112x112", nv12, (112, 112), faces)
    yield row(
        "8 poses to 256x192", rgb, (256, 192), partial(rotated, turned(8, (150, 400), 4 / 3, 30), (256, 192))
    )
    corners = rotated(turned(40, (200, 600), 0.1, 8), (1, 1)).points_to_input(
        [[(0, 0), (1, 0), (1, 1), (0, 1)]] * 40
    )
    lines = partial(quads, corners + rng.uniform(-2, 2, corners.shape), (48, 320))
    for mode in "bilinear", "bicubic":
        yield row(f"40 lines to 48x320, {mode}", rgb, (48, 320), lines, mode=mode)
    yield row(
        "1080p by 10 degrees", rgb, (1080, 1920), partial(rotated, (960, 540, 1920, 1080, 10), (1080, 1920))
    )
    page = partial(quads, [(500, 200), (3600, 350), (3800, 2800), (300, 2700)], (1200, 1600))
    yield row("a page of 12 megapixels to 1200x1600", photo, (1200, 1600), page)
    for x, size in product((rgb, nv12), ((1080, 1920), (640, 640))):
        unit = np.stack(np.meshgrid(*((np.arange(n) + 0.5) / n * 2 - 1 for n in size[::-1])), -1)
        unit *= 0.85 + 0.1 * (unit**2).sum(-1, keepdims=True)
        lens = px.Transform.from_maps(*np.moveaxis((unit + 1) * (960, 540) - 0.5, -1, 0))
        grid = torch.from_numpy(unit).float().cuda()[None]
        name = f"{'NV12 ' * (x is nv12)}1080p by maps to {size[0]}x{size[1]}"
        yield row(name, x, size, lambda lens=lens: lens, lambda grid=grid: grid)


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
    for shape, dtype, layout in product((FEATURES, ODD_FEATURES), ("float32", "float16"), ("NCHW", "NHWC")):
        yield from feature_rows(shape, dtype, layout)
    yield from frame_rows(FRAMES)
    yield from frame_rows(ODD_FRAMES)
    yield from camera_rows()
    yield from warp_rows()
    yield from product_rows()
