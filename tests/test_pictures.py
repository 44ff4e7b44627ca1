"""Pillow images as pictures: every mode, transparency and orientation, from files that the tests write."""

import io
import struct
import zlib
from collections import deque

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from reference import assert_same

pytestmark = [pytest.mark.peers, pytest.mark.filterwarnings("error::UserWarning")]

SIZE = (11, 18)
MEANS = (0.485, 0.456, 0.406)
CLIP = {"image_processor_type": "CLIPImageProcessor", "size": 8, "crop_size": 8}
ORIENTATION = 0x0112
SIXTEEN_BITS = ["I;16", "I;16B", "I;16L", "I;16N"]
# Each mode that can be shown, and a format that stores it.
FILES = {
    **dict.fromkeys(["1", "L", "LA", "P", "RGB", "RGBA", "I;16"], "PNG"),
    **dict.fromkeys(["PA", "CMYK", "YCbCr", "LAB", "I;16B"], "TIFF"),
    **dict.fromkeys(["RGBX", "RGBa", "La", "HSV", "I;16L", "I;16N"]),
}
# What makes the stored pixels upright, from EXIF's table of where row 0 and column 0 belong.
UPRIGHT = {
    2: lambda x: x[:, ::-1],
    3: lambda x: x[::-1, ::-1],
    4: lambda x: x[::-1],
    5: lambda x: x.swapaxes(0, 1),
    6: lambda x: x.swapaxes(0, 1)[:, ::-1],
    7: lambda x: x.swapaxes(0, 1)[::-1, ::-1],
    8: lambda x: x.swapaxes(0, 1)[::-1],
}


def made(mode):
    from PIL import Image

    samples = noise(SIZE, np.float32) if mode == "F" else noise((*SIZE, 4), np.uint8)
    image = Image.frombytes(mode, SIZE[::-1], samples.tobytes())
    if mode in ("P", "PA"):
        image.putpalette(noise((768,), np.uint8).tobytes())
    return image


def reopened(image, format, orientation=None, **options):
    from PIL import Image

    file = io.BytesIO()
    if orientation is not None:
        options["exif"] = Image.Exif()
        options["exif"][ORIENTATION] = orientation
    image.save(file, format, **options)
    return Image.open(file)


def photograph(mode):
    return reopened(made(mode), FILES[mode]) if FILES[mode] else made(mode)


def in_rgb(image, background=(255, 255, 255)):
    """As Pillow shows it."""
    from PIL import Image

    if image.mode in SIXTEEN_BITS:
        image = Image.fromarray(np.rint(np.asarray(image) / 257).astype(np.uint8))
    if image.mode in ("RGBX", "La"):
        image = image.convert("RGB" if image.mode == "RGBX" else "LA")
    image = image.convert("RGBA" if image.has_transparency_data else "RGB").convert("RGBA")
    if background:
        image = Image.alpha_composite(Image.new("RGBA", image.size, background), image)
    return np.asarray(image)[..., :3]


def assert_shown_as(open_picture, rgb):
    """By every function and class that shows pictures. Each gets a picture that is not loaded yet."""
    labels, palette = noise(rgb.shape[:2], np.uint8) % 3, noise((2, 3), np.uint8)
    options = {"size": (8, 9), "mean": MEANS, "fit": "crop"}
    batch, painted = px.preprocess(rgb, **options), px.overlay(rgb, labels, palette)
    frame = px.Frame.of(open_picture())
    assert_same(np.asarray(frame), rgb)
    assert_same(px.preprocess(open_picture(), **options), batch)
    assert_same(px.preprocess([rgb, open_picture()], **options)[1:], batch)
    assert_same(px.Preprocess(frame.info, **options)(open_picture()), batch)
    assert_same(px.Preprocess([px.TensorInfo.of(rgb)], **options)([open_picture()]), batch)
    assert_same(px.overlay(open_picture(), labels, palette), painted)
    assert_same(px.Overlay(frame.info, px.TensorInfo.of(labels))(open_picture(), labels, palette), painted)
    for options in (
        px.options_for(CLIP),
        {"size": (5, 4), "mean": MEANS, "box": [(1, 2, 7.5, 9), (0, 0, 30, 4)]},
    ):
        assert_same(px.preprocess(open_picture(), **options), px.preprocess(rgb, **options))
    for source in (open_picture(), frame):
        assert px.placement(source, (8, 9), "letterbox").input_size == rgb.shape[:2]


