"""preprocess gives what resizing, placing and normalising give as separate steps."""

import sys
import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pixlane as px
from arrays import VIEWS, noise, tensor
from jobs import Job, cpu_settings
from reference import assert_same
from strategies import FITS, INTERPOLATIONS, pairs, preprocessings, seeds, sizes

IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
OUTPUTS = {
    "float32": {},
    "float16": {"dtype": "float16"},
    "uint8": {"dtype": "uint8", "out_quant": px.Quant(0.0187, 114)},
    "int8": {"dtype": "int8", "out_quant": px.Quant(0.015, -14)},
    "int16": {"dtype": "int16", "out_quant": px.Quant(1e-4)},
}
BYTE_OUTPUTS = {
    "unchanged": {"dtype": "uint8", "out_quant": px.Quant(1 / 255, 0)},
    "less 128": {"dtype": "int8", "out_quant": px.Quant(1 / 255, -128)},
    "saturated": {"dtype": "int8", "out_quant": px.Quant(1 / 255, 0)},
    "all ties": {"dtype": "int8", "out_quant": px.Quant(1 / 255, 0), "mean": (0.5,) * 5},
    "by channel": {"dtype": "uint8", "out_quant": px.Quant(1 / 255, 0), "mean": (0, 0.1, -0.2, 0, 0.3)},
}
each_fit = pytest.mark.parametrize("fit", FITS)
each_out_layout = pytest.mark.parametrize("out_layout", ["NCHW", "NHWC"])


@each_fit
@pytest.mark.parametrize("layouts", [["HWC", "NHWC"], ["HW", "CHW", "NCHW"]], ids=["interleaved", "planar"])
@given(data=st.data())
def test_equals_resize_then_normalise(fit, layouts, data):
    data.draw(preprocessings([fit], layouts=layouts)).check()


@each_out_layout
@pytest.mark.parametrize("output", OUTPUTS.values(), ids=OUTPUTS)
def test_every_output_width(output, out_layout, widths):
    image = noise((9, 75, 3), np.uint8)
    for n in widths:
        Job(
            "preprocess", image, size=(3, n), swap_rb=n % 3 == 0, out_layout=out_layout, **IMAGENET, **output
        ).check()


@each_out_layout
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("output", BYTE_OUTPUTS.values(), ids=BYTE_OUTPUTS)
def test_every_byte_of_every_channel_is_quantized(output, channels, out_layout):
    levels = np.random.default_rng(0).permuted(np.tile(np.arange(256, dtype=np.uint8), (channels, 3)), axis=1)
    output = {key: value[:channels] if key == "mean" else value for key, value in output.items()}
    for image in levels.T.copy(), levels.T, levels.T.copy()[:, ::-1]:
        for size in (4, 192), (128, 6):
            x = image.reshape(*size, channels)
            job = Job(
                "preprocess",
                x,
                size=size,
                layout="HWC",
                swap_rb=channels > 2,
                out_layout=out_layout,
                **output,
            )
            expected = job.check()
            for isa in px.info()["isas"]:
                with cpu_settings(isa):
                    job.assert_gives(job.run(), expected)


@each_fit
@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_a_photograph(interpolation, fit):
    options = {"letterbox": {"pad_value": 114}, "crop": {"crop_fraction": 0.875}}.get(fit, {})
    for shape in [(375, 500, 3), (640, 427, 3), (224, 224, 3), (448, 448, 3), (112, 112, 3)]:
        image = noise(shape, np.uint8)
        Job(
            "preprocess", image, size=(224, 224), fit=fit, interpolation=interpolation, **IMAGENET, **options
        ).check()


@each_fit
@each_out_layout
@given(shapes=st.lists(pairs(st.integers(4, 60)), min_size=1, max_size=5), size=sizes, seed=seeds)
def test_a_list_of_images_of_different_sizes(fit, out_layout, shapes, size, seed):
    views = list(VIEWS.values())[: len(shapes)]
    images = [
        view(tensor("HWC", shape, np.uint8, seed=seed)) for view, shape in zip(views, shapes, strict=True)
    ]
    Job("preprocess", images, size=size, fit=fit, out_layout=out_layout, **IMAGENET).check()


def test_a_list_fills_out():
    images = [noise(shape, np.uint8) for shape in [(20, 30), (9, 5)]]
    out = np.empty((2, 1, 8, 8), np.float32)
    assert px.preprocess(images, (8, 8), out=out) is out
    assert_same(out, Job("preprocess", images, size=(8, 8)).check())


