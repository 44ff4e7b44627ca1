"""resize_argmax, resize_threshold and overlay. Their results are exact, so this blends in float32 too."""

import numpy as np

from .accuracy import assert_same
from .axes import to_nchw

SUBPIXELS = 4096


def blended(x, length, edges, align_corners):
    """The last axis resized, and which outputs have their centres inside it."""
    n, o = x.shape[-1], np.arange(length)
    low, high = (0, n * SUBPIXELS) if edges is None else (round(float(edge) * SUBPIXELS) for edge in edges)
    unit = 2 * length * SUBPIXELS
    centres = 2 * length * low + (2 * o + 1) * (high - low)
    inside = (centres >= 0) & (centres < n * unit) & (high > low)
    positions = centres - unit // 2
    if align_corners:
        positions, unit = o * (n - 1), max(length - 1, 1)
    first, remainder = np.divmod(np.clip(positions, 0, (n - 1) * unit), unit)
    left, right, fraction = x[..., first], x[..., np.minimum(first + 1, n - 1)], remainder / unit
    with np.errstate(all="ignore"):
        both = left * (1 - fraction).astype(np.float32) + right * fraction.astype(np.float32)
    return np.where(remainder == 0, left, both), inside


def resized(x, size, box, align_corners):
    across, columns = blended(x.astype(np.float32), size[1], None if box is None else box[::2], align_corners)
    down, rows = blended(across.swapaxes(-1, -2), size[0], None if box is None else box[1::2], align_corners)
    return down.swapaxes(-1, -2), rows[:, None] & columns


def paired(items, box):
    """Each item with its box, and whether the boxes alone make a batch."""
    if box is None or np.shape(box) == (4,):
        return [(item, box) for item in items], False
    return list(zip(np.broadcast_to(items, (len(box), *items.shape[1:])), box, strict=True)), True


def resize_argmax(x, size, *, layout, box=None, align_corners=False, border_value=0, dtype=None):
    images = to_nchw(x, layout)
    pairs, is_batch = paired(images, box)
    highest = max(border_value, images.shape[1] - 1)
    dtype = dtype or np.min_scalar_type(highest if border_value >= 0 else min(border_value, -highest - 1))
    labels = np.full((len(pairs), *size), border_value, dtype)
    for result, (image, own_box) in zip(labels, pairs, strict=True):
        scores, inside = resized(image, size, own_box, align_corners)
        result[inside] = scores.argmax(0)[inside]
    return labels if is_batch or "N" in layout else labels[0]


def resize_threshold(x, size, threshold=0, *, box=None, within=None, merge=False, align_corners=False):
    pairs, is_batch = paired(x.reshape(-1, *x.shape[-2:]), box)
    masks = np.empty((len(pairs), *size), bool)
    for mask, (scores, own_box) in zip(masks, pairs, strict=True):
        scores, inside = resized(scores, size, own_box, align_corners)
        with np.errstate(over="ignore"):
            mask[...] = inside & (scores > np.float32(threshold))
    if within is not None:
        x0, y0, x1, y1 = np.reshape(within, (-1, 4)).T[..., None, None]
        rows, columns = np.ogrid[: size[0], : size[1]]
        masks &= (x0 <= columns) & (columns < x1) & (y0 <= rows) & (rows < y1)
    if merge:
        return (
            np.concatenate([~masks.any(0)[None], masks]).argmax(0).astype("u1" if len(masks) < 256 else "u2")
        )
    return masks if is_batch or x.ndim == 3 else masks[0]


def overlay(image, labels, palette, alpha=0.5):
    palette = np.asarray(palette, np.int64)
    alphas = np.array([round(255 * float(share)) for share in np.broadcast_to(alpha, len(palette))], np.int64)
    numbers = labels.astype(np.int64)  # the largest uint64 turn negative, and have no colour either way
    painted, result = (numbers >= 0) & (numbers < len(palette)), image.copy()
    a = alphas[numbers[painted], None]
    result[painted] = (palette[numbers[painted]] * a + image[painted] * (255 - a) + 127) // 255
    return result


def check_resize_argmax(result, *arguments, **options):
    assert_same(result, resize_argmax(*arguments, **options))


def check_resize_threshold(result, *arguments, **options):
    assert_same(result, resize_threshold(*arguments, **options))


def check_overlay(result, *arguments, **options):
    assert_same(result, overlay(*arguments, **options))
