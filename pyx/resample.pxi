# Resize, upsample and preprocess on the CPU.

cdef enum:
    MOST_REORDERED = 65536  # channels: a copy serves better than a longer table


@cython.final
cdef class Resampler(Runner):
    cdef Tables tables
    cdef ImageSpec source, target
    cdef object store, padding
    cdef tuple margins
    cdef Py_ssize_t top, left
    cdef c.px_resampler *resamplers[3][2]  # by the packing of the source and of the target, made on first use

    def __init__(self, plan):
        (source,), (target,), self.tables, self.store, corner, self.padding, self.margins = plan
        self.top, self.left = corner
        self.source, self.target = image_spec(source), image_spec(target)

    def __dealloc__(self):
        cdef int source, target
        for source in range(3):
            for target in range(2):
                c.px_resampler_free(self.resamplers[source][target])

    @property
    def kernel(self):
        return self.kernel_for(self.source.packing)

    cdef str kernel_for(self, Packing packing):
        return self.kernel_name(c.px_resampler_kernel(self.resampler(packing, self.target_packing(packing))))

    @property
    def nbytes(self):
        cdef c.px_resampler *resampler = self.resampler(self.source.packing, self.target.packing)
        return self.tables.plan.bytes + c.px_resampler_bytes(resampler)

    cdef c.px_resampler *resampler(self, Packing source, Packing target) except NULL:
        if self.resamplers[<int>source][<int>target]:
            return self.resamplers[<int>source][<int>target]
        cdef c.px_store_spec spec = c.px_store_spec(
            NULL, NULL, NULL, 0, 0, c.px_quantizer(1, 0, 0), target == PLANAR
        )
        cdef View order, gain, offset
        channels = None if self.store is None else self.store.order
        if source == REVERSED:
            count = self.source.lengths[C]
            channels = count - 1 - (np.arange(count) if channels is None else np.array(channels))
        if channels is not None:
            order = view_of(np.array(channels, np.int32))
            spec.order = <const int32_t *>order.buffer.buf
        if self.store is not None and not self.source.is_empty():
            gain, offset = view_of(self.store.gain), view_of(self.store.offset)
            spec.gain, spec.offset = <const float *>gain.buffer.buf, <const float *>offset.buffer.buf
            spec.snap, spec.type = self.store.snap, TYPE[self.target.array_spec.dtype]
            spec.quantizer.scale, spec.quantizer.zero_point = self.store.scale, self.store.zero_point
        self.isa = c.px_active_isa()
        cdef void *made = allocated(c.px_resampler_new(self.tables.plan, self.source.depth(source), &spec))
        if self.resamplers[<int>source][<int>target]:  # another thread came first
            c.px_resampler_free(<c.px_resampler *>made)
        else:
            self.resamplers[<int>source][<int>target] = <c.px_resampler *>made
        return self.resamplers[<int>source][<int>target]

    cdef View admitted(self, array, Packing *packing):
        cdef View view = view_of(array)
        if self.source.is_packed(view, REVERSED) and self.source.lengths[C] <= MOST_REORDERED:
            packing[0] = REVERSED
            return view
        packing[0] = self.source.packing_for(view)
        return self.source.source(view, packing[0])

    cdef int describe(
        self, c.px_resample_job *job, View source, Packing packing, c.px_images target, Packing target_packing
    ) except -1:
        """Also fills the padding, which is all of the target that the job leaves alone."""
        cdef Py_ssize_t item_bytes = self.target.array_spec.itemsize
        job.resampler = self.resampler(packing, target_packing)
        job.source, job.target = self.source.images(source), target
        job.target_pixel_stride = item_bytes * self.target.depth(target_packing).channels
        if packing == REVERSED:
            job.source.data += (self.source.lengths[C] - 1) * job.source.plane_stride
        for top, bottom, left, right in self.margins or ():
            self.fill(job, top, bottom, left, right)
        job.target.data += self.top * target.row_stride + self.left * job.target_pixel_stride
        return 0

    cdef int fill(
        self, c.px_resample_job *job, Py_ssize_t top, Py_ssize_t bottom, Py_ssize_t left, Py_ssize_t right
    ) except -1:
        cdef View values = view_of(self.padding)
        cdef Py_ssize_t item_bytes = values.buffer.itemsize
        cdef c.px_operands operands
        operands.axes = 4
        operands.shape[:4] = [self.target.lengths[N], self.target.lengths[C], bottom - top, right - left]
        operands.data[0] = job.target.data + top * job.target.row_stride + left * job.target_pixel_stride
        operands.strides[0][:4] = [
            job.target.item_stride, job.target.plane_stride, job.target.row_stride, job.target_pixel_stride
        ]
        operands.data[1] = values.buffer.buf
        operands.strides[1][:4] = [0, item_bytes, 0, 0]
        return copy_operand(&operands, item_bytes)

    cdef Packing target_packing(self, Packing source) noexcept:
        """The source's, unless the plan names a layout of its own."""
        return self.target.packing if self.padding is not None or source == PLANAR else INTERLEAVED

    cdef object run(self, tuple arrays, out):
        cdef c.px_resample_job job
        cdef Packing packing
        cdef View source = self.admitted(arrays[0], &packing)
        cdef Packing target_packing = self.target_packing(packing)
        cdef View target = self.target.target(out, target_packing, (source,))
        if not self.target.is_empty():
            self.describe(&job, source, packing, self.target.images(target), target_packing)
            resample(&job, 1)
        return delivered(target, out)


def resampler(plan):
    cdef Resampler runner = Resampler(plan)
    # A list of images takes the resamplers themselves, and copies have a way of their own.
    if runner.padding is not None or runner.tables.arithmetic == "copy":
        return runner
    if runner.target.lengths[W] * runner.target.array_spec.itemsize > CACHE_LINE:
        return runner
    return for_planes(runner, plan, runner.source, runner.target)


cdef int resample(const c.px_resample_job *jobs, size_t count) except -1:
    cdef c.px_status status
    with nogil:
        status = c.px_resample(jobs, count)
    return check(status)


def resample_together(list resamplers, tuple arrays, info, out):
    """Runs each resampler on its array into the next items of the batch `info`, as one job for threads."""
    cdef ImageSpec spec = image_spec(info)
    cdef Resampler resampler
    cdef Packing packing
    cdef Py_ssize_t count = 0
    sources, packings = [], []
    for resampler, array in zip(resamplers, arrays):
        sources.append(resampler.admitted(array, &packing))
        packings.append(<int>packing)
    cdef View target = spec.target(out, spec.packing, tuple(sources))
    cdef c.px_images images = spec.images(target)
    cdef c.px_resample_job *jobs = <c.px_resample_job *>allocated(
        PyMem_Malloc(len(sources) * sizeof(c.px_resample_job))
    )
    try:
        for resampler, source, packing in zip(resamplers, sources, packings):
            if not resampler.target.is_empty():
                resampler.describe(&jobs[count], source, packing, images, spec.packing)
                images.data += resampler.target.lengths[N] * images.item_stride
                count += 1
        resample(jobs, count)
    finally:
        PyMem_Free(jobs)
    return delivered(target, out)
