"""A CUDA stream, with the allocator of the library that it belongs to."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from cuda.bindings import driver as cu
from numpy.typing import NDArray

from .._core.dtypes import UINT8, DType
from .._core.foreign import CudaArray, DLPackArray, Shape, TorchArray, dense_strides, known_streams
from .._core.hardware import DeviceError, check_size
from .._gpu.programs import Variant
from .._gpu.stream import Stream
from .._gpu.views import View
from .._native import CudaKernel, DeviceView, Pointer, copy_into, mark_written
from .driver import Gpu
from .status import checked, during_capture

# The driver sends up to this many bytes along with the command. It would wait for a busy stream to upload
# much more from pageable memory.
INLINE_BYTES = 64 << 10


class CudaStream(Stream):
    """Enter this only while it is its library's current stream, in whose order that library reuses memory."""

    backend = "cuda"

    def __init__(self, gpu: Gpu, library: type[CudaArray], handle: int) -> None:
        self.gpu, self.device, self.library, self.handle = gpu, gpu.device, library, cu.CUstream(handle)
        self.lock, self.ordinal = threading.RLock(), gpu.device.index
        self.capturable = [handle] if handle else []  # The null stream cannot be captured.
        # DLPack does not tell which streams a library uses, so each call is ordered with all of them.
        self.is_fenced = library is DLPackArray

    def __enter__(self) -> None:
        # A fence would spoil a capture on any stream, but the driver can only be asked about one by name.
        streams = self.capturable + known_streams(self.ordinal) if self.is_fenced else self.capturable
        checked(cu.cuCtxPushCurrent(self.gpu.context))
        for stream in streams:
            if any(cu.cuStreamIsCapturing(stream)):
                cu.cuCtxPopCurrent()
                raise during_capture()
        self.lock.acquire()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.lock.release()
        cu.cuCtxPopCurrent()

    def admit(self, inputs: Sequence[CudaArray], outs: Sequence[CudaArray]) -> None:
        for array in (*inputs, *outs):
            if type(array) is not self.library:
                raise DeviceError(
                    f"arrays of {self.library.library} and of {array.library} cannot be mixed in one call: "
                    "convert with from_dlpack, which copies nothing"
                )
            if array.ordinal != self.ordinal:
                raise DeviceError(
                    f"arrays on GPUs {self.ordinal} and {array.ordinal} cannot be mixed in one call"
                )
        for out in outs:
            if not out.is_writable:
                raise ValueError(
                    "out must be writable, got an array that its library shares read-only or as a copy"
                )
            if self.library is TorchArray:
                mark_written(out.base_data.owner)
        if self.is_fenced:
            self.gpu.pool.fence()

    def deliver(self, results: Sequence[CudaArray]) -> Sequence[Any]:
        if self.is_fenced:
            self.gpu.pool.fence()
        return list(map(self.library._for_caller, results))

    def kernel(self, variant: Variant) -> CudaKernel:
        return CudaKernel(cu.cuLaunchKernel, checked, *self.gpu.function(variant), self.handle)

    def empty(self, shape: Shape, dtype: DType) -> CudaArray:
        if not self.is_fenced:
            return self.library._empty(self.ordinal, shape, dtype)
        strides = dense_strides(shape, dtype.itemsize)
        check_size(self.device, nbytes := shape[0] * strides[0] if shape else dtype.itemsize)
        return DLPackArray(*self.gpu.pool.allocate(nbytes), self.ordinal, shape, strides, dtype)

    def constant(self, values: NDArray[Any]) -> Pointer:
        table: Pointer = self.upload_bytes(np.frombuffer(values.tobytes(), UINT8)).base_data
        return table

    def upload_bytes(self, host: NDArray[np.uint8], spare: DeviceView | None = None) -> DeviceView:
        size = len(host)
        table = spare if spare is not None and spare.shape[0] == size else self.empty((size,), UINT8)
        if size > INLINE_BYTES:
            self.gpu.pinned.upload(table.base_data.address, host, self.handle)
        elif size:
            checked(cu.cuMemcpyHtoDAsync(table.base_data.address, host, size, self.handle))
        return table

    def upload(self, hosts: Sequence[NDArray[Any]]) -> Sequence[CudaArray]:
        """Only the self-check and the tests upload host arrays, so this is simple rather than quick."""
        self.gpu.pool.fence()  # This frees the blocks of earlier calls, as `admit` does for other arrays.
        arrays = [self.empty(host.shape, host.dtype) for host in hosts]
        for array, host in zip(arrays, hosts, strict=True):
            if host.size:
                checked(cu.cuMemcpyHtoDAsync(self.address(array), host.tobytes(), host.nbytes, self.handle))
        return arrays

    def download(self, array: View, host: NDArray[Any]) -> NDArray[Any]:
        if host.size:
            dense = host if host.flags.c_contiguous else np.empty(host.shape, host.dtype)
            checked(cu.cuMemcpyDtoHAsync(dense.ctypes.data, self.address(array), host.nbytes, self.handle))
            checked(cu.cuStreamSynchronize(self.handle))
            if dense is not host:
                copy_into(host, dense)
        return host

    def take_flag(self) -> Pointer:
        return self.gpu.pinned.take_flag()

    def is_set(self, flag: Pointer) -> bool:
        checked(cu.cuStreamSynchronize(self.handle))
        return self.gpu.pinned.return_flag(flag)

    def location(self, view: View) -> tuple[int, int]:
        return 0, view.base_data.address + view.offset

    def address(self, view: View) -> int:
        address: int = view.base_data.address + view.offset
        return address
