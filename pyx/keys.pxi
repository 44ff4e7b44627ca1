# Keys for a function's arguments, and a bounded table that is looked up by them.

cdef object TRUE = object(), FALSE = object()
cdef object generic = np.generic

cdef enum:
    DEEPEST_OPTION = 3
    LARGEST_OPTION = 4096


cdef object array_key(kind, array):
    if array.size > LARGEST_OPTION or array.dtype.hasobject:
        return object()
    return (kind, array.dtype, array.shape, array.tobytes())


cdef object key_of(value, int depth):
    """A key that equals another only if the values mean the same, so 1, 1.0 and True have different ones.

    A value that is too large or too strange gets a new object as its key, which equals nothing.
    """
    kind = type(value)
    if value is None or kind is str or kind is int:
        return value
    if kind is bool:
        return TRUE if value is True else FALSE
    if kind is type:
        return kind, value  # A bare class could make a tuple's key equal one of the pairs below.
    if kind is float:
        return (kind, value) if value != 0 else (kind, value.hex())
    if isinstance(value, (tuple, list)):
        if depth == DEEPEST_OPTION or len(value) > LARGEST_OPTION:
            return object()
        return tuple([key_of(item, depth + 1) for item in value])
    if kind is ndarray or isinstance(value, generic):
        return array_key(kind, value)
    try:
        # A torch tensor keeps its hash when it is changed, so such objects are known by their contents.
        if hasattr(kind, "__array__"):
            is_masked = isinstance(value, ndarray) and np.any(getattr(value, "mask", False))
            return object() if is_masked else array_key(kind, np.asarray(value))
        if hasattr(kind, "__index__"):
            return kind, value.__index__()
        return kind, hash(value), value
    except Exception:
        return object()  # The operator's own checks will refuse it, and name it.


@cython.final
cdef class Memo:
    """Remembers what was made from unchecked arguments. When it is full, it forgets everything."""

    cdef dict values
    cdef Py_ssize_t most_values

    def __init__(self, Py_ssize_t most_values):
        self.values, self.most_values = {}, most_values

    cpdef object find(self, tuple arguments):
        return self.values.get(key_of(arguments, 0))

    cpdef object add(self, tuple arguments, value):
        if len(self.values) >= self.most_values:
            self.values.clear()
        self.values[key_of(arguments, 0)] = value
        return value


cdef size_t identity_hash(tuple arguments) noexcept:
    cdef size_t mixed = 0
    for at in range(PyTuple_Size(arguments)):
        mixed = mixed * 31 + <size_t>PyTuple_GetItem(arguments, at)
    return mixed


cdef bint are_identical(tuple some, tuple others) except -1:
    cdef Py_ssize_t count = PyTuple_Size(some), at = 0
    if PyTuple_Size(others) != count:
        return False
    while at < count and PyTuple_GetItem(some, at) == PyTuple_GetItem(others, at):
        at += 1
    return at == count


cdef bint is_immutable(value) except -1:
    """Whether the same object will always have the same key. It must be one that has a key at all."""
    if isinstance(value, tuple):
        for item in value:
            if not is_immutable(item):
                return False
        return True
    if value is None or isinstance(value, (str, int, float, generic)):
        return True
    kind = type(value)
    return not (isinstance(value, list) or hasattr(kind, "__array__") or hasattr(kind, "__index__"))
