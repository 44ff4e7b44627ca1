cdef extern from "pool.h" nogil:
    ctypedef struct px_window:
        int32_t full, pooled, window, stride, before

    ctypedef struct px_numbering:
        int64_t item, channel, row, column

    ctypedef struct px_pool_spec:
        px_type type
        px_window y, x
        px_numbering numbering
        uint64_t gap

    const char *px_pool_kernel_name(int isa, int i)
    const char *px_unpool_kernel_name(int isa, int i)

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
