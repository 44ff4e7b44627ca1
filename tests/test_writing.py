"""Frames as `out`, and blend."""

import itertools
import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import FILLER, FORMATS, TURNS, YUV, shot
from fuzz import writes
from fuzz.dice import Dice
from jobs import Job, cpu_settings
from reference import assert_same, compose
from reference.frames import RED_AND_BLUE_SHARES, SITINGS
from writing import Writing, target_for

ISAS = px.info()["isas"]
BT709 = {"matrix": "bt709", "color_range": "limited"}
PALETTE = noise((21, 3), np.uint8, 5)


def three_calls(target, source):
    size = target.shape[:2]
    labels, matte = noise(size, np.uint8, 1) % 23, noise((7, 9), np.uint8, 2)
    return [
        Writing("resize", target, source, size=size),
        Writing("overlay", target, source, labels, palette=PALETTE, alpha=np.linspace(0, 1, 21)),
        Writing("blend", target, source, shot("nv12", (5, 6)), matte),
    ]


def assert_the_same_on_each_isa(job, expected):
    for isa in ISAS:
        with cpu_settings(isa):
            job.assert_gives(tuple(job.samples()), tuple(expected))


@pytest.mark.parametrize("part", range(4))
def test_random_calls_meet_the_reference_in_any_memory(part, thorough):
    for number in range(part, 600 if thorough else 60, 4):
        dice = Dice(number)
        job = writes.any_writing(dice)
        expected = job.check()
        with cpu_settings(ISAS[number % len(ISAS)], threads=1 + number % 3):
            writes.assert_repeats(dice, job, expected)


@pytest.mark.parametrize("format", YUV)
def test_every_matrix_range_and_siting_is_a_target(format):
    rgb = noise((7, 11, 3), np.uint8)
    for matrix, levels, siting in itertools.product(RED_AND_BLUE_SHARES, ("limited", "full"), SITINGS):
        target = target_for((7, 11), format, matrix=matrix, color_range=levels, siting=siting)
        Writing("resize", target, rgb, size=(7, 11)).check()


@pytest.mark.parametrize("matrix", RED_AND_BLUE_SHARES)
@pytest.mark.parametrize("levels", ["limited", "full"])
def test_colours_are_within_their_bounds(matrix, levels, thorough):
    steps = np.unique([*range(0, 256, 3 if thorough else 17), 1, 254])
    cube = np.stack(np.meshgrid(steps, steps, steps), -1).reshape(len(steps), -1, 3).astype(np.uint8)
    target = target_for(cube.shape[:2], "i444", matrix=matrix, color_range=levels)
    Writing("resize", target, cube, size=cube.shape[:2]).check()


@pytest.mark.parametrize(
    ("format", "siting"),
    [("i420", "left"), ("nv21", "top_left"), ("yuyv", "center"), ("i422", "left"), ("bgra", "left")],
)
def test_every_width_gives_the_same_bytes(format, siting, widths):
    for width in [width for width in widths if width % 16 in (0, 1, 2, 7, 15)] + [255]:
        for job in three_calls(target_for((3, width), format, siting=siting), noise((3, width, 3), np.uint8)):
            assert_the_same_on_each_isa(job, job.check())


@pytest.mark.parametrize("turn", TURNS, ids=str)
def test_a_turned_target_of_many_bands(turn):
    target = target_for((259, 21), "nv12", siting="top_left", **turn)
    for source in noise((259, 21, 3), np.uint8), shot("i420", (21, 259), rotate=270):
        for job in three_calls(target, source):
            job.check()


@pytest.mark.parametrize("format", FORMATS)
def test_padding_between_rows_is_left_alone(format):
    target = target_for((9, 13), format)
    for job in three_calls(target, noise((9, 13, 3), np.uint8)):
        padded = target.as_flat(2, 6)
        job.run(out=padded.frame())
        expected = replace(target, samples=job.samples()).as_flat(2, 6).data
        if format in ("rgba", "bgra"):
            px.Frame(expected, **padded.keywords).planes[0][..., 3] = 255
        assert (expected == FILLER).sum() > 50
        assert_same(padded.data, expected)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("keywords", [{}, {"rotate": 90, "to": "bgr"}], ids=str)
