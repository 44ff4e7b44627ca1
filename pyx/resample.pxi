# Resize, upsample and preprocess on the CPU.

cdef enum:
    KEPT_PIPELINES = 4  # for each image: one for each way that it has been seen to lie in memory


cdef c.px_view plane_at(View view) noexcept:
    return c.px_view(view.buffer.buf, 0, 0, view.buffer.strides[0], view.buffer.strides[1])


cdef tuple planes_of(tuple arrays):
    """A view of each array, or of each plane of a frame."""
    if len(arrays) == 1 and npy.PyArray_Check(arrays[0]):
        return (view_of(arrays[0]),)
    return tuple([view_of(plane) for x in arrays for plane in ((x,) if npy.PyArray_Check(x) else x._planes)])


cdef size_t read_source(c.px_resample_job *job, ImageSpec source, tuple views, size_t first) except 0:
    """Takes an array or a frame's planes, and says how many views that was."""
    cdef const Buffer *buffer = &(<View>views[first]).buffer
    job.height, job.width = buffer.shape[source.axes[H]], buffer.shape[source.axes[W]]
    if not job.resampling.colours.conversion:
        job.source = source.strided(buffer, source.packing)
        return 1
    job.source = plane_at(views[first])
    job.chroma[0], job.chroma[1] = plane_at(views[first + 1]), plane_at(views[first + 2])
    return 3


@cython.final
@cython.no_gc_clear  # freeing needs the number of sources
cdef class Resampler(Runner):
    """Until `keep` is called, C plans each image in each call, so they may have any size."""

    cdef tuple resamplings
    cdef list sources
    cdef ImageSpec target
    cdef bint follows_source, one_for_all
    cdef object boxes
    cdef c.px_pipeline **kept

    def __init__(self, plan):
        self.resamplings, self.follows_source, self.boxes = plan.resamplings, plan.follows_source, plan.boxes
        self.sources, self.target = [image_spec(info) for info in plan.inputs], image_spec(plan.outputs[0])
        self.one_for_all = plan.one_for_all

    def __dealloc__(self):
        for at in range(KEPT_PIPELINES * len(self.sources) if self.kept else 0):
            c.px_pipeline_free(self.kept[at])
        PyMem_Free(self.kept)

    cdef c.px_pipeline *pipeline_for(self, Py_ssize_t image, const c.px_resample_job *job) except? NULL:
        cdef c.px_pipeline **slots = self.kept + KEPT_PIPELINES * image
        for slot in range(KEPT_PIPELINES if self.kept else 0):
            if not slots[slot]:
                slots[slot] = <c.px_pipeline *>allocated(c.px_pipeline_new(job))
            if c.px_pipeline_suits(slots[slot], job):
                return slots[slot]
        return NULL

    cdef c.px_pipeline *dense_pipeline(self, Py_ssize_t image) except? NULL:
        """For C-contiguous arrays, unless they have no channels."""
        cdef ImageSpec source = self.sources[image]
        cdef c.px_resample_job job
        job.resampling, job.box = &(<Resampling>self.resamplings[image]).spec, NULL
        job.items, job.height, job.width = source.lengths[N], source.lengths[H], source.lengths[W]
        job.source, job.target = source.dense(), self.target.dense()
        if job.resampling.colours.conversion:  # which stands for a frame of three dense planes
            job.source = c.px_view(NULL, 0, 0, job.width, 1)
            if job.resampling.colours.turned:
                job.source = c.px_view(NULL, 0, 0, 1, job.height)
            job.chroma[0] = job.chroma[1] = job.source
        return self.pipeline_for(image, &job) if source.lengths[C] else NULL

    def keep(self):
        if not self.kept:
            slots = KEPT_PIPELINES * len(self.sources)
            self.kept = <c.px_pipeline **>allocated(PyMem_Calloc(slots, sizeof(void *)))
        images = range(len(self.sources) if self.target.lengths[C] else 0)
        return sum([c.px_pipeline_bytes(self.dense_pipeline(image)) for image in images])

    @property
    def kernel(self):
        cdef char name[c.PX_NAME_BYTES]
        if not self.keep():
            return f"copy_rows_{active_isa()}"
        c.px_pipeline_name(name, self.kept[0])
        return name

    cdef bint takes(self, tuple arrays, out) except -1:
        """Whether the arrays differ from those that it was made for only in sizes that need no refusal."""
        cdef ImageSpec source
        cdef c.px_placement placement
        if self.kept or len(arrays) != len(self.sources):
            return False
        for at, source in enumerate(self.sources):
            if (<Resampling>self.resamplings[at]).colours or not source.fits_but_for_size(arrays[at]):
                return False
            sides = npy.PyArray_DIMS(<npy.PyArrayObject *>arrays[at]) + source.axes[H]
            fit = &(<Resampling>self.resamplings[at]).spec.fit
            if not c.px_place(&placement, fit, sides[0], sides[1], NULL):
                return False
        return out is None or self.target.array_spec.fits(out)

    cdef object run(self, tuple arrays, out):
        cdef tuple views = planes_of(arrays)
        cdef ImageSpec source = self.sources[0]
        cdef Packing packing = self.target.packing
        cdef bint is_array = (<Resampling>self.resamplings[0]).colours is None
        if self.follows_source and packing == PLANAR and is_array and source.has_packed_pixels(views[0]):
            packing = INTERLEAVED
        cdef View target = self.target.target(out, packing, views)
        if self.target.is_empty():
            return delivered(target, out)
        cdef c.px_resample_job job
        cdef c.px_resample_job *jobs
        cdef c.px_status status
        cdef size_t count = 0, next_view = 0, items = self.target.lengths[N]
        cdef Py_ssize_t at
        cdef bint box_each = self.boxes is not None and self.boxes.ndim == 2
        job.box = <const double *>data_of(self.boxes)
        job.target = self.target.strided(&target.buffer, packing)
        jobs = <c.px_resample_job *>allocated(PyMem_Malloc((items if box_each else len(views)) * sizeof(job)))
        try:
            for at, source in enumerate(self.sources):
                job.resampling = &(<Resampling>self.resamplings[at]).spec
                job.items = 1 if box_each else source.lengths[N]
                next_view += read_source(&job, source, views, next_view)
                job.pipeline = self.pipeline_for(at, &job)
                if self.one_for_all:
                    job.source.item_stride = 0
                for _ in range(source.lengths[N] * (items if self.one_for_all else 1) // max(job.items, 1)):
                    jobs[count] = job
                    count, job.box = count + 1, job.box + 4 if box_each else job.box
                    job.source.data += job.source.item_stride
                    job.target.data += job.items * job.target.item_stride
            with nogil:
                status = c.px_resample(jobs, count)
        finally:
            PyMem_Free(jobs)
        check(status)
        return delivered(target, out)
