# include/pixlane.h, which says what each name means.
from libc.stdint cimport int32_t, int64_t, uint64_t


cdef extern from "pixlane.h" nogil:
    # Enumerations cross as integers; names.pxi lists their members.
    ctypedef int px_type
    ctypedef enum px_status:
        PX_OK
        PX_NO_MEMORY
        PX_BAD_INDEX
    enum:
        PX_MAX_AXES
        PX_SUM_BLOCK

    ctypedef struct px_quantizer:
        double scale
        int32_t zero_point
        int rounding

    ctypedef struct px_images:
        char *data
        ptrdiff_t item_stride, plane_stride, row_stride

    ctypedef struct px_depth:
        int64_t items, planes, channels

    void px_start()
    const char *px_isa_name(int index)
    void px_use_isa(int index)
    const char *px_active_isa()
    void px_set_threads(int threads)
    int px_get_threads()

    ctypedef struct px_extent:
        int32_t input, output
        int64_t step, unit
        double factor
        int32_t start, kept

    ctypedef struct px_resample_spec:
        px_type type
        int interpolation, sampling, border, like
        bint antialias, unrounded
        double border_value, cubic_a
        px_extent y, x

    ctypedef struct px_axis:
        int32_t outputs, taps
        int32_t *first
        int32_t *count
        void *weights
        void *bias
        int32_t shift, rounder

    ctypedef struct px_resample_plan:
        int arithmetic
        bint vertical_first
        px_type source, middle, result
        px_axis y, x
        size_t bytes

    px_resample_plan *px_resample_plan_new(const px_resample_spec *spec)
    void px_resample_plan_free(px_resample_plan *plan)

    ctypedef struct px_store_spec:
        const int32_t *order
        const float *gain
        const float *offset
        float snap
        px_type type
        px_quantizer quantizer
        bint planar

    ctypedef struct px_resampler:
        pass

    ctypedef struct px_resample_job:
        const px_resampler *resampler
        px_images source, target
        ptrdiff_t target_pixel_stride

    px_resampler *px_resampler_new(const px_resample_plan *plan, px_depth depth, const px_store_spec *store)
    void px_resampler_free(px_resampler *resampler)
    const char *px_resampler_kernel(const px_resampler *resampler)
    size_t px_resampler_bytes(const px_resampler *resampler)
    px_status px_resample(const px_resample_job *jobs, size_t count)

    ctypedef struct px_window:
        int32_t full, pooled, window, stride, before

    ctypedef struct px_numbering:
        int64_t item, channel, row, column

    ctypedef struct px_pool_spec:
        px_type type
        px_window y, x
        px_numbering numbering
        uint64_t gap

    ctypedef struct px_pooler:
        pass

    px_pooler *px_pooler_new(const px_pool_spec *spec, px_depth depth, bint indexed)
    void px_pooler_free(px_pooler *pooler)
    const char *px_pooler_kernel(const px_pooler *pooler)
    px_status px_pool(const px_pooler *pooler, px_images source, px_images values, px_images indices,
                      px_type index_type)

    ctypedef struct px_unpooler:
        pass

    px_unpooler *px_unpooler_new(const px_pool_spec *spec, px_depth depth)
    void px_unpooler_free(px_unpooler *unpooler)
    const char *px_unpooler_kernel(const px_unpooler *unpooler)
    px_status px_unpool(const px_unpooler *unpooler, px_images values, px_images indices, px_type index_type,
                        px_images target)

    ctypedef struct px_product_spec:
        int precision
        px_type a, b, out
        bint is_complex, conjugate
        int32_t shift
        bint by_255, wrap
        int32_t a_zero, b_zero
        double scale, low, high
        int activation
        double alpha, beta
        px_quantizer quantizer

    ctypedef struct px_operands:
        int axes
        int64_t shape[PX_MAX_AXES]
        char *data[3]
        ptrdiff_t strides[3][PX_MAX_AXES]

    ctypedef struct px_multiplier:
        pass

    px_multiplier *px_multiplier_new(const px_product_spec *spec)
    void px_multiplier_free(px_multiplier *multiplier)
    const char *px_multiplier_kernel(const px_multiplier *multiplier)
    px_status px_multiply(const px_multiplier *multiplier, px_operands *operands)
    px_status px_copy(px_operands *operands, size_t item_bytes)
