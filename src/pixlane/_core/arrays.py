"""What callers pass, as NumPy arrays or device arrays."""

import sys
from typing import Any, TypeAlias

import numpy as np

from .arguments import refusal

ArrayLike: TypeAlias = Any
AnyArray: TypeAlias = Any


def is_on_device(x: object) -> bool:
    module = sys.modules.get("pyopencl.array")
    return isinstance(x, getattr(module, "Array", ()))


def pillow_mode(x: object) -> str | None:
    module = sys.modules.get("PIL.Image")
    return getattr(x, "mode", None) if isinstance(x, getattr(module, "Image", ())) else None


def as_array(name: str, x: ArrayLike) -> AnyArray:
    if type(x) is np.ndarray or is_on_device(x):
        return x
    if "numpy.ma" in sys.modules and np.ma.is_masked(x):
        raise ValueError(f"{name} has masked elements, whose mask would be lost: pass {name}.filled(value)")
    try:
        array = np.asarray(x)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(
            f"{name} must be an array that NumPy can view, got {type(x).__name__}: {error}"
        ) from error
    if array.dtype.kind in "OSU" and not isinstance(x, np.ndarray):
        raise TypeError(refusal(name, "an array of numbers", x))
    return array


def refuse_palette(name: str, x: object) -> None:
    """For operators that compute with values, which a palette's indices are not."""
    if pillow_mode(x) in ("P", "PA"):
        raise ValueError(
            f"{name} is a palette image, whose values are indices that can only be moved: "
            "convert it to RGB, or resize it with interpolation='nearest'"
        )


def as_out(out: ArrayLike) -> AnyArray:
    """A view through which writes reach the caller's `out`."""
    view = as_array("out", out)
    is_copy = view is not out and view.size and not np.may_share_memory(view, np.asarray(out))
    if is_copy or isinstance(out, list | tuple):
        raise TypeError(refusal("out", "an array that can be written in place", out))
    return view
