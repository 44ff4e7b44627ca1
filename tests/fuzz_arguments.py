"""Wrong-argument fuzzing: valid calls with one or two arguments spoilt.

Each call must work, or be refused by pixlane itself, with a documented exception that names an argument and
with `out` untouched. The function, the constructor and `validate` must agree, and nothing may warn but
an unused `crop_fraction`. A `Frame` that accepts a wrong description must still keep within its data.
"""

import inspect
import pickle
import re
import reprlib
import traceback
import warnings

import numpy as np

import pixlane as px
from frames import as_argument
from fuzz import buffers, calls, campaign, hostile
from jobs import OPERATORS, Job, as_out, parts

DOCUMENTED = (TypeError, ValueError, IndexError, MemoryError, px.DeviceError)


def refusal_of(call, names):
    """The result and None, or None and the exception."""
    try:
        with warnings.catch_warnings(action="error"):
            warnings.filterwarnings("ignore", "crop_fraction is ignored")
            return call(), None
    except Exception as error:
        source = traceback.extract_tb(error.__traceback__)[-1]
        if type(error) not in DOCUMENTED or not (source.filename.endswith(".pxi") or "raise " in source.line):
            raise
        if not isinstance(error, MemoryError):
            assert re.search(rf"\b({'|'.join(names)})\b", str(error)), f"{error!r} names none of {names}"
        assert len(str(error)) < 1000, "the message is too long to read"
        return None, error


def check_the_class(job, result, error, names):
    try:
        infos, options = job.constructor_arguments()
    except (TypeError, ValueError):
        return  # a layout or quant that no TensorInfo holds
    kind = OPERATORS[job.function]
    operator, refusal = refusal_of(lambda: kind(*infos, **options), names)
    assert kind.validate(*infos, **options).reason == str(refusal or ""), (
        "validate and the constructor differ"
    )
    if not refusal:  # its call may yet refuse the data
        repeated, refusal = refusal_of(lambda: job.run_by(pickle.loads(pickle.dumps(operator))), names)
    assert (refusal is None) == (error is None), f"the class gave {refusal!r}, the function {error!r}"
    if error is None:
        job.assert_gives(repeated, result)


def spoil_a_call(dice, tally, spoilt):
    job = calls.preset_resize(dice) if dice.chance(0.1) else calls.any_call(dice)
    function, valid = getattr(px, job.function), job.run()
    names = list(inspect.signature(function).parameters)
    out = [np.zeros_like(part) for part in parts(valid)]
    arguments = dict(zip(names, map(as_argument, job.arrays), strict=False)) | job.options
    if dice.chance(0.3):
        arguments["out"] = as_out(out)

    is_never_right = dice.chance(0.25)
    for name in dice.sample(names, 1 if is_never_right else dice.pick(1, 1, 2)):
        given = out[0] if name == "out" else arguments.get(name)
        if is_never_right:
            spoilt[name] = dice.choice(hostile.NEVER_RIGHT)
        elif isinstance(given, np.ndarray) and dice.chance(0.7):
            spoilt[name] = hostile.odd_array(dice, given)
        else:
            spoilt[name] = hostile.odd_argument(dice, name)
    # A factor of 256 is valid, but with a larger image than this its result could fill the machine's memory.
    if "factor" in spoilt and not is_never_right and getattr(job.arrays[0], "nbytes", 0) > 2**14:
        return
    arguments |= spoilt
    spoilt["in"] = job
    result, error = refusal_of(lambda: function(**arguments), [name] if is_never_right else names)
    assert error or not is_never_right, "it was accepted"
    if error and not isinstance(error, IndexError):
        assert not any(part.any() for part in out), "out was written before the refusal"
    tally[type(error).__name__ if error else "accepted"] += 1

    arrays = [arguments.pop(name) for name in names[: len(job.arrays)]]
    # A class takes each array's quant from its TensorInfo, so it cannot get their number wrong.
    has_odd_quants = "quant" in spoilt and (job.function == "multiply" or isinstance(spoilt["quant"], tuple))
    if "out" not in arguments and not has_odd_quants and all(type(x) is np.ndarray for x in arrays):
        check_the_class(Job(job.function, *arrays, **arguments), result, error, names)


