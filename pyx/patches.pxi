# Results whose images are cut into patches.

@cython.final
@cython.internal
@cython.no_gc
cdef class PatchSpec(ImageSpec):
    """Its lengths and its packing are those of the images, and its array holds their patches.

    The array's axes are the items, the patches, perhaps the channels, and the rest of a patch.
    """

    cdef Py_ssize_t side, merge, repeat

    cdef bint is_packed(self, View view, Packing packing) noexcept:
        cdef int last = view.buffer.ndim - 1
        return view.buffer.shape[last] == 1 or view.buffer.strides[last] == view.buffer.itemsize

    cdef void describe_target(self, c.px_image *image, View view, Packing packing) noexcept:
        cdef const Py_ssize_t *strides = view.buffer.strides
        cdef Py_ssize_t channel = view.buffer.itemsize, pixel = channel * self.depth(packing).channels
        if packing == PLANAR:
            channel = strides[2] if view.buffer.ndim == 4 else self.repeat * self.side * self.side * pixel
        image.planes[0] = c.px_view(view.buffer.buf, strides[0], channel, self.side * pixel, pixel)
        image.patch_stride, image.blocks_across = strides[1], self.lengths[W] // (self.side * self.merge)

    cdef ImageSpec reshaped(self, Py_ssize_t first_length, Py_ssize_t height, Py_ssize_t width):
        """Changes only the number of items. Python refuses options that would let the size vary."""
        if first_length == self.lengths[N]:
            return self
        cdef tuple shape = (first_length, *self.array_spec.shape_tuple()[1:])
        cdef PatchSpec made = new_patch_spec(self, shape, (self.side, self.merge, self.repeat))
        check_result_size(made.array_spec)
        return made


cdef PatchSpec new_patch_spec(ImageSpec images, tuple shape, patching):
    cdef PatchSpec spec = PatchSpec.__new__(PatchSpec)
    spec.array_spec = array_spec(shape, images.array_spec.dtype)
    spec.axes, spec.lengths, spec.packing = images.axes, images.lengths, images.packing
    spec.lengths[N] = shape[0]
    spec.side, spec.merge, spec.repeat = patching
    return spec


cdef ImageSpec result_spec(info):
    if info._patching is None:
        return image_spec(info)
    return new_patch_spec(image_spec(info._image), info.shape, info._patching)
