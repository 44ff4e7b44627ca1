"""Deep and HDR video that was really encoded and decoded, against the reference and FFmpeg's zscale.

PyAV's wheels lack that filter, so its tests run the `ffmpeg` program, which .ci/setup installs.
"""

import io
import subprocess

import numpy as np
import pytest

import peers
import pixlane as px
from frames import Shot, shot
from reference import assert_same, hdr
from reference.resize import check_resize
from test_decoders import FULL_CHROMA, accurate, decoded, fill, scene

pytestmark = pytest.mark.peers

BT2020, LIMITED = 9, 1
TRANSFERS = {"sdr": (1, "bt709"), "pq": (16, "smpte2084"), "hlg": (18, "arib-std-b67")}  # in FFmpeg
FORMATS = {"yuv420p10le": "i010", "yuv422p10le": "i210", "yuv444p10le": "i410", "yuv420p": "i420"}
# With B-frames, x265 gives a clip of one frame an uninitialised decoding time, which the muxer may refuse.
X265 = {"x265-params": "log-level=none:pools=none:bframes=0"}
each_hdr = pytest.mark.parametrize("transfer", ["pq", "hlg"])


def tagged(target, transfer):
    target.colorspace, target.color_range, target.color_primaries = BT2020, LIMITED, BT2020
    target.color_trc = TRANSFERS[transfer][0]
    return target


def planes_of(frame):
    dtype = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    return [np.frombuffer(one, dtype).reshape(one.height, -1)[:, : one.width] for one in frame.planes]


def clip_frame(codec, pixel_format, size, transfer, degrees=0):
    """The first frame of a clip that is tagged as a phone would tag it."""
    import av

    file, options = io.BytesIO(), X265 if codec == "libx265" else {}
    with av.open(
        file, "w", "matroska" if codec == "ffv1" else "mov" if "prores" in codec else "mp4"
    ) as video:
        stream = video.add_stream(codec, 25, options, height=size[0], width=size[1], pix_fmt=pixel_format)
        tagged(stream.codec_context, transfer)
        if degrees:
            stream.set_display_rotation(degrees)
        frame = av.VideoFrame.from_ndarray(scene(size) // 2 + 48, "rgb24").reformat(format=pixel_format)
        video.mux(stream.encode(tagged(frame, transfer)) + stream.encode())
    return decoded(file.getvalue())


def zscale(planes, pixel_format, stages, result_format):
    """Gives three planes of the input's size, which is one frame."""
    height, width = planes[0].shape
    command = f"ffmpeg -v error -f rawvideo -pix_fmt {pixel_format} -s {width}x{height} -i - -vf"
    command += f" zscale={stages}:agamma=0,format={result_format} -f rawvideo -"
    data = b"".join(plane.tobytes() for plane in planes)
    result = subprocess.run(command.split(), input=data, capture_output=True, check=True).stdout
    return np.frombuffer(result, np.float32 if "f32" in result_format else np.uint16).reshape(
        3, height, width
    )


@pytest.mark.parametrize("transfer", TRANSFERS)
@pytest.mark.parametrize(
    ("codec", "pixel_format", "size", "degrees"),
    [
        ("libx265", "yuv420p10le", (50, 86), 270),
        ("libx264", "yuv444p10le", (49, 85), 180),
        ("ffv1", "yuv420p10le", (49, 85), 90),
        ("prores_ks", "yuv422p10le", (50, 86), 0),
        ("libx264", "yuv420p", (50, 86), 0),
    ],
    ids=str,
)
def test_a_clip_is_read_as_it_is_tagged(codec, pixel_format, size, degrees, transfer):
    frame = clip_frame(codec, pixel_format, size, transfer, degrees)
    turn = {"rotate": -degrees % 360, "transfer": transfer}
    picture = Shot(planes_of(frame), FORMATS[pixel_format], "bt2020", "limited", **turn).as_planes()
    ours = px.Frame.of(frame)
    assert ours.info == picture.frame().info
    check_resize(np.asarray(ours), picture, ours.size)
    check_resize(px.preprocess(frame, (21, 30), dtype="uint8", out_layout="NHWC")[0], picture, (21, 30))


@pytest.mark.parametrize("pixel_format", ["yuv420p10le", "yuv444p10le"])
def test_ten_bit_sdr_is_ffmpegs_accurate_conversion(pixel_format):
    frame = clip_frame("libx264", pixel_format, (50, 86), "sdr")
    assert peers.difference(np.asarray(px.Frame.of(frame)), accurate(frame)) <= 1


@pytest.mark.subprocess
@each_hdr
@pytest.mark.parametrize("pixel_format", ["yuv420p10le", "yuv444p10le"])
def test_the_light_is_zscales(pixel_format, transfer):
    """zscale gives light in BT.709's primaries, and leaves the knee and the gamma to the reference."""
    frame = clip_frame("libx265", pixel_format, (50, 86), transfer)
    stages = f"tin={TRANSFERS[transfer][1]}:min=2020_ncl:pin=2020:rin=limited:cin=left:f=bilinear"
    stages += f":t=linear:p=709:m=gbr:npl={hdr.PEAK_NITS}"
    light = np.dstack(zscale(planes_of(frame), pixel_format, stages, "gbrpf32le")[[2, 0, 1]]).astype(float)
    expected = hdr.levels_of(light * hdr.PEAK_NITS / hdr.WHITE_NITS)
    errors = np.abs(np.asarray(px.Frame.of(frame)) - expected)[expected >= 48]
    assert errors.size > 5000 and errors.max() <= 2


@pytest.mark.subprocess
def test_sdr_colours_that_zscale_put_into_pq_come_back():
    """Those below the knee, which is at level 191."""
    rgb = np.uint8(50 + scene((32, 48)) * 0.6)
    stages = "tin=linear:pin=709:min=gbr:rin=full:t=smpte2084:p=2020:m=2020_ncl:r=limited:npl=203"
    light = np.moveaxis(np.float32((rgb / 255) ** 2.4), 2, 0)[[1, 2, 0]]
    planes = tuple(zscale(light, "gbrpf32le", stages, "yuv444p10le"))
    frame = px.Frame(planes, "i410", matrix="bt2020", color_range="limited", transfer="pq")
    assert peers.difference(np.asarray(frame), rgb) <= 3


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("yuv420p10le", "i010"),
        ("yuv422p10le", "i210"),
        ("yuv444p10le", "i410"),
        ("p010le", "p010"),
        ("p016le", "p010"),
    ],
)
def test_ten_bits_are_read_where_they_lie(name, format):
    import av

    picture = shot(format, (7, 9), matrix="bt2020", transfer="hlg")
    frame = tagged(av.VideoFrame(9, 7, name), "hlg")
    ours = px.Frame.of(frame)
    fill(frame, picture.data)
    assert_same(np.asarray(ours), np.asarray(picture.frame()))


