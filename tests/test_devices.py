"""The choice of device. Hardware that is not here is given as descriptions, so none of this needs OpenCL."""

import dataclasses
import pickle

import numpy as np
import pytest

import pixlane as px
from jobs import EXAMPLES
from pixlane._core import hardware

MALI = px.Device(0, "Mali", "gpu", True, False, True, 2**30)
FLUSHING = dataclasses.replace(MALI, name="a GPU without subnormals", has_ieee_floats=False)
CARD = px.Device(1, "a card", "gpu", False, True, True, 2**34)
FPGA = px.Device(2, "an accelerator", "accelerator", True, True, True, 2**30)
POCL = px.Device(3, "a driver for the CPU", "cpu", True, True, True, 2**33)

LARGE_JOB = "x = numpy.ones((4096, 4096), 'uint8'); assert px.multiply(x, x).all()"


def info(dtype, quant=None):
    return px.TensorInfo((8, 8), dtype, quant=quant)


def plan(operator, *arguments, **options):
    return operator(*arguments, **options, device="cpu")._job.plan


QUANT = px.Quant(0.1)
# Each plan, and the GPUs that would give the CPU's bytes for it.
PLANS = {
    "nearest": (plan(px.Upsample, info("float64")), [MALI, FLUSHING]),
    "pool": (plan(px.MaxPool, info("float64"), 2), [MALI, FLUSHING]),
    "fixed point": (plan(px.Resize, info("uint8"), (5, 5)), [MALI, FLUSHING]),
    "exact product": (plan(px.Multiply, info("int32"), info("int32")), [MALI, FLUSHING]),
    "float filter": (plan(px.Resize, info("float32"), (5, 5)), [MALI]),
    "preprocess": (plan(px.Preprocess, info("uint8"), (5, 5)), [MALI]),
    "quantized": (plan(px.Multiply, info("int8", QUANT), info("int8", QUANT), out_quant=QUANT), [MALI]),
    "relu": (plan(px.Multiply, info("float32"), info("float32"), activation="relu"), [MALI]),
    "gelu": (plan(px.Multiply, info("float32"), info("float32"), activation="gelu"), []),
    "float64 filter": (plan(px.Resize, info("float64"), (5, 5)), []),
    "float64 product": (plan(px.Multiply, info("float64"), info("float32")), []),
}


@pytest.mark.parametrize(("job", "suited"), PLANS.values(), ids=PLANS)
def test_auto_takes_only_a_gpu_that_shares_memory_and_gives_the_same_bytes(job, suited):
    for gpu in (MALI, FLUSHING):
        assert hardware.automatic_gpu(job, [POCL, CARD, FPGA, gpu]) == (gpu if gpu in suited else None)


def test_a_job_is_large_from_32_mib_of_inputs_and_results():
    def product(length):
        return plan(px.Multiply, px.TensorInfo((length,), "uint8"), px.TensorInfo((), "uint8"))

    assert hardware.is_large(product(2**24))
    assert not hardware.is_large(product(2**24 - 1))


def test_the_best_device_is_a_gpu_then_an_accelerator():
    assert hardware.best([POCL, FPGA, CARD, MALI]) == CARD
    assert hardware.best([POCL, FPGA]) == FPGA
    assert hardware.best([POCL]) == POCL


def test_a_description_can_be_pickled():
    assert pickle.loads(pickle.dumps(MALI)) == MALI


@pytest.mark.parametrize(("device", "error"), [("opencl:", ValueError), ("gpu", ValueError), (0, TypeError)])
def test_a_bad_device_is_refused_with_the_good_ones(device, error):
    with pytest.raises(error, match=r"device must be.*opencl:<index>"):
        EXAMPLES["multiply"].run(device=device)


def test_to_host_passes_a_host_array_through():
    x = np.ones(3)
    assert px.to_host(x) is x


def test_to_device_refuses_the_cpu():
    with pytest.raises(px.DeviceError, match="to_host"):
        px.to_device(np.ones(3), "cpu")


@pytest.mark.subprocess
class TestWithoutOpenCL:
    @staticmethod
    def refusal(python, prelude="", **variables):
        """Checks that auto works, and returns what a request for OpenCL says."""
        script = f"""{prelude}
import numpy, pixlane as px
{LARGE_JOB}
assert px.devices() == ["cpu"]
assert not any(kernel.endswith("opencl") for kernel in px.Resize.available_kernels())
assert not px.Upsample.validate(px.TensorInfo((2, 2), "uint8"), device="opencl")
try:
    px.to_device(x)
except px.DeviceError as error:
    print(error)
"""
        child = python("-c", script, **variables)
        assert (child.returncode, child.stderr) == (0, "")
        return child.stdout

    def test_no_pyopencl(self, python):
        assert "pip install 'pixlane[opencl]'" in self.refusal(
            python, "import sys; sys.modules['pyopencl'] = None"
        )

    @pytest.mark.opencl
    @pytest.mark.parametrize("driver", [None, "libthat_is_missing.so", "libm.so.6"])
    def test_no_driver_or_a_broken_one(self, python, tmp_path, driver, monkeypatch):
        monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
        if driver:
            (tmp_path / "broken.icd").write_text(driver)
        assert "pocl-opencl-icd" in self.refusal(python, OCL_ICD_VENDORS=str(tmp_path))

    def test_small_work_does_not_load_it(self, python):
        job = "px.resize(numpy.ones((1080, 1920, 3), 'uint8'), (640, 640))"
        child = python("-c", f"import sys, numpy, pixlane as px; {job}; print('pyopencl' in sys.modules)")
        assert child.stdout == "False\n", child.stderr
