"""What the planes of a frame mean: where their samples lie in the upright image, and their colours."""

import itertools
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from . import hdr

# Luma pixels to a chroma sample, down and across.
SUBSAMPLING = {
    **dict.fromkeys(["nv12", "nv21", "i420", "yv12", "p010", "i010"], (2, 2)),
    **dict.fromkeys(["nv16", "i422", "yuyv", "uyvy", "i210"], (1, 2)),
    **dict.fromkeys(["i444", "i410"], (1, 1)),
}
# How many steps of a deep format's samples make one step of eight bits.
DEEP_STEPS = {"p010": 256, "i010": 4, "i210": 4, "i410": 4}
RED_AND_BLUE_SHARES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
# The luma index, down and across, at which the first sample of a halved axis lies.
SITINGS = {"left": (Fraction(1, 2), 0), "center": (Fraction(1, 2), Fraction(1, 2)), "top_left": (0, 0)}
PILLOW_GREY = np.array([19595, 38470, 7471])


@dataclass
class Plane:
    """Along each axis, sample `i` lies at the image's index `origin + i * spacing`."""

    values: np.ndarray
    spacing: tuple = (1, 1)
    origin: tuple = (0, 0)

    def flipped(self, axis, length):
        origin = list(self.origin)
        origin[axis] = length - 1 - origin[axis] - (self.values.shape[axis] - 1) * self.spacing[axis]
        return Plane(np.flip(self.values, axis), self.spacing, tuple(origin))

    def transposed(self):
        return Plane(self.values.T, self.spacing[::-1], self.origin[::-1])


@dataclass(eq=False)
class Picture:
    """The stored samples of Y, U and V, of R, G and B, or of grey; and the keywords of `Frame`."""

    samples: list
    format: str
    matrix: str | None = None
    color_range: str | None = None
    siting: str = "left"
    rotate: int = 0
    mirror: bool = False
    to: str = "rgb"
    transfer: str = "sdr"

    dtype = np.dtype(np.uint8)

    @property
    def shape(self):
        return *self.samples[0].shape[:: -1 if self.rotate % 180 else 1], 1 if self.to == "gray" else 3

    @property
    def largest(self):
        return 1023 / 4 if self.format in DEEP_STEPS else 255

    def planes(self, repeated=False):
        """Upright. If `repeated`, each chroma sample stands for the luma pixels that it covers."""
        size, spacing = self.samples[0].shape, SUBSAMPLING.get(self.format, (1, 1))
        origin = tuple(at * (n - 1) for at, n in zip(SITINGS[self.siting], spacing, strict=True))
        covered = np.ix_(*(np.arange(n) // step for n, step in zip(size, spacing, strict=True)))
        planes = [Plane(self.samples[0])]
        planes += [Plane(x[covered]) if repeated else Plane(x, spacing, origin) for x in self.samples[1:]]
        for _ in range(self.rotate // 90):
            planes, size = [plane.flipped(0, size[0]).transposed() for plane in planes], size[::-1]
        return [plane.flipped(1, size[1]) for plane in planes] if self.mirror else planes

    def conversion(self):
        """`colours = gains @ (samples - zeros)`, before clipping. Deep samples count in 8-bit steps."""
        if self.format not in SUBSAMPLING:
            rgb = np.eye(3) if len(self.samples) == 3 else np.ones((3, 1))
            grey, zeros = PILLOW_GREY[None] / 2**16 @ rgb, np.zeros(len(self.samples))
        else:
            red, blue = RED_AND_BLUE_SHARES[self.matrix]
            is_limited = self.color_range == "limited"
            y, u, v = np.diag(255 / np.array([219, 224, 224] if is_limited else [self.largest] * 3))
            r, b = y + 2 * (1 - red) * v, y + 2 * (1 - blue) * u
            rgb, grey = np.array([r, (y - red * r - blue * b) / (1 - red - blue), b]), y[None]
            zeros = np.array([16 * is_limited, 128, 128])
        return {"rgb": rgb, "bgr": rgb[::-1], "gray": grey}[self.to], zeros

    def colours(self, samples, error=0):
        """The exact colours of samples along the first axis, and the promised distance from them.

        Each sample may be off by `error`.
        """
        if self.format in DEEP_STEPS:  # They are filtered to sixteen bits.
            samples, error = samples / DEEP_STEPS[self.format], error / 256
        if self.transfer != "sdr":
            return self.mapped_colours(samples, error)
        gains, zeros = self.conversion()
        column = (-1,) + (1,) * (samples.ndim - 1)
        exact = np.tensordot(gains, np.clip(samples, 0, self.largest) - zeros.reshape(column), 1)
        only_moves = self.format == "gray" or (self.format not in SUBSAMPLING and self.to != "gray")
        bound = np.abs(gains).sum(1) * error + (0 if only_moves else 0.55)
        assert bound.max() <= 3
        return np.clip(exact, 0, 255), bound.reshape(column)

    def mapped_colours(self, samples, error):
        gains, zeros = replace(self, to="rgb").conversion()

        def mapped(offsets):
            moved = np.clip(np.moveaxis(samples, 0, -1) + offsets, 0, self.largest)
            return hdr.mapped((moved - zeros) @ gains.T / 255, self.transfer)

        exact = mapped(0)
        # Only 8-bit planes are rounded by so much that it counts.
        corners = itertools.product([-error, error], repeat=3) if error > 0.5 else [0]
        bound = np.max([abs(levels - exact) + hdr.tolerance(levels) for levels in map(mapped, corners)], 0)
        weights = {"rgb": np.eye(3), "bgr": np.eye(3)[::-1], "gray": PILLOW_GREY[None] / 2**16}[self.to]
        return np.moveaxis(exact @ weights.T, -1, 0), np.moveaxis(bound @ weights.T, -1, 0)
