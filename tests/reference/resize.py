"""Resizing as two matrix products, with sample positions in exact integers."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from .accuracy import assert_all, assert_between, assert_form, assert_same, clamp, dequantize
from .axes import default_layout, from_nchw, pair, to_nchw
from .frames import Picture
from .geometry import paired, spans

RADIUS = {"bilinear": 1, "bicubic": 2, "lanczos": 3}
MEANS = ("area", "bilinear")


def kernel(interpolation, distance, a):
    d = np.abs(distance)
    if interpolation == "bilinear":
        value = 1 - d
    elif interpolation == "bicubic":
        value = np.where(d < 1, (d - 1) * ((a + 2) * d * d - d - 1), a * (d - 1) * (d - 2) ** 2)
    else:
        value = np.sinc(d) * np.sinc(d / 3)
    return np.where(d < RADIUS[interpolation], value, 0)


def scaled_length(n, factor):
    """The output length for a factor, and the input pixels per output pixel."""
    exact = n * Fraction(float(factor))
    float_type = type(factor) if isinstance(factor, np.floating) else np.float64
    if abs(exact - round(exact)) <= 4 * float(np.spacing(float_type(float(exact)))):
        return round(exact), Fraction(n, round(exact))
    return math.floor(exact), 1 / Fraction(float(factor))


@dataclass
class Axis:
    """`m` samples of `n` pixels. The matrices have a row per output pixel and a column per input pixel."""

    n: int
    m: int
    ratio: Fraction
    sampling: str  # "center", "top_left" or "corners"
    start: Fraction = Fraction(0)  # input pixels by which every sample is moved
    skipped: int = 0  # outputs that are left out before the first

    def positions(self, offset=0):
        """The whole and fractional parts of each sample position plus `offset`."""
        step = self.step()
        start = self.start + offset + ((step - 1) / 2 if self.sampling == "center" else 0)
        unit = math.lcm(step.denominator, start.denominator)
        scaled = (np.arange(self.m, dtype=object) + self.skipped) * int(step * unit) + int(start * unit)
        return (scaled // unit).astype(np.int64), (scaled % unit / unit).astype(np.float64)

    def step(self):
        if self.sampling != "corners":
            return self.ratio
        length = self.n / self.ratio
        return (self.n - 1) / (length - 1) if length > 1 else Fraction(self.n)

    def of_plane(self, n, spacing, origin):
        """The same samples, in a plane whose pixel `i` lies at `origin + i * spacing`."""
        first = self.start + ((self.step() - 1) / 2 if self.sampling == "center" else 0)
        return Axis(n, self.m, self.step() / spacing, "top_left", (first - origin) / spacing, self.skipped)

    def nearest(self):
        return self.positions(0 if self.sampling == "top_left" else Fraction(1, 2))[0]

    def area(self):
        """Each pixel's share of each footprint, and whether it is within a pixel of that footprint."""
        whole, fraction = replace(self, sampling="top_left").positions()
        left = np.arange(self.n) - whole[:, None] - fraction[:, None]
        overlap = np.minimum(left + 1, float(self.ratio)) - np.maximum(left, 0)
        weights = np.maximum(overlap, 0)
        return weights / weights.sum(axis=1, keepdims=True), overlap >= -1

    def filter(self, interpolation, antialias, cubic_a, border):
        """Each pixel's weight, and whether it is in reach. A constant border gets what is left of 1."""
        whole, fraction = self.positions()
        widening = float(max(self.step(), 1)) if antialias else 1
        reach = RADIUS[interpolation] * widening
        margin = math.ceil(reach) + 1
        distance = np.arange(-margin, self.n + margin) - whole[:, None] - fraction[:, None]
        taps = kernel(interpolation, distance / widening, cubic_a)
        weights = taps[:, margin:-margin].copy()
        if border in ("replicate", "undefined"):
            weights[:, 0] += taps[:, :margin].sum(axis=1)
            weights[:, -1] += taps[:, -margin:].sum(axis=1)
        total = (weights if border == "exclude" else taps).sum(axis=1, keepdims=True)
        return weights / total, np.abs(distance[:, margin:-margin]) <= reach + 1


