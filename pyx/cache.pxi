# Every call reaches C through this cache. Its options select a recipe, and its arrays then select a runner.
# This is in Cython because a small job takes less time than a few lines of Python.
#
# A critical section is a lock in free-threaded Python, and nothing where the GIL does that job. Either may be
# let go when Python code runs, so each section leaves its object consistent before it drops a reference.

cdef enum:
    SHORTCUTS = 61


@cython.final
@cython.internal
cdef class Entry:
    """A runner, with the kinds of arrays and the ranks of data that it takes."""

    cdef tuple kinds, ranks
    cdef Kind frame  # This is that of `out` where that is a frame, and else None.
    cdef Runner cpu  # This also checks the data and sizes the results of a runner on a device.
    cdef object runner
    cdef bint is_on_device, converts_inputs
    cdef Py_ssize_t counted  # The runner's bytes when the cache last looked.

    cdef bint takes(self, tuple arrays, tuple data, frame) except -1:
        cdef Py_ssize_t at
        if (frame is None) != (self.frame is None) or (frame is not None and not self.frame.matches(frame)):
            return False
        if len(arrays) != len(self.kinds) or len(data) != len(self.ranks):
            return False
        for at in range(len(arrays)):
            if not (<Kind>self.kinds[at]).matches(arrays[at]):
                return False
        for at in range(len(data)):
            if rank_of(data[at]) != self.ranks[at]:
                return False
        return True

    cdef bint can_write(self, tuple arrays, tuple data, out) except -1:
        """Whether the runner can be given `out` as it is. Python converts or refuses any other."""
        if self.is_on_device or self.frame is not None:
            return True  # That runner checks it.
        cdef tuple specs = self.cpu.results(arrays, data) if data else self.cpu.planned_results
        if len(specs) == 1:
            return (<ArraySpec>specs[0]).fits(out)
        if type(out) is not tuple or len(<tuple>out) != len(specs):
            return False
        for at in range(len(specs)):
            if not (<ArraySpec>specs[at]).fits((<tuple>out)[at]):
                return False
        return True

    cdef Py_ssize_t nbytes(self) except -1:
        if self.is_on_device:
            return self.cpu.nbytes + (<DeviceRunner?>self.runner).table_bytes()
        return self.cpu.nbytes + (0 if self.runner is self.cpu else <Py_ssize_t>self.runner.nbytes)


cdef class Recipe:
    """Checked options and a device, with the runners that have been made for them.

    _core/recipes.py has the methods that are called only for new or unusual arrays.
    """

    cdef list entries  # The newest first. The lock of the cache that holds the recipe guards this.
    cdef bint has_met_cuda

    def __cinit__(self):
        self.entries = []

    cdef tuple described_on_cuda(self, tuple arrays):
        """Describes those that are CUDA arrays, which is all that admitting a known kind of call takes."""
        describe = self.on_cuda
        try:
            return tuple([describe("x", x) or x for x in arrays])
        except TypeError:
            return arrays  # `admit` refuses the array again, under its own name.


cdef Entry new_entry(Recipe recipe, tuple arrays, tuple data, frame):
    cdef Entry entry = Entry.__new__(Entry)
    entry.ranks = tuple([rank_of(datum) for datum in data])
    entry.runner, longest_side = recipe.runner_for(arrays, entry.ranks, frame)
    entry.cpu = entry.runner if isinstance(entry.runner, Runner) else entry.runner.cpu
    takes_frames, pairs = recipe.options.takes_frames, zip(arrays, entry.cpu.plan.inputs)
    entry.kinds = tuple([kind_of(x, info, takes_frames, longest_side) for x, info in pairs])
    if frame is not None:
        entry.frame = kind_of(frame, frame.info, True, 0)
        entry.frame.require_info_of(frame)
    if frame is not None or recipe.options.reads_frame_infos:
        for kind, x in zip(entry.kinds, arrays):
            (<Kind>kind).require_info_of(x)
    entry.is_on_device = any([(<Kind>kind).array_type is not ndarray for kind in entry.kinds])
    if any([issubclass((<Kind>kind).array_type, CudaView) for kind in entry.kinds]):
        recipe.has_met_cuda = True
    entry.converts_inputs = any([recipe.needs_converting(entry.runner, x) for x in arrays])
    return entry


