"""options_for against transformers and timm. `--effort long -s` prints the errors on 306 sizes each."""

import copy
import importlib.util
import json
import math
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import peers
import pixlane as px
from photos import camera_frames, how_many, photos

TOLERANCE = 2e-6
# timm and transformers' other back end need torchvision, so .ci/models runs those rows.
HAS_TORCHVISION = importlib.util.find_spec("torchvision") is not None
PUBLISHED = {
    path.stem: json.loads(path.read_text("utf-8"))
    for path in Path(__file__).parent.glob("data/configs/*.json")
}
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
PROCESSORS = "Beit Bit CLIP ConvNext DeiT MobileNetV1 MobileNetV2 RTDetr Segformer Siglip ViT".split()  # noqa: SIM905


def typed(processor, **settings):
    return {"image_processor_type": f"{processor}ImageProcessor", **settings}


def old(processor, **settings):
    return {"feature_extractor_type": f"{processor}FeatureExtractor", **settings}


def sides(height, width):
    return {"height": height, "width": width}


def timm_cfg(**settings):
    return {"input_size": [3, 96, 96], **settings}


TRANSFORMERS = {
    **{name: PUBLISHED[name] for name in ("vit-base-patch16-224", "dinov2-small", "resnet-50")},
    **{processor: typed(processor) for processor in PROCESSORS},
    **{f"{name}, bare size": old(name, size=230) for name in PROCESSORS if name not in ("RTDetr", "Siglip")},
    "oblong": typed("ViT", size=sides(60, 101)),
    "listed size": typed("Siglip", size=[60, 101]),
    "oblong crop": typed("CLIP", size={"shortest_edge": 99}, crop_size=sides(64, 96)),
    "crop of a stretch": typed("DeiT", size=sides(75, 101), crop_size=sides(64, 98)),
    "crop turned on": typed("Beit", size=231, do_center_crop=True),
    "crop turned off": typed("DeiT", size=64, do_center_crop=False),
    "square by request": typed("CLIP", size=67, crop_size=64, default_to_square=True),
    "ConvNext under 384": typed("ConvNext", size=383, crop_pct=0.95),
    "ConvNext from 384": typed("ConvNext", size=384, crop_pct=0.5),
    "not normalised": typed("ViT", size=64, do_normalize=False),
    "null is off": typed("ViT", size=64, do_normalize=None, image_mean=None),
    "normalised by request": typed("RTDetr", size=sides(64, 96), do_normalize=True),
    "levels": typed("ViT", size=64, do_rescale=False, do_normalize=False),
    "mean in levels": typed("ViT", size=64, do_rescale=False, image_mean=[124, 116, 104], image_std=57.5),
    "another scale": typed("ViT", size=64, rescale_factor=1 / 127.5, image_mean=1, image_std=1),
    "nothing to pad": typed("RTDetr", size=sides(64, 96), do_pad=True, pad_size=sides(64, 96)),
    "lanczos": typed("Bit", size=67, crop_size=64, resample=1),
    "bilinear": typed("Bit", size=67, crop_size=64, resample=2),
}  # fmt: skip
PILLOW_ONLY = {
    "nearest": typed("Bit", size=67, crop_size=64, resample=0),
    "box": typed("Bit", size=67, crop_size=64, resample=4),
}
TIMM = {
    "resnet18.a1_in1k": PUBLISHED["resnet18.a1_in1k"],
    "its pretrained_cfg": PUBLISHED["resnet18.a1_in1k"]["pretrained_cfg"],
    "defaults": {"architecture": "resnet18", "pretrained_cfg": {"tag": "none"}},
    "no margin": timm_cfg(crop_pct=1.0, mean=[0.5], std=[0.5]),
    "squash": timm_cfg(crop_mode="squash", crop_pct=0.93),
    "oblong squash": timm_cfg(input_size=[3, 128, 96], crop_mode="squash", crop_pct=0.9),
    **{name: timm_cfg(interpolation=name) for name in ("nearest", "bilinear", "box", "lanczos")},
}


