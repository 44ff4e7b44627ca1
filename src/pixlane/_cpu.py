"""The CPU back end: which runner takes which plan, and the kernels that it may choose."""

from collections.abc import Callable
from typing import Any

from . import _native
from ._plans import PoolPlan, ProductPlan, ResamplePlan, UnpoolPlan

RUNNERS: dict[type, Callable[[Any], _native.Runner]] = {
    ResamplePlan: _native.resampler,
    PoolPlan: _native.pooler,
    UnpoolPlan: _native.unpooler,
    ProductPlan: _native.Multiplier,
}

_COPIES = "copy_rows copy_pixels copy_gather"
_FILTERS = " ".join(
    f"{arithmetic}_{way}"
    for arithmetic in ("fixed", "opencv", "float")
    for way in ("rows", "pixels", "gather", "transposed")
)
_KERNELS = {
    "upsample": _COPIES,
    "resample": f"{_COPIES} {_FILTERS} double_scalar",
    "pool": "pool_flat pool_halving pool_pixels pool_phases pool_scalar",
    "unpool": "unpool_doubling unpool_pixels unpool_phases unpool_scalar",
    "multiply": "exact quantized float_fused float_blocks exact_scalar double_scalar",
    "complex": "complex complex_scalar",
}


def kernels(family: str) -> list[str]:
    isas = _native.isas()
    return [
        f"{kernel}_{isa}"
        for kernel in _KERNELS[family].split()
        for isa in (["portable"] if kernel.endswith("_scalar") else isas)
    ]
