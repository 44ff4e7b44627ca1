"""A GPU as the CUDA driver offers it: its context, its built kernels, and its memory."""

from typing import Any

from cuda.bindings import driver as cu

from .._core.hardware import CudaDevice, DeviceError
from .._gpu.programs import GROUP_SIZE, Variant
from . import compiler
from .memory import PinnedMemory, Pool
from .status import checked


class Gpu:
    """One GPU and its primary context, which torch and CuPy use too. Callers make that context current."""

    def __init__(self, ordinal: int) -> None:
        try:
            checked(cu.cuInit(0))
        except RuntimeError as error:
            raise DeviceError(
                f"the CUDA driver is missing, or cannot start, as after a fork: {error}"
            ) from error
        handle, attributes = checked(cu.cuDeviceGet(ordinal)), cu.CUdevice_attribute
        major, minor, is_integrated = (
            checked(cu.cuDeviceGetAttribute(getattr(attributes, f"CU_DEVICE_ATTRIBUTE_{name}"), handle))
            for name in ("COMPUTE_CAPABILITY_MAJOR", "COMPUTE_CAPABILITY_MINOR", "INTEGRATED")
        )
        self.architecture, self.context = 10 * major + minor, checked(cu.cuDevicePrimaryCtxRetain(handle))
        self.device = CudaDevice(
            index=ordinal,
            name=checked(cu.cuDeviceGetName(256, handle)).partition(b"\0")[0].decode(),
            kind="gpu",
            shares_memory=bool(is_integrated),
            has_fp64=True,
            has_ieee_floats=True,
            largest_allocation=checked(cu.cuDeviceTotalMem(handle)),
        )
        self.functions: dict[Variant, tuple[Any, int]] = {}
        self.pool, self.pinned = Pool(self.context, ordinal), PinnedMemory()

    def function(self, variant: Variant) -> tuple[Any, int]:
        """Returns the built kernel, and the number of threads in its blocks."""
        if variant not in self.functions:
            # A module is never unloaded, since only a wait could tell that no stream still runs it.
            module = checked(cu.cuModuleLoadData(compiler.compiled(variant, self.architecture)))
            function = checked(cu.cuModuleGetFunction(module, variant.kernel.encode()))
            limit = cu.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
            self.functions[variant] = (
                function,
                min(GROUP_SIZE, checked(cu.cuFuncGetAttribute(limit, function))),
            )
        return self.functions[variant]


started: dict[int, Gpu] = {}


def gpu_at(ordinal: int) -> Gpu:
    return started.get(ordinal) or started.setdefault(ordinal, Gpu(ordinal))
