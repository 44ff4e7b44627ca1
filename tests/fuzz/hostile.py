"""Values that callers pass by mistake."""

from collections import deque
from decimal import Decimal
from fractions import Fraction

import numpy as np

import pixlane as px
from reference.activation import DEFAULTS


class Unviewable:
    """Acts as a torch tensor that requires a gradient."""

    def __init__(self, ndim):
        self.ndim = ndim

    def __len__(self):
        return 2

    def __array__(self, dtype=None, copy=None):
        raise RuntimeError("detach it first")


class Unhashable:
    def __hash__(self):
        raise NotImplementedError


def endless():
    loop = [1, 2]
    loop[0] = loop
    return loop


# No argument takes these, so the message must name the very argument.
NEVER_RIGHT = [
    *(object(), Unhashable(), Unviewable(0), Unviewable(1), ..., print, {}, {1: 2, 3: 4}, {2, 3}),
    *("", "nonsense", "2", "\0\udc80", slice(2), iter([2, 2]), Decimal(2), 10**5000, -(10**5000)),
    *([None, None, None], ["2", "2"], [[1, 2], [3]], [[[[[[1]]]]], 2], [Unviewable(0)] * 2, [object()] * 2),
    *(
        np.array(["a", "b"]),
        np.array(object()),
        np.zeros(2, "i4,i4"),
        np.datetime64(2, "s"),
        np.timedelta64(2),
    ),
    *(np.ma.masked, np.ma.array([2, 2], mask=[0, 1]), px.TensorInfo((2, 2), "uint8")),
]
NUMBERS = [
    *(0, 1, 2, 3, -1, 70, 255, 256, -129, 2**24 + 1, 2**31, 2**32 + 2, 2**63, -(2**63), 2**64 + 2, 10**400),
    *(0.0, -0.0, 0.5, 1.0, 2.0, -0.5, 1e-30, 1e-46, 5e-324, 3e38, 1e39, 1.7e308, np.nan, np.inf, -np.inf),
    *(True, False, 1j, complex(1e300, np.nan), Fraction(1, 3), Fraction(10**400), np.True_, np.array(2)),
    *(np.int8(-128), np.uint8(255), np.uint64(2**64 - 1), np.float16(2), np.float32(1e-45), np.longdouble(2)),
]
OTHERS = [
    *(None, [], (), [2], b"22", bytearray(2), range(2, 4), deque([2, 2]), [1] * 5000, endless()),
    *(
        np.zeros(0),
        np.ones((2, 2), int),
        np.ones((1,) * 32),
        np.array([2, 2], object),
        memoryview(bytearray(2)),
    ),
    *(float, int, np.uint8, np.floating, np.dtype("O"), np.str_("nearest")),
    *("nearest", "NEAREST", "uint8"),
]
DTYPES = [
    *("?", "u1", "i1", ">u2", "i2", "i4", "u4", "i8", "u8", "f2", ">f4", "f8", "g"),
    *("c8", ">c8", "c16", "G", "O", "S1", "U1", "V2", "M8[s]", "m8[s]"),
]

QUANTS = [px.Quant(scale, zero) for scale in (1e-45, 1, 3e38) for zero in (0, 0, 200, -32768)]
# Values of the right kind, which may not suit the rest of the call.
CHOICES = {
    "interpolation": ["nearest", "bilinear", "area", "bicubic", "lanczos"],
    "sampling": ["center", "top_left"],
    "border": ["replicate", "constant", "undefined", "exclude"],
    "like": ["opencv", "pillow", "pillow12", "torch"],
    "layout": ["HW", "HWC", "CHW", "NHWC", "NCHW", "nchw"],
    "indexing": ["acl", "torch", "onnx"],
    "overflow": ["wrap"],
    "fit": [
        *("letterbox", "crop", px.Fit("letterbox", multiple=3), px.Fit("crop", cover=9)),
        *(px.Fit.exact((2**24, 1), (-(2**24), 2**24)), px.Fit.exact((2**24, 2**24), (1 - 2**24, -9))),
    ],
    "box": [
        *([], [[]], np.zeros((0, 4)), np.ones((2, 4), "f2"), np.ones((1, 1, 4)), np.ones(4, bool), [0, 0, 1]),
        *([0, 0, end, 1] for end in (1e-9, 2**-12, 2**24, 2**24 + 1, 10**400, np.nan, np.inf, 1j)),
        *([-(2**24), -(2**24), 2**24, 2**24], [[2**24 - 1, 0, 2**24, 2**-12]] * 3),
    ],
    "transform": [
        *(px.Transform.from_matrix(np.ones((count, 2, 3))) for count in (0, 1, 5)),
        *(px.Transform.from_maps([[0]], [[0]]), px.Transform.__new__(px.Transform), np.eye(3)),
    ],
    "dtype": [*DTYPES, "(2,)u1", "i4,,", "S0"],
    "quant": [*QUANTS, *zip(QUANTS, reversed(QUANTS), strict=True)],
    "out_quant": QUANTS,
    "activation": [px.Activation(name, a, -a) for name in DEFAULTS for a in (0, -1e300, 1e300, 1e-300)],
}


def odd_argument(dice, name):
    if dice.chance(0.3):
        return odd_value(dice)
    if name in CHOICES:
        return dice.choice(CHOICES[name])
    numbers = NUMBERS[: dice.pick(6, 16, len(NUMBERS))]
    return dice.pick(dice.choice(NUMBERS), dice.choice(numbers), tuple(dice.choices(numbers, k=2)))


def odd_value(dice, depth=0):
    """Right for some arguments and wrong for others."""
    if depth < 2 and dice.chance(0.25):
        return dice.pick(tuple, list)(odd_value(dice, depth + 1) for _ in range(dice.pick(2, 2, 2, 3)))
    return dice.choice(dice.pick(NUMBERS, OTHERS))


def odd_array(dice, like):
    """Zeros in another dtype, or with an axis that is added, dropped, emptied, resized or too long."""
    shape, dtype = list(like.shape), like.dtype
    if dice.chance(0.4):
        dtype = dice.choice(DTYPES)
    else:
        at = dice.randrange(len(shape))
        shape[at : at + dice.pick(0, 1, 1)] = dice.pick([], [0], [0], [1], [5], [0, 2**25], [1] * 20)
    return np.zeros(shape, dtype)
