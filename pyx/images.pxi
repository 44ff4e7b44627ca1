# Arrays as batches of images with dense rows, which is what the spatial operators take.

cdef enum:
    N, C, H, W

# How the channels of a dense row lie in memory.
cdef enum Packing:
    PLANAR, INTERLEAVED

cdef dict LAYOUT_AXES = {
    layout: tuple(layout.find(axis) for axis in "NCHW") for layout in "HW HWC CHW NHW NHWC NCHW".split()
}


@cython.internal
@cython.no_gc
cdef class ImageSpec:
    """A TensorInfo with a layout, in C terms."""

    cdef ArraySpec array_spec
    cdef int axes[4]  # The array's axis for each of N, C, H and W, or -1 if it has none.
    cdef Py_ssize_t lengths[4]
    cdef Packing packing  # This is the packing that the array has if it is C-contiguous.

    cdef bint is_empty(self) noexcept:
        return not (self.lengths[N] and self.lengths[C])

    cdef Py_ssize_t stride(self, View view, int axis) noexcept:
        return view.buffer.strides[self.axes[axis]] if self.lengths[axis] > 1 else 0

    cdef bint is_packed(self, View view, Packing packing) noexcept:
        cdef Py_ssize_t item = view.buffer.itemsize
        if packing != PLANAR and self.stride(view, C) != item:
            return False
        return self.lengths[W] == 1 or self.stride(view, W) == item * self.depth(packing).channels

    cdef bint has_packed_pixels(self, const c.px_view *view) noexcept:
        """Whether each pixel's channels lie side by side, forwards or, as in bgr[..., ::-1], backwards."""
        cdef Py_ssize_t item = self.array_spec.itemsize, channels = self.lengths[C]
        return channels > 1 and llabs(view.channel_stride) == item and view.pixel_stride == item * channels

    cdef Packing packing_for(self, View view) noexcept:
        """Interleaved for channels-last memory, whatever the layout calls its axes, and else the layout's."""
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
        """The array as a px_view. An axis of one element takes the stride that `packing` would give it."""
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

    cdef void describe_target(self, c.px_image *image, View view, Packing packing) noexcept:
        image.planes[0] = self.strided(&view.buffer, packing)

    cdef c.px_view dense(self) noexcept:
        """The strides of a C-contiguous array."""
        cdef Py_ssize_t item = self.array_spec.itemsize, pixel = item * self.depth(self.packing).channels
        cdef Py_ssize_t row = pixel * self.lengths[W]
        return c.px_view(NULL, 0, item if self.packing != PLANAR else row * self.lengths[H], row, pixel)

    cdef ImageSpec reshaped(self, Py_ssize_t first_length, Py_ssize_t height, Py_ssize_t width):
        """Describes a result of another size. Axis 0 gets `first_length`, unless it is the height."""
        cdef ArraySpec given = self.array_spec
        cdef Py_ssize_t shape[4]
        for axis in range(given.ndim):
            shape[axis] = given.shape[axis]
        shape[0] = first_length
        shape[self.axes[H]], shape[self.axes[W]] = height, width
        if shape[0] == given.shape[0] and height == self.lengths[H] and width == self.lengths[W]:
            return self
        cdef ArraySpec made = new_array_spec(given.ndim, shape, given.dtype, given.itemsize)
        check_result_size(made)
        return new_image_spec(made, self.axes)

    cdef View new(self, Packing packing):
        return self.array_spec.new(packing != self.packing)

    cdef View source(self, View view, Packing packing):
        """Returns `view` if its rows are dense in that packing, and else a copy whose rows are."""
        if self.is_packed(view, packing):
            return view
        cdef View packed = self.new(packing)
        copy(packed, view)
        return packed

    cdef View target(self, out, Packing packing, tuple sources):
        """`out`, or a new array if kernels cannot write straight to it. `sources` are arrays or frames."""
        if out is None:
            return self.new(packing)
        cdef View view = view_of_out(out)
        for source in sources:
            if may_overlap_source(&view.buffer, source):
                return self.new(packing)
        return view if self.is_packed(view, packing) else self.new(packing)


cdef ImageSpec new_image_spec(ArraySpec array, const int *axes):
    cdef ImageSpec spec = ImageSpec.__new__(ImageSpec)
    spec.array_spec = array
    for axis in range(4):
        spec.axes[axis] = axes[axis]
        spec.lengths[axis] = array.shape[axes[axis]] if axes[axis] >= 0 else 1
    spec.packing = INTERLEAVED if spec.axes[C] > spec.axes[W] and spec.lengths[C] > 1 else PLANAR
    return spec


cdef ImageSpec image_spec(info, dtype=None):
    cdef int[4] axes = LAYOUT_AXES[info.layout]
    return new_image_spec(array_spec(info.shape, info.dtype if dtype is None else dtype), axes)
