"""Preprocessing as separate steps: resize, place, swap, normalise, store."""

import numpy as np

from . import warp
from .accuracy import assert_between, assert_form, assert_rounded, assert_same
from .axes import from_nchw, to_nchw
from .geometry import as_fit, paired, spans


def geometry(input_size, size, fit, crop_fraction=1):
    """The (height, width) that an image is resized to, and the (y, x) of its corner in the output."""
    down, across = spans(input_size, size, fit, crop_fraction)
    return (down.length, across.length), (down.corner, across.corner)


def per_channel(value):
    return np.asarray(value, np.float64).reshape(-1, 1, 1)


def precision_of(image):
    """The type in which an image is normalised."""
    return warp.precision_of(image.dtype)


def swapped(pixels, swap_rb):
    return pixels[..., [2, 1, 0, *range(3, pixels.shape[-1])]] if swap_rb else pixels


def border_pixel(image, value, swap_rb):
    """What a transform finds outside the image: the nearest that its dtype has to that value."""
    if np.dtype(image.dtype).kind != "f":
        value = np.rint(value).clip(np.iinfo(image.dtype).min, np.iinfo(image.dtype).max)
    return swapped(np.broadcast_to(value, image.shape[2]).astype(image.dtype), swap_rb)


def in_patches(images, patches):
    """Takes NCHW."""
    (items, channels, height, width), side, merge = images.shape, patches.side, patches.merge
    rows, columns = height // (side * merge), width // (side * merge)
    blocks = images.reshape(items, channels, 1, rows, merge, side, columns, merge, side).repeat(
        patches.repeat, 2
    )
    within = (1, 2, 5, 8) if patches.order == "CHW" else (5, 8, 1, 2)
    shape = items, height * width // side**2, channels * patches.repeat * side**2
    return blocks.transpose(0, 3, 6, 4, 7, *within).reshape(shape)


@np.errstate(all="ignore")
def in_bfloat16(values):
    """Rounds to 8 significant bits by arithmetic, and gives the bits under the name bfloat16."""
    exact = values.astype(np.float64)
    unit = 2.0 ** (np.maximum(np.frexp(exact)[1], -125) - 8)
    bits = (np.rint(exact / unit) * unit).astype(np.float32).view(np.uint32) >> 16
    return np.where(np.isnan(values), 0x7FC0, bits).astype(np.uint16).view([("bfloat16", np.uint16)])


def check_preprocess(
    result,
    images,
    size,
    *,
    resize,
    mean=0,
    std=1,
    scale=None,
    fit="stretch",
    crop_fraction=1,
    pad_value=0,
    swap_rb=False,
    interpolation="bilinear",
    antialias=None,
    layout=None,
    dtype=None,
    out_layout="NCHW",
    out_quant=None,
    box=None,
    transform=None,
    border=None,
    exact_fit=None,
    mappings_of=None,
):
    """`resize` is pixlane's own: preprocess promises its very values, which `check_resize` vouches for.

    Boxes also need `Fit.exact`, since the whole of a thin box may be too large to resize.
    """
    if antialias is None and as_fit(fit).name == "crop" and interpolation not in ("nearest", "area"):
        antialias = True
    options = {"interpolation": interpolation, "antialias": antialias, "layout": "HWC"}
    each = [
        one for x in (images if isinstance(images, list) else [images]) for one in warp.items_of(x, layout)
    ]
    batch, is_padding, scale = [], [], 1 / 255 if scale is None else scale
    for image, mapping in warp.paired(each, mappings_of(transform)) if transform else ():
        outside = border_pixel(
            image, np.divide(mean, scale) if isinstance(pad_value, str) else pad_value, swap_rb
        )
        pixels, padded = warp.fixed_warp(
            image, size, mapping, interpolation, None if border == "replicate" else outside
        )
        batch.append(swapped(pixels, swap_rb).astype(precision_of(image)))
        batch[-1][padded] = 0 if isinstance(pad_value, str) else pad_value
        is_padding.append(padded[None])
    for image, one in () if transform else paired(each, box):
        place = spans(image.shape[:2], size, fit, crop_fraction, one)
        lengths, corner, room = zip(*((span.length, span.corner, span.room) for span in place), strict=True)
        batch.append(np.empty((*room, image.shape[2]), precision_of(image)))
        batch[-1][...] = 0 if isinstance(pad_value, str) else pad_value
        is_padding.append(np.ones((1, *room), bool))
        if all(span.kept for span in place):
            inner = tuple(span.target for span in place)
            if one is None:
                resized = resize(image, lengths, **options)[np.ix_(*(span.kept for span in place))]
            else:
                edges = [float(edge) for edge in (place[1].start, place[0].start, place[1].end, place[0].end)]
                resized = resize(image, room, fit=exact_fit(lengths, corner), box=edges, **options)[inner]
            batch[-1][inner] = swapped(resized, swap_rb)
            is_padding[-1][0][inner] = False
    exact = to_nchw(np.array(batch) if batch else np.empty((0, *size, each[0].shape[2])), "NHWC")
    if out_quant is not None or np.dtype(dtype or np.float32) != np.uint8:
        gain = per_channel(scale) / per_channel(std)
        offset = -per_channel(mean) / per_channel(std)
        precision = precision_of(each[0])
        if each[0].dtype.newbyteorder("=") == np.float32:
            exact = exact + np.float32(0)  # The sink adds its `snap` of zero, which makes -0 positive.
        exact = (exact * gain.astype(precision) + offset.astype(precision)).astype(np.float32)
    if isinstance(pad_value, str) and batch:
        exact = np.where(is_padding, np.float32(0), exact)
    exact = from_nchw(exact, out_layout) if isinstance(out_layout, str) else in_patches(exact, out_layout)

    assert_form(result, exact.shape, np.dtype(dtype or np.float32))
    if result.dtype.names == ("bfloat16",):
        assert_same(result, in_bfloat16(exact))
    elif out_quant is None:
        assert_between(result, exact, exact)
    else:
        assert_rounded(
            result, exact.astype(np.float64) / float(out_quant.scale), zero_point=out_quant.zero_point
        )
