# What the runners of all operators share.

cdef class Runner:
    """Runs a plan on the CPU. It is configured once, and each call brings its arrays and its data.

    The arrays must be of the kinds that the plan was made for, which the cache sees to. The data is whatever
    else may change from call to call, such as boxes or a palette.
    """

    cdef readonly object plan  # This owns the arrays that C structures point to.
    cdef readonly Py_ssize_t nbytes  # The size of the tables that the runner holds now.
    cdef tuple planned_results  # An ArraySpec for each of the plan's outputs.
    cdef tuple last_outputs  # These are the shapes and the TensorInfos that `outputs` last had to make.

    def __init__(self, plan):
        self.plan = plan
        self.planned_results = tuple([array_spec(info.shape, info.dtype) for info in plan.outputs])

    cdef tuple results(self, tuple arrays, tuple data):
        """Checks a call's data, and returns an ArraySpec for each of that call's results.

        A call without data has the planned results.
        """
        return self.planned_results

    cdef object execute(self, tuple arrays, tuple data, out):
        """Runs one call. `out` is None, or NumPy arrays of the results' shapes and dtypes."""
        raise NotImplementedError

    cpdef tuple outputs(self, tuple arrays, tuple data):
        """Like `results`, but as TensorInfos. The arrays may be on a device."""
        cdef ArraySpec spec
        cdef tuple specs = self.results(arrays, data) if data else self.planned_results
        if specs is self.planned_results:
            return self.plan.outputs
        shapes = [(spec.shape_tuple(), spec.dtype) for spec in specs]
        with cython.critical_section(self):
            last = self.last_outputs
        if last is not None and last[0] == shapes:
            return last[1]
        infos = tuple([info._reshaped(*made) for info, made in zip(self.plan.outputs, shapes)])
        made = shapes, infos
        with cython.critical_section(self):
            self.last_outputs = made
        return infos

    def run(self, tuple arrays, tuple data, out):
        return self.execute(arrays, data, out)

    def prepare(self):
        """Builds now the tables that C-contiguous arrays need."""


cdef class ImageRunner(Runner):
    """A runner with one result, a batch of images whose shape may depend on the call's data."""

    cdef ImageSpec target  # As planned.

    def __init__(self, plan):
        Runner.__init__(self, plan)
        self.target = result_spec(plan.outputs[0])

    cdef ImageSpec target_for(self, tuple arrays, tuple data):
        """Checks a call's data, and describes that call's result."""
        return self.target

    cdef tuple results(self, tuple arrays, tuple data):
        cdef ImageSpec target = self.target_for(arrays, data)
        return self.planned_results if target is self.target else (target.array_spec,)


cdef class SamplingRunner(ImageRunner):
    """A runner whose inputs are arrays or frames, which become consecutive items of its result."""

    cdef tuple sources
    cdef Py_ssize_t images  # In all the inputs together.
    cdef bint follows_source

    def __init__(self, plan):
        ImageRunner.__init__(self, plan)
        self.follows_source = plan.follows_source
        self.sources = tuple([image_spec(info) for info in plan.inputs])
        self.images = sum([(<ImageSpec>source).lengths[N] for source in self.sources])

    @cython.final
    cdef Py_ssize_t items_from(self, ImageSpec source, Py_ssize_t items) noexcept:
        """How many of the result's items come from this input. A single image serves them all."""
        return source.lengths[N] if items == self.images else source.lengths[N] * items

    @cython.final
    cdef Packing packing_for(self, x) except *:
        """Channels-last memory gives a channels-last result, even where the layout puts channels first."""
        cdef c.px_image image
        if self.target.packing == INTERLEAVED or not self.follows_source or self.target.lengths[C] < 2:
            return self.target.packing
        read_image(&image, self.sources[0], x)
        return INTERLEAVED if (<ImageSpec>self.sources[0]).has_packed_pixels(image.planes) else PLANAR