def test_out_may_be_the_source(format, keywords):
    target = target_for((70, 19), format, **keywords)
    calls = three_calls(target, target)
    calls.append(Writing("resize", target, target, size=(70, 19), box=(2, 30, 11, 60)))
    calls.append(Writing("blend", target, noise((70, 19, 3), np.uint8), target, noise((4, 4), np.uint8)))
    for job in calls:
        planes = tuple(plane.copy() for plane in target.data)
        same = replace(target, data=planes)
        in_place = job.on(*(same if x is target else x for x in job.arrays))
        job.assert_gives(tuple(in_place.write(planes)), tuple(job.samples()))


@pytest.mark.parametrize("format", ["i420", "nv12", "uyvy", "i444"])
def test_a_sample_that_nothing_touches_keeps_its_bytes(format):
    before = shot(format, (12, 18))
    labels = np.zeros((12, 18), np.uint8)
    labels[5:8, 7:10] = 1
    draws = [
        lambda out: px.overlay(out, labels, PALETTE[:2], [0, 1], out=out),
        lambda out: px.blend(out, (0, 255, 0), labels == 0, out=out),
    ]
    for draw in draws:
        after = Writing("", before).samples(run=draw)
        for old, new in zip(before.samples, after, strict=True):
            is_touched = (
                labels > 0 if old.shape == labels.shape else compose.subsampled(labels, before, False) > 0
            )
            assert_same(new[~is_touched], old[~is_touched])
            assert (new[is_touched] != old[is_touched]).any()


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic", "lanczos", "nearest", "area"])
def test_planes_never_pass_through_rgb(interpolation):
    """Noise is mostly outside RGB's gamut. Centred chroma of even sizes is resized as an image is."""
    source, target = shot("nv21", (20, 36), siting="center"), target_for((14, 22), "i420", siting="center")
    options = {"interpolation": interpolation, "antialias": interpolation == "bicubic"}
    samples = Writing("resize", target, source, size=(14, 22), **options).samples()
    for given, written in zip(source.samples, samples, strict=True):
        assert_same(written, px.resize(given, written.shape, **options))
    copied = Writing(
        "resize", target_for((20, 36), "yv12", siting="center"), source, size=(20, 36), **options
    )
    copied.assert_gives(tuple(copied.samples()), tuple(source.samples))


@pytest.mark.parametrize(
    "options", [{}, {"antialias": True}, {"interpolation": "area"}, {"interpolation": "nearest"}]
)
def test_a_letterbox_pads_with_grey(options):
    source = shot("i420", (90, 160))
    source = replace(
        source,
        samples=[np.full_like(x, level) for x, level in zip(source.samples, (90, 40, 220), strict=True)],
    )
    job = Writing(
        "resize",
        target_for((16, 16), "nv12"),
        source.as_planes(),
        size=(16, 16),
        fit="letterbox",
        border_value=114,
        **options,
    )
    y, u, v = job.samples()
    assert_same(y, np.repeat(np.uint8([114, 90, 114]), [3, 9, 4])[:, None].repeat(16, 1))
    assert_same(u, np.repeat(np.uint8([128, 40, 128]), [1, 5, 2])[:, None].repeat(8, 1))
    assert_same(v, np.repeat(np.uint8([128, 220, 128]), [1, 5, 2])[:, None].repeat(8, 1))


def test_other_sources_are_converted():
    target = target_for((8, 10), "nv12")
    Writing("resize", target, noise((3, 12, 15), np.uint8), size=(8, 10), layout="CHW").check()
    Writing("resize", target, noise((4, 5), np.uint8), factor=2).check()
    Writing("resize", target, shot("i420", (16, 22), to="bgr"), size=(8, 10), like="pillow").check()
    Writing("resize", target, shot("i420", (8, 10)), size=(8, 10), like="opencv").check()
    Writing("resize", target, shot("p010", (16, 22), matrix="bt2020", transfer="hlg"), size=(8, 10)).check()


def test_the_channel_order_is_part_of_a_call():
    """These sources give the same kind of image, so only their order tells them apart."""
    target, bgr = target_for((6, 8), "i420"), shot("bgr", (6, 8), to="bgr")
    operator = px.Resize(px.TensorInfo((6, 8, 3), "uint8"), (6, 8))
    for source in [bgr.data[0], bgr, replace(bgr, to="rgb")] * 2:
        job = Writing("resize", target, source, size=(6, 8))
        x = source if isinstance(source, np.ndarray) else source.frame()
        job.assert_gives(tuple(job.samples(run=lambda out, x=x: operator(x, out=out))), tuple(job.check()))


