"""`Frame`: its formats and colours, its turns, and what the operators make of it."""

import itertools
import pickle
import re
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import pixlane as px
from arrays import VIEWS, noise
from frames import ALL_FORMATS, TURNS, YUV, Shot, as_argument, shot
from fuzz.memory import guarded_bytes
from jobs import Job, cpu_settings
from reference import assert_same
from reference.frames import RED_AND_BLUE_SHARES, SITINGS
from reference.resize import assert_near, check_resize
from strategies import INTERPOLATIONS

SIZES = [(1, 1), (2, 2), (1, 6), (5, 1), (6, 70), (7, 37), (9, 34)]
BT601 = {"matrix": "bt601", "color_range": "limited"}
FULL = {"matrix": "bt601", "color_range": "full"}
BOXES = [(2.3, 1.7, 20.1, 15.9), (-4.5, 9.25, 12, 30), (7, 3, 9.5, 4.1), (3, 5, 19, 14)]
FILTERS = [{"interpolation": name} for name in INTERPOLATIONS]
FILTERS += [{"interpolation": name, "antialias": True} for name in ("bilinear", "lanczos")]

each_format = pytest.mark.parametrize("format", ALL_FORMATS)
each_filter = pytest.mark.parametrize(
    "options", FILTERS, ids=lambda options: "-".join(map(str, options.values()))
)
each_turn = pytest.mark.parametrize("turn", TURNS, ids=lambda turn: "{rotate}-{mirror}".format(**turn))


def checked_image(picture):
    image = np.asarray(picture.frame())
    check_resize(image, picture, picture.shape[:2])
    return image


# Two pixels, the second of them brighter, whose U is 90 and whose V is 200.
@pytest.mark.parametrize(
    ("format", "data"),
    [
        *((name, [100, 120, 90, 200]) for name in ("nv12", "nv16", "i420", "i422")),
        *((name, [100, 120, 200, 90]) for name in ("nv21", "yv12")),
        ("i444", [100, 120, 90, 90, 200, 200]),
        ("yuyv", [100, 90, 120, 200]),
        ("uyvy", [90, 100, 200, 120]),
        ("rgb", [201, 62, 33, 221, 82, 53]),
        ("bgr", [33, 62, 201, 53, 82, 221]),
        ("rgba", [201, 62, 33, 0, 221, 82, 53, 9]),
        ("bgra", [33, 62, 201, 0, 53, 82, 221, 9]),
    ],
)
def test_formats_are_named_by_their_order_in_memory(format, data):
    frame = px.Frame(bytes(data), format, size=(1, 2), **FULL if format in YUV else {})
    assert np.asarray(frame).tolist() == [[[201, 62, 33], [221, 82, 53]]]


@each_format
@pytest.mark.parametrize("to", ["rgb", "bgr", "gray"])
def test_every_way_to_store_every_size(format, to):
    for size in SIZES:
        picture = shot(format, size, to=to)
        expected, frame = checked_image(picture), picture.frame()
        assert (frame.shape, frame.size) == (expected.shape, size)
        padded = picture.as_flat(3, 10)
        for stored in (
            *(picture.as_flat(), picture.as_flat(0, 6), picture.as_flat(2), padded),
            *(picture.as_array(), picture.as_array(0, 10), picture.as_array(4, 2)),
            *(replace(padded, data=wrap(padded.data)) for wrap in (bytes, bytearray, memoryview)),
            replace(padded, data=np.append(padded.data, np.arange(3, dtype=padded.data.dtype))),
        ):
            assert np.array_equal(stored.frame(), expected), stored


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@each_format
def test_nothing_is_read_past_either_end(format, widths):
    memory = guarded_bytes(4096)
    for width, turn in zip(widths, itertools.cycle(TURNS)):
        picture = shot(format, (3 + width % 2, width), **turn).as_flat()
        for data in memory[: picture.data.nbytes], memory[-picture.data.nbytes :]:
            data[:] = picture.data.view(np.uint8)
            frames = replace(picture, data=data).frame(), picture.frame()
            for size in frames[0].size, (2, 21):
                for interpolation in "nearest", "bilinear", "area":
                    assert_same(*(px.resize(frame, size, interpolation=interpolation) for frame in frames))


