# The launch of a kernel on a GPU, which would take longer in Python than a small kernel runs.

cdef enum:
    MOST_ARGUMENTS = 64
    MOST_ARGUMENT_WORDS = 512  # CUDA allows 4,096 bytes.


cdef class Launcher:
    """The base class of Launch. A call enqueues the kernel.

    The kernel's arguments are each view's buffer and offset, the tables, `others`, and then the job. If
    `size` is given, it replaces the work's own.
    """

    cdef object kernel
    cdef list tables
    cdef bytes job
    cdef int64_t size, items_in_group

    def __init__(self, kernel, list tables not None, bytes job not None, size, items_in_group):
        self.kernel, self.tables, self.job = kernel, tables, job
        self.size, self.items_in_group = size, items_in_group

    def __call__(self, views, others=(), int64_t size=0):
        cdef list arguments = self.first_arguments(views)
        for other in others:
            arguments.append(other)
        self.enqueue(arguments, size or self.size)

    cdef list first_arguments(self, views):
        cdef list arguments = []
        for view in views:
            arguments.append(view.base_data)
            arguments.append(view.offset)
        for table in self.tables:
            arguments.append(table)
        return arguments

    cpdef enqueue(self, list arguments, int64_t size):
        """`arguments` lacks only the job."""
        groups = (size + self.items_in_group - 1) // self.items_in_group
        arguments.append(self.job)
        if type(self.kernel) is CudaKernel:
            (<CudaKernel>self.kernel).enqueue(groups, arguments)
        else:
            self.kernel(groups, arguments)


@cython.final
cdef class CudaKernel:
    """The `Kernel` of a CUDA stream. `launch` is cuLaunchKernel, and `check` raises for its status."""

    cdef object launch, check, function, stream
    cdef readonly object group_size

    def __init__(self, launch, check, function, group_size, stream):
        self.launch, self.check, self.function = launch, check, function
        self.group_size, self.stream = group_size, stream

    def __call__(self, groups, list arguments not None):
        self.enqueue(groups, arguments)

    cdef int enqueue(self, groups, list arguments) except -1:
        """An argument is a Pointer, an int or None, but the last is bytes. The driver copies them all."""
        cdef uint64_t words[MOST_ARGUMENT_WORDS]
        cdef void *pointers[MOST_ARGUMENTS]
        cdef Py_ssize_t at, last = len(arguments) - 1
        cdef bytes job = arguments[last]
        if last >= MOST_ARGUMENTS or 8 * last + len(job) > 8 * MOST_ARGUMENT_WORDS:
            raise ValueError("the kernel has more arguments than CUDA allows")
        for at in range(last):
            argument, pointers[at] = arguments[at], &words[at]
            if type(argument) is Pointer:
                words[at] = (<Pointer>argument).address
            else:
                words[at] = 0 if argument is None else <uint64_t><int64_t>argument
        memcpy(&words[last], <const char *>job, len(job))
        pointers[last] = &words[last]
        address = <size_t>&pointers[0]
        returned = self.launch(self.function, groups, 1, 1, self.group_size, 1, 1, 0, self.stream, address, 0)
        if returned[0]:
            self.check(returned)
        return 0
