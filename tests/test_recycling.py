"""The memory of a dropped result serves the next result of its size, and never one that is still in use."""

import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pixlane as px

pytestmark = pytest.mark.cpu_only


def filled(value, size=(400, 500)):
    return px.resize(np.full((2, 2), value, np.uint8), size)


@pytest.mark.parametrize("holder", [np.asarray, lambda x: x[5:, ::2], memoryview, np.from_dlpack])
def test_a_result_keeps_its_memory_while_anything_holds_it(holder):
    held = [holder(filled(value)) for value in range(40)]
    for value, x in enumerate(held):
        assert (np.asarray(x) == value).all()


def test_a_result_can_be_made_read_only_and_writable_again():
    for _ in range(3):
        x = filled(1)
        x.setflags(write=False)
        x.setflags(write=True)
        assert x.flags.writeable and x.ctypes.data % 64 == 0


def test_threads_never_get_the_same_memory():
    def stays_right(value):
        return all((filled(value) == value).all() for _ in range(100))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(stays_right, range(8)))


@pytest.mark.parametrize(("side", "most"), [(400, 16 * 400 * 440), (3000, 64 << 20)])
def test_the_kept_memory_is_bounded(side, most):
    tracemalloc.start()
    try:
        for extra in range(30):
            filled(0, (side, side + extra)), filled(0, (side, side + extra))
        snapshot = tracemalloc.take_snapshot()
    finally:
        tracemalloc.stop()
    kept = sum(trace.size for trace in snapshot.traces if trace.domain == np.lib.tracemalloc_domain)
    assert most / 2 < kept <= most


COUNT_PAGE_FAULTS = """
    import resource

    def frame():
        return [px.resize(np.zeros((8, 8, 3), np.uint8), (1080, 1920 + extra)) for extra in range(3)]

    frame(), frame(), frame()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(10):
        frame()
    print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.subprocess
@pytest.mark.skipif(sys.platform != "linux", reason="counts Linux's page faults")
def test_a_loop_over_frames_touches_no_fresh_pages(evaluate):
    """Without huge pages, the results of each frame would take 4,500 of them."""
    (faults,) = evaluate(COUNT_PAGE_FAULTS, NUMPY_MADVISE_HUGEPAGE="0", PIXLANE_NUM_THREADS="1")
    assert int(faults) < 500
