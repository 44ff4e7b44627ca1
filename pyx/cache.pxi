# The cache behind the functions: first from options to a recipe, then from a recipe and shapes to a job.

cdef object TRUE = object(), FALSE = object()
cdef object generic = np.generic

cdef enum:
    DEEPEST_OPTION = 3
    LARGEST_OPTION = 4096
    SHORTCUTS = 61


cdef object frozen(value, int depth):
    """A key that equals another only for options that mean the same, so 1, 1.0 and True differ."""
    kind = type(value)
    if value is None or kind is str or kind is int:
        return value
    if kind is bool:
        return TRUE if value is True else FALSE
    if kind is type:
        return value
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


cdef size_t shortcut_slot(tuple arguments) noexcept:
    cdef size_t mixed = 0
    for at in range(PyTuple_Size(arguments)):
        mixed = mixed * 31 + <size_t>PyTuple_GetItem(arguments, at)
    return mixed % SHORTCUTS


cdef bint are_identical(tuple some, tuple others) except -1:
    cdef Py_ssize_t count = PyTuple_Size(some), at = 0
    if PyTuple_Size(others) != count:
        return False
    while at < count and PyTuple_GetItem(some, at) == PyTuple_GetItem(others, at):
        at += 1
    return at == count


cdef bint is_immutable(value) except -1:
    """For an option that `frozen` has a lasting key for."""
    if isinstance(value, tuple):
        for item in value:
            if not is_immutable(item):
                return False
    return not isinstance(value, list) and type(value) is not ndarray


cdef tuple key_of(recipe, tuple arrays):
    first, last = arrays[0], arrays[-1]
    if len(arrays) == 1:
        return recipe, first.shape, first.dtype
    return recipe, first.shape, first.dtype, last.shape, last.dtype


@cython.final
cdef class Cache:
    """Keeps at most `entries` jobs and `nbytes` of their tables, dropping the oldest first.

    A job is kept only once it is asked for again. A loader's ever new shapes then evict nothing, and each is
    planned in the memory that the one before has left warm.
    """

    cdef object make_recipe, order
    cdef tuple newcomer
    cdef set met_once
    cdef list shortcuts  # to a recipe, from the very objects that a line of code passes each time
    cdef dict recipes, jobs
    cdef Py_ssize_t entries, nbytes, held

    def __init__(self, make_recipe, Py_ssize_t entries, Py_ssize_t nbytes):
        self.make_recipe, self.entries, self.nbytes = make_recipe, entries, nbytes
        self.clear()

    def clear(self):
        # Finalizers may run other threads, so they go last.
        dropped = self.recipes, self.jobs, self.order, self.newcomer, self.shortcuts
        self.newcomer, self.met_once, self.shortcuts = (None, None), set(), [((), None)] * SHORTCUTS
        self.recipes, self.jobs, self.order, self.held = {}, {}, deque(), 0
        del dropped

    cpdef object recipe(self, tuple arguments):
        cdef dict recipes = self.recipes  # so that a recipe begun before a `clear` goes with it
        cdef list shortcuts = self.shortcuts
        cdef size_t slot = shortcut_slot(arguments)
        known, recipe = shortcuts[slot]
        if are_identical(arguments, <tuple>known):
            return recipe
        key = frozen(arguments, 0)
        recipe = recipes.get(key)
        if recipe is None:
            recipe = self.make_recipe(*arguments)
            if len(recipes) >= self.entries:
                recipes.clear()
            recipes[key] = recipe
        elif is_immutable(arguments):
            shortcuts[slot] = arguments, recipe
        return recipe

    def job(self, recipe, tuple arrays):
        key = key_of(recipe, arrays)
        return self.jobs.get(key) or self.welcome(key, recipe, arrays)

    cdef FastPath welcome(self, tuple key, recipe, tuple arrays):
        newest_key, job = self.newcomer
        if key != newest_key:
            job = newest_key = None
            self.newcomer = (None, None)
            job = recipe.job(arrays)
        nbytes = job.host.nbytes
        if hash(key) in self.met_once:
            self.keep(key, job, nbytes)
        elif nbytes <= self.nbytes:
            self.meet(hash(key))
            self.newcomer = key, job
        return job

    cdef int meet(self, digest) except -1:
        if len(self.met_once) >= self.entries:
            self.met_once.clear()
        self.met_once.add(digest)
        return 0

    cdef Runner for_one_call(self, tuple key, Stretcher stretcher, array, out):
        if stretcher is None or (digest := hash(key)) in self.met_once:
            return None
        runner = stretcher.resampler_for(array, out)
        if runner is not None:
            self.meet(digest)
        return runner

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
        key = key_of(recipe, arrays)
        job = self.jobs.get(key)
        if job is None:
            if (runner := self.for_one_call(key, recipe.stretcher, arrays[0], out)) is not None:
                return runner.run(arrays, out)
            job = self.welcome(key, recipe, arrays)
        return (<FastPath>job).dispatch(arrays, out)
