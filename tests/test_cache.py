"""The cache behind the functions."""

import gc
import sys
import tracemalloc
import weakref

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from jobs import Job
from pixlane._core.cache import CACHED_RUNNERS, cache
from pixlane._core.recipes import Recipe
from reference import assert_same


@pytest.mark.parametrize("first", range(3))
def test_equal_scalars_of_different_types_do_not_share_a_cache_entry(first):
    x = noise((7 + first,), np.uint8)
    ones = [1, 1.0, True]
    for one in ones[first:] + ones[:first]:
        if isinstance(one, float):
            with pytest.raises(ValueError, match="wrap"):
                px.multiply(x, one, overflow="wrap")
        else:
            assert_same(px.multiply(x, one, overflow="wrap"), x)


def test_a_cached_call_does_not_excuse_an_equal_bad_one():
    x = noise((4, 4), np.uint8)
    px.resize(x, (1, 2))
    px.upsample(x, 1)
    for call in (
        lambda: px.resize(x, (1.0, 2)),
        lambda: px.resize(x, (True, 2)),
        lambda: px.upsample(x, True),
    ):
        with pytest.raises(TypeError):
            call()


def test_a_cached_call_changes_no_verdict():
    grey = noise((8, 8, 1), np.uint8)
    px.resize(grey, factor=2.0)
    with pytest.raises(TypeError):
        px.resize(grey, factor=(float, 2))
    frame = px.Frame(
        np.vstack([grey[..., 0], grey[:4, :, 0]]), "nv12", matrix="bt601", color_range="full", to="gray"
    )
    cache.clear()
    assert_same(px.resize(frame, (4, 4), border="constant"), px.resize(grey, (4, 4), border="constant"))


def test_equal_factors_of_different_precision_do_not_share_a_cache_entry():
    x, factor = np.zeros((1, 10), np.uint8), np.float32(0.7)  # a little below 0.7
    assert px.resize(x, factor=(1, factor)).shape == (1, 7)
    assert px.resize(x, factor=(1, float(factor))).shape == (1, 6)


def test_a_scalar_operand_is_not_remembered():
    x = np.ones(3, np.float32)
    for scalar in (2.0, 3.0, 0.0, -0.0):
        assert_same(px.multiply(x, scalar), x * np.float32(scalar))


@pytest.mark.parametrize("sequence", [list, np.array])
def test_options_may_be_lists_or_arrays_that_change_later(sequence):
    x = noise((8, 8, 3), np.uint8)
    size, mean = sequence([4, 6]), sequence([0.1, 0.2, 0.3])
    for _ in range(2):
        expected = Job("preprocess", x, size=tuple(map(int, size)), mean=tuple(map(float, mean))).check()
        assert_same(px.preprocess(x, size, mean=mean), expected)
        size[0], mean[2] = 5, 0.9
    expected = px.max_pool(x, (3, 2), padding=((1, 0), (0, 1)), layout="HWC")
    assert_same(px.max_pool(x, sequence([3, 2]), padding=sequence([[1, 0], [0, 1]]), layout="HWC"), expected)


@pytest.mark.cpu_only
def test_the_cache_is_bounded(thorough):
    x, calls = np.zeros((2, 2), np.uint8), 3000 if thorough else 1200

    def memory_after_new_shapes(first):
        for n in range(first, first + calls):
            for _ in range(2):  # Tables are kept when their size comes again.
                px.resize(x, (1 + n % 100, 1 + n // 100))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        filled, later = memory_after_new_shapes(0), memory_after_new_shapes(calls)
    finally:
        tracemalloc.stop()
    assert later < 1.5 * filled


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("resize", {}),
        ("resize", {"interpolation": "nearest"}),
        ("resize", {"interpolation": "area"}),
        ("resize", {"align_corners": True}),
        ("resize", {"interpolation": "lanczos", "antialias": True}),
        ("resize", {"border": "constant", "border_value": 9}),
        ("resize", {"like": "opencv"}),
        ("resize", {"like": "torch", "antialias": True}),
        ("resize", {"quant": px.Quant(0.5, 3), "out_quant": px.Quant(0.75)}),
        ("preprocess", {"mean": (0.1, 0.2, 0.3), "swap_rb": True}),
        ("preprocess", {"fit": "letterbox"}),
        ("preprocess", {"fit": "crop"}),
    ],
    ids=str,
)
def test_a_run_of_new_sizes_gives_what_operators_give(name, options):
    function, operator = getattr(px, name), getattr(px, name.capitalize())
    arguments = {key: value for key, value in options.items() if key != "quant"}
    whole = noise((40, 50, 4), np.uint8)
    # The result's own size comes first and in between: it is a copy, and no model for the others.
    for at, (height, width) in enumerate(
        [(12, 14), (30, 41), (7, 9), (12, 14), (12, 50), (1, 1), (40, 3)] * 2
    ):
        x = whole[:height, :width, :3] if at % 3 else whole[:height, :width, 2::-1]
        expected = operator(px.TensorInfo.of(x, quant=options.get("quant")), (12, 14), **arguments)(x)
        assert_same(
            function(x, (12, 14), **options, out=np.empty_like(expected) if at % 2 else None), expected
        )


