"""The recipes that docs/cameras.md says the tests run, as they are written there."""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import peers
import pixlane as px
from frames import shot
from test_decoders import accurate, decoded, encoded
from test_pictures import photograph

pytestmark = pytest.mark.peers

PAGE = Path(__file__).parents[1] / "docs" / "cameras.md"
FRAME = shot("nv12", (90, 160)).frame()


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(heading):
    section = PAGE.read_text("utf-8").split(f"\n## {heading}\n")[1]
    names = {"np": np, "px": px, "frame": FRAME}
    exec(re.search(r"```py\n(.*?)```", section, re.DOTALL)[1], names)
    return names


def test_no_other_recipe_claims_to_be_tested():
    claims = re.findall(r"^## (.*)\n\n\*\*Run\*\* by the tests", PAGE.read_text("utf-8"), re.MULTILINE)
    assert claims == [
        "Photographs",
        "PyAV",
        "Ten bits and HDR",
        "On to an encoder",
        "Pixels that are not square",
        "Into LiteRT",
        "Into ONNX Runtime",
    ]


def test_on_to_an_encoder():
    Path("clip.mp4").write_bytes(video := encoded("libx264", "yuv420p", (360, 640), "mp4"))
    names = run("On to an encoder")
    expected = px.overlay(accurate(decoded(video)), names["labels"], [(0, 0, 0), (0, 255, 0)], [0, 0.5])
    painted = decoded(Path("painted.mp4").read_bytes())
    assert px.Frame.of(painted).info.matrix == "bt709"
    # The encoder drops the clip's noise, so the means of blocks are compared.
    ours, theirs = (px.resize(x, (18, 32), interpolation="area") for x in (accurate(painted), expected))
    assert np.abs(ours.astype(int) - theirs).mean() < 3


def test_pyav():
    Path("clip.mp4").write_bytes(video := encoded("libx264", "yuv420p", (360, 640), "mp4"))
    theirs = px.preprocess(accurate(decoded(video)), (640, 640), fit="letterbox", pad_value=114)
    assert peers.difference(run("PyAV")["batch"], theirs) < 2.5 / 255


@pytest.mark.parametrize(
    ("aspect", "degrees", "box"),
    [
        (Fraction(4, 3), 0, [0, 140, 640, 500]),
        (Fraction(4, 3), 90, [140, 0, 500, 640]),
        (1, 0, [0, 80, 640, 560]),
    ],
)
def test_pixels_that_are_not_square(aspect, degrees, box):
    tags = {"display": {"degrees": degrees}, "sample_aspect_ratio": Fraction(aspect)}
    Path("clip.mp4").write_bytes(encoded("libx264", "yuv420p", (48, 64), "mp4", **tags))
    names = run("Pixels that are not square")
    rows, columns = np.nonzero(np.abs(255 * names["batch"][0] - 114).max(0) > 0.5)
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == box
    assert np.allclose(names["where"].to_input(box), [0, 0, *names["frame"].size[::-1]])


@pytest.mark.filterwarnings("error::UserWarning")
def test_photographs():
    Path("photos").mkdir()
    for mode in ("CMYK", "L", "P", "RGBA"):
        photograph(mode).save(f"photos/{mode}.tiff")
    assert run("Photographs")["batch"].shape == (4, 3, 224, 224)


def assert_within_half_a_step(real, size, step):
    assert peers.difference(real, px.preprocess(FRAME, size, mean=0.5, std=0.5)) <= 0.52 * step


@pytest.mark.parametrize(("dtype", "zero_point"), [("int8", -1), ("uint8", 128)])
def test_litert(dtype, zero_point):
    model = peers.litert_model(
        (1, 24, 32, 3), np.dtype(dtype), (24, 32), "RESIZE_NEAREST_NEIGHBOR", (0.008, zero_point)
    )
    Path("model.tflite").write_bytes(model)
    stored = run("Into LiteRT")["interpreter"].get_tensor(2).transpose(0, 3, 1, 2)
    assert_within_half_a_step((stored.astype(np.float32) - zero_point) * 0.008, (24, 32), 0.008)


def test_onnx_runtime():
    from onnx import parser

    model = f"""
        <ir_version: 9, opset_import: ["": 19]>
        real (int8[1, 3, 224, 224] x) => (float[1, 3, 224, 224] y) <float scale = {{{1 / 127}}}>
        {{ y = DequantizeLinear(x, scale) }}
    """
    Path("model.onnx").write_bytes(parser.parse_model(model).SerializeToString())
    assert_within_half_a_step(run("Into ONNX Runtime")["result"], (224, 224), 1 / 127)
