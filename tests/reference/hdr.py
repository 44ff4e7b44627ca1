"""PQ and HLG as BT.2100 defines them, and their mapping to SDR, in float64. Channels come last."""

import numpy as np

BT709 = [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)]
BT2020 = [(0.708, 0.292), (0.170, 0.797), (0.131, 0.046)]
D65 = (0.3127, 0.3290)
WHITE_NITS, PEAK_NITS = 203, 1000


def to_xyz(primaries):
    colours = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*primaries, D65)]).T
    return colours[:, :3] * np.linalg.solve(colours[:, :3], colours[:, 3])


def nits_of(signal, transfer):
    """The light that a display gives, in BT.2020's primaries. A signal runs from 0 to 1."""
    signal = np.clip(signal, 0, 1)
    if transfer == "pq":
        root = signal ** (32 / 2523)
        return 10000 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
    a = 0.17883277
    bright = (np.exp((signal - 0.5 + a * np.log(4 * a)) / a) + 1 - 4 * a) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    return PEAK_NITS * (scene @ to_xyz(BT2020)[1])[..., None] ** 0.2 * scene


def levels_of(light):
    """The SDR levels of light in BT.709's primaries, where 1 is 203 nits."""
    light = np.maximum(light, 0)
    largest = np.maximum(light.max(-1, keepdims=True), 0.5)
    x, w = 2 * largest - 1, 2 * PEAK_NITS / WHITE_NITS - 1
    return 255 * (light / largest * np.minimum(1, 0.5 + 0.5 * x * (1 + x / w**2) / (1 + x))) ** (1 / 2.4)


def mapped(signal, transfer):
    return levels_of(
        nits_of(signal, transfer) / WHITE_NITS @ np.linalg.solve(to_xyz(BT709), to_xyz(BT2020)).T
    )


def tolerance(levels):
    """The promise is for levels of 48 and more. Darker ones may be off by as much light as 48 may."""
    return np.where(levels >= 48, 4, (52**2.4 - 48**2.4) ** (1 / 2.4))
