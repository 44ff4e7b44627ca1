"""Warps, twice: to the bit as include/warp.h states them, and in float64 at the true positions."""

from dataclasses import dataclass, replace

import numpy as np

from . import hdr
from .accuracy import assert_between, assert_form, assert_same
from .axes import default_layout, from_nchw, to_nchw
from .frames import DEEP_STEPS, PILLOW_GREY, SUBSAMPLING, Picture

PIXEL, WHOLE = 65536, 16384
TAPS = {"nearest": 1, "bilinear": 2, "bicubic": 4}


@dataclass
class Mapping:
    """One transform: a matrix from result to source, or maps of the result's size."""

    kept: tuple  # x0, y0, x1, y1 of the outputs that are sampled
    matrix: np.ndarray | None = None
    maps: np.ndarray | None = None

    def is_sampled(self, size):
        (y, x), (x0, y0, x1, y1) = np.indices(size), self.kept
        inside = (x0 <= x) & (x < x1) & (y0 <= y) & (y < y1)
        return inside if self.maps is None else inside & np.isfinite(self.maps).all(0)


# ---- Positions ----


@np.errstate(all="ignore")
def true_positions(mapping, size):
    """The source's x and y for each output, in pixels."""
    if mapping.maps is not None:
        return mapping.maps.astype(np.float64)
    y, x = np.indices(size)
    *rows, last = (m[0] * x + m[1] * y + m[2] for m in mapping.matrix)
    return np.array(rows) / last


def cell_side(m, kept, size):
    x, y = np.meshgrid([kept[0], min(kept[2], size[1]) - 1], [kept[1], min(kept[3], size[0]) - 1])
    q = m[2, 0] * x + m[2, 1] * y + m[2, 2]
    if not ((q > 0).all() or (q < 0).all()):
        return 16
    stretches = []
    for row in m[:2]:
        p = (row[0] * x + row[1] * y + row[2]) / q
        stretches.append((abs(row[0] - p * m[2, 0]) + abs(row[1] - p * m[2, 1])) / abs(q))
    return next((side for side in (256, 128, 64, 32) if (side * np.array(stretches) <= 1024).all()), 16)


