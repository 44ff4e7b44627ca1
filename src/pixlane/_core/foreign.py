"""Other libraries' arrays on CUDA devices, described as kernels need them. Nothing here loads CUDA."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from .._native import CudaView
from . import dlpack
from .dtypes import DType, is_bfloat16
from .hardware import DeviceError

Shape: TypeAlias = tuple[int, ...]


@functools.lru_cache(256)
def dense_strides(shape: Shape, itemsize: int) -> Shape:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@functools.lru_cache(256)
def _in_bytes(steps: Shape, itemsize: int) -> Shape:
    return tuple([step * itemsize for step in steps])


class CudaArray(CudaView):
    """A `View` of an array on a CUDA device. Each subclass adapts the arrays of one library."""

    __slots__ = ()
    library: ClassVar[str]  # This is the library's name in error messages.

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __reduce__(self) -> Any:
        raise TypeError("an array on a GPU cannot be pickled or copied here: use to_host")

    def _for_caller(self) -> Any:
        """Returns the library's own object, such as a torch tensor, that this describes."""
        return self.base_data.owner

    def _viewed(self, offset: int, shape: Shape, strides: Shape, dtype: DType) -> Self:
        start = self.base_data
        return type(self)(
            start.owner, start.address + offset, self.ordinal, shape, strides, dtype, self.is_writable
        )

    def view(self, dtype: DType) -> Self:
        """Views the same bytes as another dtype. If its width differs, the array must be flat and dense."""
        flat = (self.size * self.dtype.itemsize // dtype.itemsize,), (dtype.itemsize,)
        shape, strides = (self.shape, self.strides) if dtype.itemsize == self.dtype.itemsize else flat
        return self._viewed(0, shape, strides, dtype)

    def _part(self, offset: int, shape: Shape, strides: Shape) -> Any:
        """Returns the library's own view, which starts `offset` bytes from the first element."""
        raise NotImplementedError

    @staticmethod
    def _current_stream(ordinal: int) -> int:
        raise NotImplementedError

    @classmethod
    def _empty(cls, ordinal: int, shape: Shape, dtype: DType) -> Self:
        """Allocates from the library's own pool, which reuses memory in the order of its current stream."""
        raise NotImplementedError


def _no_such_dtype(name: str, given: object) -> TypeError:
    return TypeError(f"{name} must have a dtype that NumPy has too, got {given}")


def _no_rocm(name: str) -> DeviceError:
    return DeviceError(
        f"{name} is on an AMD GPU, and pixlane takes no ROCm arrays: move it to the host, or use OpenCL"
    )


def refuse_gradient(name: str, tensor: Any) -> None:
    if tensor.requires_grad and sys.modules["torch"].is_grad_enabled():
        raise TypeError(f"{name} requires a gradient, which pixlane does not compute: pass {name}.detach()")


def _torch_name(dtype: DType) -> str:
    return "bfloat16" if is_bfloat16(dtype) else dtype.name


@functools.lru_cache(64)
def from_torch(dtype: Any) -> DType | None:
    return {f"torch.{_torch_name(known)}": known for known in dlpack.DTYPES}.get(str(dtype))


def _for_torch(dtype: DType) -> Any:
    return getattr(sys.modules["torch"], _torch_name(dtype))


@functools.lru_cache(256)
def _torch_maker(shape: Shape, dtype: DType, ordinal: int) -> tuple[Callable[[], Any], Shape]:
    """Returns a function that allocates such a tensor, and that tensor's strides."""
    torch = sys.modules["torch"]
    options = {"dtype": _for_torch(dtype), "device": torch.device("cuda", ordinal)}
    # torch parses the arguments of this function sooner than those of `empty`.
    empty = functools.partial(
        torch.empty_strided, shape, dense_strides(tuple(max(n, 1) for n in shape), 1), **options
    )
    return empty, dense_strides(shape, dtype.itemsize)


class TorchArray(CudaArray):
    __slots__ = ()
    library = "torch"

    @classmethod
    def _of(cls, name: str, x: Any) -> Self:
        torch = sys.modules["torch"]
        if torch.version.hip:  # ROCm's torch calls its tensors CUDA's too.
            raise _no_rocm(name)
        if x.requires_grad:
            refuse_gradient(name, x)
        if x.layout is not torch.strided or x.is_nested:
            raise TypeError(f"{name} must be a dense tensor, got a sparse or a nested one")
        if x.is_conj() or x.is_neg():
            raise TypeError(
                f"{name} has a lazy conjugation or negation: call resolve_conj() and resolve_neg()"
            )
        if (dtype := from_torch(x.dtype)) is None:
            raise _no_such_dtype(name, x.dtype)
        strides = _in_bytes(x.stride(), dtype.itemsize)
        return cls(x, x.data_ptr(), x.get_device(), tuple(x.shape), strides, dtype)

    def _part(self, offset: int, shape: Shape, strides: Shape) -> Any:
        width = self.dtype.itemsize
        whole = self._for_caller().view(_for_torch(self.dtype))
        steps = [stride // width for stride in strides]
        return whole.as_strided(shape, steps, whole.storage_offset() + offset // width)

    @staticmethod
    def _current_stream(ordinal: int) -> int:
        # The public call makes an object, which takes microseconds. Triton uses this private one too.
        stream: int = sys.modules["torch"]._C._cuda_getCurrentRawStream(ordinal)
        return stream

    @classmethod
    def _empty(cls, ordinal: int, shape: Shape, dtype: DType) -> Self:
        empty, strides = _torch_maker(shape, dtype, ordinal)
        x = empty()
        return cls(x, x.data_ptr(), ordinal, shape, strides, dtype)


class CupyArray(CudaArray):
    __slots__ = ()
    library = "CuPy"

    @classmethod
    def _of(cls, name: str, x: Any) -> Self:
        if sys.modules["cupy"].cuda.runtime.is_hip:
            raise _no_rocm(name)
        if not x.dtype.isnative:
            raise TypeError(
                f"{name} is on a device, so it must be in this machine's byte order, got {x.dtype}"
            )
        return cls(x, (data := x.data).ptr, data.device_id, x.shape, x.strides, x.dtype)

    def _part(self, offset: int, shape: Shape, strides: Shape) -> Any:
        return sys.modules["cupy"].ndarray(shape, self.dtype, self._for_caller().data + offset, strides)

    @staticmethod
    def _current_stream(ordinal: int) -> int:
        stream: int = sys.modules["cupy"].cuda.get_current_stream(ordinal).ptr
        return stream

    @classmethod
    def _empty(cls, ordinal: int, shape: Shape, dtype: DType) -> Self:
        return cls._of("the result", sys.modules["cupy"].empty(shape, dtype))


class DLPackArray(CudaArray):
    """An array on a CUDA device, which any library can take with its `from_dlpack`."""

    __slots__ = ()
    library = "another DLPack library"

    @classmethod
    def _of(cls, name: str, x: Any) -> Self:
        try:
            capsule, address, ordinal, shape, steps, dtype, is_writable = dlpack.shared_by(x)
        except (BufferError, RuntimeError) as error:
            raise TypeError(
                f"{name} is on a CUDA device, but its library will not share it: {error}"
            ) from error
        if dtype is None:
            raise _no_such_dtype(name, getattr(x, "dtype", "another"))
        # JAX's arrays are immutable, and it keeps copies of them on the host, but its capsules do not say so.
        is_writable &= not isinstance(x, getattr(sys.modules.get("jax"), "Array", ()))
        strides = dense_strides(shape, dtype.itemsize) if steps is None else _in_bytes(steps, dtype.itemsize)
        return cls(capsule, address, ordinal, shape, strides, dtype, is_writable)

    def _for_caller(self) -> Self:
        return self

    def _part(self, offset: int, shape: Shape, strides: Shape) -> Self:
        return self._viewed(offset, shape, strides, self.dtype)

    @staticmethod
    def _current_stream(ordinal: int) -> int:
        return dlpack.DEFAULT_STREAM

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CUDA, self.ordinal

    def __dlpack__(
        self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
    ) -> Any:
        """Any stream may read the array at once, since each call makes the whole device wait for it."""
        if copy or not self.is_writable or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("only a writable array can be shared, as it is and where it lies: use to_host")
        return dlpack.capsule_for(self.base_data, self.ordinal, self.shape, self.strides, self.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        raise TypeError("an array on a GPU is not copied to the host unasked: use to_host")

    def __repr__(self) -> str:
        return f"<DLPack array of shape {self.shape} and dtype {self.dtype} on CUDA device {self.ordinal}>"


def known_streams(ordinal: int) -> list[int]:
    """The current streams of those of torch and CuPy that may be using the GPU."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    streams = [TorchArray._current_stream(ordinal)] if torch and torch.cuda.is_initialized() else []
    return [*streams, CupyArray._current_stream(ordinal)] if cupy else streams


@functools.lru_cache(64)
def _class_for(kind: type) -> type[TorchArray | CupyArray | DLPackArray] | None:
    for module, name, own in ("torch", "Tensor", TorchArray), ("cupy", "ndarray", CupyArray):
        if issubclass(kind, getattr(sys.modules.get(module), name, ())):
            return own
    return DLPackArray if hasattr(kind, "__dlpack_device__") and not issubclass(kind, np.ndarray) else None


def _dlpack_says_cuda(x: Any) -> bool:
    try:
        return x.__dlpack_device__()[0] in (dlpack.CUDA, dlpack.CUDA_MANAGED)
    except (BufferError, TypeError, ValueError, RuntimeError):  # NumPy may still be able to read it.
        return False


def on_cuda(name: str, x: Any) -> CudaArray | None:
    """Describes `x` if it is an array on a CUDA device."""
    if isinstance(x, CudaArray):
        return x
    own = _class_for(x.__class__)
    if own is None or not (x.is_cuda if own is TorchArray else own is CupyArray or _dlpack_says_cuda(x)):
        return None
    return own._of(name, x)


def for_caller(array: Any) -> Any:
    """Returns the library's own object for a CudaArray, and any other array unchanged."""
    return array._for_caller() if isinstance(array, CudaArray) else array