class TestModes:
    def test_none_is_left_out(self):
        from PIL import Image

        assert set(Image.MODES) == {*FILES, "I", "F"}

    @pytest.mark.parametrize("mode", FILES)
    def test_every_mode_is_shown_in_rgb(self, mode):
        from PIL import Image

        image = photograph(mode)
        assert image.mode == mode
        assert_shown_as(lambda: photograph(mode), rgb := in_rgb(image))
        assert_same(np.asarray(px.Frame.of(image, to="bgr")), rgb[..., ::-1])
        grey = np.asarray(Image.fromarray(rgb).convert("L"))
        assert_same(np.asarray(px.Frame.of(image, to="gray")), grey[..., None])
        for background in (None, (9, 200, 77)):
            assert_same(np.asarray(px.Frame.of(image, background=background)), in_rgb(image, background))

    @pytest.mark.parametrize("mode", ["YCbCr", "CMYK", "HSV", "LAB"])
    def test_other_colour_spaces_give_the_colour(self, mode):
        from PIL import Image

        image = Image.new("RGB", (4, 4), (200, 30, 30)).convert(mode)
        assert np.abs(px.preprocess(image, (1, 1), scale=1).ravel() - (200, 30, 30)).max() <= 2

    def test_any_modes_make_one_batch_even_with_one_mean(self):
        expected = px.preprocess([in_rgb(photograph(mode)) for mode in FILES], (8, 9), mean=0.5)
        assert_same(px.preprocess([photograph(mode) for mode in FILES], (8, 9), mean=0.5), expected)

    @pytest.mark.parametrize("mode", ["I", "F"])
    def test_modes_with_no_white_are_never_converted(self, mode):
        image = made(mode)
        for call in (
            lambda: px.Frame.of(image),
            lambda: px.preprocess(image, (4, 4), mean=MEANS, scale=1),
            lambda: px.preprocess([made("RGB"), image], (4, 4), scale=1),
            lambda: px.overlay(image, np.zeros(SIZE, int), [(0, 0, 0)]),
        ):
            with pytest.raises(ValueError, match=rf"mode {mode}\b"):
                call()

    def test_pictures_that_numpy_would_stack_are_refused(self):
        for images, layout in ((deque([made("CMYK")]), "NHWC"), ([[made("L")]], "NCHW")):
            with pytest.raises(TypeError, match="flat list"):
                px.preprocess(images, (4, 4), layout=layout)

    def test_an_operator_for_the_stored_numbers_names_the_cure(self):
        image = made("RGBA")
        with pytest.raises(ValueError, match=r"Frame\.of\(picture\)\.info"):
            px.Preprocess(px.TensorInfo.of(image), (4, 4))(image)


class TestGrey:
    @pytest.mark.parametrize("mode", ["1", "L", "I", "F", *SIXTEEN_BITS])
    def test_it_keeps_one_channel_and_its_dtype_but_is_upright(self, mode):
        image, options = made(mode), {"size": (8, 9), "mean": (0.5,), "std": 0.5, "scale": 0.01}
        image.getexif()[ORIENTATION] = 6
        samples = UPRIGHT[6](np.asarray(image.convert("L") if mode == "1" else image))
        expected = px.preprocess(samples, **options)
        assert expected.shape == (1, 1, 8, 9)
        assert_same(px.preprocess(image, **options), expected)
        assert_same(px.preprocess([samples, image], **options)[1:], expected)
        for described in (samples, samples[..., None]):
            assert_same(px.Preprocess(px.TensorInfo.of(described), **options)(image), expected)

    @pytest.mark.parametrize("options", [{"std": MEANS}, {"pad_value": (1, 2, 3)}, {"swap_rb": True}])
    def test_an_option_for_three_channels_makes_it_rgb(self, options):
        assert_same(
            px.preprocess(made("L"), (4, 4), **options), px.preprocess(in_rgb(made("L")), (4, 4), **options)
        )

    def test_colour_or_transparency_beside_it_makes_it_rgb(self):
        keyed, rgb = reopened(made("L"), "PNG", transparency=7), in_rgb(made("RGB"))
        for other in (keyed, made("LA"), made("P"), rgb, px.Frame(rgb, "rgb")):
            assert px.preprocess([made("L"), other], (4, 4)).shape == (2, 3, 4, 4)

    def test_an_operator_for_three_channels_makes_it_rgb(self):
        frame = px.Frame.of(made("L"))
        assert_same(px.Preprocess(frame.info, (4, 4))(made("L")), px.preprocess(frame, (4, 4)))

    def test_sixteen_bits_are_divided_by_257_and_rounded(self):
        from PIL import Image

        levels = np.arange(2**16, dtype=np.uint16).reshape(256, 256)
        assert np.array_equal(np.asarray(px.Frame.of(Image.fromarray(levels)))[..., 0], np.rint(levels / 257))

    def test_sixteen_bits_for_a_colour_model(self):
        from PIL import Image

        image = reopened(Image.fromarray(np.full((4, 4), 32896, np.uint16)), "PNG")
        options = px.options_for({"image_processor_type": "ViTImageProcessor", "do_normalize": False})
        result = px.preprocess(image, **options)
        assert result.shape[1] == 3 and np.allclose(result, 128 / 255)
        with pytest.raises(ValueError, match=r"scale must be left out for images\[1\]"):
            px.preprocess([made("RGB"), image], (4, 4), scale=1 / 65535)
        with pytest.raises(ValueError, match="1/65535"):
            px.preprocess(image, (4, 4))


