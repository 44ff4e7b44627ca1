"""Transform: what each constructor means, how points move, and what is refused."""

import copy
import gc
import io
import pickle
import weakref

import numpy as np
import pytest

import pixlane as px
from arrays import VIEWS, noise
from reference import assert_same
from transforms import corners_of, lens_maps, mappings_of

T = px.Transform
SIZE, IMAGE = (12, 20), noise((30, 40, 3), np.uint8)
RESULT_CORNERS = corners_of((0, 0, 20, 12))
QUAD = np.array([(4, 3.5), (33, 1), (38, 27), (2.25, 22)])
MATRIX = np.array([[0.9, -0.2, 3], [0.1, 0.8, -2], [0.001, -0.002, 1]])
ARGUMENTS = {
    "from_matrix": (np.array([MATRIX, 2 * np.eye(3)]),),
    "from_quads": (np.array([QUAD, QUAD[::-1] / 2]), SIZE, px.Fit("letterbox", anchor="top_left")),
    "from_rotated": (np.array([(20, 15, 30, 9, 25), (5, 5, 8, 8, -100.5)]), SIZE, "crop"),
    "from_points": (np.array([QUAD, QUAD + 3]), RESULT_CORNERS),
    "from_maps": (*lens_maps((30, 40), (9, 9)), SIZE, "letterbox"),
}
each_constructor = pytest.mark.parametrize("name", ARGUMENTS)


def made(name):
    return getattr(T, name)(*ARGUMENTS[name])


def assert_close(result, expected):
    np.testing.assert_allclose(result, expected, rtol=0, atol=1e-9)


def through(matrix, points):
    """Points have a pixel's centre at a half, and matrices at a whole number."""
    moved = np.c_[np.asarray(points) - 0.5, np.ones(len(points))] @ matrix.T
    return moved[:, :2] / moved[:, 2:] + 0.5


def test_a_matrix_maps_indices_of_the_source_to_those_of_the_result():
    shift = [[1, 0, -3], [0, 1, -2]]
    assert_same(px.warp(IMAGE, SIZE, T.from_matrix(shift)), IMAGE[2:14, 3:23])
    assert_same(px.warp(IMAGE, SIZE, T.from_matrix(shift, inverse=True))[2:, 3:], IMAGE[:10, :17])
    assert T.from_matrix(shift).matrix.tolist() == [*shift, [0, 0, 1]]
    assert_close(T.from_matrix(MATRIX, inverse=True).matrix, np.linalg.inv(MATRIX))
    assert_close(T.from_matrix(MATRIX).points_to_output(QUAD), through(MATRIX, QUAD))
    assert_close(T.from_matrix(MATRIX).points_to_input(QUAD), through(np.linalg.inv(MATRIX), QUAD))


def test_a_quads_corners_go_to_those_of_the_result():
    for corners in QUAD, QUAD[::-1], np.roll(QUAD, 1, 0):
        transform = T.from_quads(corners, SIZE)
        assert_close(transform.points_to_output(corners), RESULT_CORNERS)
        assert_close(through(transform.matrix, corners), RESULT_CORNERS)


