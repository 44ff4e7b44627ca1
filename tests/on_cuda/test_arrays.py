"""CUDA arrays of each library, as inputs, as `out`, and in frames."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import pixlane as px
from arrays import WRITABLE_VIEWS, noise
from frames import Shot, shot
from jobs import EXAMPLES, Job, as_out, parts
from on_cuda.libraries import assert_is_result_of
from reference import assert_same
from test_writing import three_calls
from writing import samples_in, target_for

pytestmark = pytest.mark.cuda

PHOTO, SCORES = noise((24, 38, 3), "uint8"), noise((4, 7, 9), "float32")
BOXES = [(2, 3, 20.5, 18), (-4, 5, 9, 30), (10, 10, 11, 11.5)]
JOBS = EXAMPLES | {
    "argmax": Job("resize_argmax", SCORES, size=(20, 31), layout="CHW"),
    "threshold": Job("resize_threshold", SCORES, size=(20, 31), threshold=0.1),
    "overlay": Job("overlay", PHOTO, noise((24, 38), "uint8") % 5, palette=noise((5, 3), "uint8")),
    "blend": Job("blend", PHOTO, PHOTO[::2, ::2].copy(), SCORES[0].copy()),
    "boxes": Job("preprocess", PHOTO, size=(8, 8), box=BOXES, antialias=True),
}
each_job = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


def moved(library, x):
    if isinstance(x, Shot):
        data = tuple(map(library.put, x.data)) if isinstance(x.data, tuple) else library.put(x.data)
        return replace(x, data=data)
    return library.put(x)


def on_host(library, result):
    return as_out([library.get(part) for part in parts(result)])


@each_job
def test_results_are_of_the_same_library(job, library):
    there, operator = job.on(*map(library.put, job.arrays)), job.operator()
    for result in there.run(device="auto"), there.run(device="prefer_gpu"), there.run_by(operator):
        for part in parts(result):
            assert_is_result_of(library, part)
        job.assert_gives(on_host(library, result), job.run(device="cpu"))


@each_job
def test_any_view_in_and_out(job, library):
    expected, tried = job.run(device="cpu"), 0
    for view in WRITABLE_VIEWS.values():
        inputs, hosts = list(map(view, job.arrays)), [view(np.zeros_like(part)) for part in parts(expected)]
        if all(map(library.takes, inputs + hosts)):
            out, tried = as_out(list(map(library.put, hosts))), tried + 1
            assert job.on(*map(library.put, inputs)).run(out=out) is out
            job.assert_gives(on_host(library, out), expected)
            job.assert_gives(as_out([px.to_host(part) for part in parts(out)]), expected)
    assert tried >= 3


@pytest.mark.parametrize("job", EXAMPLES.values(), ids=EXAMPLES)
def test_an_empty_batch(job, library):
    result = job.on(*(library.put(x[:0]) for x in job.arrays)).run()
    job.assert_gives(on_host(library, result), as_out([part[:0] for part in parts(job.run(device="cpu"))]))


def test_results_are_inputs_and_may_be_written_over(library):
    x = noise((6, 8), "float32")
    y = px.multiply(1.5, library.put(x))
    assert px.TensorInfo.of(y) == px.TensorInfo.of(x) and px.to_device(y, "prefer_gpu") is y
    assert px.max_pool(y, 3, stride=1, padding=1, out=y) is y
    assert_same(library.get(y), px.max_pool(x * np.float32(1.5), 3, stride=1, padding=1, device="cpu"))


def test_a_list_of_images_and_frames(library):
    images = [noise((9 + n, 30 - n, 3), "uint8", n) for n in range(20)] + [shot("nv12", (12, 18))]
    job = Job("preprocess", images, size=(11, 11), fit="letterbox")
    assert_same(library.get(job.on([moved(library, x) for x in images]).run()), job.run(device="cpu"))


@pytest.mark.parametrize("format", ["nv12", "i420", "yuyv", "bgra", "gray", "p010"])
@pytest.mark.parametrize("storage", ["as_planes", "as_array", "as_flat"])
def test_frames(format, storage, library):
    picture = shot(format, (22, 38), rotate=90)
    picture = picture.as_planes() if storage == "as_planes" else getattr(picture, storage)(2, 4)
    frame, host = moved(library, picture).frame(), picture.frame()
    for options in {"fit": "letterbox"}, {"box": BOXES}, {"like": "pillow"}:
        result = px.preprocess(frame, (16, 16), **options)
        assert_is_result_of(library, result)
        assert_same(library.get(result), px.preprocess(host, (16, 16), **options, device="cpu"))
    assert_same(np.asarray(frame), np.asarray(host))
    assert_same(np.asarray(px.to_host(frame)), np.asarray(host))
    for plane, expected in zip(frame.planes, host.planes, strict=True):
        assert_same(library.get(plane), expected)


def test_a_deep_frame_may_be_flat_bytes(library):
    picture = shot("p010", (8, 12)).as_flat()
    frame = replace(picture, data=library.put(picture.data.view(np.uint8))).frame()
    assert_same(np.asarray(frame), np.asarray(picture.frame()))
    assert_same(px.to_host(frame.planes[1]), picture.frame().planes[1])


@pytest.mark.parametrize("format", ["i420", "nv21", "bgra"])
def test_a_frame_is_written_where_it_lies(format, library):
    target = target_for((11, 19), format)
    for job in three_calls(target, target) + three_calls(target, noise((11, 19, 3), np.uint8)):
        frame = (there := moved(library, target)).frame()
        assert (
            job.on(*(there if x is target else moved(library, x) for x in job.arrays)).run(out=frame) is frame
        )
        written = samples_in([library.get(plane) for plane in frame.planes], target)
        job.assert_gives(tuple(written), tuple(job.samples(device="cpu")))


def test_a_stray_index_is_named_and_then_forgotten(library):
    values, indices = px.max_pool(SCORES[0, :6, :8], 2, return_indices=True, device="cpu")
    stray = indices.copy()
    stray[1, 2] = 0
    with pytest.raises(IndexError, match=r"indices\[1, 2\] = 0"):
        px.max_unpool(library.put(values), library.put(stray), 2)
    result = px.max_unpool(library.put(values), library.put(indices), 2)
    assert_same(library.get(result), px.max_unpool(values, indices, 2, device="cpu"))


def test_many_threads_may_share_an_operator(library):
    operator = px.Resize(px.TensorInfo.of(PHOTO), (9, 9))
    calls = [(library.put(noise(PHOTO.shape, "uint8", n)), (n / 3, 1, 30, 20)) for n in range(48)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda call: px.to_host(operator(call[0], box=call[1])), calls))
    for (x, box), result in zip(calls, results, strict=True):
        assert_same(result, px.resize(library.get(x), (9, 9), box=box, device="cpu"))


def test_a_shared_result_outlives_its_name(other):
    class Holder:
        """Takes a capsule, and nothing else, from a result."""

        def __init__(self, result):
            self.capsule = result.__dlpack__()

        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, **_):
            return self.capsule

    held = Holder(px.upsample(other.put(PHOTO), layout="HWC"))
    gc.collect()
    px.upsample(other.put(~PHOTO), layout="HWC")
    assert_same(other.get(held), px.upsample(PHOTO, layout="HWC", device="cpu"))


def test_an_address_is_never_pickled_or_read_by_numpy(other):
    result = px.upsample(other.put(SCORES[0]))
    for read in pickle.dumps, np.asarray:
        with pytest.raises(TypeError, match="use to_host"):
            read(result)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: px.multiply(x, PHOTO), px.DeviceError, "host and device arrays cannot be mixed"),
        (lambda x: px.multiply(x, 2, out=PHOTO.copy()), px.DeviceError, "cannot be mixed"),
        (lambda x: px.multiply(PHOTO, 2, out=x), px.DeviceError, "cannot be mixed"),
        (lambda x: px.preprocess([PHOTO, x], (4, 4)), px.DeviceError, "cannot be mixed"),
        (lambda x: px.Frame((x, PHOTO), "nv12"), px.DeviceError, "all on the host or all on a device"),
        (lambda x: px.multiply(x, 2, device="cpu"), px.DeviceError, "use to_host"),
        (lambda x: px.multiply(x, 2, device="opencl"), px.DeviceError, "on a CUDA device"),
        (lambda x: px.multiply(x, 2, device="cuda"), ValueError, "run where they lie"),
        (lambda x: px.resize(x, (4, 4), out=x), ValueError, "out must have shape"),
        (lambda x: px.resize(x, (4, 4), box=x), TypeError, "box must be"),
    ],
)
def test_refusals(call, error, words, library):
    x = library.put(PHOTO)
    with pytest.raises(error, match=words):
        call(x)
    assert_same(library.get(x), PHOTO)
