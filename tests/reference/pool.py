"""Upsampling, max pooling and unpooling. They only move values, so results must match byte for byte."""

import itertools

import numpy as np

from .accuracy import assert_same
from .axes import default_layout, from_nchw, pair, to_nchw


def check_upsample(result, x, factor=2, *, layout=None):
    layout = default_layout(x, layout)
    down, across = pair(factor)
    assert_same(result, x.repeat(down, layout.index("H")).repeat(across, layout.index("W")))


def window_axes(window, stride, padding):
    """(window, stride, pad before, pad after) for the height, then the width."""
    stride = window if stride is None else stride
    return [(w, s, *pair(pads)) for w, s, pads in zip(pair(window), pair(stride), pair(padding), strict=True)]


def window_starts(n, window, stride, before, after, ceil_mode):
    starts = list(range(-before, n + after - window + 1, stride))
    partial = -before + len(starts) * stride
    if ceil_mode and partial - stride + window < n + after and partial < n:
        starts.append(partial)
    return np.array(starts)


def element_indices(shape, layout, indexing):
    """The index that names each element of a tensor, both in NCHW order."""
    n, c, y, x = np.indices(shape, sparse=True)
    _, channels, height, width = shape
    if indexing == "torch":
        index = y * width + x
    elif indexing == "onnx":
        index = ((n * channels + c) * height + y) * width + x
    elif layout.endswith("C"):
        index = (y * width + x) * channels + c
    else:
        index = (c * height + y) * width + x
    return np.broadcast_to(index, shape).astype(np.uint32 if indexing == "acl" else np.int64)


def max_pool(x, window, *, stride=None, padding=0, ceil_mode=False, layout=None, indexing="acl"):
    layout = default_layout(x, layout)
    x = to_nchw(x, layout)
    names = element_indices(x.shape, layout, indexing)
    # A tap in the padding is moved to the nearest pixel, which its window holds anyway.
    rows, columns = (
        [np.clip(window_starts(n, *axis, ceil_mode) + tap, 0, n - 1) for tap in range(axis[0])]
        for n, axis in zip(x.shape[2:], window_axes(window, stride, padding), strict=True)
    )
    taps = [np.s_[:, :, row[:, None], column] for row, column in itertools.product(rows, columns)]
    values, indices = (np.stack([source[tap] for tap in taps]) for source in (x, names))
    winner = values.argmax(axis=0)[None]  # the first maximum, or the first NaN
    return tuple(from_nchw(np.take_along_axis(a, winner, 0)[0], layout) for a in (values, indices))


def check_max_pool(result, x, window, *, return_indices=False, **options):
    values, indices = max_pool(x, window, **options)
    if return_indices:
        result, result_indices = result
        assert_same(result_indices, indices)
    assert_same(result, values)


def max_unpool(
    values,
    indices,
    window,
    *,
    stride=None,
    padding=0,
    size=None,
    layout=None,
    indexing="acl",
    quant=None,
    check=True,
):
    layout = default_layout(values, layout)
    values, indices = to_nchw(values, layout), to_nchw(indices, layout).astype(np.int64)
    axes = window_axes(window, stride, padding)
    size = size or [
        (m - 1) * step + length - before - after
        for m, (length, step, before, after) in zip(values.shape[2:], axes, strict=True)
    ]
    shape = (*values.shape[:2], *size)
    names = element_indices(shape, layout, indexing).astype(np.int64)
    (height, down, top, _), (width, across, left, _) = axes

    # For each output, the last value whose window holds it and whose index names it.
    source = np.full(shape, -1)
    placed = np.zeros(values.shape, bool)
    n, c, i, j = np.indices(values.shape)
    for dy, dx in itertools.product(range(height), range(width)):
        y, x = i * down - top + dy, j * across - left + dx
        hit = (y >= 0) & (y < size[0]) & (x >= 0) & (x < size[1])
        hit[hit] = names[n[hit], c[hit], y[hit], x[hit]] == indices[hit]
        np.maximum.at(source, (n[hit], c[hit], y[hit], x[hit]), np.flatnonzero(hit))
        placed |= hit
    if check and not placed.all():
        raise IndexError("an index lies outside its window")
    gap = np.array([quant.zero_point if quant else 0], values.dtype)
    return from_nchw(np.concatenate([values.ravel(), gap])[source], layout)


def check_max_unpool(result, values, indices, window, **options):
    assert_same(result, max_unpool(values, indices, window, **options))
