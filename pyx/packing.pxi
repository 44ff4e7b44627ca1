# The images of one call on a device, as px_packing_new takes them.

cdef enum:
    SOURCE_BUFFERS = 16  # A kernel has this many parameters for the buffers that it reads.

LOCAL_BYTES, MOST_BUFFERS = c.PX_LOCAL_BYTES, SOURCE_BUFFERS
cdef dict PACKING_USE = {"items": c.PX_FOR_ITEMS, "whole": c.PX_FOR_WHOLE, "pixels": c.PX_FOR_PIXELS}


@cython.final
cdef class ImageGroup:
    """Consecutive items of the result that one launch makes. They share a resampling and a few buffers."""

    cdef c.px_packing_job job
    cdef c.px_packing *packing
    cdef readonly Resampling resampling
    cdef Py_ssize_t first_item, items
    cdef readonly int64_t reach  # No input spans more bytes than this.
    cdef readonly list buffers
    cdef DeviceView first_plane  # This view lies in the first of the buffers.

    def __dealloc__(self):
        c.px_packing_free(self.packing)

    cdef int launch(self, PackedGroup packed, DeviceView block, target) except -1:
        """Launches cl/two_tap.cl or cl/filter.cl, which have the same parameters."""
        cdef int64_t size = self.items * packed.launcher.size * (packed.summary.tiles or 1)
        cdef list arguments = packed.launcher.first_arguments((self.first_plane, target))
        cdef Py_ssize_t at, buffers = len(self.buffers)
        arguments.append(block.base_data)
        arguments.append(block.offset + packed.start)
        arguments.append(self.first_item)
        arguments.append(packed.summary.tiles or size)
        for at in range(1, SOURCE_BUFFERS):
            arguments.append(self.buffers[at] if at < buffers else None)
        packed.launcher.enqueue(arguments, size)
        return 0

    cdef int64_t index_of(self, buffer) except -1:
        """The buffer's place in `buffers`, where it is added if it is new."""
        for at in range(len(self.buffers)):
            if self.buffers[at] is buffer:
                return at
        self.buffers.append(buffer)
        return len(self.buffers) - 1


@cython.final
cdef class PackedGroup:
    """What became of a group. Its records begin at byte `start` of the block."""

    cdef c.px_packed_summary summary
    cdef Py_ssize_t start
    cdef Launcher launcher  # This is None until the group is first launched.
    cdef readonly bytes kind  # This is the px_packed_kind, which is quick to compare. `kind_fields` reads it.

    @property
    def tiles(self):
        return self.summary.tiles


def kind_fields(bytes kind):
    cdef c.px_packed_kind fields
    memcpy(&fields, <const char *>kind, sizeof(fields))
    return fields


