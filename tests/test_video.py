"""The examples that go from a clip to a clip, on their real models."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import pixlane as px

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


def test_only_the_background_is_blurred(tmp_path, monkeypatch):
    import av
    from skimage.data import astronaut

    clip, out, portrait = (
        tmp_path / "clip.mp4",
        tmp_path / "out.mp4",
        px.resize(astronaut()[:288], (360, 640)),
    )
    with av.open(clip, "w") as video:
        stream = video.add_stream("h264", 30, {"qp": "0"}, width=640, height=360)
        for frame in av.VideoFrame.from_ndarray(portrait, "rgb24"), None:
            video.mux(stream.encode(frame))
    monkeypatch.setattr("sys.argv", ["blur_background.py", str(clip), "--out", str(out)])
    runpy.run_path(str(EXAMPLE.with_name("blur_background.py")), run_name="__main__")
    (blurred,) = frames_of(out)

    def detail_kept(place):
        """The share of the energy in fine detail, which second differences pick out."""
        after, before = (np.var(np.diff(x[place].astype(np.float32), 2, 1)) for x in (blurred, portrait))
        return after / before

    face, shuttle = np.s_[100:200, 235:325], np.s_[30:230, 480:600]
    assert detail_kept(face) > 0.6 and detail_kept(shuttle) < 0.2
    assert np.abs(blurred[face] - portrait[face]).mean() < 5
