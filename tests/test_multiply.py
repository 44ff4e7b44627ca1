"""multiply and complex_multiply against the reference."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pixlane as px
from arrays import ARITHMETIC, CHANNELS, FLOATS, INTEGERS, QUANTIZED, noise, with_specials
from jobs import Job, cpu_settings
from reference import assert_same
from reference.activation import DEFAULTS
from strategies import (
    ACTIVATIONS,
    EXACT_SCALES,
    OTHER_SCALES,
    ROUNDINGS,
    complex_products,
    plain_products,
    quantized_products,
)

each_rounding = pytest.mark.parametrize("rounding", ROUNDINGS)
each_overflow = pytest.mark.parametrize("overflow", ["saturate", "wrap"])
each_activation = pytest.mark.parametrize("name", ACTIVATIONS)

QUANTS = {"quant": (px.Quant(0.02, 3), px.Quant(0.011, 100)), "out_quant": px.Quant(0.03, 17)}
TUNED = {
    "uint8": ("multiply", "uint8", "uint8", {}),
    "uint8/255": ("multiply", "uint8", "uint8", {"scale": 1 / 255}),
    "uint8*0.003": ("multiply", "uint8", "uint8", {"scale": 0.003}),
    "uint8->int16": ("multiply", "uint8", "uint8", {"dtype": "int16", "overflow": "wrap"}),
    "uint8*int16": ("multiply", "uint8", "int16", {"scale": 2**-7}),
    "int8": ("multiply", "int8", "int8", {"scale": 2**-6}),
    "uint16": ("multiply", "uint16", "uint16", {"scale": 2**-15, "rounding": "to_zero"}),
    "int16": ("multiply", "int16", "int16", {"scale": 2**-15}),
    "int16->int32": ("multiply", "int16", "int16", {"dtype": "int32"}),
    "int16 ties up": ("multiply", "int16", "int16", {"scale": 2**-15, "rounding": "nearest_up"}),
    "plain float16": ("multiply", "float16", "float16", {}),
    "float16": ("multiply", "float16", "float16", {"scale": 0.3}),
    "float32": ("multiply", "float32", "float32", {"activation": "relu"}),
    "quantized": ("multiply", "uint8", "uint8", QUANTS),
    "int32": ("multiply", "int32", "int32", {}),
    "float64": ("multiply", "float64", "float64", {"scale": 0.3}),
    "complex128": ("complex_multiply", "complex128", "complex128", {"conjugate": True}),
    "complex64": ("complex_multiply", "complex64", "complex64", {}),
}
each_tuned = pytest.mark.parametrize(("function", "dtype_a", "dtype_b", "options"), TUNED.values(), ids=TUNED)


@pytest.fixture
def exact_scales(thorough):
    return EXACT_SCALES if thorough else [1, 1 / 255, 2**-7]


def all_pairs(dtype_a, dtype_b):
    a, b = np.indices((256, 256), np.uint8)
    return a.view(dtype_a), b.view(dtype_b)


@pytest.mark.parametrize("dtype", ARITHMETIC)
@given(data=st.data())
def test_plain(dtype, data):
    data.draw(plain_products([dtype])).check()


@pytest.mark.parametrize("dtype", QUANTIZED)
@given(data=st.data())
def test_quantized(dtype, data):
    data.draw(quantized_products([dtype])).check()


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@given(data=st.data())
def test_complex(dtype, data):
    data.draw(complex_products([dtype])).check()


@pytest.mark.parametrize("dtype_b", [*ARITHMETIC, "bool"])
@pytest.mark.parametrize("dtype_a", [*ARITHMETIC, "bool"])
def test_every_pairing(dtype_a, dtype_b):
    a, b = with_specials(noise((1500,), dtype_a, 1)), with_specials(noise((1500,), dtype_b, 2), 3)
    for scale in (1, 1 / 255, 0.3):
        Job("multiply", a, b, scale=scale).check()


@pytest.mark.cpu_only  # 512 kernel builds elsewhere
@pytest.mark.parametrize("dtype", ARITHMETIC)
def test_every_pairing_into_every_type(dtype):
    for dtype_a in ARITHMETIC:
        for dtype_b in ARITHMETIC:
            a, b = with_specials(noise((300,), dtype_a, 1)), noise((300,), dtype_b, 2)
            for scale in (1, 2**-9, 1 / 255, 0.3):
                Job("multiply", a, b, scale=scale, dtype=dtype).check()


@each_tuned
def test_every_length(function, dtype_a, dtype_b, options, widths):
    a, b = noise((130,), dtype_a, 1), noise((130,), dtype_b, 2)
    for n in widths:
        Job(function, a[:n], b[-n:], **options).check()
        Job(function, a[-n:], b[n - 1 : n], **options).check()


@each_tuned
def test_common_broadcasts(function, dtype_a, dtype_b, options):
    for c in CHANNELS:
        for shape, others in [
            ((2, 5, 29, c), [(), (c,), (2, 1, 1, c), (2, 5, 29, 1), (5, 29, 1), (29, 1)]),
            ((2, c, 5, 29), [(c, 1, 1), (2, 1, 5, 29)]),
        ]:
            for other in others:
                Job(function, noise(shape, dtype_a), noise(other, dtype_b, 1), **options).check()
                Job(function, noise(other, dtype_a, 1), noise(shape, dtype_b), **options).check()


@pytest.mark.parametrize(
    ("function", "dtype", "options"),
    [
        ("multiply", "float16", {"scale": 0.3}),
        ("multiply", "float32", {"activation": "relu"}),
        ("complex_multiply", "complex64", {"conjugate": True}),
    ],
)
def test_one_factor_for_each_row(function, dtype, options, widths):
    factors = with_specials(noise((14, 1), dtype, 1))[::-2]
    for n in widths:
        rows = with_specials(noise((7, n), dtype, n), n)
        job = Job(function, rows, factors, **options)
        expected = job.check()
        job.assert_gives(job.run(out=rows), expected)


@each_tuned
def test_a_mask_of_every_length(function, dtype_a, dtype_b, options, widths):
    mask = noise((130, 1), dtype_b, 1)
    for n, channels in itertools.product(widths, (3, 4)):
        job = Job(function, noise((n, channels), dtype_a), mask[-n:], **options)
        expected = job.check()
        if expected.dtype == dtype_a:
            job.assert_gives(job.run(out=job.arrays[0]), expected)


@pytest.mark.parametrize("activation", [None, px.Activation("bounded_relu", 6)])
@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_a_quantized_factor_that_repeats_many_times(dtype, activation):
    for channels in (1, 3, 144, 1001):
        x, factors = noise((40_000 // channels, channels), dtype), noise((channels,), dtype, 1)
        for isa in px.info()["isas"]:
            with cpu_settings(isa, threads=1):  # the sanitizers' builds would cut shares too short to repeat
                Job("multiply", factors, x, activation=activation, **QUANTS).check()
        job = Job("multiply", x, factors, activation=activation, **QUANTS)
        expected = job.check()
        job.assert_gives(job.run(out=x), expected)


@pytest.mark.parametrize("scale", [0.5, 0.51, 3])
@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_quantized_products_around_the_range_of_int16(dtype, scale):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    for zeros in [(low, low), (low, high)]:
        quant = px.Quant(scale, zeros[0]), px.Quant(1, zeros[1])
        Job("multiply", *all_pairs(dtype, dtype), quant=quant, out_quant=px.Quant(1, high)).check()


@pytest.mark.parametrize("rounding", ["nearest_even", "nearest_up"])
def test_q15_ties_and_extremes(rounding):
    a = np.arange(-(2**15), 2**15, dtype=np.int16)
    b = np.array([[-(2**15)], [-(2**14)], [3 << 7], [2**14], [2**15 - 1]], np.int16)
    Job("multiply", a, b, scale=2**-15, rounding=rounding).check()


@pytest.mark.parametrize(
    ("shape_a", "shape_b"),
    [
        ((), ()),
        ((70, 1), (1, 70)),
        ((2, 1) * 4, (1, 3) * 4),
        ((0, 3), (1, 3)),
        ((4, 0), ()),
        ((1,) * 20, (5,)),
    ],
)
def test_unusual_shapes(shape_a, shape_b):
    Job("multiply", noise(shape_a, np.int16), noise(shape_b, np.int16, 1), scale=2**-8).check()
    Job("complex_multiply", noise(shape_a, np.complex64), noise(shape_b, np.complex64, 1)).check()


@each_rounding
@each_overflow
@pytest.mark.parametrize(
    "types", ["uint8 uint8 uint8", "int8 int8 int8", "uint8 uint8 int16", "uint8 int8 int16"]
)
def test_all_8_bit_pairs_at_the_exact_scales(types, overflow, rounding, exact_scales):
    *operands, dtype = types.split()
    for scale in exact_scales:
        Job(
            "multiply", *all_pairs(*operands), scale=scale, overflow=overflow, rounding=rounding, dtype=dtype
        ).check()


@each_rounding
@each_overflow
@pytest.mark.parametrize("types", ["int16 int16", "uint16 uint16", "uint8 int16", "int32 int32"])
def test_wide_integers_at_the_exact_scales(types, overflow, rounding, exact_scales):
    a, b = (noise((5000,), dtype, seed) for seed, dtype in enumerate(types.split()))
    for scale in [*exact_scales, 2**-24, 2**-31, 2**-32, 2**-40]:
        Job("multiply", a, b, scale=scale, overflow=overflow, rounding=rounding).check()


@each_rounding
@pytest.mark.parametrize("dtype", INTEGERS)
def test_other_scales(dtype, rounding):
    for scale in [*OTHER_SCALES, 1e-30, 1e30]:
        Job(
            "multiply", noise((5000,), dtype), noise((5000,), dtype, 1), scale=scale, rounding=rounding
        ).check()


@each_rounding
@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_all_quantized_pairs(dtype, rounding):
    Job("multiply", *all_pairs(dtype, dtype), rounding=rounding, **QUANTS).check()


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [
        ("nearest_even", [-2, -1, 0, 0, 1, 2]),
        ("nearest_up", [-1, -1, 0, 1, 1, 2]),
        ("to_zero", [-1, 0, 0, 0, 0, 1]),
    ],
)
def test_a_quantized_product_is_rounded_before_the_zero_point_is_added(rounding, expected):
    a, quarter = np.array([-6, -3, -2, 2, 3, 6] * 25, np.int8), px.Quant(0.25)
    result = px.multiply(
        a, np.ones_like(a), quant=(quarter, None), out_quant=px.Quant(1, 11), rounding=rounding
    )
    assert (result - 11).tolist() == expected * 25


def test_a_huge_quantized_product_saturates_with_its_own_sign():
    a, b = np.array([32767, -32768] * 35, np.int16), np.full(70, 32767, np.int16)
    result = px.multiply(a, b, quant=(px.Quant(100), px.Quant(100)), out_quant=px.Quant(1e-3))
    assert_same(result, a)


@pytest.mark.parametrize("dtype", ARITHMETIC)
@pytest.mark.parametrize(
    "scalar", [3, -2, 300, 70_001, True, 1.5, 0.1, -0.7, np.float32(2.5), np.int64(7)], ids=repr
)
def test_a_scalar_keeps_the_dtype_of_the_array(dtype, scalar):
    x = noise((3, 50), dtype)
    assert Job("multiply", x, scalar).check().dtype == dtype
    Job("multiply", scalar, x, scale=1 / 255).check()


@pytest.mark.parametrize("dtype", INTEGERS)
def test_an_integer_scalar_can_wrap(dtype):
    for scalar in (3, -5, 1001):
        Job("multiply", noise((200,), dtype), scalar, overflow="wrap").check()


@pytest.mark.parametrize("dtype", INTEGERS)
def test_nan_becomes_zero_and_infinity_saturates(dtype):
    specials = np.array([np.nan, np.inf, -np.inf, 1e30, -1e30] * 15, np.float32)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    assert px.multiply(np.ones(75, dtype), specials, dtype=dtype).tolist() == [0, high, low, high, low] * 15


def test_bool_is_a_mask():
    mask = np.array([True, False] * 40)
    assert px.multiply(np.full(80, 200, np.uint8), mask).tolist() == [200, 0] * 40


def test_float16_is_rounded_once():
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    Job("multiply", x, np.random.default_rng(0).permutation(x), scale=0.3).check()
    y = np.random.default_rng(1).permutation(x)
    with np.errstate(all="ignore"):
        assert_same(px.multiply(x, y), (x.astype(np.float32) * y).astype(np.float16))
    assert px.multiply(np.array([1000], np.float16), np.array([1000], np.float16), scale=2**-10) == 976.5


@pytest.mark.parametrize("dtype", FLOATS)
def test_floats_ignore_the_integer_policies(dtype):
    Job(
        "multiply",
        noise((99,), dtype),
        noise((99,), dtype, 1),
        scale=0.3,
        overflow="wrap",
        rounding="to_zero",
    ).check()


@each_activation
@pytest.mark.parametrize("dtype", FLOATS)
def test_activations_over_the_whole_range(dtype, name):
    magnitudes = np.concatenate(
        [np.linspace(0, 20, 4001), np.geomspace(1e-30, 1e30, 1500), np.arange(20, 800)]
    )
    with np.errstate(over="ignore"):
        x = np.concatenate([magnitudes, -magnitudes, [np.nan, np.inf, -np.inf]]).astype(dtype)
    Job("multiply", x, np.ones_like(x), activation=name).check()
    if name in DEFAULTS:
        activation = px.Activation(name, *(2.5, -0.75)[: len(DEFAULTS[name])])
        Job("multiply", x, np.ones_like(x), activation=activation).check()


@each_activation
def test_activations_act_before_quantizing(name):
    a, b = noise((3000,), np.uint8), noise((3000,), np.uint8, 1)
    Job("multiply", a, b, activation=name, **QUANTS).check()


@each_activation
def test_activations_act_on_each_complex_part(name):
    Job(
        "complex_multiply", noise((99,), np.complex64), noise((99,), np.complex64, 1), activation=name
    ).check()


def test_complex_infinities_get_no_special_treatment():
    result = px.complex_multiply(np.array([complex(np.inf, 0)], np.complex64), np.ones(1, np.complex64))
    assert_same(result, np.array([complex(np.inf, np.nan)], np.complex64))


def test_mixed_complex_types_widen():
    a, b = noise((70,), np.complex64), noise((70,), np.complex128, 1)
    Job("complex_multiply", a, b).check()
    Job("complex_multiply", b, a, conjugate=True).check()


def stored_as(order, x):
    """The same values, with the axes in memory in that order."""
    return x.transpose(order).copy().transpose(np.argsort(order))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("shape", [(37, 45), (401, 350), (190, 240, 3), (31, 70, 9), (21, 33, 5)])
def test_operands_in_any_order(shape, dtype):
    multiply = px.complex_multiply if "complex" in dtype else px.multiply
    a, b = noise(shape, dtype), noise(shape, dtype, 1)
    expected, masked = multiply(a, b), multiply(a, b[..., :1])
    for order in itertools.permutations(range(len(shape))):
        x, y = stored_as(order, a), stored_as(order, b)
        for pair in [(x, y), (x, b), (a, y), (x, np.asfortranarray(b))]:
            assert_same(multiply(*pair), expected)
        assert_same(multiply(x, y[..., :1]), masked)
        assert_same(multiply(x[::-1], y[::-1]), expected[::-1])
        assert_same(multiply(a, b, out=np.empty_like(x)), expected)
        assert_same(multiply(x, b, out=x), expected)


@each_tuned
def test_reversed_channels(function, dtype_a, dtype_b, options):
    for shape in [(1, 2, 3), (37, 45, 3), (20, 33, 4), (5, 9, 70)]:
        a, b = noise(shape, dtype_a), noise(shape, dtype_b, 1)
        job = Job(function, a[..., ::-1], b[..., ::-1], **options)
        expected = job.check()
        job.assert_gives(job.on(*(x[:, 1:] for x in job.arrays)).run(), expected[:, 1:])
        job.assert_gives(job.run(out=np.empty_like(expected)[..., ::-1]), expected)
        job.assert_gives(job.run(out=np.empty_like(expected)[::-1, ::-1]), expected)


def test_a_product_of_transposed_operands_is_in_c_order():
    x = noise((60, 70), "float32").T
    assert px.multiply(x, x).flags.c_contiguous


@each_overflow
def test_int32_products_at_the_edge_of_the_range(overflow):
    factors = np.array([1, 2, 3, 7, 255, 46340, 46341, 65535, 65536, 2**24 + 1, 2**31 - 1])
    a = np.concatenate([factors, -factors, [-(2**31)]])[:, None]
    b = np.hstack([edge // a + np.arange(-2, 3) for edge in (2**31, -(2**31), 2**32)]).clip(
        -(2**31), 2**31 - 1
    )
    Job("multiply", a.astype("int32"), b.astype("int32"), overflow=overflow).check()
