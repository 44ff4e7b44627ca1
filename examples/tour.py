"""Run every operator on a photograph, print each kernel and its time, and draw the results.

    python examples/tour.py [PHOTO] [--out tour.png] [--device opencl]

The default photograph is NASA's portrait of the astronaut Eileen Collins (public domain), which scikit-image
ships. Needs Pillow, and scikit-image for that photograph.
"""

import argparse
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import pixlane as px

SIDE, COLUMNS, GAP, CAPTION = 256, 4, 16, 46
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TYPICAL_COLOURS = np.float32([(215, 100, 60), (200, 165, 135), (15, 12, 15), (190, 185, 185), (100, 85, 70)])
PALETTE = np.uint8([(0, 60, 110), (230, 159, 0), (204, 60, 140), (86, 180, 233), (0, 158, 115)])
CREDIT = "Photograph: Eileen Collins, by NASA (public domain), from scikit-image"


class Tour:
    def __init__(self, device: str) -> None:
        self.device = device
        self.panels: list[tuple[np.ndarray, str, str]] = []
        self.caption = ("", "")

    def run(self, title: str, operator: type, arrays: list[np.ndarray], *args: Any, **options: Any) -> Any:
        """Configure an operator once, then run and time it."""
        infos = [px.TensorInfo.of(x, layout="HWC") for x in arrays]
        return self.call(title, operator(*infos, *args, device=self.device, **options), *arrays)

    def call(self, title: str, op: Any, *args: Any, **data: Any) -> Any:
        result = op(*args, **data)
        micros = np.median(timeit.repeat(lambda: op(*args, **data), number=1, repeat=15)) * 1e6
        device = "opencl" if op.kernel.endswith("_opencl") else "cpu"
        print(f"{title:<36} {op.kernel:<40} {device:<7} {micros:>9,.0f} µs")
        self.caption = (title, f"{op.kernel}, {micros:,.0f} µs")
        return result

    def show(self, picture: np.ndarray) -> None:
        """Add a panel for the last run, enlarged to fill it."""
        self.panels.append((px.upsample(picture, SIDE // len(picture), layout="HWC"), *self.caption))

    def draw(self, footer: str) -> Image.Image:
        rows = -(-len(self.panels) // COLUMNS)
        sheet = Image.new("RGB", (COLUMNS * (SIDE + GAP) + GAP, rows * (SIDE + CAPTION) + GAP + 26), "white")
        pen, large, small = ImageDraw.Draw(sheet), ImageFont.load_default(14), ImageFont.load_default(11)
        for i, (picture, title, detail) in enumerate(self.panels):
            left, top = GAP + i % COLUMNS * (SIDE + GAP), GAP + i // COLUMNS * (SIDE + CAPTION)
            sheet.paste(Image.fromarray(picture), (left, top))
            pen.text((left, top + SIDE + 4), title, "#1f2933", large)
            pen.text((left, top + SIDE + 22), detail.replace("µ", "u"), "#6b7785", small)  # the font lacks µ
        pen.text((GAP, sheet.height - 22), footer, "#6b7785", small)
        return sheet


def to_picture(values: np.ndarray) -> np.ndarray:
    return values.round().clip(0, 255).astype(np.uint8)


def resizing(tour: Tour, square: np.ndarray) -> None:
    for title, options in {
        "shrink: nearest": {"interpolation": "nearest"},
        "shrink: bilinear": {},
        "shrink: area": {"interpolation": "area"},
        "shrink: antialiased lanczos": {"interpolation": "lanczos", "antialias": True},
    }.items():
        tour.show(tour.run(title, px.Resize, [square], (SIDE // 2, SIDE // 2), **options))

    top, left = len(square) * 27 // 40, len(square) * 4 // 15
    detail = square[top : top + SIDE // 4, left : left + SIDE // 4]
    tour.show(tour.run("upsample 4x", px.Upsample, [detail], 4))
    for interpolation in ("bilinear", "bicubic", "lanczos"):
        title = f"enlarge 4x: {interpolation}"
        tour.show(tour.run(title, px.Resize, [detail], (SIDE, SIDE), interpolation=interpolation))


def pooling(tour: Tour, image: np.ndarray) -> None:
    values, indices = tour.run("max pool 2x2, with indices", px.MaxPool, [image], 2, return_indices=True)
    tour.show(values)
    tour.show(tour.run("max unpool", px.MaxUnpool, [values, indices], 2))


def multiplying(tour: Tour, image: np.ndarray) -> None:
    y, x = np.indices((SIDE, SIDE, 1))[:2] / SIDE - 0.5
    vignette = to_picture(255 * np.exp(-((np.hypot(y, x) / 0.42) ** 4)))
    tour.show(tour.run("multiply by a mask, scale 1/255", px.Multiply, [image, vignette], scale=1 / 255))
    gains = np.array([[[112, 72, 40]]], np.uint8)
    tour.show(tour.run("multiply per channel, saturating", px.Multiply, [image, gains], scale=1 / 64))
    centred, contrast = image.astype(np.float32) / 255 - 0.45, np.full((1, 1, 1), 12, np.float32)
    curve = tour.run(
        "multiply with a fused logistic", px.Multiply, [centred, contrast], activation="logistic"
    )
    tour.show(to_picture(255 * curve))

    spectrum = np.fft.fft2(image, axes=(0, 1)).astype(np.complex64, order="C")
    high_pass = np.fft.ifftshift(1 - np.exp(-400 * (y * y + x * x))).astype(np.complex64)
    filtered = tour.run("complex multiply: FFT high-pass", px.ComplexMultiply, [spectrum, high_pass])
    tour.show(to_picture(128 + 1.5 * np.fft.ifft2(filtered, axes=(0, 1)).real))


def preprocessing(tour: Tour, photo: np.ndarray) -> None:
    if photo.shape[0] == photo.shape[1]:
        photo = photo[: len(photo) * 2 // 3]  # so that there is something to fit
    for fit, options in {"letterbox": {"pad_value": 114, "antialias": True}, "crop": {}}.items():
        title = f"preprocess: {fit}, normalise"
        batch = tour.run(title, px.Preprocess, [photo], (SIDE, SIDE), mean=MEAN, std=STD, fit=fit, **options)
        tour.show(to_picture(255 * (batch[0].transpose(1, 2, 0) * STD + MEAN)))


def as_nv12(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What a camera would give: luma, and interleaved chroma at half of its size."""
    yuv = np.asarray(Image.fromarray(image).convert("YCbCr"))
    return yuv[..., 0].copy(), px.resize(yuv[..., 1:], factor=0.5, layout="HWC", interpolation="area")


def from_a_camera(tour: Tour, square: np.ndarray) -> None:
    planes = as_nv12(np.rot90(px.resize(square, (2 * SIDE, 2 * SIDE), antialias=True)))
    colours = {"matrix": "bt601", "color_range": "full", "siting": "center"}
    stored, upright = (px.Frame(planes, "nv12", rotate=turn, **colours) for turn in (0, 90))
    shrink = px.Resize(stored.info, (SIDE, SIDE), device=tour.device)
    tour.show(tour.call("NV12 on its side, to RGB", shrink, stored))

    pixels = {"dtype": "uint8", "out_layout": "NHWC", "pad_value": 114, "device": tour.device}
    prepare = px.Preprocess(upright.info, (SIDE, SIDE), **pixels)
    tour.show(tour.call("NV12, turned upright", prepare, upright)[0])
    boxes = [(150.5, 40, 300, 210.25), (340, 0, 480, 290), (270, 330, 560, 512), (90, 300, 260, 410)]
    for fit in ("stretch", "letterbox"):
        cut = px.Preprocess(upright.info, (SIDE // 2, SIDE // 2), fit=fit, **pixels)
        crops = tour.call(f"NV12, four boxes: {fit}", cut, upright, box=boxes)
        tour.show(np.vstack([np.hstack(crops[:2]), np.hstack(crops[2:])]))


def warping(tour: Tour, square: np.ndarray) -> None:
    source, size = px.resize(square, (2 * SIDE, 2 * SIDE), antialias=True), (SIDE, SIDE)
    info, warp = px.TensorInfo.of(source), partial(px.Warp, size=size, device=tour.device)
    page = px.Transform.from_quads([(70, 40), (235, 12), (244, 240), (16, 190)], source.shape[:2]).inverse()
    tour.show(tour.call("warp: in perspective", warp(info, border_value=114), source, page))
    turned = px.Transform.from_rotated((225, 125, 200, 200, -25), size)
    tour.show(tour.call("warp: a turned box, bicubic", warp(info, interpolation="bicubic"), source, turned))
    y, x = (np.indices(size) + 0.5) / SIDE * 2 - 1
    bulge = 0.6 + 0.4 * (x * x + y * y)
    lens = px.Transform.from_maps(*((at * bulge + 1) * SIDE - 0.5 for at in (x, y)))
    tour.show(tour.call("warp: the maps of a fisheye lens", warp(info), source, lens))

    frame = px.Frame(as_nv12(source), "nv12", matrix="bt601", color_range="full", siting="center")
    half = SIDE // 2, SIDE // 2
    boxes = [
        (225, 115, 170, 170, 8),
        (410, 135, 130, 280, 0),
        (365, 425, 210, 210, 40),
        (165, 350, 100, 100, -20),
    ]
    cut = px.Preprocess(
        frame.info,
        half,
        border="replicate",
        pad_value=114,
        dtype="uint8",
        out_layout="NHWC",
        device=tour.device,
    )
    crops = tour.call(
        "NV12, four turned boxes", cut, frame, transform=px.Transform.from_rotated(boxes, half, "letterbox")
    )
    tour.show(np.vstack([np.hstack(crops[:2]), np.hstack(crops[2:])]))


def to_the_screen(tour: Tour, image: np.ndarray) -> None:
    """In place of a model's scores: how near each 8x8 block is to each of five colours."""
    blocks = px.resize(image, factor=1 / 8, interpolation="area").astype(np.float32)
    scores = 70 - np.linalg.norm(blocks[:, :, None] - TYPICAL_COLOURS, axis=-1)
    labels = tour.run("resize_argmax: 32x32 scores", px.ResizeArgmax, [scores], (SIDE, SIDE))
    tour.show(PALETTE[labels])
    blend = px.Overlay(px.TensorInfo.of(image, layout="HWC"), px.TensorInfo.of(labels), device=tour.device)
    tour.show(tour.call("overlay: those labels", blend, image, labels, PALETTE))

    maps = scores.transpose(2, 0, 1)[:3].copy()
    boxes = [(0, 100, 190, 256), (70, 10, 150, 100), (140, 165, 256, 256)]
    cut = px.ResizeThreshold(
        px.TensorInfo.of(maps, layout="CHW"), (SIDE, SIDE), merge=True, device=tour.device
    )
    objects = tour.call("resize_threshold: within 3 boxes", cut, maps, within=boxes)
    tour.show(PALETTE[objects])
    alpha = [0, 0.6, 0.6, 0.6, 0.6]
    tour.show(tour.call("overlay: those masks", blend, image, objects, PALETTE, alpha))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photo", nargs="?", type=Path)
    parser.add_argument("--out", type=Path, default="tour.png")
    parser.add_argument("--device", default="auto", help="auto, cpu, opencl or opencl:<index>")
    options = parser.parse_args()
    if options.device not in ("auto", "cpu"):
        try:
            print(f"OpenCL device: {px.to_device([0], options.device).queue.device.name}")
        except (ValueError, px.DeviceError) as error:
            parser.error(str(error))
    if options.photo:
        try:
            photo = np.asarray(px.Frame.of(Image.open(options.photo)))
        except (OSError, ValueError) as error:
            parser.error(f"cannot read the photograph: {error}")
    else:
        from skimage.data import astronaut

        photo = astronaut()

    # The middle of the photograph, at least twice as large as a panel.
    side = min(photo.shape[:2])
    top, left = ((n - side) // 2 for n in photo.shape[:2])
    square = px.resize(photo[top : top + side, left : left + side], (max(side, 2 * SIDE),) * 2)
    image = px.resize(square, (SIDE, SIDE), antialias=True)

    tour = Tour(options.device)
    print(f"{'operator':<36} {'kernel':<40} {'device':<7} {'time':>12}")
    resizing(tour, square)
    pooling(tour, image)
    multiplying(tour, image)
    preprocessing(tour, photo)
    from_a_camera(tour, square)
    warping(tour, square)
    to_the_screen(tour, image)
    tour.draw(f"Photograph: {options.photo.name}" if options.photo else CREDIT).save(options.out)
    print(f"wrote {options.out}")


if __name__ == "__main__":
    main()
