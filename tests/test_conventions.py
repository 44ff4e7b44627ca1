"""The calls that docs/matching.md gives for detectors, against their libraries and their formulas."""

import importlib.util
import itertools
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import peers
import pixlane as px
from photos import NAMED_SIZES, camera_frames, how_many, photos

pytestmark = pytest.mark.peers

TOLERANCE = 2e-6
HAS_TIMM = importlib.util.find_spec("timm") is not None  # in .ci/models
MANUAL = Path(__file__).parents[1] / "docs" / "matching.md"
# YOLOX's float64 falls short at 1230x2237, SAM has a tie at 1021x2048, and DETR leaves 666x1334 alone.
SIZES = [*NAMED_SIZES, (1230, 2237), (1021, 2048), (666, 1334), (800, 1000), (640, 640)]


@pytest.fixture(scope="module")
def manual():
    section = MANUAL.read_text("utf-8").split("## Detectors and other conventions")[1]
    names = {"np": np, "px": px}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    return SimpleNamespace(**names)


@pytest.fixture
def images(pytestconfig):
    return photos(13, how_many(pytestconfig), SIZES, longest=1400)


def assert_close(batch, theirs):
    assert peers.difference(batch[0], np.asarray(theirs, np.float32)) <= TOLERANCE


def pasted(image, canvas, top, left, fill):
    result = np.full((*canvas, 3), fill, np.uint8)
    result[top : top + image.shape[0], left : left + image.shape[1]] = image
    return result


def letterbox_by_formula(image, stride, scaleup, center):
    ratio = min(640 / max(image.shape[:2]), np.inf if scaleup else 1)
    resized = np.array([max(round(side * ratio), 1) for side in image.shape[:2]])
    padding = (640 - resized) % stride if stride else 640 - resized
    small = peers.opencv(image, resized.tolist(), interpolation="bilinear")
    return pasted(small, resized + padding, *(padding // 2 * center), 114)


@pytest.mark.parametrize(
    "settings", list(itertools.product([32, 64, None], [True, False], [True, False])), ids=str
)
def test_ultralytics(settings, manual, images):
    for image in images:
        assert_close(
            manual.ultralytics(image, *settings),
            letterbox_by_formula(image, *settings).transpose(2, 0, 1)[::-1] / 255,
        )


def test_yolox(manual, images):
    for image in images:
        height, width, _ = image.shape
        ratio = min(640 / height, 640 / width)
        small = peers.opencv(image, (int(height * ratio), int(width * ratio)), interpolation="bilinear")
        assert_close(manual.yolox(image), pasted(small, (640, 640), 0, 0, 114).transpose(2, 0, 1))


def test_sam(manual, images):
    from transformers import SamImageProcessorPil

    processor = SamImageProcessorPil()
    for image in images:
        assert_close(manual.sam(image), processor(image)["pixel_values"][0])


def test_detr_alone_and_in_a_batch(manual, images):
    from transformers import DetrImageProcessorPil

    processor = DetrImageProcessorPil()
    for before, image in itertools.pairwise(images):
        theirs = processor([image, before])
        padded, mask = theirs["pixel_values"][0], np.asarray(theirs["pixel_mask"][0], bool)
        assert_close(manual.detr(image, mask.shape), padded)
        assert_close(manual.detr(image), padded[:, : mask[:, 0].sum(), : mask[0].sum()])


def timm_by_formula(image, size, crop_pct, crop_mode, mean, std):
    ratios = [side / int(kept / crop_pct) for side, kept in zip(image.shape[:2], size, strict=True)]
    resized = [round(side / (max if crop_mode == "border" else min)(ratios)) for side in image.shape[:2]]
    small = peers.pillow(image, resized, interpolation="bicubic")
    canvas = np.maximum(resized, size)
    padded = pasted(small, canvas, *(canvas - resized) // 2, np.rint(255 * np.array(mean)))
    top, left = (round(excess / 2) for excess in canvas - size)
    return ((padded[top : top + size[0], left : left + size[1]] / 255 - mean) / std).transpose(2, 0, 1)


def timm_itself(image, size, **settings):
    from PIL import Image
    from timm.data import create_transform

    return create_transform(size, interpolation="bicubic", **settings)(Image.fromarray(image)).numpy()


@pytest.mark.parametrize("transform", [timm_by_formula, *[timm_itself] * HAS_TIMM])
@pytest.mark.parametrize(
    ("size", "crop_pct", "crop_mode"),
    [((392, 392), 1, "border"), ((256, 192), 0.9, "border"), ((256, 192), 0.875, "center")],
    ids=str,
)
def test_timm(size, crop_pct, crop_mode, transform, manual, images):
    settings = {"crop_pct": crop_pct, "crop_mode": crop_mode, **manual.IMAGENET}
    for image in images:
        assert_close(manual.timm(image, size, **settings), transform(image, size, **settings))


@pytest.mark.parametrize("call", ["ultralytics", "yolox", "sam", "detr", "timm"])
def test_a_frame_gives_the_tensor_of_its_image(call, manual):
    settings = ((256, 192), 0.9, "border", *manual.IMAGENET.values()) if call == "timm" else ()
    prepare = getattr(manual, call)
    for frame in camera_frames():
        assert np.array_equal(prepare(frame, *settings), prepare(np.asarray(frame), *settings))