@pytest.mark.parametrize(
    "name",
    [
        "yuv420p10be", "yuv420p12le", "yuv422p12le", "yuv444p12le", "yuv444p16be", "yuv440p10le", "p010be",
        "p210le", "p416le", "y210le", "xv30le", "yuva420p10le", "yuva444p12le",
    ],
)  # fmt: skip
@pytest.mark.parametrize("color_range", [1, 2])
def test_other_deep_formats_keep_ten_bits_and_their_tags(name, color_range):
    """Eight bits cannot hold these samples, and would put the colour 8 levels off."""
    import av

    plain = tagged(av.VideoFrame(16, 8, "yuv444p10le"), "pq")
    plain.color_range = color_range
    fill(plain, [np.full((8, 16), level, np.uint16) for level in (502, 458, 566)])
    levels = dict.fromkeys(["src_color_range", "dst_color_range"], color_range)
    frame = plain.reformat(format=name, interpolation=FULL_CHROMA, **levels)
    frame.colorspace, frame.color_range = plain.colorspace, color_range
    assert peers.difference(np.asarray(px.Frame.of(frame)), np.asarray(px.Frame.of(plain))) <= 1


@each_hdr
@pytest.mark.parametrize(
    ("name", "pixel"),
    [
        ("rgb24", np.uint8([153, 119, 102])),
        ("rgb48le", np.uint16([153, 119, 102]) * 257),
        ("rgba64le", np.uint16([153, 119, 102, 255]) * 257),
        ("rgbf32le", np.float32([153, 119, 102]) / 255),
        ("gray", np.uint8([119])),
        ("gray16le", np.uint16([119 * 257])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rgb_and_grey_that_are_tagged_as_hdr_are_mapped(name, pixel, transfer):
    import av

    frame = fill(av.VideoFrame(16, 8, name), [np.tile(pixel, (8, 16, 1))])
    frame.color_trc = TRANSFERS[transfer][0]
    expected = hdr.mapped(np.array([119] * 3 if "gray" in name else [153, 119, 102]) / 255, transfer)
    assert np.abs(px.preprocess(frame, (2, 2), dtype="uint8", out_layout="NHWC") - expected).max() <= 2
    assert np.asarray(px.Frame.of(frame, transfer="sdr"))[0, 0, 1] == 119


def test_ten_bit_alpha():
    import av

    frame = tagged(av.VideoFrame(4, 2, "yuva444p10le"), "pq")
    fill(
        frame,
        np.broadcast_to(np.uint16([[64] * 4, [512] * 4, [512] * 4, [0, 341, 682, 1023]])[:, None], (4, 2, 4)),
    )
    assert np.asarray(px.Frame.of(frame))[0, :, 0].tolist() == [255, 170, 85, 0]


def test_hdr_with_no_matrix_is_bt2020_and_with_other_primaries_is_refused():
    import av

    frame = av.VideoFrame(4, 2, "yuv420p10le")
    frame.color_trc = TRANSFERS["pq"][0]
    assert px.Frame.of(frame).info.matrix == "bt2020"
    frame.color_primaries = 12  # Display P3
    with pytest.raises(ValueError, match="color_primaries 12"):
        px.Frame.of(frame)
    assert px.Frame.of(frame, transfer="pq").info.transfer == "pq"


def test_a_pyav_that_cannot_tell_the_transfer(monkeypatch):
    """An object that hides the attribute stands in for an older release's frame."""
    import av

    class Old:
        frame = tagged(av.VideoFrame(8, 8, "yuv420p10le"), "hlg")

        def __getattr__(self, name):
            return getattr(None if name == "color_trc" else self.frame, name)

    monkeypatch.setattr(av, "VideoFrame", Old)
    monkeypatch.setattr("pixlane._frames.from_pyav._display_matrix", lambda _: [1, 0, 0, 0, 1])
    with pytest.raises(ValueError, match="may be HDR"):
        px.Frame.of(Old())
    assert px.Frame.of(Old(), transfer="hlg").info.transfer == "hlg"
