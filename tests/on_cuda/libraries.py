"""For each library, a way to put a NumPy view on the GPU, and to read an array back."""

import ctypes
import importlib

import numpy as np
import pytest

import pixlane as px


def laid_out(view):
    """The bytes under a view, and the view's offset in them."""
    owner = view
    while owner.base is not None:
        owner = owner.base
    return owner.ravel("K").view(np.uint8).copy(), view.ctypes.data - owner.ctypes.data


class Cupy:
    def __init__(self):
        self.module = importlib.import_module("cupy")
        self.result_type = self.module.ndarray

    def takes(self, view):
        return view.dtype.isnative

    def put(self, view):
        memory, offset = laid_out(view)
        return self.module.ndarray(
            view.shape, view.dtype, self.module.asarray(memory).data + offset, view.strides
        )

    def get(self, array):
        return self.module.asnumpy(array, order="C")


class Torch:
    def __init__(self):
        self.module = importlib.import_module("torch")
        self.result_type = self.module.Tensor

    def takes(self, view):
        return view.dtype.isnative and view.flags.aligned and min(view.strides) >= 0

    def put(self, view):
        torch, (memory, offset), width = self.module, laid_out(view), view.itemsize
        whole = torch.from_numpy(memory.view(view.dtype)).cuda()
        return whole.as_strided(view.shape, [stride // width for stride in view.strides], offset // width)

    def get(self, array):
        return array.cpu().numpy()


class Exporter:
    """An array of a library that pixlane knows nothing of, and that is older than DLPack 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class OtherOnGpu(Torch):
    def __init__(self):
        super().__init__()
        self.result_type = object

    def put(self, view):
        return Exporter(super().put(view))

    def get(self, array):
        return super().get(self.module.from_dlpack(array))


def contents(capsule):
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    name = b"dltensor_versioned" if "versioned" in repr(capsule) else b"dltensor"
    return pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)


def relabelled(capsule, device_type):
    """Changes the type of device that a DLPack capsule names, which follows the address of its data."""
    start = 32 if "versioned" in repr(capsule) else 0
    ctypes.c_int32.from_address(contents(capsule) + start + 8).value = device_type
    return capsule


class Posing:
    """Shares an array as if it lay on a device of that type: 1 is the CPU, and 2 is CUDA."""

    def __init__(self, array, device_type=2):
        self.array, self.device_type = array, device_type

    def __dlpack_device__(self):
        return self.device_type, 0

    def __dlpack__(self, *, max_version=None, **_):
        options = {"max_version": max_version} if max_version else {}
        return relabelled(self.array.__dlpack__(**options), self.device_type)


class OtherOnStandIn:
    """The stand-in's device memory is the host's, so NumPy can export and import it."""

    result_type = object

    def takes(self, view):
        return view.dtype.isnative and not any(stride % view.itemsize for stride in view.strides)

    def put(self, view):
        memory, offset = laid_out(view)
        return Posing(np.ndarray(view.shape, view.dtype, memory, offset, view.strides))

    def get(self, array):
        return array.array.copy() if isinstance(array, Posing) else np.from_dlpack(Posing(array, 1)).copy()


@pytest.fixture(
    params=[pytest.param(Torch, marks=pytest.mark.gpu), pytest.param(Cupy, marks=pytest.mark.gpu), None]
)
def library(request, other):
    return request.param() if request.param else other


@pytest.fixture
def other(pytestconfig):
    return OtherOnStandIn() if pytestconfig.getoption("stand_in") else OtherOnGpu()


def assert_is_result_of(library, result):
    assert isinstance(result, library.result_type) and result.__dlpack_device__() == (2, 0)
    assert np.array_equal(px.to_host(result), library.get(result), equal_nan=True)
