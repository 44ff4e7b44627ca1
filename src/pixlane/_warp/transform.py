"""Transform: where each pixel of a warp's result lies in the source."""

from __future__ import annotations

import functools
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._core.arguments import Size, flag, refusal
from .._core.dtypes import FLOAT32, FLOAT64
from .._core.plans import Fitting
from .._core.tensor import Images, trusted_info
from .._resample.boxes import Coordinates, as_coordinates, as_reals
from .._resample.fit import Fit, FitName, as_fit, check_fits, fitting

# A camera loop names the same size and fit in every frame.
_fittings: _native.Memo[Fitting] = _native.Memo(64)


def _fitting(size: Any, fit: Any) -> Fitting:
    if how := _fittings.find((size, fit)):
        return how
    if (how := fitting(size, as_fit(fit))).multiple:
        raise ValueError(refusal("fit", "without multiple, since a transform is made for one size", fit))
    return _fittings.add((size, fit), how)


def _as_items(name: str, values: Any, allowed: str, *shapes: tuple[int, ...]) -> NDArray[np.float64]:
    """A dense copy of one item that has any of the shapes, or of N such items."""
    items = as_reals(name, values).astype(FLOAT64, order="C")
    if (shape := items.shape) in shapes or shape[1:] in shapes:
        return items
    if shape == (0,):
        return items.reshape(0, *shapes[0])
    raise ValueError(f"{name} must be {allowed}, or N of those, got shape {shape}")


