"""The pixel work around a vision model, from the camera to the screen, with the same bytes everywhere."""

from typing import TYPE_CHECKING

from . import _exports
from ._core.settings import VERSION

if TYPE_CHECKING:
    from ._core.devices import devices, release_memory
    from ._core.hardware import Device, DeviceError
    from ._core.operator import Status
    from ._core.settings import get_num_threads, info, set_device, set_num_threads
    from ._core.tensor import Quant, TensorInfo
    from ._elementwise.activation import Activation
    from ._elementwise.complex import ComplexMultiply, complex_multiply
    from ._elementwise.multiply import Multiply, multiply
    from ._frames.frame import Frame
    from ._frames.info import FrameInfo
    from ._masks.argmax import ResizeArgmax, resize_argmax
    from ._masks.blend import Blend, blend
    from ._masks.overlay import Overlay, overlay
    from ._masks.threshold import ResizeThreshold, resize_threshold
    from ._models.configs import options_for
    from ._models.processor import Processor, processor_for
    from ._pool.pool import MaxPool, max_pool
    from ._pool.unpool import MaxUnpool, max_unpool
    from ._resample.fit import Fit
    from ._resample.patches import Patches
    from ._resample.placement import Placement, placement
    from ._resample.preprocess import Preprocess, preprocess
    from ._resample.resize import Resize, resize
    from ._resample.upsample import Upsample, upsample
    from ._transfers import to_device, to_host
    from ._warp.transform import Transform
    from ._warp.warp import Warp, warp
else:
    __getattr__ = _exports.load

__version__ = VERSION
__all__ = [
    "Activation",
    "Blend",
    "ComplexMultiply",
    "Device",
    "DeviceError",
    "Fit",
    "Frame",
    "FrameInfo",
    "MaxPool",
    "MaxUnpool",
    "Multiply",
    "Overlay",
    "Patches",
    "Placement",
    "Preprocess",
    "Processor",
    "Quant",
    "Resize",
    "ResizeArgmax",
    "ResizeThreshold",
    "Status",
    "TensorInfo",
    "Transform",
    "Upsample",
    "Warp",
    "blend",
    "complex_multiply",
    "devices",
    "get_num_threads",
    "info",
    "max_pool",
    "max_unpool",
    "multiply",
    "options_for",
    "overlay",
    "placement",
    "preprocess",
    "processor_for",
    "release_memory",
    "resize",
    "resize_argmax",
    "resize_threshold",
    "set_device",
    "set_num_threads",
    "to_device",
    "to_host",
    "upsample",
    "warp",
]

_exports.publish_loaded()


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
