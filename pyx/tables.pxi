# The resampling tables, which every back end runs.

SUM_BLOCK = c.PX_SUM_BLOCK


cdef c.px_extent extent_of(tuple extent) except *:
    return c.px_extent(extent[0], extent[1], extent[2], extent[3], extent[4], extent[5], extent[6])


cdef object copied(const void *data, Py_ssize_t count, dtype):
    if not data:
        return None
    return np.frombuffer(<bytes>(<const char *>data)[:count * dtype.itemsize], dtype)


@cython.final
@cython.no_gc
cdef class Tables:
    """A px_resample_plan. pixlane.h gives the arithmetic that its fields stand for."""

    cdef c.px_resample_spec spec
    cdef c.px_resample_plan *plan

    def __init__(self, dtype, filter, bint unrounded, y, x):
        cdef c.px_resample_spec spec
        interpolation, sampling, border, like, spec.antialias, spec.border_value, spec.cubic_a = filter
        spec.interpolation, spec.sampling = INTERPOLATION[interpolation], SAMPLING[sampling]
        spec.border, spec.like = BORDER[border], LIKE[like]
        spec.type, spec.unrounded = type_or_width(dtype), unrounded
        spec.y, spec.x = extent_of(<tuple>y), extent_of(<tuple>x)
        self.build(&spec)

    cdef int build(self, const c.px_resample_spec *spec) except -1:
        self.spec, self.plan = spec[0], <c.px_resample_plan *>allocated(c.px_resample_plan_new(spec))
        return 0

    def __dealloc__(self):
        c.px_resample_plan_free(self.plan)

    @property
    def arithmetic(self):
        return ARITHMETICS[self.plan.arithmetic]

    @property
    def vertical_first(self):
        return self.plan.vertical_first

    @property
    def types(self):
        """The dtypes before, between and after the two passes."""
        return TYPES[self.plan.source], TYPES[self.plan.middle], TYPES[self.plan.result]

    @property
    def nbytes(self):
        return self.plan.bytes

    def axis(self, name):
        """A copy of the px_axis "y" or "x", with a row of `taps` weights for each output."""
        cdef c.px_axis *axis = &self.plan.y if name == "y" else &self.plan.x
        whole = np.dtype(np.int32)
        weight = np.dtype({"float": np.float32, "double": np.float64}.get(self.arithmetic, whole))
        return {
            "taps": axis.taps,
            "first": copied(axis.first, axis.outputs, whole),
            "count": copied(axis.count, axis.outputs, whole),
            "weights": copied(axis.weights, <Py_ssize_t>axis.outputs * axis.taps, weight),
            "bias": copied(axis.bias, axis.outputs, weight),
            "shift": axis.shift,
            "rounder": axis.rounder,
        }
