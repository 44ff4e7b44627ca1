"""The CPU back end: which runner takes which plan."""

from collections.abc import Callable
from typing import Any

from .. import _native
from .plans import PoolPlan, ProductPlan, ResamplePlan, UnpoolPlan

RUNNERS: dict[type, Callable[[Any], _native.Runner]] = {
    ResamplePlan: _native.Resampler,
    PoolPlan: _native.Pooler,
    UnpoolPlan: _native.Unpooler,
    ProductPlan: _native.Multiplier,
}
