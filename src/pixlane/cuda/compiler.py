"""Compiles the kernels of cl/ with NVRTC."""

from cuda.bindings import nvrtc

from .._core.hardware import DeviceError
from .._gpu.programs import Variant, text_of

# Without the second option, a fused multiply-add would give other bytes than the CPU's.
_OPTIONS = "--device-as-default-execution-space", "--fmad=false", "--std=c++17", "--disable-warnings"


def source_for_cuda(variant: Variant) -> str:
    return text_of("cuda.h") + variant.source


def compiled(variant: Variant, architecture: int) -> bytes:
    """Returns machine code for an architecture such as 87. Unlike PTX, it loads on an older driver too."""
    options = [*_OPTIONS, f"--gpu-architecture=sm_{architecture}", *variant.definitions]
    try:
        _, program = nvrtc.nvrtcCreateProgram(source_for_cuda(variant).encode(), b"kernel.cu", 0, [], [])
    except RuntimeError as error:
        raise DeviceError(f"NVRTC cannot be loaded ({error}): pip install 'pixlane[cuda]'") from error
    try:
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [text.encode() for text in options])
        if status:
            log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
            nvrtc.nvrtcGetProgramLog(program, log)
            raise DeviceError(f"NVRTC cannot build the kernel {variant.kernel}: {log[:-1].decode()}")
        code = bytearray(nvrtc.nvrtcGetCUBINSize(program)[1])
        nvrtc.nvrtcGetCUBIN(program, code)
        return bytes(code)
    finally:
        nvrtc.nvrtcDestroyProgram(program)
