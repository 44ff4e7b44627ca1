"""A GPU as the CUDA driver offers it: its context, its built kernels, and a pool of memory."""

import functools
import weakref
from typing import Any

from cuda.bindings import driver as cu

from .._core.dlpack import DEFAULT_STREAM
from .._core.foreign import Pointer
from .._core.hardware import CudaDevice, DeviceError
from .._gpu.programs import GROUP_SIZE, Variant
from . import compiler

# The pool keeps up to this many bytes for reuse, and gives the rest back whenever the host waits for the GPU.
KEPT_BYTES = 256 << 20


def checked(returned: tuple[Any, ...]) -> Any:
    """Returns the value from a driver call's (status, value), or raises if the status is an error."""
    if status := returned[0]:
        raise DeviceError(f"CUDA failed with {getattr(status, 'name', status)}")
    return returned[-1]


class _Allocation:
    """The owner of a block of the pool, which is freed when this is dropped."""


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

    @functools.cached_property
    def event(self) -> Any:
        return checked(cu.cuEventCreate(cu.CUevent_flags.CU_EVENT_DISABLE_TIMING))

    def fence(self) -> None:
        """Makes all later work on the GPU, on any stream, follow all earlier work. The host does not wait."""
        checked(cu.cuCtxRecordEvent(self.context, self.event))
        checked(cu.cuCtxWaitEvent(self.context, self.event))

    @functools.cached_property
    def pool(self) -> Any:
        """The pool serves the arrays whose library has no allocator that pixlane knows."""
        options = cu.CUmemPoolProps()
        options.allocType = cu.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
        options.location.type = cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
        options.location.id = self.device.index
        pool = checked(cu.cuMemPoolCreate(options))
        threshold = cu.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        checked(cu.cuMemPoolSetAttribute(pool, threshold, cu.cuuint64_t(KEPT_BYTES)))
        return pool

    def allocate(self, nbytes: int) -> Pointer:
        """Returns a block of the pool, for use on the default stream."""
        address = int(checked(cu.cuMemAllocFromPoolAsync(max(nbytes, 1), self.pool, DEFAULT_STREAM)))
        # Nothing is freed at exit, when the driver may have shut down already.
        weakref.finalize(owner := _Allocation(), self.free, address).atexit = False
        return Pointer.into(owner, address)

    def free(self, address: int) -> None:
        """Frees a block after a fence, since a library that took it by DLPack may use it on any stream."""
        if cu.cuCtxPushCurrent(self.context)[0]:  # The driver is lost, as it is in a forked child.
            return
        try:
            self.fence()
            checked(cu.cuMemFreeAsync(address, DEFAULT_STREAM))
        finally:
            cu.cuCtxPopCurrent()

    def release_memory(self) -> None:
        if "pool" in vars(self):
            checked(cu.cuMemPoolTrimTo(self.pool, 0))


started: dict[int, Gpu] = {}


def gpu_at(ordinal: int) -> Gpu:
    return started.get(ordinal) or started.setdefault(ordinal, Gpu(ordinal))