def resampled_axes(lengths, size, factor, sampling, may_copy):
    if size is None:
        scaled = [scaled_length(n, f) for n, f in zip(lengths, pair(factor), strict=True)]
    else:
        scaled = [(m, Fraction(n, m)) for n, m in zip(lengths, size, strict=True)]
    is_same_size = may_copy and all(n == m for n, (m, _) in zip(lengths, scaled, strict=True))
    return [
        Axis(n, m, Fraction(n, m) if sampling == "corners" or is_same_size else ratio, sampling)
        for n, (m, ratio) in zip(lengths, scaled, strict=True)
    ]


def tolerance(dtype, magnitude, two_taps):
    """The promised distance from the exact result. For float16 it holds before the final rounding."""
    if dtype.kind == "f":
        # Subnormals are evenly spaced: no result can be nearer than that spacing, however small the input.
        magnitude = max(magnitude, float(np.finfo(np.promote_types(dtype, np.float32)).smallest_normal))
        return magnitude * (1e-13 if dtype == np.float64 else 2e-6)
    if dtype == np.int32:
        return 1 - 1e-6
    return 0.55 if two_taps and dtype.itemsize == 1 else 0.65


@np.errstate(over="ignore")
def assert_near(result, exact, bound, unspecified=False):
    if result.dtype.kind != "f":
        exact = clamp(exact, result.dtype)
    assert_between(result, exact - bound, exact + bound, unspecified)


@dataclass
class Filter:
    interpolation: str
    antialias: bool
    cubic_a: float
    border: str
    outside: float

    def only_moves(self, axes):
        enlarges = all(axis.ratio <= 1 for axis in axes)
        return self.interpolation == "nearest" or (self.interpolation == "area" and enlarges)

    def matrices(self, axis):
        if self.interpolation == "area":
            return axis.area()
        return axis.filter(self.interpolation, self.antialias, self.cubic_a, self.border)

    def tolerance(self, dtype, magnitude=0):
        return tolerance(dtype, magnitude, self.interpolation == "bilinear" and not self.antialias)


def is_a_copy(axes):
    return all(axis.start % 1 == 0 and axis.ratio == 1 for axis in axes)


def moved(x, axes):
    rows, columns = (
        int(axis.start) + axis.skipped + np.arange(axis.m) if is_a_copy(axes) else axis.nearest()
        for axis in axes
    )
    return x[..., rows, :][..., columns]


def check_pixels(result, x, axes, how, quant, out_quant):
    unspecified, requantized = False, out_quant is not None and out_quant != quant
    if is_a_copy(axes) or how.only_moves(axes):
        exact = moved(x, axes)
        if not requantized:
            return assert_same(result, exact)
    else:
        (down, near_rows), (across, near_columns) = map(how.matrices, axes)
        broken = ~np.isfinite(x)
        x = np.where(broken, 0, x).astype(np.float64)
        # Near float64's extremes, the reference needs room for its own sums.
        unit = 8 if np.abs(x).max(initial=abs(how.outside)) > 1e307 else 1
        exact = down @ (x / unit - how.outside / unit) @ across.T + how.outside / unit
        largest = np.finfo(np.float64).max / unit
        exact = np.clip(exact, -largest, largest) * unit
        if broken.any():
            unspecified = near_rows @ broken @ near_columns.T
            tapped = (np.abs(down) > 1e-6) @ broken @ (np.abs(across) > 1e-6).T
            assert_all(~(tapped & np.isfinite(result)), got_instead_of_nan_or_infinity=result)
        if how.interpolation in MEANS and np.isfinite(how.outside):
            assert_all(np.isfinite(result) | unspecified, mean_of_finite_values=result)

    if requantized:
        return assert_requantized(result, exact, quant, out_quant, unspecified)
    bound = how.tolerance(result.dtype, np.abs(x).max(initial=abs(how.outside)))
    return assert_near(result, exact, bound, unspecified)


