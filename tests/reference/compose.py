"""What writing to a frame means, and blending. A target is a `Picture`, whose samples give only its sizes."""

import numpy as np

from .accuracy import assert_same
from .frames import RED_AND_BLUE_SHARES, SITINGS, SUBSAMPLING

LUMA_ERROR, CHROMA_ERROR = 0.55, 0.65


def as_stored(image, target):
    """Undoes the target's turn and mirror."""
    return np.rot90(image[:, ::-1] if target.mirror else image, target.rotate // 90)


def channels_for(rgb, target):
    """The exact values of the target's channels for colours along the last axis, which may be grey."""
    r, g, b = np.moveaxis(np.broadcast_to(rgb, (*rgb.shape[:-1], 3)).astype(float), -1, 0)
    red, blue = RED_AND_BLUE_SHARES[target.matrix or "bt601"]
    y = red * r + (1 - red - blue) * g + blue * b
    if not target.matrix:
        return [y] if target.format == "gray" else [r, g, b]
    black, luma, chroma = (16, 219 / 255, 224 / 255) if target.color_range == "limited" else (0, 1, 1)
    return [black + luma * y, 128 + chroma * (b - y) / (2 - 2 * blue), 128 + chroma * (r - y) / (2 - 2 * red)]


def halved(plane, axis, taps):
    """Filters around every other pixel, by taps that start one pixel before it, and repeats the edges."""
    firsts = np.arange(0, plane.shape[axis], 2)
    return sum(weight * plane.take(firsts + step - 1, axis, mode="clip") for step, weight in enumerate(taps))


def subsampled(plane, target, sited):
    for axis, spacing in enumerate(SUBSAMPLING.get(target.format, ())):
        if spacing == 2:
            is_on_a_pixel = sited and SITINGS[target.siting][axis] == 0
            plane = halved(plane, axis, (0.25, 0.5, 0.25) if is_on_a_pixel else (0, 0.5, 0.5))
    return plane


def assert_near(samples, exact, bound):
    assert samples.shape == exact.shape
    assert (error := np.abs(samples - exact.clip(0, 255)).max(initial=0)) <= bound, f"off by {error}"


def check_encoded(samples, rgb, target):
    """`samples` are the stored planes that were made of an upright image."""
    first, *others = channels_for(as_stored(rgb, target), target)
    is_exact = not target.matrix and target.format != "gray"
    assert_near(samples[0], first, 0 if is_exact else LUMA_ERROR)
    for plane, exact in zip(samples[1:], others, strict=True):
        assert_near(plane, subsampled(exact, target, True), 0 if is_exact else CHROMA_ERROR)


def chroma_between(source, target, box):
    """Upright U and V for a bilinear stretch, with NaN for the samples that are not well inside the image."""
    size, (x0, y0, x1, y1) = source.shape[:2], box or (0, 0, *source.shape[1::-1])
    planes = []
    for given, wanted in zip(source.planes()[1:], target.planes()[1:], strict=True):
        values = given.values.astype(float)
        for axis, (start, end) in enumerate([(y0, y1), (x0, x1)]):
            step = (end - start) / target.shape[axis]
            indices = float(wanted.origin[axis]) + wanted.spacing[axis] * np.arange(wanted.values.shape[axis])
            centres = start + (indices + 0.5) * step
            positions = (centres - 0.5 - float(given.origin[axis])) / given.spacing[axis]
            lower, shape = np.floor(positions).astype(int), (-1, 1) if axis == 0 else (1, -1)
            share = positions - lower
            if box:
                share[(centres < step) | (centres > size[axis] - step) | (end <= start)] = np.nan
            before, after = (values.take(lower + tap, axis, mode="clip") for tap in (0, 1))
            values = before + (after - before) * share.reshape(shape)
        planes.append(values)
    return planes


def mixed_planes(over, under, weights, target):
    """Stored planes, where `weights` are upright. Each of `over` may have a sample for every pixel."""
    a, planes = as_stored(weights, target).astype(float), []
    for at, (top, bottom) in enumerate(zip(over, under, strict=True)):
        mean = (lambda x: subsampled(x, target, False)) if at else (lambda x: x)
        laid = mean(a * top) if top.shape == a.shape else mean(a) * top
        planes.append(((laid + (255 - mean(a)) * bottom + 127.5) // 255).astype(np.uint8))
    return planes


def matte_bytes(matte):
    if matte.dtype == np.uint8:
        return matte
    # A long double holds each product exactly, or for float64 nearly so.
    shares = np.nan_to_num(matte.astype(np.longdouble), nan=0).clip(0, 1)
    return np.floor(255 * shares + 0.5).astype(np.uint8)


def blend(foreground, background, matte, box=None, *, resize):
    size = foreground.shape[:2]
    a = resize(matte_bytes(matte), size, box=box)[..., None].astype(int)
    if np.ndim(background) > 1:
        background = np.atleast_3d(resize(background, size, layout="HWC"[: background.ndim]))
    return ((foreground * a + np.asarray(background) * (255 - a) + 127) // 255).astype(np.uint8)


def check_blend(result, *arguments, **options):
    assert_same(result, blend(*arguments, **options))
