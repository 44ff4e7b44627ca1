"""What is timed. A job holds its data, pixlane's call, the exact result and the bytes that it must move."""

from bench.jobs.base import Job, Neighbour
from bench.jobs.beside import Beside
from bench.jobs.maker import Maker
from bench.jobs.multiply import Multiply
from bench.jobs.pool import Pool, Unpool
from bench.jobs.resize import Box, Crops, Preprocess, Resize, Upsample
from bench.timing import Call

__all__ = [
    "Beside",
    "Box",
    "Call",
    "Crops",
    "Job",
    "Maker",
    "Multiply",
    "Neighbour",
    "Pool",
    "Preprocess",
    "Resize",
    "Unpool",
    "Upsample",
]
