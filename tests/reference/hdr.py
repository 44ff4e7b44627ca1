"""PQ and HLG as BT.2100 defines them, and their mapping to SDR, in float64. Channels come last."""

import functools
import re
from importlib.resources import files
from types import SimpleNamespace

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


# ---- To the bit, as cl/tone_curves.h states it ----


@functools.cache
def constants():
    text = re.sub(
        r"/\*.*?\*/|\\\n", "", files("pixlane.cl").joinpath("tone_curves.h").read_text(), flags=re.DOTALL
    )
    found = re.findall(r"(\w+) = ([^,\n]+)", text) + re.findall(r"#define (\w+) (.+)", text)
    return SimpleNamespace(
        **{name: eval(value.translate(str.maketrans("{}", "()", "f"))) for name, value in found}
    )


def times(a, b):
    return (a * b + 2**14) >> 15


def mapped_to_the_bit(sums, transfer):
    """From the sums of px_conversion, for red, green and blue."""

    def float_curve(factors, x):
        return functools.reduce(lambda total, factor: total * x + factor, np.float32(factors))

    def fixed_curve(factors, x):
        return functools.reduce(lambda total, factor: times(total, x) + factor, factors)

    k = constants()
    e = np.moveaxis(sums.clip(0, k.SIGNAL_WHITE), -1, 0).astype(np.float32)
    if transfer == "pq":
        r, g, b = np.square(e * np.square(np.square(float_curve(k.PQ_CURVE, e))))
    else:
        t = np.maximum(e - k.SIGNAL_WHITE // 2, 0)
        r, g, b = e * e + t * t * float_curve(k.HLG_CURVE, t)
    light = np.array([g + p * (r - g) + q * (b - g) for p, q in np.float32(k.PRIMARIES)])
    n = np.maximum((light.view(np.int32) >> 13) - k.DARKEST, 0)
    logs = n + fixed_curve(k.LOG_CURVE, (n & 1023) << 5)
    m = logs[:3].max(0)
    z = m - k.PQ_KNEE if transfer == "pq" else m - k.HLG_KNEE + times(logs[3], k.HLG_EXCESS_GAMMA)
    top = k.SDR_KNEE + np.minimum(z, 0) + fixed_curve(k.KNEE_CURVE, 8 * z.clip(0, k.KNEE_TO_PEAK))
    v = fixed_curve(k.GAMMA_CURVE, logs[:3] + top - m)
    for _ in range(3):
        v = times(v, v)
    return np.moveaxis((v + 32) >> 6, 0, -1).clip(0, 255)
