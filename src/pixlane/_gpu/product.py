"""Plans the work of cl/product.cl, which multiplies two broadcast arrays."""

import math

import numpy as np

from .._core.dtypes import DType
from .._core.plans import ProductPlan
from .._core.tensor import TensorInfo, nbytes
from .._native import ACTIVATIONS
from .strides import Axes, dense_strides, merged, walks
from .work import PACK_BYTES, Constant, Fields, Work, divide_up, element_type

# These follow the order of the enums in cl/common.h and cl/product.cl.
_ROUNDINGS = ("nearest_even", "nearest_up", "to_zero")
_SCATTERED, _CONSECUTIVE, _REPEATED = range(3)


def _part_type(dtype: DType) -> Fields:
    """Returns the Type of an element or, if that is complex, of each of its two parts."""
    return element_type(np.finfo(dtype).dtype if dtype.kind == "c" else dtype)


def _broadcast_axes(operand: TensorInfo, shape: tuple[int, ...]) -> Axes:
    """Returns the merged axes of a dense operand that is broadcast to `shape`. Repeats have a stride of 0."""
    own = (1,) * (len(shape) - len(operand.shape)) + operand.shape
    strides = dense_strides(own, operand.dtype.itemsize)
    return merged(shape, tuple(stride * (length > 1) for length, stride in zip(own, strides, strict=True)))


def _access(axes: Axes, lanes: int) -> int:
    """Says whether a work-item's lanes read neighbouring elements of the operand, the same one, or any."""
    length, stride = axes[0]
    if lanes == 1 or (len(axes) > 1 and length % lanes):
        return _SCATTERED
    return _CONSECUTIVE if stride else _REPEATED


def _fits_int32(plan: ProductPlan) -> bool:
    """Whether an exact product, and the shift that scales it, can be computed in 32 bits."""
    bits = sum(8 * info.dtype.itemsize - (info.dtype.kind == "i") for info in plan.inputs)
    return bits <= 31 and plan.shift <= 30 and all(info.dtype.itemsize < 4 for info in plan.inputs)


def product_work(plan: ProductPlan, specialised: bool) -> Work:
    (a, b), (out,), curve = plan.inputs, plan.outputs, plan.curve
    count = math.prod(out.shape)
    lanes = PACK_BYTES // max(info.dtype.itemsize for info in (a, b, out)) if specialised else 1
    operand_axes = [_broadcast_axes(operand, out.shape) for operand in (a, b)]
    operand_walks, table = walks(operand_axes, max(map(nbytes, (a, b, out))))
    a_operand, b_operand = (
        {"type": _part_type(info.dtype), "walk": walk, "access": _access(axes, lanes)}
        for info, walk, axes in zip((a, b), operand_walks, operand_axes, strict=True)
    )
    options = {
        "a": a_operand,
        "b": b_operand,
        "out": _part_type(out.dtype),
        "ragged": count % lanes > 0,
        "rounding": _ROUNDINGS.index(plan.rounding),
        "shift": plan.shift,
        "by_255": plan.by_255,
        "wrap": plan.wrap,
        "conjugate": plan.conjugate,
        "clamps": (curve.low, curve.high) != (-math.inf, math.inf),
        "function": ACTIVATIONS.index(curve.function),
    }
    job = plan._asdict() | curve._asdict() | {name: Constant(value) for name, value in options.items()}
    macros: dict[str, int | str] = {
        "ACTIVATIONS": ",".join(ACTIVATIONS).upper(),
        "LANES": lanes,
        "PARTS": 2 if out.dtype.kind == "c" else 1,
        "EXACT": int(plan.precision == "exact"),
        "PRODUCT": "int" if specialised and _fits_int32(plan) else "long",
        "FP64": int(plan.precision == "float64"),
    }
    return Work("product", macros, job | {"count": count}, (table,), divide_up(count, lanes))
