"""The source of each build of a kernel of cl/, and the packing of its Job argument."""

import functools
import re
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from .work import Constant, Fields, Work

GROUP_SIZE = 256
CACHED_PROGRAMS = 512

_SCALARS = {"int": "i4", "uint": "u4", "long": "i8", "ulong": "u8", "float": "f4"}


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
    def definitions(self) -> list[str]:
        return [f"-D{name}={value}" for name, value in self.macros]

    @property
    def parameters(self) -> list[str]:
        """The type of each of the kernel's parameters: "long", "Job", or else "buffer"."""
        declared = source_of(self.kernel).split("kernel void")[1].split(")")[0].split(",")
        types = [word if (word := part.split()[0]) in ("long", "Job") else "buffer" for part in declared]
        return [*types, "buffer"] if ("LIMITS_LOOPS", 1) in self.macros else types


def text_of(name: str) -> str:
    return resources.files("pixlane.cl").joinpath(name).read_text()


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
        return re.sub(r'#include "(.+)"', lambda match: pasted(match[1]), text_of(name))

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
