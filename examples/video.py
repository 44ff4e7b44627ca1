"""Detect, name and segment what is in a video, with all the pixel work in pixlane.

    pip install ".[video]"
    python examples/video.py [VIDEO] [--frames N] [--out annotated.mp4]

DETR finds the objects, and a ResNet names the crop of each. The labels do not come from a segmentation
model: they are DINOv2's features, grouped by k-means on the first frame. The models (300 MB) are downloaded
from Hugging Face, and take some seconds a frame on a CPU. An HDR clip is mapped to SDR. The labels are
painted on the planes that the encoder takes, so no full-size RGB image is ever made.

The default clip is a telephone's 1080p video of a dog, by Joao Eriberto Mota Filho (CC BY-SA 4.0). Debian
and Ubuntu ship it: apt install forensics-samples-files
"""

import argparse
import itertools
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import timm
import torch
from PIL import Image, ImageDraw, ImageFont
from timm.data import ImageNetInfo
from transformers import AutoModel, DetrForObjectDetection, logging

import pixlane as px

CLIP = Path("/usr/share/forensics-samples/original-files/movie1/VID_20191220_170832.mp4")
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225), "pad_value": "mean"}
PATCH, LEAST_CONFIDENCE, ALPHA = 14, 0.9, 0.4
DETECTOR_INPUT = {"size": (800, 800), "fit": px.Fit("letterbox", multiple=32)}
SEGMENTER_INPUT = {"size": (672, 672), "fit": px.Fit("letterbox", multiple=PATCH)}
PALETTE = np.array([(230, 159, 0), (0, 114, 178), (0, 158, 115), (204, 60, 140)], np.uint8)
BT709 = {"matrix": "bt709", "color_range": "limited"}
WHITE, NO_COLOUR = 235, 128  # in that range


