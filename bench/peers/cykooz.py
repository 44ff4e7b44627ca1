"""fast_image_resize through cykooz.resizer: a kept resizer, from one of its images into another."""

from collections.abc import Iterator
from functools import partial
from importlib.metadata import version

import cykooz_resizer as fir
import numpy as np

from bench.arrays import Array
from bench.jobs import Box, Crops, Resize
from bench.peers import Form, Peer

TYPES = {"uint8": "U8", "uint16": "U16", "float32": "F32"}
FILTERS = {"bilinear": "bilinear", "bicubic": "catmull_rom", "lanczos": "lanczos3", "area": "box"}


def _suits(job: Resize) -> bool:
    if job.layout not in ("HW", "HWC") or job.dtype.name not in TYPES or job.nchw.shape[1] > 4:
        return False
    if job.interpolation == "area":  # its box filter is a true area mean only at whole ratios
        return job.whole_shrink is not None
    return not job.align_corners and (job.antialias or job.interpolation != "bicubic")


def _image(x: Array) -> fir.ImageData:
    channels = np.atleast_3d(x).shape[2]
    pixel = fir.PixelType[TYPES[x.dtype.name] + (f"x{channels}" if channels > 1 else "")]
    return fir.ImageData(x.shape[1], x.shape[0], pixel, x.tobytes())


def _pixels(job: Resize, image: fir.ImageData) -> Array:
    return np.frombuffer(image.get_buffer(), job.dtype, np.prod(job.output_shape)).reshape(job.output_shape)


class FastImageResize(Peer):
    name = "fast_image_resize"
    version = f"(cykooz.resizer {version('cykooz.resizer')})"

    def __init__(self, threads: int) -> None:
        self.resizer = fir.Resizer()
        self.thread_pool = fir.ResizerThreadPool(threads) if threads > 1 else None

    def _options(self, job: Resize, box: Box | None = None) -> fir.ResizeOptions:
        crop = box and fir.CropBox(box[0], box[1], box[2] - box[0], box[3] - box[1])
        options = fir.ResizeOptions(fir.ResizeAlg.nearest(), False, crop, thread_pool=self.thread_pool)
        if job.interpolation != "nearest":
            # ResizeAlg has no constructor for "interpolation", the filter that does not widen.
            widens = job.antialias or job.interpolation == "area"
            algorithm = fir.Algorithm.convolution if widens else fir.Algorithm.interpolation
            filter_ = fir.FilterType[FILTERS[job.interpolation]]
            options.rust_options = options.rust_options.set_resize_alg(algorithm.value, filter_.value, 2)
        return options

    def resize(self, job: Resize) -> Iterator[Form]:
        if _suits(job):
            target = _image(np.zeros(job.output_shape, job.dtype))
            call = partial(self.resizer.resize, _image(job.x), target, self._options(job))
            yield Form.ready("resize", call, lambda _: job.arrange(_pixels(job, target)))

    def crops(self, job: Crops) -> Iterator[Form]:
        whole = job.whole
        source = _image(whole.x)
        targets = [_image(np.zeros(whole.output_shape, whole.dtype)) for _ in job.batches[0]]
        slots = {box: targets[i] for batch in job.batches for i, box in enumerate(batch)}
        call = job.cycle(
            lambda box: (source, slots[box], self._options(whole, box)),
            lambda arguments: self.resizer.resize(*arguments),
        )
        yield Form.ready("with a crop box", call, lambda _: job.arrange([_pixels(whole, t) for t in targets]))
