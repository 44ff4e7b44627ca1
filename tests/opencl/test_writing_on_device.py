"""Frames on a device as `out`, and the rules for the kernels that write them."""

from dataclasses import replace

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import Shot, shot
from opencl.test_kernels import module
from opencl.test_sources import copies_a_struct, ends_a_struct_with_padding, needs_float64
from test_writing import three_calls
from writing import Writing, samples_in, target_for

pytestmark = pytest.mark.opencl


def on_device(x):
    return replace(x, data=tuple(map(px.to_device, x.data))) if isinstance(x, Shot) else px.to_device(x)


@pytest.mark.parametrize("format", ["i420", "nv21", "uyvy", "bgra"])
@pytest.mark.parametrize("keywords", [{}, {"rotate": 270, "to": "bgr"}], ids=str)
def test_a_frame_is_written_where_it_lies(format, keywords):
    target = target_for((11, 19), format, **keywords)
    calls = three_calls(target, target) + three_calls(target, noise((11, 19, 3), np.uint8))
    for job in [*calls, Writing("resize", target, target, size=(11, 19), box=(2, 3, 11, 9))]:
        there = on_device(target)
        job.on(*(there if x is target else on_device(x) for x in job.arrays)).run(
            out=(frame := there.frame())
        )
        written = samples_in([px.to_host(plane) for plane in frame.planes], target)
        job.assert_gives(tuple(written), tuple(job.samples(device="cpu")))


def test_host_and_device_are_not_mixed():
    rgb, target = noise((6, 8, 3), np.uint8), shot("nv12", (6, 8))
    for source, out in (rgb, on_device(target)), (on_device(rgb), target):
        with pytest.raises(px.DeviceError, match="cannot be mixed"):
            px.resize(source, (6, 8), out=out.frame())


def test_the_kernel_for_mattes_keeps_the_rules():
    work = module("compose").matte_work(px.TensorInfo((4, 5), "float32"))
    variant, _ = module("programs").prepare(work, True, False)
    assert not any(breaks(variant) for breaks in (needs_float64, copies_a_struct, ends_a_struct_with_padding))


def test_no_resized_image_is_stored(stream, monkeypatch):
    frame, small = (on_device(shot("i420", size)).frame() for size in [(360, 640), (45, 80)])
    matte, rgb = px.to_device(noise((36, 64), np.float32)), px.to_device(noise((200, 300, 3), np.uint8))
    sizes, allocate = [], stream.allocate
    monkeypatch.setattr(stream, "allocate", lambda size: sizes.append(size) or allocate(size))
    px.blend(frame, small, matte, out=frame)
    px.resize(rgb, frame.size, out=frame)
    assert 0 < max(sizes) < 180 * 320 // 2  # A chroma plane has twice as many bytes.
