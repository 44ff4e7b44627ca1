"""Reads an image processor's config, as transformers 5 does."""

import re
from collections.abc import Mapping
from typing import Any

from .._core.arguments import brief, choice, flag, is_sequence, pair, refusal, whole
from .._core.plans import Pair
from .._resample.fit import Fit
from .config_values import before_crop, mean_and_std, positive, refuse_unknown, section

_NEAREST, _LANCZOS, _BILINEAR, _BICUBIC, _BOX = range(5)  # Pillow's numbers
_TORCH_FILTERS = {_LANCZOS: "lanczos", _BILINEAR: "bilinear", _BICUBIC: "bicubic"}
_PILLOW_FILTERS = {_NEAREST: "nearest", **_TORCH_FILTERS, _BOX: "area"}

_COMMON = {
    "do_resize": True,
    "default_to_square": True,
    "resample": _BILINEAR,
    "do_center_crop": False,
    "crop_size": None,
    "do_rescale": True,
    "rescale_factor": 1 / 255,
    "do_normalize": True,
    "image_mean": (0.5, 0.5, 0.5),
    "image_std": (0.5, 0.5, 0.5),
    "do_convert_rgb": False,
    "do_pad": False,
    "pad_size": None,
    "data_format": None,
    "input_data_format": None,
}
_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
_MOBILENET = {
    "size": {"shortest_edge": 256},
    "default_to_square": False,
    "do_center_crop": True,
    "crop_size": 224,
}
_BIT = _MOBILENET | {
    "size": {"shortest_edge": 224},
    "resample": _BICUBIC,
    "image_mean": (0.48145466, 0.4578275, 0.40821073),
    "image_std": (0.26862954, 0.26130258, 0.27577711),
    "do_convert_rgb": True,
}
# Each processor's defaults, where they are not the common ones.
_PROCESSORS: dict[str, dict[str, Any]] = {
    "Beit": {"size": (224, 224), "resample": _BICUBIC, "crop_size": 224},
    "Bit": _BIT,
    "CLIP": _BIT | {"use_square_size": False},
    "ConvNext": {
        "size": {"shortest_edge": 384},
        "default_to_square": False,
        "resample": _BICUBIC,
        "crop_pct": 0.875,
    },
    "DeiT": {"size": (256, 256), "resample": _BICUBIC, "do_center_crop": True, "crop_size": 224},
    "MobileNetV1": _MOBILENET,
    "MobileNetV2": _MOBILENET,
    "RTDetr": {"size": (640, 640), "default_to_square": False, "do_normalize": False, **_IMAGENET},
    "Segformer": {"size": (512, 512), **_IMAGENET},
    "Siglip": {"size": (224, 224), "default_to_square": False, "resample": _BICUBIC, "do_convert_rgb": True},
    "ViT": {"size": (224, 224)},
}
# ConvNext has a crop of its own, and the other two ignore the setting.
_WITHOUT_CENTER_CROP = ("ConvNext", "RTDetr", "Segformer")
_CONVNEXT_STRETCHES_FROM = 384

TYPE_KEYS = ("image_processor_type", "feature_extractor_type")
_NOT_ABOUT_PIXELS = {
    *TYPE_KEYS, "_processor_class", "_valid_processor_keys", "device", "disable_grouping",
    "do_convert_annotations", "do_reduce_labels", "format", "image_seq_length", "processor_class",
    "reduce_labels", "return_segmentation_masks", "return_tensors",
}  # fmt: skip
# All that ViT's processor saved in transformers 4.5, when it was the only one and configs named no type.
_FIRST_VIT_KEYS = {"do_normalize", "do_resize", "image_mean", "image_std", "size"}


def options(config: Mapping[str, Any], like: str) -> dict[str, Any]:
    if "image_processor" in config and not config.keys() & TYPE_KEYS:
        config = section(config, "image_processor")  # the rest of a processor_config.json is about text
    processor = _processor(config)
    defaults = _COMMON | _PROCESSORS[processor]
    refuse_unknown(config, {*defaults, *_NOT_ABOUT_PIXELS}, f"{processor}ImageProcessor")
    settings = {**defaults, **config}
    for key, allowed in (("data_format", "channels_first"), ("input_data_format", "channels_last")):
        if settings[key] is not None:
            choice(key, settings[key], [allowed])
    # transformers reads these even where they are switched off.
    sides = {key: _sides(settings, key) for key in ("crop_size", "pad_size") if settings[key] is not None}
    size, fit = _geometry(processor, settings)
    if _is_on(settings, "do_pad") and sides.get("pad_size", size) != size:
        raise ValueError(refusal("pad_size", f"null, or the result's size {size}", settings["pad_size"]))
    return {
        "size": size,
        "fit": fit,
        "interpolation": _filter(settings["resample"], like),
        "scale": positive("rescale_factor", settings["rescale_factor"])
        if _is_on(settings, "do_rescale")
        else 1.0,
        **_normalisation(settings),
    }


