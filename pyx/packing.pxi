# The images of one call on a device, as px_pack takes them.

@cython.final
cdef class ImageGroup:
    """Consecutive items of the result that one launch makes. They share a resampling and a few buffers."""

    cdef readonly Resampling resampling
    cdef readonly Py_ssize_t first_item, first_image, items
    cdef readonly list buffers

    cdef int64_t index_of(self, buffer) except -1:
        """The buffer's place in `buffers`, where it is added if it is new."""
        for at in range(len(self.buffers)):
            if self.buffers[at] is buffer:
                return at
        self.buffers.append(buffer)
        return len(self.buffers) - 1


@cython.final
cdef class ImagePacker:
    """Describes each item of a call's result: as one image, or as the three planes of a frame.

    `planes` has a view of device memory for each input, or three for a frame with colours to convert.
    """

    cdef c.px_packing_job *jobs
    cdef Py_ssize_t images, items, most_buffers
    cdef object plan, boxes  # These own all that the jobs point to.
    cdef readonly list groups

    def __init__(self, ResampleRunner runner, planes, boxes, Py_ssize_t items, Py_ssize_t most_buffers):
        cdef ImageSpec source
        cdef Resampling resampling
        cdef Py_ssize_t first = 0, depth, count
        self.plan, self.boxes, self.groups, self.most_buffers = runner.plan, boxes, [], most_buffers
        self.jobs = <c.px_packing_job *>allocated(PyMem_Calloc(items, 3 * sizeof(c.px_packing_job)))
        for source, resampling in zip(runner.sources, runner.resamplings):
            depth, count = 1 if resampling.colours is None else 3, runner.items_from(source, items)
            if count:
                self.add(resampling, source, planes[first:first + depth], count)
            first += depth

    def __dealloc__(self):
        PyMem_Free(self.jobs)

    cdef int add(self, Resampling resampling, ImageSpec source, planes, Py_ssize_t items) except -1:
        cdef Py_ssize_t depth = len(planes), at, item
        cdef ImageGroup group = self.group_for(resampling, depth)
        cdef const double *boxes = <const double *>data_of(self.boxes)
        cdef tuple shape = planes[0].shape, strides
        cdef c.px_packing_job job
        cdef int rows = source.axes[H], channels = source.axes[C] if depth == 1 else -1
        cdef int64_t item_stride
        job.resampling, job.height, job.width = &resampling.spec, shape[rows], shape[rows + 1]
        for at, plane in enumerate(planes):
            strides, job.is_chroma = plane.strides, at > 0 and resampling.colours.conversion != "luma"
            item_stride = strides[0] if source.lengths[N] > 1 else 0
            job.source = c.px_packed_source(
                group.index_of(plane.base_data), plane.offset, strides[channels] if channels >= 0 else 0,
                strides[rows], strides[rows + 1]
            )
            for item in range(items):
                job.box = boxes + 4 * (self.items + item) if is_box_list(self.boxes) else boxes
                self.jobs[self.images + item * depth + at] = job
                job.source.start += item_stride
        group.items += items
        self.items, self.images = self.items + items, self.images + items * depth
        return 0

    cdef ImageGroup group_for(self, Resampling resampling, Py_ssize_t buffers):
        """The last group if it has that resampling and room for so many more buffers, and else a new one."""
        cdef ImageGroup group = self.groups[-1] if self.groups else None
        has_room = group is not None and len(group.buffers) + buffers <= self.most_buffers
        if not has_room or group.resampling is not resampling:
            group = ImageGroup.__new__(ImageGroup)
            group.resampling, group.buffers = resampling, []
            group.first_item, group.first_image = self.items, self.images
            self.groups.append(group)
        return group

    @property
    def key(self):
        """Two packers of one runner pack the same bytes if their keys are equal."""
        cdef Py_ssize_t at
        key = bytearray(<bytes>(<const char *>self.jobs)[:self.images * sizeof(c.px_packing_job)])
        for at in range(self.images):
            (<c.px_packing_job *><char *>key)[at].box = NULL  # Boxes are compared by their values.
        return key if self.boxes is None else key + self.boxes.tobytes()

    def pack(self, upload):
        """Returns what `upload` makes of the packed bytes, which last only while it runs."""
        cdef size_t nbytes = 0
        cdef void *block
        with nogil:
            block = c.px_pack(self.jobs, self.images, &nbytes)
        cdef Py_ssize_t length = nbytes
        try:
            return upload(array_at(allocated(block), 1, &length, NULL, UINT8))
        finally:
            c.px_packed_free(block)