def test_a_run_of_new_sizes_does_not_excuse_other_changes():
    px.resize(noise((9, 9, 3), np.uint8), (5, 6))
    for x in noise((10, 11, 4), np.uint8), noise((10, 12, 4), np.int8), noise((11, 12), np.int8):
        assert_same(px.resize(x, (5, 6)), px.Resize(px.TensorInfo.of(x), (5, 6))(x))
    with pytest.raises(ValueError, match="height and width"):
        px.resize(np.zeros((0, 4), np.int8), (5, 6))
    with pytest.raises(ValueError, match="height and width"):
        px.resize(np.broadcast_to(np.int8(1), (1, 2**24 + 1)), (5, 6))
    with pytest.raises(ValueError, match="out must have shape"):
        px.resize(np.zeros((3, 4), np.int8), (5, 6), out=np.zeros((6, 5), np.int8))


@pytest.fixture
def planned(monkeypatch):
    """For each runner that Python makes, a weak reference to a part of its plan."""
    runners, make = [], Recipe.new_runner

    def record(*arguments):
        runner = make(*arguments)
        runners.append(weakref.ref(runner.plan.inputs[0]))
        return runner

    monkeypatch.setattr(Recipe, "new_runner", record)
    cache.clear()
    return runners


@pytest.mark.cpu_only
def test_one_runner_takes_images_of_every_size(planned):
    whole = noise((40, 50, 3), np.uint8)
    for width in [*range(20, 50), *[30] * 5]:
        px.resize(whole[:, :width], (12, 14))
        px.resize(px.Frame(whole[:width], "bgr", rotate=90), (12, 14))
    assert len(planned) == 1
    for width in range(20, 50):
        px.warp(whole[:, :width], (12, 14), px.Transform.from_matrix(np.eye(3)))
    assert len(planned) == 2


def turned(boxes):
    return px.Transform.from_rotated(np.hstack([boxes, boxes[:, :1]]), (4, 4))


NV12 = px.Frame(noise((24, 16), np.uint8), "nv12", matrix="bt709", color_range="limited")
RGB, SCORES, LABELS = noise((16, 16, 3), np.uint8), noise((3, 16, 16), np.float32), noise((16, 16), np.uint8)
CROPPER = px.Preprocess(NV12.info, (4, 4))
CALLS_WITH_DATA = {
    "frame": lambda boxes: px.preprocess(NV12, (4, 4), box=boxes),
    "warp": lambda boxes: px.warp(RGB, (4, 4), turned(boxes)),
    "warped frame": lambda boxes: px.preprocess(NV12, (4, 4), transform=turned(boxes), border="replicate"),
    "warping operator": lambda boxes: CROPPER(NV12, transform=turned(boxes)),
    "maps": lambda boxes: px.warp(NV12, (4, 4), px.Transform.from_maps(boxes, boxes, (4, 4))),
    "operator": lambda boxes: CROPPER(NV12, box=boxes),
    "preset": lambda boxes: px.resize(RGB, (4, 4), box=boxes, like="pillow"),
    "multiple": lambda boxes: px.resize(RGB, (8, 8), box=boxes[0], fit=px.Fit("letterbox", multiple=4)),
    "argmax": lambda boxes: px.resize_argmax(SCORES, (4, 4), layout="CHW", box=boxes),
    "threshold": lambda boxes: px.resize_threshold(SCORES[0], (4, 4), box=boxes, within=boxes, merge=True),
    "overlay": lambda boxes: px.overlay(NV12, LABELS, boxes[:, :3].astype(np.uint8), boxes[:, 0] / 16),
}


@pytest.mark.parametrize("name", CALLS_WITH_DATA)
def test_calls_with_new_data_build_no_plan_or_runner(planned, name, thorough):
    rng = np.random.default_rng(0)
    for call in range(1000 if thorough else 30):
        CALLS_WITH_DATA[name](np.sort(rng.uniform(0, 16, (1 + call % 7, 2, 2)), 1).reshape(-1, 4))
    assert len(planned) <= 1


@pytest.mark.cpu_only
def test_a_call_with_a_known_frame_runs_no_python_past_its_checks():
    def names_called():
        names = []
        sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
        px.preprocess(NV12, (4, 4), box=np.array([[1, 2, 9, 9]]))
        sys.setprofile(None)
        return names

    names_called()
    assert names_called() == [
        "preprocess",
        "_is_list_of_images",
        "box_data",
        "as_boxes",
        "as_reals",
    ]


@pytest.mark.cpu_only
def test_a_line_of_code_does_not_hold_on_to_a_dropped_runner(planned):
    for _ in range(5):
        px.resize(np.zeros((3, 3), np.uint8), (4, 4), layout="HW")
    kept = planned[-1]
    assert kept() is not None
    for width in range(1, CACHED_RUNNERS + 2):
        px.upsample(np.zeros((1, width), np.uint8))
    gc.collect()
    assert kept() is None
