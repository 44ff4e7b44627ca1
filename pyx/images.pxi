# Arrays as batches of images with dense rows, which is what the spatial operators take.

cdef enum:
    N, C, H, W

# How the channels of a dense row lie in memory. REVERSED is interleaved and backwards, as in bgr[..., ::-1].
cdef enum Packing:
    PLANAR, INTERLEAVED, REVERSED

cdef dict LAYOUT_AXES = {
    layout: tuple(layout.find(axis) for axis in "NCHW") for layout in ("HW", "HWC", "CHW", "NHWC", "NCHW")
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
        if packing != PLANAR and self.stride(view, C) != (item if packing == INTERLEAVED else -item):
            return False
        return self.lengths[W] == 1 or self.stride(view, W) == item * self.depth(packing).channels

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

    cdef ImageSpec resized_like(self, View view):
        """This spec with the height and width of `view`, or None if that has other axes."""
        cdef Py_ssize_t shape[4]
        if view.buffer.ndim != self.array_spec.ndim:
            return None
        for axis in range(self.array_spec.ndim):
            is_side = axis == self.axes[H] or axis == self.axes[W]
            shape[axis] = view.buffer.shape[axis] if is_side else self.array_spec.shape[axis]
        cdef ImageSpec spec = ImageSpec.__new__(ImageSpec)
        spec.array_spec = new_array_spec(self.array_spec.ndim, shape, self.array_spec.dtype, self.array_spec.itemsize)
        spec.axes, spec.lengths, spec.packing = self.axes, self.lengths, self.packing
        spec.lengths[H], spec.lengths[W] = shape[self.axes[H]], shape[self.axes[W]]
        return spec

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
