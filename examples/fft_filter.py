"""Filter through the FFT with `complex_multiply`: a wide blur, and the shift between two images.

python examples/fft_filter.py
"""

import numpy as np
from numpy.fft import irfft2, rfft2

import pixlane as px

RADIUS, SHIFT = 12, (37, 101)


def blur(planes: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Circular convolution. One spectrum is broadcast over all the planes."""
    return irfft2(px.complex_multiply(rfft2(planes), rfft2(kernel)), kernel.shape)


def find_shift(moved: np.ndarray, original: np.ndarray) -> tuple[int, int]:
    """Phase correlation: with the magnitudes divided out, the correlation is one sharp peak."""
    cross = px.complex_multiply(rfft2(moved), rfft2(original), conjugate=True)
    correlation = irfft2(cross / np.maximum(abs(cross), 1e-12), moved.shape)
    down, across = np.unravel_index(correlation.argmax(), correlation.shape)
    return int(down), int(across)


def main() -> None:
    rng = np.random.default_rng(0)
    planes = rng.random((3, 256, 384), np.float32)

    # A disc, like the blur of a lens, centred on pixel (0, 0) and wrapping round the edges.
    y, x = np.meshgrid(*(np.fft.fftfreq(n, 1 / n).round() for n in planes.shape[1:]), indexing="ij")
    disc = np.hypot(y, x) <= RADIUS
    blurred = blur(planes, (disc / disc.sum()).astype(np.float32))
    direct = sum(np.roll(planes.astype(np.float64), tap, (1, 2)) for tap in np.argwhere(disc)) / disc.sum()
    print(f"a blur of {disc.sum()} taps is within {abs(blurred - direct).max():.1e} of the direct sum")
    np.testing.assert_allclose(blurred, direct, atol=1e-5)

    moved = np.roll(planes[0], SHIFT, (0, 1)) + rng.standard_normal(planes.shape[1:], np.float32)
    found = find_shift(moved, planes[0])
    print(f"an image moved by {SHIFT} and buried in noise is found at {found}")
    np.testing.assert_equal(found, SHIFT)


if __name__ == "__main__":
    main()
