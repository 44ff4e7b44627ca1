"""warp, and preprocess with a transform: their bytes, their accuracy, their batches and their refusals."""

import pickle

import numpy as np
import pytest

import pixlane as px
from arrays import ARITHMETIC, LAYOUTS, MOVABLE, noise, tensor, with_specials
from frames import ALL_FORMATS, TURNS, as_argument, shot
from jobs import KERNEL_TABLES, Job, cpu_settings
from pixlane._core.settings import use_isa
from reference import assert_same
from reference import warp as reference
from reference.frames import SUBSAMPLING
from transforms import KINDS, corners_of, mappings_of, tilted, turned

T = px.Transform
SOURCE, SIZE = (41, 67), (23, 70)
IMAGE, IDENTITY = noise((*SOURCE, 3), np.uint8), T.from_matrix(np.eye(3))
each_kind = pytest.mark.parametrize("kind", KINDS)
each_filter = pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
each_smooth_filter = pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
each_border = pytest.mark.parametrize("border", ["constant", "replicate"])


def uniform_noise(shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def largest_error(x, size, transform, **options):
    """From the exact value at the true position."""
    result = px.warp(as_argument(x), size, transform, **options)
    exact = reference.warp(x, size, mappings_of(transform), **options, by=reference.true_warp)
    if result.dtype.kind != "f":
        exact = exact.clip(np.iinfo(result.dtype).min, np.iinfo(result.dtype).max)
    return np.abs(result - exact).max()


# ---- The bytes ----


@each_filter
@each_border
@pytest.mark.parametrize("dtype", ARITHMETIC)
def test_arrays_give_the_stated_bytes(dtype, border, interpolation):
    for (layout, channels), make in zip([("HWC", 3), ("CHW", 2), ("HWC", 6)], KINDS.values(), strict=True):
        x, transform = with_specials(tensor(layout, SOURCE, dtype, channels), share=0.01), make(SOURCE, SIZE)
        options = {"interpolation": interpolation, "border": border, "border_value": 9, "layout": layout}
        expected = reference.warp(x, SIZE, mappings_of(transform), **options)
        assert_same(px.warp(x, SIZE, transform, **options), expected)


@pytest.mark.cpu_only
@each_kind
@each_filter
@pytest.mark.parametrize(("isa", "masked"), KERNEL_TABLES, ids=str)
def test_each_instruction_set_gives_them_at_any_width(isa, masked, interpolation, kind, widths):
    sources = IMAGE, IMAGE[..., 0].copy(), noise((*SOURCE, 4), np.float32), shot("nv12", SOURCE)
    with cpu_settings():
        use_isa(isa, set(masked))
        for at, width in enumerate(widths[:: 1 + len(widths) // 40]):
            size = 5, width
            transform = KINDS[kind](SOURCE, size)
            Job("warp", sources[at % 4], size=size, transform=transform, interpolation=interpolation).check()


@pytest.mark.cpu_only
@pytest.mark.parametrize(("isa", "masked"), KERNEL_TABLES, ids=str)
@pytest.mark.parametrize("scale", [0.3, 1, 1.9])
def test_outputs_that_share_a_window_of_the_source(isa, masked, scale):
    """The height of a window follows the angle, and its keys follow the strides."""
    size, x = (19, 77), noise((190, 200, 2), np.uint8)
    boxes = [(100.3, 95.6, 77 * scale, 19 * scale, angle) for angle in (0, -3, 10, 25, -45, 90, 170, 200)]
    y, across = np.indices(size) * scale
    bent = T.from_maps(25 + across + np.sin(y / 5), 70 + y + 3 * np.sin(across / 9))
    grey = x[..., 0].copy()
    with cpu_settings():
        use_isa(isa, set(masked))
        for source in grey, grey[::-1, ::-1], x, x[..., 1], x[:, ::-1, ::-1], shot("nv12", grey.shape):
            for transform in [*(T.from_rotated(box, size) for box in boxes), bent]:
                Job("warp", source, size=size, transform=transform).check()


@each_filter
@each_border
@pytest.mark.parametrize("format", ALL_FORMATS)
def test_frames_give_the_stated_bytes(format, border, interpolation):
    for at, (to, make) in enumerate(zip(["rgb", "bgr", "gray"], KINDS.values(), strict=True)):
        colours = {"siting": ["center", "left", "top_left"][at]} if format in SUBSAMPLING else {}
        x = shot(format, SOURCE, to=to, **colours, **TURNS[(ALL_FORMATS.index(format) + 3 * at) % 8])
        options = {"interpolation": interpolation, "border": border, "border_value": 200}
        Job("warp", x, size=SIZE, transform=make(x.shape[:2], SIZE), **options).check()


@each_filter
@each_kind
@pytest.mark.parametrize(("format", "transfer"), [("p010", "pq"), ("i010", "hlg"), ("nv21", "hlg")])
def test_hdr_frames_give_the_stated_bytes(format, transfer, kind, interpolation):
    x = shot(format, SOURCE, transfer=transfer, matrix="bt2020", rotate=90 * (format == "i010"))
    options = {"size": SIZE, "transform": KINDS[kind](x.shape[:2], SIZE), "interpolation": interpolation}
    Job("warp", x, border_value=200, **options).check()
    Job("preprocess", x, border="replicate", swap_rb=True, **options).check()


@pytest.mark.parametrize("dtype", MOVABLE)
def test_nearest_moves_labels_of_any_type(dtype):
    x, border = noise(SOURCE, dtype), np.iinfo(dtype).max - 1 if np.dtype(dtype).kind in "iu" else 1
    result = px.warp(
        x, (41, 68), T.from_matrix([[-1, 0, 66.2], [0, 1, 0]]), interpolation="nearest", border_value=border
    )
    assert_same(result, np.hstack([x[:, ::-1], np.full((41, 1), border, dtype)]))


@each_smooth_filter
def test_a_shift_by_whole_pixels_is_exact_beside_nan(interpolation):
    x = with_specials(noise(SOURCE, np.float32))
    assert_same(
        px.warp(x, (30, 60), T.from_matrix([[1, 0, -7], [0, 1, -11]]), interpolation=interpolation),
        x[11:, 7:],
    )


@each_filter
@pytest.mark.parametrize("far", [40_000, 65_536, 2**32, 2**48, 1e300])
def test_positions_far_outside_do_not_wrap(far, interpolation):
    y, x = np.indices(SIZE)
    for shift, edge in (far, IMAGE[:23, -1:]), (-far, IMAGE[:23, :1]):
        for transform in (
            T.from_matrix([[1, 0, shift], [0, 1, 0]], inverse=True),
            T.from_maps(x + float(shift), y),
        ):
            assert (px.warp(IMAGE, SIZE, transform, interpolation=interpolation, border_value=9) == 9).all()
            assert (
                px.warp(IMAGE, SIZE, transform, interpolation=interpolation, border="replicate") == edge
            ).all()


@each_kind
@each_smooth_filter
@pytest.mark.parametrize("shape", [(3, 70_000), (70_000, 3), (1, 1), (2, 2)])
def test_sources_that_no_fast_kernel_takes(shape, interpolation, kind):
    for x in noise((*shape, 3), np.uint8), shot("nv12", shape):
        Job("warp", x, size=SIZE, transform=KINDS[kind](shape, SIZE), interpolation=interpolation).check()


@pytest.mark.cpu_only
@each_kind
def test_threads_change_nothing(kind):
    job = Job(
        "warp", noise((300, 400, 3), np.uint8), size=(401, 530), transform=KINDS[kind]((300, 400), (401, 530))
    )
    with cpu_settings(threads=1):
        expected = job.check()
    with cpu_settings(threads=3):
        job.assert_gives(job.run(), expected)


# ---- Accuracy ----


def regions_of_8k():
    """Those where positions are largest, and the whole picture, whose steps are."""
    size = 96, 300
    yield size, T.from_rotated((7500, 4200, 330, 110, 11), size)
    yield size, T.from_quads([(7300, 4100), (7660, 4150), (7679, 4319), (7350, 4290)], size)
    yield size, T.from_rotated((3840, 2160, 7000, 3900, -7), size)
    yield size, tilted((4320, 7680), size)
    yield (3, 7680), T.from_quads([(3, 4300), (7677, 4000), (7670, 4004), (5, 4303)], (3, 7680))
    yield (4320, 3), T.from_rotated((7500, 2160, 3, 4300, 2), (4320, 3))
    yield size, KINDS["maps"]((4320, 7680), size)


@each_smooth_filter
def test_bytes_are_within_0_65_of_a_level_up_to_8k(interpolation):
    x = uniform_noise((4320, 7680))
    errors = [largest_error(x, *region, interpolation=interpolation) for region in regions_of_8k()]
    assert 0.49 < max(errors) <= 0.65


@each_kind
@each_smooth_filter
@each_border
def test_the_edges_are_as_accurate(border, interpolation, kind):
    x, options = uniform_noise((*SOURCE, 3)), {"border": border, "border_value": (255, 0, 77)}
    assert largest_error(x, SIZE, KINDS[kind](SOURCE, SIZE), interpolation=interpolation, **options) <= 0.65


@each_kind
@each_smooth_filter
@pytest.mark.parametrize("format", ["nv12", "yuyv", "i444", "i010"])
def test_yuv_frames_are_within_3_levels(format, interpolation, kind):
    for at, matrix in enumerate(["bt601", "bt709", "bt2020"]):
        x = shot(
            format, (135, 241), matrix=matrix, siting=["left", "center", "top_left"][at], **TURNS[3 * at]
        )
        size, options = (
            (90, 130),
            {"interpolation": interpolation, "border": "constant" if at else "replicate"},
        )
        assert largest_error(x, size, KINDS[kind](x.shape[:2], size), **options) <= 3


@each_kind
@each_smooth_filter
@pytest.mark.parametrize("dtype", ["uint16", "float32", "float64"])
def test_other_types_have_the_error_of_their_positions(dtype, interpolation, kind):
    """docs/guarantees.md gives these shares of the range of the values."""
    x, size = uniform_noise((600, 900), np.uint16).astype(dtype), (150, 300)
    share = (2**-11 if kind == "perspective" else 2**-14) * (2 if interpolation == "bicubic" else 1)
    error = largest_error(x, size, KINDS[kind](x.shape, size), interpolation=interpolation)
    assert error <= 65535 * share + 0.5 * (dtype == "uint16")


# ---- Batches and layouts ----


@pytest.mark.parametrize("layout", LAYOUTS)
def test_transforms_give_a_batch_as_boxes_do(layout):
    boxes = [(2, 3, 30, 12), (40, 20, 68, 29), (9, 9, 37, 18)]
    transforms = T.from_quads([corners_of(box) for box in boxes], (9, 28))
    for batch in (1, 3) if "N" in layout else (1,):
        x = tensor(layout, SOURCE, np.uint8, batch=batch)
        assert_same(
            px.warp(x, (9, 28), transforms, layout=layout), px.resize(x, (9, 28), box=boxes, layout=layout)
        )
        assert_same(px.warp(x, SOURCE, IDENTITY, layout=layout), x)


def test_a_list_takes_one_transform_or_one_for_each_image():
    images = [IMAGE, shot("nv12", (30, 50)), noise((20, 90, 3), np.uint8)]
    for transform in turned(SOURCE, SIZE), tilted(SOURCE, SIZE), KINDS["maps"](SOURCE, SIZE):
        Job("preprocess", images, size=SIZE, transform=transform).check()


@pytest.mark.cpu_only
def test_channels_last_memory_stays_so():
    result = px.warp(IMAGE.transpose(2, 0, 1), SIZE, tilted(SOURCE, SIZE), layout="CHW")
    assert result.transpose(1, 2, 0).flags.c_contiguous


def test_operators_take_a_new_transform_with_each_call():
    info, options = px.TensorInfo.of(IMAGE), {"border": "replicate", "interpolation": "bicubic"}
    warp, preprocess = pickle.loads(
        pickle.dumps([px.Warp(info, SIZE, **options), px.Preprocess(info, SIZE, **options)])
    )
    assert warp.output_info.shape == (*SIZE, 3) and warp.kernel in px.Warp.available_kernels()
    assert preprocess.kernel in px.Preprocess.available_kernels()
    for make in KINDS.values():
        transform = make(SOURCE, SIZE)
        assert_same(warp(IMAGE, transform), px.warp(IMAGE, SIZE, transform, **options))
        assert_same(
            preprocess(IMAGE, transform=transform), px.preprocess(IMAGE, SIZE, transform=transform, **options)
        )


@pytest.mark.cpu_only
@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
@pytest.mark.parametrize(
    ("dtype", "channels", "kernel"),
    [("float64", 3, "scalar"), ("int32", 1, "scalar"), ("uint8", 16, "channels")],
)
def test_wide_pixels_have_a_kernel(interpolation, dtype, channels, kernel):
    warp = px.Warp(px.TensorInfo((40, 50, channels), dtype, "HWC"), SIZE, interpolation=interpolation)
    assert warp.kernel.startswith(f"{interpolation}_{kernel}") and warp.kernel in px.Warp.available_kernels()


# ---- preprocess ----


@each_filter
@pytest.mark.parametrize("source", [IMAGE, shot("nv21", SOURCE)], ids=["array", "frame"])
@pytest.mark.parametrize(
    "options",
    [
        {"mean": (0.485, 0.456, 0.406), "std": 0.225, "pad_value": "mean", "swap_rb": True},
        {"pad_value": (1, 114, 250), "swap_rb": True, "out_layout": "NHWC", "dtype": "uint8"},
        {"pad_value": 127.5, "dtype": "float16", "border": "replicate"},
        {"mean": 0.5, "pad_value": -20, "dtype": "int8", "out_quant": px.Quant(0.005, 3)},
    ],
    ids=str,
)
def test_preprocess_normalises_what_warp_gives(options, source, interpolation):
    boxes = T.from_rotated([(30, 20, 20, 30, 10), (2, 2, 40, 9, -30)], SIZE, "letterbox")
    for transform in boxes, tilted(SOURCE, SIZE):
        Job(
            "preprocess", source, size=SIZE, transform=transform, interpolation=interpolation, **options
        ).check()


@each_smooth_filter
@pytest.mark.parametrize("source", [IMAGE, shot("nv12", SOURCE)], ids=["array", "frame"])
def test_a_pixel_with_no_tap_inside_is_exactly_the_padding(source, interpolation):
    options = {
        "mean": (0.485, 0.456, 0.406),
        "std": 0.225,
        "pad_value": "mean",
        "interpolation": interpolation,
    }
    result = px.preprocess(
        as_argument(source), SIZE, transform=T.from_matrix([[1, 0, 9], [0, 1, 0.5]]), **options
    )
    assert not result[..., :9].any() and result[..., 9].all()


# ---- Pictures ----


@pytest.mark.peers
@each_smooth_filter
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_warp_weighs_a_pillow_image_by_its_alpha(mode, interpolation):
    from PIL import Image

    samples = np.zeros((*SOURCE, len(mode)), np.uint8)
    samples[..., :-1], samples[10:30, 20:50] = (
        255,
        (*[90] * (len(mode) - 1), 255),
    )  # Clear white, around grey.
    image, options = (
        Image.fromarray(samples),
        {"interpolation": interpolation, "border_value": [255] * (len(mode) - 1) + [0]},
    )
    for make in KINDS.values():
        transform = make(SOURCE, SIZE)
        result, apart = (px.warp(x, SIZE, transform, **options) for x in (image, samples))
        is_seen = result[..., -1] > 0
        assert (result[is_seen][:, :-1] == 90).all() and (apart[is_seen][:, :-1] > 90).any()
        assert np.abs(result[..., -1].astype(int) - apart[..., -1]).max() <= 1
        assert_same(px.Warp(px.TensorInfo.of(image), SIZE, **options)(image, transform), result)


@pytest.mark.peers
def test_preprocess_warps_a_picture_as_it_is_shown():
    from PIL import Image

    picture, transform = Image.fromarray(noise((*SOURCE, 4), np.uint8)), turned(SOURCE[::-1], SIZE)
    picture.getexif()[0x0112] = 6
    shown = np.asarray(px.Frame.of(picture))
    assert shown.shape == (*SOURCE[::-1], 3)
    assert_same(
        px.preprocess(picture, SIZE, transform=transform), px.preprocess(shown, SIZE, transform=transform)
    )


# ---- Refusals ----

THREE = turned(SOURCE, SIZE)
REFUSALS = {
    "transform must be a Transform": lambda: px.warp(IMAGE, SIZE, np.eye(3)),
    r"size must be \(23, 70\), for which the transform was made": lambda: px.warp(IMAGE, SIZE[::-1], THREE),
    r"size must be \(2, 2\), for which": lambda: px.preprocess(
        IMAGE, SIZE, transform=T.from_maps(np.eye(2), np.eye(2))
    ),
    "one for each of 2 images, got 3": lambda: px.preprocess([IMAGE, IMAGE], SIZE, transform=THREE),
    "interpolation must be one of 'nearest', 'bilinear', 'bicubic'": lambda: px.preprocess(
        IMAGE, SIZE, transform=THREE, interpolation="area"
    ),
    "border must be one of 'constant', 'replicate'": lambda: px.warp(IMAGE, SIZE, THREE, border="exclude"),
    "border_value must be one number, or one for each of 3": lambda: px.warp(
        IMAGE, SIZE, THREE, border_value=(1, 2)
    ),
    "border_value must be a whole number": lambda: px.warp(IMAGE, SIZE, THREE, border_value=256),
    "the dtype of x must be one of": lambda: px.warp(IMAGE > 9, SIZE, THREE),
    "border needs transform": lambda: px.preprocess(IMAGE, SIZE, border="replicate"),
    "border needs transform, got": lambda: px.Preprocess(px.TensorInfo.of(IMAGE), SIZE, border="constant")(
        IMAGE
    ),
    "give one of box and transform": lambda: px.preprocess(IMAGE, SIZE, transform=THREE, box=(0, 0, 5, 5)),
    "transform takes no fit": lambda: px.preprocess(IMAGE, SIZE, transform=THREE, fit="letterbox"),
    "with antialias=True": lambda: px.preprocess(IMAGE, SIZE, transform=THREE, antialias=True),
    "with like='opencv'": lambda: px.preprocess(IMAGE, SIZE, transform=THREE, like="opencv"),
    "out must have shape": lambda: px.warp(IMAGE, SIZE, THREE, out=np.empty((*SIZE, 3), np.uint8)),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_names_its_cause(message):
    with pytest.raises((TypeError, ValueError), match=message):
        REFUSALS[message]()
