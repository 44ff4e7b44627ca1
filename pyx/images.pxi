# Arrays as batches of images with dense rows, which is what the spatial operators take.

cdef enum:
    N, C, H, W

# How the channels of a dense row lie in memory.
cdef enum Packing:
    PLANAR, INTERLEAVED

cdef dict LAYOUT_AXES = {
    layout: tuple(layout.find(axis) for axis in "NCHW") for layout in "HW HWC CHW NHW NHWC NCHW".split()
}


@cython.final
@cython.internal
@cython.no_gc
cdef class ImageSpec:
    """A TensorInfo with a layout, in C terms."""

    cdef ArraySpec array_spec
    cdef int axes[4]
    cdef Py_ssize_t lengths[4]
    cdef Packing packing  # of a C-contiguous array

    cdef bint is_empty(self) noexcept:
        return not (self.lengths[N] and self.lengths[C])

    cdef Py_ssize_t stride(self, View view, int axis) noexcept:
        return view.buffer.strides[self.axes[axis]] if self.lengths[axis] > 1 else 0

    cdef bint is_packed(self, View view, Packing packing) noexcept:
        cdef Py_ssize_t item = view.buffer.itemsize
        if packing != PLANAR and self.stride(view, C) != item:
            return False
        return self.lengths[W] == 1 or self.stride(view, W) == item * self.depth(packing).channels

    cdef bint has_packed_pixels(self, View view) noexcept:
        """Interleaved, or that backwards, as in bgr[..., ::-1]."""
        cdef c.px_view lie = self.strided(&view.buffer, INTERLEAVED)
        cdef Py_ssize_t item = view.buffer.itemsize, channels = self.lengths[C]
        return channels > 1 and llabs(lie.channel_stride) == item and lie.pixel_stride == item * channels

    cdef Packing packing_for(self, View view) noexcept:
        """Channels-last memory stays so, whatever the layout calls its axes."""
        return INTERLEAVED if self.is_packed(view, INTERLEAVED) else self.packing

    cdef c.px_depth depth(self, Packing packing) noexcept:
        cdef Py_ssize_t channels = max(self.lengths[C], 1)
        if packing == PLANAR:
            return c.px_depth(self.lengths[N], channels, 1)
        return c.px_depth(self.lengths[N], 1, channels)

    cdef c.px_images images(self, View view) noexcept:
        return c.px_images(
            view.buffer.buf, self.stride(view, N), self.stride(view, C), self.stride(view, H)
        )

    cdef c.px_view strided(self, const Buffer *buffer, Packing packing) noexcept:
        """An axis of one element has no stride of its own, so it takes that of `packing`."""
        cdef Py_ssize_t lengths[4]
        cdef Py_ssize_t strides[4]
        cdef Py_ssize_t item = self.array_spec.itemsize
        for axis in range(4):
            lengths[axis] = buffer.shape[self.axes[axis]] if self.axes[axis] >= 0 else 1
            strides[axis] = buffer.strides[self.axes[axis]] if lengths[axis] > 1 else item
        if lengths[W] == 1:
            strides[W] = item * self.depth(packing).channels
        if lengths[H] == 1:
            strides[H] = lengths[W] * strides[W]
        return c.px_view(buffer.buf, strides[N], strides[C], strides[H], strides[W])

    cdef c.px_view dense(self) noexcept:
        """How a C-contiguous array lies."""
        cdef Py_ssize_t item = self.array_spec.itemsize, pixel = item * self.depth(self.packing).channels
        cdef Py_ssize_t row = pixel * self.lengths[W]
        return c.px_view(NULL, 0, item if self.packing != PLANAR else row * self.lengths[H], row, pixel)

    cdef bint fits_but_for_size(self, array) except -1:
        cdef npy.PyArrayObject *fields = <npy.PyArrayObject *>array
        if type(array) is not ndarray or npy.PyArray_NDIM(fields) != self.array_spec.ndim:
            return False
        for axis in range(self.array_spec.ndim):
            length, is_side = npy.PyArray_DIMS(fields)[axis], axis == self.axes[H] or axis == self.axes[W]
            if not (0 < length <= c.PX_LONGEST_SIDE if is_side else length == self.array_spec.shape[axis]):
                return False
        # Larger ones may pass a limit of 32-bit processes, which Python checks.
        row = self.lengths[C] * npy.PyArray_DIMS(fields)[self.axes[W]]
        return array.dtype == self.array_spec.dtype and array.nbytes < 2**31 and row < 2**25

    cdef View new(self, Packing packing):
        return self.array_spec.new(packing != self.packing)

    cdef View source(self, View view, Packing packing):
        """`view`, or a copy of it where it is not packed so."""
        if self.is_packed(view, packing):
            return view
        cdef View packed = self.new(packing)
        copy(packed, view)
        return packed

    cdef View target(self, out, Packing packing, tuple sources):
        """`out`, or a new array where kernels cannot write straight to it."""
        if out is None:
            return self.new(packing)
        cdef View view = view_of_out(out)
        for source in sources:
            if may_overlap(view, <View>source):
                return self.new(packing)
        return view if self.is_packed(view, packing) else self.new(packing)


cdef ImageSpec image_spec(info, dtype=None):
    cdef ImageSpec spec = ImageSpec.__new__(ImageSpec)
    cdef tuple axes = LAYOUT_AXES[info.layout]
    spec.array_spec = array_spec(info.shape, info.dtype if dtype is None else dtype)
    for axis in range(4):
        spec.axes[axis] = axes[axis]
        spec.lengths[axis] = spec.array_spec.shape[spec.axes[axis]] if spec.axes[axis] >= 0 else 1
    spec.packing = INTERLEAVED if spec.axes[C] > spec.axes[W] and spec.lengths[C] > 1 else PLANAR
    return spec
