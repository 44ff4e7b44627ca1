"""Reads a timm config, as `resolve_data_config` and `create_transform` do for inference."""

from collections.abc import Mapping
from typing import Any

from .._core.arguments import choice, pair, refusal, whole
from .._resample.fit import Fit
from .config_values import before_crop, mean_and_std, refuse_unknown, section

_DEFAULTS = {
    "input_size": (3, 224, 224),
    "interpolation": "bicubic",
    "crop_pct": 0.875,
    "crop_mode": "center",
    "mean": (0.485, 0.456, 0.406),
    "std": (0.229, 0.224, 0.225),
}
_FILTERS = {name: name for name in ("nearest", "bilinear", "bicubic", "lanczos")} | {"box": "area"}
# Keys that describe the network, its labels or its source. timm uses the test_ ones only on request.
_ABOUT_THE_MODEL = {
    "architecture", "classifier", "custom_load", "description", "file", "first_conv", "fixed_input_size",
    "global_pool", "hf_hub_filename", "hf_hub_id", "label_descriptions", "label_names", "label_offset",
    "labels", "license", "min_input_size", "notes", "num_classes", "num_features", "origin_url", "paper_ids",
    "paper_name", "pool_size", "source", "state_dict", "tag", "test_crop_pct", "test_input_size",
    "test_pool_size", "url",
}  # fmt: skip


def options(config: Mapping[str, Any], like: str) -> dict[str, Any]:
    if like == "torch":
        raise ValueError(refusal("like", "one of Pillow's for timm, which resizes with Pillow", like))
    model_args: Mapping[str, Any] = {}
    if "pretrained_cfg" in config:
        refuse_unknown(
            config, {"pretrained_cfg", "model_args", *_ABOUT_THE_MODEL}, "timm, beside pretrained_cfg"
        )
        if config.get("model_args") is not None:
            model_args = section(config, "model_args")
        config = section(config, "pretrained_cfg")
    refuse_unknown(config, {*_DEFAULTS, *_ABOUT_THE_MODEL}, "timm's pretrained_cfg")
    settings = _DEFAULTS | {key: value for key, value in config.items() if value is not None}
    channels, size = _input_size(settings["input_size"], model_args)
    for key in ("mean", "std"):
        if not isinstance(settings[key], list | tuple):  # timm would take a bare 0 for no setting
            raise ValueError(refusal(key, "a list", settings[key]))
    return {
        "size": size,
        "fit": _fit(size, settings["crop_pct"], settings["crop_mode"]),
        "interpolation": _FILTERS[choice("interpolation", settings["interpolation"], list(_FILTERS))],
        "like": like,
        "scale": 1 / 255,
        **mean_and_std(settings, "mean", "std", channels),
    }


def _input_size(value: object, model_args: Mapping[str, Any]) -> tuple[int, tuple[int, int]]:
    if not isinstance(value, list | tuple) or len(value) != 3:
        raise ValueError(refusal("input_size", "(channels, height, width)", value))
    channels = whole("the channels of input_size", value[0], most=4)
    size = pair("input_size", value[1:], whole)
    # Which of the two wins depends on the model, and on timm's release.
    for key, stated in (("in_chans", (channels, channels)), ("img_size", size)):
        if model_args.get(key) is not None and pair(f"{key} in model_args", model_args[key], whole) != stated:
            raise ValueError(refusal(f"{key} in model_args", f"that of input_size {value}", model_args[key]))
    return channels, size


def _fit(size: tuple[int, int], crop_pct: object, crop_mode: object) -> Fit:
    mode = choice("crop_mode", crop_mode, ("center", "squash", "border"))
    cover = before_crop(size[0], crop_pct), before_crop(size[1], crop_pct)
    if mode == "squash":
        return Fit("stretch", cover=cover)
    if mode == "center" and size[0] == size[1]:
        return Fit("crop", cover=cover)
    raise ValueError(
        f"crop_mode {mode!r} with an input_size of {size[0]}x{size[1]} cannot be reproduced for every image, "
        "since timm rounds the resized sides in float64: give them for each image with Fit.exact"
    )
