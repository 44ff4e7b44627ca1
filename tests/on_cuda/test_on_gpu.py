"""Streams, graphs and gradients, which need torch, CuPy and a real GPU."""

import importlib
import pickle

import numpy as np
import pytest

import pixlane as px
from arrays import noise
from frames import shot
from jobs import as_out, parts
from on_cuda.libraries import Cupy, Exporter, Torch
from on_cuda.test_arrays import JOBS, PHOTO, moved, on_host
from reference import assert_same

pytestmark = [pytest.mark.cuda, pytest.mark.gpu]

A_WHILE = 300_000_000  # cycles


@pytest.fixture
def torch():
    return importlib.import_module("torch")


@pytest.fixture
def cupy():
    return importlib.import_module("cupy")


@pytest.fixture
def jnp(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Or JAX takes most of the GPU's memory.
    return pytest.importorskip("jax.numpy")


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
@pytest.mark.parametrize("kind", [Torch, Cupy])
def test_a_call_joins_the_current_stream_and_does_not_wait(job, kind, torch, cupy):
    """The inputs are right only once a slow kernel on that stream has ended."""
    library, side = kind(), torch.cuda.Stream()
    given, inputs = [library.put(x) for x in job.arrays], [library.put(np.zeros_like(x)) for x in job.arrays]
    options = {"check": False} if job.function == "max_unpool" else {}
    torch.cuda.synchronize()
    with torch.cuda.stream(side), cupy.cuda.Stream.from_external(side):
        job.on(*given, **options).run()
        torch.cuda._sleep(A_WHILE)
        for x, source in zip(inputs, given, strict=True):
            x[...] = source
        result = job.on(*inputs, **options).run()
        assert not side.query()
    side.synchronize()
    job.assert_gives(on_host(library, result), job.run(device="cpu"))


def test_thousands_of_new_antialiased_boxes_do_not_wait(torch):
    x, rng = Torch().put(PHOTO), np.random.default_rng(0)
    first, second = rng.uniform(0, 12, (2, 4000, 4)) + np.repeat([0, 12], 2)
    px.resize(x, (16, 16), box=first, antialias=True)
    torch.cuda._sleep(10 * A_WHILE)  # A busy host may take a good part of a second to plan them.
    results = [px.resize(x, (16, 16), box=boxes, antialias=True) for boxes in (second, first)]
    assert not torch.cuda.current_stream().query()
    for result, boxes in zip(results, (second, first), strict=True):
        assert_same(result.cpu().numpy(), px.resize(PHOTO, (16, 16), box=boxes, antialias=True, device="cpu"))


def test_another_librarys_streams_are_followed_both_ways(torch):
    side, given = torch.cuda.Stream(), Torch().put(PHOTO)
    x, out = torch.zeros_like(given), torch.zeros_like(given)
    frame = px.Frame(Exporter(x), "rgb")
    px.resize(frame, frame.size, out=Exporter(out))
    with torch.cuda.stream(side):
        torch.cuda._sleep(A_WHILE)
        x.copy_(given)
        px.resize(frame, frame.size, out=Exporter(out))
        seen = out.clone()
        assert not side.query()
    side.synchronize()
    assert_same(seen.cpu().numpy(), PHOTO)


def test_capture_is_refused_and_leaves_the_graph_whole(torch):
    x, graph = torch.ones((4, 4), device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        with pytest.raises(px.DeviceError, match="capture of a CUDA graph"):
            px.upsample(x)
        y = x + 1
    px.multiply(x, 3, out=x)
    graph.replay()
    assert y.eq(4).all()


def test_dlpack_arrays_leave_a_capture_whole(torch):
    x, graph = torch.ones((4, 4), device="cuda"), torch.cuda.CUDAGraph()
    kept, dropped = (px.upsample(Exporter(x)) for _ in range(2))
    with torch.cuda.graph(graph):
        del dropped
        with pytest.raises(px.DeviceError, match="capture of a CUDA graph"):
            px.upsample(kept)
        y = x + 1
    graph.replay()
    assert y.eq(2).all() and px.to_host(px.upsample(kept)).all()


def test_released_memory_goes_back_to_the_driver(torch):
    """Other processes share the GPU, so this asks pixlane's pool and not the device."""
    from cuda.bindings import driver as cu

    for side in 600, 6000:  # The first call's tables stay, so they must not share the large result's memory.
        px.upsample(Exporter(torch.ones((side, side), device="cuda")))
    pool = px._core.backend.cuda().driver.gpu_at(0).pool.handle

    def reserved():
        return int(
            cu.cuMemPoolGetAttribute(pool, cu.CUmemPool_attribute.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)[1]
        )

    before = reserved()
    px.release_memory()
    assert reserved() <= before - 500_000_000


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: px.Frame(x, "rgb")], ids=["tensor", "frame"])
def test_autograd_notices_that_out_was_overwritten(wrap, torch):
    x, saved = Torch().put(PHOTO), Torch().put(~PHOTO)
    loss = (torch.ones(PHOTO.shape, device="cuda", requires_grad=True) * saved).sum()
    px.resize(x, PHOTO.shape[:2], out=wrap(saved))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        px.resize(x, PHOTO.shape[:2], out=wrap(out := torch.empty_like(x)))
    assert out.equal(x)


