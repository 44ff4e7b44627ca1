"""info(), the thread settings, the environment variables and fork."""

import ctypes
import os
import platform
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from jobs import OPERATORS, cpu_settings
from reference import assert_same

pytestmark = pytest.mark.cpu_only

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.fixture(scope="module")
def threaded_call():
    image = noise((600, 1200, 3), np.uint8)
    return lambda: px.resize(image, (777, 1333))


def test_info():
    info = px.info()
    assert info["version"] == metadata.version("pixlane")
    assert info["isas"][0] == "portable" and info["isa"] in info["isas"]
    assert len(set(info["isas"])) == len(info["isas"])
    assert info["threads"] == px.get_num_threads() >= 1


def test_instruction_sets_are_listed_after_those_that_they_extend():
    isas = px.info()["isas"]
    assert "avx512" not in isas or "avx2" in isas[: isas.index("avx512")]


@pytest.mark.parametrize("operator", OPERATORS.values())
def test_available_kernels_are_those_of_this_machine(operator):
    endings = {name.rsplit("_", 1)[1] for name in operator.available_kernels()}
    assert set(px.info()["isas"]) <= endings <= {*px.info()["isas"], "opencl"}


def test_the_thread_count_can_be_set():
    for threads in (1, 5, 2):
        with cpu_settings(threads=threads):
            assert px.get_num_threads() == px.info()["threads"] == threads


def test_callers_share_the_pool_while_its_size_changes(threaded_call):
    def call(threads):
        px.set_num_threads(threads)
        return threaded_call()

    expected = threaded_call()
    with cpu_settings(), ThreadPoolExecutor(4) as callers:
        for result in callers.map(call, [2, 3, 1, 4] * 3):
            assert_same(result, expected)


@pytest.mark.skipif(sys.platform == "win32", reason="needs the C library by name")
def test_another_rounding_mode_changes_nothing_and_is_put_back():
    x = noise((40, 50), np.float32)
    operator, library = px.Resize(px.TensorInfo.of(x), (31, 77)), ctypes.CDLL(None)
    expected, upward = operator(x), 0x800 if platform.machine() == "x86_64" else 0x400000
    assert library.fesetround(upward) == 0
    try:
        result, mode = operator(x), library.fegetround()
        rounds_up = 1 + float(x[0, 0]) ** 2 * 1e-30 > 1
    finally:
        library.fesetround(0)
    assert mode == upward and rounds_up
    assert_same(result, expected)


@pytest.mark.peers
def test_subnormals_survive_torch_flushing_them():
    import torch

    x = noise((40, 50), np.float32) * np.float32(1e-40)
    expected = px.multiply(px.resize(x, (31, 77)), 0.5)
    assert torch.set_flush_denormal(True)
    try:
        result, flushed = px.multiply(px.resize(x, (31, 77)), 0.5), x * 0.5
    finally:
        torch.set_flush_denormal(False)
    assert expected.any() and not flushed.any()
    assert_same(result, expected)


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_threads(threaded_call):
    with cpu_settings(threads=2):
        expected = threaded_call()
        if (pid := os.fork()) == 0:
            right = False
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(60)  # a deadlock must fail the test, not hang it
                first = threaded_call()
                px.set_num_threads(2)
                right = np.array_equal(first, expected) and np.array_equal(threaded_call(), expected)
            finally:
                os._exit(0 if right else 1)
        assert os.waitpid(pid, 0)[1] == 0
        assert_same(threaded_call(), expected)


@pytest.mark.subprocess
class TestInANewProcess:
    def test_the_module_prints_info_and_devices(self, python):
        child = python("-m", "pixlane")
        assert child.returncode == 0, child.stderr
        for word in (px.info()["version"], *px.info()["isas"], "threads", "cpu"):
            assert word in child.stdout

    def test_numpy_is_the_only_library_imported(self, evaluate):
        script = """
            import sys, numpy
            px.resize(numpy.zeros((8, 8), "uint8"), (4, 4))
            print(*sys.modules)
        """
        assert not {"pyopencl", "torch", "PIL", "cv2"} & set(evaluate(script))

    def test_an_operator_is_loaded_on_first_use(self, evaluate):
        script = """
            print("pixlane._pool.pool" in sys.modules, set(px.__all__) <= set(dir(px)), hasattr(px, "pool"))
            pool = px.MaxPool(px.TensorInfo((4, 4), "uint8"), 2, return_indices=True)
            status = px.Upsample.validate(pool.output_info)
            print(type(pool.inverse()).__module__, type(status).__module__)
        """
        assert evaluate(script) == ["False", "True", "False", "pixlane", "pixlane"]

    @needs_fork
    @pytest.mark.parametrize(
        ("module", "call"),
        [("upsample.py", "px.upsample(np.ones((2, 2)))"), ("fractions.py", "px.resize(x, factor=0.333)")],
    )
    def test_a_fork_while_another_thread_loads_a_module(self, evaluate, module, call):
        script = f"""
            import os, signal, threading, time
            importing, x = threading.Event(), np.ones((13, 13))

            def hold_up(event, arguments):
                if event == "exec" and {module!r} in getattr(arguments[0], "co_filename", ""):
                    importing.set()
                    time.sleep(0.3)

            sys.addaudithook(hold_up)
            threading.Thread(target=lambda: {call}).start()
            assert importing.wait(60)
            if os.fork() == 0:
                signal.alarm(10)
                os._exit({call}.size)
            print(os.waitstatus_to_exitcode(os.wait()[1]))
        """
        assert evaluate(script) == ["16"]

    def test_the_best_instruction_set_is_the_default(self, evaluate):
        assert evaluate("print(px.info()['isa'])") == px.info()["isas"][-1:]

    @pytest.mark.parametrize("isa", px.info()["isas"])
    def test_the_instruction_set_variable(self, evaluate, isa):
        script = "print(px.info()['isa'], px.Upsample(px.TensorInfo((4, 4), 'uint8')).kernel)"
        active, kernel = evaluate(script, PIXLANE_ISA=isa)
        assert active == isa
        assert kernel.endswith(f"_{isa}")

    def test_the_thread_variable(self, evaluate):
        assert evaluate("print(px.get_num_threads())", PIXLANE_NUM_THREADS="5") == ["5"]

    @pytest.mark.parametrize(
        ("name", "value"),
        [
            ("PIXLANE_ISA", "mmx"),
            ("PIXLANE_ISA", min({"avx2", "neon"} - set(px.info()["isas"]))),  # another processor's
            ("PIXLANE_NUM_THREADS", "many"),
            ("PIXLANE_NUM_THREADS", "0"),
            ("PIXLANE_DEVICE", "tpu"),
        ],
    )
    def test_a_bad_variable_is_named(self, python, name, value):
        child = python("-c", "import numpy, pixlane; pixlane.upsample(numpy.ones((2, 2)))", **{name: value})
        assert child.returncode == 1
        assert name in child.stderr.splitlines()[-1]

    @pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
    def test_threads_default_to_the_cores_that_the_process_may_use(self, python):
        script = "import os; os.sched_setaffinity(0, {%d}); import pixlane; print(pixlane.get_num_threads())"
        assert python("-c", script % min(os.sched_getaffinity(0))).stdout.split() == ["1"]

    @pytest.mark.parametrize("method", [pytest.param("fork", marks=needs_fork), "spawn"])
    def test_a_worker_process_defaults_to_one_thread(self, evaluate, method):
        script = f"""
            import multiprocessing
            px.get_num_threads()
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                print(pool.apply(px.get_num_threads))
        """
        assert evaluate(script) == ["1"]
