"""What differs from driver to driver."""

from types import SimpleNamespace

import pytest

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
