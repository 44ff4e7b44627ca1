"""The devices that the installed drivers offer."""

import functools

import pyopencl as cl

from .._core.hardware import Device, Kind
from .._native import LOCAL_BYTES

_KINDS: dict[Kind, int] = {"gpu": cl.device_type.GPU, "cpu": cl.device_type.CPU}
_NEEDED_OF_FLOATS = cl.device_fp_config.INF_NAN | cl.device_fp_config.ROUND_TO_NEAREST
_IEEE = _NEEDED_OF_FLOATS | cl.device_fp_config.DENORM


def describe(device: cl.Device, index: int = -1) -> Device:
    return Device(
        index=index,
        name=device.name.strip(),
        kind=next((kind for kind, bit in _KINDS.items() if device.type & bit), "accelerator"),
        shares_memory=bool(device.host_unified_memory),
        has_fp64="cl_khr_fp64" in device.extensions.split(),
        has_ieee_floats=device.single_fp_config & _IEEE == _IEEE,
        largest_allocation=device.max_mem_alloc_size,
    )


def limits_loops(device: cl.Device) -> bool:
    """Whether the driver may cut long loops short, as cl/loop_limit.h describes. Mesa 25.0 no longer does."""
    return device.name.startswith("llvmpipe") and int(device.driver_version.split(".")[0]) < 25


def _is_usable(device: cl.Device) -> bool:
    """Whether the device has all that the kernels need.

    Each feature is tested, since the embedded profile, which Mesa declares for Adreno, may lack any of them.
    """
    is_recent = not device.opencl_c_version.startswith(("OpenCL C 1.0", "OpenCL C 1.1"))
    is_ready = device.available and device.compiler_available
    has_int64 = device.profile == "FULL_PROFILE" or "cles_khr_int64" in device.extensions.split()
    has_floats = device.single_fp_config & _NEEDED_OF_FLOATS == _NEEDED_OF_FLOATS
    has_room = device.local_mem_size >= LOCAL_BYTES
    return bool(is_ready and is_recent and device.endian_little and has_int64 and has_floats and has_room)


def _usable(platform: cl.Platform) -> list[cl.Device]:
    try:
        return list(filter(_is_usable, platform.get_devices()))
    except cl.Error:  # A broken driver must not hide the others.
        return []


@functools.cache
def found() -> dict[Device, cl.Device]:
    """Maps the description of each usable device to pyopencl's handle for it."""
    try:
        platforms = cl.get_platforms()
    except cl.Error:  # This is how the loader says that there is no driver.
        return {}
    # Two of the loader's files can name the same driver, whose devices must be listed only once.
    handles = dict.fromkeys(device for platform in platforms for device in _usable(platform))
    return {describe(handle, index): handle for index, handle in enumerate(handles)}
