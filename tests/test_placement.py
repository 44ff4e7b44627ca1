"""Where preprocess puts an image, and the way back for boxes."""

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
