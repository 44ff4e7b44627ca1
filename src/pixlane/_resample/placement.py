"""Where `preprocess` and `resize` put an image in their result."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._core.arguments import Size, flag, size_pair
from .._core.plans import Pair
from .._core.signatures import Picture
from .._frames.frame import Frame
from .._frames.pictures import size_of
from .._native import SUBPIXELS
from .boxes import Coordinates, as_boxes, as_coordinates
from .fit import Fit, FitName, as_fit, check_fits, fitting, warn_if_unused

_NO_BOUNDS = np.inf, np.inf


@dataclass(frozen=True, eq=False, repr=False)
class Placement:
    """How input coordinates map to a result: ``output = input * scale + offset``.

    Pixel ``i`` covers ``[i, i + 1)``. Columns past the coordinates, such as a score, pass through each
    method. For N boxes the numbers are arrays, and item ``i`` of a method's argument goes with box ``i``. An
    empty box maps everything to zeros.

    Attributes
    ----------
    scale_x, scale_y : float or array
        As realised, after the resized image's sides were rounded.
    offset_x, offset_y : float or array
        In output pixels, and negative where the image was cut.
    input_size, size : (int, int) or None
        The height and width of the image, and of the result.
    """

    scale_x: Any
    scale_y: Any
    offset_x: Any
    offset_y: Any
    input_size: Pair | None = None
    size: Pair | None = None

    def to_input(self, boxes: ArrayLike) -> Coordinates:
        """Map ``(x0, y0, x1, y1)`` boxes in the output back to the input, clipped to the image."""
        return self._mapped("boxes", boxes, True, self.input_size or _NO_BOUNDS)

    def to_output(self, boxes: ArrayLike) -> Coordinates:
        """Map ``(x0, y0, x1, y1)`` boxes in the input to the output, clipped to the result."""
        return self._mapped("boxes", boxes, False, self.size or _NO_BOUNDS)

    def points_to_input(self, points: ArrayLike) -> Coordinates:
        """Map ``(x, y)`` points in the output back to the input. They are not clipped."""
        return self._mapped("points", points, True)

    def points_to_output(self, points: ArrayLike) -> Coordinates:
        """Map ``(x, y)`` points in the input to the output. They are not clipped."""
        return self._mapped("points", points, False)

    def box_in(self, map_size: Size, align_corners: bool = False) -> NDArray[np.float64]:
        """Return the whole image's box in a map that covers the result at another resolution.

        With `align_corners`, the centres of the map's corner pixels are those of the result's.
        """
        rows, columns = size_pair("map_size", map_size)
        if self.input_size is None or self.size is None:
            raise ValueError("box_in needs input_size and size, which px.placement fills in")
        half, (height, width) = 0.5 * flag("align_corners", align_corners), self.input_size
        zoom_x = (columns - 2 * half) / max(self.size[1] - 2 * half, 1)
        zoom_y = (rows - 2 * half) / max(self.size[0] - 2 * half, 1)
        table = self._table
        boxes = [
            ((x - half) * zoom_x + half, (y - half) * zoom_y + half,
             (x + scale_x * width - half) * zoom_x + half, (y + scale_y * height - half) * zoom_y + half)
            if scale_x else (0, 0, 0, 0)
            for scale_x, scale_y, x, y in table.reshape(4, -1).T.tolist()
        ]  # fmt: skip
        return np.array(boxes, np.float64).reshape(*table.shape[1:], 4)

    @property
    def _table(self) -> NDArray[np.float64]:
        """The scales and the offsets, of shape (4,) or (4, N)."""
        table = np.array(self._numbers(), np.float64)
        if table.ndim > 2:
            raise ValueError(f"a Placement's numbers must have at most one axis, got shape {table.shape[1:]}")
        return table

    def _mapped(self, name: str, values: ArrayLike, backwards: bool, bounds: Any = None) -> Coordinates:
        table = self._table
        result = as_coordinates(name, values, table.shape[1] if table.ndim == 2 else None, "boxes")
        _native.map_coordinates(result, 4 if name == "boxes" else 2, table, backwards, bounds)
        return result

    def _numbers(self) -> tuple[Any, ...]:
        return self.scale_x, self.scale_y, self.offset_x, self.offset_y

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Placement) and np.array_equal(self._numbers(), other._numbers())

    def __hash__(self) -> int:
        return hash(tuple(np.ravel(self._numbers()).tolist()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Placement, (*self._numbers(), self.input_size, self.size)

    def __repr__(self) -> str:
        # An array is shown as a list, since its own repr drops digits.
        values = [*(np.asarray(numbers).tolist() for numbers in self._numbers()), self.input_size, self.size]
        named = (f"{field.name}={value}" for field, value in zip(fields(self), values, strict=True))
        return f"Placement({', '.join(named)})"


# A camera loop asks for the same placement in every frame.
_known: "_native.Memo[Placement]" = _native.Memo(64)


def placement(
    input_size: Size | Frame | Picture,
    size: Size,
    fit: Fit | FitName,
    crop_fraction: float = 1,
    *,
    box: ArrayLike | None = None,
) -> Placement:
    """Say where `preprocess` or `resize` puts an image.

    Parameters
    ----------
    input_size : (int, int), picture or Frame
        The image's height and width. A picture is taken upright, as `preprocess` reads it.
    size, fit, crop_fraction, box
        Those that the operator was given.

    Returns
    -------
    Placement
    """
    arguments = size_of("input_size", input_size), size, fit, crop_fraction
    if box is None and type(crop_fraction) is int:  # A float may need a warning in every call.
        return _known.find(arguments) or _known.add(arguments, _placement(*arguments, None))
    return _placement(*arguments, box)


def _placement(input_size: Any, size: Size, fit: Any, crop_fraction: float, box: Any) -> Placement:
    height, width = image = size_pair("input_size", input_size)
    how = fitting(size, as_fit(fit), crop_fraction)
    warn_if_unused(fit, crop_fraction)
    if box is None:
        check_fits(how, "the image", image)
        resized, (top, left), size, _ = _native.place(how, height, width)
        return Placement(resized[1] / width, resized[0] / height, left, top, image, size)
    boxes = as_boxes("box", box)
    if how.multiple:
        _native.check_one_box(boxes)
    placed = [_native.place(how, height, width, one) for one in boxes.reshape(-1, 4)]
    places = np.reshape([one[:3] for one in placed], (-1, 3, 2))
    each = np.reshape([one[3] for one in placed], (-1, 4))
    lengths, corners = places[:, 0, ::-1], places[:, 1, ::-1]
    starts, ends = np.split(np.rint(each * SUBPIXELS) / SUBPIXELS, 2, 1)
    scale = lengths / np.where(lengths == 0, 1, ends - starts)
    numbers = np.hstack([scale, np.where(lengths == 0, 0, corners - starts * scale)])
    size = (int(places[0, 2, 0]), int(places[0, 2, 1])) if len(each) else how.size
    scale_x, scale_y, offset_x, offset_y = numbers.T if boxes.ndim == 2 else numbers[0].tolist()
    return Placement(scale_x, scale_y, offset_x, offset_y, image, size)
