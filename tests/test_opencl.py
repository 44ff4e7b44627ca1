"""The OpenCL back end's host side: device arrays, queues, memory, and what it refuses."""

import dataclasses
import gc
import importlib
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pixlane as px
from arrays import VIEWS, noise
from jobs import EXAMPLES, OPERATORS, as_out, parts
from pixlane import _devices, _hardware
from pixlane._job import cache
from reference import assert_same

pytestmark = pytest.mark.opencl
each_example = pytest.mark.parametrize("job", EXAMPLES.values(), ids=EXAMPLES)

X = noise((6, 8), "float32")


@pytest.fixture
def cl():
    return importlib.import_module("pyopencl.array").cl


@pytest.fixture
def queue(cl):
    """A queue of the caller's own, in the context of the default one."""
    return cl.CommandQueue(px.to_device(X).context)


@pytest.fixture
def stream():
    return _devices.opencl().stream_at(_devices.place_of("opencl"))


@pytest.fixture
def pretend(stream, monkeypatch):
    """Changes what the back end believes of its device."""
    cache.clear()
    yield lambda **facts: monkeypatch.setattr(stream, "device", dataclasses.replace(stream.device, **facts))
    cache.clear()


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


class TestDeviceArrays:
    @each_example
    def test_they_give_device_arrays_on_their_queue(self, job, queue, cl):
        arrays, operator = [px.to_device(x, queue) for x in job.arrays], job.operator()
        for result in (job.on(*arrays).run(device="auto"), operator(*arrays), operator(*arrays)):
            for part in parts(result):
                assert type(part) is cl.array.Array and part.queue == queue and part.flags.c_contiguous
            job.assert_gives(as_out([part.get() for part in parts(result)]), job.run(device="cpu"))

    @each_example
    @pytest.mark.parametrize("name", [name for name in VIEWS if name != "byte-swapped"])
    def test_any_view_in_and_out(self, job, name):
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
    def test_an_operator_fills_out_again_and_again(self, job):
        operator, arrays = job.operator(), [px.to_device(x) for x in job.arrays]
        out = operator(*arrays)
        other = job.on(job.arrays[0][::-1], *job.arrays[1:])
        assert operator(px.to_device(other.arrays[0]), *arrays[1:], out=out) is out
        job.assert_gives(on_host(out), other.run(device="cpu"))

    @each_example
    def test_an_empty_batch(self, job):
        result = job.on(*(px.to_device(x[:0]) for x in job.arrays)).run()
        job.assert_gives(on_host(result), as_out([part[:0] for part in parts(job.run(device="cpu"))]))

    @pytest.mark.parametrize("shift", [0, 4, 1])
    def test_out_may_overlap_an_input(self, shift):
        host = noise((1024,), "float32")
        memory = px.to_device(host)
        px.multiply(memory[:512], memory[:512], out=memory[shift : 512 + shift])
        assert_same(px.to_host(memory)[shift : 512 + shift], host[:512] * host[:512])

    def test_a_configured_operator_may_write_over_its_input(self):
        x = px.to_device(X)
        blur = px.MaxPool(px.TensorInfo.of(x), 3, stride=1, padding=1)
        blur(x)
        assert_same(px.to_host(blur(x, out=x)), px.max_pool(X, 3, stride=1, padding=1, device="cpu"))

    def test_a_sub_buffer_overlaps_its_parent(self, cl, queue):
        host = noise((64, 256), "float32")
        whole = cl.array.to_device(queue, host)
        lower = cl.array.Array(queue, (32, 256), "float32", data=whole.data.get_sub_region(4096, 2**15))
        px.multiply(whole[:32], 2.0, out=lower)
        assert_same(px.to_host(lower), host[:32] * 2)

    def test_a_buffer_over_unaligned_host_memory(self, cl, queue):
        host = noise((2**18 + 1,), "float32")[1:]
        data = cl.Buffer(queue.context, cl.mem_flags.READ_ONLY | cl.mem_flags.USE_HOST_PTR, hostbuf=host)
        x = cl.array.Array(queue, host.shape, host.dtype, data=data)
        assert_same(px.to_host(px.multiply(x, x)), host * host)
        with pytest.raises(ValueError, match="out must be writable"):
            px.multiply(x, x, out=x)

    def test_a_host_scalar_may_be_an_operand(self):
        x = px.to_device(X)
        for scalar in (1.5, 2.5, np.array(3, ">f4")):
            assert_same(px.to_host(px.multiply(scalar, x)), X * np.float32(scalar))

    @pytest.mark.parametrize("out_layout", ["NCHW", "NHWC"])
    def test_a_list_of_images(self, out_layout):
        images = [noise((9 + 7 * n, 30 - 9 * n, 3), "uint8", n) for n in range(3)]
        options = {"size": (11, 11), "fit": "letterbox", "antialias": True, "out_layout": out_layout}
        batch = px.preprocess([px.to_device(image) for image in images], **options)
        assert_same(batch.get(), px.preprocess(images, **options, device="cpu"))

    def test_a_stray_index_is_named_and_then_forgotten(self):
        values, indices = px.max_pool(X, 2, return_indices=True, device="cpu")
        stray = indices.copy()
        stray[1, 2] = 0
        with pytest.raises(IndexError, match=r"indices\[1, 2\] = 0"):
            px.max_unpool(px.to_device(values), px.to_device(stray), 2)
        result = px.max_unpool(px.to_device(values), px.to_device(indices), 2)
        assert_same(result.get(), px.max_unpool(values, indices, 2, device="cpu"))

    def test_many_threads_may_share_an_operator(self):
        operator = px.Resize(px.TensorInfo.of(X), (9, 9))
        hosts = [noise(X.shape, X.dtype, seed) for seed in range(48)]
        with ThreadPoolExecutor(6) as pool:
            results = list(pool.map(lambda x: px.to_host(operator(px.to_device(x))), hosts))
        for x, result in zip(hosts, results, strict=True):
            assert_same(result, px.resize(x, (9, 9), device="cpu"))


