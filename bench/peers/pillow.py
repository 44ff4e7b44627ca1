"""Pillow, on images made beforehand. Its filters always antialias, so without that it can only enlarge."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import PIL
from PIL import Image

from bench.arrays import Array
from bench.jobs import Crops, Resize
from bench.peers import Form, Peer

MODES = {("uint8", 1): "L", ("uint8", 3): "RGB", ("uint8", 4): "RGBX", ("float32", 1): "F"}  # X: no alpha


def _image(job: Resize) -> Image.Image | None:
    mode = MODES.get((job.dtype.name, job.nchw.shape[1]))
    if mode is None or job.layout not in ("HW", "HWC"):
        return None
    return Image.frombytes(mode, job.x.shape[1::-1], job.x.tobytes())


def _filter(job: Resize) -> Image.Resampling | None:
    if job.interpolation == "area":
        return Image.Resampling.BOX if job.whole_shrink else None
    enlarges_bilinearly = job.interpolation == "bilinear" and not job.shrinks and not job.align_corners
    if job.interpolation == "nearest" or job.antialias or enlarges_bilinearly:
        return Image.Resampling[job.interpolation.upper()]
    return None


class Pillow(Peer):
    name = "Pillow"
    version = PIL.__version__

    def resize(self, job: Resize) -> Iterator[Form]:
        def read(result: Image.Image) -> Array:
            return job.arrange(np.asarray(result).reshape(job.output_shape))

        image, filter_ = _image(job), _filter(job)
        if image is not None and filter_ is not None:
            yield Form.ready("resize", partial(image.resize, job.size[::-1], filter_), read)
            if job.interpolation == "area":
                yield Form.ready("reduce", partial(image.reduce, job.whole_shrink[::-1]), read)

    def crops(self, job: Crops) -> Iterator[Form]:
        if job.whole.antialias:
            resize = partial(_image(job.whole).resize, job.whole.size[::-1], _filter(job.whole))
            yield Form.ready("resize with a box", job.cycle(tuple, resize), job.arrange)
