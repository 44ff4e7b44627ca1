"""Puts the public names in the package. Few programs need every operator, so each loads on first use."""

import importlib
import os
import sys
import threading

_OPERATORS = {
    "._complex": ("ComplexMultiply", "complex_multiply"),
    "._multiply": ("Multiply", "multiply"),
    "._pool": ("MaxPool", "MaxUnpool", "max_pool", "max_unpool"),
    "._preprocess": ("Preprocess", "preprocess"),
    "._resize": ("Resize", "resize"),
    "._upsample": ("Upsample", "upsample"),
}

# A child that was forked in the middle of another thread's import would wait for its end for ever.
_loading = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
    )


def publish(members: dict[str, object]) -> None:
    """Pickles name a class by its module, and only the package is promised to stay."""
    for member in members.values():
        member.__module__ = "pixlane"
    vars(sys.modules["pixlane"]).update(members)


def load(name: str) -> object:
    for home, names in _OPERATORS.items():
        if name in names:
            with _loading:
                module = importlib.import_module(home, "pixlane")
                publish({each: getattr(module, each) for each in names})
            return getattr(module, name)
    raise AttributeError(f"module 'pixlane' has no attribute {name!r}")
