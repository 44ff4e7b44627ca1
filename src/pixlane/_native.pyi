from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core.cache import Recipe
from ._core.job import Job
from ._core.plans import (
    ArgmaxPlan,
    Fitting,
    OverlayPlan,
    Pair,
    PoolPlan,
    ProductPlan,
    Ratio,
    ResamplePlan,
    Sink,
    ThresholdPlan,
    UnpoolPlan,
)
from ._core.signatures import Array, HostArray
from ._core.tensor import TensorInfo
from ._resample.filter import Filter

SUM_BLOCK: int
ACTIVATIONS: tuple[str, ...]

def isas() -> list[str]: ...
def features(name: str) -> list[str]: ...
def use_isa(name: str, masked: set[str]) -> None: ...
def kernels(family: str) -> list[str]: ...
def active_isa() -> str: ...
def set_threads(threads: int) -> None: ...
def get_threads() -> int: ...
def check_outs(outs: tuple[NDArray[Any], ...]) -> None: ...
def overlaps_itself(shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int) -> bool: ...
def copy_into(target: NDArray[Any], source: NDArray[Any]) -> None: ...
def place(
    fitting: Fitting, height: int, width: int, box: NDArray[np.float64] | None = None
) -> tuple[Pair, Pair, Pair]: ...

class Resampling:
    sink: Sink
    def __init__(
        self,
        dtype: np.dtype[Any],
        channels: int,
        filter: Filter,
        fitting: Fitting,
        ratios: Sequence[Ratio],
        sink: Sink,
    ) -> None: ...

class Tables:
    corner: Pair
    kept: Pair
    arithmetic: str
    vertical_first: bool
    types: tuple[np.dtype[Any], np.dtype[Any], np.dtype[Any]]
    def __init__(
        self, resampling: Resampling, height: int, width: int, box: NDArray[np.float64] | None = None
    ) -> None: ...
    def axis(self, name: str) -> dict[str, Any]: ...

class Runner:
    @property
    def kernel(self) -> str: ...
    def keep(self) -> int: ...
    def __call__(self, arrays: tuple[NDArray[Any], ...], out: Any) -> Any: ...

class Resampler(Runner):
    def __init__(self, plan: ResamplePlan) -> None: ...

class Labeller(Runner):
    def __init__(self, plan: ArgmaxPlan) -> None: ...

class Thresholder(Runner):
    def __init__(self, plan: ThresholdPlan) -> None: ...

class Painter(Runner):
    def __init__(self, plan: OverlayPlan) -> None: ...

class Pooler(Runner):
    def __init__(self, plan: PoolPlan) -> None: ...

class Unpooler(Runner):
    def __init__(self, plan: UnpoolPlan) -> None: ...

class Multiplier(Runner):
    def __init__(self, plan: ProductPlan) -> None: ...

class FastPath:
    def __init__(
        self, inputs: tuple[TensorInfo, ...], outputs: tuple[TensorInfo, ...], host: Runner
    ) -> None: ...
    @property
    def host(self) -> Runner: ...
    def run(self, arrays: tuple[Any, ...], out: Any) -> Any: ...

class Cache:
    def __init__(self, make_recipe: Callable[..., Recipe], entries: int, nbytes: int) -> None: ...
    def clear(self) -> None: ...
    def recipe(self, arguments: tuple[Any, ...]) -> Recipe: ...
    def job(self, arguments: tuple[Any, ...], arrays: tuple[Any, ...]) -> Job: ...
    def call(
        self, arguments: tuple[Any, ...], arrays: tuple[Any, ...], out: Array | HostArray | None
    ) -> Array: ...
