"""processor_for against transformers' own processors, on each of its back ends.

Each rule is tried on hundreds of sizes with a small config, and on a few with a checkpoint's. `--effort long`
tries more of both, and with `-s` prints the errors.
"""

import importlib.util
import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import shot
from photos import camera_frames
from pixlane._models.table import IMAGE_PROCESSORS, VIDEO_PROCESSORS

# transformers' other back end needs torchvision, so .ci/models runs those rows.
HAS_TORCHVISION = importlib.util.find_spec("torchvision") is not None
ONLY_TORCHVISION = ("DINOv3ViT", "Sam2", "Sam3")
# This clip of a dog is in Debian's forensics-samples-files.
CLIP = "/usr/share/forensics-samples/original-files/movie1/VID_20191220_170832.mp4"
CONFIGS = Path(__file__).parent / "data/configs"


def typed(processor, **settings):
    return {"image_processor_type": f"{processor}ImageProcessor", **settings}


def for_video(processor, **settings):
    return {"video_processor_type": f"{processor}VideoProcessor", **settings}


def sides(height, width=None):
    return {"height": height, "width": width or height}


def edges(shortest, longest):
    return {"shortest_edge": shortest, "longest_edge": longest}


def longest(edge):
    return {"longest_edge": edge}


def scanning(least, most, ratio):
    names = "min_crop_size", "max_num_crops", "min_ratio_to_activate"
    values = zip(names, (least, most, ratio), strict=True)
    return {"do_pan_and_scan": True} | {f"pan_and_scan_{name}": value for name, value in values}


def tiles_of(side, grids):
    canvases = [[rows * side, columns * side] for rows, columns in grids]
    return {"size": {"shortest_edge": side}, "crop_size": sides(side), "image_grid_pinpoints": canvases}


