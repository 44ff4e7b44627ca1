"""Compares a fixed set of results with recorded digests and, for a device, with the CPU's results."""

import hashlib
import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from .._core.backend import cuda
from .._core.devices import place_of
from .._core.hardware import Device, DeviceError
from .._core.settings import info, use_isa
from . import large
from .digests import RECORDED
from .isolation import ProcessLostError
from .samples import SAMPLES

Faults: TypeAlias = dict[str, str]  # what went wrong, by the name of the sample

FLOAT_RESULTS, DIFFERENT = "float results", "DIFFERENT"
# These give the accuracy of docs/guarantees.md: a share of the largest input of any float sample, plus some
# units in the last place. The device and the CPU may each be that far off, so it counts twice.
_LARGEST_INPUT = 9
_SHARE_OF_INPUT = {"float16": 2e-6, "float32": 2e-6, "float64": 1e-13}
_ULPS = {"float16": 0.5, "float32": 4, "float64": 4}


def digest(results: Iterable[NDArray[Any]]) -> str:
    summary = hashlib.sha256()
    for result in results:
        values = np.ascontiguousarray(result)
        if values.dtype.kind in "fc":  # a NaN's sign and payload are not promised
            values = values.view(values.real.dtype)
            values = np.where(np.isnan(values), values.dtype.type("nan"), values)
        summary.update(f"{result.dtype}{result.shape}".encode() + values.tobytes())
    return summary.hexdigest()[:16]


def digests(names: Iterable[str], device: Any, isa: str) -> dict[str, str]:
    active = info()["isa"]
    use_isa(isa)
    try:
        return {name: digest(SAMPLES[name](device)) for name in names}
    finally:
        use_isa(active)


def is_identical(result: NDArray[Any], expected: NDArray[Any]) -> bool:
    return digest([result]) == digest([expected])


def is_accurate(result: NDArray[Any], expected: NDArray[Any]) -> bool:
    if (result.shape, result.dtype) != (expected.shape, expected.dtype):
        return False
    part = expected.real.dtype
    a, b = (np.ascontiguousarray(x).view(part).astype(np.float64) for x in (result, expected))
    relative = 2 * _ULPS[part.name] * float(np.finfo(part).eps)
    return np.allclose(a, b, relative, 2 * _SHARE_OF_INPUT[part.name] * _LARGEST_INPUT, equal_nan=True)


def _has_the_recorded_digest(name: str, device: str | Device, isa: str) -> bool:
    return digests([name], device, isa)[name] == RECORDED.get(name)


def _is_exact(name: str) -> bool:
    """Whether a small sample's results on a device must be the CPU's bytes."""
    return "float" not in name or name.startswith(("pooling", "masks", "blend", "patches bfloat16"))


def _is_right_on(device: str | Device, name: str) -> bool:
    if name in SAMPLES and _is_exact(name):
        return _has_the_recorded_digest(name, device, info()["isa"])
    sample = (SAMPLES | large.EXACT | large.FLOATS)[name]
    return all(map(is_identical if name in large.EXACT else is_accurate, sample(device), sample("cpu")))


def _fault_on(device: str | Device, name: str, has_fp64: bool) -> str | None:
    """What goes wrong when the device runs the sample, if anything."""
    try:
        return None if _is_right_on(device, name) else DIFFERENT
    except Exception as error:  # one wrong result can make a later call raise anything
        is_refusal, summary = isinstance(error, DeviceError), str(error).partition("\n")[0]
        if is_refusal and not has_fp64 and "has no float64" in summary:
            return None
        return f"REFUSED ({summary})" if is_refusal else f"FAILED ({type(error).__name__}: {summary})"


def _device_named(name: str) -> Any:
    return cuda().first_device() if name == "cuda" else place_of(name)


def _device_differences(backend: str, call: Callable[..., Any]) -> dict[str, Faults]:
    try:
        place = call(_device_named, backend)
    except ProcessLostError as error:
        return {"the driver": {"listing its devices": str(error)}}

    device = place if backend == "cuda" else backend  # Only a CUDA device has no name.

    def fault(name: str) -> str | None:
        try:
            return cast(str | None, call(_fault_on, device, name, place.has_fp64))
        except ProcessLostError as error:
            return str(error)

    groups = {
        "small jobs, exact results": filter(_is_exact, SAMPLES),
        f"small jobs, {FLOAT_RESULTS}": filterfalse(_is_exact, SAMPLES),
        "large jobs, exact results": iter(large.EXACT),
        f"large jobs, {FLOAT_RESULTS}": iter(large.FLOATS),
    }
    return {group: {name: kind for name in names if (kind := fault(name))} for group, names in groups.items()}


def differences(device: str, call: Callable[..., Any] = operator.call) -> dict[str, Faults]:
    """The faults of each instruction set, or of each kind of job on the device.

    Everything that touches a driver goes through `call`, which may run it in another process.
    """
    if device != "cpu":
        return _device_differences(device, call)
    return {
        isa: {name: DIFFERENT for name in SAMPLES if not _has_the_recorded_digest(name, device, isa)}
        for isa in info()["isas"]
    }


def report(place: str, faults: Faults) -> Iterator[str]:
    """A line for each kind of fault, or one that says that there is none."""
    if not faults:
        passed = "within the promised accuracy" if place.endswith(FLOAT_RESULTS) else "the same bytes"
        yield f"{place}: {passed}"
    for kind in dict.fromkeys(faults.values()):
        yield f"{place}: {kind} in {', '.join(name for name in faults if faults[name] == kind)}"


def recording() -> str:
    """The text of digests.py, from the portable kernels."""
    lines = "".join(
        f'    "{name}": "{value}",\n' for name, value in digests(SAMPLES, "cpu", "portable").items()
    )
    command = "python -m pixlane check --record src/pixlane/_selfcheck/digests.py"
    return f'"""Written by `{command}`."""\n\nRECORDED = {{\n{lines}}}\n'
