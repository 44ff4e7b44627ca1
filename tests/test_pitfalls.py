"""Small cases that other libraries get wrong, with their answers worked out on paper."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pixlane as px
from arrays import ARITHMETIC, FLOATS, INTEGERS, LAYOUTS, MOVABLE, QUANTIZED, in_layout, noise
from reference import assert_same
from reference.accuracy import ROUND, clamp
from reference.axes import to_nchw
from strategies import INDEXINGS, INTERPOLATIONS

each_layout = pytest.mark.parametrize("layout", LAYOUTS)
each_interpolation = pytest.mark.parametrize("interpolation", INTERPOLATIONS)


def resize_line(values, dtype, length, **options):
    """Resizes `values` as a row and as a column, plain and with interleaved channels: one line for each."""
    line = np.array(values, dtype)
    row = px.resize(line[None], (1, length), **options)
    column = px.resize(line[:, None], (length, 1), **options)
    pixels = px.resize(line[None, :, None].repeat(3, 2), (1, length), **options)
    assert row.dtype == column.dtype == pixels.dtype == dtype
    return np.concatenate([row, column.T, pixels[0].T])


def assert_lines(lines, expected):
    assert_array_equal(lines, np.broadcast_to(np.array(expected, lines.dtype), lines.shape))


@pytest.mark.parametrize("dtype", MOVABLE)
def test_nearest_at_a_tie(dtype):
    assert_lines(resize_line([0, 1, 2, 3], dtype, 6, interpolation="nearest"), [0, 1, 1, 2, 3, 3])


@pytest.mark.parametrize("dtype", ARITHMETIC)
def test_nearest_has_no_float_error(dtype):
    assert_lines(resize_line(range(14), dtype, 2, interpolation="nearest", sampling="top_left"), [0, 7])


@pytest.mark.parametrize(("sampling", "halves"), [("center", 1), ("top_left", 0)])
def test_nearest_is_exact_for_every_pair_of_lengths(sampling, halves, widths):
    for n in widths:
        line = np.arange(n, dtype=np.uint8)[None]
        for m in widths[n % 3 :: 3]:
            result = px.resize(line, (1, m), interpolation="nearest", sampling=sampling)
            assert result[0].tolist() == [(2 * i + halves) * n // (2 * m) for i in range(m)], (n, m)


@pytest.mark.parametrize(
    ("dtype", "label"),
    [
        ("int64", 16777217),
        ("int32", 16777217),
        ("uint32", 2**32 - 1),
        ("int64", 2**53 + 1),
        ("uint64", 2**64 - 1),
    ],
)
def test_labels_never_pass_through_float(dtype, label):
    assert_lines(resize_line([label], dtype, 3, interpolation="nearest"), [label] * 3)
    assert px.upsample(np.array([[label]], dtype)).tolist() == [[label] * 2] * 2


@pytest.mark.parametrize("dtype", INTEGERS)
def test_bilinear_rounds_instead_of_truncating(dtype):
    assert_lines(resize_line([1, 2], dtype, 4), [1, 1, 2, 2])
    if np.iinfo(dtype).min < 0:
        assert_lines(resize_line([-1, -2], dtype, 4), [-1, -1, -2, -2])


@each_interpolation
@pytest.mark.parametrize("dtype", INTEGERS)
def test_flat_stays_flat(dtype, interpolation):
    variants = (
        [{}] if interpolation in ("nearest", "area") else [{}, {"antialias": True}, {"border": "exclude"}]
    )
    for value in (np.iinfo(dtype).max, np.iinfo(dtype).min, 1, 77):
        for shape, size in [
            ((3, 3), (7, 7)),
            ((41, 97, 3), (6, 13)),
            ((9, 500), (20, 3)),
            ((8, 70, 4), (4, 35)),
        ]:
            for options in variants:
                result = px.resize(np.full(shape, value, dtype), size, interpolation=interpolation, **options)
                assert_array_equal(result, value)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0, 2, 6, 8]),
        ({"sampling": "top_left"}, [0, 4, 8, 8]),
        ({"align_corners": True}, [0, 8 / 3, 16 / 3, 8]),
    ],
)
def test_sampling_rules(dtype, options, expected):
    for line in resize_line([0, 8], dtype, 4, **options):
        assert_allclose(line, np.array(expected, dtype), rtol=0, atol=8 * 2e-6)


@pytest.mark.parametrize("dtype", ARITHMETIC)
def test_area_is_a_mean(dtype):
    assert_lines(resize_line([0, 0, 0, 0, 90, 90, 90, 90], dtype, 4, interpolation="area"), [0, 0, 90, 90])


@pytest.mark.parametrize("dtype", ARITHMETIC)
def test_area_averages_one_axis_while_the_other_grows(dtype):
    x = np.array([[0, 0, 90]], dtype)
    assert_allclose(px.resize(x, (2, 1), interpolation="area"), [[30], [30]], rtol=0, atol=90 * 2e-6)
    assert_allclose(px.resize(x.T, (1, 2), interpolation="area"), [[30, 30]], rtol=0, atol=90 * 2e-6)


@each_interpolation
@pytest.mark.parametrize(
    ("dtype", "channels"), [("uint8", 129), ("int16", 129), ("float32", 129), ("uint8", 513)]
)
def test_each_of_many_channels_is_as_if_alone(dtype, channels, interpolation):
    x = noise((9, 9, channels), dtype)
    alone = [px.resize(x[..., c].copy(), (4, 4), interpolation=interpolation) for c in range(channels)]
    assert_same(px.resize(x, (4, 4), interpolation=interpolation, layout="HWC"), np.stack(alone, axis=-1))


@each_layout
def test_no_axis_vanishes(layout):
    def shape(side):
        return tuple(side if axis in "HW" else 1 for axis in layout)

    x = np.ones(shape(4), np.uint8)
    assert px.resize(x, (2, 2), layout=None if layout in ("HW", "HWC") else layout).shape == shape(2)
    assert px.resize(x, (1, 1), layout=layout).shape == shape(1)
    assert px.max_pool(x, 4, layout=layout).shape == shape(1)
    assert px.upsample(x, layout=layout).shape == shape(8)


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "float32"])
@pytest.mark.parametrize("length", [128, 20_000])
def test_positions_do_not_drift(dtype, length):
    line = [-100, 100] * (length // 2)
    lines = resize_line(line, dtype, 3 * length)
    assert_array_equal(lines[:, 376], 100)
    assert_lines(lines[:, 1::3], line)


@pytest.mark.parametrize("float_type", [float, np.float64, np.float32])
def test_a_factor_made_by_division_gives_its_length(float_type, widths):
    for n, m in [(88, 120), *((n, m) for n in widths[::3] for m in widths[::7])]:
        assert px.resize(np.zeros((1, n), np.uint8), factor=(1, float_type(m / n))).shape == (1, m)


@each_interpolation
@pytest.mark.parametrize("dtype", FLOATS)
def test_unchanged_size_changes_nothing(dtype, interpolation):
    line = [1, np.inf, 3, np.nan, -np.inf]
    assert_lines(resize_line(line, dtype, 5, interpolation=interpolation), line)


@each_interpolation
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_a_flipped_cropped_bgr_view(dtype, interpolation):
    view = noise((37, 59, 3), dtype)[::-1, 3:-3, ::-1]
    for size in [(20, 31), (74, 106)]:
        expected = px.resize(view.copy(), size, interpolation=interpolation)
        assert_same(px.resize(view, size, interpolation=interpolation), expected)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "int32"])
def test_antialias(dtype):
    assert_lines(resize_line([0, 0, 0, 255, 0, 0, 0, 0], dtype, 2, antialias=True), [46, 27])


@each_interpolation
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_a_fourth_channel_is_not_alpha(dtype, interpolation):
    pixel = np.array([200, 100, 50, 0], dtype)
    for side in (2, 3, 9):
        result = px.resize(np.tile(pixel, (4, 4, 1)), (side, side), interpolation=interpolation)
        assert_same(result, np.tile(pixel, (side, side, 1)))


@each_layout
@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_wins_a_pool(dtype, layout):
    for position in range(4):
        window = np.array([1, np.inf, 3, 2] if position != 1 else [1, 0, 3, 2], dtype)
        window[position] = np.nan
        x = in_layout(window.reshape(1, 1, 2, 2), layout)
        values, indices = px.max_pool(x, 2, layout=layout, return_indices=True)
        assert np.isnan(values.item())
        assert indices.item() == position
        assert np.isnan(px.max_pool(x, 2, layout=layout).item())


@each_layout
@pytest.mark.parametrize("indexing", INDEXINGS)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_an_odd_size_survives_the_round_trip(dtype, indexing, layout):
    for height, width in [(3, 3), (5, 8), (4, 71)]:
        x = np.zeros((1, 1, height, width), dtype)
        x[..., 1, 0] = 9
        x = in_layout(x, layout)
        pool = px.MaxPool(px.TensorInfo.of(x, layout), 2, return_indices=True, indexing=indexing)
        assert_same(pool.inverse()(*pool(x)), x)


@each_layout
@pytest.mark.parametrize(("dtype", "zero_point"), list(zip(QUANTIZED, [128, -7, 300], strict=True)))
def test_quantized_gaps_hold_the_zero_point(dtype, zero_point, layout):
    values, indices = (in_layout(np.full((1, 1, 1, 1), 2, t), layout) for t in (dtype, "uint32"))
    result = px.max_unpool(values, indices, 2, layout=layout, quant=px.Quant(0.1, zero_point))
    assert to_nchw(result, layout)[0, 0].tolist() == [[zero_point, zero_point], [2, zero_point]]


@pytest.mark.parametrize(
    ("dtype", "a", "b", "options", "expected"),
    [
        ("uint8", 200, 200, {}, 255),
        ("uint8", 200, 200, {"overflow": "wrap"}, 64),
        ("uint8", 255, 255, {"overflow": "wrap", "dtype": "int16"}, -511),
        ("int8", -128, -128, {}, 127),
        ("int8", -128, 127, {}, -128),
        ("uint16", 60000, 60000, {}, 65535),
        ("uint16", 65535, 65535, {"scale": 2**-16}, 65534),
        ("int16", -32768, -32768, {"scale": 2**-15}, 32767),
        ("int16", -32768, -32768, {"scale": 2**-15, "overflow": "wrap"}, -32768),
        ("int32", -(2**31), -(2**31), {}, 2**31 - 1),
        ("int32", 2**31 - 1, 2**31 - 1, {"overflow": "wrap"}, 1),
        ("int16", -255, 1, {"scale": 1 / 255}, -1),
        ("int32", -255, 1, {"scale": 1 / 255}, -1),
        ("int8", -85, 3, {"scale": 1 / 255, "rounding": "nearest_up"}, -1),
    ],
)
def test_overflow_and_rounding_at_every_length(dtype, a, b, options, expected, widths):
    for n in widths:
        assert px.multiply(np.full(n, a, dtype), np.full(n, b, dtype), **options).tolist() == [expected] * n


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32"])
@pytest.mark.parametrize(
    ("rounding", "expected"),
    [
        ("nearest_even", [0, 1, 0, -1, 0, 2, 0, -2]),
        ("nearest_up", [0, 1, 0, -1, 1, 2, 0, -1]),
        ("to_zero", [0, 1, 0, -1, 0, 1, 0, -1]),
    ],
)
def test_a_product_is_rounded_once(dtype, rounding, expected):
    x = np.array([1, 5, -1, -5, 2, 6, -2, -6] * 19, dtype)
    for one in (1, np.ones_like(x)):
        assert px.multiply(x, one, scale=0.25, rounding=rounding).tolist() == expected * 19


@pytest.mark.parametrize("dtype", ARITHMETIC)
@pytest.mark.parametrize("shape", [(3,), (4,), (1, 1, 3), (5, 7, 3)])
def test_a_one_element_operand_reaches_every_channel(dtype, shape):
    pixels, two = np.full(shape, 50, dtype), np.array([2], dtype)
    assert_same(px.multiply(pixels, two), np.full(shape, 100, dtype))
    assert_same(px.multiply(two, pixels), np.full(shape, 100, dtype))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_a_number_times_its_conjugate_is_real(dtype, widths):
    for n in widths:
        z = noise((n,), dtype, n)
        z[0] = 0.1 + 0.7j
        assert not px.complex_multiply(z, z.conj()).imag.any()
        assert not px.complex_multiply(z, z, conjugate=True).imag.any()


@pytest.mark.parametrize("rounding", ROUND)
def test_q15_products_round_their_ties(rounding):
    a, b = np.meshgrid(np.arange(-(2**15), 2**15, dtype=np.int16), np.int16([-(2**15), -(2**14), 3, 2**13]))
    expected = clamp(ROUND[rounding](a.astype(np.int64) * b / 2**15), np.int16).astype(np.int16)
    assert_same(px.multiply(a, b, scale=2**-15, rounding=rounding), expected)


@pytest.mark.parametrize("like", [None, "opencv"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_halving_bytes_is_a_rounded_mean_of_four(channels, like, widths):
    for width in [*widths, 9001]:
        x = noise((6, 2 * width, channels), "uint8", width)
        expected = (x.reshape(3, 2, width, 2, channels).sum((1, 3)) + 2) // 4
        assert_same(px.resize(x, (3, width), like=like), expected.astype(np.uint8))
