# The enumerations of the C headers, in their order, under the names that plans use.

cdef dict numbered(names):
    return {name: number for number, name in enumerate(names)}


cdef tuple TYPES = tuple(np.dtype(code) for code in "u1 i1 u2 i2 f2 f4 i4 f8 u4 i8".split())
ARITHMETICS = ("copy", "fixed", "opencv", "float", "double")

cdef dict TYPE = numbered(TYPES)
cdef dict ROUNDING = numbered(["nearest_even", "nearest_up", "to_zero"])
cdef dict INTERPOLATION = numbered(["nearest", "bilinear", "area", "bicubic", "lanczos"])
cdef dict SAMPLING = numbered(["center", "top_left", "corners"])
cdef dict BORDER = numbered(["replicate", "constant", "exclude"])
cdef dict LIKE = numbered([None, "opencv", "pillow12", "pillow13", "torch"])
LIKE["torch_float"] = LIKE["torch"]
cdef dict FIT = numbered(["stretch", "letterbox", "crop"])
cdef dict ANCHOR = numbered(["center", "center_floor", "corner"])
cdef dict PRECISION = numbered(["exact", "float32", "float64"])

CONVERSIONS = (None, "luma", "yuv", "grey", "yuv_grey")
cdef dict CONVERSION = numbered(CONVERSIONS)
TRANSFERS = ("sdr", "pq", "hlg")
ACTIVATIONS = tuple([c.px_activation_name(number) for number in range(c.PX_ACTIVATIONS)])
cdef dict ACTIVATION = numbered(ACTIVATIONS)

# Values that are only moved can be passed to C as any type of the same width.
cdef dict TYPE_OF_WIDTH = {dtype.itemsize: TYPE[dtype] for dtype in map(np.dtype, ["u1", "u2", "i4", "f8"])}


cdef c.px_type type_or_width(dtype) except -1:
    """bfloat16 is the only dtype of kind V that gets this far."""
    if dtype in TYPE:
        return TYPE[dtype]
    return c.PX_BF16 if dtype.kind == "V" else TYPE_OF_WIDTH[dtype.itemsize]


cdef str full_kernel_name(str name, str isa):
    """Scalar kernels are the same code under every instruction set."""
    return f"{name}_portable" if name.endswith("_scalar") else f"{name}_{isa}"


cdef const char *listed_kernel(str family, int isa, int i) noexcept:
    if family == "resample":
        return c.px_resample_kernel_name(isa, i)
    if family == "warp":
        return c.px_warp_kernel_name(isa, i)
    if family == "pool":
        return c.px_pool_kernel_name(isa, i)
    if family == "unpool":
        return c.px_unpool_kernel_name(isa, i)
    if family == "multiply":
        return c.px_multiply_kernel_name(isa, i)
    return c.px_complex_kernel_name(isa, i) if family == "complex" else NULL


def kernels(str family):
    """The kernels that a family of operators can reach, with the instruction sets usable here."""
    if family == "upsample":
        return [name for name in kernels("resample") if name.startswith("copy")]
    if family in ("argmax", "threshold", "overlay", "blend"):
        return [f"{family}_{name}" for name in isas()]
    names = []
    for isa, isa_name in enumerate(isas()):
        i = 0
        while listed_kernel(family, isa, i):
            names.append(full_kernel_name(listed_kernel(family, isa, i), isa_name))
            i += 1
    return list(dict.fromkeys(names))


cdef int check(c.px_status status) except -1:
    if status == c.PX_NO_MEMORY:
        raise MemoryError("pixlane could not allocate its working memory")
    return 0


cdef void *allocated(void *memory) except NULL:
    check(c.PX_OK if memory else c.PX_NO_MEMORY)
    return memory
