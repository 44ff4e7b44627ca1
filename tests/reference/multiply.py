"""Real, integer, quantized and complex products."""

import math

import numpy as np

from .accuracy import assert_between, assert_form, assert_rounded, assert_same, clamp, dequantize
from .activation import activate


def exact_divisor(scale):
    """255 or 2^k for the scales at which integer products are exact, else None."""
    if scale == 1 / 255:
        return 255
    return round(1 / scale) if scale <= 1 and math.frexp(scale)[0] == 0.5 else None


def divide(product, divisor, rounding):
    """The exactly rounded quotient of int64 values."""
    floor, remainder = np.divmod(product, divisor)
    if rounding == "to_zero":
        return floor + ((remainder > 0) & (product < 0))
    tie_goes_up = True if rounding == "nearest_up" else floor % 2 == 1
    return floor + ((2 * remainder > divisor) | ((2 * remainder == divisor) & tie_goes_up))


def result_dtype(a, b, out_quant):
    dtypes = [np.uint8 if x.dtype == bool else x.dtype for x in (a, b) if isinstance(x, np.ndarray)]
    return np.result_type(*(dtypes[:1] if out_quant else dtypes))


def as_operand(x, dtype):
    if isinstance(x, float | np.floating):
        return np.asarray(x, np.float64 if dtype in (np.float64, np.int32) else np.float32)
    return np.asarray(x)


def assert_activated(result, product, activation, precision, relative_error=0):
    """`result` is the activation of a value within `relative_error` of `product`."""
    product = np.asarray(product, np.float64)
    inputs = [product * (1 - relative_error), product * (1 + relative_error)] if relative_error else [product]
    exact, slack = activate(activation, np.stack(inputs), precision)
    if relative_error:
        slack = slack + np.finfo(precision).smallest_subnormal
    # At an infinity, a formula such as gelu's is inf * 0, though it has a limit. Either will do.
    # So will sqrt's NaN or -0.0, where a negative product is too small for `precision` to hold.
    underflows = (product != 0) & (np.abs(product) < np.finfo(precision).smallest_subnormal)
    unspecified = (np.isinf(product) | underflows) & np.isnan(exact[0])
    assert_between(result, (exact - slack).min(axis=0), (exact + slack).max(axis=0), unspecified)


@np.errstate(all="ignore")
def check_multiply(
    result,
    a,
    b,
    *,
    scale=1,
    overflow="saturate",
    rounding="nearest_even",
    activation=None,
    dtype=None,
    quant=None,
    out_quant=None,
):
    dtype = result_dtype(a, b, out_quant) if dtype is None else np.dtype(dtype)
    a, b = as_operand(a, dtype), as_operand(b, dtype)
    assert_form(result, np.broadcast_shapes(a.shape, b.shape), dtype)
    quant_a, quant_b = quant or (None, None)
    real = dequantize(a, quant_a) * dequantize(b, quant_b) * scale
    precision = np.float64 if dtype == np.float64 else np.float32

    if out_quant is not None:
        exact, slack = activate(activation, real, precision)
        step = float(out_quant.scale)
        assert_rounded(result, exact / step, rounding, out_quant.zero_point, slack / step)
    elif dtype.kind == "f":
        if quant is None and all(np.can_cast(x.dtype, precision) for x in (a, b)):
            product = (a.astype(precision) * b.astype(precision)) * precision(scale)
            assert_activated(result, product, activation, precision)
        else:  # The order of the conversions is free, and each may round.
            assert_activated(result, real, activation, precision, 4 * float(np.finfo(precision).eps))
    elif "f" not in (a.dtype.kind, b.dtype.kind) and (divisor := exact_divisor(scale)):
        exact = divide(a.astype(np.int64) * b.astype(np.int64), divisor, rounding)
        assert_same(result, np.asarray(exact if overflow == "wrap" else clamp(exact, dtype)).astype(dtype))
    else:
        assert_rounded(result, real, rounding)


@np.errstate(all="ignore")
def check_complex_multiply(result, a, b, *, conjugate=False, activation=None):
    dtype = np.result_type(a, b)
    a, b = np.asarray(a, dtype), np.asarray(b, dtype)
    assert_form(result, np.broadcast_shapes(a.shape, b.shape), dtype)
    p, q, u, v = a.real, a.imag, b.real, -b.imag if conjugate else b.imag
    assert_activated(result.real, p * u - q * v, activation, p.dtype)
    assert_activated(result.imag, p * v + q * u, activation, p.dtype)
