# Keeps the memory of large results that have been dropped, for the next results of the same size.
#
# malloc gives large blocks back to the system, which must then map and clear every page again. For a video's
# frames that takes longer than computing them.

from cpython.buffer cimport PyBuffer_FillInfo
from cpython.ref cimport Py_DECREF

cdef enum:
    SMALLEST_RECYCLED = 131072  # malloc keeps smaller blocks by itself.
    RECYCLED_BYTES = 67108864
    RECYCLED_BLOCKS = 16
    NOTED_LENGTHS = 32


@cython.final
@cython.internal
@cython.no_gc
cdef class Recycler:
    """Holds blocks, which are arrays of bytes, with the oldest first.

    Its critical sections allocate and free nothing, since that could drop a Lease, which would call `keep`.
    """

    cdef PyObject *blocks[RECYCLED_BLOCKS]
    cdef Py_ssize_t lengths[RECYCLED_BLOCKS]
    cdef Py_ssize_t count, nbytes
    cdef Py_ssize_t noted[NOTED_LENGTHS]  # These lengths were the last new ones to be asked for.
    cdef size_t next_note

    cdef bint wants(self, Py_ssize_t length) noexcept:
        """Says whether to recycle a length. It must have come before, since a data loader's seldom repeat."""
        if not SMALLEST_RECYCLED <= length <= RECYCLED_BYTES:
            return False
        with cython.critical_section(self):
            for at in range(NOTED_LENGTHS):
                if self.noted[at] == length:
                    return True
            self.noted[self.next_note % NOTED_LENGTHS] = length
            self.next_note += 1
        return False

    cdef PyObject *remove(self, Py_ssize_t at) noexcept:
        """Returns the recycler's own reference to that block. The caller holds the critical section."""
        cdef PyObject *block = self.blocks[at]
        self.count -= 1
        self.nbytes -= self.lengths[at]
        for later in range(at, self.count):
            self.blocks[later], self.lengths[later] = self.blocks[later + 1], self.lengths[later + 1]
        return block

    cdef object take(self, Py_ssize_t length):
        """Returns the newest block of that length, which is the likeliest to be in cache, or else None."""
        cdef PyObject *found = NULL
        with cython.critical_section(self):
            for at in range(self.count - 1, -1, -1):
                if self.lengths[at] == length:
                    found = self.remove(at)
                    break
        if found == NULL:
            return None
        block = <object>found
        Py_DECREF(block)
        return block

    cdef void keep(self, block, Py_ssize_t length) noexcept:
        cdef PyObject *oldest
        while True:
            with cython.critical_section(self):
                if self.count < RECYCLED_BLOCKS and self.nbytes + length <= RECYCLED_BYTES:
                    Py_INCREF(block)
                    self.blocks[self.count], self.lengths[self.count] = <PyObject *>block, length
                    self.count += 1
                    self.nbytes += length
                    return
                oldest = self.remove(0)
            Py_DECREF(<object>oldest)


cdef Recycler recycler = Recycler()


def free_recycled():
    """Frees the blocks that are kept, so that a test for leaks does not count them."""
    while recycler.count:
        recycler.take(recycler.lengths[0])


@cython.final
@cython.internal
@cython.no_gc
cdef class Lease:
    """The base of a result. When the result and its views are gone, it hands its block to the recycler."""

    cdef Recycler recycler
    cdef object block
    cdef Py_ssize_t length

    def __getbuffer__(self, Py_buffer *buffer, int flags):
        # NumPy asks for this before it makes a read-only result writable again.
        PyBuffer_FillInfo(buffer, self, data_of(self.block), self.length, False, flags)

    def __dealloc__(self):
        if self.block is not None:
            self.recycler.keep(self.block, self.length)


cdef object new_bytes(Py_ssize_t length, char **data):
    """Allocates that many bytes, sets their address, and returns the object that owns them."""
    cdef bint is_recycled = recycler.wants(length)
    block = recycler.take(length) if is_recycled else None
    if block is None:
        block = array_at(NULL, 1, &length, NULL, UINT8)
    data[0] = data_of(block)
    if not is_recycled:
        return block
    cdef Lease lease = Lease.__new__(Lease)
    lease.recycler, lease.block, lease.length = recycler, block, length
    return lease
