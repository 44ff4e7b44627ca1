"""Random transforms, from those that users have to matrices and maps of any bits at all."""

import numpy as np

import pixlane as px
from transforms import corners_of, lens_maps

WILD = [
    0,
    1,
    -1,
    0.5,
    2**-16,
    32767,
    32768,
    65536,
    2**31,
    2**32,
    2**47,
    2**48,
    1e30,
    3e38,
    1e300,
    1e-40,
    5e-324,
]


def wild_number(dice):
    return dice.pick(1, -1) * dice.pick(dice.choice(WILD), dice.choice(WILD), 10 ** dice.uniform(-12, 12))


def spoilt(dice, values):
    """Mostly left alone, and else with a few wild numbers."""
    values = np.array(values, np.float64)
    for _ in range(dice.pick(0, 0, 0, 0, 1, 2, 5) if values.size else 0):
        values.flat[dice.randrange(values.size)] = wild_number(dice)
    return values


def rotated_box(dice, source):
    """Mostly inside the source, so that the fast kernels run."""
    reach, scale = dice.pick((0.3, 0.7), (0.3, 0.7), (0, 1), (-1, 2)), dice.pick(0.1, 0.4, 0.4, 1, 3)
    centre = [n * dice.uniform(*reach) for n in source[::-1]]
    sides = [n * scale * dice.uniform(0.3, 1) for n in source[::-1]]
    return [*centre, *sides, dice.pick(0, 90, 180, dice.uniform(-15, 15), dice.uniform(-720, 720))]


def quad(dice, source):
    x, y, width, height, _ = rotated_box(dice, source)
    corners = corners_of((x - width / 2, y - height / 2, x + width / 2, y + height / 2))
    shifts = dice.pick(0, 0.05, 0.3, 1) * np.array(
        [(dice.uniform(-1, 1), dice.uniform(-1, 1)) for _ in corners]
    )
    return np.roll(corners + shifts * (width, height), dice.pick(0, 0, 1, 2), 0)[:: dice.pick(1, 1, 1, -1)]


def matrix(dice, source, size):
    """From result to source."""
    kind = dice.random()
    if kind < 0.25:  # Whole and half pixels, where taps have no weight or tie.
        steps = dice.pick(1, 2)
        a, b = (dice.pick(1, 1, -1, 2) / steps for _ in "ab")
        x, y = (dice.randint(-5, n * steps + 2) / steps for n in source[::-1])
        return dice.pick([[a, 0, x], [0, b, y], [0, 0, 1]], [[0, a, x], [b, 0, y], [0, 0, 1]])
    if kind < 0.3:  # Huge terms that cancel on the diagonal.
        huge = wild_number(dice)
        return [[huge, -huge, dice.randint(0, 3)], [0, 1, 0], [0, 0, 1]]
    made = px.Transform.from_rotated(rotated_box(dice, source), size).inverse().matrix
    if kind < 0.45:  # The horizon crosses the result, often at whole pixels.
        made[2] = (
            dice.pick(0, 1, dice.uniform(-1, 1)),
            dice.pick(1, dice.uniform(-1, 1)),
            -dice.randint(0, size[0]),
        )
    elif kind < 0.7:
        made[2, :2] = [dice.uniform(-0.5, 0.5) / n for n in size[::-1]]
    return made * dice.pick(1, 1, 1, -1, 1e-3, 7)


@np.errstate(all="ignore")
def maps(dice, source, size, fit):
    given = dice.pick(size, size, dice.size())
    both = np.array(
        lens_maps(source, given, dice.uniform(-0.3, 0.5)), dice.pick("float32", "float32", "float64")
    )
    kind, rng = dice.random(), np.random.default_rng(dice.getrandbits(32))
    if kind < 0.15:
        both = dice.bit_patterns(both).copy()
    elif kind < 0.3:
        both = np.array([rng.integers(-6, 2 * n + 6, given) / 2 for n in source[::-1]], both.dtype)
    for _ in range(dice.pick(0, 0, 1, 6)):
        at = dice.randrange(both.size)
        both.flat[at : at + dice.pick(1, 1, 40)] = dice.pick(np.nan, np.inf, -np.inf, wild_number(dice))
    return px.Transform.from_maps(*both, *dice.pick([size, fit], [] if given == size else [size]))


def transform(dice, source, size, fit, images):
    """For so many images whose size is `source`."""
    count = dice.pick(None, images if images > 1 else dice.pick(0, 1, 2, 3))

    def items(make):
        return spoilt(dice, make() if count is None else [make() for _ in range(count)])

    kind = dice.random()
    if kind < 0.25:
        return maps(dice, source, size, fit)
    if kind < 0.55:
        return px.Transform.from_matrix(items(lambda: matrix(dice, source, size)), inverse=dice.chance(0.85))
    if kind < 0.7:
        made = px.Transform.from_rotated(items(lambda: rotated_box(dice, source)), size, fit)
    elif kind < 0.9:
        made = px.Transform.from_quads(items(lambda: quad(dice, source)), size, fit)
    else:
        made = px.Transform.from_points(items(lambda: quad(dice, source)), corners_of((0, 0, *size[::-1])))
    return made.inverse() if dice.chance(0.1) else made
