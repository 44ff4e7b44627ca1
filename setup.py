"""Builds the one extension. Kernels enable their own instruction sets, so only baseline flags are given."""

import os
from concurrent.futures import ThreadPoolExecutor
from glob import glob

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# A fused multiply-add would give other bytes on other processors.
UNIX_FLAGS = ["-std=c11", "-O3", "-g0", "-ffp-contract=off", "-fvisibility=hidden"]
# These change no result, and let loops vectorise. Python passes on its own -fwrapv.
UNIX_FLAGS += ["-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
MSVC_FLAGS = ["/std:c11", "/O2", "/fp:precise"]


def in_parallel(compile_files):
    """Setuptools itself would compile one file at a time."""

    def compile_each(sources, **options):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(lambda source: compile_files([source], **options)[0], sources))

    return compile_each


class BuildNative(build_ext):
    def build_extension(self, extension):
        extension.sources = cythonize(extension, build_dir=self.build_temp)[0].sources
        if self.compiler.compiler_type == "msvc":
            extension.extra_compile_args = MSVC_FLAGS
        else:
            extension.extra_compile_args = UNIX_FLAGS
            extension.libraries = ["m", "pthread"]
            self.compiler.compile = in_parallel(self.compiler.compile)
        super().build_extension(extension)


setup(
    ext_modules=[
        Extension(
            "pixlane._native",
            ["pyx/_native.pyx", *sorted(glob("csrc/*/*.c"))],
            depends=[*glob("include/**/*.h", recursive=True), *glob("csrc/*/*.h"), *glob("pyx/*.px[di]")],
            include_dirs=["include", numpy.get_include()],
            define_macros=[
                ("Py_LIMITED_API", "0x030B0000"),
                ("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION"),
            ],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildNative},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
