"""An OpenCL driver does not survive a fork, so a child must keep away from the one that it inherits."""

import os
import sys

from .hardware import DeviceError

inherited_opencl = False


def _after_fork() -> None:
    global inherited_opencl
    inherited_opencl = sys.modules.get("pyopencl") is not None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def refuse_inherited_opencl() -> None:
    if inherited_opencl:
        raise DeviceError(
            "OpenCL cannot be used in a child that was forked after its parent imported pyopencl: "
            "start the child with the 'spawn' method, or use device='cpu' in it"
        )
