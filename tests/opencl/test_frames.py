"""Frames on OpenCL give the CPU's bytes, from the host and from the device."""

import copy
import functools

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import ALL_FORMATS, TURNS, shot
from reference import assert_same

from .test_batches import random_boxes

pytestmark = pytest.mark.opencl

FILTERS = [{"interpolation": name} for name in ("bilinear", "nearest", "area")]
FILTERS += [{"interpolation": "bicubic", "antialias": True}]
BT709 = {"matrix": "bt709", "color_range": "limited"}


def frame_of(format, size=(37, 51), seed=0, **options):
    return shot(format, size, seed, **options).frame()


def assert_as_on_the_cpu(function, frame, *arguments, **options):
    expected = function(frame, *arguments, device="cpu", **options)
    assert_same(function(frame, *arguments, **options), expected)
    moved = list(map(px.to_device, frame)) if isinstance(frame, list) else px.to_device(frame)
    assert_same(function(moved, *arguments, **options).get(), expected)


@pytest.mark.parametrize("format", ALL_FORMATS)
def test_every_format_turn_and_target(format):
    for at, turn in enumerate(TURNS):
        to, siting = ("rgb", "bgr", "gray")[at % 3], ("left", "center", "top_left")[at // 3]
        frame = frame_of(format, (37 + at % 2, 51 + at // 4), to=to, siting=siting, **turn)
        assert_as_on_the_cpu(px.resize, frame, frame.size)
        assert_as_on_the_cpu(px.resize, frame, (11 + 9 * at, 23), **FILTERS[(at + at // 4) % 4])


@pytest.mark.parametrize("transfer", ["pq", "hlg"])
@pytest.mark.parametrize("format", ["p010", "i010", "i410", "nv21"])
def test_hdr(format, transfer):
    for at, to in enumerate(["rgb", "bgr", "gray"]):
        frame = frame_of(format, (99, 201), to=to, transfer=transfer, matrix="bt2020", **TURNS[3 * at])
        assert_as_on_the_cpu(px.resize, frame, frame.size)
        assert_as_on_the_cpu(px.preprocess, frame, (33, 67), swap_rb=to == "bgr", **FILTERS[at])


def test_deep_samples_on_a_device_may_be_bytes_but_must_be_aligned():
    host = noise((97,), "uint8")
    make = functools.partial(px.Frame, format="p010", size=(4, 8), **BT709)
    assert_same(np.asarray(make(px.to_device(host)[:96])), np.asarray(make(host[:96])))
    with pytest.raises(ValueError, match="must be aligned"):
        make(px.to_device(host)[1:])


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("format", ["nv12", "yuyv", "bgra", "i010"])
def test_boxes_and_sinks(format, filter):
    frame, boxes = frame_of(format), random_boxes(12, 3)
    options = {"mean": (0.1, 0.2, 0.3), "fit": "letterbox", "pad_value": (1, 2, 3), "swap_rb": True} | filter
    assert_as_on_the_cpu(px.preprocess, frame, (16, 12), **options)
    quantized = {"dtype": "int8", "out_quant": px.Quant(0.01, -9), "out_layout": "NHWC"}
    assert_as_on_the_cpu(px.preprocess, frame, (9, 7), box=boxes, **options, **quantized)


def test_a_list_of_frames_and_arrays_in_more_buffers_than_a_launch_takes():
    images = [frame_of("i420", (20 + n, 30), n) for n in range(7)]
    images += [noise((9, 9, 3), "uint8"), frame_of("nv21", color_range="full"), frame_of("bgr"), images[0]]
    assert_as_on_the_cpu(px.preprocess, images, (8, 8))
    assert_as_on_the_cpu(px.preprocess, images, (8, 8), box=random_boxes(len(images), 1) / 3)


@pytest.mark.parametrize("box", [None, (1, 2, 30, 20)])
def test_a_preset_takes_the_converted_image(box):
    frame, options = frame_of("nv12"), {"size": (9, 14), "like": "pillow12"}
    operator, expected = px.Resize(frame.info, **options), px.resize(frame, box=box, device="cpu", **options)
    for _ in range(4):  # later calls find a task ready, and take a shorter way
        assert_as_on_the_cpu(px.resize, frame, box=box, **options)
        assert_as_on_the_cpu(px.preprocess, frame, box=box, **options)
        assert_same(operator(px.to_device(frame), box=box).get(), expected)


def test_overlay():
    frame, labels, palette = frame_of("nv12"), noise((37, 51), "uint8") % 6, noise((5, 3), "uint8")
    expected = px.overlay(frame, labels, palette, device="cpu")
    assert_same(px.overlay(frame, labels, palette), expected)
    assert_same(px.overlay(px.to_device(frame), px.to_device(labels), palette).get(), expected)


def test_a_frame_moves_with_its_planes():
    buffer = noise((64 * 60 + 5,), "uint8")
    host = px.Frame(buffer, "yv12", size=(37, 51), stored=(40, 64), rotate=90, **BT709)
    moved = px.to_device(host)
    assert px.to_device(moved) is moved and px.to_host(host) is host
    for frame in (moved, copy.copy(moved), px.to_host(moved), px.to_device(host, "prefer_gpu")):
        assert type(frame) is px.Frame and frame.info == host.info
        assert_same(np.asarray(frame), np.asarray(host))
    assert type(px.resize(px.to_host(moved), (4, 4), device="cpu")) is np.ndarray
    with pytest.raises(px.DeviceError, match="use to_host first"):
        px.resize(moved, (4, 4), device="cpu")
    with pytest.raises(px.DeviceError, match="cannot be mixed"):
        px.preprocess([moved, host], (4, 4))


def test_a_frame_of_device_views_reads_them_when_it_is_used():
    host, cut = noise((40, 50), "uint8"), np.s_[35:5:-1, 3:43]
    x = px.to_device(np.zeros_like(host))
    frame = px.Frame(x[cut], "nv12", **BT709)
    px.multiply(px.to_device(host), 1, out=x)
    assert_same(np.asarray(frame), np.asarray(px.Frame(host[cut], "nv12", **BT709)))
    with pytest.raises(ValueError, match="tuple of its planes"):
        px.Frame(x[cut], "i420", **BT709)
    with pytest.raises(px.DeviceError, match="all on the host or all on a device"):
        px.Frame((x, noise((20, 25, 2), "uint8")), "nv12", **BT709)


def test_an_operator_takes_each_new_frame_and_nothing_else():
    op = px.Preprocess(frame_of("nv12").info, (8, 8))
    out = px.to_device(np.zeros((1, 3, 8, 8), "float32"))
    for seed, format in enumerate(["nv12", "nv12", "i420", "nv12"]):
        frame = frame_of(format, seed=seed)
        assert op(px.to_device(frame), out=out) is out
        assert_same(out.get(), px.preprocess(frame, (8, 8), device="cpu"))
    for wrong in (frame_of("nv12", color_range="full"), noise(frame.shape, "uint8")):
        with pytest.raises(TypeError, match="must be a Frame like"):
            op(px.to_device(wrong))
