# The images of one call on a device, as px_pack takes them.

@cython.final
cdef class ImagePacker:
    """Describes each item of a plan's result: as one image, or as the three planes of a frame.

    `runs` cuts the items into launches, each a list of: its resampling, its first item, its first image, how
    many items it has, and exactly `most_buffers` buffers or Nones.
    """

    cdef c.px_packing_job *jobs
    cdef Py_ssize_t count, items, most_buffers, used_buffers
    cdef object plan  # which owns all that the jobs point to
    cdef readonly list runs

    def __init__(self, plan, planes, Py_ssize_t items, Py_ssize_t most_buffers):
        cdef tuple inputs = plan.inputs, shape, strides, axes
        cdef bint box_each = plan.boxes is not None and plan.boxes.ndim == 2, one_for_all = plan.one_for_all
        cdef const double *boxes = <const double *>data_of(plan.boxes)
        cdef c.px_packing_job job
        cdef Resampling resampling
        cdef Py_ssize_t item, count, depth, at, read = 0
        cdef int64_t item_stride
        self.plan, self.runs, self.most_buffers = plan, [], most_buffers
        self.jobs = <c.px_packing_job *>allocated(PyMem_Calloc(items, 3 * sizeof(job)))
        for nth, resampling in enumerate(plan.resamplings):
            depth = 1 if resampling.colours is None else 3
            axes, shape = LAYOUT_AXES["HW" if depth == 3 else inputs[nth].layout], planes[read].shape
            count, read = items if one_for_all else shape[0] if axes[N] == 0 else 1, read + depth
            if not count or (axes[N] == 0 and not shape[0]):
                continue
            self.join_run(resampling, count, depth)
            job.resampling, job.height, job.width = &resampling.spec, shape[axes[H]], shape[axes[W]]
            for at in range(depth):
                plane = planes[read - depth + at]
                strides, job.is_chroma = plane.strides, at > 0 and resampling.colours.conversion != "luma"
                item_stride = 0 if one_for_all else strides[0]
                job.source = c.px_packed_source(
                    self.number_of(plane.base_data), plane.offset, strides[axes[C]] if axes[C] >= 0 else 0,
                    strides[axes[H]], strides[axes[W]]
                )
                for item in range(count):
                    job.box = boxes + 4 * (self.items + item) if box_each else boxes
                    self.jobs[self.count + item * depth + at] = job
                    job.source.start += item_stride
            self.items, self.count = self.items + count, self.count + count * depth

    def __dealloc__(self):
        PyMem_Free(self.jobs)

    cdef int join_run(self, resampling, Py_ssize_t items, Py_ssize_t buffers) except -1:
        cdef bint is_full = self.used_buffers + buffers > self.most_buffers
        if is_full or not self.runs or self.runs[-1][0] is not resampling:
            self.runs.append([resampling, self.items, self.count, 0, [None] * self.most_buffers])
            self.used_buffers = 0
        self.runs[-1][3] += items
        return 0

    cdef int64_t number_of(self, data) except -1:
        """Among the buffers of the last run, which has room for it."""
        cdef list buffers = self.runs[-1][4]
        for number in range(self.used_buffers):
            if buffers[number] is data:
                return number
        buffers[self.used_buffers] = data
        self.used_buffers += 1
        return self.used_buffers - 1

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
