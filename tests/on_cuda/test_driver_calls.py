"""What the back end asks of the driver, as the stand-in counts it."""

import gc

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import shot
from on_cuda import stand_in
from on_cuda.libraries import Posing
from on_cuda.test_arrays import JOBS, moved
from pixlane._core.cache import cache

pytestmark = [pytest.mark.cuda, pytest.mark.stand_in]


def counted(call):
    """How many waits, uploads and launches it makes."""
    counters = [stand_in.variable(name) for name in ("waits", "uploads", "launches")]
    before = [counter.value for counter in counters]
    call()
    return tuple(counter.value - start for counter, start in zip(counters, before, strict=True))


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_only_a_checked_unpool_waits(job, other):
    there = job.on(*map(other.put, job.arrays))
    assert counted(there.run)[0] == (job.function == "max_unpool")


def test_new_boxes_take_one_upload_and_one_launch(other):
    frame, rng = moved(other, shot("nv12", (40, 60))).frame(), np.random.default_rng(0)

    def crop():
        px.preprocess(frame, (8, 8), box=rng.uniform(0, 20, (32, 4)) + np.repeat([0, 20], 2))

    crop()
    assert counted(crop) == (0, 1, 1)


def test_every_block_is_freed(other):
    def live_after_calls():
        for job in JOBS.values():
            job.on(*map(other.put, job.arrays)).run()
        cache.clear(), gc.collect()
        return stand_in.variable("live_blocks").value

    assert live_after_calls() == live_after_calls()


def test_capture_is_refused(other):
    x = other.put(noise((4, 4), "uint8"))
    stand_in.variable("capturing").value = 1
    try:
        with pytest.raises(px.DeviceError, match="capture of a CUDA graph"):
            px.upsample(x)
    finally:
        stand_in.variable("capturing").value = 0
    assert px.upsample(x).shape == (8, 8)


def test_a_read_only_array_is_no_out():
    x = noise((4, 4), "uint8")
    x.flags.writeable = False
    with pytest.raises(ValueError, match="out must be writable"):
        px.multiply(Posing(x), 2, out=Posing(x))


def test_a_failed_build_gives_the_compilers_log(other, monkeypatch):
    monkeypatch.setattr("pixlane.cuda.compiler.source_for_cuda", lambda _: "int broken = nowhere;")
    monkeypatch.setattr(px._core.backend.cuda().driver.gpu_at(0), "functions", {})
    cache.clear()
    with pytest.raises(px.DeviceError, match=r"(?s)cannot build the kernel pool.*nowhere"):
        px.max_pool(other.put(noise((4, 4), "uint8")), 2)
