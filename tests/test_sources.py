"""Sources that are read without being copied whole: Pillow images, and frames under a preset."""

import sys

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import DEEP, FORMATS, TURNS, shot
from jobs import cpu_settings
from reference import assert_same

PRESETS = [
    {"like": "pillow", "interpolation": "bicubic"},
    {"like": "pillow12", "interpolation": "nearest"},
    {"like": "torch", "antialias": True},
    {"like": "opencv"},
    {"like": "opencv", "interpolation": "area"},
]


@pytest.mark.parametrize("format", FORMATS + DEEP)
@pytest.mark.parametrize("turn", TURNS, ids=str)
def test_a_preset_sees_a_frames_image(turn, format):
    to = ["rgb", "bgr", "gray"][(TURNS.index(turn) + (FORMATS + DEEP).index(format)) % 3]
    frame = shot(format, (301, 270), to=to, **turn).frame()
    image, boxes = np.asarray(frame), [(33.5, 141, 250, 269), (0, 0, 9, 7), (101, 3, 102, 260)]
    with cpu_settings(threads=3):
        for preset in PRESETS:
            for size in (40, 57), (3, 200), (400, 290), frame.size:
                assert_same(px.resize(frame, size, **preset), px.resize(image, size, **preset))
        for options in {"box": boxes}, {"fit": "crop"}, {"fit": "letterbox", "out_layout": px.Patches(8)}:
            results = (px.preprocess(x, (24, 48), **PRESETS[0], **options) for x in (frame, image))
            assert_same(*results)


@pytest.mark.parametrize("rotate", [0, 90])
def test_a_preset_on_a_frame_of_several_strips(rotate):
    frame = shot("nv12", (6000, 40) if rotate else (40, 6000), rotate=rotate).frame()
    for size in (50, 11000), (9, 5990):
        assert_same(px.resize(frame, size, **PRESETS[0]), px.resize(np.asarray(frame), size, **PRESETS[0]))


def test_an_operator_with_a_preset_takes_frames_of_any_colours_in_turn():
    frames = [shot("nv12", (40, 60), matrix=matrix).frame() for matrix in ("bt601", "bt709")]
    operator = px.Resize(frames[0].info, (17, 23), like="pillow")
    for x in [*frames, shot("i420", (40, 60)).frame(), noise((40, 60, 3), np.uint8)] * 3:
        assert_same(operator(x), px.resize(np.asarray(x), (17, 23), like="pillow"))


@pytest.mark.cpu_only
@pytest.mark.subprocess
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_preset_never_converts_a_frame_whole(evaluate):
    script = """
        def peak_kb():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])

        frame = px.Frame(np.ones((6000, 6000), np.uint8), "nv12", matrix="bt709", color_range="limited")
        px.preprocess(np.ones((9, 9, 3), np.uint8), (8, 8), like="pillow")
        before = peak_kb()
        px.preprocess(frame, (224, 224), like="pillow", box=(3000, 2000, 3400, 2400))
        px.preprocess(frame, (224, 224), like="pillow")
        print(peak_kb() - before)
    """
    assert int(*evaluate(script, PIXLANE_NUM_THREADS="2")) < 12000  # The image has 70,000 kB.


@pytest.mark.peers
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "RGBX"])
@pytest.mark.parametrize("size", [(1, 1), (37, 53), (3, 70000), (2100, 2101)], ids=str)
def test_a_pillow_image_gives_its_samples(size, mode):
    """The largest lies in several blocks. frombuffer maps the array, in the modes that it can."""
    from PIL import Image

    samples = noise((*size, len(mode)), np.uint8).copy()
    samples[..., 3:] = 255
    mapped, expected = (
        Image.frombuffer(mode, size[::-1], samples),
        np.broadcast_to(samples[..., :3], (*size, 3)),
    )
    for image in mapped, mapped.copy():
        assert_same(np.asarray(px.Frame.of(image)), expected)
        assert_same(
            px.preprocess(image, size, pad_value=(0, 0, 0), dtype="uint8", out_layout="NHWC")[0], expected
        )


@pytest.mark.peers
def test_a_frame_of_a_pillow_image_outlasts_changes_to_it():
    from PIL import Image

    frame = px.Frame.of(image := Image.new("RGB", (9, 7), (1, 2, 3)))
    image.paste((7, 7, 7), (0, 0, 9, 7))
    assert (np.asarray(frame) == (1, 2, 3)).all()


@pytest.mark.peers
@pytest.mark.subprocess
@pytest.mark.parametrize("setting", [{"PILLOW_ALIGNMENT": "64"}, {"PILLOW_BLOCK_SIZE": "4k"}], ids=str)
def test_pillows_allocator_changes_nothing(setting, evaluate):
    script = """
        from PIL import Image
        x = np.arange(90 * 101 * 3).astype(np.uint8).reshape(90, 101, 3)
        print(np.array_equal(px.preprocess(Image.fromarray(x), (50, 50)), px.preprocess(x, (50, 50))))
    """
    assert evaluate(script, **setting) == ["True"]
