"""The formats of frames, and how a caller's data is split into their planes."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import refusal
from .._core.arrays import as_array, in_native_order, is_on_device
from .._core.dtypes import UINT8, UINT16, DType
from .._core.foreign import on_cuda
from .._core.hardware import DeviceError
from .._core.plans import Pair

FormatName: TypeAlias = Literal[
    "nv12", "nv21", "nv16", "i420", "yv12", "i422", "i444", "yuyv", "uyvy",
    "rgb", "bgr", "rgba", "bgra", "gray", "p010", "i010", "i210", "i410",
]  # fmt: skip
Plane: TypeAlias = NDArray[Any]  # It holds uint8, or uint16 in a deep format, which is one of over 8 bits.

_SEQUENCES = tuple, list
# These are not read through the buffer protocol, by which a NumPy time would pass for 8 bytes.
_NOT_BUFFERS = np.ndarray, np.datetime64, np.timedelta64


class Format(NamedTuple):
    """How a format stores its samples."""

    order: str  # This has a letter for each sample in the order of memory, and a space between planes.
    halved: tuple[bool, bool] = (False, False)  # Whether chroma has half the rows, and half the columns.
    dtype: DType = UINT8
    spare_bits: int = 0  # This many bits at the top of each sample are unused.

    @property
    def is_yuv(self) -> bool:
        return "U" in self.order

    def plane_of(self, letter: str) -> int:
        """Returns the index of the plane that holds that channel."""
        return self.order[: self.order.index(letter)].count(" ")

    @property
    def pixel_samples(self) -> int:
        """The number of samples that each pixel has in the first plane."""
        return len(first := self.order.split()[0]) // max(first.count("Y"), 1)


FORMATS = {
    "nv12": Format("Y UV", (True, True)),
    "nv21": Format("Y VU", (True, True)),
    "nv16": Format("Y UV", (False, True)),
    "i420": Format("Y U V", (True, True)),
    "yv12": Format("Y V U", (True, True)),
    "i422": Format("Y U V", (False, True)),
    "i444": Format("Y U V"),
    "yuyv": Format("YUYV", (False, True)),
    "uyvy": Format("UYVY", (False, True)),
    "rgb": Format("RGB"),
    "bgr": Format("BGR"),
    "rgba": Format("RGBA"),
    "bgra": Format("BGRA"),
    "gray": Format("Y"),
    "p010": Format("Y UV", (True, True), UINT16),
    "i010": Format("Y U V", (True, True), UINT16, 6),
    "i210": Format("Y U V", (False, True), UINT16, 6),
    "i410": Format("Y U V", (False, False), UINT16, 6),
}


def plane_shapes(form: Format, size: Pair) -> list[tuple[int, int, int]]:
    """Returns each plane's rows, columns and samples per pixel. An odd size rounds chroma's up."""
    (height, width), (_, *chroma) = size, form.order.split()
    rows, columns = (height + form.halved[0]) >> form.halved[0], (width + form.halved[1]) >> form.halved[1]
    # YUYV and UYVY store pixels in pairs that share their chroma, so an odd width is rounded up too.
    in_pairs = form.is_yuv and not chroma
    return [
        (height, 2 * columns if in_pairs else width, form.pixel_samples),
        *[(rows, columns, len(part)) for part in chroma],
    ]


def as_arrays(data: Any, format: str) -> tuple[Plane, ...]:
    """Returns the `data` of a Frame as a tuple of arrays that have the format's dtype."""
    if not isinstance(data, _SEQUENCES):
        return (_as_samples("data", data, format),)
    arrays = tuple([_as_samples(f"data[{at}]", plane, format) for at, plane in enumerate(data)])
    if len(set(map(type, arrays))) > 1 and any(map(is_on_device, arrays)):
        raise DeviceError(
            "data must be all on the host or all on a device, and of one library: use to_device or to_host"
        )
    return arrays


def _as_buffer(data: Any) -> Any:
    """Views a buffer, as bytes if it is flat. Anything else is returned as it is."""
    try:
        view = memoryview(data)
    except TypeError:
        return data
    return np.frombuffer(view, np.uint8) if view.ndim == 1 and view.contiguous else view