def test_rocm_is_refused(torch, cupy, monkeypatch):
    arrays = Torch().put(PHOTO), Cupy().put(PHOTO)
    monkeypatch.setattr(torch.version, "hip", "6.4")
    monkeypatch.setattr(cupy.cuda.runtime, "is_hip", True)
    for x in arrays:
        with pytest.raises(px.DeviceError, match="ROCm"):
            px.resize(x, (4, 4))


def test_a_refusal_names_its_array_after_a_call_that_passed(torch):
    x = torch.ones((4, 4), device="cuda")
    px.multiply(x, x)
    with pytest.raises(TypeError, match=r"^b requires a gradient"):
        px.multiply(x, x.clone().requires_grad_())


def test_a_gradient_is_never_lost(torch):
    x = torch.ones((4, 4), device="cuda", requires_grad=True)
    for call in lambda: px.upsample(x), lambda: px.multiply(x.detach(), 2, out=x):
        with pytest.raises(TypeError, match=r"requires a gradient.*detach"):
            call()
    with torch.no_grad():
        assert px.upsample(x).eq(1).all()


def test_odd_tensors_are_refused(torch):
    x = torch.ones((4, 4), device="cuda")
    for odd, words in [
        (x.to_sparse(), "dense"),
        (x.to(torch.complex64).conj(), "resolve_conj"),
        (x.to(torch.float8_e5m2), "float8"),
        (x.bfloat16(), "bfloat16"),
    ]:
        with pytest.raises(TypeError, match=words):
            px.resize(odd, (2, 2))


def test_libraries_are_not_mixed():
    a, b = Torch().put(PHOTO), Cupy().put(PHOTO)
    for call in lambda: px.multiply(a, b), lambda: px.multiply(a, a, out=b):
        with pytest.raises(px.DeviceError, match="torch and of CuPy cannot be mixed"):
            call()


def test_bfloat16(torch):
    x, out = Torch().put(PHOTO), torch.empty((1, 3, 9, 9), dtype=torch.bfloat16, device="cuda")
    expected = px.preprocess(x, (9, 9)).bfloat16()
    assert px.preprocess(x, (9, 9), out=out).equal(expected)
    assert px.preprocess(x, (9, 9), dtype=importlib.import_module("ml_dtypes").bfloat16).equal(expected)


@pytest.mark.parametrize("kind", [Torch, Cupy])
def test_a_frame_pickles_as_its_librarys_arrays(kind):
    picture = shot("nv12", (8, 12))
    opened = pickle.loads(pickle.dumps(moved(kind(), picture).frame()))
    assert isinstance(opened.planes[0], kind().result_type)
    assert_same(np.asarray(opened), np.asarray(picture.frame()))


def test_jax_arrays_go_in_and_come_back(jnp):
    for job in JOBS.values():
        results = parts(job.on(*map(jnp.asarray, job.arrays)).run())
        job.assert_gives(
            as_out([np.asarray(jnp.from_dlpack(part)) for part in results]), job.run(device="cpu")
        )
    x = jnp.asarray(PHOTO)
    assert_same(np.asarray(px.Frame(x, "bgr")), PHOTO[..., ::-1])
    assert_same(px.to_host(px.multiply(x, 2)), px.multiply(PHOTO, 2, device="cpu"))


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: px.Frame(x, "rgb")], ids=["array", "frame"])
def test_a_jax_array_is_no_out(wrap, jnp):
    with pytest.raises(ValueError, match="out must be writable"):
        px.resize(jnp.asarray(PHOTO), (4, 4), out=wrap(jnp.zeros((4, 4, 3), "uint8")))


def test_cupy_takes_a_dlpack_result(cupy):
    x = noise((5, 7), "float16")
    result = px.upsample(Exporter(cupy.asarray(x)))
    assert_same(cupy.from_dlpack(result).get(), px.upsample(x, device="cpu"))
