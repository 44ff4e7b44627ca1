# The images of one call on a device, as px_packing_new takes them.

LOCAL_BYTES = c.PX_LOCAL_BYTES
cdef dict PACKING_USE = {"items": c.PX_FOR_ITEMS, "whole": c.PX_FOR_WHOLE, "pixels": c.PX_FOR_PIXELS}


@cython.final
cdef class ImageGroup:
    """Consecutive items of the result that one launch makes. They share a resampling and a few buffers."""

    cdef c.px_packing_job job
    cdef c.px_packing *packing
    cdef readonly Resampling resampling
    cdef readonly Py_ssize_t first_item, items
    cdef readonly int64_t reach  # No input spans more bytes than this.
    cdef readonly list buffers
    cdef readonly object first_plane  # This view lies in the first of the buffers.

    def __dealloc__(self):
        c.px_packing_free(self.packing)

    def arguments(self, PackedGroup packed, block, size, Py_ssize_t most_buffers):
        """The kernel's arguments between its tables and its Job. `size` is that of the launch."""
        cdef list given = [block.base_data, block.offset + packed.start, self.first_item]
        given.append(packed.summary.tiles or size)
        for at in range(1, most_buffers):
            given.append(self.buffers[at] if at < len(self.buffers) else None)
        return given

    cdef int64_t index_of(self, buffer) except -1:
        """The buffer's place in `buffers`, where it is added if it is new."""
        for at in range(len(self.buffers)):
            if self.buffers[at] is buffer:
                return at
        self.buffers.append(buffer)
        return len(self.buffers) - 1


@cython.final
@cython.no_gc
cdef class PackedGroup:
    """What became of a group. Its records begin at byte `start` of the block."""

    cdef c.px_packed_summary summary
    cdef readonly Py_ssize_t start
    cdef readonly bytes kind  # This is the px_packed_kind, which is quick to compare. `kind_fields` reads it.

    @property
    def tiles(self):
        return self.summary.tiles


def kind_fields(bytes kind):
    cdef c.px_packed_kind fields
    memcpy(&fields, <const char *>kind, sizeof(fields))
    return fields


cdef int describe_plane(c.px_packed_plane *plane, view, ImageSpec source, bint is_array) except -1:
    """Fills in all but the buffer. A frame's planes have the axes H and W alone."""
    cdef tuple shape = view.shape, strides = view.strides
    cdef int rows = source.axes[H]
    cdef int64_t reach
    plane.start, plane.row_stride, plane.pixel_stride = view.offset, strides[rows], strides[rows + 1]
    if is_array and source.lengths[N] > 1:
        plane.item_stride = strides[0]
    if is_array and source.lengths[C] > 1:
        plane.channel_stride = strides[source.axes[C]]
    plane.low, plane.high = plane.start, plane.start + view.dtype.itemsize
    for axis in range(len(shape)):
        reach = (<int64_t>shape[axis] - 1) * <int64_t>strides[axis]
        plane.low, plane.high = plane.low + min(reach, 0), plane.high + max(reach, 0)
    return 0


cdef void join_extents(c.px_packed_plane *a, c.px_packed_plane *b) noexcept:
    """Planes that interleave, as NV12's chroma does, may each be read as far as the other."""
    if a.buffer == b.buffer and a.low <= b.high and b.low <= a.high:
        a.low = b.low = min(a.low, b.low)
        a.high = b.high = max(a.high, b.high)


