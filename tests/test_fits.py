"""`Fit`, and what pads around a fitted image."""

import pickle

import numpy as np
import pytest

import pixlane as px
from arrays import MOVABLE, noise
from jobs import Job
from reference import assert_same

RGB = noise((27, 40, 3), np.uint8)
FITS = [
    px.Fit("letterbox", anchor="top_left"),
    px.Fit("letterbox", multiple=8),
    px.Fit("letterbox", grow=False, anchor="center_floor"),
    px.Fit("crop", anchor="center_floor", cover=59),
    px.Fit("crop", anchor="top_left"),
    px.Fit("stretch", cover=(51, 61)),
    px.Fit.exact((30, 70), (5, -9)),
    px.Fit.exact((9, 9), (48, 0)),
]


@pytest.mark.parametrize(
    ("input_size", "size", "fit", "resized", "corner", "result"),
    [
        ((427, 640), (224, 224), px.Fit("crop", cover=256), (256, 383), (-16, -80), (224, 224)),
        (
            (427, 640),
            (224, 224),
            px.Fit("crop", cover=256, anchor="center_floor"),
            (256, 383),
            (-16, -79),
            None,
        ),
        ((427, 640), (224, 224), px.Fit("crop", anchor="top_left"), (224, 335), (0, 0), None),
        ((427, 640), (224, 224), px.Fit("stretch", cover=(256, 235)), (256, 235), (-16, -6), None),
        ((1080, 1920), (640, 640), px.Fit("letterbox", multiple=32), (360, 640), (12, 0), (384, 640)),
        ((1080, 1920), (640, 640), px.Fit("letterbox", anchor="top_left"), (360, 640), (0, 0), None),
        ((101, 200), (640, 640), px.Fit("letterbox", grow=False), (101, 200), (269, 220), None),
        (
            (101, 200),
            (640, 640),
            px.Fit("letterbox", grow=False, multiple=32),
            (101, 200),
            (13, 12),
            (128, 224),
        ),
        ((1230, 2237), (640, 640), px.Fit.exact((351, 639)), (351, 639), (0, 0), None),
        ((10, 10), (8, 8), px.Fit.exact((5, 20), (2, -3)), (5, 20), (2, -3), None),
    ],
)
def test_familiar_fits(input_size, size, fit, resized, corner, result):
    where = px.placement(input_size, size, fit)
    assert np.multiply((where.scale_y, where.scale_x), input_size) == pytest.approx(resized)
    assert ((where.offset_y, where.offset_x), where.size) == (corner, result or size)


@pytest.mark.parametrize("function", ["resize", "preprocess"])
@pytest.mark.parametrize("fit", FITS, ids=range(len(FITS)))
@pytest.mark.parametrize("box", [None, (3.5, 2.25, 30, 31)])
def test_functions_and_pickled_operators(function, fit, box):
    padding = {"resize": {"border_value": 114}, "preprocess": {"pad_value": (1, 2, 3)}}[function]
    job = Job(function, RGB, size=(48, 56), fit=fit, box=box, **padding)
    job.assert_gives(job.run_by(pickle.loads(pickle.dumps(job.operator()))), job.check())


@pytest.mark.parametrize("name", ["stretch", "letterbox", "crop"])
def test_a_name_stands_for_its_fit(name):
    assert_same(px.preprocess(RGB, (16, 16), fit=px.Fit(name)), px.preprocess(RGB, (16, 16), fit=name))


def test_a_fit_is_a_value():
    assert len({*FITS, *pickle.loads(pickle.dumps(FITS))}) == len(FITS)
    assert px.Fit("crop", cover=[9, np.int8(9)]) == px.Fit("crop", cover=9)
    with pytest.raises(AttributeError):
        FITS[0].anchor = "center"


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "area", "lanczos"])
@pytest.mark.parametrize("antialias", [False, True])
def test_a_cut_has_the_bytes_of_the_whole(interpolation, antialias):
    options = {"interpolation": interpolation, "antialias": antialias}
    for resized in [(54, 80), (9, 20), (31, 33)]:
        cut = px.resize(RGB, (3, 2), fit=px.Fit.exact(resized, (-4, -11)), **options)
        assert_same(cut, px.resize(RGB, resized, **options)[4:7, 11:13])


@pytest.mark.parametrize("dtype", MOVABLE)
def test_labels_follow_their_image(dtype):
    labels = noise((4, 8), dtype)
    ignored = np.iinfo(dtype).max if labels.dtype.kind in "iu" else 1
    result = px.resize(labels, (16, 16), fit="letterbox", interpolation="nearest", border_value=ignored)
    expected = np.full((16, 16), ignored, dtype)
    expected[4:12] = labels.repeat(2, 0).repeat(2, 1)
    assert_same(result, expected)


def test_resize_does_not_antialias_a_crop():
    assert_same(px.resize(RGB, (9, 9), fit="crop"), px.resize(RGB, (9, 13))[:, 2:11])


