"""The interface that hides the differences between OpenCL and CUDA."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from .._core.dtypes import DType
from .._core.hardware import Device
from .._native import DeviceView
from .programs import Variant
from .strides import Shape
from .views import Buffer, View


class Kernel(Protocol):
    """A kernel that has been built for a stream."""

    group_size: int

    def __call__(self, groups: int, arguments: list[Any]) -> None:
        """Enqueues that many work-groups. An argument is a buffer, None, an int, or the Job's bytes."""


class Stream(ABC):
    """A queue of commands that run in order, and the memory that they use.

    It is used inside a `with` block, in which threads take turns and the driver's errors become DeviceError.
    Memory may be dropped as soon as the last command that uses it has been enqueued.
    """

    backend: ClassVar[str]  # The names of kernels end with this.
    device: Device
    limits_loops = False  # Whether the driver may cut long loops short, as cl/loop_limit.h describes.

    @abstractmethod
    def __enter__(self) -> None: ...

    @abstractmethod
    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None: ...

    @abstractmethod
    def admit(self, inputs: Sequence[Any], outs: Sequence[Any]) -> None:
        """Begins a call: refuses arrays that the stream cannot use, and orders it after any work on them."""

    @abstractmethod
    def deliver(self, results: Sequence[Any]) -> Sequence[Any]:
        """Ends a call that wrote those arrays, and returns them as the caller is to get them."""

    @abstractmethod
    def kernel(self, variant: Variant) -> Kernel: ...

    @abstractmethod
    def empty(self, shape: Shape, dtype: DType) -> View:
        """Returns a new array that is C-contiguous and aligned to PACK_BYTES."""

    @abstractmethod
    def constant(self, values: NDArray[Any]) -> Buffer:
        """Returns a buffer that holds a copy of the values, which kernels only read."""

    @abstractmethod
    def upload_bytes(self, host: NDArray[np.uint8], spare: DeviceView | None = None) -> DeviceView:
        """Uploads a table that may be new on each call, into `spare` if that has its length."""

    @abstractmethod
    def upload(self, hosts: Sequence[NDArray[Any]]) -> Sequence[View]:
        """Copies arrays of any strides to dense ones, which may share a buffer."""

    @abstractmethod
    def download(self, array: View, host: NDArray[Any]) -> NDArray[Any]:
        """Waits for a dense array, and copies it into `host`, which it returns."""

    @abstractmethod
    def take_flag(self) -> Buffer:
        """Returns a zeroed word in which a kernel can report a fault. Pass it to `is_set` afterwards."""

    @abstractmethod
    def is_set(self, flag: Buffer) -> bool:
        """Waits for all earlier commands, and reads the flag."""

    @abstractmethod
    def location(self, view: View) -> tuple[int, int]:
        """Returns a number for the memory that holds the view, and the view's offset in that memory."""

    @abstractmethod
    def address(self, view: View) -> int:
        """Returns a number that is aligned as the view's first element is."""
