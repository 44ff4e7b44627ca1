"""What the back end asks of the driver, as the stand-in counts it."""

import ctypes
import gc

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import shot
from on_cuda import stand_in
from on_cuda.libraries import Posing, contents
from on_cuda.test_arrays import JOBS, PHOTO, moved
from pixlane._core.cache import cache
from reference import assert_same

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
        cache.clear(), gc.collect(), px.release_memory()
        return stand_in.variable("live_blocks").value

    assert live_after_calls() == live_after_calls()


def test_dropping_a_result_calls_no_driver_and_the_next_call_frees_it(other):
    """A fence would spoil a graph that is being captured."""
    x, fences, blocks = other.put(PHOTO), *map(stand_in.variable, ("fences", "live_blocks"))
    for device, given in ("auto", x), (px._core.backend.cuda().first_device(), PHOTO):
        counts = []
        for _ in range(4):
            result = px.upsample(given, layout="HWC", device=device)
            before = fences.value
            del result
            assert fences.value == before
            counts.append(blocks.value)
        assert counts[-1] <= counts[-2]


def test_large_tables_wait_only_when_all_pinned_memory_is_in_use(other, monkeypatch):
    monkeypatch.setattr("pixlane.cuda.memory.PIECE_BYTES", 100_000)
    monkeypatch.setattr("pixlane.cuda.memory.MOST_PIECES", 4)
    x, rng, pinned = other.put(PHOTO), np.random.default_rng(0), stand_in.variable("pinned_blocks")

    def waits():
        """Its tables take two pieces."""
        options, results = (
            {"box": rng.uniform(0, 12, (200, 4)) + np.repeat([0, 12], 2), "antialias": True},
            [],
        )
        count = counted(lambda: results.append(px.resize(x, (16, 16), **options)))[0]
        assert_same(other.get(results[0]), px.resize(PHOTO, (16, 16), **options, device="cpu"))
        return count

    px.release_memory()
    before = pinned.value
    try:
        assert (waits(), waits(), pinned.value - before) == (0, 0, 1)
        stand_in.variable("is_busy").value = 1
        assert (waits(), waits(), pinned.value - before) == (0, 1, 4)
    finally:
        stand_in.variable("is_busy").value = 0
        px.release_memory()
    assert pinned.value == before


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


@pytest.mark.parametrize(
    ("offset", "value", "error", "words"),
    [
        (0, 2, TypeError, "version 2 of DLPack"),
        (24, 2, ValueError, "as a copy"),
        (40, 1, TypeError, "type 1"),
    ],
    ids=["major version", "copied", "device"],
)
def test_a_capsule_that_cannot_serve_as_out_is_refused(offset, value, error, words):
    class Altered(Posing):
        def __dlpack__(self, **options):
            capsule = super().__dlpack__(**options)
            ctypes.c_uint32.from_address(contents(capsule) + offset).value = value
            return capsule

    out = np.zeros_like(PHOTO)
    with pytest.raises(error, match=words):
        px.multiply(Posing(PHOTO.copy()), 2, out=Altered(out))
    assert not out.any()


def test_a_frame_takes_a_cuda_array_that_also_claims_to_be_a_buffer():
    """JAX's arrays have the buffer protocol, which fails for those on a GPU."""

    class Buffer(Posing, bytearray):
        pass

    assert_same(np.asarray(px.Frame(Buffer(PHOTO.copy()), "rgb")), PHOTO)


def test_a_failed_build_gives_the_compilers_log(other, monkeypatch):
    monkeypatch.setattr("pixlane.cuda.compiler.source_for_cuda", lambda _: "int broken = nowhere;")
    monkeypatch.setattr(px._core.backend.cuda().driver.gpu_at(0), "functions", {})
    cache.clear()
    with pytest.raises(px.DeviceError, match=r"(?s)cannot build the kernel pool.*nowhere"):
        px.max_pool(other.put(noise((4, 4), "uint8")), 2)
