# Runs `warp`, and `preprocess` with a transform, on the CPU.

@cython.final
cdef class Warping:
    """Wraps a px_warping, which serves images of any size and any transform.

    Its `border_pixel` also gives the source's number of channels, and its dtype unless that is a frame's.
    """

    cdef c.px_warping spec
    cdef readonly object filter, colours, dtype
    cdef readonly object sink, border_pixel  # These own the arrays that `spec` points to.

    def __init__(self, border_pixel, filter, size, sink, colours):
        cdef c.px_warping *spec = &self.spec
        self.border_pixel, self.filter, self.sink, self.colours = border_pixel, filter, sink, colours
        self.dtype = border_pixel.dtype if colours is None else colours.dtype
        spec.type, spec.channels = type_or_width(self.dtype), len(border_pixel)
        spec.interpolation, spec.border = INTERPOLATION[filter.interpolation], BORDER[filter.border]
        spec.border_pixel, spec.sink, spec.size = data_of(border_pixel), sink_of(sink), size
        if colours is not None:
            spec.colours = colours_of(colours)

    @property
    def bias(self):
        return c.px_warp_bias(self.spec.type, self.spec.interpolation)


@cython.final
cdef class WarpRunner(SamplingRunner):
    """Runs a WarpPlan. A call's last datum is a Transform, which C reads as it is, with no tables."""

    cdef tuple warpings

    def __init__(self, plan):
        SamplingRunner.__init__(self, plan)
        self.warpings = plan.warpings

    cdef ImageSpec target_for(self, tuple arrays, tuple data):
        cdef StoredTransform transform = <StoredTransform?>data[-1]
        cdef Py_ssize_t height = self.target.lengths[H], width = self.target.lengths[W]
        size = transform._size
        if size is not None and (<Py_ssize_t>size[0] != height or <Py_ssize_t>size[1] != width):
            raise ValueError(f"size must be {size}, for which the transform was made, got {(height, width)}")
        if transform.is_single:
            return self.target
        if transform.count and self.images != 1 and self.images != transform.count:
            raise ValueError(
                f"transform must be a single one, or one for each of {self.images} images, "
                f"got {transform.count}"
            )
        return self.target.reshaped(transform.count, height, width)

    cdef c.px_warp_job job_for(self, Py_ssize_t at, StoredTransform transform, Py_ssize_t first_item):
        """Starts the job of input `at`. The caller fills in its size, its source and its target."""
        cdef c.px_warp_job job
        job.warping, job.maps = &(<Warping>self.warpings[at]).spec, transform.maps
        job.items = self.items_from(self.sources[at], self.images if transform.is_single else transform.count)
        job.transform_each = not transform.is_single
        job.transforms = transform.each + (first_item if job.transform_each else 0)
        return job

    cdef object execute(self, tuple arrays, tuple data, out):
        cdef ImageSpec spec = self.target_for(arrays, data), source
        cdef Packing packing = self.packing_for(arrays[0])
        cdef View target = spec.target(out, packing, arrays)
        if spec.is_empty():
            return delivered(target, out)
        cdef Py_ssize_t count = len(arrays), first_item = 0, at
        cdef c.px_image items
        spec.describe_target(&items, target, packing)
        cdef c.px_warp_job *jobs = <c.px_warp_job *>allocated(PyMem_Malloc(count * sizeof(jobs[0])))
        cdef c.px_warp_job *job
        cdef c.px_status status
        try:
            for at in range(count):
                job, source = &jobs[at], self.sources[at]
                job[0] = self.job_for(at, data[-1], first_item)
                job.height, job.width = read_image(&job.source, source, arrays[at])
                if source.lengths[N] == 1:
                    for plane in range(3):
                        job.source.planes[plane].item_stride = 0
                job.target = items
                job.target.planes[0].data += first_item * items.planes[0].item_stride
                first_item += job.items
            with nogil:
                status = c.px_warp(jobs, count)
        finally:
            PyMem_Free(jobs)
        check(status)
        return delivered(target, out)

    def describe(self, views):
        """Returns each device input's three planes, and its arguments to cl/warp.cl from `height` on.

        `views` holds three views for each frame, and one for each array, which serves as all three planes.
        """
        cdef ImageSpec source
        cdef Py_ssize_t first = 0, rows
        cdef tuple shape, strides
        planes, geometries = [], []
        for source, warping in zip(self.sources, self.warpings):
            view, rows = views[first], source.axes[H]
            shape, strides = view.shape, view.strides
            if (<Warping>warping).colours is None:
                planes.append((view, view, view))
                geometries.append((
                    shape[rows], shape[rows + 1], strides[0] if source.lengths[N] > 1 else 0,
                    strides[source.axes[C]] if source.lengths[C] > 1 else 0, strides[rows], strides[rows + 1],
                    0, 0, 0, 0,
                ))
                first += 1
            else:
                planes.append(tuple(views[first:first + 3]))
                chroma_strides = views[first + 1].strides + views[first + 2].strides
                geometries.append(shape + (0, 0) + strides + chroma_strides)
                first += 3
        return planes, geometries

    def pack(self, StoredTransform transform not None, list geometries):
        """Packs the transform as a GPU reads it. `geometries` is what `describe` returned for the inputs.

        It returns one block of bytes, and for each input the start of its part, its first item in the result
        and its number of items.
        """
        cdef Py_ssize_t count = len(geometries), first_item = 0, length, at
        cdef uint64_t nbytes = 0
        cdef c.px_warp_job *jobs = <c.px_warp_job *>allocated(PyMem_Malloc(count * sizeof(jobs[0])))
        parts = []
        try:
            for at in range(count):
                jobs[at] = self.job_for(at, transform, first_item)
                jobs[at].height, jobs[at].width = geometries[at][0], geometries[at][1]
                parts.append((nbytes, first_item, jobs[at].items))
                first_item += jobs[at].items
                nbytes += c.px_pack_warp(NULL, &jobs[at])
            length = min(nbytes, <uint64_t>PY_SSIZE_T_MAX)  # NumPy refuses what it cannot allocate.
            block = array_at(NULL, 1, &length, NULL, UINT8)
            for at in range(count):
                c.px_pack_warp(data_of(block) + <Py_ssize_t>parts[at][0], &jobs[at])
        finally:
            PyMem_Free(jobs)
        return block, parts

    @property
    def kernel(self):
        """The name of the kernel that the first input takes if it is C-contiguous."""
        cdef char name[c.PX_NAME_BYTES]
        cdef ImageSpec source = self.sources[0]
        cdef c.px_warp_job job
        memset(&job, 0, sizeof(job))
        job.warping, job.items = &(<Warping>self.warpings[0]).spec, 1
        job.height, job.width = source.lengths[H], source.lengths[W]
        job.source = dense_source(source, &job.warping.colours)
        job.target.planes[0] = self.target.dense()
        c.px_warp_name(name, &job)
        return name
