# The cache behind the functions: first from options to a recipe, then from a recipe and shapes to a job.

@cython.final
@cython.internal
cdef class Shortcut:
    """From the very objects that a line of code passes each time, to their recipe and its latest kept job."""

    cdef tuple arguments
    cdef object recipe
    cdef FastPath job

    def __init__(self, tuple arguments, recipe):
        self.arguments, self.recipe = arguments, recipe


@cython.final
cdef class Cache:
    """Keeps at most `entries` jobs and `nbytes` of their tables, dropping the oldest first.

    A job is kept only once it is asked for again, so a loader's ever new shapes evict nothing. Where only the
    sizes of images are new, the recipe's last resampler runs them, and no Python plans. Once there are as
    many recipes as `entries` they are all forgotten, and their jobs must be planned again.
    """

    cdef object make_recipe, order
    cdef set met_once
    cdef list shortcuts
    cdef dict recipes, jobs
    cdef Py_ssize_t entries, nbytes, held

    def __init__(self, make_recipe, Py_ssize_t entries, Py_ssize_t nbytes):
        self.make_recipe, self.entries, self.nbytes = make_recipe, entries, nbytes
        self.clear()

    def clear(self):
        # Finalizers may run other threads, so they go last.
        dropped = self.recipes, self.jobs, self.order, self.shortcuts
        self.met_once, self.shortcuts = set(), [Shortcut((), None)] * SHORTCUTS
        self.recipes, self.jobs, self.order, self.held = {}, {}, deque(), 0
        del dropped

    cpdef object recipe(self, tuple arguments):
        cdef dict recipes = self.recipes  # so that a recipe begun before a `clear` goes with it
        cdef list shortcuts = self.shortcuts
        cdef size_t slot = shortcut_slot(arguments)
        cdef Shortcut known = shortcuts[slot]
        if are_identical(arguments, known.arguments):
            return known.recipe
        key = frozen(arguments, 0)
        recipe = recipes.get(key)
        if recipe is None:
            recipe = self.make_recipe(*arguments)
            if len(recipes) >= self.entries:
                recipes.clear()
            recipes[key] = recipe
        elif is_immutable(arguments):
            shortcuts[slot] = Shortcut(arguments, recipe)
        return recipe

    cdef bint is_first_sight(self, key) except -1:
        if (digest := hash(key)) in self.met_once:
            return False
        if len(self.met_once) >= self.entries:
            self.met_once.clear()
        self.met_once.add(digest)
        return True

    def job(self, tuple arguments, tuple arrays):
        """For a function whose calls bring more data than arrays. Those must have been admitted."""
        recipe = self.recipe(arguments)
        job = self.jobs.get(key := key_of(recipe, arrays))
        if job is None:
            job = recipe.job(arrays)
            if not self.is_first_sight(key):
                self.keep(key, job, job.host.keep())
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
            for shortcut in self.shortcuts:
                if (<Shortcut>shortcut).job is dropped[-1]:
                    (<Shortcut>shortcut).job = None
        return 0

    def call(self, tuple arguments, tuple arrays, out):
        cdef Shortcut known = self.shortcuts[shortcut_slot(arguments)]
        cdef FastPath job = known.job
        if job is not None and are_identical(arguments, known.arguments) and are_plain(arrays, job.inputs):
            return job.dispatch(arrays, out)
        recipe = self.recipe(arguments)
        for array in arrays:
            if type(array) is not ndarray:
                arrays = recipe.admit(arrays)
                if (job := recipe.for_device_lists) is not None and recipe.are_like_list(arrays, job):
                    return job.dispatch(arrays, out)
                break
        key = key_of(recipe, arrays)
        job = self.jobs.get(key)
        if job is None and self.is_first_sight(key):
            if (resampler := recipe.for_any_size) is not None and (<Resampler?>resampler).takes(arrays, out):
                return (<Resampler>resampler).run(arrays, out)
            job = recipe.job_at_first_sight(arrays)
        elif job is None:
            job = recipe.job(arrays)
            self.keep(key, job, job.host.keep())
        elif known.recipe is recipe:
            known.job = job
        return job.dispatch(arrays, out)