class Transform(_native.StoredTransform):
    """Says where each pixel of a warp's result lies in the source. Its class methods make one.

    Matrices and maps follow OpenCV, where pixel ``i`` has its centre at ``i``. Points, corners and boxes
    follow `box`, where it is at ``i + 0.5``.

    A leading axis of N makes a batch of N transforms. NaN and infinity are refused, except in maps. An item
    that is singular, such as a flat quad, gives padding alone. A transform is immutable and can be pickled.
    """

    __slots__ = ()

    def __init__(self, *arguments: NoReturn, **options: NoReturn) -> None:
        raise TypeError(
            "a Transform is made by from_matrix, from_quads, from_rotated, from_points or from_maps"
        )

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, *, inverse: bool = False) -> Self:
        """From a (2, 3) or (3, 3) matrix, as ``cv2.warpAffine`` and ``cv2.warpPerspective`` take it.

        It maps the source to the result or, with `inverse`, the result to the source.
        """
        matrix = _as_items("matrix", matrix, "of shape (2, 3) or (3, 3)", (3, 3), (2, 3))
        return _native.transform_from_matrix(cls, matrix, inverse is not False and flag("inverse", inverse))

    @classmethod
    def from_quads(cls, corners: ArrayLike, size: Size, fit: Fit | FitName = "stretch") -> Self:
        """From the four (x, y) that go to the result's top left, top right, bottom right and bottom left.

        For `fit`, a quad counts as a box whose sides are the longer of its opposite sides. One that is not
        convex gives padding.
        """
        corners = _as_items("corners", corners, "four (x, y), of shape (4, 2)", (4, 2))
        return _native.transform_from_quads(cls, corners, _fitting(size, fit), fit)

    @classmethod
    def from_rotated(cls, boxes: ArrayLike, size: Size, fit: Fit | FitName = "stretch") -> Self:
        """From a turned box: its centre's x and y, its width, its height, and degrees clockwise on screen."""
        boxes = _as_items("boxes", boxes, "(x, y, width, height, degrees)", (5,))
        return _native.transform_from_rotated(cls, boxes, _fitting(size, fit), fit)

    @classmethod
    def from_points(cls, points: ArrayLike, template: ArrayLike) -> Self:
        """From the turn, scale and shift that bring K (x, y) of the source closest to K of the result.

        The fit is by least squares, and never mirrors. N sets of points share a template, or each have one.
        """
        template = as_reals("template", template).astype(FLOAT64, order="C")
        shape = template.shape[-2:]
        if not 1 < template.ndim < 4 or shape[0] < 2 or shape[1] != 2:
            raise ValueError(
                f"template must be two or more (x, y), or N of those, got shape {template.shape}"
            )
        points = _as_items("points", points, "an (x, y) for each of the template's", shape)
        if template.ndim == 3 and points.ndim == 2:
            points = np.broadcast_to(points, template.shape).copy()
        elif template.ndim == 3 and len(points) != len(template):
            raise ValueError(
                f"template must be a single one, or one for each of {len(points)} sets of points, "
                f"got {len(template)}"
            )
        return _native.transform_from_points(cls, points, template)

    @classmethod
    def from_maps(
        cls, x: ArrayLike, y: ArrayLike, size: Size | None = None, fit: Fit | FitName = "stretch"
    ) -> Self:
        """From the source's x and y for each pixel of the result, as ``cv2.remap`` takes them.

        With `size`, the maps are resampled and fitted to it, as their result would be. An entry that is NaN
        or infinite gives padding. Maps take time to prepare, so make the transform once.
        """
        x, y = as_reals("x", x), as_reals("y", y)
        if x.ndim != 2 or x.shape != y.shape:
            advice = ": ask OpenCV for maps of type CV_32FC1" * (x.ndim == 3)
            raise ValueError(f"x and y must have one shape (h, w), got {x.shape} and {y.shape}{advice}")
        dtype = FLOAT32 if x.dtype.char == y.dtype.char == "f" else FLOAT64
        map_size = Images("x", trusted_info(x.shape, dtype, "HW", None)).size
        if size is None and as_fit(fit) != Fit("stretch"):
            raise ValueError(f"fit needs size, got fit={fit!r} alone")
        if how := None if size is None else _fitting(size, fit):
            check_fits(how, "the maps", map_size)
        return _native.transform_from_maps(cls, np.require(x, dtype, "A"), np.require(y, dtype, "A"), how)

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The (3, 3) or (N, 3, 3) matrix from source to result, for OpenCV. It is zero if there is none."""
        self._refuse_maps("matrix")
        matrices = _native.matrices_of(self)
        return matrices.reshape(3, 3) if self._items is None else matrices

    def inverse(self) -> Self:
        """Return the transform that maps a result back to the source's place, at any size."""
        self._refuse_maps("inverse")
        return _native.inverse_transform(self)

    def points_to_input(self, points: ArrayLike) -> Coordinates:
        """Map ``(x, y)`` points in the result back to the source.

        Item ``i`` of `points` goes with transform ``i``. Further columns, such as a score, pass through.
        """
        return self._moved(points, True)

    def points_to_output(self, points: ArrayLike) -> Coordinates:
        """Map ``(x, y)`` points in the source to the result, in the same way."""
        self._refuse_maps("points_to_output")
        return self._moved(points, False)

    def _moved(self, points: ArrayLike, backwards: bool) -> Coordinates:
        result = as_coordinates("points", points, self._items, "transforms")
        _native.transform_points(self, result, backwards)
        return result

    def _refuse_maps(self, name: str) -> None:
        if self._has_maps:
            raise ValueError(f"a Transform that was made from maps has no {name}, only points_to_input")

    def __reduce__(self) -> tuple[Any, ...]:
        name, *arguments = self._made_by
        if name == "inverse":
            return arguments[0].inverse, ()
        if name == "from_matrix":
            return functools.partial(self.from_matrix, inverse=arguments[1]), (arguments[0],)
        if name == "from_maps":  # Only the fitted maps are kept, since the given ones may be far larger.
            x, y, corner = _native.maps_of(self)
            return self.from_maps, (x, y, self._size, Fit.exact(x.shape, corner))
        return getattr(self, name), tuple(arguments)

    def __repr__(self) -> str:
        batch = "" if self._items is None else f", a batch of {self._items}"
        size = f", for size {self._size}" if self._size else ""
        return f"<Transform by {self._made_by[0]}{batch}{size}>"
