"""One launch of a kernel, described without any device."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .._core.dtypes import DType
from .._core.tensor import TensorInfo

# Building a kernel takes as long as thousands of small launches. So only a job of at least this many bytes
# gets a specialised build, and smaller jobs share a general one.
SPECIALISED_FROM = 1 << 20
# From this many bytes in one array, kernels index in 64 bits.
LONG_INDICES_FROM = 2**31 - 2**20
# A pack is a run of neighbouring elements that a work-item loads or stores at once, as in cl/common.h. The
# widest has this many bytes.
PACK_BYTES = 16

# The values of a struct in cl/, by the names of its members.
Fields = dict[str, Any]


class Constant(NamedTuple):
    """Marks a field of a kernel's Job, or a struct of fields, that a specialised build makes a constant."""

    value: Any


class Work(NamedTuple):
    """All that is needed to build and launch a kernel, apart from the call's arrays."""

    kernel: str
    macros: dict[str, int | str]
    job: Fields
    tables: tuple[NDArray[Any] | None, ...]  # These are the arguments between the arrays and the job.
    size: int  # This is the number of work-items.
    in_groups: bool = False  # If this is true, `size` counts work-groups instead.


def deserves_a_build(nbytes: int) -> bool:
    """Whether a job that reads and writes this many bytes gets a specialised build."""
    return nbytes >= SPECIALISED_FROM


def needs_long_indices(reach: int) -> bool:
    """Whether a kernel needs 64-bit indices, when its largest array spans `reach` bytes."""
    return reach >= LONG_INDICES_FROM


class Divisor(NamedTuple):
    """A divisor, with the numbers by which a kernel multiplies and shifts in order to divide by it.

    For every n below 2**31, n // value equals ((n * magic >> 32) + n) >> shift.
    """

    value: int
    magic: int
    shift: int


def divisor(value: int) -> Divisor:
    shift = (value - 1).bit_length()
    return Divisor(value, 2**32 * (2**shift - value) // value + 1, shift)


def element_type(dtype: DType) -> Fields:
    """Returns the fields of the struct Type in cl/common.h."""
    return {"kind": ord(dtype.kind), "width": dtype.itemsize}


def divide_up(n: int, by: int) -> int:
    return -(-n // by)


def power_of_two(most: int) -> int:
    """Returns the largest power of two that is at most `most`."""
    return 1 << (most.bit_length() - 1)


def lanes_dividing(most: int, lengths: Iterable[int]) -> int:
    """Returns the largest power of two that divides every length, up to `most`, which is a power of two."""
    return math.gcd(max(most, 1), *lengths)


class Depth(NamedTuple):
    """The shape of a batch of images, in the same terms for every layout.

    A planar image has a plane for each channel, so its `channels` is 1. An interleaved image has one plane.
    """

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
        """Returns the fields of the struct Grid in cl/grid.h, for `rows` by `columns` cells in each plane."""
        return {
            "columns": divisor(columns),
            "rows": divisor(rows),
            "planes": divisor(self.planes),
            "channels": Constant(divisor(self.channels)),
            "count": self.items * self.planes * rows * columns,
        }
