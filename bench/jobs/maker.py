"""Makes jobs on fresh noise, with every size moved at random by up to a share `jitter`."""

from typing import Any

import numpy as np

from bench.arrays import Array, Pair, noise
from bench.jobs.multiply import Multiply
from bench.jobs.resize import Box, Crops, Resize


class Maker:
    def __init__(self, seed: int | list[int], jitter: float = 0) -> None:
        self.rng = np.random.default_rng(seed)
        self.jitter = jitter

    def move(self, *lengths: int) -> tuple[int, ...]:
        """Up to four is a count of colours or a batch of one, and stays."""
        return tuple(n if n <= 4 else round(n * (1 + self.jitter * self.rng.uniform(-1, 1))) for n in lengths)

    def tensor(self, dtype: str, shape: tuple[int, ...]) -> Array:
        return noise(self.rng, self.move(*shape), dtype)

    def resize(self, dtype: str, layout: str, shape: tuple[int, ...], size: Pair, **options: Any) -> Resize:
        return Resize(self.tensor(dtype, shape), layout, self.move(*size), **options)

    def multiply(
        self, dtype: str, shape: tuple[int, ...], other: tuple[int, ...] | None = None, **options: Any
    ) -> Multiply:
        a = self.tensor(dtype, shape)
        other = tuple(1 if n == 1 else moved for n, moved in zip(other or shape, a.shape, strict=True))
        return Multiply(a, noise(self.rng, other, dtype), **options)

    def crops(self, **options: Any) -> Crops:
        """4,096 crops, no two of one shape. Each batch of 16 spans all the sizes, so batches cost alike."""
        whole = self.resize("uint8", "HWC", (375, 500, 3), (224, 224), **options)
        image = np.array(whole.x.shape[:2])
        smallest, largest = image * 150 // (375, 500), image - (5, 10)
        batches: list[list[Box]] = []
        seen: set[tuple[int, ...]] = set()
        while len(batches) < 256:
            strata = np.stack([self.rng.permutation(16), self.rng.permutation(16)], 1)
            shapes = (smallest + (strata + self.rng.random((16, 2))) / 16 * (largest - smallest)).astype(int)
            drawn = set(map(tuple, shapes.tolist()))
            if seen.isdisjoint(drawn):
                seen |= drawn
                corners = self.rng.integers(0, image - shapes)
                boxes = np.hstack([corners[:, ::-1], (corners + shapes)[:, ::-1]])
                batches.append([tuple(box) for box in boxes.tolist()])
        return Crops(whole, batches)
