# Checks and maps boxes and points. They are new in every call, and too few for NumPy to be quick on them.
# Here `boxes` is a C-contiguous float64 array of shape (4,) or (N, 4), or None for whole images.

cpdef bint holds_only_numbers(nest, int depth) except -1:
    """Whether these are lists or tuples, nested no deeper, of Python's own floats and integers."""
    if not depth or (type(nest) is not list and type(nest) is not tuple):
        return False
    for item in nest:
        if type(item) is not float and type(item) is not int and not holds_only_numbers(item, depth - 1):
            return False
    return True


cdef inline bint is_box_list(boxes) noexcept:
    """Whether there is a box for each item of the result, as opposed to one for all, or none."""
    return boxes is not None and npy.PyArray_NDIM(<npy.PyArrayObject *>boxes) == 2


cdef Py_ssize_t box_count(boxes) noexcept:
    return npy.PyArray_DIMS(<npy.PyArrayObject *>boxes)[0] if is_box_list(boxes) else 1


cdef Py_ssize_t items_for(boxes, Py_ssize_t images) except -1:
    """How many items the result has, when the boxes are cut from so many images."""
    if not is_box_list(boxes):
        return images
    cdef Py_ssize_t count = box_count(boxes)
    if count and images != 1 and images != count:
        raise ValueError(f"box must be one box, or one for each of {images} images, got {count}")
    return count


cpdef check_one_box(boxes):
    if box_count(boxes) > 1:
        raise ValueError(
            "a fit with multiple gives each box a size of its own, so it cannot take several boxes"
        )


cdef int refuse_box(str name, boxes, Py_ssize_t at, str allowed) except -1:
    name, box = (f"{name}[{at}]", boxes[at]) if is_box_list(boxes) else (name, boxes)
    raise ValueError(f"{name} must be {allowed}, got {box.tolist()}")


def check_box_range(str name, boxes):
    cdef const double *numbers = <const double *>data_of(boxes)
    cdef Py_ssize_t at
    for at in range(4 * box_count(boxes)):
        if not fabs(numbers[at]) <= c.PX_LONGEST_SIDE:
            refuse_box(name, boxes, at // 4, f"finite, and within {c.PX_LONGEST_SIDE} of zero")


cdef int check_box_inside(boxes, Py_ssize_t at, Py_ssize_t height, Py_ssize_t width, like) except -1:
    """Refuses a box as Pillow does, which compares its coordinates as float32."""
    cdef const double *box = <const double *>data_of(boxes) + 4 * at
    if not (0 <= <float>box[0] <= <float>box[2] <= width and 0 <= <float>box[1] <= <float>box[3] <= height):
        refuse_box("box", boxes, at, f"inside the image and not reversed with like={like!r}")
    return 0


def pixel_bounds(boxes, Py_ssize_t count, double height, double width):
    """Each of `count` boxes as int32 bounds of the pixels whose indices it holds, clipped to an image."""
    bounds = np.empty((count, 4), np.int32)
    cdef int32_t *whole = <int32_t *>data_of(bounds)
    cdef const double *given = <const double *>data_of(boxes)
    cdef Py_ssize_t at, length = 4 * box_count(boxes)
    for at in range(4 * count):
        whole[at] = <int32_t>min(max(ceil(given[at % length]), 0), height if at % 2 else width)
    return bounds


def map_coordinates(rows, Py_ssize_t columns, numbers, bint backwards, bounds):
    """Applies ``coordinate * scale + offset``, or its inverse, in place to the first columns of each row.

    `rows` is C-contiguous float32 or float64, with x and y in turn. `numbers` is C-contiguous float64 that
    holds scale_x, scale_y, offset_x and offset_y: one of each, or one for each item of `rows`. A scale of
    zero gives zero. Results are clipped to `bounds`, a height and a width, unless that is None.
    """
    cdef Buffer buffer = buffer_of(rows)
    if not buffer.len:
        return
    cdef const double *given = <const double *>data_of(numbers)
    cdef Py_ssize_t items = numbers.size // 4, stride = buffer.shape[buffer.ndim - 1], row, column, at, item
    cdef Py_ssize_t count = buffer.len // buffer.itemsize // stride, rows_per_item = count // items
    cdef double least = -INFINITY, value, scale, offset
    cdef double[2] most = [INFINITY, INFINITY]
    cdef float *floats = <float *>buffer.buf if buffer.itemsize == sizeof(float) else NULL
    cdef double *doubles = <double *>buffer.buf
    if bounds is not None:
        least, most[1], most[0] = 0, bounds[0], bounds[1]
    for row in range(count):
        item = row // rows_per_item
        for column in range(columns):
            at = row * stride + column
            scale, offset = given[column % 2 * items + item], given[(2 + column % 2) * items + item]
            value = floats[at] if floats else doubles[at]
            value = 0 if scale == 0 else (value - offset) / scale if backwards else value * scale + offset
            value = least if value < least else most[column % 2] if value > most[column % 2] else value
            if floats:
                floats[at] = <float>value
            else:
                doubles[at] = value
