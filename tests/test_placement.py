"""Where preprocess puts an image, and the way back for boxes."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pixlane as px
from reference import assert_same
from reference.preprocess import geometry
from strategies import FITS, pairs, pick


@pytest.mark.parametrize(
    ("input_size", "size", "fit", "crop_fraction", "expected"),
    [
        ((480, 640), (240, 160), "stretch", 1, (0.25, 0.5, 0, 0)),
        ((1080, 1920), (640, 640), "letterbox", 1, (1 / 3, 1 / 3, 0, 140)),
        ((427, 640), (320, 320), "letterbox", 1, (0.5, 214 / 427, 0, 53)),
        ((375, 500), (224, 224), "crop", 0.875, (341 / 500, 256 / 375, -58, -16)),
        ((227, 224), (224, 224), "crop", 1, (1, 1, 0, -2)),
    ],
)
def test_placement_of_familiar_sizes(input_size, size, fit, crop_fraction, expected):
    where = px.placement(input_size, size, fit, crop_fraction)
    assert (where.scale_x, where.scale_y, where.offset_x, where.offset_y) == pytest.approx(expected)


@pytest.mark.parametrize("fit", FITS)
@given(
    input_size=pairs(st.integers(1, 3000)), size=pairs(st.integers(1, 700)), fraction=pick([1, 0.875, 0.95])
)
def test_placement(fit, input_size, size, fraction):
    fraction = fraction if fit == "crop" else 1
    (height, width), corner = geometry(input_size, size, fit, fraction)
    where = px.placement(input_size, size, fit, fraction)
    assert (where.scale_y, where.scale_x) == pytest.approx((height / input_size[0], width / input_size[1]))
    assert (where.offset_y, where.offset_x) == corner


def test_a_placement_cannot_be_unpacked_in_the_wrong_order():
    with pytest.raises(TypeError):
        _, _, _, _ = px.placement((10, 20), (8, 8), "letterbox")


def test_boxes_map_back_and_are_clipped():
    where = px.placement((1080, 1920), (640, 640), "letterbox")
    boxes = np.array([[100, 200, 300, 400], [-5, 0, 700, 640]], np.float32)
    before = boxes.copy()
    np.testing.assert_allclose(where.to_input(boxes), [[300, 180, 900, 780], [0, 0, 1920, 1080]], rtol=1e-6)
    np.testing.assert_allclose(where.to_input([100, 200, 300, 400]), [300, 180, 900, 780], rtol=1e-6)
    assert where.to_input(np.empty((0, 4))).shape == (0, 4)
    assert_same(boxes, before)


LETTERBOX = px.placement((1080, 1920), (640, 640), "letterbox")


def test_boxes_map_forward_and_are_clipped():
    result = LETTERBOX.to_output([[300, 180, 900, 780], [-30, -900, 3000, 3000]])
    np.testing.assert_allclose(result, [[100, 200, 300, 400], [0, 0, 640, 640]])


def test_points_are_not_clipped():
    outputs, inputs = [[[100, 200], [-5, 700]]], [[[300, 180], [-15, 1680]]]
    np.testing.assert_allclose(LETTERBOX.points_to_input(outputs), inputs)
    np.testing.assert_allclose(LETTERBOX.points_to_output(inputs), outputs)


@pytest.mark.parametrize("method", ["to_input", "to_output", "points_to_input", "points_to_output"])
def test_further_columns_pass_through(method):
    rows, width = np.float32([[100, 200, 300, 400, -0.9, 7000]] * 2), 2 if "points" in method else 4
    mapped = getattr(LETTERBOX, method)
    assert_same(mapped(rows), np.hstack([mapped(rows[:, :width]), rows[:, width:]]))


def test_the_size_is_optional_and_not_compared():
    assert LETTERBOX.size == pickle.loads(pickle.dumps(LETTERBOX)).size == (640, 640)
    assert px.Placement(1 / 3, 1 / 3, 0, 140, (1080, 1920)) == LETTERBOX


@pytest.mark.parametrize("fit", [*FITS, px.Fit("letterbox", multiple=4), px.Fit.exact((30, 11), (-4, 3))])
@pytest.mark.parametrize("box", [None, (4.3, 5.1, 33.7, 20.2)])
def test_a_placement_says_where_each_output_came_from(fit, box):
    centres = np.dstack(np.meshgrid(np.arange(50), np.arange(30))) + 0.5
    sampled = px.resize(centres, (16, 20), fit=fit, box=box, border_value=np.nan)
    where = px.placement((30, 50), (16, 20), fit, box=box)
    expected = np.clip(where.points_to_input(centres[: where.size[0], : where.size[1]]), 0.5, (49.5, 29.5))
    is_image = ~np.isnan(sampled)
    assert is_image.mean() > 0.3
    np.testing.assert_allclose(sampled[is_image], expected[is_image])


def test_the_box_of_the_whole_image_in_a_map():
    np.testing.assert_allclose(LETTERBOX.box_in((160, 80)), [0, 35, 80, 125])
    crop = px.placement((100, 200), (50, 50), "crop")
    np.testing.assert_allclose(crop.box_in((25, 25)), [-12.5, 0, 37.5, 25])


@pytest.mark.parametrize("align_corners", [False, True])
def test_box_in_undoes_the_fit_and_the_maps_resolution(align_corners):
    centres = np.dstack(np.meshgrid(np.arange(90), np.arange(60))) + 0.5
    fit = px.Fit("letterbox")
    small = px.resize(px.resize(centres, (65, 65), fit=fit), (17, 33), align_corners=align_corners)
    box = px.placement((60, 90), (65, 65), fit).box_in((17, 33), align_corners)
    inner = np.s_[8:-8, 8:-8]
    np.testing.assert_allclose(px.resize(small, (60, 90), box=box)[inner], centres[inner], atol=1e-3)


@pytest.mark.parametrize("fit", FITS)
def test_n_boxes_give_a_placement_of_arrays(fit):
    boxes = [(10, 20, 110.5, 70), (5, 5, 5, 50), (-8, 0.25, 30, 90)]
    where = px.placement((100, 200), (28, 28), fit, box=boxes)
    each = [px.placement((100, 200), (28, 28), fit, box=box) for box in boxes]
    assert where.scale_x.shape == where.offset_y.shape == (3,)
    assert pickle.loads(pickle.dumps(where)) == where
    items = np.random.default_rng(0).uniform(1, 28, (3, 17, 5))
    for method in ("to_input", "to_output", "points_to_input", "points_to_output"):
        for values in (items, items[:, 0]):
            expected = [getattr(one, method)(item) for one, item in zip(each, values, strict=True)]
            np.testing.assert_allclose(getattr(where, method)(values), expected)
        assert not getattr(where, method)(items)[1, :, :2].any()
        with pytest.raises(ValueError, match="3 boxes"):
            getattr(where, method)(items[:2])
    np.testing.assert_allclose(where.box_in((14, 14)), [one.box_in((14, 14)) for one in each])
    assert not where.box_in((14, 14))[1].any()
    assert px.placement((100, 200), (28, 28), fit, box=[]).box_in((14, 14)).shape == (0, 4)


def test_box_in_pastes_each_mask_into_its_box():
    boxes = [(2, 3, 9, 8), (10, 0, 20, 4)]
    where = px.placement((12, 20), (28, 28), "stretch", box=boxes)
    pasted = px.resize(np.ones((2, 1, 28, 28), np.uint8), (12, 20), layout="NCHW", box=where.box_in((28, 28)))
    for (mask,), (x0, y0, x1, y1) in zip(pasted, boxes, strict=True):
        assert mask[y0:y1, x0:x1].all() and mask.sum() == (x1 - x0) * (y1 - y0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_points_that_overflow_become_infinite(dtype):
    points = np.full(2, np.finfo(dtype).max)
    assert np.isinf(px.placement((4, 4), (8, 8), "stretch").points_to_output(points)).all()


def test_numbers_of_two_axes_are_refused():
    with pytest.raises(ValueError, match="at most one axis"):
        px.Placement(*np.ones((4, 2, 2))).to_input([[0, 0, 1, 1]])
