"""Frames on a device as `out`, and blends there."""

from dataclasses import replace

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import Shot, shot
from pixlane._core.cache import cache
from reference import assert_same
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


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_matte_is_rounded_as_on_the_cpu(dtype, pretend):
    """Each weight lies next to a tie between two levels. The device needs no float64 to read that type."""
    pretend(has_fp64=False)
    ties = ((np.arange(255) + 0.5) / 255).astype(dtype)
    specials = np.resize([0, -0.0, 1, 2, -1, np.inf, -np.inf, np.nan, -np.nan, 1e-7, 2**-9, 1e-310], 255)
    matte = np.stack([np.nextafter(ties, 0), ties, np.nextafter(ties, 1), specials.astype(dtype)])
    white = np.full((*matte.shape, 3), 255, np.uint8)
    assert_same(px.blend(white, 0, matte), px.blend(white, 0, matte, device="cpu"))


@pytest.mark.parametrize("matte_size", [(36, 64), (360, 640), (720, 1280)])
@pytest.mark.parametrize("matte_dtype", ["uint8", "bool", "float16", "float32", "float64"])
def test_no_resized_image_is_stored(matte_dtype, matte_size, stream, monkeypatch):
    frame, small = (on_device(shot("i420", size)).frame() for size in [(360, 640), (45, 80)])
    matte, rgb = px.to_device(noise(matte_size, matte_dtype)), px.to_device(noise((200, 300, 3), np.uint8))
    sizes, allocate = [], stream.allocate
    monkeypatch.setattr(stream, "allocate", lambda size: sizes.append(size) or allocate(size))
    cache.clear()  # or the tables might be on the device already
    px.blend(frame, small, matte, out=frame)
    px.resize(rgb, frame.size, out=frame)
    assert 0 < max(sizes) < 180 * 320 // 2  # A chroma plane has twice as many bytes.
