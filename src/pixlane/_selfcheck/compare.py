"""Compares digests of a fixed set of results with the recorded ones."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.settings import info, use_isa
from .digests import RECORDED
from .samples import INTEGER_SAMPLES, SAMPLES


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


def differences(device: str) -> dict[str, list[str]]:
    """For each instruction set, or the device, the samples whose results are not the recorded ones."""
    if device == "cpu":
        found = {isa: digests(SAMPLES, device, isa) for isa in info()["isas"]}
    else:
        found = {device: digests(INTEGER_SAMPLES, device, info()["isa"])}
    return {place: [name for name in own if own[name] != RECORDED.get(name)] for place, own in found.items()}


def recording() -> str:
    """The text of digests.py, from the portable kernels."""
    lines = "".join(
        f'    "{name}": "{value}",\n' for name, value in digests(SAMPLES, "cpu", "portable").items()
    )
    command = "python -m pixlane check --record src/pixlane/_selfcheck/digests.py"
    return f'"""Written by `{command}`."""\n\nRECORDED = {{\n{lines}}}\n'