def _as_samples(name: str, data: Any, format: str) -> Plane:
    """Views an array or a buffer as the format's samples. A flat buffer that is not NumPy's is bytes."""
    if isinstance(data, _NOT_BUFFERS):
        array: Plane = as_array(name, data)
    else:  # A CUDA array may claim to be a buffer too, as JAX's do.
        array = on_cuda(name, data) or as_array(name, _as_buffer(data))  # type: ignore[assignment]
    if FORMATS[format].dtype is not UINT8:
        return _as_words(name, array, format)
    if array.dtype != UINT8:
        advice = ": for 10 bits, name p010, i010, i210 or i410" * (array.dtype == UINT16)
        raise TypeError(refusal(f"the dtype of {name}", "uint8", array.dtype) + advice)
    return array


def _as_words(name: str, array: Plane, format: str) -> Plane:
    """Returns the samples of a deep format as native uint16. They may come as a flat buffer of bytes."""
    if array.dtype == UINT8 and array.strides == (1,):
        if array.size % 2:
            raise ValueError(
                f"{name} must have two bytes for each sample of {format}, got {array.size} bytes"
            )
        array = array.view(UINT16)
    if array.dtype.newbyteorder("=") != UINT16:
        advice = ": rows of bytes can be viewed as uint16" * (array.dtype == UINT8)
        raise TypeError(refusal(f"the dtype of {name}", f"uint16 for {format}", array.dtype) + advice)
    if not is_on_device(array):
        return in_native_order(array)  # type: ignore[no-any-return]
    if not array.dtype.isnative or any(step % 2 for step in (array.offset, *array.strides)):  # type: ignore[attr-defined]
        raise ValueError(f"{name} is on a device, so its samples must be aligned and in native byte order")
    return array


def split(
    name: str, arrays: tuple[Plane, ...], size: Pair | None, stored: Pair | None
) -> tuple[list[Plane], Pair]:
    """Returns the visible part of each plane, as (rows, columns, samples), and the image's size.

    `name` is the format's. The arrays are a flat buffer, one array with all the planes stacked, or one array
    for each plane.
    """
    form = FORMATS[name]
    count, is_flat = form.order.count(" ") + 1, len(arrays) == 1 and arrays[0].ndim == 1
    if stored and not is_flat:
        raise ValueError(
            "stored is for a flat buffer: arrays have their own strides, and size cuts off padding"
        )
    if is_flat:
        if size is None:
            raise ValueError("size must be given for a flat buffer, as the visible (height, width)")
        return _from_flat(name, arrays[0], size, stored), size
    if len(arrays) not in (1, count):
        or_planes = f" or its planes, {form.order}" * (count > 1)
        raise ValueError(f"{name} data must be one array{or_planes}, got {len(arrays)} planes")
    if len(arrays) < count:
        return _from_stacked(name, arrays[0], size)
    height, width = size or (*arrays[0].shape, 0, 0)[:2]
    planes = []
    for at, (array, shape) in enumerate(zip(arrays, plane_shapes(form, (height, width)), strict=True)):
        plane = array[..., None] if array.ndim == 2 else array
        plane = plane[: shape[0], : shape[1]] if size and plane.ndim == 3 else plane
        if plane.shape != shape:
            known = shape if at or size else ("rows", "width", shape[2])
            wanted = f"({', '.join(map(str, known[: 2 if shape[2] == 1 else 3]))})"
            which = f"plane {at} of {name} data" if count > 1 else f"{name} data"
            even = ", with an even width" * (count == 1 and form.is_yuv)
            raise ValueError(
                f"{which} must have shape {wanted}{' or more' * bool(size)}{even}, got {array.shape}"
                + f": reshape rows of bytes to (rows, -1, {shape[2]})" * (array.ndim == 2 and shape[2] > 1)
            )
        planes.append(plane)
    return planes, (height, width)


