# The cache behind the functions: first from options to a recipe, then from a recipe and shapes to a job.

cdef object TRUE = object(), FALSE = object()
cdef object generic = np.generic

cdef enum:
    DEEPEST_OPTION = 3
    LARGEST_OPTION = 4096


cdef object frozen(value, int depth):
    """A key that equals another only for options that mean the same, so 1, 1.0 and True differ."""
    kind = type(value)
    if value is None or kind is str or kind is int:
        return value
    if kind is bool:
        return TRUE if value is True else FALSE
    if kind is float:
        return (kind, value) if value != 0 else (kind, value.hex())
    if isinstance(value, (tuple, list)):
        if depth == DEEPEST_OPTION or len(value) > LARGEST_OPTION:
            return object()
        return tuple([frozen(item, depth + 1) for item in value])
    if kind is ndarray or isinstance(value, generic):
        if value.size > LARGEST_OPTION or value.dtype.hasobject:
            return object()
        return (kind, value.dtype, value.shape, value.tobytes())
    # What can change without its hash changing, such as a torch tensor, must never be found again.
    if hasattr(kind, "__array__") or hasattr(kind, "__index__"):
        return object()
    try:
        return kind, hash(value), value
    except Exception:
        return object()  # the checks will refuse it by name


@cython.final
cdef class Cache:
    """Keeps at most `entries` jobs and `nbytes` of their tables, dropping the oldest first."""

    cdef object make_recipe, order
    cdef dict recipes, jobs
    cdef Py_ssize_t entries, nbytes, held

    def __init__(self, make_recipe, Py_ssize_t entries, Py_ssize_t nbytes):
        self.make_recipe, self.entries, self.nbytes = make_recipe, entries, nbytes
        self.clear()

    def clear(self):
        dropped = self.recipes, self.jobs, self.order  # finalizers may run other threads, so they go last
        self.recipes, self.jobs, self.order, self.held = {}, {}, deque(), 0
        del dropped

    cpdef object recipe(self, tuple arguments):
        key = frozen(arguments, 0)
        cdef dict recipes = self.recipes  # so that a recipe begun before a `clear` goes with it
        recipe = recipes.get(key)
        if recipe is None:
            recipe = self.make_recipe(*arguments)
            if len(recipes) >= self.entries:
                recipes.clear()
            recipes[key] = recipe
        return recipe

    cpdef FastPath job(self, recipe, tuple arrays):
        first, last = arrays[0], arrays[-1]
        cdef tuple key = (recipe, first.shape, first.dtype)
        if len(arrays) > 1:
            key += (last.shape, last.dtype)
        job = self.jobs.get(key)
        if job is None:
            job = recipe.job(arrays)
            self.keep(key, job, job.host.nbytes)
        return job

    cdef int keep(self, key, job, Py_ssize_t nbytes) except -1:
        entry, dropped = (key, nbytes), []  # made first, since a garbage collection may let other threads in
        if nbytes > self.nbytes or key in self.jobs:
            return 0
        self.jobs[key] = job
        self.order.append(entry)
        self.held += nbytes
        while len(self.jobs) > self.entries or self.held > self.nbytes:
            key, nbytes = self.order.popleft()
            dropped.append(self.jobs.pop(key))
            self.held -= nbytes
        return 0

    def call(self, tuple arguments, tuple arrays, out):
        recipe = self.recipe(arguments)
        if type(arrays[0]) is not ndarray or type(arrays[-1]) is not ndarray:
            arrays = recipe.admit(arrays)
        return self.job(recipe, arrays).dispatch(arrays, out)