GRIDS = [(1, 2), (2, 1), (2, 2), (3, 1), (1, 3)]
SMALL = {
    "Qwen2-VL": typed("Qwen2VL", min_pixels=3136, max_pixels=12544),
    "Qwen, other patches": typed(
        "Qwen2VL", size=edges(900, 6000), patch_size=5, merge_size=3, temporal_patch_size=1
    ),
    "Gemma 3": typed("Gemma3", size=sides(40)),
    "Gemma 3, pan and scan": typed("Gemma3", size=sides(40), **scanning(24, 4, 1.2)),
    "Gemma 4": typed("Gemma4", max_soft_tokens=70, patch_size=4, pooling_kernel_size=2),
    "NaFlex": typed("Siglip2", patch_size=8, max_num_patches=60),
    "GOT-OCR2": typed("GotOcr2", size=sides(40, 56)),
    "InternVL": typed("GotOcr2", size=sides(32), crop_to_patches=True),
    "InternVL, 4 to 6 tiles": typed(
        "GotOcr2", size=sides(64), crop_to_patches=True, min_patches=4, max_patches=6
    ),
    "LLaVA": typed("Llava", size={"shortest_edge": 42}, crop_size=42),
    "LLaVA, padded": typed("Llava", size={"shortest_edge": 42}, crop_size=42, do_pad=True),
    "LLaVA-NeXT": typed("LlavaNext", **tiles_of(42, GRIDS)),
    "SmolVLM": typed("SmolVLM", size=longest(96), max_image_size=longest(32), return_row_col_info=True),
    "Idefics3, uneven": typed("Idefics3", size=longest(75), max_image_size=longest(28)),
    "Idefics3, not split": typed(
        "Idefics3", size=longest(75), max_image_size=longest(28), do_image_splitting=False
    ),
    "Idefics3, not resized": typed(
        "Idefics3", do_resize=False, max_image_size=longest(70), return_row_col_info=True
    ),
    "Pixtral": typed("Pixtral", size=longest(100), patch_size=14),
    "Pixtral, oblong": typed("Pixtral", size=sides(64, 96), patch_size=sides(8, 16)),
    "DPT": typed("DPT", size=48),
    "DPT, uneven": typed("DPT", size=sides(49, 63), ensure_multiple_of=14),
    "DPT, only padded": typed("DPT", do_resize=False, do_pad=True, size_divisor=14),
    "Depth Anything": typed("DPT", size=sides(56), keep_aspect_ratio=True, ensure_multiple_of=14),
    "DETR": typed("Detr", size=edges(60, 100)),
    "DETR, old": {"feature_extractor_type": "DetrFeatureExtractor", "size": 48, "max_size": 67},
    "DETR, to a size": typed("Detr", size=edges(60, 100), pad_size=sides(100, 96)),
    "DETR, stretched": typed("Detr", size=sides(40, 56), do_pad=False),
    "RT-DETR, masked": typed("RTDetr", size=sides(40), do_pad=True),
    "SAM": typed("Sam", size=longest(64), pad_size=sides(64)),
    "SAM 2": typed("Sam2", size=sides(48)),
    "SAM 3": typed("Sam3", size=sides(42)),
    "DINOv3": typed("DINOv3ViT", size=sides(48)),
    "DINOv3, cropped": typed("DINOv3ViT", size=sides(48), do_center_crop=True, crop_size=41, resample=3),
    "BLIP": typed("Blip", size=48),
    "OWL-ViT": typed("OwlViT", size=[48, 48]),
    "CLIP": typed("CLIP", size=48, crop_size=48),
}
# Each class's defaults where those make sense, and the usual settings of its checkpoints.
FULL = {name: typed(name) for name in IMAGE_PROCESSORS if name != "LlavaNext"} | {
    "Qwen2.5-VL": typed(
        "Qwen2VL", min_pixels=3136, max_pixels=12845056, size={"min_pixels": 1, "max_pixels": 2}
    ),
    "Qwen3-VL": typed(
        "Qwen2VL", size=edges(65536, 16777216), patch_size=16, image_mean=[0.5] * 3, image_std=[0.5] * 3
    ),
    "Gemma 3, pan and scan": typed("Gemma3", size=sides(896), **scanning(256, 4, 1.2)),
    "InternVL": typed("GotOcr2", size=sides(448), crop_to_patches=True),
    "LLaVA-NeXT": typed("LlavaNext", aspect_ratio_setting="anyres", **tiles_of(336, GRIDS)),
    "SmolVLM2": typed("SmolVLM", size=longest(2048), max_image_size=longest(512), video_sampling={"fps": 1}),
    "Depth Anything": typed(
        "DPT", size=sides(518), keep_aspect_ratio=True, ensure_multiple_of=14, size_divisor=None
    ),
    "detr-resnet-50": json.loads((CONFIGS / "detr-resnet-50.json").read_text("utf-8")),
}
VIDEOS = {
    "Qwen2-VL": for_video("Qwen2VL", min_pixels=3136, max_pixels=12544),
    "Qwen2-VL, capped": for_video(
        "Qwen2VL", size=edges(1600, 12544), cap_pixels_per_frame=True, max_video_tokens=20
    ),
    "Qwen3-VL": for_video("Qwen3VL", size=edges(8192, 40000)),
    "Qwen3-VL, capped": for_video(
        "Qwen3VL", size=edges(2048, 60000), cap_pixels_per_frame=True, max_video_tokens=6
    ),
    "Qwen3-VL, three deep": for_video(
        "Qwen3VL", size=edges(4000, 30000), temporal_patch_size=3, patch_size=7
    ),
    **{name: for_video(name) for name in VIDEO_PROCESSORS},
}
FIXED = [
    "Gemma 3",
    "GOT-OCR2",
    "LLaVA",
    "DPT",
    "DETR, stretched",
    "SAM 2",
    "SAM 3",
    "DINOv3",
    "BLIP",
    "OWL-ViT",
]
# Tiny, thin, square, unchanged by some rule, and on the ties of others.
NAMED_SIZES = [
    (1, 1), (2, 3), (1, 9), (3, 150), (160, 2), (1, 200), (1, 201), (450, 2), (28, 28), (42, 70), (56, 56),
    (64, 64), (60, 100), (100, 60), (48, 96), (72, 96), (120, 100), (14, 126), (90, 160),
]  # fmt: skip


def class_name(config):
    return re.sub(
        "(ImageProcessor|FeatureExtractor).*",
        "",
        config.get("image_processor_type") or config["feature_extractor_type"],
    )


def with_back_ends(configs):
    return [
        pytest.param(config, like, id=f"{name}-{'torchvision' if like == 'torch' else 'pil'}")
        for name, config in configs.items()
        for like in ["pillow"] * (class_name(config) not in ONLY_TORCHVISION) + ["torch"] * HAS_TORCHVISION
    ]


