"""Models that keep an image's aspect ratio, and take a batch as NCHW, padded with zeros."""

import math

import numpy as np
from numpy.typing import NDArray

from .._core.plans import Pair
from .._resample.fit import Fit
from .batch import Batch, Geometry, Layout, Outputs, integers
from .settings import Settings


class Padded(Layout):
    """A subclass gives the size rule, and any outputs beside the pixels."""

    # A subclass sets this where its rule gives all images the same size.
    only_size: Pair | None = None

    def __init__(self, settings: Settings) -> None:
        settings.require(do_center_crop=False)
        self.resizes, self.pads = settings.is_on("do_resize"), settings.is_on("do_pad")
        self.pad_size = settings.sides("pad_size") if self.pads and settings["pad_size"] else None

    def size_of(self, height: int, width: int) -> Pair:
        raise NotImplementedError

    def extras(self, batch: Batch, sizes: list[Pair], canvas: Pair) -> Outputs:
        return {}

    def canvas_for(self, batch: Batch, sizes: list[Pair]) -> Pair:
        if not self.pads:
            batch.check_alike(sizes, "without do_pad the images of a call must be resized to one size")
        return self.pad_size or (max(size[0] for size in sizes), max(size[1] for size in sizes))

    def corner_of(self, size: Pair, canvas: Pair) -> Pair:
        return 0, 0

    def geometry(self) -> Geometry:
        if not (self.resizes and self.only_size) or self.pad_size not in (None, self.only_size):
            return super().geometry()
        return self.only_size, Fit("stretch")

    def _checked_size(self, height: int, width: int) -> Pair:
        size = (self.only_size or self.size_of(height, width)) if self.resizes else (height, width)
        if self.pad_size and (size[0] > self.pad_size[0] or size[1] > self.pad_size[1]):
            raise ValueError(f"at {size} it does not fit in pad_size {self.pad_size}")
        return size

    def __call__(self, batch: Batch) -> Outputs:
        sizes = batch.sizes_by(self._checked_size)
        canvas = self.canvas_for(batch, sizes)
        values = batch.new(len(sizes), batch.channels, *canvas)
        for at, (image, size) in enumerate(zip(batch.images, sizes, strict=True)):
            fit = Fit.exact(size, self.corner_of(size, canvas))
            batch.write(image, canvas, values[at : at + 1], fit=fit, pad_value="mean")
        return {"pixel_values": values} | self.extras(batch, sizes, canvas)


def rounded_up(length: int, multiple: int) -> int:
    return -(-length // multiple) * multiple


class Detr(Padded):
    """The shorter side is resized to one length, unless the longer would then pass another."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if isinstance(settings["size"], int):  # Old configs give the two lengths apart.
            self.edges: tuple[int, ...] = settings.count("size"), settings.count("max_size")
        elif settings.has_entries("size", "shortest_edge", "longest_edge"):
            self.edges = settings.entries("size", "shortest_edge", "longest_edge")
        else:
            self.only_size = settings.sides("size")

    def size_of(self, height: int, width: int) -> Pair:
        (short, long), (shortest, longest) = sorted((height, width)), self.edges
        exact = longest * short / long if long / short * shortest > longest else shortest
        if round(exact) == short:
            return height, width
        resized = round(exact), int(exact * long / short)
        return resized if height <= width else (resized[1], resized[0])

    def extras(self, batch: Batch, sizes: list[Pair], canvas: Pair) -> Outputs:
        return {"pixel_mask": _masks(sizes, canvas)} if self.pads else {}


def _masks(sizes: list[Pair], canvas: Pair) -> NDArray[np.int64]:
    masks = np.empty((len(sizes), *canvas), np.int64)
    for mask, (height, width) in zip(masks, sizes, strict=True):
        mask[:height, :width], mask[:height, width:], mask[height:] = 1, 0, 0
    return masks


class Sam(Padded):
    """The longer side is resized to one length."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        (self.longest,) = settings.entries("size", "longest_edge")

    def size_of(self, height: int, width: int) -> Pair:
        scale = self.longest / max(height, width)
        return int(height * scale + 0.5), int(width * scale + 0.5)

    def geometry(self) -> Geometry:
        raise ValueError("it rounds the resized sides in float64, unlike any Fit")

    def extras(self, batch: Batch, sizes: list[Pair], canvas: Pair) -> Outputs:
        return {"original_sizes": integers(batch.sizes), "reshaped_input_sizes": integers(sizes)}


class Pixtral(Padded):
    """An image is shrunk to fit a size, and then stretched to whole patches."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.pad_size = None  # This processor ignores it.
        is_edge = settings.has_entries("size", "longest_edge")
        self.most = settings.entries("size", "longest_edge") * 2 if is_edge else settings.fixed_size()
        self.patch = settings.sides("patch_size")

    def size_of(self, height: int, width: int) -> Pair:
        ratio = max(height / self.most[0], width / self.most[1], 1)
        return rounded_up(math.floor(height / ratio), self.patch[0]), rounded_up(
            math.floor(width / ratio), self.patch[1]
        )

    def extras(self, batch: Batch, sizes: list[Pair], canvas: Pair) -> Outputs:
        return {"image_sizes": integers(sizes)}


class Dpt(Padded):
    """Of the scales that would fit each side, the one nearer 1 is taken. Each image is padded on its own."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.size, self.multiple = settings.fixed_size(), settings.count("ensure_multiple_of")
        self.keeps_aspect = settings.is_on("keep_aspect_ratio")
        self.pad_size, self.divisor = None, settings.count("size_divisor") if self.pads else 1

    def size_of(self, height: int, width: int) -> Pair:
        scales = self.size[0] / height, self.size[1] / width
        if self.keeps_aspect:
            scales = (min(scales, key=lambda scale: abs(1 - scale)),) * 2
        return round(scales[0] * height / self.multiple) * self.multiple, round(
            scales[1] * width / self.multiple
        ) * self.multiple

    def geometry(self) -> Geometry:
        # A side that is not a multiple may lie on a tie, which float64 then tips either way.
        is_whole = not any(side % unit for side in self.size for unit in (self.multiple, self.divisor))
        if self.keeps_aspect or not (self.resizes and is_whole):
            return super().geometry()
        return self.size, Fit("stretch")

    def canvas_for(self, batch: Batch, sizes: list[Pair]) -> Pair:
        canvases = [
            (rounded_up(height, self.divisor), rounded_up(width, self.divisor)) for height, width in sizes
        ]
        batch.check_alike(
            canvases, "the images of a call must be resized to one size, since DPT pads no batch"
        )
        return canvases[0]

    def corner_of(self, size: Pair, canvas: Pair) -> Pair:
        return (canvas[0] - size[0]) // 2, (canvas[1] - size[1]) // 2
