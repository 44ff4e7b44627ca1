"""Builds the kernels of cl/, and packs their Job arguments."""

import functools
import re
import threading
import warnings
from collections.abc import Iterator
from importlib import resources
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from .work import Fields, Fixed, Work

GROUP_SIZE = 256
CACHED_PROGRAMS = 512

_SCALARS = {"int": "i4", "uint": "u4", "long": "i8", "ulong": "u8", "float": "f4"}


class Recipe(NamedTuple):
    """All that makes one build differ from another."""

    kernel: str
    macros: tuple[tuple[str, int | str], ...]
    constants: tuple[tuple[str, int], ...]  # fields of the job, as in "grid.channels.value"

    @property
    def source(self) -> str:
        assignments = "; ".join(f"job.{name} = {value:d}" for name, value in self.constants)
        return f"#define SPECIALISE {assignments}\n{source_of(self.kernel)}"

    @property
    def options(self) -> list[str]:
        return ["-cl-std=CL1.2", *(f"-D{name}={value}" for name, value in self.macros)]


@functools.cache
def source_of(kernel: str) -> str:
    """Drivers differ on include paths, and a package need not lie on disk, so headers are pasted in."""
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
    """The layout of the kernel's Job, read from its declaration."""
    types: dict[str, Any] = _SCALARS | {"index": _SCALARS[index], "real": "f8" if fp64 else "f4"}
    text = re.sub(r"/\*.*?\*/", "", source_of(kernel), flags=re.DOTALL)
    for body, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", text, re.DOTALL):
        members = [line.replace(",", " ").split() for line in body.split(";")[:-1]]
        if all(kind in types for kind, *_ in members):
            types[name] = np.dtype([(n, types[kind]) for kind, *names in members for n in names], align=True)
    return np.dtype(types["Job"])


def _leaves(value: Any, path: str = "", is_fixed: bool = False) -> Iterator[tuple[str, Any, bool]]:
    if isinstance(value, Fixed):
        yield from _leaves(value.value, path, True)
    elif isinstance(value, dict | tuple):
        for name, part in (value if isinstance(value, dict) else value._asdict()).items():  # type: ignore[attr-defined]
            yield from _leaves(part, f"{path}.{name}", is_fixed)
    else:
        yield path[1:], value, is_fixed


def _record(value: Any, dtype: np.dtype[Any]) -> Any:
    value = value.value if isinstance(value, Fixed) else value
    if dtype.names is None:
        return value
    fields: Fields = value if isinstance(value, dict) else value._asdict()
    return tuple(_record(fields[name], dtype[name]) for name in dtype.names)


def prepare(work: Work, specialised: bool, long_indices: bool) -> tuple[Recipe, bytes]:
    """The build that runs the work, and the bytes of its job."""
    macros = {"LANES": 1, "FP64": 0, "INDEX": "long" if long_indices else "int"} | work.macros
    constants = [(name, int(value)) for name, value, is_fixed in _leaves(work.job) if is_fixed and specialised]
    dtype = job_dtype(work.kernel, macros["INDEX"], macros["FP64"])
    with np.errstate(over="ignore"):  # a bound past float32 is infinite, as on the CPU
        job = np.array(_record(work.job, dtype), dtype)
    return Recipe(work.kernel, tuple(macros.items()), tuple(constants)), job.tobytes()


class Program:
    def __init__(self, context: cl.Context, device: cl.Device, recipe: Recipe) -> None:
        options = recipe.options
        if device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
            options.append("-cl-fp32-correctly-rounded-divide-sqrt")
        with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):  # some drivers always talk
            program = cl.Program(context, recipe.source).build(options, [device])
        self.kernel = cl.Kernel(program, recipe.kernel)
        self.lock = threading.Lock()  # a kernel holds its arguments until it is enqueued
        most = self.kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device)
        self.group_size: int = min(GROUP_SIZE, most, device.max_work_item_sizes[0])


built = functools.lru_cache(CACHED_PROGRAMS)(Program)
