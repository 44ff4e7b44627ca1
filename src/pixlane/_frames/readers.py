"""Tells pictures from arrays, and finds the module that reads each."""

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from numpy.typing import NDArray

from . import from_pillow, from_pyav
from .stored import Orientation, Stored


class Reader(Protocol):
    """What from_pillow.py and from_pyav.py each offer.

    `name` is what errors call the picture, and `overrides` are the keywords of `Frame` that the caller gave.
    """

    def read(self, picture: Any, name: str, overrides: dict[str, Any], may_share: bool, /) -> Stored:
        """Returns the picture's samples, with the keywords of a `Frame` that shows them.

        With `may_share` they can be a view of the picture, since they are used before the caller can draw on
        it.
        """

    def orientation(self, picture: Any, name: str, overrides: dict[str, Any], /) -> Orientation: ...

    def is_grey(self, picture: Any, /) -> bool:
        """Whether it has neither colour nor transparency."""

    def is_deep_grey(self, picture: Any, /) -> bool:
        """Whether it is grey of more than 8 bits, which `read` reduces."""

    def grey_samples(self, picture: Any, /) -> NDArray[Any]:
        """Returns the samples of a grey picture, as they are stored and in their own dtype."""


def _reader_for(kind: type) -> Reader | None:
    """Only libraries that are already imported are asked, since no other can have made a picture."""
    if issubclass(kind, getattr(sys.modules.get("PIL.Image"), "Image", ())):
        return from_pillow
    if issubclass(kind, getattr(sys.modules.get("av"), "VideoFrame", ())):
        return from_pyav
    return None


_known_reader: Callable[[type], Reader | None] = functools.lru_cache(maxsize=64)(_reader_for)


def reader_of(x: object) -> Reader | None:
    """Returns the module that reads `x`, or None if that is not a picture."""
    return _known_reader(type(x))


def holds_pictures(images: Iterable[object]) -> bool:
    """Whether any of the images is a picture. For speed, this runs no Python code for each image."""
    return any(map(_known_reader, map(type, images)))
