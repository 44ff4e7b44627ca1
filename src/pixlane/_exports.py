"""Puts the public names in the package. Few programs need them all, so most load on first use."""

import importlib
import os
import sys
from _thread import RLock  # The threading module would take a millisecond to import.

_MODULES = {
    "pixlane._elementwise.activation": ("Activation",),
    "pixlane._elementwise.complex": ("ComplexMultiply", "complex_multiply"),
    "pixlane._models.configs": ("options_for",),
    "pixlane._models.processor": ("Processor", "processor_for"),
    "pixlane._core.devices": ("devices", "release_memory"),
    "pixlane._core.hardware": ("Device", "DeviceError"),
    "pixlane._elementwise.multiply": ("Multiply", "multiply"),
    "pixlane._core.operator": ("Status",),
    "pixlane._frames.frame": ("Frame",),
    "pixlane._frames.info": ("FrameInfo",),
    "pixlane._resample.fit": ("Fit",),
    "pixlane._resample.patches": ("Patches",),
    "pixlane._resample.placement": ("Placement", "placement"),
    "pixlane._masks.argmax": ("ResizeArgmax", "resize_argmax"),
    "pixlane._masks.blend": ("Blend", "blend"),
    "pixlane._masks.overlay": ("Overlay", "overlay"),
    "pixlane._masks.threshold": ("ResizeThreshold", "resize_threshold"),
    "pixlane._pool.pool": ("MaxPool", "max_pool"),
    "pixlane._pool.unpool": ("MaxUnpool", "max_unpool"),
    "pixlane._resample.preprocess": ("Preprocess", "preprocess"),
    "pixlane._resample.resize": ("Resize", "resize"),
    "pixlane._core.settings": ("get_num_threads", "info", "set_device", "set_num_threads"),
    "pixlane._core.tensor": ("Quant", "TensorInfo"),
    "pixlane._transfers": ("to_device", "to_host"),
    "pixlane._resample.upsample": ("Upsample", "upsample"),
    "pixlane._warp.transform": ("Transform",),
    "pixlane._warp.warp": ("Warp", "warp"),
}

# Every lazy import holds this lock, and so does a fork. A child that was forked in the middle of an import
# would wait for ever for it to end.
importing = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=importing.acquire, after_in_parent=importing.release, after_in_child=importing.release
    )


def publish_loaded() -> None:
    """Puts the loaded public names in the package, and makes the package their module.

    A pickle names a class by its module, and private modules may move.
    """
    package = vars(sys.modules["pixlane"])
    for home in filter(sys.modules.__contains__, _MODULES):
        for name in _MODULES[home]:
            member = getattr(importlib.import_module(home), name)
            member.__module__ = "pixlane"
            package.setdefault(name, member)


def load(name: str) -> object:
    for home, names in _MODULES.items():
        if name in names:
            with importing:
                module = importlib.import_module(home)
                publish_loaded()
            return getattr(module, name)
    raise AttributeError(f"module 'pixlane' has no attribute {name!r}")
