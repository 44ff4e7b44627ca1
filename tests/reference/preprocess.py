"""Preprocessing as separate steps: resize, place, swap, normalise, store."""

import math
from fractions import Fraction

import numpy as np

from .accuracy import assert_between, assert_form, assert_rounded
from .axes import default_layout, from_nchw, to_nchw


def geometry(input_size, size, fit, crop_fraction=1):
    """The (height, width) that an image is resized to, and the (y, x) of its corner in the output."""
    if fit == "stretch":
        return tuple(size), (0, 0)
    if fit == "letterbox":
        ratio = min(Fraction(m, n) for n, m in zip(input_size, size, strict=True))
        resized = tuple(max(round(n * ratio), 1) for n in input_size)
        return resized, tuple((m - n) // 2 for n, m in zip(resized, size, strict=True))
    ratio = max(Fraction(math.floor(m / crop_fraction), n) for n, m in zip(input_size, size, strict=True))
    resized = tuple(math.floor(n * ratio) for n in input_size)
    return resized, tuple(-round((n - m) / 2) for n, m in zip(resized, size, strict=True))


def place(image, corner, size, pad_value):
    """An NCHW image on a float32 canvas, cut where it overhangs."""
    y, x = (np.arange(m) - start for m, start in zip(size, corner, strict=True))
    inside = ((y >= 0) & (y < image.shape[2]))[:, None] & ((x >= 0) & (x < image.shape[3]))
    return np.where(inside, image.take(y, 2, mode="clip").take(x, 3, mode="clip"), pad_value).astype(
        np.float32
    )


def per_channel(value):
    return np.asarray(value, np.float64).reshape(-1, 1, 1)


def check_preprocess(
    result,
    images,
    size,
    *,
    resize,
    mean=0,
    std=1,
    scale=None,
    fit="stretch",
    crop_fraction=1,
    pad_value=0,
    swap_rb=False,
    interpolation="bilinear",
    antialias=None,
    layout=None,
    dtype=None,
    out_layout="NCHW",
    out_quant=None,
):
    """`resize` is pixlane's own: preprocess promises its very values, which `check_resize` vouches for."""
    if antialias is None and fit == "crop" and interpolation not in ("nearest", "area"):
        antialias = True
    batch = []
    for image in images if isinstance(images, list) else [images]:
        image = to_nchw(image, default_layout(image, layout))
        resized_size, corner = geometry(image.shape[2:], size, fit, crop_fraction)
        resized = resize(image, resized_size, layout="NCHW", interpolation=interpolation, antialias=antialias)
        if swap_rb:
            resized = resized[:, [2, 1, 0, *range(3, resized.shape[1])]]
        batch.append(place(resized, corner, size, per_channel(pad_value)))
    gain = per_channel(1 / 255 if scale is None else scale) / per_channel(std)
    offset = -per_channel(mean) / per_channel(std)
    exact = from_nchw(np.concatenate(batch) * gain.astype(np.float32) + offset.astype(np.float32), out_layout)

    assert_form(result, exact.shape, np.dtype(dtype or np.float32))
    if out_quant is None:
        assert_between(result, exact, exact)
    else:
        assert_rounded(
            result, exact.astype(np.float64) / float(out_quant.scale), zero_point=out_quant.zero_point
        )
