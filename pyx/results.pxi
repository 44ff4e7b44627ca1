# The shapes and dtypes of arrays, and the allocation of results.

from cpython.pyport cimport PY_SSIZE_T_MAX

cdef enum:
    CACHE_LINE = 64
    WORTH_ALIGNING = 32768

cdef object UINT8 = np.dtype(np.uint8)

# A tensor must have under 2**SIZE_BITS bytes. That is more than a machine can allocate, and few enough that
# no size worked out in C can overflow.
cdef int size_bits = min(46, 8 * <int>sizeof(Py_ssize_t) - 1)
SIZE_BITS = size_bits


cdef object array_at(void *data, int axes, Py_ssize_t *shape, Py_ssize_t *strides, dtype):
    """A NumPy array over `data`. If that is NULL, NumPy allocates the memory."""
    Py_INCREF(dtype)
    return npy.PyArray_NewFromDescr(
        &npy.PyArray_Type, <npy.PyArray_Descr *>dtype, axes, shape, strides, data,
        npy.NPY_ARRAY_WRITEABLE if data else 0, NULL
    )


@cython.final
@cython.internal
@cython.no_gc
cdef class ArraySpec:
    """A shape and a dtype, in C terms."""

    cdef object dtype
    cdef int ndim
    cdef Py_ssize_t *shape
    cdef Py_ssize_t itemsize
    cdef size_t nbytes

    def __dealloc__(self):
        PyMem_Free(self.shape)

    cdef bint fits(self, array) except -1:
        cdef npy.PyArrayObject *fields = <npy.PyArrayObject *>array
        if type(array) is not ndarray or npy.PyArray_NDIM(fields) != self.ndim:
            return False
        for axis in range(self.ndim):
            if npy.PyArray_DIMS(fields)[axis] != self.shape[axis]:
                return False
        return self.has_dtype(<object>npy.PyArray_DESCR(fields))

    cdef inline bint has_dtype(self, dtype) except -1:
        return dtype is self.dtype or dtype == self.dtype

    cdef tuple shape_tuple(self):
        return tuple([self.shape[axis] for axis in range(self.ndim)])

    cdef View new(self, bint channels_last):
        """Allocates an array. Unlike NumPy's, a large one starts on a cache line, so no store is split."""
        cdef Py_ssize_t reordered[4]
        cdef Py_ssize_t *strides = NULL
        cdef Py_ssize_t size = self.nbytes + CACHE_LINE
        cdef int rows = self.ndim - 2
        if channels_last:
            strides, reordered[0] = reordered, <Py_ssize_t>self.nbytes // max(self.shape[0], 1)
            strides[rows - 1], strides[rows + 1] = self.itemsize, self.itemsize * self.shape[rows - 1]
            strides[rows] = strides[rows + 1] * self.shape[rows + 1]
        if self.nbytes < WORTH_ALIGNING:
            return view_of(array_at(NULL, self.ndim, self.shape, strides, self.dtype))
        cdef char *start
        room = new_bytes(size, &start)
        array = array_at(start + -<size_t>start % CACHE_LINE, self.ndim, self.shape, strides, self.dtype)
        Py_INCREF(room)
        npy.PyArray_SetBaseObject(<npy.PyArrayObject *>array, <PyObject *>room)
        return view_of(array)


cdef ArraySpec new_array_spec(int ndim, const Py_ssize_t *shape, dtype, Py_ssize_t itemsize):
    cdef ArraySpec spec = ArraySpec.__new__(ArraySpec)
    spec.dtype, spec.ndim = dtype, ndim
    spec.shape = <Py_ssize_t *>allocated(PyMem_Malloc(ndim * sizeof(Py_ssize_t)))
    spec.nbytes = spec.itemsize = itemsize
    cdef double unwrapped = itemsize
    for axis in range(ndim):
        spec.shape[axis] = shape[axis]
        spec.nbytes *= shape[axis]
        unwrapped *= shape[axis]
    if unwrapped > <double>(PY_SSIZE_T_MAX - CACHE_LINE):
        raise MemoryError(f"an array of shape {spec.shape_tuple()} is past the limit of the address space")
    return spec


cdef int read_shape(Py_ssize_t *lengths, tuple shape) except -1:
    """Fills `lengths`, which has room for PX_MAX_AXES, and returns the number of axes."""
    if len(shape) > c.PX_MAX_AXES:
        raise ValueError(f"an array may have at most {c.PX_MAX_AXES} axes, got {len(shape)}")
    for axis in range(len(shape)):
        lengths[axis] = shape[axis]
    return len(shape)


cdef ArraySpec array_spec(tuple shape, dtype):
    cdef Py_ssize_t lengths[c.PX_MAX_AXES]
    return new_array_spec(read_shape(lengths, shape), lengths, dtype, dtype.itemsize)


cdef int check_result_size(ArraySpec spec) except -1:
    """Python has checked the result that it planned, but a call's data may ask for a larger one."""
    cdef double nbytes = spec.itemsize
    for axis in range(spec.ndim):
        nbytes *= max(spec.shape[axis], 1)
    if nbytes >= <int64_t>1 << size_bits:
        raise MemoryError(
            f"a {spec.dtype} result of shape {spec.shape_tuple()} is past the limit of 2**{size_bits} bytes"
        )
    return 0
