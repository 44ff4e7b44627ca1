"""Turns the CUDA driver's errors into DeviceError."""

from typing import Any

from cuda.bindings import driver as cu

from .._core.hardware import DeviceError


def during_capture() -> DeviceError:
    return DeviceError(
        "pixlane cannot run during the capture of a CUDA graph, which would outlive the tables that it "
        "reads: call it before the graph, with the graph's input as out"
    )


def checked(returned: tuple[Any, ...]) -> Any:
    """Returns the value from a driver call's (status, value), or raises if the status is an error."""
    if status := returned[0]:
        if status == cu.CUresult.CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
            raise during_capture()
        raise DeviceError(f"CUDA failed with {getattr(status, 'name', status)}")
    return returned[-1]
