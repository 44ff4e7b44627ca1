"""Warps against OpenCV's, as docs/matching.md pairs them."""

import numpy as np
import pytest

import pixlane as px
from peers import difference, uniform

pytestmark = pytest.mark.peers

T = px.Transform
SOURCE, (HEIGHT, WIDTH) = (480, 640), (300, 410)
CAMERA = np.array([[420, 0, 322.5], [0, 415, 238], [0, 0, 1]])
WIDER = np.array([[190.0, 0, 205], [0, 190, 150], [0, 0, 1]])


def calls():
    """For each job: OpenCV's function, its arguments after the image, any flag, and our transform."""
    import cv2

    size, inverse = (WIDTH, HEIGHT), cv2.WARP_INVERSE_MAP
    turn = cv2.getRotationMatrix2D((250.3, 170.8), 23, 0.83)
    corners = np.float32(
        [[(60, 40), (650, -10), (600, 450), (20, 400)], [(0, 0), (WIDTH, 0), size, (0, HEIGHT)]]
    )
    tilt = cv2.getPerspectiveTransform(*corners)
    radial, fish = np.array([-0.28, 0.07, 0.001, -0.002, 0]), np.array([0.05, -0.01, 0.003, 0])
    lens = cv2.initUndistortRectifyMap(CAMERA, radial, None, WIDER, size, cv2.CV_32FC1)
    fisheye = cv2.fisheye.initUndistortRectifyMap(CAMERA, fish, np.eye(3), WIDER, size, cv2.CV_32FC1)
    return {
        "affine": (cv2.warpAffine, (turn, size), 0, T.from_matrix(turn)),
        "inverse affine": (cv2.warpAffine, (turn, size), inverse, T.from_matrix(turn, inverse=True)),
        "perspective": (cv2.warpPerspective, (tilt, size), 0, T.from_matrix(tilt)),
        "inverse perspective": (
            cv2.warpPerspective,
            (tilt, size),
            inverse,
            T.from_matrix(tilt, inverse=True),
        ),
        "lens": (cv2.remap, lens, None, T.from_maps(*lens)),
        "fisheye": (cv2.remap, fisheye, None, T.from_maps(*fisheye)),
    }


@pytest.mark.parametrize("border", ["constant", "replicate"])
@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_bytes_are_within_a_level(channels, interpolation, border):
    import cv2

    x, colour = uniform(np.random.default_rng(0), (*SOURCE, channels), "uint8"), (200, 9, 77, 255)[:channels]
    flag = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}[
        interpolation
    ]
    outside = {"borderMode": getattr(cv2, f"BORDER_{border.upper()}"), "borderValue": colour}
    for name, (function, arguments, flags, transform) in calls().items():
        ours = px.warp(
            x, (HEIGHT, WIDTH), transform, interpolation=interpolation, border=border, border_value=colour
        )
        how = {"interpolation": flag} if flags is None else {"flags": flag | flags}
        theirs = function(x, *arguments, **how, **outside).reshape(ours.shape)
        if interpolation == "nearest":
            centres = transform.points_to_input(np.stack(np.indices((HEIGHT, WIDTH))[::-1], -1) + 0.5)
            is_tie = (np.abs(centres - centres.round()) < 1e-3).any(-1)
            assert is_tie.mean() < 0.01 and np.array_equal(ours[~is_tie], theirs[~is_tie]), name
        else:
            assert difference(ours, theirs) <= 1 and (ours != theirs).mean() < 0.03, name


def test_a_transforms_matrix_is_one_that_opencv_takes():
    import cv2

    x, size = uniform(np.random.default_rng(0), (*SOURCE, 3), "uint8"), (HEIGHT, WIDTH)
    page = T.from_quads([(60, 40), (650, -10), (600, 450), (20, 400)], size)
    assert difference(px.warp(x, size, page), cv2.warpPerspective(x, page.matrix, size[::-1])) <= 1
