"""Race pixlane on OpenCL against torch on CUDA, with the data on the device: python -m bench.gpu [WORD]"""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
import torch

import pixlane as px
from bench.gpu_rows import Row, noise, rows
from bench.report import machine, print_table, times

ROUNDS, CALLS = 7, 20
COPIED_BYTES = 1 << 30


class Result(NamedTuple):
    family: str
    name: str
    ours: float  # µs
    theirs: float | None
    moved: int  # bytes


def take_turns(*calls: Callable[[], Any], repeats: int = CALLS) -> list[float]:
    """The median time of each call, in µs, from the first of a run of them until the device is idle."""
    queue = px.to_device(np.empty(0, np.uint8)).queue
    turns: list[list[float]] = [[] for _ in calls]
    for _ in range(1 + ROUNDS):
        for call, seconds in zip(calls, turns, strict=True):
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            queue.finish()
            torch.cuda.synchronize()
            seconds.append((time.perf_counter() - start) / repeats)
    return [1e6 * median(seconds[1:]) for seconds in turns]


def copy_rate() -> float:
    """Bytes read and written in a µs, by the faster of the two libraries' device copies."""
    data = noise((COPIED_BYTES,), "uint8")
    a, b, x, y = px.to_device(data), px.to_device(data), *(torch.from_numpy(data).cuda() for _ in range(2))
    copies = take_turns(
        lambda: cl.enqueue_copy(a.queue, b.data, a.data, byte_count=a.nbytes), lambda: y.copy_(x)
    )
    return 2 * COPIED_BYTES / min(copies)


def race(row: Row) -> Result:
    arrays = [px.to_device(array) for array in row.arrays]
    results, expected = row.ours(*arrays), row.ours(*row.arrays, device="cpu")
    if not isinstance(results, tuple):
        results, expected = (results,), (expected,)
    for result, truth in zip(results, expected, strict=True):
        if not np.array_equal(px.to_host(result), truth):
            raise AssertionError(f"{row.name} differs from the CPU's result")
    # No job skips a row of its input, or even 32 bytes of one, so each must move all of it.
    moved = sum(array.nbytes for array in (*arrays, *results))
    if row.theirs is None:
        return Result(row.family, row.name, *take_turns(lambda: row.ours(*arrays)), None, moved)
    rival, tensors = row.theirs, [torch.from_numpy(array).cuda() for array in row.arrays]
    tensors = [tensor.permute(0, 3, 1, 2) if row.channels_last else tensor for tensor in tensors]
    ours, theirs = take_turns(lambda: row.ours(*arrays), lambda: rival(*tensors))
    return Result(row.family, row.name, ours, theirs, moved)


def print_race(results: Sequence[Result], rate: float) -> None:
    print_table(
        ["job", "pixlane, µs", "torch, µs", "speed-up", "% of copy"],
        [
            [
                r.name,
                r.ours,
                r.theirs or "",
                times(r.theirs and r.theirs / r.ours),
                100 * r.moved / r.ours / rate,
            ]
            for r in results
        ],
    )
    summary = []
    for families in (
        ["spatial"],
        ["multiply"],
        ["filter"],
        ["spatial", "multiply"],
        ["spatial", "multiply", "filter"],
    ):
        chosen = [r for r in results if r.family in families]
        if gains := [r.theirs / r.ours for r in chosen if r.theirs]:
            share = geometric_mean(100 * r.moved / r.ours / rate for r in chosen)
            summary.append([", ".join(families), times(geometric_mean(gains)), times(min(gains)), share])
    print_table(["rows", "speed-up, geometric mean", "least", "% of copy, geometric mean"], summary)


def print_host_times() -> None:
    """The tensors are tiny, so the device keeps up and the host sets the pace."""
    x = px.to_device(noise((1, 4, 16, 16), "float32"))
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
    for op, arrays in operators:
        out = op(*arrays)
        lines.append([type(op).__name__, *take_turns(partial(op, *arrays, out=out), repeats=2000)])
    print_table(["operator, with out=", "µs a call"], lines)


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
    print_race([race(row) for row in rows() if word in row.name], rate)
    if not word:
        print_host_times()
        print_transfers()


if __name__ == "__main__":
    main()
