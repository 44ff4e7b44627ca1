"""Few channels take a kernel that suits the ratio. Many do not, and must get the same bytes."""

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from jobs import KERNEL_TABLES, Job, cpu_settings
from pixlane._core.settings import use_isa

pytestmark = pytest.mark.cpu_only

# The channels that are read, of those stored: grey, UV, RGB, RGBA, YUYV's luma and chroma, and BGRA as RGB.
PIXELS = [(1, ...), (2, ...), (3, ...), (4, ...), (2, np.s_[:1]), (4, np.s_[1::2]), (4, np.s_[2::-1])]
# Every count of windows, fine and coarse weights, and rows that are shorter than the windows.
SIDES = 21, 37, 63, 84, 101, 126, 133, 168, 200, 360, 700
WIDTHS = [(n * side, n * 42) for side in SIDES for n in (1, 4)] + [(7, 5), (24, 5), (5, 131), (17, 131)]


@pytest.fixture(
    params=[table for table in KERNEL_TABLES if table[1] in [(), ("boxes",), ("row_major",)]], ids=str
)
def _each_table(request):
    with cpu_settings("portable"):
        use_isa(*request.param)
        yield


def _as_stored(image, stored, read):
    copy = np.zeros((*image.shape[:2], stored), image.dtype)[:, :, read]
    copy[...] = image[:, :, : copy.shape[2]]
    return copy


@pytest.mark.usefixtures("_each_table")
@pytest.mark.parametrize(("dtype", "like"), [("u1", None), ("i1", None), ("u1", "opencv")])
def test_bilinear_gives_few_channels_the_bytes_of_many(dtype, like, thorough):
    for width, new_width in WIDTHS[:: 1 if thorough else 5]:
        deep = noise((6, width, 64), dtype)
        deep[:3, ::2], deep[:3, 1::2] = np.iinfo(dtype).min, np.iinfo(dtype).max
        for height in (2, 3, 5, 9):
            expected = px.resize(deep, (height, new_width), like=like, layout="HWC")
            for pixel in PIXELS:
                image = _as_stored(deep, *pixel)
                result = px.resize(image, (height, new_width), like=like, layout="HWC")
                assert np.array_equal(result, expected[:, :, : image.shape[2]]), (width, height, pixel)


@pytest.mark.usefixtures("_each_table")
@pytest.mark.parametrize("dtype", ["u1", "i1"])
@pytest.mark.parametrize(("width", "new_width"), [(67, 67), (216, 72), (96, 64), (151, 65), (83, 71)])
def test_rows_that_shrink_may_share_or_land_on_source_rows(dtype, width, new_width):
    deep = noise((75, width, 16), dtype)
    for height, sampling in [
        (45, "center"),
        (35, "center"),
        (74, "top_left"),
        (60, "top_left"),
        (16, "center"),
    ]:
        options = {"size": (height, new_width), "sampling": sampling, "layout": "HWC"}
        expected = px.resize(np.tile(deep, 4), **options)
        for pixel in PIXELS:
            result = px.resize(_as_stored(deep, *pixel), **options)
            assert np.array_equal(result, expected[:, :, : result.shape[2]]), (height, pixel)


@pytest.mark.usefixtures("_each_table")
@pytest.mark.parametrize("dtype", ["u1", "i1", "f4"])
def test_many_channels_may_end_anywhere_in_a_column(dtype):
    deep = noise((4, 5, 150), dtype)
    planes = np.dstack([px.resize(deep[..., channel].copy(), (7, 9)) for channel in range(150)])
    for channels in (31, 32, 33, 35, 36, 63, 64, 65, 79, 80, 128, 131, 150):
        result = px.resize(deep[..., :channels].copy(), (7, 9), layout="HWC")
        assert result.tobytes() == planes[..., :channels].tobytes(), channels


@pytest.mark.usefixtures("_each_table")
@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f2", "f4"])
def test_long_rows_that_are_enlarged_in_parts_join_up(dtype, thorough):
    widths = [(700, 1031), (2900, 1153), (1024, 2048), (30011, 3075), (9, 6145)]
    for width, new_width in widths[: None if thorough else 2]:
        deep = noise((3, width, 32), dtype)
        expected = px.resize(deep, (7, new_width), layout="HWC")
        for pixel in PIXELS:
            result = px.resize(_as_stored(deep, *pixel), (7, new_width))
            assert result.tobytes() == expected[:, :, : result.shape[2]].tobytes(), (width, pixel)


