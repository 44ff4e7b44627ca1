"""The options that choose a resampling filter, and their defaults."""

from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from .._core.arguments import choice, finite, flag, real, refusal
from .._core.plans import Filter

Interpolation: TypeAlias = Literal["nearest", "bilinear", "area", "bicubic", "lanczos"]
Sampling: TypeAlias = Literal["center", "top_left"]
Border: TypeAlias = Literal["replicate", "constant", "undefined", "exclude"]
Like: TypeAlias = Literal["opencv", "pillow", "pillow13", "pillow12", "torch"]

INTERPOLATIONS, SAMPLINGS, BORDERS, LIKES = map(get_args, (Interpolation, Sampling, Border, Like))


class Request(NamedTuple):
    """The caller's options, each valid by itself. None is an option left unset."""

    interpolation: str
    sampling: str | None
    align_corners: bool
    border: str | None
    border_value: float
    antialias: bool | None
    cubic_a: float | None
    like: str | None

    def with_defaults(self) -> Filter:
        sampling = "corners" if self.align_corners else self.sampling or "center"
        border = self.border or ("exclude" if self.antialias else "replicate")
        return Filter(
            self.interpolation,
            sampling,
            "replicate" if border == "undefined" else border,
            self.like,
            bool(self.antialias),
            self.border_value if border == "constant" else 0,
            self.cubic_a if self.cubic_a is not None else -0.5 if self.antialias else -0.75,
        )


def checked_request(
    interpolation: Any,
    sampling: Any = None,
    align_corners: Any = False,
    border: Any = None,
    border_value: Any = 0,
    antialias: Any = None,
    cubic_a: Any = None,
    like: Any = None,
    likes: tuple[str, ...] = LIKES,
) -> Request:
    request = Request(
        choice("interpolation", interpolation, INTERPOLATIONS),
        None if sampling is None else choice("sampling", sampling, SAMPLINGS),
        flag("align_corners", align_corners),
        None if border is None else choice("border", border, BORDERS),
        real("border_value", border_value),
        None if antialias is None else flag("antialias", antialias),
        None if cubic_a is None else finite("cubic_a", cubic_a),
        None if like is None else choice("like", like, likes),
    )
    if request.align_corners and request.sampling == "center":
        raise ValueError(refusal("sampling", "'top_left' or None with align_corners", sampling))
    if request.cubic_a is not None and not -1 <= request.cubic_a <= 0:
        raise ValueError(refusal("cubic_a", "from -1 to 0", cubic_a))
    return request
