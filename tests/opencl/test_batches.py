"""Boxes and lists: any views give the CPU's bytes, in one upload and few launches, and need no new build."""

import collections

import numpy as np
import pytest

import pixlane as px
from arrays import VIEWS, noise
from frames import shot
from pixlane._core.recipes import Recipe
from reference import assert_same

from .test_arrays import viewed_on_device

pytestmark = pytest.mark.opencl

IMAGE = noise((40, 56, 3), "uint8")


def random_boxes(count, seed):
    """Of sides from a fraction of a pixel to more than the image, and some of them outside it."""
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-15, 60, (count, 2))
    return np.hstack([corners, corners + np.exp(rng.uniform(-1, 4.5, (count, 2)))])


@pytest.fixture
def counts(monkeypatch, stream):
    from pixlane._gpu import launch
    from pixlane.opencl import programs, transfers

    counter = collections.Counter()

    def count(owner, name, word):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: counter.update([word]) or real(*a, **k))

    count(launch.Launch, "enqueue", "launches")
    count(transfers, "_write", "uploads")
    if not stream.device.shares_memory:  # There a small table takes a shorter way.
        count(transfers, "upload_bytes", "uploads")
    count(programs, "Program", "builds")
    return counter


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "area", "bicubic", "lanczos"])
@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "float16", "float32"])
def test_boxes_match_the_cpu(dtype, interpolation):
    x = noise(IMAGE.shape, dtype)
    for seed, fit in enumerate(["stretch", "letterbox", "crop"]):
        antialias = seed > 0 and interpolation not in ("nearest", "area")
        options = {"box": random_boxes(20, seed), "fit": fit, "border_value": 7, "antialias": antialias}
        results = [
            px.resize(x, (9, 6), interpolation=interpolation, device=d, **options) for d in (None, "cpu")
        ]
        assert_same(*results)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("length", [1, 224, 299, 1023, 4096, 8191, 9001])
def test_taps_that_the_kernel_works_out_are_the_plans(dtype, length):
    """Random edges reach every rounding of a weight, and edges on whole or half pixels reach its ties."""
    x, rng = noise((2, 3000), dtype), np.random.default_rng(length)
    edges = np.sort(rng.uniform(-200, 3200, (24, 2)))
    edges[:6], edges[6:12] = np.round(2 * edges[:6]) / 2, edges[6:12, :1] + [0, length / 4096]
    boxes = np.insert(edges, [1, 2], [0.25, 2], 1)
    for options in {}, {"border": "exclude"}, {"interpolation": "nearest"}:
        results = [px.resize(x, (1, length), box=boxes, device=d, **options) for d in (None, "cpu")]
        assert_same(*results)


@pytest.mark.parametrize("name", [name for name in VIEWS if name != "byte-swapped"])
def test_one_box_for_each_item_of_any_view(name):
    x, options = noise((3, 2, 20, 24), "int16"), {"layout": "NCHW", "box": random_boxes(3, 5) / 3}
    result = px.resize(viewed_on_device(VIEWS[name](x))[0], (5, 7), **options)
    assert_same(px.to_host(result), px.resize(x, (5, 7), device="cpu", **options))


def test_new_boxes_take_one_upload_one_launch_and_no_build(counts):
    x = px.to_device(IMAGE)
    px.preprocess(x, (8, 8), box=[(0, 0, 8, 8)], antialias=True)
    for count in (1, 40, 2000):
        boxes = random_boxes(count, count)
        counts.clear()
        result = px.preprocess(x, (8, 8), box=boxes, antialias=True)
        assert counts == {"uploads": 1, "launches": 1}
        assert_same(px.to_host(result), px.preprocess(IMAGE, (8, 8), box=boxes, antialias=True, device="cpu"))


def test_new_boxes_of_a_frame_upload_a_few_numbers_each(stream, monkeypatch):
    frame, sizes, upload = px.to_device(shot("nv12", (40, 56)).frame()), [], stream.upload_bytes
    monkeypatch.setattr(stream, "upload_bytes", lambda host, *a: sizes.append(host.size) or upload(host, *a))
    for seed in 1, 1, 2:
        px.preprocess(frame, (224, 224), box=random_boxes(32, seed))
    assert len(sizes) == 2 and max(sizes) < 32 * 256


@pytest.mark.parametrize("options", [{}, {"antialias": True}, {"interpolation": "nearest"}], ids=str)
def test_a_padded_view_takes_one_launch(options, counts):
    for cut in np.s_[:], np.s_[3:30, ::-2]:
        x = px.to_device(IMAGE)[cut]
        counts.clear()
        result = px.resize(x, (16, 16), fit="letterbox", **options)
        assert counts["launches"] == 1
        assert_same(
            px.to_host(result), px.resize(IMAGE[cut], (16, 16), fit="letterbox", device="cpu", **options)
        )


