"""Boxes: where they sample, what they pad, and how they make batches."""

import gc
import pickle
import sys
import tracemalloc

import numpy as np
import pytest

import peers
import pixlane as px
from arrays import ARITHMETIC, LAYOUTS, noise, tensor
from jobs import Job, cpu_settings
from reference import assert_same
from strategies import INTERPOLATIONS

RGB = noise((23, 31, 3), np.uint8)
RAMP = np.arange(10, dtype=np.float64)[None]
BOXES = np.array([[2.3, 1.7, 20.1, 15.9], [-4.5, 9.25, 12, 30], [7, 3, 9.5, 4.1], [40, 0, 50, 9]])
FILTERS = [{"interpolation": name} for name in INTERPOLATIONS]
FILTERS += [{"interpolation": name, "antialias": True} for name in ("bilinear", "bicubic", "lanczos")]

each_filter = pytest.mark.parametrize(
    "options", FILTERS, ids=lambda options: "-".join(map(str, options.values()))
)
each_function = pytest.mark.parametrize("function", ["resize", "preprocess"])


def across(x0, x1, count, **options):
    return px.resize(RAMP, (1, count), box=(x0, 0, x1, 1), **options)[0].tolist()


def test_outputs_have_their_centres_spread_over_the_box():
    assert across(2.25, 6.25, 4) == [2.25, 3.25, 4.25, 5.25]
    assert across(2, 4, 4) == [1.75, 2.25, 2.75, 3.25]  # the filter reads past the box


@pytest.mark.parametrize(
    ("given", "rounded"), [(0.49, 0), (0.5, 0), (0.51, 1), (1.5, 2), (2.5, 2), (-1.5, -2)]
)
def test_coordinates_are_rounded_to_4096ths_with_ties_to_even(given, rounded):
    assert across(3 + given / 4096, 4 + given / 4096, 1) == pytest.approx([3 + rounded / 4096], abs=1e-9)


def test_the_border_is_the_images():
    assert across(9, 10, 2) == [8.75, 9]
    assert across(9, 10, 2, border="constant", border_value=1) == [8.75, 7]
    assert across(8, 9, 2, border="constant", border_value=1) == [7.75, 8.25]


def test_an_output_whose_centre_is_outside_is_padding():
    assert across(-2, 2, 2, border_value=-7) == [-7, 0.5]
    assert across(-1, 3, 2, border_value=-7) == [0, 1.5]  # 0 is inside
    assert across(7, 11, 2, border_value=-7) == [7.5, -7]  # the width is not


def test_a_letterbox_pads_even_where_the_image_goes_on():
    result = px.resize(RGB, (8, 8), box=(5, 6, 13, 10), fit="letterbox", border_value=9)
    assert_same(result, np.pad(RGB[6:10, 5:13], [(2, 2), (0, 0), (0, 0)], constant_values=9))


@each_filter
@pytest.mark.parametrize("dtype", ARITHMETIC)
def test_accuracy(dtype, options):
    for size, fit in [((9, 37), "stretch"), ((5, 4), "crop"), ((30, 30), "letterbox")]:
        Job(
            "resize", noise(RGB.shape, dtype), size=size, box=BOXES, fit=fit, border_value=5, **options
        ).check()


@each_filter
@pytest.mark.parametrize("like", [None, "pillow"])
def test_a_box_of_the_whole_image_changes_nothing(options, like):
    for size in [(23, 31), (46, 62), (7, 31), (10, 50), (5, 6)]:
        for fit in ("stretch", "letterbox", "crop"):
            for x in (RGB, RGB.astype(np.float32)):
                job = Job("resize", x, size=size, fit=fit, like=like, **options)
                job.assert_gives(job.run(box=(0, 0, 31, 23)), job.run())


@pytest.mark.parametrize("shape", [(48, 96, 3), (48, 96, 4), (48, 96)])
@pytest.mark.parametrize("interpolation", ["bilinear", "area"])
def test_nor_does_it_at_whole_ratios(shape, interpolation):
    for size in [(24, 48), (16, 32), (12, 24), (96, 192), (32, 64)]:
        job = Job("resize", noise(shape, np.uint8), size=size, interpolation=interpolation)
        job.assert_gives(job.run(box=(0, 0, 96, 48)), job.run())


@each_filter
def test_only_a_box_on_whole_pixels_is_a_copy(options):
    x = noise((12, 14), np.float32)
    x[2, 2] = np.nan
    assert_same(px.resize(x, (5, 7), box=(3, 2, 10, 7), **options), x[2:7, 3:10])
    Job("resize", RGB, size=(23, 31), box=(0.5, 0, 31.5, 23), **options).check()
    Job("resize", RGB, size=(5, 7), box=(3, 2.75, 10, 7.75), **options).check()


