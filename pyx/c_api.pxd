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
    const char *px_isa_name(int isa)
    const char *px_feature_name(int isa, int feature)
    void px_use_isa(int isa, unsigned masked)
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

include "pool_api.pxi"
include "product_api.pxi"
