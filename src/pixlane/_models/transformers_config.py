"""Finds the processor that one of transformers' configs names, and reads its settings."""

import re
from collections.abc import Mapping
from typing import Any

from .._core.arguments import brief, refusal
from .batch import Layout
from .config_values import refuse_unknown, section
from .settings import Settings
from .table import COMMON, IMAGE_PROCESSORS, NOT_ABOUT_PIXELS, VIDEO_PROCESSORS, Model

TYPE_KEYS = ("image_processor_type", "feature_extractor_type")
VIDEO_TYPE_KEY = "video_processor_type"
# All that ViT's processor saved in transformers 4.5, when it was the only one and configs named no type.
_FIRST_VIT_KEYS = {"do_normalize", "do_resize", "image_mean", "image_std", "size"}


def read_images(config: Mapping[str, Any], like: str) -> tuple[Layout, dict[str, Any]]:
    """The model's layout, and the keywords of `preprocess` that filter and normalise its images."""
    if "image_processor" in config and not config.keys() & TYPE_KEYS:
        config = section(config, "image_processor")  # The rest of a processor_config.json is about text.
    name = _image_processor(config)
    return _read(f"{name}ImageProcessor", IMAGE_PROCESSORS[name], config, like)


def read_video(config: Mapping[str, Any], like: str) -> tuple[Layout, dict[str, Any]]:
    if "video_processor" in config and VIDEO_TYPE_KEY not in config:
        config = section(config, "video_processor")
    if config.get(VIDEO_TYPE_KEY) is None:
        raise ValueError(
            f"video needs a config with a {VIDEO_TYPE_KEY}, since videos have settings of their own: load "
            "video_preprocessor_config.json, or a processor_config.json that has a video_processor"
        )
    name = _named(config, VIDEO_TYPE_KEY, "VideoProcessor", "VideoProcessor", VIDEO_PROCESSORS)
    return _read(f"{name}VideoProcessor", VIDEO_PROCESSORS[name], config, like)


def is_only_for_video(config: Mapping[str, Any]) -> bool:
    keys = config.keys()
    return bool(keys & {VIDEO_TYPE_KEY, "video_processor"}) and not keys & {*TYPE_KEYS, "image_processor"}


def _read(owner: str, model: Model, config: Mapping[str, Any], like: str) -> tuple[Layout, dict[str, Any]]:
    defaults = COMMON | model.defaults
    refuse_unknown(config, {*defaults, *NOT_ABOUT_PIXELS}, owner)
    settings = Settings(owner, {**defaults, **config})
    return model.layout(settings), settings.pixel_options(model.only_like or like)


def _named(config: Mapping[str, Any], key: str, kind: str, endings: str, table: Mapping[str, Model]) -> str:
    name = config[key]
    if isinstance(name, str) and (match := re.fullmatch(rf"(\w+?)(?:{endings})", name)) and match[1] in table:
        return match[1]
    raise ValueError(refusal(key, f"the {kind} of one of {', '.join(table)}", name))


def _image_processor(config: Mapping[str, Any]) -> str:
    for key in TYPE_KEYS:
        if config.get(key) is not None:
            endings = "ImageProcessor(?:Fast|Pil)?|FeatureExtractor"
            return _named(config, key, "ImageProcessor", endings, IMAGE_PROCESSORS)
    if config.keys() == _FIRST_VIT_KEYS and isinstance(config["size"], int):
        return "ViT"
    raise ValueError(
        "config names no processor: add an image_processor_type, such as 'ViTImageProcessor', or give timm's "
        f"input_size or pretrained_cfg. It has the keys {brief(list(config))}"
    )
