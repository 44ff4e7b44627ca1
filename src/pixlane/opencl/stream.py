"""A command queue with its memory pool, used in order."""

import functools
import threading
import weakref
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array
from pyopencl.tools import ImmediateAllocator, MemoryPool, PooledBuffer

from .._core.dtypes import UINT8, DType
from .._core.forks import refuse_inherited_opencl
from .._core.hardware import Device, DeviceError, check_size
from .._gpu.programs import Variant
from .._gpu.stream import Stream
from .._gpu.views import View
from .._native import DeviceView
from . import drivers, programs, transfers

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
_streams: "weakref.WeakValueDictionary[int, Queue]" = weakref.WeakValueDictionary()


def shallow_copy(original: T) -> T:
    """Copies an object in a fifth of the time that copy.copy takes."""
    made = object.__new__(type(original))
    vars(made).update(vars(original))
    return made


class Queue(Stream):
    """A command queue and its memory pool.

    Commands run in order, even on an out-of-order queue, so the pool can hand a freed block out again at
    once.
    """

    backend = "opencl"

    def __init__(self, queue: cl.CommandQueue) -> None:
        self.queue, self.context, self.handle = queue, queue.context, queue.device
        self.device, self.limits_loops = drivers.describe(self.handle), drivers.limits_loops(self.handle)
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
        self.last_launch: cl.Event | None = None  # This and the next belong to the call that is under way.
        self.other_queues: list[cl.CommandQueue] = []
        self.clear_flags: list[cl.Buffer] = []
        self.staging: list[Any] = []  # These are the pinned buffers of transfers.py.
        _streams[id(self)] = self

    def __enter__(self) -> None:
        refuse_inherited_opencl()
        self.lock.acquire()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.last_launch, self.other_queues = None, []
        self.lock.release()
        if isinstance(error, cl.Error):
            cause = "is out of memory" if isinstance(error, cl.MemoryError) else "failed"
            raise DeviceError(f"{self.device.name} {cause}: {error}") from error

    def admit(self, inputs: Sequence[Array], outs: Sequence[Array]) -> None:
        """The stream waits for the arrays' events, and for the other queues that they are on."""
        events = []
        for array in (*inputs, *outs):
            if array.queue is not self.queue:
                if array.context != self.context:
                    raise DeviceError(
                        "device arrays must belong to the context of the queue that runs the job"
                    )
                if array.queue is not None and array.queue != self.queue:
                    self.wait_for([cl.enqueue_marker(array.queue)])
                    self.other_queues.append(array.queue)
            if isinstance(array.base_data, cl.SVMPointer):
                raise DeviceError("a device array must be backed by a buffer, got shared virtual memory")
            if not array.dtype.isnative:
                raise TypeError(f"a device array must be in this machine's byte order, got {array.dtype}")
            events += array.events
        self.wait_for(events)
        _check_access("an input must be readable", inputs, "WRITE_ONLY")
        _check_access("out must be writable", outs, "READ_ONLY")

    def deliver(self, results: Sequence[Array]) -> Sequence[Array]:
        """The last launch becomes the only event of each result, since it follows their earlier ones.

        The arrays' other queues wait too, so that they cannot change or reuse an array that is still needed.
        """
        if event := self.last_launch:
            for result in results:
                result.events[:] = (event,)
            self.note(event)
            markers = [cl.enqueue_marker(self.queue) for _ in self.other_queues]
            self.queue.flush()
            for queue in self.other_queues:
                cl.enqueue_barrier(queue, wait_for=[markers.pop()])
        return results

    def kernel(self, variant: Variant) -> "_Kernel":
        return _Kernel(self, programs.built(self.context, self.handle, variant))

    def location(self, view: View) -> tuple[int, int]:
        data = view.base_data
        if type(data) is PooledBuffer or (parent := data.associated_memobject) is None:
            return data.int_ptr, view.offset
        return parent.int_ptr, data.offset + view.offset

    def address(self, view: View) -> int:
        """The driver aligns its own buffers for any pack, but one over host memory may start anywhere."""
        data = view.base_data
        if type(data) is PooledBuffer or not data.flags & cl.mem_flags.USE_HOST_PTR:
            return view.offset
        return int(data.get_host_array((1,), UINT8).ctypes.data) + view.offset

    def upload(self, hosts: Sequence[NDArray[Any]]) -> Sequence[Array]:
        return transfers.upload_together(self, hosts)

    def upload_bytes(self, host: NDArray[np.uint8], spare: DeviceView | None = None) -> DeviceView:
        return transfers.upload_bytes(self, host, spare)

    def download(self, array: Any, host: NDArray[Any]) -> NDArray[Any]:
        transfers.download(self, array, host)
        del array  # Its block is idle from now on, if the caller has let go of it too.
        self.trim()
        return host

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
        check_size(self.device, values.nbytes)
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self.context, flags, hostbuf=values.tobytes())

    def take_flag(self) -> cl.Buffer:
        if self.clear_flags:
            return self.clear_flags.pop()
        return cl.Buffer(
            self.context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=bytearray(4)
        )

    def is_set(self, flag: cl.Buffer) -> bool:
        """A flag that is still clear is kept for reuse."""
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


class _Kernel:
    def __init__(self, stream: Queue, program: programs.Program) -> None:
        self.stream, self.program, self.group_size = stream, program, program.group_size

    def __call__(self, groups: int, arguments: list[Any]) -> None:
        stream, size = self.stream, self.group_size
        with self.program.lock:
            stream.last_launch = self.program.kernel(stream.in_order(), (groups * size,), (size,), *arguments)


def _check_access(rule: str, arrays: Sequence[Any], forbidden: str) -> None:
    flag = getattr(cl.mem_flags, forbidden)
    if any(
        buffer.flags & flag for buffer in {id(x.base_data): x.base_data for x in arrays if x.size}.values()
    ):
        raise ValueError(f"{rule}, got an array whose buffer is {forbidden}")


stream_of = functools.lru_cache(CACHED_STREAMS)(Queue)
# Each context is kept beside its queue, because on Intel's runtime a queue does not keep its context alive.
_own_queues: dict[Device, tuple[cl.Context, cl.CommandQueue]] = {}


def live_streams() -> list[Queue]:
    """Returns every stream, including those that have left the cache but that a task still holds."""
    return [stream for reference in _streams.valuerefs() if (stream := reference())]


def own_queue(device: Device) -> cl.CommandQueue:
    """Returns the queue that pixlane uses for a device, which it makes on first use."""
    if device not in _own_queues:
        context = cl.Context([drivers.found()[device]])
        # If threads race to get here, they all take the first one's queue.
        _own_queues.setdefault(device, (context, cl.CommandQueue(context)))
    return _own_queues[device][1]
