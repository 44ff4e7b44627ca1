"""Views and turned frames that are large enough to be staged in several blocks, strips and tasks."""

import itertools
import platform
import sys

import numpy as np
import pytest

import pixlane as px
from arrays import flipped, noise, stepped, stored_in
from fuzz.memory import guarded_bytes
from jobs import cpu_settings
from reference import assert_same

pytestmark = [pytest.mark.cpu_only, pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")]


def transposed(view):
    return lambda x: view(x.swapaxes(0, 1).copy()).swapaxes(0, 1)


def with_alpha(x):
    return np.concatenate([x, x[..., :1]], -1)[..., :-1]


UPRIGHT = {
    "mirrored": lambda x: flipped(x, 1),
    "backwards": lambda x: flipped(x, (0, 1, 2)),
    "rgba": with_alpha,
    "bgra, mirrored": lambda x: with_alpha(x[:, ::-1, ::-1])[:, ::-1, ::-1],
    "stepped": lambda x: stepped(x, 1),
    "planar": lambda x: x.transpose(2, 0, 1).copy().transpose(1, 2, 0),
}
VIEWS = UPRIGHT | {"transposed": transposed(np.copy)}
VIEWS |= {f"{name}, transposed": transposed(view) for name, view in UPRIGHT.items()}
RESIZES = [
    ((150, 70), {}),
    ((290, 400), {}),
    ((500, 700), {}),
    # Either pass may come first in these, so a transposed view is filtered as it is stored.
    ((250, 350), {}),
    ((375, 175), {}),
    ((125, 175), {"interpolation": "area"}),
    ((160, 230), {"interpolation": "area", "box": (4, 9, 694, 489)}),
    ((3, 350), {"box": (0, 100, 700, 106)}),
    ((140, 90), {"interpolation": "nearest"}),
    ((70, 40), {"interpolation": "bicubic"}),
    ((70, 40), {"antialias": True}),
    ((40, 690), {"interpolation": "area"}),
    ((150, 70), {"border": "constant", "box": (-30, -20.5, 650, 560)}),
]


def against_a_guard_page(view, at_end):
    """A copy with the same strides, whose lowest or highest byte is next to a page that is fatal to read."""
    reaches = [(length - 1) * stride for length, stride in zip(view.shape, view.strides, strict=True)]
    span, below = sum(map(abs, reaches)) + view.itemsize, -sum(min(reach, 0) for reach in reaches)
    memory = guarded_bytes(span)
    start = (memory.size - span) * at_end + below
    return stored_in(np.ndarray(view.shape, view.dtype, memory, start, view.strides), view)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 1), ("uint8", 3), ("int16", 4), ("float32", 3)])
def test_a_view_is_resized_to_the_bytes_of_its_dense_copy(view, dtype, channels, thorough):
    x = noise((500, 700, channels), dtype)
    views = [against_a_guard_page(VIEWS[view](x), at_end) for at_end in (False, True)]
    for size, options in RESIZES:
        expected = px.resize(x, size, **options)
        for isa, threads in itertools.product(px.info()["isas"][0 if thorough else -1 :], (1, 3)):
            with cpu_settings(isa, threads):
                assert_same(px.resize(views[threads > 1], size, **options), expected)


@pytest.mark.parametrize("turn", [90, 270])
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("size", [(1200, 330), (1100, 100)])
def test_a_turned_result_of_many_tiles_is_padded_and_normalised_as_an_upright_one(turn, layout, size):
    """The first size halves the frame and pads its sides, and the second pads it above and below."""
    stored = noise((600, 2400, 3), "uint8")
    frame, upright = px.Frame(stored, "bgr", rotate=turn), np.rot90(stored, -turn // 90)[..., ::-1].copy()
    for options in {"mean": 0.5, "std": 0.25}, {"dtype": "uint8", "interpolation": "nearest"}:
        options |= {"fit": "letterbox", "pad_value": 7, "out_layout": layout}
        expected = px.preprocess(upright, size, **options)
        for threads in 1, 3:
            with cpu_settings(px.info()["isa"], threads):
                out = np.full_like(expected, 99)
                assert_same(px.preprocess(frame, size, out=out, **options), expected)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_products_take_views_in_every_place(view, dtype):
    a, b = noise((2, 150, 330, 3), dtype)
    expected = px.multiply(a, b)
    for strided in itertools.product([False, True], repeat=3):
        arrays = zip((a, b, np.zeros_like(expected)), strided, strict=True)
        x, y, out = (against_a_guard_page(VIEWS[view](z), True) if does else z for z, does in arrays)
        assert_same(px.multiply(x, y, out=out), expected)


COUNT_AGAINST_MALLOC = """
    import ctypes, gc

    class Totals(ctypes.Structure):
        _fields_ = [("counts", ctypes.c_size_t * 10)]

    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = Totals

    def in_use():
        gc.collect()
        counts = mallinfo2().counts
        return counts[4] + counts[7]  # These are hblkhd and uordblks.

    rgb, nv12 = np.zeros((600, 900, 3), np.uint8), np.zeros((900, 900), np.uint8)
    yuv = dict(matrix="bt709", color_range="full")
    sources = [rgb, rgb[:, ::-1], rgb[:, ::2], np.rot90(rgb), px.Frame(nv12, "nv12", **yuv)]
    sources += [px.Frame(nv12, "i420", rotate=270, **yuv), px.Frame(rgb[..., :2], "yuyv", mirror=True, **yuv)]
    for x in sources:
        for size, antialias in [((200, 100), False), ((200, 100), True), ((700, 2000), False)]:
            info = x.info if isinstance(x, px.Frame) else px.TensorInfo.of(x)
            op = px.Preprocess(info, size, antialias=antialias, out_layout="NHWC", device="cpu")
            op(x), op(x), op(x)
            counted, before = op._runners.nbytes, in_use()
            del op
            print(before - in_use() - counted)
"""


@pytest.mark.subprocess
@pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc" or tuple(map(int, platform.libc_ver()[1].split("."))) < (2, 33),
    reason="needs glibc's mallinfo2",
)
def test_pipelines_count_all_the_memory_that_malloc_gave_them(evaluate):
    """What is left uncounted is malloc's own headers, and the operator's Python objects."""
    tunables = "glibc.malloc.tcache_count=0:glibc.malloc.mmap_threshold=0x2000000"
    uncounted = list(map(int, evaluate(COUNT_AGAINST_MALLOC, GLIBC_TUNABLES=tunables)))
    assert len(uncounted) == 21
    assert min(uncounted) >= 0
    assert max(uncounted) < 2048, uncounted
