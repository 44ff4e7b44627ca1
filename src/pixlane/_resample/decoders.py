"""What Pillow says of an image. It is never imported."""

from typing import Any

_EXIF_ORIENTATION = 0x0112
_TURNS = {
    2: (0, True),
    3: (180, False),
    4: (180, True),
    5: (90, True),
    6: (90, False),
    7: (270, True),
    8: (270, False),
}


def orientation_of(image: Any) -> tuple[int, bool]:
    """The turn and the mirroring that make a Pillow image upright."""
    image.load()  # which turns a TIFF, and drops its tag
    return _TURNS.get(image.getexif().get(_EXIF_ORIENTATION), (0, False))