WHERE = px.placement((4, 5), (6, 7), "crop")
SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4]]
TURN = px.Transform.from_rotated([[2, 2, 3, 3, 30]], (6, 7))
HELPERS = {
    px.Quant: {"scale": 0.5, "zero_point": 3},
    px.Activation: {"name": "tanh", "a": 1, "b": 2},
    px.TensorInfo: {"shape": (4, 5), "dtype": "uint8", "layout": "HW", "quant": None},
    px.TensorInfo.of: {"array": np.zeros((4, 5), "uint8"), "layout": "HW", "quant": None},
    px.placement: {"input_size": (4, 5), "size": (6, 7), "fit": "crop", "crop_fraction": 1, "box": None},
    px.Fit: {"name": "letterbox", "anchor": "center", "multiple": 2, "cover": None, "grow": True},
    px.Fit.exact: {"resized": (4, 5), "corner": (1, 2)},
    WHERE.to_input: {"boxes": [0, 0, 1, 1]},
    WHERE.points_to_output: {"points": [0, 1]},
    WHERE.box_in: {"map_size": (3, 4), "align_corners": False},
    px.Transform.from_matrix: {"matrix": np.eye(3), "inverse": False},
    px.Transform.from_quads: {"corners": SQUARE, "size": (6, 7), "fit": "crop"},
    px.Transform.from_rotated: {"boxes": [2, 2, 3, 3, 30], "size": (6, 7), "fit": "letterbox"},
    px.Transform.from_points: {"points": SQUARE, "template": SQUARE},
    px.Transform.from_maps: {"x": SQUARE, "y": SQUARE, "size": (6, 7), "fit": "crop"},
    TURN.points_to_input: {"points": [[0, 1]]},
}


def spoil_a_helper(dice, tally, spoilt):
    helper, arguments = dice.choice(list(HELPERS.items()))
    value = dice.pick(
        dice.choice(hostile.NEVER_RIGHT), hostile.odd_value(dice), [hostile.odd_value(dice)] * 4
    )
    changed = {dice.choice(list(arguments)): value}
    spoilt |= changed | {"in": helper.__qualname__}
    _, error = refusal_of(lambda: helper(**arguments | changed), [*arguments, "shape", "fit"])
    tally[type(error).__name__ if error else "accepted"] += 1


def spoil_a_frame(dice, tally, spoilt):
    picture = calls.any_shot(dice, to=dice.pick("rgb", "bgr", "gray"))
    picture = spoilt["in"] = dice.pick(picture, picture.as_flat(dice.randint(0, 3), dice.pick(2, 8)))
    names = list(inspect.signature(px.Frame).parameters)
    arguments = picture.keywords | {"data": picture.data}
    if is_never_right := dice.chance(0.1):
        spoilt[dice.choice(names)] = dice.choice(hostile.NEVER_RIGHT)
    elif dice.chance(0.2):
        spoilt[dice.choice(names)] = hostile.odd_value(dice)
    else:
        spoilt |= buffers.misdescribed(dice, picture)
    arguments |= spoilt
    del arguments["in"]
    arguments["data"] = buffers.against_guards(dice, arguments["data"])
    frame, error = refusal_of(lambda: px.Frame(**arguments), names)
    assert error or not is_never_right, "it was accepted"
    if not error:
        buffers.check_reading(dice, frame, arguments)
    tally[f"frames {'refused' if error else 'accepted'}"] += 1


def run_batch(worker, numbers):
    for number in numbers:
        dice, spoilt = worker.dice(number), {}
        with worker.at(number):
            try:
                (spoil,) = dice.choices([spoil_a_call, spoil_a_frame, spoil_a_helper], [7, 2, 1])
                spoil(dice, worker.tally, spoilt)
            except Exception as error:
                for name, value in spoilt.items():
                    error.add_note(f"{name}: {value if name == 'in' else shown(value)}")
                raise


def shown(value):
    return "a huge integer" if isinstance(value, int) and abs(value) > 10**4000 else reprlib.repr(value)


if __name__ == "__main__":
    px.set_device("cpu")
    campaign.run(run_batch, campaign.parser(__doc__, count=10_000).parse_args())
