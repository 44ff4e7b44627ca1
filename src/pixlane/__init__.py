"""Resize, upsample, max-pool, unpool and multiply tensors, with the same bytes on every machine."""

from typing import TYPE_CHECKING

from . import _exports
from ._runtime import VERSION

if TYPE_CHECKING:
    from ._activation import Activation
    from ._complex import ComplexMultiply, complex_multiply
    from ._devices import devices
    from ._hardware import Device, DeviceError
    from ._multiply import Multiply, multiply
    from ._operator import Status
    from ._placement import Placement, placement
    from ._pool import MaxPool, MaxUnpool, max_pool, max_unpool
    from ._preprocess import Preprocess, preprocess
    from ._resize import Resize, resize
    from ._runtime import get_num_threads, info, set_device, set_num_threads
    from ._tensor import Quant, TensorInfo
    from ._transfers import to_device, to_host
    from ._upsample import Upsample, upsample
else:
    __getattr__ = _exports.load

__version__ = VERSION
__all__ = [
    "Activation",
    "ComplexMultiply",
    "Device",
    "DeviceError",
    "MaxPool",
    "MaxUnpool",
    "Multiply",
    "Placement",
    "Preprocess",
    "Quant",
    "Resize",
    "Status",
    "TensorInfo",
    "Upsample",
    "complex_multiply",
    "devices",
    "get_num_threads",
    "info",
    "max_pool",
    "max_unpool",
    "multiply",
    "placement",
    "preprocess",
    "resize",
    "set_device",
    "set_num_threads",
    "to_device",
    "to_host",
    "upsample",
]

_exports.publish_loaded()


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