@pytest.mark.parametrize(
    "output", [{}, {"dtype": "float16"}, {"dtype": "int8", "out_quant": px.Quant(0.02, -9)}]
)
def test_padding_with_the_mean_is_exactly_zero(output):
    options = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225), "pad_value": "mean"} | output
    result = Job(
        "preprocess", RGB, size=(40, 40), fit=px.Fit("letterbox", anchor="top_left"), **options
    ).check()
    assert_same(result[:, :, 27:], np.full((1, 3, 13, 40), -9 if "out_quant" in output else 0, result.dtype))


@pytest.mark.parametrize("out_layout", ["NCHW", "NHWC"])
def test_uint8_without_a_quant_gives_the_resized_pixels(out_layout):
    result = px.preprocess(
        RGB, (19, 21), dtype="uint8", fit="letterbox", pad_value=114, swap_rb=True, out_layout=out_layout
    )
    expected = px.resize(RGB[..., ::-1], (19, 21), fit="letterbox", border_value=114)[None]
    assert_same(result, expected if out_layout == "NHWC" else expected.transpose(0, 3, 1, 2))


STRIDED = px.Fit("letterbox", multiple=8)


@pytest.mark.parametrize(
    ("call", "word"),
    [
        (lambda: px.Fit("exact"), "fit"),
        (lambda: px.Fit("crop", anchor="middle"), "anchor"),
        (lambda: px.Fit("stretch", anchor="top_left"), "anchor"),
        (lambda: px.Fit("crop", multiple=8), "multiple"),
        (lambda: px.Fit("stretch", multiple=8), "multiple"),
        (lambda: px.Fit("letterbox", multiple=0), "multiple"),
        (lambda: px.Fit("letterbox", cover=8), "cover"),
        (lambda: px.Fit("crop", grow=False), "grow"),
        (lambda: px.Fit("stretch", grow=False), "grow"),
        (lambda: px.Fit.exact((0, 4)), "resized"),
        (lambda: px.preprocess(RGB, (16, 20), fit=STRIDED), "multiple"),
        (lambda: px.preprocess(RGB, (16, 16), fit=STRIDED, box=[(0, 0, 9, 9)] * 2), "multiple"),
        (lambda: px.placement((27, 40), (16, 16), STRIDED, box=[(0, 0, 9, 9)] * 2), "multiple"),
        (lambda: px.preprocess([RGB, RGB[1:]], (16, 16), fit=STRIDED), "multiple"),
        (lambda: px.preprocess(RGB, (16, 16), fit=px.Fit("crop", cover=15)), "cover"),
        (lambda: px.preprocess(RGB, (16, 16), fit=px.Fit("crop", cover=20), crop_fraction=0.9), "cover"),
        (lambda: px.resize(RGB, factor=2, fit="crop"), "size"),
        (lambda: px.resize(RGB, (9, 9), fit="letterbox", border_value=-1), "border_value"),
        (lambda: px.preprocess(RGB, (9, 9), dtype="uint8", mean=0.5), "mean"),
        (lambda: px.preprocess(RGB, (9, 9), dtype="uint8", std=0.5), "std"),
        (lambda: px.preprocess(RGB, (9, 9), dtype="uint8", scale=1), "scale"),
        (lambda: px.preprocess(RGB, (9, 9), dtype="uint8", fit="letterbox", pad_value=256), "pad_value"),
        (lambda: px.preprocess(RGB.astype("int16"), (9, 9), dtype="uint8"), "uint8"),
    ],
)
def test_refusals(call, word):
    with pytest.raises((ValueError, TypeError), match=word):
        call()


def test_a_multiple_takes_images_of_one_size_and_one_box():
    assert px.preprocess([RGB, RGB], (64, 64), fit=STRIDED).shape == (2, 3, 48, 64)
    assert px.preprocess(RGB, (64, 64), fit=STRIDED, box=[(0, 0, 5, 20)]).shape == (1, 3, 64, 16)
    for height in (9, 27, 9, 3, 27):  # the cache must not lend one size's result to another
        Job("preprocess", RGB[:height], size=(64, 64), fit=STRIDED).check()


@pytest.mark.parametrize(
    "call",
    [
        lambda **options: px.preprocess(RGB, (8, 8), **options),
        lambda **options: px.Preprocess(px.TensorInfo.of(RGB), (8, 8), **options)(RGB),
        lambda **options: px.placement((27, 40), (8, 8), **options).to_input([1, 2, 3, 4]),
    ],
)
@pytest.mark.parametrize("fit", ["stretch", "letterbox"])
def test_an_unused_crop_fraction_warns_and_changes_nothing(call, fit, recwarn):
    expected = call(fit=fit, crop_fraction=1.0)
    call(fit="crop", crop_fraction=0.875)
    assert not recwarn
    for _ in range(3):  # also once the call is cached
        with pytest.warns(UserWarning, match="crop_fraction.*fit='crop'") as caught:
            assert_same(call(fit=fit, crop_fraction=0.875), expected)
        assert [warning.filename for warning in caught] == [__file__]
