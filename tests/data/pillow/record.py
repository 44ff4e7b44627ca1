"""Records digests of the installed Pillow's results, beside this file. It needs only NumPy and Pillow."""

import hashlib
import json
import math
from pathlib import Path

import numpy as np

FILTERS = {
    "nearest": "NEAREST",
    "bilinear": "BILINEAR",
    "area": "BOX",
    "bicubic": "BICUBIC",
    "lanczos": "LANCZOS",
}
# The last three lose enough rows for release 13 to run its vertical pass first.
SHAPES = [
    ((37, 53, 3), (80, 71)),
    ((120, 160, 3), (56, 56)),
    ((4, 11), (6, 6)),
    ((9, 900), (20, 3)),
    ((160, 90, 3), (40, 64)),
    ((97, 20), (13, 45)),
    ((300, 7), (2, 5)),
]


def image(shape):
    """Noise that no NumPy release can change."""
    return np.frombuffer(hashlib.shake_128(b"pixlane").digest(math.prod(shape)), np.uint8).reshape(shape)


def digests(resize):
    return {
        f"{name} {shape} to {size}": hashlib.sha256(resize(image(shape), size, name).tobytes()).hexdigest()[
            :16
        ]
        for name in FILTERS
        for shape, size in SHAPES
    }


if __name__ == "__main__":
    from PIL import Image, __version__

    found = digests(
        lambda x, size, name: Image.fromarray(x).resize(size[::-1], Image.Resampling[FILTERS[name]])
    )
    Path(__file__).with_name(f"{__version__}.json").write_text(json.dumps(found, indent=1) + "\n")
