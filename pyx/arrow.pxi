# Reads the pixels that Pillow exports through Arrow's C data interface.

from cpython.pycapsule cimport PyCapsule_GetPointer


cdef struct ArrowArray:  # These are the first of its fields, which the interface fixes.
    int64_t length, null_count, offset, n_buffers, n_children
    void **buffers
    ArrowArray **children


def view_of_arrow(capsule, tuple shape):
    """A read-only view of an array of bytes, or of lists of them. It keeps the capsule, and so the bytes."""
    cdef ArrowArray *outer = <ArrowArray *>PyCapsule_GetPointer(capsule, "arrow_array")
    cdef ArrowArray *values = outer.children[0] if outer.n_children == 1 else outer
    cdef ArraySpec spec = array_spec(shape, UINT8)
    if <size_t>values.length != spec.nbytes or values.n_buffers != 2 or outer.offset or values.offset:
        raise ValueError(f"the Arrow array does not hold bytes of shape {shape}")
    array = array_at(values.buffers[1], spec.ndim, spec.shape, NULL, UINT8)
    Py_INCREF(capsule)
    npy.PyArray_SetBaseObject(<npy.PyArrayObject *>array, <PyObject *>capsule)
    array.flags.writeable = False
    return array
