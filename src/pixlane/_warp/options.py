"""What `warp` shares with `preprocess`, when that is given a transform."""

from typing import Any, Literal, TypeAlias, get_args

from .._core.arguments import choice, refusal
from .._core.plans import Data, Filter, Ranks
from .._native import StoredTransform

WarpInterpolation: TypeAlias = Literal["nearest", "bilinear", "bicubic"]
WarpBorder: TypeAlias = Literal["constant", "replicate"]


def warp_filter(interpolation: Any, border: Any) -> Filter:
    return Filter(
        choice("interpolation", interpolation, get_args(WarpInterpolation)),
        border=choice("border", border, get_args(WarpBorder)),
    )


def transform_data(transform: Any) -> Data:
    """The data of a call with a transform. The place of the boxes stays empty."""
    if not isinstance(transform, StoredTransform):
        raise TypeError(refusal("transform", "a Transform, such as Transform.from_matrix(matrix)", transform))
    return None, transform


def preprocess_data(transform: Any, box: Any) -> Data:
    """The data of a call to `preprocess` that has a transform or a border."""
    if transform is None:
        raise ValueError("border needs transform, got transform=None")
    if box is not None:
        raise ValueError("give one of box and transform, got both")
    return transform_data(transform)


def has_transform(ranks: Ranks) -> bool:
    return len(ranks) == 2


def has_transform_list(ranks: Ranks) -> bool:
    """Whether calls bring a transform for each item of their result, as opposed to one for all."""
    return ranks[1:] == (1,)