class TestOrder:
    def test_a_long_chain_waits_for_an_event_without_blocking_the_host(self, cl, queue):
        x, gate = px.to_device(X, queue), cl.UserEvent(queue.context)
        negate = px.Multiply(px.TensorInfo.of(x), px.TensorInfo.of(x))
        minus, out = px.to_device(-np.ones_like(X), queue), px.to_device(X, queue)
        negate(x, minus, out=out)
        x.add_event(gate)
        try:
            for _ in range(20):
                negate(negate(x, minus, out=out), minus, out=x)
            assert len(x.events) == 1
            assert x.events[0].command_execution_status != cl.command_execution_status.COMPLETE
        finally:
            gate.set_status(cl.command_execution_status.COMPLETE)
        assert_same(x.get(), X)

    def test_an_array_on_another_queue_is_read_between_that_queues_commands(self, cl, queue):
        x, y, gate = px.to_device(X), px.to_device(X, queue), cl.UserEvent(queue.context)
        px.multiply(x, y)
        try:
            cl.enqueue_fill_buffer(queue, y.base_data, np.float32(2), 0, y.nbytes, wait_for=[gate])
            product = px.multiply(x, y)
            cl.enqueue_fill_buffer(queue, y.base_data, np.float32(3), 0, y.nbytes)
        finally:
            gate.set_status(cl.command_execution_status.COMPLETE)
        assert product.queue == x.queue
        assert_same(product.get(), X * 2)

    def test_an_out_of_order_queue(self, cl, queue):
        properties = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        x = px.to_device(X, cl.CommandQueue(queue.context, properties=properties))
        for _ in range(30):
            x = px.max_pool(px.upsample(x[::-1]), 2)
        assert_same(px.to_host(x), X)


