"""A command queue with its memory pool, used in order."""

import functools
import threading
import weakref
from collections.abc import Sequence
from typing import Any, TypeVar

import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array
from pyopencl.tools import ImmediateAllocator, MemoryPool

from .._core.dtypes import DType
from .._core.hardware import Device, check_size
from . import drivers

T = TypeVar("T")

CACHED_STREAMS, CACHED_SHAPES = 16, 256
# The pool may keep unused blocks that add up to this share of the device's memory.
IDLE_SHARE = 1 / 4
# A device that shares memory may report all of the host's, which other programs need, so it keeps less.
MOST_IDLE_SHARED_BYTES = 64 << 20
NOTED_EVENTS = 256

# Each queue has a lock, because NVIDIA's driver can crash when threads use one queue at once. The locks are
# kept by the queue's address, since a queue gets a second stream if its first one leaves the cache.
_queue_locks: dict[int, Any] = {}
_streams: "weakref.WeakValueDictionary[int, Stream]" = weakref.WeakValueDictionary()


def shallow_copy(original: T) -> T:
    """Copies an object in a fifth of the time that copy.copy takes."""
    made = object.__new__(type(original))
    vars(made).update(vars(original))
    return made


class Stream:
    """A command queue and its memory pool. Callers must hold `lock`.

    Commands run in order, even on an out-of-order queue, so the pool can hand a freed block out again at
    once.
    """

    def __init__(self, queue: cl.CommandQueue) -> None:
        self.queue, self.context, self.handle = queue, queue.context, queue.device
        self.device = drivers.describe(self.handle)
        self.lock = _queue_locks.setdefault(queue.int_ptr, threading.RLock())
        self.needs_barriers = bool(
            queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        )
        self.flags = cl.mem_flags.READ_WRITE | (
            cl.mem_flags.ALLOC_HOST_PTR if self.device.shares_memory else 0
        )
        self.pool = MemoryPool(ImmediateAllocator(queue, self.flags))
        self.most_idle = int(self.handle.global_mem_size * IDLE_SHARE)
        if self.device.shares_memory:
            self.most_idle = min(self.most_idle, MOST_IDLE_SHARED_BYTES)
        with self.lock:
            blank = functools.partial(Array, queue, data=self.allocate(1))
        # `empty` copies one of these template arrays and gives the copy memory of its own, which takes a
        # tenth of the time of Array's constructor.
        self.blank = functools.lru_cache(CACHED_SHAPES)(blank)
        self.followed: dict[int, cl.Event] = {}  # Later commands already wait for these events.
        self.clear_flags: list[cl.Buffer] = []
        self.staging: list[Any] = []  # These are the pinned buffers of transfers.py.
        _streams[id(self)] = self

    def allocate(self, nbytes: int) -> Any:
        check_size(self.device, nbytes)
        # The pool rounds a size up by as much as an eighth. A block that could then be too large bypasses it.
        if nbytes * 9 // 8 > min(self.device.largest_allocation, self.most_idle):
            return cl.Buffer(self.context, self.flags, nbytes)
        self.trim()
        return self.pool.allocate(nbytes)

    def trim(self) -> None:
        """Frees the pool's unused blocks if they pass the limit."""
        if self.pool.managed_bytes - self.pool.active_bytes > self.most_idle:
            self.pool.free_held()

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        array = shallow_copy(self.blank(shape, dtype))
        array.base_data, array.events = self.allocate(array.nbytes) if array.nbytes else None, []
        return array

    def constant(self, values: NDArray[Any]) -> cl.Buffer:
        """Returns a read-only buffer that holds a copy of the values."""
        check_size(self.device, values.nbytes)
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self.context, flags, hostbuf=values.tobytes())

    def take_flag(self) -> cl.Buffer:
        """Returns a zeroed word in which a kernel can report a fault. Pass it to `is_set` afterwards."""
        if self.clear_flags:
            return self.clear_flags.pop()
        return cl.Buffer(
            self.context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=bytearray(4)
        )

    def is_set(self, flag: cl.Buffer) -> bool:
        """Waits for all earlier commands, and reads the flag. One that is still clear is kept for reuse."""
        word = bytearray(4)
        cl.enqueue_copy(self.in_order(), word, flag)
        if not any(word):
            self.clear_flags.append(flag)
        return any(word)

    def in_order(self) -> cl.CommandQueue:
        """Returns the queue, ready for a command that must follow all earlier ones."""
        if self.needs_barriers:
            cl.enqueue_barrier(self.queue)
        return self.queue

    def wait_for(self, events: Sequence[cl.Event]) -> None:
        """Makes later commands wait for the events, as they do anyway for those of this queue."""
        for event in events:
            if id(event) not in self.followed:
                queue: Any = event.get_info(cl.event_info.COMMAND_QUEUE)
                if queue is not None and queue != self.queue:
                    queue.flush()
                cl.enqueue_barrier(self.queue, wait_for=[event])
                self.note(event)

    def note(self, event: cl.Event) -> None:
        """Remembers that later commands follow the event, which is quicker than asking the driver."""
        if len(self.followed) >= NOTED_EVENTS:
            self.followed = {}
        self.followed[id(event)] = event

    def deliver(self, results: Sequence[Array], event: cl.Event) -> None:
        """Ends a call by making `event` the only event of each result, and flushing the queue.

        The results' earlier events can be dropped, since this one follows them.
        """
        for result in results:
            result.events[:] = (event,)
        self.note(event)
        self.queue.flush()

    def wait_for_queue(self, other: cl.CommandQueue) -> None:
        """Makes later commands wait for all that is on the other queue now."""
        self.wait_for([cl.enqueue_marker(other)])

    def make_queue_wait(self, other: cl.CommandQueue) -> None:
        """Keeps the other queue from changing or reusing its arrays until this stream is done with them."""
        marker = cl.enqueue_marker(self.queue)
        self.queue.flush()
        cl.enqueue_barrier(other, wait_for=[marker])


stream_of = functools.lru_cache(CACHED_STREAMS)(Stream)
# Each context is kept beside its queue, because on Intel's runtime a queue does not keep its context alive.
_own_queues: dict[Device, tuple[cl.Context, cl.CommandQueue]] = {}


def live_streams() -> list[Stream]:
    """Returns every stream, including those that have left the cache but that a task still holds."""
    return [stream for reference in _streams.valuerefs() if (stream := reference())]


def own_queue(device: Device) -> cl.CommandQueue:
    """Returns the queue that pixlane uses for a device, which it makes on first use."""
    if device not in _own_queues:
        context = cl.Context([drivers.found()[device]])
        # If threads race to get here, they all take the first one's queue.
        _own_queues.setdefault(device, (context, cl.CommandQueue(context)))
    return _own_queues[device][1]