@each_function
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [0, 1, 4])
def test_n_boxes_of_one_image_give_a_batch(function, layout, count):
    job = Job(function, tensor(layout, (23, 31), np.uint8), size=(6, 9), layout=layout, box=BOXES[:count])
    batch = job.check()
    assert len(batch) == count
    for item, box in zip(batch, BOXES, strict=False):
        assert_same(item, job.on(*job.arrays, box=box).run().reshape(item.shape))


@each_function
@each_filter
def test_n_boxes_of_n_images_and_one_box_for_all(function, options):
    images = noise((4, *RGB.shape), np.uint8)
    job = Job(function, images, size=(6, 9), layout="NHWC", fit="letterbox", **options)
    for boxes in (BOXES, BOXES[0]):
        pairs = zip(images[:, None], np.broadcast_to(boxes, (4, 4)), strict=True)
        assert_same(job.run(box=boxes), np.concatenate([job.on(x).run(box=box) for x, box in pairs]))


def test_boxes_of_a_list_of_images():
    images = [noise((20 + at, 40 - at, 3), np.uint8, at) for at in range(4)]
    for x, boxes in [(images, BOXES), (images, BOXES[1]), (images[:1], BOXES)]:
        Job("preprocess", x, size=(7, 7), box=boxes, fit="crop", pad_value=(1, 2, 3)).check()


def test_an_empty_list_is_no_boxes():
    assert px.resize(RGB, (4, 5), box=[]).shape == (0, 4, 5, 3)
    assert px.resize(RGB[..., 0], (4, 5), box=[]).shape == (0, 4, 5)
    assert px.preprocess(RGB, (4, 5), box=[]).shape == (0, 3, 4, 5)


@pytest.mark.parametrize("fit", ["stretch", "letterbox", "crop"])
def test_a_degenerate_box_gives_padding_and_spares_its_batch(fit):
    degenerate = [(3, 3, 3, 9), (3, 3, 9, 3 + 1e-5), (9, 3, 3, 9), (9, 9, 3, 3), (0, 0, 0, 0)]
    result = px.resize(RGB, (6, 6), box=[*degenerate, BOXES[0]], fit=fit, border_value=77)
    assert (result[:-1] == 77).all()
    assert_same(result[-1], px.resize(RGB, (6, 6), box=BOXES[0], fit=fit, border_value=77))


@pytest.mark.parametrize(
    ("anchor", "centre"), [("center", 500), ("center_floor", 500), ("top_left", 100.005)]
)
@pytest.mark.parametrize("is_upright", [False, True])
def test_a_crop_of_a_thin_box_gives_the_pixels_that_placement_names(is_upright, anchor, centre):
    """Resizing the whole of this box would pass the longest side."""
    coordinates = np.stack(np.meshgrid(*[np.arange(1000) + 0.5] * 2), 2)
    box = (100, 100, 100.01, 900) if is_upright else (100, 100, 900, 100.01)
    fit = px.Fit("crop", anchor=anchor)
    result = px.resize(coordinates, (224, 224), box=box, fit=fit)
    assert result.mean((0, 1))[:: -1 if is_upright else 1] == pytest.approx([centre, 100.005], abs=2**-12)
    outputs = coordinates[:224, :224]
    mapped = px.placement((1000, 1000), (224, 224), fit, box=box).points_to_input(outputs)
    np.testing.assert_allclose(result, mapped, rtol=0, atol=1e-9)


@each_function
@each_filter
def test_crops_of_thin_boxes_are_accurate(function, options):
    thin = [(-3000, 5, 3040, 5 + 2**-12), (7, -(2**24), 8.5, 2**24), (-(2**24), 3, 2**24, 3 + 2**-11)]
    Job(function, RGB, size=(6, 9), box=thin, fit="crop", **options).check()


@each_filter
def test_the_largest_and_the_smallest_boxes(options):
    tiny = [(5, 5, 5 + 2**-12, 5 + 2**-12), (31 - 2**-12, 0, 31, 23), (2**24 - 1, 0, 2**24, 9)]
    Job("resize", RGB, size=(3, 5), box=tiny, border_value=9, **options).check()
    x = np.full((5, 5), 200, np.uint8)
    result = px.resize(x, (3, 3), box=(-(2**24), -(2**24), 2**24, 2**24), border_value=9, **options)
    assert result.tolist() == [[9, 9, 9], [9, 200, 9], [9, 9, 9]]


each_antialiased_filter = pytest.mark.parametrize("interpolation", ["bilinear", "bicubic", "lanczos"])


