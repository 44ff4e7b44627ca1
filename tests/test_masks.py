"""resize_argmax, resize_threshold and overlay."""

import pickle
import sys

import numpy as np
import pytest

import pixlane as px
from arrays import VIEWS, WRITABLE_VIEWS, in_layout, noise
from frames import FORMATS, TURNS, shot
from fuzz import masks
from fuzz.dice import Dice
from jobs import OPERATORS, Job, cpu_settings
from reference import assert_same

KINDS = ["resize_argmax", "resize_threshold", "overlay"]
SCORES, IMAGE = noise((5, 6, 9), "float32"), noise((7, 40, 3), "uint8")
LABELS, PALETTE = noise((7, 40), "uint8") % 5, noise((4, 3), "uint8")
BOXES = [[0.5, 1, 8, 5.25], [-3, -1, 4, 9], [4, 4, 2, 2], [20, 0, 30, 5], [0, 0, 9, 6]]
CALLS = {
    "resize_argmax": Job("resize_argmax", SCORES, size=(17, 37), layout="CHW", box=BOXES, border_value=-1),
    "resize_threshold": Job("resize_threshold", SCORES, size=(17, 37), within=np.multiply(BOXES, 3)),
    "overlay": Job("overlay", IMAGE, LABELS, palette=PALETTE, alpha=[0, 0.3, 0.5, 1]),
}
each_call = pytest.mark.parametrize("job", CALLS.values(), ids=CALLS)


def waves(*shape):
    return masks.smooth(np.random.default_rng(0), shape).astype(np.float32)


def interleaved(maps):
    return np.moveaxis(np.moveaxis(maps, 0, -1).copy(), -1, 0)


def random_jobs(kind, thorough):
    return (getattr(masks, kind)(Dice(seed)) for seed in range(400 if thorough else 40))


@pytest.mark.parametrize("kind", KINDS)
def test_random_calls_meet_the_reference_on_every_instruction_set(kind, thorough, pytestconfig):
    for job in random_jobs(kind, thorough):
        expected = job.check()
        job.assert_gives(job.run_by(job.operator()), expected)
        for isa in px.info()["isas"] if pytestconfig.getoption("device") == "cpu" else ():
            with cpu_settings(isa):
                job.assert_gives(job.run(), expected)


def test_argmax_is_resize_then_argmax(thorough):
    for job in random_jobs("resize_argmax", thorough):
        options = {name: job.options.get(name) for name in ("size", "layout", "box")}
        options |= {"align_corners": job.options.get("align_corners", False), "device": "cpu"}
        x, axis = job.arrays[0], -1 if options["layout"].endswith("C") else -3
        inside = px.resize(np.ones(x.shape, np.float32), **options).any(axis)
        best = px.resize(x.astype(np.float32), **options).argmax(axis)
        labels = job.run()
        job.assert_gives(labels, np.where(inside, best, job.options["border_value"]).astype(labels.dtype))


def test_threshold_is_resize_then_greater(thorough):
    for job in random_jobs("resize_threshold", thorough):
        x = job.arrays[0].astype(np.float32)
        options = {name: job.options.get(name) for name in ("size", "box")}
        options |= {"align_corners": job.options.get("align_corners", False), "border_value": np.nan}
        scores = px.resize(x.reshape(-1, 1, *x.shape[-2:]), layout="NCHW", device="cpu", **options)
        passed = job.on(*job.arrays, within=None, merge=False).run()
        job.assert_gives(passed.reshape(scores.shape), scores > np.float32(job.options["threshold"]))


@pytest.mark.parametrize("level", [1.9999999, -0.7, 3e-39, 1e-33, 7e37, -3.4e38])
def test_a_class_that_is_lower_at_every_corner_can_win_by_rounding(level):
    x = np.full((2, 3, 3), level, np.float32)
    x[0] = np.nextafter(x[0], np.float32(-np.inf))
    assert set(Job("resize_argmax", x, size=(61, 67), layout="CHW").check().flat) == {0, 1}


@pytest.mark.parametrize("level", [1.9999999, -0.7, 3e-39, 1e-33, 7e37, -3.4e38])
def test_rounding_can_carry_a_score_across_the_threshold(level):
    x = np.full((3, 9), level, np.float32)
    for threshold in x[0, 0], np.nextafter(x[0, 0], np.float32(-np.inf)):
        Job("resize_threshold", x, size=(61, 267), threshold=float(threshold)).check()


