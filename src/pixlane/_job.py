"""A plan bound to a device, and the cache of such jobs behind the functions."""

from typing import Any, ClassVar

import numpy as np

from . import _devices, _native
from ._arrays import Array, ArrayLike, as_array, as_out, refuse_palette
from ._devices import DeviceLike
from ._options import refusal
from ._plans import Plan
from ._tensor import Quant, TensorInfo, as_layout, as_quant, checked_info

CACHED_JOBS = 256
CACHED_BYTES = 32 << 20


class Options:
    """An operator's checked arguments, apart from its arrays."""

    names: ClassVar[tuple[str, ...]] = ("x",)  # of the arrays
    only_moves = False

    def plan(self, *infos: TensorInfo) -> Plan:
        raise NotImplementedError

    def admit(self, name: str, x: ArrayLike) -> Array:
        if not self.only_moves:
            refuse_palette(name, x)
        return as_array(name, x)

    def quants(self, quant: Any) -> tuple[Quant | None, ...]:
        """The function's `quant` argument, as one for each array."""
        return (as_quant("quant", quant), None)[: len(self.names)]


def check_array(name: str, array: Array, info: TensorInfo) -> Array:
    if array.dtype != info.dtype and (array.dtype.isnative or array.dtype.newbyteorder() != info.dtype):
        raise TypeError(f"{name} must have dtype {info.dtype}, got {array.dtype}")
    if array.shape != info.shape:
        raise ValueError(f"{name} must have shape {info.shape}, got {array.shape}")
    return array


def in_native_order(array: Array) -> Array:
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def out_views(out: Any, infos: tuple[TensorInfo, ...]) -> tuple[Array, ...]:
    if len(infos) == 1:
        return (check_array("out", as_out(out), infos[0]),)
    if not isinstance(out, tuple | list) or len(out) != len(infos):
        raise TypeError(refusal("out", "a pair of arrays, for the values and the indices", out))
    return tuple(check_array("out", as_out(part), info) for part, info in zip(out, infos, strict=True))


def run_into(runner: Any, arrays: tuple[Array, ...], views: tuple[Array, ...]) -> None:
    """Runs on host arrays, with a stand-in for an output in the other byte order."""
    if not all(view.flags.writeable for view in views):
        raise ValueError("out must be writable, got a read-only array")
    targets = tuple(map(in_native_order, views))
    runner(arrays, targets if len(targets) > 1 else targets[0])
    for view, target in zip(views, targets, strict=True):
        if view is not target:
            np.copyto(view, target)


class Job(_native.FastPath):
    """Runs one plan on any arrays of its shapes and dtypes."""

    __slots__ = ("device", "options", "plan")

    def __init__(self, options: Options, infos: tuple[TensorInfo, ...], device: DeviceLike) -> None:
        self.options, self.device = options, device
        self.plan = plan = options.plan(*infos)
        _native.FastPath.__init__(self, plan.inputs, plan.outputs, _devices.host_runner(plan, device))

    @property
    def kernel(self) -> str:
        return self.host.kernel

    @property
    def outputs(self) -> tuple[TensorInfo, ...]:
        return self.plan.outputs

    def checked(self, arrays: tuple[ArrayLike, ...]) -> tuple[Array, ...]:
        names = self.options.names
        if len(arrays) != len(names):
            raise TypeError(f"the operator takes {' and '.join(names)}, got {len(arrays)} arrays")
        return tuple(
            check_array(name, self.options.admit(name, x), info)
            for name, x, info in zip(names, arrays, self.plan.inputs, strict=True)
        )

    def run_slowly(self, arrays: tuple[ArrayLike, ...], out: Any) -> Any:
        arrays = tuple(map(in_native_order, self.checked(arrays)))
        if out is None:
            return self.host(arrays, None)
        run_into(self.host, arrays, out_views(out, self.plan.outputs))
        return out


class Recipe:
    """A function's checked arguments, which make a job for arrays of any shape."""

    def __init__(self, kind: type[Options], layout: Any, quant: Any, device: Any, *options: Any) -> None:
        self.options = kind(*options)
        self.layout, self.quants = as_layout(layout), self.options.quants(quant)
        self.device = _devices.resolve(device)

    def admit(self, arrays: tuple[ArrayLike, ...]) -> tuple[Array, ...]:
        return tuple(map(self.options.admit, self.options.names, arrays))

    def job(self, arrays: tuple[Array, ...]) -> Job:
        return Job(
            self.options, tuple(map(self.describe, self.options.names, arrays, self.quants)), self.device
        )

    def describe(self, name: str, array: Array, quant: Quant | None) -> TensorInfo:
        return checked_info(array.shape, array.dtype, self.layout, quant, name)


cache = _native.Cache(Recipe, CACHED_JOBS, CACHED_BYTES)
