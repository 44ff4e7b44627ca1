"""Turns each picture among a call's inputs into an array or a Frame. Other inputs are left as they are."""

from collections.abc import Sequence
from typing import Any

from .._core.plans import Pair
from .._core.tensor import TensorInfo
from .frame import WHITE, Frame, frame_of
from .readers import reader_of
from .stored import upright


def are_all_grey(images: Sequence[Any]) -> bool:
    """Whether no picture has colour or transparency, and no array or Frame beside them is RGB."""
    return all(
        reader.is_grey(x) if (reader := reader_of(x)) else getattr(x, "shape", ())[2:] != (3,) for x in images
    )


def shown(name: str, x: Any, keeps_grey: bool = False, has_scale: bool = False) -> Any:
    """A picture upright and in RGB, as `Frame.of` reads it, or with `keeps_grey` a grey one as HW.

    `has_scale` says that the caller gave a scale, which could be meant for either depth of a deep picture.
    """
    if (reader := reader_of(x)) is None:
        return x
    if keeps_grey and reader.is_grey(x):
        orientation = reader.orientation(x, name, {})
        return upright(reader.grey_samples(x), orientation)
    if has_scale and reader.is_deep_grey(x):
        raise ValueError(
            f"scale must be left out for {name}, whose grey of more than 8 bits is reduced to 8-bit RGB "
            "here: to scale those 8 bits, pass px.Frame.of(picture)"
        )
    return frame_of(name, x, WHITE, {}, may_share=True)


def shown_as(name: str, x: Any, info: TensorInfo, keeps_grey: bool = False, has_scale: bool = False) -> Any:
    """Like `shown`, but also checks that the picture suits an operator that was configured with `info`."""
    if reader_of(x) is None:
        return x
    image = shown(name, x, keeps_grey and info.shape[2:] != (3,), has_scale)
    if info.shape == (*image.shape, 1):
        return image[..., None]
    if image.shape != info.shape:
        raise ValueError(
            f"{name} must have shape {info.shape}, got a picture that is shown with shape {image.shape}: "
            "configure the operator with px.Frame.of(picture).info"
        )
    return image


def size_of(name: str, x: Any) -> Pair | Any:
    """Returns the upright height and width of a picture or a Frame, and anything else unchanged."""
    if (reader := reader_of(x)) is None:
        return x.size if isinstance(x, Frame) else x
    degrees, _ = reader.orientation(x, name, {})
    return (x.width, x.height) if degrees % 180 else (x.height, x.width)
