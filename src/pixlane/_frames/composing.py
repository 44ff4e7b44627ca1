"""Plans the layers of a composition, which include/compose.h describes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._core.dtypes import UINT8, family, require
from .._core.plans import (
    ChromaPlanes,
    ComposePlan,
    Filter,
    Fitting,
    Infos,
    Layer,
    Pair,
    Ratio,
    Recolouring,
    Sink,
    Step,
)
from .._core.tensor import Images, TensorInfo, result_info, trusted_info
from .._native import Resampling, place
from .encoding import canvas_of, chroma_of, encoding_for, recolouring_for
from .formats import FORMATS
from .info import FrameInfo, letters

_MATTES = family("uint8 bool float16 float32 float64")


class Resizing(NamedTuple):
    """Describes how a source is resized to the target's size."""

    fitting: Fitting
    filter: Filter = Filter("bilinear", "center")
    ratios: Sequence[Ratio] = ()
    pad_level: int = 0
    takes_box: bool = False

    @classmethod
    def to(cls, size: Pair, takes_box: bool = False) -> "Resizing":
        """Returns the settings of a default `resize`, which stretches bilinearly to `size`."""
        return cls(Fitting("stretch", size, size), takes_box=takes_box)

    def keeps(self, size: Pair) -> bool:
        """Whether an image of that size comes through unchanged."""
        return not self.takes_box and place(self.fitting, *size)[:3] == (size, (0, 0), size)

    def step(self, source: TensorInfo, sink: Sink, keeps: bool, chroma: ChromaPlanes | None = None) -> Step:
        channels, colours = Images("x", source).channels, source._colours
        resampling = Resampling(
            source.dtype, channels, self.filter, self.fitting, self.ratios, sink, colours, chroma
        )
        return Step(source, resampling, None, keeps and not colours)


def _check_target(target: FrameInfo, size: Pair, channels: int, name: str) -> None:
    """Checks that the frame can take a result of `size`, made from argument `name` with its `channels`."""
    if FORMATS[target.format].dtype != UINT8 or target.transfer != "sdr":
        raise ValueError(f"out must be an SDR frame of 8 bits, got {target}: make a new frame for the result")
    if target.shape[:2] != size:
        raise ValueError(f"out must have the upright size {size}, got a Frame of size {target.shape[:2]}")
    if channels not in (1, 3):
        raise ValueError(f"{name} must be RGB or grey to be written to a Frame, got {channels} channels")


def order_of(source: TensorInfo) -> str:
    return source.to if isinstance(source, FrameInfo) else "rgb"


def _shares_planes(source: FrameInfo, target: FrameInfo) -> bool:
    """Whether both are YUV of the same colours, so that each plane of one can be made from the other's."""
    has_plain_colours = bool(source.matrix) and source.to != "gray" and source.transfer == "sdr"
    return has_plain_colours and (source.matrix, source.color_range) == (target.matrix, target.color_range)


def _plane_sink(source: FrameInfo, is_chroma: bool, pad_level: int) -> Sink:
    """Returns a sink that scales 10-bit samples to 8 bits. Full-range white is 1023, not 4 * 255."""
    form, padding = FORMATS[source.format], np.full(1, pad_level, UINT8)
    if form.dtype == UINT8:
        return Sink(UINT8, padding)
    gain = 255 / 1023 if source.color_range == "full" else 1 / 4
    numbers = gain / 2 ** (6 - form.spare_bits), 128 - 512 * gain if is_chroma else 0
    gains, offsets = np.array(numbers, np.float32).reshape(2, 1)
    return Sink(UINT8, padding, gains, offsets)


def _plane_steps(source: FrameInfo, target: FrameInfo, how: Resizing) -> tuple[Step, ...]:
    (height, width, _), dtype = source.shape, FORMATS[source.format].dtype
    own, wanted, encoding = chroma_of(source), chroma_of(target), encoding_for(target, False)
    keeps = how.keeps((height, width)) and dtype == UINT8
    pad_luma = encoding.black + (sum(encoding.luma) * how.pad_level + 2**12 >> 13)
    luma = trusted_info((height, width), dtype, "HW", None)
    size = (height + own.halved[0]) >> own.halved[0], (width + own.halved[1]) >> own.halved[1]
    chroma = how.step(
        trusted_info(size, dtype, "HW", None),
        _plane_sink(source, True, 128),
        keeps and own == wanted,
        ChromaPlanes((height, width), own, wanted),
    )
    return (
        how.step(luma, _plane_sink(source, False, pad_luma), keeps)._replace(plane=0),
        *(chroma._replace(plane=letters(source).index(letter)) for letter in "UV"),
    )


