"""Device arrays as inputs and as `out`: any view, any overlap."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pixlane as px
from arrays import VIEWS, noise
from jobs import EXAMPLES, as_out, parts
from reference import assert_same

pytestmark = pytest.mark.opencl
each_example = pytest.mark.parametrize("job", EXAMPLES.values(), ids=EXAMPLES)

X = noise((6, 8), "float32")


def on_host(result):
    return as_out([px.to_host(part) for part in parts(result)])


def viewed_on_device(view):
    """A device array with the view's strides and offset, in a copy of the memory under it."""
    from pyopencl.array import Array

    owner = view
    while owner.base is not None:
        owner = owner.base
    memory = px.to_device(owner.ravel("K").view(np.uint8))
    offset = view.ctypes.data - owner.ctypes.data
    place = {"data": memory.base_data, "offset": offset, "strides": view.strides, "events": memory.events}
    return Array(memory.queue, view.shape, view.dtype, **place), memory


@each_example
def test_they_give_device_arrays_on_their_queue(job, queue, cl):
    moved, operator = job.on(*(px.to_device(x, queue) for x in job.arrays)), job.operator()
    for result in (moved.run(device="auto"), moved.run_by(operator), moved.run_by(operator)):
        for part in parts(result):
            assert type(part) is cl.array.Array and part.queue == queue and part.flags.c_contiguous
        job.assert_gives(as_out([part.get() for part in parts(result)]), job.run(device="cpu"))


@each_example
@pytest.mark.parametrize("name", [name for name in VIEWS if name != "byte-swapped"])
def test_any_view_in_and_out(job, name):
    expected, view = job.run(device="cpu"), VIEWS[name]
    hosts = [view(np.zeros_like(part)) for part in parts(expected)]
    outs, memories = zip(*map(viewed_on_device, hosts), strict=True)
    out = as_out(outs)
    assert job.on(*(viewed_on_device(view(x))[0] for x in job.arrays)).run(out=out) is out
    job.assert_gives(on_host(out), expected)
    if name != "read-only":  # the gaps keep their bytes
        for host, part, memory in zip(hosts, parts(expected), memories, strict=True):
            host[...] = part
            assert_same(px.to_host(memory), px.to_host(viewed_on_device(host)[1]))


@each_example
def test_an_operator_fills_out_again_and_again(job):
    operator, arrays = job.operator(), [px.to_device(x) for x in job.arrays]
    out = operator(*arrays, **job.data())
    other = job.on(job.arrays[0][::-1], *job.arrays[1:])
    assert operator(px.to_device(other.arrays[0]), *arrays[1:], out=out, **job.data()) is out
    job.assert_gives(on_host(out), other.run(device="cpu"))


@each_example
def test_an_empty_batch(job):
    result = job.on(*(px.to_device(x[:0]) for x in job.arrays)).run()
    job.assert_gives(on_host(result), as_out([part[:0] for part in parts(job.run(device="cpu"))]))


@pytest.mark.parametrize("shift", [0, 4, 1])
def test_out_may_overlap_an_input(shift):
    host = noise((1024,), "float32")
    memory = px.to_device(host)
    px.multiply(memory[:512], memory[:512], out=memory[shift : 512 + shift])
    assert_same(px.to_host(memory)[shift : 512 + shift], host[:512] * host[:512])


def test_a_configured_operator_may_write_over_its_input():
    x = px.to_device(X)
    blur = px.MaxPool(px.TensorInfo.of(x), 3, stride=1, padding=1)
    blur(x)
    assert_same(px.to_host(blur(x, out=x)), px.max_pool(X, 3, stride=1, padding=1, device="cpu"))


def test_a_sub_buffer_overlaps_its_parent(cl, queue):
    host = noise((64, 256), "float32")
    whole = cl.array.to_device(queue, host)
    lower = cl.array.Array(queue, (32, 256), "float32", data=whole.data.get_sub_region(4096, 2**15))
    px.multiply(whole[:32], 2.0, out=lower)
    assert_same(px.to_host(lower), host[:32] * 2)


def test_a_buffer_over_unaligned_host_memory(cl, queue):
    host = noise((2**18 + 1,), "float32")[1:]
    data = cl.Buffer(queue.context, cl.mem_flags.READ_ONLY | cl.mem_flags.USE_HOST_PTR, hostbuf=host)
    x = cl.array.Array(queue, host.shape, host.dtype, data=data)
    assert_same(px.to_host(px.multiply(x, x)), host * host)
    with pytest.raises(ValueError, match="out must be writable"):
        px.multiply(x, x, out=x)


def test_a_host_scalar_may_be_an_operand():
    x = px.to_device(X)
    for scalar in (1.5, 2.5, np.array(3, ">f4")):
        assert_same(px.to_host(px.multiply(scalar, x)), X * np.float32(scalar))


@pytest.mark.parametrize("out_layout", ["NCHW", "NHWC"])
def test_a_list_of_images(out_layout):
    images = [noise((9 + 7 * n, 30 - 9 * n, 3), "uint8", n) for n in range(3)]
    options = {"size": (11, 11), "fit": "letterbox", "antialias": True, "out_layout": out_layout}
    batch = px.preprocess([px.to_device(image) for image in images], **options)
    assert_same(batch.get(), px.preprocess(images, **options, device="cpu"))


def test_a_stray_index_is_named_and_then_forgotten():
    values, indices = px.max_pool(X, 2, return_indices=True, device="cpu")
    stray = indices.copy()
    stray[1, 2] = 0
    with pytest.raises(IndexError, match=r"indices\[1, 2\] = 0"):
        px.max_unpool(px.to_device(values), px.to_device(stray), 2)
    result = px.max_unpool(px.to_device(values), px.to_device(indices), 2)
    assert_same(result.get(), px.max_unpool(values, indices, 2, device="cpu"))


def test_many_threads_may_share_an_operator():
    operator = px.Resize(px.TensorInfo.of(X), (9, 9))
    hosts = [noise(X.shape, X.dtype, seed) for seed in range(48)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda x: px.to_host(operator(px.to_device(x))), hosts))
    for x, result in zip(hosts, results, strict=True):
        assert_same(result, px.resize(x, (9, 9), device="cpu"))
