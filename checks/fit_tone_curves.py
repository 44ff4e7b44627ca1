"""Prints the polynomials of cl/tone_curves.h, each with its largest error. Run it only to change them."""

import numpy as np

WHITE, STOP, ONE = 255 * 64, 1024, 2**15  # as in that header
PEAK = 1000 / 203


def fit(name, x, wanted, powers, weight, unit=None):
    """Lawson's reweighted least squares, which tends to the least largest error. `unit` makes it Q15."""
    terms, emphasis = np.stack([x**power for power in powers], 1), np.ones_like(x)
    for _ in range(300):
        rows = weight * np.sqrt(emphasis)
        factors = np.linalg.lstsq(terms * rows[:, None], wanted * rows, rcond=None)[0]
        errors = np.abs(terms @ factors - wanted) * weight
        emphasis *= errors / errors.max() + 1e-3
        emphasis /= emphasis.max()
    if unit:
        texts = [str(round(factor * unit)) for factor in factors]
    else:
        texts = [f"{factor / WHITE**power:.8e}f" for factor, power in zip(factors, powers, strict=True)]
    print(f"#define {name} {', '.join(texts[::-1])} /* {errors.max():.2g} */")


def main():
    signal = np.linspace(0, 1, 2001)[1:]
    root = signal ** (32 / 2523)
    light = 10000 / 203 * ((root - 107 / 128) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
    wanted = (light / signal**2) ** (1 / 8)
    # The error is relative, but matters less in the dark, where a level is a large share of the light.
    fit("PQ_CURVE", signal, wanted, range(5), 8 / wanted * np.minimum(light / 0.3, 1) ** 0.6)

    above = signal / 2
    scene = (np.exp((above + 0.5 - 0.55991073) / 0.17883277) + 0.28466892) / 12
    fit("HLG_CURVE", above, (3 * scene - (above + 0.5) ** 2) / above**2, range(4), above**2 / (3 * scene))

    fit("LOG_CURVE", signal, np.log2(1 + signal) - signal, range(1, 4), 1, STOP)

    stops = signal * np.log2(2 * PEAK)
    x, w = 2**stops - 1, 2 * PEAK - 1
    fit("KNEE_CURVE", stops / 4, np.log2(1 + x * (1 + x / w**2) / (1 + x)), range(1, 5), 1, STOP)

    level = 255 * 2 ** ((signal * ONE - (ONE - 64)) / STOP / 2.4)
    wanted = (level * 64 / ONE) ** (1 / 8)
    fit("GAMMA_CURVE", signal, wanted, range(4), 8 * level / wanted, ONE)


if __name__ == "__main__":
    main()
