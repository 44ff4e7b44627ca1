"""What differs from driver to driver."""

from types import SimpleNamespace

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from jobs import Job
from pixlane._core import devices
from pixlane._core.cache import cache

pytestmark = pytest.mark.opencl


@pytest.mark.parametrize(
    ("facts", "is_listed"),
    [
        ({}, True),
        ({"profile": "FULL_PROFILE", "extensions": ""}, True),
        ({"extensions": "cl_khr_fp16"}, False),
        ({"local_mem_size": 1024}, False),
        ({"single_fp_config": 0b1010}, False),  # rounds towards zero
        ({"single_fp_config": 0b0100}, False),  # has no infinities
        ({"opencl_c_version": "OpenCL C 1.1 "}, False),
        ({"compiler_available": False}, False),
    ],
    ids=str,
)
def test_a_device_is_judged_by_its_features(facts, is_listed):
    from pixlane.opencl import drivers

    embedded = {
        "profile": "EMBEDDED_PROFILE",
        "extensions": "cl_khr_fp16 cles_khr_int64",
        "opencl_c_version": "OpenCL C 1.2 ",
        "local_mem_size": 32 << 10,
        "single_fp_config": 0b0110,
        "available": True,
        "compiler_available": True,
        "endian_little": True,
    }
    device = SimpleNamespace(**embedded | facts)
    assert drivers._usable(SimpleNamespace(get_devices=lambda: [device])) == [device] * is_listed


RAMP = np.arange(300 * 300, dtype=np.float32).reshape(300, 300)
PHOTO = noise((400, 400, 3), "uint8")
LONG_LOOPS = {
    "filter": Job("resize", PHOTO.reshape(2, -1), size=(1, 1), interpolation="area"),
    "boxes": Job("resize", PHOTO, size=(1, 1), box=[(0, 0, 400, 400)] * 2, interpolation="area"),
    "pool": Job("max_pool", RAMP, window=300),
    "unpool": Job("max_unpool", RAMP[:1, -1:], np.full((1, 1), RAMP.size - 1), window=300),
    "argmax": Job("resize_argmax", RAMP.reshape(-1, 1, 1), size=(2, 2), layout="CHW"),
    "threshold": Job("resize_threshold", RAMP.reshape(-1, 1, 2), size=(2, 2), threshold=9, merge=True),
}


@pytest.mark.parametrize("job", LONG_LOOPS.values(), ids=LONG_LOOPS)
def test_long_loops_are_right_or_refused(job, stream, monkeypatch):
    """Only old releases of llvmpipe refuse them, and "prefer_gpu" then uses the CPU."""
    from pixlane.opencl import drivers

    expected = job.run(device="cpu")
    try:
        job.assert_gives(job.run(device="opencl"), expected)
    except px.DeviceError as error:
        assert drivers.limits_loops(stream.handle) and "65,535 turns" in str(error)
    monkeypatch.setattr(devices, "best_gpu", lambda: devices.place_of("opencl"))
    cache.clear()
    job.assert_gives(job.run(device="prefer_gpu"), expected)
    cache.clear()


@pytest.mark.subprocess
@pytest.mark.parametrize("driver_caches", [False, True])
def test_a_home_that_cannot_be_written(evaluate, tmp_path, driver_caches):
    """A file stands for the folder, since permissions do not stop root. PoCL needs a folder of its own."""
    (home := tmp_path / "home").touch()
    script = f"""
        import pyopencl.characterize
        pyopencl.characterize.has_src_build_cache = lambda _: {driver_caches}
        x = np.full((1, 1), 3, np.uint8)
        print(px.upsample(x, device="opencl").sum(), px.multiply(x, x, device="opencl").sum())
    """
    variables = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "POCL_CACHE_DIR": str(tmp_path / "pocl")}
    assert evaluate(script, **variables, PYOPENCL_NO_CACHE="0") == ["12", "9"]
