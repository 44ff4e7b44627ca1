"""The images of one call to a processor, and the steps that every model's layout is made of."""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import LONGEST_SIDE, refusal
from .._core.arrays import as_host_array
from .._core.dtypes import UINT8, DType
from .._core.plans import Pair
from .._frames.frame import Frame
from .._frames.pictures import shown
from .._resample.fit import Fit
from .._resample.normalisation import advice_for
from .._resample.preprocess import preprocess

Image: TypeAlias = NDArray[np.uint8] | Frame
Outputs: TypeAlias = dict[str, NDArray[Any]]
Geometry: TypeAlias = tuple[Pair, Fit]

_CACHE_LINE = 64


class Layout:
    """How a model's inputs are made of images. A subclass reads its settings when it is made."""

    def __call__(self, batch: "Batch") -> Outputs:
        raise NotImplementedError

    def geometry(self) -> Geometry:
        """The size and the fit with which `preprocess` alone makes the pixels, or else a ValueError."""
        raise ValueError("its result has no fixed size")


class Batch:
    """Images in the model's channels, with the options of `preprocess` that filter and normalise them."""

    def __init__(self, name: str, images: Any, options: dict[str, Any], dtype: DType) -> None:
        self.options, self.dtype, self.channels = options, dtype, len(options["mean"])
        groups = _groups(name, images)
        self.group_lengths = [len(group) for group in groups]
        self.names = [name for group in groups for name, _ in group]
        self.images = [_as_image(name, x, self.channels) for group in groups for name, x in group]
        if not self.images:
            raise ValueError(refusal(name, "at least one image", images))
        self.sizes: list[Pair] = [(image.shape[0], image.shape[1]) for image in self.images]

    def sizes_by(self, rule: Callable[[int, int], Pair]) -> list[Pair]:
        """Applies a size rule to each image. A rule refuses one with a ValueError that gives the reason."""
        return [self.size_by(rule, at) for at in range(len(self.images))]

    def size_by(self, rule: Callable[[int, int], Pair], at: int) -> Pair:
        try:
            size = rule(*self.sizes[at])
            if not 0 < min(size) <= max(size) <= LONGEST_SIDE:
                raise ValueError(f"it would be resized to {size}")
        except ValueError as reason:
            raise ValueError(
                f"{self.names[at]}, of size {self.sizes[at]}, is refused by the model's rule: {reason}"
            ) from None
        return size

    def check_alike(self, sizes: Any, what: str, start: int = 0) -> None:
        """Refuses results that cannot be stacked. `sizes` are those of the images from `start` on."""
        for at, size in enumerate(sizes):
            if size != sizes[0]:
                first, other = self.names[start], self.names[start + at]
                raise ValueError(f"{what}, got {sizes[0]} for {first} and {size} for {other}")

    def new(self, *shape: int) -> NDArray[Any]:
        """An empty result. Like those of `preprocess`, it starts on a cache line, for whole vector stores."""
        nbytes = math.prod(shape) * self.dtype.itemsize
        room = np.empty(nbytes + _CACHE_LINE, UINT8)
        start = -room.ctypes.data % _CACHE_LINE
        return room[start : start + nbytes].view(self.dtype).reshape(shape)

    def write(
        self, images: Any, size: Pair, out: NDArray[Any] | None = None, **keywords: Any
    ) -> NDArray[Any]:
        """Resizes and normalises an image, or a list of them."""
        result: NDArray[Any] = preprocess(images, size, dtype=self.dtype, out=out, **self.options, **keywords)
        return result

    def resized(self, image: Image, size: Pair) -> Image:
        """The image at another size and still in bytes, for models that resize more than once."""
        if image.shape[:2] == size:
            return image
        keywords = {key: self.options[key] for key in ("interpolation", "antialias", "like")}
        result: Image = preprocess(image, size, dtype=UINT8, out_layout="NHWC", **keywords)[0]
        return result

    def on_square(self, image: Image, colour: list[int]) -> Image:
        """The image, unchanged, in the middle of a square of that colour."""
        height, width = size = image.shape[0], image.shape[1]
        if height == width:
            return image
        side = max(size)
        fit = Fit.exact(size, ((side - height) // 2, (side - width) // 2))
        result: Image = preprocess(
            image, (side, side), fit=fit, pad_value=colour, dtype=UINT8, out_layout="NHWC"
        )[0]
        return result


def integers(values: Any) -> NDArray[np.int64]:
    return np.array(values, np.int64)


def spans(lengths: list[int]) -> Iterator[slice]:
    """Consecutive slices of those lengths."""
    end = 0
    for length in lengths:
        yield slice(end, end := end + length)


def _is_several(x: Any) -> bool:
    return isinstance(x, list | tuple) or getattr(x, "ndim", None) == 4


def _groups(name: str, images: Any) -> list[list[tuple[str, Any]]]:
    """Each image with its name. A list of lists has a group for each prompt or video, and the rest is one."""
    if not _is_several(images):
        return [[(name, images)]]
    if len(images) and all(map(_is_several, images)):
        return [[(f"{name}[{i}][{j}]", x) for j, x in enumerate(group)] for i, group in enumerate(images)]
    return [[(f"{name}[{i}]", x) for i, x in enumerate(images)]]


def _as_image(name: str, x: Any, channels: int) -> Image:
    image = shown(name, x)
    if isinstance(image, Frame):
        if image.info.to == "bgr":
            raise ValueError(f"{name} must be a Frame with to='rgb', as the model takes, got to='bgr'")
        if image.shape[2] == channels:
            return image
    array = as_host_array(name, image)
    if array.dtype != UINT8:
        raise TypeError(f"{name} must be a picture, a Frame or an array of uint8, got {array.dtype}")
    if array.ndim == 2:
        array = array[..., None]
    elif array.ndim == 3 and array.shape[0] in (1, 3) and array.shape[2] not in (1, 3, 4):
        array = array.transpose(1, 2, 0)  # It can only be CHW, as torchvision decodes images.
    if array.ndim != 3 or array.shape[2] not in (1, 3) or not array.size:
        advice = advice_for(4) if array.shape[2:] == (4,) else ""
        raise ValueError(f"{name} must be an RGB or grey image, got the shape {array.shape}{advice}")
    if array.shape[2] == channels:
        return array
    return Frame(array, "gray") if channels == 3 else Frame(array, "rgb", to="gray")
