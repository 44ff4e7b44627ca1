# Real and complex products on the CPU.

cdef c.px_type part_type(dtype) except -1:
    return TYPE[UINT8 if dtype.kind == "b" else np.finfo(dtype).dtype if dtype.kind == "c" else dtype]


cdef bint is_channels_last(const Buffer *operand, int axes) noexcept:
    if operand.ndim != axes or axes not in (3, 4):
        return False
    cdef const Py_ssize_t *shape = operand.shape + axes - 3
    cdef const Py_ssize_t *strides = operand.strides + axes - 3
    cdef Py_ssize_t item = operand.itemsize
    return shape[0] > 1 and shape[2] > 1 and strides[0] == item and strides[2] == shape[0] * item


cdef bint would_be_overwritten(c.px_operands *operands, int which, View target, View operand) noexcept:
    """Whether writing the target could change an element of the operand before it is read."""
    if operand.buffer.buf != target.buffer.buf or operand.buffer.itemsize != target.buffer.itemsize:
        return may_overlap(&target.buffer, &operand.buffer)
    for axis in range(operands.axes):
        if operands.strides[which][axis] != operands.strides[0][axis]:
            return True
    return False


@cython.final
cdef class ProductRunner(Runner):
    cdef c.px_multiplier *multiplier
    cdef ArraySpec result
    cdef bint is_bool[2]
    cdef const char *isa  # The one that was active when the kernels were chosen.

    def __cinit__(self, plan):
        cdef c.px_product_spec spec
        (a, b), (result,) = plan.inputs, plan.outputs
        self.result = array_spec(result.shape, result.dtype)
        self.is_bool[:] = [a.dtype.kind == "b", b.dtype.kind == "b"]
        spec.a, spec.b, spec.out = part_type(a.dtype), part_type(b.dtype), part_type(result.dtype)
        spec.precision, spec.is_complex = PRECISION[plan.precision], result.dtype.kind == "c"
        spec.shift, spec.by_255, spec.wrap = plan.shift, plan.by_255, plan.wrap
        spec.conjugate = plan.conjugate
        spec.a_zero, spec.b_zero, spec.scale = plan.a_zero, plan.b_zero, plan.scale
        spec.low, spec.high, activation, spec.alpha, spec.beta = plan.curve
        spec.activation = ACTIVATION[activation]
        spec.quantizer = c.px_quantizer(plan.out_scale, plan.out_zero, ROUNDING[plan.rounding])
        self.isa = c.px_active_isa()
        self.multiplier = <c.px_multiplier *>allocated(c.px_multiplier_new(&spec))

    def __dealloc__(self):
        c.px_multiplier_free(self.multiplier)

    @property
    def kernel(self):
        cdef c.px_operands operands
        cdef ArraySpec spec
        cdef View view
        for which, info in enumerate(self.plan.outputs + self.plan.inputs):
            spec = array_spec(info.shape, info.dtype)
            # Only the strides are read, so any address will do.
            view = view_of(array_at(&operands, spec.ndim, spec.shape, NULL, spec.dtype))
            set_operand(&operands, which, &view.buffer)
        return full_kernel_name(c.px_multiplier_kernel(self.multiplier, &operands), self.isa)

    cdef View operand(self, tuple arrays, int which):
        # Any byte but zero is true: Pillow's bilevel images hold 255.
        return view_of(arrays[which].astype(np.uint8) if self.is_bool[which] else arrays[which])

    cdef View new(self, View a, View b):
        cdef View larger = a if a.buffer.len // a.buffer.itemsize >= b.buffer.len // b.buffer.itemsize else b
        return self.result.new(is_channels_last(&larger.buffer, self.result.ndim))

    cdef object execute(self, tuple arrays, tuple data, out):
        cdef View a = self.operand(arrays, 0), b = self.operand(arrays, 1)
        cdef View target = self.new(a, b) if out is None else view_of_out(out)
        cdef c.px_operands operands
        cdef c.px_status status
        if not target.buffer.len:
            return target.array
        set_operand(&operands, 0, &target.buffer)
        set_operand(&operands, 1, &a.buffer)
        set_operand(&operands, 2, &b.buffer)
        if out is not None and (
            would_be_overwritten(&operands, 1, target, a) or would_be_overwritten(&operands, 2, target, b)
        ):
            target = self.new(a, b)
            set_operand(&operands, 0, &target.buffer)
        with nogil:
            status = c.px_multiply(self.multiplier, &operands)
        check(status)
        return delivered(target, out)
