"""Frames that PyAV decoded, against FFmpeg's conversion and OpenCV's."""

import gc
import io
import os
import sys
from fractions import Fraction

import numpy as np
import pytest

import peers
import pixlane as px
from arrays import noise
from frames import shot
from pixlane._frames.from_pyav import sharing_buffers
from reference import assert_same

pytestmark = pytest.mark.peers

FFMPEG_NAMES = {
    **{name: name for name in ("nv12", "nv21", "nv16", "rgba", "bgra", "gray")},
    **{"yuv420p": "i420", "yuv422p": "i422", "yuv444p": "i444", "yuyv422": "yuyv", "uyvy422": "uyvy"},
    **{"yuvj420p": "i420", "yuvj422p": "i422", "yuvj444p": "i444", "rgb24": "rgb", "bgr24": "bgr"},
}
# Chroma is rounded before its gain of up to 2.15, and then each side rounds the colour.
LEVELS_APART = 2
FULL_CHROMA = 0x46002  # libswscale's BILINEAR, FULL_CHR_H_INT, FULL_CHR_H_INP and ACCURATE_RND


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
        picture.color_range, picture.siting = "full" if "j" in name else "limited", "left"
    return fill(frame, picture.data), picture


def fill(frame, planes):
    for plane, values in zip(frame.planes, planes, strict=True):
        data = np.ascontiguousarray(values).view(np.uint8).reshape(len(values), -1)
        rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size or data.size)
        rows[: len(data), : data.shape[1]] = data
    return frame


@pytest.mark.parametrize("name", FFMPEG_NAMES)
@pytest.mark.parametrize("size", [(6, 8), (49, 65)])
def test_every_format_untagged(name, size):
    frame, picture = filled(name, size)
    assert_same(np.asarray(px.Frame.of(frame, background=None)), np.asarray(picture.frame()))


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


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="needs Linux's list of threads")
def test_sharing_buffers_leaves_no_threads_for_a_forked_child_to_wait_for():
    frame, _ = filled("yuv420p", (6, 8))
    gc.disable()
    try:
        before = set(os.listdir("/proc/self/task"))
        sharing_buffers(frame)
        assert set(os.listdir("/proc/self/task")) <= before
    finally:
        gc.enable()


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


def test_full_range_video_has_its_chroma_on_the_left_and_jpeg_in_the_centre():
    import av

    grey, step = np.full((16, 16), 128, np.uint8), np.uint8([[128] * 4 + [208] * 4] * 8)
    frame, file = fill(av.VideoFrame(16, 16, "yuvj420p"), [grey, grey[:8, :8], step]), io.BytesIO()
    frame.colorspace, frame.color_range = 1, 2
    with av.open(file, "w", "matroska") as video:
        stream = video.add_stream("libx264", 25, {"qp": "0"}, height=16, width=16, pix_fmt="yuvj420p")
        stream.codec_context.colorspace, stream.codec_context.color_range = 1, 2
        video.mux(stream.encode(frame) + stream.encode())
    assert np.asarray(px.Frame.of(decoded(file.getvalue())))[0, 6:10, 0].tolist() == [128, 191, 254, 254]
    assert px.Frame.of(decoded(encoded("mjpeg", "yuvj420p", (16, 16)))).info.siting == "center"


def test_a_frame_that_names_its_siting(monkeypatch):
    """PyAV 18 has no such attribute, so an object with a frame's others stands in."""
    import av

    class Sited:
        chroma_location, frame = 3, av.VideoFrame(8, 8, "yuv420p")

        def __getattr__(self, name):
            return getattr(self.frame, name)

    monkeypatch.setattr(av, "VideoFrame", Sited)
    monkeypatch.setattr("pixlane._frames.from_pyav._display_matrix", lambda _: [1, 0, 0, 0, 1])
    assert px.Frame.of(Sited()).info.siting == "top_left"


def test_reading_a_frame_leaves_no_cycle_that_holds_it():
    frame = decoded(encoded("libx264", "yuv420p", (50, 86), "mp4"))
    gc.disable()
    try:
        before = sys.getrefcount(frame)
        px.preprocess(frame, (8, 8))
        assert sys.getrefcount(frame) == before
    finally:
        gc.enable()


