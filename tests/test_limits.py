"""The largest sizes work; larger ones are refused at once; a lack of memory or threads is survived."""

import sys

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from jobs import cpu_settings
from reference import assert_same

pytestmark = pytest.mark.cpu_only

SIDE = 2**24
IS_32_BIT = sys.maxsize < 2**32
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

# Each is just past 2**31 elements, in NHWC or NCHW.
HUGE = {
    "plane": ((1, 1, 46_344, 46_344), "NCHW"),
    "pixels": ((1, 26_760, 26_760, 3), "NHWC"),
    "rows": ((1, 8, SIDE, 17), "NHWC"),
    "channels": ((1, 8, 8, 2**25 + 1), "NHWC"),
    "items": ((2**23 + 1, 2, 8, 16), "NCHW"),
}
huge_shapes = pytest.mark.parametrize(
    ("shape", "layout"),
    [pytest.param(*HUGE[name], id=name, marks=[pytest.mark.long] * (name != "plane")) for name in HUGE],
)


@pytest.fixture
def native_speed(thorough):
    if IS_32_BIT:
        pytest.skip("needs 64-bit addresses")
    if not thorough:
        pytest.skip("gigabytes take too long under emulation")


def scaled(shape, layout, ratio):
    return tuple(int(n * ratio) if axis in "HW" else n for axis, n in zip(layout, shape, strict=True))


def last_corner(x, shape):
    return x[tuple(slice(-n, None) for n in shape)]


def with_marked_corner(shape, layout):
    """Zeros, whose pages take no memory, but for noise in the last corner; and that corner, with a margin."""
    x = np.zeros(shape, np.uint8)
    corner = last_corner(x, [16 if axis in "HW" else 2 for axis in layout])
    marked = last_corner(corner, [4] * 4)
    marked[...] = noise(marked.shape, np.uint8) | 1
    return x, corner.copy()


def assert_zeros_but_for_corner(result, corner):
    assert_same(last_corner(result, corner.shape), corner)
    assert np.count_nonzero(result) == np.count_nonzero(corner) > 0


def resizing(ratio, **options):
    return ratio, lambda x, layout, **out: px.resize(x, factor=ratio, layout=layout, **options, **out)


def preprocessing(x, layout, **out):
    size = [2 * x.shape[layout.index(axis)] for axis in "HW"]
    stored = {"scale": 1, "dtype": "uint8", "out_quant": px.Quant(2), "out_layout": layout}
    return px.preprocess(x, size, layout=layout, **stored, **out)


# How much each scales a side, and the call.
OPERATIONS = {
    "enlarge": resizing(2),
    "shrink": resizing(0.5, antialias=True),
    "upsample": (2, lambda x, layout, **out: px.upsample(x, layout=layout, **out)),
    "max_pool": (0.5, lambda x, layout, **out: px.max_pool(x, 2, layout=layout, **out)),
    "multiply": (1, lambda x, layout, **out: px.multiply(x, x, scale=1 / 255, **out)),
    "preprocess": (2, preprocessing),
}


@pytest.mark.usefixtures("native_speed")
class TestMoreThan2ToThe31Elements:
    @huge_shapes
    @pytest.mark.parametrize(("ratio", "operation"), OPERATIONS.values(), ids=OPERATIONS)
    def test_in_or_out(self, ratio, operation, shape, layout):
        x, corner = with_marked_corner(scaled(shape, layout, min(1 / ratio, 1)), layout)
        out = np.full(scaled(x.shape, layout, ratio), 1, np.uint8)
        assert max(x.size, out.size) > 2**31
        assert_zeros_but_for_corner(operation(x, layout, out=out), operation(corner, layout))

    @huge_shapes
    @pytest.mark.parametrize("indexing", ["acl", pytest.param("onnx", marks=pytest.mark.long)])
    def test_pooling_with_indices_and_unpooling(self, indexing, shape, layout):
        def round_trip(x):
            options = {"window": (4, 8), "layout": layout, "indexing": indexing}
            return px.max_unpool(*px.max_pool(x, return_indices=True, **options), **options)

        x, corner = with_marked_corner(shape, layout)
        assert_zeros_but_for_corner(round_trip(x), round_trip(corner))

    @pytest.mark.long
    def test_complex_multiply(self, tmp_path):
        a, b = noise((2**15 + 1, 1), np.complex64), noise((2**16,), np.complex64, 1)
        out = np.memmap(tmp_path / "16 GiB", np.complex64, "w+", shape=(a.size, b.size))
        (tmp_path / "16 GiB").unlink()
        px.complex_multiply(a, b, out=out)
        rows = [*range(0, a.size, 1024), -2]
        assert_same(np.asarray(out[rows]), px.complex_multiply(a[rows], b))


