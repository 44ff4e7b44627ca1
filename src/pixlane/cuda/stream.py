"""A CUDA stream, with the allocator of the library that it belongs to."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from cuda.bindings import driver as cu
from numpy.typing import NDArray

from .._core.dtypes import UINT8, DType
from .._core.foreign import CudaArray, DLPackArray, Pointer, Shape, dense_strides
from .._core.hardware import DeviceError, check_size
from .._gpu.programs import Variant
from .._gpu.stream import Stream
from .._gpu.views import DeviceView, View
from .._native import ArgumentBlock, copy_into
from .driver import Gpu, checked

# The driver sends up to this many bytes along with the command. To upload more, it may wait for the stream.
INLINE_BYTES = 64 << 10


class CudaStream(Stream):
    """Enter this only while it is its library's current stream, in whose order that library reuses memory."""

    backend = "cuda"

    def __init__(self, gpu: Gpu, library: type[CudaArray], handle: int) -> None:
        self.gpu, self.device, self.library, self.handle = gpu, gpu.device, library, cu.CUstream(handle)
        self.lock, self.can_capture = threading.RLock(), handle != 0  # The null stream cannot be captured.
        # DLPack does not tell which streams a library uses, so each call is ordered with all of them.
        self.is_fenced = library is DLPackArray

    def __enter__(self) -> None:
        checked(cu.cuCtxPushCurrent(self.gpu.context))
        if self.can_capture and any(cu.cuStreamIsCapturing(self.handle)):
            cu.cuCtxPopCurrent()
            raise DeviceError(
                "pixlane cannot run during the capture of a CUDA graph, which would outlive the tables that "
                "it reads: call it before the graph, with the graph's input as out"
            )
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
            if array.ordinal != self.device.index:
                raise DeviceError(
                    f"arrays on GPUs {self.device.index} and {array.ordinal} cannot be mixed in one call"
                )
        for out in outs:
            if not out.is_writable:
                raise ValueError("out must be writable, got an array that its library shares as read-only")
        if self.is_fenced:
            self.gpu.fence()

    def deliver(self, results: Sequence[CudaArray]) -> Sequence[Any]:
        if self.is_fenced:
            self.gpu.fence()
        return [result._for_caller() for result in results]

    def kernel(self, variant: Variant) -> "_Kernel":
        return _Kernel(self, variant)

    def empty(self, shape: Shape, dtype: DType) -> CudaArray:
        if self.library is not DLPackArray:
            return self.library._empty(self.device.index, shape, dtype)
        strides = dense_strides(shape, dtype.itemsize)
        check_size(self.device, nbytes := shape[0] * strides[0] if shape else dtype.itemsize)
        return DLPackArray(self.gpu.allocate(nbytes), self.device.index, shape, strides, dtype)

    def constant(self, values: NDArray[Any]) -> Pointer:
        table: Pointer = self.upload_bytes(np.frombuffer(values.tobytes(), UINT8)).base_data
        return table

    def upload_bytes(self, host: NDArray[np.uint8], spare: DeviceView | None = None) -> DeviceView:
        size = host.size
        if spare is None or spare.shape[0] != size:
            spare = DeviceView(self.empty((size,), UINT8).base_data, 0, (size,), (1,), UINT8)
        for start in range(0, size, INLINE_BYTES):
            piece = host[start : start + INLINE_BYTES] if size > INLINE_BYTES else host
            checked(cu.cuMemcpyHtoDAsync(spare.base_data + start, piece, piece.size, self.handle))
        return spare

    def upload(self, hosts: Sequence[NDArray[Any]]) -> Sequence[CudaArray]:
        """Only the self-check and the tests upload host arrays, so this is simple rather than quick."""
        arrays = [self.empty(host.shape, host.dtype) for host in hosts]
        for array, host in zip(arrays, hosts, strict=True):
            if host.size:
                checked(cu.cuMemcpyHtoDAsync(int(array.base_data), host.tobytes(), host.nbytes, self.handle))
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
        return self.constant(np.zeros(1, np.int32))

    def is_set(self, flag: Pointer) -> bool:
        return bool(self.download(DeviceView(flag, 0, (4,), (1,), UINT8), np.empty(4, UINT8)).any())

    def location(self, view: View) -> tuple[int, int]:
        return 0, view.base_data + view.offset

    def address(self, view: View) -> int:
        address: int = view.base_data + view.offset
        return address


class _Kernel:
    def __init__(self, stream: CudaStream, variant: Variant) -> None:
        self.stream, self.block = stream.handle, ArgumentBlock()
        self.function, self.group_size = stream.gpu.function(variant)

    def __call__(self, groups: int, arguments: list[Any]) -> None:
        size, pointers = self.group_size, self.block.filled(arguments)
        checked(cu.cuLaunchKernel(self.function, groups, 1, 1, size, 1, 1, 0, self.stream, pointers, 0))
