"""options_for, and the reading of a config of any library."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, get_args

from .._core.arguments import choice, refusal
from .._resample import presets
from . import timm_config, transformers_config
from .batch import Layout
from .fixed import Fixed

Resizer: TypeAlias = Literal["pillow", "pillow12", "pillow13", "torch"]


def options_for(config: Mapping[str, Any], *, like: Resizer = "pillow") -> dict[str, Any]:
    """Give the arguments with which `preprocess` makes the same tensor as a model's own preprocessing.

    Parameters
    ----------
    config : dict
        The contents of a Hugging Face ``preprocessor_config.json`` or ``processor_config.json``, or timm's
        ``config.json`` or ``pretrained_cfg``. The model takes every image at one size: for the others, see
        `processor_for`.
    like : {"pillow", "pillow12", "pillow13", "torch"}
        The library that resizes. "torch" is transformers' torchvision back end, which is always taken for a
        processor that has no other.

    Returns
    -------
    dict
        `size` and other keywords, for ``preprocess(image, **options)`` on a picture or uint8 RGB. A colour
        model's have three means. A grey model's convert nothing and take any channels, so give them a grey
        image. A `scale` of 1/255 is left out, so that an array of another dtype is refused.

    Raises
    ------
    ValueError
        Names a type or a setting that is unknown, or that cannot be reproduced for every image.
    """
    layout, options = read(config, like)
    try:
        size, fit = layout.geometry()
    except ValueError as reason:
        raise ValueError(
            f"no options stand for this config's processor, since {reason}: use processor_for"
        ) from None
    return {"size": size, "fit": fit, **options}


def read(config: Mapping[str, Any], like: str, for_video: bool = False) -> tuple[Layout, dict[str, Any]]:
    """The model's layout, and the keywords of `preprocess` that filter and normalise its images."""
    if not isinstance(config, Mapping):
        raise TypeError(refusal("config", "a dict, such as json.load gives", config))
    like = choice("like", like, get_args(Resizer))
    is_timm = (
        config.keys() & {"pretrained_cfg", "input_size"} and not config.keys() & transformers_config.TYPE_KEYS
    )
    try:
        if for_video:
            layout, options = transformers_config.read_video(config, like)
        elif is_timm:
            options = timm_config.options(config, like)
            layout = Fixed(options.pop("size"), options.pop("fit"))
        else:
            layout, options = transformers_config.read_images(config, like)
    except TypeError as error:  # A setting of the wrong type is a wrong value of config.
        raise ValueError(str(error)) from None
    # preprocess needs even its default scale to be named beside a mean or std past 1.
    if options["scale"] == 1 / 255 and max(*options["mean"], *options["std"]) <= 1:
        del options["scale"]
    return layout, options | {"antialias": options["interpolation"] not in presets.WITHOUT_ANTIALIAS}
