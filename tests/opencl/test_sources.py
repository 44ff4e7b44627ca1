"""Rules for the source of every build, checked with clang, whose front end most drivers use.

cl/common.h gives the reasons for the rules on structs.
"""

import re
import shutil
import subprocess

import pytest

from arrays import noise
from frames import as_argument
from jobs import Job, parts
from opencl import test_masks
from opencl.test_kernels import CASES, limits, module, run_and_watch  # noqa: F401 (limits is a fixture)

pytestmark = pytest.mark.opencl

JOBS = {f"{kernel}, {name}": job for kernel, jobs in CASES.items() for name, job in jobs.items()}
JOBS |= {name: test_masks.CASES[name] for name in ("argmax of planes", "masks", "overlay")}
JOBS["blend"] = Job(
    "blend", noise((6, 8, 3), "uint8"), noise((6, 8, 3), "uint8", 1), noise((3, 4), "float64")
)


def compiled(variant, *flags):
    """Compiles the build to unoptimised LLVM IR, which is what Mesa starts from."""
    clang = shutil.which("clang") or shutil.which("clang-15") or pytest.skip("needs clang")
    flags = ["-x", "cl", "-target", "spir64", "-O0", "-S", "-emit-llvm", "-o", "-", *flags]
    command = [clang, *flags, "-cl-std=CL1.2", *variant.definitions, "-"]
    return subprocess.run(command, input=variant.source, text=True, capture_output=True, check=False)


def needs_float64(variant):
    """With the extension off, clang refuses the type double, and warns of a constant that would have it."""
    return compiled(variant, "-Werror", "-Xclang", "-cl-ext=-cl_khr_fp64").returncode != 0


def ends_a_struct_with_padding(variant):
    return "to alignment boundary" in compiled(variant, "-Wpadded").stderr


def copies_a_struct(variant):
    """The only struct that is passed by value is the kernel's Job."""
    code = compiled(variant).stdout
    assert "spir_kernel" in code
    return bool(
        re.search(
            r"@llvm\.mem(cpy|move)|(byval|sret)\((?!%struct\.Job\))|(load|store) %struct\.\w+(,| %)", code
        )
    )


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_build_keeps_the_rules(job, limits):  # noqa: F811
    limits(SPECIALISED_FROM=0)
    result, work = run_and_watch(job)
    variant, _ = module("programs").prepare(work, True, False)
    dtypes = {as_argument(x).dtype.name for x in (*job.arrays, *parts(result))}
    assert needs_float64(variant) == bool(work.macros.get("FP64"))
    assert dtypes & {"float64", "complex128", "int32"} or not work.macros.get("FP64")
    assert not copies_a_struct(variant)
    with_long_indices, _ = module("programs").prepare(work, True, True)
    assert work.macros.get("FP64") or not any(map(ends_a_struct_with_padding, (variant, with_long_indices)))


@pytest.mark.parametrize(
    ("breaks_the_rule", "line"),
    [
        (needs_float64, "float half_of(float x) { return x * 0.5; }"),
        (
            ends_a_struct_with_padding,
            "typedef struct { long a; int b; } Odd; int size() { return sizeof(Odd); }",
        ),
        (copies_a_struct, "void assign(Walk *a, Walk *b) { *a = *b; }"),
        (copies_a_struct, "int by_value(Walk walk) { return walk.count; }"),
        (copies_a_struct, "Walk made(int count) { Walk walk = {0, count}; return walk; }"),
    ],
)
def test_a_broken_rule_is_noticed(breaks_the_rule, line, monkeypatch):
    programs = module("programs")
    variant = programs.Variant("copy", (("LANES", 1), ("FP64", 0), ("INDEX", "int"), ("ROUNDS", 1)), ())
    assert not breaks_the_rule(variant)
    monkeypatch.setattr(programs.Variant, "source", variant.source + line)
    assert breaks_the_rule(variant)
