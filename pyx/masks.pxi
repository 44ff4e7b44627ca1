# Labels, masks and overlays on the CPU. C plans each call, since its boxes or palette may be new.

cdef class MaskRunner(Runner):
    cdef object plan  # which owns the arrays that C points to
    cdef ImageSpec source, target

    def __init__(self, plan):
        self.plan, self.source, self.target = plan, image_spec(plan.inputs[0]), image_spec(plan.outputs[0])

    def keep(self):
        return 0

    @cython.final
    cdef c.px_scores scores(self, View view, int item_axis) except *:
        cdef c.px_view source = self.source.strided(&view.buffer, self.source.packing)
        resampling, items, boxes = self.plan.scores
        source.item_stride = self.source.stride(view, item_axis)
        return c.px_scores(
            &(<Resampling?>resampling).spec, TYPE[self.source.array_spec.dtype], source,
            self.source.lengths[H], self.source.lengths[W], items, <const double *>data_of(boxes),
            boxes is not None and boxes.ndim == 2
        )


cdef c.px_labels labels_of(ImageSpec spec, View view) noexcept:
    """Of one image, or of a stack of them."""
    return c.px_labels(
        c.px_images(view.buffer.buf, spec.stride(view, C), 0, spec.stride(view, H)), view.buffer.itemsize
    )


@cython.final
cdef class Labeller(MaskRunner):
    @property
    def kernel(self):
        return f"argmax_{active_isa()}"

    cdef object run(self, tuple arrays, out):
        cdef View view = view_of(arrays[0]), target = self.target.target(out, PLANAR, (view,))
        cdef c.px_scores scores = self.scores(view, N)
        cdef c.px_labels labels = labels_of(self.target, target)
        cdef unsigned long long border = self.plan.border
        cdef c.px_status status = c.PX_OK
        if not self.target.is_empty():
            with nogil:
                status = c.px_resize_argmax(&scores, labels, border)
        check(status)
        return delivered(target, out)


@cython.final
cdef class Thresholder(MaskRunner):
    @property
    def kernel(self):
        return f"threshold_{active_isa()}"

    cdef object run(self, tuple arrays, out):
        cdef View view = view_of(arrays[0]), target = self.target.target(out, PLANAR, (view,))
        cdef c.px_scores scores = self.scores(view, C)
        cdef c.px_labels labels = labels_of(self.target, target)
        cdef const int32_t *within = <const int32_t *>data_of(self.plan.within)
        cdef float threshold = self.plan.threshold
        cdef bint merge = self.plan.merge
        cdef c.px_status status = c.PX_OK
        if not self.target.is_empty():
            with nogil:
                status = c.px_resize_threshold(&scores, labels, threshold, within, merge)
        check(status)
        return delivered(target, out)


cdef bint are_same(View a, View b) except -1:
    return a.buffer.buf == b.buffer.buf and a.array.strides == b.array.strides


@cython.final
cdef class Painter(MaskRunner):
    @property
    def kernel(self):
        return f"overlay_{active_isa()}"

    cdef object run(self, tuple arrays, out):
        cdef ImageSpec spec = self.source, label_spec = image_spec(self.plan.inputs[1])
        cdef tuple planes = planes_of(arrays[:1])
        cdef View image = planes[0], labels = label_spec.source(view_of(arrays[1]), PLANAR)
        cdef bint is_dense = len(planes) == 1 and spec.is_packed(image, spec.packing)
        in_place = is_dense and out is not None and are_same(view_of(out), image)
        cdef View target = spec.target(out, spec.packing, (labels,) if in_place else (labels, *planes))
        cdef c.px_resample_job source
        source.resampling, source.items, source.box = &(<Resampling?>self.plan.resampling).spec, 1, NULL
        source.target = spec.strided(&target.buffer, spec.packing)
        read_source(&source, spec, planes, 0)
        cdef c.px_overlay_job job = c.px_overlay_job(
            &source, spec.images(target), spec.images(target),
            labels_of(label_spec, labels), spec.lengths[H], spec.lengths[W], spec.lengths[C],
            len(self.plan.palette), <const unsigned char *>data_of(self.plan.palette),
            <const unsigned char *>data_of(self.plan.alphas)
        )
        if is_dense:
            job.source, job.image = NULL, spec.images(image)
        cdef c.px_status status = c.PX_OK
        if not spec.is_empty():
            with nogil:
                status = c.px_overlay(&job)
        check(status)
        return delivered(target, out)