def test_operators_write_to_frames():
    for job in three_calls(target_for((9, 14), "yuyv"), shot("i420", (9, 14))):
        job.assert_gives(tuple(job.samples(run=job.run_operator)), tuple(job.samples()))


def test_a_call_that_comes_again_plans_nothing(monkeypatch):
    jobs = three_calls(target_for((9, 14), "nv12"), shot("i420", (9, 14)))
    jobs[2].options["box"] = (0, 0, 5, 5)
    for job in jobs:
        job.samples()
    monkeypatch.setattr(px._native, "runner", None)
    jobs[1].options["palette"], jobs[2].options["box"] = PALETTE[::-1], (1, 2, 6, 7.5)
    for job in jobs:
        job.samples()


@pytest.mark.cpu_only
def test_nothing_of_full_size_is_stored():
    source, size = shot("i420", (540, 960)).frame(), (540, 960)
    matte, labels, rgb = np.zeros(size, np.float32), np.zeros(size, np.int64), np.zeros((*size, 3), np.uint8)
    px.blend(rgb[:1], 0, matte[:1])
    tracemalloc.start()
    px.resize(rgb, size, out=source), px.overlay(source, labels, PALETTE, out=source)
    px.blend(source, rgb[::8, ::8], matte, out=source), px.blend(rgb, source, matte, out=rgb)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 540 * 960 / 4


@pytest.mark.parametrize("format", [*FORMATS, "p010", "i210"])
def test_planes_are_the_views_that_a_frame_reads(format):
    picture = shot(format, (6, 10), rotate=90)
    for stored in picture, picture.as_flat(2, 4), picture.as_array(2, 2):
        frame = stored.frame()
        for plane, expected in zip(frame.planes, picture.data, strict=True):
            assert_same(plane, expected)
            assert any(np.shares_memory(plane, array) for array in frame._arrays)
        assert_same(np.asarray(replace(picture, data=frame.planes).frame()), np.asarray(frame))


def read_only_planes():
    planes = shot("i420", (6, 8)).data
    planes[2].flags.writeable = False
    return px.Frame(planes, "i420", **BT709)


def shared_chroma():
    y, u, _ = shot("i420", (6, 8)).data
    return px.Frame((y, u, u), "i420", **BT709)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (read_only_planes, "must be writable"),
        (lambda: px.Frame(bytes(72), "nv12", size=(6, 8), **BT709), "must be writable"),
        (
            lambda: px.Frame(noise((12, 10), np.uint8)[:, :8], "i420", size=(6, 8), **BT709),
            "must be writable",
        ),
        (shared_chroma, "overlap itself"),
        (lambda: shot("i420", (6, 10)).frame(), r"upright size \(6, 8\)"),
        (lambda: shot("i420", (6, 8), rotate=90).frame(), r"upright size \(6, 8\)"),
        (lambda: shot("p010", (6, 8)).frame(), "SDR frame of 8 bits"),
        (lambda: shot("nv12", (6, 8), transfer="pq").frame(), "SDR frame of 8 bits"),
    ],
)
def test_a_bad_frame_is_refused_before_anything_is_written(make, message):
    frame = make()
    before = [plane.copy() for plane in frame.planes]
    for job in three_calls(target_for((6, 8), "i420"), noise((6, 8, 3), np.uint8)):
        with pytest.raises(ValueError, match=message):
            job.run(out=frame)
    job.assert_gives(frame.planes, tuple(before))


