"""Compares a fixed set of results with recorded digests and, for a device, with the CPU's results."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.devices import place_of
from .._core.settings import info, use_isa
from . import large
from .digests import RECORDED
from .samples import SAMPLES, Results

FLOAT_RESULTS = "float results"
# The accuracy of docs/guarantees.md. The device and the CPU may each use it up, so it counts twice.
_LARGEST_INPUT = 9
_SHARE_OF_INPUT = {"float16": 2e-6, "float32": 2e-6, "float64": 1e-13}
_ULPS = {"float16": 0.5, "float32": 4, "float64": 4}


def digest(results: Iterable[NDArray[Any]]) -> str:
    summary = hashlib.sha256()
    for result in results:
        values = np.ascontiguousarray(result)
        if values.dtype.kind in "fc":  # which NaN it is, is not promised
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


def unlike_the_cpu(
    samples: dict[str, Callable[[Any], Results]], device: str, agree: Callable[[Any, Any], bool]
) -> list[str]:
    return [name for name, calls in samples.items() if not all(map(agree, calls(device), calls("cpu")))]


def unlike_the_record(names: Iterable[str], device: str, isa: str) -> list[str]:
    return [name for name, found in digests(names, device, isa).items() if found != RECORDED.get(name)]


def differences(device: str) -> dict[str, list[str]]:
    """For each instruction set, or each kind of job on the device, the samples whose results are wrong."""
    if device == "cpu":
        return {isa: unlike_the_record(SAMPLES, device, isa) for isa in info()["isas"]}
    place: Any = place_of(device)
    names = [name for name in SAMPLES if place.has_fp64 or not name.endswith(("int32", "float64"))]
    exact = [name for name in names if "float" not in name or name.startswith(("pooling", "masks"))]
    floats = {name: SAMPLES[name] for name in names if name not in exact}
    return {
        "small jobs, exact results": unlike_the_record(exact, device, info()["isa"]),
        f"small jobs, {FLOAT_RESULTS}": unlike_the_cpu(floats, device, is_accurate),
        "large jobs, exact results": unlike_the_cpu(large.EXACT, device, is_identical),
        f"large jobs, {FLOAT_RESULTS}": unlike_the_cpu(large.FLOATS, device, is_accurate),
    }


def recording() -> str:
    """The text of digests.py, from the portable kernels."""
    lines = "".join(
        f'    "{name}": "{value}",\n' for name, value in digests(SAMPLES, "cpu", "portable").items()
    )
    command = "python -m pixlane check --record src/pixlane/_selfcheck/digests.py"
    return f'"""Written by `{command}`."""\n\nRECORDED = {{\n{lines}}}\n'
