"""A folder of photographs: every mode and orientation, from files written and opened again."""

import io

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from reference import assert_same

RGB = noise((11, 18, 3), np.uint8)
MEANS = (0.485, 0.456, 0.406)
ORIENTATION = 0x0112
# Each mode, and a format that stores it.
FILES = {
    **dict.fromkeys(["1", "L", "LA", "P", "RGB", "RGBA"], "PNG"),
    **dict.fromkeys(["PA", "CMYK", "YCbCr", "LAB"], "TIFF"),
    **dict.fromkeys(["RGBX", "RGBa", "La", "HSV"]),
}


def photograph(mode="RGB", format=None, orientation=None):
    from PIL import Image

    image = Image.frombytes(mode, (18, 11), noise((18 * 11 * 4,), np.uint8).tobytes())
    if mode in ("P", "PA"):
        image.putpalette(noise((768,), np.uint8).tobytes())
    if not (format := format or FILES[mode]):
        return image
    file, exif = io.BytesIO(), Image.Exif()
    if orientation is not None:
        exif[ORIENTATION] = orientation
    image.save(file, format, exif=exif)
    return Image.open(file)


@pytest.mark.peers
class TestBareImages:
    @pytest.mark.parametrize("orientation", range(2, 9))
    def test_an_ignored_orientation_warns(self, orientation):
        image = photograph("RGB", "JPEG", orientation)
        for images in [image] * 3 + [[RGB, image]] * 3:  # also once the call is cached
            with pytest.warns(UserWarning, match=r"EXIF.*Frame\.of") as caught:
                result = px.preprocess(images, (8, 8))
            assert [warning.filename for warning in caught] == [__file__]
            assert_same(result[-1:], px.preprocess(np.asarray(image), (8, 8)))
        with pytest.warns(UserWarning, match=r"Frame\.of"):
            px.Preprocess(px.TensorInfo.of(image), (8, 8))(image)

    @pytest.mark.parametrize("mode", ["CMYK", "YCbCr", "LAB", "HSV", "P"])
    def test_other_colours_warn(self, mode):
        image, options = photograph(mode), {"interpolation": "nearest"} if mode == "P" else {}
        with pytest.warns(UserWarning, match=rf"{mode}.*Frame\.of"):
            result = px.preprocess(image, (8, 8), **options)
        assert_same(result, px.preprocess(np.asarray(image), (8, 8), **options))

    @pytest.mark.filterwarnings("error")
    def test_what_is_read_rightly_does_not_warn(self):
        for image in (photograph(), photograph("L"), photograph("RGBA"), photograph("RGB", "JPEG", 1)):
            px.preprocess(image, (8, 8))
        px.preprocess(photograph("P"), (8, 8), interpolation="nearest", scale=1)


@pytest.mark.parametrize(
    ("x", "count"), [(RGB[..., 0], "1 channel"), (noise((5, 5, 4), np.uint8), "4 channels")]
)
def test_three_means_for_another_image_name_its_channels_and_the_cure(x, count):
    with pytest.raises(ValueError, match=rf"{count}.*Frame"):
        px.preprocess(x, (4, 4), mean=MEANS)
    with pytest.raises(ValueError, match=rf"images\[2\].*{count}.*Frame"):
        px.preprocess([RGB, RGB, x], (4, 4), mean=MEANS)


@pytest.mark.parametrize(
    "bad",
    [RGB[..., :2], RGB[:0], RGB[0, 0], RGB.astype(np.float32), RGB.astype(np.complex64), None, "photo.jpg"],
    ids=["channels", "empty", "axes", "no scale", "dtype", "None", "path"],
)
def test_an_error_about_one_image_of_a_list_names_its_index(bad):
    with pytest.raises((ValueError, TypeError), match=r"images\[2\]"):
        px.preprocess([RGB, RGB, bad, RGB], (4, 4))


def test_an_empty_list_says_how_to_get_an_empty_batch():
    with pytest.raises(ValueError, match=r"np\.empty\(\(0, 1, 1, 3\), np\.uint8\) with layout='NHWC'"):
        px.preprocess([], (4, 5))
    assert px.preprocess(np.empty((0, 1, 1, 3), np.uint8), (4, 5), layout="NHWC").shape == (0, 3, 4, 5)


@pytest.mark.peers
class TestFrameOf:
    @pytest.mark.parametrize("mode", FILES)
    def test_every_mode(self, mode):
        image = photograph(mode)
        assert image.mode == mode
        rgb = (image.convert("LA") if mode == "La" else image).convert("RGB")
        assert_same(np.asarray(px.Frame.of(image)), np.asarray(rgb))
        assert_same(np.asarray(px.Frame.of(image, to="bgr")), np.asarray(rgb)[..., ::-1])
        assert_same(np.asarray(px.Frame.of(image, to="gray")), np.asarray(rgb.convert("L"))[..., None])

    @pytest.mark.filterwarnings("error")
    def test_any_modes_make_one_batch(self):
        frames = [px.Frame.of(photograph(mode)) for mode in FILES]
        expected = px.preprocess(list(map(np.asarray, frames)), (8, 9), mean=MEANS, fit="crop")
        assert_same(px.preprocess(frames, (8, 9), mean=MEANS, fit="crop"), expected)

    def test_wider_modes_are_refused_by_name(self):
        from PIL import Image

        wider = set(Image.MODES) - set(FILES)
        assert wider == {"F", "I", "I;16", "I;16B", "I;16L", "I;16N"}
        for mode in wider:
            with pytest.raises((ValueError, TypeError), match=rf"\b{mode}\b"):
                px.Frame.of(Image.new(mode, (4, 4)))

    @pytest.mark.parametrize("orientation", [None, *range(10)])
    @pytest.mark.parametrize(
        ("mode", "format"), [("RGB", "JPEG"), ("CMYK", "JPEG"), ("P", "PNG"), ("RGBA", "WEBP"), ("L", "TIFF")]
    )
    def test_every_orientation(self, mode, format, orientation):
        from PIL import Image, ImageOps

        frame = px.Frame.of(photograph(mode, format, orientation))
        upright = ImageOps.exif_transpose(photograph(mode, format, orientation)).convert("RGB")
        assert_same(np.asarray(frame), np.asarray(upright))
        theirs = np.asarray(upright.resize((7, 5), Image.Resampling.BICUBIC))
        assert_same(px.resize(frame, (5, 7), interpolation="bicubic", like="pillow"), theirs)

    def test_an_override_replaces_the_tag(self):
        image = photograph("RGB", "PNG", 6)
        assert_same(np.asarray(px.Frame.of(image, rotate=0)), np.asarray(image))
