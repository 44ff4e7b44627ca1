"""complex_multiply and ComplexMultiply."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core.arguments import flag, real
from .._core.arrays import as_array
from .._core.cache import cache
from .._core.devices import DeviceLike
from .._core.dtypes import COMPLEX, require
from .._core.operator import Operator
from .._core.options import Options
from .._core.plans import Infos, ProductPlan, Ranks
from .._core.signatures import Array, HostArray
from .._core.tensor import TensorInfo
from .activation import Activation, ActivationName, as_curve
from .operands import SCALARS, broadcast_info, partner_name


class ComplexOptions(Options):
    names = ("a", "b")

    def __init__(self, conjugate: Any, activation: Any) -> None:
        self.conjugate, self.curve = flag("conjugate", conjugate), as_curve(activation)

    def plan(self, infos: Infos, ranks: Ranks) -> ProductPlan:
        a, b = infos
        dtype = np.result_type(
            require("the dtype of a", a.dtype, COMPLEX), require("the dtype of b", b.dtype, COMPLEX)
        )
        return ProductPlan(
            (a, b),
            (broadcast_info(a, b, dtype, None),),
            "float32" if dtype == np.complex64 else "float64",
            conjugate=self.conjugate,
            curve=self.curve,
        )


@np.errstate(over="ignore")
def _with_scalar(names: str, x: Any, scalar: Any) -> tuple[Any, Any]:
    array = as_array(names[0], x)
    dtype = require(f"the dtype of {partner_name(names, x)}", array.dtype.newbyteorder("="), COMPLEX)
    return array, np.array(real(names[1], int(scalar)) if isinstance(scalar, int) else scalar, dtype)


def complex_multiply(
    a: Array | HostArray,
    b: Array | HostArray,
    *,
    conjugate: bool = False,
    activation: Activation | ActivationName | None = None,
    out: Array | HostArray | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Multiply two complex tensors element by element, with NumPy's broadcasting.

    The four real products are never fused, so ``z * conj(z)`` is exactly real.

    Parameters
    ----------
    a, b : array or number
        complex64 or complex128.
    conjugate : bool
        Multiply by the conjugate of `b`, as a correlation does.
    activation : Activation or str, optional
        Applied to the real and the imaginary part separately.
    out : array, optional
        Receives the result, and is returned. It must have the result's shape and dtype, and may be strided.
    device : {"auto", "cpu", "prefer_gpu", "opencl"}, device or command queue, optional
        Where host arrays are computed. By default `set_device` says, else ``PIXLANE_DEVICE``, else "auto".

    Returns
    -------
    array
        Of the broadcast shape, and the wider dtype.
    """
    if type(b) is not np.ndarray and isinstance(b, SCALARS):
        a, b = _with_scalar("ab", a, b)
    elif type(a) is not np.ndarray and isinstance(a, SCALARS):
        b, a = _with_scalar("ba", b, a)
    return cache.call((ComplexOptions, None, None, device, conjugate, activation), (a, b), out)


class ComplexMultiply(Operator):
    """`complex_multiply`, configured once and run many times.

    Parameters
    ----------
    a, b : TensorInfo
        Describe the arrays that each call takes.

    Notes
    -----
    The other parameters are those of `complex_multiply`, less out.
    """

    _family = "complex"

    def __init__(
        self,
        a: TensorInfo,
        b: TensorInfo,
        *,
        conjugate: bool = False,
        activation: Activation | ActivationName | None = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._configure(ComplexOptions, (a, b), device, conjugate=conjugate, activation=activation)
