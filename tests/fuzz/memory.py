"""Arrays with random strides that touch a guard page, and whose gaps are watched."""

import ctypes
import mmap

import numpy as np

FILLER = 0xA5


def guarded_bytes(count):
    """Whole pages between two which it is fatal to read or write."""
    page = mmap.PAGESIZE
    room = -(-count // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page, mmap.MAP_PRIVATE), np.uint8)
    for guard in (0, page + room):
        address = ctypes.c_void_p(memory.ctypes.data + guard)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    return memory[page : page + room]


def random_strides(dice, shape, itemsize):
    """Dense half of the time; else transposed, cropped, stepped, flipped or off the alignment."""
    axes, is_dense = list(range(len(shape))), dice.chance(0.5)
    if dice.chance(0.1):
        dice.shuffle(axes)
    elif dice.chance(0.1):
        axes.reverse()  # Fortran order, which two operands then often share
    elif len(axes) >= 3 and dice.chance(0.1):
        axes.append(axes.pop(-3))  # channels last
    strides, covered = [0] * len(shape), itemsize
    for axis in reversed(axes):
        if not is_dense and dice.chance(0.1 if covered == itemsize else 0.4):
            covered += dice.pick(covered, itemsize, 3 * itemsize, 1)
        strides[axis] = -covered if not is_dense and dice.chance(0.2) else covered
        covered *= shape[axis]
    return strides


class Arena:
    """Room for one array at a time."""

    MARGIN = 256

    def __init__(self):
        self.memory = guarded_bytes(1 << 20)

    def array(self, dice, like):
        """An array of filler bytes, whose lowest or highest byte is next to a guard page."""
        strides = random_strides(dice, like.shape, like.itemsize)
        reaches = [(n - 1) * stride for n, stride in zip(like.shape, strides, strict=True)]
        span, below = sum(map(abs, reaches)) + like.itemsize, -sum(min(reach, 0) for reach in reaches)
        if span > self.memory.size:
            self.memory = guarded_bytes(span)
        start = dice.pick(0, self.memory.size - span)
        if dice.chance(0.1):  # any alignment instead
            start = dice.randint(0, min(self.memory.size - span, 63))
        self.watched = self.memory[max(start - self.MARGIN, 0) : start + span + self.MARGIN]
        self.watched[:] = FILLER
        self.placed = np.ndarray(like.shape, like.dtype, self.memory, start + below, strides)
        return self.placed

    def copy(self, dice, x):
        self.array(dice, x)[...] = x
        self.before = self.watched.tobytes()
        return self.placed

    def assert_unchanged(self):
        assert self.watched.tobytes() == self.before, "an input was changed"

    def assert_gaps_untouched(self):
        """Spoils the array."""
        self.placed.view(f"V{self.placed.itemsize}")[...] = bytes([FILLER]) * self.placed.itemsize
        assert self.watched.tobytes() == bytes([FILLER]) * self.watched.size, "a byte outside out was written"
