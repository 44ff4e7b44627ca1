"""Differential fuzzing: random calls, held to the NumPy reference on every instruction set.

The portable kernels' result must meet the reference. Each instruction set must then give those very bytes,
with the arrays laid out at random against guard pages, and leave the inputs and the gaps of `out` alone.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the reference's products are tiny

import importlib
from dataclasses import replace

import numpy as np

import pixlane as px
from frames import Shot
from fuzz import calls, campaign, writes
from fuzz.memory import Arena
from jobs import as_out, outline, parts
from pixlane._core.backend import cuda
from pixlane._core.settings import use_isa
from writing import Writing

INPUTS, OUTPUTS = [Arena() for _ in range(6)], [Arena() for _ in range(2)]


def laid_out(dice, operand, arenas):
    if isinstance(operand, list | tuple):
        return type(operand)([laid_out(dice, image, arenas) for image in operand])
    if isinstance(operand, Shot):
        return replace(operand, data=laid_out(dice, operand.data, arenas))
    if not isinstance(operand, np.ndarray):
        return operand
    arenas.append(INPUTS[len(arenas)])
    return arenas[-1].copy(dice, operand)


def assert_repeats(dice, job, expected):
    inputs, outputs = [], OUTPUTS[: len(parts(expected))] if dice.chance(0.8) else []
    moved = job.on(*(laid_out(dice, operand, inputs) for operand in job.arrays))
    out = [arena.array(dice, part) for arena, part in zip(outputs, parts(expected), strict=False)]
    if out and inputs and dice.chance(0.2) and outline(inputs[0].placed) == outline(out[0]):
        out[0], outputs = inputs[0].placed, [inputs.pop(0), *outputs[1:]]  # in place
    px.set_num_threads(dice.pick(1, 1, 2, 3, 5))
    try:
        job.assert_gives(moved.run(out=as_out(out) if out else None), expected)
        for arena in inputs:
            arena.assert_unchanged()
        for arena in outputs:
            arena.assert_gaps_untouched()
    except AssertionError as error:
        error.add_note(f"on {px.info()}, with strides {[arena.placed.strides for arena in inputs + outputs]}")
        raise


def on_the_cpu(worker, numbers):
    use_isa("portable")
    cases = []
    for number in numbers:
        with worker.at(number):
            dice = worker.dice(number)
            job = calls.any_call(dice)
            cases.append((number, dice, job, job.check(), "against the reference"))
            if dice.chance(0.15):
                job = calls.wild_call(dice)
                cases.append((number, dice, job, job.run(), "against portable alone"))
            if dice.chance(0.15):
                job = writes.any_writing(dice)
                cases.append((number, dice, job, job.check(), "into a frame"))
    for isa in px.info()["isas"]:
        use_isa(isa)
        for number, dice, job, expected, judge in cases:
            with worker.at(number):
                (writes.assert_repeats if isinstance(job, Writing) else assert_repeats)(dice, job, expected)
                worker.tally[f"{isa} {judge}"] += 1


def on_a_device(worker, numbers):
    """Floats meet the reference. Integers are also the CPU's bytes, but for activations."""
    px.set_device(cuda().first_device() if worker.options.device == "cuda" else worker.options.device)
    if worker.options.specialise:
        importlib.import_module("pixlane._gpu.work").SPECIALISED_FROM = 0
    for number in numbers:
        with worker.at(number):
            dice = worker.dice(number)
            job = calls.any_call(dice)
            try:
                result = job.check()
            except px.DeviceError as error:
                if "has no float64" not in str(error):
                    raise
                worker.tally["refused for lack of float64"] += 1
                continue
            assert_repeats(dice, job, result)
            if parts(result)[0].dtype.kind not in "fc" and not job.options.get("activation"):
                job.assert_gives(result, job.run(device="cpu"))
            worker.tally[f"{worker.options.device} against the reference"] += 1
            if dice.chance(0.15) and (job := writes.any_writing(dice)).arrays[-1].dtype != np.float64:
                job.assert_gives(tuple(job.check()), tuple(expected := job.samples(device="cpu")))
                writes.assert_repeats(dice, job, expected)


if __name__ == "__main__":
    parser = campaign.parser(__doc__, count=10_000)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--specialise", action="store_true", help="use the OpenCL builds of large jobs")
    options = parser.parse_args()
    px.set_device("cpu")
    campaign.run(on_the_cpu if options.device == "cpu" else on_a_device, options)
