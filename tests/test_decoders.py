"""Frames that PyAV decoded, against FFmpeg's conversion and OpenCV's."""

import io
from fractions import Fraction

import numpy as np
import pytest

import peers
import pixlane as px
from frames import shot
from reference import assert_same

pytestmark = pytest.mark.peers

FFMPEG_NAMES = {
    **{name: name for name in ("nv12", "nv21", "nv16", "rgba", "bgra", "gray")},
    **{"yuv420p": "i420", "yuv422p": "i422", "yuv444p": "i444", "yuyv422": "yuyv", "uyvy422": "uyvy"},
    **{"yuvj420p": "i420", "yuvj422p": "i422", "yuvj444p": "i444", "rgb24": "rgb", "bgr24": "bgr"},
}
# Chroma is rounded before its gain of up to 2.15, and then each side rounds the colour.
LEVELS_APART = 2


def scene(size):
    """Waves of colour a few pixels long, so that a wrong siting shows."""
    y, x = np.indices(size)
    return np.uint8(128 + 100 * np.sin(np.dstack([x / 2.1 + y / 9, x / 7 - y / 1.9, (x + y) / 3])))


def encoded(codec, pixel_format, size, container="matroska", display=None, **tags):
    import av

    file = io.BytesIO()
    with av.open(file, "w", container) as video:
        stream = video.add_stream(codec, 25, height=size[0], width=size[1], pix_fmt=pixel_format)
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        if display:
            stream.set_display_rotation(**display)
        video.mux(stream.encode(av.VideoFrame.from_ndarray(scene(size), "rgb24")) + stream.encode())
    return file.getvalue()


def decoded(data):
    import av

    with av.open(io.BytesIO(data)) as video:
        return next(video.decode(video=0))


def accurate(frame):
    from av.video.reformatter import Interpolation as Flag

    return frame.to_ndarray(
        format="rgb24", interpolation=Flag.BILINEAR | Flag.ACCURATE_RND | Flag.FULL_CHR_H_INT
    )


@pytest.mark.parametrize(
    ("codec", "pixel_format", "tags"),
    [
        ("libx264", "yuv420p", {}),
        ("libx264", "yuv420p", {"colorspace": 1, "color_range": 1}),
        ("libx264", "yuv420p", {"colorspace": 9, "color_range": 1}),
        ("libx264", "yuv422p", {"colorspace": 6, "color_range": 1}),
        ("libx264", "yuv444p", {"colorspace": 1, "color_range": 2}),
        ("mjpeg", "yuvj420p", {}),
        ("mjpeg", "yuvj422p", {}),
    ],
    ids=str,
)
def test_a_decoded_frame_is_ffmpegs_accurate_conversion(codec, pixel_format, tags):
    frame = decoded(encoded(codec, pixel_format, (50, 86), **tags))
    assert frame.planes[0].line_size > frame.width
    ours, theirs = np.asarray(px.Frame.of(frame)), accurate(frame)
    assert peers.difference(ours, theirs) <= LEVELS_APART
    assert abs(np.mean(ours - theirs.astype(float))) < 0.25
    wrong = px.Frame.of(frame, matrix="bt709" if tags.get("colorspace", 6) == 6 else "bt601")
    assert peers.difference(np.asarray(wrong), theirs) > 10


def filled(name, size):
    """A PyAV frame of noise, and the same picture for the reference."""
    import av

    frame, format = av.VideoFrame(size[1], size[0], name), FFMPEG_NAMES[name]
    picture = shot(format, size)
    if picture.matrix:
        picture.matrix = "bt601"
        picture.color_range, picture.siting = ("full", "center") if "j" in name else ("limited", "left")
    for plane, values in zip(frame.planes, picture.data, strict=True):
        rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)
        rows[: len(values), : values[0].size] = values.reshape(len(values), -1)
    return frame, picture


@pytest.mark.parametrize("name", FFMPEG_NAMES)
@pytest.mark.parametrize("size", [(6, 8), (49, 65)])
def test_every_format_untagged(name, size):
    frame, picture = filled(name, size)
    assert_same(np.asarray(px.Frame.of(frame)), np.asarray(picture.frame()))


def test_the_planes_are_not_copied_and_are_kept_alive():
    frame, picture = filled("yuv420p", (6, 8))
    ours = px.Frame.of(frame)
    np.frombuffer(frame.planes[0], np.uint8)[0] = picture.data[0][0, 0] = ~picture.data[0][0, 0]
    del frame
    _others = [filled("yuvj420p", (6, 8)) for _ in range(5)]
    assert_same(np.asarray(ours), np.asarray(picture.frame()))


@pytest.mark.parametrize("anticlockwise", [0, 90, 180, 270])
@pytest.mark.parametrize(("hflip", "vflip"), [(False, False), (True, False), (False, True), (True, True)])
def test_a_phones_display_matrix(anticlockwise, hflip, vflip):
    display = {"degrees": anticlockwise, "hflip": hflip, "vflip": vflip}
    frame = decoded(encoded("libx264", "yuv420p", (50, 86), "mp4", display))
    upright = np.rot90(accurate(frame), anticlockwise // 90)[:: -1 if vflip else 1, :: -1 if hflip else 1]
    assert peers.difference(np.asarray(px.Frame.of(frame)), upright) <= LEVELS_APART
    assert px.Frame.of(frame, rotate=0).info.mirror == (hflip != vflip)


def test_a_slanted_frame_is_refused_unless_it_is_given_a_turn():
    frame = decoded(encoded("libx264", "yuv420p", (50, 86), "mp4", {"degrees": 30}))
    with pytest.raises(ValueError, match="rotate"):
        px.Frame.of(frame)
    assert px.Frame.of(frame, rotate=90).size == (86, 50)


def test_rows_that_run_backwards():
    import av

    frame, picture = filled("yuv420p", (6, 8))
    graph = av.filter.Graph()
    source = graph.add_buffer(width=8, height=6, format="yuv420p", time_base=Fraction(1, 25))
    graph.link_nodes(source, graph.add("vflip"), graph.add("buffersink")).configure()
    graph.push(frame)
    flipped = graph.pull()
    assert flipped.planes[0].line_size < 0
    assert_same(np.asarray(px.Frame.of(flipped)), np.asarray(picture.frame())[::-1])


@pytest.mark.parametrize("name", ["yuv420p10le", "p010le", "yuv410p", "pal8", "argb"])
def test_other_formats_are_refused_by_name(name):
    import av

    with pytest.raises(ValueError, match=name):
        px.Frame.of(av.VideoFrame(8, 8, name))


@pytest.mark.parametrize("format", ["nv12", "nv21", "i420", "yv12", "yuyv", "uyvy"])
def test_nearest_is_within_a_level_of_opencv(format):
    import cv2

    picture = shot(format, (48, 66), matrix="bt601")
    picture.samples[0] = np.maximum(picture.samples[0], 16)  # OpenCV clamps luma early
    picture = picture.as_array()
    theirs = cv2.cvtColor(picture.data, getattr(cv2, f"COLOR_YUV2RGB_{format.upper()}"))
    assert peers.difference(px.resize(picture.frame(), (48, 66), interpolation="nearest"), theirs) <= 1
