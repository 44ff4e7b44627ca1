# NumPy arrays as pointers and strides.

cdef struct Buffer:
    char *buf
    int ndim
    Py_ssize_t itemsize, len
    const Py_ssize_t *shape
    const Py_ssize_t *strides


@cython.final
@cython.internal
@cython.no_gc
cdef class View:
    cdef Buffer buffer
    cdef object array


cdef Buffer buffer_of(array) except *:
    if not npy.PyArray_Check(array):
        raise TypeError(f"expected a NumPy array, got {type(array)}")
    cdef npy.PyArrayObject *fields = <npy.PyArrayObject *>array
    cdef Buffer buffer
    buffer.buf, buffer.ndim = <char *>npy.PyArray_DATA(fields), npy.PyArray_NDIM(fields)
    buffer.len = buffer.itemsize = npy.PyArray_ITEMSIZE(fields)
    buffer.shape, buffer.strides = npy.PyArray_DIMS(fields), npy.PyArray_STRIDES(fields)
    for axis in range(buffer.ndim):
        buffer.len *= buffer.shape[axis]
    return buffer


cdef View view_of(array):
    cdef View view = View.__new__(View)
    view.buffer, view.array = buffer_of(array), array
    return view


cdef char *data_of(array) except? NULL:
    return NULL if array is None else buffer_of(array).buf


cdef void find_extent(const Buffer *buffer, char **low, char **high) noexcept:
    """Finds the lowest address of the array's bytes, and the one past the highest."""
    cdef Py_ssize_t reach
    low[0], high[0] = buffer.buf, buffer.buf + buffer.itemsize
    for axis in range(buffer.ndim):
        reach = (buffer.shape[axis] - 1) * buffer.strides[axis]
        (low if reach < 0 else high)[0] += reach


cdef bint may_overlap(const Buffer *a, const Buffer *b) noexcept:
    cdef char *lows[2]
    cdef char *highs[2]
    find_extent(a, &lows[0], &highs[0])
    find_extent(b, &lows[1], &highs[1])
    return lows[0] < highs[1] and lows[1] < highs[0]


cdef bint may_overlap_itself(const Buffer *buffer) noexcept:
    """Whether elements may share bytes. They do not if each stride passes all that shorter strides cover."""
    cdef Py_ssize_t covered, stride, other_stride
    for axis in range(buffer.ndim):
        covered, stride = buffer.itemsize, llabs(buffer.strides[axis])
        for other in range(buffer.ndim):
            other_stride = llabs(buffer.strides[other])
            if other_stride < stride or (other_stride == stride and other < axis):
                covered += (buffer.shape[other] - 1) * other_stride
        if buffer.shape[axis] > 1 and stride < covered:
            return buffer.len > 0
    return False


def overlaps_itself(tuple shape, tuple strides, Py_ssize_t itemsize):
    """`may_overlap_itself` for an array that is not NumPy's."""
    cdef Py_ssize_t lengths[c.PX_MAX_AXES]
    cdef Py_ssize_t steps[c.PX_MAX_AXES]
    cdef Buffer buffer = Buffer(NULL, len(shape), itemsize, 0 not in shape, &lengths[0], &steps[0])
    for axis in range(buffer.ndim):
        lengths[axis], steps[axis] = shape[axis], strides[axis]
    return may_overlap_itself(&buffer)


cdef View view_of_out(out):
    cdef View view = view_of(out)
    if not npy.PyArray_ISWRITEABLE(<npy.PyArrayObject *>out):
        raise ValueError("out must be writable, got a read-only array")
    if may_overlap_itself(&view.buffer):
        raise ValueError(f"out must not overlap itself, got shape {out.shape} with strides {out.strides}")
    return view


cpdef mark_written(x):
    """If `x` is a torch tensor, tells autograd that any values which it has saved from it are gone."""
    torch = sys.modules.get("torch")
    # An inference tensor has no version, which is an error before torch 2.5. The function came with 2.1.
    if isinstance(x, getattr(torch, "Tensor", ())) and not x.is_inference():
        if increment_version := getattr(torch.autograd.graph, "increment_version", None):
            increment_version(x)


cpdef check_outs(outs):
    cdef list views = [view_of_out(out) for out in outs]
    if len(views) < 2:
        return
    if may_overlap(&(<View>views[0]).buffer, &(<View>views[1]).buffer) and np.shares_memory(*outs):
        raise ValueError("out must be a pair of separate arrays, got two that share memory")


cdef void set_operand(c.px_operands *operands, int which, const Buffer *buffer) noexcept:
    """Operand 0, the target, gives the shape. The others are broadcast to it."""
    cdef int own, axis
    if which == 0:
        operands.axes = buffer.ndim
        for axis in range(buffer.ndim):
            operands.shape[axis] = buffer.shape[axis]
    operands.data[which] = buffer.buf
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
    set_operand(&operands, 0, &target.buffer)
    set_operand(&operands, 1, &source.buffer)
    return copy_operand(&operands, target.buffer.itemsize)


def copy_into(target, source):
    """Copies between arrays of one shape and dtype that are neither empty nor overlapping, on all threads."""
    copy(view_of(target), view_of(source))


cdef object delivered(View result, out):
    """What the call returns: `result`, or else `out`, into which a temporary result is first copied."""
    if out is None or out is result.array:
        return result.array
    if result.buffer.len:
        copy(view_of(out), result)
    return out