@pytest.mark.long
@pytest.mark.parametrize("isa", px.info()["isas"])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("interpolation", ["bilinear", "area", "lanczos"])
def test_the_longest_side_to_and_from_two_pixels(interpolation, dtype, isa):
    for long, short in [((1, SIDE), (1, 2)), ((SIDE, 1), (2, 1))]:
        for shape, size in [(long, short), (short, long)]:
            with cpu_settings(isa):
                result = px.resize(
                    np.full(shape, 201, dtype), size, interpolation=interpolation, antialias=True
                )
            assert 201 * (1 - 2e-6) <= result.min() <= result.max() <= 201 * (1 + 2e-6)


def ones(*shape):
    return np.broadcast_to(np.uint8(1), shape)


# Each result has `side` rows of `side` bytes, or a small multiple of that.
SQUARE_RESULTS = {
    "resize": lambda side: px.resize(ones(2, 2), (side, side), interpolation="nearest"),
    "upsample": lambda side: px.upsample(ones(1, 1), side),
    "preprocess": lambda side: px.preprocess(ones(2, 2), (side, side)),
    "batch": lambda side: px.preprocess([ones(2, 2)] * 4, (side // 4, side // 4 * 4)),
    "max_pool": lambda side: px.max_pool(ones(1, 1), side, stride=1, padding=side - 1),
    "max_unpool": lambda side: px.max_unpool(ones(1, 1), ones(1, 1), side, indexing="torch"),
    "multiply": lambda side: px.multiply(ones(side, 1), ones(side)),
    "complex_multiply": lambda side: px.complex_multiply(
        np.broadcast_to(1j, (side, 1)), np.broadcast_to(1j, side)
    ),
}


@pytest.mark.parametrize("call", SQUARE_RESULTS.values(), ids=SQUARE_RESULTS)
def test_a_result_past_the_addresses_is_a_memory_error(call):
    # In 32 bits, the squares of these wrap to a negative number, to zero and to a small one.
    for side in [46_341, 2**16, 2**16 + 1, SIDE] if IS_32_BIT else [SIDE]:
        with pytest.raises(MemoryError, match="past the limit"):
            call(side)


@pytest.mark.skipif(not IS_32_BIT, reason="needs a 32-bit Python")
class TestIn32Bits:
    def test_a_result_just_within_the_limit_does_not_wrap_when_it_is_aligned(self):
        with pytest.raises(MemoryError):
            px.multiply(ones(2**31 - 1), 2)

    def test_an_operand_may_not_be_wider_than_the_addresses(self):
        values, indices = px.TensorInfo((2**15, 2**15), "uint8"), px.TensorInfo((2**15, 2**15), "int64")
        with pytest.raises(MemoryError):
            px.MaxUnpool(values, indices, 1, device="cpu")

    @pytest.mark.parametrize("shape", [(1, SIDE, 4), (1, 1, 2**28)])
    def test_rows_whose_scratch_memory_would_wrap(self, shape):
        with pytest.raises(MemoryError, match="rows too long"):
            px.max_pool(ones(*shape), 1, layout="HWC", return_indices=True)

    def test_many_scratch_rows_whose_sum_would_wrap(self):
        with pytest.raises(MemoryError):
            px.max_pool(ones(17, SIDE - 1, 2), (17, 1), layout="HWC", return_indices=True)

    def test_a_call_that_is_new_only_in_size_has_the_same_limit(self):
        px.resize(ones(2, 2, 4), (1, 7))
        with pytest.raises(MemoryError, match="rows too long"):
            px.resize(ones(1, SIDE, 4), (1, 7))


CAPPED = """
    import resource

    def cap_memory(spare):
        with open("/proc/self/statm") as pages:
            used = int(pages.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + spare, resource.RLIM_INFINITY))

    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    SIDE, x, rgb = 2**24, np.ones((2, 2), "uint8"), np.ones((2, 2, 3), "uint8")
"""
# Each call, and the exception that it must raise.
PAST_THE_LIMITS = {
    "px.resize(x, (1, SIDE + 1))": "ValueError",
    "px.resize(x, (2**32 + 2, 2**64 + 2))": "ValueError",
    "px.resize(x, factor=1e308)": "ValueError",
    "px.resize(x, (SIDE, SIDE), interpolation='lanczos')": "MemoryError",
    "px.resize(np.broadcast_to(x[0, 0], (SIDE + 1, 1)), (2, 2))": "ValueError",
    "px.resize(np.broadcast_to(x[0, 0], (SIDE, SIDE)), (2, 2), antialias=True)": "MemoryError",
    "px.Resize(px.TensorInfo((2, SIDE, 2**37), 'uint8', 'HWC'), (1, 1), antialias=True)": "MemoryError",
    "px.TensorInfo((2**32, 2**32), 'uint8')": "ValueError",
    "px.upsample(x, 2**31)": "ValueError",
    "px.upsample(x, SIDE // 2)": "MemoryError",
    "px.max_pool(x, SIDE, stride=1, padding=SIDE - 1)": "ValueError",
    "px.max_pool(x, SIDE // 2, stride=1, padding=SIDE // 2 - 1)": "MemoryError",
    "px.max_unpool(x, x, SIDE)": "ValueError",
    "px.max_unpool(x, x, 2, size=(2**16, 2**16 + 1))": "ValueError",
    "px.max_unpool(x, x, 2, size=(SIDE, SIDE), indexing='torch')": "MemoryError",
    "px.multiply(np.broadcast_to(x[0, 0], (2**32, 1)), np.broadcast_to(x[0, 0], 2**32))": "MemoryError",
    "px.complex_multiply(np.broadcast_to(1j, (2**29, 1)), np.broadcast_to(1j, 2**31))": "MemoryError",
    "px.preprocess([rgb] * 3, (SIDE, SIDE))": "MemoryError",
    "px.preprocess(rgb, (8, 8), fit='crop', crop_fraction=1e-300)": "ValueError",
    "px.preprocess(np.ones((1, 2**20), 'uint8'), (224, 224), fit='crop')": "ValueError",
}


@linux_only
@pytest.mark.skipif(IS_32_BIT, reason="needs 64-bit addresses")
@pytest.mark.subprocess
class TestUnderACap:
    def test_sizes_past_the_limits_are_refused_without_work(self, evaluate):
        script = f"""
    cap_memory(32 << 20)
    for call in {list(PAST_THE_LIMITS)}:
        try:
            eval(call)
        except Exception as error:
            print(type(error).__name__ if "allocate" not in str(error) else "tried")
        else:
            print("accepted")
        """
        assert dict(zip(PAST_THE_LIMITS, evaluate(CAPPED + script), strict=True)) == PAST_THE_LIMITS

    def test_padding_costs_nothing(self, evaluate):
        script = """
    cap_memory(64 << 20)
    print(px.max_pool(x, (1, SIDE // 2), stride=1, padding=(0, SIDE // 2 - 1)).sum())
        """
        assert evaluate(CAPPED + script) == [str(2 * (SIDE // 2 + 1))]

    def test_a_crop_of_a_thin_image_plans_only_what_it_keeps(self, evaluate):
        script = """
    px.set_num_threads(1)
    thin = np.full((1, 70_000, 3), 255, "uint8")
    px.preprocess(rgb, (4, 4), device="cpu")
    cap_memory(20_000_000)
    for name in ("bilinear", "lanczos"):
        for image in (thin, thin.swapaxes(0, 1)):
            print(px.preprocess(image, (224, 224), fit="crop", interpolation=name, device="cpu").min())
        """
        assert evaluate(CAPPED + script) == ["1.0"] * 4

    def test_a_frame_or_a_view_has_no_full_size_temporary(self, evaluate):
        script = """
    px.set_num_threads(1)
    nv12, bgra = np.full((4500, 4000), 128, "uint8"), np.full((3000, 4000, 4), 128, "uint8")
    colours = {"matrix": "bt601", "color_range": "full"}
    images = [px.Frame(nv12, "nv12", rotate=rotate, **colours) for rotate in (0, 90)]
    images += [px.Frame(bgra, "bgra", mirror=True), bgra[..., 2::-1], np.rot90(bgra[..., :3])]
    px.preprocess(rgb, (4, 4), device="cpu")
    cap_memory(8_000_000)
    for image in images:
        for antialias in (False, True):
            print(px.preprocess(image, (224, 224), antialias=antialias, dtype="uint8", device="cpu").min())
        """
        assert evaluate(CAPPED + script) == ["128"] * 10

    def test_a_failed_allocation_is_a_memory_error_and_no_more(self, evaluate):
        script = """
    wide = np.ones((1, SIDE), "uint8")
    plan = lambda: px.resize(wide, (1, 2), antialias=True)
    result = lambda: px.upsample(x, 5000)
    for call in (plan, result):
        cap_memory(32 << 20)
        try:
            call()
        except MemoryError:
            cap_memory(2 << 30)
            print(call().min())
        """
        assert evaluate(CAPPED + script) == ["1", "1"]

    def test_threads_that_cannot_start_are_done_without(self, evaluate):
        script = """
    import os
    image = np.random.default_rng(0).integers(0, 256, (1000, 1000), "uint8")
    px.set_num_threads(1)
    expected, out = px.resize(image, (1500, 1500)), np.empty((1500, 1500), "uint8")
    px.set_num_threads(4)
    for spare in (1 << 20, 1 << 30):  # a thread's stack takes more than the first
        before = len(os.listdir("/proc/self/task"))
        out.fill(0)
        cap_memory(spare)
        px.resize(image, out.shape, out=out)
        cap_memory(1 << 30)
        print(len(os.listdir("/proc/self/task")) - before, np.array_equal(out, expected))
        """
        assert evaluate(CAPPED + script) == ["0", "True", "3", "True"]
