"""Frames of PyAV as `out`, through real encoders and decoders."""

import gc
import io

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from reference import assert_same
from test_decoders import accurate

pytestmark = pytest.mark.peers

SIZE = HEIGHT, WIDTH = 48, 64
BT709 = {"matrix": "bt709", "color_range": "limited"}
EVERYWHERE = np.ones(SIZE, np.uint8)


def waves(phase=0):
    """RGB that changes so slowly that halving its chroma loses little."""
    y, x = np.indices(SIZE)
    return np.dstack(
        [128 + 110 * np.sin((a * x + b * y + phase) / 30) for a, b in [(1, 0), (0, 1), (-1, 1)]]
    ).astype(np.uint8)


def new_frame(format="yuv420p"):
    import av

    return av.VideoFrame(WIDTH, HEIGHT, format)


def through(codec, frames, options=None):
    """Encodes the frames, with the first one's tags, and yields them as a decoder hands them out."""
    import av

    file = io.BytesIO()
    with av.open(file, "w", "matroska") as output:
        stream = output.add_stream(codec, 30, options)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, frames[0].format.name
        context = stream.codec_context
        context.colorspace, context.color_range = frames[0].colorspace, frames[0].color_range
        for frame in [*frames, None]:
            output.mux(stream.encode(frame))
    with av.open(io.BytesIO(file.getvalue())) as video:
        yield from video.decode(video=0)


def written(rgb, format="yuv420p", **keywords):
    px.resize(rgb, SIZE, out=px.Frame.of(frame := new_frame(format), writable=True, **keywords))
    return frame


def moving_clip():
    """Each frame but the first is predicted from the one before."""
    frames = [written(waves(number), **BT709) for number in range(8)]
    return through("libx264", frames, {"bf": "0", "threads": "1"})


@pytest.mark.parametrize("format", ["yuv420p", "yuv422p", "yuv444p"])
@pytest.mark.parametrize("matrix", ["bt601", "bt709", "bt2020"])
@pytest.mark.parametrize("levels", ["limited", "full"])
def test_rgb_comes_back_through_a_lossless_encoder(format, matrix, levels):
    frame = written(rgb := waves(), format, matrix=matrix, color_range=levels)
    (decoded,) = through("libx264", [frame], {"qp": "0"})
    info = px.Frame.of(decoded).info
    assert (info.matrix, info.color_range) == (matrix, levels)
    for sent, received in zip(px.Frame.of(frame).planes, px.Frame.of(decoded).planes, strict=True):
        assert_same(received, sent)
    # Chroma is repeated beyond its last sample, so the edges are further off.
    errors = np.abs(accurate(decoded).astype(int) - rgb)[2:-2, 2:-2]
    assert errors.max() <= 2 and errors.mean() < 0.5


@pytest.mark.parametrize(
    "format", ["nv12", "nv21", "nv16", "yuyv422", "uyvy422", "bgr24", "rgb0", "bgra", "gray"]
)
def test_ffmpeg_reads_the_other_formats(format):
    rgb = waves()[..., :1].repeat(3, 2) if format == "gray" else waves()
    keywords = BT709 if format[0] in "nyu" else {"background": None}
    assert np.abs(accurate(written(rgb, format, **keywords)).astype(int) - rgb).mean() < 1.5


def test_drawing_on_decoded_frames_spoils_no_later_frame():
    clean = [np.asarray(px.Frame.of(decoded)) for decoded in moving_clip()]
    for decoded, expected in zip(moving_clip(), clean, strict=True):
        frame = px.Frame.of(decoded, writable=True)
        assert_same(np.asarray(frame), expected)
        px.overlay(frame, EVERYWHERE, [(0, 0, 0), (0, 255, 0)], 1, out=frame)
        assert np.abs(accurate(decoded).astype(int) - (0, 255, 0)).max() <= 1


def test_earlier_frames_and_their_planes_keep_their_buffers():
    kept = []
    for number, decoded in enumerate(moving_clip()):
        earlier = px.Frame.of(decoded)
        kept.append(
            (
                earlier if number % 2 else earlier.planes[0],
                np.array(earlier if number % 2 else earlier.planes[0]),
            )
        )
        del earlier
        px.blend(frame := px.Frame.of(decoded, writable=True), 0, 0 * EVERYWHERE, out=frame)
        assert (px.Frame.of(decoded).planes[0] == 16).all()
    del decoded, frame
    gc.collect()
    for earlier, before in kept:
        assert_same(np.asarray(earlier), before)


def test_an_earlier_writable_frame_writes_to_the_picture_or_raises():
    picture = new_frame()
    first, second = (px.Frame.of(picture, writable=True, **BT709) for _ in range(2))
    before = np.asarray(px.resize(waves(), SIZE, out=first))
    assert_same(np.asarray(second), before)
    reader = px.Frame.of(picture)  # It must not see what is drawn next, so the picture gets new buffers.
    px.resize(waves(9), SIZE, out=px.Frame.of(picture, writable=True))
    assert_same(np.asarray(first), before)
    assert_same(np.asarray(reader), before)
    with pytest.raises(ValueError, match="must be writable"):
        px.resize(waves(), SIZE, out=first)


def test_a_picture_is_read_only_unless_asked():
    from PIL import Image

    for picture in written(waves(), **BT709), Image.fromarray(noise((*SIZE, 4), np.uint8)):
        frame = px.Frame.of(picture)
        assert not any(plane.flags.writeable for plane in frame.planes)
        with pytest.raises(ValueError, match="writable=True"):
            px.resize(waves(), SIZE, out=frame)


def test_an_untagged_frame_is_a_target_only_for_itself():
    frame = px.Frame.of(picture := new_frame(), writable=True)
    with pytest.raises(ValueError, match="untagged"):
        px.resize(waves(), SIZE, out=frame)
    px.overlay(picture, EVERYWHERE, [(0, 0, 0), (255, 255, 255)], 1, out=frame)
    assert (frame.planes[0] == 235).all()


def test_a_source_that_would_be_copied_is_not_writable():
    import av
    from PIL import Image

    clear = av.VideoFrame.from_ndarray(np.zeros((*SIZE, 4), np.uint8), "rgba")
    causes = {"Pillow": Image.new("RGB", SIZE), "yuv410p": new_frame("yuv410p"), "transparency": clear}
    for cause, picture in causes.items():
        with pytest.raises(ValueError, match=f"cannot be writable.*{cause}"):
            px.Frame.of(picture, writable=True)
