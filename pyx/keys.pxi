# What the cache knows a function's arguments and arrays by.

cdef object TRUE = object(), FALSE = object()
cdef object generic = np.generic

cdef enum:
    DEEPEST_OPTION = 3
    LARGEST_OPTION = 4096
    SHORTCUTS = 61


cdef object frozen_array(kind, array):
    if array.size > LARGEST_OPTION or array.dtype.hasobject:
        return object()
    return (kind, array.dtype, array.shape, array.tobytes())


cdef object frozen(value, int depth):
    """A key that equals another only for options that mean the same, so 1, 1.0 and True differ."""
    kind = type(value)
    if value is None or kind is str or kind is int:
        return value
    if kind is bool:
        return TRUE if value is True else FALSE
    if kind is type:
        return value
    if kind is float:
        return (kind, value) if value != 0 else (kind, value.hex())
    if isinstance(value, (tuple, list)):
        if depth == DEEPEST_OPTION or len(value) > LARGEST_OPTION:
            return object()
        return tuple([frozen(item, depth + 1) for item in value])
    if kind is ndarray or isinstance(value, generic):
        return frozen_array(kind, value)
    try:
        # These can change without their hash changing, as a torch tensor does.
        if hasattr(kind, "__array__"):
            is_masked = isinstance(value, ndarray) and np.any(getattr(value, "mask", False))
            return object() if is_masked else frozen_array(kind, np.asarray(value))
        if hasattr(kind, "__index__"):
            return kind, value.__index__()
        return kind, hash(value), value
    except Exception:
        return object()  # the checks will refuse it by name


cdef size_t shortcut_slot(tuple arguments) noexcept:
    cdef size_t mixed = 0
    for at in range(PyTuple_Size(arguments)):
        mixed = mixed * 31 + <size_t>PyTuple_GetItem(arguments, at)
    return mixed % SHORTCUTS


cdef bint are_identical(tuple some, tuple others) except -1:
    cdef Py_ssize_t count = PyTuple_Size(some), at = 0
    if PyTuple_Size(others) != count:
        return False
    while at < count and PyTuple_GetItem(some, at) == PyTuple_GetItem(others, at):
        at += 1
    return at == count


cdef bint is_immutable(value) except -1:
    """For an option that `frozen` has a lasting key for."""
    if isinstance(value, tuple):
        for item in value:
            if not is_immutable(item):
                return False
        return True
    if value is None or isinstance(value, (str, int, float, generic)):
        return True
    kind = type(value)
    return not (isinstance(value, list) or hasattr(kind, "__array__") or hasattr(kind, "__index__"))


cdef object kind_of(array):
    """A frame has more to it than its dtype."""
    return array.dtype if type(array) is ndarray else getattr(array, "info", array.dtype)


cdef tuple key_of(recipe, tuple arrays):
    if len(arrays) == 1:
        return recipe, arrays[0].shape, kind_of(arrays[0])
    return (recipe, *[(array.shape, kind_of(array)) for array in arrays])
