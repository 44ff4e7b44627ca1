"""Each branch of device="prefer_gpu". The test's device is described as a GPU, or as something else."""

import dataclasses
import pickle

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from jobs import EXAMPLES, parts
from pixlane._core import backend, devices, hardware
from pixlane._core.cache import cache
from reference import assert_same

pytestmark = pytest.mark.opencl

IMAGE, LARGER = noise((8, 9, 3), "uint8"), noise((30, 30, 3), "uint8")


@pytest.fixture
def offer(stream, monkeypatch):
    """Lists one device of each given kind. Only the first GPU can start."""
    runner = devices.opencl()

    def listed(*kinds):
        found = [dataclasses.replace(stream.device, index=at, kind=kind) for at, kind in enumerate(kinds)]
        monkeypatch.setattr(runner.drivers, "found", lambda: dict.fromkeys(found, stream.handle))
        monkeypatch.setattr(runner, "own_queue", lambda at: {kinds.index("gpu"): stream.queue}[at.index])
        cache.clear()

    listed("cpu", "accelerator", "gpu", "gpu")
    yield listed
    cache.clear()


@pytest.fixture
def gpu_runs(offer, monkeypatch):
    """The number of arrays in each call that the GPU finished."""
    runner, counts = backend.gpu(), []
    real = runner.run_from_host

    def counted(task, arrays, data, out):
        result = real(task, arrays, data, out)
        counts.append(len(arrays))
        return result

    monkeypatch.setattr(runner, "run_from_host", counted)
    return counts


@pytest.fixture
def failed_builds(cl, monkeypatch):
    """Breaks the compiler, and lists the builds that were tried."""
    from pixlane._gpu import resampling
    from pixlane.opencl import programs

    tried = []
    monkeypatch.setattr(programs.Variant, "source", property(lambda self: tried.append(self) or "no C"))
    programs._attempt.cache_clear(), resampling._item_launch.cache_clear()
    yield tried
    programs._attempt.cache_clear()


def check_preprocess(images, size=(2, 2), **options):
    result = px.preprocess(images, size, interpolation="nearest", device="prefer_gpu", **options)
    assert_same(result, px.preprocess(images, size, interpolation="nearest", device="cpu"))
    return result


def upsampler(device="prefer_gpu"):
    return px.Upsample(px.TensorInfo.of(IMAGE, "HWC"), device=device)


def assert_on_cpu(operator):
    assert operator.kernel == upsampler("cpu").kernel
    assert_same(operator(IMAGE), upsampler("cpu")(IMAGE))


@pytest.mark.parametrize("job", EXAMPLES.values(), ids=EXAMPLES)
def test_every_operator_takes_the_first_gpu(job, gpu_runs):
    results = parts(job.run(device="prefer_gpu"))
    assert len(gpu_runs) == 1
    for result, expected in zip(results, parts(job.run(device="opencl")), strict=True):
        assert_same(result, expected)


def test_auto_never_does(gpu_runs):
    assert_on_cpu(upsampler("auto"))
    assert not gpu_runs


def test_without_a_gpu(offer, gpu_runs):
    offer("cpu", "accelerator")
    assert_on_cpu(upsampler())
    check_preprocess([IMAGE, LARGER])
    assert not gpu_runs


def test_a_driver_that_cannot_start(offer, cl, stream, monkeypatch):
    monkeypatch.setattr(devices.opencl(), "own_queue", lambda _: cl.Buffer(stream.context, 0, 0))
    assert_on_cpu(upsampler())
    assert type(px.to_device(IMAGE, "prefer_gpu")) is np.ndarray


def test_a_job_that_the_gpu_refuses_leaves_others_on_it(gpu_runs, pretend):
    pretend(has_fp64=False, largest_allocation=1000)
    wide = noise((4, 4), "float64")
    assert_same(px.resize(wide, (3, 3), device="prefer_gpu"), px.resize(wide, (3, 3), device="cpu"))
    check_preprocess(LARGER)
    assert not gpu_runs
    check_preprocess(IMAGE)
    assert gpu_runs == [1]


def test_too_many_boxes_for_the_gpu_leave_fewer_on_it(gpu_runs, pretend):
    pretend(largest_allocation=20_000)
    for count, runs in [(3000, 0), (2, 1), (3000, 1), (3, 2)]:
        options = {"size": (2, 2), "box": [(0, 0, 3, 3)] * count}
        assert_same(
            px.resize(IMAGE, device="prefer_gpu", **options), px.resize(IMAGE, device="cpu", **options)
        )
        assert len(gpu_runs) == runs


