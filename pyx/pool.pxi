# Pooling and unpooling on the CPU.

cdef c.px_pool_spec pool_spec(plan, gap) except *:
    cdef c.px_pool_spec spec
    spec.type, spec.gap = type_or_width(plan.inputs[0].dtype), gap
    spec.y, spec.x, spec.numbering = plan.y._asdict(), plan.x._asdict(), plan.numbering._asdict()
    return spec


cdef Py_ssize_t table_bytes(plan, ImageSpec spec) except -1:
    """Estimates from above the size of the tables in C, which the cache counts.

    They hold an offset for each column of a window, and a few bytes for each byte of a full row.
    """
    reach = max(plan.x.stride, plan.y.window, 12)  # Scattering keeps three uint32 for each value.
    row_bytes = spec.lengths[C] * plan.x.full * spec.array_spec.itemsize
    return min(8 * plan.x.window + min(reach, 64) * row_bytes, 2**29)


@cython.final
cdef class PoolRunner(Runner):
    cdef c.px_pool_spec spec
    cdef ImageSpec source, values, indices
    cdef c.px_type index_type
    cdef c.px_pooler *poolers[2]  # One for each packing, made on first use.
    cdef const char *isa  # The one that was active when the kernels were chosen.

    def __cinit__(self, plan):
        self.spec = pool_spec(plan, 0)
        self.source, self.values = image_spec(plan.inputs[0]), image_spec(plan.outputs[0])
        if len(plan.outputs) == 2:
            self.indices, self.index_type = image_spec(plan.outputs[1]), TYPE[plan.outputs[1].dtype]

    def __dealloc__(self):
        for packing in range(2):
            c.px_pooler_free(self.poolers[packing])

    @property
    def kernel(self):
        return full_kernel_name(c.px_pooler_kernel(self.pooler(self.source.packing)), self.isa)

    cdef c.px_pooler *pooler(self, Packing packing) except NULL:
        with cython.critical_section(self):
            if not self.poolers[<int>packing]:
                self.isa = c.px_active_isa()
                self.poolers[<int>packing] = <c.px_pooler *>allocated(
                    c.px_pooler_new(&self.spec, self.source.depth(packing), self.indices is not None)
                )
                self.nbytes += table_bytes(self.plan, self.source)
            return self.poolers[<int>packing]

    cdef object execute(self, tuple arrays, tuple data, out):
        cdef View source = view_of(arrays[0]), values, indices = None
        cdef Packing packing = self.source.packing_for(source)
        cdef c.px_images images[3]
        cdef c.px_status status
        source = self.source.source(source, packing)
        values_out, indices_out = (out, None) if out is None or self.indices is None else out
        values = self.values.target(values_out, packing, (source.array,))
        images[:] = [self.source.images(source), self.values.images(values), c.px_images(NULL, 0, 0, 0)]
        if self.indices is not None:
            indices = self.indices.target(indices_out, packing, (source.array,))
            images[2] = self.indices.images(indices)
            if out is not None:
                check_outs(out)
        cdef c.px_pooler *pooler = self.pooler(packing)
        if not self.source.is_empty():
            with nogil:
                status = c.px_pool(pooler, images[0], images[1], images[2], self.index_type)
            check(status)
        if indices is None:
            return delivered(values, out)
        results = delivered(values, values_out), delivered(indices, indices_out)
        return results if out is None else out


@cython.final
cdef class UnpoolRunner(Runner):
    cdef c.px_pool_spec spec
    cdef ImageSpec values, indices, target
    cdef bint widens_indices  # C takes none narrower than 32 bits.
    cdef c.px_type index_type
    cdef c.px_unpooler *unpoolers[2]  # One for each packing, made on first use.
    cdef const char *isa  # The one that was active when the kernels were chosen.

    def __cinit__(self, plan):
        self.spec = pool_spec(plan, plan.gap)
        self.widens_indices = plan.inputs[1].dtype.itemsize < 4
        self.values, self.target = image_spec(plan.inputs[0]), image_spec(plan.outputs[0])
        self.indices = image_spec(plan.inputs[1], np.dtype(np.int32) if self.widens_indices else None)
        # A uint64 past the range of int64 is read as negative, so it is still refused as a stray index.
        self.index_type = TYPE.get(self.indices.array_spec.dtype, TYPE[np.dtype(np.int64)])

    def __dealloc__(self):
        for packing in range(2):
            c.px_unpooler_free(self.unpoolers[packing])

    @property
    def kernel(self):
        return full_kernel_name(c.px_unpooler_kernel(self.unpooler(self.values.packing)), self.isa)

    cdef c.px_unpooler *unpooler(self, Packing packing) except NULL:
        with cython.critical_section(self):
            if not self.unpoolers[<int>packing]:
                self.isa = c.px_active_isa()
                self.unpoolers[<int>packing] = <c.px_unpooler *>allocated(
                    c.px_unpooler_new(&self.spec, self.values.depth(packing))
                )
                self.nbytes += table_bytes(self.plan, self.target)
            return self.unpoolers[<int>packing]

    cdef object execute(self, tuple arrays, tuple data, out):
        cdef View values = view_of(arrays[0])
        cdef View indices = view_of(arrays[1].astype(np.int32) if self.widens_indices else arrays[1])
        cdef Packing packing = self.values.packing_for(values)
        cdef c.px_images images[3]
        cdef c.px_status status = c.PX_OK
        values, indices = self.values.source(values, packing), self.indices.source(indices, packing)
        cdef View target = self.target.target(out, packing, (values.array, indices.array))
        cdef c.px_unpooler *unpooler = self.unpooler(packing)
        images[:] = [self.values.images(values), self.indices.images(indices), self.target.images(target)]
        if not self.target.is_empty():
            with nogil:
                status = c.px_unpool(unpooler, images[0], images[1], self.index_type, images[2])
        check(status)
        if status == c.PX_BAD_INDEX and self.plan.check:
            raise self.plan.index_error(arrays[1] if out is None else indices.array)
        return delivered(target, out)
