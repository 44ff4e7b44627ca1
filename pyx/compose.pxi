# Runs blends, and every operation that writes to a frame, on the CPU.

cdef enum:
    MOST_STEPS = 7  # Each of two layers has up to three resampling steps, and a matte has one.

cdef dict OPERATION = numbered(["put", "paint", "blend"])
cdef dict MATTE_TYPE = numbered(map(np.dtype, ["u1", "?", "f2", "f4", "f8"]))


cdef c.px_canvas canvas_of(canvas) except *:
    cdef c.px_canvas made
    made.planes, made.channels = canvas.planes, canvas.channels
    made.has_alpha, made.turned = canvas.has_alpha, canvas.turned
    for i in range(2):
        made.size[i], made.flipped[i] = canvas.size[i], canvas.flipped[i]
        made.halved[i], made.cosited[i] = canvas.halved[i], canvas.cosited[i]
    return made


cdef int set_recolouring(c.px_recolouring *made, recolouring) except -1:
    made.channels, made.swaps, encoding = recolouring
    made.encodes = encoding is not None
    if made.encodes:
        made.encoding.black = encoding.black
        for i in range(3):
            made.encoding.luma[i] = encoding.luma[i]
        for i in range(4):
            made.encoding.chroma[i // 2][i % 2] = encoding.chroma[i // 2][i % 2]
    return 0


cdef c.px_view plane_view(array) except *:
    """Returns the px_view of an array with two axes."""
    cdef Buffer buffer = buffer_of(array)
    return c.px_view(buffer.buf, 0, 0, buffer.strides[0], buffer.strides[1])


@cython.final
@cython.internal
cdef class StepReader:
    """Points a job at its part of a call's array or frame."""

    cdef Resampling resampling
    cdef ImageSpec source
    cdef int plane  # This is -1 for whole pixels.
    cdef bint is_unchanged

    def __init__(self, step):
        self.resampling, self.source = step.resampling, image_spec(step.source)
        self.plane, self.is_unchanged = -1 if step.plane is None else step.plane, step.is_unchanged

    cdef int read(self, c.px_resample_job *job, x) except -1:
        cdef Py_ssize_t channels = self.source.lengths[C]
        cdef c.px_view *view = job.source.planes
        if self.plane < 0:
            read_image(&job.source, self.source, x)
            job.conversion = conversion_of(x, &self.resampling.spec)
        else:
            view[0] = plane_of(x, self.plane)
        job.items, job.height, job.width = 1, self.source.lengths[H], self.source.lengths[W]
        job.target.planes[0] = c.px_view(NULL, 0, 1, 0, channels)
        if not self.is_unchanged or job.conversion:
            job.resampling = &self.resampling.spec
        elif channels == 1:
            view.channel_stride = 0
        elif self.resampling.spec.sink.swap_rb:
            view.data, view.channel_stride = view.data + 2 * view.channel_stride, -view.channel_stride
        return 0


@cython.final
cdef class ComposeRunner(ImageRunner):
    """Runs a ComposePlan.

    A call's `data` is that of `resize` or `overlay`. For a blend it is the matte's box and the background
    colour, either of which may be None.
    """

    cdef c.px_composition planned
    cdef tuple layers  # Each has a StepReader for each of its jobs. A colour has none.
    cdef tuple works_in_place  # This says for each input whether it may be the target.
    cdef StepReader matte
    cdef Palettes palettes
    cdef PipelineCache pipelines

    def __init__(self, plan):
        ImageRunner.__init__(self, plan)
        self.planned.operation, self.planned.canvas = OPERATION[plan.operation], canvas_of(plan.canvas)
        self.layers = tuple([tuple(map(StepReader, layer.steps)) for layer in plan.layers])
        self.works_in_place = tuple([layer.works_in_place for layer in plan.layers if layer.steps] + [False])
        for at, layer in enumerate(plan.layers):
            set_recolouring(&self.planned.layers[at].recolouring, layer.recolouring)
            self.planned.layers[at].by_planes = len(layer.steps) != 1
        if plan.matte:
            self.matte, self.planned.matte.type = StepReader(plan.matte), MATTE_TYPE[plan.inputs[-1].dtype]
        if plan.operation == "paint":
            self.palettes = Palettes(plan.inputs[0].shape[2], plan.inputs[1].dtype)
        self.pipelines = PipelineCache()

    @property
    def kernel(self):
        return f"blend_{active_isa()}"

    cdef ImageSpec target_for(self, tuple arrays, tuple data):
        cdef Py_ssize_t channels = self.planned.layers[0].recolouring.channels
        if self.palettes is not None:
            self.palettes.check(data)
        elif self.matte is not None and data and data[1] is not None and len(data[1]) not in (1, channels):
            raise ValueError(f"background must be a colour of {channels} levels, or one, got {len(data[1])}")
        elif self.matte is None and data and (like := self.plan.layers[0].steps[0].resampling.filter.like):
            height, width = size_of(arrays[0], (<StepReader>self.layers[0][0]).source)
            check_box_inside(data[0], 0, height, width, like)
        return self.target

    cdef object recoloured(self, colours, Py_ssize_t count, size_t channels):
        cdef c.px_recolouring how = self.planned.layers[0].recolouring
        cdef const c.px_canvas *canvas = &self.planned.canvas
        cdef Py_ssize_t[2] shape = [count, canvas.planes * canvas.channels]
        made, how.channels = array_at(NULL, 2, shape, NULL, UINT8), channels
        c.px_recolour(<unsigned char *>data_of(made), <unsigned char *>data_of(colours), count, &how, canvas)
        return made

    cpdef tuple paints(self, tuple data):
        """Returns the palette in the target's colours, and the alphas. Each has a row per coloured label."""
        palette, alphas = self.palettes.by_label(data)
        return self.recoloured(palette, len(palette), self.palettes.channels), alphas

    cpdef object background_colour(self, tuple data):
        """Returns the background colour as one row, in the target's colours."""
        return self.recoloured(data[1], 1, len(data[1]))

    cdef object execute(self, tuple arrays, tuple data, out):
        cdef ImageSpec spec = self.target_for(arrays, data)
        cdef c.px_composition job = self.planned
        cdef View view
        if is_frame(out):
            check_frame_as_out(out, arrays)
            job.target = stored_image(out)
        else:
            view = spec.new(spec.packing) if out is None else view_of_out(out)
            job.target.planes[0] = spec.strided(&view.buffer, spec.packing)
        if out is not None:
            arrays = self.apart_from(out, arrays)
        result = view.array if out is None else out
        if spec.is_empty():
            return result
        colours = self.describe(&job, arrays, data)  # The job points to these, and to the pipelines.
        pipelines = self.find_pipelines(&job)
        cdef c.px_status status
        with nogil:
            status = c.px_compose(&job)
        del colours, pipelines
        check(status)
        return result

    cdef tuple apart_from(self, out, tuple arrays):
        """Replaces each input that writing to `out` could spoil by a copy."""
        cdef list apart = list(arrays)
        for at, x in enumerate(arrays):
            if shares_bounds(out, x) and not (self.works_in_place[at] and is_same_image(out, x)):
                apart[at] = x._copy() if is_frame(x) else x.copy()
        return tuple(apart)

    cdef object describe(self, c.px_composition *job, tuple arrays, tuple data):
        """Points the job at the call's arrays and data, and returns the colours that it has converted."""
        cdef c.px_resample_job *jobs
        cdef Py_ssize_t at, plane
        for at in range(len(self.layers)):
            jobs = job.layers[at].jobs
            for plane, reader in enumerate(<tuple>self.layers[at]):
                (<StepReader>reader).read(&jobs[plane], arrays[at])
                if data and job.operation == OPERATION["put"]:
                    jobs[plane].box = <const double *>data_of(data[0])
        if self.palettes is not None:
            palette, alphas = self.paints(data)
            job.painting = c.px_painting(
                plane_view(arrays[1]), buffer_of(arrays[1]).itemsize, len(alphas),
                <const unsigned char *>data_of(palette), <const unsigned char *>data_of(alphas)
            )
            return palette, alphas
        if self.matte is None:
            return None
        matte, jobs = arrays[len(arrays) - 1], &job.matte.job
        self.matte.read(jobs, matte)
        jobs.box, job.matte.samples = <const double *>data_of(data[0]), plane_view(matte)
        if job.matte.type != MATTE_TYPE[UINT8]:
            jobs.source.planes[0] = self.matte.source.dense()
        if data[1] is None:
            return None
        colour = self.background_colour(data)
        for plane in range(<Py_ssize_t>job.canvas.planes):
            job.layers[1].jobs[plane].source.planes[0] = c.px_view(data_of(colour) + plane, 0, 1, 0, 0)
        return colour

    cdef Pipelines find_pipelines(self, c.px_composition *job):
        """Gives each resampling job without a box its cached pipeline, if the cache has them."""
        cdef c.px_resample_job *wanting[MOST_STEPS]
        cdef c.px_resample_job copies[MOST_STEPS]
        cdef c.px_resample_job *one
        cdef int count = 0, at
        for at in range(MOST_STEPS):
            one = &job.matte.job if at == MOST_STEPS - 1 else &job.layers[at // 3].jobs[at % 3]
            if one.resampling and not one.box:
                wanting[count], copies[count] = one, one[0]
                count += 1
        if not count:
            return None
        cdef Pipelines pipelines = self.pipelines.find(copies, count)
        self.nbytes = self.pipelines.nbytes
        for at in range(count if pipelines is not None else 0):
            wanting[at].pipeline = pipelines.each[at]
        return pipelines
