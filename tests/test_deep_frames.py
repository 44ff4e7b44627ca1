"""Frames of ten bits, and the mapping of PQ and HLG to SDR. test_frames.py has what all formats share."""

import itertools
import pickle
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import DEEP, TURNS, Shot, shot
from fuzz.memory import guarded_bytes
from jobs import Job, cpu_settings
from reference import assert_same
from reference.frames import RED_AND_BLUE_SHARES

BT2020 = {"matrix": "bt2020", "color_range": "limited"}
BOXES = [(2.3, 1.7, 20.1, 15.9), (-4.5, 9.25, 12, 30), (3, 5, 19, 14)]
FILTERS = [{"interpolation": name} for name in ("bilinear", "nearest", "area", "bicubic")]
FILTERS += [{"antialias": True}]

each_hdr = pytest.mark.parametrize("transfer", ["pq", "hlg"])


def converted(y, u, v, **keywords):
    """The colours of those samples, with the exact ones. Channels come first."""
    planes = np.uint16(np.broadcast_arrays(*map(np.atleast_2d, (y, u, v))))
    picture = Shot(list(planes), "i410", **BT2020 | keywords).as_planes()
    return np.moveaxis(np.asarray(picture.frame()), 2, 0).astype(int), picture.colours(planes)[0]


def test_where_the_ten_bits_lie():
    planar = np.uint16([400, 480, 360, 800])
    for format, data in [("i010", planar), ("i210", planar), ("p010", planar << 6)]:
        frame = px.Frame(data.tobytes(), format, size=(1, 2), matrix="bt601", color_range="full")
        assert np.asarray(frame).tolist() == [[[200, 61, 33], [220, 81, 53]]]


@pytest.mark.parametrize("matrix", RED_AND_BLUE_SHARES)
@pytest.mark.parametrize("color_range", ["limited", "full"])
def test_sdr_keeps_the_accuracy_of_eight_bits(matrix, color_range, thorough):
    samples = noise((3, 256 if thorough else 16, 1024), np.uint16) % 1024
    for to in "rgb", "gray":
        ours, exact = converted(*samples, matrix=matrix, color_range=color_range, to=to)
        assert np.abs(ours - exact).max() <= 0.55


@pytest.mark.parametrize(
    ("transfer", "samples", "rgb"),
    [
        ("pq", (64, 512, 512), (0, 0, 0)),
        ("pq", (573, 512, 512), (227, 227, 227)),  # 203 nits
        ("pq", (723, 512, 512), (255, 255, 255)),  # 1,000 nits
        ("pq", (1023, 512, 512), (255, 255, 255)),
        ("hlg", (64, 512, 512), (0, 0, 0)),
        ("hlg", (721, 512, 512), (227, 227, 227)),
        ("hlg", (940, 512, 512), (255, 255, 255)),
    ],
)
def test_the_greys_that_bt2408_names(transfer, samples, rgb):
    assert tuple(converted(*samples, transfer=transfer)[0].flat) == rgb


@each_hdr
@pytest.mark.parametrize("color_range", ["limited", "full"])
def test_grey_stays_grey_and_in_order(transfer, color_range):
    ours, exact = converted(np.arange(1024), 512, 512, transfer=transfer, color_range=color_range)
    assert (ours == ours[0]).all() and (np.diff(ours) >= 0).all()
    assert np.abs(ours - exact).max() < 1


@each_hdr
@pytest.mark.parametrize("color_range", ["limited", "full"])
def test_the_mapping_is_well_within_its_promise(transfer, color_range, thorough):
    """Half of the colours are any at all, and half are as weakly saturated as a camera's."""
    y, u, v = noise((3, 256 if thorough else 16, 2048), np.uint16) % 1024
    u[::2], v[::2] = u[::2] // 4 + 384, v[::2] // 4 + 384
    ours, exact = converted(y, u, v, transfer=transfer, color_range=color_range)
    errors = np.abs(ours - exact)
    assert errors[exact >= 48].max() <= 2.5 and errors[exact >= 48].mean() < 0.3 and errors.max() <= 16


@each_hdr
@pytest.mark.parametrize("format", [*DEEP, "nv21", "yuyv"])
def test_hdr_is_filtered_first_and_mapped_after(format, transfer):
    for at, options in enumerate(FILTERS):
        to = ("rgb", "bgr", "gray")[at % 3]
        picture = shot(format, (21, 39), at, transfer=transfer, to=to, **BT2020, **TURNS[at + (format < "n")])
        for size in [picture.shape[:2], (7, 13), (30, 25)]:
            Job("resize", picture, size=size, **options).check()
        Job("resize", picture, size=(9, 16), box=BOXES, fit="letterbox", border_value=114, **options).check()


@pytest.mark.parametrize("transfer", ["sdr", "pq"])
@pytest.mark.parametrize("options", FILTERS, ids=str)
def test_bits_at_the_bottom_are_filtered_as_finely_as_bits_at_the_top(transfer, options):
    planar = shot("i010", (36, 66), transfer=transfer)
    paired = replace(planar, format="p010", samples=[plane << 6 for plane in planar.samples]).as_planes()
    for size in [(36, 66), (12, 22), (18, 33), (6, 11), (50, 29)]:
        assert_same(*(px.resize(picture.frame(), size, **options) for picture in (planar, paired)))


