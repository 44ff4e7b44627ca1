"""The refusals of a list of images name the image, and the cure."""

import numpy as np
import pytest

import pixlane as px
from arrays import noise

RGB = noise((11, 18, 3), np.uint8)
MEANS = (0.485, 0.456, 0.406)


@pytest.mark.parametrize(
    ("x", "count"), [(RGB[..., 0], "1 channel"), (noise((5, 5, 4), np.uint8), "4 channels")]
)
def test_three_means_for_another_image_name_its_channels_and_the_cure(x, count):
    with pytest.raises(ValueError, match=rf"{count}.*Frame"):
        px.preprocess(x, (4, 4), mean=MEANS)
    with pytest.raises(ValueError, match=rf"images\[2\].*{count}.*Frame"):
        px.preprocess([RGB, RGB, x], (4, 4), mean=MEANS)


@pytest.mark.parametrize(
    "bad",
    [RGB[..., :2], RGB[:0], RGB[0, 0], RGB.astype(np.float32), RGB.astype(np.complex64), None, "photo.jpg"],
    ids=["channels", "empty", "axes", "no scale", "dtype", "None", "path"],
)
def test_an_error_about_one_image_of_a_list_names_its_index(bad):
    with pytest.raises((ValueError, TypeError), match=r"images\[2\]"):
        px.preprocess([RGB, RGB, bad, RGB], (4, 4))


def test_an_empty_list_says_how_to_get_an_empty_batch():
    with pytest.raises(ValueError, match=r"np\.empty\(\(0, 1, 1, 3\), np\.uint8\) with layout='NHWC'"):
        px.preprocess([], (4, 5))
    assert px.preprocess(np.empty((0, 1, 1, 3), np.uint8), (4, 5), layout="NHWC").shape == (0, 3, 4, 5)
