"""The entry points of the CUDA back end, which find the stream that a call runs on."""

import functools
import threading
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from .._core.dlpack import DEFAULT_STREAM
from .._core.foreign import CudaArray, DLPackArray, Shape
from .._core.hardware import CudaDevice
from . import driver
from .stream import CudaStream

CACHED_STREAMS = 64
_PER_THREAD_STREAM = 2  # This handle names a different stream in each thread, so the cache tells them apart.


@functools.lru_cache(CACHED_STREAMS)
def _stream(library: type[CudaArray], ordinal: int, handle: int, thread: object) -> CudaStream:
    return CudaStream(driver.gpu_at(ordinal), library, handle)


def first_device() -> CudaDevice:
    """Returns GPU 0. The self-check and the tests pass it as `device`, to run host arrays on the GPU."""
    return driver.gpu_at(0).device


def stream_at(place: CudaDevice) -> CudaStream:
    return _stream(DLPackArray, place.index, DEFAULT_STREAM, False)


def stream_for(arrays: Sequence[Any], place: None) -> CudaStream:
    """Returns the current stream of the first CUDA array's library, on that array's device."""
    library, ordinal = arrays[0].__class__, arrays[0].ordinal
    handle = library._current_stream(ordinal)
    return _stream(library, ordinal, handle, handle == _PER_THREAD_STREAM and threading.current_thread())


def to_device(host: NDArray[Any], place: CudaDevice) -> CudaArray:
    stream = stream_at(place)
    with stream:
        return stream.upload([host])[0]


def part_of(array: CudaArray, offset: int, shape: Shape, strides: Shape) -> Any:
    return array._part(offset, shape, strides)


def release_memory() -> None:
    for gpu in list(driver.started.values()):
        if gpu.pool.is_started or gpu.pinned.pieces:
            with stream_at(gpu.device):
                gpu.pool.release()
                gpu.pinned.release()
