# What is asked of the resampler, and the geometry and tables that it comes to for one image.

SUM_BLOCK, SUBPIXELS = c.PX_SUM_BLOCK, c.PX_SUBPIXELS


cdef c.px_fit fit_of(fitting) except *:
    cdef c.px_fit fit
    fit.name, fit.anchor = FIT[fitting.name], ANCHOR[fitting.anchor]
    fit.multiple, fit.grows = fitting.multiple, fitting.grows
    for axis in range(2):
        fit.size[axis], fit.cover[axis] = fitting.size[axis], fitting.cover[axis]
        fit.corner[axis] = fitting.corner[axis]
    return fit


cdef c.px_colours colours_of(colours) except *:
    cdef c.px_colours made
    made.conversion, made.gain, made.bias = CONVERSION[colours.conversion], colours.gain, colours.bias
    made.turned, made.deep, made.spare_bits = colours.turned, colours.deep, colours.spare_bits
    made.transfer, made.blue_first = TRANSFERS.index(colours.transfer), colours.blue_first
    for i in range(2):
        made.own[i], made.green[i], made.halved[i] = colours.own[i], colours.green[i], colours.halved[i]
        made.sited[i], made.repeated[i] = colours.sited[i], colours.repeated[i]
    return made


cdef c.px_subsampling subsampling_of(subsampling) except *:
    cdef c.px_subsampling made
    for i in range(2):
        made.halved[i], made.sited[i] = subsampling.halved[i], subsampling.sited[i]
        made.repeated[i] = subsampling.repeated[i]
    return made


cdef c.px_sink_spec sink_of(sink) except *:
    """Converts a Sink for C. The result points to the sink's arrays, so the sink must outlive it."""
    return c.px_sink_spec(
        type_or_width(sink.dtype), sink.swap_rb, data_of(sink.gain), data_of(sink.offset), sink.snap,
        c.px_quantizer(sink.scale, sink.zero_point, 0), data_of(sink.padding),
        c.px_patching(sink.patching.side, sink.patching.merge, sink.patching.repeat)
    )


def place(fitting, int32_t height, int32_t width, box=None):
    """Returns the resized image's size, its corner, the result's size, and the part of the box that is used.

    The resized size is zeros if nothing can be placed.
    """
    cdef c.px_fit fit = fit_of(fitting)
    cdef c.px_placement p
    is_placed = c.px_place(&p, &fit, height, width, <const double *>data_of(box))
    return tuple(p.resized) if is_placed else (0, 0), tuple(p.corner), tuple(p.size), tuple(p.box)


@cython.final
cdef class Resampling:
    """A filter, a fit and a sink, which serve images of any size. In C this is a px_resampling."""

    cdef c.px_resampling spec
    cdef readonly object filter
    cdef readonly object sink  # This owns the arrays that `spec` points to.
    cdef readonly object colours  # This is None unless a frame's planes are converted.

    def __init__(self, dtype, int64_t channels, filter, fitting, ratios, sink, colours=None, chroma=None):
        cdef c.px_filter_spec *f = &self.spec.filter
        interpolation, sampling, border, like, f.antialias, f.border_value, f.cubic_a = filter
        f.interpolation, f.sampling = INTERPOLATION[interpolation], SAMPLING[sampling]
        f.border, f.like = BORDER[border], LIKE[like]
        f.type, f.unrounded = type_or_width(dtype), sink.snap != 0 or like == "torch_float"
        self.spec.fit, self.spec.channels, self.sink = fit_of(fitting), channels, sink
        self.filter = filter
        if colours is not None:
            self.colours, self.spec.colours = colours, colours_of(colours)
            f.type = TYPE[colours.dtype]
        if chroma is not None:
            self.spec.chroma.luma_size = chroma.luma_size
            self.spec.chroma.source = subsampling_of(chroma.source)
            self.spec.chroma.target = subsampling_of(chroma.target)
        for axis, (step, unit, factor) in enumerate(ratios):
            self.spec.ratios[axis] = c.px_ratio(step, unit, factor)
        self.spec.sink = sink_of(sink)

    @property
    def is_unrounded(self):
        return self.spec.filter.unrounded


cdef object copied(const void *data, Py_ssize_t count, dtype):
    if not data:
        return None
    return np.frombuffer(<bytes>(<const char *>data)[:count * dtype.itemsize], dtype)


@cython.final
@cython.no_gc
cdef class Tables:
    """A px_plan, for the OpenCL back end. resample.h gives the arithmetic that its fields stand for.

    A `box` is a dense array of four float64.
    """

    cdef c.px_plan plan
    cdef readonly tuple corner, kept  # These give the part of the result that is not padding.
    cdef readonly tuple types  # These are the dtypes before, between and after the two passes.
    cdef readonly str arithmetic
    cdef readonly bint vertical_first, saturates

    def __init__(self, Resampling resampling, int32_t height, int32_t width, box=None):
        cdef const double *corners = <const double *>data_of(box)
        cdef c.px_geometry geometry = c.px_geometry_of(&resampling.spec, height, width, corners)
        if geometry.y.kept and not c.px_plan_init(&self.plan, &geometry):
            check(c.PX_NO_MEMORY)
        self.kept = geometry.y.kept, geometry.x.kept
        self.corner = geometry.y.corner, geometry.x.corner
        self.types = TYPES[self.plan.source], TYPES[self.plan.middle], TYPES[self.plan.result]
        self.arithmetic, self.vertical_first = ARITHMETICS[self.plan.arithmetic], self.plan.vertical_first
        self.saturates = self.plan.saturates

    def __dealloc__(self):
        c.px_plan_free(&self.plan)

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
