cdef extern from "masks.h" nogil:
    ctypedef struct px_scores:
        const px_resampling *resampling
        px_type type
        px_view source
        int32_t height, width
        size_t items
        const double *boxes
        bint box_each

    ctypedef struct px_labels:
        px_images images
        size_t width

    px_status px_resize_argmax(const px_scores *scores, px_labels target, uint64_t border)
    px_status px_resize_threshold(
        const px_scores *scores, px_labels target, float threshold, const int32_t *within, bint merge
    )

    ctypedef struct px_overlay_job:
        const px_resample_job *source
        px_images image, target
        px_view labels
        size_t label_width, height, width, channels, colours
        const unsigned char *palette
        const unsigned char *alphas

    px_status px_overlay(const px_overlay_job *job)
