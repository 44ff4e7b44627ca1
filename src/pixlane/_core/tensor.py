"""Descriptions of tensors: shape, dtype, layout and quantization."""

import functools
import math
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import DTypeLike

from .._native import SIZE_BITS
from .arguments import LONGEST_SIDE, Size, choice, is_sequence, real, refusal, whole
from .arrays import MOST_AXES, ArrayLike, as_array
from .dtypes import LARGEST_FLOAT32, QUANTIZED, DType, as_dtype, require

Layout: TypeAlias = Literal["HW", "HWC", "CHW", "NHWC", "NCHW"]
LAYOUTS: tuple[Layout, ...] = get_args(Layout)

MOST_BYTES = 2**63 - 1
MOST_HELD_BYTES = 2**SIZE_BITS
# Scratch rows are padded and widened, for which 32-bit addresses leave little room.
_MOST_ROW_ELEMENTS = 2**25 if SIZE_BITS < 46 else math.inf


@dataclass(frozen=True)
class Quant:
    """Affine quantization: ``real = scale * (stored - zero_point)``.

    Parameters
    ----------
    scale : float
        Positive. It is kept as a float32.
    zero_point : int
        The stored value that means zero. It must fit the tensor's dtype.
    """

    scale: float
    zero_point: int = 0

    def __post_init__(self) -> None:
        scale = real("scale", self.scale)
        if not 0 < scale <= LARGEST_FLOAT32 or np.float32(scale) == 0:
            raise ValueError(refusal("scale", "positive and within the range of float32", scale))
        zero_point = whole("zero_point", self.zero_point, -(2**15), 2**15 - 1)
        vars(self).update(scale=float(np.float32(scale)), zero_point=zero_point)

    def __reduce__(self) -> tuple[Any, ...]:
        return Quant, (self.scale, self.zero_point)


def as_quant(name: str, value: object) -> Quant | None:
    if value is not None and not isinstance(value, Quant):
        raise TypeError(refusal(name, "a Quant or None", value))
    return value


def check_quant(name: str, quant: Quant, dtype: DType) -> None:
    limits = np.iinfo(require("the dtype", dtype, QUANTIZED, f" with {name}"))
    whole(f"the zero_point in {name} for {dtype}", quant.zero_point, limits.min, limits.max)


def as_layout(value: object) -> Layout | None:
    return None if value is None else choice("layout", value, LAYOUTS)


@dataclass(frozen=True, init=False, repr=False)
class TensorInfo:
    """What an operator must know of an array in order to be configured for it.

    Parameters
    ----------
    shape : sequence of int
    dtype : dtype or str
    layout : {"HW", "HWC", "CHW", "NHWC", "NCHW"}, optional
        The meaning of the axes.
    quant : Quant, optional
        For uint8, int8 and int16.
    """

    shape: tuple[int, ...]
    dtype: DType
    layout: Layout | None
    quant: Quant | None

    # A result of patches has their Patching, and `_image` describes the images that were cut into them.
    _patching: ClassVar[Any] = None
    _image: ClassVar["TensorInfo"]

    @property
    def _colours(self) -> Any:
        """The colour conversion of a frame that needs one. A plain tensor has none."""

    def __init__(
        self, shape: Size, dtype: DTypeLike, layout: Layout | None = None, quant: Quant | None = None
    ) -> None:
        if not is_sequence(shape):
            raise TypeError(refusal("shape", "a tuple or list of whole numbers", shape))
        lengths = tuple(whole("shape", length, 0, MOST_BYTES) for length in shape)
        dtype = as_dtype("dtype", dtype)
        if len(lengths) > MOST_AXES or math.prod(filter(None, lengths)) * dtype.itemsize > MOST_BYTES:
            raise ValueError(refusal("shape", f"of at most {MOST_AXES} axes and under 2**63 bytes", shape))
        vars(self).update(vars(checked_info(lengths, dtype, as_layout(layout), as_quant("quant", quant))))

    @classmethod
    def of(cls, array: ArrayLike, layout: Layout | None = None, quant: Quant | None = None) -> "TensorInfo":
        """Describe an array, with the layout and quantization that it cannot tell itself."""
        if isinstance(info := getattr(array, "info", None), TensorInfo):  # A Frame describes itself.
            return info._checked("array", layout, quant)
        viewed = as_array("array", array)
        return cls(viewed.shape, viewed.dtype, layout, quant)

    def _checked(self, name: str, layout: Layout | None, quant: Quant | None) -> "TensorInfo":
        """Refuses a layout or a quantization that is given for a frame, since a frame has its own."""
        if layout not in (None, "HWC") or quant is not None:
            raise ValueError(
                f"{name} is a Frame, which takes no quant and no layout but HWC, got {quant} and {layout}"
            )
        return self

    def _reshaped(self, shape: tuple[int, ...], dtype: DType) -> "TensorInfo":
        if self._patching:  # A result of patches can change only its number of items.
            image = self._image._reshaped((shape[0], *self._image.shape[1:]), dtype)
            return patched_info(shape, image, self._patching)
        return trusted_info(shape, dtype, self.layout, self.quant)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorInfo, (self.shape, str(self.dtype), self.layout, self.quant)

    def __repr__(self) -> str:
        fields = f"shape={self.shape}, dtype='{self.dtype}', layout={self.layout!r}, quant={self.quant}"
        return f"TensorInfo({fields})"


