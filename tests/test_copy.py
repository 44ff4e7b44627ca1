"""The strided copy that lies under every view and target, against NumPy and between guard pages."""

import itertools
import math
import sys

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from fuzz.dice import Dice
from fuzz.memory import Arena
from jobs import cpu_settings
from pixlane._native import copy_into
from test_views import against_a_guard_page

pytestmark = [pytest.mark.cpu_only, pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")]


def any_shape(dice):
    """Images and batches of them, whose sides reach past a vector, a chunk and a thread's piece."""
    sides = [dice.randint(1, dice.pick(3, 20, 70, 300)) for _ in range(2)]
    if dice.chance(0.03):
        sides = [dice.randint(1, 3), dice.randint(8000, 20000)]
    shape = [*sides, dice.pick(1, 1, 2, 3, 3, 3, 4, 4, 5, 8, 16, 21, 70)]
    if dice.chance(0.2):
        shape.insert(0, dice.randint(2, 3))
    return shape if math.prod(shape) < 300_000 else any_shape(dice)


def placed_anyhow(dice, arena, like):
    """An array whose axes lie in any order, besides the arena's own gaps and flips."""
    order = dice.sample(range(like.ndim), like.ndim) if dice.chance(0.5) else list(range(like.ndim))
    return arena.array(dice, like.transpose(order)).transpose(np.argsort(order))


@pytest.mark.parametrize("isa", px.info()["isas"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "uint64", "complex128"])
def test_any_strides_are_copied_and_no_gap_is_written(isa, dtype, thorough):
    sources, targets = Arena(), Arena()
    with cpu_settings(isa, threads=2):
        for seed in range((600 if thorough else 60) * (3 if dtype == "uint8" else 1)):
            dice = Dice(seed)
            like = np.empty(any_shape(dice), dtype)
            source, target = placed_anyhow(dice, sources, like), placed_anyhow(dice, targets, like)
            source[...] = np.frombuffer(dice.randbytes(like.nbytes), dtype).reshape(like.shape)
            if dice.chance(0.1):
                source = np.broadcast_to(source.take([0], dice.randrange(like.ndim)), like.shape)
            copy_into(target, source)
            assert target.tobytes() == source.tobytes(), (seed, like.shape, source.strides, target.strides)
            targets.assert_gaps_untouched()


@pytest.mark.parametrize("isa", px.info()["isas"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32"])
def test_long_rows_of_close_pixels_are_copied_to_their_very_ends(isa, dtype):
    """These take one shuffle all along a row, whose loads and stores must stop short of the guard pages."""
    channel_views = [np.s_[:], np.s_[::-1], np.s_[:1], np.s_[:3], np.s_[2::-1]]
    cases = itertools.product(range(1, 5), channel_views, [1, -1, 2, -2], [False, True])
    with cpu_settings(isa, threads=1):
        for number, (channels, kept, step, at_end) in enumerate(cases):
            stored = noise((3, (520 + number % 67) * abs(step), channels), "uint8").astype(dtype)
            source = against_a_guard_page(stored[:, ::step, kept], at_end)
            target = against_a_guard_page(np.zeros(source.shape, dtype), True)
            copy_into(target, source)
            assert np.array_equal(target, source), (channels, kept, step)


@pytest.mark.parametrize("isa", px.info()["isas"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32"])
def test_few_channels_are_parted_into_planes(isa, dtype):
    cases = itertools.product([2, 3, 4], [1, -1], [2, 15, 16, 33, 64, 129], [False, True])
    with cpu_settings(isa, threads=1):
        for channels, order, width, at_end in cases:
            source = against_a_guard_page(noise((3, width, channels), dtype), at_end)[..., ::order]
            planes = against_a_guard_page(np.zeros((channels, 3, width), dtype), at_end)
            copy_into(planes.transpose(1, 2, 0), source)
            assert np.array_equal(planes, source.transpose(2, 0, 1)), (channels, order, width)
