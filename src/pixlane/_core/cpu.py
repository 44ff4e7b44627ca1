"""The CPU back end: which runner takes which plan, and the kernels that it may choose."""

from collections.abc import Callable
from typing import Any

from .. import _native
from .plans import PoolPlan, ProductPlan, ResamplePlan, UnpoolPlan

RUNNERS: dict[type, Callable[[Any], _native.Runner]] = {
    ResamplePlan: _native.resampler,
    PoolPlan: _native.Pooler,
    UnpoolPlan: _native.Unpooler,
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
    "resample": f"{_COPIES} {_FILTERS} fixed_permuted float_permuted double_scalar",
}


_WRITTEN_FOR = {"scalar": "portable", "permuted": "avx512"}  # the others are for every instruction set


def kernels(family: str) -> list[str]:
    if family not in _KERNELS:
        return _native.kernels(family)
    return [
        f"{kernel}_{isa}"
        for kernel in _KERNELS[family].split()
        for isa in _native.isas()
        if _WRITTEN_FOR.get(kernel.rpartition("_")[2], isa) == isa
    ]
