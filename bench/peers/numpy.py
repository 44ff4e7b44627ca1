"""NumPy, with any index tables made beforehand. It runs on one thread."""

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from bench.arrays import Array, as_nchw
from bench.jobs import Multiply, Pool, Resize, Unpool
from bench.peers import Form, Peer


class NumPy(Peer):
    name = "NumPy"
    version = np.__version__
    takes_views = True

    def resize(self, job: Resize) -> Iterator[Form]:
        if job.interpolation != "nearest":
            return
        x, h, w = job.x, job.layout.index("H"), job.layout.index("W")
        rows, columns = (source.ravel() for source, _ in job.taps())
        yield Form.ready("take rows first", lambda: x.take(rows, h).take(columns, w), job.arrange)
        yield Form.ready("take columns first", lambda: x.take(columns, w).take(rows, h), job.arrange)
        if job.whole_growth:
            down, across = job.whole_growth
            yield Form.ready("repeat", lambda: x.repeat(across, w).repeat(down, h), job.arrange)
            blocks = (*x.shape[:w], down, x.shape[w], across, *x.shape[w + 1 :])
            spread = np.broadcast_to(np.expand_dims(x, (w, w + 2)), blocks)
            yield Form.ready("broadcast", partial(spread.reshape, job.output_shape), job.arrange)

            def interleave() -> Array:
                wide = np.empty((*x.shape[: w + 1], across, *x.shape[w + 1 :]), x.dtype)
                for copy in np.moveaxis(wide, w + 1, 0):
                    copy[...] = x
                return wide.repeat(down, h).reshape(job.output_shape)

            yield Form.ready("interleave, repeat", interleave, job.arrange)

    def pool(self, job: Pool) -> Iterator[Form]:
        def along(x: Array, axis: int) -> Array:
            stop = x.shape[axis] - job.window + 1
            shifts = (slice(i, i + stop, job.stride) for i in range(job.window))
            return reduce(np.maximum, (x[(slice(None),) * axis + (shift,)] for shift in shifts))

        if not job.indices and not job.padding:
            h, w = job.layout.index("H"), job.layout.index("W")
            yield Form.ready("maximum of slices", lambda: along(along(job.x, h), w), job.arrange)

    def unpool(self, job: Unpool) -> Iterator[Form]:
        values, offsets, shape = (job.values.ravel(), job.indices.astype(np.intp).ravel(), job.pool.x.shape)

        def scatter() -> Array:
            result = np.zeros(job.pool.x.size, job.dtype)
            result[offsets] = values
            return result

        yield Form.ready("zeros, assign", scatter, lambda result: as_nchw(result.reshape(shape), job.layout))

    def multiply(self, job: Multiply) -> Iterator[Form]:
        a, b = job.inputs

        def real() -> Array:
            result = a * b
            if job.scale != 1:
                result *= job.scale
            return np.maximum(result, 0, out=result) if job.relu else result

        def integer() -> Array:  # its own product wraps
            limits = np.iinfo(job.dtype)
            wide = np.multiply(a, b, dtype=f"{job.dtype.kind}{2 * job.dtype.itemsize}")
            if job.scale != 1:
                wide //= round(1 / job.scale)
            return wide.clip(limits.min, limits.max, out=wide).astype(job.dtype)

        if job.dtype.kind in "fc":
            yield Form.ready("multiply", real, job.arrange)
        elif not job.quantized:
            yield Form.ready("widen, clip", integer, job.arrange)
