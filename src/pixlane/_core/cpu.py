"""The CPU back end: which runner takes which plan."""

from collections.abc import Callable
from typing import Any

from .. import _native
from .plans import ArgmaxPlan, OverlayPlan, PoolPlan, ProductPlan, ResamplePlan, ThresholdPlan, UnpoolPlan

RUNNERS: dict[type, Callable[[Any], _native.Runner]] = {
    ResamplePlan: _native.Resampler,
    ArgmaxPlan: _native.Labeller,
    ThresholdPlan: _native.Thresholder,
    OverlayPlan: _native.Painter,
    PoolPlan: _native.Pooler,
    UnpoolPlan: _native.Unpooler,
    ProductPlan: _native.Multiplier,
}
