"""Memory stays flat over calls with ever new shapes, refused ones included."""

import ctypes
import gc
import sys

import numpy as np
import pytest

import pixlane as px
from pixlane._core.cache import CACHED_BYTES, cache
from pixlane._native import free_recycled

pytestmark = pytest.mark.cpu_only

LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
BYTES, FLOATS, INDICES = (np.zeros((130, 700, 3), dtype) for dtype in ("uint8", "float32", "int64"))
SPECTRUM, SWAPPED, QUANT = FLOATS.astype("complex64"), FLOATS.astype(">f4"), px.Quant(0.1, 3)
# Each takes a place in those arrays. Names say which are refused, and how.
CALLS = {
    "bilinear": lambda at: px.resize(BYTES[at][..., ::-1], (3, 40), quant=QUANT, out_quant=px.Quant(0.2)),
    "lanczos": lambda at: px.resize(SWAPPED[at], (2, 30), interpolation="lanczos", antialias=True),
    "class": lambda at: px.Resize(px.TensorInfo.of(BYTES[at]), (4, 50))(BYTES[at]),
    "upsample": lambda at: px.upsample(BYTES[at], 1, layout="HWC", out=BYTES[at]),
    "pooling": lambda at: px.max_unpool(
        *px.max_pool(BYTES[at], 2, layout="HWC", return_indices=True),
        2,
        size=BYTES[at].shape[:2],
        layout="HWC",
    ),
    "multiply": lambda at: px.multiply(BYTES[at], FLOATS[0, 0], scale=1 / at[1].stop),
    "complex": lambda at: px.complex_multiply(SPECTRUM[at], 1j),
    "preprocess": lambda at: px.preprocess([BYTES[at], BYTES[:5, :5]], (8, 8), fit="letterbox", swap_rb=True),
    "IndexError": lambda at: px.max_unpool(
        BYTES[at][:2], INDICES[at][:2], 2, size=(4, 1 + at[0].stop), layout="HWC"
    ),
    "ValueError": lambda at: px.multiply(
        BYTES[at], BYTES[at], out=np.broadcast_to(BYTES[0, 0], BYTES[at].shape)
    ),
    "TypeError": lambda at: px.resize(INDICES[at], (at[0].stop, at[1].stop)),
    "MemoryError": lambda at: px.resize(BYTES[at], (2**24, 2**24 - at[1].stop)),
}
REFUSALS = {error.__name__: error for error in (IndexError, ValueError, TypeError, MemoryError)}


class MallocInfo(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_size_t) for name in ["a", "b", "c", "d", "mapped", "e", "f", "used", "g", "h"]
    ]


def call_with_new_shapes(first, rounds):
    for number in range(first, first + rounds):
        shape = number * 7 // 8  # the cache keeps only what comes twice
        at = slice(2 + shape % 127), slice(2 + shape % 691)
        for name, call in CALLS.items():
            try:
                call(at)
            except REFUSALS.get(name, ()):
                continue
            assert name not in REFUSALS


def heap_bytes():
    free_recycled()  # That memory has a limit and a test of its own.
    LIBC.mallinfo2.restype = MallocInfo
    heap = LIBC.mallinfo2()
    return heap.mapped + heap.used


def usage(with_cache):
    """Bytes in C's heap, Python's objects, and references to an input."""
    for size in range(1024):  # NumPy keeps a few freed blocks of each small size: let it have them all
        [np.empty(size, np.uint8) for _ in range(16)]
    px.resize(np.zeros((400, 4000), np.float32), (300, 900), antialias=True)  # and pixlane its scratch block
    if not with_cache:
        cache.clear()
    gc.collect()
    return np.array([heap_bytes(), sys.getallocatedblocks(), sys.getrefcount(BYTES)])


def report_growth(calls):
    call_with_new_shapes(0, 500)
    before = usage(with_cache=False)
    call_with_new_shapes(500, -(-calls // len(CALLS)))
    print((usage(with_cache=True) - before)[0], *usage(with_cache=False) - before)


@pytest.mark.subprocess
@pytest.mark.skipif(not hasattr(LIBC, "mallinfo2"), reason="needs glibc 2.33")
@pytest.mark.parametrize("calls", [18_000, pytest.param(1_000_000, marks=pytest.mark.long)])
def test_memory_stays_flat(evaluate, calls):
    growth = evaluate(f"import test_leaks; test_leaks.report_growth({calls})")
    cached_bytes, lost_bytes, objects, references = map(int, growth)
    assert cached_bytes < CACHED_BYTES
    # In the shortest run, one of the calls losing an object or malloc's least block each time exceeds these.
    assert lost_bytes < 1500 * 32 and objects < 1500 // 2 and references == 0


WIDE, WIDE_NV12 = np.zeros((40, 40_000, 3), np.uint8), np.zeros((60, 40_000), np.uint8)
LANCZOS = {"interpolation": "lanczos", "antialias": True}
# Each takes the number of the call, and needs large tables or brings much data.
HEAVY_CALLS = {
    "arrays": lambda n: px.resize(WIDE[:, n:], (8, 9000 + n % 5), **LANCZOS),
    "views": lambda n: [
        px.resize(x, (8, 9000 + n), **LANCZOS) for x in (WIDE[:, ::-1], WIDE[..., ::-1], WIDE)
    ],
    "frames": lambda n: px.resize(
        px.Frame(WIDE_NV12, "nv12", matrix="bt709", color_range="full"), (8, 9000 + n), **LANCZOS
    ),
    "boxes": lambda n: px.resize(BYTES, (1, 1), box=np.zeros((10_000, 4)), border_value=n),
    "pools": lambda n: [
        px.max_pool(x, (9, 9), layout="CHW", return_indices=True)
        for x in (np.zeros((3, 9, 40_000 + n), np.uint8), WIDE[:9, n:].transpose(2, 0, 1))
    ],
}


def report_peak_of_cache(name):
    before, peak = usage(with_cache=False)[0], 0
    for number in range(200):
        for _ in range(2):  # Tables are kept when their size comes again.
            HEAVY_CALLS[name](number)
        if number % 10 == 9:
            peak = max(peak, heap_bytes())
    print(peak - max(before, usage(with_cache=False)[0]))


@pytest.mark.subprocess
@pytest.mark.skipif(not hasattr(LIBC, "mallinfo2"), reason="needs glibc 2.33")
@pytest.mark.parametrize("name", HEAVY_CALLS)
def test_the_cache_holds_no_more_than_it_promises(evaluate, name):
    (held,) = evaluate(f"import test_leaks; test_leaks.report_peak_of_cache({name!r})")
    assert (
        int(held) < CACHED_BYTES + 2**20
    )  # The last megabyte is for options and plans, which are not tables.
