"""options_for."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, get_args

from .._core.arguments import choice, refusal
from .._resample import presets
from . import timm_config, transformers_config

Resizer: TypeAlias = Literal["pillow", "pillow12", "pillow13", "torch"]


def options_for(config: Mapping[str, Any], *, like: Resizer = "pillow") -> dict[str, Any]:
    """Give the arguments with which `preprocess` makes the same tensor as a model's own preprocessing.

    Parameters
    ----------
    config : dict
        The contents of a Hugging Face ``preprocessor_config.json`` or ``processor_config.json``, or timm's
        ``config.json`` or ``pretrained_cfg``. The processor is that of BEiT, BiT (DINOv2), CLIP, ConvNeXt,
        DeiT, MobileNet V1 or V2, RT-DETR, SegFormer, SigLIP or ViT.
    like : {"pillow", "pillow12", "pillow13", "torch"}
        The library that resizes. "torch" is transformers' torchvision back end.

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
    if not isinstance(config, Mapping):
        raise TypeError(refusal("config", "a dict, such as json.load gives", config))
    like = choice("like", like, get_args(Resizer))
    is_timm = (
        config.keys() & {"pretrained_cfg", "input_size"} and not config.keys() & transformers_config.TYPE_KEYS
    )
    library = timm_config if is_timm else transformers_config
    try:
        options: dict[str, Any] = library.options(config, like)
    except TypeError as error:  # a setting of the wrong type is a wrong value of config
        raise ValueError(str(error)) from None
    # preprocess needs even its default scale to be named beside a mean or std past 1.
    if options["scale"] == 1 / 255 and max(*options["mean"], *options["std"]) <= 1:
        del options["scale"]
    return options | {"antialias": options["interpolation"] not in presets.WITHOUT_ANTIALIAS, "like": like}