@pytest.mark.parametrize("threshold", [np.inf, -np.inf, np.nan, 0])
def test_scores_and_thresholds_that_are_not_finite(threshold):
    x = np.ones((4, 3, 30), np.float32)
    x[:, 1, 7] = np.inf, -np.inf, np.nan, 1
    Job("resize_threshold", np.vstack([x, -x]), size=(12, 200), threshold=threshold).check()


@pytest.mark.parametrize("size", [(47, 93), (31, 70), (9, 20), (60, 100), (120, 40), (20, 200)])
@pytest.mark.parametrize("dtype", dict.fromkeys(masks.SCORE_DTYPES))
def test_scores_that_are_not_much_enlarged(dtype, size, pytestconfig):
    x = noise((11, 47, 93), dtype)
    if x.dtype.kind == "f":
        x[3, 5, 7], x[9, 5, 7:9], x[:, 20, 30], x[2, 40, 80] = np.nan, np.nan, -np.inf, np.inf
    shifted = [(3, -2, 3 + size[1], size[0] - 2), (-7.5, 1, 99, 40), (0, 0, 9, 6)]
    jobs = [
        Job("resize_argmax", x, size=size, layout="CHW", dtype="int64"),
        Job("resize_argmax", x[:3], size=size, layout="CHW", box=shifted, border_value=300),
        Job("resize_argmax", np.moveaxis(x, 0, -1).copy(), size=size, layout="HWC"),
        Job("resize_threshold", x[2:4], size=size, threshold=0.25),
        Job("resize_argmax", np.asfortranarray(x), size=size, layout="CHW"),
        Job("resize_threshold", np.asfortranarray(x[3]), size=size, threshold=0.25),
        Job("resize_threshold", x[:3, :, ::-1], size=size, threshold=0.5, box=shifted, merge=True),
        Job("resize_threshold", x[:5], size=size, threshold=0.5, within=np.multiply(BOXES, 3)),
        Job("resize_threshold", interleaved(x[:3]), size=size, threshold=0.25),
        Job("resize_threshold", interleaved(x), size=size, threshold=0.5, box=shifted[1], merge=True),
    ]
    for job in jobs:
        expected = job.check()
        for isa in px.info()["isas"] if pytestconfig.getoption("device") == "cpu" else ():
            with cpu_settings(isa, threads=3):
                job.assert_gives(job.run(), expected)


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
@pytest.mark.parametrize("classes", [2, 9, 21, 256])
def test_quantized_scores_at_their_own_size(dtype, classes, pytestconfig):
    for width in 5, 64, 150:
        x = noise((classes, 40, width), dtype)
        x[:, 0], x[:, 1], x[:-1, 2] = np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).min
        for isa in px.info()["isas"] if pytestconfig.getoption("device") == "cpu" else ():
            with cpu_settings(isa):
                for stored in x, interleaved(x):
                    assert_same(
                        px.resize_argmax(stored, (40, width), layout="CHW"), x.argmax(0).astype(np.uint8)
                    )
        Job("resize_argmax", x, size=(40, width), layout="CHW").check()


@pytest.mark.parametrize("maps", [2, 3, 5, 300])
@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize("box", [None, (-2, 1.5, 20, 9), (0, 0, 5, 4)])
def test_interleaved_maps(maps, merge, box):
    for size in (12, 17), (50, 150):
        Job(
            "resize_threshold",
            interleaved(waves(maps, 12, 17)),
            size=size,
            threshold=0.3,
            box=box,
            merge=merge,
        ).check()


@pytest.mark.parametrize("level", [0, 1, 0.3, -np.inf])
def test_the_first_of_many_equal_scores_wins(level):
    x = waves(40, 9, 21)
    for scores in np.where(x == x.max(0), 2, level), np.maximum(x, level), np.minimum(x, level):
        Job("resize_argmax", scores.astype(np.float32), size=(50, 150), layout="CHW").check()


@pytest.mark.parametrize("threads", [1, 3])
def test_more_boxes_than_are_planned_at_once(threads):
    corners = np.random.default_rng(0).uniform(0, 40, (300, 2))
    boxes = np.hstack([corners, corners + np.linspace(3, 30, 300)[:, None]])
    places = px.placement((50, 70), (7, 7), "stretch", box=boxes).box_in((7, 7))
    with cpu_settings(threads=threads):
        Job(
            "resize_threshold",
            noise((300, 7, 7), "float32"),
            size=(50, 70),
            threshold=0.5,
            box=places,
            merge=True,
        ).check()


