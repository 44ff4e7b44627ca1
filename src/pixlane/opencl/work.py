"""One launch of a kernel, described without any device."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .._core.dtypes import DType
from .._core.tensor import TensorInfo

# A build takes as long as thousands of small launches, so jobs below this many bytes share a general one.
SPECIALISED_FROM = 1 << 20
# From this many bytes in one array, kernels index in 64 bits.
LONG_INDICES_FROM = 2**31 - 2**20
PACK_BYTES = 16

Fields = dict[str, Any]


class Fixed(NamedTuple):
    """Marks a field of a kernel's Job, or a group of them, as worth a build of its own."""

    value: Any


class Work(NamedTuple):
    kernel: str
    macros: dict[str, int | str]
    job: Fields
    tables: tuple[NDArray[Any] | None, ...]  # the arguments between the arrays and the job
    size: int  # in work-items
    in_groups: bool = False  # it counts work-groups instead


def deserves_a_build(nbytes: int) -> bool:
    return nbytes >= SPECIALISED_FROM


def needs_long_indices(reach: int) -> bool:
    """`reach` is the most bytes that one of the arrays spans."""
    return reach >= LONG_INDICES_FROM


class Divisor(NamedTuple):
    """n // value is ((n * magic >> 32) + n) >> shift, for every n below 2**31."""

    value: int
    magic: int
    shift: int


def divisor(value: int) -> Divisor:
    shift = (value - 1).bit_length()
    return Divisor(value, 2**32 * (2**shift - value) // value + 1, shift)


def element_type(dtype: DType) -> Fields:
    return {"kind": ord(dtype.kind), "width": dtype.itemsize}


def divide_up(n: int, by: int) -> int:
    return -(-n // by)


def power_of_two(most: int) -> int:
    return 1 << (most.bit_length() - 1)


def lanes_dividing(most: int, lengths: Iterable[int]) -> int:
    """The largest power of two, up to `most`, that divides each length."""
    return math.gcd(max(most, 1), *lengths)


class Depth(NamedTuple):
    """A tensor's images: planar ones have `planes` of one channel; interleaved ones, one of `channels`."""

    items: int
    planes: int
    channels: int
    height: int
    width: int

    @classmethod
    def of(cls, info: TensorInfo) -> "Depth":
        info = info._image if info._patching else info
        layout = str(info.layout)
        items, channels, height, width = (info.shape[layout.find(a)] if a in layout else 1 for a in "NCHW")
        planes, channels = (1, channels) if layout.endswith("C") else (channels, 1)
        return cls(items, planes, channels, height, width)

    def grid(self, rows: int, columns: int) -> Fields:
        """The Grid of cl/grid.h, with so many cells for each plane."""
        return {
            "columns": divisor(columns),
            "rows": divisor(rows),
            "planes": divisor(self.planes),
            "channels": Fixed(divisor(self.channels)),
            "count": self.items * self.planes * rows * columns,
        }
