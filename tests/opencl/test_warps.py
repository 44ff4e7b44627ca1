"""Warps of arrays that lie on a device, and the transforms that go up to it."""

import gc

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import shot
from reference import assert_same
from transforms import KINDS, tilted, undistorted

pytestmark = pytest.mark.opencl

SOURCE, SIZE = (23, 31), (9, 14)
IMAGE = noise((*SOURCE, 3), np.uint8)


@pytest.mark.parametrize("shares_memory", [True, False], ids=["mapped", "pinned"])
def test_calls_in_flight_keep_their_own_transforms(shares_memory, pretend):
    pretend(shares_memory=shares_memory)
    x, rng = px.to_device(IMAGE), np.random.default_rng(0)
    boxes = [rng.uniform(5, 25, (1 + at // 4, 5)) for at in range(12)]
    transforms = [px.Transform.from_rotated(some, SIZE) for some in boxes]
    transforms += [transforms[-1], undistorted(SOURCE, SIZE), transforms[-1], transforms[0]]
    results = [px.warp(x, SIZE, transform) for transform in transforms]
    for transform, result in zip(transforms, results, strict=True):
        assert_same(px.to_host(result), px.warp(IMAGE, SIZE, transform, device="cpu"))


@pytest.mark.parametrize("kind", KINDS)
def test_lists_of_views_and_frames(kind):
    x, frame, transform = (
        px.to_device(IMAGE),
        shot("i420", SOURCE, rotate=90).frame(),
        KINDS[kind](SOURCE, SIZE),
    )
    # The same transform meets other sizes, on which a perspective's cells depend.
    for view in np.s_[::-1, 1::2, ::-1], np.s_[:5, :7]:
        result = px.preprocess([x[view], px.to_device(frame), x], SIZE, transform=transform)
        expected = px.preprocess([IMAGE[view], frame, IMAGE], SIZE, transform=transform, device="cpu")
        assert_same(px.to_host(result), expected)


def test_out_may_be_the_source():
    x, transform = px.to_device(IMAGE), tilted(SOURCE, SOURCE)
    assert px.warp(x, SOURCE, transform, out=x) is x
    assert_same(px.to_host(x), px.warp(IMAGE, SOURCE, transform, device="cpu"))


def test_maps_go_up_once_and_leave_with_their_transform(stream):
    x, size = px.to_device(IMAGE), (100, 100)
    out, lenses = px.to_device(np.empty((*size, 3), np.uint8)), [undistorted(SOURCE, size) for _ in range(2)]

    def blocks_in_use():
        for lens in lenses:
            px.warp(x, size, lens, out=out)
        gc.collect()
        return stream.pool.active_blocks

    assert (with_both := blocks_in_use()) == blocks_in_use()
    lenses.pop()
    assert blocks_in_use() == with_both - 1
