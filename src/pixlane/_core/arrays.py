"""What callers pass, as NumPy arrays or device arrays."""

import sys
from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._native import StoredImage, holds_only_numbers
from .arguments import refusal
from .dtypes import BFLOAT16_BITS, DType, is_bfloat16
from .foreign import CudaArray, from_torch, on_cuda, refuse_gradient

ArrayLike: TypeAlias = Any
AnyArray: TypeAlias = Any

MOST_AXES = 64
_NESTS = (list, tuple, deque)


def is_on_opencl(x: object) -> bool:
    module = sys.modules.get("pyopencl.array")
    return isinstance(x, getattr(module, "Array", ()))


def is_on_device(x: object) -> bool:
    """`x` has been through `as_array`."""
    return isinstance(x, CudaArray) or is_on_opencl(x)


def storage_of(x: Any) -> tuple[AnyArray, ...]:
    """The arrays that hold a Frame, or else the array itself."""
    return x._arrays if isinstance(x, StoredImage) else (x,)


def in_native_order(array: AnyArray) -> AnyArray:
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def _instances(x: object, module: str, name: str, among_numbers: bool = False) -> Iterator[Any]:
    """Yields each instance of that class among `x` and all that its nested lists hold.

    NumPy keeps only the bare values when it stacks them, so masks and image modes must be found first.
    With `among_numbers`, the innermost lists are searched too.
    """
    wanted = getattr(sys.modules.get(module), name, ())
    if isinstance(x, wanted):
        yield x
    level: list[Any] = [x] if wanted and isinstance(x, _NESTS) else []
    for depth in range(MOST_AXES if level else 0):
        # This takes a level at a time, so that no Python runs for each pixel. Only the last holds numbers.
        if not among_numbers and isinstance(next(chain.from_iterable(level), 0), int | float):
            return
        kinds = set(map(type, chain.from_iterable(level)))
        if any(issubclass(kind, wanted) for kind in kinds):
            yield from (item for item in chain.from_iterable(level) if isinstance(item, wanted))
        nests = [issubclass(kind, _NESTS) for kind in kinds]
        if not any(nests):
            return
        items = chain.from_iterable(level)
        if all(nests) and depth < 3:
            level = list(items)
        else:  # Each list is kept once, since it may hold itself.
            level = list({id(item): item for item in items if isinstance(item, _NESTS)}.values())


def pillow_modes(x: object) -> set[str]:
    """The mode of `x` if it is a Pillow image, or the modes of the images that its lists hold."""
    if is_on_device(x):  # This is quicker than the search.
        return set()
    return {image.mode for image in _instances(x, "PIL.Image", "Image")}


def as_array(name: str, x: ArrayLike) -> AnyArray:
    """An operator's input or `out`, which may lie on a device."""
    if type(x) is np.ndarray:
        return x
    return on_cuda(name, x) or (x if is_on_opencl(x) else as_host_array(name, x))


def as_host_array(name: str, x: ArrayLike) -> NDArray[Any]:
    """An array that the host reads, such as boxes or a palette."""
    if type(x) is np.ndarray:
        return x
    if is_on_device(x):
        raise TypeError(f"{name} must be on the host, got a device array: use to_host")
    try:
        array = np.asarray(x)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(
            f"{name} must be an array that NumPy can view, got {type(x).__name__}: {error}"
        ) from error
    if array.dtype.kind in "OSU" and not isinstance(x, np.ndarray):
        raise TypeError(refusal(name, "an array of numbers", x))
    if holds_only_numbers(x, array.ndim):
        return array
    # NumPy turns a masked real number into NaN, and refuses a masked integer.
    among_numbers = isinstance(x, _NESTS) and (array.dtype.kind not in "iuf" or np.isnan(array).any())
    for part in _instances(x, "numpy.ma", "MaskedArray", bool(among_numbers)):
        if np.ma.is_masked(part):
            advice = f"pass {name}.filled(value)" if part is x else "call filled(value) on each masked array"
            raise ValueError(f"{name} has masked elements, whose mask would be lost: {advice}")
    return array


def refuse_palette(name: str, x: object) -> None:
    """Refuses a palette image where an operator would compute with its indices as if they were values."""
    if pillow_modes(x) & {"P", "PA"}:
        raise ValueError(
            f"{name} {'holds' if isinstance(x, _NESTS) else 'is'} a palette image, "
            "whose values are indices that can only be moved: "
            "convert it to RGB, or resize it with interpolation='nearest'"
        )


def float_dtype_of(out: ArrayLike) -> DType | None:
    """The dtype of an array of floats that `preprocess` can make, even of torch's. Else it is None."""
    dtype = getattr(out, "dtype", None)
    if not isinstance(dtype, np.dtype):
        dtype = from_torch(str(dtype))
    if dtype is None or dtype.itemsize > 4:
        return None
    return dtype if dtype.kind == "f" or is_bfloat16(dtype) else None


def as_out(out: ArrayLike) -> AnyArray:
    """A view through which writes reach the caller's `out`."""
    if array := on_cuda("out", out):
        return array
    if float_dtype_of(out) is BFLOAT16_BITS and hasattr(out, "untyped_storage"):
        refuse_gradient("out", out)  # Its view as integers would not say so.
        return as_out(out.view(sys.modules["torch"].int16)).view(BFLOAT16_BITS)
    view = as_array("out", out)
    is_copy = view is not out and view.size and not np.may_share_memory(view, np.asarray(out))
    if is_copy or isinstance(out, list | tuple):
        raise TypeError(refusal("out", "an array that can be written in place", out))
    return view
