"""Every result recorded from Arm Compute Library: see data/acl/README.md."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest

import pixlane as px

FOLDER = Path(__file__).parent / "data" / "acl"
CASES = json.loads((FOLDER / "cases.json").read_text())
PLAIN_TYPES = {"U8": "uint8", "S16": "int16", "S32": "int32", "F32": "float32"}


@functools.cache
def archive(name):
    with np.load(FOLDER / name) as arrays:
        return dict(arrays)


def quant(description):
    return px.Quant(description["scale"], description["zero_point"]) if "scale" in description else None


def activation(description):
    if description is None:
        return None
    name = description["function"]
    takes_a = name in ("bounded_relu", "leaky_relu", "elu")
    takes_both = name in ("lu_bounded_relu", "linear", "tanh")
    return px.Activation(
        name, description["a"] if takes_a or takes_both else None, description["b"] if takes_both else None
    )


def window_options(params):
    top, bottom, left, right = params["padding"]
    return {name: params[name] for name in ("window", "stride", "layout")} | {
        "padding": ((top, bottom), (left, right))
    }


def scale(params, arrays):
    return px.resize(
        arrays["input"],
        **{
            name: params[name]
            for name in ("size", "interpolation", "layout", "sampling", "align_corners", "border")
        },
        border_value=params["constant"] if params["border"] == "constant" else 0,
        quant=quant(params["input"]),
        out_quant=quant(params["output"]),
    )


def upsample(params, arrays):
    return px.upsample(arrays["input"], params["stride"], layout=params["layout"])


def max_pool(params, arrays):
    values, indices = px.max_pool(
        arrays["input"], **window_options(params), ceil_mode=params["ceil"], return_indices=True
    )
    np.testing.assert_array_equal(indices, arrays["expected_indices"], strict=True)
    return values


def unpool(params, arrays):
    return px.max_unpool(
        arrays["input"],
        arrays["indices"],
        **window_options(params),
        size=params["size"],
        quant=quant(params["input"]),
    )


def multiply(params, arrays):
    if out_quant := quant(params["output"]):  # ACL rounds these to nearest, whatever it is told
        options = {"quant": (quant(params["a"]), quant(params["b"])), "out_quant": out_quant}
    else:
        options = {"dtype": PLAIN_TYPES[params["output"]["type"]], "rounding": params["rounding"]}
    return px.multiply(
        arrays["a"],
        arrays["b"],
        scale=params["scale"],
        overflow=params["overflow"],
        activation=activation(params["activation"]),
        **options,
    )


def complex_multiply(params, arrays):
    return px.complex_multiply(arrays["a"], arrays["b"], activation=activation(params["activation"]))


REPLAY = {
    replay.__name__: replay for replay in (scale, upsample, max_pool, unpool, multiply, complex_multiply)
}


def test_no_case_is_missing():
    assert len({case["id"] for case in CASES}) == 524


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_matches_acl(case):
    arrays = {name: archive(case["file"])[key] for name, key in case["arrays"].items()}
    result, expected = REPLAY[case["op"]](case["params"], arrays), arrays["expected"]
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    valid = arrays.get("valid", ...)
    for part in (np.real, np.imag):
        np.testing.assert_allclose(
            part(result[valid]).astype(np.float64), part(expected[valid]), rtol=0, atol=case["tolerance"]
        )