def theirs_for(config, like):
    import transformers

    kind = getattr(transformers, f"{class_name(config)}ImageProcessor{'Pil' * (like == 'pillow')}")
    processor = kind.from_dict(json.loads(json.dumps(config)))
    return lambda images: processor(images, return_tensors="np", input_data_format="channels_last")


def random_sizes(seed, count, most):
    """Half have sides of any magnitude, and so are often thin or tiny."""
    rng = np.random.default_rng(list(seed.encode()))
    any_magnitude = np.exp(rng.uniform(0, np.log(most), (count // 2, 2))).astype(int)
    return [*any_magnitude.tolist(), *rng.integers(most // 12, most, (count - count // 2, 2)).tolist()]


def image_of(size, seed=0):
    return np.random.default_rng([seed, *size]).integers(0, 256, (*size, 3), np.uint8)


def compare(config, ours, theirs):
    """Returns the largest error in the pixels."""
    assert ours.keys() == theirs.keys()
    for key, mine in ours.items():
        other = np.asarray(theirs[key])
        assert (type(mine), mine.shape, mine.dtype) == (np.ndarray, other.shape, other.dtype), key
        if key.startswith("pixel_values"):
            error = float(np.abs(mine - other).max())
        else:
            assert np.array_equal(mine, other), key
    assert error <= (1e-5 if "DINOv3" in str(config) else 2e-6)
    return error


def check(config, ours, theirs, batches):
    """Each batch gives the same outputs, or is refused by both."""
    errors = []
    for batch in batches:
        try:
            expected = theirs(batch)
        except (ValueError, RuntimeError, ZeroDivisionError):
            with pytest.raises(ValueError, match=r"(images|frames)\[\d+\]"):
                ours(batch)
            continue
        try:
            errors.append(compare(config, ours(batch), expected))
        except (AssertionError, ValueError) as error:
            error.add_note(f"on {[np.shape(image) for image in batch]}")
            raise
    print(f" {max(errors):.1e} on {len(errors)} of {len(batches)}")
    assert len(errors) > len(batches) / 2


@pytest.fixture(scope="module")
def count(pytestconfig):
    return lambda small, full, long: {"small": small, "long": long}.get(
        pytestconfig.getoption("effort"), full
    )


@pytest.mark.peers
@pytest.mark.parametrize(("config", "like"), with_back_ends(SMALL))
def test_each_rule_on_many_sizes(config, like, count):
    images = [image_of(size) for size in NAMED_SIZES + random_sizes(str(config), count(20, 200, 1000), 200)]
    mixed = [images[at : at + 3] for at in range(0, len(images) - 3, 6)]
    check(
        config, px.processor_for(config, like=like), theirs_for(config, like), [[x] for x in images] + mixed
    )


@pytest.mark.peers
@pytest.mark.parametrize(("config", "like"), with_back_ends(FULL))
def test_each_model_at_its_own_size(config, like, count):
    sizes = [(480, 640), *random_sizes(str(config), count(0, 1, 12), 2400)]
    check(
        config,
        px.processor_for(config, like=like),
        theirs_for(config, like),
        [[image_of(size)] for size in sizes],
    )


@pytest.mark.peers
@pytest.mark.parametrize(("config", "like"), with_back_ends(SMALL))
def test_pictures_of_every_mode_and_frames(config, like):
    from PIL import Image

    ours, theirs = px.processor_for(config, like=like), theirs_for(config, like)
    pictures = [
        Image.frombytes(mode, (61, 43), noise((61 * 43 * 4,), np.uint8).tobytes())
        for mode in Image.MODES
        if mode not in ("I", "F")
    ]
    for picture in pictures:
        if picture.mode in ("P", "PA"):
            picture.putpalette(noise((768,), np.uint8).tobytes())
    pictures[-1].getexif()[0x0112] = 6  # This turns it by a quarter.
    for picture in pictures:
        compare(config, ours(picture), theirs(np.asarray(px.Frame.of(picture))))
    for frame in shot("nv12", (60, 73), rotate=90).frame(), shot("i420", (50, 61)).frame():
        compare(config, ours(frame), theirs(np.asarray(frame)))


@pytest.mark.peers
@pytest.mark.parametrize(
    ("config", "like"), with_back_ends({name: SMALL[name] for name in ("SmolVLM", "Gemma 3")})
)
def test_a_list_for_each_prompt(config, like):
    prompts = [[image_of(size) for size in sizes] for sizes in ([(30, 90), (64, 64)], [(20, 21), (99, 10)])]
    compare(config, px.processor_for(config, like=like)(prompts), theirs_for(config, like)(prompts))


@pytest.mark.peers
@pytest.mark.models
@pytest.mark.parametrize("name", VIDEOS)
def test_video_as_in_torchvision(name, count):
    import transformers

    config = VIDEOS[name]
    processor = getattr(transformers, config["video_processor_type"]).from_dict(
        json.loads(json.dumps(config))
    )

    def theirs(videos):
        return processor(
            videos, return_tensors="np", do_sample_frames=False, input_data_format="channels_last"
        )

    sizes = (
        NAMED_SIZES + random_sizes(name, count(10, 100, 300), 200)
        if len(config) > 1
        else [(90, 160), (400, 600)]
    )
    videos = [
        np.stack([image_of(size, time) for time in range(1 + (at + 2) % 7)]) for at, size in enumerate(sizes)
    ]
    ours = px.processor_for(config)
    check(config, ours.video, theirs, [[video] for video in videos] + [videos[:2], videos[-2:]])
    compare(config, ours.video(list(videos[0])), theirs(videos[0]))


@pytest.mark.peers
@pytest.mark.parametrize(("config", "like"), with_back_ends(FULL))
def test_a_config_that_transformers_saved_is_known(config, like):
    import transformers

    kind = getattr(transformers, f"{class_name(config)}ImageProcessor{'Pil' * (like == 'pillow')}")
    saved = json.loads(kind.from_dict(json.loads(json.dumps(config))).to_json_string())
    assert "image_mean" in saved
    image = image_of((30, 40))
    assert compare(config, px.processor_for(saved)(image), px.processor_for(config)(image)) == 0


@pytest.mark.models
def test_detr_finds_what_it_does_behind_its_own_processor():
    import av
    import torch
    from huggingface_hub import hf_hub_download
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    name = "facebook/detr-resnet-50"
    config = json.loads(Path(hf_hub_download(name, "preprocessor_config.json")).read_text("utf-8"))
    model, own = (
        AutoModelForObjectDetection.from_pretrained(name).eval(),
        AutoImageProcessor.from_pretrained(name),
    )
    with av.open(CLIP) as video:
        dog = next(video.decode(video=0)).to_image()
    photos = [dog, dog.crop((200, 0, 1400, 1080))]  # The second is padded, so the mask counts.
    ours = {key: torch.from_numpy(x) for key, x in px.processor_for(config, like="torch")(photos).items()}
    with torch.inference_mode():
        outputs = [model(**inputs) for inputs in (ours, own(photos, return_tensors="pt"))]
    sizes = [photo.size[::-1] for photo in photos]
    found, expected = (own.post_process_object_detection(each, 0.7, sizes) for each in outputs)
    for mine, other in zip(found, expected, strict=True):
        assert "dog" in [model.config.id2label[label] for label in mine["labels"].tolist()]
        assert mine["labels"].tolist() == other["labels"].tolist()
        assert (mine["scores"] - other["scores"]).abs().max() < 1e-4
        assert (mine["boxes"] - other["boxes"]).abs().max() < 0.05


@pytest.mark.parametrize("name", SMALL)
def test_options_for_takes_just_those_of_a_fixed_size(name):
    if name not in [*FIXED, "RT-DETR, masked", "DINOv3, cropped", "CLIP"]:
        with pytest.raises(ValueError, match="use processor_for"):
            px.options_for(SMALL[name])
        return
    images = [image_of(size) for size in NAMED_SIZES]
    expected = px.processor_for(SMALL[name])(images)["pixel_values"]
    assert np.array_equal(px.preprocess(images, **px.options_for(SMALL[name])), expected)


@pytest.mark.parametrize(
    "name", sorted(path.name for path in CONFIGS.glob("*.json") if "detr" not in path.name)
)
def test_it_takes_all_that_options_for_takes(name):
    config, frames = json.loads((CONFIGS / name).read_text("utf-8")), list(camera_frames())[:3]
    (pixels,) = px.processor_for(config)(frames).values()
    assert np.array_equal(pixels, px.preprocess(frames, **px.options_for(config)))


@pytest.mark.parametrize("name", SMALL)
def test_float16_is_float32_rounded(name):
    processor, image = px.processor_for(SMALL[name]), image_of((50, 77))
    halves, singles = processor(image, dtype="float16"), processor(image)
    assert compare({}, halves, singles | {"pixel_values": singles["pixel_values"].astype(np.float16)}) == 0


@pytest.mark.peers
@pytest.mark.parametrize("name", SMALL)
def test_bfloat16_is_float32_rounded(name):
    from ml_dtypes import bfloat16

    processor, image = px.processor_for(SMALL[name]), image_of((50, 77))
    pixels = processor(image, dtype=bfloat16)["pixel_values"]
    assert (
        pixels.dtype == bfloat16
        and pixels.tobytes() == processor(image)["pixel_values"].astype(bfloat16).tobytes()
    )


def test_arrays_become_the_models_channels():
    colour, grey_model = (
        px.processor_for(SMALL["Qwen2-VL"]),
        px.processor_for(typed("ViT", size=20, image_mean=[0.5], image_std=[0.5])),
    )
    rgb = image_of((40, 50))
    grey = rgb[..., 0]
    for x in grey, grey[..., None], grey[None], px.Frame(grey, "gray", to="gray"):
        assert compare({}, colour(x), colour(np.dstack([grey] * 3))) == 0
    assert compare({}, colour(rgb.transpose(2, 0, 1).copy()), colour(rgb)) == 0
    assert compare({}, colour(np.stack([rgb, rgb[::-1]])), colour([rgb, rgb[::-1]])) == 0
    assert compare({}, grey_model(np.dstack([grey] * 3)), grey_model(grey)) == 0
    assert grey_model(rgb)["pixel_values"].shape == (1, 1, 20, 20)


def test_pan_and_scan_has_gemmas_thresholds_where_a_checkpoint_has_nulls():
    image, size = image_of((256, 900)), {"size": sides(20)}
    nulls, given = (
        px.processor_for(typed("Gemma3", **size, **scanning(*values)))(image)
        for values in ([None] * 3, (256, 4, 1.2))
    )
    assert compare({}, nulls, given) == 0 and given["num_crops"].tolist() == [3]


def test_it_pickles_and_threads_share_it():
    config = {"image_processor": dict(SMALL["Qwen2-VL"]), "video_processor": VIDEOS["Qwen3-VL"]}
    processor, images = (
        px.processor_for(config, like="torch"),
        [image_of(size) for size in random_sizes("", 40, 200)],
    )
    config["image_processor"]["patch_size"] = 3  # The processor has a copy of its own.
    pickled = pickle.dumps(processor)
    assert b"_models" not in pickled
    copy = pickle.loads(pickled)
    with ThreadPoolExecutor(4) as pool:
        for image, outputs in zip(images, pool.map(copy, images), strict=True):
            assert compare({}, outputs, processor(image)) == 0
    assert compare({}, copy.video(images[:1] * 3), processor.video(images[:1] * 3)) == 0


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"size": 224, "do_resize": True}, "add an image_processor_type"),
        (typed("Mllama"), "MllamaImageProcessor"),
        (for_video("InternVL"), "InternVLVideoProcessor"),
        (typed("Qwen2VL", min_tokens=4), "min_tokens"),
        (typed("Qwen2VL", do_resize=False), "do_resize"),
        (typed("Qwen2VL", size=sides(28)), "size"),
        (typed("Qwen2VL", patch_size="14"), "patch_size"),
        (typed("Gemma4", max_soft_tokens=100), "max_soft_tokens"),
        (typed("GotOcr2", size=sides(32, 48), crop_to_patches=True), "size"),
        (typed("GotOcr2", crop_to_patches=True, min_patches=13), "min_patches"),
        (typed("LlavaNext"), "image_grid_pinpoints"),
        (typed("LlavaNext", size=336), "crop_size"),
        (typed("Llava", do_pad=True, image_mean=[124, 116, 104]), "image_mean"),
        (typed("Detr", size={"max_height": 640, "max_width": 640}), "max_height"),
        (typed("Detr", do_center_crop=True), "do_center_crop"),
        (typed("DPT", do_pad=True), "size_divisor"),
        (typed("DINOv3ViT", do_rescale=False), "do_rescale"),
        (typed("Idefics3", size=longest(5000)), "longest_edge"),
    ],
)
def test_a_config_is_refused_by_name(config, named):
    with pytest.raises(ValueError, match=named):
        px.processor_for(config)


GOOD = np.zeros((40, 40, 3), np.uint8)


@pytest.mark.parametrize(
    ("name", "images", "error", "message"),
    [
        ("Qwen2-VL", [GOOD, image_of((1, 201))], ValueError, r"images\[1\], of size \(1, 201\).*200 times"),
        ("Qwen2-VL", [[GOOD], [GOOD, image_of((1, 201))]], ValueError, r"images\[1\]\[1\]"),
        ("SAM", [GOOD, image_of((1, 300))], ValueError, r"images\[1\].*resized to \(0, 64\)"),
        ("Depth Anything", [GOOD, image_of((40, 90))], ValueError, r"one size.*images\[0\].*images\[1\]"),
        ("CLIP", [GOOD, GOOD / 255], TypeError, r"images\[1\].*uint8"),
        ("CLIP", np.zeros((9, 9, 4), np.uint8), ValueError, "px.Frame"),
        ("CLIP", [GOOD, GOOD[:0]], ValueError, r"images\[1\]"),
        ("CLIP", px.Frame(GOOD, "rgb", to="bgr"), ValueError, "to='rgb'"),
        ("CLIP", "photo.jpg", TypeError, "images"),
        ("CLIP", [], ValueError, "at least one image"),
    ],
)
def test_an_image_is_refused_by_its_index(name, images, error, message):
    with pytest.raises(error, match=message):
        px.processor_for(SMALL[name])(images)


def test_video_needs_its_own_config_and_frames_of_one_size():
    with pytest.raises(ValueError, match="video_preprocessor_config"):
        px.processor_for(SMALL["Qwen2-VL"]).video([GOOD] * 2)
    with pytest.raises(ValueError, match=r"one size.*frames\[2\]"):
        px.processor_for(VIDEOS["Qwen3-VL"]).video([GOOD, GOOD, GOOD[1:]])
    with pytest.raises(ValueError, match="image_processor_type"):
        px.processor_for(VIDEOS["Qwen3-VL"])(GOOD)
    with pytest.raises(TypeError, match="dtype"):
        px.processor_for(SMALL["CLIP"])(GOOD, dtype="uint8")
    # An unknown video processor does not stand in the way of images.
    processor = px.processor_for(
        {"image_processor": SMALL["SmolVLM"], "video_processor": for_video("SmolVLM")}
    )
    assert processor(GOOD)["pixel_values"].shape == (1, 10, 3, 32, 32)
    with pytest.raises(ValueError, match="SmolVLMVideoProcessor"):
        processor.video([GOOD])


@pytest.mark.peers
@pytest.mark.models
@pytest.mark.parametrize("like", ["torch", "pillow"])
def test_the_recipe_for_a_training_crop_equals_torchvision(like):
    import torch
    from PIL import Image
    from torchvision.transforms.v2 import RandomResizedCrop, functional

    page, recipe = (Path(__file__).parents[1] / "docs/recipes.md").read_text("utf-8"), {"np": np, "px": px}
    exec(re.search(r"def crop_and_flip.*?\n\n", page, re.DOTALL)[0].replace('"torch"', repr(like)), recipe)
    torch.manual_seed(0)
    for at, size in enumerate(random_sizes(like, 40, 600)[20:]):
        tensor = torch.from_numpy(image := image_of(size)).permute(2, 0, 1)
        crop, flips = RandomResizedCrop.get_params(tensor, (0.08, 1), (3 / 4, 4 / 3)), at % 2
        x = functional.resized_crop(tensor if like == "torch" else Image.fromarray(image), *crop, [224, 224])
        x = functional.to_dtype(functional.to_image(functional.hflip(x) if flips else x), scale=True)
        expected = functional.normalize(x, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)).numpy()
        assert np.abs(recipe["crop_and_flip"](image, *crop, flips) - expected).max() <= 2e-6