class Models:
    """Arrays in and arrays out: nothing here knows the frame."""

    def __init__(self) -> None:
        logging.set_verbosity_error()  # it would list the weights that go unused
        self.detr = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
        self.resnet = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
        # The last three layers blur the objects' edges, and add blotches.
        self.dino = AutoModel.from_pretrained("facebook/dinov2-small", num_hidden_layers=9)
        self.imagenet = ImageNetInfo()
        self.centres: torch.Tensor | None = None

    def detect(self, batch: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """Boxes in the batch's pixels, and what each holds."""
        found = self.detr(torch.from_numpy(batch))
        confidence, kinds = found.logits[0].softmax(-1)[:, :-1].max(-1)  # the last class is "nothing"
        kept = confidence >= LEAST_CONFIDENCE
        centres, sides = np.hsplit(found.pred_boxes[0, kept].numpy() * np.tile(batch.shape[:1:-1], 2), 2)
        boxes = np.hstack([centres - sides / 2, centres + sides / 2])
        return boxes, [self.detr.config.id2label[kind] for kind in kinds[kept].tolist()]

    def name(self, crops: np.ndarray) -> list[str]:
        classes = self.resnet(torch.from_numpy(crops)).argmax(-1).tolist()
        return [self.imagenet.index_to_description(index).split(",")[0] for index in classes]

    def segment(self, batch: np.ndarray) -> np.ndarray:
        """Each patch's likeness to each group, as (rows, columns, groups)."""
        patches = self.dino(torch.from_numpy(batch)).last_hidden_state[0, 1:]
        features = torch.nn.functional.normalize(patches)
        if self.centres is None:
            self.centres = k_means(features, len(PALETTE))
        return (features @ self.centres.T).numpy().reshape(*(side // PATCH for side in batch.shape[2:]), -1)


def k_means(features: torch.Tensor, count: int) -> torch.Tensor:
    """Unit centres for unit features, from evenly spaced ones."""
    centres = features[(2 * torch.arange(count) + 1) * len(features) // (2 * count)]
    for _ in range(30):
        nearest = (features @ centres.T).argmax(1)
        centres = torch.nn.functional.normalize(centres.index_add(0, nearest, features))
    return centres


class Stopwatch:
    """The milliseconds that each frame spends on each kind of work."""

    def __init__(self) -> None:
        self.frames: list[dict[str, float]] = []
        self.current: dict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, work: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.current[work] += 1000 * (time.perf_counter() - start)

    def lap(self) -> dict[str, float]:
        self.frames.append(self.current)
        self.current = defaultdict(float)
        return self.frames[-1]

    def medians(self) -> dict[str, float]:
        return {work: float(np.median([frame[work] for frame in self.frames])) for work in self.frames[0]}


def describe(times: dict[str, float]) -> str:
    outside = {work: ms for work, ms in times.items() if work != "models"}
    parts = ", ".join(f"{work} {ms:.1f}" for work, ms in outside.items())
    return f"{sum(outside.values()):.1f} ms outside the models ({parts}), {times['models']:,.0f} ms inside"


def annotate(decoded: av.VideoFrame, models: Models, timed: Stopwatch) -> tuple[av.VideoFrame, list[str]]:
    with timed("pixlane"):
        frame = px.Frame.of(decoded)  # the decoder's own planes
        for_detector = px.preprocess(frame, **DETECTOR_INPUT, **IMAGENET)
        for_segmenter = px.preprocess(frame, **SEGMENTER_INPUT, **IMAGENET)
    with timed("models"):
        found, kinds = models.detect(for_detector)
        scores = models.segment(for_segmenter)
    with timed("pixlane"):
        boxes = px.placement(frame, **DETECTOR_INPUT).to_input(found)
        crops = px.preprocess(frame, (224, 224), box=boxes, **IMAGENET)
        unpadded = px.placement(frame, **SEGMENTER_INPUT).box_in(scores.shape[:2])
        labels = px.resize_argmax(scores, frame.size, layout="HWC", box=unpadded)
        height, width = frame.size  # H.264's 4:2:0 needs even sides.
        result = av.VideoFrame(width, height, "yuv444p" if height % 2 or width % 2 else "yuv420p")
        shown = px.Frame.of(result, writable=True, **BT709)
        px.overlay(frame, labels, PALETTE, ALPHA, out=shown)
    with timed("models"):
        captions = [f"{kind}: {name}" for kind, name in zip(kinds, models.name(crops), strict=True)]
    with timed("captions"):
        for box, caption in zip(boxes, captions, strict=True):
            draw_box(shown, box, caption)
    corners = (" ".join(f"{value:.0f}" for value in box) for box in boxes)
    return result, [f"{caption} at {place}" for caption, place in zip(captions, corners, strict=True)]


def draw_box(frame: px.Frame, box: np.ndarray, caption: str) -> None:
    """Draws in white and black, on each plane at its own scale."""
    line = 2 * max(frame.size[0] // 400, 1)
    font = ImageFont.load_default(max(7 * line, 11))
    tag = Image.new("L", (int(font.getlength(caption)) + 2 * line, int(1.3 * font.size)), WHITE)
    ImageDraw.Draw(tag).text((line, 0), caption, 16, font)
    for number, plane in enumerate(frame.planes):
        step, level = frame.size[0] // len(plane), NO_COLOUR if number else WHITE
        x0, y0, x1, y1 = 2 * np.rint(box / 2).astype(int) // step
        inside, side = plane[y0:y1, x0:x1], line // step
        inside[:side] = inside[-side:] = inside[:, :side] = inside[:, -side:] = level
        place = plane[max(y0 - tag.height // step, 0) :, x0:][: tag.height // step, : tag.width // step]
        place[:] = level if number else np.asarray(tag)[: place.shape[0], : place.shape[1]]


def add_stream(output: av.container.OutputContainer, rate: Fraction, first: av.VideoFrame) -> av.VideoStream:
    stream = output.add_stream("h264", rate, {"preset": "veryfast"})
    stream.width, stream.height, stream.pix_fmt = first.width, first.height, first.format.name
    # A player reads the stream's tags, and not the frames'.
    stream.codec_context.colorspace, stream.codec_context.color_range = first.colorspace, first.color_range
    return stream


def save_jpeg(picture: av.VideoFrame, path: Path) -> None:
    """JPEG has colours and a siting of its own."""
    still = av.VideoFrame(picture.width, picture.height, "yuvj420p")
    target = px.Frame.of(still, writable=True, matrix="bt601", color_range="full", siting="center")
    px.resize(px.Frame.of(picture), target.size, out=target)
    encoder = av.CodecContext.create("mjpeg", "w")
    encoder.width, encoder.height, encoder.pix_fmt = still.width, still.height, still.format.name
    encoder.time_base, encoder.options = Fraction(1), {"qmin": "2", "qmax": "2"}
    path.write_bytes(b"".join(map(bytes, encoder.encode(still) + encoder.encode())))


def run(source: av.VideoStream, count: int | None, out: Path) -> None:
    models, timed, still = Models(), Stopwatch(), out.with_suffix(".jpg")
    total = min(filter(None, [count, source.frames]), default="?")
    frames, stream = itertools.islice(source.container.decode(source), count), None
    with av.open(out, "w") as output:
        for number in itertools.count(1):
            with timed("decoding"):
                decoded = next(frames, None)
            if decoded is None:
                break
            shown, found = annotate(decoded, models, timed)
            if stream is None:
                stream = add_stream(output, source.average_rate or Fraction(30), shown)
                save_jpeg(shown, still)
            with timed("encoding"):
                output.mux(stream.encode(shown))
            print(f"frame {number}/{total}: {describe(timed.lap())}", *found, sep="; ", flush=True)
        if stream is None:
            raise ValueError("it has no frames")
        output.mux(stream.encode())
    print(f"median: {describe(timed.medians())}")
    print(f"wrote {out} and {still}; the labels are groups of DINOv2's features")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", nargs="?", type=Path, default=CLIP)
    parser.add_argument("--frames", type=int, metavar="N", help="stop after this many")
    parser.add_argument("--out", type=Path, default="annotated.mp4", help="the picture goes beside it")
    options = parser.parse_args()
    if options.video == CLIP and not CLIP.exists():
        parser.error("name a video, or get the default one with: apt install forensics-samples-files")
    if options.frames is not None and options.frames < 1:
        parser.error("--frames must be at least 1")
    if options.video.resolve() in (options.out.resolve(), options.out.with_suffix(".jpg").resolve()):
        parser.error("--out would overwrite the video")
    if not options.out.parent.is_dir():
        parser.error(f"--out needs a folder that exists, got {options.out.parent}")
    try:
        with av.open(options.video) as container, torch.inference_mode():
            if not container.streams.video:
                raise ValueError("it has no video stream")
            run(container.streams.video[0], options.frames, options.out)
    except (av.FFmpegError, OSError, ValueError) as error:
        parser.exit(1, f"cannot annotate {options.video}: {error}\n")


if __name__ == "__main__":
    main()