@pytest.mark.parametrize("first", [repr, lambda operator: operator(IMAGE)], ids=["kernel", "call"])
def test_a_failed_build_is_tried_once(first, gpu_runs, failed_builds):
    for operator in (upsampler(), upsampler()):
        first(operator)
        assert_on_cpu(operator)
    with pytest.raises(px.DeviceError, match="cannot build the kernel two_tap"):
        px.upsample(px.to_device(IMAGE, "prefer_gpu"), layout="HWC", device="prefer_gpu")
    assert len(failed_builds) == 1 and not gpu_runs


def test_a_job_that_runs_out_of_memory_stays_on_the_cpu(gpu_runs, stream, monkeypatch):
    operator = upsampler()
    assert operator.kernel == "two_tap_opencl"
    with monkeypatch.context() as patch:
        patch.setattr(stream, "allocate", lambda _: hardware.check_size(stream.device, 2**60))
        assert_same(operator(IMAGE), upsampler("cpu")(IMAGE))
    assert_on_cpu(operator)
    assert not gpu_runs


def test_the_callers_errors_are_not_hidden(offer):
    with pytest.raises(IndexError):
        px.max_unpool(np.ones((1, 1), "uint8"), np.full((1, 1), 9), 2, device="prefer_gpu")


def test_a_list_runs_whole_on_one_or_the_other(gpu_runs, pretend):
    check_preprocess([IMAGE, LARGER[::-1]])
    assert gpu_runs == [2]
    pretend(largest_allocation=1000)
    out = np.empty((2, 3, 2, 2), np.float32)
    assert check_preprocess([LARGER, IMAGE], out=out) is out
    check_preprocess([IMAGE] * 3, (8, 8))  # only the batch is too large
    assert gpu_runs == [2]
    check_preprocess([IMAGE] * 5)  # only all of the images together are
    assert gpu_runs == [2, 5]


def test_a_list_whose_build_fails(gpu_runs, failed_builds):
    check_preprocess([IMAGE, IMAGE]), check_preprocess([IMAGE, IMAGE])
    assert len(failed_builds) == 1 and not gpu_runs


def test_a_pickle_chooses_again_where_it_is_opened(offer):
    pickled = pickle.dumps(upsampler())
    assert pickle.loads(pickled).kernel == "two_tap_opencl"
    offer()
    assert_on_cpu(pickle.loads(pickled))


def test_as_the_default(gpu_runs, pytestconfig):
    px.set_device("prefer_gpu")
    try:
        px.multiply(IMAGE, IMAGE)
    finally:
        px.set_device(pytestconfig.getoption("device"))
    assert gpu_runs == [2]


def test_device_arrays_stay_on_their_queue(offer, queue):
    x = px.to_device(IMAGE, queue)
    assert px.to_device(x, "prefer_gpu") is x
    assert upsampler()(x).queue == queue


def test_to_device_gives_a_copy_wherever_it_lands(offer, stream, pretend):
    x = noise((20, 30), "int16").astype(">i2").T
    there = px.to_device(x, "prefer_gpu")
    assert there.queue == stream.queue
    pretend(largest_allocation=1000)
    copies = [px.to_host(there), px.to_device(x, "prefer_gpu")]
    offer("cpu")
    copies += [px.to_device(source, "prefer_gpu") for source in (x, there, copies[0])]
    for copy in copies:
        assert type(copy) is np.ndarray and copy.flags.c_contiguous
        assert_same(copy, x.astype("int16"))
    assert not np.shares_memory(copies[0], copies[-1])


@pytest.mark.subprocess
def test_a_forked_child_uses_the_cpu_and_its_parent_the_gpu(evaluate):
    script = """
        import os, pyopencl
        from pixlane.opencl import drivers
        drivers._KINDS = {"gpu": pyopencl.device_type.ALL}
        x = np.ones((4, 4, 3), np.uint8)
        old = px.Upsample(px.TensorInfo.of(x, "HWC"))
        old(x), px.preprocess([x, x], (2, 2))

        def report():
            px.release_memory()
            new = px.Upsample(px.TensorInfo.of(x, "HWC"))
            print(old.kernel.endswith("opencl"), new.kernel.endswith("opencl"))
            print(old(x).all() and new(x).all() and px.preprocess([x, x], (2, 2)).all())
            print(type(px.to_device(x, "prefer_gpu")).__name__, flush=True)

        if os.fork() == 0:
            report()
            os._exit(0)
        os.wait()
        report()
    """
    words = evaluate(script, PIXLANE_DEVICE="prefer_gpu")
    assert words == ["False", "False", "True", "ndarray", "True", "True", "True", "Array"]
