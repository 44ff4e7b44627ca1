"""Computes a frame's image at its own size, by itself or over a background."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.cache import cache
from .._core.dtypes import UINT8
from .._core.options import Options
from .._core.plans import ComposePlan, Filter, Fitting, Infos, Ranks, ResamplePlan, Sink
from .._core.tensor import Images, TensorInfo
from .._native import Resampling, StoredImage
from .composing import blend_plan


def same_size_resampling(info: TensorInfo) -> Resampling:
    """What a bilinear `resize` to its own size does to a uint8 HWC image or a frame."""
    height, width, channels = info.shape
    same_size = Fitting("stretch", (height, width), (height, width))
    return Resampling(
        UINT8, channels, Filter("bilinear", "center"), same_size, (), Sink(UINT8), info._colours
    )


class ConversionOptions(Options):
    takes_frames = True

    def plan(self, infos: Infos, ranks: Ranks) -> ResamplePlan:
        images = Images("x", infos[0])
        return ResamplePlan(
            infos, (images.resized(images.size, UINT8, None),), (same_size_resampling(infos[0]),)
        )


def computed(frame: StoredImage) -> Any:
    """The frame's image as an array, on the host or the device where its planes lie."""
    return cache.call((ConversionOptions, None, None, "auto"), (frame,), None)


class BlendingOptions(Options):
    """Its data is a box of the matte and a colour. Without that colour, the background is an input."""

    takes_frames = reads_frame_infos = True

    def names_of(self, count: int) -> Sequence[str]:
        return ("foreground", "matte") if count == 2 else ("foreground", "background", "matte")

    def plan(self, infos: Infos, ranks: Ranks) -> ComposePlan:
        return blend_plan(infos, any(ranks[:1]), None)

    def plan_into(self, infos: Infos, ranks: Ranks, frame: TensorInfo) -> ComposePlan:
        return blend_plan(infos, any(ranks[:1]), frame)


def laid_over(frame: StoredImage, alpha: Any, background: tuple[int, ...]) -> Any:
    """Blends a frame on the host with an opaque colour. Pillow's `alpha_composite` rounds alike."""
    data = None, np.array(background, UINT8)
    return cache.call((BlendingOptions, None, None, "cpu"), (frame, alpha), None, data)
