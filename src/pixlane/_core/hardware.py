"""Descriptions of devices, and the rule that chooses among them. Nothing here loads a driver."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

Kind: TypeAlias = Literal["gpu", "accelerator", "cpu"]
PREFERENCE: tuple[Kind, ...] = get_args(Kind)


class DeviceError(RuntimeError):
    """A device is missing, or cannot run the job."""


@dataclass(frozen=True)
class Device:
    """An OpenCL device, as `devices` lists it. Pass it, or the name ``"opencl:<index>"``, as ``device``.

    Attributes
    ----------
    index : int
    name : str
    kind : {"gpu", "accelerator", "cpu"}
    shares_memory : bool
        Whether it uses the host's memory, as the GPU of an Arm board does.
    has_fp64 : bool
        Whether it can compute in float64.
    has_ieee_floats : bool
        Whether its float32 keeps subnormals and infinities, and rounds to nearest.
    largest_allocation : int
        The most bytes in one array.
    """

    index: int
    name: str
    kind: Kind
    shares_memory: bool
    has_fp64: bool
    has_ieee_floats: bool
    largest_allocation: int

    def __str__(self) -> str:
        return f"opencl:{self.index} ({self.name}, {self.kind}{', shared memory' * self.shares_memory})"


class CudaDevice(Device):
    """A GPU as CUDA numbers it. No list offers one, since CUDA arrays themselves say where they run."""

    def __str__(self) -> str:
        return f"CUDA device {self.index} ({self.name})"


def check_size(device: Device, size: int) -> None:
    if size > device.largest_allocation:
        raise DeviceError(
            f"an array of {size:,} bytes is too large for {device.name}, which allows "
            f"{device.largest_allocation:,}: split the batch, or use device='cpu'"
        )


def best(devices: Iterable[Device]) -> Device:
    return min(devices, key=lambda device: PREFERENCE.index(device.kind))