def png_with_key(samples, depth, key):
    """Pillow cannot write most of these depths."""
    from PIL import Image

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    bits = samples.reshape(len(samples), -1, 1) >> np.arange(depth)[::-1] & 1
    rows = np.pad(np.packbits(bits.reshape(len(samples), -1), 1), ((0, 0), (1, 0)))
    header = struct.pack(">IIBBxxx", *samples.shape[1::-1], depth, 2 * (len(key) == 3))
    chunks = {b"IHDR": header, b"tRNS": key.astype(">u2").tobytes(), b"IDAT": zlib.compress(rows.tobytes())}
    return Image.open(
        io.BytesIO(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [*chunks, b"IEND"], [*chunks.values(), b""])))
    )


class TestTransparency:
    @pytest.mark.parametrize("background", [(255, 255, 255), (0, 1, 128), (254, 127, 77)])
    def test_every_level_and_alpha_has_pillows_bytes(self, background):
        from PIL import Image

        level, alpha = np.indices((256, 256), np.uint8)
        image = Image.fromarray(np.dstack([level, level, level, alpha]))
        assert_same(np.asarray(px.Frame.of(image, background)), in_rgb(image, background))

    def test_a_clear_colour_is_white_but_an_arrays_fourth_channel_is_data(self):
        from PIL import Image

        image = Image.new("RGBA", (9, 9), (0, 255, 0, 0))
        assert px.preprocess(image, (1, 1), scale=1).ravel().tolist() == [255, 255, 255]
        assert px.preprocess(np.asarray(image), (1, 1), scale=1).ravel().tolist() == [0, 255, 0, 0]
        assert np.asarray(px.Frame(np.asarray(image), "rgba"))[0, 0].tolist() == [0, 255, 0]

    @pytest.mark.parametrize(
        ("format", "clear"),
        [("GIF", 3), ("PNG", 3), ("PNG", bytes(range(256)))],
        ids=["GIF", "PNG", "alphas"],
    )
    def test_a_palettes_entries(self, format, clear):
        def opened():
            image = made("P")
            image.putpixel((0, 0), 3)
            return reopened(image, format, transparency=clear)

        assert not np.array_equal(in_rgb(opened()), in_rgb(opened(), None))
        assert_shown_as(opened, in_rgb(opened()))

    @pytest.mark.parametrize(
        ("channels", "depth"), [(1, 1), (1, 2), (1, 4), (1, 8), (1, 16), (3, 8), (3, 16)]
    )
    def test_a_pngs_clear_key_at_every_depth(self, channels, depth):
        samples = np.random.default_rng(0).integers(0, 2**depth, (*SIZE, channels))
        key = samples[0, 0] = np.array([0x8001, 0x4102, 0x0203][:channels]) % 2**depth
        samples[0, 1, :] = np.where(np.arange(channels), key, key ^ 1 << depth - 1)  # one channel differs
        levels = samples >> 8 if (channels, depth) == (3, 16) else np.rint(samples * 255 / (2**depth - 1))
        expected = np.where((samples == key).all(-1, keepdims=True), (9, 200, 77), levels).astype(np.uint8)
        image = png_with_key(samples, depth, key)
        for _ in ("as opened", "once loaded"):
            assert_same(np.asarray(px.Frame.of(image, (9, 200, 77))), expected)

    @pytest.mark.parametrize("background", [255, (1, 2), (0, 0, 256), (0.5, 0, 0), "red"])
    def test_a_bad_background_is_refused_even_where_it_is_not_needed(self, background):
        with pytest.raises((TypeError, ValueError), match="background"):
            px.Frame.of(made("RGB"), background=background)


