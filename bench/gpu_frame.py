"""A 1080p NV12 frame on the GPU to a letterbox and 32 new boxes, as CUDA tensors, waited for each frame."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torchvision.ops import roi_align

import pixlane as px
from bench.gpu_rows import BT709, MEAN, NV12, STD, noise, random_boxes, torch_normaliser, torch_planes
from bench.report import print_table, times

ROUNDS, FRAMES_IN_ROUND, SIDE = 7, 100, 224


def with_pixlane(buffer: Any, boxes: Any) -> tuple[Any, Any]:
    frame = NV12(buffer)
    return (
        px.preprocess(frame, (640, 640), fit="letterbox", pad_value=114, mean=MEAN, std=STD),
        px.preprocess(frame, (SIDE, SIDE), box=boxes, mean=MEAN, std=STD),
    )


def by_roi_align(plane: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
    return roi_align(plane, [boxes], SIDE, 1, 1, aligned=True)  # type: ignore[no-any-return]


def by_indexing(plane: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
    """The same samples, in a form that the compiler can fuse with all that follows."""
    shares = (torch.arange(SIDE, device=plane.device) + 0.5) / SIDE

    def taps(axis: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        start, end, last = boxes[:, axis, None], boxes[:, axis + 2, None], plane.shape[3 - axis] - 1
        at = (start + shares * (end - start) - 0.5).clamp(0, last)
        return at.int(), (at.int() + 1).clamp(max=last), at.frac()

    (left, right, across), (top, bottom, down) = taps(0), taps(1)
    upper, lower = (
        torch.lerp(*(plane[0][:, y[:, :, None], x[:, None]] for x in (left, right)), across[:, None])
        for y in (top, bottom)
    )
    return torch.lerp(upper, lower, down[:, :, None]).transpose(0, 1)


def with_torch(crop: Callable[..., torch.Tensor], compiles: bool) -> Callable[..., Any]:
    normalised, to_rgb = torch_normaliser(), torch.tensor(BT709, device="cuda")[:, :, None, None]

    def rgb(*planes: torch.Tensor) -> torch.Tensor:
        luma, (u, v) = planes[0], planes[1].split(1, 1)
        return (to_rgb[:, 0] * luma + to_rgb[:, 1] * u + to_rgb[:, 2] * v).clamp(0, 255)

    def job(buffer: torch.Tensor, boxes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        luma, chroma = torch_planes(buffer)
        whole = rgb(*(functional.interpolate(plane, (360, 640), mode="bilinear") for plane in (luma, chroma)))
        crops = rgb(crop(luma, boxes), crop(chroma, boxes / 2))
        return normalised(functional.pad(whole, (0, 0, 140, 140), value=114)), normalised(crops)

    run = torch.compile(job, dynamic=False) if compiles else job
    return lambda buffer, boxes: run(buffer, torch.from_numpy(boxes).to("cuda", non_blocking=True))


def print_whole_frame() -> None:
    host = noise((1620, 1920), "uint8")
    buffer, boxes = torch.from_numpy(host).cuda(), random_boxes(0).astype(np.float32)
    torch.compiler.reset()
    contestants = {
        "pixlane": with_pixlane,
        "eager torch": with_torch(by_roi_align, False),
        "torch.compile, with roi_align": with_torch(by_roi_align, True),
        "torch.compile, with indexing": with_torch(by_indexing, True),
    }
    # torch puts chroma between two pixels, where the frame has it on the left one, so luma alone is compared.
    grey = np.where(np.arange(1620)[:, None] < 1080, host, np.uint8(128))
    for name, run in contestants.items():
        sample, tolerance = (host, 0) if name == "pixlane" else (grey, 0.05)
        for result, truth in zip(
            run(torch.from_numpy(sample).cuda(), boxes), with_pixlane(sample, boxes), strict=True
        ):
            np.testing.assert_allclose(px.to_host(result), truth, rtol=0, atol=tolerance, err_msg=name)

    seconds: dict[str, list[float]] = {name: [] for name in contestants}
    for turn in range(ROUNDS):
        each = [
            random_boxes(1 + turn * FRAMES_IN_ROUND + at).astype(np.float32) for at in range(FRAMES_IN_ROUND)
        ]
        for name, run in contestants.items():
            for boxes in each:
                start = time.perf_counter()
                run(buffer, boxes)
                torch.cuda.synchronize()
                seconds[name].append(time.perf_counter() - start)
    medians = {name: 1e6 * median(taken) for name, taken in seconds.items()}
    lines = [[name, taken, times(taken / medians["pixlane"])] for name, taken in medians.items()]
    print_table(["NV12 to a letterbox and 32 new boxes", "µs a frame", "over pixlane"], lines)