def _lies_alike(source: TensorInfo, target: TensorInfo) -> bool:
    """Whether each sample would stay where it is, if the two were the same memory."""
    if isinstance(source, FrameInfo) and isinstance(target, FrameInfo):
        return (source.format, source.rotate, source.mirror) == (target.format, target.rotate, target.mirror)
    return not isinstance(source, FrameInfo) and not isinstance(target, FrameInfo)


def layer_of(source: TensorInfo, target: TensorInfo, how: Resizing, recolouring: Recolouring) -> Layer:
    """Plans one layer. `source` must have a layout, and is read by planes only if it is a FrameInfo."""
    images, lies_alike = Images("x", source), _lies_alike(source, target)
    if isinstance(source, FrameInfo) and isinstance(target, FrameInfo) and _shares_planes(source, target):
        steps = _plane_steps(source, target, how)
        return Layer(steps, recolouring, lies_alike and all(step.is_unchanged for step in steps))
    sink = Sink(UINT8, np.full(images.channels, how.pad_level, UINT8), swap_rb=recolouring.swaps)
    step = how.step(source, sink, how.keeps(images.size))
    return Layer((step,), recolouring, lies_alike and step.is_unchanged and not recolouring.encoding)


def outputs_for(target: TensorInfo) -> tuple[TensorInfo]:
    return (result_info(target.shape, UINT8, "HWC", None),)


def first_layer(name: str, source: TensorInfo, target: TensorInfo, how: Resizing, order: str) -> Layer:
    """Plans the layer of the image that decides the result's size. `order` is its channel order."""
    images = Images(name, source)
    if isinstance(target, FrameInfo):
        size = place(how.fitting, *images.size)[2] if how.fitting.multiple else how.fitting.size
        _check_target(target, size, images.channels, name)
    return layer_of(source, target, how, recolouring_for(target, order, images.channels))


def as_image(name: str, info: TensorInfo) -> TensorInfo:
    """Checks that `info` describes a uint8 HWC image, and returns it with that layout set."""
    if len(info.shape) != 3 or info.layout == "CHW":
        raise ValueError(
            f"{name} must be HWC (give a grey one a last axis of 1), got shape {info.shape}"
            + (f" in {info.layout}" if info.layout else "")
        )
    require(f"the dtype of {name}", info.dtype, {UINT8: None})
    image = info if isinstance(info, FrameInfo) else trusted_info(info.shape, UINT8, "HWC", info.quant)
    return Images(name, image).info


def _background_layer(background: TensorInfo, foreground: TensorInfo, target: TensorInfo) -> Layer:
    channels, own = foreground.shape[2], Images("background", background).channels
    if own not in (1, channels):
        raise ValueError(f"background must have the foreground's {channels} channels, or one, got {own}")
    order = order_of(background if isinstance(background, FrameInfo) else foreground)
    recolouring = recolouring_for(target, order, own)
    if isinstance(foreground, FrameInfo) and not isinstance(target, FrameInfo):
        recolouring = recolouring._replace(swaps=own > 1 and order != foreground.to)
    return layer_of(background, target, Resizing.to((target.shape[0], target.shape[1])), recolouring)


def blend_plan(infos: Infos, takes_box: bool, frame: TensorInfo | None) -> ComposePlan:
    """Plans a blend. `infos` describe the foreground, the background unless it is a colour, and the matte."""
    foreground, matte = as_image("foreground", infos[0]), infos[-1]
    require("the dtype of matte", matte.dtype, _MATTES)
    if len(matte.shape) != 2:
        raise ValueError(f"matte must be HW, got shape {matte.shape}: take one map out, or squeeze it")
    target, size = frame or trusted_info(foreground.shape, UINT8, "HWC", None), Images("x", foreground).size
    over = first_layer("foreground", foreground, target, Resizing.to(size), order_of(foreground))
    backgrounds = tuple(
        Images("background", info).info if len(info.shape) == 2 else as_image("background", info)
        for info in infos[1:-1]
    )
    under = Layer((), over.recolouring, False)
    for background in backgrounds:
        require("the dtype of background", background.dtype, {UINT8: None})
        under = _background_layer(background, foreground, target)
    weights, how = Images("matte", matte), Resizing.to(size, takes_box)
    step = how.step(
        weights.info._reshaped(matte.shape, UINT8),
        Sink(UINT8, np.zeros(1, UINT8)),
        how.keeps(weights.size) and matte.dtype == UINT8,
    )
    inputs = foreground, *backgrounds, weights.info
    return ComposePlan(
        inputs, outputs_for(target), canvas_of(target), (over, under), "blend", takes_box, step
    )