@each_format
def test_planes_with_any_strides(format):
    picture = shot(format, (9, 37))
    for size in [(9, 37), (5, 20)]:
        job = Job("resize", picture, size=size)
        expected = job.check()
        for view in VIEWS.values():
            job.assert_gives(job.on(replace(picture, data=tuple(map(view, picture.data)))).run(), expected)


def test_chroma_planes_that_overlap_as_on_android():
    picture = shot("nv21", (10, 38))
    luma, pairs = picture.data
    frame = px.Frame((luma, pairs[..., 1], pairs[..., 0]), "i420", matrix="bt709", color_range="limited")
    assert_same(px.resize(frame, (7, 20)), px.resize(picture.frame(), (7, 20)))


@each_format
def test_a_frame_does_not_copy(format):
    for picture in (
        shot(format, (6, 8)),
        shot(format, (6, 8)).as_array(2, 4),
        shot(format, (6, 8)).as_flat(1, 2),
    ):
        frame = picture.frame()
        before = np.array(frame)
        for part in picture.data if isinstance(picture.data, tuple) else [picture.data]:
            part ^= 0x55
        assert_same(np.asarray(frame), np.asarray(picture.frame()))
        assert not np.array_equal(frame, before)


@pytest.mark.parametrize("matrix", RED_AND_BLUE_SHARES)
@pytest.mark.parametrize("color_range", ["limited", "full"])
def test_the_conversion_of_every_colour(matrix, color_range, thorough):
    """All 2^24 triples, unless the effort is small. Luma's share is the same under every chroma."""
    u, v = np.indices((256, 256), np.uint8)
    picture = Shot([u, u, v], "i444", matrix, color_range)
    gains, zeros = picture.conversion()
    chroma = np.dstack([u - zeros[1].astype(float), v - zeros[2].astype(float)]) @ gains[:, 1:].T
    for y in range(256) if thorough else (0, 16, 125, 235, 255):
        frame = replace(picture, data=(np.full_like(u, y), u, v)).frame()
        exact = np.clip(chroma + gains[0, 0] * (y - zeros[0]), 0, 255)
        assert np.abs(np.asarray(frame) - exact).max() <= 0.55, y


@pytest.mark.parametrize("color_range", ["limited", "full"])
def test_grey_is_luma_at_full_range(color_range):
    luma, chroma = np.arange(256, dtype=np.uint8)[None], noise((1, 128, 2), np.uint8)
    frame = px.Frame((luma, chroma), "nv16", matrix="bt709", color_range=color_range, to="gray")
    exact = luma if color_range == "full" else (luma - 16.0) * 255 / 219
    assert_near(np.asarray(frame)[..., 0], exact.astype(float), 0.55)


@pytest.mark.parametrize("format", ["rgb", "bgra"])
def test_grey_from_rgb_is_pillows(format):
    picture = shot(format, (200, 300), to="gray")
    red, green, blue = np.int32(picture.samples)
    expected = (19595 * red + 38470 * green + 7471 * blue + 2**15) >> 16
    assert_same(np.asarray(picture.frame()), np.uint8(expected)[..., None])


@pytest.mark.parametrize(
    ("siting", "across", "down"),
    [
        ("left", [0, 40, 80, 80], [0, 20, 60, 80]),
        ("center", [0, 20, 60, 80], [0, 20, 60, 80]),
        ("top_left", [0, 40, 80, 80], [0, 40, 80, 80]),
    ],
)
def test_chroma_is_interpolated_from_its_siting(siting, across, down):
    luma, v = np.zeros((4, 4), np.uint8), np.uint8([[128, 208], [128, 208]])
    for plane, expected in [(v, [across] * 4), (v.T, np.transpose([down] * 4))]:
        frame = px.Frame((luma, plane, plane), "i420", siting=siting, **FULL)
        assert_near(np.asarray(frame)[..., 0], 1.402 * np.array(expected), 0.55)


