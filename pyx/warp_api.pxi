cdef extern from "warp.h" nogil:
    ctypedef struct px_transform:
        double to_source[9]
        double to_result[9]

    size_t px_transforms_from_matrices(px_transform *, size_t count, const double *, int rows, bint inverse)
    size_t px_transforms_from_quads(px_transform *, size_t count, const double *corners, const px_fit *)
    size_t px_transforms_from_rotated(px_transform *, size_t count, const double *boxes, const px_fit *)
    size_t px_transforms_from_points(
        px_transform *, size_t count, const double *points, size_t length, const double *template, bint each
    )
    void px_invert_transforms(px_transform *made, size_t count, const px_transform *transforms)

    ctypedef struct px_maps:
        int32_t size[2]
        int32_t kept[4]
        float *x
        float *y
        size_t stride

    px_maps *px_maps_new(px_view x, px_view y, px_type type, int32_t height, int32_t width, const px_fit *)
    void px_maps_free(px_maps *maps)

    ctypedef struct px_warping:
        px_colours colours
        px_type type
        int interpolation, border
        const char *border_pixel
        px_sink_spec sink
        int64_t channels
        int32_t size[2]

    ctypedef struct px_warp_job:
        const px_warping *warping
        int64_t items
        int32_t height, width
        px_image source, target
        const px_transform *transforms
        bint transform_each
        const px_maps *maps

    int32_t px_warp_bias(px_type type, int interpolation)
    px_status px_warp(const px_warp_job *jobs, size_t count)
    const char *px_warp_kernel_name(int isa, int i)
    void px_warp_name(char *name, const px_warp_job *job)


cdef extern from "packing.h" nogil:
    uint64_t px_pack_warp(char *block, const px_warp_job *job)
