"""The memory that pixlane allocates itself for a GPU. Callers make that GPU's context current."""

import ctypes
import functools
import threading
import weakref
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from cuda.bindings import driver as cu
from numpy.typing import NDArray

from .._core.dlpack import DEFAULT_STREAM
from .._native import Pointer
from .status import checked

# The pool keeps up to this many bytes for reuse, and gives the rest back whenever the host waits for the GPU.
KEPT_BYTES = 256 << 20
# Pinned memory cannot be paged out, so it is limited. If every piece is in use, the host waits for one.
PIECE_BYTES, MOST_PIECES = 1 << 20, 256


def _new_event() -> Any:
    return checked(cu.cuEventCreate(cu.CUevent_flags.CU_EVENT_DISABLE_TIMING))


class _Allocation:
    """The owner of a block of the pool."""


class Pool:
    """Device memory for the arrays whose library has no allocator that pixlane knows.

    A library that took a block by DLPack may use it on any stream, so it can be freed only after a fence. It
    may be dropped at any time, though, and a fence would spoil a graph that is being captured. So dropping a
    block only notes it, and the next fence frees it.
    """

    def __init__(self, context: Any, ordinal: int) -> None:
        self.context, self.ordinal, self.dropped = context, ordinal, deque[int]()
        self.lock = threading.Lock()

    @property
    def is_started(self) -> bool:
        return "handle" in vars(self)

    @functools.cached_property
    def event(self) -> Any:
        return _new_event()

    @functools.cached_property
    def handle(self) -> Any:
        options = cu.CUmemPoolProps()
        options.allocType = cu.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
        options.location.type = cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
        options.location.id = self.ordinal
        pool = checked(cu.cuMemPoolCreate(options))
        threshold = cu.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        checked(cu.cuMemPoolSetAttribute(pool, threshold, cu.cuuint64_t(KEPT_BYTES)))
        return pool

    def allocate(self, nbytes: int) -> tuple[object, int]:
        """Returns the owner and the address of a block, for use on the default stream."""
        address = int(checked(cu.cuMemAllocFromPoolAsync(max(nbytes, 1), self.handle, DEFAULT_STREAM)))
        weakref.finalize(owner := _Allocation(), self.dropped.append, address).atexit = False
        return owner, address

    def fence(self) -> None:
        """Makes all later work on the GPU, on any stream, follow all earlier work. The host does not wait."""
        with self.lock:
            count = len(self.dropped)  # A block that is dropped after this may be in use after the fence.
            checked(cu.cuCtxRecordEvent(self.context, self.event))
            checked(cu.cuCtxWaitEvent(self.context, self.event))
            for _ in range(count):
                checked(cu.cuMemFreeAsync(self.dropped.popleft(), DEFAULT_STREAM))

    def release(self) -> None:
        """Gives back all idle blocks. The driver counts a block as idle only once the host has waited."""
        if self.is_started:
            self.fence()
            checked(cu.cuStreamSynchronize(DEFAULT_STREAM))
            checked(cu.cuMemPoolTrimTo(self.handle, 0))


class _Piece(NamedTuple):
    address: int
    event: Any  # This follows the last upload from the piece.


class PinnedMemory:
    """Host memory that the GPU reads and writes by itself, so that the host need not wait for a stream."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.pieces: deque[_Piece] = deque()  # The one that was used longest ago is first.
        self.flags: list[Pointer] = []

    def upload(self, target: int, host: NDArray[np.uint8], stream: Any) -> None:
        """Enqueues a copy of the bytes, which the caller may change at once."""
        for start in range(0, len(host), PIECE_BYTES):
            part = np.ascontiguousarray(host[start : start + PIECE_BYTES])
            with self.lock:
                self.pieces.append(piece := self._idle_piece())
                ctypes.memmove(piece.address, part.ctypes.data, len(part))
                checked(cu.cuMemcpyHtoDAsync(target + start, piece.address, len(part), stream))
                checked(cu.cuEventRecord(piece.event, stream))

    def _idle_piece(self) -> _Piece:
        """Takes a piece out of `pieces`, or else makes one."""
        for piece in self.pieces:
            if not cu.cuEventQuery(piece.event)[0]:
                self.pieces.remove(piece)
                return piece
        if len(self.pieces) < MOST_PIECES:
            return _Piece(int(checked(cu.cuMemHostAlloc(PIECE_BYTES, 0))), _new_event())
        checked(cu.cuEventSynchronize(self.pieces[0].event))
        return self.pieces.popleft()

    def take_flag(self) -> Pointer:
        """Returns a zeroed word. With unified addressing, a kernel reaches it by the host's address."""
        with self.lock:
            if self.flags:
                flag = self.flags.pop()
            else:
                address = int(checked(cu.cuMemHostAlloc(4, cu.CU_MEMHOSTALLOC_DEVICEMAP)))
                flag = Pointer(ctypes.c_int.from_address(address), address)
        flag.owner.value = 0
        return flag

    def return_flag(self, flag: Pointer) -> bool:
        """Says whether the flag is set, and keeps it for reuse. No kernel may still be using it."""
        is_set = bool(flag.owner.value)
        self.flags.append(flag)
        return is_set

    def release(self) -> None:
        """Frees the pieces, after their uploads."""
        with self.lock:
            while self.pieces:
                piece = self.pieces.pop()
                checked(cu.cuEventSynchronize(piece.event))
                checked(cu.cuMemFreeHost(piece.address))
                checked(cu.cuEventDestroy(piece.event))
