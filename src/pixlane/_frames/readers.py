"""Tells pictures from arrays, and finds the module that reads each."""

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from numpy.typing import NDArray

from . import from_pillow, from_pyav
from .stored import Orientation, Stored


class Reader(Protocol):
    """`name` is the picture's in errors, and `overrides` are the caller's keywords of `Frame`."""

    def read(self, picture: Any, name: str, overrides: dict[str, Any], may_share: bool, /) -> Stored:
        """`may_share` says that the samples are used at once, before the caller can draw on the picture."""

    def orientation(self, picture: Any, name: str, overrides: dict[str, Any], /) -> Orientation: ...

    def is_grey(self, picture: Any, /) -> bool:
        """Whether it has neither colour nor transparency."""

    def is_deep_grey(self, picture: Any, /) -> bool:
        """Whether it is grey of more than 8 bits, which `read` reduces."""

    def grey_samples(self, picture: Any, /) -> NDArray[Any]:
        """Those of a grey picture, as stored and in their own dtype."""


def _reader_for(kind: type) -> Reader | None:
    """A library that is not loaded has made no pictures."""
    if issubclass(kind, getattr(sys.modules.get("PIL.Image"), "Image", ())):
        return from_pillow
    if issubclass(kind, getattr(sys.modules.get("av"), "VideoFrame", ())):
        return from_pyav
    return None


_known_reader: Callable[[type], Reader | None] = functools.lru_cache(maxsize=64)(_reader_for)


def reader_of(x: object) -> Reader | None:
    """None unless it is a picture."""
    return _known_reader(type(x))


def holds_pictures(images: Iterable[object]) -> bool:
    """It runs no Python for each image."""
    return any(map(_known_reader, map(type, images)))
