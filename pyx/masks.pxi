# Labels, masks and overlays on the CPU. C plans each call, since its boxes or its palette may be new.

cdef enum:
    MOST_MERGED = 65535

cdef object LABELS_OF_BOOLS = np.arange(256).clip(0, 1)  # Any byte but zero is true.


cpdef check_merged_count(Py_ssize_t maps):
    if maps > MOST_MERGED:
        raise ValueError(f"merge takes at most {MOST_MERGED} maps, got {maps}")


cdef c.px_labels labels_of(ImageSpec spec, View view) noexcept:
    """Describes one image of labels, or a stack of them."""
    return c.px_labels(
        c.px_images(view.buffer.buf, spec.stride(view, C), 0, spec.stride(view, H)), view.buffer.itemsize
    )


cdef class ScoreRunner(ImageRunner):
    """Resizes maps of scores. If a call has data, the first datum is its boxes, or None."""

    cdef ImageSpec source
    cdef Resampling resampling
    cdef c.px_type source_type
    cdef int item_axis

    def __init__(self, plan, int item_axis):
        ImageRunner.__init__(self, plan)
        self.source, self.resampling, self.item_axis = image_spec(plan.inputs[0]), plan.resampling, item_axis
        self.source_type = TYPE[self.source.array_spec.dtype]

    cpdef Py_ssize_t items(self, tuple data) except -1:
        """How many maps, or sets of them, the call resizes."""
        return items_for(data[0] if data else None, self.source.lengths[self.item_axis])

    cdef ImageSpec target_for(self, tuple arrays, tuple data):
        return self.target.reshaped(self.items(data), self.target.lengths[H], self.target.lengths[W])

    @cython.final
    cdef object readable(self, x, tuple data):
        """C reads scores a row at a time, which is slow if they are transposed. Such scores are copied."""
        cdef Buffer buffer = buffer_of(x)
        cdef c.px_view view = self.source.strided(&buffer, self.source.packing)
        cdef Py_ssize_t step = llabs(view.pixel_stride)
        if step <= CACHE_LINE or (view.channel_stride == buffer.itemsize and llabs(view.row_stride) >= step):
            return x
        cdef bint has_box = bool(data) and data[0] is not None
        if not has_box and self.source.lengths[W] >= 4 * self.target.lengths[W]:
            return x  # The resampler stages only the pixels that it samples.
        return self.source.source(view_of(x), self.source.packing).array

    @cython.final
    cdef c.px_scores scores(self, x, tuple data) except *:
        cdef View view = view_of(x)
        cdef c.px_view source = self.source.strided(&view.buffer, self.source.packing)
        source.item_stride = self.source.stride(view, self.item_axis)
        boxes = data[0] if data else None
        return c.px_scores(
            &self.resampling.spec, self.source_type, source, self.source.lengths[H], self.source.lengths[W],
            self.items(data), <const double *>data_of(boxes), is_box_list(boxes)
        )


@cython.final
cdef class ArgmaxRunner(ScoreRunner):
    def __init__(self, plan):
        ScoreRunner.__init__(self, plan, N)

    @property
    def kernel(self):
        return f"argmax_{active_isa()}"

    cdef object execute(self, tuple arrays, tuple data, out):
        cdef ImageSpec spec = self.target_for(arrays, data)
        cdef View target = spec.target(out, PLANAR, arrays)
        x = self.readable(arrays[0], data)
        cdef c.px_scores scores = self.scores(x, data)
        cdef c.px_labels labels = labels_of(spec, target)
        cdef unsigned long long border = self.plan.border
        cdef c.px_status status = c.PX_OK
        if not spec.is_empty():
            with nogil:
                status = c.px_resize_argmax(&scores, labels, border)
        check(status)
        return delivered(target, out)


@cython.final
cdef class ThresholdRunner(ScoreRunner):
    """Runs a ThresholdPlan. A call's data is empty, or holds `box` and `within`, each perhaps None."""

    cdef bint merges
    cdef ImageSpec narrow_labels, wide_labels  # The merged result, for up to 255 masks and for more.

    def __init__(self, plan):
        ScoreRunner.__init__(self, plan, C)
        self.merges = plan.merge
        if plan.merge:
            self.narrow_labels = image_spec(plan.outputs[0], UINT8)
            self.wide_labels = image_spec(plan.outputs[0], np.dtype(np.uint16))

    @property
    def kernel(self):
        return f"threshold_{active_isa()}"

    cdef ImageSpec target_for(self, tuple arrays, tuple data):
        cdef Py_ssize_t maps = self.items(data)
        if self.merges:
            check_merged_count(maps)
        if data and is_box_list(data[1]) and (count := box_count(data[1])) != maps:
            raise ValueError(f"within must be one box, or one for each of the {maps} maps, got {count}")
        if not self.merges:
            return ScoreRunner.target_for(self, arrays, data)
        cdef ImageSpec labels = self.wide_labels if maps > 255 else self.narrow_labels
        check_result_size(labels.array_spec)
        return labels

    cpdef object bounds(self, tuple data):
        """The pixels that `within` leaves to compute in each mask, or None for all of them."""
        if not data or data[1] is None:
            return None
        return pixel_bounds(data[1], self.items(data), self.target.lengths[H], self.target.lengths[W])

    cdef object execute(self, tuple arrays, tuple data, out):
        cdef ImageSpec spec = self.target_for(arrays, data)
        cdef View target = spec.target(out, PLANAR, arrays)
        x = self.readable(arrays[0], data)
        cdef c.px_scores scores = self.scores(x, data)
        cdef c.px_labels labels = labels_of(spec, target)
        bounds = self.bounds(data)
        cdef const int32_t *within = <const int32_t *>data_of(bounds)
        cdef float threshold = self.plan.threshold
        cdef c.px_status status = c.PX_OK
        if not spec.is_empty():
            with nogil:
                status = c.px_resize_threshold(&scores, labels, threshold, within, self.merges)
        check(status)
        return delivered(target, out)


