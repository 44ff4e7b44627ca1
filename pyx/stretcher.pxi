# The same resampling for an image of another size. Loaders bring a new size on every call, and planning it
# in Python would take as long as the job.

@cython.final
cdef class Stretcher:
    """Repeats a resampler whose plan depends on the image's size through its two extents alone.

    It keeps none of the tables, and takes images of under `room` bytes.
    """

    cdef c.px_resample_spec spec
    cdef ImageSpec source, target
    cdef object store, padding
    cdef Py_ssize_t room

    def __init__(self, Resampler model, Py_ssize_t room):
        self.spec, self.source, self.target = model.tables.spec, model.source, model.target
        self.store, self.padding, self.room = model.store, model.padding, room

    cdef Resampler resampler_for(self, array, out):
        """None where the call needs checking, or a plan of its own."""
        if type(array) is not ndarray or not (out is None or self.target.array_spec.fits(out)):
            return None
        cdef ImageSpec source = self.source.resized_like(view_of(array))
        if source is None or not source.array_spec.fits(array) or not 0 < source.array_spec.nbytes < self.room:
            return None
        cdef c.px_resample_spec spec = self.spec
        spec.y.step = spec.y.input = <int32_t>source.lengths[H]
        spec.x.step = spec.x.input = <int32_t>source.lengths[W]
        if is_copy(&spec) or is_copy(&self.spec):
            return None
        cdef Resampler made = Resampler.__new__(Resampler)
        made.tables, made.source, made.target = Tables.__new__(Tables), source, self.target
        made.store, made.padding = self.store, self.padding
        made.tables.build(&spec)
        return made


cdef bint is_copy(const c.px_resample_spec *spec) noexcept:
    return spec.y.input == spec.y.output and spec.x.input == spec.x.output
