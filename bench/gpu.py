"""Race pixlane on CUDA and on OpenCL against eager and compiled torch, with the data on the device.

    CUDA_CACHE_DISABLE=1 PYOPENCL_NO_CACHE=1 python -m bench.gpu [WORD]

The two variables make each first call build its kernel.
"""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, product
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
import torch

import pixlane as px
from bench.gpu_frame import print_whole_frame
from bench.gpu_rows import FRAMES, Row, noise, random_boxes, rows
from bench.report import machine, print_table, times

ROUNDS, CALLS = 7, 20
COPIED_BYTES = 1 << 30


class Result(NamedTuple):
    family: str
    name: str
    ours: float  # µs, on CUDA
    on_opencl: float
    moved: int  # bytes
    first_call: float  # s
    eager: float | None = None
    compiled: float | None = None

    @property
    def gain(self) -> float | None:
        return min(self.eager, self.compiled) / self.ours if self.eager and self.compiled else None


def take_turns(*calls: Callable[[], Any], repeats: int = CALLS) -> list[float]:
    """The median time of each call, in µs, from the first of a run of them until the device is idle."""
    queue = px.to_device(np.empty(0, np.uint8)).queue

    def run(call: Callable[[], Any], count: int) -> None:
        for _ in range(count):
            call()
        queue.finish()
        torch.cuda.synchronize()

    turns: list[list[float]] = [[] for _ in calls]
    for _ in range(1 + ROUNDS):
        for call, seconds in zip(calls, turns, strict=True):
            # Or a turn that follows the other library's would include the GPU's change of context.
            run(call, 1)
            start = time.perf_counter()
            run(call, repeats)
            seconds.append((time.perf_counter() - start) / repeats)
    return [1e6 * median(seconds[1:]) for seconds in turns]


def copy_rate() -> float:
    """Bytes read and written in a µs, by the fastest of two libraries' copies and a kernel that negates."""
    data = noise((COPIED_BYTES,), "uint8")
    a, b, x, y = px.to_device(data), px.to_device(data), *(torch.from_numpy(data).cuda() for _ in range(2))
    copies = take_turns(
        lambda: cl.enqueue_copy(a.queue, b.data, a.data, byte_count=a.nbytes),
        lambda: y.copy_(x),
        lambda: torch.neg(x.view(torch.int32), out=y.view(torch.int32)),
    )
    return 2 * COPIED_BYTES / min(copies)


def on_cuda(host: Any) -> torch.Tensor:
    return torch.from_numpy(host).cuda()


BACKENDS = {"CUDA": on_cuda, "OpenCL": px.to_device}


def check(name: str, results: Any, expected: Any) -> int:
    """Returns the bytes of the results."""
    pairs = list(zip(results, expected, strict=True) if isinstance(results, tuple) else [(results, expected)])
    if not all(np.array_equal(px.to_host(result), truth) for result, truth in pairs):
        raise AssertionError(f"{name} differs from the CPU's result")
    return sum(truth.nbytes for _, truth in pairs)


def race(row: Row) -> Result:
    tensors, expected = list(map(on_cuda, row.arrays)), row.ours(*map(row.wrap, row.arrays), device="cpu")
    calls = [partial(row.ours, *map(row.wrap, each)) for each in (tensors, map(px.to_device, row.arrays))]
    start = time.perf_counter()
    results = calls[0]()
    first_call = time.perf_counter() - start
    moved = sum(array.nbytes for array in row.arrays) + check(row.name, results, expected)
    check(row.name, calls[1](), expected)
    if row.theirs:
        tensors = [tensor.permute(0, 3, 1, 2) if row.channels_last else tensor for tensor in tensors]
        torch.compiler.reset()  # or it would stop compiling a function that it has seen often
        calls += [partial(call, *tensors) for call in (row.theirs, torch.compile(row.theirs, dynamic=False))]
    ours, on_opencl, *theirs = take_turns(*calls)
    return Result(row.family, row.name, ours, on_opencl, moved, first_call, *theirs)


