# Resize, upsample and preprocess on the CPU.

cdef (Py_ssize_t, Py_ssize_t) size_of(x, ImageSpec spec) except *:
    """The height and width of an array or a frame, wherever it lies."""
    cdef tuple shape = x.shape
    return shape[spec.axes[H]], shape[spec.axes[W]]


cdef const c.px_resampling *conversion_of(x, const c.px_resampling *resampling) except? NULL:
    """Returns the resampling that must convert a frame's colours first, as for a preset, or else NULL."""
    if not is_frame(x) or resampling.colours.conversion or (<StoredImage>x)._layout.colours is None:
        return NULL
    return &(<Resampling>(<StoredImage>x)._layout.conversion).spec


@cython.final
cdef class ResampleRunner(SamplingRunner):
    """Runs a ResamplePlan on images of any size. A call's data is empty, or holds its boxes.

    C plans each image for which the runner has kept no pipeline.
    """

    cdef tuple resamplings
    cdef PipelineCache pipelines
    cdef Pipelines prepared

    def __init__(self, plan):
        SamplingRunner.__init__(self, plan)
        self.resamplings = plan.resamplings
        self.pipelines = PipelineCache(whole=True)

    cdef ImageSpec target_for(self, tuple arrays, tuple data):
        if not data:
            return self.target
        boxes = data[0]
        cdef Resampling resampling = self.resamplings[0]
        cdef Py_ssize_t items = items_for(boxes, self.images), height, width
        cdef c.px_placement placement
        if resampling.spec.filter.like:
            self.check_boxes_inside(arrays, boxes, items)
        if not is_box_list(boxes):
            items = self.target.array_spec.shape[0]
        if not resampling.spec.fit.multiple or not box_count(boxes):
            return self.target.reshaped(items, resampling.spec.fit.size[0], resampling.spec.fit.size[1])
        check_one_box(boxes)
        height, width = size_of(arrays[0], self.sources[0])
        c.px_place(&placement, &resampling.spec.fit, height, width, <const double *>data_of(boxes))
        return self.target.reshaped(items, placement.size[0], placement.size[1])

    cdef int check_boxes_inside(self, tuple arrays, boxes, Py_ssize_t items) except -1:
        cdef ImageSpec source
        cdef Py_ssize_t item = 0, height, width
        like = (<Resampling>self.resamplings[0]).filter.like
        for x, source in zip(arrays, self.sources):
            height, width = size_of(x, source)
            for _ in range(self.items_from(source, items)):
                check_box_inside(boxes, item if is_box_list(boxes) else 0, height, width, like)
                item += 1
        return 0

    cdef object execute(self, tuple arrays, tuple data, out):
        cdef ImageSpec spec = self.target_for(arrays, data)
        cdef Packing packing = self.packing_for(arrays[0])
        cdef View target = spec.target(out, packing, arrays)
        if spec.is_empty():
            return delivered(target, out)
        boxes = data[0] if data else None
        cdef size_t count = spec.lengths[N] if is_box_list(boxes) else len(arrays)
        cdef c.px_resample_job *jobs = <c.px_resample_job *>allocated(PyMem_Malloc(count * sizeof(jobs[0])))
        cdef Pipelines pipelines = None
        cdef c.px_status status
        try:
            spec.describe_target(&jobs.target, target, packing)
            self.describe(jobs, arrays, boxes, spec.lengths[N])
            if boxes is None:
                pipelines, self.nbytes = self.pipelines.find(jobs, count), self.pipelines.nbytes
            for at in range(count if pipelines is not None else 0):
                jobs[at].pipeline = pipelines.each[at]
            with nogil:
                status = c.px_resample(jobs, count)
        finally:
            PyMem_Free(jobs)
        check(status)
        return delivered(target, out)

    cdef int describe(self, c.px_resample_job *jobs, tuple arrays, boxes, Py_ssize_t items) except -1:
        """Writes a job for each input or box. On entry, the first job's target is the whole result."""
        cdef c.px_resample_job job
        cdef ImageSpec source
        cdef Py_ssize_t at
        cdef bint has_box_each = is_box_list(boxes)
        job.box, job.target, job.pipeline = <const double *>data_of(boxes), jobs.target, NULL
        for at in range(len(arrays)):
            source, job.resampling = self.sources[at], &(<Resampling>self.resamplings[at]).spec
            read_source(&job, source, arrays[at])
            job.conversion = conversion_of(arrays[at], job.resampling)
            job.items = 1 if has_box_each else source.lengths[N]
            for _ in range(self.items_from(source, items) if has_box_each else 1):
                jobs[0] = job
                jobs += 1
                job.box += 4 if has_box_each else 0
                job.source.planes[0].data += job.source.planes[0].item_stride if source.lengths[N] > 1 else 0
                job.target.planes[0].data += job.items * job.target.planes[0].item_stride
        return 0

    def prepare(self):
        cdef ImageSpec source
        cdef size_t count = len(self.sources)
        if not self.target.lengths[C]:
            return
        cdef c.px_resample_job *jobs = <c.px_resample_job *>allocated(PyMem_Calloc(count, sizeof(jobs[0])))
        cdef c.px_resample_job *job = jobs
        try:
            for source, resampling in zip(self.sources, self.resamplings):
                job.resampling = &(<Resampling>resampling).spec
                job.items, job.height, job.width = source.lengths[N], source.lengths[H], source.lengths[W]
                job.source = dense_source(source, &job.resampling.colours)
                job.target.planes[0] = self.target.dense()
                job += 1
            self.prepared, self.nbytes = self.pipelines.keep(jobs, count), self.pipelines.nbytes
        finally:
            PyMem_Free(jobs)

    @property
    def kernel(self):
        """The name of the first input's kernel, which is known once the runner is prepared."""
        cdef char name[c.PX_NAME_BYTES]
        if self.prepared is None:
            return f"copy_rows_{active_isa()}"
        c.px_pipeline_name(name, self.prepared.each[0])
        return name
