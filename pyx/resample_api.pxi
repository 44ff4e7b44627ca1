cdef extern from "resample.h" nogil:
    ctypedef struct px_filter_spec:
        px_type type
        int interpolation, sampling, border, like
        bint antialias, unrounded
        double border_value, cubic_a

    ctypedef struct px_fit:
        int name, anchor
        int32_t size[2]
        int32_t cover[2]
        int32_t corner[2]
        int32_t multiple
        bint grows

    ctypedef struct px_ratio:
        int64_t step, unit
        double factor

    ctypedef struct px_patching:
        int32_t side, merge, repeat

    ctypedef struct px_sink_spec:
        px_type type
        bint swap_rb
        const void *gain
        const void *offset
        float snap
        px_quantizer quantizer
        const char *padding
        px_patching patching

    ctypedef struct px_colours:
        int conversion
        short gain, bias
        short own[2]
        short green[2]
        bint halved[2]
        int32_t sited[2]
        int32_t repeated[2]
        bint turned, deep, blue_first
        int32_t spare_bits
        int transfer

    ctypedef struct px_subsampling:
        bint halved[2]
        int32_t sited[2]
        int32_t repeated[2]

    ctypedef struct px_chroma_planes:
        int32_t luma_size[2]
        px_subsampling source, target

    ctypedef struct px_resampling:
        px_colours colours
        px_chroma_planes chroma
        px_filter_spec filter
        px_fit fit
        px_ratio ratios[2]
        px_sink_spec sink
        int64_t channels

    ctypedef struct px_placement:
        int32_t resized[2]
        int32_t corner[2]
        int32_t size[2]
        double box[4]

    ctypedef struct px_extent:
        int32_t corner, kept

    ctypedef struct px_geometry:
        px_extent y, x

    bint px_place(px_placement *, const px_fit *, int32_t height, int32_t width, const double *box)
    px_geometry px_geometry_of(const px_resampling *, int32_t height, int32_t width, const double *box)

    ctypedef struct px_axis:
        int32_t outputs, taps
        int32_t *first
        int32_t *count
        void *weights
        void *bias
        int32_t shift, rounder

    ctypedef struct px_plan:
        int arithmetic
        bint vertical_first, saturates
        px_type source, middle, result
        px_axis y, x

    bint px_plan_init(px_plan *plan, const px_geometry *geometry)
    void px_plan_free(px_plan *plan)

    ctypedef struct px_view:
        char *data
        ptrdiff_t item_stride, channel_stride, row_stride, pixel_stride

    ctypedef struct px_image:
        px_view planes[3]
        ptrdiff_t patch_stride, blocks_across

    ctypedef struct px_pipeline:
        pass

    ctypedef struct px_resample_job:
        const px_resampling *resampling
        int64_t items
        int32_t height, width
        const double *box
        const px_resampling *conversion
        px_image source, target
        px_pipeline *pipeline

    px_status px_resample(px_resample_job *jobs, size_t count)
    px_pipeline *px_pipeline_new(const px_resample_job *job)
    px_pipeline *px_whole_pipeline_new(const px_resample_job *job)
    void px_pipeline_free(px_pipeline *pipeline)
    bint px_pipeline_suits(const px_pipeline *pipeline, const px_resample_job *job)
    size_t px_pipeline_bytes(const px_pipeline *pipeline)
    void px_pipeline_name(char *name, const px_pipeline *pipeline)
    const char *px_resample_kernel_name(int isa, int i)


cdef extern from "packing.h" nogil:
    enum:
        PX_LOCAL_BYTES

    ctypedef enum px_packing_use:
        PX_FOR_ITEMS, PX_FOR_WHOLE, PX_FOR_PIXELS

    ctypedef struct px_packed_plane:
        int64_t buffer, start, item_stride, channel_stride, row_stride, pixel_stride, low, high

    ctypedef struct px_packing_input:
        px_packed_plane planes[3]
        int32_t height, width
        int64_t items
        const double *boxes
        int32_t box_step, image_step

    ctypedef struct px_packing_job:
        const px_resampling *resampling
        const px_packing_input *inputs
        size_t count
        px_packing_use use
        bint loads_packs

    ctypedef struct px_packed_axis:
        int32_t kind, width, biased, saturates, outputs, shift, rounder, corner, taps
        uint32_t spans, weights

    ctypedef struct px_packed_tiles:
        int32_t staging, rows, pixels, across
        uint32_t reaches, packs, packs_inverse, cells, cells_inverse

    ctypedef struct px_packed_plan:
        px_packed_axis y, x
        int32_t arithmetic, vertical_first
        px_packed_tiles tiles

    ctypedef struct px_tiling:
        int32_t channels, lanes, rows, together, middle_bytes, most_elements, is_ragged

    ctypedef struct px_packed_kind:
        int32_t form, has_floats, has_unstaged
        px_tiling tiling
        px_packed_plan plan

    ctypedef struct px_packed_summary:
        px_packed_kind kind
        int64_t tiles
        size_t bytes

    ctypedef struct px_packing

    px_packing *px_packing_new(const px_packing_job *job, px_packed_summary *summary)
    void px_packing_write(const px_packing *packing, void *block)
    void px_packing_free(px_packing *packing)
