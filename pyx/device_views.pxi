# Arrays on a GPU, as addresses and strides. Each call makes several of these, so they are not in Python.

cdef class DeviceView:
    """The `View` of _gpu/views.py, and nothing more."""

    cdef readonly object base_data, dtype
    cdef readonly int64_t offset
    cdef readonly tuple shape, strides

    def __init__(self, base_data, int64_t offset, tuple shape not None, tuple strides not None, dtype):
        self.base_data, self.offset, self.dtype = base_data, offset, dtype
        self.shape, self.strides = shape, strides

    @property
    def size(self):
        size = 1
        for length in self.shape:
            size *= length
        return size

    def _replace(self, *, offset=None, tuple shape=None, tuple strides=None):
        offset = self.offset if offset is None else offset
        return DeviceView(self.base_data, offset, shape or self.shape, strides or self.strides, self.dtype)


@cython.final
cdef class Pointer:
    """An address on a CUDA device, and the object that keeps that memory alive."""

    cdef readonly object owner
    cdef readonly uint64_t address

    def __cinit__(self, owner, uint64_t address):
        self.owner, self.address = owner, address


cdef class CudaView(DeviceView):
    """The base class of CudaArray. Its first element lies at `address`, in memory that `owner` holds."""

    cdef readonly int ordinal
    cdef readonly bint is_writable

    def __init__(
        self, owner, address, int ordinal, tuple shape not None, tuple strides not None, dtype,
        bint is_writable=True,
    ):
        self.base_data, self.dtype = Pointer.__new__(Pointer, owner, address), dtype
        self.ordinal, self.shape, self.strides, self.is_writable = ordinal, shape, strides, is_writable


cdef DeviceView as_device_view(view):
    """Any `View`, such as pyopencl's array, as one whose fields are quick to read."""
    if isinstance(view, DeviceView):
        return <DeviceView>view
    return DeviceView(view.base_data, view.offset, view.shape, view.strides, view.dtype)


cpdef list device_planes(StoredImage frame, bint as_stored=False):
    """The upright planes of a frame on a device: three that need converting, or one that is the image.

    With `as_stored` they are the planes that are written, when the frame is a target.
    """
    cdef DeviceView array, view
    cdef list views = []
    for at, offset, shape, strides in frame._layout.stored_planes if as_stored else frame._layout.planes:
        array, view = as_device_view(frame._arrays[<Py_ssize_t>at]), DeviceView.__new__(DeviceView)
        view.base_data, view.offset, view.dtype = array.base_data, array.offset + <int64_t>offset, array.dtype
        view.shape, view.strides = shape, strides
        views.append(view)
    return views
