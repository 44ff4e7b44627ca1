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
        window, stride, padding = job.pairs
        axes = job.layout.index("H"), job.layout.index("W")

        def along(x: Array, side: int) -> Array:
            stop = x.shape[axes[side]] - window[side] + 1
            shifts = (slice(i, i + stop, stride[side]) for i in range(window[side]))
            return reduce(np.maximum, (x[(slice(None),) * axes[side] + (shift,)] for shift in shifts))

        def of_blocks(x: Array, side: int) -> Array:
            axis = axes[side]
            return x.reshape(*x.shape[:axis], -1, window[side], *x.shape[axis + 1 :]).max(axis + 1)

        if job.indices or any(padding):
            return
        size = job.nchw.shape[2:]
        if window == size:
            yield Form.ready("max", partial(job.x.max, axes, keepdims=True), job.arrange)
        else:
            yield Form.ready("maximum of slices", lambda: along(along(job.x, 0), 1), job.arrange)
        if window == stride and not np.remainder(size, window).any():
            yield Form.ready("max of blocks", lambda: of_blocks(of_blocks(job.x, 0), 1), job.arrange)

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

        if job.is_transposed and job.out is None:
            yield Form.ready("ascontiguousarray", lambda: np.ascontiguousarray(a * b), job.arrange)
            yield Form.ready("in C order", partial(np.multiply, a, b, order="C"), job.arrange)
        elif job.out is not None:
            yield Form.ready("multiply", partial(np.multiply, a, b, out=job.out), job.arrange)
        elif job.dtype.kind in "fc":
            yield Form.ready("multiply", real, job.arrange)
        elif not job.quantized:
            yield Form.ready("widen, clip", integer, job.arrange)
