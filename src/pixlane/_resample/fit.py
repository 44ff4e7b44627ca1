"""How an image is fitted to a size. csrc/resample/geometry.c has the formulas."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from .. import _native
from .._core.arguments import (
    LONGEST_SIDE,
    Size,
    Wholes,
    choice,
    flag,
    is_sequence,
    pair,
    real,
    refusal,
    size_pair,
    warn,
    whole,
)
from .._core.plans import Fitting, Pair

FitName: TypeAlias = Literal["stretch", "letterbox", "crop"]
Anchor: TypeAlias = Literal["center", "center_floor", "top_left"]
FITS: tuple[FitName, ...] = get_args(FitName)


@dataclass(frozen=True, init=False)
class Fit:
    """How an image is fitted to a size. A bare name stands for a `Fit` of that name.

    Parameters
    ----------
    name : {"stretch", "letterbox", "crop", "exact"}
        Stretch ignores the aspect ratio. Letterbox fits the whole image in, and pads the rest. Crop covers
        the result, and cuts off the rest. Exact needs `cover` and `corner`, and is what `Fit.exact` makes.
    anchor : {"center", "center_floor", "top_left"}
        Of an excess ``d``, center cuts ``round(d / 2)`` off the start, as torchvision and timm do, and
        center_floor ``d // 2``, as transformers does. Both put ``d // 2`` of any padding first.
    multiple : int, optional
        A letterbox pads each side only to the next multiple of this, so it may be smaller than `size`.
    cover : int or (int, int), optional
        The size that a crop covers, or that a stretch is stretched to, before `size` is cut out.
    grow : bool
        If false, a letterbox never enlarges.
    corner : (int, int), optional
        Where an exact fit puts the resized image in the result, as ``(y, x)``.
    """

    name: str
    anchor: Anchor
    multiple: int | None
    cover: Pair | None
    grow: bool
    corner: Pair | None

    def __init__(
        self,
        name: FitName | Literal["exact"],
        *,
        anchor: Anchor = "center",
        multiple: int | None = None,
        cover: Wholes | None = None,
        grow: bool = True,
        corner: Size | None = None,
    ) -> None:
        is_exact = isinstance(name, str) and name == "exact" and cover is not None and corner is not None
        vars(self).update(
            name="exact" if is_exact else choice("fit", name, FITS),
            anchor=choice("anchor", anchor, get_args(Anchor)),
            multiple=None if multiple is None else whole("multiple", multiple),
            cover=None if cover is None else pair("cover", cover, whole),
            grow=flag("grow", grow),
            corner=None if corner is None else _as_corner(corner),
        )
        unused = {
            "anchor": (is_exact or (name == "stretch" and cover is None)) and anchor != "center",
            "multiple": name != "letterbox" and multiple is not None,
            "cover": name == "letterbox" and cover is not None,
            "grow": name != "letterbox" and not grow,
            "corner": not is_exact and corner is not None,
        }
        for keyword in filter(unused.get, unused):
            raise ValueError(f"{keyword} means nothing for Fit({name!r}), got {getattr(self, keyword)!r}")

    @classmethod
    def exact(cls, resized: Size, corner: Size = (0, 0)) -> "Fit":
        """Resize to `resized`, with its corner at ``(y, x)`` of the result. A negative corner cuts."""
        return cls("exact", cover=size_pair("resized", resized), corner=_as_corner(corner))


def _as_corner(corner: Any) -> Pair:
    if not is_sequence(corner):
        raise TypeError(refusal("corner", "a (y, x) pair", corner))
    return pair("corner", corner, lambda name, n: whole(name, n, -LONGEST_SIDE))


def as_fit(fit: Any) -> Fit:
    return fit if isinstance(fit, Fit) else Fit(fit)


def may_pad(fit: Fit) -> bool:
    return fit.name in ("letterbox", "exact")


def fitting(size: Any, fit: Fit, crop_fraction: Any = 1) -> Fitting:
    size, fraction = size_pair("size", size), real("crop_fraction", crop_fraction)
    if not max(size) / LONGEST_SIDE <= fraction <= 1:
        raise ValueError(
            refusal("crop_fraction", f"at most 1, and at least size / {LONGEST_SIDE}", crop_fraction)
        )
    if fit.corner and fit.cover:
        return Fitting("stretch", size, fit.cover, "corner", fit.corner)
    if fit.cover and fraction != 1:
        raise ValueError(f"give one of cover and crop_fraction, got {fit.cover} and {crop_fraction}")
    if fit.cover and (fit.cover[0] < size[0] or fit.cover[1] < size[1]):
        raise ValueError(refusal("cover", f"at least size, {size}", fit.cover))
    if fit.multiple and (size[0] % fit.multiple or size[1] % fit.multiple):
        raise ValueError(refusal("size", f"a multiple of {fit.multiple}, as the fit's multiple says", size))
    fraction = fraction if fit.name == "crop" else 1
    cover = fit.cover or (math.floor(size[0] / fraction), math.floor(size[1] / fraction))
    anchor = "corner" if fit.anchor == "top_left" else fit.anchor
    return Fitting(fit.name, size, cover, anchor, (0, 0), fit.multiple or 0, fit.grow)


def warn_if_unused(fit: object, crop_fraction: object) -> None:
    if (name := as_fit(fit).name) != "crop" and 0 < real("crop_fraction", crop_fraction) < 1:
        warn(f"crop_fraction is ignored with fit={name!r}: pass fit='crop' to use it")


def longest_free_side(how: Fitting) -> int:
    """Returns the longest side up to which one plan serves all images, or 0 if each size needs its own.

    Such images need no `check_fits`, and all give a result of the same size.
    """
    return 0 if how.multiple else LONGEST_SIDE // max(how.cover) if how.name == "crop" else LONGEST_SIDE


def check_fits(how: Fitting, name: str, size: Pair) -> None:
    if how.name == "crop" and not _native.place(how, *size)[0][0]:
        raise ValueError(f"fit='crop' would resize {name}, of size {size}, past a side of {LONGEST_SIDE}")
