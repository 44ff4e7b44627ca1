"""multiply and Multiply."""

from __future__ import annotations

import math
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import DTypeLike

from .._core.arguments import choice, finite, refusal
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import ARITHMETIC, NEED_FLOAT64, DType, as_dtype, require
from .._core.operator import Operator
from .._core.options import Options
from .._core.plans import Curve, Infos, ProductPlan, Ranks
from .._core.signatures import Array, HostArray
from .._core.tensor import Quant, TensorInfo, as_quant, check_quant
from .activation import Activation, ActivationName, as_curve
from .operands import SCALARS, arithmetic_dtype, broadcast_info, partner_name, real_scalar

Overflow: TypeAlias = Literal["saturate", "wrap"]
Rounding: TypeAlias = Literal["nearest_even", "nearest_up", "to_zero"]
OVERFLOWS, ROUNDINGS = get_args(Overflow), get_args(Rounding)

_ONE_IN_255 = (1 / 255, float(np.float32(1 / 255)))
_UNQUANTIZED = Quant(1)


class MultiplyOptions(Options):
    names = ("a", "b")

    def __init__(
        self, scale: Any, overflow: Any, rounding: Any, activation: Any, dtype: Any, out_quant: Any
    ) -> None:
        self.scale = finite("scale", scale)
        if self.scale < 0:
            raise ValueError(refusal("scale", "0 or more", scale))
        self.wrap = choice("overflow", overflow, OVERFLOWS) == "wrap"
        self.rounding = choice("rounding", rounding, ROUNDINGS)
        self.curve = as_curve(activation)
        self.dtype = None if dtype is None else require("dtype", as_dtype("dtype", dtype), ARITHMETIC)
        self.out_quant = as_quant("out_quant", out_quant)

    def quants(self, quant: Any) -> tuple[Quant | None, ...]:
        if quant is not None and (not isinstance(quant, tuple | list) or len(quant) != 2):
            raise TypeError(refusal("quant", "a pair, with a Quant or None for each of a and b", quant))
        return tuple(as_quant("each part of quant", part) for part in quant or (None, None))

    def plan(self, infos: Infos, ranks: Ranks) -> ProductPlan:
        a, b = infos
        dtypes = arithmetic_dtype("a", a.dtype), arithmetic_dtype("b", b.dtype)
        dtype = (
            self.dtype if self.dtype is not None else dtypes[0] if self.out_quant else np.result_type(*dtypes)
        )
        self.check_result(dtype, bool(a.quant or b.quant))
        result = broadcast_info(a, b, dtype, self.out_quant)
        is_integral = self.out_quant is None and all(part.kind != "f" for part in (*dtypes, dtype))
        mantissa, exponent = math.frexp(self.scale)
        by_255 = self.scale in _ONE_IN_255
        if is_integral and (by_255 or (mantissa == 0.5 and exponent <= 1)):
            shift = 0 if by_255 else 1 - exponent
            return ProductPlan((a, b), (result,), "exact", self.rounding, False, shift, by_255, self.wrap)
        if self.wrap and dtype.kind != "f":
            raise ValueError(
                "overflow='wrap' needs an exact product, of unquantized integers with a scale of 2**-k "
                f"or 1/255, got {a.dtype} and {b.dtype} with scale {self.scale} "
                f"and out_quant {self.out_quant}"
            )
        return self.real_plan(a, b, result)

    def check_result(self, dtype: DType, has_quant: bool) -> None:
        if self.out_quant:
            check_quant("out_quant", self.out_quant, dtype)
        elif dtype.kind != "f" and has_quant:
            raise ValueError(f"a product with quant needs out_quant or a float dtype, got dtype {dtype}")
        elif dtype.kind != "f" and self.curve != Curve():
            raise ValueError(f"an activation needs a float dtype or out_quant, got a plain {dtype} result")

    def real_plan(self, a: TensorInfo, b: TensorInfo, result: TensorInfo) -> ProductPlan:
        a_quant, b_quant, out_quant = (info.quant or _UNQUANTIZED for info in (a, b, result))
        scale, curve, out_scale = self.scale * a_quant.scale * b_quant.scale, self.curve, 1 / out_quant.scale
        if curve.function == "identity":  # A clamp commutes with the last scaling, which saves a multiply.
            step, out_scale = out_quant.scale, 1
            scale, curve = scale / step, Curve(curve.low / step, curve.high / step)
        is_precise = any(info.dtype in NEED_FLOAT64 for info in (a, b, result))
        return ProductPlan(
            (a, b),
            (result,),
            "float64" if is_precise else "float32",
            self.rounding,
            a_zero=a_quant.zero_point,
            b_zero=b_quant.zero_point,
            scale=scale,
            curve=curve,
            out_scale=out_scale,
            out_zero=out_quant.zero_point,
        )


