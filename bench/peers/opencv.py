"""OpenCV, which sees one interleaved image or one plane at a time."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from bench.arrays import Array, Pair, as_nhwc
from bench.jobs import Crops, Multiply, Pool, Preprocess, Resize
from bench.peers import Form, Peer

# Its lanczos has four lobes, which is another filter.
MODES = {
    "nearest": {"nearest": cv2.INTER_NEAREST, "nearest exact": cv2.INTER_NEAREST_EXACT},
    "bilinear": {"linear": cv2.INTER_LINEAR, "linear exact": cv2.INTER_LINEAR_EXACT},
    "area": {"area": cv2.INTER_AREA},
    "bicubic": {"cubic": cv2.INTER_CUBIC},
}
ONES = (1.0,) * 4


def _modes(job: Resize) -> dict[str, int]:
    if job.antialias or job.align_corners:
        return {}
    modes = MODES.get(job.interpolation, {})
    return dict(list(modes.items())[:1]) if job.like else modes  # the preset means the plain mode


def _blends_halves(job: Resize) -> bool:
    return job.dtype == np.float16 and job.interpolation != "nearest"


def _resize_half(image: Array, size: Pair, target: Array, _fx: int, _fy: int, mode: int) -> None:
    """It blends no float16, but its arithmetic converts, and one plane at a time stays in the cache."""
    wide = cv2.resize(cv2.multiply(image, ONES, dtype=cv2.CV_32F), size, None, 0, 0, mode)
    cv2.multiply(wide, ONES, target, dtype=cv2.CV_16F)


def _resize_each(job: Resize, mode: int) -> Array:
    resize = _resize_half if _blends_halves(job) else cv2.resize
    result = np.empty(job.output_shape, job.dtype)
    size = job.size[::-1]
    first = job.layout.index("H")
    images, targets = (x.reshape(-1, *x.shape[first:]) for x in (job.x, result))
    for image, target in zip(images, targets, strict=True):
        resize(image, size, target, 0, 0, mode)
    return result


class OpenCV(Peer):
    name = "OpenCV"
    version = cv2.__version__
    refusals = (cv2.error,)
    takes_views = True

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        cv2.setNumThreads(threads)

    def resize(self, job: Resize) -> Iterator[Form]:
        def read(result: Array) -> Array:
            return job.arrange(result.reshape(job.output_shape))

        batch, channels, _, width = job.nchw.shape
        planar = not job.layout.endswith("C")
        for label, mode in _modes(job).items():
            if batch == 1 and (channels == 1 or not planar) and not _blends_halves(job):
                image = as_nhwc(job.x, job.layout)[0]
                yield Form.ready(label, partial(cv2.resize, image, job.size[::-1], None, 0, 0, mode), read)
                continue
            yield Form.ready(f"{label}, one by one", partial(_resize_each, job, mode), read)
            if planar and job.interpolation in ("nearest", "area") and job.x.flags.c_contiguous:
                tall, size = (job.x.reshape(-1, width), (job.size[1], batch * channels * job.size[0]))
                yield Form.ready(f"{label}, stacked", partial(cv2.resize, tall, size, None, 0, 0, mode), read)

    def crops(self, job: Crops) -> Iterator[Form]:
        for label, mode in _modes(job.whole).items():
            resize = partial(cv2.resize, dsize=job.whole.size[::-1], interpolation=mode)
            yield Form.ready(label, job.cycle(job.view, resize), job.arrange)

    def preprocess(self, job: Preprocess) -> Iterator[Form]:
        image, size = job.resize.x, job.resize.size[::-1]
        gains, offsets = job.gain.ravel().tolist(), job.offset.ravel().tolist()
        tables = np.arange(256, dtype=np.float32) * job.gain.reshape(-1, 1) + job.offset.reshape(-1, 1)

        def by_planes(look_up: bool) -> Array:
            result = np.empty((1, 3, *job.resize.size), np.float32)
            for c, plane in enumerate(cv2.split(cv2.resize(image, size))):
                if look_up:
                    cv2.LUT(plane, tables[c], result[0, c])
                else:
                    cv2.addWeighted(plane, gains[c], plane, 0, offsets[c], result[0, c], cv2.CV_32F)
            return result

        yield Form.ready("resize, split, LUT", partial(by_planes, True), job.arrange)
        yield Form.ready("resize, split, addWeighted", partial(by_planes, False), job.arrange)
        blob = cv2.dnn.Image2BlobParams(gains, size, [255 * mean for mean in job.mean])
        yield Form.ready("blobFromImage", partial(cv2.dnn.blobFromImageWithParams, image, blob), job.arrange)

    def pool(self, job: Pool) -> Iterator[Form]:
        """A dilation has a window at every pixel, of which pooling keeps some."""
        window, stride, padding = job.pairs
        kept = tuple(slice(0, n * step, step) for n, step in zip(job.expected.shape[2:], stride, strict=True))
        images = job.x.reshape(-1, *job.x.shape[job.layout.index("H") :])
        box, result = np.ones(window, np.uint8), np.empty_like(images)

        def dilate() -> Array:
            for image, target in zip(images, result, strict=True):
                cv2.dilate(image, box, target, padding[::-1])
            return result.reshape(job.x.shape)

        if not job.indices and window != job.nchw.shape[2:]:
            yield Form.ready("dilate", dilate, lambda whole: job.arrange(whole)[..., *kept])

    def multiply(self, job: Multiply) -> Iterator[Form]:
        def read(result: Array) -> Array:
            return result.view(job.dtype).reshape(a.shape)

        a, b, scale = job.a, job.b, job.scale
        if job.quantized or job.relu or job.is_transposed:
            return
        if job.dtype.kind == "c":
            if a.shape == b.shape:
                pairs = (x.reshape(len(x), -1, 1).view(x.real.dtype) for x in (a, b))
                yield Form.ready("mulSpectrums", partial(cv2.mulSpectrums, *pairs, 0), read)
        elif a.shape == b.shape:
            rows = (x.reshape(len(x), -1) for x in (a, b))
            yield Form.ready("multiply", partial(cv2.multiply, *rows, None, scale), read)
        elif b.size == 1 or (b.size == b.shape[-1] <= 4 and a.ndim == 3):
            image = a.reshape(len(a), -1) if b.size == 1 else a
            values = (*b.ravel().tolist(), 0, 0, 0)[:4]
            yield Form.ready("by a scalar", partial(cv2.multiply, image, values, None, scale), read)
        elif a.ndim == 3 and b.shape == (*a.shape[:2], 1):
            masks = [b] * a.shape[2]
            yield Form.ready("merge", lambda: cv2.multiply(a, cv2.merge(masks), None, scale), read)
            if len(masks) == 3:
                spread = partial(cv2.cvtColor, b, cv2.COLOR_GRAY2RGB)
                yield Form.ready("cvtColor", lambda: cv2.multiply(a, spread(), None, scale), read)
