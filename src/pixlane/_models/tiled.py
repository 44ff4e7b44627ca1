"""Models that cut a resized image into square tiles, and add a thumbnail of the whole."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import is_sequence, refusal, size_pair
from .._core.plans import Pair
from .._resample.fit import Fit
from .._resample.patches import Patches
from .batch import Batch, Geometry, Image, Layout, Outputs, integers, spans
from .fixed import Stretched
from .padded import rounded_up
from .settings import Settings


def _write_tiles(batch: Batch, image: Image, canvas: Pair, out: NDArray[Any], **keywords: Any) -> None:
    """`out` is (tiles, channels, side, side), and dense."""
    batch.write(image, canvas, out.reshape(1, len(out), -1), out_layout=Patches(out.shape[-1]), **keywords)


def _count_tiles(canvas: Pair, side: int) -> int:
    return canvas[0] * canvas[1] // side**2


class GotOcr2(Stretched):
    """With crop_to_patches, an image is stretched to the grid nearest its aspect ratio, as for InternVL."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.grids: list[Pair] = []
        if settings.is_on("crop_to_patches"):
            if self.size[0] != self.size[1]:
                raise ValueError(refusal("size", "a square with crop_to_patches", settings["size"]))
            most = settings.count("max_patches", most=1024)
            least = settings.count("min_patches", most=most)
            self.grids = [
                (count // columns, columns)
                for count in range(least, most + 1)
                for columns in range(1, count + 1)
                if not count % columns
            ]

    def geometry(self) -> Geometry:
        if self.grids:
            raise ValueError("with crop_to_patches it makes several results of an image")
        return super().geometry()

    def canvas_of(self, height: int, width: int) -> Pair:
        side, best, nearest = self.size[0], self.grids[0], math.inf
        for rows, columns in self.grids:
            distance = abs(width / height - columns / rows)
            # Of two grids that are as near, the larger is taken if the image would fill over half of it.
            if distance < nearest or (distance == nearest and 2 * height * width > rows * columns * side**2):
                best, nearest = (rows, columns), distance
        return best[0] * side, best[1] * side

    def __call__(self, batch: Batch) -> Outputs:
        if not self.grids:
            return super().__call__(batch) | {"num_patches": np.ones(len(batch.images), np.int64)}
        canvases = batch.sizes_by(self.canvas_of)
        counts = [_count_tiles(canvas, self.size[0]) + (canvas != self.size) for canvas in canvases]
        values = batch.new(sum(counts), batch.channels, *self.size)
        for image, canvas, span in zip(batch.images, canvases, spans(counts), strict=True):
            if canvas != self.size:
                _write_tiles(batch, image, canvas, values[span][:-1])
            batch.write(image, self.size, values[span][-1:])
        return {"pixel_values": values, "num_patches": integers(counts)}


class LlavaNext(Layout):
    """The thumbnail is first. The image is then centred on the black canvas that keeps most of its pixels."""

    def __init__(self, settings: Settings) -> None:
        self.pads, self.side = settings.is_on("do_pad"), settings.shortest_edge() or settings.sides("size")[0]
        tile = self.side, self.side
        if not settings.shortest_edge() and settings.sides("size") != tile:
            raise ValueError(refusal("size", f"a square for {settings.owner}", settings["size"]))
        if settings.sides("crop_size") != tile:
            raise ValueError(refusal("crop_size", f"the same as size, {tile}", settings["crop_size"]))
        listed = settings[key := "image_grid_pinpoints"]
        self.canvases = [size_pair(key, canvas) for canvas in listed] if is_sequence(listed) else []
        if not self.canvases or any(length % self.side for canvas in self.canvases for length in canvas):
            raise ValueError(refusal(key, f"a list of sizes that are multiples of size, {self.side}", listed))

    def canvas_of(self, height: int, width: int) -> Pair:
        def merit(canvas: Pair) -> Pair:
            scale = min(canvas[0] / height, canvas[1] / width)
            return min(int(height * scale) * int(width * scale), height * width), -math.prod(canvas)

        return max(self.canvases, key=merit)

    def fit_in(self, canvas: Pair, height: int, width: int) -> Fit:
        scales = canvas[0] / height, canvas[1] / width
        if scales[1] < scales[0]:
            size = min(math.ceil(height * scales[1]), canvas[0]), canvas[1]
        else:
            size = canvas[0], min(math.ceil(width * scales[0]), canvas[1])
        return Fit.exact(size, ((canvas[0] - size[0]) // 2, (canvas[1] - size[1]) // 2))

    def __call__(self, batch: Batch) -> Outputs:
        canvases = batch.sizes_by(self.canvas_of)
        counts = [1 + _count_tiles(canvas, self.side) for canvas in canvases]
        if not self.pads:
            batch.check_alike(counts, "without do_pad the images of a call must have as many tiles")
        values = batch.new(len(counts), max(counts), batch.channels, self.side, self.side)
        for image, canvas, count, out in zip(batch.images, canvases, counts, values, strict=True):
            batch.write(image, (self.side, self.side), out[:1])
            _write_tiles(batch, image, canvas, out[1:count], fit=self.fit_in(canvas, *image.shape[:2]))
            out[count:] = 0
        return {"pixel_values": values, "image_sizes": integers(batch.sizes)}


class Idefics3(Layout):
    """An image is resized, and then again to whole tiles. The tiles of a prompt's images are one item."""

    LONGEST = 4096

    def __init__(self, settings: Settings) -> None:
        settings.require(do_center_crop=False)
        self.resizes, self.splits = settings.is_on("do_resize"), settings.is_on("do_image_splitting")
        self.pads, self.tells_grids = settings.is_on("do_pad"), settings.is_on("return_row_col_info")
        (self.longest,) = settings.entries("size", "longest_edge", most=self.LONGEST)
        (self.side,) = settings.entries("max_image_size", "longest_edge")

    def size_of(self, height: int, width: int) -> Pair:
        if not self.resizes:
            return height, width
        if width >= height:
            return max(rounded_up(int(self.longest / (width / height)), 2), 1), self.longest
        return self.longest, max(rounded_up(int(self.longest * (width / height)), 2), 1)

    def canvas_of(self, height: int, width: int) -> Pair:
        if not self.splits:
            return self.side, self.side
        height, width = self.size_of(height, width)
        aspect, long = width / height, rounded_up(max(height, width), self.side)
        if width >= height:
            return rounded_up(int(long / aspect), self.side), long
        return long, rounded_up(int(long * aspect), self.side)

    def _write(self, batch: Batch, image: Image, canvas: Pair, out: NDArray[Any]) -> None:
        image = batch.resized(image, self.size_of(*image.shape[:2]))
        if len(out) > 1:
            image = batch.resized(image, canvas)  # The thumbnail is made of this, so it must be stored.
            _write_tiles(batch, image, canvas, out[:-1])
        batch.write(image, (self.side, self.side), out[-1:])

    def __call__(self, batch: Batch) -> Outputs:
        canvases, tile = batch.sizes_by(self.canvas_of), (self.side, self.side)
        counts = [_count_tiles(canvas, self.side) + (canvas != tile) for canvas in canvases]
        prompts = list(spans(batch.group_lengths))
        totals = [sum(counts[prompt]) for prompt in prompts]
        if not self.pads and len(set(totals)) > 1:
            raise ValueError(f"without do_pad each list of images must have as many tiles, got {totals}")
        values = batch.new(len(prompts), max(totals), batch.channels, *tile)
        for prompt, total, out in zip(prompts, totals, values, strict=True):
            for image, canvas, span in zip(
                batch.images[prompt], canvases[prompt], spans(counts[prompt]), strict=True
            ):
                self._write(batch, image, canvas, out[span])
            out[total:] = 0
        outputs = {"pixel_values": values}
        if self.pads:
            masks = outputs["pixel_attention_mask"] = np.empty((*values.shape[:2], *tile), np.int64)
            for mask, total in zip(masks, totals, strict=True):
                mask[:total], mask[total:] = 1, 0
        if self.tells_grids:
            # An image that is not split counts as no rows and no columns, and so does a prompt's spare place.
            grids = np.zeros((2, len(prompts), max(batch.group_lengths)), np.int64)
            for at, prompt in enumerate(prompts):
                for place, canvas in enumerate(canvases[prompt]):
                    grids[:, at, place] = 0 if canvas == tile else integers(canvas) // self.side
            outputs["rows"], outputs["cols"] = grids
        return outputs
