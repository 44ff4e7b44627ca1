"""processor_for against transformers' torchvision back end, on one thread: python -m bench.processors

It needs transformers and torchvision, and prints the tables of docs/models.md. Each figure is the least CPU
time of several calls, in which the contestants take turns.
"""

import argparse
import io
import math
import time
from collections.abc import Iterator, Mapping
from statistics import geometric_mean
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from torchvision.transforms.v2 import functional

import pixlane as px
from bench.report import machine, print_table, times
from bench.timing import Call, age_the_heap

SIZES = {"12 MP": (3024, 4032), "1080p": (1080, 1920), "640x480": (480, 640)}
CANVASES = [[336, 672], [672, 336], [672, 672], [1008, 336], [336, 1008]]


def square(side: int) -> dict[str, int]:
    return {"height": side, "width": side}


MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "Qwen2-VL": ("Qwen2VL", {}),
    "Gemma 3": ("Gemma3", {"size": square(896)}),
    "Gemma 4": ("Gemma4", {}),
    "SigLIP 2 NaFlex": ("Siglip2", {}),
    "InternVL": ("GotOcr2", {"size": square(448), "crop_to_patches": True}),
    "LLaVA-NeXT": ("LlavaNext", {"size": 336, "crop_size": 336, "image_grid_pinpoints": CANVASES}),
    "SmolVLM": ("SmolVLM", {"size": {"longest_edge": 2048}, "max_image_size": {"longest_edge": 512}}),
    "Pixtral": ("Pixtral", {}),
    "Depth Anything": ("DPT", {"size": square(518), "keep_aspect_ratio": True, "ensure_multiple_of": 14}),
    "DETR": ("Detr", {}),
    "SAM 2": ("Sam2", {}),
    "DINOv3": ("DINOv3ViT", {}),
    "CLIP": ("CLIP", {}),
}


