# NumPy arrays as pointers and strides.

@cython.final
@cython.internal
@cython.no_gc
cdef class View:
    cdef Py_buffer buffer
    cdef object array

    def __dealloc__(self):
        PyBuffer_Release(&self.buffer)


cdef View view_of(array):
    cdef View view = View.__new__(View)
    PyObject_GetBuffer(array, &view.buffer, PyBUF_STRIDES)
    view.array = array
    return view


cdef void bound(const Py_buffer *buffer, char **low, char **high) noexcept:
    cdef Py_ssize_t reach
    low[0], high[0] = <char *>buffer.buf, <char *>buffer.buf + buffer.itemsize
    for axis in range(buffer.ndim):
        reach = (buffer.shape[axis] - 1) * buffer.strides[axis]
        (low if reach < 0 else high)[0] += reach


cdef bint may_overlap(View a, View b) noexcept:
    cdef char *lows[2]
    cdef char *highs[2]
    bound(&a.buffer, &lows[0], &highs[0])
    bound(&b.buffer, &lows[1], &highs[1])
    return lows[0] < highs[1] and lows[1] < highs[0]


cdef bint may_overlap_itself(const Py_buffer *buffer) noexcept:
    """False when each axis steps over all that the axes of shorter stride cover, as in any slice."""
    cdef Py_ssize_t covered, stride, other_stride
    for axis in range(buffer.ndim):
        covered, stride = buffer.itemsize, abs(buffer.strides[axis])
        for other in range(buffer.ndim):
            other_stride = abs(buffer.strides[other])
            if other_stride < stride or (other_stride == stride and other < axis):
                covered += (buffer.shape[other] - 1) * other_stride
        if buffer.shape[axis] > 1 and stride < covered:
            return buffer.len > 0
    return False


cdef View view_of_out(out):
    cdef View view = view_of(out)
    if view.buffer.readonly:
        raise ValueError("out must be writable, got a read-only array")
    if may_overlap_itself(&view.buffer):
        raise ValueError(f"out must not overlap itself, got shape {out.shape} with strides {out.strides}")
    return view


cdef bint has_dense_axis(const Py_buffer *buffer) noexcept:
    for axis in range(buffer.ndim):
        if buffer.shape[axis] > 1 and buffer.strides[axis] == buffer.itemsize:
            return True
    return buffer.len == buffer.itemsize


cdef void set_operand(c.px_operands *operands, int which, const Py_buffer *buffer) noexcept:
    """Operand 0, the target, gives the shape. The others are broadcast to it."""
    cdef int own
    if which == 0:
        operands.axes = buffer.ndim
        for axis in range(buffer.ndim):
            operands.shape[axis] = buffer.shape[axis]
    operands.data[which] = <char *>buffer.buf
    for axis in range(operands.axes):
        own = axis - operands.axes + buffer.ndim
        operands.strides[which][axis] = buffer.strides[own] if own >= 0 and buffer.shape[own] > 1 else 0


cdef int copy_operand(c.px_operands *operands, size_t item_bytes) except -1:
    cdef c.px_status status
    with nogil:
        status = c.px_copy(operands, item_bytes)
    return check(status)


cdef int copy(View target, View source) except -1:
    cdef c.px_operands operands
    if not has_dense_axis(&target.buffer):
        np.copyto(target.array, source.array)
        return 0
    set_operand(&operands, 0, &target.buffer)
    set_operand(&operands, 1, &source.buffer)
    return copy_operand(&operands, target.buffer.itemsize)


cdef object delivered(View result, out):
    """The caller's array: `result` itself, or `out` once a stand-in has been copied into it."""
    if out is None or out is result.array:
        return result.array
    copy(view_of(out), result)
    return out


cdef object UINT8 = np.dtype(np.uint8)

cdef enum:
    CACHE_LINE = 64
    WORTH_ALIGNING = 32768


cdef View new_array(tuple shape, dtype, Py_ssize_t nbytes):
    """A large one starts on a cache line. NumPy's own do not, which splits every wide store in two."""
    if nbytes < WORTH_ALIGNING:
        return view_of(empty(shape, dtype))
    cdef View room = view_of(empty(nbytes + CACHE_LINE, UINT8))
    return view_of(ndarray(shape, dtype, room.array, -<size_t>room.buffer.buf % CACHE_LINE))


cdef View new_channels_last(tuple shape, dtype, Py_ssize_t nbytes):
    cdef View stored = new_array(shape[:-3] + shape[-2:] + (shape[-3],), dtype, nbytes)
    return view_of(stored.array.swapaxes(-1, -2).swapaxes(-2, -3))