@cython.final
cdef class RunnerCache:
    """Keeps at most so many runners and bytes of their tables, and drops the oldest first."""

    cdef dict recipes  # The recipe of each entry, from the oldest entry to the newest.
    cdef Py_ssize_t most_runners, most_bytes
    cdef readonly Py_ssize_t nbytes

    def __init__(self, Py_ssize_t most_runners, Py_ssize_t most_bytes):
        self.recipes, self.most_runners, self.most_bytes = {}, most_runners, most_bytes

    cpdef object call(self, Recipe recipe, tuple arrays, out, tuple data):
        frame = out if out is not None and is_frame(out) else None
        cdef Entry entry = self.find(recipe, arrays, data, frame)
        if entry is None and recipe.has_met_cuda:
            arrays = recipe.described_on_cuda(arrays)
            entry = self.find(recipe, arrays, data, frame)
        if entry is None:
            arrays = recipe.admit(arrays)
            entry = self.find(recipe, arrays, data, frame)
        if entry is None:
            entry = new_entry(recipe, arrays, data, frame)
            self.add(recipe, entry)
        try:
            if entry.converts_inputs or not (out is None or entry.can_write(arrays, data, out)):
                return recipe.run_converted(entry.runner, entry.cpu.outputs(arrays, data), arrays, data, out)
            if entry.runner is entry.cpu:
                return entry.cpu.execute(arrays, data, out)
            return entry.runner.run(arrays, data, out)
        finally:
            if entry.nbytes() != entry.counted:
                self.recount(entry)

    cdef Entry find(self, Recipe recipe, tuple arrays, tuple data, frame):
        with cython.critical_section(self):
            for entry in recipe.entries:
                if (<Entry>entry).takes(arrays, data, frame):
                    return <Entry>entry
        return None

    cdef int add(self, Recipe recipe, Entry entry) except -1:
        with cython.critical_section(self):
            self.recipes[entry] = recipe
            recipe.entries.insert(0, entry)
        return self.trim()

    cdef int recount(self, Entry entry) except -1:
        cdef Py_ssize_t nbytes = entry.nbytes()
        with cython.critical_section(self):
            if entry in self.recipes:
                self.nbytes += nbytes - entry.counted
                entry.counted = nbytes
        if nbytes > self.most_bytes:
            self.drop(entry)  # Dropping older runners could not make room for it.
        return self.trim()

    cdef int trim(self) except -1:
        while True:
            with cython.critical_section(self):
                is_full = len(self.recipes) > self.most_runners or self.nbytes > self.most_bytes
                oldest = next(iter(self.recipes)) if is_full else None
            if oldest is None:
                return 0
            self.drop(oldest)

    cdef int drop(self, Entry entry) except -1:
        cdef Recipe recipe
        with cython.critical_section(self):
            recipe = self.recipes.pop(entry, None)
            if recipe is not None:
                self.nbytes -= entry.counted
                del recipe.entries[PySequence_Index(recipe.entries, entry)]
        return 0


@cython.final
@cython.internal
cdef class Shortcut:
    """A call's arguments and their recipe. A loop passes the same objects again, which identity finds."""

    cdef tuple arguments
    cdef Recipe recipe

    def __init__(self, tuple arguments, Recipe recipe):
        self.arguments, self.recipe = arguments, recipe


@cython.final
@cython.internal
cdef class RecipeCache:
    """Finds the recipe of a function's arguments: by their identity if it can, and else by their values."""

    cdef object make_recipe
    cdef list shortcuts
    cdef Memo by_value

    def __init__(self, make_recipe, Py_ssize_t most_recipes):
        self.make_recipe, self.by_value = make_recipe, Memo(most_recipes)
        self.shortcuts = [Shortcut((), None)] * SHORTCUTS

    cdef Recipe recipe_for(self, tuple arguments):
        cdef size_t slot = identity_hash(arguments) % SHORTCUTS
        cdef Shortcut shortcut = self.shortcuts[slot]
        if are_identical(arguments, shortcut.arguments):
            return shortcut.recipe
        recipe = self.by_value.find(arguments)
        if recipe is None:
            return self.by_value.add(arguments, self.make_recipe(*arguments))
        if is_immutable(arguments):
            self.shortcuts[slot] = Shortcut(arguments, recipe)
        return recipe


@cython.final
cdef class FunctionCache:
    """The caches of recipes and of runners that all functions share. An operator needs only the second."""

    cdef RecipeCache recipes
    cdef RunnerCache runners

    def __init__(self, make_recipe, Py_ssize_t most_runners, Py_ssize_t most_bytes):
        self.recipes = RecipeCache(make_recipe, most_runners)
        self.runners = RunnerCache(most_runners, most_bytes)

    def call(self, tuple arguments, tuple arrays, out, tuple data=()):
        with cython.critical_section(self):
            recipes, runners = self.recipes, self.runners
        return runners.call(recipes.recipe_for(arguments), arrays, out, data)

    def clear(self):
        """Replaces both caches. A call that has begun goes on with the old ones, so it adds to neither."""
        with cython.critical_section(self):
            old_recipes, old_runners = self.recipes, self.runners
        recipes = RecipeCache(old_recipes.make_recipe, old_runners.most_runners)
        runners = RunnerCache(old_runners.most_runners, old_runners.most_bytes)
        with cython.critical_section(self):
            replaced = self.recipes, self.runners
            self.recipes, self.runners = recipes, runners
        del replaced

    @property
    def nbytes(self):
        with cython.critical_section(self):
            return self.runners.nbytes
