# The kinds of arrays and of data that a runner was made for.

@cython.final
@cython.internal
cdef class Kind:
    """All that a plan depends on of one array: where it lies, its dtype, its shape and a frame's colours.

    Many plans serve images of any height and width. Their kinds match other heights and widths too, but only
    those that are small enough to be sure of passing Python's checks.
    """

    cdef object array_type, colours
    cdef ArraySpec spec
    cdef bint takes_frames
    cdef tuple frame_arguments  # Unless this is None, a frame must have just these arguments.
    cdef int rows_axis
    cdef Py_ssize_t longest_side  # Zero if the height and width are fixed.

    cdef bint matches(self, x) except -1:
        cdef npy.PyArrayObject *fields = <npy.PyArrayObject *>x
        cdef Py_ssize_t shape[c.PX_MAX_AXES]
        cdef PlaneLayout layout
        if type(x) is ndarray:
            return (
                self.array_type is ndarray
                and self.colours is None
                and self.frame_arguments is None
                and self.has_shape(npy.PyArray_NDIM(fields), npy.PyArray_DIMS(fields))
                and self.spec.has_dtype(<object>npy.PyArray_DESCR(fields))
            )
        if is_frame(x):
            layout = (<StoredImage>x)._layout
            return (
                self.takes_frames
                and type((<StoredImage>x)._arrays[0]) is self.array_type
                and self.has_shape(3, layout.shape)
                and self.spec.has_dtype(UINT8)
                and (layout.colours is self.colours or layout.colours == self.colours)
                and (self.frame_arguments is None or layout.arguments == self.frame_arguments)
            )
        if type(x) is not self.array_type or self.colours is not None or self.frame_arguments is not None:
            return False
        return self.has_shape(read_shape(shape, x.shape), shape) and self.spec.has_dtype(x.dtype)

    cdef int require_info_of(self, x) except -1:
        """Narrows the kind to frames that are described just as `x` is, or else to arrays."""
        self.takes_frames = is_frame(x)
        self.frame_arguments = (<StoredImage>x)._layout.arguments if self.takes_frames else None
        return 0

    cdef bint has_shape(self, int ndim, const Py_ssize_t *shape) noexcept:
        cdef int axis
        if ndim != self.spec.ndim:
            return False
        for axis in range(ndim):
            if shape[axis] != self.spec.shape[axis]:
                return self.longest_side and self.has_other_size(shape)
        return True

    cdef bint has_other_size(self, const Py_ssize_t *shape) noexcept:
        cdef double per_pixel = 1
        cdef int axis
        for axis in range(self.spec.ndim):
            if axis == self.rows_axis or axis == self.rows_axis + 1:
                if not 0 < shape[axis] <= self.longest_side:
                    return False
            elif shape[axis] != self.spec.shape[axis]:
                return False
            else:
                per_pixel *= max(shape[axis], 1)
        # Anything larger may pass a limit of 32-bit processes, which Python has to check.
        cdef double row = per_pixel * shape[self.rows_axis + 1]
        return row < 2.0**25 and row * shape[self.rows_axis] * self.spec.itemsize < 2.0**31


cdef Kind kind_of(x, info, bint takes_frames, Py_ssize_t longest_side):
    """`info` is the plan's description of `x`, which adds the layout and the quantization."""
    cdef Kind kind = Kind.__new__(Kind)
    kind.array_type, kind.spec = type(storage_of(x)[0]), array_spec(x.shape, x.dtype)
    kind.colours = (<StoredImage>x)._layout.colours if is_frame(x) else None
    kind.takes_frames = takes_frames and info.layout == "HWC" and info.quant is None
    if longest_side:
        kind.longest_side, kind.rows_axis = longest_side, info.layout.find("H")
    return kind


cdef object rank_of(datum):
    """All that a plan depends on of a call's datum: None if it is absent, and else its number of axes."""
    if datum is None:
        return None
    if type(datum) is ndarray:
        return npy.PyArray_NDIM(<npy.PyArrayObject *>datum)
    if isinstance(datum, StoredTransform):  # It counts as an array of transforms.
        return 0 if (<StoredTransform>datum).is_single else 1
    return datum.ndim
