# The images of one call on a device, as px_pack takes them.

@cython.final
cdef class ImagePacker:
    """Describes each item of a plan's result. The device arrays may differ from the plan's in their sizes.

    `runs` cuts the items into launches, each a list of: its resampling, its first item, how many it has, and
    exactly `most_buffers` buffers or Nones.
    """

    cdef c.px_packing_job *jobs
    cdef Py_ssize_t count, most_buffers
    cdef object plan  # which owns all that the jobs point to
    cdef readonly list runs

    def __init__(self, plan, arrays, Py_ssize_t items, Py_ssize_t most_buffers):
        cdef tuple inputs = plan.inputs, resamplings = plan.resamplings, shape, strides, axes
        cdef bint box_each = plan.boxes is not None and plan.boxes.ndim == 2, one_for_all = plan.one_for_all
        cdef const double *boxes = <const double *>data_of(plan.boxes)
        cdef c.px_packing_job *first
        cdef Py_ssize_t item, count
        cdef int64_t item_stride
        self.plan, self.runs, self.most_buffers = plan, [], most_buffers
        self.jobs = <c.px_packing_job *>allocated(PyMem_Calloc(items, sizeof(c.px_packing_job)))
        for at, array in enumerate(arrays):
            axes, shape, strides = LAYOUT_AXES[inputs[at].layout], array.shape, array.strides
            if not (count := shape[0] if axes[N] == 0 else 1):
                continue
            count, item_stride = (items, 0) if one_for_all else (count, strides[0])
            first = self.jobs + self.count
            first.resampling = &(<Resampling>resamplings[at]).spec
            first.height, first.width = shape[axes[H]], shape[axes[W]]
            first.source = c.px_packed_source(
                self.join_run(resamplings[at], array.base_data, count), array.offset,
                strides[axes[C]] if axes[C] >= 0 else 0, strides[axes[H]], strides[axes[W]]
            )
            for item in range(count):
                first[item] = first[0]
                first[item].source.start += item * item_stride
                first[item].box = boxes + 4 * (self.count + item) if box_each else boxes
            self.count += count

    def __dealloc__(self):
        PyMem_Free(self.jobs)

    cdef int64_t join_run(self, resampling, data, Py_ssize_t count) except -1:
        """Adds items to the last run, or to a new one. Returns the number of their buffer in it."""
        cdef list run = self.runs[-1] if self.runs else [None], buffers
        if run[0] is resampling:
            buffers = run[3]
            for number in range(self.most_buffers):
                if buffers[number] is data or buffers[number] is None:
                    buffers[number], run[2] = data, run[2] + count
                    return number
        self.runs.append([resampling, self.count, count, [data] + [None] * (self.most_buffers - 1)])
        return 0

    @property
    def key(self):
        """Equal for two packers of one plan if they pack the same."""
        return <bytes>(<const char *>self.jobs)[:self.count * sizeof(c.px_packing_job)]

    def pack(self, upload):
        """What `upload` makes of the packed bytes, which last only while it runs."""
        cdef size_t nbytes = 0
        cdef void *block
        with nogil:
            block = c.px_pack(self.jobs, self.count, &nbytes)
        cdef Py_ssize_t length = nbytes
        try:
            return upload(array_at(allocated(block), 1, &length, NULL, UINT8))
        finally:
            c.px_packed_free(block)


def only_moves(Resampling resampling):
    return resampling.spec.filter.interpolation == INTERPOLATION["nearest"]
