"""Computes a frame's image at its own size."""

from typing import Any

from .._core.cache import cache
from .._core.dtypes import UINT8
from .._core.options import Options
from .._core.plans import Filter, Fitting, Infos, Ranks, ResamplePlan, Sink
from .._core.tensor import Images, TensorInfo
from .._native import Resampling, StoredImage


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
