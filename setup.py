"""Builds the one extension module. Kernels enable their own instruction sets, so only baseline flags are given."""

from glob import glob

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# A fused multiply-add would give other bytes on other processors.
UNIX_FLAGS = ["-std=c11", "-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"]
MSVC_FLAGS = ["/std:c11", "/O2", "/fp:precise"]


class BuildWithExactFloats(build_ext):
    def build_extension(self, extension: Extension) -> None:
        from Cython.Build import cythonize

        extension.sources = cythonize(extension, build_dir=self.build_temp)[0].sources
        extension.extra_compile_args = MSVC_FLAGS if self.compiler.compiler_type == "msvc" else UNIX_FLAGS
        super().build_extension(extension)


setup(
    ext_modules=[
        Extension(
            "pixlane._native",
            ["pyx/_native.pyx", *sorted(glob("csrc/*/*.c"))],
            depends=[*glob("include/**/*.h", recursive=True), *glob("csrc/*/*.h"), *glob("pyx/*.px[di]")],
            include_dirs=["include"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildWithExactFloats},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
