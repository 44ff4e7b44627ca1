"""The processors of transformers that are known: for each, its layout and its defaults.

A setting that is neither among a processor's defaults nor in NOT_ABOUT_PIXELS is refused.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from . import fixed, padded, patched, tiled
from .batch import Layout
from .settings import BICUBIC, BILINEAR, LANCZOS, Settings


class Model(NamedTuple):
    layout: Callable[[Settings], Layout]
    defaults: dict[str, Any]  # Those that differ from COMMON.
    only_like: str | None = None  # The preset of a processor that has a single back end.


COMMON = {
    "do_resize": True, "size": None, "default_to_square": True, "resample": BILINEAR,
    "do_center_crop": False, "crop_size": None, "do_pad": False, "pad_size": None,
    "do_rescale": True, "rescale_factor": 1 / 255,
    "do_normalize": True, "image_mean": (0.5, 0.5, 0.5), "image_std": (0.5, 0.5, 0.5),
    "do_convert_rgb": False, "data_format": None, "input_data_format": None,
}  # fmt: skip
NOT_ABOUT_PIXELS = {
    "image_processor_type", "feature_extractor_type", "video_processor_type", "processor_class",
    "_processor_class", "_valid_processor_keys", "_valid_kwargs_names", "model_valid_processing_keys",
    "device", "disable_grouping", "return_tensors", "image_seq_length",
    # These are about labels.
    "do_convert_annotations", "do_reduce_labels", "format", "mask_pad_size", "mask_size", "reduce_labels",
    "return_segmentation_masks",
    # These choose among a video's frames, which is left to the caller.
    "do_sample_frames", "fps", "max_duration", "max_frames", "min_frames", "num_frames", "return_metadata",
    "video_metadata", "video_sampling",
}  # fmt: skip

_RGB = {"do_convert_rgb": True}
_CUBIC = {"resample": BICUBIC}
_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
_OPENAI = _RGB | _CUBIC | {
    "image_mean": (0.48145466, 0.4578275, 0.40821073), "image_std": (0.26862954, 0.26130258, 0.27577711),
}  # fmt: skip
_OBLONG = {"default_to_square": False}
_CROP = _OBLONG | {"size": {"shortest_edge": 224}, "do_center_crop": True, "crop_size": 224}
_WITHIN_1024 = {"size": {"longest_edge": 1024}, "do_pad": True}
_MOBILENET = Model(fixed.Cropped, _CROP | {"size": {"shortest_edge": 256}})
_IDEFICS3 = Model(tiled.Idefics3, _RGB | {
    "resample": LANCZOS, "size": {"longest_edge": 1456}, "max_image_size": {"longest_edge": 364},
    "do_image_splitting": True, "do_pad": True, "return_row_col_info": False,
})  # fmt: skip
_QWEN = {"patch_size": 14, "merge_size": 2, "temporal_patch_size": 2}
_QWEN2 = _OPENAI | _QWEN | {"min_pixels": None, "max_pixels": None}


def _edges(shortest: int, longest: int) -> dict[str, Any]:
    return {"size": {"shortest_edge": shortest, "longest_edge": longest}}


IMAGE_PROCESSORS = {
    "Beit": Model(fixed.Cropped, _CUBIC | {"size": (224, 224), "crop_size": 224}),
    "Bit": Model(fixed.Cropped, _OPENAI | _CROP),
    "Blip": Model(fixed.Cropped, _OPENAI | {"size": (384, 384), "size_divisor": None}),
    "CLIP": Model(fixed.Cropped, _OPENAI | _CROP | {"use_square_size": False}),
    "ConvNext": Model(fixed.ConvNext, _CUBIC | _OBLONG | {"size": {"shortest_edge": 384}, "crop_pct": 0.875}),
    "DeiT": Model(fixed.Cropped, _CUBIC | {"size": (256, 256), "do_center_crop": True, "crop_size": 224}),
    "Detr": Model(padded.Detr, _IMAGENET | _edges(800, 1333) | {"max_size": 1333, "do_pad": True}),
    "DINOv3ViT": Model(fixed.DinoV3, _IMAGENET | {"size": (224, 224)}, "torch_float"),
    "DPT": Model(padded.Dpt, _CUBIC | {
        "size": (384, 384), "keep_aspect_ratio": False, "ensure_multiple_of": 1, "size_divisor": None,
    }),
    "Gemma3": Model(fixed.Gemma3, _RGB | {
        "size": (224, 224), "do_pan_and_scan": None, "pan_and_scan_min_crop_size": None,
        "pan_and_scan_max_num_crops": None, "pan_and_scan_min_ratio_to_activate": None,
    }),
    "Gemma4": Model(patched.Gemma4, _RGB | _CUBIC | {
        "do_normalize": False, "image_mean": (0, 0, 0), "image_std": (1, 1, 1),
        "patch_size": 16, "max_soft_tokens": 280, "pooling_kernel_size": 3,
    }),
    "GotOcr2": Model(tiled.GotOcr2, _OPENAI | {
        "size": (384, 384), "crop_to_patches": False, "min_patches": 1, "max_patches": 12,
    }),
    "Idefics3": _IDEFICS3,
    "Llava": Model(fixed.Llava, _OPENAI | _CROP),
    "LlavaNext": Model(tiled.LlavaNext, _OPENAI | _CROP | {
        "image_grid_pinpoints": [[336, 672], [672, 336], [672, 672], [1008, 336], [336, 1008]],
        "do_pad": True, "aspect_ratio_setting": None,
    }),
    "MobileNetV1": _MOBILENET,
    "MobileNetV2": _MOBILENET,
    "OwlViT": Model(fixed.Cropped, _OPENAI | {"size": (768, 768), "crop_size": 768}),
    "Pixtral": Model(padded.Pixtral, _OPENAI | _WITHIN_1024 | {"patch_size": 16}),
    "Qwen2VL": Model(patched.Qwen, _QWEN2 | _edges(4 * 28**2, 1280 * 28**2)),
    "RTDetr": Model(fixed.RTDetr, _IMAGENET | _OBLONG | {"size": (640, 640), "do_normalize": False}),
    "Sam": Model(padded.Sam, _RGB | _IMAGENET | _WITHIN_1024 | {"pad_size": 1024}),
    "Sam2": Model(fixed.Sam2, _RGB | _IMAGENET | {"size": (1024, 1024)}, "torch"),
    "Sam3": Model(fixed.Sam2, _RGB | {"size": (1008, 1008)}, "torch"),
    "Segformer": Model(fixed.Stretched, _IMAGENET | {"size": (512, 512)}),
    "Siglip": Model(fixed.Cropped, _RGB | _CUBIC | _OBLONG | {"size": (224, 224)}),
    "Siglip2": Model(patched.NaFlex, {"patch_size": 16, "max_num_patches": 256}),
    "SmolVLM": _IDEFICS3,
    "ViT": Model(fixed.Cropped, {"size": (224, 224)}),
}  # fmt: skip
VIDEO_PROCESSORS = {
    "Qwen2VL": Model(patched.Qwen2Video, _QWEN2 | _edges(128 * 28**2, 768 * 28**2) | {
        "cap_pixels_per_frame": None, "max_video_tokens": 128000, "size_divisor": None,
    }, "torch"),
    "Qwen3VL": Model(patched.Qwen3Video, _RGB | _CUBIC | _QWEN | _edges(128 * 32**2, 768 * 32**2) | {
        "patch_size": 16, "cap_pixels_per_frame": None, "max_video_tokens": 768, "max_image_size": None,
    }, "torch"),
}  # fmt: skip