@each_format
@each_turn
def test_a_turned_frame_is_upright(format, turn):
    for size in [(6, 10), (7, 37)]:
        picture = shot(format, size, **turn)
        unturned = px.resize(shot(format, size).frame(), size, interpolation="nearest")
        expected = np.rot90(unturned, -turn["rotate"] // 90)[:, :: -1 if turn["mirror"] else 1]
        assert checked_image(picture).shape == picture.frame().shape == expected.shape
        assert_same(px.resize(picture.frame(), expected.shape[:2], interpolation="nearest"), expected)


@each_turn
@pytest.mark.parametrize("siting", SITINGS)
@pytest.mark.parametrize("format", ["nv12", "yuyv"])
def test_positions_are_those_of_the_upright_image(format, siting, turn):
    for size, interpolation in itertools.product([(20, 24), (21, 27)], ["bilinear", "nearest", "area"]):
        job = Job(
            "resize", shot(format, size, siting=siting, **turn), size=(9, 16), interpolation=interpolation
        )
        job.check()
        job.on(*job.arrays, box=BOXES).check()


@each_format
@each_filter
def test_planes_are_filtered_first_and_converted_after(format, options):
    picture = shot(format, (21, 38))
    for size in [(21, 38), (11, 19), (7, 10), (42, 76), (30, 25), (21, 9)]:
        Job("resize", picture, size=size, **options).check()
    Job("resize", picture, size=(9, 16), box=BOXES, fit="letterbox", border_value=114, **options).check()


@pytest.mark.parametrize(
    ("format", "rotate"), [("nv12", 0), ("i420", 90), ("yuyv", 180), ("bgra", 270), ("p010", 90)]
)
def test_long_rows_and_columns_among_threads(format, rotate):
    for size, options in itertools.product([(6, 642), (301, 12)], [{}, {"antialias": True}]):
        picture = shot(format, size, rotate=rotate)
        for ratio in 1, 1 / 3, 0.317:
            job = Job("resize", picture, size=[round(n * ratio) for n in picture.shape[:2]], **options)
            expected = job.check()
            for isa in px.info()["isas"]:
                with cpu_settings(isa, threads=3):
                    job.assert_gives(job.run(), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"size": (9, 50), "align_corners": True},
        {"size": (50, 9), "sampling": "top_left"},
        {"size": (50, 90), "border": "exclude", "interpolation": "bicubic"},
        {"factor": 0.37},
        {"factor": 2},
    ],
    ids=str,
)
@pytest.mark.parametrize("format", ["i420", "uyvy", "bgra"])
def test_the_other_options_of_resize(format, options):
    for turn in TURNS[::3]:
        Job("resize", shot(format, (21, 38), **turn), **options).check()


@pytest.mark.parametrize("format", ["rgb", "bgr", "rgba", "bgra", "gray"])
@each_filter
def test_packed_pixels_give_the_bytes_of_their_image(format, options):
    for to in ["rgb", "bgr", "gray"][: 3 if format == "gray" else 2]:
        frame = shot(format, (24, 72), to=to).frame()
        for size, box in [((12, 36), None), ((8, 24), None), ((31, 50), None), ((9, 16), BOXES)]:
            job = Job("resize", frame, size=size, box=box, **options)
            job.assert_gives(job.run(), job.on(np.asarray(frame)).run())


@pytest.mark.parametrize("like", ["opencv", "pillow", "torch"])
@pytest.mark.parametrize("function", ["resize", "preprocess"])
@pytest.mark.parametrize(
    ("format", "to"), [("nv12", "rgb"), ("p010", "bgr"), ("yuyv", "gray"), ("bgra", "rgb"), ("rgb", "gray")]
)
def test_with_a_preset_every_frame_does(like, function, format, to):
    for turn, interpolation in itertools.product(TURNS[::3], ["nearest", "bilinear", "bicubic"]):
        frame = shot(format, (21, 38), to=to, **turn).frame()
        box = BOXES[::3] if like == "pillow" and turn["mirror"] else None
        job = Job(function, frame, size=(13, 17), like=like, interpolation=interpolation, box=box)
        job.assert_gives(job.run(), job.on(np.asarray(frame)).run())


