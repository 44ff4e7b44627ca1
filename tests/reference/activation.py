"""The activations, in float64."""

import math

import numpy as np

erfc = np.vectorize(math.erfc, otypes=[np.float64])

FORMULAS = {
    "identity": lambda x, a, b: x,
    "abs": lambda x, a, b: np.abs(x),
    "relu": lambda x, a, b: np.maximum(x, 0),
    "bounded_relu": lambda x, a, b: np.minimum(a, np.maximum(0, x)),
    "lu_bounded_relu": lambda x, a, b: np.minimum(a, np.maximum(b, x)),
    "leaky_relu": lambda x, a, b: np.where(x >= 0, x, a * x),
    "linear": lambda x, a, b: a * x + b,
    "square": lambda x, a, b: x * x,
    "sqrt": lambda x, a, b: np.sqrt(x),
    "hard_swish": lambda x, a, b: x * (np.clip(x + 3, 0, 6) / 6),
    "logistic": lambda x, a, b: 1 / (1 + np.exp(-x)),
    "tanh": lambda x, a, b: a * np.tanh(b * x),
    "soft_relu": lambda x, a, b: np.logaddexp(0, x),
    "elu": lambda x, a, b: np.where(x >= 0, x, a * np.expm1(x)),
    "gelu": lambda x, a, b: x / 2 * erfc(-x / math.sqrt(2)),
    "swish": lambda x, a, b: x / (1 + np.exp(-a * x)),
}
DEFAULTS = {
    "bounded_relu": (6,),
    "lu_bounded_relu": (6, 0),
    "leaky_relu": (0.01,),
    "linear": (1, 0),
    "tanh": (1, 1),
    "elu": (1,),
    "swish": (1,),
}
EXACT = ("identity", "abs", "relu")


@np.errstate(all="ignore")
def activate(activation, x, precision):
    """The exact value, and the error allowed to arithmetic in the float type `precision`."""
    name = getattr(activation, "name", activation or "identity")
    given = (getattr(activation, "a", None), getattr(activation, "b", None))
    a, b = (
        default if p is None else p
        for p, default in zip(given, (*DEFAULTS.get(name, ()), 0, 0), strict=False)
    )
    exact = FORMULAS[name](np.asarray(x, np.float64), a, b)
    if name in EXACT:
        return exact, np.zeros_like(exact)
    largest_term = np.abs(exact) + (abs(b) if name == "linear" else 0)
    return exact, np.fmax(4 * np.spacing(largest_term.astype(precision)).astype(np.float64), 1e-6)