def _processor(config: Mapping[str, Any]) -> str:
    for key in TYPE_KEYS:
        if (name := config.get(key)) is not None:
            spelling = r"(\w+?)(?:ImageProcessor(?:Fast|Pil)?|FeatureExtractor)"
            if isinstance(name, str) and (match := re.fullmatch(spelling, name)) and match[1] in _PROCESSORS:
                return match[1]
            raise ValueError(refusal(key, f"the ImageProcessor of one of {', '.join(_PROCESSORS)}", name))
    if config.keys() == _FIRST_VIT_KEYS and isinstance(config["size"], int):
        return "ViT"
    raise ValueError(
        "config must have an image_processor_type, such as 'ViTImageProcessor', or timm's input_size or "
        f"pretrained_cfg, got the keys {brief(list(config))}"
    )


def _is_on(settings: Mapping[str, Any], key: str) -> bool:
    """Null means off, whatever the default."""
    return settings.get(key) is not None and flag(key, settings[key])


def _sides(settings: Mapping[str, Any], key: str) -> Pair:
    if not isinstance(value := settings[key], Mapping):
        return pair(key, value, whole)
    if value.keys() != {"height", "width"}:
        alternative = ", or a shortest_edge alone" if key == "size" else ""
        raise ValueError(refusal(key, f"a height and a width{alternative}", value))
    return whole(f"the height of {key}", value["height"]), whole(f"the width of {key}", value["width"])


def _shortest_edge(settings: Mapping[str, Any]) -> int | None:
    if isinstance(size := settings["size"], Mapping):
        return (
            whole("the shortest_edge of size", size["shortest_edge"])
            if size.keys() == {"shortest_edge"}
            else None
        )
    return (
        None
        if isinstance(size, list | tuple) or _is_on(settings, "default_to_square")
        else whole("size", size)
    )


def _geometry(processor: str, settings: Mapping[str, Any]) -> tuple[Pair, Fit]:
    crops, edge = _is_on(settings, "do_center_crop"), _shortest_edge(settings)
    if not _is_on(settings, "do_resize"):
        raise ValueError(refusal("do_resize", "true, since preprocess always resizes", settings["do_resize"]))
    if _is_on(settings, "use_square_size"):
        raise ValueError("use_square_size differs between releases: give size a height and a width instead")
    if crops and processor in _WITHOUT_CENTER_CROP:
        raise ValueError(refusal("do_center_crop", f"false for {processor}ImageProcessor", True))
    if processor == "ConvNext":
        if edge is None:
            raise ValueError(refusal("size", "a shortest_edge for ConvNextImageProcessor", settings["size"]))
        if edge >= _CONVNEXT_STRETCHES_FROM:
            return (edge, edge), Fit("stretch")
        return (edge, edge), Fit("crop", anchor="center_floor", cover=before_crop(edge, settings["crop_pct"]))
    if edge and not crops:
        raise ValueError(
            f"size {brief(settings['size'])} keeps the aspect ratio in {processor}ImageProcessor, so without "
            "do_center_crop the result has no fixed size"
        )
    cover = (edge, edge) if edge else _sides(settings, "size")
    if not crops:
        return cover, Fit("stretch")
    size = _sides(settings, "crop_size")
    if size[0] > cover[0] or size[1] > cover[1]:
        raise ValueError(
            refusal("crop_size", f"within size {brief(settings['size'])}", settings["crop_size"])
        )
    return size, Fit("crop" if edge else "stretch", anchor="center_floor", cover=cover)


def _filter(resample: object, like: str) -> str:
    filters = _TORCH_FILTERS if like == "torch" else _PILLOW_FILTERS
    if (number := whole("resample", resample, 0)) not in filters:
        allowed = ", ".join(f"{known} ({name})" for known, name in filters.items())
        raise ValueError(refusal("resample", f"one of {allowed} with like={like!r}", resample))
    return filters[number]


def _normalisation(settings: Mapping[str, Any]) -> dict[str, tuple[float, ...]]:
    """A model is taken for a colour one unless its config lists a single mean or std."""
    counts = {len(settings[key]) for key in ("image_mean", "image_std") if is_sequence(settings[key])}
    if not _is_on(settings, "do_normalize"):
        is_grey = counts == {1} and not _is_on(settings, "do_convert_rgb")
        return {"mean": (0.0,) * (1 if is_grey else 3), "std": (1.0,) * (1 if is_grey else 3)}
    if _is_on(settings, "do_convert_rgb"):
        counts.add(3)
    if len(counts) > 1 or counts - {1, 3}:
        raise ValueError(
            "image_mean and image_std must both be for RGB, or both for grey without do_convert_rgb, got "
            f"{brief(settings['image_mean'])} and {brief(settings['image_std'])}"
        )
    return mean_and_std(settings, "image_mean", "image_std", max(counts, default=3))