def _stored_shapes(form: Format, rows: int, stride: int) -> list[Pair]:
    """Returns each plane's rows and stride in samples, given luma's. Interleaved chroma has luma's stride."""
    shapes = plane_shapes(form, (rows, stride))[1:]
    return [(rows, stride), *[(height, width if depth == 1 else stride) for height, width, depth in shapes]]


def _trim(name: str, stored: list[Plane], size: Pair) -> list[Plane]:
    """Cuts the padding off planes that are rows of samples, and shapes each as (rows, columns, samples)."""
    planes, unit = [], FORMATS[name].dtype.itemsize
    for plane, (height, width, depth) in zip(stored, plane_shapes(FORMATS[name], size), strict=True):
        if plane.shape[0] < height or plane.shape[1] < width * depth:
            raise ValueError(
                f"{name} data of size {size} needs a plane of {height} rows of {width * depth * unit} bytes, "
                f"but it is stored as {plane.shape[0], plane.shape[1] * unit}"
            )
        planes.append(plane[:height, : width * depth].reshape(height, width, depth))
    return planes


def _from_flat(name: str, buffer: Plane, size: Pair, stored: Pair | None) -> list[Plane]:
    """Splits a flat buffer into planes. If it is padded, `stored` has its rows and its stride in bytes."""
    form = FORMATS[name]
    unit = form.dtype.itemsize
    if stored and stored[1] % unit:
        raise ValueError(refusal("the stride of stored", f"an even number of bytes for {name}", stored[1]))
    shapes = (
        _stored_shapes(form, stored[0], stored[1] // unit)
        if stored
        else [(rows, width * depth) for rows, width, depth in plane_shapes(form, size)]
    )
    needed, given = unit * sum([rows * stride for rows, stride in shapes]), unit * len(buffer)
    if stored and given < needed:
        raise ValueError(f"{name} data stored as {stored} must have at least {needed} bytes, got {given}")
    if not stored and given != needed:
        raise ValueError(
            f"{name} data of size {size} must have {needed} bytes, got {given}: "
            "describe any padding with stored=(rows, stride)"
        )
    planes, start = [], 0
    for rows, stride in shapes:
        planes.append(buffer[start : (start := start + rows * stride)].reshape(rows, stride))
    return _trim(name, planes, size)


def _from_stacked(name: str, array: Plane, size: Pair | None) -> tuple[list[Plane], Pair]:
    """Splits an array of two axes that has its chroma below its luma. It also returns the image's size."""
    form = FORMATS[name]
    # For each row of luma the array has this many half rows: 3 in 4:2:0, 4 in 4:2:2 and 6 in 4:4:4.
    half_rows = 2 + 4 // 2 ** sum(form.halved)
    total, stride = array.shape if array.ndim == 2 else (0, 0)
    shapes = _stored_shapes(form, rows := 2 * total // half_rows, stride)
    if not total or sum([height * width for height, width in shapes]) != array.size:
        ratio = "3 / 2" if half_rows == 3 else half_rows // 2
        raise ValueError(f"{name} data must have shape (rows * {ratio}, stride), got {array.shape}")
    size = size or (rows, stride)
    # A chroma plane of half the width has two of its rows in each of the array's. If the array has gaps
    # between its rows, no view can step through those evenly, and reshaping then copies the chroma.
    chroma = array[rows:].reshape(len(shapes) - 1, *shapes[1])
    return _trim(name, [array[:rows], *chroma], size), size


def channels_of(form: Format, planes: list[Plane], width: int) -> dict[str, Plane]:
    """Maps each letter of the format to a view of that channel, with two axes."""
    if form.order.count("Y") == 2:
        # Each pixel of YUYV or UYVY has a luma sample and a chroma sample, which is U and V in turn.
        luma_index, chroma = form.order.index("Y"), planes[0][..., 1 - form.order.index("Y")]
        return {"Y": planes[0][:, :width, luma_index], "U": chroma[:, ::2], "V": chroma[:, 1::2]}
    parts = zip(form.order.split(), planes, strict=True)
    return {letter: plane[..., at] for letters, plane in parts for at, letter in enumerate(letters)}