def test_a_frame_is_a_picture_to_functions_and_classes():
    source = decoded(encoded("libx264", "yuv420p", (50, 86), "mp4", {"degrees": 90}))
    frame, labels, palette = px.Frame.of(source), noise((86, 50), np.uint8) % 3, noise((2, 3), np.uint8)
    for options in ({"fit": "letterbox"}, {"like": "pillow", "box": (1, 2, 40, 80)}):
        expected = px.preprocess(frame, (8, 9), **options)
        assert_same(px.preprocess(source, (8, 9), **options), expected)
        assert_same(px.preprocess([source, frame], (8, 9), **options)[:1], expected)
    assert_same(px.Preprocess(frame.info, (8, 9))(source), px.preprocess(frame, (8, 9)))
    painted = px.overlay(frame, labels, palette)
    assert_same(px.overlay(source, labels, palette), painted)
    assert_same(px.Overlay(frame.info, px.TensorInfo.of(labels))(source, labels, palette), painted)
    assert px.placement(source, (8, 9), "crop").input_size == (86, 50)


def test_every_software_format_is_read_or_is_one_that_ffmpeg_cannot_convert():
    import av

    refused = set()
    for name in av.video.format.names:
        if av.VideoFormat(name).components:
            try:
                assert px.preprocess(av.VideoFrame(16, 8, name), (4, 4), mean=(0, 0, 0)).shape == (1, 3, 4, 4)
            except ValueError as error:
                assert f"{name}, which this FFmpeg cannot convert" in str(error)
                refused.add(name)
    assert all(name.endswith("be") or name in ("rgb4", "bgr4") for name in refused) and len(refused) <= 9


COLUMNS = np.uint8([[(255, 0, 0, 255), (0, 0, 255, 255)] * 4 + [(0, 255, 0, 0)] * 8] * 8)


@pytest.mark.parametrize(
    "name",
    [
        "gbrp", "gbrp10le", "gbrp16be", "gbrpf32le", "0rgb", "rgb48be", "x2rgb10le", "nv24", "p410le",
        "yuv444p10le", "yuv444p16be", "argb", "abgr", "bgra", "gbrap", "gbrap12le", "gbrapf32be", "rgba64be",
        "yuva444p", "yuva444p10le", "vuya",
    ],
)  # fmt: skip
def test_a_format_with_full_chroma_keeps_red_and_blue_columns_and_its_alpha(name):
    import av

    frame = av.VideoFrame.from_ndarray(COLUMNS, "rgba").reformat(format=name, interpolation=FULL_CHROMA)
    expected = COLUMNS[..., :3].copy()
    if any(part.is_alpha for part in frame.format.components):
        expected[:, 8:] = 255
    assert peers.difference(np.asarray(px.Frame.of(frame)), expected) <= LEVELS_APART
    assert peers.difference(np.asarray(px.Frame.of(frame, background=None)), COLUMNS[..., :3]) <= LEVELS_APART


@pytest.mark.parametrize(
    "name", ["yuv420p10le", "yuv422p12le", "yuv444p10le", "yuv440p", "yuv411p", "yuv410p"]
)
@pytest.mark.parametrize("tags", [(1, 1), (1, 2), (9, 1), (2, 0)])
def test_a_conversion_keeps_the_matrix_and_the_range(name, tags):
    import av

    frame, plain = av.VideoFrame(16, 8, name), av.VideoFrame(16, 8, "yuv444p")
    for one in (frame, plain):
        one.colorspace, one.color_range = tags
        shift = one.format.components[0].bits - 8
        levels = np.array([60, 100, 170], np.uint16 if shift else np.uint8) << shift
        fill(
            one,
            [np.full((plane.height, plane.width), x) for plane, x in zip(one.planes, levels, strict=True)],
        )
    assert peers.difference(np.asarray(px.Frame.of(frame)), np.asarray(px.Frame.of(plain))) <= LEVELS_APART


