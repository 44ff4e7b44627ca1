"""Comparisons that name the first wrong element."""

import numpy as np

# An inexact product may round either way when it is this close to a rounding boundary.
ROUNDING_ALLOWANCE = 0.02

ROUND = {"nearest_even": np.rint, "nearest_up": lambda x: np.floor(x + 0.5), "to_zero": np.trunc}


def assert_form(result, shape, dtype):
    assert isinstance(result, np.ndarray), f"got a {type(result).__name__}, not an array"
    assert (result.shape, result.dtype) == (tuple(shape), dtype), (
        f"got {result.dtype}{result.shape}, expected {np.dtype(dtype)}{tuple(shape)}"
    )


def assert_all(right, **shown):
    if not right.all():
        at = tuple(int(i) for i in np.argwhere(~right)[0])
        values = ", ".join(f"{name} {np.broadcast_to(x, right.shape)[at]!r}" for name, x in shown.items())
        raise AssertionError(f"{np.count_nonzero(~right)} of {right.size} are wrong; first at {at}: {values}")


def assert_same(result, expected):
    """The same shape, dtype and bytes, NaN payloads aside."""
    assert_form(result, expected.shape, expected.dtype)
    if expected.dtype.kind == "c":
        assert_same(np.asarray(result.real), np.asarray(expected.real))
        assert_same(np.asarray(result.imag), np.asarray(expected.imag))
    else:
        bits = f"u{expected.itemsize}"
        same = result.view(bits) == expected.view(bits)
        if not same.all():
            both_nan = expected.dtype.kind == "f" and np.isnan(result) & np.isnan(expected)
            assert_all(same | both_nan, got=result, expected=expected)


@np.errstate(over="ignore")
def assert_between(result, low, high, unspecified=False):
    """`low <= result <= high`, and NaN where a bound is. A float16 may be any such value rounded once."""
    if result.dtype.kind == "f":
        stored = (np.asarray(bound).astype(result.dtype) for bound in (low, high))
        low, high = (
            np.where(np.isinf(rounded) | (result.dtype == np.float16), rounded, bound)
            for rounded, bound in zip(stored, (low, high), strict=True)
        )
    inside = (low <= result) & (result <= high)
    both_nan = np.isnan(result) & (np.isnan(low) | np.isnan(high))
    assert_all(inside | both_nan | unspecified, got=result, low=low, high=high)


def clamp(x, dtype):
    return np.clip(x, np.iinfo(dtype).min, np.iinfo(dtype).max)


def assert_rounded(result, exact, rounding="nearest_even", zero_point=0, slack=0):
    """`exact`, with NaN as 0, rounded within the allowance, then moved by the zero point and saturated."""
    exact = np.clip(np.where(np.isnan(exact), 0, exact), -(2.0**40), 2.0**40)
    allowance = ROUNDING_ALLOWANCE + slack
    low, high = (ROUND[rounding](exact + error) + zero_point for error in (-allowance, allowance))
    assert_between(result, clamp(low, result.dtype), clamp(high, result.dtype))


def dequantize(x, quant):
    x = np.asarray(x, np.float64)
    return x if quant is None else float(quant.scale) * (x - quant.zero_point)
