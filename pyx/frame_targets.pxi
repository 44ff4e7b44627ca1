# Finds the planes of a frame that is given as `out`, and checks that they can be written.

cdef c.px_image stored_image(StoredImage frame) except *:
    """Returns the planes as they are stored: Y, U and V, or else one plane of pixels."""
    cdef PlaneLayout layout = frame._layout
    cdef c.px_image image = layout.stored_image
    for at in range(len(layout.stored_planes)):
        image.planes[at].data = data_of(frame._arrays[layout.stored_arrays[at]]) + layout.stored_offsets[at]
    return image


cdef bint shares_bounds(a, b) except -1:
    """Whether two arrays or frames might share memory."""
    cdef Buffer buffer
    for array in storage_of(a):
        buffer = buffer_of(array)
        if may_overlap_source(&buffer, b):
            return True
    return False


cdef bint have_same_strides(const c.px_view *a, const c.px_view *b) noexcept:
    return (
        a.channel_stride == b.channel_stride
        and a.row_stride == b.row_stride
        and a.pixel_stride == b.pixel_stride
    )


cdef bint is_same_image(a, b) except -1:
    """Whether two frames of one format, or two arrays of one shape, have each sample in the same place."""
    if not is_frame(a) or not is_frame(b):
        return not is_frame(a) and not is_frame(b) and data_of(a) == data_of(b) and a.strides == b.strides
    cdef c.px_image one = stored_image(a), other = stored_image(b)
    for at in range(len((<StoredImage>a)._layout.stored_planes)):
        if one.planes[at].data != other.planes[at].data:
            return False
        if not have_same_strides(&one.planes[at], &other.planes[at]):
            return False
    return True


cpdef check_frame_as_out(StoredImage frame, tuple sources):
    """Checks a frame on the host. Its size and its format have been checked when the call was planned."""
    cdef Py_ssize_t at, other
    cdef tuple arrays = frame._arrays
    for array in arrays:
        if not npy.PyArray_ISWRITEABLE(<npy.PyArrayObject *>array):
            raise ValueError(
                "out must be writable, got a read-only Frame. Use Frame.of(picture, writable=True) for "
                "PyAV's, and else pass writable data that a Frame can view without a copy"
            )
        view_of_out(array)
    for at in range(1, len(arrays)):
        for other in range(at):
            if shares_bounds(arrays[at], arrays[other]) and frame._planes_overlap():
                raise ValueError("out must not overlap itself, got a Frame whose planes share memory")
    if frame._is_untagged and not any([is_frame(x) and shares_bounds(x, frame) for x in sources]):
        raise ValueError(
            "out is an untagged YUV frame, so a player would have to guess its colours: name them, as in "
            "Frame.of(picture, writable=True, matrix='bt709')"
        )
    for array in arrays:
        # NumPy's view of a torch tensor has as its base a tensor that shares the original's version.
        if (owner := array.base) is not None and type(owner) is not ndarray:
            mark_written(owner)
