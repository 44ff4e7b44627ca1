# The way from an operator's call to C. It is here because a small job takes less than a few lines of Python.

cdef class Runner:
    """A plan on the CPU. It takes NumPy arrays of the plan's shapes and dtypes."""

    cdef const char *isa  # that was active when its kernels were picked

    @cython.final
    cdef str kernel_name(self, const char *name):
        return full_kernel_name(name, self.isa)

    def keep(self):
        """From now on it keeps the tables that it builds. Returns their size in bytes."""
        return self.nbytes

    cdef object run(self, tuple arrays, out):
        raise NotImplementedError

    def __call__(self, tuple arrays, out):
        return self.run(arrays, out)


cdef list specs_of(tuple infos):
    """None where one is a frame with colours to convert, for which no array can stand."""
    for info in infos:
        if info._colours is not None:
            return None
    return [array_spec(info.shape, info.dtype) for info in infos]


cdef bint are_plain(arrays, list specs) except -1:
    if specs is None or type(arrays) is not tuple or len(<tuple>arrays) != len(specs):
        return False
    for at in range(len(specs)):
        if not (<ArraySpec>specs[at]).fits((<tuple>arrays)[at]):
            return False
    return True


cdef class FastPath:
    """Hands plain NumPy arrays straight to `host`, and anything else to the subclass's `run_slowly`."""

    cdef list inputs, outputs
    cdef readonly object host

    def __init__(self, tuple inputs, tuple outputs, host):
        self.inputs, self.outputs, self.host = specs_of(inputs), specs_of(outputs), host

    def run(self, tuple arrays, out):
        return self.dispatch(arrays, out)

    @cython.final
    cdef object dispatch(self, tuple arrays, out):
        if not are_plain(arrays, self.inputs) or not (out is None or self.is_plain_out(out)):
            return self.run_slowly(arrays, out)
        if isinstance(self.host, Runner):
            return (<Runner>self.host).run(arrays, out)
        return self.host(arrays, out)

    @cython.final
    cdef bint is_plain_out(self, out) except -1:
        if len(self.outputs) == 1:
            return (<ArraySpec>self.outputs[0]).fits(out)
        return are_plain(out, self.outputs)
