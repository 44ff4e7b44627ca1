# Declarations of the C interface. The headers in include/ say what each name means.
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t


cdef extern from "pixlane.h" nogil:
    # Enumerations cross as integers; names.pxi lists their members.
    ctypedef int px_type
    ctypedef enum px_status:
        PX_OK
        PX_NO_MEMORY
        PX_BAD_INDEX
    enum:
        PX_BF16, PX_SUM_BLOCK, PX_SUBPIXELS, PX_LONGEST_SIDE, PX_NAME_BYTES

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

include "resample_api.pxi"
include "warp_api.pxi"
include "masks_api.pxi"
include "compose_api.pxi"
include "pool_api.pxi"
include "product_api.pxi"
