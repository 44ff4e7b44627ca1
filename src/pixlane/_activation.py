"""Activations, and the curves that they come to."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from ._options import choice, finite, refusal
from ._plans import Curve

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
    """A function applied to each real product.

    Parameters
    ----------
    name : str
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
