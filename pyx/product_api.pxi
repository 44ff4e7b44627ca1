cdef extern from "product.h" nogil:
    enum:
        PX_MAX_AXES
        PX_ACTIVATIONS

    const char *px_activation_name(int activation)
    const char *px_multiply_kernel_name(int isa, int i)
    const char *px_complex_kernel_name(int isa, int i)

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
    const char *px_multiplier_kernel(const px_multiplier *multiplier, px_operands *operands)
    px_status px_multiply(const px_multiplier *multiplier, px_operands *operands)
    px_status px_copy(px_operands *operands, size_t item_bytes)
