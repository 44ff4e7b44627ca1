"""Descriptions of OpenCL devices, and the rules that choose among them. Nothing here loads a driver."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from .._elementwise.operands import NEED_FLOAT64
from .plans import Plan, ProductPlan, ResamplePlan
from .tensor import nbytes

Kind: TypeAlias = Literal["gpu", "accelerator", "cpu"]
PREFERENCE: tuple[Kind, ...] = get_args(Kind)

# The bytes of inputs and results from which "auto" considers a GPU.
AUTO_GPU_FROM = 32 << 20

_ROUNDED_ALIKE = ("identity", "leaky_relu", "linear", "abs", "square", "hard_swish")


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


def check_size(device: Device, size: int) -> None:
    if size > device.largest_allocation:
        raise DeviceError(
            f"an array of {size:,} bytes is too large for {device.name}, which allows "
            f"{device.largest_allocation:,}: split the batch, or use device='cpu'"
        )


def best(devices: Iterable[Device]) -> Device:
    return min(devices, key=lambda device: PREFERENCE.index(device.kind))


def is_large(plan: Plan) -> bool:
    return sum(map(nbytes, plan.inputs + plan.outputs)) >= AUTO_GPU_FROM


def gives_the_same_bytes(plan: Plan, device: Device) -> bool:
    if isinstance(plan, ProductPlan):
        rounds_alike = plan.precision == "float32" and plan.curve.function in _ROUNDED_ALIKE
        return plan.precision == "exact" or (rounds_alike and device.has_ieee_floats)
    if isinstance(plan, ResamplePlan) and (plan.store or plan.tables.arithmetic in ("float", "double")):
        return device.has_ieee_floats and plan.inputs[0].dtype not in NEED_FLOAT64
    return True


def automatic_gpu(plan: Plan, devices: Iterable[Device]) -> Device | None:
    """Where "auto" sends a large job on host arrays. Over PCIe, the transfer alone would outlast the CPU."""
    for device in devices:
        if device.kind == "gpu" and device.shares_memory and gives_the_same_bytes(plan, device):
            return device
    return None
