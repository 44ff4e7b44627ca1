cdef extern from "compose.h" nogil:
    ctypedef struct px_canvas:
        int32_t size[2]
        size_t planes, channels
        bint has_alpha, turned
        bint flipped[2]
        bint halved[2]
        bint cosited[2]

    ctypedef struct px_encoding:
        short luma[3]
        short black
        short chroma[2][2]

    ctypedef struct px_recolouring:
        size_t channels
        bint encodes, swaps
        px_encoding encoding

    void px_recolour(
        unsigned char *target, const unsigned char *colours, size_t count, const px_recolouring *how,
        const px_canvas *canvas
    )

    ctypedef struct px_layer:
        px_resample_job jobs[3]
        bint by_planes
        px_recolouring recolouring

    ctypedef struct px_matte:
        px_resample_job job
        int type
        px_view samples

    ctypedef struct px_painting:
        px_view labels
        size_t width, colours
        const unsigned char *palette
        const unsigned char *alphas

    ctypedef struct px_composition:
        int operation
        px_canvas canvas
        px_image target
        px_layer layers[2]
        px_matte matte
        px_painting painting

    px_status px_compose(const px_composition *composition)
