"""Options, markers and hypothesis profiles."""

import importlib
import os
import subprocess
import sys
import textwrap

import pytest
from hypothesis import HealthCheck, settings

import pixlane as px
from pixlane import _native
from pixlane._core.backend import cuda

MARKERS = {
    "cpu_only": "tests the CPU back end itself; deselected when --device names another",
    "opencl": "tests the OpenCL back end itself; deselected unless --device names an OpenCL device",
    "cuda": "tests the CUDA back end itself; deselected unless --device is cuda",
    "gpu": "needs torch, CuPy and a real GPU; deselected unless --device is cuda with no --stand-in",
    "stand_in": "reads the counters of the stand-in for CUDA's driver; deselected without --stand-in",
    "subprocess": "starts another Python, which an emulator cannot",
    "peers": "needs a library other than NumPy",
    "models": "needs the real models and libraries that .ci/models installs; deselected without --models",
    "long": "takes much time or memory; deselected unless --effort is long",
}
EXAMPLES = {"long": 300, "full": 60, "small": 6}


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="run the operators on this device: opencl or cuda")
    parser.addoption("--stand-in", action="store_true", help="give cuda a driver that runs on the host")
    parser.addoption(
        "--specialise", action="store_true", help="give small GPU jobs the builds that large ones get"
    )
    parser.addoption("--models", action="store_true", help="also run the tests that download models")
    parser.addoption("--expect-isa", metavar="NAME", help="fail unless this instruction set is active")
    parser.addoption(
        "--expect-fp16", choices=["yes", "no"], help="whether Arm's float16 arithmetic must be found"
    )
    parser.addoption(
        "--effort",
        choices=list(EXAMPLES),
        help="how many examples and widths to try: full is the default on the CPU, and small, which "
        "suits emulators, on other devices",
    )


def on_cpu(config):
    return config.getoption("device") == "cpu"


def on_cuda(config):
    return config.getoption("device") == "cuda"


def effort(config):
    return config.getoption("effort") or ("full" if on_cpu(config) else "small")


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    expected, active = config.getoption("expect_isa"), px.info()["isa"]
    if expected not in (None, active):
        raise pytest.UsageError(f"--expect-isa {expected}, but the active instruction set is {active}")
    has_fp16 = "yes" if "fp16" in _native.features(active) else "no"
    if config.getoption("expect_fp16") not in (None, has_fp16):
        raise pytest.UsageError(f"--expect-fp16 is not met: the detection says {has_fp16}")
    if config.getoption("stand_in"):
        config.add_cleanup(importlib.import_module("on_cuda.stand_in").install())
    px.set_device(cuda().first_device() if on_cuda(config) else config.getoption("device"))
    if config.getoption("specialise"):
        importlib.import_module("pixlane._gpu.work").SPECIALISED_FROM = 0
    settings.register_profile(
        "seeded",
        max_examples=EXAMPLES[effort(config)],
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("seeded")


def pytest_report_header(config):
    return f"pixlane: {px.info()}, device {config.getoption('device')}, effort {effort(config)}"


def pytest_collection_modifyitems(config, items):
    wanted = {
        "cpu_only": on_cpu(config),
        "opencl": not (on_cpu(config) or on_cuda(config)),
        "cuda": on_cuda(config),
        "gpu": on_cuda(config) and not config.getoption("stand_in"),
        "stand_in": config.getoption("stand_in"),
        "long": effort(config) == "long",
        "models": config.getoption("models"),
    }
    for marker, is_wanted in wanted.items():
        if not is_wanted:
            config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(marker)])
            items[:] = [item for item in items if not item.get_closest_marker(marker)]


@pytest.fixture(scope="session")
def thorough(pytestconfig):
    return effort(pytestconfig) != "small"


@pytest.fixture(scope="session")
def widths(thorough):
    """Row lengths up to past two vectors, which hold at most 64 elements."""
    return range(1, 131) if thorough else (1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 65, 130)


@pytest.fixture(scope="session")
def python(pytestconfig):
    """Runs a new interpreter, whose only pixlane variables are the keywords."""

    def run(*arguments, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PIXLANE_")}
        return subprocess.run(
            [sys.executable, *arguments],
            env=inherited | variables,
            capture_output=True,
            text=True,
            timeout=3000 if effort(pytestconfig) == "long" else 200,
            check=False,
        )

    return run


@pytest.fixture(scope="session")
def evaluate(python):
    """The words that a script prints in a new interpreter, which has `np`, `px` and the tests' modules."""

    def run(script, **variables):
        prelude = f"import sys; sys.path.append({os.path.dirname(__file__)!r})\n"
        prelude += "import numpy as np, pixlane as px\n"
        child = python("-c", prelude + textwrap.dedent(script), **variables)
        assert child.returncode == 0, child.stderr
        return child.stdout.split()

    return run
