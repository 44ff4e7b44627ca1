"""Reads a Pillow image's samples with at most one copy, through Pillow's public interface.

``np.asarray`` packs the rows into many small pieces and joins those, which takes about ten times as long as a
copy. Pillow also exports an image through Arrow, but only one that lies in a single block of
memory, which is 16 MB at most. A larger image is pasted, strip by strip, into a small one that is exported.
"""

import contextlib
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native import copy_into, view_of_arrow

# For each mode, the axes of a pixel as Pillow stores it.
_PIXELS = {"L": (), "RGB": (4,), "RGBA": (4,), "RGBX": (4,)}
# A strip stays in the second-level cache between being pasted and being copied.
_STRIP_BYTES = 1 << 19
# Pillow packs this many bytes in one piece, which is quicker than setting up a strip.
_ONE_PIECE = 1 << 16


def samples_of(image: Any, may_share: bool) -> NDArray[Any]:
    """What ``np.asarray`` gives. With `may_share` it can be a view, which changes if the image does."""
    image.load()
    if image.mode in _PIXELS and min(image.size) and _can_export():
        # The other modes may map a caller's buffer, and exporting such an image crashes Pillow before 13.
        if may_share and image.mode == "RGB":
            with contextlib.suppress(ValueError):  # The image lies in several blocks.
                return _exported(image)
        if not may_share or image.width * image.height * len(image.mode) > _ONE_PIECE:
            with contextlib.suppress(ValueError):  # So does a strip, if PILLOW_BLOCK_SIZE is tiny.
                return _copied(image)
    return np.asarray(image)


def _can_export() -> bool:
    """Pillow 11.2 leaks what it exports. Before 13, an export ignores the gaps from PILLOW_ALIGNMENT."""
    pillow = sys.modules["PIL.Image"]
    return tuple(map(int, pillow.__version__.split(".")[:2])) >= (11, 3) and pillow.core.get_alignment() == 1


def _exported(image: Any) -> NDArray[np.uint8]:
    stored = view_of_arrow(image.__arrow_c_array__()[1], (image.height, image.width, *_PIXELS[image.mode]))
    return stored[..., :3] if image.mode == "RGB" else stored


def _copied(image: Any) -> NDArray[np.uint8]:
    rows = min(max(_STRIP_BYTES // (4 * image.width), 1), image.height)
    strip = sys.modules["PIL.Image"].new(image.mode, (image.width, rows), None)
    view = _exported(strip)
    samples = np.empty((image.height, *view.shape[1:]), np.uint8)
    for top in range(0, image.height, rows):
        strip.paste(image, (0, -top))
        copy_into(samples[top : top + rows], view[: image.height - top])
    return samples
