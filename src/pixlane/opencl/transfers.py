"""Between host arrays of any strides and dense device arrays."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from .._core.dtypes import UINT8
from .._native import copy_into
from .stream import Stream

# Pieces take turns in two pinned buffers, so that the host copies one while the bus moves the other.
PIECE_BYTES = 8 << 20


def _map(stream: Stream, buffer: Any, flags: Any, offset: int, nbytes: int) -> Any:
    return cl.enqueue_map_buffer(stream.in_order(), buffer, flags, offset, (nbytes,), UINT8)[0]


@contextlib.contextmanager
def _mapped(stream: Stream, array: Array, flags: int) -> Iterator[NDArray[Any]]:
    memory = _map(stream, array.base_data, flags, array.offset, array.nbytes)
    try:
        yield memory.view(array.dtype).reshape(array.shape)
    finally:
        array.events[:] = [memory.base.release(stream.in_order())]
        stream.queue.flush()


def _pieces(host: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Views that cover the array in C order."""
    if host.nbytes <= PIECE_BYTES:
        yield host
    elif rows := PIECE_BYTES // (host.nbytes // len(host)):
        yield from (host[start : start + rows] for start in range(0, len(host), rows))
    else:
        for row in host:
            yield from _pieces(row)


class _Pinned:
    def __init__(self, stream: Stream) -> None:
        buffer = cl.Buffer(stream.context, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, PIECE_BYTES)
        self.memory: NDArray[Any] = _map(
            stream, buffer, cl.map_flags.READ | cl.map_flags.WRITE, 0, PIECE_BYTES
        )
        self.transfer: cl.Event | None = None

    def start(self, stream: Stream, target: Any, source: Any, **offset: Any) -> cl.Event:
        self.transfer = cl.enqueue_copy(stream.in_order(), target, source, is_blocking=False, **offset)
        stream.queue.flush()
        return self.transfer

    def like(self, piece: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
        """The buffer in the piece's shape, once its last transfer is over."""
        if self.transfer is not None:
            self.transfer.wait()
        return self.memory[: piece.nbytes].view(dtype).reshape(piece.shape)


def _staged(stream: Stream, array: Array, host: NDArray[Any]) -> Iterator[tuple[_Pinned, NDArray[Any], int]]:
    """Each piece, with the buffer that it passes through and its offset on the device."""
    stream.staging = stream.staging or [_Pinned(stream), _Pinned(stream)]
    offset = array.offset
    for piece in _pieces(host):
        stream.staging.reverse()
        yield stream.staging[0], piece, offset
        offset += piece.nbytes


def upload(stream: Stream, host: NDArray[Any]) -> Array:
    """The host array may change as soon as this returns."""
    array = stream.empty(host.shape, host.dtype)
    if not host.size:
        return array
    if stream.device.shares_memory:
        with _mapped(stream, array, cl.map_flags.WRITE_INVALIDATE_REGION) as memory:
            copy_into(memory, host)
        return array
    for pinned, piece, offset in _staged(stream, array, host):
        copy_into(memory := pinned.like(piece, array.dtype), piece)
        array.events[:] = [pinned.start(stream, array.base_data, memory, dst_offset=offset)]
    return array


def download(stream: Stream, array: Array, host: NDArray[Any]) -> NDArray[Any]:
    if not host.size:
        return host
    if stream.device.shares_memory:
        with _mapped(stream, array, cl.map_flags.READ) as memory:
            copy_into(host, memory)
        return host
    arriving: list[tuple[_Pinned, NDArray[Any]]] = []
    for pinned, piece, offset in _staged(stream, array, host):
        pinned.start(stream, pinned.like(piece, array.dtype), array.base_data, src_offset=offset)
        _collect(arriving, array)
        arriving.append((pinned, piece))
    _collect(arriving, array)
    return host


def _collect(arriving: list[tuple[_Pinned, NDArray[Any]]], array: Array) -> None:
    while arriving:
        pinned, piece = arriving.pop()
        copy_into(piece, pinned.like(piece, array.dtype))
