"""Builds the kernels of cl/, and packs their Job arguments."""

import functools
import re
import sqlite3
import threading
import warnings
from importlib import resources
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from .._core.hardware import DeviceError
from .work import Constant, Fields, Work

GROUP_SIZE = 256
CACHED_PROGRAMS = 512

_SCALARS = {"int": "i4", "uint": "u4", "long": "i8", "ulong": "u8", "float": "f4"}
# pyopencl caches binaries and calling code on disk, and raises one of these if it cannot write them.
_CACHE_FAILURES = KeyError, OSError, sqlite3.Error
_building = threading.Lock()  # Builds take turns, since catch_warnings is not thread-safe.


class Variant(NamedTuple):
    """All that makes one build differ from another."""

    kernel: str
    macros: tuple[tuple[str, int | str], ...]
    constants: tuple[tuple[str, int], ...]  # Each names a field, as in "job.grid.channels.value".

    @property
    def source(self) -> str:
        assignments = "; ".join(f"{name} = {value}" for name, value in self.constants)
        return f"#define SPECIALISE {assignments}\n{source_of(self.kernel)}"

    @property
    def options(self) -> list[str]:
        return ["-cl-std=CL1.2", "-w", *(f"-D{name}={value}" for name, value in self.macros)]


@functools.cache
def source_of(kernel: str) -> str:
    """Returns the kernel's source, with its headers pasted in.

    The driver cannot include them itself: drivers differ on include paths, and a package need not lie on
    disk.
    """
    seen = set()

    def pasted(name: str) -> str:
        if name in seen:
            return ""
        seen.add(name)
        text = resources.files("pixlane.cl").joinpath(name).read_text()
        return re.sub(r'#include "(.+)"', lambda match: pasted(match[1]), text)

    return pasted(f"{kernel}.cl")


@functools.cache
def job_dtype(kernel: str, index: str, fp64: int) -> np.dtype[Any]:
    """Returns a structured dtype with the layout of the kernel's Job, parsed from the kernel's source."""
    types: dict[str, Any] = _SCALARS | {"index": _SCALARS[f"u{index}"], "real": "f8" if fp64 else "f4"}
    text = re.sub(r"/\*.*?\*/", "", source_of(kernel), flags=re.DOTALL)
    for body, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", text, re.DOTALL):
        members = [line.replace(",", " ").split() for line in body.split(";")[:-1]]
        if all(kind in types for kind, *_ in members):
            types[name] = np.dtype([(n, types[kind]) for kind, *names in members for n in names], align=True)
    job: np.dtype[Any] = types["Job"]
    return job


def has_long_loops(kernel: str) -> bool:
    """Whether the kernel takes the LOOP_FLAG of cl/loop_limit.h."""
    return "CHECK_LOOPS;" in source_of(kernel)


def argument_dtypes(variant: Variant) -> list[Any]:
    """The kernel's parameters as pyopencl wants them: None for a buffer, and raw bytes for the job."""
    parameters = source_of(variant.kernel).split("kernel void")[1].split(")")[0].split(",")
    dtypes = [{"Job": np.void, "long": np.int64}.get(part.split()[0]) for part in parameters]
    return [*dtypes, None] if ("LIMITS_LOOPS", 1) in variant.macros else dtypes


def _record(
    value: Any, dtype: np.dtype[Any], path: str, constants: dict[str, int], fixed: bool = False
) -> Any:
    """Turns nested fields into the nested tuples that NumPy takes for a structured dtype.

    A field that is marked Constant, or lies in a struct that is, is added to `constants` under its path.
    """
    if isinstance(value, Constant):
        value, fixed = value.value, True
    if dtype.names is None:
        if fixed:
            constants[path] = int(value)
        return value
    fields: Fields = value if isinstance(value, dict) else value._asdict()
    return tuple(
        _record(fields[name], dtype[name], f"{path}.{name}", constants, fixed) for name in dtype.names
    )


def prepare(work: Work, specialised: bool, long_indices: bool) -> tuple[Variant, bytes]:
    """Returns the variant of the kernel that runs the work, and the bytes of its Job argument."""
    macros = {"LANES": 1, "FP64": 0, "INDEX": "long" if long_indices else "int"} | work.macros
    dtype, constants = job_dtype(work.kernel, macros["INDEX"], macros["FP64"]), dict[str, int]()
    job = np.zeros((), dtype)
    with np.errstate(over="ignore"):  # A bound past the range of float32 becomes infinite, as on the CPU.
        job[()] = _record(work.job, dtype, "job", constants)
    return Variant(work.kernel, tuple(macros.items()), tuple(constants.items()) * specialised), job.tobytes()


def _kernel(context: cl.Context, device: cl.Device, variant: Variant, options: list[str]) -> cl.Kernel:
    kernel = cl.Kernel(cl.Program(context, variant.source).build(options, [device]), variant.kernel)
    # Without these, pyopencl spends 30 µs on each argument that is not a buffer.
    kernel.set_scalar_arg_dtypes(argument_dtypes(variant))
    return kernel


class Program:
    def __init__(self, context: cl.Context, device: cl.Device, variant: Variant) -> None:
        options = variant.options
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
