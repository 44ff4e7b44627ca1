# Stores transforms as C reads them. Arguments other than maps arrive as C-contiguous float64, with their
# shapes already checked.

@cython.no_gc
cdef class StoredTransform:
    """The base class of Transform. It holds matrices or maps, and never changes once it is made."""

    cdef c.px_transform *each
    cdef c.px_maps *maps
    cdef Py_ssize_t count
    cdef bint is_single  # It has no leading axis, so it serves every image.
    cdef readonly object _size  # This is the result's height and width, or None if any will do.
    cdef readonly tuple _made_by  # This is the name of the constructor, and then its arguments.
    cdef object __weakref__

    def __dealloc__(self):
        PyMem_Free(self.each)
        if self.maps:
            c.px_maps_free(self.maps)

    @property
    def _items(self):
        """The length of the leading axis, or None."""
        return None if self.is_single else self.count

    @property
    def _has_maps(self):
        return self.maps != NULL


cdef StoredTransform new_transform(kind, Py_ssize_t count, bint is_single, size, tuple made_by):
    cdef StoredTransform made = StoredTransform.__new__(kind)
    made.each = <c.px_transform *>allocated(PyMem_Calloc(count, sizeof(c.px_transform)))
    made.count, made.is_single, made._size, made._made_by = count, is_single, size, made_by
    return made


cdef StoredTransform transform_for(kind, items, int item_axes, size, tuple made_by):
    """Allocates a transform for each of `items`, or a single one if that has only `item_axes` axes."""
    cdef Buffer buffer = buffer_of(items)
    cdef bint is_single = buffer.ndim == item_axes
    return new_transform(kind, 1 if is_single else buffer.shape[0], is_single, size, made_by)


cdef const double *numbers_of(array) except? NULL:
    return <const double *>data_of(array)


cdef int refuse_unless_finite(str name, items, int item_axes, Py_ssize_t at) except -1:
    name, item = (name, items) if items.ndim == item_axes else (f"{name}[{at}]", items[at])
    if not np.isfinite(item).all():
        raise ValueError(f"{name} must be finite, got {item.tolist()}")
    return 0


def transform_from_matrix(kind, matrix, bint inverse):
    cdef StoredTransform made = transform_for(kind, matrix, 2, None, ("from_matrix", matrix, inverse))
    cdef int rows = buffer_of(matrix).shape[0 if made.is_single else 1]
    cdef Py_ssize_t done = c.px_transforms_from_matrices(
        made.each, made.count, numbers_of(matrix), rows, inverse
    )
    if done < made.count:
        refuse_unless_finite("matrix", matrix, 2, done)
    return made


def transform_from_quads(kind, corners, fitting, fit):
    size = fitting.size
    cdef StoredTransform made = transform_for(kind, corners, 2, size, ("from_quads", corners, size, fit))
    cdef c.px_fit how = fit_of(fitting)
    cdef Py_ssize_t done = c.px_transforms_from_quads(made.each, made.count, numbers_of(corners), &how)
    if done < made.count:
        refuse_unless_finite("corners", corners, 2, done)
    return made


def transform_from_rotated(kind, boxes, fitting, fit):
    size = fitting.size
    cdef StoredTransform made = transform_for(kind, boxes, 1, size, ("from_rotated", boxes, size, fit))
    cdef c.px_fit how = fit_of(fitting)
    cdef Py_ssize_t done = c.px_transforms_from_rotated(made.each, made.count, numbers_of(boxes), &how)
    if done < made.count:
        refuse_unless_finite("boxes", boxes, 1, done)
    return made


def transform_from_points(kind, points, template):
    cdef StoredTransform made = transform_for(kind, points, 2, None, ("from_points", points, template))
    cdef Buffer wanted = buffer_of(template)
    cdef Py_ssize_t done = c.px_transforms_from_points(
        made.each, made.count, numbers_of(points), wanted.shape[wanted.ndim - 2], numbers_of(template),
        wanted.ndim == 3
    )
    if done < made.count:
        refuse_unless_finite("points", points, 2, done)
        refuse_unless_finite("template", template, 2, done)
    return made


def inverse_transform(StoredTransform given not None):
    cdef StoredTransform made = new_transform(
        type(given), given.count, given.is_single, None, ("inverse", given)
    )
    c.px_invert_transforms(made.each, given.count, given.each)
    return made


def transform_from_maps(kind, x, y, fitting):
    """`x` and `y` have one shape, are both float32 or both float64, and may have any strides."""
    cdef ImageSpec spec = image_spec_of_plane(x)
    cdef Buffer across = buffer_of(x), down = buffer_of(y)
    cdef c.px_view xs = spec.strided(&across, PLANAR), ys = spec.strided(&down, PLANAR)
    cdef c.px_type stored = TYPE[x.dtype]
    cdef c.px_fit how
    cdef c.px_fit *fit = NULL
    if fitting is not None:
        how, fit = fit_of(fitting), &how
    size = x.shape if fitting is None else fitting.size
    cdef StoredTransform made = new_transform(kind, 1, True, size, ("from_maps",))
    with nogil:
        made.maps = c.px_maps_new(xs, ys, stored, across.shape[0], across.shape[1], fit)
    allocated(made.maps)
    return made


