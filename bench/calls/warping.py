"""warp, beside OpenCV where that has the dtype, and else beside float32."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import cv2
import numpy as np

import pixlane as px
from bench import sources, warps
from bench.arrays import Pair
from bench.calls.inputs import FRAMES, LARGE, SMALL, VIEWS, case, each, every, source_of
from bench.cases import Case
from bench.jobs import Beside, Neighbour

WARP_FILTERS = {"nearest": cv2.INTER_NEAREST, **warps.FILTERS}


def warp(
    source: Pair,
    size: Pair,
    channels: int = 3,
    dtype: str = "uint8",
    interpolation: str = "bilinear",
    image: str = "dense",
    kind: str = "affine",
    degrees: float = 17,
    border: str = "constant",
    zoom: float = 1.1,
) -> Beside:
    x = source_of(source, image, channels)
    x = x if dtype == "uint8" else x.astype(dtype)
    matrix = cv2.getRotationMatrix2D((source[1] / 2, source[0] / 2), degrees, zoom * size[0] / source[0])
    matrix[:, 2] += (np.array(size) - source)[::-1] / 2
    mode = {"borderMode": cv2.BORDER_CONSTANT if border == "constant" else cv2.BORDER_REPLICATE}
    if kind == "maps":
        maps = warps.lens_maps(*size)
        transform = px.Transform.from_maps(*maps)
        theirs = partial(
            cv2.remap, map1=maps[0], map2=maps[1], interpolation=WARP_FILTERS[interpolation], **mode
        )
    else:
        matrix = matrix if kind == "affine" else np.vstack([matrix, (0.1 / source[1], 0.2 / source[0], 0.9)])
        transform, function = (
            px.Transform.from_matrix(matrix),
            cv2.warpAffine if kind == "affine" else cv2.warpPerspective,
        )
        theirs = partial(function, M=matrix, dsize=size[::-1], flags=WARP_FILTERS[interpolation], **mode)
    call = partial(
        px.warp, size=size, transform=transform, interpolation=interpolation, border=border, layout="HWC"
    )
    if image in FRAMES:
        call, data = partial(call, layout=None), sources.camera_buffer(image, source)
        peer = [lambda: theirs(sources.converted(data, image))]
        return Beside(partial(call, x), data.nbytes, peer, None, lambda: call(np.array(x), layout="HWC"), 3)
    floats = np.array(x, np.float32)
    has_peer = dtype in ("uint8", "uint16", "int16", "float32", "float64") and (
        channels <= 4 or interpolation != "bicubic"
    )
    return Beside(
        partial(call, x),
        floats.size * np.dtype(dtype).itemsize,
        [lambda: theirs(np.asarray(x))] * has_peer,
        None if has_peer else Neighbour("float32", partial(call, floats)),
        lambda: np.dstack([theirs(floats[..., c]) for c in range(channels)]),
        3,
    )


def _warps() -> Iterator[Case]:
    changes = every(
        interpolation=WARP_FILTERS, channels=[1, 3, 4], dtype=["uint8", "uint16", "float32", "float64"]
    )
    changes += every(interpolation=WARP_FILTERS, channels=[2, 5, 16], dtype=["uint8", "float32"])
    changes += every(interpolation=WARP_FILTERS, channels=[1], dtype=["int16", "float16", "int32"])
    changes += every(interpolation=WARP_FILTERS, kind=["perspective", "maps"], dtype=["uint8", "float32"])
    changes += every(interpolation=WARP_FILTERS, image=["reversed", "planar", "nv12"])
    changes += every(
        interpolation=WARP_FILTERS, zoom=[0.4], border=["constant", "replicate"], dtype=["uint8", "float32"]
    )
    changes += each(image=[*VIEWS[:4], *FRAMES[1:], "pillow"], degrees=[0, 45, 90, 180], zoom=[4])
    for sizes, change in product([(SMALL, (61, 75)), ((470, 630), (470, 630))], changes):
        yield case("warp", warp, *sizes, **change)
    for change in every(interpolation=WARP_FILTERS, channels=[1, 3]):
        yield case("warp", warp, LARGE, (200, 300), **change)


CASES = dict([*_warps()])
