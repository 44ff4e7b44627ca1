"""Models that take an image at nearly its own aspect ratio, as a sequence of patches."""

import math

import numpy as np

from .._core.arguments import refusal
from .._core.plans import Pair
from .._resample.patches import FramePatches, Patches
from .batch import Batch, Layout, Outputs, integers, spans
from .padded import rounded_up
from .settings import Settings


class Qwen(Layout):
    """Sides are rounded to whole blocks of patches, within an area. The images' patches are concatenated."""

    MOST_ASPECT = 200

    def __init__(self, settings: Settings) -> None:
        settings.require(do_resize=True, do_center_crop=False)
        self.side, self.merge = settings.count("patch_size"), settings.count("merge_size")
        self.depth, self.unit = settings.count("temporal_patch_size"), self.side * self.merge
        # min_pixels and max_pixels override the entries of size.
        for key, edge in (("min_pixels", "shortest_edge"), ("max_pixels", "longest_edge")):
            if settings.get(key) is not None and isinstance(settings["size"], dict):
                others = {name: area for name, area in settings["size"].items() if name != key}
                settings["size"] = others | {edge: settings.count(key, most=2**62)}
        self.least, self.most = settings.entries("size", "shortest_edge", "longest_edge", most=2**62)

    def size_within(self, most: int, height: int, width: int, frames: int = 1) -> Pair:
        """Rounds the sides to whole blocks, so that `frames` frames have from `least` to `most` pixels."""
        if max(height, width) / min(height, width) > self.MOST_ASPECT:
            raise ValueError(f"one side is over {self.MOST_ASPECT} times the other")
        rows, columns = round(height / self.unit), round(width / self.unit)
        if (area := frames * rows * columns * self.unit**2) > most:
            ratio = math.sqrt(frames * height * width / most)
            rows, columns = (max(math.floor(side / ratio / self.unit), 1) for side in (height, width))
        elif area < self.least:
            ratio = math.sqrt(self.least / (frames * height * width))
            rows, columns = (math.ceil(side * ratio / self.unit) for side in (height, width))
        return rows * self.unit, columns * self.unit

    def __call__(self, batch: Batch) -> Outputs:
        sizes = batch.sizes_by(lambda height, width: self.size_within(self.most, height, width))
        grids = [(1, height // self.side, width // self.side) for height, width in sizes]
        counts = [math.prod(grid) for grid in grids]
        values = batch.new(sum(counts), batch.channels * self.depth * self.side**2)
        patches = Patches(self.side, merge=self.merge, repeat=self.depth)
        for image, size, span in zip(batch.images, sizes, spans(counts), strict=True):
            batch.write(image, size, values[None, span], out_layout=patches)
        return {"pixel_values": values, "image_grid_thw": integers(grids)}


class Qwen2Video(Qwen):
    """A patch spans a few frames. The last frame is repeated to fill the last patches."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.is_capped = settings.is_on("cap_pixels_per_frame")
        self.capped_area = settings.count("max_video_tokens") * self.unit**2

    def frame_size(self, frames: int, height: int, width: int) -> Pair:
        most = self.most
        if self.is_capped:
            share = int(self.capped_area * 0.9) * self.depth // frames
            most = max(min(most, share), int(self.least * 1.05))
        return self.size_within(most, height, width)

    def _grid_of(self, batch: Batch, video: slice) -> tuple[int, int, int]:
        if not (frames := video.stop - video.start):
            raise ValueError(refusal("frames", "videos of at least one frame each", []))
        batch.check_alike(batch.sizes[video], "the frames of a video must have one size", video.start)
        height, width = batch.size_by(lambda *size: self.frame_size(frames, *size), video.start)
        return -(-frames // self.depth), height // self.side, width // self.side

    def __call__(self, batch: Batch) -> Outputs:
        videos = list(spans(batch.group_lengths))
        grids = [self._grid_of(batch, video) for video in videos]
        counts = [math.prod(grid) for grid in grids]
        values = batch.new(sum(counts), batch.channels * self.depth * self.side**2)
        patches = FramePatches(self.side, merge=self.merge)
        for video, (steps, rows, columns), span in zip(videos, grids, spans(counts), strict=True):
            frames = batch.images[video]
            frames += frames[-1:] * (-len(frames) % self.depth)
            out = values[span].reshape(steps, rows * columns, batch.channels, self.depth, -1)
            for time in range(self.depth):
                size = rows * self.side, columns * self.side
                batch.write(frames[time :: self.depth], size, out[:, :, :, time], out_layout=patches)
        return {"pixel_values_videos": values, "video_grid_thw": integers(grids)}


class Qwen3Video(Qwen2Video):
    """Here the least and the most pixels are those of the whole video, and not of one frame."""

    def frame_size(self, frames: int, height: int, width: int) -> Pair:
        if frames < self.depth:
            raise ValueError(f"a video must have at least {self.depth} frames")
        most = self.most
        if self.is_capped:
            most = frames * max(min(self.capped_area, most // frames), int(self.least * 1.05))
        if min(height, width) < self.unit:
            scale = self.unit / min(height, width)
            height, width = int(height * scale), int(width * scale)
        return self.size_within(most, height, width, rounded_up(frames, self.depth))


class PatchBudget(Layout):
    """Each image has room for the same number of patches, which are HWC. Those that it leaves are zeros."""

    budget: int

    def __init__(self, settings: Settings) -> None:
        settings.require(do_resize=True, do_center_crop=False)
        self.side = settings.count("patch_size")

    def size_of(self, height: int, width: int) -> Pair:
        raise NotImplementedError

    def extras(self, grids: list[Pair]) -> Outputs:
        raise NotImplementedError

    def _checked_size(self, height: int, width: int) -> Pair:
        if math.prod(size := self.size_of(height, width)) > self.budget * self.side**2:
            raise ValueError(f"at {size} it would have more than {self.budget} patches")
        return size

    def __call__(self, batch: Batch) -> Outputs:
        sizes = batch.sizes_by(self._checked_size)
        grids = [(height // self.side, width // self.side) for height, width in sizes]
        values = batch.new(len(sizes), self.budget, self.side**2 * batch.channels)
        for image, size, (rows, columns), out in zip(batch.images, sizes, grids, values, strict=True):
            batch.write(image, size, out[None, : rows * columns], out_layout=Patches(self.side, order="HWC"))
            out[rows * columns :] = 0
        return {"pixel_values": values} | self.extras(grids)


class NaFlex(PatchBudget):
    """The largest scale at which the patches fit, found by the same bisection as in transformers."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.budget = settings.count("max_num_patches")

    def size_of(self, height: int, width: int) -> Pair:
        def grid(scale: float) -> Pair:
            return math.ceil(height * scale / self.side), math.ceil(width * scale / self.side)

        precision = 1e-5
        low, high = precision / 10, 100.0
        while high - low >= precision:
            middle = (low + high) / 2
            low, high = (middle, high) if math.prod(grid(middle)) <= self.budget else (low, middle)
        rows, columns = grid(low)
        return rows * self.side, columns * self.side

    def extras(self, grids: list[Pair]) -> Outputs:
        shapes = integers(grids)
        is_used = np.arange(self.budget) < shapes.prod(1, keepdims=True)
        return {"pixel_attention_mask": is_used.astype(np.int32), "spatial_shapes": shapes}


class Gemma4(PatchBudget):
    """An image is scaled to the budget's area, and its sides are rounded down to whole tokens."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.tokens, self.pooling = settings.count("max_soft_tokens"), settings.count("pooling_kernel_size")
        if self.tokens not in (allowed := (70, 140, 280, 560, 1120)):
            raise ValueError(refusal("max_soft_tokens", f"one of {allowed}", self.tokens))
        self.budget = self.tokens * self.pooling**2

    def size_of(self, height: int, width: int) -> Pair:
        unit, scale = self.pooling * self.side, math.sqrt(self.budget * self.side**2 / (height * width))
        rows, columns = math.floor(scale * height / unit), math.floor(scale * width / unit)
        if not rows:
            rows, columns = 1, min(width // height, self.tokens)
        elif not columns:
            rows, columns = min(height // width, self.tokens), 1
        return rows * unit, columns * unit

    def extras(self, grids: list[Pair]) -> Outputs:
        positions = np.full((len(grids), self.budget, 2), -1, np.int64)
        for each, (rows, columns) in zip(positions, grids, strict=True):
            grid = each[: rows * columns].reshape(rows, columns, 2)
            grid[..., 0], grid[..., 1] = np.arange(columns), np.arange(rows)[:, None]
        tokens = integers(grids).prod(1) // self.pooling**2
        return {"image_position_ids": positions, "num_soft_tokens_per_image": tokens}
