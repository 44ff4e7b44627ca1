"""Transforms as the reference reads them, and the kinds of them that users have."""

import math

import numpy as np

import pixlane as px
from pixlane import _native
from reference.geometry import LONGEST_SIDE, spans
from reference.warp import Mapping

EVERY_OUTPUT = 0, 0, math.inf, math.inf


def kept_outputs(sides, size, fit):
    """Those that a region of that width and height is fitted to."""
    width, height = (max(side * min(1, LONGEST_SIDE / max(sides)), 1 / 4096) for side in sides)
    down, across = spans((1, 1), size, fit, box=(0, 0, width, height))
    return (
        max(across.corner, 0),
        max(down.corner, 0),
        across.corner + across.length,
        down.corner + down.length,
    )


def sides_of_quad(corners):
    lengths = np.sqrt(((np.roll(corners, -1, 0) - corners) ** 2).sum(1))
    return lengths[0::2].max(), lengths[1::2].max()


def mappings_of(transform):
    """A Mapping, or a list of them for a batch. test_transforms.py vouches for its matrices and maps."""
    constructor, *arguments = transform._made_by
    if constructor == "from_maps":
        *kept, (top, left) = _native.maps_of(transform)
        maps = np.full((2, *transform._size), np.nan, np.float32)
        maps[:, top : top + len(kept[0]), left : left + len(kept[0][0])] = kept
        return Mapping(EVERY_OUTPUT, maps=maps)
    forwards, backwards = (one.matrix.reshape(-1, 3, 3) for one in (transform, transform.inverse()))
    mappings = [Mapping(EVERY_OUTPUT, matrix) for matrix in backwards]
    for at, mapping in enumerate(mappings):
        if not (forwards[at].any() and backwards[at].any()):
            mapping.kept = 0, 0, 0, 0
        elif constructor == "from_quads":
            mapping.kept = kept_outputs(sides_of_quad(arguments[0].reshape(-1, 4, 2)[at]), *arguments[1:])
        elif constructor == "from_rotated":
            mapping.kept = kept_outputs(arguments[0].reshape(-1, 5)[at, 2:4], *arguments[1:])
    return mappings if transform.matrix.ndim == 3 else mappings[0]


def corners_of(box):
    x0, y0, x1, y1 = box
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], np.float64)


def lens_maps(source_size, size, strength=0.2):
    """A barrel distortion whose corners lie outside the source."""
    y, x = (np.indices(size) + 0.5) / np.reshape(size, (2, 1, 1)) * 2 - 1
    bulge = 1 + strength * (x * x + y * y - 1)
    return [
        ((at * bulge + 1) / 2 * n - 0.5).astype(np.float32)
        for at, n in zip((x, y), source_size[::-1], strict=True)
    ]


def turned(source_size, size):
    """Three crops: one inside the source, one over its corner and one around it."""
    height, width = source_size
    boxes = [(0.5, 0.5, 0.4, 0.4, 17), (0.1, 0.9, 0.5, 0.6, -115.5), (0.5, 0.5, 1.3, 1.2, 3)]
    return px.Transform.from_rotated(np.multiply(boxes, (width, height, width, height, 1)), size)


def tilted(source_size, size):
    """A page in perspective, of which one corner is outside the source."""
    corners = [(0.13, 0.08), (0.9, -0.05), (0.97, 0.93), (0.02, 0.81)]
    return px.Transform.from_quads(np.multiply(corners, source_size[::-1]), size)


def undistorted(source_size, size):
    return px.Transform.from_maps(*lens_maps(source_size, size))


KINDS = {"affine": turned, "perspective": tilted, "maps": undistorted}