@cython.final
@cython.internal
cdef class Palettes:
    """Reads an overlay's data: a C-contiguous uint8 palette, and a uint8 alpha for each colour."""

    cdef Py_ssize_t channels, most_colours
    cdef bint has_bool_labels

    def __init__(self, Py_ssize_t channels, label_dtype):
        self.channels, self.has_bool_labels = channels, label_dtype.kind == "b"
        # Kernels read labels as unsigned, so colours past the largest label would paint negative ones.
        self.most_colours = 2 if self.has_bool_labels else min(np.iinfo(label_dtype).max + 1, PY_SSIZE_T_MAX)

    cdef int check(self, tuple data) except -1:
        cdef Buffer palette
        if data:
            palette = buffer_of(data[0])
            if palette.ndim != 2 or palette.shape[1] != self.channels:
                raise ValueError(f"palette must have shape (colours, {self.channels}), got {data[0].shape}")
        return 0

    cdef tuple by_label(self, tuple data):
        """The palette and the alphas, with a row for each unsigned label that has a colour."""
        palette, alphas = data
        if self.has_bool_labels and len(palette) > 1:
            return palette.take(LABELS_OF_BOOLS, 0), alphas.take(LABELS_OF_BOOLS)
        if len(palette) > self.most_colours:
            return palette[:self.most_colours], alphas[:self.most_colours]
        return data


@cython.final
cdef class OverlayRunner(ImageRunner):
    """Paints into an array."""

    cdef ImageSpec labels
    cdef Resampling resampling
    cdef Palettes palettes

    def __init__(self, plan):
        ImageRunner.__init__(self, plan)
        self.labels, self.resampling = image_spec(plan.inputs[1]), plan.resampling
        self.palettes = Palettes(self.target.lengths[C], plan.inputs[1].dtype)

    @property
    def kernel(self):
        return f"overlay_{active_isa()}"

    cdef ImageSpec target_for(self, tuple arrays, tuple data):
        self.palettes.check(data)
        return self.target

    cpdef tuple colours_by_label(self, tuple data):
        return self.palettes.by_label(data)

    cdef object execute(self, tuple arrays, tuple data, out):
        cdef ImageSpec spec = self.target_for(arrays, data)
        cdef View labels = view_of(arrays[1]), target
        cdef c.px_resample_job source
        source.resampling, source.items, source.box, source.conversion = &self.resampling.spec, 1, NULL, NULL
        read_source(&source, spec, arrays[0])
        cdef c.px_view image = source.source.planes[0], dense = spec.dense(), given
        cdef bint is_dense = (
            self.resampling.colours is None
            and image.pixel_stride == dense.pixel_stride
            and image.channel_stride == 1
        )
        cdef tuple must_not_overlap = (labels.array, arrays[0])
        if is_dense and out is not None:
            target = view_of(out)
            given = spec.strided(&target.buffer, spec.packing)
            if given.data == image.data and have_same_strides(&given, &image):
                must_not_overlap = (labels.array,)  # An image can be painted in place.
        target = spec.target(out, spec.packing, must_not_overlap)
        source.target.planes[0] = spec.strided(&target.buffer, spec.packing)
        palette, alphas = self.colours_by_label(data)
        cdef c.px_overlay_job job = c.px_overlay_job(
            &source, spec.images(target), spec.images(target), self.labels.strided(&labels.buffer, PLANAR),
            labels.buffer.itemsize, spec.lengths[H], spec.lengths[W], spec.lengths[C], len(palette),
            <const unsigned char *>data_of(palette), <const unsigned char *>data_of(alphas)
        )
        if is_dense:
            job.source, job.image = NULL, c.px_images(image.data, 0, 0, image.row_stride)
        cdef c.px_status status = c.PX_OK
        if not spec.is_empty():
            with nogil:
                status = c.px_overlay(&job)
        check(status)
        return delivered(target, out)
