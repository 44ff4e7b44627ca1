# What the runners of all operators share.

cdef class Runner:
    """Runs a plan on the CPU. It is configured once, and each call brings its arrays and its data.

    The arrays must be of the kinds that the plan was made for, which the cache sees to. The data is whatever
    else may change from call to call, such as boxes or a palette.
    """

    cdef readonly object plan  # This owns the arrays that C structures point to.
    cdef readonly Py_ssize_t nbytes  # The size of the tables that the runner holds now.
    cdef tuple planned_results  # An ArraySpec for each of the plan's outputs.

    def __init__(self, plan):
        self.plan = plan
        self.planned_results = tuple([array_spec(info.shape, info.dtype) for info in plan.outputs])

    cdef tuple results(self, tuple arrays, tuple data):
        """Checks a call's data, and returns an ArraySpec for each of that call's results.

        A call without data has the planned results.
        """
        return self.planned_results

    cdef object execute(self, tuple arrays, tuple data, out):
        """`out` is None, or NumPy arrays of the results' shapes and dtypes."""
        raise NotImplementedError

    def outputs(self, tuple arrays, tuple data):
        """Like `results`, but as TensorInfos. The arrays may be on a device."""
        cdef ArraySpec spec
        cdef tuple specs = self.results(arrays, data) if data else self.planned_results
        if specs is self.planned_results:
            return self.plan.outputs
        pairs = zip(self.plan.outputs, specs)
        return tuple([info._reshaped(spec.shape_tuple(), spec.dtype) for info, spec in pairs])

    def run(self, tuple arrays, tuple data, out):
        return self.execute(arrays, data, out)

    def prepare(self):
        """Builds now the tables that C-contiguous arrays need."""


cdef class ImageRunner(Runner):
    """A runner with one result, a batch of images whose shape may depend on the call's data."""

    cdef ImageSpec target  # As planned.

    def __init__(self, plan):
        Runner.__init__(self, plan)
        self.target = image_spec(plan.outputs[0])

    cdef ImageSpec target_for(self, tuple arrays, tuple data):
        """Checks a call's data, and describes that call's result."""
        return self.target

    cdef tuple results(self, tuple arrays, tuple data):
        cdef ImageSpec target = self.target_for(arrays, data)
        return self.planned_results if target is self.target else (target.array_spec,)
