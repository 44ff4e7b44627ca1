"""examples/video.py on its real clip and models: the boxes and labels must sit on the dog."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.models

EXAMPLE = Path(__file__).parents[1] / "examples/video.py"
# Model-labelled on the first frame: the dog with all its fur, and an (x, y) on its forehead.
DOG, FOREHEAD = (350, 85, 1190, 885), (770, 400)


def frames_of(path):
    import av

    with av.open(path) as video:
        for frame in video.decode(video=0):
            yield frame.to_ndarray(format="rgb24").astype(np.float32)


def test_video_finds_the_dog(tmp_path, capsys, monkeypatch):
    from PIL import Image

    out = tmp_path / "out.mp4"
    monkeypatch.setattr("sys.argv", ["video.py", "--frames", "2", "--out", str(out)])
    example = runpy.run_path(str(EXAMPLE), run_name="__main__")
    printed = capsys.readouterr().out
    boxes = re.findall(r"ms outside the models.* dog: Samoyed at (\d+) (\d+) (\d+) (\d+)", printed)
    assert len(boxes) == 2 and np.abs(np.array(boxes, int) - DOG).max() < 40, printed

    picture = np.asarray(Image.open(out.with_suffix(".jpg")), np.float32)
    first, _ = frames_of(out)
    assert np.abs(first - picture).mean((0, 1)).max() < 3

    alpha = example["ALPHA"]
    tint = (picture - (1 - alpha) * next(frames_of(example["CLIP"]))) / alpha
    labels = np.abs(tint[..., None, :] - example["PALETTE"]).sum(-1).argmin(-1)
    same = labels == labels[FOREHEAD[::-1]]
    inside = same[DOG[1] : DOG[3], DOG[0] : DOG[2]]
    assert inside.mean() > 0.5 and inside.sum() > 0.95 * same.sum()