class TestOrientation:
    @pytest.mark.parametrize("orientation", range(1, 9))
    @pytest.mark.parametrize(
        "kind", ["RGB JPEG", "CMYK JPEG", "P PNG", "I;16 PNG", "RGBA WEBP", "RGB AVIF", "L TIFF", "RGBA TIFF"]
    )
    def test_every_one_in_every_format(self, kind, orientation):
        mode, format = kind.split()
        stored = in_rgb(reopened(made(mode), format))
        upright = UPRIGHT.get(orientation, np.asarray)(stored)
        assert_shown_as(lambda: reopened(made(mode), format, orientation), upright)

    @pytest.mark.parametrize("orientation", range(2, 9))
    @pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
    @pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "I;16"])
    def test_a_tiff_on_disk_is_turned_once(self, mode, compression, orientation, tmp_path):
        from PIL import Image

        made(mode).save(tmp_path / "a.tif", compression=compression, tiffinfo={ORIENTATION: orientation})
        with Image.open(tmp_path / "a.tif") as image:
            for _ in ("as opened", "once loaded"):
                assert_same(np.asarray(px.Frame.of(image)), UPRIGHT[orientation](in_rgb(made(mode))))

    @pytest.mark.parametrize("format", ["PNG", "WEBP", "JPEG"])
    @pytest.mark.parametrize(
        "tag",
        [{"exif": b"Exif\0\0junk"}, {"exif": b"Exif\0\0II*\0"}, {"orientation": 0}, {"orientation": 9}],
        ids=str,
    )
    def test_one_that_cannot_be_parsed_is_absent(self, format, tag):
        assert_shown_as(lambda: reopened(made("RGB"), format, **tag), in_rgb(reopened(made("RGB"), format)))

    def test_a_truncated_file_still_raises(self):
        from PIL import Image

        made("RGB").save(file := io.BytesIO(), "PNG")
        with pytest.raises(OSError, match="truncated"):
            px.preprocess(Image.open(io.BytesIO(file.getvalue()[:300])), (4, 4))

    @pytest.mark.parametrize("mode", ["RGB", "RGBA"])
    def test_an_override_replaces_the_tag(self, mode):
        assert_same(np.asarray(px.Frame.of(reopened(made(mode), "PNG", 6), rotate=0)), in_rgb(made(mode)))

    def test_resize_reads_the_stored_samples(self):
        assert_same(px.resize(reopened(made("RGB"), "PNG", 6), SIZE), np.asarray(made("RGB")))


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
class TestResizeWeighsByAlpha:
    def test_a_clear_colour_does_not_show(self, mode):
        from PIL import Image

        pair = Image.fromarray(np.uint8([[[255] * len(mode), [0] * len(mode)]]))
        expected, out = [[[255] * (len(mode) - 1) + [128]]], np.empty((1, 1, len(mode)), np.uint8)
        assert px.resize(pair, (1, 1)).tolist() == expected
        assert px.resize([pair], (1, 1), layout="NHWC").tolist() == [expected]
        assert px.Resize(px.TensorInfo.of(pair), (1, 1))(pair, out=out) is out and out.tolist() == expected
        assert px.resize(np.asarray(pair), (1, 1)).tolist() == [[[128] * len(mode)]]

    def test_it_is_the_rounded_weighted_mean(self, mode):
        blocks = np.asarray(made(mode))[:10].reshape(5, 2, 6, 3, -1).astype(float)
        sums, weights = (blocks[..., :-1] * blocks[..., -1:]).mean((1, 3)), blocks[..., -1:].mean((1, 3))
        result = px.resize(made(mode), (5, 6), interpolation="area", box=(0, 0, 18, 10))
        assert np.abs(result - np.dstack([sums / weights, weights])).max() <= 0.501

    @pytest.mark.parametrize("size", [(7, 9), (20, 30), SIZE, (11, 5)])
    @pytest.mark.parametrize("interpolation", ["nearest", "area", "bilinear", "bicubic", "lanczos"])
    @pytest.mark.parametrize("box", [None, (1.5, 2, 14, 10)])
    def test_the_preset_gives_pillows_bytes(self, mode, size, interpolation, box):
        from PIL import Image

        resample = Image.Resampling[{"area": "BOX"}.get(interpolation, interpolation.upper())]
        ours = px.resize(made(mode), size, interpolation=interpolation, like="pillow", box=box)
        assert_same(ours, np.asarray(made(mode).resize(size[::-1], resample, box)))

    @pytest.mark.parametrize("like", [None, "pillow"])
    @pytest.mark.parametrize("value", [0, 3, 114])
    def test_padding_is_the_border_value(self, mode, like, value):
        result = px.resize(made(mode), (9, 9), fit=px.Fit.exact((5, 9)), border_value=value, like=like)
        assert_same(result[:5], px.resize(made(mode), (5, 9), like=like))
        assert (result[5:] == value).all()

    def test_an_opaque_image_has_the_bytes_of_its_array(self, mode):
        (image := made(mode)).putalpha(255)
        assert_same(px.resize(image, (7, 9)), px.resize(np.asarray(image), (7, 9)))

    def test_a_list_must_not_mix_it_with_other_modes(self, mode):
        with pytest.raises(ValueError, match=f"mix {mode}"):
            px.resize([made(mode), made(mode[:-1] + "a")], (4, 4), layout="NHWC")
