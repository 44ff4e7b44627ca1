"""Builds the one extension. Kernels enable their own instruction sets, so only baseline flags are given."""

import os
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Without -ffp-contract=off, a fused multiply-add would give other bytes on other processors. The other -fno
# flags change no result, and let loops vectorise. -fno-wrapv undoes the -fwrapv in Python's own flags.
UNIX_FLAGS = [*Path("compile_flags.txt").read_text().split(), "-O3", "-g0"]
MSVC_FLAGS = ["/std:c11", "/O2", "/fp:precise", "/FImsvc.h"]
# One build for the stable ABI serves every Python from 3.11 on, but free-threaded Python needs its own.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
FAMILIES = sorted(path.stem for path in Path("csrc/kernels/generic").glob("*.h"))


def families_in(source):
    return FAMILIES if source.parent.name == "isa" else [""]


def each_unit(compile_files, threads):
    """Compiles files in parallel. An instruction set's file is compiled once for each family of kernels."""

    def compile_all(sources, output_dir, macros, **options):
        def compile_one(unit):
            source, family = unit
            defined = [*macros, ("PX_FAMILY", family)] if family else macros
            return compile_files([source], os.path.join(output_dir, family), defined, **options)[0]

        units = [(source, family) for source in sources for family in families_in(Path(source))]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(compile_one, units))

    return compile_all


class BuildNative(build_ext):
    def build_extension(self, extension):
        extension.sources = cythonize(extension, build_dir=self.build_temp)[0].sources
        is_msvc = self.compiler.compiler_type == "msvc"
        extension.extra_compile_args = MSVC_FLAGS if is_msvc else UNIX_FLAGS
        extension.libraries = [] if is_msvc else ["m", "pthread"]
        self.compiler.compile = each_unit(self.compiler.compile, 1 if is_msvc else os.cpu_count())
        super().build_extension(extension)


setup(
    ext_modules=[
        Extension(
            "pixlane._native",
            ["pyx/_native.pyx", *sorted(glob("csrc/**/*.c", recursive=True))],
            depends=[
                *glob("include/**/*.h", recursive=True),
                *glob("csrc/**/*.h", recursive=True),
                "cl/tone_curves.h",
                "compile_flags.txt",
                *glob("pyx/*.px[di]"),
            ],
            include_dirs=["include", "csrc", numpy.get_include()],
            define_macros=[
                *[("Py_LIMITED_API", "0x030B0000")] * STABLE_ABI,
                ("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION"),
            ],
            py_limited_api=STABLE_ABI,
        )
    ],
    cmdclass={"build_ext": BuildNative},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
)
