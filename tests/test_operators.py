"""The operator classes, and the descriptions that they take."""

import copy
import functools
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pixlane as px
from arrays import noise
from jobs import EXAMPLES, OPERATORS, as_out, parts
from strategies import JOBS

each_example = pytest.mark.parametrize("job", EXAMPLES.values(), ids=EXAMPLES)


@pytest.mark.parametrize("kind", JOBS)
@given(data=st.data())
def test_an_operator_is_its_function(kind, data):
    job = data.draw(JOBS[kind])
    infos, options = job.constructor_arguments()
    assert OPERATORS[job.function].validate(*infos, **options)
    operator, expected = job.operator(), job.run()
    job.assert_gives(operator(*job.arrays), expected)
    job.assert_gives(pickle.loads(pickle.dumps(operator))(*job.arrays), expected)
    described, first = parts(operator.output_info)[0], parts(expected)[0]
    assert (described.shape, described.dtype) == (first.shape, first.dtype)


@each_example
def test_an_operator_keeps_nothing_between_runs(job):
    operator = job.operator()
    first = job.run_by(operator)
    other = job.on(job.arrays[0][::-1], *job.arrays[1:])
    out = as_out([np.ones_like(x) for x in parts(first)])
    operator(*other.arrays, out=out, **job.data())
    job.assert_gives(out, other.run())
    job.assert_gives(first, job.run())
    job.assert_gives(job.run_by(copy.deepcopy(operator)), first)


@each_example
@pytest.mark.parametrize("name", ["kernel", "output_info", "anything_else"])
def test_an_operator_is_immutable(job, name):
    with pytest.raises(AttributeError):
        setattr(job.operator(), name, None)


@each_example
def test_an_operator_refuses_arrays_that_it_was_not_built_for(job):
    operator = functools.partial(job.operator(), **job.data())
    first, *rest = job.arrays
    with pytest.raises(ValueError, match="shape"):
        operator(first[:, 1:], *rest)
    with pytest.raises(TypeError, match=first.dtype.name):
        operator(np.zeros(first.shape, f"i{first.itemsize}"), *rest)
    with pytest.raises(TypeError):
        operator(*job.arrays, first)


@each_example
def test_many_threads_may_share_an_operator(job):
    operator = functools.partial(job.operator(), **job.data())
    inputs = [(noise(job.arrays[0].shape, job.arrays[0].dtype, seed), *job.arrays[1:]) for seed in range(24)]
    with ThreadPoolExecutor(6) as pool:
        for arrays, result in zip(inputs, pool.map(lambda arrays: operator(*arrays), inputs), strict=True):
            job.assert_gives(result, job.on(*arrays).run())


def test_output_info_carries_layout_and_quantization_to_the_next_operator():
    quant, out_quant = px.Quant(0.1, 3), px.Quant(0.2, 7)
    info = px.TensorInfo((1, 8, 8, 5), "uint8", layout="NHWC", quant=quant)
    assert px.Upsample(info).output_info == px.TensorInfo((1, 16, 16, 5), "uint8", "NHWC", quant)
    assert px.MaxPool(info, 2).output_info == px.TensorInfo((1, 4, 4, 5), "uint8", "NHWC", quant)
    assert px.Resize(info, (3, 4)).output_info == px.TensorInfo((1, 3, 4, 5), "uint8", "NHWC", quant)
    assert px.Resize(info, (3, 4), out_quant=out_quant).output_info.quant == out_quant
    assert px.Multiply(info, info, out_quant=out_quant).output_info.quant == out_quant
    assert px.MaxPool(info, 3, return_indices=True).inverse().output_info == info


def test_tensor_infos_are_values():
    info = px.TensorInfo([2, 3], "uint8", "HW")
    same = px.TensorInfo.of(np.zeros((2, 3), np.uint8), "HW")
    assert info == same == pickle.loads(pickle.dumps(info))
    assert hash(info) == hash(same)
    assert info != px.TensorInfo((2, 3), np.int8, "HW")
    assert (info.shape, info.dtype, info.layout, info.quant) == ((2, 3), np.uint8, "HW", None)


@pytest.mark.parametrize(
    "value",
    [
        px.Fit("crop", anchor="center_floor", cover=59),
        px.Fit("letterbox", multiple=8, grow=False),
        px.Fit.exact((30, 70), (5, -9)),
        px.Quant(0.1, 3),
        px.TensorInfo((6, 8, 3), "uint8", "HWC", px.Quant(0.1, 3)),
        px.FrameInfo("nv12", (6, 8), "bt709", "full", rotate=90),
        px.Activation("elu", 2),
        px.Status("why"),
        px.Device(0, "Mali", "gpu", True, False, True, 2**30),
        px.placement((7, 9), (6, 6), "letterbox"),
        px.placement((7, 9), (6, 6), "crop", box=[(0.1, 0, 3, 7), (1, 1, 8, 4)]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_survives_replace_and_its_repr(value):
    for twin in (replace(value), eval(repr(value), {name: getattr(px, name) for name in px.__all__})):
        assert twin == value and hash(twin) == hash(value)
        assert getattr(twin, "size", None) == getattr(value, "size", None)  # which equality leaves out


def test_replace_changes_a_value_and_checks_it():
    assert replace(px.Fit("crop"), cover=9) == px.Fit("crop", cover=9)
    assert replace(px.Fit.exact((3, 4)), corner=(1, -2)) == px.Fit.exact((3, 4), (1, -2))
    assert replace(px.FrameInfo("rgb", (6, 8)), rotate=90).shape == (8, 6, 3)
    with pytest.raises(ValueError, match="corner means nothing"):
        replace(px.Fit("crop"), corner=(1, 1))


def test_a_quantization_scale_is_a_float32():
    assert float(px.Quant(0.1).scale) == float(np.float32(0.1))
    assert px.Quant(0.1) == px.Quant(np.float32(0.1), 0)