@each_out_layout
@pytest.mark.parametrize("channels", [1, 2, 4, 5, 21, 67])
def test_any_channel_count(channels, out_layout):
    mean = tuple(np.linspace(0, 1, channels).tolist())
    for layout in ("NHWC", "NCHW"):
        x = tensor(layout, (9, 30), np.uint8, channels, batch=2)
        Job(
            "preprocess", x, size=(8, 35), fit="letterbox", mean=mean, layout=layout, out_layout=out_layout
        ).check()


def test_per_channel_options_are_in_output_order():
    bgr = np.tile(np.array([10, 20, 30], np.uint8), (1, 2, 1))
    result = px.preprocess(
        bgr,
        (2, 2),
        swap_rb=True,
        scale=1,
        mean=(2, 4, 6),
        std=(1, 2, 4),
        fit="letterbox",
        pad_value=(3, 8, 18),
    )
    assert result[0, :, :, 0].tolist() == [[28, 1], [8, 2], [1, 3]]


def test_an_odd_pixel_of_padding_goes_to_the_bottom_or_right():
    options = {"fit": "letterbox", "scale": 1}
    assert px.preprocess(np.ones((2, 2), np.uint8), (5, 2), **options)[0, 0, :, 0].tolist() == [0, 1, 1, 0, 0]
    assert px.preprocess(np.ones((2, 2), np.uint8), (2, 5), **options)[0, 0, 0].tolist() == [0, 1, 1, 0, 0]


@each_out_layout
@pytest.mark.parametrize("size", [(4, 5), (4, 6), (7, 1)])
def test_padding_one_pixel_wide(size, out_layout):
    for shape in [(4, 4), (4, 4, 3)]:
        image = noise(shape, np.uint8)
        Job("preprocess", image, size=size, fit="letterbox", pad_value=9, out_layout=out_layout).check()


@pytest.mark.cpu_only
@pytest.mark.subprocess
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_there_is_no_full_size_temporary(python):
    script = """
        import pathlib
        import numpy as np
        import pixlane as px

        def peak_kb():
            return int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

        image = np.full((3000, 4000, 3), 9, np.uint8)
        out = np.full((1, 3, 2500, 2500), 1, np.float16)
        px.preprocess(image[:64, :64], (50, 50))
        before = peak_kb()
        for fit in ("stretch", "letterbox", "crop"):
            px.preprocess(image[5:-5, 5:-5], (2500, 2500), fit=fit, swap_rb=True, dtype="float16", out=out)
        print(peak_kb() - before)
    """
    child = python("-c", textwrap.dedent(script), PIXLANE_DEVICE="cpu", PIXLANE_NUM_THREADS="2")
    assert child.returncode == 0, child.stderr
    # The smallest whole intermediate, the letterboxed uint8 image, is 13,700 kB.
    assert int(child.stdout) < 6000


@pytest.mark.parametrize("scale", [None, 1])
def test_uint8_pixels_from_floats_are_refused_for_their_dtype(scale):
    with pytest.raises(TypeError, match="needs uint8 images, got images of float32"):
        px.preprocess(np.ones((4, 4, 3), np.float32), (2, 2), dtype="uint8", scale=scale)


@each_out_layout
@pytest.mark.parametrize("layout", ["HWC", "CHW"])
@pytest.mark.parametrize("size", [(4, 6), (8, 20)], ids=["copied", "padded"])
@pytest.mark.parametrize(
    ("pixel", "options"),
    [
        (np.int32([100_000_001, 100_000_003, 100_000_005]), {"scale": 1, "mean": (1e8, 1e8 + 1, 1e8 + 2)}),
        (np.float64([1e300, 2e300, 3e300]), {"scale": 1e-300}),
    ],
    ids=["int32", "float64"],
)
def test_int32_and_float64_are_normalised_in_float64(pixel, options, size, layout, out_layout):
    image = np.ascontiguousarray(np.moveaxis(np.tile(pixel, (4, 6, 1)), 2, layout.index("C")))
    options = options | {"fit": "letterbox", "pad_value": pixel, "layout": layout, "out_layout": out_layout}
    for more in ({}, {"box": [(0, 0, 5, 3)]}, {"dtype": "int8", "out_quant": px.Quant(1)}):
        result = Job("preprocess", image, size=size, **options, **more).check()
        assert (np.moveaxis(result, out_layout.index("C"), 3) == [1, 2, 3]).all()
