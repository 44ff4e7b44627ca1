"""Random sizes and values that favour the edges."""

import random

import numpy as np

import pixlane as px
from arrays import noise

CHANNELS = [1, 1, 2, 3, 3, 3, 4, 4, 5, 7, 8, 9, 16, 17, 21, 32, 33, 64, 67]


class Dice(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.is_large = self.chance(0.002)  # enough for threads, and the tallest bands

    def chance(self, probability):
        return self.random() < probability

    def pick(self, *choices):
        return self.choice(choices)

    def width(self):
        """Up to past two vectors of bytes, and rarely enough to be cut into strips."""
        return self.randint(1, 1500 if self.is_large or self.chance(0.003) else self.pick(8, 20, 40, 140))

    def height(self):
        """Sometimes more than a band of rows."""
        return self.randint(1, 400 if self.is_large else 140 if self.chance(0.03) else self.pick(4, 10, 20))

    def size(self):
        return self.height(), self.width()

    def shape(self, layout, size, most_pixels):
        """Channels and batch items, as many as keep `most_pixels` per plane a small job."""
        room = max(6000 // most_pixels, self.pick(1, 3, 4))
        channels = self.choice([n for n in CHANNELS if n <= room])
        lengths = {"N": self.randint(1, min(3, room // channels)), "C": channels, "H": size[0], "W": size[1]}
        return [lengths[axis] for axis in layout]

    def values(self, shape, dtype):
        """Floats may hold NaN, infinities, signed zeros and subnormals. Integers hold their extremes."""
        x = noise(shape, dtype, self.getrandbits(32))
        if x.dtype.kind in "fc" and self.chance(0.5):
            parts = x.reshape(-1).view(x.real.dtype)
            least = np.finfo(x.dtype).smallest_subnormal
            specials = [0.0, -0.0, least, -3 * least, 999 * least, np.nan, np.inf, -np.inf]
            specials = specials[: self.pick(5, 8)]
            for _ in range(min(parts.size // 8 + 1, 12)):
                at = self.randrange(parts.size)
                parts[at : at + self.pick(1, 1, 1, 5)] = self.choice(specials)
        return x

    def with_extremes(self, x):
        """Floats with a run of the largest or the lowest finite value, as rasters mark missing data."""
        if x.dtype.kind == "f" and x.size:
            start = self.pick(0, self.randrange(x.size))
            x.flat[start : start + self.randint(1, x.size)] = self.pick(-1, 1) * np.finfo(x.dtype).max
        return x

    def bit_patterns(self, x):
        """Any bytes at all, in the shape and dtype of `x`."""
        if x.dtype == bool:
            return x
        return np.frombuffer(self.randbytes(x.nbytes), x.dtype).reshape(x.shape)

    def stored_value(self, dtype):
        if np.dtype(dtype).kind == "f":
            return self.randint(-80, 80) / 4
        low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
        return self.pick(low, high, 0, self.randint(low, high), self.randint(max(low, -100), 100))

    def quant(self, dtype):
        scale = self.pick(0.0078125, 0.02, 0.11, 1, 10 ** self.uniform(-3, 1))
        return px.Quant(scale, self.stored_value(dtype))