def test_a_list_may_mix_copies_with_opencvs_arithmetic():
    images = [IMAGE, IMAGE[:8, :9], IMAGE[::2]]
    results = [px.preprocess(images, (8, 9), like="opencv", device=d) for d in (None, "cpu")]
    assert_same(*results)


def test_lists_of_new_sizes(counts):
    x, options = px.to_device(IMAGE), {"size": (8, 8), "fit": "letterbox"}
    px.preprocess([x, x], **options)
    for shift in range(3):
        cuts = [np.s_[n % 7 : 20 + n // 2 : 1 + n % 2, 50 - shift : n : -1] for n in range(40)]
        hosts = [IMAGE[cut] for cut in cuts]
        expected = px.preprocess(hosts, device="cpu", **options)
        for images, cost in [
            ([x[cut] for cut in cuts], {"uploads": 1, "launches": 1}),
            ([px.to_device(host) for host in hosts], {"uploads": 1, "launches": 3}),  # for 40 buffers
            (hosts, {"uploads": 2, "launches": 1}),
        ]:
            counts.clear()
            result = px.preprocess(images, **options)
            assert counts == cost
            assert_same(px.to_host(result), expected)


def test_lists_that_come_round_again_are_not_planned_again(monkeypatch):
    x = px.to_device(IMAGE)
    px.preprocess([x, x], (8, 8))
    monkeypatch.setattr(Recipe, "new_runner", None)
    for top in [1, 2, 3] * 3:
        assert px.preprocess([x[top:], x], (8, 8)).shape == (2, 3, 8, 8)


def test_new_boxes_need_no_new_task_on_any_queue(cl, monkeypatch):
    op, context = px.Resize(px.TensorInfo.of(IMAGE), (8, 8)), px.to_device(IMAGE).context
    images = [cl.array.to_device(cl.CommandQueue(context), IMAGE) for _ in range(3)]
    for image in images:
        op(image, box=[(0, 0, 9, 9)])
    monkeypatch.setattr("pixlane._gpu.runner.task_on", None)
    for count, image in enumerate(images * 2):
        boxes = random_boxes(count, count)
        assert_same(px.to_host(op(image, box=boxes)), px.resize(IMAGE, (8, 8), box=boxes, device="cpu"))


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        (np.s_[:0], "height and width"),
        (np.s_[..., :2], "number of channels"),
        (np.s_[:1, :50], "past a side"),
    ],
)
def test_a_list_of_new_sizes_is_still_checked(second, reason):
    x, options = px.to_device(IMAGE), {"size": (2, 2), "fit": px.Fit("crop", cover=2**19), "antialias": False}
    px.preprocess([x[1:], x[2:]], **options)
    with pytest.raises(ValueError, match=reason):
        px.preprocess([x[3:], x[second]], **options)


def test_a_list_of_new_sizes_may_change_its_dtypes_and_length():
    for dtypes in (["uint8"] * 2, ["uint8", "int8"], ["uint8", "int8", "int8"], ["uint8", "int8"]):
        hosts = [noise((5 + len(dtypes), 9 + at, 3), dtype) for at, dtype in enumerate(dtypes)]
        result = px.preprocess(list(map(px.to_device, hosts)), (8, 8), scale=1)
        assert_same(px.to_host(result), px.preprocess(hosts, (8, 8), scale=1, device="cpu"))


def test_a_list_of_several_dtypes_and_batches():
    images = [
        noise((n, 5 + n, 9, 2), dtype) for n, dtype in enumerate(["uint8", "float32", "uint8", "int16"])
    ]
    options = {"size": (4, 6), "scale": 0.5, "layout": "NHWC", "box": random_boxes(6, 1) / 8}
    assert_same(px.preprocess(images, **options), px.preprocess(images, device="cpu", **options))


def test_an_operator_keeps_its_tables_only_for_arrays_that_lie_alike(counts):
    x = px.to_device(IMAGE)
    op = px.Preprocess([px.TensorInfo.of(x)] * 2, (8, 8))
    op([x, x])
    for cut, uploads in [(np.s_[:], 0), (np.s_[::-1], 1), (np.s_[::-1], 0)]:
        counts.clear()
        result = op([x, x[cut]])
        assert counts["uploads"] == uploads
        assert_same(px.to_host(result), px.preprocess([IMAGE, IMAGE[cut]], (8, 8), device="cpu"))


def test_no_boxes():
    assert px.preprocess(px.to_device(IMAGE), (8, 8), box=[]).shape == (0, 3, 8, 8)
