"""Boxes and fits, in exact fractions. A fit is a name, or anything with the attributes of a `Fit`."""

import math
from dataclasses import dataclass
from fractions import Fraction
from types import SimpleNamespace

import numpy as np

LONGEST_SIDE = 2**24


def as_fit(fit):
    if not isinstance(fit, str):
        return fit
    return SimpleNamespace(name=fit, anchor="center", multiple=None, cover=None, grow=True, corner=None)


def cover_of(fit, size, crop_fraction):
    return fit.cover or [math.floor(m / crop_fraction) for m in size]


def shortened(start, end, length, anchor):
    """The part of a side that a crop covers, in whole 4096ths of a pixel."""
    length = Fraction(max(round(length * 4096), 1), 4096)
    if anchor != "top_left":
        start += Fraction(math.floor((end - start - length) * 2048), 4096)
    return start, start + length


def resized_size(sides, size, fit, crop_fraction):
    if fit.name == "letterbox":
        ratio = min(Fraction(m) / n for n, m in zip(sides, size, strict=True))
        return tuple(max(round(n * (ratio if fit.grow else min(ratio, 1))), 1) for n in sides)
    if fit.name != "crop":
        return tuple(fit.cover or size)
    cover = cover_of(fit, size, crop_fraction)
    ratio = max(Fraction(m) / n for n, m in zip(sides, cover, strict=True))
    return tuple(math.floor(n * ratio) for n in sides)


def start_of(length, room, anchor):
    if anchor == "top_left":
        return 0
    if length <= room:
        return (room - length) // 2
    return -((length - room) // 2 if anchor == "center_floor" else round((length - room) / 2))


@dataclass
class Span:
    """Along one axis: source pixels `start` to `end`, of `n`, become `length` outputs from `corner` on."""

    n: int
    start: Fraction
    end: Fraction
    length: int
    corner: int
    room: int  # the result's side

    @property
    def ratio(self):
        return (self.end - self.start) / self.length

    @property
    def kept(self):
        """Those of the `length` outputs that are in the result, and whose centres are in the image."""
        if not self.length:
            return range(0)
        first, last = (math.ceil((edge - self.start) / self.ratio - Fraction(1, 2)) for edge in (0, self.n))
        return range(max(first, 0, -self.corner), min(last, self.length, self.room - self.corner))

    @property
    def target(self):
        return slice(self.kept.start + self.corner, self.kept.stop + self.corner)


def spans(input_size, size, fit, crop_fraction=1, box=None):
    """The vertical and the horizontal `Span`. A box that gives padding alone has lengths of 0."""
    fit = as_fit(fit)
    given = (0, 0, *input_size[::-1]) if box is None else np.asarray(box, np.float64).tolist()
    x0, y0, x1, y1 = (Fraction(round(edge * 4096), 4096) for edge in given)
    lengths = resized_size((y1 - y0, x1 - x0), size, fit, crop_fraction) if x0 < x1 and y0 < y1 else (0, 0)
    if max(lengths) > LONGEST_SIDE and box is not None:
        cover = cover_of(fit, size, crop_fraction)
        if lengths[0] > LONGEST_SIDE:
            y0, y1 = shortened(y0, y1, (x1 - x0) * cover[0] / cover[1], fit.anchor)
        else:
            x0, x1 = shortened(x0, x1, (y1 - y0) * cover[1] / cover[0], fit.anchor)
        lengths = cover
    if fit.multiple and all(lengths):
        size = [n + -n % fit.multiple for n in lengths]
    corner = fit.corner or [start_of(n, m, fit.anchor) for n, m in zip(lengths, size, strict=True)]
    return [Span(*row) for row in zip(input_size, (y0, x0), (y1, x1), lengths, corner, size, strict=True)]


def paired(images, box):
    """Each item of the result, as an image and its box."""
    if box is None or np.shape(box) == (4,):
        return [(image, box) for image in images]
    return list(zip(list(images) * (len(box) if len(images) == 1 else 1), box, strict=True))