def _with_scalar(names: str, x: Any, scalar: Any, dtype: Any) -> tuple[Any, Any, DType]:
    """Returns the array, the scalar as a 0-d array, and the result's dtype, which ignores the scalar's."""
    array = x if type(x) is np.ndarray else Options().admit(names[0], x)
    own = arithmetic_dtype(partner_name(names, x), array.dtype)
    result = own if dtype is None else as_dtype("dtype", dtype)
    return array, real_scalar(names[1], scalar, own, result), result


def multiply(
    a: Array | HostArray,
    b: Array | HostArray,
    *,
    scale: float = 1,
    overflow: Overflow = "saturate",
    rounding: Rounding = "nearest_even",
    activation: Activation | ActivationName | None = None,
    dtype: DTypeLike | None = None,
    quant: tuple[Quant | None, Quant | None] | None = None,
    out_quant: Quant | None = None,
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Compute ``activation(a * b * scale)`` element by element, with NumPy's broadcasting.

    Integers take the full-width product, scale it, round it and then narrow it. That is exact if `scale` is
    ``2**-k`` or ``1 / 255``. Otherwise, and with a float or quantized operand, an integer result may be one
    step off where it is within 0.02 of a rounding boundary, and NaN becomes 0.

    Parameters
    ----------
    a, b : array or number
        Any two of bool, uint8, int8, uint16, int16, int32, float16, float32 and float64. A number leaves
        the other's dtype alone, so ``multiply(image, 1.5)`` brightens an image.
    scale : float
        Finite, and 0 or more.
    overflow : {"saturate", "wrap"}
        What becomes of an integer that does not fit. Only an exact product can wrap.
    rounding : {"nearest_even", "nearest_up", "to_zero"}
        How an integer result is rounded. Nearest_up sends ties toward positive infinity.
    activation : Activation or str, optional
        Applied to the real product. The result must be float or quantized.
    dtype : dtype, optional
        The result's. The default is ``numpy.result_type(a, b)``, or that of `a` with `out_quant`.
    quant : (Quant or None, Quant or None), optional
        The quantization of `a` and of `b`. It needs `out_quant`, or a float `dtype`.
    out_quant : Quant, optional
        The quantization of the result.
    out : array, optional
        Receives the result, and is returned. It must have the result's shape and dtype, and may be strided.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed. By default `set_device` says, else ``PIXLANE_DEVICE``, else "auto".

    Returns
    -------
    array
        Of the broadcast shape.
    """
    if type(b) is not np.ndarray and isinstance(b, SCALARS):
        a, b, dtype = _with_scalar("ab", a, b, dtype)
    elif type(a) is not np.ndarray and isinstance(a, SCALARS):
        b, a, dtype = _with_scalar("ba", b, a, dtype)
    arguments = MultiplyOptions, None, quant, device, scale, overflow, rounding, activation, dtype, out_quant
    return cache.call(arguments, (a, b), out)


class Multiply(Operator):
    """`multiply`, configured once and run many times.

    Parameters
    ----------
    a, b : TensorInfo
        Describe the arrays that each call takes.

    Notes
    -----
    The other parameters are those of `multiply`, less quant and out.
    """

    _family = "multiply"

    def __init__(
        self,
        a: TensorInfo,
        b: TensorInfo,
        *,
        scale: float = 1,
        overflow: Overflow = "saturate",
        rounding: Rounding = "nearest_even",
        activation: Activation | ActivationName | None = None,
        dtype: DTypeLike | None = None,
        out_quant: Quant | None = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._configure(
            MultiplyOptions, (a, b), device, scale=scale, overflow=overflow, rounding=rounding,
            activation=activation, dtype=dtype, out_quant=out_quant,
        )  # fmt: skip