@each_antialiased_filter
@pytest.mark.parametrize("border", ["replicate", "constant", "exclude"])
@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_a_box_far_larger_than_the_image_is_accurate(dtype, border, interpolation):
    options = {"interpolation": interpolation, "antialias": True, "border": border, "border_value": 9}
    boxes = [
        (-reach, 0.3 - reach / 2, reach + 17.7, reach / 2 + 5) for reach in (900, 1100, 3400, 7000, 90_000)
    ]
    for size in [(1, 1), (3, 3)]:
        Job("resize", noise(RGB.shape, dtype), size=size, box=boxes, **options).check()


@each_antialiased_filter
@pytest.mark.parametrize(("border", "mean"), [("replicate", 30), ("constant", 9), ("exclude", 30)])
def test_the_cost_of_the_largest_box_follows_the_image(border, mean, interpolation):
    """Listing every tap of these boxes would take hours."""
    x, boxes = np.float32([[0, 20], [40, 60]]), [(-(2**24), -(2**24), 2**24, 2**24)] * 300
    options = {"interpolation": interpolation, "antialias": True, "border": border, "border_value": 9}
    np.testing.assert_allclose(px.resize(x, (1, 1), box=boxes, **options), mean, atol=1e-4)


@pytest.mark.parametrize("convert", [np.float32, np.int16, np.uint8, np.asfortranarray, np.ndarray.tolist])
def test_boxes_of_any_type(convert):
    boxes = np.array([[1.0, 2, 20, 9], [4, 4, 40, 30]])
    assert_same(px.resize(RGB, (5, 5), box=convert(boxes)), px.resize(RGB, (5, 5), box=boxes))


@each_function
def test_an_operator_takes_boxes_when_it_is_called(function):
    job = Job(function, RGB, size=(6, 9), fit=px.Fit("letterbox", anchor="top_left"))
    operator = pickle.loads(pickle.dumps(job.operator()))
    for box in (BOXES, None, BOXES[:2], BOXES[1], []):
        expected = job.run(box=box)
        out = np.ones_like(expected)
        assert operator(RGB, box=box, out=out) is out
        assert_same(out, expected)
        assert_same(operator(RGB, box=box), expected)
        assert operator.output_info.shape == job.run().shape


def test_boxes_are_read_anew_on_each_call():
    box = BOXES[0].copy()
    for _ in range(4):
        box += 0.75
        Job("preprocess", RGB, size=(5, 5), box=box).check()


@pytest.mark.cpu_only
def test_boxes_are_not_cached():
    def held_after(count):
        for at in range(count):
            px.resize(RGB, (5, 5), box=(at / 100, 0, 9, 9 + count))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = held_after(5)
        assert held_after(200) - before < 10_000
    finally:
        tracemalloc.stop()


def test_out_may_overlap_the_image():
    x = RGB.copy()
    out = x.reshape(-1)[: 4 * 6 * 9 * 3].reshape(4, 6, 9, 3)
    assert_same(px.resize(x, (6, 9), box=BOXES, out=out), px.resize(RGB, (6, 9), box=BOXES))


@pytest.mark.cpu_only
@pytest.mark.skipif(sys.maxsize < 2**32, reason="needs 64-bit addresses")
@each_filter
def test_cost_follows_the_box_and_not_the_image(options):
    """Reading, or copying, all of this image would never end."""
    endless = np.broadcast_to(np.uint8([7, 8, 9]), (2**22, 2**22, 3))
    result = px.resize(endless, (8, 8), box=[(9000.5, 9000.5, 9030, 9040)] * 100, **options)
    assert (result == [7, 8, 9]).all()


