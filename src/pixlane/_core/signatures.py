"""The types of arrays in public signatures."""

from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar

from numpy.typing import ArrayLike, NDArray


class HasArrayInterface(Protocol):
    """An object that NumPy can view through its array interface, such as a Pillow image."""

    @property
    def __array_interface__(self) -> dict[str, Any]: ...


class Picture(Protocol):
    """A Pillow image or a PyAV frame."""

    @property
    def height(self) -> int: ...

    @property
    def width(self) -> int: ...


HostArray: TypeAlias = ArrayLike | HasArrayInterface

if TYPE_CHECKING:
    import typing_extensions
    from pyopencl.array import Array as DeviceArray

    # An argument of type `Array | HostArray` makes the result a device array if it is one, and else NumPy's.
    Array = typing_extensions.TypeVar("Array", NDArray[Any], DeviceArray, default=NDArray[Any])
    Indexed = typing_extensions.TypeVar(
        "Indexed", Literal[False], Literal[True], bool, default=Literal[False]
    )
else:
    Array, Indexed = TypeVar("Array"), TypeVar("Indexed")