def in_perspective(m, kept, size, source_size, bias):
    def coefficient(value):
        return np.where(abs(value) >= 2.0**-40, np.clip(value, -(2.0**60), 2.0**60), 0).astype(np.float32)

    def linear(across, down, constant):
        dx, dy = (x - cx).astype(np.float32), (y - cy).astype(np.float32)
        return (coefficient(across) * dx + coefficient(constant)) + coefficient(down) * dy

    side, (y, x) = cell_side(m, kept, size), np.indices(size)
    cy, cx = (
        (at // side * side + np.minimum(at // side * side + side, n)) >> 1
        for at, n in zip((y, x), size, strict=True)
    )
    q = m[2, 0] * cx + m[2, 1] * cy + m[2, 2]
    n = 1 / (abs(q) + abs(m[2, 0]) + abs(m[2, 1]))
    r = np.float32(1) / linear(m[2, 0] * n, m[2, 1] * n, q * n)
    for row, length in zip(m, source_size[::-1], strict=False):
        p = row[0] * cx + row[1] * cy + row[2]
        origin = np.clip(np.rint(np.nan_to_num(p / q)), 0, length - 1)
        terms = row[0] - origin * m[2, 0], row[1] - origin * m[2, 1], p - origin * q
        yield PIXEL * origin + bias + np.rint(linear(*(term * (PIXEL * n) for term in terms)) * r)


@np.errstate(all="ignore")
def fixed_positions(mapping, size, source_size, bias):
    """The same in 65536ths of a pixel, as pixlane rounds and clamps them."""
    (y, x), m = np.indices(size), mapping.matrix
    if mapping.maps is not None:
        both = np.trunc(PIXEL * mapping.maps.astype(np.float64)) + bias
    elif m[2, :2].any():
        both = in_perspective(m, mapping.kept, size, source_size, bias)
    else:
        both = [np.rint(a * x) + np.rint(b * y + (c + bias)) for a, b, c in PIXEL * m[:2]]
    return [
        np.where(at > -4 * PIXEL, np.minimum(at, (n + 3) * PIXEL), -4 * PIXEL).astype(np.int64)
        for at, n in zip(both, source_size[::-1], strict=True)
    ]


# ---- Taps ----


def real_weights(t, count):
    s = 1 - t
    if count < 4:
        return [s, t][:count]
    return [
        (-0.75 * t) * s * s,
        (1.25 * t - 2.25) * t * t + 1,
        (1.25 * s - 2.25) * s * s + 1,
        (-0.75 * s) * t * t,
    ]


@dataclass
class Taps:
    """Along one axis. `weights` has a tap on its first axis, and the result's height and width after that."""

    first: np.ndarray
    weights: np.ndarray
    is_exact: np.ndarray  # The position is a pixel's centre, so that pixel is the only tap.

    def inside(self, length):
        pixels = self.first + np.arange(len(self.weights))[:, None, None]
        return (pixels >= 0) & (pixels < length)

    def any_inside(self, length):
        inside = self.inside(length)
        return np.where(self.is_exact, inside[len(inside) // 4], inside.any(0))

    def weight_inside(self, length):
        return (self.weights * self.inside(length)).sum(0)

    def summed(self, values):
        total = values[0] * self.weights[0, ..., None]
        for value, weight in zip(values[1:], self.weights[1:], strict=True):
            total = total + value * weight[..., None]
        return np.where(self.is_exact[..., None], values[len(values) // 4], total)


def precision_of(dtype):
    return np.float64 if np.dtype(dtype).name in ("int32", "float64") else np.float32


def fixed_taps(position, count, dtype):
    if count == 1:
        return Taps((position + PIXEL // 2) >> 16, np.full((1, *position.shape), WHOLE), position == position)
    first, f = (position >> 16) - count // 4, position & 65535
    if dtype != np.uint8:
        return Taps(first, np.array(real_weights((f / PIXEL).astype(precision_of(dtype)), count)), f == 0)
    if count == 2:
        return Taps(first, np.array([WHOLE - (f >> 2), f >> 2]), f >> 2 == 0)
    weights = np.rint(WHOLE * np.array(real_weights((f >> 4) / 4096, 4))).astype(np.int64)
    weights[1:3] += (WHOLE - weights.sum(0)) * np.array([f < PIXEL // 2, f >= PIXEL // 2])
    return Taps(first, weights, f >> 4 == 0)


def true_taps(position, count, length):
    position = np.clip(np.nan_to_num(position, nan=-4), -4, length + 3) + 0.5 * (count == 1)
    pixel = np.floor(position)
    t = (position - pixel) * (count > 1)
    return Taps(pixel.astype(np.int64) - count // 4, np.array(real_weights(t, count)), t == 0)


def gathered(image, x, y, border):
    """The taps of an HWC image, by row and then by column. A `border` of None replicates the edge."""
    (height, width, _), steps = image.shape, np.arange(len(x.weights))[:, None, None]
    taps = image[(y.first + steps).clip(0, height - 1)[:, None], (x.first + steps).clip(0, width - 1)]
    if border is None:
        return taps
    return np.where((y.inside(height)[:, None] & x.inside(width))[..., None], taps, border)


# ---- Samples ----


@np.errstate(all="ignore")
def fixed_samples(image, x, y, border=None):
    taps, across, down = gathered(image, x, y, border), x.weights[..., None], y.weights[..., None]
    if len(taps) == 1:
        return taps[0, 0]
    if image.dtype != np.uint8:
        sums = x.summed(y.summed(taps.astype(precision_of(image.dtype))))
        if image.dtype.kind != "f":
            sums = np.rint(sums).clip(np.iinfo(image.dtype).min, np.iinfo(image.dtype).max)
        return sums.astype(image.dtype)
    if len(taps) == 2:
        total = ((((taps * across).sum(1) + 128) >> 8) * down).sum(0)
    else:
        products = (taps * abs(down)[:, None]) >> 8
        total = ((products[1] + products[2] - products[0] - products[3]) * across).sum(0)
    return ((total + 2**19) >> 20).clip(0, 255).astype(np.uint8)


@np.errstate(all="ignore")
def true_samples(image, x, y, border=None):
    return x.summed(y.summed(gathered(image, x, y, border).astype(np.float64)))


def converted(picture, planes):
    """The integer arithmetic of px_conversion, on planes along the last axis."""

    def times(a, b):
        return hdr.times(a, np.rint(b).astype(np.int64))

    def grey(colours):
        return (colours @ PILLOW_GREY[:, None] + 2**15) >> 16

    planes = planes.astype(np.int64)
    if picture.format not in SUBSAMPLING:
        return grey(planes)
    is_sdr = picture.transfer == "sdr"
    gains, zeros = (picture if is_sdr else replace(picture, to="rgb")).conversion()
    planes = np.minimum(planes, 1023 << 6) if picture.format in DEEP_STEPS else planes << 8
    luma = times(planes[..., :1] >> 1, gains[0, 0] * 2**14) + round(
        (0.5 * is_sdr - zeros[0] * gains[0, 0]) * 64
    )
    chroma = times(planes[..., None, 1:] - 2**15, gains[:, 1:] * 2**13).sum(-1)
    if is_sdr:
        return ((luma + chroma) >> 6).clip(0, 255)
    rgb = hdr.mapped_to_the_bit(luma + chroma, picture.transfer)
    return grey(rgb) if picture.to == "gray" else rgb[..., :: -1 if picture.to == "bgr" else 1]


def as_plain_image(source):
    """An HWC array, or None for a frame whose planes are converted."""
    if not isinstance(source, Picture):
        return source
    planes = np.dstack([plane.values for plane in source.planes(repeated=True)])
    if source.format in SUBSAMPLING:
        is_plain = (
            source.color_range == "full" and source.format not in DEEP_STEPS and source.transfer == "sdr"
        )
        return planes[..., :1] if source.to == "gray" and is_plain else None
    if source.format == "gray":
        return np.broadcast_to(planes, source.shape)
    return None if source.to == "gray" else planes[..., :: -1 if source.to == "bgr" else 1]


def is_padding(mapping, size, source_size, x, y, border):
    has_taps = True if border is None else x.any_inside(source_size[1]) & y.any_inside(source_size[0])
    return ~(mapping.is_sampled(size) & has_taps)


def fixed_warp(source, size, mapping, interpolation, border):
    """Of an HWC array or a Picture: the pixels to the bit, and where padding takes their place."""
    count, dtype, source_size = TAPS[interpolation], source.dtype, source.shape[:2]
    if isinstance(source, Picture) and source.format in DEEP_STEPS:
        at_top = [plane * (256 // DEEP_STEPS[source.format]) for plane in source.samples]
        source, dtype = replace(source, samples=at_top), np.dtype(np.uint16)
    bias = 2 if count == 1 else 0 if dtype != np.uint8 else 2 if count == 2 else 8
    positions = fixed_positions(mapping, size, source_size, bias)
    x, y = (fixed_taps(at, count, dtype) for at in positions)
    padded = is_padding(mapping, size, source_size, x, y, border)
    if (image := as_plain_image(source)) is not None:
        return fixed_samples(image, x, y, border), padded
    planes = []
    for plane in source.planes(repeated=count == 1):
        moved = (
            at if step == 1 else (at >> 1) + bias // 2 - int(origin * PIXEL // 2)
            for at, step, origin in zip(positions, plane.spacing[::-1], plane.origin[::-1], strict=True)
        )
        planes.append(fixed_samples(plane.values[..., None], *(fixed_taps(at, count, dtype) for at in moved)))
    colours = converted(source, np.dstack(planes))
    if border is not None:
        x, y = (fixed_taps(at, count, np.uint8) for at in positions)
        share = (x.weight_inside(source_size[1]) * y.weight_inside(source_size[0]) + WHOLE // 2)[
            ..., None
        ] >> 14
        colours = ((share * colours + (WHOLE - share) * border + WHOLE // 2) >> 14).clip(0, 255)
    return colours.astype(np.uint8), padded


def true_warp(source, size, mapping, interpolation, border):
    """The same in float64, unrounded, at the true positions."""
    count, source_size, positions = TAPS[interpolation], source.shape[:2], true_positions(mapping, size)
    x, y = (true_taps(at, count, n) for at, n in zip(positions, source_size[::-1], strict=True))
    padded = is_padding(mapping, size, source_size, x, y, border)
    if (image := as_plain_image(source)) is not None:
        return true_samples(image, x, y, border), padded
    planes = []
    for plane in source.planes(repeated=count == 1):
        axes = zip(positions, plane.spacing[::-1], plane.origin[::-1], plane.values.shape[::-1], strict=True)
        taps = (true_taps((at - float(origin)) / step, count, n) for at, step, origin, n in axes)
        planes.append(true_samples(plane.values[..., None], *taps)[..., 0])
    colours = np.moveaxis(source.colours(np.array(planes))[0], 0, -1)
    if border is not None:
        share = (x.weight_inside(source_size[1]) * y.weight_inside(source_size[0]))[..., None]
        colours = share * colours + (1 - share) * border
    return colours, padded


# ---- Calls ----


def items_of(x, layout):
    return [x] if isinstance(x, Picture) else list(from_nchw(to_nchw(x, default_layout(x, layout)), "NHWC"))


def paired(images, mappings):
    """Each item of the result, as an image and its mapping. `mappings` is a list, or one for all."""
    if isinstance(mappings, Mapping):
        return [(image, mappings) for image in images]
    return list(zip(images * len(mappings) if len(images) == 1 else images, mappings, strict=bool(mappings)))


def warp(
    x,
    size,
    mappings,
    interpolation="bilinear",
    border="constant",
    border_value=0,
    layout=None,
    *,
    by=fixed_warp,
):
    layout = "HWC" if isinstance(x, Picture) else default_layout(x, layout)
    channels = x.shape[layout.index("C")] if "C" in layout else 1
    pixel = np.broadcast_to(np.array(border_value, x.dtype), channels)
    pairs = paired(items_of(x, layout), mappings)
    batch = np.empty((len(pairs), *size, channels), x.dtype if by is fixed_warp else np.float64)
    for item, (image, mapping) in zip(batch, pairs, strict=True):
        item[...], padded = by(image, size, mapping, interpolation, pixel if border == "constant" else None)
        item[padded] = pixel
    return from_nchw(
        to_nchw(batch, "NHWC"), layout if isinstance(mappings, Mapping) else "N" + layout.lstrip("N")
    )


def check_warp(result, x, size, transform, *, mappings_of, **options):
    """`mappings_of` reads a Transform. Floats may differ only as they do on a GPU that flushes subnormals."""
    expected = warp(x, size, mappings_of(transform), **options)
    if expected.dtype.kind != "f" or options.get("interpolation") == "nearest":
        assert_same(result, expected)
    else:
        assert_form(result, expected.shape, expected.dtype)
        flushed = 32 * np.finfo(np.float32).smallest_normal
        assert_between(result, expected - flushed, expected + flushed)
