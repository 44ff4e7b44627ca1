"""Seeded noise in the shapes of photographs, on which a model's preprocessing is compared with ours."""

import itertools

import numpy as np

from frames import FORMATS, TURNS, shot

# Crops of 427x640 have an odd excess, 360x640 puts letterboxes on a tie, and 224 and 256 need no resizing.
NAMED_SIZES = [(427, 640), (640, 427), (360, 640), (224, 224), (256, 301), (17, 40)]


def how_many(pytestconfig, usually=2):
    return {"small": 1, "long": 300}.get(pytestconfig.getoption("effort"), usually)


def photos(seed, count, named=NAMED_SIZES, longest=900):
    rng = np.random.default_rng(seed)
    for size in [*named, *rng.integers(24, longest, (count, 2)).tolist()]:
        yield rng.integers(0, 256, (*size, 3), np.uint8)


def camera_frames():
    """Every format, turn and named size at least once."""
    for format, turn, size in zip(FORMATS, itertools.cycle(TURNS), itertools.cycle(NAMED_SIZES)):
        yield shot(format, size, **turn).frame()