@pytest.mark.parametrize("format", ["nv12", "yv12", "yuyv", "bgra", "gray", "i010"])
@pytest.mark.parametrize("out_layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    "output",
    [
        {"mean": (0.485, 0.456, 0.406), "std": 0.225, "swap_rb": True},
        {"dtype": "float16", "mean": 0.5, "pad_value": "mean"},
        {"dtype": "int8", "out_quant": px.Quant(1 / 255, -128)},
        {"dtype": "uint8"},
    ],
    ids=["float32", "float16", "int8", "uint8"],
)
def test_preprocess(format, out_layout, output):
    options = {
        "size": (24, 40),
        "fit": "letterbox",
        "pad_value": (10, 20, 30),
        "out_layout": out_layout,
    } | output
    for picture in (shot(format, (21, 70)), shot(format, (21, 70), to="bgr", rotate=90)):
        Job("preprocess", picture, **options).check()
        Job("preprocess", picture, box=BOXES, **options).check()


def test_frames_of_any_kind_and_arrays_share_a_list():
    images = [shot(format, (9 + at, 30 - at), at, **TURNS[at % 8]) for at, format in enumerate(ALL_FORMATS)]
    Job("preprocess", [*images, noise((5, 5, 3), np.uint8)], size=(12, 12), fit="crop").check()


def test_the_cache_tells_frames_apart():
    changes = [{}, {"matrix": "bt601"}, {"color_range": "full"}, {"siting": "center"}, {"to": "bgr"}, *TURNS]
    changes += [{"transfer": "pq"}, {"transfer": "hlg"}]
    for _ in range(3):
        for format, change in itertools.product(["nv12", "nv21", "p010", "i010"], changes):
            Job("resize", shot(format, (8, 8), **change), size=(5, 5)).check()


@pytest.mark.parametrize("function", ["resize", "preprocess"])
class TestOperators:
    def test_take_a_frames_info_and_pickle(self, function):
        job = Job(function, shot("nv12", (21, 38), rotate=90), size=(9, 16))
        info = job.arrays[0].frame().info
        assert pickle.loads(pickle.dumps(info)) == info and info.shape == (38, 21, 3)
        operator = pickle.loads(pickle.dumps(job.operator()))
        for other in (shot("nv12", (21, 38), 1, rotate=90), job.arrays[0].as_flat(3, 10)):
            for box in (None, BOXES):
                assert_same(operator(other.frame(), box=box), job.on(other, box=box).check())

    def test_never_misread_another_kind_of_frame(self, function):
        kinds = [shot(format, (8, 8), **turn) for format in ALL_FORMATS for turn in TURNS[::3]]
        changes = [{"matrix": "bt601"}, {"color_range": "full"}, {"siting": "center"}, {"to": "bgr"}]
        kinds += [shot("nv12", (8, 8), **change) for change in changes]
        jobs = [
            Job(function, x, size=(5, 5)) for x in [*kinds, shot("nv12", (8, 10)), noise((8, 8, 3), "u1")]
        ]
        for operator, job in itertools.product([one.operator() for one in jobs[::8] + jobs[-1:]], jobs):
            try:
                result = job.run_by(operator)
            except (ValueError, TypeError) as error:
                assert re.match(r"(x|images) must", str(error))
            else:
                job.assert_gives(result, job.run())

    def test_keep_no_buffer_alive(self, function):
        """A camera's mapping cannot be closed while anything still views it."""
        data = bytearray(48)
        frame = px.Frame(data, "nv12", size=(4, 8), **BT601)
        job = Job(function, frame, size=(5, 5))
        operator = job.on(shot("nv12", (4, 8), **BT601)).operator()
        for _ in range(3):
            job.run(), job.run(box=BOXES), operator(frame)
        del job, frame
        data.clear()