def assert_requantized(result, exact, quant, out_quant, unspecified=False):
    exact = dequantize(exact, quant) / float(out_quant.scale) + out_quant.zero_point
    assert_near(result, exact, 0.65 * max(float(quant.scale) / float(out_quant.scale), 1), unspecified)


def check_colours(result, picture, axes, how):
    """Each plane is filtered on its own, and converted afterwards."""
    if how.only_moves(axes):
        samples, error = [moved(plane.values, axes) for plane in picture.planes(repeated=True)], 0
    else:
        if is_a_copy(axes):
            how = Filter("bilinear", False, 0, "replicate", 0)
            axes = [replace(axis, ratio=Fraction(1), sampling="center") for axis in axes]
        samples, error = [], how.tolerance(picture.dtype)
        for plane in picture.planes(repeated=how.interpolation == "area"):
            own = map(Axis.of_plane, axes, plane.values.shape, plane.spacing, plane.origin)
            (down, _), (across, _) = map(how.matrices, axes if plane.spacing == (1, 1) else own)
            samples.append(down @ (plane.values - float(how.outside)) @ across.T + how.outside)
    assert_near(result, *picture.colours(np.array(samples), error))


def check_resize(
    result,
    x,
    size=None,
    *,
    factor=None,
    interpolation="bilinear",
    layout=None,
    sampling=None,
    align_corners=False,
    border=None,
    border_value=0,
    antialias=None,
    cubic_a=None,
    quant=None,
    out_quant=None,
    box=None,
    fit="stretch",
):
    is_picture = isinstance(x, Picture)
    layout = "HWC" if is_picture else default_layout(x, layout)
    shape = to_nchw(np.empty(x.shape, bool), layout).shape
    sampling = "corners" if align_corners else sampling or "center"
    border = border or ("exclude" if antialias else "replicate")
    cubic_a = (-0.5 if antialias else -0.75) if cubic_a is None else cubic_a
    how = Filter(interpolation, antialias, cubic_a, border, border_value if border == "constant" else 0)

    # The images that share a box are checked together.
    images, has_many = x if is_picture else to_nchw(x, layout), box is not None and np.shape(box) != (4,)
    parts = paired(images[:, None] if has_many and not is_picture else [images], box)
    whole = resampled_axes(shape[2:], size, factor, sampling, out_quant in (None, quant))
    size = [axis.m for axis in whole]
    places = [spans(shape[2:], size, fit, box=one) for _, one in parts]
    size = [span.room for span in places[0]] if places else size
    layout = "N" + layout.lstrip("N") if has_many else layout
    batch = np.empty((len(parts) if has_many else shape[0], shape[1], *size), bool)
    assert_form(result, from_nchw(batch, layout).shape, x.dtype)
    result = to_nchw(result, layout)

    for (image, _), place, part in zip(parts, places, result[:, None] if has_many else [result], strict=True):
        is_padding = np.ones(size, bool)
        if all(span.kept for span in place):
            axes = (
                whole
                if factor
                else [
                    Axis(span.n, len(span.kept), span.ratio, sampling, span.start, span.kept.start)
                    for span in place
                ]
            )
            inner = ..., *(span.target for span in place)
            is_padding[inner] = False
            if is_picture:
                check_colours(part[inner][0], image, axes, how)
            else:
                check_pixels(part[inner], image, axes, how, quant, out_quant)
        padding = part[..., is_padding]
        if out_quant not in (None, quant):
            assert_requantized(padding, border_value, quant, out_quant)
        elif padding.size:
            assert_same(padding, np.full(padding.shape, border_value, x.dtype))
