"""Feed a pretrained classifier from a video frame that lies on an NVIDIA GPU, with no copy and no wait.

python examples/on_device.py

It needs pixlane's extra `cuda`, timm, which downloads the model, and scikit-image for the photographs:
Chelsea the cat by Stefan van der Walt, and a cup of coffee by Rachel Michetti, both under CC0. Without a GPU,
the same calls run on the CPU.
"""

import time
from functools import partial

import numpy as np
import timm
import torch
from skimage import data
from timm.data import ImageNetInfo

import pixlane as px

MODEL = "hf_hub:timm/resnet18.a1_in1k"
BOXES = [(100, 200, 1000, 800), (1100, 300, 1850, 800)]  # A detector would find new ones in each frame.
REPEATS = 100
nv12 = partial(px.Frame, format="nv12", matrix="bt709", color_range="limited")


def decoded_frame() -> np.ndarray:
    """Stands in for a decoder's 1080p NV12 buffer."""
    scene, buffer = np.full((1080, 1920, 3), 40, np.uint8), np.empty((1620, 1920), np.uint8)
    for photo, (x0, y0, x1, y1) in zip((data.chelsea(), data.coffee()), BOXES, strict=True):
        px.resize(photo, (y1 - y0, x1 - x0), out=scene[y0:y1, x0:x1])
    px.resize(scene, (1080, 1920), out=nv12(buffer))
    return buffer


@torch.inference_mode()
def main() -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = timm.create_model(MODEL, pretrained=True).eval().to(device)
    config, buffer = model.pretrained_cfg, decoded_frame()
    crop = partial(px.preprocess, size=(224, 224), mean=config["mean"], std=config["std"], box=BOXES)

    frame = nv12(torch.from_numpy(buffer).to(device))
    batch = torch.as_tensor(crop(frame))  # On a GPU it is a tensor already, made on torch's current stream.
    for box, chances in zip(BOXES, model(batch).softmax(1), strict=True):
        print(f"{box}: {ImageNetInfo().index_to_description(int(chances.argmax()))}, {chances.max():.0%}")

    np.testing.assert_array_equal(px.to_host(batch), crop(nv12(buffer)))
    start = time.perf_counter()
    for _ in range(REPEATS):
        batch = crop(frame)
    float(batch[0, 0, 0, 0])  # This waits for the last call.
    print(f"on {device}, the crops take {(time.perf_counter() - start) / REPEATS * 1e6:,.0f} µs")


if __name__ == "__main__":
    main()