cdef int describe_plane(c.px_packed_plane *plane, DeviceView view, ImageSpec source, bint is_array) except -1:
    """Fills in all but the buffer. A frame's planes have the axes H and W alone."""
    cdef tuple shape = view.shape, strides = view.strides
    cdef int rows = source.axes[H]
    cdef int64_t reach
    cdef Py_ssize_t axis
    plane.start, plane.row_stride, plane.pixel_stride = view.offset, strides[rows], strides[rows + 1]
    if is_array and source.lengths[N] > 1:
        plane.item_stride = strides[0]
    if is_array and source.lengths[C] > 1:
        plane.channel_stride = strides[source.axes[C]]
    plane.low, plane.high = plane.start, plane.start + <int64_t>view.dtype.itemsize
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
    cdef Py_ssize_t count, items
    cdef object boxes  # The inputs point into this.
    cdef readonly list groups

    def __init__(self, ResampleRunner runner not None, list planes not None, boxes, Py_ssize_t items):
        self.describe(runner, planes, boxes, items)

    cdef int describe(self, ResampleRunner runner, list planes, boxes, Py_ssize_t items) except -1:
        cdef ImageSpec source
        cdef Resampling resampling
        cdef Py_ssize_t first = 0, depth, count, at
        self.boxes, self.groups = boxes, []
        self.inputs = <c.px_packing_input *>allocated(
            PyMem_Calloc(len(runner.sources), sizeof(c.px_packing_input))
        )
        for at in range(len(runner.sources)):
            source, resampling = runner.sources[at], runner.resamplings[at]
            depth, count = 1 if resampling.colours is None else 3, runner.items_from(source, items)
            if count:
                self.add(resampling, source, planes, first, depth, count)
            first += depth
        return 0

    def __dealloc__(self):
        PyMem_Free(self.inputs)

    cdef int add(
        self, Resampling resampling, ImageSpec source, list planes, Py_ssize_t first, Py_ssize_t depth,
        Py_ssize_t items,
    ) except -1:
        """Adds the input that has `depth` planes from `first` on."""
        cdef Py_ssize_t at, other
        cdef DeviceView view = as_device_view(planes[first])
        cdef ImageGroup group = self.group_for(resampling, depth)
        cdef c.px_packing_input *made = self.inputs + self.count
        made.height, made.width = view.shape[source.axes[H]], view.shape[source.axes[W]]
        if not group.items:
            group.first_plane = view
        made.items, made.image_step = items, source.lengths[N] > 1
        made.boxes, made.box_step = <const double *>data_of(self.boxes), 4 * is_box_list(self.boxes)
        if made.box_step:
            made.boxes += 4 * self.items
        for at in range(depth):
            view = as_device_view(planes[first + at])
            describe_plane(made.planes + at, view, source, depth == 1)
            made.planes[at].buffer = group.index_of(view.base_data)
            for other in range(at):
                join_extents(made.planes + at, made.planes + other)
            group.reach = max(group.reach, made.planes[at].high - made.planes[at].low)
        group.items, group.job.count = group.items + items, group.job.count + 1
        self.items, self.count = self.items + items, self.count + 1
        return 0

    cdef ImageGroup group_for(self, Resampling resampling, Py_ssize_t buffers):
        """The last group if it has that resampling and room for so many more buffers, and else a new one."""
        cdef ImageGroup group = self.groups[-1] if self.groups else None
        has_room = group is not None and len(group.buffers) + buffers <= SOURCE_BUFFERS
        if not has_room or group.resampling is not resampling:
            group = ImageGroup.__new__(ImageGroup)
            group.resampling, group.buffers, group.first_item = resampling, [], self.items
            group.job.resampling, group.job.inputs = &resampling.spec, self.inputs + self.count
            self.groups.append(group)
        return group

    cdef bytes key(self):
        """Two packers of one runner pack the same bytes if their keys are equal, and their boxes too.

        That includes their groups, which follow from the inputs' items and indices of buffers.
        """
        cdef Py_ssize_t at
        cdef bytes inputs = (<const char *>self.inputs)[:self.count * sizeof(c.px_packing_input)]
        for at in range(self.count):
            (<c.px_packing_input *><char *>inputs)[at].boxes = NULL
        return inputs

    cpdef tuple pack(self, str use, bint loads_packs):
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


@cython.final
cdef class PackedImages:
    """The records and tables of a resampler's last call, on the device. A change takes one upload."""

    cdef object stream
    cdef ResampleRunner cpu
    cdef str use
    cdef bint specialised
    cdef bytes key, boxes
    cdef tuple target_shape
    cdef list packed  # A PackedGroup for each ImageGroup.
    cdef DeviceView block
    cdef readonly Py_ssize_t nbytes

    def __init__(self, stream, ResampleRunner cpu not None, str use, bint specialised):
        self.stream, self.cpu, self.use, self.specialised = stream, cpu, use, specialised

    def block_for(self, list sources not None, tuple data not None):
        """Returns the block on the device, for a result of one item."""
        self.update(sources, data, 1)
        return self.block

    def launch(self, list sources not None, tuple data not None, target, Py_ssize_t items, launch_for):
        """Resamples into the target. `launch_for` gives the Launch of a group that has none yet."""
        cdef list groups = self.update(sources, data, items)
        cdef PackedGroup packed
        cdef Py_ssize_t at
        cdef tuple shape = target.shape
        if shape != self.target_shape:
            self.target_shape = shape
            for packed in self.packed:
                packed.launcher = None
        for at in range(len(groups)):
            packed = self.packed[at]
            if packed.launcher is None:
                packed.launcher = <Launcher?>launch_for(groups[at], packed, shape)
            (<ImageGroup>groups[at]).launch(packed, self.block, target)

    cdef list update(self, list sources, tuple data, Py_ssize_t items):
        """Packs and uploads the call's images unless they are the last call's, and returns its groups."""
        cdef ImagePacker packer = ImagePacker.__new__(ImagePacker)
        cdef PackedGroup old, new
        cdef Py_ssize_t at
        given = data[0] if data else None
        packer.describe(self.cpu, sources, given, items)
        cdef bytes key = packer.key(), boxes = None
        if given is not None:
            boxes = data_of(given)[:buffer_of(given).len]
        cdef bint has_same_inputs = key == self.key
        if has_same_inputs and boxes == self.boxes:
            return packer.groups
        host, packed = packer.pack(self.use, self.specialised)
        for at in range(len(packed) if has_same_inputs else 0):
            old, new = self.packed[at], packed[at]
            if old.kind == new.kind:
                new.launcher = old.launcher
        self.key = None  # If the upload fails, the block suits no call.
        self.block = self.stream.upload_bytes(host, self.block)
        self.key, self.boxes, self.packed = key, boxes, packed
        self.nbytes = 2 * len(host)  # This bounds the block plus the keys, which are smaller.
        return packer.groups
