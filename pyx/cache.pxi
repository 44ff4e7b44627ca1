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

    A job is kept only once it is asked for again. A loader's ever new shapes then evict nothing, and each is
    planned in the memory that the one before has left warm, by a Stretcher where its recipe has one.
    """

    cdef object make_recipe, order
    cdef tuple latest
    cdef set met_once
    cdef list shortcuts
    cdef dict recipes, jobs
    cdef Py_ssize_t entries, nbytes, held

    def __init__(self, make_recipe, Py_ssize_t entries, Py_ssize_t nbytes):
        self.make_recipe, self.entries, self.nbytes = make_recipe, entries, nbytes
        self.clear()

    def clear(self):
        # Finalizers may run other threads, so they go last.
        dropped = self.recipes, self.jobs, self.order, self.latest, self.shortcuts
        self.latest, self.met_once, self.shortcuts = (None, None), set(), [Shortcut((), None)] * SHORTCUTS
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

    def job(self, recipe, tuple arrays):
        key = key_of(recipe, arrays)
        return self.jobs.get(key) or self.new_job(key, recipe, arrays)

    cdef FastPath new_job(self, tuple key, recipe, tuple arrays):
        newest_key, job = self.latest
        if key != newest_key:
            job = newest_key = None
            self.latest = (None, None)
            job = recipe.job(arrays)
        nbytes = job.host.nbytes
        if hash(key) in self.met_once:
            self.keep(key, job, nbytes)
        elif nbytes <= self.nbytes:
            self.note_first_sight(hash(key))
            self.latest = key, job
        return job

    cdef int note_first_sight(self, digest) except -1:
        if len(self.met_once) >= self.entries:
            self.met_once.clear()
        self.met_once.add(digest)
        return 0

    cdef Runner for_one_call(self, tuple key, Stretcher stretcher, array, out):
        """What runs a size that is met for the first time, if the stretcher can."""
        if stretcher is None or (digest := hash(key)) in self.met_once:
            return None
        runner = stretcher.resampler_for(array, out)
        if runner is not None:
            self.note_first_sight(digest)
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
        if type(arrays[0]) is not ndarray or type(arrays[-1]) is not ndarray:
            arrays = recipe.admit(arrays)
        key = key_of(recipe, arrays)
        job = self.jobs.get(key)
        if job is None:
            if (runner := self.for_one_call(key, recipe.stretcher, arrays[0], out)) is not None:
                return runner.run(arrays, out)
            job = self.new_job(key, recipe, arrays)
        elif known.recipe is recipe:
            known.job = job
        return job.dispatch(arrays, out)