def print_race(results: Sequence[Result], rate: float) -> None:
    # The other jobs skip no row of their input, nor even 32 bytes of one, so each must move all of it.
    shares = {r: 100 * r.moved / r.ours / rate for r in results if r.family not in ("camera", "warp")}
    print_table(
        ["job, µs", "CUDA", "OpenCL", "eager", "compiled", "speed-up", "% of copy", "first call, s"],
        [
            [*r[1:4], r.eager or "", r.compiled or "", times(r.gain), shares.get(r, ""), r.first_call]
            for r in results
        ],
    )
    summary = []
    for families in (["resize"], ["pool"], ["preprocess"], ["resize", "pool", "preprocess"], ["multiply"]):
        chosen = [r for r in results if r.family in families]
        if gains := [r.gain for r in chosen if r.gain]:
            reached = [shares[r] for r in chosen]
            summary.append(
                [
                    ", ".join(families),
                    times(geometric_mean(gains)),
                    times(min(gains)),
                    geometric_mean(reached),
                    min(reached),
                ]
            )
    print_table(["rows", "speed-up, geometric mean", "least", "% of copy, geometric mean", "least"], summary)


def print_new_crops() -> None:
    """No call has the boxes or the sizes of an earlier one."""
    seeds, lines = count(), []
    for (backend, put), antialias in product(BACKENDS.items(), (False, True)):
        frame = put(noise(FRAMES[1:], "uint8"))
        boxes = [random_boxes(next(seeds)) for _ in range((1 + ROUNDS) * (1 + CALLS))]
        lists = [[frame[y0:y1, x0:x1] for x0, y0, x1, y1 in each.astype(int).tolist()] for each in boxes]
        run = partial(px.preprocess, size=(224, 224), antialias=antialias)
        calls = lambda: run(frame, box=boxes.pop()), lambda: run(lists.pop())  # noqa: B023 (called at once)
        lines.append([backend + ", antialiased" * antialias, *take_turns(*calls)])
    print_table(["back end", "32 new boxes, µs", "a list of 32 new views, µs"], lines)


def print_host_times() -> None:
    """The tensors are tiny, so the device keeps up and the host sets the pace."""
    x = noise((1, 4, 16, 16), "float32")
    info = px.TensorInfo.of(x, "NCHW")
    pool = px.MaxPool(info, 2, return_indices=True)
    operators: list[tuple[Any, Sequence[Any]]] = [
        (px.Resize(info, (24, 24)), [x]),
        (px.Upsample(info), [x]),
        (px.Preprocess(info, (24, 24), scale=1), [x]),
        (pool, [x]),
        (px.MaxUnpool(pool.output_info, pool.indices_info, 2, check=False), pool(x)),
        (px.Multiply(info, info), [x, x]),
    ]
    lines = []
    for op, hosts in operators:
        calls = [partial(op, *map(put, hosts)) for put in BACKENDS.values()]
        lines.append([type(op).__name__, *take_turns(*calls, repeats=1000)])
    print_table(["a tiny call, µs", *BACKENDS], lines)


def print_transfers() -> None:
    lines = []
    for frames in (1, 64):
        host = noise((frames, 1080, 1920, 3), "uint8")
        on_device = px.to_device(host)
        resize = {
            name: px.Resize(px.TensorInfo.of(host, "NHWC"), (640, 640), device=name)
            for name in ("cpu", "opencl")
        }
        calls = {
            "to_device": partial(px.to_device, host),
            "to_host": partial(px.to_host, on_device),
            "resize on the CPU": partial(resize["cpu"], host),
            "resize through the GPU": partial(resize["opencl"], host),
            "resize on the GPU": partial(resize["opencl"], on_device),
        }
        lines.append([str(frames), *take_turns(*calls.values(), repeats=max(2, 20 // frames))])
    print_table(["1080p frames", *(f"{name}, µs" for name in calls)], lines)


def main() -> None:
    word = " ".join(sys.argv[1:])
    rate = copy_rate()
    print(f"{machine()}; torch {torch.__version__}")
    print(f"{torch.cuda.get_device_name()}, which copies {rate / 1e3:,.0f} GB/s")
    if results := [race(row) for row in rows() if word in row.name]:
        print_race(results, rate)
    if word in "a whole frame":
        print_whole_frame()
        print_new_crops()
        print_host_times()
        print_transfers()


if __name__ == "__main__":
    main()