@pytest.mark.usefixtures("_each_table")
@pytest.mark.parametrize(("taken", "made"), [(1, 1), (2, 1), (3, 1), (4, 1), (3, 2), (5, 2), (5, 4)])
def test_a_short_period_may_end_anywhere_in_a_step(taken, made, thorough):
    for periods in range(128 // made, 160 // made + 1, 1 if thorough else 11):
        deep = noise((7, periods * taken, 64), "u1")
        for size in (3, periods * made), (5, periods * made), (16, periods * made):
            expected = px.resize(deep, size, layout="HWC")
            for pixel in PIXELS:
                result = px.resize(_as_stored(deep, *pixel), size)
                assert np.array_equal(result, expected[:, :, : result.shape[2]]), (size, pixel)


@pytest.mark.usefixtures("_each_table")
@pytest.mark.parametrize("side", [2, 3, 4])
def test_area_at_a_whole_ratio_is_the_rounded_mean(side):
    for width in (1, 5, 23, 24, 25, 47, 48, 131, 343, 700):
        deep = noise((5 * side, width * side, 64), "u1")
        deep[:side] = 255
        sums = deep.reshape(5, side, width, side, 64).sum((1, 3))
        expected = (sums + side * side // 2) // (side * side)
        for image in [deep, *(_as_stored(deep, *pixel) for pixel in PIXELS)]:
            result = px.resize(image, (5, width), interpolation="area", layout="HWC")
            assert np.array_equal(result, expected[:, :, : image.shape[2]]), (width, image.strides)


@pytest.mark.usefixtures("_each_table")
@pytest.mark.parametrize("options", [{}, {"like": "torch"}, {"border": "exclude"}], ids=str)
def test_a_plane_that_bicubic_doubles_gets_the_bytes_of_many_channels(options, thorough):
    options = options | {"interpolation": "bicubic"}
    # The last two have several strips, and the very last ends in a narrow one.
    for width in [*range(40, 106, 1 if thorough else 13), 2500, 4099]:
        deep = noise((5, width, 16), "f4")
        for height in (3, 11):
            size = height, 2 * width
            assert "doubling" in px.Resize(px.TensorInfo((5, width), "f4"), size, **options).kernel
            expected = px.resize(deep, size, layout="HWC", **options)[..., 0]
            for plane in deep[..., 0], deep[..., 0].copy():
                assert px.resize(plane, size, **options).tobytes() == expected.tobytes(), (width, height)


@pytest.mark.usefixtures("_each_table")
@pytest.mark.parametrize(
    ("dtype", "channels"), [("u1", 1), ("u1", 2), ("u1", 4), ("f2", 1), ("f4", 1), ("i2", 4), ("f8", 1)]
)
def test_nearest_that_doubles_the_width_repeats_each_pixel(dtype, channels, thorough):
    # The last has several strips. With pixels of 8 bytes, it ends in a strip of one source pixel.
    for width in [*range(64, 130, 1 if thorough else 13), 65537]:
        image = noise((3, width, channels), dtype)
        for factor in (1, 2, 3):
            assert "doubling" in px.Upsample(px.TensorInfo.of(image, "HWC"), (factor, 2)).kernel
            for view in image, image[::-1], image[:, ::-1], image[..., ::-1]:
                expected = view.repeat(factor, 0).repeat(2, 1)
                assert px.upsample(view, (factor, 2), layout="HWC").tobytes() == expected.tobytes(), width


@pytest.mark.usefixtures("_each_table")
@pytest.mark.parametrize("left", [0, 1, 2, 5, 6])
@pytest.mark.parametrize("width", [150, 151])
def test_a_cut_of_a_doubled_image_may_split_a_pair(left, width):
    image = noise((4, 80), "f4")
    result = px.resize(image, (8, width), interpolation="nearest", fit=px.Fit.exact((8, 160), (0, -left)))
    assert result.tobytes() == image.repeat(2, 0).repeat(2, 1)[:, left : left + width].tobytes()


@pytest.mark.usefixtures("_each_table")
@pytest.mark.parametrize("dtype", ["f8", "i4"])
def test_two_taps_in_float64_give_few_channels_the_bytes_of_many(dtype):
    for width, new_width in [(63, 21), (84, 42), (200, 43), (101, 67), (17, 51), (17, 131), (2, 9), (1, 9)]:
        deep = noise((6, width, 19), dtype)
        if dtype == "f8":  # a tap that an output lacks must not turn these into NaN
            deep[::2, ::3] = np.inf
        for height in (2, 5, 9):
            job = Job("resize", deep, size=(height, new_width), layout="HWC")
            expected = job.check()
            assert not np.isnan(expected).any()
            for pixel in PIXELS:
                result = job.on(_as_stored(deep, *pixel)).run()
                assert result.tobytes() == expected[:, :, : result.shape[2]].tobytes(), (width, height, pixel)


@pytest.mark.parametrize(("isa", "masked"), KERNEL_TABLES)
@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic", "lanczos"])
def test_pillows_weights_are_exact_at_the_extremes_of_their_sums(isa, masked, interpolation):
    """Among the columns of black and white are those that make each part of a split weight's sum largest."""
    options = {"interpolation": interpolation, "antialias": True, "like": "pillow13", "layout": "HW"}
    for height in (7, 11, 13):
        image = (np.arange(1 << height) >> np.arange(height)[:, None] & 1).astype("u1") * 255
        sizes = [(new_height, 1 << height) for new_height in range(1, height + 3)]
        with cpu_settings("portable"):
            expected = [px.resize(image, size, **options) for size in sizes]
            use_isa(isa, masked)
            for size, wanted in zip(sizes, expected, strict=True):
                assert np.array_equal(px.resize(image, size, **options), wanted), (height, size)


@pytest.mark.parametrize(("isa", "masked"), KERNEL_TABLES)
def test_long_rows_that_are_shrunk_in_parts_join_up(isa, masked):
    for width in (575, 577, 961, 1345):
        job = Job("resize", noise((90, width, 3), "u1"), size=(9, 211), antialias=True)
        with cpu_settings("portable"):
            expected = job.run()
            use_isa(isa, masked)
            job.assert_gives(job.run(), expected)
