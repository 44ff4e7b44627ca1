"""The crops that docs/matching.md gives, against their libraries' own code, and examples/read_text.py.

.ci/models installs those libraries without their requirements, so only the files that crop are loaded.
"""

import ast
import re
import runpy
from importlib.metadata import distribution
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import pixlane as px
from peers import difference, uniform

pytestmark = pytest.mark.models

ROOT = Path(__file__).parents[1]
IMAGE = uniform(np.random.default_rng(0), (480, 640, 3), "uint8")


@pytest.fixture(scope="module")
def manual():
    section = (ROOT / "docs/matching.md").read_text("utf-8").split("## Warps")[1]
    names = {"np": np, "px": px}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    return SimpleNamespace(**names)


def installed_file(path):
    return distribution(path.partition("/")[0]).locate_file(path)


def turned_boxes(count):
    """As (x, y, width, height, degrees). Some reach past the image."""
    return np.random.default_rng(1).uniform((0, 0, 30, 30, -180), (640, 480, 300, 300, 180), (count, 5))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_insightface(manual):
    align = runpy.run_path(installed_file("insightface/utils/face_align.py"))
    faces = px.Transform.from_rotated(turned_boxes(20), (112, 112))
    landmarks = faces.points_to_input([align["arcface_dst"]] * 20).astype(np.float64)
    for points, crop in zip(landmarks, manual.insightface_crops(IMAGE, landmarks), strict=True):
        assert difference(crop, align["norm_crop"](IMAGE, points)) <= 1


def test_rtmlib(manual):
    pose = runpy.run_path(installed_file("rtmlib/tools/pose_estimation/pre_processings.py"))
    centres, sides = np.split(turned_boxes(20)[:, :4], 2, 1)
    boxes, obvious = np.hstack([centres - sides / 2, centres + sides / 2]), []
    for box, crop in zip(boxes, manual.rtmlib_crops(IMAGE, boxes), strict=True):
        centre, scale = pose["bbox_xyxy2cs"](box, padding=1.25)
        theirs, scale = pose["top_down_affine"]((192, 256), scale, centre, IMAGE)
        assert difference(crop, theirs) <= 1
        plain = px.resize(IMAGE, (256, 192), box=[*(centre - scale / 2), *(centre + scale / 2)])
        obvious.append(difference(plain, theirs))
    assert max(obvious) > 200


@pytest.mark.parametrize("border", ["constant", "replicate"])
def test_mediapipe(manual, border):
    """MediaPipe itself does not run here. These are the calls of its image_to_tensor_converter_opencv.cc."""
    import cv2

    for x, y, width, height, degrees in turned_boxes(20).tolist():
        corners = cv2.boxPoints(((x, y), (width, height), degrees))
        matrix = cv2.getPerspectiveTransform(corners, np.float32([(0, 192), (0, 0), (224, 0), (224, 192)]))
        theirs = cv2.warpPerspective(
            IMAGE, matrix, (224, 192), borderMode=getattr(cv2, f"BORDER_{border.upper()}")
        )
        ours = manual.mediapipe_crop(IMAGE, x, y, width, height, np.radians(degrees), (192, 224), border)
        assert difference(ours, theirs) <= 1


def test_paddleocr_and_rapidocr(manual):
    import cv2
    from rapidocr_onnxruntime import RapidOCR

    # PaddleX's file imports the whole framework, so its method is compiled alone.
    source = installed_file("paddlex/inference/pipelines/components/common/crop_image_regions.py").read_text(
        "utf-8"
    )
    (method,) = (
        node for node in ast.walk(ast.parse(source)) if getattr(node, "name", "") == "get_rotate_crop_image"
    )
    paddle = {"np": np, "cv2": cv2}
    exec(ast.unparse(method), paddle)
    unit = np.random.default_rng(2).uniform(-0.1, 0.1, (20, 4, 2)) + np.array(
        [(0, 0), (1, 0), (1, 1), (0, 1)]
    )
    quads = px.Transform.from_rotated(turned_boxes(20), (1, 1)).points_to_input(unit).astype(np.float32)
    for quad, rapid in zip(quads, RapidOCR.get_crop_img_list(None, IMAGE, quads), strict=True):
        crop = manual.paddleocr_crop(IMAGE, quad)
        assert difference(crop, paddle["get_rotate_crop_image"](None, IMAGE, quad)) <= 1
        assert difference(crop, rapid) <= 1


@pytest.fixture
def read_text(tmp_path, capsys, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(
            "sys.argv", ["read_text.py", *map(str, arguments), "--out", str(tmp_path / "out.png")]
        )
        example = runpy.run_path(str(ROOT / "examples/read_text.py"), run_name="__main__")
        assert (tmp_path / "out.png").exists()
        return example, [line for line in capsys.readouterr().out.splitlines()[:-1] if line]

    return run


def test_read_text_reads_what_rapidocr_does(read_text, tmp_path):
    from rapidocr_onnxruntime import RapidOCR

    example, lines = read_text()
    page = example["default_page"]()
    found, _ = RapidOCR()(page)
    assert lines == [text for _, text, _ in found] == example["PAGE"]
    page.rotate(180).convert("L").save(tmp_path / "upside_down.png")
    assert read_text(tmp_path / "upside_down.png")[1] == lines[::-1]


def test_read_text_takes_a_picture_without_text(read_text, tmp_path):
    from PIL import Image

    Image.new("RGBA", (50, 20)).save(tmp_path / "blank.png")
    assert read_text(tmp_path / "blank.png")[1] == []
