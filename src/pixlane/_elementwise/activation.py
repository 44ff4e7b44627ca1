"""Activations, and their translation into the Curve that a plan holds."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from .._core.arguments import choice, finite, refusal
from .._core.plans import Curve

ActivationName: TypeAlias = Literal[
    "identity", "relu", "bounded_relu", "lu_bounded_relu", "leaky_relu", "linear", "abs", "square", "sqrt",
    "hard_swish", "logistic", "tanh", "soft_relu", "elu", "gelu", "swish",
]  # fmt: skip
NAMES: tuple[ActivationName, ...] = get_args(ActivationName)

_DEFAULTS: dict[str, tuple[float, float]] = {
    "bounded_relu": (6, 0),
    "lu_bounded_relu": (6, 0),
    "leaky_relu": (0.01, 0),
    "linear": (1, 0),
    "tanh": (1, 1),
    "elu": (1, 0),
    "swish": (1, 0),
}


@dataclass(frozen=True)
class Activation:
    """A function applied to each real product ``x``. NaN passes through.

    Parameters
    ----------
    name : str
        One of these, shown with the defaults of its parameters::

            identity, abs, square, sqrt
            relu                      max(0, x)
            bounded_relu(a=6)         min(a, max(0, x))
            lu_bounded_relu(a=6, b=0) min(a, max(b, x))
            leaky_relu(a=0.01)        x if x >= 0 else a * x
            elu(a=1)                  x if x >= 0 else a * (exp(x) - 1)
            linear(a=1, b=0)          a * x + b
            tanh(a=1, b=1)            a * tanh(b * x)
            logistic                  1 / (1 + exp(-x))
            soft_relu                 log(1 + exp(x))
            swish(a=1)                x * logistic(a * x)
            hard_swish                x * min(6, max(0, x + 3)) / 6
            gelu                      x * (1 + erf(x / sqrt(2))) / 2
    a, b : float, optional
        The function's parameters, where it has any.
    """

    name: ActivationName
    a: float | None = None
    b: float | None = None

    def __post_init__(self) -> None:
        vars(self)["name"] = choice("the activation's name", self.name, NAMES)
        for parameter in "ab":
            if (value := getattr(self, parameter)) is not None:
                # Adding zero makes -0.0 the 0.0 that it compares equal to.
                vars(self)[parameter] = finite(f"{parameter} of {self.name}", value) + 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return Activation, (self.name, self.a, self.b)


def as_curve(activation: Any) -> Curve:
    if activation is None or isinstance(activation, str):
        activation = Activation("identity" if activation is None else activation)  # type: ignore[arg-type]
    if not isinstance(activation, Activation):
        raise TypeError(refusal("activation", "an Activation, its name or None", activation))
    a, b = _DEFAULTS.get(activation.name, (0, 0))
    a, b = a if activation.a is None else activation.a, b if activation.b is None else activation.b
    bounds = {"relu": (0, math.inf), "bounded_relu": (0, a), "lu_bounded_relu": (b, a)}.get(activation.name)
    return Curve(min(bounds), bounds[1]) if bounds else Curve(function=activation.name, alpha=a, beta=b)
