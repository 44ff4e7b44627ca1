"""`python -m pixlane check --device opencl` reaches the builds that it should, and can fail."""

import os
import sys
from importlib import resources

import numpy as np
import pytest

import pixlane as px
from pixlane._core import backend
from pixlane._core.cache import cache
from pixlane._selfcheck import compare, large, samples

pytestmark = pytest.mark.opencl


def test_the_large_samples_take_a_few_dozen_builds_of_every_kernel(monkeypatch):
    from pixlane._gpu import copies
    from pixlane.opencl import programs

    real, variants, seen = programs.built, [], set()
    monkeypatch.setattr(programs, "built", lambda *given: variants.append(given[-1]) or real(*given))
    cache.clear(), copies._copying.cache_clear()
    for name, calls in (large.EXACT | large.FLOATS).items():
        list(calls("opencl"))
        own = {variant for variant in variants if variant.constants} - seen
        assert own, f"{name} adds no specialised build"
        seen |= own
    kernels = {path.stem for path in resources.files("pixlane.cl").iterdir() if path.suffix == ".cl"}
    assert {variant.kernel for variant in seen} == kernels and len(seen) <= 48


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic", "area"])
def test_long_filters_share_a_few_builds_among_all_sizes_of_source(dtype, interpolation):
    variants = set()
    for height, width in np.random.default_rng(0).integers(720, (2160, 3840), (60, 2)).tolist():
        info = px.TensorInfo((height, width, 3), dtype)
        op = px.Resize(info, (224, 224), interpolation=interpolation, antialias=interpolation != "area")
        work = op._recipe.runner.task.work
        if work.kernel == "filter":
            variants.add(frozenset(work.macros.items()))
    assert 1 <= len(variants) <= 2


@pytest.mark.parametrize("spoils_large_jobs", [False, True])
def test_one_wrong_element_is_found(monkeypatch, spoils_large_jobs):
    runner = backend.gpu()
    real = runner.run_from_host

    def spoiled(task, arrays, data, out):
        result = real(task, arrays, data, out)
        if (arrays[0].size > 10**5) == spoils_large_jobs:
            result.flat[-1] += 1e-3 if result.dtype.kind == "f" else 1 if result.flat[-1] < 1 else -1
        return result

    monkeypatch.setattr(runner, "run_from_host", spoiled)
    small = ["bilinear int8", "bilinear float32"]
    monkeypatch.setattr(compare, "SAMPLES", {name: samples.SAMPLES[name] for name in small})
    monkeypatch.setattr(large, "EXACT", {"exact": large.EXACT["enlarged pixels"]})
    monkeypatch.setattr(large, "FLOATS", {"float": large.FLOATS["enlarged planes"]})
    expected = [[], [], ["exact"], ["float"]] if spoils_large_jobs else [small[:1], small[1:], [], []]
    found = list(compare.differences("opencl").values())
    assert found == [dict.fromkeys(names, "DIFFERENT") for names in expected]


# Every process of the check imports this as its sitecustomize.
FAULTY_DRIVER = """
import os, signal, time, pixlane as px
from pixlane._selfcheck import compare, isolation, large

def refuse(device):
    raise px.DeviceError("no room\\nand a long log")

def spoil(device):
    yield px.multiply([1.0], 1 + (device != "cpu"))

def crash(device):
    os.kill(os.getpid(), signal.SIGKILL)

def hang(device):
    time.sleep(1000)

def impatient(self, function, *arguments, call=isolation.Isolated.__call__):
    isolation.PATIENCE_SECONDS = 1 if "hang" in str(arguments) else 100
    return call(self, function, *arguments)

isolation.Isolated.__call__ = impatient
right = compare.SAMPLES["nearest uint8"]
compare.SAMPLES = {"nearest uint8": right}
large.EXACT = {"a": crash, "b": refuse, "c": spoil, "d": right, "e": lambda device: [][0], "f": spoil}
large.FLOATS = {"hang": hang, "g": lambda device: [], "hang again": hang, "h": right}
if os.environ.get("CRASH_AT_ONCE"):
    import pyopencl
    pyopencl.get_platforms = lambda: crash(None)
"""


@pytest.mark.subprocess
def test_the_check_outlives_a_faulty_driver(python, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(FAULTY_DRIVER)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    child = python("-m", "pixlane", "check", "--device", "opencl", PYTHONPATH=path)
    assert child.stdout.splitlines() == [
        "small jobs, exact results: the same bytes",
        "small jobs, float results: within the promised accuracy",
        "large jobs, exact results: CRASHED (signal 9) in a",
        "large jobs, exact results: REFUSED (no room) in b",
        "large jobs, exact results: DIFFERENT in c, f",
        "large jobs, exact results: FAILED (IndexError: list index out of range) in e",
        "large jobs, float results: HUNG (no answer in 1 s) in hang, hang again",
        "large jobs, float results: NOT RUN in h",
    ], child.stderr
    assert child.returncode == 1
    child = python("-m", "pixlane", "check", "--device", "opencl", PYTHONPATH=path, CRASH_AT_ONCE="1")
    assert (child.returncode, child.stdout) == (1, "the driver: CRASHED (signal 9) in listing its devices\n")


def test_no_two_samples_share_a_name():
    names = [*samples.SAMPLES, *large.EXACT, *large.FLOATS]
    assert len(set(names)) == len(names)


def test_a_device_without_float64_is_checked_without_it(stream, pretend, monkeypatch):
    pretend(has_fp64=False)
    monkeypatch.setattr(compare, "place_of", lambda _: stream.device)
    assert not any(compare.differences("opencl").values())


@pytest.mark.parametrize(
    ("dtype", "near", "far"), [("f2", 2**-10, 2**-9), ("f4", 2e-5, 5e-5), ("f8", 1e-12, 3e-12)]
)
def test_the_tolerance(dtype, near, far):
    x = np.array([1, np.nan, np.inf], dtype)
    assert compare.is_accurate(x + near, x) and not compare.is_accurate(x + far, x)
    assert not compare.is_accurate(-abs(x) * np.array([-1, 1, 1], dtype), x)
    assert not compare.is_accurate(np.where(np.isnan(x), 0, x), x)
