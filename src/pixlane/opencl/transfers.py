"""Copies between host arrays of any strides and dense device arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from .._core.dtypes import UINT8
from .._gpu.work import PACK_BYTES, divide_up
from .._native import DeviceView, copy_into

if TYPE_CHECKING:
    from .stream import Queue

# Unless the device shares the host's memory, an array travels in pieces of at most this many bytes. They take
# turns in two pinned buffers, so that the host copies one piece while the bus moves the other.
PIECE_BYTES = 8 << 20


def _map(stream: Queue, buffer: Any, flags: Any, offset: int, nbytes: int) -> Any:
    return cl.enqueue_map_buffer(stream.in_order(), buffer, flags, offset, (nbytes,), UINT8)[0]


def _like(memory: NDArray[Any], piece: NDArray[Any], start: int = 0) -> NDArray[Any]:
    """Views the bytes of `memory` from `start` on as an array with the shape and dtype of `piece`."""
    return memory[start : start + piece.nbytes].view(piece.dtype).reshape(piece.shape)


def _unmap(stream: Queue, memory: Any) -> cl.Event:
    event: cl.Event = memory.base.release(stream.in_order())
    stream.queue.flush()
    return event


def _pieces(host: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Yields views of at most PIECE_BYTES that cover the array in C order."""
    if host.nbytes <= PIECE_BYTES:
        yield host
    elif rows := PIECE_BYTES // (host.nbytes // len(host)):
        yield from (host[start : start + rows] for start in range(0, len(host), rows))
    else:
        for row in host:
            yield from _pieces(row)


class _Pinned:
    """A buffer of pinned host memory, and the last transfer that used it."""

    def __init__(self, stream: Queue) -> None:
        buffer = cl.Buffer(stream.context, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, PIECE_BYTES)
        self.memory: NDArray[Any] = _map(
            stream, buffer, cl.map_flags.READ | cl.map_flags.WRITE, 0, PIECE_BYTES
        )
        self.transfer: cl.Event | None = None

    def start(self, stream: Queue, target: Any, source: Any, **offset: Any) -> cl.Event:
        self.transfer = cl.enqueue_copy(stream.in_order(), target, source, is_blocking=False, **offset)
        stream.queue.flush()
        return self.transfer

    def settled(self) -> NDArray[Any]:
        """Waits for the last transfer to end, and returns the memory."""
        if self.transfer is not None:
            self.transfer.wait()
        return self.memory


def _next_pinned(stream: Queue) -> _Pinned:
    """Returns the stream's two pinned buffers in turn. They are made on first use."""
    stream.staging = stream.staging[::-1] or [_Pinned(stream), _Pinned(stream)]
    pinned: _Pinned = stream.staging[0]
    return pinned


def _write(stream: Queue, buffer: Any, placed: Sequence[tuple[int, NDArray[Any]]]) -> cl.Event:
    """Copies host arrays into a buffer. `placed` pairs each with its offset, and the offsets rise from 0.

    No array may be empty. The caller may change them all as soon as this returns.
    """
    if stream.device.shares_memory:
        end = placed[-1][0] + placed[-1][1].nbytes
        memory = _map(stream, buffer, cl.map_flags.WRITE_INVALIDATE_REGION, 0, end)
        try:
            for offset, host in placed:
                copy_into(_like(memory, host, offset), host)
        finally:
            event = _unmap(stream, memory)
        return event
    pinned, start, end = _next_pinned(stream), 0, 0
    for offset, host in placed:
        for piece in _pieces(host):
            if offset + piece.nbytes - start > PIECE_BYTES:
                pinned.start(stream, buffer, pinned.memory[: end - start], dst_offset=start)
                pinned, start = _next_pinned(stream), offset
            copy_into(_like(pinned.settled(), piece, offset - start), piece)
            offset = end = offset + piece.nbytes
    return pinned.start(stream, buffer, pinned.memory[: end - start], dst_offset=start)


def upload(stream: Queue, host: NDArray[Any]) -> Array:
    array = stream.empty(host.shape, host.dtype)
    if host.size:
        array.events[:] = [_write(stream, array.base_data, [(0, host)])]
    return array


def upload_bytes(stream: Queue, host: NDArray[np.uint8], spare: DeviceView | None = None) -> DeviceView:
    """Uploads a table for a kernel that this stream is about to run, into `spare` if that has its length.

    A call may bring a new table each time, so this takes fewer steps on the host than `upload` does.
    """
    size = host.size
    part = (
        spare
        if spare and spare.shape[0] == size
        else DeviceView(stream.allocate(size), 0, (size,), (1,), UINT8)
    )
    if stream.device.shares_memory or size > PIECE_BYTES:
        _write(stream, part.base_data, [(0, host)])
    else:
        pinned = _next_pinned(stream)
        memory = pinned.settled()[:size]
        memory[:] = host
        pinned.transfer = cl.enqueue_copy(stream.in_order(), part.base_data, memory, is_blocking=False)
    return part


def upload_together(stream: Queue, hosts: Sequence[NDArray[Any]]) -> list[Array]:
    """Uploads arrays into one buffer if the device allows so large a one, which saves transfers.

    The results may carry no events, so only this stream can safely use them.
    """
    *starts, end = accumulate((divide_up(x.nbytes, PACK_BYTES) * PACK_BYTES for x in hosts), initial=0)
    if len(hosts) == 1 or end > stream.device.largest_allocation or not all(x.size for x in hosts):
        return [upload(stream, host) for host in hosts]
    buffer, placed = stream.allocate(end), list(zip(starts, hosts, strict=True))
    _write(stream, buffer, placed)
    return [Array(stream.queue, x.shape, x.dtype, data=buffer, offset=start) for start, x in placed]


def download(stream: Queue, array: Array, host: NDArray[Any]) -> NDArray[Any]:
    if not host.size:
        return host
    if stream.device.shares_memory:
        memory = _map(stream, array.base_data, cl.map_flags.READ, array.offset, array.nbytes)
        try:
            copy_into(host, _like(memory, host))
        finally:
            array.events[:] = [_unmap(stream, memory)]
        return host
    arriving: list[tuple[_Pinned, NDArray[Any]]] = []
    offset = array.offset
    for piece in _pieces(host):
        pinned = _next_pinned(stream)
        pinned.start(stream, pinned.settled()[: piece.nbytes], array.base_data, src_offset=offset)
        _collect(arriving)
        arriving.append((pinned, piece))
        offset += piece.nbytes
    _collect(arriving)
    return host


def _collect(arriving: list[tuple[_Pinned, NDArray[Any]]]) -> None:
    """Waits for each piece that is being downloaded, and copies it from pinned memory to its place."""
    while arriving:
        pinned, piece = arriving.pop()
        copy_into(piece, _like(pinned.settled(), piece))