RGB, MATTE = noise((6, 8, 3), np.uint8), noise((3, 4), np.uint8)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda out: px.resize(RGB.astype("f4"), (6, 8), out=out), TypeError, "uint8"),
        (lambda out: px.resize(RGB[..., :2], (6, 8), out=out), ValueError, "RGB or grey"),
        (lambda out: px.resize(RGB[None], (6, 8), layout="NHWC", out=out), ValueError, "one image"),
        (lambda out: px.resize(RGB, (6, 8), box=[(0, 0, 2, 2)], out=out), ValueError, "one image"),
        (lambda out: px.resize(RGB, (6, 8), quant=px.Quant(1), out=out), ValueError, "no quant"),
        (lambda out: px.resize(RGB, (6, 8), box=(0, 0, 9, 9), like="pillow", out=out), ValueError, "inside"),
        (
            lambda out: px.upsample(RGB[:3, :4], layout="HWC", out=out),
            TypeError,
            "only resize, overlay and blend",
        ),
        (lambda out: px.overlay(RGB, RGB[..., 0], PALETTE[:, :1], out=out), ValueError, "palette"),
        (lambda out: px.blend(RGB[..., 0], 0, MATTE), ValueError, "foreground must be HWC"),
        (lambda out: px.blend(RGB, (1, 2), MATTE), ValueError, "colour of 3 levels"),
        (lambda out: px.blend(RGB, (1, 2, 256), MATTE), ValueError, "background"),
        (lambda out: px.blend(RGB, (0.5, 0, 1), MATTE), TypeError, "whole numbers"),
        (lambda out: px.blend(RGB, RGB[..., :2], MATTE), ValueError, "3 channels"),
        (lambda out: px.blend(RGB, np.uint8, MATTE), TypeError, "background"),
        (lambda out: px.blend(RGB, RGB.astype("f4"), MATTE), TypeError, "dtype of background"),
        (lambda out: px.blend(RGB, 0, MATTE[..., None]), ValueError, "matte must be HW"),
        (lambda out: px.blend(RGB, 0, MATTE.astype("i8")), TypeError, "dtype of matte"),
        (lambda out: px.blend(RGB, 0, MATTE, box=[(0, 0, 2, 2)]), ValueError, "box must be one"),
        (lambda out: px.blend(RGB, 0, MATTE, out=RGB[:3]), ValueError, "out must have shape"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(shot("nv12", (6, 8)).frame())


# ---- blend ----


def test_random_blends_are_exact(thorough):
    for number in range(200 if thorough else 25):
        with cpu_settings(ISAS[number % len(ISAS)]):
            writes.blend(Dice(number)).check()


@pytest.mark.parametrize("isa", ISAS)
def test_every_weight_of_every_pair_of_levels(isa, thorough):
    levels = np.arange(256, dtype=np.uint8)
    over, under, weights = (
        x.reshape(-1, 256) for x in np.meshgrid(levels[:: 1 if thorough else 51], levels, levels)
    )
    with cpu_settings(isa):
        result = px.blend(over[..., None], under, weights)[..., 0]
    a = weights.astype(np.uint16)
    assert_same(result, ((over * a + under * (255 - a) + 127) // 255).astype(np.uint8))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_floats_are_rounded_once(dtype):
    ties = ((np.arange(255) + 0.5) / 255).astype(dtype)
    matte = np.stack([np.nextafter(ties, -ties), ties, np.nextafter(ties, 2 * ties)])
    matte[0, :5] = np.nan, -np.inf, np.inf, -0.0, 1
    for isa in ISAS:
        with cpu_settings(isa):
            result = px.blend(np.full((*matte.shape, 1), 255, np.uint8), 0, matte)
        assert_same(result[..., 0], compose.matte_bytes(matte))


def test_frames_are_blended_as_their_images():
    over, under = shot("nv12", (9, 14), to="bgr", rotate=90), shot("yuyv", (5, 4), to="bgr")
    a, b = px.resize(MATTE, (14, 9)), px.resize(under.frame(), (14, 9))
    expected = Job("blend", np.asarray(over.frame()), b, a).check()
    assert_same(px.blend(over.frame(), under.frame(), MATTE), expected)
    # A background that knows its own order is put into the foreground's.
    assert_same(px.blend(over.frame(), replace(under, to="rgb").frame(), MATTE), expected)


def test_blend_takes_any_overlap():
    memory = noise((80, 20, 3), np.uint8)
    views = [lambda x: x[:70], lambda x: x[10:], lambda x: x[69::-1]]
    for over, under, out in itertools.product(views, repeat=3):
        x = memory.copy()
        expected = px.blend(over(x), under(x), x[5:9, :, 0])
        assert_same(px.blend(over(x), under(x), x[5:9, :, 0], out=out(x)), expected)


def test_the_operator_takes_each_calls_colour_and_box():
    image, matte = px.TensorInfo.of(RGB), px.TensorInfo.of(MATTE)
    for background in None, (1, 2, 3):
        operator = pickle.loads(pickle.dumps(px.Blend(image, background, matte)))
        for colour, box in [((9, 8, 7), None), (200, (1, 0, 3, 2.5))]:
            assert_same(operator(RGB, colour, MATTE, box=box), px.blend(RGB, colour, MATTE, box=box))
    assert operator.kernel in px.Blend.available_kernels()
    with pytest.raises(TypeError, match="background must be a colour"):
        operator(RGB, RGB, MATTE)
