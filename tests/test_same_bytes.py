"""Instruction sets, thread counts and layouts never change a result."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pixlane as px
from arrays import in_layout, noise, tensor, with_specials
from jobs import Job, cpu_settings, parts, unpooling
from reference import assert_same
from reference.axes import to_nchw
from strategies import ACTIVATIONS, JOBS

pytestmark = pytest.mark.cpu_only

MAY_STAY_PORTABLE = ("int32", "float64", "complex128")
UINT16_AND_SIGNED = (["i1", "u2"], ["i2", "u2"])


def may_stay_portable(job, result):
    if job.function == "max_unpool":  # vectors fill small windows that tile, with values of up to 4 bytes
        window, stride = (np.broadcast_to(job.options.get(name) or 0, 2) for name in ("window", "stride"))
        is_ragged = np.any(job.options.get("padding", 0)) or np.any(np.less(job.options["size"], window))
        overlaps = stride.any() and (stride != window).any()
        return is_ragged or overlaps or window.prod() > 4 or result.itemsize == 8
    if job.function == "multiply" and sorted(x.dtype.str[1:] for x in job.arrays) in UINT16_AND_SIGNED:
        return result.dtype.kind != "f" or result.itemsize == 8  # no 16-bit lane holds both
    only_moves = job.function == "upsample" or job.options.get("interpolation") == "nearest"
    return not only_moves and any(x.dtype in MAY_STAY_PORTABLE for x in (*job.arrays, parts(result)[0]))


def run_on(isa, threads, job):
    with cpu_settings(isa, threads):
        operator = job.operator()
        result = operator(*job.arrays)
        assert operator.kernel in type(operator).available_kernels()
    endings = (f"_{isa}", "_portable") if may_stay_portable(job, result) else f"_{isa}"
    assert operator.kernel.endswith(endings), f"{job} ran {operator.kernel}"
    return result


def assert_same_everywhere(job, thread_counts=(1,)):
    expected = run_on("portable", 1, job)
    for isa in px.info()["isas"]:
        for threads in thread_counts:
            job.assert_gives(run_on(isa, threads, job), expected)


@pytest.mark.parametrize("kind", JOBS)
@given(data=st.data())
def test_instruction_sets(kind, data):
    assert_same_everywhere(data.draw(JOBS[kind]))


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "float16", "float32"])
def test_instruction_sets_at_every_width(dtype, channels, widths):
    for n in widths:
        x = tensor("HWC", (4, 2 * n), dtype, channels, seed=n)
        size = [(2, n), (8, 4 * n), (5, 131 - n)][(n + channels) % 3]
        assert_same_everywhere(Job("resize", x, size=size, layout="HWC"))


@pytest.mark.parametrize("channels", [1, 2, 3, 5, 7, 16])
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "float16", "float32"])
def test_instruction_sets_at_every_ratio(dtype, channels, thorough):
    """AVX-512 permutes registers up to some ratio, where the others transpose."""
    for n, width in enumerate(range(9, 220, 5 if thorough else 35)):
        x = with_specials(tensor("HWC", (11, width), dtype, channels, seed=n), share=n % 2 / 100)
        options = {"interpolation": ["bicubic", "lanczos", "bilinear"][n % 3], "antialias": n % 5 > 0}
        options |= {"border": "constant", "border_value": 77} if n % 4 == 0 else {}
        for height in 9, 19:
            assert_same_everywhere(Job("resize", x, size=(height, 41), layout="HWC", **options))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", ["uint16", "int16", "float16", "float32"])
def test_instruction_sets_when_wide_filters_enlarge(dtype, channels, thorough):
    """AVX2 permutes these. At 3:1 and at the edges, some outputs have fewer taps than their neighbours."""
    for n, width in enumerate([*range(2, 46, 1 if thorough else 6), 15]):
        x = with_specials(tensor("HWC", (19, width), dtype, channels, seed=n), share=n % 2 / 20)
        x[3:12] *= np.dtype(dtype).type(-0.0 if n % 4 == 2 else 1)
        options = {"interpolation": ["bicubic", "lanczos", "bilinear"][n % 3]}
        options |= {"border": "constant", "border_value": 77} if n % 5 in (1, 2) else {}
        for height in 17, 37:
            assert_same_everywhere(Job("resize", x, size=(height, 45), layout="HWC", **options))


@pytest.mark.parametrize("name", ACTIVATIONS)
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_activations_of_any_bit_pattern(dtype, name):
    patterns = np.frombuffer(np.random.default_rng(0).bytes(40_004), dtype)
    x = np.concatenate([patterns, with_specials(noise((10_000,), dtype))])
    assert_same_everywhere(Job("multiply", x, np.ones_like(x), activation=name))


@pytest.mark.parametrize("kind", ["nearest", "bilinear", "wide_filters", "max_pool", "preprocess"])
@given(data=st.data())
def test_layouts(kind, data):
    job = data.draw(JOBS[kind])
    if kind == "max_pool":
        job.options["indexing"] = "torch"  # ACL's indices are meant to differ
    x = to_nchw(job.arrays[0], job.options["layout"])
    planar, interleaved = (job.on(in_layout(x, layout), layout=layout).run() for layout in ("NCHW", "NHWC"))
    for a, b in zip(parts(planar), parts(interleaved), strict=True):
        assert_same(b if kind == "preprocess" else to_nchw(b, "NHWC"), a)


def large_resize(layout, shape, dtype, size, **options):
    return lambda: Job("resize", noise(shape, dtype), size=size, layout=layout, **options)


def large(function, shapes, element, **options):
    return lambda: Job(function, *(noise(shape, element, i) for i, shape in enumerate(shapes)), **options)


# Large enough to be cut into several tasks, bands of rows and tiles of columns.
LARGE = {
    "bilinear_rgb_down": large_resize("HWC", (431, 2500, 3), "uint8", (257, 1499)),
    "bilinear_rgb_up": large_resize(
        "HWC", (150, 1300, 3), "uint8", (401, 3001), border="constant", border_value=9
    ),
    "bilinear_halve": large_resize("HWC", (402, 2100, 4), "uint8", (201, 1050)),
    "bilinear_double": large_resize("NCHW", (3, 7, 61, 301), "float32", (122, 602)),
    "bilinear_features": large_resize("NHWC", (2, 23, 150, 67), "float16", (57, 211), align_corners=True),
    "bilinear_tall": large_resize("HW", (2000, 500), "int16", (2777, 333)),
    "nearest": large_resize("HWC", (300, 2100, 3), "uint8", (411, 3003), interpolation="nearest"),
    "area": large_resize("CHW", (2, 500, 3001), "uint16", (171, 777), interpolation="area"),
    "bicubic_up": large_resize("HWC", (90, 1100, 3), "float32", (205, 2501), interpolation="bicubic"),
    "lanczos_down": large_resize(
        "HWC", (700, 2500, 3), "uint8", (190, 601), interpolation="lanczos", antialias=True
    ),
    "requantize": large_resize(
        "NHWC", (3, 50, 400, 21), "int8", (71, 333), quant=px.Quant(0.1, 3), out_quant=px.Quant(0.13, -9)
    ),
    "upsample": large("upsample", [(2, 101, 1500, 3)], "uint16", factor=(3, 2), layout="NHWC"),
    "max_pool": large(
        "max_pool", [(2, 3, 101, 3001)], "float32", window=2, layout="NCHW", return_indices=True
    ),
    "max_pool_overlapping": large(
        "max_pool",
        [(2, 61, 201, 70)],
        "int8",
        window=3,
        stride=2,
        padding=1,
        layout="NHWC",
        return_indices=True,
    ),
    "max_unpool": lambda: unpooling(noise((2, 3, 101, 3001), "uint8"), "float32", window=2, layout="NCHW"),
    "max_unpool_overlapping": lambda: unpooling(
        noise((2, 101, 201, 35), "uint8"), "int16", window=3, stride=2, padding=1, layout="NHWC"
    ),
    "multiply": large("multiply", [(3_000_001,)] * 2, "uint8", scale=1 / 255),
    "multiply_per_channel": large("multiply", [(301, 1001, 3), (3,)], "float32", activation="swish"),
    "multiply_per_pixel": large("multiply", [(301, 1001, 4), (301, 1001, 1)], "int16", scale=2**-12),
    "multiply_converting": large("multiply", [(3, 400_001), (3, 1)], "uint16", scale=0.3, dtype="float32"),
    "complex_multiply": large("complex_multiply", [(3, 200_001), (200_001,)], "complex64"),
    "preprocess_letterbox": large(
        "preprocess",
        [(2, 300, 1700, 3)],
        "uint8",
        size=(333, 1301),
        layout="NHWC",
        fit="letterbox",
        swap_rb=True,
    ),
    "preprocess_crop": large(
        "preprocess", [(900, 1700, 3)], "uint8", size=(500, 701), layout="HWC", fit="crop"
    ),
}


@pytest.mark.parametrize("name", LARGE)
def test_large_jobs_on_any_number_of_threads(name, thorough):
    job = LARGE[name]()
    if thorough:  # elsewhere the reference costs far more than the job
        job.check()
    assert_same_everywhere(job, (1, 2, 3, 7) if thorough else (3,))


def test_a_list_of_images_on_any_number_of_threads():
    images = [noise((200 + 37 * i, 600 - 41 * i, 3), np.uint8, i) for i in range(9)]
    job = Job("preprocess", images, size=(224, 224), fit="crop")
    expected = job.check()
    for threads in (1, 2, 5):
        with cpu_settings(threads=threads):
            assert_same(job.run(), expected)


def test_a_bad_index_is_found_on_any_number_of_threads():
    job = LARGE["max_unpool"]()
    job.arrays[1][1, 2, 49, 1499] = 0
    for threads in (1, 2, 7):
        with cpu_settings(threads=threads), pytest.raises(IndexError, match="1, 2, 49, 1499"):
            job.run()


@pytest.mark.parametrize("channels", [1, 3, 40])
def test_opencv_weights_that_do_not_add_up(channels):
    job = Job("resize", noise((5, 5, channels), np.uint8), size=(7, 5463), layout="HWC", like="opencv")
    assert job.operator().kernel.startswith("opencv_horizontal_first")  # the two-tap kernels need them to
    assert_same_everywhere(job)
