# The steps of a call on a GPU that would take longer in Python than its kernel does.

cdef enum:
    MOST_ARGUMENTS = 64
    MOST_ARGUMENT_WORDS = 512  # CUDA allows 4,096 bytes.


@cython.final
cdef class ArgumentBlock:
    """A kernel's arguments, in the form that cuLaunchKernel takes: an array of pointers to their values."""

    cdef uint64_t words[MOST_ARGUMENT_WORDS]
    cdef void *pointers[MOST_ARGUMENTS]

    def filled(self, list arguments):
        """Returns the address of that array. An argument is an int or None, but the last is bytes."""
        cdef Py_ssize_t at, last = len(arguments) - 1
        cdef bytes job = arguments[last]
        if last >= MOST_ARGUMENTS or 8 * last + len(job) > 8 * MOST_ARGUMENT_WORDS:
            raise ValueError("the kernel has more arguments than CUDA allows")
        for at in range(last):
            self.words[at] = 0 if arguments[at] is None else <int64_t>arguments[at]
            self.pointers[at] = &self.words[at]
        memcpy(&self.words[last], <const char *>job, len(job))
        self.pointers[last] = &self.words[last]
        return <size_t>&self.pointers[0]


def device_planes(view_type, StoredImage frame not None, bint as_stored):
    """Returns each plane of a frame on a device as a `view_type`, which is a named tuple."""
    new, views = tuple.__new__, []
    for at, offset, shape, strides in frame._layout.stored_planes if as_stored else frame._layout.planes:
        array = frame._arrays[at]
        views.append(new(view_type, (array.base_data, array.offset + offset, shape, strides, array.dtype)))
    return views
