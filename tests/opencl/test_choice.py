"""Each way to name a device leads to it, and the kernel that runs there has a listed name."""

import pickle

import pytest

import pixlane as px
from arrays import noise
from jobs import EXAMPLES, OPERATORS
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
            assert operator.kernel == "two_tap_opencl"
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
    assert python("-c", script, PIXLANE_DEVICE="opencl").stdout == "two_tap_opencl\n"
