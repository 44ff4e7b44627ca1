"""Patches and bfloat16 hold the very values of a plain float32 result, moved or rounded."""

import pickle

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import shot
from jobs import KERNEL_TABLES, Job, cpu_settings
from pixlane._core.dtypes import BFLOAT16_BITS
from reference import assert_same
from reference.preprocess import in_bfloat16

PATCHES = [
    px.Patches(1),
    px.Patches(14, merge=2, repeat=2),
    px.Patches(16, order="HWC"),
    px.Patches(3, order="HWC", merge=3),
    px.Patches(63),
    px.Patches(70, repeat=3),
    px.Patches(64, order="HWC"),
]
OUTPUTS = [
    {"mean": (0.485, 0.456, 0.406), "std": 0.225},
    {"dtype": "float16", "swap_rb": True},
    {"dtype": BFLOAT16_BITS, "mean": 0.5},
    {"dtype": "int8", "out_quant": px.Quant(0.015, -14)},
    {"dtype": "uint8", "swap_rb": True},
]
SOURCES = {
    "HWC": (noise((90, 131, 3), np.uint8), {}),
    "backwards": (noise((90, 131, 3), np.uint8)[..., ::-1], {"interpolation": "bicubic"}),
    "NCHW": (noise((2, 3, 50, 61), np.uint8), {"layout": "NCHW"}),
    "boxes": (noise((90, 131, 3), np.uint8), {"box": [(3.5, 2, 60, 80), (-9, -9, 30, 20), (5, 5, 5, 5)]}),
    "nv12": (shot("nv12", (90, 132)), {}),
    "turned": (shot("i420", (90, 132), rotate=90), {}),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("patches", PATCHES, ids=repr)
def test_every_source_and_output(patches, source):
    (x, options), unit = SOURCES[source], patches.side * patches.merge
    size = (2 * unit, 3 * unit) if unit > 20 else (5 * unit, 9 * unit)
    for at, output in enumerate(OUTPUTS):
        fit = ["stretch", "letterbox"][at % 2]
        job = Job(
            "preprocess", x, size=size, out_layout=patches, fit=fit, pad_value=(9, 8, 7), **options, **output
        )
        job.assert_gives(job.run_by(job.operator()), job.check())


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("channels", [1, 4, 5])
def test_other_dtypes_and_channels(dtype, channels):
    for patches in PATCHES[1:4]:
        for layout, shape in ("HWC", (31, 40, channels)), ("CHW", (channels, 31, 40)):
            size = (patches.side * patches.merge * 2,) * 2
            x = noise(shape, dtype)
            Job(
                "preprocess", x, size=size, layout=layout, scale=0.01, fit="letterbox", out_layout=patches
            ).check()


def test_the_order_of_patches():
    ramp = np.arange(32, dtype=np.uint8).reshape(4, 8)
    merged = px.preprocess(ramp, (4, 8), dtype="uint8", out_layout=px.Patches(2, merge=2, repeat=2))[0]
    assert merged[:, 0].tolist() == [0, 2, 16, 18, 4, 6, 20, 22]
    assert merged[1].tolist() == [2, 3, 10, 11] * 2


@pytest.mark.cpu_only
def test_threads_and_strips_cut_through_patches():
    job = Job(
        "preprocess",
        noise((300, 900, 3), np.uint8),
        size=(196, 6020),
        interpolation="bicubic",
        out_layout=PATCHES[1],
    )
    with cpu_settings(threads=5):
        job.check()


@pytest.mark.parametrize("index", [np.s_[::2, 3:9, :48], np.s_[:2, :6, ::2], np.s_[2::-2, ::2, 1:49]])
def test_a_strided_out_is_filled_and_nothing_else(index):
    images, room = (
        [noise((20, 30, 3), np.uint8), noise((9, 7, 3), np.uint8)],
        np.full((4, 12, 96), 7, np.float32),
    )
    expected = room.copy()
    expected[index] = px.preprocess(images, (8, 12), out_layout=px.Patches(4))
    px.preprocess(images, (8, 12), out_layout=px.Patches(4), out=room[index])
    assert_same(room, expected)


def test_an_operator_describes_its_patches_and_pickles():
    x = noise((20, 30, 3), np.uint8)
    operator = px.Preprocess(px.TensorInfo.of(x), (28, 56), out_layout=PATCHES[1])
    assert operator.output_info == px.TensorInfo((1, 8, 1176), "float32")
    pickled = pickle.dumps(operator)
    assert b"_resample" not in pickled
    assert_same(pickle.loads(pickled)(x), operator(x))
    assert operator(x, box=[]).shape == (0, 8, 1176)


def test_refusals():
    x = noise((20, 30, 3), np.uint8)
    with pytest.raises(ValueError, match=r"size must be a multiple of side \* merge, 28"):
        px.preprocess(x, (28, 42), out_layout=PATCHES[1])
    with pytest.raises(ValueError, match="multiple"):
        px.preprocess(
            x, (8, 8), out_layout=px.Patches(2), fit=px.Fit("letterbox", multiple=2), box=(0, 0, 9, 3)
        )
    for keywords in {"side": 0}, {"side": 2, "order": "NCHW"}, {"side": 2, "order": "HWC", "repeat": 2}:
        with pytest.raises(ValueError, match=list(keywords)[-1]):
            px.Patches(**keywords)


def awkward_floats():
    """Every bfloat16, with the float32 values at and around the tie above it."""
    low = np.uint32([0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF])
    values = (np.arange(65536, dtype=np.uint32)[:, None] << 16 | low).view(np.float32).reshape(384, 1024)
    return np.where(np.abs(values) < 2.0**-126, np.float32(0), values)  # Some devices flush subnormals.


@pytest.mark.parametrize(("isa", "masked"), [table for table in KERNEL_TABLES if not table[1]])
def test_bfloat16_rounds_to_nearest_even(isa, masked, widths):
    x = awkward_floats()
    with cpu_settings(isa):
        for part in x, *(x[190:193, :n] for n in widths):
            options = {"size": part.shape, "scale": 1}
            result = px.preprocess(part, dtype=BFLOAT16_BITS, **options)
            assert_same(result, in_bfloat16(px.preprocess(part, **options)))


@pytest.mark.cpu_only
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_bfloat16_has_the_sign_of_a_float32_zero(dtype):
    job = Job("preprocess", np.array([[-0.0, 0.0]], dtype), size=(1, 2), scale=1, dtype=BFLOAT16_BITS)
    assert_same(job.check(), in_bfloat16(px.preprocess(job.arrays[0], (1, 2), scale=1)))


@pytest.mark.peers
def test_bfloat16_is_that_of_ml_dtypes_and_torch():
    import torch
    from ml_dtypes import bfloat16

    x = np.nan_to_num(awkward_floats(), posinf=np.inf, neginf=-np.inf)
    options = {"size": (400, 1024), "fit": "letterbox", "pad_value": 1 / 3, "scale": 1}
    singles = px.preprocess(x, **options)
    assert_same(px.preprocess(x, dtype=bfloat16, **options), singles.astype(bfloat16))
    assert_same(px.preprocess(x, out=np.empty(singles.shape, bfloat16), **options), singles.astype(bfloat16))
    for dtype in None, bfloat16:
        out = torch.zeros((1, 1, 400, 1030), dtype=torch.bfloat16)[..., 3:-3]
        assert px.preprocess(x, dtype=dtype, out=out, **options) is out
        assert torch.equal(out, torch.from_numpy(singles).bfloat16())
    with pytest.raises(TypeError, match="out must have dtype float32"):
        px.preprocess(x, dtype="float32", out=out, **options)


def test_an_out_of_floats_decides_the_dtype():
    x, out = noise((20, 30, 3), np.uint8), np.empty((1, 3, 8, 8), np.float16)
    assert_same(px.preprocess(x, (8, 8), out=out), px.preprocess(x, (8, 8), dtype="float16"))
    with pytest.raises(TypeError, match="out must have dtype float32"):
        px.preprocess(x, (8, 8), out=np.empty(out.shape))
    with pytest.raises(TypeError, match="out must have dtype float32"):
        px.preprocess(x, (8, 8), out=np.empty(out.shape, np.uint8))