def photograph(size: tuple[int, int]) -> bytes:
    """A JPEG with detail at every scale, of about the bits per pixel that a camera's has."""
    rng, layers = np.random.default_rng(0), np.zeros((*size, 3), np.float32)
    for step in (256, 32, 4):
        coarse = rng.uniform(0, 85, (size[0] // step + 2, size[1] // step + 2, 3)).astype(np.float32)
        layers += px.resize(coarse, size, layout="HWC")
    file = io.BytesIO()
    Image.fromarray(layers.astype(np.uint8)).save(file, "JPEG", quality=90)
    return file.getvalue()


def decoded(file: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(file))
    image.load()
    return image


def least_times(calls: Mapping[str, Call], rounds: int) -> list[float]:
    """In ms. The first two calls build and keep tables, so there are never fewer than three rounds."""
    least = dict.fromkeys(calls, math.inf)
    for _ in range(max(rounds, 3)):
        for name, call in calls.items():
            start = time.thread_time()
            call()
            least[name] = min(least[name], (time.thread_time() - start) * 1000)
    return list(least.values())


def race(model: str, image: Image.Image, rounds: int, file: bytes | None = None) -> list[float]:
    """Our time and theirs, from the loaded image, or from `file` if that is given."""
    name, settings = MODELS[model]
    ours = px.processor_for({"image_processor_type": f"{name}ImageProcessor", **settings}, like="torch")
    theirs = getattr(transformers, f"{name}ImageProcessor")(**settings)
    assert (
        np.abs(ours(image)["pixel_values"] - theirs(image, return_tensors="np")["pixel_values"]).max() <= 1e-5
    )

    def source() -> Image.Image:
        return decoded(file) if file else image

    return least_times(
        {"ours": lambda: ours(source()), "theirs": lambda: theirs(source(), return_tensors="pt")}, rounds
    )


def compare_models(files: dict[str, bytes], rounds: int) -> None:
    images, rows, ratios = [decoded(file) for file in files.values()], [], []
    for model in MODELS:
        rows.append(row := [model])
        for image in images:
            ours, theirs = race(model, image, rounds)
            row += [ours, times(theirs / ours)]
            ratios.append(theirs / ours)
    print_table(["from a loaded image", *(cell for size in files for cell in (f"{size}, ms", "gain"))], rows)
    print(f"\nThe geometric mean is {times(geometric_mean(ratios))}, and the least {times(min(ratios))}.")


def compare_from_files(files: dict[str, bytes], rounds: int) -> None:
    rows = []
    for model in ("Qwen2-VL", "InternVL", "CLIP"):
        rows.append(row := [model])
        for file in files.values():
            ours, theirs = race(model, decoded(file), rounds, file)
            row += [ours, times(theirs / ours)]
    print_table(["from a JPEG file", *(cell for size in files for cell in (f"{size}, ms", "gain"))], rows)


def steps(files: dict[str, bytes]) -> Iterator[tuple[str, str, Call, Call]]:
    """What each step costs, beside its yardstick."""
    photo, frame = decoded(files["12 MP"]), np.asarray(decoded(files["1080p"]))
    array, options = np.asarray(photo), {"interpolation": "bicubic", "antialias": True, "like": "torch"}

    def of_frame(size: tuple[int, int], **more: Any) -> Call:
        return lambda: px.preprocess(frame, size, **options, **more)

    qwen = px.Patches(14, merge=2, repeat=2)
    yield (
        "Qwen's patches",
        "NCHW of as many bytes",
        of_frame((728, 1316), out_layout=qwen),
        of_frame((1036, 1848)),
    )
    for name, size, patches in [
        ("CHW patches of 14", (728, 1316), px.Patches(14, merge=2)),
        ("HWC patches of 16", (576, 1056), px.Patches(16, order="HWC")),
        ("tiles of 448", (896, 1792), px.Patches(448)),
    ]:
        yield name, "NCHW", of_frame(size, out_layout=patches), of_frame(size)
    bfloat16 = torch.empty((1, 3, 896, 1792), dtype=torch.bfloat16)
    yield (
        "bfloat16",
        "float32",
        of_frame((896, 1792), out=bfloat16),
        of_frame((896, 1792), out=torch.empty(bfloat16.shape)),
    )

    def small(x: Any, **more: Any) -> Call:
        return lambda: px.preprocess(x, (224, 224), antialias=True, **{"like": "torch"} | more)

    yield "a 12 MP Pillow image", "an array, and a copy of it", small(photo), lambda: small(array.copy())()
    planes = torch.tensor(array).permute(2, 0, 1)
    yield (
        '`like="torch"`, 12 MP to 224',
        "torchvision's `resize`",
        lambda: px.resize(array, (224, 224), antialias=True, like="torch"),
        lambda: functional.resize(planes, [224, 224]),
    )
    huge = px.Frame(np.ones((8640 * 3 // 2, 15360), np.uint8), "nv12", matrix="bt709", color_range="limited")
    box = (9000, 4000, 9400, 4400)
    yield (
        "a small box of a 16K frame, with `like`",
        "without `like`",
        small(huge, like="pillow", box=box),
        small(huge, like=None, box=box),
    )


def compare_steps(files: dict[str, bytes], rounds: int) -> None:
    rows = []
    for name, other, call, yardstick in steps(files):
        cost, usual = least_times({name: call, other: yardstick}, 5 * rounds)
        rows.append([name, cost, other, usual, times(cost / usual)])
    print_table(["step", "ms", "beside", "ms", "ratio"], rows)


def main() -> None:
    tables = {"models": compare_models, "files": compare_from_files, "steps": compare_steps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=tables)
    arguments = parser.parse_args()
    px.set_num_threads(1)
    torch.set_num_threads(1)
    age_the_heap()
    print(f"{machine()}; transformers {transformers.__version__}, torch {torch.__version__}")
    files = {name: photograph(size) for name, size in SIZES.items()}
    for name in [arguments.only] if arguments.only else tables:
        tables[name](files, arguments.rounds)


if __name__ == "__main__":
    main()
