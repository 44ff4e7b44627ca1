"""Labels and masks beside those of transformers and ultralytics, as docs/masks.md describes them."""

from types import SimpleNamespace

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from fuzz.masks import smooth
from reference import assert_same

pytestmark = pytest.mark.peers

# torch rounds each position to float32, which is off by about 2^-16 of a pixel in a map of 160.
CLOSE = 1e-4


def waves(*shape):
    return smooth(np.random.default_rng(0), shape).astype(np.float32)


def interpolated(maps, size):
    import torch

    return torch.nn.functional.interpolate(torch.from_numpy(maps.copy())[None], size, mode="bilinear")[
        0
    ].numpy()


def segformer_labels(logits, size):
    import torch
    from transformers import SegformerImageProcessorPil

    outputs = SimpleNamespace(logits=torch.from_numpy(logits))
    results = SegformerImageProcessorPil().post_process_semantic_segmentation(outputs, [size] * len(logits))
    return np.stack([result.numpy() for result in results])


@pytest.mark.parametrize("size", [(512, 512), (333, 777), (90, 100)])
@pytest.mark.parametrize("logits", [waves(2, 19, 128, 128), noise((1, 19, 128, 128), "float32") / 9])
def test_transformers_differs_only_where_two_classes_all_but_tie(logits, size):
    labels, theirs = (
        px.resize_argmax(logits, size, layout="NCHW", dtype="int64"),
        segformer_labels(logits, size),
    )
    assert (labels.shape, labels.dtype) == (theirs.shape, theirs.dtype)
    scores = px.resize(logits, size, layout="NCHW")
    their_scores = np.take_along_axis(scores, theirs[:, None], 1)[:, 0]
    assert (scores.max(1) - their_scores).max() < CLOSE
    assert np.mean(labels != theirs) < 1e-4


def test_transformers_also_takes_the_first_maximum_and_nan():
    logits = noise((1, 6, 16, 16), "uint8").astype(np.float32) % 3
    logits[0, 4, 5, 5] = logits[0, 2, 5, 6] = np.nan
    assert_same(
        px.resize_argmax(logits, (64, 64), layout="NCHW", dtype="int64"), segformer_labels(logits, (64, 64))
    )


def cut_to(masks, boxes):
    x0, y0, x1, y1 = boxes.T[..., None, None]
    rows, columns = np.ogrid[: masks.shape[1], : masks.shape[2]]
    return masks & (x0 <= columns) & (columns < x1) & (y0 <= rows) & (rows < y1)


def detections(size):
    """Coefficients times prototypes, and a box for each."""
    rng = np.random.default_rng(1)
    maps = np.tensordot(rng.standard_normal((6, 32), np.float32) / 8, waves(32, 160, 160), 1)
    corners = rng.uniform(-0.1, 0.6, (6, 2)) * size[::-1]
    return maps, np.hstack([corners, corners + rng.uniform(0.2, 0.6, (6, 2)) * size[::-1]])


def test_ultralytics_masks_at_the_size_of_the_input():
    """process_mask with upsample=True: resize, above zero, inside the box."""
    maps, boxes = detections((640, 640))
    scores = interpolated(maps, (640, 640))
    differs = px.resize_threshold(maps, (640, 640), within=boxes) != cut_to(scores > 0, boxes)
    assert np.abs(scores[differs]).max(initial=0) < CLOSE


def test_ultralytics_masks_at_the_size_of_the_image():
    """process_mask_native first cuts the padding off, so its top and bottom rows never blend with it."""
    size = 720, 1280
    maps, boxes = detections(size)
    boxes[0] = 0, 0, *size[::-1]  # so that a mask reaches the padding
    box = px.placement(size, (640, 640), "letterbox").box_in((160, 160))
    assert tuple(box) == (0, 35, 160, 125)
    scores = interpolated(maps[:, 35:125], size)
    differs = px.resize_threshold(maps, size, box=box, within=boxes) != cut_to(scores > 0, boxes)
    half_a_pixel = size[0] // 90 // 2
    assert (
        np.abs(scores[:, half_a_pixel:-half_a_pixel][differs[:, half_a_pixel:-half_a_pixel]]).max(initial=0)
        < CLOSE
    )
    assert differs[:, :half_a_pixel].any()
    assert_same(
        px.resize_threshold(maps[:, 35:125], size, within=boxes)[abs(scores) > CLOSE],
        cut_to(scores > 0, boxes)[abs(scores) > CLOSE],
    )


def test_overlay_is_pillows_composite():
    from PIL import Image

    image, labels, palette = (
        noise((40, 50, 3), "uint8"),
        noise((40, 50), "uint8"),
        noise((256, 3), "uint8", 1),
    )
    alphas = noise((256,), "uint8", 2)
    expected = Image.composite(*map(Image.fromarray, (palette[labels], image, alphas[labels])))
    indexed = Image.fromarray(labels).convert("P")
    assert_same(px.overlay(Image.fromarray(image), indexed, palette, alphas / 255), np.asarray(expected))