class TestTransfers:
    @pytest.mark.parametrize("shares_memory", [True, False], ids=["mapped", "pinned"])
    @pytest.mark.parametrize("name", VIEWS)
    def test_any_view_goes_there_and_back(self, name, shares_memory, stream, pretend, monkeypatch):
        pretend(shares_memory=shares_memory)
        monkeypatch.setattr("pixlane.opencl.transfers.PIECE_BYTES", 100)
        monkeypatch.setattr(stream, "staging", [])
        x = noise((3, 7, 9), "int16")
        view = VIEWS[name](x)
        on_device = px.to_device(view)
        if view.flags.writeable:
            view[...] = 0
        assert_same(px.to_host(on_device), x)

    @pytest.mark.parametrize("host", [np.array(2.5), np.zeros((0, 3), np.uint8), np.array([True, False])])
    def test_odd_arrays(self, host):
        assert_same(px.to_host(px.to_device(host)), host)

    def test_an_array_moves_only_if_it_must(self, queue):
        x = px.to_device(X)
        assert px.to_device(x) is x and px.to_device(x, x.queue) is x
        moved = px.to_device(x, queue)
        assert moved.queue == queue
        assert_same(moved.get(), X)


class TestChoice:
    def test_each_listed_device_can_be_named(self):
        cpu, *others = px.devices()
        assert cpu == "cpu" and others
        for device in others:
            for name in (device, f"opencl:{device.index}"):
                operator = pickle.loads(pickle.dumps(px.Upsample(px.TensorInfo.of(X), 1, device=name)))
                assert operator.kernel == "gather_opencl"
                assert_same(operator(X), X)
                assert px.to_device(X, name).queue.device.name.strip() == device.name

    @each_example
    def test_kernels_are_listed(self, job):
        assert job.operator().kernel in OPERATORS[job.function].available_kernels()

    def test_a_queue_runs_host_arrays_and_arrays_without_a_queue(self, queue):
        assert_same(px.upsample(X, 1, device=queue), X)
        bare = px.to_device(X).with_queue(None)
        assert px.upsample(bare, 1, device=queue).queue == queue
        with pytest.raises(px.DeviceError, match="needs a queue"):
            px.upsample(bare, 1)

    @pytest.mark.subprocess
    def test_the_environment_sets_the_default(self, python):
        script = "import pixlane as px; print(px.Upsample(px.TensorInfo((2, 2), 'uint8')).kernel)"
        assert python("-c", script, PIXLANE_DEVICE="opencl").stdout == "gather_opencl\n"

    def test_auto_runs_on_a_gpu_that_shares_memory_and_falls_back(self, stream, pretend, monkeypatch):
        runner, ran = _devices.opencl(), []
        real = runner.run_from_host
        monkeypatch.setattr(runner, "run_from_host", lambda *given: ran.append(real(*given)) or ran[-1])
        monkeypatch.setattr(_hardware, "AUTO_GPU_FROM", 100)
        image = noise((8, 9, 3), "uint8")

        def runs_on_gpu(images, kind="gpu", shares_memory=True):
            gpu = dataclasses.replace(stream.device, kind=kind, shares_memory=shares_memory)
            monkeypatch.setattr(runner.drivers, "found", lambda: {gpu: stream.handle})
            monkeypatch.setattr(runner, "own_queue", lambda _: stream.queue)
            cache.clear(), ran.clear()
            result = px.preprocess(images, (2, 2), device="auto")
            assert_same(result, px.preprocess(images, (2, 2), device="cpu"))
            return bool(ran)

        assert runs_on_gpu(image) and runs_on_gpu([image, image])
        assert not runs_on_gpu(image, shares_memory=False)
        assert not runs_on_gpu(image, kind="cpu")
        assert not runs_on_gpu(image[:2, :2].copy()) and not runs_on_gpu([image, image[:2, :2].copy()])
        assert not runs_on_gpu(image[::-1])
        monkeypatch.setattr(stream, "allocate", lambda _: _hardware.check_size(stream.device, 2**60))
        assert not runs_on_gpu(image)
        pretend(largest_allocation=10)
        assert not runs_on_gpu(image)