def test_an_operator_for_a_list_pickles():
    images = [shot("yuyv", (9, 14), mirror=True), shot("bgra", (7, 7)), noise((5, 8, 3), np.uint8)]
    job = Job("preprocess", images, size=(6, 6), fit="letterbox")
    operator = px.Preprocess(list(map(px.TensorInfo.of, as_argument(images))), **job.options)
    assert_same(job.run_by(pickle.loads(pickle.dumps(operator))), job.check())


@each_format
def test_a_frame_pickles(format):
    picture = shot(format, (7, 9), rotate=270, mirror=True, to="bgr")
    for stored in (picture, picture.as_flat(3, 10), picture.as_array(2, 4)):
        opened = pickle.loads(pickle.dumps(frame := stored.frame()))
        assert opened.info == frame.info
        assert_same(np.asarray(opened), np.asarray(frame))


def test_out_may_overlap_the_planes():
    picture = shot("nv12", (20, 40)).as_flat()
    expected = px.resize(picture.frame(), (10, 30))
    assert_same(px.resize(picture.frame(), (10, 30), out=picture.data[-900:].reshape(10, 30, 3)), expected)


def test_to_host_gives_a_frame():
    frame = shot("i420", (7, 9), rotate=270).frame()
    moved = px.to_host(px.to_device(frame, "prefer_gpu"))
    assert isinstance(moved, px.Frame) and moved.info == frame.info
    assert_same(np.asarray(moved), np.asarray(frame))


@pytest.mark.cpu_only
@pytest.mark.skipif(sys.maxsize < 2**32, reason="needs 64-bit addresses")
@pytest.mark.parametrize("turn", TURNS[::3], ids=str)
def test_cost_follows_the_boxes_and_not_the_frame(turn):
    """Converting or turning all of this frame would never end."""
    planes = np.broadcast_to(np.uint8(99), (2**22, 2**22)), np.broadcast_to(np.uint8(128), (2**21, 2**21, 2))
    frame = px.Frame(planes, "nv12", **FULL, **turn)
    assert (px.resize(frame, (8, 8), box=[(9000.5, 9000.5, 9030, 9040)] * 100) == 99).all()


def zeros(*shape):
    return np.zeros(shape, np.uint8)


