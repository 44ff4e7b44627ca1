"""Checks for the settings that the configs of transformers and timm have in common."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from .._core.arguments import LONGEST_SIDE, brief, real, refusal

# Keeps every product and quotient of scale, mean and std within float32.
_LARGEST = 1e9


def refuse_unknown(config: Mapping[str, Any], known: Collection[str], owner: str) -> None:
    if unknown := [key for key in config if key not in known]:
        raise ValueError(
            f"unknown settings for {owner}: {', '.join(map(brief, unknown))}. "
            "Remove them if they do not change the pixels"
        )


def section(config: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    if not isinstance(inner := config[key], Mapping):
        raise ValueError(refusal(key, "a dict", inner))
    return inner


def positive(name: str, value: object) -> float:
    if not 1 / _LARGEST <= (number := real(name, value)) <= _LARGEST:
        raise ValueError(refusal(name, f"from {1 / _LARGEST:g} to {_LARGEST:g}", value))
    return number


def mean_and_std(
    config: Mapping[str, Any], mean_key: str, std_key: str, channels: int
) -> dict[str, tuple[float, ...]]:
    """Returns a mean and a std for every channel.

    A single number is repeated, so that `preprocess` refuses other numbers of channels for a colour model.
    """

    def spread(key: str) -> list[Any]:
        values = list(config[key]) if isinstance(config[key], list | tuple) else [config[key]]
        if len(values) not in (1, channels):
            raise ValueError(refusal(key, f"one number, or one for each of {channels} channels", config[key]))
        return values * (channels // len(values))

    mean = tuple(real(mean_key, value) for value in spread(mean_key))
    if not all(abs(value) <= _LARGEST for value in mean):
        raise ValueError(refusal(mean_key, f"within ±{_LARGEST:g}", config[mean_key]))
    return {"mean": mean, "std": tuple(positive(std_key, value) for value in spread(std_key))}


def before_crop(side: int, crop_pct: object) -> int:
    """Returns the length that a side is resized to, before a crop keeps `crop_pct` of it."""
    if not side / LONGEST_SIDE <= (fraction := real("crop_pct", crop_pct)) <= 1:
        raise ValueError(refusal("crop_pct", f"at most 1, and at least size / {LONGEST_SIDE}", crop_pct))
    return math.floor(side / fraction)
