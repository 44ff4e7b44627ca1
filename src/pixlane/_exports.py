"""Puts the public names in the package. Few programs need them all, so most load on first use."""

import importlib
import os
import sys
from _thread import RLock  # threading takes a millisecond to import

_MODULES = {
    "pixlane._activation": ("Activation",),
    "pixlane._complex": ("ComplexMultiply", "complex_multiply"),
    "pixlane._devices": ("devices",),
    "pixlane._hardware": ("Device", "DeviceError"),
    "pixlane._multiply": ("Multiply", "multiply"),
    "pixlane._operator": ("Status",),
    "pixlane._placement": ("Placement", "placement"),
    "pixlane._pool": ("MaxPool", "MaxUnpool", "max_pool", "max_unpool"),
    "pixlane._preprocess": ("Preprocess", "preprocess"),
    "pixlane._resize": ("Resize", "resize"),
    "pixlane._runtime": ("get_num_threads", "info", "set_device", "set_num_threads"),
    "pixlane._tensor": ("Quant", "TensorInfo"),
    "pixlane._transfers": ("to_device", "to_host"),
    "pixlane._upsample": ("Upsample", "upsample"),
}

# A child that was forked in the middle of another thread's import would wait for its end for ever.
_loading = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
    )


def publish_loaded() -> None:
    """Pickles name a class by its module, and only the package is promised to stay."""
    package = vars(sys.modules["pixlane"])
    for home in filter(sys.modules.__contains__, _MODULES):
        for name in _MODULES[home]:
            member = getattr(importlib.import_module(home), name)
            member.__module__ = "pixlane"
            package.setdefault(name, member)


def load(name: str) -> object:
    for home, names in _MODULES.items():
        if name in names:
            with _loading:
                module = importlib.import_module(home)
                publish_loaded()
            return getattr(module, name)
    raise AttributeError(f"module 'pixlane' has no attribute {name!r}")
