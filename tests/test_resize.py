"""resize against the reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pixlane as px
from arrays import ARITHMETIC, CHANNELS, FLOATS, MOVABLE, QUANTIZED, noise, tensor, with_specials
from jobs import Job
from reference import assert_same
from strategies import BORDERS, FILTERS, INTERPOLATIONS, SAMPLINGS, resizes, seeds

METHODS = {name: {"interpolation": name} for name in INTERPOLATIONS} | {
    f"{name}_antialias": {"interpolation": name, "antialias": True} for name in FILTERS
}
each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


@pytest.mark.parametrize("dtype", ARITHMETIC)
@pytest.mark.parametrize(
    "interpolations", [["bilinear"], ["area", "bicubic", "lanczos"]], ids=["bilinear", "wide"]
)
@given(data=st.data())
def test_filters(interpolations, dtype, data):
    data.draw(resizes(interpolations, [dtype], quantized=False)).check()


@given(resizes(["nearest"], quantized=False))
def test_nearest_copies_bytes(job):
    job.on(with_specials(job.arrays[0])).check()


@pytest.mark.parametrize("dtype", QUANTIZED)
@given(data=st.data())
def test_quantized(dtype, data):
    data.draw(resizes(dtypes=[dtype], quantized=True)).check()


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32"])
def test_bilinear_at_every_width(dtype, channels, widths):
    for n in widths:
        x = tensor("HWC", (4, n), dtype, channels, seed=n)
        Job("resize", x, size=(8, 2 * n)).check()
        Job("resize", x, size=(5, 131 - n)).check()
        Job("resize", np.hstack([x, x[::-1]]), size=(2, n)).check()  # an exact halving


@each_method
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_every_width(dtype, method, widths):
    for n in widths:
        x = tensor("HWC", (7, n), dtype, channels=1 + n % 4, seed=n)
        Job("resize", x, size=(5, 131 - n), **method).check()


@each_method
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "float32"])
def test_channel_counts(dtype, method):
    for channels in CHANNELS:
        x = tensor("NHWC", (6, 22), dtype, channels, batch=2)
        for size in [(12, 44), (3, 11), (9, 13)]:
            Job("resize", x, size=size, layout="NHWC", **method).check()


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "float16", "float32"])
@pytest.mark.parametrize("interpolation", ["nearest", "bilinear"])
def test_pixels_of_several_vectors(interpolation, dtype):
    for channels in (127, 128, 129, 200, 256, 321):
        x = tensor("HWC", (4, 5), dtype, channels, seed=channels)
        Job("resize", x, size=(9, 7), layout="HWC", interpolation=interpolation).check()


@each_method
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_rows_a_power_of_two_apart(dtype, method):
    """They would evict each other from the cache, so fewer are taken at a time, or they are copied first."""
    width = 4096 // np.dtype(dtype).itemsize
    Job("resize", noise((70, width), dtype), size=(90, 100), **method).check()
    Job("resize", noise((50, 300), dtype), size=(70, width), **method).check()


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_a_tall_filter_over_long_rows(dtype):
    for width in (700, 1153):
        Job("resize", noise((200, width), dtype), size=(9, width - 99), antialias=True).check()


@pytest.mark.parametrize("dtype", MOVABLE)
def test_nearest_in_every_type(dtype):
    for channels in CHANNELS:
        x = with_specials(tensor("HWC", (4, 70), dtype, channels))
        for size in [(8, 140), (2, 35), (5, 99), (3, 9)]:
            Job("resize", x, size=size, layout="HWC", interpolation="nearest").check()


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("interpolation", FILTERS)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_borders_of_images_smaller_than_the_filter(dtype, interpolation, border):
    options = {"interpolation": interpolation, "border": border, "border_value": 200 * (border == "constant")}
    for shape, size in [
        ((1, 1), (3, 4)),
        ((2, 3), (1, 1)),
        ((2, 5), (4, 10)),
        ((6, 4), (3, 2)),
        ((7, 1), (2, 9)),
    ]:
        for sampling in SAMPLINGS[1:]:
            for antialias in (False, True):
                Job(
                    "resize", noise(shape, dtype), size=size, antialias=antialias, **options, **sampling
                ).check()


@each_method
@pytest.mark.parametrize("dtype", ARITHMETIC)
def test_extreme_ratios(dtype, method):
    long = noise((3, 50_000), dtype)
    # Off-centre values, so that the rounding errors of a long sum do not cancel.
    long = long / 16 + 7 if dtype in FLOATS else long | np.array(np.iinfo(dtype).max // 2 + 1, dtype)
    Job("resize", long, size=(2, 2), **method).check()
    Job("resize", long.T.copy(), size=(2, 2), **method).check()
    Job("resize", long.reshape(1, -1, 3), size=(2, 2), **method).check()


@each_method
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_extreme_enlargement(dtype, method):
    for size in [(1, 50_000), (50_000, 1)]:
        Job("resize", noise((2, 2), dtype), size=size, **method).check()


@each_method
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "int32"])
def test_overshoot_is_clipped_only_at_the_end(dtype, method):
    x = np.where(noise((40, 90), bool), np.iinfo(dtype).max, np.iinfo(dtype).min).astype(dtype)
    for size in [(93, 211), (31, 67), (13, 200), (100, 11)]:
        Job("resize", x, size=size, **method).check()


@each_method
@pytest.mark.parametrize(
    ("dtype", "unit"), [("float16", 1e-5), ("float16", 3e3), ("float32", 1e-30), ("float32", 1e36)]
)
def test_tiny_and_huge_floats(dtype, unit, method):
    x = (noise((20, 50), np.float64) * unit).astype(dtype)
    for size in [(33, 71), (3, 4)]:
        Job("resize", x, size=size, **method).check()


@pytest.mark.parametrize("interpolation", ["area", *FILTERS])
@given(data=st.data(), seed=seeds)
def test_nan_and_infinity_stay_near(interpolation, data, seed):
    job = data.draw(resizes([interpolation], FLOATS))
    x, rng = job.arrays[0], np.random.default_rng(seed)
    x.flat[rng.integers(x.size, size=2)] = rng.choice([np.nan, np.inf, -np.inf], 2)
    job.check()


@each_method
@pytest.mark.parametrize("size", [(48, 48), (12, 12), (37, 17), (5, 7)])
def test_a_nan_near_an_edge_stays_near(size, method):
    x = noise((24, 24, 24), np.float32)
    x[range(24), range(24), range(24)] = np.nan
    Job("resize", x, size=size, layout="CHW", **method).check()
    Job("resize", x, size=size, layout="HWC", **method).check()


@pytest.mark.parametrize(
    ("length", "factor", "expected"),
    [(10, 0.25, 2), (7, 1.5, 10), (10, 0.3, 3), (100, 0.29, 29), (5, 1.99, 9)],
)
def test_the_length_for_a_factor(length, factor, expected):
    assert px.resize(np.zeros((length, length), np.uint8), factor=factor).shape == (expected, expected)


def test_a_factor_sets_the_sampling_ratio_unless_corners_align():
    ramp = np.arange(5, dtype=np.float32)[None]
    assert px.resize(ramp, factor=(1, 0.5)).tolist() == [[0.5, 2.5]]
    assert px.resize(ramp, (1, 2)).tolist() == [[0.75, 3.25]]
    assert px.resize(ramp, factor=(1, 0.5), align_corners=True).tolist() == [[0, 4]]


@each_method
def test_the_same_size_gives_a_copy(method):
    x = noise((9, 9, 3), np.uint8)
    for target in ({"size": (9, 9)}, {"factor": 1}, {"factor": 1.05}):
        result = px.resize(x, **target, **method)
        assert_same(result, x)
        assert not np.shares_memory(result, x)


@each_method
def test_the_same_size_is_still_requantized(method):
    x = np.array([[10, 14, 110, 250]], np.uint8)
    result = px.resize(x, x.shape, quant=px.Quant(0.5, 10), out_quant=px.Quant(0.25, 3), **method)
    assert result.tolist() == [[3, 11, 203, 255]]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
def test_many_small_planes(dtype, interpolation):
    x = noise((2, 70, 7, 6), dtype)
    for size in [(14, 12), (3, 5)]:
        assert (
            Job("resize", x, size=size, layout="NCHW", interpolation=interpolation).check().flags.c_contiguous
        )


def test_a_factor_that_keeps_the_size_copies_unless_it_requantizes():
    x, quants = np.uint8([[0, 100, 200, 50]]), {"quant": px.Quant(1), "out_quant": px.Quant(1, 1)}
    assert Job("resize", x, factor=(1, 1.2)).check().tolist() == x.tolist()
    assert Job("resize", x, factor=(1, 1.2), **quants).check().tolist() == [[1, 76, 159, 139]]
