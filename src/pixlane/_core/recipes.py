"""Recipes: checked options and a device, from which the cache gets a runner for each new kind of arrays.

A call whose arrays are of a kind that the cache knows runs none of this.
"""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

import numpy as np

from .. import _native
from .arrays import AnyArray, ArrayLike, in_native_order
from .calls import common_place, out_views
from .devices import DeviceLike, means_cpu, resolve
from .foreign import on_cuda
from .options import Options
from .plans import Data, Infos, Ranks
from .runners import AnyRunner, OnCuda, OnDevice, OnOpenCL, host_runner
from .tensor import as_layout


class Recipe(_native.Recipe):
    options: Options
    device: DeviceLike
    # The cache tries this before `admit`, once the recipe has met CUDA arrays.
    on_cuda = staticmethod(on_cuda)

    def admit(self, arrays: tuple[ArrayLike, ...]) -> tuple[AnyArray, ...]:
        """Turns what the caller passed into NumPy arrays, device arrays or frames."""
        return self.options.admit_all(arrays, ())

    def runner_for(self, arrays: tuple[AnyArray, ...], ranks: Ranks, frame: Any) -> tuple[AnyRunner, int]:
        """A runner for these arrays, and the longest side of other images that it takes, which may be 0.

        `frame` is the call's `out` if that is a Frame, and else None.
        """
        raise NotImplementedError

    def new_runner(self, infos: Infos, ranks: Ranks, arrays: tuple[AnyArray, ...], frame: Any) -> AnyRunner:
        if frame is None:
            cpu = _native.runner(self.options.plan(infos, ranks))
        else:
            cpu, arrays = _native.runner(self.options.plan_into(infos, ranks, frame.info)), (*arrays, frame)
        place = common_place(arrays, self.device)
        return {"host": host_runner, "OpenCL": OnOpenCL, "CUDA": OnCuda}[place](cpu, self.device)

    def needs_converting(self, runner: AnyRunner, x: AnyArray) -> bool:
        """The CPU converts a frame itself, a few rows at a time."""
        is_frame_on_cpu = isinstance(x, _native.StoredImage) and isinstance(runner, _native.Runner)
        return not is_frame_on_cpu and self.options.needs_converting(x)

    def run_converted(
        self, runner: AnyRunner, outputs: Infos, arrays: tuple[AnyArray, ...], data: Data, out: Any
    ) -> Any:
        """Runs a call whose inputs must be converted first, or whose `out` is not plain NumPy arrays."""
        if isinstance(out, _native.StoredImage):
            return runner.run(tuple(map(self.options.converted, arrays)), data, out)
        views = out_views(out, outputs, runner.place if isinstance(runner, OnDevice) else "host")
        if isinstance(runner, OnDevice):
            return runner.run(tuple(map(self.options.converted, arrays)), data, out)
        _native.check_outs(views)
        arrays = tuple([self.options.converted(x) if self.needs_converting(runner, x) else x for x in arrays])
        targets = tuple(map(in_native_order, views))
        if out is None:
            return runner.run(arrays, data, None)
        runner.run(arrays, data, targets if len(targets) > 1 else targets[0])
        for view, target in zip(views, targets, strict=True):
            if view is not target:
                np.copyto(view, target)
        return out


class FunctionRecipe(Recipe):
    """A function's arguments, which take arrays of any shape and dtype."""

    def __init__(self, kind: type[Options], layout: Any, quant: Any, device: Any, *options: Any) -> None:
        self.options = kind(*options)
        self.layout, self.quants = as_layout(layout), self.options.quants(quant)
        self.device = resolve(device)

    def runner_for(self, arrays: tuple[AnyArray, ...], ranks: Ranks, frame: Any) -> tuple[AnyRunner, int]:
        described = zip_longest(self.options.names_of(len(arrays)), arrays, self.quants)
        infos = tuple([self.options.describe(name, x, self.layout, quant) for name, x, quant in described])
        runner = self.new_runner(infos, ranks, arrays, frame)
        if frame is not None:
            return runner, 0
        # A device plans a single image for its size, but the images of a list as they come.
        takes_any_size = len(arrays) > 1 if isinstance(runner, OnDevice) else means_cpu(self.device)
        return runner, self.options.longest_free_side if takes_any_size else 0


class OperatorRecipe(Recipe):
    """An operator's arguments, which take only the arrays that it was configured for."""

    def __init__(self, options: Options, infos: Infos, device: DeviceLike) -> None:
        self.options, self.infos, self.device = options, infos, device
        self.runner = host_runner(_native.runner(options.plan(infos, ())), device)
        self.runner.prepare()

    def admit(self, arrays: tuple[ArrayLike, ...]) -> tuple[AnyArray, ...]:
        names = self.options.names_of(len(self.infos))
        if len(arrays) != len(names):
            raise TypeError(f"the operator takes {' and '.join(names)}, got {len(arrays)} arrays")
        infos = self.runner.plan.inputs
        return tuple(map(self.options.confirm, names, self.options.admit_all(arrays, infos), infos))

    def runner_for(self, arrays: tuple[AnyArray, ...], ranks: Ranks, frame: Any) -> tuple[AnyRunner, int]:
        if frame is not None or self.options.reads_frame_infos:
            # The operator also takes frames and arrays that differ from its infos in their channels' order.
            given = zip(self.options.names_of(len(arrays)), arrays, self.infos, strict=True)
            infos = tuple(
                [self.options.describe(name, x, info.layout, info.quant) for name, x, info in given]
            )
            return self.new_runner(infos, ranks, arrays, frame), 0
        if ranks or common_place(arrays, self.device) != "host":
            return self.new_runner(self.infos, ranks, arrays, None), 0
        return self.runner, 0