@pytest.fixture(scope="module")
def count(pytestconfig):
    return lambda name: how_many(pytestconfig, 200) if name in PUBLISHED else how_many(pytestconfig)


@pytest.fixture(scope="module")
def load_processor(tmp_path_factory):
    """Loads a config as a user would, from a ViT's folder: its config.json is read if no type is named."""
    from transformers import AutoImageProcessor

    folder = tmp_path_factory.mktemp("model")
    (folder / "config.json").write_text('{"model_type": "vit"}')

    def load(config, backend="pil"):
        (folder / "preprocessor_config.json").write_text(json.dumps(config))
        return AutoImageProcessor.from_pretrained(folder, backend=backend)

    return load


def processed(processor, photo):
    return np.asarray(processor(photo, input_data_format="channels_last")["pixel_values"][0], np.float32)


def timm_by_formula(cfg, photo):
    from PIL import Image

    cfg = {"input_size": [3, 224, 224], "crop_pct": 0.875, "interpolation": "bicubic"} | IMAGENET | cfg
    size = cfg["input_size"][1:]
    resized = [math.floor(side / cfg["crop_pct"]) for side in size]
    if cfg.get("crop_mode") != "squash":
        resized = [side * resized[0] // min(photo.shape[:2]) for side in photo.shape[:2]]
    image = np.asarray(
        Image.fromarray(photo).resize(resized[::-1], Image.Resampling[cfg["interpolation"].upper()])
    )
    top, left = (round((whole - kept) / 2) for whole, kept in zip(resized, size, strict=True))
    unit = image[top : top + size[0], left : left + size[1]] / np.float32(255)
    return ((unit - np.float32(cfg["mean"])) / np.float32(cfg["std"])).transpose(2, 0, 1)


def timm_itself(cfg, photo):
    from PIL import Image
    from timm.data import create_transform, resolve_data_config

    return create_transform(**resolve_data_config(pretrained_cfg=cfg))(Image.fromarray(photo)).numpy()


def check(options, theirs, images):
    errors = [
        peers.difference(px.preprocess(photo, **options)[0], theirs(np.asarray(photo))) for photo in images
    ]
    print(f" {max(errors):.1e} on {len(errors)} sizes")
    assert max(errors) <= TOLERANCE


@pytest.mark.peers
@pytest.mark.parametrize(
    ("name", "backend"),
    [(name, "pil") for name in TRANSFORMERS | PILLOW_ONLY]
    + [(name, "torchvision") for name in TRANSFORMERS if HAS_TORCHVISION],
)
def test_transformers_gives_the_same_tensor(name, backend, load_processor, count):
    config = (TRANSFORMERS | PILLOW_ONLY)[name]
    processor = load_processor(config, backend)
    check(
        px.options_for(config, like="pillow" if backend == "pil" else "torch"),
        lambda photo: processed(processor, photo),
        photos(list(name.encode()), count(name)),
    )


@pytest.mark.peers
@pytest.mark.parametrize("name", ["vit-base-patch16-224", "dinov2-small", "resnet-50", "crop of a stretch"])
def test_like_torch_changes_only_the_resize(name, load_processor, pytestconfig):
    """Needs no torchvision: the processor is given the call that torchvision would make."""
    import torch

    def resize(image, size, resample, **_):
        mode = {2: "bilinear", 3: "bicubic"}[resample]
        return torch.nn.functional.interpolate(torch.tensor(image)[None], size, mode=mode, antialias=True)[
            0
        ].numpy()

    processor = load_processor(TRANSFORMERS[name])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("transformers.image_processing_backends.np_resize", resize)
        check(
            px.options_for(TRANSFORMERS[name], like="torch"),
            lambda photo: processed(processor, photo),
            photos(1, how_many(pytestconfig)),
        )


@pytest.mark.peers
@pytest.mark.parametrize("processor", PROCESSORS)
def test_a_saved_config_means_what_it_was_loaded_from(processor, load_processor):
    saved = json.loads(load_processor(typed(processor)).to_json_string())
    assert "image_mean" in saved and px.options_for(saved) == px.options_for(typed(processor))


@pytest.mark.peers
@pytest.mark.parametrize("transform", [timm_by_formula, *[timm_itself] * HAS_TORCHVISION])
@pytest.mark.parametrize("name", TIMM)
def test_timm_gives_the_same_tensor(name, transform, count):
    cfg = TIMM[name].get("pretrained_cfg", TIMM[name])
    check(
        px.options_for(TIMM[name]),
        lambda photo: transform(cfg, photo),
        photos(list(name.encode()), count(name)),
    )


@pytest.mark.peers
@pytest.mark.parametrize("name", ["vit-base-patch16-224", "dinov2-small", "resnet-50", "resnet18.a1_in1k"])
def test_a_frame_gives_the_tensor_of_its_image(name, load_processor):
    config = PUBLISHED[name]
    theirs = (
        partial(timm_by_formula, config["pretrained_cfg"])
        if name in TIMM
        else partial(processed, load_processor(config))
    )
    check(px.options_for(config), theirs, camera_frames())


@pytest.mark.parametrize("name", sorted(PUBLISHED.keys() - {"detr-resnet-50"}))
def test_floats_are_refused_as_they_are_without_a_config(name):
    with pytest.raises(ValueError, match="scale must be given"):
        px.preprocess(np.ones((9, 9, 3), np.float32), **px.options_for(PUBLISHED[name]))


@pytest.mark.parametrize(
    ("settings", "channels"),
    [
        ({"do_normalize": False}, 3),
        ({"image_mean": 0.5, "image_std": 0.5}, 3),
        ({"image_mean": [0.5], "image_std": [0.5]}, 1),
        ({"image_mean": [0.5], "image_std": [0.5], "do_normalize": False}, 1),
    ],
)
def test_a_model_has_three_means_unless_it_lists_one(settings, channels):
    options = px.options_for(typed("ViT", **settings))
    assert len(options["mean"]) == len(options["std"]) == channels


def test_the_default_scale_stays_beside_a_mean_past_one():
    options = px.options_for(typed("ViT", image_mean=2, image_std=1))
    assert np.allclose(px.preprocess(np.full((9, 9, 3), 255, np.uint8), **options), -1)


def test_the_options_of_dinov2():
    assert px.options_for(PUBLISHED["dinov2-small"], like="pillow12") == {
        "size": (224, 224),
        "fit": px.Fit("crop", anchor="center_floor", cover=(256, 256)),
        "interpolation": "bicubic",
        "antialias": True,
        "like": "pillow12",
        **IMAGENET,
    }


@pytest.mark.parametrize("processor", PROCESSORS)
def test_every_spelling_names_the_same_processor(processor):
    spellings = [{"image_processor_type": f"{processor}ImageProcessor{end}"} for end in ("Fast", "Pil")]
    spellings += [old(processor), old("Other") | typed(processor), old(processor, image_processor_type=None)]
    spellings += [{"image_processor_type": f"{processor}FeatureExtractor"}]  # as transformers 4 saved it
    for config in spellings:
        assert px.options_for(config) == px.options_for(typed(processor))


def test_a_whole_processors_config_gives_the_options_of_its_images():
    whole = {"image_processor": typed("CLIP", size=96, crop_size=64), "processor_class": "CLIPProcessor"}
    assert px.options_for(whole) == px.options_for(whole["image_processor"])
    assert px.options_for(whole)["size"] == (64, 64)
    with pytest.raises(ValueError, match="image_processor must be a dict"):
        px.options_for({"image_processor": "CLIP"})


def test_a_grey_image_is_refused_where_the_processor_would_make_it_rgb():
    grey = np.zeros((8, 8, 1), np.uint8)
    assert (
        px.preprocess(grey, **px.options_for(typed("ViT", image_mean=[0.5], image_std=[0.5]))).shape[1] == 1
    )
    with pytest.raises(ValueError, match="channel"):
        px.preprocess(grey, **px.options_for(typed("Siglip")))


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({}, "image_processor_type"),
        ({"size": 224}, "image_processor_type"),
        (PUBLISHED["vit-base-patch16-224"] | {"resample": 3}, "image_processor_type"),
        ({"model_type": "vit", "image_size": 224}, "image_processor_type"),
        (PUBLISHED["detr-resnet-50"], "no fixed size: use processor_for"),
        (old("Whisper"), "feature_extractor_type.*WhisperFeatureExtractor"),
        (typed("ViT", do_flip_channel_order=True), "do_flip_channel_order"),
        (typed("ViT", auto_map={"AutoImageProcessor": "custom.Processor"}), "auto_map"),
        (typed("ViT", crop_pct=0.9), "crop_pct"),
        (typed("ViT", do_resize=False), "do_resize"),
        (typed("CLIP", do_resize=False), "do_resize"),
        (typed("CLIP", do_center_crop=False), "do_center_crop"),
        (typed("CLIP", crop_size=225), "crop_size"),
        (typed("CLIP", use_square_size=True), "use_square_size"),
        (typed("CLIP", size={"shortest_edge": 224, "longest_edge": 300}), "longest_edge"),
        (typed("DeiT", size=sides(256, 223)), "crop_size"),
        (typed("ViT", do_center_crop=True), "crop_size"),
        (typed("Siglip", size=224), "size 224"),
        (typed("Segformer", do_center_crop=True, crop_size=64), "do_center_crop"),
        (typed("ConvNext", size=sides(224, 224)), "size"),
        (typed("ConvNext", size=224, crop_pct=1.1), "crop_pct"),
        (typed("RTDetr", size={"max_height": 640, "max_width": 640}), "max_height"),
        (typed("RTDetr", do_pad=True, pad_size=sides(704, 704)), "pad_size"),
        (typed("ViT", resample=5), "resample"),
        (typed("ViT", resample="bicubic"), "resample"),
        (typed("ViT", do_normalize="false"), "do_normalize"),
        (typed("ViT", image_mean=[0.5, 0.5]), "image_mean"),
        (typed("ViT", image_mean=[0.5]), "image_mean"),
        (typed("Siglip", image_mean=[0.5], image_std=[0.5]), "do_convert_rgb"),
        (typed("ViT", image_mean=math.nan), "image_mean"),
        (typed("ViT", image_std=[1, 0, 1]), "image_std"),
        (typed("ViT", rescale_factor=0), "rescale_factor"),
        (typed("ViT", data_format="channels_last"), "data_format"),
        (timm_cfg(crop_mode="border", crop_pct=1.0), "border"),
        (timm_cfg(crop_mode="rrc"), "crop_mode.*rrc"),
        (timm_cfg(input_size=[3, 256, 192]), "input_size of 256x192"),
        (timm_cfg(input_size=[224, 224]), "input_size"),
        (timm_cfg(input_size=[1, 28, 28]), "mean"),
        (timm_cfg(mean=0), "mean"),
        (typed("ViT", pad_size=[]), "pad_size"),
        (typed("ViT", input_size=[3, 224, 224]), "input_size"),
        (timm_cfg(crop_pct=1.15), "crop_pct"),
        (timm_cfg(interpolation="hamming"), "interpolation.*hamming"),
        (timm_cfg(crop_border_pixels=2), "crop_border_pixels"),
        ({"pretrained_cfg": None}, "pretrained_cfg"),
        ({"pretrained_cfg": timm_cfg(), "crop_pct": 1.0}, "crop_pct"),
        ({"pretrained_cfg": timm_cfg(), "model_args": {"img_size": 128}}, "img_size"),
        ({"pretrained_cfg": timm_cfg(), "model_args": {"in_chans": 1}}, "in_chans"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(config, named):
    with pytest.raises(ValueError, match=named):
        px.options_for(config)


@pytest.mark.parametrize(
    ("config", "like", "named"),
    [
        (typed("ViT"), "opencv", "like"),
        (timm_cfg(), "torch", "like.*timm"),
        *((config, "torch", "resample") for config in PILLOW_ONLY.values()),
    ],
)
def test_a_library_that_the_config_cannot_use_is_refused(config, like, named):
    with pytest.raises(ValueError, match=named):
        px.options_for(config, like=like)


@pytest.mark.parametrize(
    "config", ["google/vit-base-patch16-224", Path("config.json"), None, [("size", 224)]]
)
def test_a_config_is_a_dict(config):
    with pytest.raises(TypeError, match="config must be a dict"):
        px.options_for(config)


KEYS = sorted(
    {key for config in [*TRANSFORMERS.values(), *TIMM.values()] for key in config}
    | {"model_args", "use_square_size", "data_format", "processor_class", "reduce_labels", "made_up"}
)
SCALARS = [None, True, False, 0, 1, 2, 3, 5, 64, 231, -1, 2**70, 0.5, 0.9, 64.0, 1e300, math.nan, math.inf]
VALUES = [
    *SCALARS, "", "3", "squash", "border", "box", "BitImageProcessor", "DeiTImageProcessorFast",
    [], [0.5], [50, 70], [0.4, 0.5, 0.6], [3, 50, 50], [3, 50, 70], [[1], 2, 3], [None, 1, 1], {},
    {"height": 50}, sides(50, 70), sides(240, 250), sides(50, None), sides("50", 70),
    {"shortest_edge": 240}, {"shortest_edge": 0},
]  # fmt: skip


@st.composite
def spoilt(draw, configs):
    config = copy.deepcopy(draw(st.sampled_from(list(configs.values()))))
    section = config["pretrained_cfg"] if "pretrained_cfg" in config and draw(st.booleans()) else config
    keys = draw(
        st.lists(
            st.sampled_from(sorted(section)) | st.sampled_from(KEYS), min_size=1, max_size=2, unique=True
        )
    )
    for key in keys:
        if draw(st.integers(0, 3)):
            section[key] = draw(st.sampled_from(VALUES))
        else:
            section.pop(key, None)
    return config, keys


def check_spoilt(config, keys, theirs):
    before = json.dumps(config)
    try:
        options = px.options_for(config)
    except ValueError as error:
        # A conflict between settings may be laid to the other one, or to the processor.
        assert re.search("|".join([*keys, "size", "image_mean", "Processor"]), str(error)), error
        return
    finally:
        assert json.dumps(config) == before
    photo = next(photos(0, 0, [(43, 64)]))
    if len(options["mean"]) == 1:
        photo = photo[..., :1]
    ours = px.preprocess(photo, **options)[0]
    # float32 cannot hold 2e-6 once the terms are large, as with a spoilt mean or scale.
    largest = (255 * options.get("scale", 1 / 255) + max(map(abs, options["mean"]))) / min(options["std"])
    assert peers.difference(ours, theirs(photo)) <= max(TOLERANCE, 2 * np.finfo(np.float32).eps * largest)


@pytest.mark.peers
@given(st.lists(spoilt(TRANSFORMERS), min_size=10, max_size=10))
def test_a_spoilt_transformers_config_is_right_or_refused(load_processor, cases):
    for config, keys in cases:
        check_spoilt(config, keys, lambda photo, config=config: processed(load_processor(config), photo))


@pytest.mark.peers
@given(st.lists(spoilt(TIMM), min_size=10, max_size=10))
def test_a_spoilt_timm_config_is_right_or_refused(cases):
    transform = timm_itself if HAS_TORCHVISION else timm_by_formula
    for config, keys in cases:
        section = config.get("pretrained_cfg", config)
        check_spoilt(
            config,
            keys,
            lambda photo, section=section: transform(
                {key: value for key, value in section.items() if value is not None} or {"tag": ""}, photo
            ),
        )
