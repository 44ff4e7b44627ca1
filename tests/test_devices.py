"""The choice of device. Hardware that is not here is given as descriptions, so none of this needs OpenCL."""

import pickle
import sys

import numpy as np
import pytest

import pixlane as px
from jobs import EXAMPLES
from pixlane._core import hardware

MALI = px.Device(0, "Mali", "gpu", True, False, True, 2**30)
CARD = px.Device(1, "a card", "gpu", False, True, True, 2**34)
FPGA = px.Device(2, "an accelerator", "accelerator", True, True, True, 2**30)
POCL = px.Device(3, "a driver for the CPU", "cpu", True, True, True, 2**33)

LARGE_JOB = "x = numpy.ones((4096, 4096), 'uint8'); assert px.multiply(x, x).all()"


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
        """Checks that auto and prefer_gpu work, and returns what a request for OpenCL says."""
        script = f"""{prelude}
import numpy, pixlane as px
{LARGE_JOB}
assert px.multiply(x, x, device="prefer_gpu").all() and type(px.to_device(x, "prefer_gpu")) is numpy.ndarray
assert px.Upsample(px.TensorInfo.of(x), device="prefer_gpu").kernel.startswith("copy")
px.release_memory()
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

    def test_a_cuda_array_without_the_extra(self, evaluate):
        script = """
            sys.modules["cuda"] = None
            from on_cuda.libraries import Posing
            try:
                px.upsample(Posing(np.ones((2, 2))))
            except px.DeviceError as error:
                print(error)
        """
        assert evaluate(script)[-3:] == ["pip", "install", "'pixlane[cuda]'"]

    @pytest.mark.opencl
    @pytest.mark.parametrize("driver", [None, "libthat_is_missing.so", "libm.so.6"])
    def test_no_driver_or_a_broken_one(self, python, tmp_path, driver, monkeypatch):
        monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
        if driver:
            (tmp_path / "broken.icd").write_text(driver)
        assert "pocl-opencl-icd" in self.refusal(python, OCL_ICD_VENDORS=str(tmp_path))

    @pytest.mark.skipif(sys.platform == "win32", reason="has no SIGUSR1")
    def test_the_default_leaves_the_process_alone(self, evaluate):
        script = """
            import signal
            signal.signal(signal.SIGUSR1, lambda *_: print("handled"))
            frame = np.ones((2160, 3840, 3), np.uint8)
            px.multiply(frame, 1.5), px.preprocess([frame, frame], (2160, 3840)), px.to_host(frame)
            px.release_memory()
            signal.raise_signal(signal.SIGUSR1)
            print([name for name in sys.modules if "opencl" in name or "cuda" in name.split(".")])
        """
        assert evaluate(script) == ["handled", "[]"]

    @pytest.mark.skipif(sys.platform == "win32", reason="has no fork")
    def test_a_child_forked_during_the_import_does_not_hang(self, evaluate):
        script = """
            import os, signal, threading, time
            parent, begun = os.getpid(), threading.Event()

            class SlowAndMissing:
                def find_spec(name, *_):
                    if name == "pyopencl":
                        begun.set(), time.sleep(0.5 * (os.getpid() == parent))
                        raise ImportError(name)

            sys.meta_path.insert(0, SlowAndMissing)
            threading.Thread(target=px.devices).start()
            begun.wait()
            if os.fork() == 0:
                signal.alarm(20)
                print(*px.devices(), flush=True)
                os._exit(0)
            print(os.wait()[1])
        """
        assert evaluate(script) == ["cpu", "0"]