cdef ImageSpec image_spec_of_plane(plane):
    cdef int[4] axes = LAYOUT_AXES["HW"]
    return new_image_spec(array_spec(plane.shape, plane.dtype), axes)


def maps_of(StoredTransform transform not None):
    """Returns copies of the two maps, which cover only the sampled outputs, and the first one's (y, x)."""
    cdef c.px_maps *maps = transform.maps
    cdef Py_ssize_t[2] shape = [maps.kept[3] - maps.kept[1], maps.kept[2] - maps.kept[0]]
    cdef Py_ssize_t[2] strides = [maps.stride * sizeof(float), sizeof(float)]
    dtype = np.dtype(np.float32)
    if shape[0] <= 0 or shape[1] <= 0:
        return np.full((1, 1), np.nan, dtype), np.full((1, 1), np.nan, dtype), (0, 0)
    x, y = array_at(maps.x, 2, shape, strides, dtype), array_at(maps.y, 2, shape, strides, dtype)
    return x.copy(), y.copy(), (maps.kept[1], maps.kept[0])


def matrices_of(StoredTransform transform not None):
    """Returns the matrices that map the source to the result, with the shape (N, 3, 3)."""
    matrices = np.empty((transform.count, 3, 3))
    cdef double *numbers = <double *>data_of(matrices)
    cdef Py_ssize_t at
    for at in range(9 * transform.count):
        numbers[at] = transform.each[at // 9].to_result[at % 9]
    return matrices


cdef (double, double) through_matrix(const double *m, double x, double y) noexcept:
    """Maps a point. A singular transform's matrix is all zeros, and gives the first pixel's corner."""
    if not (m[6] or m[7] or m[8]):
        return -0.5, -0.5
    cdef double w = m[6] * x + m[7] * y + m[8]
    return (m[0] * x + m[1] * y + m[2]) / w, (m[3] * x + m[4] * y + m[5]) / w


cdef inline double between(double a, double b, double t) noexcept:
    """Interpolates linearly. At either end the other value is ignored, even if it is NaN."""
    return a if t == 0 else b if t == 1 else a + (b - a) * t


cdef double through_map(const c.px_maps *maps, const float *values, double x, double y) noexcept:
    """Interpolates linearly, and extends the map past its outermost centres in the same way."""
    cdef Py_ssize_t width = maps.kept[2] - maps.kept[0], height = maps.kept[3] - maps.kept[1]
    x, y = x - maps.kept[0], y - maps.kept[1]
    if width <= 0 or height <= 0 or not (isfinite(x) and isfinite(y)):
        return NAN
    cdef Py_ssize_t left = <Py_ssize_t>max(min(x, width - 2), 0), top = <Py_ssize_t>max(min(y, height - 2), 0)
    cdef const float *upper = values + top * maps.stride + left
    cdef const float *lower = upper + (maps.stride if height > 1 else 0)
    x, y = x - left, y - top
    return between(between(upper[0], upper[width > 1], x), between(lower[0], lower[width > 1], x), y)


def transform_points(StoredTransform transform not None, rows, bint backwards):
    """Moves the (x, y) that start each row, in place. `rows` is C-contiguous float32 or float64."""
    cdef Buffer buffer = buffer_of(rows)
    if not buffer.len:
        return
    cdef Py_ssize_t stride = buffer.shape[buffer.ndim - 1], length = buffer.len // buffer.itemsize, at = 0
    cdef float *floats = <float *>buffer.buf if buffer.itemsize == sizeof(float) else NULL
    cdef double *doubles = <double *>buffer.buf
    cdef const c.px_maps *maps = transform.maps
    cdef c.px_transform *one
    cdef double x, y
    while at < length:
        # Matrices and maps count from the centre of the first pixel, and points from its corner.
        x, y = (floats[at] if floats else doubles[at]), (floats[at + 1] if floats else doubles[at + 1])
        x, y = x - 0.5, y - 0.5
        if maps:
            x, y = through_map(maps, maps.x, x, y), through_map(maps, maps.y, x, y)
        else:
            one = transform.each + at // (length // transform.count)
            x, y = through_matrix(&one.to_source[0] if backwards else &one.to_result[0], x, y)
        if floats:
            floats[at], floats[at + 1] = <float>(x + 0.5), <float>(y + 0.5)
        else:
            doubles[at], doubles[at + 1] = x + 0.5, y + 0.5
        at += stride
