"""What ten bits and HDR cost: a letterbox for a model, as a multiple of the time that NV12 takes."""

import argparse
from functools import partial

import numpy as np

import pixlane as px
from bench import timing
from bench.arrays import Array, Pair
from bench.report import machine, print_table, times
from bench.sources import NEIGHBOURS, Sizes, camera_buffer, for_a_model
from bench.timing import Call

KINDS = [("p010", "sdr"), ("i010", "sdr"), ("p010", "pq"), ("p010", "hlg"), ("i010", "hlg")]


def letterbox(format: str, transfer: str, size: Pair, side: int) -> Call:
    """The kernels have no branches, so the time does not depend on the picture."""
    data = (
        camera_buffer("i420", size).astype(np.uint16) << 2
        if format == "i010"
        else camera_buffer(format, size)
    )
    make, prepare = (
        partial(px.Frame, matrix="bt2020", color_range="limited", transfer=transfer),
        for_a_model(side),
    )

    def call() -> Array:
        return prepare(make(data, format))

    return call


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    px.set_num_threads(1)
    timing.age_the_heap()
    print(machine())
    lines = []
    for sizes in Sizes(), *NEIGHBOURS:
        for size, side in (
            (sizes.frame, sizes.first_side),
            (sizes.frame, sizes.side),
            (sizes.small_frame, 640),
        ):
            calls = {" ".join(kind): letterbox(*kind, size, side) for kind in [("nv12", "sdr"), *KINDS]}
            taken = timing.take_turns(calls, timing.Pace(rounds=7, turn=0.005))
            plain, *others = (taken[name] for name in calls)
            lines.append([f"{size[0]}x{size[1]} → {side}", plain, *(times(one / plain) for one in others)])
    print_table(["letterbox, f32 NCHW", "NV12 µs", *(" ".join(kind).upper() for kind in KINDS)], lines)


if __name__ == "__main__":
    main()