NV12 = px.Frame(zeros(6, 8), "nv12", **BT601)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: px.Frame(zeros(6, 8), "nv12"), r"matrix.*(?i:camera|video)"),
        (lambda: px.Frame(zeros(6, 8), "nv12", matrix="bt601"), r"color_range.*(?i:camera|video)"),
        (lambda: px.Frame(zeros(6, 8, 3), "rgb", matrix="bt601"), "matrix"),
        (lambda: px.Frame(zeros(6, 8), "gray", color_range="full"), "color_range"),
        (lambda: px.Frame(zeros(6, 8), "y410", **BT601), "format"),
        (lambda: px.Frame(zeros(6, 8), "nv12", siting="right", **BT601), "siting"),
        (lambda: px.Frame(zeros(6, 8), "gray", rotate=45), "rotate"),
        (lambda: px.Frame(zeros(6, 8), "gray", to="rgba"), r"\bto\b"),
        (lambda: px.Frame(np.zeros((6, 8), np.uint16), "nv12", **BT601), "uint8"),
        (lambda: px.Frame(zeros(7, 8), "nv12", **BT601), r"3 ?/ ?2"),
        (lambda: px.Frame(zeros(6, 8), "yuyv", **BT601), r", 2\)"),
        (lambda: px.Frame(zeros(6, 8, 4), "rgb"), r", 3\)"),
        (lambda: px.Frame((zeros(5, 7), zeros(2, 3, 2)), "nv12", **BT601), r"\(3, 4, 2\)"),
        (lambda: px.Frame((zeros(4, 8), zeros(2, 4)), "i420", **BT601), "planes"),
        (lambda: px.Frame(zeros(6, 8), "nv12", size=(5, 8), **BT601), "size"),
        (lambda: px.Frame(zeros(6, 8), "nv12", size=(4, 9), **BT601), "size"),
        (lambda: px.Frame(bytes(48), "nv12", **BT601), "size"),
        (lambda: px.Frame(bytes(47), "nv12", size=(4, 8), **BT601), "48"),
        (lambda: px.Frame(bytes(999), "nv12", size=(4, 8), stored=(3, 8), **BT601), "stored"),
        (lambda: px.Frame(bytes(999), "bgra", size=(4, 8), stored=(4, 31)), "stored"),
        (lambda: px.Frame(bytes(80), "nv12", size=(4, 8), stored=(6, 16), **BT601), "144"),
        (lambda: px.Frame.of(zeros(6, 8, 3)), "source"),
        (lambda: px.resize(NV12, (2, 2), border="constant"), "constant"),
        (lambda: px.resize(NV12, (2, 2), layout="CHW"), "layout"),
        (lambda: px.preprocess(NV12, (2, 2), layout="NHWC"), "layout"),
        (lambda: px.resize(NV12, (2, 2), quant=px.Quant(1)), "quant"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(call, words):
    with pytest.raises((ValueError, TypeError), match=words):
        call()


def test_a_turn_that_changes_in_place_is_read_again():
    class Degrees:  # hashed by identity, as a torch tensor is
        value = 90

        def __index__(self):
            return self.value

    image, turn = noise((4, 6, 3), "u1"), Degrees()
    assert px.Frame(image, "rgb", rotate=turn).size == (6, 4)
    turn.value = 180
    assert px.Frame(image, "rgb", rotate=turn).size == (4, 6)


def test_refusals_of_data_name_the_cure():
    with pytest.raises(ValueError, match="rgb data must be one array, got 3 planes"):
        px.Frame((noise((4, 6), "u1"),) * 3, "rgb")
    rows, colours = noise((4, 12), "u1"), {"matrix": "bt601", "color_range": "full"}
    with pytest.raises(ValueError, match=re.escape("reshape rows of bytes to (rows, -1, 2)")):
        px.Frame(rows, "yuyv", **colours)
    assert px.Frame(rows.reshape(4, -1, 2), "yuyv", **colours).size == (4, 6)


def test_only_preprocess_takes_a_list_of_frames():
    frame = shot("nv12", (6, 8)).frame()
    with pytest.raises(TypeError, match="preprocess takes such a list"):
        px.resize([frame, frame], (3, 4), layout="NHWC")


@pytest.mark.cpu_only
def test_a_turned_frame_takes_the_route_of_the_stored_one():
    upright, turned = (shot("i420", (400, 128), rotate=degrees).frame() for degrees in (0, 90))
    assert px.Resize(turned.info, (100, 300)).kernel == px.Resize(upright.info, (300, 100)).kernel


@pytest.mark.parametrize(
    "call",
    [
        lambda frame: px.resize(frame, (2**24, 2**24), like="pillow"),
        lambda frame: px.preprocess([frame], (2**24, 2**24), like="opencv"),
        lambda frame: px.preprocess(frame, (4, 4), like="pillow", box=(-1, 0, 4, 4)),
        lambda frame: px.Resize(px.TensorInfo((6, 8, 3), "uint8"), (4, 4), like="pillow")(frame),
    ],
)
def test_a_preset_refuses_a_frame_before_it_converts_it(call):
    frame = px.Frame(np.zeros((1500, 1000), np.uint8), "nv12", matrix="bt709", color_range="full")
    tracemalloc.start()
    try:
        with pytest.raises((MemoryError, ValueError)):
            call(frame)
        assert tracemalloc.get_traced_memory()[1] < 3 * 1000 * 1000
    finally:
        tracemalloc.stop()
