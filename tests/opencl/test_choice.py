"""Each way to name a device leads to it, and the kernel that runs there has a listed name."""

import dataclasses
import pickle

import pytest

import pixlane as px
from arrays import noise
from jobs import EXAMPLES, OPERATORS
from pixlane._core import devices, hardware
from pixlane._core.cache import cache
from reference import assert_same

pytestmark = pytest.mark.opencl
each_example = pytest.mark.parametrize("job", EXAMPLES.values(), ids=EXAMPLES)

X = noise((6, 8), "float32")


def test_each_listed_device_can_be_named():
    cpu, *others = px.devices()
    assert cpu == "cpu" and others
    for device in others:
        for name in (device, f"opencl:{device.index}"):
            operator = pickle.loads(pickle.dumps(px.Upsample(px.TensorInfo.of(X), 1, device=name)))
            assert operator.kernel == "gather_opencl"
            assert_same(operator(X), X)
            assert px.to_device(X, name).queue.device.name.strip() == device.name


@each_example
@pytest.mark.parametrize("items", [2, 0])
def test_kernels_are_listed(job, items):
    kernel = job.on(*(x[:items] for x in job.arrays)).operator().kernel
    assert kernel.endswith("_opencl") and kernel in OPERATORS[job.function].available_kernels()


def test_a_queue_runs_host_arrays_and_arrays_without_a_queue(queue):
    assert_same(px.upsample(X, 1, device=queue), X)
    bare = px.to_device(X).with_queue(None)
    assert px.upsample(bare, 1, device=queue).queue == queue
    with pytest.raises(px.DeviceError, match="needs a queue"):
        px.upsample(bare, 1)


@pytest.mark.subprocess
def test_the_environment_sets_the_default(python):
    script = "import pixlane as px; print(px.Upsample(px.TensorInfo((2, 2), 'uint8')).kernel)"
    assert python("-c", script, PIXLANE_DEVICE="opencl").stdout == "gather_opencl\n"


def test_auto_runs_on_a_gpu_that_shares_memory_and_falls_back(stream, pretend, monkeypatch):
    runner, ran = devices.opencl(), []
    real = runner.run_from_host
    monkeypatch.setattr(runner, "run_from_host", lambda *given: ran.append(real(*given)) or ran[-1])
    monkeypatch.setattr(hardware, "AUTO_GPU_FROM", 100)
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
    monkeypatch.setattr(stream, "allocate", lambda _: hardware.check_size(stream.device, 2**60))
    assert not runs_on_gpu(image)
    pretend(largest_allocation=10)
    assert not runs_on_gpu(image)