@pytest.mark.parametrize(
    "fit", ["stretch", "letterbox", "crop", px.Fit("letterbox", anchor="top_left", grow=False)]
)
@pytest.mark.parametrize("box", [(3.25, 2.5, 37, 11), (10, 4, 16, 27.75), (7, 8, 13, 12)])
def test_an_upright_region_samples_where_its_box_does(box, fit):
    x0, y0, x1, y1 = box
    expected = px.resize(IMAGE.astype(np.float32), SIZE, box=box, fit=fit, border_value=-9)
    rotated = (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0, 0
    for transform in T.from_quads(corners_of(box), SIZE, fit), T.from_rotated(rotated, SIZE, fit):
        result = px.warp(IMAGE.astype(np.float32), SIZE, transform, border_value=-9)
        np.testing.assert_allclose(result, expected, rtol=0, atol=0.01)
        where = px.placement(IMAGE.shape[:2], SIZE, fit, box=box)
        assert_close(transform.points_to_input(QUAD), where.points_to_input(QUAD))


def test_a_fitted_quad_has_the_longer_of_its_opposite_sides():
    trapezium = [(0, 0), (40, 0), (34, 8), (0, 8)]  # Its sides are 40, 10, 34 and 8.
    transform = T.from_quads(trapezium, SIZE, px.Fit("letterbox", anchor="top_left"))
    assert_close(transform.points_to_output(trapezium), corners_of((0, 0, 20, 5)))
    result = px.warp(np.ones((30, 40), np.uint8), SIZE, transform, border="replicate", border_value=7)
    assert (result[:5] == 1).all() and (result[5:] == 7).all()


def test_a_box_turns_clockwise_on_the_screen():
    # Turned by a quarter, the box's top edge is on its right.
    assert_same(
        px.warp(IMAGE, SIZE, T.from_rotated((16, 14, 20, 12, 90), SIZE)), np.rot90(IMAGE[4:24, 10:22])
    )
    for degrees in 30, -200.5, 36_000_030:
        across = np.exp(1j * np.radians(degrees % 360))
        expected = (16 + 14j) + across * np.array([-4 - 3j, 4 - 3j, 4 + 3j, -4 + 3j])
        corners = T.from_rotated((16, 14, 8, 6, degrees), SIZE).points_to_input(RESULT_CORNERS)
        assert_close(corners, np.c_[expected.real, expected.imag])


@pytest.mark.parametrize("count", [2, 5, 68])
def test_points_give_the_least_squares_similarity(count):
    points, templates = np.random.default_rng(count).uniform(0, 100, (2, 4, count, 2))
    templates[0] = points[0] * (-1, 1)  # Only a mirror would fit this one.
    transforms = T.from_points(points, templates)
    for given, template, result in zip(points, templates, transforms.points_to_output(points), strict=True):
        terms = np.c_[given @ (1, 1j), np.ones(count)]
        best = terms @ np.linalg.lstsq(terms, template @ (1, 1j), rcond=None)[0]
        assert_close(result, np.c_[best.real, best.imag])
    assert (np.linalg.det(transforms.matrix) > 0).all()
    assert_same(T.from_points(points, templates[1]).matrix[1], transforms.matrix[1])
    assert_same(T.from_points(points[2], templates).matrix[2], transforms.matrix[2])


def test_maps_hold_the_sources_index_for_each_output():
    y, x = np.indices(SIZE)
    transform = T.from_maps(2 * x + 1, 29 - y)
    assert_same(px.warp(IMAGE, SIZE, transform), IMAGE[::-1][:12, 1::2])
    points = np.array([(0.5, 0.5, 7), (3.25, 4.75, 8), (-2, 14, 9)])
    assert_close(transform.points_to_input(points), points * (2, -1, 1) + (0.5, 30, 0))


@pytest.mark.parametrize("fit", ["stretch", "letterbox", "crop"])
@pytest.mark.parametrize("size", [(7, 9), (64, 50)])
def test_maps_are_fitted_as_their_result_would_be(size, fit):
    y, x = np.indices(IMAGE.shape[:2], np.float32)
    transform, image = T.from_maps(x, y, size, fit), IMAGE.astype(np.float32)
    result = px.warp(image, size, transform, border="replicate", border_value=-9)
    np.testing.assert_allclose(result, px.resize(image, size, fit=fit, border_value=-9), rtol=0, atol=0.01)
    expected = px.placement(IMAGE.shape[:2], size, fit).points_to_input(QUAD)
    np.testing.assert_allclose(transform.points_to_input(QUAD), expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize("border", ["constant", "replicate"])
def test_an_entry_of_a_map_that_is_not_finite_is_padding(border):
    y, x = np.indices(SIZE, np.float32)
    x[2, 3], y[4, 5], x[6, 7] = np.nan, np.inf, -np.inf
    transform, expected = T.from_maps(x, y), IMAGE[:12, :20].copy()
    expected[[2, 4, 6], [3, 5, 7]] = 9
    assert_same(px.warp(IMAGE, SIZE, transform, border=border, border_value=9), expected)
    assert transform.points_to_input([(2.5, 2.5)]).tolist() == [[2.5, 2.5]]


SINGULAR = {
    "matrix": lambda: T.from_matrix([[[1, 2, 3], [2, 4, 5]], np.eye(3)[:2]]),
    "inverse matrix": lambda: T.from_matrix([np.zeros((3, 3)), np.eye(3)], inverse=True),
    "flat quad": lambda: T.from_quads([[(0, 0), (5, 5), (9, 9), (3, 3)], RESULT_CORNERS], SIZE),
    "crossed quad": lambda: T.from_quads([QUAD[[0, 2, 1, 3]], RESULT_CORNERS], SIZE),
    "concave quad": lambda: T.from_quads([[(0, 0), (20, 0), (5, 5), (0, 20)], RESULT_CORNERS], SIZE),
    "empty box": lambda: T.from_rotated([(9, 9, 0, 5, 10), (10, 6, 20, 12, 0)], SIZE),
    "one point": lambda: T.from_points([[(0.1, 0.7)] * 4, RESULT_CORNERS], RESULT_CORNERS),
}


@pytest.mark.parametrize("name", SINGULAR)
def test_a_singular_item_gives_padding_and_spares_its_batch(name):
    for transform in SINGULAR[name](), SINGULAR[name]().inverse():
        padding, crop = px.warp(IMAGE, SIZE, transform, border="replicate", border_value=9)
        assert (padding == 9).all()
        assert_same(crop, IMAGE[:12, :20])
        assert np.isfinite(transform.points_to_input([QUAD, QUAD])).all()


def test_an_inverse_maps_a_crop_back_and_pads_the_rest():
    transform = T.from_rotated((16, 14, 20, 12, 90), SIZE)
    expected = np.zeros_like(IMAGE)
    expected[4:24, 10:22] = IMAGE[4:24, 10:22]
    assert_same(px.warp(px.warp(IMAGE, SIZE, transform), (30, 40), transform.inverse()), expected)
    assert_same(transform.inverse().inverse().matrix, transform.matrix)


def test_points_pair_with_transforms_and_keep_their_other_columns():
    transforms, points = made("from_quads"), np.random.default_rng(0).uniform(0, 20, (2, 5, 3, 4))
    result = transforms.points_to_output(points)
    for matrix, given, moved in zip(transforms.matrix, points, result, strict=True):
        assert_close(moved[..., :2].reshape(-1, 2), through(matrix, given[..., :2].reshape(-1, 2)))
    assert_same(result[..., 2:], points[..., 2:])
    assert_close(transforms.points_to_input(result), points)
    assert transforms.points_to_input(points.astype(np.float32)).dtype == np.float32
    with pytest.raises(ValueError, match="points must have an item for each of 2 transforms"):
        transforms.points_to_input(QUAD)


@pytest.mark.parametrize("name", [name for name in ARGUMENTS if name != "from_maps"])
def test_a_batch_may_be_empty(name):
    items, *others = ARGUMENTS[name]
    for none in items[:0], []:
        transform = getattr(T, name)(none, *others)
        assert px.warp(IMAGE, SIZE, transform).shape == (0, *SIZE, 3)
        assert px.preprocess([IMAGE, IMAGE], SIZE, transform=transform).shape == (0, 3, *SIZE)
        assert transform.inverse().matrix.shape == (0, 3, 3)
        assert transform.points_to_input(np.empty((0, 5, 2))).shape == (0, 5, 2)


@each_constructor
@pytest.mark.parametrize("view", VIEWS)
def test_arguments_may_lie_anyhow_in_memory(name, view):
    arguments = [VIEWS[view](x) if isinstance(x, np.ndarray) else x for x in ARGUMENTS[name]]
    assert_same(px.warp(IMAGE, SIZE, getattr(T, name)(*arguments)), px.warp(IMAGE, SIZE, made(name)))


class PublicNamesOnly(pickle.Unpickler):
    def find_class(self, module, name):
        allowed = [("functools", "partial"), ("builtins", "getattr")]
        assert (
            (module, name) in allowed
            or module.startswith("numpy")
            or (module, name in px.__all__) == ("pixlane", True)
        )
        return super().find_class(module, name)


@each_constructor
def test_a_transform_never_changes_and_pickles_as_it_was_made(name):
    arguments = copy.deepcopy(ARGUMENTS[name])
    transform = getattr(T, name)(*arguments)
    arguments[0][...] = 1
    if name != "from_maps":
        transform.matrix[...] = 1
    with pytest.raises(AttributeError):
        transform.size = 1
    for one in (
        transform,
        PublicNamesOnly(io.BytesIO(pickle.dumps(transform))).load(),
        copy.deepcopy(transform),
    ):
        assert_same(
            px.warp(IMAGE, SIZE, one, border_value=9), px.warp(IMAGE, SIZE, made(name), border_value=9)
        )
        assert_same(one.points_to_input([QUAD, QUAD]), made(name).points_to_input([QUAD, QUAD]))


def test_inverses_and_empty_maps_pickle():
    outside = T.from_maps(*ARGUMENTS["from_maps"][:3], px.Fit.exact((3, 3), (50, 50)))
    for transform in made("from_quads").inverse(), T.from_matrix(MATRIX, inverse=True), outside:
        opened = PublicNamesOnly(io.BytesIO(pickle.dumps(transform))).load()
        assert_same(px.warp(IMAGE, SIZE, opened), px.warp(IMAGE, SIZE, transform))
    assert not mappings_of(outside).is_sampled(SIZE).any()


def test_no_cache_holds_on_to_maps():
    transform = made("from_maps")
    px.warp(IMAGE, SIZE, transform)
    watched = weakref.ref(transform)
    del transform
    gc.collect()
    assert watched() is None


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(
    ("name", "argument"),
    [
        ("from_matrix", "matrix"),
        ("from_quads", "corners"),
        ("from_rotated", "boxes"),
        ("from_points", "points"),
    ],
)
def test_nan_and_infinity_are_refused_by_index(name, argument, value):
    items, *others = copy.deepcopy(ARGUMENTS[name])
    items[1].flat[-1] = value
    with pytest.raises(ValueError, match=rf"{argument}\[1\] must be finite"):
        getattr(T, name)(items, *others)
    with pytest.raises(ValueError, match=f"{argument} must be finite"):
        getattr(T, name)(items[1], *others)


REFUSALS = {
    "a Transform is made by from_matrix": lambda: T(np.eye(3)),
    r"matrix must be of shape \(2, 3\) or \(3, 3\)": lambda: T.from_matrix(np.eye(2)),
    "matrix must be real numbers": lambda: T.from_matrix(np.eye(3, dtype=complex)),
    "inverse must be True or False": lambda: T.from_matrix(MATRIX, inverse="no"),
    "corners must be four": lambda: T.from_quads(np.ones((2, 2, 4, 2)), SIZE),
    r"boxes must be \(x, y, width": lambda: T.from_rotated((1, 2, 3, 4), SIZE),
    "fit must be without multiple": lambda: T.from_quads(QUAD, SIZE, px.Fit("letterbox", multiple=4)),
    "size must be from 1": lambda: T.from_quads(QUAD, (0, 4)),
    "template must be two or more": lambda: T.from_points([(1, 2)], [(3, 4)]),
    "template must be finite": lambda: T.from_points([QUAD], QUAD * np.inf),
    r"points must be an \(x, y\) for each": lambda: T.from_points(QUAD[:3], QUAD),
    "template must be a single one": lambda: T.from_points([QUAD] * 3, [QUAD] * 2),
    "x and y must have one shape": lambda: T.from_maps(QUAD, QUAD.T),
    "ask OpenCV for maps of type CV_32FC1": lambda: T.from_maps(
        np.ones((4, 4, 2), "i2"), np.ones((4, 4), "u2")
    ),
    "x must have a height and width": lambda: T.from_maps(QUAD[:0], QUAD[:0]),
    "fit needs size": lambda: T.from_maps(QUAD, QUAD, fit="crop"),
    "maps has no matrix": lambda: made("from_maps").matrix,
    "maps has no inverse": lambda: made("from_maps").inverse(),
    "maps has no points_to_output": lambda: made("from_maps").points_to_output(QUAD),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_names_its_cause(message):
    with pytest.raises((TypeError, ValueError), match=message):
        REFUSALS[message]()
