"""Lets the CUDA back end run with no GPU, on Linux with g++.

The real cuda.bindings loads a driver that works on the host's memory. NVRTC builds each kernel for the
Jetson that this driver poses as, and then g++ builds the same text, which is what runs.
"""

import ctypes
import itertools
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
driver = None


def variable(name):
    return ctypes.c_int.in_dll(driver, name)


def install():
    """Returns a function that removes the files."""
    global driver
    folder, numbers = tempfile.TemporaryDirectory(), itertools.count()

    def library(*command, text=None):
        path = f"{folder.name}/{next(numbers)}.so"
        subprocess.run([*command, "-shared", "-fPIC", "-O1", "-o", path], input=text, text=True, check=True)
        return path

    source = HERE / "stand_in_driver.c"
    driver = ctypes.CDLL(library("gcc", "-std=c2x", "-Wl,-soname,libcuda.so.1", source), ctypes.RTLD_GLOBAL)

    from pixlane.cuda import compiler

    with_nvrtc, prelude = compiler.compiled, (HERE / "stand_in_device.h").read_text()

    def compiled(variant, architecture):
        name = variant.kernel
        assert f".text.{name}\0".encode() in with_nvrtc(variant, architecture)
        launch = f'extern "C" void launch(uint n, void **at) {{ run_blocks(n, {name}, at, {name}); }}'
        flags = (
            "-std=c++20",
            "-w",
            "-ffp-contract=off",
            "-fno-strict-aliasing",
            "-fno-builtin",
            "-fno-gnu-unique",
        )
        text = prelude + compiler.source_for_cuda(variant) + launch
        return library("g++", *flags, *variant.definitions, "-x", "c++", "-", text=text).encode() + b"\0"

    compiler.compiled = compiled
    return folder.cleanup
