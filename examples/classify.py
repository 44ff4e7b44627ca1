"""Feed a pretrained classifier through timm's own transform, and through one `preprocess` call.

    python examples/classify.py [PHOTO ...]

Needs timm, which downloads the model, and scikit-image for the default photographs: Chelsea the cat by Stefan
van der Walt (CC0), a cup of coffee by Rachel Michetti (CC0), and a rocket by SpaceX (public domain).
"""

import argparse
import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import PIL
import timm
import torch
from PIL import Image
from timm.data import ImageNetInfo, create_transform, resolve_model_data_config

import pixlane as px

MODEL = "hf_hub:timm/resnet18.a1_in1k"
TOLERANCE = 2e-6
INSTALLED_PILLOW = "pillow13" if int(PIL.__version__.split(".")[0]) >= 13 else "pillow12"


def load(paths: list[Path]) -> dict[str, Image.Image]:
    if paths:  # timm's transform needs them upright and in RGB already
        return {str(path): Image.fromarray(np.asarray(px.Frame.of(Image.open(path)))) for path in paths}
    from skimage import data

    return {name: Image.fromarray(getattr(data, name)()) for name in ("chelsea", "coffee", "rocket")}


def predict(model: torch.nn.Module, batch: torch.Tensor) -> str:
    with torch.inference_mode():
        probability, label = model(batch)[0].softmax(0).max(0)
    return f"{ImageNetInfo().index_to_description(int(label)).split(',')[0]} ({probability:.2%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", nargs="*", type=Path)
    photos = load(parser.parse_args().photos)
    model = timm.create_model(MODEL, pretrained=True).eval()
    transform = create_transform(**resolve_model_data_config(model))
    preprocess = partial(px.preprocess, **px.options_for(model.pretrained_cfg, like=INSTALLED_PILLOW))

    torch.set_num_threads(1)  # a like-for-like timing: Pillow has one thread
    px.set_num_threads(1)
    largest = 0.0
    for name, photo in photos.items():
        # Each side starts from the decoded pixels in its own form.
        calls = {"timm": partial(transform, photo), "pixlane": partial(preprocess, np.asarray(photo))}
        batches = {"timm": calls["timm"]()[None], "pixlane": torch.from_numpy(calls["pixlane"]())}
        difference = float((batches["timm"] - batches["pixlane"]).abs().max())
        largest = max(largest, difference)
        print(f"{name}, {photo.height}x{photo.width}: the input tensors differ by at most {difference:.1e}")
        for way, call in calls.items():
            micros = np.median(timeit.repeat(call, number=1, repeat=25)) * 1e6
            print(f"  {way:<8} {micros:>8,.0f} µs   {predict(model, batches[way])}")
    if largest > TOLERANCE:
        sys.exit(f"the tensors differ by more than {TOLERANCE}")


if __name__ == "__main__":
    main()
