# Planes whose rows are too short to fill a vector, as in the last layers of a network.

cdef enum:
    FEWEST_PLANES = 32
    SHORT_ROW = 16  # pixels
    SMALL_PLANE = 4096


@cython.final
@cython.internal
cdef class AcrossPlanes(Runner):
    """Runs them as channels-last copies, where vectors fill with the same pixel of many planes."""

    cdef Runner inner
    cdef list inputs, outputs

    @property
    def kernel(self):
        return self.inner.kernel_for(INTERLEAVED)

    @property
    def nbytes(self):
        return self.inner.nbytes

    cdef object run(self, tuple arrays, out):
        cdef ImageSpec spec = self.inputs[0]
        if spec.is_packed(view_of(arrays[0]), INTERLEAVED):
            return self.inner.run(arrays, out)
        copies = [spec.source(view_of(array), INTERLEAVED).array for spec, array in zip(self.inputs, arrays)]
        if out is None:
            results = [spec.new(PLANAR).array for spec in self.outputs]
            out = results[0] if len(results) == 1 else tuple(results)
        return self.inner.run(tuple(copies), out)


cdef Runner for_planes(Runner inner, plan, ImageSpec source, ImageSpec target):
    """`inner`, or what runs it across planes where that is faster."""
    if source.packing != PLANAR or source.lengths[C] < FEWEST_PLANES:
        return inner
    if min(source.lengths[W], target.lengths[W]) > SHORT_ROW:
        return inner
    if max(source.lengths[H] * source.lengths[W], target.lengths[H] * target.lengths[W]) > SMALL_PLANE:
        return inner
    cdef AcrossPlanes runner = AcrossPlanes.__new__(AcrossPlanes)
    runner.inner = inner
    runner.inputs, runner.outputs = [image_spec(x) for x in plan.inputs], [image_spec(x) for x in plan.outputs]
    return runner
