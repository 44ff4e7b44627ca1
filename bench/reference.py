"""Exact results in plain NumPy, on NCHW views. No time counts until the result agrees with these."""

import numpy as np

from bench.arrays import Array, Pair

Taps = tuple[Array, Array]  # source indices and weights, both (outputs, taps)

_REACH = {"bilinear": 1, "bicubic": 2, "lanczos": 3}


def _kernel(interpolation: str, t: Array, cubic_a: float) -> Array:
    if interpolation == "bilinear":
        return 1 - t
    if interpolation == "lanczos":
        return np.sinc(t) * np.sinc(t / 3)
    inner = ((cubic_a + 2) * t - (cubic_a + 3)) * t * t + 1
    return np.where(t < 1, inner, cubic_a * (t - 1) * (t - 2) ** 2)


def nearest_taps(n: int, m: int, like_opencv: bool = False) -> Taps:
    d = np.arange(m)[:, None]
    source = (d * (1 / (m / n))).astype(np.intp) if like_opencv else (2 * d + 1) * n // (2 * m)
    return source, np.ones((m, 1))


def area_taps(n: int, m: int) -> Taps:
    start = np.arange(m)[:, None] * n
    source = start // m + np.arange(-(-n // m) + 1)
    overlap = np.minimum(start + n, (source + 1) * m) - np.maximum(start, source * m)
    return source.clip(0, n - 1), overlap.clip(0) / n


def filter_taps(n: int, m: int, interpolation: str, antialias: bool, align_corners: bool) -> Taps:
    d = np.arange(m)[:, None]
    centre = d * (n - 1) / max(m - 1, 1) if align_corners else (d + 0.5) * n / m - 0.5
    stretch = max(n / m, 1) if antialias else 1
    reach = _REACH[interpolation] * stretch
    source = np.floor(centre - reach).astype(np.intp) + 1 + np.arange(np.ceil(2 * reach), dtype=np.intp)
    distance = abs(source - centre)
    weights = _kernel(interpolation, distance / stretch, -0.5 if antialias else -0.75) * (distance < reach)
    if antialias:
        weights *= (source >= 0) & (source < n)
    return source.clip(0, n - 1), weights / weights.sum(1, keepdims=True)


def resample(x: Array, taps: Taps, axis: int) -> Array:
    source, weights = taps
    if source.shape[1] == 1:
        return x.take(source[:, 0], axis)
    along = (-1,) + (1,) * (x.ndim - 1 - axis)
    total = x.take(source[:, 0], axis) * weights[:, 0].reshape(along)
    for tap in range(1, source.shape[1]):
        total += x.take(source[:, tap], axis) * weights[:, tap].reshape(along)
    return total


def resample_like_pillow(x: Array, taps: Taps, axis: int) -> Array:
    """One of Pillow's passes: 22-bit weights, and a result rounded and clipped to uint8."""
    source, weights = taps
    weights = np.trunc(weights * 2**22 + np.copysign(0.5, weights)) / 2**22
    return np.floor(resample(x, (source, weights), axis) + 0.5).clip(0, 255).astype(np.uint8)


def _first_maxima(values: Array, places: Array, window: int, stride: int) -> tuple[Array, Array]:
    """Along the last axis."""
    taps = [np.s_[..., tap : values.shape[-1] - window + tap + 1 : stride] for tap in range(window)]
    best, where = values[taps[0]].copy(), places[taps[0]].copy()
    for tap in taps[1:]:
        np.copyto(where, places[tap], where=values[tap] > best)
        np.maximum(best, values[tap], out=best)
    return best, where


def max_pool(x: Array, window: Pair, stride: Pair, padding: Pair) -> tuple[Array, Array]:
    """The maxima, and where each lies in its plane."""
    pads = [(0, 0), (0, 0), *((pad, pad) for pad in padding)]
    values = np.pad(x.astype(np.float64), pads, constant_values=-np.inf)
    places = np.pad(np.broadcast_to(np.arange(x[0, 0].size).reshape(x.shape[2:]), x.shape), pads)
    for axis in (1, 0):  # rows first, so that the first maximum in row-major order wins
        values, places = (a.swapaxes(2, 3) for a in _first_maxima(values, places, window[axis], stride[axis]))
    return np.ascontiguousarray(values, x.dtype), np.ascontiguousarray(places)


def item_offsets(places: Array, size: Pair, channels_last: bool) -> Array:
    """Turn places within a plane into offsets within a batch item."""
    channel = np.arange(places.shape[1])[:, None, None]
    return places * len(channel) + channel if channels_last else channel * size[0] * size[1] + places


def max_unpool(values: Array, places: Array, size: Pair) -> Array:
    planes = values.shape[:2]
    result = np.zeros((*planes, size[0] * size[1]), values.dtype)
    np.put_along_axis(result, places.reshape(*planes, -1), values.reshape(*planes, -1), -1)
    return result.reshape(*planes, *size)


def clamp(exact: Array, dtype: np.dtype) -> Array:
    return exact.clip(np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else exact