class TestRefusals:
    def test_host_and_device_arrays_do_not_mix(self):
        x = px.to_device(X)
        for a, b, out in [(x, X, None), (X, x, None), (x, x, X.copy()), (X, X, x)]:
            with pytest.raises(px.DeviceError, match="cannot be mixed"):
                px.multiply(a, b, out=out)
        with pytest.raises(px.DeviceError, match="cannot be mixed"):
            px.preprocess([x, X], (4, 4), scale=1)
        with pytest.raises(px.DeviceError, match="to_host"):
            px.upsample(x, device="cpu")

    def test_arrays_of_two_contexts(self, cl, queue):
        elsewhere = px.to_device(X, cl.CommandQueue(cl.Context([queue.device])))
        with pytest.raises(px.DeviceError, match="context"):
            px.multiply(px.to_device(X), elsewhere)

    def test_a_device_that_is_not_there(self):
        with pytest.raises(px.DeviceError, match=r"opencl:0 .* got opencl:99"):
            px.upsample(X, device="opencl:99")

    def test_a_driver_that_cannot_start(self, cl, queue, monkeypatch):
        monkeypatch.setattr(_devices.opencl(), "own_queue", lambda _: cl.Buffer(queue.context, 0, 0))
        with pytest.raises(px.DeviceError, match="cannot start"):
            px.to_device(X)

    def test_an_out_that_overlaps_itself_or_its_partner(self, cl):
        x = px.to_device(X)
        repeated = cl.array.Array(x.queue, X.shape, X.dtype, data=x.base_data, strides=(0, 4))
        with pytest.raises(ValueError, match="overlap itself"):
            px.multiply(x, x, out=repeated)
        values = px.max_pool(x, 2, return_indices=True)[0]
        with pytest.raises(ValueError, match="separate"):
            px.max_pool(x, 2, return_indices=True, out=(values, values.view(np.uint32)))

    def test_a_job_too_large_for_the_device(self):
        with pytest.raises(px.DeviceError, match="too large"):
            px.upsample(px.to_device(X), 2**18, device="auto")
        with pytest.raises(px.DeviceError, match="too large"):
            px.to_device(np.broadcast_to(np.uint8(0), (2**22, 2**22)))

    def test_a_device_without_float64(self, pretend):
        pretend(has_fp64=False)
        wide = X.astype(np.float64)
        with pytest.raises(px.DeviceError, match="float64"):
            px.resize(wide, (3, 3))
        assert "float64" in px.Multiply.validate(*[px.TensorInfo((2,), "int32")] * 2, scale=0.3).reason
        assert_same(px.max_pool(px.upsample(wide), 2), wide)

    @pytest.mark.subprocess
    def test_a_forked_child_is_refused_and_its_parent_goes_on(self, python):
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


class TestMemory:
    def test_it_stays_flat_over_ten_thousand_calls(self, stream):
        x, views = px.to_device(noise((40, 40), "float32")), _devices.opencl().views

        def held_after(first):
            """Each round calls five operators on new sizes, and the last call fails."""
            for n in range(first, first + 1000):
                size = 2 + n % 47, 2 + n % 43
                values, indices = px.max_pool(px.resize(x[n % 3 :], size), 2, return_indices=True)
                px.to_host(px.multiply(px.max_unpool(values, indices, 2, size=size), 1 + n / 7))
                with pytest.raises(IndexError):
                    px.max_unpool(values, px.to_device(np.full(indices.shape, -1)), 2)
            del values, indices
            cache.clear()  # the bounded caches hold more or less, by which shapes came last
            for bounded in (stream.blank, views.extent, views.is_dense):
                bounded.cache_clear()
            gc.collect()
            return stream.pool.active_blocks, stream.pool.managed_bytes, sys.getallocatedblocks()

        filled, later = held_after(0), held_after(1000)
        assert later[0] == filled[0]
        assert later[1] < 1.5 * filled[1]
        # Any other buffer lives only as long as its Python object, so a leak would leave thousands of those.
        assert later[2] - filled[2] < 1000

    def test_a_freed_block_is_used_again_unless_too_much_lies_idle(self, stream, monkeypatch):
        host = np.zeros(2**22, np.uint8)
        px.to_device(host)
        held = stream.pool.managed_bytes
        px.to_device(host)
        assert stream.pool.managed_bytes == held
        monkeypatch.setattr(stream, "most_idle", 2**21)
        px.to_device(X)
        assert stream.pool.managed_bytes <= held - 2**22