@each_function
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 2**24 + 1, -(2**24) - 1])
def test_a_box_that_is_no_place_is_refused_by_index(function, bad):
    boxes = BOXES.copy()
    boxes[2, 1] = bad
    with pytest.raises(ValueError, match=r"box\[2\]"):
        Job(function, RGB, size=(4, 4), box=boxes).run()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"size": None, "factor": 2}, "factor"),
        ({"align_corners": True}, "align_corners"),
        ({"sampling": "top_left"}, "top_left"),
        ({"like": "opencv"}, "opencv"),
        ({"like": "torch"}, "torch"),
        ({"like": "pillow", "box": (5, 0, 4, 4)}, "box"),
        ({"like": "pillow", "box": [(0, 0, 4, 4), (0, 0, 31.01, 4)]}, r"box\[1\]"),
        ({"like": "pillow", "box": (0, -0.01, 4, 4)}, "box"),
        ({"border_value": 256}, "border_value"),
        ({"border_value": 0.5}, "border_value"),
        ({"box": (0, 0, 4)}, "box"),
        ({"box": BOXES[None]}, "box"),
        ({"x": np.stack([RGB] * 3), "layout": "NHWC", "box": BOXES}, "box"),
        ({"x": np.stack([RGB] * 3), "layout": "NHWC", "box": BOXES[:1]}, "box"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(options, words):
    with pytest.raises(ValueError, match=words):
        px.resize(**{"x": RGB, "size": (4, 4), "box": BOXES[0]} | options)


def test_a_border_value_that_is_not_used_need_not_fit():
    assert_same(px.resize(RGB, (4, 4), border_value=-1.5), px.resize(RGB, (4, 4)))


def inner_boxes(rng, size, count):
    edges = np.sort(rng.random((count, 2, 2)), 1) * size[::-1]
    steps = rng.choice([1, 2, 2**30, 2**30], (count, 1, 1))
    boxes = (np.round(edges * steps) / steps).reshape(count, 4)
    return boxes[(boxes[:, 2:] > boxes[:, :2] + 0.001).all(1)]


@pytest.mark.peers
@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_pillows_boxes_bit_for_bit(interpolation, thorough):
    from PIL import Image

    rng = np.random.default_rng(0)
    resample = Image.Resampling["BOX" if interpolation == "area" else interpolation.upper()]
    for at in range(150 if thorough else 10):
        before, target = peers.sized(rng)
        x, size = peers.uniform(rng, (*before, 3)[: 2 + at % 2], "uint8"), target["size"]
        if interpolation == "nearest" and x.ndim == 2:  # its 16-bit modes have a rule of their own
            x = peers.uniform(rng, before, rng.choice(["uint8", "uint16", "float32"]))
        boxes = inner_boxes(rng, before, 4)
        boxes[:1, ::2] = 0, before[1]  # Pillow skips a pass that would change nothing
        size = (size[0], before[1]) if at % 5 == 0 else size
        ours = px.resize(x, size, box=boxes, interpolation=interpolation, like="pillow")
        for crop, box in zip(ours, boxes.tolist(), strict=True):
            theirs = np.asarray(Image.fromarray(x).resize(size[::-1], resample, tuple(box)))
            assert np.array_equal(crop, theirs), (x.shape, size, box)


@pytest.mark.peers
def test_onnx_runtimes_roi_align():
    from onnx import TensorProto, helper
    from onnxruntime import InferenceSession

    rng = np.random.default_rng(0)
    x, boxes = rng.random((1, 5, 40, 60), np.float32), inner_boxes(rng, (40, 60), 200)
    boxes = np.float32(np.round(boxes * 4096) / 4096)
    feeds = {"x": x, "boxes": boxes, "items": np.zeros(len(boxes), np.int64)}
    node = helper.make_node(
        "RoiAlign", list(feeds), ["y"], output_height=7, output_width=14, sampling_ratio=1
    )
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), None)
        for name, value in feeds.items()
    ]
    graph = helper.make_graph(
        [node], "roi", inputs, [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)]
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 19)])
    (theirs,) = InferenceSession(model.SerializeToString()).run(None, feeds)
    # Its positions are float32, so near 60 they are off by a few times 4e-6 of a pixel.
    assert peers.difference(px.resize(x, (7, 14), layout="NCHW", box=boxes), theirs) < 2e-5


def test_boxes_that_change_in_place_between_calls_are_read_again():
    x, boxes = noise((20, 30, 3), "uint8"), np.array([[1.0, 2, 9, 12]])
    operator = px.Resize(px.TensorInfo.of(x), (10, 8))
    for left in 1, 1, 5:
        boxes[0, ::2] = left, left + 8
        for result in operator(x, box=boxes), px.resize(x, (10, 8), box=boxes):
            np.testing.assert_array_equal(result, x[None, 2:12, left : left + 8], strict=True)
        assert px.resize(x, (10, 8), box=boxes[0]).shape == (10, 8, 3)


@each_function
def test_new_boxes_are_planned_anew_where_their_values_matter(function):
    call, fit = getattr(px, function), px.Fit("letterbox", multiple=4)
    shapes = {call(RGB, (16, 16), box=box, fit=fit).shape for box in [(0, 0, 30, 10), (0, 0, 10, 20)]}
    assert len(shapes) == 2
    call(RGB, (5, 5), box=(1, 1, 9, 9), like="pillow12")
    with pytest.raises(ValueError, match="box"):
        call(RGB, (5, 5), box=(-1, 1, 9, 9), like="pillow12")


@pytest.mark.cpu_only
@pytest.mark.parametrize("size", [(9, 7), (1, 30_000)])
def test_many_boxes_that_threads_take_whole_give_the_bytes_of_one_thread(size):
    """The second size needs more scratch memory than such a thread is given."""
    boxes = np.resize(BOXES, (53, 4)) + np.linspace(0, 3, 53)[:, None]
    results = []
    for threads in 1, 2, 3:
        with cpu_settings(threads=threads):
            results.append(px.preprocess(RGB, size, box=boxes, scale=1, dtype="float16"))
    assert_same(results[1], results[0])
    assert_same(results[2], results[0])
