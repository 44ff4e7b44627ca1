# Frames, as C reads them: the arrays that hold one, and where its planes lie in those arrays.

@cython.final
cdef class PlaneLayout:
    """Where a frame's upright planes lie. It holds no memory, so all the buffers of a camera share one.

    `planes` has an (array index, byte offset, shape, strides) for each: the three planes that a colour
    conversion reads, or else one HWC view that is the image. `stored_planes` has the same for writing: Y, U
    and V as they are stored, or else one HWC view with all the bytes of each pixel.
    """

    cdef readonly object info, stored, size
    cdef readonly tuple planes, stored_planes
    cdef tuple arguments  # These are the values that `info` was made of.
    cdef object colours
    cdef object conversion  # The Resampling that computes the image, where there are colours to convert.
    cdef Py_ssize_t shape[3]
    cdef int count
    cdef Py_ssize_t arrays[3]
    cdef Py_ssize_t offsets[3]
    cdef c.px_view views[3]
    cdef Py_ssize_t stored_arrays[3]
    cdef Py_ssize_t stored_offsets[3]
    cdef c.px_image stored_image

    def __init__(self, info, stored, tuple planes, tuple stored_planes, conversion):
        cdef Py_ssize_t steps[3]
        cdef Buffer buffer = Buffer(NULL, 3, 1, 0, &self.shape[0], &steps[0])
        self.info, self.stored, self.planes, self.count = info, stored, planes, len(planes)
        self.conversion = conversion
        self.colours, self.shape, self.size = info._colours, info.shape, info.shape[:2]
        for at, (array, offset, _, strides) in enumerate(planes):
            self.arrays[at], self.offsets[at] = array, offset
            if self.colours is None:
                steps = strides
                self.views[at] = image_spec(info).strided(&buffer, INTERLEAVED)
            else:
                self.views[at] = c.px_view(NULL, 0, 0, strides[0], strides[1])
        self.arguments, self.stored_planes = tuple(info._arguments().values()), stored_planes
        for at, (array, offset, _, strides) in enumerate(stored_planes):
            self.stored_arrays[at], self.stored_offsets[at] = array, offset
            self.stored_image.planes[at] = c.px_view(NULL, 0, strides[2], strides[0], strides[1])


cdef class StoredImage:
    """The base class of Frame."""

    cdef readonly tuple _arrays
    cdef readonly PlaneLayout _layout
    cdef public bint _is_untagged  # Its matrix is a guess, which a player need not share.

    def __init__(self, tuple arrays not None, PlaneLayout layout not None):
        self._arrays, self._layout = arrays, layout


cdef inline bint is_frame(x) noexcept:
    return type(x) is not ndarray and isinstance(x, StoredImage) and (<StoredImage>x)._layout is not None


cdef tuple storage_of(x):
    """The arrays that hold a frame, or else the array itself."""
    return (<StoredImage>x)._arrays if is_frame(x) else (x,)


cdef bint may_overlap_source(const Buffer *target, x) except -1:
    cdef Buffer source
    if not is_frame(x):
        source = buffer_of(x)
        return may_overlap(target, &source)
    for array in (<StoredImage>x)._arrays:
        if may_overlap_source(target, array):
            return True
    return False


cdef c.px_view plane_of(StoredImage frame, int plane) except *:
    cdef PlaneLayout layout = frame._layout
    cdef c.px_view view = layout.views[plane]
    view.data = data_of(frame._arrays[layout.arrays[plane]]) + layout.offsets[plane]
    return view


cdef (int32_t, int32_t) read_image(c.px_image *image, ImageSpec spec, x) except *:
    """Points `image` at a NumPy array, or at a frame on the host. Returns its height and width."""
    cdef Buffer buffer
    if not is_frame(x):
        buffer = buffer_of(x)
        image.planes[0] = spec.strided(&buffer, spec.packing)
        return buffer.shape[spec.axes[H]], buffer.shape[spec.axes[W]]
    cdef PlaneLayout layout = (<StoredImage>x)._layout
    for plane in range(layout.count):
        image.planes[plane] = plane_of(x, plane)
    return layout.shape[0], layout.shape[1]


cdef int read_source(c.px_resample_job *job, ImageSpec spec, x) except -1:
    job.height, job.width = read_image(&job.source, spec, x)
    return 0


cdef c.px_image dense_source(ImageSpec spec, const c.px_colours *colours) noexcept:
    """The strides of a C-contiguous array, or of a frame that has three dense planes."""
    cdef c.px_image image
    image.patch_stride = image.blocks_across = 0
    cdef c.px_view view = spec.dense()
    cdef Py_ssize_t width = 2 if colours.deep else 1
    if colours.conversion and colours.turned:
        view = c.px_view(NULL, 0, 0, width, width * spec.lengths[H])
    elif colours.conversion:
        view = c.px_view(NULL, 0, 0, width * spec.lengths[W], width)
    image.planes[0] = image.planes[1] = image.planes[2] = view
    return image
