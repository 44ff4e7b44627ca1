"""Letterbox a BGR video frame into a detector's input, and map the boxes that it finds back to the frame.

    python examples/letterbox.py

The frame is drawn here, and the "detector" only finds patches of pure colour, so the true boxes are known.
"""

import numpy as np

import pixlane as px

FRAME, INPUT = (1080, 1920), (640, 640)
TRUE_BOXES = {"red": (200, 150, 620, 700), "green": (901, 40, 1203, 333), "blue": (1500, 800, 1920, 1080)}


def draw_frame() -> np.ndarray:
    frame = np.zeros((*FRAME, 3), np.uint8)
    for channel, (x0, y0, x1, y1) in zip((2, 1, 0), TRUE_BOXES.values(), strict=True):
        frame[y0:y1, x0:x1, channel] = 255
    return frame


def detect(batch: np.ndarray) -> np.ndarray:
    """One (x0, y0, x1, y1) box around the bright part of each plane: red, green, blue."""
    boxes = []
    for plane in batch[0]:
        rows, columns = np.nonzero(plane > 0.5)
        boxes.append((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
    return np.array(boxes, np.float32)


def main() -> None:
    # Resize, pad, swap to RGB, scale to 0..1 and transpose to NCHW, in one pass.
    batch = px.preprocess(draw_frame(), INPUT, fit="letterbox", pad_value=114, swap_rb=True)
    placement = px.placement(FRAME, INPUT, "letterbox")
    print(f"{batch.dtype} {batch.shape}, {placement}")

    found = detect(batch)
    mapped = placement.to_input(found)
    for (name, truth), box, in_frame in zip(TRUE_BOXES.items(), found, mapped, strict=True):
        print(f"{name:<6} found at {box}, which is {in_frame.round()} in the frame; drawn at {truth}")
    # An edge is known to within one pixel of the detector's input.
    np.testing.assert_allclose(mapped, list(TRUE_BOXES.values()), atol=1 / placement.scale_x)


if __name__ == "__main__":
    main()