def trusted_info(shape: tuple[int, ...], dtype: DType, layout: Any, quant: Quant | None) -> TensorInfo:
    """Makes a TensorInfo without the constructor's checks, which would be most of the cost of planning."""
    info = object.__new__(TensorInfo)
    info.__dict__.update(shape=shape, dtype=dtype, layout=layout, quant=quant)
    return info


def checked_info(
    shape: tuple[int, ...], dtype: DType, layout: Layout | None, quant: Quant | None, name: str = "a tensor"
) -> TensorInfo:
    """Makes a TensorInfo of parts that are each valid, and checks that they fit together."""
    if layout is not None and len(layout) != len(shape):
        raise ValueError(f"layout {layout} needs {len(layout)} axes, got {name} of shape {shape}")
    if not dtype.isnative:
        dtype = dtype.newbyteorder("=")
    if quant is not None:
        check_quant(f"the quant of {name}", quant, dtype)
    return trusted_info(shape, dtype, layout, quant)


@functools.lru_cache(maxsize=64)  # Images of many sizes are resized to the same one.
def result_info(shape: tuple[int, ...], dtype: DType, layout: str | None, quant: Quant | None) -> TensorInfo:
    if math.prod(filter(None, shape)) * dtype.itemsize >= MOST_HELD_BYTES:
        raise MemoryError(f"a {dtype} result of shape {shape} is past the limit of 2**{SIZE_BITS} bytes")
    return trusted_info(shape, dtype, layout, quant)


def patched_info(shape: tuple[int, ...], image: TensorInfo, patching: Any) -> TensorInfo:
    result_info(shape, image.dtype, None, None)  # This checks the size, which repeats add to.
    info = trusted_info(shape, image.dtype, None, image.quant)
    vars(info).update(_image=image, _patching=patching)
    return info


def nbytes(info: TensorInfo) -> int:
    return math.prod(info.shape) * info.dtype.itemsize


class Images:
    """A tensor read as a batch of images, with its layout settled."""

    __slots__ = ("channels", "info", "items", "layout", "size")

    def __init__(self, name: str, info: TensorInfo, photograph: bool = False) -> None:
        shape, layout = info.shape, info.layout
        if layout is None:
            if len(shape) != 2 and not (photograph and len(shape) == 3 and shape[2] <= 4):
                raise ValueError(_layout_needed(name, shape))
            layout = "HW" if len(shape) == 2 else "HWC"
            info = trusted_info(shape, info.dtype, layout, info.quant)
        self.info, self.layout = info, layout
        rows = layout.find("H")
        self.size = height, width = shape[rows], shape[rows + 1]
        self.items = shape[0] if len(shape) == 4 else 1
        self.channels = shape[layout.find("C")] if len(shape) > 2 else 1
        if not (0 < height <= LONGEST_SIDE and 0 < width <= LONGEST_SIDE):
            raise ValueError(
                f"{name} must have a height and width from 1 to {LONGEST_SIDE}, got shape {shape}"
            )
        if (self.items or 1) * self.channels * height * width * info.dtype.itemsize >= MOST_HELD_BYTES:
            raise MemoryError(
                f"{name}, of {info.dtype} and shape {shape}, is past the limit of 2**{SIZE_BITS} bytes"
            )
        if self.channels * max(width, 64) >= _MOST_ROW_ELEMENTS:
            raise MemoryError(f"{name}, of shape {shape}, has rows too long for a 32-bit process")

    def resized(self, size: tuple[int, int], dtype: DType, quant: Quant | None) -> TensorInfo:
        shape, rows = self.info.shape, self.layout.find("H")
        return result_info(shape[:rows] + size + shape[rows + 2 :], dtype, self.layout, quant)


def _layout_needed(name: str, shape: tuple[int, ...]) -> str:
    fitting = " or ".join(repr(layout) for layout in LAYOUTS if len(layout) == len(shape))
    if not fitting:
        return f"{name} must have 2, 3 or 4 axes, got shape {shape}"
    return (
        f"layout must be given as {fitting}: the axes of {name}, of shape {shape}, could be read either way"
    )
