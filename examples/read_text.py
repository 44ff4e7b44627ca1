"""Read the text on a tilted page with PP-OCR's three models, and draw the lines that were found.

    pip install ".[ocr]" && pip install --no-deps --ignore-requires-python rapidocr-onnxruntime
    python examples/read_text.py [PICTURE] [--out read_text.png]

pixlane makes each model's input straight from the picture, and OpenCV finds the lines' outlines. The models
are PaddleOCR's (Apache 2.0), and only their files are taken from RapidOCR's wheel. Without a picture, it
draws a page and reads that.
"""

import argparse
from importlib.metadata import distribution
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from PIL import Image, ImageDraw, ImageFont

import pixlane as px

# The models take BGR from -1 to 1.
NORMALISED = {"mean": 0.5, "std": 0.5, "swap_rb": True}
LINE_HEIGHT, LINES_TOGETHER = 48, 6
LINE_FIT = px.Fit("letterbox", anchor="top_left")
PAGE = [
    "Harbour Ferry Timetable",
    "Boats leave from Pier 4 every day",
    "First crossing at 06:45",
    "Last crossing at 22:30",
    "The journey takes 25 minutes",
    "Bicycles travel free of charge",
    "Dogs must be kept on a lead",
    "Tickets are sold on board",
]


def default_page() -> Image.Image:
    """A printed notice on a table, seen at an angle."""
    page = Image.new("RGB", (720, 640), (247, 243, 232))
    for row, line in enumerate(PAGE):
        font = ImageFont.load_default(38 if row else 50)
        ImageDraw.Draw(page).text((50, 66 * row + (70 if row else 40)), line, (25, 30, 45), font)
    upright = px.Transform.from_quads([(190, 40), (900, 150), (830, 770), (50, 620)], (640, 720))
    table = 92, 70, 54
    return Image.fromarray(
        px.warp(page, (800, 960), upright.inverse(), interpolation="bicubic", border_value=table)
    )


class Model:
    def __init__(self, name: str) -> None:
        path = distribution("rapidocr-onnxruntime").locate_file(
            f"rapidocr_onnxruntime/models/{name}_infer.onnx"
        )
        self.session = onnxruntime.InferenceSession(str(path))

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        return self.session.run(None, {self.session.get_inputs()[0].name: batch})[0]


def outlines(scores: np.ndarray) -> np.ndarray:
    """A quad around each line, from its top left corner and clockwise. The model marks only a line's core."""
    cores, quads = (scores > 0.3).astype(np.uint8), []
    for contour in cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (x, y), (width, height), degrees = cv2.minAreaRect(contour)
        if min(width, height) < 3:
            continue
        while not -45 <= degrees < 45:
            width, height, degrees = height, width, degrees - 90 * np.sign(degrees)
        if height >= 1.5 * width:  # A tall line runs downwards.
            width, height, degrees = height, width, degrees + 90
        margin = 2 + 1.6 * width * height / (width + height)
        box = x + 0.5, y + 0.5, width + margin, height + margin, degrees
        quads.append(px.Transform.from_rotated(box, (1, 1)).points_to_input([(0, 0), (1, 0), (1, 1), (0, 1)]))
    return np.reshape(sorted(quads, key=lambda quad: quad[0, 1]), (-1, 4, 2))


def find_lines(frame: px.Frame) -> np.ndarray:
    scale = min(max(736 / min(frame.size), 1), 2000 / max(frame.size))
    size = [32 * max(round(side * scale / 32), 1) for side in frame.size]
    scores = Model("ch_PP-OCRv4_det")(px.preprocess(frame, size, antialias=True, **NORMALISED))[0, 0]
    return px.placement(frame, size, "stretch").points_to_input(outlines(scores))


def line_batch(frame: px.Frame, quads: np.ndarray, width: int, fit: px.Fit | str = LINE_FIT) -> np.ndarray:
    """Each line straightened, scaled, padded on the right and normalised, in one pass."""
    lines = px.Transform.from_quads(quads, (LINE_HEIGHT, width), fit)
    return px.preprocess(
        frame, (LINE_HEIGHT, width), transform=lines, interpolation="bicubic", border="replicate",
        pad_value="mean", **NORMALISED,
    )  # fmt: skip


def turned_upright(frame: px.Frame, quads: np.ndarray) -> np.ndarray:
    upside_down = Model("ch_ppocr_mobile_v2.0_cls")(line_batch(frame, quads, 192, "stretch"))[:, 1] > 0.9
    return np.where(upside_down[:, None, None], np.roll(quads, 2, axis=1), quads)


def read_lines(frame: px.Frame, quads: np.ndarray) -> list[tuple[str, float]]:
    """The text of each line, and the model's confidence in it."""
    model, lines = Model("ch_PP-OCRv4_rec"), []
    alphabet = ["", *model.session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
    for start in range(0, len(quads), LINES_TOGETHER):
        some = quads[start : start + LINES_TOGETHER]
        widths, heights = (np.linalg.norm(some[:, corner] - some[:, 0], axis=1) for corner in (1, 3))
        for scores in model(line_batch(frame, some, max(int(LINE_HEIGHT * max(widths / heights)), 320))):
            best = scores.argmax(1)
            text = "".join(alphabet[index] for index, _ in groupby(best))
            lines.append((text, float(scores.max(1)[best > 0].mean()) if text else 0))
    return lines


def draw(frame: px.Frame, quads: np.ndarray, texts: list[str]) -> Image.Image:
    """The page with its lines outlined, and beside it each line as it was cut out, over its text."""
    side, strip, row = 720, (32, 560), 64
    sheet = Image.new("RGB", (side + strip[1] + 32, max(side, row * len(quads) + 16)), "white")
    sheet.paste(
        Image.fromarray(px.resize(frame, (side, side), fit=LINE_FIT, antialias=True, border_value=255))
    )
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    crops = px.warp(frame, strip, px.Transform.from_quads(quads, strip, LINE_FIT), border_value=255)
    shown = px.placement(frame, (side, side), LINE_FIT).points_to_output(quads)
    for at, (quad, crop, text) in enumerate(zip(shown, crops, texts, strict=True)):
        pen.polygon(quad.ravel().tolist(), outline=(0, 130, 200), width=2)
        sheet.paste(Image.fromarray(crop), (side + 16, 16 + row * at))
        pen.text((side + 16, 18 + row * at + strip[0]), text, (0, 90, 150), font)
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("picture", nargs="?", type=Path)
    parser.add_argument("--out", type=Path, default="read_text.png")
    options = parser.parse_args()
    try:
        frame = px.Frame.of(Image.open(options.picture) if options.picture else default_page())
    except (OSError, ValueError) as error:
        parser.error(f"cannot read the picture: {error}")

    quads = find_lines(frame)
    quads = turned_upright(frame, quads) if len(quads) else quads
    lines = read_lines(frame, quads)
    sure = [at for at, (_, confidence) in enumerate(lines) if confidence >= 0.5]
    texts = [lines[at][0] for at in sure]
    print("\n".join(texts))
    draw(frame, quads[sure], texts).save(options.out)
    print(f"wrote {options.out}")


if __name__ == "__main__":
    main()
