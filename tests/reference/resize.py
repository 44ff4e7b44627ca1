"""Resizing as two matrix products, with sample positions in exact integers."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from .accuracy import assert_all, assert_between, assert_form, assert_same, clamp, dequantize
from .axes import default_layout, from_nchw, pair, to_nchw

RADIUS = {"bilinear": 1, "bicubic": 2, "lanczos": 3}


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
    """`n` pixels resampled to `m`. The matrices have a row per output pixel and a column per input pixel."""

    n: int
    m: int
    ratio: Fraction
    sampling: str  # "center", "top_left" or "corners"

    def positions(self, offset=0):
        """The whole and fractional parts of each sample position plus `offset`."""
        step = self.step()
        start = Fraction(offset) + ((step - 1) / 2 if self.sampling == "center" else 0)
        unit = math.lcm(step.denominator, start.denominator)
        scaled = np.arange(self.m, dtype=object) * int(step * unit) + int(start * unit)
        return (scaled // unit).astype(np.int64), (scaled % unit / unit).astype(np.float64)

    def step(self):
        if self.sampling != "corners":
            return self.ratio
        return Fraction(self.n - 1, self.m - 1) if self.m > 1 else Fraction(self.n)

    def nearest(self):
        return self.positions(0 if self.sampling == "top_left" else Fraction(1, 2))[0]

    def area(self):
        """Each pixel's share of each footprint, and whether it is within a pixel of that footprint."""
        whole, fraction = Axis(self.n, self.m, self.ratio, "top_left").positions()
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


def resampled_axes(lengths, size, factor, sampling):
    if size is None:
        scaled = [scaled_length(n, f) for n, f in zip(lengths, pair(factor), strict=True)]
    else:
        scaled = [(m, Fraction(n, m)) for n, m in zip(lengths, size, strict=True)]
    return [
        Axis(n, m, Fraction(n, m) if sampling == "corners" else ratio, sampling)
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


def assert_near(result, exact, bound, unspecified=False):
    if result.dtype.kind != "f":
        exact = clamp(exact, result.dtype)
    assert_between(result, exact - bound, exact + bound, unspecified)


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
):
    layout = default_layout(x, layout)
    x = to_nchw(x, layout)
    axes = resampled_axes(x.shape[2:], size, factor, "corners" if align_corners else sampling or "center")
    shape = (*x.shape[:2], *(axis.m for axis in axes))
    assert_form(result, from_nchw(np.empty(shape, bool), layout).shape, x.dtype)
    result = to_nchw(result, layout)
    border = border or ("exclude" if antialias else "replicate")
    cubic_a = (-0.5 if antialias else -0.75) if cubic_a is None else cubic_a
    requantized = out_quant is not None and out_quant != quant

    if shape == x.shape and not requantized:
        return assert_same(result, x)
    unspecified = False
    outside = border_value if border == "constant" else 0
    if interpolation == "nearest" or (interpolation == "area" and all(axis.m >= axis.n for axis in axes)):
        exact = x[:, :, axes[0].nearest()][..., axes[1].nearest()]
        if not requantized:
            return assert_same(result, exact)
    else:
        (down, near_rows), (across, near_columns) = (
            axis.area() if interpolation == "area" else axis.filter(interpolation, antialias, cubic_a, border)
            for axis in axes
        )
        broken = ~np.isfinite(x)
        x = np.where(broken, 0, x).astype(np.float64)
        exact = down @ (x - outside) @ across.T + outside
        if broken.any():
            unspecified = near_rows @ broken @ near_columns.T
            tapped = (np.abs(down) > 1e-6) @ broken @ (np.abs(across) > 1e-6).T
            assert_all(~(tapped & np.isfinite(result)), got_instead_of_nan_or_infinity=result)

    if requantized:
        exact = dequantize(exact, quant) / float(out_quant.scale) + out_quant.zero_point
        bound = 0.65 * max(float(quant.scale) / float(out_quant.scale), 1)
    else:
        magnitude = np.abs(x).max(initial=abs(outside))
        bound = tolerance(result.dtype, magnitude, interpolation == "bilinear" and not antialias)
    return assert_near(result, exact, bound, unspecified)