def test_a_sample_past_ten_bits_counts_as_the_largest():
    planes = noise((3, 9, 39), np.uint16) % 1400
    frames = [px.Frame(tuple(x), "i410", **BT2020) for x in (planes, np.minimum(planes, 1023))]
    for size in (9, 39), (3, 13):
        assert_same(*(px.resize(frame, size) for frame in frames))


@each_hdr
@pytest.mark.parametrize("format", ["p010", "i010", "nv21"])
def test_every_width_layout_and_instruction_set(format, transfer, widths):
    for at, width in enumerate([*widths, 255, 256, 257, 600]):
        picture = shot(format, (3, width), transfer=transfer, to=("rgb", "bgr", "gray")[at % 3])
        options = {"out_layout": ("NCHW", "NHWC")[at % 2], "dtype": ("uint8", "float32")[at // 2 % 2]}
        job = Job("preprocess", picture, size=(3, width), swap_rb=at % 3 < at % 5 // 2, **options)
        expected = job.check()
        for isa in px.info()["isas"]:
            with cpu_settings(isa):
                job.assert_gives(job.run(), expected)


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_the_mapping_touches_nothing_past_the_luma_or_the_result(widths):
    source, target = guarded_bytes(4096), guarded_bytes(4096)
    for width, to in zip(widths, itertools.cycle(["rgb", "gray"])):
        picture = shot("i010", (2, width), transfer="hlg", to=to)
        expected = np.asarray(picture.frame())
        luma = source[-4 * width :].view(np.uint16).reshape(2, width)
        luma[:] = picture.data[0]
        frame, out = replace(picture, data=(luma, *picture.data[1:])).frame(), target[-expected.size :]
        assert_same(px.resize(frame, frame.size, out=out.reshape(expected.shape)), expected)


def test_overlay_and_presets_see_the_mapped_image():
    frame = shot("p010", (21, 38), transfer="hlg", rotate=90).frame()
    labels, palette, image = noise((38, 21), np.uint8) % 4, noise((3, 3), np.uint8), np.asarray(frame)
    assert_same(px.overlay(frame, labels, palette), px.overlay(image, labels, palette))
    assert_same(*(px.preprocess(x, (9, 7), like="pillow") for x in (frame, image)))


def test_the_transfer_is_part_of_the_description():
    frame, sdr = (shot("p010", (6, 8), transfer=transfer).frame() for transfer in ("pq", "sdr"))
    opened = pickle.loads(pickle.dumps(frame))
    assert (
        opened.info == pickle.loads(pickle.dumps(frame.info)) == replace(sdr.info, transfer="pq") != sdr.info
    )
    assert_same(np.asarray(opened), np.asarray(frame))
    assert_same(pickle.loads(pickle.dumps(px.Resize(frame.info, (3, 5))))(frame), px.resize(frame, (3, 5)))
    with pytest.raises(TypeError, match=r"must be a Frame like.*'pq'"):
        px.Resize(frame.info, (3, 5))(sdr)


def test_an_info_that_was_pickled_before_it_had_a_transfer():
    pickled = b"cpixlane\nFrameInfo\n(Vnv12\n(I6\nI8\ntVbt709\nVfull\nVleft\nI90\nI00\nVbgr\ntR."
    assert pickle.loads(pickled) == shot("nv12", (6, 8), color_range="full", rotate=90, to="bgr").frame().info


@pytest.mark.cpu_only
def test_nothing_of_full_size_is_stored():
    data = np.zeros((1500, 1000), np.uint16)
    tracemalloc.start()
    try:
        px.resize(px.Frame(data, "i010", transfer="hlg", **BT2020), (8, 8))
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("data", "keywords", "words"),
    [
        (np.zeros((6, 8), np.uint8), {}, "uint16 for p010.*viewed as uint16"),
        (np.zeros((6, 8), np.int16), {}, "uint16 for p010"),
        (np.zeros((6, 8), np.uint16), {"format": "nv12"}, "uint8.*name p010"),
        (bytes(48), {"size": (4, 8)}, "must have 96 bytes, got 48"),
        (bytes(97), {"size": (4, 8)}, "two bytes for each sample"),
        (bytes(999 * 2), {"size": (4, 8), "stored": (4, 17)}, "even number of bytes"),
        (bytes(999 * 2), {"size": (4, 8), "stored": (4, 8)}, r"16 bytes, but it is stored as \(4, 8\)"),
        (np.zeros((6, 8), np.uint16), {"transfer": "hdr"}, "transfer"),
        (
            np.zeros((6, 8), np.uint8),
            {"format": "gray", "transfer": "pq", **dict.fromkeys(BT2020)},
            "not YUV",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, keywords, words):
    with pytest.raises((ValueError, TypeError), match=words):
        px.Frame(data, **{"format": "p010"} | BT2020 | keywords)
