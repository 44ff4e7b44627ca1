"""complex_multiply and ComplexMultiply."""

from typing import Any

import numpy as np

from ._activation import Activation, ActivationName, as_curve
from ._arrays import Array, ArrayLike, as_array
from ._devices import DeviceLike
from ._dtypes import COMPLEX, require
from ._job import Options, cache
from ._operands import SCALARS, broadcast_info
from ._operator import Operator
from ._options import flag, real
from ._plans import ProductPlan
from ._tensor import TensorInfo


class ComplexOptions(Options):
    names = ("a", "b")

    def __init__(self, conjugate: Any, activation: Any) -> None:
        self.conjugate, self.curve = flag("conjugate", conjugate), as_curve(activation)

    def plan(self, *infos: TensorInfo) -> ProductPlan:
        a, b = infos
        dtype = np.result_type(
            require("the dtype of a", a.dtype, COMPLEX), require("the dtype of b", b.dtype, COMPLEX)
        )
        return ProductPlan(
            (a, b),
            (broadcast_info(a, b, dtype, None),),
            "single" if dtype == np.complex64 else "precise",
            conjugate=self.conjugate,
            curve=self.curve,
        )


def _with_scalar(names: str, x: ArrayLike, scalar: Any) -> tuple[Array, Array]:
    array = as_array(names[0], x)
    dtype = require(f"the dtype of {names[0]}", array.dtype.newbyteorder("="), COMPLEX)
    return array, np.array(real(names[1], int(scalar)) if isinstance(scalar, int) else scalar, dtype)


def complex_multiply(
    a: ArrayLike,
    b: ArrayLike,
    *,
    conjugate: bool = False,
    activation: Activation | ActivationName | None = None,
    out: ArrayLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Multiply two complex tensors element by element, with NumPy's broadcasting."""
    if type(b) is not np.ndarray and isinstance(b, SCALARS):
        a, b = _with_scalar("ab", a, b)
    elif type(a) is not np.ndarray and isinstance(a, SCALARS):
        b, a = _with_scalar("ba", b, a)
    return cache.call((ComplexOptions, None, None, device, conjugate, activation), (a, b), out)


class ComplexMultiply(Operator):
    """`complex_multiply`, configured for the tensors that `a` and `b` describe."""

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
