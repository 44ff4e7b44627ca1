"""processor_for and Processor."""

import copy
import functools
from collections.abc import Mapping
from typing import Any

from numpy.typing import DTypeLike, NDArray

from .._core.dtypes import FLOAT32, as_dtype, family, is_bfloat16, require
from . import transformers_config
from .batch import Batch, Layout
from .configs import Resizer, read

_FLOATS = family("float32 float16")


class Processor:
    """Makes a model's inputs of images, as its processor in transformers does. `processor_for` makes one.

    It can be pickled, and threads can share it.
    """

    def __init__(self, config: Mapping[str, Any], *, like: Resizer = "pillow") -> None:
        is_for_video = isinstance(config, Mapping) and transformers_config.is_only_for_video(config)
        self._config, self._like = config, like
        # Beside an image processor, one for video is read only when it is used, so it may be an unknown one.
        _ = self._video if is_for_video else self._images
        self._config = copy.deepcopy(dict(config))

    @functools.cached_property
    def _images(self) -> tuple[Layout, dict[str, Any]]:
        return read(self._config, self._like)

    @functools.cached_property
    def _video(self) -> tuple[Layout, dict[str, Any]]:
        return read(self._config, self._like, for_video=True)

    def __call__(self, images: Any, *, dtype: DTypeLike | None = None) -> dict[str, NDArray[Any]]:
        """Give the arrays that transformers gives with ``return_tensors="np"``, under the same keys.

        `images` is a picture, a `Frame` or an RGB or grey array of uint8, or a list of those, of any sizes. A
        list of lists has the images of each prompt. `dtype` is that of the pixels: float32, the default,
        float16 or bfloat16.
        """
        return _run(*self._images, "images", images, dtype)

    def video(self, frames: Any, *, dtype: DTypeLike | None = None) -> dict[str, NDArray[Any]]:
        """Do the same for every one of a video's frames, or for a list of videos.

        The config must be the video processor's, or a ``processor_config.json`` that holds it.
        """
        return _run(*self._video, "frames", frames, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Processor, like=self._like), (self._config,)


def _run(
    layout: Layout, options: dict[str, Any], name: str, images: Any, dtype: Any
) -> dict[str, NDArray[Any]]:
    dtype = FLOAT32 if dtype is None else as_dtype("dtype", dtype)
    if not is_bfloat16(dtype):
        require("dtype", dtype, _FLOATS, " or bfloat16")
    return layout(Batch(name, images, options, dtype))


def processor_for(config: Mapping[str, Any], *, like: Resizer = "pillow") -> Processor:
    """Stand in for a model's image processor, with neither transformers nor torch.

    Parameters
    ----------
    config : dict
        The contents of a Hugging Face ``preprocessor_config.json``, ``processor_config.json`` or
        ``video_preprocessor_config.json``, or timm's ``config.json`` or ``pretrained_cfg``.
        The manual's page on models lists those that are known.
    like : {"pillow", "pillow12", "pillow13", "torch"}
        The library that resizes. "torch" is transformers' torchvision back end, which is always taken for a
        processor that has no other.

    Returns
    -------
    Processor

    Raises
    ------
    ValueError
        Names a type or a setting that is unknown, or that cannot be reproduced.
    """
    return Processor(config, like=like)
