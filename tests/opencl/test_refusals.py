"""What the OpenCL back end refuses, and what it then says."""

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from pixlane._core import devices
from reference import assert_same

pytestmark = pytest.mark.opencl

X = noise((6, 8), "float32")


def test_host_and_device_arrays_do_not_mix():
    x = px.to_device(X)
    for a, b, out in [(x, X, None), (X, x, None), (x, x, X.copy()), (X, X, x)]:
        with pytest.raises(px.DeviceError, match="cannot be mixed"):
            px.multiply(a, b, out=out)
    with pytest.raises(px.DeviceError, match="cannot be mixed"):
        px.preprocess([x, X], (4, 4), scale=1)
    with pytest.raises(px.DeviceError, match="to_host"):
        px.upsample(x, device="cpu")


def test_arrays_of_two_contexts(cl, queue):
    context = cl.Context([queue.device])
    elsewhere = px.to_device(X, cl.CommandQueue(context))
    with pytest.raises(px.DeviceError, match="context"):
        px.multiply(px.to_device(X), elsewhere)


def test_a_device_that_is_not_there():
    with pytest.raises(px.DeviceError, match=r"opencl:0 .* got opencl:99"):
        px.upsample(X, device="opencl:99")


def test_a_driver_that_cannot_start(cl, queue, monkeypatch):
    monkeypatch.setattr(devices.opencl(), "own_queue", lambda _: cl.Buffer(queue.context, 0, 0))
    with pytest.raises(px.DeviceError, match="cannot start"):
        px.to_device(X)


def test_an_out_that_overlaps_itself_or_its_partner(cl):
    x = px.to_device(X)
    repeated = cl.array.Array(x.queue, X.shape, X.dtype, data=x.base_data, strides=(0, 4))
    with pytest.raises(ValueError, match="overlap itself"):
        px.multiply(x, x, out=repeated)
    values = px.max_pool(x, 2, return_indices=True)[0]
    with pytest.raises(ValueError, match="separate"):
        px.max_pool(x, 2, return_indices=True, out=(values, values.view(np.uint32)))


def test_a_job_too_large_for_the_device():
    with pytest.raises(px.DeviceError, match="too large"):
        px.upsample(px.to_device(X), 2**18, device="auto")
    with pytest.raises(px.DeviceError, match="too large"):
        px.to_device(np.broadcast_to(np.uint8(0), (2**22, 2**22)))


def test_a_device_without_float64(pretend):
    pretend(has_fp64=False)
    wide = X.astype(np.float64)
    with pytest.raises(px.DeviceError, match="float64"):
        px.resize(wide, (3, 3))
    assert "float64" in px.Multiply.validate(*[px.TensorInfo((2,), "int32")] * 2, scale=0.3).reason
    assert_same(px.max_pool(px.upsample(wide), 2), wide)


@pytest.mark.subprocess
def test_a_forked_child_is_refused_and_its_parent_goes_on(python):
    script = """
import os, numpy, pixlane as px
host = numpy.ones((4096, 4096), "uint8")
x, op = px.to_device(host[:2, :2]), px.Upsample(px.TensorInfo((2, 2), "uint8"), device="opencl")
auto = px.Upsample(px.TensorInfo((2, 2), "uint8"))
op(x).finish(), auto(x).finish()
if os.fork() == 0:
    for call in (lambda: op(x), lambda: op(host[:2, :2]), lambda: px.to_host(x), lambda: px.to_device(host)):
        try:
            call()
        except px.DeviceError as error:
            print("spawn" in str(error), flush=True)
    print(px.multiply(host, host).all() and auto(memoryview(host[:2, :2])).all(), flush=True)
    os._exit(0)
os.wait()
print(op(x).get().all())
"""
    child = python("-c", script)
    assert child.stdout == "True\n" * 6, child.stderr


def test_a_refusal_holds_when_the_call_comes_again(cl):
    floats = px.to_device(np.ones((4, 4), np.float32))
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(floats.queue, cl.mem_flags.READ_ONLY))
    read_only = cl.array.empty(floats.queue, (2, 2), np.float32, allocator=pool)
    for _ in range(2):
        with pytest.raises(TypeError, match="byte order"):
            px.resize(floats.view(floats.dtype.newbyteorder()), (2, 2))
        with pytest.raises(ValueError, match="out must be writable"):
            px.resize(floats, (2, 2), out=read_only)
