"""Runs the rows of docs/matching.md's tables. `pytest -s` prints what it measures."""

import importlib.util
import re
from pathlib import Path

import numpy as np
import pytest

import peers
import pixlane as px

pytestmark = pytest.mark.peers

MANUAL = Path(__file__).parents[1] / "docs" / "matching.md"
DTYPES = ["uint8", "float32"]


# Each runs its first cell as the manual's heading says, on the plane `x` and the size `h`, `w`.
def opencv(cell, x, h, w):
    import cv2

    return cv2.resize(x, (w, h), interpolation=getattr(cv2, cell))


def pillow(cell, x, h, w):
    from PIL import Image

    return np.asarray(Image.fromarray(x).resize((w, h), Image.Resampling[cell]))


def torch(cell, x, h, w):
    from torch import from_numpy
    from torch.nn.functional import interpolate

    return interpolate(from_numpy(x)[None, None], (h, w), **keywords(cell))[0, 0].numpy()


def torchvision(cell, x, h, w):
    from torch import from_numpy
    from torchvision.transforms import InterpolationMode, v2

    transform = v2.Resize((h, w), **keywords(cell, **InterpolationMode.__members__))
    return transform(from_numpy(x)[None])[0].numpy()


def onnx(cell, x, h, w):
    return peers.onnx_resize(x, (h, w), **keywords(cell))


def litert(cell, x, h, w):
    operator, _, options = cell.partition(", ")
    return peers.litert_resize(x, (h, w), operator, **keywords(options))


LIBRARIES = {
    "OpenCV": opencv,
    "Pillow": pillow,
    "torch": torch,
    "ONNX Resize": onnx,
    "LiteRT and TensorFlow": litert,
}
# No torchvision release goes with the torch that the presets mean, so it needs an environment of its own.
if importlib.util.find_spec("torchvision"):
    LIBRARIES["torchvision"] = torchvision


def keywords(cell, **names):
    return eval(f"dict({cell})", names)


def rows():
    sections = dict(re.findall(r"^## (.+)\n((?:(?!## ).*\n)*)", MANUAL.read_text(), re.MULTILINE))
    for heading, library in LIBRARIES.items():
        found = re.findall(r"^\| `(.+)` \| `(.+)` \| (.+) \| (.+) \|$", sections[heading], re.MULTILINE)
        assert found, heading
        for theirs, ours, *cells in found:
            for dtype, cell in zip(DTYPES, cells, strict=True):
                if cell != "n/a":
                    yield pytest.param(
                        library, theirs, keywords(ours), dtype, cell, id=f"{heading} {theirs} {dtype}"
                    )


@pytest.mark.parametrize(("library", "theirs", "options", "dtype", "stated"), list(rows()))
def test_a_row_states_its_difference(library, theirs, options, dtype, stated, thorough):
    rng, differences = np.random.default_rng(0), []
    for _ in range(100 if thorough else 3):
        before, after = rng.integers(2, 200, (2, 2)).tolist()
        x = peers.uniform(rng, before, dtype)
        differences.append(peers.difference(px.resize(x, after, **options), library(theirs, x, *after)))
    measured = np.count_nonzero(differences) if stated.endswith("% of sizes") else max(differences)
    print(f"{theirs}, {dtype}: {measured:.2g}")
    assert measured <= float(stated.removesuffix("% of sizes"))
