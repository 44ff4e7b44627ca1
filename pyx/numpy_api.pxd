# The little of NumPy's C interface that is needed. It reads an array far faster than the buffer protocol.
from cpython.object cimport PyObject, PyTypeObject


cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyArrayObject
    ctypedef struct PyArray_Descr
    ctypedef Py_ssize_t npy_intp
    PyTypeObject PyArray_Type
    enum:
        NPY_ARRAY_WRITEABLE

    int _import_array() except -1
    bint PyArray_Check(object array)
    void *PyArray_DATA(PyArrayObject *array)
    int PyArray_NDIM(PyArrayObject *array)
    npy_intp *PyArray_DIMS(PyArrayObject *array)
    npy_intp *PyArray_STRIDES(PyArrayObject *array)
    npy_intp PyArray_ITEMSIZE(PyArrayObject *array)
    PyArray_Descr *PyArray_DESCR(PyArrayObject *array)
    bint PyArray_ISWRITEABLE(PyArrayObject *array)
    # These two take over the reference to `dtype` and to `base`.
    object PyArray_NewFromDescr(
        PyTypeObject *kind, PyArray_Descr *dtype, int axes, npy_intp *shape, npy_intp *strides, void *data,
        int flags, PyObject *parent
    )
    int PyArray_SetBaseObject(PyArrayObject *array, PyObject *base) except -1
