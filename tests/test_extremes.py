"""A mean of finite floats is finite, even at the ends of the dtype's range."""

import numpy as np
import pytest

import pixlane as px
from arrays import FLOATS, noise
from jobs import Job, cpu_settings
from reference import assert_same

MEANS = {
    "area": {"interpolation": "area"},
    "bilinear": {},
    "antialias": {"antialias": True},
    "replicate": {"antialias": True, "border": "replicate"},
}
SIZES = [(1, 1), (3, 7), (10, 13), (23, 90), (29, 31), (53, 17), (75, 131)]
each_mean = pytest.mark.parametrize("options", MEANS.values(), ids=MEANS)
each_float = pytest.mark.parametrize("dtype", FLOATS)


def raster(shape, dtype):
    """Noise with a region of no-data, a region of the largest value, and a few values that are not finite."""
    x = noise(shape, dtype)
    x[3:30, 2:35], x[25:, 40:] = np.finfo(dtype).min, np.finfo(dtype).max
    x[0, 60], x[39, 0], x[10, 10] = np.nan, -np.inf, np.inf
    return x


@each_mean
@each_float
@pytest.mark.parametrize("end", ["min", "max"])
def test_a_flat_image_stays_flat(end, dtype, options):
    value = getattr(np.finfo(dtype), end)
    x = np.full((41, 67), value)
    for size in SIZES:
        np.testing.assert_allclose(px.resize(x, size, **options), value, rtol=2e-6)
        np.testing.assert_allclose(px.resize(x, size, box=[(1.3, 2.1, 60, 39)], **options), value, rtol=2e-6)


@each_float
@pytest.mark.parametrize("antialias", [False, True])
def test_so_does_one_with_a_constant_border(dtype, antialias):
    value = np.finfo(dtype).min
    options = {"border": "constant", "border_value": float(value), "antialias": antialias}
    for size in SIZES:
        np.testing.assert_allclose(px.resize(np.full((41, 67), value), size, **options), value, rtol=2e-6)


@each_mean
@each_float
@pytest.mark.parametrize("channels", [1, 3, 32])
def test_means_beside_missing_data_are_accurate(channels, dtype, options):
    for size in SIZES:
        Job("resize", raster((41, 67, channels), dtype), size=size, layout="HWC", **options).check()


@pytest.mark.parametrize("name", ["area", "bilinear", "antialias"])
def test_preprocess_normalises_a_finite_mean(name):
    x = np.full((41, 67, 3), np.finfo(np.float32).min) * np.float32([1, 0.5, -1])
    for size in SIZES:
        result = px.preprocess(x, size, scale=2.0**-128, swap_rb=True, out_layout="NHWC", **MEANS[name])
        np.testing.assert_allclose(result, np.broadcast_to([1, -0.5, -1], result.shape), rtol=2e-6)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_the_lowest_finite_score_beats_minus_infinity(dtype):
    scores = np.full((2, 9, 11), -np.inf, dtype)
    scores[1] = np.finfo(dtype).min
    for size in SIZES:
        assert (px.resize_argmax(scores, size, layout="CHW") == 1).all()


@pytest.mark.cpu_only
@each_mean
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("isa", px.info()["isas"])
def test_the_bytes_depend_on_neither_threads_nor_strides(dtype, options, isa):
    x = np.tile(raster((41, 67, 3), dtype), (9, 5, 1))
    planes = np.ascontiguousarray(np.moveaxis(np.tile(x[:12, :9], 11), 2, 0))
    for size in [(100, 131), (500, 77)]:
        with cpu_settings("portable", threads=1):
            expected = px.resize(x, size, **options)
            small = px.resize(np.moveaxis(planes, 0, 2).copy(), (5, 7), layout="HWC", **options)
        with cpu_settings(isa, threads=5):
            for view in (x, np.asfortranarray(x), x[..., ::-1].copy()[..., ::-1], x[:, ::-1].copy()[:, ::-1]):
                assert_same(px.resize(view, size, **options), expected)
            assert_same(np.moveaxis(px.resize(planes, (5, 7), layout="CHW", **options), 0, 2), small)
