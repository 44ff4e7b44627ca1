"""Blur what is behind a person, as a video call does, from a clip to a clip and never in full-size RGB.

    pip install ".[call]" && pip install --no-deps mediapipe==0.10.14
    python examples/blur_background.py VIDEO [--frames N] [--out blurred.mp4]

The matte comes from MediaPipe's selfie model (Apache 2.0), which runs in LiteRT. Only that file of the
mediapipe package is used, so none of its dependencies is needed.
"""

import argparse
import importlib.util
import itertools
import time
from fractions import Fraction
from pathlib import Path
from statistics import median

import av
from ai_edge_litert.interpreter import Interpreter

import pixlane as px

MODEL = "modules/selfie_segmentation/selfie_segmentation_landscape.tflite"
BT709 = {"matrix": "bt709", "color_range": "limited"}
# FFmpeg numbers BT.709 and the limited range alike, and a stream has to declare them too.
STREAM_TAGS = {"colorspace": 1, "color_primaries": 1, "color_trc": 1, "color_range": 1}
# The background is shrunk until its longer side has this many pixels. Fewer give a stronger blur.
BLURRED_SIDE = 48


def new_frame(size: tuple[int, int]) -> tuple[av.VideoFrame, px.Frame]:
    """A frame for the encoder, and a view to write it through. H.264's 4:2:0 needs even sides."""
    made = av.VideoFrame(size[1], size[0], "yuv444p" if size[0] % 2 or size[1] % 2 else "yuv420p")
    return made, px.Frame.of(made, writable=True, **BT709)


class Blurrer:
    def __init__(self, model: Path) -> None:
        self.interpreter = Interpreter(str(model))
        self.interpreter.allocate_tensors()
        (self.input,), (self.output,) = (
            self.interpreter.get_input_details(),
            self.interpreter.get_output_details(),
        )
        self.pixel_times: list[float] = []

    def __call__(self, decoded: av.VideoFrame) -> av.VideoFrame:
        start, size = time.perf_counter(), self.input["shape"][1:3]
        frame = px.Frame.of(decoded)
        px.preprocess(
            frame,
            size,
            fit="letterbox",
            out_layout="NHWC",
            out=self.interpreter.tensor(self.input["index"])(),
        )
        before_model = time.perf_counter()
        self.interpreter.invoke()
        matte = self.interpreter.get_tensor(self.output["index"])[0, :, :, 0]
        after_model = time.perf_counter()

        # Bicubic enlarging hides the small image's grid, which blend's own bilinear filter would show.
        small = [max(2 * round(side * BLURRED_SIDE / max(frame.size) / 2), 2) for side in frame.size]
        larger = (4 * small[0], 4 * small[1])
        shrunk = px.resize(frame, small, antialias=True, out=new_frame((small[0], small[1]))[1])
        background = px.resize(shrunk, larger, interpolation="bicubic", out=new_frame(larger)[1])
        result, target = new_frame(frame.size)
        unpadded = px.placement(frame, size, "letterbox").box_in(matte.shape)
        px.blend(frame, background, matte, box=unpadded, out=target)
        self.pixel_times.append(before_model - start + time.perf_counter() - after_model)
        return result


def run(source: av.VideoStream, blur: Blurrer, count: int | None, out: Path) -> None:
    with av.open(out, "w") as output:
        stream = None
        for decoded in itertools.islice(source.container.decode(source), count):
            result = blur(decoded)
            if stream is None:
                stream = output.add_stream(
                    "h264", source.average_rate or Fraction(30), {"preset": "veryfast"}
                )
                stream.width, stream.height, stream.pix_fmt = result.width, result.height, result.format.name
                for name, value in STREAM_TAGS.items():
                    setattr(stream.codec_context, name, value)
            output.mux(stream.encode(result))
        if stream is None:
            raise ValueError("it has no frames")
        output.mux(stream.encode())
    milliseconds = 1000 * median(blur.pixel_times)
    print(f"wrote {len(blur.pixel_times)} frames to {out}, with {milliseconds:.2f} ms of pixel work each")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, metavar="N", help="stop after this many")
    parser.add_argument("--out", type=Path, default="blurred.mp4")
    options = parser.parse_args()
    package = importlib.util.find_spec("mediapipe")  # This finds its folder, and does not import it.
    if package is None or not (model := Path(str(package.origin)).parent / MODEL).exists():
        parser.error("the model is missing: pip install --no-deps mediapipe==0.10.14")
    if options.video.resolve() == options.out.resolve():
        parser.error("--out would overwrite the video")
    try:
        with av.open(options.video) as container:
            if not container.streams.video:
                raise ValueError("it has no video stream")
            run(container.streams.video[0], Blurrer(model), options.frames, options.out)
    except (av.FFmpegError, OSError, ValueError) as error:
        parser.exit(1, f"cannot blur {options.video}: {error}\n")


if __name__ == "__main__":
    main()
