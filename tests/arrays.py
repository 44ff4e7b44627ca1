"""Test data, and the many ways in which the same values can lie in memory."""

import numpy as np

from reference.axes import from_nchw

INTEGERS = ["uint8", "int8", "uint16", "int16", "int32"]
FLOATS = ["float16", "float32", "float64"]
ARITHMETIC = INTEGERS + FLOATS
MOVABLE = [*ARITHMETIC, "bool", "uint32", "int64", "uint64", "complex64"]
QUANTIZED = ["uint8", "int8", "int16"]
LAYOUTS = ["HW", "HWC", "CHW", "NHWC", "NCHW"]
CHANNELS = [1, 2, 3, 4, 5, 8, 21, 64, 67]


def noise(shape, dtype, seed=0):
    """Finite values. Integers mix the whole range, its two ends and small numbers, whose products fit."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "fc":
        parts = 3 * rng.standard_normal((2, *shape) if dtype.kind == "c" else shape)
        return np.asarray(parts[0] + 1j * parts[1] if dtype.kind == "c" else parts, dtype)
    limits = np.iinfo(dtype)
    values = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    kind = rng.integers(0, 10, shape, np.uint8)
    values = np.where(kind < 4, values >> rng.integers(0, limits.bits, shape, dtype), values)
    return np.where(kind == 8, dtype.type(limits.min), np.where(kind == 9, dtype.type(limits.max), values))


def with_specials(x, seed=0, share=0.1):
    """A copy with some NaNs, infinities and signed zeros, if its dtype has them."""
    if x.dtype.kind not in "fc":
        return x
    rng, x = np.random.default_rng(seed), x.copy()
    parts = x.reshape(-1).view(x.real.dtype)
    chosen = rng.random(parts.size) < share
    parts[chosen] = rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], np.count_nonzero(chosen))
    return x


def tensor(layout, size, dtype, channels=3, batch=1, seed=0):
    """Contiguous noise. The batch and channel counts apply if the layout has those axes."""
    lengths = {"N": batch, "C": channels, "H": size[0], "W": size[1]}
    return noise([lengths[axis] for axis in layout], dtype, seed)


def in_layout(nchw, layout):
    return np.ascontiguousarray(from_nchw(nchw, layout))


def stored_in(memory, x):
    memory[...] = x
    return memory


def flipped(x, axes):
    return np.flip(np.flip(x, axes).copy(), axes)


def cropped(x, axes):
    padded = np.ones([n + 3 * (axis in axes) for axis, n in enumerate(x.shape)], x.dtype)
    return stored_in(
        padded[tuple(slice(1, -2) if axis in axes else slice(None) for axis in range(x.ndim))], x
    )


def stepped(x, axis):
    return x.repeat(2, axis)[(slice(None),) * (axis % x.ndim) + (slice(None, None, 2),)]


def innermost(x, axis):
    return np.moveaxis(np.moveaxis(x, axis, -1).copy(), -1, axis)


def unaligned(x):
    return stored_in(np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape), x)


def read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


# Each gives a new array with the values of its argument. "Outer" is the axis before the last.
WRITABLE_VIEWS = {
    "flipped": lambda x: flipped(x, tuple(range(x.ndim))),
    "flipped first": lambda x: flipped(x, 0),
    "flipped outer": lambda x: flipped(x, x.ndim - 2),
    "flipped last (BGR)": lambda x: flipped(x, -1),
    "cropped": lambda x: cropped(x, range(x.ndim)),
    "cropped outer": lambda x: cropped(x, range(x.ndim - 1)),
    "cropped last": lambda x: cropped(x, [x.ndim - 1]),
    "stepped outer": lambda x: stepped(x, x.ndim - 2),
    "stepped last": lambda x: stepped(x, -1),
    "channels last": lambda x: innermost(x, max(x.ndim - 3, 0)),
    "channels first": lambda x: np.moveaxis(
        np.moveaxis(x, -1, max(x.ndim - 3, 0)).copy(), max(x.ndim - 3, 0), -1
    ),
    "Fortran": lambda x: x.copy(order="F"),
    "unaligned": unaligned,
}
VIEWS = WRITABLE_VIEWS | {"read-only": read_only, "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder())}