def test_labels_of_a_wide_image():
    for dtype in "uint8", "int64":
        Job("resize_argmax", waves(35, 2, 400), size=(5, 4200), layout="CHW", dtype=dtype).check()


def test_the_first_maximum_wins_and_nan_beats_numbers():
    x = np.array([[1, 3, 3], [np.inf, np.nan, np.nan], [-np.inf] * 3, [-0.0, 0, -1]], np.float32)
    assert px.resize_argmax(x[None], (1, 4), layout="HWC").tolist() == [[1, 1, 0, 0]]


def test_every_width(widths):
    for n in widths:
        x = waves(3, 4, n // 3 + 1)
        Job("resize_argmax", x, size=(9, n), layout="CHW", dtype=f"int{8 << n % 4}").check()
        Job("resize_threshold", x, size=(9, n), within=(n // 3, 1, n, 8), merge=n % 2).check()
        labels = np.broadcast_to(np.arange(n) // 70, (2, n))
        Job("overlay", noise((2, n, 3), "uint8"), labels, palette=PALETTE).check()


@pytest.mark.cpu_only
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_large_jobs_on_any_number_of_threads(layout, thorough):
    x, size = in_layout(waves(2, 40, 30, 50), layout), (301, 1003)
    labels = px.resize_argmax(x, size, layout=layout)[0]
    jobs = [
        Job("resize_argmax", x, size=size, layout=layout, box=(-5, -4.5, 52, 33)),
        Job(
            "resize_threshold",
            waves(5, 30, 50),
            size=size,
            within=np.multiply(BOXES, 99),
            merge=layout == "NCHW",
        ),
        Job("overlay", noise((*size, 3), "uint8"), labels, palette=noise((30, 3), "uint8")),
    ]
    for job in jobs:
        with cpu_settings(threads=1):
            expected = job.check() if thorough else job.run()
        for threads in 2, 7:
            with cpu_settings(threads=threads):
                job.assert_gives(job.run(), expected)


@pytest.mark.parametrize(
    ("classes", "border_value", "dtype"),
    [
        (256, 255, "u1"),
        (257, 0, "u2"),
        (3, 256, "u2"),
        (128, -1, "i1"),
        (129, -1, "i2"),
        (3, 2**64 - 1, "u8"),
    ],
)
def test_labels_have_the_smallest_dtype(classes, border_value, dtype):
    x = np.arange(classes, dtype=np.int16).reshape(-1, 1, 1)
    labels = px.resize_argmax(x, (1, 2), layout="CHW", box=(0, 0, 2, 1), border_value=border_value)
    assert_same(labels, np.array([[classes - 1, border_value]], dtype))


def test_more_classes_than_16_bits_hold():
    x = np.zeros((70_000, 1, 2), np.int8)
    x[69_999, 0, 0] = x[32_768, 0, 1] = 1
    assert_same(px.resize_argmax(x, (1, 20), layout="CHW"), np.repeat([[69_999, 32_768]], 10, 1).astype("u4"))


@pytest.mark.parametrize(("maps", "dtype"), [(255, "uint8"), (256, "uint16")])
def test_merged_labels_widen_past_255_maps(maps, dtype):
    x = np.triu(np.ones((maps, maps), np.int8))[::-1, None]
    labels = px.resize_threshold(x, (1, maps), merge=True)
    assert_same(labels, np.arange(maps, 0, -1, dtype)[None])


def test_no_items_and_no_boxes():
    assert px.resize_argmax(np.stack([SCORES] * 2), (3, 4), layout="NCHW", box=[]).shape == (0, 3, 4)
    assert px.resize_threshold(SCORES, (3, 4), box=[]).shape == (0, 3, 4)
    assert px.resize_argmax(SCORES, (3, 4), layout="CHW", box=[]).shape == (0, 3, 4)
    assert px.resize_argmax(SCORES[None][:0], (3, 4), layout="NCHW").shape == (0, 3, 4)
    for x, data in [(SCORES[:0], {}), (SCORES[:0], {"box": [], "within": []}), (SCORES[0], {"box": []})]:
        assert_same(px.resize_threshold(x, (3, 4), **data), np.zeros((0, 3, 4), bool))
        out = np.ones((3, 4), np.uint8)
        assert not px.resize_threshold(x, (3, 4), merge=True, out=out, **data).any()


def test_overlay_of_every_pixel_colour_and_alpha(thorough):
    levels = np.arange(256, dtype=np.uint8)
    image, labels = np.meshgrid(levels, levels)
    for a in range(0, 256, 1 if thorough else 85):
        for pixels, own in (image, labels), (labels, image):  # labels in runs, and all different
            Job("overlay", pixels[..., None], own, palette=levels[:, None], alpha=a / 255).check()


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5, 9])
@pytest.mark.parametrize("width", [1, 2, 4, 8])
def test_overlay_with_an_edge_at_every_place_in_a_block(channels, width, pytestconfig):
    # The last two differ from label 0 only in their highest byte.
    values = np.array([1, 2, 3, 0, 1 << 8 * width - 1, 0, 1 << 8 * width - 8], f"u{width}")
    labels = values[np.arange(65 * 130) // 65 % 7].repeat(np.where(np.arange(65 * 130) % 1000, 1, 193))[None]
    image, palette = noise((*labels.shape, channels), "uint8"), noise((4, channels), "uint8")
    for isa in px.info()["isas"] if pytestconfig.getoption("device") == "cpu" else [None]:
        with cpu_settings(isa):
            job, out = Job("overlay", image, labels, palette=palette, alpha=[0, 0.3, 0.5, 1]), image.copy()
            job.assert_gives(job.on(out, labels).run(out=out), job.check())


@pytest.mark.parametrize("dtype", ["uint8", "int64"])
@pytest.mark.parametrize("name", VIEWS)
def test_strided_labels_of_many_rows(name, dtype):
    labels = VIEWS[name]((waves(1, 301, 173)[0] > 0).astype(dtype))
    with cpu_settings(threads=3):
        Job("overlay", noise((301, 173, 3), "uint8"), labels, palette=PALETTE).check()


def test_alpha_rounds_ties_to_even():
    black, labels = np.zeros((1, 3, 1), np.uint8), np.arange(3)[None]
    assert px.overlay(black, labels, [[255]] * 3, [0.5, 0.3, 0.1]).ravel().tolist() == [128, 76, 26]


@pytest.mark.parametrize("dtype", masks.LABEL_DTYPES)
def test_a_label_outside_the_palette_leaves_its_pixel_alone(dtype):
    limits, palette = np.iinfo(dtype), np.full((300, 1), 9, np.uint8)
    values = [
        n for n in (limits.min, -1, 0, 127, 299, 300, 2**32, limits.max) if limits.min <= n <= limits.max
    ]
    for run in 1, 130:
        labels = np.array([values], dtype).repeat(run, 1)
        shown = px.overlay(np.zeros((*labels.shape, 1), np.uint8), labels, palette, 1)
        assert shown.ravel()[::run].tolist() == [9 * (0 <= n < 300) for n in values]


def test_any_byte_of_a_true_label_is_label_1():
    labels = np.array([[0, 1, 2, 255]], np.uint8).view(bool)
    assert px.overlay(IMAGE[:1, :4, :1], labels, [[5], [6], [7]], 1).ravel().tolist() == [5, 6, 6, 6]


@pytest.mark.parametrize("view", WRITABLE_VIEWS.values(), ids=WRITABLE_VIEWS)
def test_overlay_in_place(view):
    image = view(IMAGE)
    assert px.overlay(image, LABELS, PALETTE, out=image) is image
    assert_same(image, px.overlay(IMAGE, LABELS, PALETTE))


def test_overlay_into_an_out_that_overlaps_its_inputs():
    memory = noise((8, 40, 3), "uint8") % 4
    expected = px.overlay(memory[:7].copy(), memory[1:, :, 0].copy(), PALETTE)
    assert_same(px.overlay(memory[:7], memory[1:, :, 0], PALETTE, out=memory[1:]), expected)


@pytest.mark.parametrize("format", FORMATS)
def test_overlay_of_a_frame_is_that_of_its_image(format):
    for nth, turn in enumerate(TURNS):
        picture = shot(
            format, [(9, 71), (4, 1), (1, 6)][nth % 3], to=["rgb", "bgr", "rgb", "gray"][nth % 4], **turn
        )
        *size, channels = picture.frame().shape
        labels = np.broadcast_to(np.arange(size[1]) // 33, size)
        job = Job("overlay", picture, labels, palette=PALETTE[:, :channels], alpha=[0, 0.3, 0.5, 1])
        job.assert_gives(job.run_by(pickle.loads(pickle.dumps(job.operator()))), job.check())


@pytest.mark.cpu_only
@pytest.mark.parametrize("rotate", [0, 90])
def test_a_frame_is_painted_a_few_rows_at_a_time_on_any_number_of_threads(rotate):
    picture = shot("nv12", (333, 1031)[:: -1 if rotate else 1], rotate=rotate)
    job = Job("overlay", picture, noise((333, 1), "uint8").repeat(1031, 1) % 5, palette=PALETTE)
    for threads in 1, 3:
        with cpu_settings(threads=threads):
            job.check()


def test_overlay_into_an_out_that_holds_the_frame():
    memory = noise((8, 40, 3), "uint8")
    frame = px.Frame(memory.ravel()[-480:], "i420", size=(8, 40), matrix="bt601", color_range="full")
    labels = np.ones((8, 40), bool)
    expected = px.overlay(np.asarray(frame), labels, PALETTE)
    assert_same(px.overlay(frame, labels, PALETTE, out=memory), expected)


def test_an_overlay_operator_refuses_a_frame_of_other_colours():
    job = Job("overlay", shot("nv12", LABELS.shape), LABELS, palette=PALETTE)
    for other in IMAGE, shot("nv12", LABELS.shape, matrix="bt601"):
        with pytest.raises(TypeError, match="image must be a Frame like"):
            job.on(other, LABELS).run_by(job.operator())


@each_call
@pytest.mark.parametrize("name", VIEWS)
def test_any_view_gives_the_result_of_a_clean_array(job, name):
    expected = job.check()
    data = {key: VIEWS[name](np.asarray(value)) for key, value in job.data().items()}
    out = WRITABLE_VIEWS.get(name, np.copy)(np.ones_like(expected))
    assert job.on(*map(VIEWS[name], job.arrays), **data).run(out=out) is out
    job.assert_gives(out, expected)


@each_call
def test_an_operator_takes_its_data_with_each_call(job):
    operator = pickle.loads(pickle.dumps(job.operator()))
    assert operator.kernel in OPERATORS[job.function].available_kernels()
    other = job.on(*job.arrays, **{name: value[::-1] for name, value in job.data().items()})
    for each in job, other, job:
        job.assert_gives(each.run_by(operator), each.check())


def test_a_palette_may_change_in_place_between_calls():
    job = CALLS["overlay"].on(IMAGE, LABELS, palette=(palette := PALETTE.copy()))
    operator, expected = job.operator(), job.check()
    job.run_by(operator)
    palette += 99
    job.assert_gives(CALLS["overlay"].run_by(operator), expected)
    job.assert_gives(job.run_by(operator), job.check())


def test_output_info_describes_a_call_without_boxes():
    info = px.TensorInfo.of(SCORES, "CHW")
    operator = px.ResizeArgmax(info, (3, 4), dtype="int64")
    assert operator.output_info == px.TensorInfo((3, 4), "int64", "HW")
    assert [operator(SCORES, box=BOXES[:n]).shape for n in (1, 3)] == [(1, 3, 4), (3, 3, 4)]
    assert px.ResizeThreshold(info, (3, 4)).output_info == px.TensorInfo((5, 3, 4), bool, "CHW")
    assert px.ResizeThreshold(info, (3, 4), merge=True).output_info == px.TensorInfo((3, 4), "uint8", "HW")


@pytest.mark.cpu_only
@pytest.mark.subprocess
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("call", "channels"),
    [
        ("px.resize_argmax(x[:, :n, :n], (n, n), layout='CHW')", 1),
        ("px.resize_threshold(x[:, :n, :n], (n, n), merge=True)", 1),
        ("px.overlay(px.Frame(y, 'nv12', size=(n, n), **colours), labels[:n, :n], [[1, 2, 3]])", 3),
        ("px.overlay(bgr[:n, :n, ::-1], labels[:n, :n], [[1, 2, 3]])", 3),
    ],
    ids=["argmax", "threshold", "frame", "view"],
)
def test_memory_stays_at_the_result_and_a_few_rows(evaluate, call, channels):
    script = f"""
        peak = lambda: 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        x, bgr = np.ones((150, 128, 128), np.float32), np.ones((2000, 2000, 3), np.uint8)
        y, labels = np.ones((2, 3000, 2000), np.uint8)
        colours = dict(matrix="bt709", color_range="limited")
        for n in 2, 2000:
            before, result = peak(), {call}
        print(peak() - before)
    """
    assert 0.9 < int(*evaluate(script, PIXLANE_NUM_THREADS="1")) / (channels * 2000**2) < 1.75


def spoilt(kind, *arrays, **options):
    return CALLS[kind].on(*arrays or CALLS[kind].arrays, **options)


REFUSALS = [
    (spoilt("resize_argmax", SCORES.astype("f8")), TypeError, "dtype of x must be one of float32"),
    (spoilt("resize_argmax", SCORES[0], layout="HW"), ValueError, "layout must be one with channels"),
    (spoilt("resize_argmax", layout=None), ValueError, "layout must be one with channels"),
    (spoilt("resize_argmax", SCORES[:0]), ValueError, "x must have from 1 to .* channels"),
    (spoilt("resize_argmax", dtype="uint8"), ValueError, "dtype must hold .* border_value=-1"),
    (spoilt("resize_argmax", noise((129, 1, 1), "u1"), dtype="int8"), ValueError, "labels up to 128"),
    (spoilt("resize_argmax", dtype="float32"), TypeError, "dtype must be one of uint8"),
    (spoilt("resize_argmax", border_value=0.5), ValueError, "border_value must be a whole number"),
    (spoilt("resize_argmax", align_corners=True), ValueError, "box cannot be used with align_corners"),
    (spoilt("resize_argmax", SCORES[:2, None], layout="NCHW"), ValueError, "each of 2 images, got 5"),
    (spoilt("resize_argmax", box=[BOXES[0], [0, 0, np.nan, 1]]), ValueError, r"box\[1\] must be finite"),
    (spoilt("resize_threshold", SCORES[None]), ValueError, "x must be one map"),
    (spoilt("resize_threshold", SCORES > 0), TypeError, "dtype of x"),
    (spoilt("resize_threshold", threshold="0"), TypeError, "threshold must be a number"),
    (spoilt("resize_threshold", within=BOXES[:2]), ValueError, "within .* each of the 5 maps, got 2"),
    (spoilt("resize_threshold", within=[0, 0, np.inf, 1]), ValueError, "within must be finite"),
    (spoilt("resize_threshold", noise((65536, 1, 1), "u1"), merge=True), ValueError, "at most 65535 maps"),
    (spoilt("overlay", IMAGE[..., 0], LABELS), ValueError, "image must be HWC"),
    (spoilt("overlay", IMAGE / 255, LABELS), TypeError, "dtype of image must be .*uint8"),
    (spoilt("overlay", IMAGE, LABELS / 1), TypeError, "dtype of labels"),
    (spoilt("overlay", IMAGE, LABELS.T), ValueError, r"labels must have .* \(7, 40\)"),
    (spoilt("overlay", palette=PALETTE[:, :2]), ValueError, r"palette must have shape \(colours, 3\)"),
    (spoilt("overlay", palette=PALETTE / 255), TypeError, "dtype of palette"),
    (spoilt("overlay", palette=[[0, 0, 256]] * 4), ValueError, "palette must be .* from 0 to 255"),
    (spoilt("overlay", alpha=[0.5] * 3), ValueError, "alpha .* each of the 4 colours"),
    (spoilt("overlay", alpha=128), ValueError, "alpha must be from 0 to 1"),
    (spoilt("overlay", alpha=np.nan), ValueError, "alpha must be from 0 to 1"),
    (spoilt("overlay", alpha=None), TypeError, "alpha"),
]


@pytest.mark.parametrize(("job", "error", "message"), REFUSALS, ids=[message for *_, message in REFUSALS])
def test_refusals(job, error, message):
    with pytest.raises(error, match=message):
        job.run()
    with pytest.raises(error, match=message):
        job.run_by(job.operator())


@each_call
def test_out_must_have_the_shape_that_the_data_gives(job):
    with pytest.raises(ValueError, match="out must have shape"):
        job.run(out=job.run()[1:])
