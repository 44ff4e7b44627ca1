"""Views of device arrays, worked out on host arrays that lie alike and are never read."""

from typing import Any

import numpy as np

from .formats import Plane


def stand_in_for(array: Any) -> Plane:
    reaches = [max(length - 1, 0) * stride for length, stride in zip(array.shape, array.strides, strict=True)]
    memory = np.empty(1 + sum(map(abs, reaches)), np.uint8)
    return np.ndarray(array.shape, np.uint8, memory, -sum(min(reach, 0) for reach in reaches), array.strides)


def on_device(view: Plane, stand_ins: tuple[Plane, ...], arrays: tuple[Any, ...]) -> Any:
    """The same view of the array whose stand-in it is of."""
    for stand_in, array in zip(stand_ins, arrays, strict=True):
        if np.may_share_memory(view, stand_in):
            offset = array.offset + view.ctypes.data - stand_in.ctypes.data
            return type(array)(
                array.queue or array.context, view.shape, view.dtype, data=array.base_data, offset=offset,
                strides=view.strides, events=array.events,
            )  # fmt: skip
    raise ValueError(
        "data is on a device, and its chroma rows lie at uneven steps: pass a tuple of its planes"
    )