def test_samples_at_the_top_of_their_words():
    import av

    plain, picture = filled("yuv444p", (7, 34))
    frame = fill(av.VideoFrame(34, 7, "yuv444p10msble"), [plane.astype("<u2") << 8 for plane in picture.data])
    assert_same(np.asarray(px.Frame.of(frame)), np.asarray(px.Frame.of(plain)))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_turned_as_it_is_with_pillow(orientation):
    from PIL import Image

    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(scene((48, 64))).save(file, "JPEG", exif=exif, subsampling=0)
    ours, theirs = (np.asarray(px.Frame.of(x)) for x in (decoded(file.getvalue()), Image.open(file)))
    assert peers.difference(ours, theirs) <= 4  # the decoders round their transforms differently


def test_yuv_with_alpha_is_laid_over_the_background_and_then_turned():
    import av

    plain, picture = filled("yuv420p", (7, 9))
    alpha, background = noise((7, 9), np.uint8), (9, 200, 77)
    frame = fill(av.VideoFrame(9, 7, "yuva420p"), [*picture.data, alpha])
    weight = alpha[..., None].astype(int)
    expected = np.uint8((np.asarray(px.Frame.of(plain)) * weight + background * (255 - weight) + 127) // 255)
    assert_same(
        np.asarray(px.Frame.of(frame, background, rotate=90, to="bgr")), np.rot90(expected, -1)[..., ::-1]
    )


@pytest.mark.parametrize(
    ("name", "pixel"),
    [
        ("ya8", np.uint8([51, 128])),
        ("ya16be", np.array([51 * 257, 128 * 257], ">u2")),
        ("yaf32le", np.float32([0.2, 128 / 255])),
        ("rgbaf32be", np.array([0.2, 0.2, 0.2, 128 / 255], ">f4")),
        ("rgba128le", np.uint32([51, 51, 51, 128]) * np.uint32(0x01010101)),
    ],
)
def test_packed_formats_with_alpha(name, pixel):
    import av

    frame = fill(av.VideoFrame(16, 8, name), [np.tile(pixel, (8, 16, 1))])
    assert (np.asarray(px.Frame.of(frame)) == round(51 * 128 / 255 + 127)).all()


def test_a_palettes_clear_entry():
    import av

    palette = np.zeros((256, 4), np.uint8)
    palette[:2] = (255, 200, 30, 30), (0, 0, 255, 0)  # ARGB
    frame = av.VideoFrame.from_ndarray((np.uint8([[0, 1]] * 2), palette), "pal8")
    assert np.asarray(px.Frame.of(frame))[0].tolist() == [[200, 30, 30], [255, 255, 255]]


@pytest.mark.parametrize(("name", "dtype"), [("gray", "u1"), ("gray16be", ">u2"), ("grayf32le", "<f4")])
def test_grey_keeps_one_channel_and_its_dtype(name, dtype):
    import av

    samples = noise((8, 16), np.dtype(dtype).newbyteorder("=")).astype(dtype)
    frame = fill(av.VideoFrame(16, 8, name), [samples])
    assert_same(px.preprocess(frame, (4, 4), scale=1), px.preprocess(samples, (4, 4), scale=1))


def test_sixteen_bit_grey_is_divided_by_257_and_rounded():
    import av

    levels = np.arange(2**16, dtype="<u2").reshape(256, 256)
    frame = fill(av.VideoFrame(256, 256, "gray16le"), [levels])
    assert np.array_equal(np.asarray(px.Frame.of(frame))[..., 0], np.rint(levels / 257))
    with pytest.raises(ValueError, match="scale must be left out"):
        px.preprocess(frame, (4, 4), mean=(0, 0, 0), scale=1)


@pytest.mark.parametrize("format", ["nv12", "nv21", "i420", "yv12", "yuyv", "uyvy"])
def test_nearest_is_within_a_level_of_opencv(format):
    import cv2

    picture = shot(format, (48, 66), matrix="bt601")
    picture.samples[0] = np.maximum(picture.samples[0], 16)  # OpenCV clamps luma early
    picture = picture.as_array()
    theirs = cv2.cvtColor(picture.data, getattr(cv2, f"COLOR_YUV2RGB_{format.upper()}"))
    assert peers.difference(px.resize(picture.frame(), (48, 66), interpolation="nearest"), theirs) <= 1
