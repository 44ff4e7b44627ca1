"""Builds kernels with an OpenCL driver."""

import functools
import sqlite3
import threading
import warnings

import numpy as np
import pyopencl as cl

from .._core.hardware import DeviceError
from .._gpu.programs import CACHED_PROGRAMS, GROUP_SIZE, Variant

_DTYPES = {"long": np.int64, "Job": np.void, "buffer": None}
# pyopencl caches binaries and calling code on disk, and raises one of these if it cannot write them.
_CACHE_FAILURES = KeyError, OSError, sqlite3.Error
_building = threading.Lock()  # Builds take turns, since catch_warnings is not thread-safe.


def _kernel(context: cl.Context, device: cl.Device, variant: Variant, options: list[str]) -> cl.Kernel:
    kernel = cl.Kernel(cl.Program(context, variant.source).build(options, [device]), variant.kernel)
    # Without these, pyopencl spends 30 µs on each argument that is not a buffer.
    kernel.set_scalar_arg_dtypes([_DTYPES[kind] for kind in variant.parameters])
    return kernel


class Program:
    def __init__(self, context: cl.Context, device: cl.Device, variant: Variant) -> None:
        options = ["-cl-std=CL1.2", "-w", *variant.definitions]
        if device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
            options.append("-cl-fp32-correctly-rounded-divide-sqrt")
        # Some drivers write a log even for a clean build.
        with _building, warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
            try:
                self.kernel = _kernel(context, device, variant, options)
            except _CACHE_FAILURES:
                # PYOPENCL_NO_CACHE sets this at import. Nothing else turns off both of the caches.
                vars(cl)["_PYOPENCL_NO_CACHE"] = True
                self.kernel = _kernel(context, device, variant, options)
        self.lock = threading.Lock()  # A kernel stores its arguments, so threads must take turns to call it.
        most = self.kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device)
        self.group_size: int = min(GROUP_SIZE, most, device.max_work_item_sizes[0])


@functools.lru_cache(CACHED_PROGRAMS)
def _attempt(context: cl.Context, device: cl.Device, variant: Variant) -> Program | str:
    """Returns the program, or else the driver's error as text, since a failed build is slow to repeat."""
    try:
        return Program(context, device, variant)
    except cl.MemoryError:  # Memory may be free again later, so this failure is not cached.
        raise
    except cl.Error as error:
        return str(error)


def built(context: cl.Context, device: cl.Device, variant: Variant) -> Program:
    if isinstance(program := _attempt(context, device, variant), str):
        raise DeviceError(f"{device.name.strip()} cannot build the kernel {variant.kernel}: {program}")
    return program
