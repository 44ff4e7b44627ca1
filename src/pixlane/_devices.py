"""The choice of device."""

import os
from typing import Literal, TypeAlias

from . import _cpu
from ._native import Runner
from ._options import choice
from ._plans import Plan

DeviceLike: TypeAlias = Literal["auto", "cpu"]
NAMES: tuple[DeviceLike, ...] = ("auto", "cpu")

_default: DeviceLike = choice("PIXLANE_DEVICE", os.environ.get("PIXLANE_DEVICE") or "auto", NAMES)


class DeviceError(RuntimeError):
    """A device is missing, or cannot run the job."""


def resolve(device: DeviceLike | None) -> DeviceLike:
    return _default if device is None else choice("device", device, NAMES)


def set_default(device: DeviceLike) -> None:
    global _default
    _default = choice("device", device, NAMES)


def devices() -> list[DeviceLike]:
    """List the devices that can run operators here."""
    return ["cpu"]


def host_runner(plan: Plan, device: DeviceLike) -> Runner:
    """What runs the plan on host arrays."""
    return _cpu.RUNNERS[type(plan)](plan)