@cython.final
cdef class ImagePacker:
    """Describes the inputs of a call, and the items of the result that each makes.

    `planes` has a view of device memory for each input, or three for a frame with colours to convert.
    """

    cdef c.px_packing_input *inputs
    cdef Py_ssize_t count, items, most_buffers
    cdef object boxes  # The inputs point into this.
    cdef readonly list groups

    def __init__(self, ResampleRunner runner, planes, boxes, Py_ssize_t items, Py_ssize_t most_buffers):
        cdef ImageSpec source
        cdef Resampling resampling
        cdef Py_ssize_t first = 0, depth, count, at
        self.boxes, self.groups, self.most_buffers = boxes, [], most_buffers
        self.inputs = <c.px_packing_input *>allocated(
            PyMem_Calloc(len(runner.sources), sizeof(c.px_packing_input))
        )
        for at in range(len(runner.sources)):
            source, resampling = runner.sources[at], runner.resamplings[at]
            depth, count = 1 if resampling.colours is None else 3, runner.items_from(source, items)
            if count:
                self.add(resampling, source, planes[first:first + depth], count)
            first += depth

    def __dealloc__(self):
        PyMem_Free(self.inputs)

    cdef int add(self, Resampling resampling, ImageSpec source, planes, Py_ssize_t items) except -1:
        cdef Py_ssize_t depth = len(planes), at, other
        cdef ImageGroup group = self.group_for(resampling, depth)
        cdef c.px_packing_input *made = self.inputs + self.count
        made.height, made.width = size_of(planes[0], source)
        made.items, made.image_step = items, source.lengths[N] > 1
        made.boxes, made.box_step = <const double *>data_of(self.boxes), 4 * is_box_list(self.boxes)
        if made.box_step:
            made.boxes += 4 * self.items
        for at in range(depth):
            describe_plane(made.planes + at, planes[at], source, depth == 1)
            made.planes[at].buffer = group.index_of(planes[at].base_data)
            for other in range(at):
                join_extents(made.planes + at, made.planes + other)
            group.reach = max(group.reach, made.planes[at].high - made.planes[at].low)
        if not group.items:
            group.first_plane = planes[0]
        group.items, group.job.count = group.items + items, group.job.count + 1
        self.items, self.count = self.items + items, self.count + 1
        return 0

    cdef ImageGroup group_for(self, Resampling resampling, Py_ssize_t buffers):
        """The last group if it has that resampling and room for so many more buffers, and else a new one."""
        cdef ImageGroup group = self.groups[-1] if self.groups else None
        has_room = group is not None and len(group.buffers) + buffers <= self.most_buffers
        if not has_room or group.resampling is not resampling:
            group = ImageGroup.__new__(ImageGroup)
            group.resampling, group.buffers, group.first_item = resampling, [], self.items
            group.job.resampling, group.job.inputs = &resampling.spec, self.inputs + self.count
            self.groups.append(group)
        return group

    @property
    def key(self):
        """Two packers of one runner pack the same bytes if their keys are equal."""
        cdef Py_ssize_t at
        cdef ImageGroup group
        key = bytearray(<bytes>(<const char *>self.inputs)[:self.count * sizeof(c.px_packing_input)])
        for at in range(self.count):
            (<c.px_packing_input *><char *>key)[at].boxes = NULL  # Boxes are compared by their values.
        counts = [group.job.count for group in self.groups]
        return key, counts, None if self.boxes is None else self.boxes.tobytes()

    def pack(self, str use, bint loads_packs):
        """Returns the block, and a PackedGroup for each group. `use` names a px_packing_use."""
        cdef ImageGroup group
        cdef PackedGroup packed
        cdef Py_ssize_t length = 0
        results = []
        for group in self.groups:
            group.job.use, group.job.loads_packs = PACKING_USE[use], loads_packs
            packed = PackedGroup.__new__(PackedGroup)
            with nogil:
                c.px_packing_free(group.packing)
                group.packing = c.px_packing_new(&group.job, &packed.summary)
            allocated(group.packing)
            packed.kind = <bytes>(<const char *>&packed.summary.kind)[:sizeof(c.px_packed_kind)]
            packed.start, length = length, length + packed.summary.bytes
            results.append(packed)
        block = array_at(NULL, 1, &length, NULL, UINT8)
        cdef char *memory = <char *>data_of(block)
        for group, packed in zip(self.groups, results):
            with nogil:
                c.px_packing_write(group.packing, memory + packed.start)
        return block, results
