# The enumerations of pixlane.h, in its order, under the names that plans use.

cdef dict numbered(names):
    return {name: number for number, name in enumerate(names)}


cdef tuple TYPES = tuple(np.dtype(code) for code in "u1 i1 u2 i2 f2 f4 i4 f8 u4 i8".split())
cdef tuple ARITHMETICS = ("copy", "fixed", "opencv", "float", "double")

cdef dict TYPE = numbered(TYPES)
cdef dict ROUNDING = numbered(["nearest_even", "nearest_up", "to_zero"])
cdef dict INTERPOLATION = numbered(["nearest", "bilinear", "area", "bicubic", "lanczos"])
cdef dict SAMPLING = numbered(["center", "top_left", "corners"])
cdef dict BORDER = numbered(["replicate", "constant", "exclude"])
cdef dict LIKE = numbered([None, "opencv", "pillow12", "pillow13", "torch"])
cdef dict PRECISION = numbered(["exact", "float32", "float64"])
cdef dict ACTIVATION = numbered(
    "identity leaky_relu linear abs square sqrt hard_swish logistic tanh soft_relu elu gelu swish".split()
)

# Values that are only moved go as any type of their width.
cdef dict TYPE_OF_WIDTH = {dtype.itemsize: TYPE[dtype] for dtype in map(np.dtype, ["u1", "u2", "i4", "f8"])}


cdef c.px_type type_or_width(dtype) except -1:
    return TYPE[dtype] if dtype in TYPE else TYPE_OF_WIDTH[dtype.itemsize]


cdef int check(c.px_status status) except -1:
    if status == c.PX_NO_MEMORY:
        raise MemoryError("pixlane could not allocate its working memory")
    return 0


cdef void *allocated(void *memory) except NULL:
    check(c.PX_OK if memory else c.PX_NO_MEMORY)
    return memory
