# The pipelines that a resampler keeps, so that images of a size that comes again are not planned again.

cdef enum:
    KEPT_SIZES = 32
    NOTED_SIZES = 61


@cython.final
@cython.internal
@cython.no_gc
cdef class Pipelines:
    """A pipeline for each input of a call. The call holds a reference, so no other thread can free them."""

    cdef c.px_pipeline **each
    cdef size_t count, nbytes

    def __dealloc__(self):
        for at in range(self.count):
            c.px_pipeline_free(self.each[at])
        PyMem_Free(self.each)

    cdef bint suit(self, const c.px_resample_job *jobs) noexcept:
        for at in range(self.count):
            if not c.px_pipeline_suits(self.each[at], &jobs[at]):
                return False
        return True


cdef Pipelines new_pipelines(const c.px_resample_job *jobs, size_t count, bint whole):
    cdef Pipelines made = Pipelines.__new__(Pipelines)
    cdef c.px_pipeline *pipeline
    made.each = <c.px_pipeline **>allocated(PyMem_Calloc(count, sizeof(void *)))
    made.count = count
    for at in range(count):
        with nogil:
            pipeline = c.px_whole_pipeline_new(&jobs[at]) if whole else c.px_pipeline_new(&jobs[at])
        made.each[at] = <c.px_pipeline *>allocated(pipeline)
        made.nbytes += c.px_pipeline_bytes(pipeline)
    return made


@cython.final
@cython.internal
@cython.no_gc
cdef class PipelineCache:
    """Keeps pipelines from the second time that it meets their sizes.

    A data loader's sizes seldom come again. For those C plans each image just before it runs it, on all
    threads, and keeps nothing.
    """

    cdef tuple kept  # The newest first.
    cdef size_t noted[NOTED_SIZES]  # Hashes of the sizes that have been met.
    cdef size_t nbytes
    cdef bint whole  # The pipelines are for px_resample, which makes whole images.

    def __cinit__(self, bint whole=False):
        self.kept, self.whole = (), whole

    cdef Pipelines find(self, const c.px_resample_job *jobs, size_t count):
        """Returns pipelines that suit the jobs, or None if their sizes are met for the first time."""
        cdef size_t sizes = 0
        with cython.critical_section(self):
            kept = self.kept
        for pipelines in kept:
            if (<Pipelines>pipelines).suit(jobs):
                return <Pipelines>pipelines
        for at in range(count):
            sizes = (sizes * 31 + jobs[at].height) * 65599 + jobs[at].width
        with cython.critical_section(self):
            if self.noted[sizes % NOTED_SIZES] != sizes:
                self.noted[sizes % NOTED_SIZES] = sizes
                return None
        return self.keep(jobs, count)

    cdef Pipelines keep(self, const c.px_resample_job *jobs, size_t count):
        cdef Pipelines made = new_pipelines(jobs, count, self.whole)
        with cython.critical_section(self):
            self.kept = (made,) + self.kept[:KEPT_SIZES - 1]
            self.nbytes = sum([(<Pipelines>pipelines).nbytes for pipelines in self.kept])
        return made
