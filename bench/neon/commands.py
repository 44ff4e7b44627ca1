"""A job of the race as the drivers' arguments."""

import math

import numpy as np

from bench.jobs import Job, Multiply, Pool, Preprocess, Resize, Unpool

# The enumerations of pixlane.h, and OpenCV's.
TYPES = ["uint8", "int8", "uint16", "int16", "float16", "float32"]
INTERPOLATIONS = ["nearest", "bilinear", "area", "bicubic", "lanczos"]
LIKES = [None, "opencv", "pillow12", "pillow13", "torch"]
OPENCV_DEPTHS = {"uint8": 0, "int8": 1, "int16": 3, "float32": 5}
OPENCV_MODES = {"nearest": [0], "bilinear": [1, 5], "bicubic": [2], "area": [3]}

Command = list[object]


def _depth(job: Resize | Pool) -> list[int]:
    channels = job.nchw.shape[1]
    return [1, channels] if job.layout.endswith("C") else [channels, 1]


def _resize(job: Resize) -> Command:
    form = [TYPES.index(job.dtype.name), job.dtype.itemsize, *_depth(job)]
    sampling = 2 if job.align_corners else int((job.like, job.interpolation) == ("opencv", "nearest"))
    filter_ = [INTERPOLATIONS.index(job.interpolation), sampling, int(job.antialias)]
    return [*form, *filter_, LIKES.index(job.like), *job.sides[0], *job.sides[1]]


def _multiply(job: Multiply) -> Command:
    (a_scale, a_zero), (b_scale, b_zero), (scale, zero) = ((float(np.float32(s)), z) for s, z in job.quants)
    exact = job.dtype.kind in "iu" and not job.quantized
    by_255 = job.scale == 1 / 255
    shift = 0 if by_255 else round(-math.log2(job.scale))
    command: Command = [TYPES.index(job.a.real.dtype.name), int(job.dtype.kind == "c"), int(not exact), shift]
    command += [int(by_255), a_zero, b_zero, zero, a_scale * b_scale / scale, 0 if job.relu else -math.inf]
    command += [job.a.ndim, *job.a.shape]
    for x in (job.a, job.a, job.b):
        command += [x.nbytes, *np.broadcast_to(x, job.a.shape).strides]
    return command


def for_pixlane(job: Job) -> Command:
    if isinstance(job, Resize):
        return [job.kind, *_resize(job)]
    if isinstance(job, Preprocess):
        return [job.kind, *_resize(job.resize), *np.stack([job.gain, job.offset], -1).ravel().tolist()]
    if isinstance(job, Multiply):
        return [job.kind, *_multiply(job)]
    pool = job.pool if isinstance(job, Unpool) else job
    assert isinstance(pool, Pool)
    return [job.kind, *_depth(pool), *pool.nchw.shape[2:]]


def for_opencv(job: Job) -> list[Command]:
    """Each way that it has to do the job in one call, or one for each plane."""
    if isinstance(job, Resize) and not (job.antialias or job.align_corners):
        if job.dtype == np.float16 or (job.dtype == np.int8 and job.interpolation != "nearest"):
            return []
        modes = OPENCV_MODES[job.interpolation][: 1 if job.like or job.dtype.kind == "f" else None]
        form = [OPENCV_DEPTHS[job.dtype.name], *_depth(job), *job.nchw.shape[2:], *job.size]
        return [["resize", *form, mode] for mode in modes]
    if isinstance(job, Multiply) and job.a.shape == job.b.shape and job.dtype != np.float16:
        size, parts = [len(job.a), job.a[0].size], 1 + (job.dtype.kind == "c")
        name = "complex" if parts == 2 else "multiply"
        return [[name, OPENCV_DEPTHS[job.a.real.dtype.name], 1, parts, *size, *size, job.scale]]
    return []
