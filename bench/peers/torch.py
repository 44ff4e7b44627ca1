"""torch. An interleaved image is a channels-last tensor, which is its fast form."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
import torch.nn.functional as F

from bench.arrays import Array, as_nchw
from bench.jobs import Crops, Multiply, Pool, Preprocess, Resize, Unpool
from bench.peers import Form, Peer, Prepared

Function = Callable[..., torch.Tensor]


def _tensor(nchw: Array) -> torch.Tensor:
    # Strides decide the memory format, and NumPy's for a batch of one do not look channels-last.
    tensor = torch.from_numpy(nchw)
    strides = tensor.stride()
    if len(tensor) == 1:
        strides = (max(n * step for n, step in zip(tensor.shape[1:], strides[1:], strict=True)), *strides[1:])
    return tensor.as_strided(tensor.shape, strides)


def _on(function: Function, *arrays: Array) -> Prepared:
    if any(step < 0 for x in arrays for step in x.strides):  # it cannot view these, so the copy is timed
        return lambda: _on(function, *(x.copy("K") for x in arrays))[0](), torch.Tensor.numpy
    tensors = (_tensor(x) if x.ndim == 4 else torch.from_numpy(x) for x in arrays)
    return partial(function, *tensors), torch.Tensor.numpy


def _in_float32(function: Function) -> Function:
    def run(x: torch.Tensor, *others: torch.Tensor) -> torch.Tensor:
        result = function(x.float(), *others)
        if not x.is_floating_point():
            result.round_().clamp_(torch.iinfo(x.dtype).min, torch.iinfo(x.dtype).max)
        return result.to(x.dtype)

    return run


def _interpolate(job: Resize) -> Function | None:
    if job.interpolation == "area":  # a true area mean only at whole ratios
        return partial(F.avg_pool2d, kernel_size=job.whole_shrink) if job.whole_shrink else None
    if job.interpolation == "nearest":
        return partial(F.interpolate, size=job.size, mode="nearest")
    options = {"antialias": job.antialias, "align_corners": job.align_corners}
    return partial(F.interpolate, size=job.size, mode=job.interpolation, **options)


class Torch(Peer):
    name = "torch"
    version = torch.__version__
    refusals = (RuntimeError, ValueError)
    takes_views = True

    def __init__(self, threads: int) -> None:
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)

    def resize(self, job: Resize) -> Iterator[Form]:
        if resize := _interpolate(job):
            yield Form.of("interpolate", _on, resize, job.nchw)
            if job.dtype.itemsize < 4 and job.interpolation != "nearest":
                yield Form.of("through float32", _on, _in_float32(resize), job.nchw)

    def crops(self, job: Crops) -> Iterator[Form]:
        image = _tensor(job.whole.nchw)
        call = job.cycle(lambda box: image[..., box[1] : box[3], box[0] : box[2]], _interpolate(job.whole))
        yield Form.ready("interpolate", call, lambda results: torch.cat(results).numpy())

    def preprocess(self, job: Preprocess) -> Iterator[Form]:
        resize, gain, offset = (_interpolate(job.resize), torch.tensor(job.gain), torch.tensor(job.offset))

        def run(image: torch.Tensor) -> torch.Tensor:
            return resize(image).contiguous().float().mul_(gain).add_(offset)

        yield Form.of("interpolate, normalise in place", _on, run, job.resize.nchw)

    def pool(self, job: Pool) -> Iterator[Form]:
        def pool(x: torch.Tensor) -> torch.Tensor:
            result = F.max_pool2d(x, job.window, job.stride, job.padding, return_indices=job.indices)
            return result[0] if job.indices else result

        def pool_channels_last(x: torch.Tensor) -> torch.Tensor:
            x = x.contiguous(memory_format=torch.channels_last)
            results = F.max_pool2d(x, job.window, job.stride, job.padding, return_indices=True)
            return [result.contiguous() for result in results[: 1 + job.indices]][0]  # noqa: RUF015

        yield Form.of("max_pool2d", _on, pool, job.nchw)
        if job.dtype.itemsize < 4:
            yield Form.of("through float32", _on, _in_float32(pool), job.nchw)
        if job.layout == "NCHW":
            yield Form.of("to channels-last and back", _on, pool_channels_last, job.nchw)

    def unpool(self, job: Unpool) -> Iterator[Form]:
        pool = job.pool
        options = {"kernel_size": pool.window, "stride": pool.stride, "padding": pool.padding}
        arrays = (as_nchw(x, job.layout) for x in (job.values, job.in_layout(pool.maxima[1])))
        yield Form.of("max_unpool2d", _on, partial(F.max_unpool2d, output_size=job.size, **options), *arrays)

    def multiply(self, job: Multiply) -> Iterator[Form]:
        def product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
            result = a * b if job.scale == 1 else (a * b).mul_(job.scale)
            return result.relu_() if job.relu else result

        (a_scale, a_zero), (b_scale, b_zero), (scale, zero) = job.quants

        def requantized(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
            return a.sub_(a_zero).mul_((b.float() - b_zero) * (a_scale * b_scale / scale)).add_(zero)

        if job.is_transposed:  # its result would be transposed too
            return
        if job.dtype.kind in "fc":
            yield Form.of("mul", _on, product, job.a, job.b)
        else:  # its integer product wraps
            yield Form.of(
                "through float32", _on, _in_float32(requantized if job.quantized else product), *job.inputs
            )
